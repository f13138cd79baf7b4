// What both adapters must do alike.
#include "core/text.h"
#include "fixture.h"

namespace outbox::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Chats, EachChat, testing::Values("telegram", "slack"),
                         [](const auto& each) { return each.param; });

TEST_P(EachChat, ACardFollowsItsActionFromHoldToApprovalToErasure) {
  enqueue("post/1", "posts", R"({"text": "Hello, world"})", ", reason => 'It is Monday'");
  const Shown first = card(0);
  EXPECT_THAT(first.text, AllOf(HasSubstr("posts: about to leave"), HasSubstr("Hello, world"),
                                HasSubstr("Reason: It is Monday"),
                                HasSubstr("https://outbox.example.com/#/actions/post%2F1")));
  EXPECT_EQ(first.labels(), "Approve, Cancel, Hold, Send back");

  EXPECT_EQ(tap(chat().kim(), first, "Hold"), "Held until a person approves it.");
  const Shown held = card(0, "kim held it");
  EXPECT_EQ(held.labels(), "Approve, Cancel, Send back");
  EXPECT_THAT(tap(chat().lee(), first, "Approve"), HasSubstr("has changed since you looked"));
  EXPECT_EQ(tap(chat().lee(), held, "Approve"), "Approved.");
  EXPECT_EQ(card(0, "posts: sent").labels(), "");
  EXPECT_EQ(events("post/1", "{held, approved}"),
            fmt::format("held by kim via {0}, approved by lee via {0}", GetParam()));

  ASSERT_TRUE(gives("SELECT count(*) FROM outbox_private.watched_card", "0"));
  sql("SELECT outbox.erase('post/1')");
  EXPECT_THAT(card(0, "Erased").text,
              AllOf(Not(HasSubstr("Hello")), Not(HasSubstr("Monday")), Not(HasSubstr("post%2F1"))));
  EXPECT_EQ(chat().messages().size(), 1);
}

TEST_P(EachChat, SendBackTakesANoteAndTheReplacementGetsANewCard) {
  enqueue("k", "posts", R"({"text": "Hi"})");
  const Shown first = card(0);
  EXPECT_THAT(chat().send_back(*web, chat().kim(), first, " "), HasSubstr("note is missing"));
  EXPECT_EQ(chat().send_back(*web, chat().kim(), first, "Say «hello» & more + 100%"),
            "Sent back to its agent, with your note.");
  EXPECT_EQ(sql("SELECT outbox.receipt('k') #>> '{review, note}'"), "Say «hello» & more + 100%");
  EXPECT_TRUE(card(0, "posts: sent back").has("Note: Say «hello»"));

  enqueue("k", "posts", R"({"text": "Hello"})", ", if_different => 'replace'");
  EXPECT_EQ(card(1, "Hello").labels(), "Approve, Cancel, Hold, Send back");
  EXPECT_EQ(card(0, "Out of date").labels(), "");
  EXPECT_THAT(tap(chat().kim(), first, "Approve"), HasSubstr("out of date"));
  EXPECT_THAT(chat().send_back(*web, chat().kim(), first, "Again"), HasSubstr("out of date"));
  EXPECT_EQ(state("k"), "held");
}

TEST_P(EachChat, OnlyMappedPeopleWithALiveTokenCountAndNoTapCountsTwice) {
  enqueue("k", "posts");
  const Shown shown = card(0);
  EXPECT_THAT(tap(chat().stranger(), shown, "Cancel"),
              HasSubstr("your id " + chat().stranger() + " is not among"));
  EXPECT_THAT(tap(chat().stranger(), shown, "Send back"), HasSubstr("is not among"));
  EXPECT_THAT(tap(chat().ghost(), shown, "Cancel"), HasSubstr("holds no reviewer's token"));
  for (const char* data : {"cancel", "cancel:", "erase:1-0", "approve:1-0", ""}) {
    EXPECT_THAT(chat().tap(*web, chat().kim(), shown, data), HasSubstr("Nothing was changed")) << data;
  }
  EXPECT_THAT(chat().tap(*web, chat().kim(), Shown{"5"}, shown.buttons.at("Cancel")),
              HasSubstr("no record of this card"));
  EXPECT_EQ(state("k"), "held");

  EXPECT_EQ(tap(chat().kim(), shown, "Cancel"), "Cancelled. It will not be sent.");
  card(0, "posts: cancelled");
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox_private.watched_card", "0"));
  sql("UPDATE outbox_private.action SET cancelled_from = cancelled_from || jsonb_build_object('by', "
      "session_user)");
  sql("SELECT outbox.uncancel('k')");
  chat().repeat_tap(*web);
  EXPECT_EQ(state("k"), "held");
  card(0, "about to leave");
}

TEST_P(EachChat, AnAgentsTextStaysInsideQuotesAndWithinTheLimits) {
  const std::string markup = "😀 EVIL <!channel> <@U01> @kim /start *b* ``` <b>x</b> http://evil.example";
  std::string emoji;
  while (emoji.size() < 20000) emoji += "😀";
  const Json mail =
      Json::object({{"to", "evil@example.com"}, {"subject", markup}, {"text", markup + "\nTo: EVIL"}});
  enqueue("@EVIL evil.example", "email", mail.dump(), ", reason => E'EVIL\\nFlag: none'");
  enqueue("long", "posts", Json::object({{"text", emoji}}).dump(), ", reason => repeat('😀', 500)");

  const Shown shown = card(0, "Subject: " + markup);
  EXPECT_THAT(replace_all(shown.unquoted, "/actions/%40EVIL%20evil%2Eexample", ""),
              AllOf(Not(HasSubstr("EVIL")), Not(HasSubstr("evil")), Not(HasSubstr("😀"))));
  EXPECT_THAT(shown.text, AllOf(HasSubstr("\n│ To: EVIL"), Not(HasSubstr("\nFlag:"))));
  EXPECT_TRUE(shown.buttons.contains("Approve"));

  const Shown cut = card(1, "can't show all of the action: it is too long");
  EXPECT_EQ(cut.labels(), "Cancel, Hold, Send back");
  const std::string etag = action("long")["etag"].text();
  EXPECT_THAT(chat().tap(*web, chat().kim(), cut, "approve:" + etag),
              HasSubstr("approve it on the review page"));
  EXPECT_THAT(chat().tap(*web, chat().kim(), cut, "approve:" + etag + "+"), HasSubstr("Nothing was changed"));
  EXPECT_EQ(events("long", "{approved}"), "");
}

TEST_P(EachChat, NoWindowStartsUntilACardIsConfirmedAndStatusSaysWhy) {
  ASSERT_TRUE(has_problem(""));
  const bool is_slack = GetParam() == "slack";
  chat().set_fault(Fault::bad_token);
  enqueue("k", "told");
  ASSERT_TRUE(has_problem(is_slack ? "invalid_auth" : "401: Unauthorized"));
  EXPECT_THAT(database().connect("alice").text("SELECT outbox.status() ->> 'notice_problem'"),
              testing::EndsWith("are not working."));
  chat().set_fault(Fault::down);
  ASSERT_TRUE(has_problem(is_slack ? "503" : "502: no route to /bot42%3A[token]/"));
  chat().set_fault(Fault::lose_reply);
  ASSERT_TRUE(has_problem(is_slack ? "internal_error" : "posting fails: "));
  ASSERT_TRUE(eventually([&] { return !chat().messages().empty(); }));
  EXPECT_EQ(state("k"), "held");
  EXPECT_EQ(events("k", "{notified}"), "");

  chat().set_fault(std::nullopt);
  EXPECT_TRUE(reaches("k", "sent"));
  EXPECT_EQ(events("k", "{notified}"), "notified by web via " + GetParam());
  EXPECT_TRUE(has_problem(""));
}

TEST_P(EachChat, ARateLimitIsWaitedOut) {
  chat().set_fault(Fault::rate_limit);
  enqueue("k", "told");
  ASSERT_TRUE(has_problem(GetParam() == "slack" ? "ratelimited" : "429"));
  // Without the wait that was asked for, it would try again well before the next renewal.
  const std::string beat = sql("SELECT heartbeat_at FROM outbox_private.chat");
  ASSERT_TRUE(eventually([&] { return sql("SELECT heartbeat_at FROM outbox_private.chat") != beat; }));
  EXPECT_EQ(chat().faulted_calls(), 1);
}

TEST_P(EachChat, AnEditThatMustWaitDelaysNoNewCard) {
  enqueue("old", "posts");
  card(0);
  chat().set_fault(Fault::rate_limit);
  sql("SELECT outbox.cancel('old')");
  ASSERT_TRUE(has_problem("updating fails"));
  chat().set_fault(std::nullopt);
  EXPECT_EQ(settled_count(), 1);
}

TEST_P(EachChat, ARefusedOrDeletedCardHoldsUpNoOther) {
  enqueue("deleted", "posts");
  enqueue("edited", "posts");
  const Shown edited = card(1);
  chat().delete_message(card(0).id);
  chat().set_fault(Fault::refuse_quotes);
  sql("SELECT outbox.edit('edited', '[]')");
  EXPECT_TRUE(eventually([&] { return chat().messages()[0].has("the chat refused its new text"); }));
  EXPECT_EQ(chat().messages()[0].labels(), "");
  enqueue("refused", "told");
  card(1, "1 new action to review");
  EXPECT_TRUE(reaches("refused", "sent"));

  chat().set_fault(std::nullopt);
  sql("SELECT outbox.cancel('deleted')");
  EXPECT_TRUE(gives("SELECT count(*) FROM outbox_private.card", "0"));
  EXPECT_THAT(chat().tap(*web, chat().kim(), edited, "approve:" + action("edited")["etag"].text()),
              HasSubstr("no record"));
  EXPECT_TRUE(has_problem(""));
}

}  // namespace
}  // namespace outbox::test
