// Digests that name what is about to leave, and windows that begin once a person has been told.
#include "notice_fixture.h"

namespace outbox::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Notices : public NoticeTest {
 protected:
  std::string told_toml(const std::string& hold = "1h") {
    return http_toml("told", "hold = \"" + hold + "\"\nwindow_starts = \"notified\"");
  }
  testing::AssertionResult waits_for(const std::string& key, const std::string& what) {
    return gives("SELECT waits_for FROM outbox_private.queue WHERE key = '" + key + "'", what);
  }
};

TEST_F(Notices, ADigestNamesWhatIsAboutToLeaveAndABurstIsOne) {
  set_up(destination_toml("email", "smtp",
                          "url = 'smtp://mail.invalid'\nfrom = 'a@example.com'\nhold = \"10m\"") +
         http_toml("charges", "hold = \"1h\"\namount = { field = \"amount\", currency = \"usd\" }") +
         http_toml("secret", "hold = \"1h\"\nreviewers = [\"rita\"]"));
  enqueue("charge", "charges", R"({"amount": 125000})");
  enqueue("welcome", "email", R"({"to": "kim@example.com", "subject": "Hello @everyone", "text": "x"})",
          ", reason => E'She signed up\\nfake (line)'");
  enqueue("hidden-key", "secret");
  enqueue("at-once", "api");
  sql("SELECT count(outbox.enqueue('bulk-' || n, 'charges', '{\"amount\": 1}')) FROM generate_series(1, 30) "
      "n");
  const auto daemon = start();
  EXPECT_EQ(digest(1)["subject"], "Outbox: 33 are about to leave");
  EXPECT_THAT(digest(1)["text"].text(),
              AllOf(testing::ContainsRegex(R"(^welcome \(email, from alice\) leaves in 9 min, at 20..-)"),
                    HasSubstr("What: kim@example.com: Hello @ everyone\n  Why: She signed up fake (line)\n"),
                    HasSubstr("$1,250.00"), testing::ContainsRegex("And 1[2-9] more."),
                    HasSubstr("Sign in to see 1 that only some"), Not(HasSubstr("hidden-key")),
                    Not(HasSubstr("at-once")), Not(HasSubstr("/l/"))));
  EXPECT_TRUE(eventually([&] { return rita.look("bulk-30")["notified"]["via"] == "digest"; }));
  enqueue("later", "charges", R"({"amount": 2})");
  EXPECT_EQ(digest(2)["subject"], "Outbox: 1 is about to leave");
}

TEST_F(Notices, ADigestComesBeforeEveryIsUpIfAWindowWouldEndFirst) {
  set_up(http_toml("soon", "hold = \"10m\""), "every = \"24h\"");
  enqueue("first", "soon");
  const auto daemon = start();
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.events WHERE type = 'notified'", "1"));
  sql("UPDATE forced_action SET created_at = now() - interval '5 min', finished_at = now() - interval '5 "
      "min' "
      "WHERE is_notification");
  enqueue("second", "soon");
  EXPECT_THAT(digest(2)["text"].text(), AllOf(HasSubstr("second"), Not(HasSubstr("first"))));
}

TEST_F(Notices, NothingLeavesUntilADigestIsDeliveredAndEverythingSaysWhy) {
  set_up(told_toml("0s"));
  digest_status = 400;
  EXPECT_THAT(enqueue("k", "told")["warnings"].dump(), HasSubstr("once a person has been told"));
  const auto daemon = start();
  ASSERT_TRUE(eventually([&] { return rita.call("status()")["notice_problem"].is_string(); }));
  digest_status = 500;  // a digest in doubt has told nobody either
  ASSERT_TRUE(gives("SELECT count(*) > 0 FROM outbox.actions WHERE state = 'in_doubt'", "t"));
  flush();
  EXPECT_EQ(arrivals.count("k"), 0);
  EXPECT_EQ(rita.look("k")["awaits_notice"], true);
  EXPECT_THAT(rita.call("receipt('k')")["message"].text(), HasSubstr("once a person has been told"));
  EXPECT_EQ(rita.call("metrics()")["destinations"]["told"]["awaiting_notice"], 1);
  EXPECT_EQ(rita.call("status()")["destinations"].items().back()["awaiting_notice"], 1);

  digest_status = 200;
  EXPECT_TRUE(reaches("k", "sent"));
  EXPECT_TRUE(rita.call("status()")["notice_problem"].is_null());
}

TEST_F(Notices, ADigestThatIsTooLongForItsReceiverShrinksUntilItFits) {
  set_up(told_toml());
  longest_digest = 1000;
  sql("SELECT count(outbox.enqueue('k' || n, 'told', '{}', reason => repeat('why ', 50))) FROM "
      "generate_series(1, 20) n");
  const auto daemon = start();
  EXPECT_LT(digest(1)["text"].text().size(), 3600);
  EXPECT_TRUE(waits_for("k20", "release"));
  EXPECT_GT(arrivals.count("digest"), 2);
}

TEST_F(Notices, TheWindowRunsFromTheDeliveryOfADigestAboutThisText) {
  set_up(told_toml());
  digests_wait = true;
  enqueue("k", "told");
  const auto daemon = start();
  EXPECT_THAT(digest(1)["text"].text(), HasSubstr("leaves 60 min after this message"));
  enqueue("k", "told", R"({"key": "k", "text": "the second text"})", ", if_different => 'replace'");
  latch.open();
  EXPECT_THAT(digest(2)["text"].text(), HasSubstr("the second text"));
  ASSERT_TRUE(waits_for("k", "release"));
  EXPECT_EQ(sql("SELECT string_agg(detail ->> 'revision', ' ') FROM outbox.events WHERE type = 'notified'"),
            "2");
  EXPECT_EQ(
      sql("SELECT a.release_at >= max(d.sent_at) + interval '1 h' FROM outbox.actions a, outbox.actions d "
          "WHERE a.key = 'k' GROUP BY a.release_at"),
      "t");

  rita.call("cancel('k')");
  EXPECT_EQ(rita.call("requeue('k')")["warnings"].items().size(), 1);
  EXPECT_THAT(digest(3)["text"].text(), HasSubstr("the second text"));
  EXPECT_TRUE(waits_for("k", "release"));
}

TEST_F(Notices, ATemplateIsToldOfOnceItIsFilled) {
  set_up(told_toml() + http_toml("gated", "hold = \"1h\""));
  enqueue("parent", "gated");
  enqueue("child", "told", R"({"text": "status {{code}}"})",
          R"(, bind => '{"code": {"key": "parent", "pointer": "/status"}}')");
  const auto daemon = start();
  EXPECT_THAT(digest(1)["text"].text(), Not(HasSubstr("child")));
  rita.call("approve('parent')");
  EXPECT_THAT(digest(2)["text"].text(), HasSubstr("status 200"));
  EXPECT_TRUE(waits_for("child", "release"));
}

TEST_F(Notices, AChangeOfTheRuleReachesWhatAlreadyWaitsAndAnApprovalNeedsNoNotice) {
  configure(http_toml("told", "hold = \"1h\""));
  auto daemon = start();
  enqueue("k", "told");
  enqueue("approved", "told");
  ASSERT_TRUE(waits_for("approved", "release"));

  daemon.reset();
  digest_status = 400;
  set_up(told_toml());
  daemon = start();
  EXPECT_TRUE(waits_for("k", "notice"));
  EXPECT_THAT(digest(1)["subject"].text(), HasSubstr("2 are about to leave"));
  rita.call("approve('approved')");
  EXPECT_TRUE(reaches("approved", "sent"));

  daemon.reset();
  configure(http_toml("told", "hold = \"1h\""));
  daemon = start();
  EXPECT_TRUE(waits_for("k", "release"));
}

TEST_F(Notices, WhatWasSentBackIsToldOfOnlyOnceItIsReplaced) {
  set_up(http_toml("gated", "approval = \"required\""));
  enqueue("k", "gated");
  rita.call("send_back('k', 'no')");
  enqueue("other", "gated");
  const auto daemon = start();
  EXPECT_EQ(digest(1)["subject"], "Outbox: 1 needs approval");
  enqueue("k", "gated", R"({"text": "better"})", ", if_different => 'replace'");
  EXPECT_THAT(digest(2)["text"].text(), AllOf(HasSubstr("better"), Not(HasSubstr("other"))));
}

}  // namespace
}  // namespace outbox::test
