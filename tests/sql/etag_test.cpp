// What a verb was shown, for actions and pauses.
#include "fixture.h"
#include "support/reviewer.h"

namespace outbox::test {
namespace {

class Etags : public SqlTest {
 protected:
  Etags() { enqueue("k"); }

  Json replace(const std::string& payload) { return enqueue("k", payload, ", if_different => 'replace'"); }

  Reviewer kim{database};
  Reviewer lee{database, "owner"};
};

TEST_F(Etags, EveryReportGivesTheSame) {
  const Json etag = enqueue("new")["etag"];
  EXPECT_EQ(kim.etag("new"), etag.string());
  EXPECT_EQ(kim.call("receipt('new')")["etag"], etag);
  EXPECT_EQ(kim.call("list()")["actions"].items().at(0)["etag"], etag);
  EXPECT_EQ(alice.text("SELECT etag FROM outbox.actions WHERE key = 'new'"), etag.string());
  EXPECT_NE(kim.etag("k"), etag.string());
}

TEST_F(Etags, EveryVerbRefusesAnOlderRevisionsAndChangesNothing) {
  const std::string seen = kim.etag("k");
  replace("[1]");
  for (const std::string verb : {"approve('k'", "hold('k'", "cancel('k'", "edit('k', '[2]'", "requeue('k'",
                                 "uncancel('k'", "resolve('k', 'sent'", "erase('k'"}) {
    EXPECT_EQ(kim.tries(verb + ", etag => $1)", {seen}), "OB004") << verb;
  }
  EXPECT_EQ(kim.tries("approve('k', etag => '')"), "OB004");
  EXPECT_EQ(kim.tries("approve('k', etag => $1)", {kim.etag("k")}), "ok");
}

TEST_F(Etags, AnothersHoldStopsAnApprovalButNoStop) {
  const std::string seen = kim.etag("k");
  lee.call("hold('k', now() + '1 day')");
  EXPECT_EQ(kim.tries("approve('k', etag => $1)", {seen}), "OB004");
  EXPECT_EQ(kim.tries("hold('k', etag => $1)", {seen}), "ok");
  EXPECT_EQ(kim.tries("cancel('k', etag => $1)", {seen}), "ok");
}

TEST_F(Etags, NoneComesBackOnceADecisionWasUndone) {
  lee.call("hold('k')");
  const std::string first_hold = kim.etag("k");
  lee.call("approve('k')");
  lee.call("hold('k')");
  EXPECT_EQ(kim.tries("approve('k', etag => $1)", {first_hold}), "OB004");
  const Json first_cancel = kim.call("cancel('k')");
  kim.call("uncancel('k')");
  kim.call("cancel('k')");
  EXPECT_EQ(kim.tries("uncancel('k', etag => $1)", {first_cancel["etag"].string()}), "OB004");
}

TEST_F(Etags, AnEditorsPostponementIsNoDecision) {
  const Json before = kim.look("k");
  const Json held = kim.call("hold('k', now() + '1 hour', editing => true)");
  EXPECT_GT(held["release_at"].string(), before["release_at"].string());
  EXPECT_EQ(held["etag"], before["etag"]);
  EXPECT_EQ(replace("[1]")["outcome"], "replaced");
}

TEST_F(Etags, NoPostponementMakesAnActionExpire) {
  alice.script(
      "SELECT outbox.enqueue('soon', 'items', '{\"item\": {\"id\": 1}}', expires_at => now() + '100 s')");
  kim.call("hold('soon', now() + '2 min', editing => true)");
  EXPECT_EQ(rita.text("SELECT expires_at - release_at FROM outbox.actions WHERE key = 'soon'"), "00:00:10");
  EXPECT_THAT(kim.call("hold('soon', now() + '1 day')")["message"].text(), HasSubstr("will not be sent"));
}

TEST_F(Etags, ACorrectionThatComesTooLateIsShownUntilAnEditAnswersIt) {
  kim.call("hold('k')");
  const std::string seen = kim.etag("k");
  EXPECT_EQ(replace("5")["outcome"], "duplicate");
  bob.script("SELECT outbox.enqueue('k', 'posts', '[\"not the agent\"]', if_different => 'replace')");
  EXPECT_EQ(kim.etag("k"), seen);

  for (int run = 0; run < 2; ++run) EXPECT_EQ(replace(R"(["mended"])")["outcome"], "duplicate");
  const Json report = kim.call("inspect('k')");
  EXPECT_EQ(report["correction"]["payload"], Json::array({"mended"}));
  EXPECT_EQ(report["action"]["correction_refused"], true);
  EXPECT_THAT(report["action"]["warnings"].dump(), HasSubstr("tried to replace"));
  EXPECT_EQ(rita.text("SELECT count(*) FROM outbox.events WHERE type = 'correction_refused'"), "1");
  EXPECT_EQ(kim.tries("approve('k', etag => $1)", {seen}), "OB004");

  kim.call("edit('k', '[\"mended twice\"]')");
  replace(R"(["mended"])");
  EXPECT_TRUE(kim.call("inspect('k')")["correction"].is_null());
}

TEST_F(Etags, ErasingReachesACorrection) {
  kim.call("hold('k')");
  replace(R"(["private"])");
  kim.call("cancel('k')");
  kim.call("erase('k')");
  replace(R"(["private"])");
  EXPECT_THAT(kim.call("inspect('k')").dump(), testing::Not(HasSubstr("private")));
}

TEST_F(Etags, ResumeByIdLiftsThatPauseAlone) {
  lee.call("pause(agent => 'alice', reason => 'do not resume')");
  const std::string own = kim.call("pause()")["pause"].string();
  EXPECT_THAT(kim.call("approve('k')")["message"].text(), HasSubstr("not while sending is paused"));
  const Json left = kim.call("resume(pause => $1)", {own})["paused"];
  ASSERT_EQ(left.items().size(), 1U);
  EXPECT_EQ(left.items()[0]["reason"], "do not resume");
  kim.call("pause()");
  EXPECT_EQ(kim.tries("resume(pause => $1)", {own}), "OB004");
}

TEST_F(Etags, APauseThatIsSetAgainMustBeSeenAgain) {
  const std::string own = kim.call("pause(reason => 'prices')")["pause"].string();
  EXPECT_TRUE(lee.call("pause(reason => 'do not resume')")["pause"].is_null());
  EXPECT_EQ(kim.tries("resume(pause => $1)", {own}), "OB004");
  const Json pause = kim.call("status()")["paused"].items().at(0);
  EXPECT_EQ(pause["reason"], "prices; Also paused by owner: do not resume");
  EXPECT_EQ(kim.call("resume(pause => $1)", {pause["id"].string()})["paused"], Json::array());
}

TEST_F(Etags, AnAgentWithholdsOnlyItsOwnActions) {
  bob.script(R"(SELECT outbox.enqueue('own', 'items', '{"item": {"id": 1}}'))");
  alice.script(R"(SELECT outbox.enqueue('other', 'items', '{"item": {"id": 2}}'))");
  bob.script(R"(BEGIN; SELECT outbox.begin_bulk('cancel', '[{"key": "own"}, {"key": "other"}]'))");
  EXPECT_EQ(kim.tries("pause()"), "ok");
  bob.script("COMMIT");
  EXPECT_THAT(kim.look("own")["warnings"].dump(), HasSubstr("bulk"));
  EXPECT_THAT(kim.look("other")["warnings"].dump(), testing::Not(HasSubstr("bulk")));
}

}  // namespace
}  // namespace outbox::test
