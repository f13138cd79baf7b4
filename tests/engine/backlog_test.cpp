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

TEST_F(Backlog, DrainsUnderAnOldSnapshotAndFindsWhatTurnsUpBehindItsCursors) {
  configure(http_toml("api"));
  // Every sweep is slow.
  database().connect().script(R"(
    ALTER FUNCTION outbox_private.arming_heads RENAME TO quick_heads;
    CREATE FUNCTION outbox_private.arming_heads() RETURNS jsonb LANGUAGE sql
    AS 'SELECT pg_sleep(0.025); SELECT outbox_private.quick_heads()';
    REVOKE ALL ON FUNCTION outbox_private.arming_heads FROM PUBLIC)");
  store::Connection reader = database().connect("owner");
  reader.script("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  store::Connection late = database().connect("bob");
  late.script(R"(BEGIN; SELECT outbox.enqueue('late', 'api', '{"key": "late"}'),
                 outbox.enqueue('stale', 'api', '{}', not_before => now() + '1 s', expires_at => now() + '1.001 s'))");
  const auto dispatcher = start();
  enqueue("parent", "api", std::nullopt, ", not_before => '2999-01-01'");
  enqueue("child", "api", std::nullopt, ", after_keys => '{parent}'");
  sql("SELECT count(outbox.enqueue('k' || n, 'api', jsonb_build_object('key', 'k' || n))) "
      "FROM generate_series(1, 600) n");
  const std::string sent = "SELECT count(*) FROM outbox.actions WHERE state = 'sent'";
  ASSERT_TRUE(gives(sent, "600"));

  late.script("COMMIT");
  sql("UPDATE forced_action SET not_before = NULL, release_at = now() - interval '1 h' "
      "WHERE key = 'parent'");
  EXPECT_TRUE(reaches("late", "sent"));
  EXPECT_TRUE(reaches("child", "sent"));
  EXPECT_TRUE(reaches("stale", "expired"));
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.attempts"), "603");
}

}  // namespace
}  // namespace outbox::test
