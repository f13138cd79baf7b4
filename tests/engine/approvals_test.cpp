// Destinations that take the approval of two people.
#include "fixture.h"

namespace outbox::test {
namespace {

class TwoApprovals : public ReviewedTest {
 protected:
  static constexpr const char* kRequired = "approval = \"required\"\napprovals = 2";

  void approve_both(const std::string& key) {
    rita.call("approve($1, etag => $2)", {key, rita.etag(key)});
    owner.call("approve($1, etag => $2)", {key, owner.etag(key)});
  }
  std::string approvers(const std::string& key) { return rita.look(key)["approvals"]["by"].dump(); }
};

TEST_F(TwoApprovals, OnlyASecondPersonReleasesItOrEndsItsWindow) {
  configure(http_toml("api") + http_toml("gated", kRequired) +
            http_toml("slow", "hold = \"1h\"\napprovals = 2"));
  const auto daemon = start();
  for (const std::string key : {"gated", "slow"}) {
    enqueue(key, key);
    const std::string etag = rita.etag(key);
    for (int again = 0; again < 2; ++again) {
      EXPECT_THAT(rita.call("approve($1)", {key})["message"].text(),
                  testing::HasSubstr("1 of 2 approvals (rita)"));
    }
    EXPECT_EQ(approvers(key), R"(["rita"])");
    flush();
    EXPECT_EQ(arrivals.count(key), 0);
    owner.call("approve($1, etag => $2)", {key, etag});
    EXPECT_TRUE(reaches(key, "sent"));
  }
}

TEST_F(TwoApprovals, WhoeverQueuedItIsNotOneOfThem) {
  configure(http_toml("api", kRequired));
  owner.call("enqueue('k', 'api', '{}')");
  rita.call("approve('k')");
  EXPECT_EQ(owner.tries("approve('k')"), "42501");
  EXPECT_EQ(rita.look("k")["state"], "needs_approval");
}

TEST_F(TwoApprovals, AnyChangeVoidsTheFirst) {
  configure(http_toml("api", kRequired));
  int serial = 0;
  for (const char* change : {R"(edit($1, '{"amount": 9}'))", "send_back($1, 'no')", "cancel($1)"}) {
    const std::string key = "k" + std::to_string(++serial);
    enqueue(key, "api");
    rita.call("approve($1)", {key});
    owner.call(change, {key});
    owner.tries("uncancel($1)", {key});
    EXPECT_EQ(approvers(key), "[]") << change;
    EXPECT_EQ(owner.call("approve($1)", {key})["state"], "needs_approval") << change;
  }
}

TEST_F(TwoApprovals, AnEditAfterApprovalNeedsBothAgainAlsoByWayOfACancel) {
  configure(http_toml("api", kRequired) + http_toml("slow", "hold = \"1h\"\napprovals = 2"));
  for (const std::string key : {"api", "slow"}) {
    enqueue(key, key);
    for (const bool cancelled : {false, true, false}) {
      approve_both(key);
      ASSERT_EQ(rita.standing(key), "held");
      if (cancelled) rita.call("cancel($1)", {key});
      rita.call(R"(edit($1, '{"amount": 9}'))", {key});
      if (cancelled) rita.call("uncancel($1)", {key});
      EXPECT_THAT(rita.standing(key), testing::MatchesRegex("needs_approval.* approvals"));
      EXPECT_EQ(rita.call("approve($1)", {key})["state"], "needs_approval");
    }
  }
}

TEST_F(TwoApprovals, OnePersonCannotEndAWaitForApprovalOrAHoldByACancelAndARequeue) {
  configure(http_toml("api", "approvals = 2"));
  for (const char* key : {"returned", "edited", "postponed"}) enqueue(key, "api");
  rita.call("send_back('returned', 'no')");
  rita.call("send_back('edited', 'no')");
  rita.call("hold('postponed', duration => '5 h')");
  for (const std::string key : {"returned", "returned", "edited", "postponed"}) {
    owner.call("cancel($1)", {key});
    if (key == "edited") owner.call("edit($1, '{}')", {key});
    owner.call("requeue($1)", {key});
    EXPECT_EQ(rita.standing(key), key == "postponed" ? "held" : "needs_approval approvals");
  }
  EXPECT_EQ(sql("SELECT release_at > now() + interval '4 h' FROM outbox.actions WHERE key = 'postponed'"),
            "t");
}

TEST_F(TwoApprovals, ANewRuleReachesWhatOnePersonHasApproved) {
  configure(http_toml("api", "approval = \"required\""));
  enqueue("k", "api");
  rita.call("approve('k')");
  const auto daemon = start_with(kRequired);
  EXPECT_TRUE(stands("k", "needs_approval approvals"));
  EXPECT_EQ(arrivals.count("k"), 0);
  approve_both("k");
  EXPECT_TRUE(reaches("k", "sent"));
}

}  // namespace
}  // namespace outbox::test
