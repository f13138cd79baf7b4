// What an agent hears of a reviewer's decisions, and how it answers one that sends its action back.
#include "fixture.h"

namespace outbox::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SendBack : public ReviewedTest {
 protected:
  Json offer(const std::string& key, const std::string& text, const std::string& if_different = "replace") {
    return enqueue(key, "api", Json::object({{"key", key}, {"text", text}}).dump(),
                   ", if_different => '" + if_different + "'");
  }

  Reviewer alice{database(), "alice"};
  Reviewer bob{database(), "bob"};
};

TEST_F(SendBack, TheAgentReadsTheNoteAndItsReplacementGetsANewWindowAndLeavesOnce) {
  const auto daemon = start_with("hold = \"1h\"");
  EXPECT_TRUE(offer("k", "Hi")["review"].is_null());
  EXPECT_EQ(rita.tries("send_back('k', ' ')"), "OB001");
  EXPECT_EQ(rita.tries("send_back('k', 'Be formal', '1-stale')"), "OB004");
  EXPECT_EQ(alice.tries("send_back('k', 'Be formal')"), "42501");
  rita.call("send_back('k', 'Be \"formal\"', $1)", {rita.etag("k")});
  EXPECT_EQ(rita.standing("k"), "needs_approval changes_requested");

  const Json rerun = offer("k", "Hi");
  EXPECT_EQ(rerun["outcome"], "duplicate");
  EXPECT_EQ(rerun["review"]["verb"], "send_back");
  EXPECT_EQ(rerun["review"]["by"], "rita");
  EXPECT_EQ(rerun["review"]["note"], "Be \"formal\"");
  EXPECT_THAT(rerun["message"].text(),
              AllOf(HasSubstr(R"(sent it back, with the note "Be \"formal\"")"), HasSubstr("this same key"),
                    HasSubstr("Waiting will not send it")));
  EXPECT_EQ(offer("k", "Dear Kim", "ignore")["outcome"], "duplicate");

  sql("UPDATE forced_action SET release_at = now() - interval '1 h' WHERE key = 'k'");
  const Json answer = offer("k", "Dear Kim");
  EXPECT_EQ(answer["outcome"], "replaced");
  EXPECT_THAT(answer["message"].text(), Not(HasSubstr("enqueue it again")));
  EXPECT_EQ(rita.standing("k"), "held");
  EXPECT_EQ(sql("SELECT release_at > now() + interval '59 min' FROM outbox.actions"), "t");

  // A job that starts again from the top doesn't bring the refused text back.
  EXPECT_EQ(offer("k", "Hi")["outcome"], "duplicate");
  rita.call("approve('k', etag => $1)", {rita.etag("k")});
  ASSERT_TRUE(reaches("k", "sent"));
  EXPECT_THAT(arrivals.contents("k"), testing::ElementsAre(HasSubstr("Dear Kim")));
}

TEST_F(SendBack, WithAHoldOfZeroOrAnEarlierApprovalTheReplacementNeedsApproval) {
  configure(http_toml("api") + http_toml("gated", "approval = \"required\"\nhold = \"1h\""));
  offer("k", "one");
  rita.call("send_back('k', 'no')");
  offer("k", "two");
  EXPECT_EQ(rita.standing("k"), "needs_approval resubmitted");

  enqueue("g", "gated");
  rita.call("approve('g')");
  rita.call("send_back('g', 'on second thoughts')");
  enqueue("g", "gated", R"({"key": "g", "text": "new"})", ", if_different => 'replace'");
  EXPECT_EQ(rita.standing("g"), "needs_approval approval_required");
  EXPECT_EQ(rita.tries("approve('g')"), "OB004");

  const auto daemon = start();
  flush();
  EXPECT_EQ(arrivals.count("k") + arrivals.count("g"), 0);
}

TEST_F(SendBack, TheAgentsOwnCancelIsNoDecision) {
  configure(http_toml("api"));
  offer("k", "one");
  rita.call("send_back('k', 'wrong price')");
  const Json receipt = alice.call("cancel('k', 'no price found')");
  EXPECT_EQ(receipt["review"]["note"], "wrong price");
  EXPECT_THAT(receipt["message"].text(), Not(HasSubstr("no price found")));
}

TEST_F(SendBack, APersonsHoldStays) {
  configure(http_toml("api", "hold = \"1m\""));
  offer("open", "one");
  offer("timed", "one");
  rita.call("hold('open')");
  rita.call("hold('timed', duration => '5 h')");
  for (const char* key : {"open", "timed"}) {
    rita.call("send_back($1, 'no')", {key});
    EXPECT_EQ(offer(key, "two")["outcome"], "replaced");
  }
  EXPECT_EQ(rita.standing("open"), "needs_approval held_by_reviewer");
  EXPECT_EQ(sql("SELECT release_at > now() + interval '4 h' FROM outbox.actions WHERE key = 'timed'"), "t");
}

TEST_F(SendBack, AnEditAnApprovalOrACancelEndsTheAgentsTurn) {
  configure(http_toml("api", "hold = \"1h\""));
  for (const char* key : {"edited", "approved", "cancelled", "undone"}) {
    offer(key, "one");
    rita.call("send_back($1, 'no')", {key});
  }
  rita.call(R"(edit('edited', '{"text": "mine"}'))");
  rita.call("approve('approved')");
  rita.call("cancel('cancelled')");
  rita.call("cancel('undone')");
  rita.call(R"(edit('undone', '{"text": "mine"}'))");
  rita.call("uncancel('undone')");
  for (const char* key : {"edited", "approved", "cancelled", "undone"}) {
    EXPECT_EQ(offer(key, "two")["outcome"], "duplicate") << key;
  }
  EXPECT_EQ(rita.standing("edited"), "needs_approval edited");
  EXPECT_EQ(rita.standing("undone"), "needs_approval edited");
}

TEST_F(SendBack, EachVerbsNoteAndAnEditReachOnlyTheAgentAndGoWithErase) {
  configure(
      destination_toml("api", "smtp", "url = 'smtp://mail.invalid'\nfrom = 'a@example.com'\nhold = \"1h\""));
  const auto review = [&] { return alice.call("receipt('k')")["review"]; };
  enqueue("k", "api", R"({"to": "kim@example.com", "subject": "Hi", "text": "x"})");
  rita.call("hold('k', editing => true, duration => '2 h')");
  EXPECT_TRUE(review().is_null());
  rita.call("hold('k', note => 'wait')");
  EXPECT_EQ(review()["verb"].text() + " " + review()["note"].text(), "hold wait");
  rita.call(R"(edit('k', '{"to": "kim@example.com", "subject": "Hello", "text": "x",
                          "attachments": [{"filename": "a.txt", "content_base64": "aGk="}]}', note => 'less casual'))");
  rita.call("approve('k', note => 'fine now')");
  EXPECT_EQ(review()["verb"].text() + " " + review()["note"].text(), "approve fine now");
  EXPECT_EQ(review()["payload"]["subject"], "Hello");
  EXPECT_EQ(review()["payload"]["attachments"], Json::parse(R"([{"filename": "a.txt"}])"));
  EXPECT_THAT(alice.call("receipt('k')")["message"].text(),
              AllOf(HasSubstr("less casual"), HasSubstr("fine now")));
  rita.call("cancel('k', 'wrong client')");
  EXPECT_THAT(alice.call("receipt('k')")["message"].text(),
              AllOf(HasSubstr("wrong client"), HasSubstr("do not send it")));
  rita.call("requeue('k', note => 'right after all')");
  EXPECT_EQ(review()["verb"].text() + " " + review()["note"].text(), "requeue right after all");
  EXPECT_THAT(bob.call("receipt('k')").dump(), AllOf(Not(HasSubstr("after all")), Not(HasSubstr("Hello"))));

  rita.call("cancel('k', 'private')");
  rita.call("erase('k')");
  EXPECT_THAT(alice.call("receipt('k')").dump(), Not(testing::ContainsRegex("private|Hello|casual")));
}

}  // namespace
}  // namespace outbox::test
