#include <thread>

#include "fixture.h"

namespace outbox::test {
namespace {

using Window = EngineTest;
using testing::ElementsAre;

TEST_F(Window, SendsTheEditOnceAndAnswersARepeatWithTheResult) {
  const auto daemon = start_with(R"(hold = "1h")");
  enqueue("a", "api", R"({"key":"a","id":9223372036854775809,"rate":0.10})");
  sql(R"(UPDATE outbox.actions SET payload = payload || '{"note":"edited"}' WHERE key = 'a')");
  EXPECT_EQ(arrivals.count("a"), 0);
  make_due("a");
  ASSERT_TRUE(reaches("a", "sent"));

  const Json receipt = enqueue("a", "api");
  EXPECT_EQ(receipt["outcome"], "duplicate");
  EXPECT_EQ(receipt["result"]["body"]["ok"], true);
  EXPECT_EQ(receipt["settled_by"], "reply");
  EXPECT_THAT(arrivals.contents("a"),
              ElementsAre(R"({"id":9223372036854775809,"key":"a","note":"edited","rate":0.10})"));
  EXPECT_EQ(
      sql("SELECT string_agg(type || ' ' || actor, ', ' ORDER BY id) FROM outbox.events WHERE key = 'a'"),
      "queued alice, edited owner, sent dispatcher, skipped alice");
}

TEST_F(Window, RunsInFullAfterALongTransaction) {
  const auto daemon = start_with(R"(hold = "300ms")");
  auto agent = database().connect("alice");
  std::string committed;
  agent.transaction([&] {
    agent.query(R"(SELECT outbox.enqueue('a', 'api', '{"key":"a"}'), pg_sleep(0.5))");
    committed = agent.text("SELECT clock_timestamp()");
  });
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(sql("SELECT passed_at >= $1::timestamptz + '300 ms' FROM outbox.attempts", {committed}), "t");
}

TEST_F(Window, IsNotEatenByAnOutage) {
  configure(http_toml("api", R"(hold = "1h")"));
  enqueue("a", "api");
  sql("UPDATE forced_action SET release_at = now() - interval '1 day'");
  const auto daemon = start();
  EXPECT_TRUE(gives("SELECT release_at > now() + '59 min' FROM outbox.actions", "t"));
  EXPECT_EQ(arrivals.count("a"), 0);
}

TEST_F(Window, WaitsForApprovalEvenIfItWasRequiredOnlyAfterTheEnqueue) {
  configure(http_toml("api"));
  enqueue("a", "api");
  const auto daemon = start_with(R"(approval = "required")");
  ASSERT_TRUE(reaches("a", "needs_approval"));
  EXPECT_EQ(arrivals.count("a"), 0);
  sql("SELECT outbox.approve('a')");
  EXPECT_TRUE(reaches("a", "sent"));
}

TEST_F(Window, KeepsNotBeforeAndExpiry) {
  configure(http_toml("api"));
  enqueue("later", "api", {}, ", not_before => now() + '1 hour'");
  enqueue("stale", "api", {}, ", expires_at => now() + '1 hour'");
  sql("SELECT outbox.approve('later')");
  sql("UPDATE forced_action SET expires_at = now() WHERE key = 'stale'");
  const auto daemon = start();
  EXPECT_TRUE(reaches("stale", "expired"));
  flush();
  EXPECT_THAT(arrivals.order(), ElementsAre("flush-1"));
}

TEST_F(Window, APauseHoldsBackOnlyWhatItNames) {
  configure(http_toml("api") + http_toml("other"));
  const auto daemon = start();
  sql("SELECT outbox.pause(destination => 'other')");
  sql("SELECT outbox.pause(agent => 'bob')");
  enqueue("a", "other");
  database().connect("bob").query(R"(SELECT outbox.enqueue('b', 'api', '{"key":"b"}'))");
  flush();
  EXPECT_THAT(arrivals.order(), ElementsAre("flush-1"));
  sql("SELECT outbox.resume()");
  EXPECT_TRUE(reaches("a", "sent"));
  EXPECT_TRUE(reaches("b", "sent"));
}

TEST_F(Window, AChildWaitsForItsParentAndIsFlaggedIfThatCannotBeSent) {
  const auto daemon = start_with();
  enqueue("parent", "api", {}, ", not_before => now() + '1 hour'");
  enqueue("child", "api", {}, ", after_keys => '{parent}'");
  sql("SELECT outbox.approve('child')");
  sql("SELECT outbox.cancel('parent')");
  ASSERT_TRUE(
      gives("SELECT flags -> 0 ->> 'code' FROM outbox.actions WHERE key = 'child'", "parent_not_sent"));
  sql("SELECT outbox.requeue('parent')");
  ASSERT_TRUE(gives("SELECT flags FROM outbox.actions WHERE key = 'child'", "[]"));
  make_due("parent");
  ASSERT_TRUE(reaches("child", "sent"));
  EXPECT_THAT(arrivals.order(), ElementsAre("parent", "child"));
  EXPECT_TRUE(gives(
      "SELECT count(*) FROM (TABLE outbox_private.wakeup UNION ALL SELECT 1 FROM outbox_private.dependency) "
      "left_over",
      "0"));
}

TEST_F(Window, AnActionThatItsAgentKeepsLockedNeitherLeavesNorBlocksOthers) {
  configure(http_toml("api", "concurrency = 1"));
  enqueue("locked", "api");
  sql("UPDATE forced_action SET armed_at = now(), waits_for = NULL");
  auto agent = database().connect("alice");
  agent.script("BEGIN; SELECT outbox.cancel('locked')");
  const auto daemon = start();
  flush();
  agent.script("COMMIT");
  flush();
  EXPECT_EQ(arrivals.count("locked"), 0);
}

TEST_F(Window, OneAgentsFloodDoesNotStarveAnother) {
  configure(http_toml("api", "concurrency = 1"));
  database().connect("alice").query(
      "SELECT count(outbox.enqueue('a' || n, 'api', jsonb_build_object('key', 'a' || n))) FROM "
      "generate_series(1, 200) n");
  database().connect("bob").query(R"(SELECT outbox.enqueue('b', 'api', '{"key":"b"}'))");
  const auto daemon = start();
  ASSERT_TRUE(reaches("b", "sent"));
  const auto order = arrivals.order();
  EXPECT_LT(std::find(order.begin(), order.end(), "b") - order.begin(), 50);
}

// Each verb starts at a different point between its action's commit and its send.
TEST_F(Window, ACancelOrEditThatSucceedsAlwaysBeatsTheSend) {
  const auto daemon = start_with();
  constexpr int kRacers = 4;
  constexpr int kRaces = 1500;
  std::vector<int> won(kRaces);
  std::vector<std::jthread> racers;
  racers.reserve(kRacers);
  for (int first = 0; first < kRacers; ++first) {
    racers.emplace_back([&, first] {
      auto agent = database().connect("alice");
      auto reviewer = database().connect("rita");
      std::chrono::microseconds lead{};
      for (int n = first; n < kRaces; n += kRacers) {
        const std::string key = std::to_string(n);
        agent.query("SELECT outbox.enqueue($1, 'api', jsonb_build_object('key', $1::text))", {key});
        std::this_thread::sleep_for(lead);
        try {
          reviewer.query(n < 1000
                             ? "SELECT outbox.cancel($1)"
                             : "SELECT outbox.edit($1, jsonb_build_object('key', $1::text, 'edited', true))",
                         {key});
          won[n] = 1;
          lead = lead * 5 / 4 + 200us;  // homes in on the moment of the gate
        } catch (const store::SqlError& error) {
          EXPECT_EQ(error.sqlstate(), "OB003") << error.what();
          lead = lead * 3 / 4;
        }
      }
    });
  }
  racers.clear();
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state NOT IN ('sent', 'cancelled')", "0"));

  for (int n = 0; n < kRaces; ++n) {
    const auto arrived = arrivals.contents(std::to_string(n));
    ASSERT_EQ(arrived.size(), n < 1000 && won[n] == 1 ? 0 : 1) << n;
    if (n < 1000) continue;
    EXPECT_EQ(arrived[0].find("edited") != std::string::npos, won[n] == 1) << n;
  }
  EXPECT_THAT(won, testing::AllOf(testing::Contains(0), testing::Contains(1)));
}

}  // namespace
}  // namespace outbox::test
