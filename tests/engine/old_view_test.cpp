// Reviewers who act on what they saw a while ago.
#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

// "api" sends at once. "slow" holds for an hour, and looks for lookalikes.
class OldView : public ReviewedTest {
 protected:
  std::unique_ptr<Daemon> start_slow(const std::string& settings = "") {
    configure(http_toml("api") + http_toml("slow", "hold = '1h'\nlookalike = {}\n" + settings));
    return start();
  }

  // Both have the same payload, so they arrive as "twins".
  void queue_twins() {
    enqueue("original", "slow", R"({"key": "twins"})");
    enqueue("copy", "slow", R"({"key": "twins"})");
    flush();
  }

  static constexpr const char* kApprove = "approve($1, etag => $2)";
};

TEST_F(OldView, AVerdictOnOneAttemptDoesNotSettleTheNext) {
  respond = [](const std::string&, int) { return sandbox::HttpReply{.drop = true}; };
  const auto dispatcher =
      start_with("idempotency = { field = 'token', window = '24h' }\nretry = { first = '1h', max = '2h' }\n");
  const auto has_lost = [&](const std::string& key, int calls) {
    return eventually([&] { return arrivals.count(key) == calls && action(key)["state"] == "retrying"; });
  };
  enqueue("once", "api");
  enqueue("charge", "api");
  ASSERT_TRUE(has_lost("once", 1) && has_lost("charge", 1));
  const std::string seen = rita.etag("charge");
  owner.call("approve('charge')");
  ASSERT_TRUE(has_lost("charge", 2));

  EXPECT_EQ(rita.tries("resolve('charge', 'not_sent', etag => $1)", {seen}), "OB004");
  EXPECT_EQ(rita.tries("resolve('charge', 'not_sent')"), "OB004");
  EXPECT_EQ(rita.tries("resolve('charge', 'not_sent', revision => 1)"), "OB004");
  EXPECT_THAT(rita.call("inspect('charge')")["doubt"]["commands"].dump(),
              HasSubstr("--etag " + rita.etag("charge")));
  EXPECT_EQ(rita.tries("resolve('charge', 'not_sent', etag => $1)", {rita.etag("charge")}), "ok");
  EXPECT_EQ(rita.tries("resolve('once', 'not_sent')"), "ok");
}

TEST_F(OldView, NorDoesAVerdictOnASelection) {
  respond = [](const std::string&, int) { return sandbox::HttpReply{.drop = true}; };
  const auto dispatcher =
      start_with("idempotency = { field = 'token', window = '24h' }\nretry = { first = '1h', max = '2h' }\n");
  enqueue("once", "api");
  enqueue("charge", "api");
  const std::string calls = "SELECT sum(attempts) FROM outbox.actions WHERE state = 'retrying'";
  ASSERT_TRUE(gives(calls, "2"));
  owner.call("approve('charge')");
  ASSERT_TRUE(gives(calls, "3"));
  const auto verdict = run_outbox(
      {"resolve", "--state", "retrying", "not_sent", "--yes", "--database", database().url("rita")});
  EXPECT_THAT(verdict.out, HasSubstr("may still turn up"));
  EXPECT_EQ(rita.standing("once"), "failed");
  EXPECT_EQ(rita.standing("charge"), "retrying");
}

TEST_F(OldView, AnApprovalDoesNotCoverAFlagThatTheGateAddedSince) {
  const auto dispatcher =
      start_slow("amount = { field = 'n', currency = 'usd', daily_cap = { usd = 100 } }\n");
  enqueue("charge", "slow", R"({"key": "charge", "n": 500})");
  const std::string seen = rita.etag("charge");
  EXPECT_EQ(owner.tries(kApprove, {"charge", seen}), "ok");
  ASSERT_TRUE(stands("charge", "needs_approval daily_cap"));
  EXPECT_EQ(rita.tries(kApprove, {"charge", seen}), "OB004");
  EXPECT_EQ(rita.tries(kApprove, {"charge", rita.etag("charge")}), "ok");
  EXPECT_TRUE(reaches("charge", "sent"));
}

TEST_F(OldView, AnApprovalDoesNotCoverAFill) {
  const auto dispatcher = start_slow();
  enqueue("parent", "slow");
  enqueue("child", "slow", R"(["{{ok}}"])",
          R"(, bind => '{"ok": {"key": "parent", "pointer": "/body/ok"}}')");
  const std::string seen = rita.etag("child");
  rita.call("approve('parent')");
  ASSERT_TRUE(gives("SELECT revision FROM outbox.actions WHERE key = 'child'", "2"));
  EXPECT_EQ(rita.tries(kApprove, {"child", seen}), "OB004");
}

TEST_F(OldView, ArmingLeavesTheEtagAlone) {
  configure(http_toml("api") + http_toml("slow", "hold = '1h'\nlookalike = {}\napproval = 'required'\n"));
  const Json first = enqueue("original", "slow", "{}");
  const Json second = enqueue("copy", "slow", "{}");
  const auto dispatcher = start();
  flush();
  EXPECT_EQ(rita.standing("copy"), "needs_approval approval_required lookalike");
  EXPECT_EQ(first["etag"], rita.etag("original"));
  EXPECT_EQ(second["etag"], rita.etag("copy"));
}

TEST_F(OldView, AnApprovalDoesNotCoverATwinThatHasBeenSentSince) {
  const auto dispatcher = start_slow();
  queue_twins();
  rita.call("cancel('original')");
  const std::string seen = owner.etag("copy");
  rita.call("uncancel('original')");
  rita.call("approve('original')");
  ASSERT_TRUE(reaches("original", "sent"));
  EXPECT_EQ(owner.tries(kApprove, {"copy", seen}), "OB004");
}

TEST_F(OldView, OfTwoCopiesOfACancelledTwinTheSecondIsShownTheFirst) {
  const auto dispatcher = start_slow();
  queue_twins();
  enqueue("third", "slow", R"({"key": "twins"})");
  rita.call("cancel('original')");
  const std::string seen = owner.etag("third");
  rita.call(kApprove, {"copy", rita.etag("copy")});
  EXPECT_EQ(owner.tries(kApprove, {"third", seen}), "OB004");
  const Json report = owner.call("inspect('third')");
  EXPECT_EQ(report["twin"]["key"], "copy");
  EXPECT_THAT(report["action"]["warnings"].dump(), HasSubstr("Another copy"));
}

TEST_F(OldView, TwoCopiesThatAreApprovedTogetherStillDependOnTheirOriginal) {
  const auto dispatcher = start_slow();
  queue_twins();
  enqueue("third", "slow", R"({"key": "twins"})");
  rita.call("cancel('original')");
  const Json chosen = owner.call(
      "begin_bulk('approve', (SELECT jsonb_agg(jsonb_build_object('key', key, 'etag', etag) ORDER BY key) "
      "FROM outbox.actions WHERE state = 'needs_approval'))");
  const store::Values third{"third", chosen.items().at(1)["etag"].string()};
  owner.call(kApprove, {"copy", chosen.items().at(0)["etag"].string()});
  owner.connection().script("BEGIN");
  EXPECT_EQ(owner.tries(kApprove, third), "ok");
  owner.connection().script("ROLLBACK");
  rita.call("uncancel('original')");
  EXPECT_EQ(owner.tries(kApprove, third), "OB004");
}

TEST_F(OldView, AnOriginalThatComesBackAfterItsLookalikeWasLetGoWaits) {
  const auto dispatcher = start_slow();
  queue_twins();
  rita.call("cancel('original')");
  rita.call("approve('copy')");
  ASSERT_TRUE(reaches("copy", "sent"));
  EXPECT_EQ(rita.call("uncancel('original')")["flags"].items().at(0)["twin"], "copy");
  flush();
  EXPECT_EQ(rita.standing("original"), "needs_approval lookalike");
  EXPECT_EQ(arrivals.count("twins"), 1);
}

TEST_F(OldView, SoDoesOneThatIsRequeuedWhenTheLookalikeWindowIsOver) {
  configure(http_toml("api") + http_toml("slow", "hold = '1h'\nlookalike = { window = '1s' }\n"));
  const auto dispatcher = start();
  sql(R"(SELECT outbox.enqueue(key, 'slow', '{"key": "twins"}') FROM unnest('{original, copy}'::text[]) key)");
  rita.call("cancel('original')");
  rita.call("approve('copy')");
  ASSERT_TRUE(gives(
      "SELECT state = 'sent' AND created_at < now() - interval '1 s' FROM outbox.actions WHERE key = 'copy'",
      "t"));
  rita.call("requeue('original')");
  EXPECT_EQ(rita.standing("original"), "needs_approval lookalike");
}

TEST_F(OldView, SoDoesOneWhoseApprovedLookalikeWaitsForAnotherReason) {
  const auto dispatcher = start_slow();
  queue_twins();
  rita.call("cancel('original')");
  rita.call("pause()");
  rita.call("approve('copy')");
  owner.call("hold('copy')");
  rita.call("uncancel('original')");
  EXPECT_EQ(rita.standing("copy"), "needs_approval held_by_reviewer");
  EXPECT_EQ(rita.standing("original"), "needs_approval lookalike");
}

TEST_F(OldView, AnEditThatLeavesItALookalikeLeavesItFlagged) {
  configure(http_toml("api") + http_toml("slow", "hold = '1h'\nlookalike = { fields = ['key'] }\n"));
  const auto dispatcher = start();
  queue_twins();
  rita.call("cancel('original')");
  rita.call("approve('copy')");
  ASSERT_TRUE(reaches("copy", "sent"));
  rita.call("uncancel('original')");
  rita.call(R"(edit('original', '{"key": "twins", "note": "new"}'))");
  EXPECT_EQ(rita.standing("original"), "needs_approval lookalike");
  rita.call(R"(edit('original', '{"key": "another"}'))");
  EXPECT_EQ(rita.standing("original"), "needs_approval edited");
}

TEST_F(OldView, TwoTwinsDoNotComeBackAtOnce) {
  const auto dispatcher = start_slow();
  queue_twins();
  rita.call("cancel('original')");
  rita.call("pause()");
  owner.call("approve('copy')");
  owner.call("cancel('copy')");
  owner.connection().script("BEGIN");
  EXPECT_EQ(owner.call("uncancel('copy')")["state"], "held");
  EXPECT_EQ(rita.tries("uncancel('original')"), "55P03");
  owner.connection().script("COMMIT");
  EXPECT_EQ(rita.call("uncancel('original')")["state"], "needs_approval");
}

TEST_F(OldView, AnUndoThatRacesTheLookalikesApprovalWaitsForIt) {
  const auto dispatcher = start_slow();
  queue_twins();
  rita.call("cancel('original')");
  owner.connection().script("BEGIN");
  owner.call(kApprove, {"copy", owner.etag("copy")});
  EXPECT_EQ(rita.tries("uncancel('original')"), "55P03");
  owner.connection().script("COMMIT");
  EXPECT_EQ(rita.call("uncancel('original')")["state"], "needs_approval");
}

TEST_F(OldView, ABulkApprovalOfBothTwinsDoesNotTripOverItself) {
  const auto dispatcher = start_slow();
  queue_twins();
  const Json chosen = rita.call(
      "begin_bulk('approve', (SELECT jsonb_agg(jsonb_build_object('key', key, 'etag', etag) ORDER BY key "
      "DESC) "
      "FROM outbox.actions WHERE destination = 'slow'))");
  for (const Json& action : chosen.items()) {
    EXPECT_EQ(rita.tries(kApprove, {action["key"].string(), action["etag"].string()}), "ok");
    ASSERT_TRUE(reaches(action["key"].string(), "sent"));
  }
  EXPECT_EQ(arrivals.count("twins"), 2);
}

TEST_F(OldView, AChildOfACancelledParentStaysInSightWhenItIsApproved) {
  const auto dispatcher = start_slow();
  enqueue("parent", "slow");
  enqueue("child", "api", std::nullopt, ", after_keys => '{parent}'");
  rita.call("cancel('parent')");
  ASSERT_TRUE(stands("child", "held parent_not_sent"));
  EXPECT_THAT(rita.call("approve('child')")["message"].text(), HasSubstr("only after"));
  flush();
  EXPECT_EQ(rita.standing("child"), "held parent_not_sent");
  EXPECT_EQ(rita.call("status()")["attention"], 1);
  rita.call("requeue('parent')");
  rita.call("approve('parent')");
  EXPECT_TRUE(stands("child", "sent"));
}

TEST_F(OldView, ACorrectionIsShownWhateverItWasTooLateFor) {
  const sandbox::HttpReceiver unsure([](const auto&) { return sandbox::HttpReply{.status = 500}; });
  const auto dispatcher = start_slow(http_toml("asking", "only_if = { url = '" + unsure.url() + "/' }\n"));
  const std::string bind = R"(, bind => '{"ok": {"key": "parent", "pointer": "/body/ok"}}')";
  enqueue("retrying", "asking");
  enqueue("cancelled", "slow");
  enqueue("parent", "slow");
  enqueue("template", "slow", R"(["wrong {{ok}}"])", bind);
  ASSERT_TRUE(reaches("retrying", "retrying"));
  rita.call("cancel('cancelled')");
  rita.call("approve('template')");
  const std::string seen = rita.etag("retrying");
  for (const std::string key : {"retrying", "cancelled", "template"}) {
    const Json receipt =
        enqueue(key, key == "retrying" ? "asking" : "slow", R"(["right"])", ", if_different => 'replace'");
    EXPECT_EQ(receipt["outcome"], "duplicate") << key;
  }
  EXPECT_EQ(rita.tries(kApprove, {"retrying", seen}), "OB004");
  rita.call("uncancel('cancelled')");
  rita.call("approve('parent')");
  ASSERT_TRUE(gives("SELECT revision FROM outbox.actions WHERE key = 'template'", "2"));
  for (const std::string key : {"retrying", "cancelled", "template"}) {
    const Json report = rita.call("inspect($1)", {key});
    EXPECT_EQ(report["action"]["correction_refused"], true) << key;
    EXPECT_EQ(report["correction"]["payload"], Json::array({"right"})) << key;
  }
}

TEST_F(OldView, NothingLeavesBetweenTheStartOfABulkStopAndItsTurn) {
  const auto dispatcher = start_with();
  rita.call("pause()");
  for (const char* key : {"cancelled", "edited", "not reached"}) enqueue(key, "api");
  const std::string seen = rita.etag("edited");
  rita.call("begin_bulk('replace', (SELECT jsonb_agg(jsonb_build_object('key', key)) FROM outbox.actions))");
  rita.call("resume()");
  flush();
  EXPECT_EQ(rita.tries("cancel('cancelled')"), "ok");
  EXPECT_EQ(rita.tries(R"(edit('edited', '{"key": "new"}', etag => $1))", {seen}), "ok");
  EXPECT_TRUE(reaches("edited", "sent"));
  EXPECT_THAT(arrivals.order(), testing::ElementsAre("flush-1", "new"));
  EXPECT_THAT(rita.look("not reached")["warnings"].dump(), HasSubstr("bulk"));
}

TEST_F(OldView, NorIsATemplateFilledThenAndSoKeptFromTheStop) {
  const auto dispatcher = start_slow();
  enqueue("parent", "slow");
  const std::string bind = R"(, bind => '{"ok": {"key": "parent", "pointer": "/body/ok"}}')";
  enqueue("child", "api", R"(["{{ok}}"])", bind);
  enqueue("sibling", "api", R"(["{{ok}}"])", bind);
  const std::string seen = rita.etag("child");
  rita.call(R"(begin_bulk('cancel', '[{"key": "child"}]'))");
  owner.call("approve('parent')");
  ASSERT_TRUE(reaches("sibling", "sent"));
  EXPECT_EQ(rita.tries("cancel('child', etag => $1)", {seen}), "ok");
}

TEST_F(OldView, MigrateLeavesAnActiveDispatchersRulesAlone) {
  auto dispatcher = start_with("approval = 'required'\n");
  os::write_file(file("trial.toml"), http_toml("api", "retain = '1s'\n"));
  const auto migrate = [&] {
    return run_outbox({"migrate", "--config", file("trial.toml"), "--database", database().url()});
  };
  const std::string rules = "SELECT concat_ws(' ', approval_required, retain) FROM outbox.destinations";
  const auto refused = migrate();
  EXPECT_EQ(refused.status, 0);
  EXPECT_THAT(refused.out, HasSubstr("is active, and its rules stand"));
  EXPECT_EQ(sql(rules), "t");
  EXPECT_EQ(enqueue("k", "api")["state"], "needs_approval");

  dispatcher.reset();
  ASSERT_TRUE(gives("SELECT outbox.status() #>> '{dispatcher,alive}'", "false"));
  EXPECT_THAT(migrate().out, HasSubstr("Published"));
  EXPECT_EQ(sql(rules), "f 00:00:01");
}

}  // namespace
}  // namespace outbox::test
