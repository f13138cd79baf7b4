#include "store/ledger.h"

#include "fixture.h"

namespace outbox::test {
namespace {

class Ledger : public SqlTest {
 protected:
  static Json begin(Connection& who, const std::string& key, const std::string& run = "",
                    const std::string& more = "") {
    return who.json("SELECT outbox.begin_step($1, $2" + more + ")", {key, run});
  }
  std::string finish(const std::string& key, const Json& go, const std::string& result = "1") {
    return verdict(alice, "SELECT outbox.finish_step($1, $2, $3)", {key, go["token"].text(), result});
  }
  void end_leases() { owner.query("UPDATE outbox_private.step SET lease_until = now()"); }
  void read_log() {
    const Json term = owner.json("SELECT outbox_private.take_over('test', '[]', NULL, true)");
    owner.query("SELECT outbox_private.run_maintenance('counters', $1, NULL)", {term["epoch"].text()});
    EXPECT_NE(owner.text("SELECT count(*) FROM outbox_private.run"), "0");
  }
};

TEST_F(Ledger, AStepGoesOnceAndThenGivesItsResult) {
  const Json go = begin(alice, " s ");
  EXPECT_EQ(go["outcome"], "go");
  EXPECT_EQ(go["attempt"], 1);
  EXPECT_EQ(go["previous"], Json());
  EXPECT_EQ(begin(bob, "s"), Json::parse(R"({"outcome": "busy"})"));
  EXPECT_EQ(finish("s", go, "[0.10]"), "ok");
  EXPECT_EQ(finish("s", go, "2"), "ok");
  EXPECT_EQ(begin(bob, "s"), Json::parse(R"({"outcome": "done", "result": [0.10]})"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.fail_step('s', " + go["token"].text() + ")"),
              StartsWith("OB003"));
  EXPECT_EQ(bob.text("SELECT state FROM outbox.steps"), "done");
  EXPECT_THAT(verdict(alice, "SELECT outbox.reset_step('s')"), StartsWith("42501"));
  EXPECT_EQ(verdict(rita, "SELECT outbox.reset_step('s')"), "ok");
  EXPECT_THAT(finish("s", go), StartsWith("OB004"));
  EXPECT_EQ(begin(bob, "s")["attempt"], 2);
  EXPECT_THAT(verdict(rita, "SELECT outbox.reset_step('s')"), StartsWith("OB003"));
}

TEST_F(Ledger, ATakeoverFencesTheEarlierRunOff) {
  const Json first = begin(alice, "s");
  end_leases();
  EXPECT_EQ(begin(bob, "s", "", ", once => true")["outcome"], "abandoned");
  const Json second = begin(bob, "s");
  EXPECT_EQ(second["previous"], "abandoned");
  EXPECT_GT(second["token"].integer(), first["token"].integer());
  EXPECT_THAT(finish("s", first), StartsWith("OB004"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.extend_step('s', $1)", {first["token"].text()}),
              StartsWith("OB004"));
  end_leases();
  bob.query("SELECT outbox.extend_step('s', $1)", {second["token"].text()});
  EXPECT_EQ(begin(alice, "s")["outcome"], "busy");
  bob.query("SELECT outbox.fail_step('s', $1, 'no luck')", {second["token"].text()});
  EXPECT_EQ(begin(alice, "s", "", ", once => true")["previous"], "failed");
}

TEST_F(Ledger, AStepAndItsActionCommitTogetherWhileOthersAreBusy) {
  for (const std::string ending : {"ROLLBACK", "COMMIT"}) {
    alice.script("BEGIN");
    const Json go = begin(alice, "s");
    enqueue("a");
    EXPECT_EQ(finish("s", go), "ok");
    EXPECT_EQ(begin(bob, "s")["outcome"], "busy");
    alice.script(ending);
    EXPECT_EQ(rita.text("SELECT (SELECT count(*) FROM outbox.steps) + count(*) FROM outbox.actions"),
              ending == "COMMIT" ? "2" : "0");
  }
  EXPECT_EQ(begin(bob, "s")["outcome"], "done");
}

TEST_F(Ledger, OfTwoRacingRunsOneGoes) {
  const auto race = [](Connection& who) {
    int won = 0;
    for (int i = 0; i < 100; ++i) won += begin(who, std::to_string(i))["outcome"] == "go" ? 1 : 0;
    return won;
  };
  for (int round = 0; round < 2; ++round, end_leases()) {
    auto other = std::async(std::launch::async, [&] { return race(bob); });
    const int won = race(alice);
    EXPECT_EQ(won + other.get(), 100);
  }
}

TEST_F(Ledger, ValuesAreUpsertedAndExpireLikeSteps) {
  EXPECT_EQ(alice.text("SELECT outbox.recall('v') IS NULL"), "t");
  alice.query("SELECT outbox.remember('v', '1'), outbox.remember('kept', '1')");
  store::call_ledger(bob, "remember", Json::parse(R"({"key": "v", "value": "two", "ttl": "1h"})"));
  EXPECT_EQ(store::call_ledger(alice, "recall", Json::object({{"key", "v"}})), "two");
  EXPECT_EQ(finish("v", begin(alice, "v", "", ", ttl => '1h'")), "ok");
  EXPECT_EQ(owner.text("SELECT outbox_private.clear_expired()"), "f");
  owner.script(
      "UPDATE outbox_private.memo SET expires_at = expires_at - interval '1h';"
      "UPDATE outbox_private.step SET expires_at = expires_at - interval '1h'");
  EXPECT_EQ(alice.text("SELECT outbox.recall('v') IS NULL"), "t");
  alice.script("BEGIN");
  EXPECT_EQ(begin(alice, "v")["attempt"], 1);
  EXPECT_EQ(owner.text("SELECT outbox_private.clear_expired()"), "t");
  alice.script("ROLLBACK");
  EXPECT_EQ(owner.text("SELECT outbox_private.clear_expired()"), "t");
  EXPECT_EQ(owner.text("SELECT array_agg(key) FROM (SELECT key FROM outbox_private.memo UNION ALL SELECT key "
                       "FROM outbox_private.step) k"),
            "{kept}");
}

TEST_F(Ledger, ARequestsKeyIgnoresMemberOrder) {
  const auto key = [&](const char* request) {
    return store::call_ledger(alice, "request_key",
                              Json::object({{"name", "ask"}, {"request", Json::parse(request)}}))
        .string();
  };
  EXPECT_THAT(key("{}"), StartsWith("ask:44136fa355b3"));
  EXPECT_EQ(key(R"({"a": 1, "b": {"c": 2, "d": 3}})"), key(R"({"b": {"d": 3, "c": 2}, "a": 1})"));
  EXPECT_NE(key("[1, 2]"), key("[2, 1]"));
}

TEST_F(Ledger, BadInputIsRefusedByName) {
  const std::string huge = "to_jsonb(repeat('x', 25 * 1024 * 1024))";
  const Json go = begin(alice, "s");
  EXPECT_THAT(verdict(alice, "SELECT outbox.finish_step('s', $1, " + huge + ")", {go["token"].text()}),
              StartsWith("OB001 result has"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.remember('v', " + huge + ")"), StartsWith("OB001 value has"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.begin_step('t', lease => '-1s')"), StartsWith("OB001 lease"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.begin_step(' ')"), StartsWith("OB001 key"));
  EXPECT_THAT(finish("other", go), StartsWith("OB002"));
  EXPECT_THAT(
      [&] {
        store::call_ledger(alice, "begin_step", Json::object({{"key", "k"}, {"leese", "1m"}}));
      },
      testing::ThrowsMessage<Error>(HasSubstr("did you mean lease")));
}

TEST_F(Ledger, RunsReadTheSameBeforeAndAfterTheDispatcherSumsThemUp) {
  const Json go = begin(alice, "s", "first");
  enqueue("a", "{}", ", run => 'first'");
  finish("s", go);
  enqueue("b", "{}", ", run => 'first'");
  begin(alice, "s", "second");
  read_log();
  enqueue("b", "{}", ", run => 'second'");
  enqueue("b", "{}", ", run => 'third'");
  for (int look = 0; look < 2; ++look, read_log()) {
    const Json page = store::runs(rita, Json::object({{"page_size", 2}}));
    EXPECT_EQ(page["totals"],
              Json::parse(R"({"runs": 3, "duplicate_runs": 2, "effects_prevented": 2, "steps_skipped": 1})"));
    ASSERT_EQ(page["runs"].items().size(), 2U);
    EXPECT_EQ(page["runs"].items()[1]["counts"]["skips"], 2);
    EXPECT_EQ(page["runs"].items()[1]["skips"].items().at(0)["because"], "done");
    const Json last = store::runs(rita, Json::object({{"cursor", page["next"]}}));
    EXPECT_EQ(last["next"], Json());
    const Json& first = last["runs"].items().at(0);
    EXPECT_EQ(first["duplicate"], false);
    EXPECT_EQ(first["stages"].items().at(0)["state"], "done");
    EXPECT_EQ(first["actions"].items().at(0)["stage"], "s");
    EXPECT_EQ(first["actions"].items().at(1)["stage"], Json());
  }
  EXPECT_THAT(verdict(alice, "SELECT outbox.runs()"), StartsWith("42501"));
}

}  // namespace
}  // namespace outbox::test
