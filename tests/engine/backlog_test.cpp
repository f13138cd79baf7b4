#include <fmt/core.h>

#include "fixture.h"

namespace outbox::test {
namespace {

using Backlog = EngineTest;

TEST_F(Backlog, PayloadsBeyondADestinationsShareBorrowAndAStuckOneDelaysNoOther) {
  answer_slow_keys_late();
  std::string toml = http_toml("api") + http_toml("stuck");
  for (int n = 0; n < 98; ++n) toml += http_toml(fmt::format("idle{}", n));
  configure(toml);
  const auto large = [](const std::string& key) {
    return Json::object({{"key", key}, {"text", key + std::string(300'000, 'x')}}).dump();
  };
  for (int n = 0; n < 3; ++n) {
    enqueue(fmt::format("slow{}", n), "stuck", large(fmt::format("slow{}", n)));
    enqueue(fmt::format("large{}", n), "api", large(fmt::format("large{}", n)));
  }
  const auto dispatcher = start();
  flush();
  const std::string sent = "SELECT count(*) FROM outbox.actions WHERE state = 'sent'";
  ASSERT_TRUE(gives(sent, "4"));
  latch.open();
  EXPECT_TRUE(gives(sent, "7"));
}

}  // namespace
}  // namespace outbox::test
