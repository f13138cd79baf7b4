#include <gtest/gtest.h>

#include "config/config.h"
#include "http/http_sender.h"
#include "smtp/smtp_sender.h"
#include "support/locations.h"

namespace outbox {
namespace {

TEST(ConfigExample, LoadsWithTheRealSendersAndWithoutItsSecrets) {
  const SenderKind kinds[] = {smtp::kind(), http::kind()};
  const Config config = load_config(test::source_path("config/outbox.toml"), kinds);
  ASSERT_EQ(config.destinations.size(), 3U);
  EXPECT_EQ(config.destinations[0].kind, "smtp");
  EXPECT_TRUE(config.destinations[1].approval_required);
  EXPECT_EQ(config.destinations[2].hold, 1h);
}

}  // namespace
}  // namespace outbox
