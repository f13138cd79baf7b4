#include "fixture.h"

namespace outbox::test {
namespace {

// "api" keeps content for an hour, and "forever" has no `retain`.
class Retention : public EngineTest {
 protected:
  Retention() { configure(http_toml("api", "retain = \"1h\"\n") + http_toml("forever")); }

  void two_hours_pass() {
    sql(R"(WITH logged AS (UPDATE outbox_private.event SET at = at - interval '2 h'),
                spared AS (UPDATE outbox_private.retention_deferred SET until = until - interval '2 h')
           UPDATE forced_action SET finished_at = finished_at - interval '2 h')");
  }

  void send(const std::string& key, const std::string& destination = "api") {
    enqueue(key, destination);
    ASSERT_TRUE(reaches(key, "sent"));
  }

  testing::AssertionResult erased_are(const std::string& keys) {
    return gives("SELECT string_agg(key, ' ' ORDER BY key) FROM outbox.actions WHERE payload IS NULL", keys);
  }

  static constexpr const char* kFarOff = ", not_before => '2999-01-01'";
};

TEST_F(Retention, BlanksOnlyWhatFinishedLongEnoughAgoAndKeepsKeysAndLog) {
  const auto dispatcher = start();
  send("kept", "forever");
  for (const char* key : {"held", "cancelled", "requeued"}) enqueue(key, "api", std::nullopt, kFarOff);
  sql("SELECT outbox.cancel('cancelled'), outbox.cancel('requeued')");
  sql("SELECT outbox.requeue('requeued')");
  send("old");
  two_hours_pass();
  send("young");

  ASSERT_TRUE(erased_are("cancelled old"));
  EXPECT_TRUE(action("old")["result"].is_null());
  EXPECT_EQ(sql("SELECT string_agg(type, ' ' ORDER BY id) FROM outbox.events WHERE key = 'old'"),
            "queued sent erased");
  EXPECT_EQ(enqueue("old", "api")["state"], "sent");

  sql("SELECT outbox.cancel('requeued')");
  two_hours_pass();
  EXPECT_TRUE(erased_are("cancelled old requeued young"));
}

TEST_F(Retention, SparesAResultUntilTheTemplateThatBindsItIsFilled) {
  const auto dispatcher = start();
  send("parent");
  enqueue("late", "forever", std::nullopt, kFarOff);
  enqueue("child", "forever", R"({"key": "child", "text": "{{a}} {{b}}"})",
          R"(, bind => '{"a": {"key": "parent", "pointer": "/body/ok"},
                         "b": {"key": "late", "pointer": "/body/ok"}}')");
  send("other");
  two_hours_pass();
  ASSERT_TRUE(erased_are("other"));

  sql("UPDATE forced_action SET not_before = NULL, release_at = now() WHERE key = 'late'");
  ASSERT_TRUE(reaches("child", "sent"));
  EXPECT_EQ(action("child")["payload"]["text"], "true true");
  two_hours_pass();
  EXPECT_TRUE(erased_are("other parent"));
}

TEST_F(Retention, CatchesUpWithHistoryWhenTurnedOnAndComesBackForALockedAction) {
  sql("SELECT count(outbox.enqueue('k' || n, 'forever', '{}')) FROM generate_series(1, 1200) n");
  sql("SELECT count(outbox.cancel('k' || n)) FROM generate_series(1, 1200) n");
  two_hours_pass();
  store::Connection locker = database().connect("owner");
  locker.script("BEGIN; SELECT FROM outbox_private.archive WHERE key = 'k7' FOR UPDATE");
  configure(http_toml("forever", "retain = \"1h\"\n"));
  const auto dispatcher = start();

  const std::string left = "SELECT string_agg(key, ' ') FROM outbox.actions WHERE payload IS NOT NULL";
  ASSERT_TRUE(gives(left, "k7"));
  locker.script("ROLLBACK");
  two_hours_pass();
  EXPECT_TRUE(gives(left, ""));
}

}  // namespace
}  // namespace outbox::test
