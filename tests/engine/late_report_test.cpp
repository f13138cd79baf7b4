// A former dispatcher's word that its pass never left, arriving while its successor settles the doubt.
#include "fixture.h"

namespace outbox::test {
namespace {

class LateReport : public EngineTest {
 protected:
  void SetUp() override {
    configure(http_toml("api"));
    enqueue("a", "api");
    sql("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), 10))");
    pass(0);
    report(0, R"({"ticket": "t0", "fact": "unknown", "presumed": true, "doubt": true})");
  }

  std::string version(int attempts) {
    return sql(
        "SELECT jsonb_build_object('id', id, 'key', key, 'revision', revision, 'generation', generation, "
        "'attempts', $1::int) FROM outbox_private.full_action",
        {std::to_string(attempts)});
  }

  void pass(int attempts) {
    sql(R"(SELECT outbox_private.pass(0, jsonb_build_array($1::jsonb || jsonb_build_object(
             'ticket', $2::text, 'provider_key', 'k', 'call_hash', 'd', 'repeat_ms', 3600000))))",
        {version(attempts), "t" + std::to_string(attempts)});
    ASSERT_EQ(action("a")["state"], "sending");
  }

  void report(int attempts, const std::string& fields) {
    sql(R"(SELECT outbox_private.commit_batch(-1, 0, jsonb_build_array($1::jsonb || '{
             "next": "retrying", "fact": "try_later", "attempted": true, "presumed": false, "repeatable": true,
             "inconclusive_lookups": 0, "delay_ms": 0, "doubt": false, "counts": false}' || $2::jsonb), '[]'))",
        {version(attempts), fields});
  }
};

TEST_F(LateReport, ALookupThatEndsAfterwardsDoesNotBringTheDoubtBack) {
  report(0, R"({"ticket": "t0"})");
  report(1, R"({"attempted": false, "fact": "unknown", "doubt": true, "repeatable": false})");
  const auto daemon = start();
  EXPECT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(arrivals.count("a"), 1);
}

TEST_F(LateReport, AfterARepeatLeavesTheDoubtItsKeyAndItsAge) {
  pass(1);
  report(1, R"({"ticket": "t1", "doubt": true})");
  report(0, R"({"ticket": "t0"})");
  sql("UPDATE outbox_private.attempt SET passed_at = passed_at - interval '1 minute'");
  const Json history =
      Json::parse(sql("SELECT outbox_private.history(a, 2) FROM outbox_private.full_action a"));
  EXPECT_EQ(history["repeatable"], true);
  EXPECT_GE(history["last_pass_ms"].integer(), 60000);
}

}  // namespace
}  // namespace outbox::test
