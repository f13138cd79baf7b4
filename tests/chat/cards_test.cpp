// Which cards are posted and when, whatever the chat.
#include "core/text.h"
#include "fixture.h"

namespace outbox::test {
namespace {

using Cards = TelegramChat;

TEST_F(Cards, ABurstGetsOneCardWhichStartsItsWindows) {
  sql("SELECT count(outbox.enqueue('k' || n, 'told', jsonb_build_array(n))) FROM generate_series(1, 40) n");
  const Shown burst = card(0, "40 new actions to review");
  EXPECT_THAT(burst.text, AllOf(HasSubstr("About to leave: 40"), HasSubstr("https://outbox.example.com/")));
  EXPECT_EQ(burst.labels(), "");
  EXPECT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state = 'sent'", "40"));
  EXPECT_EQ(settled_count(), 1);
}

TEST_F(Cards, NoneIsPostedForWhatHasNoWindowOrIsANotification) {
  enqueue("k", "instant");
  sql("SELECT outbox_private.queue_notification('call', '(hook)', 'A hook.', 'posts', '{}'), "
      "outbox.hold('call')");
  EXPECT_EQ(state("call"), "needs_approval");
  EXPECT_EQ(settled_count(), 0);
}

TEST_F(Cards, ADestinationWithReviewersIsOnlyCounted) {
  enqueue("salary-of-lee", "payroll", R"({"amount": 5000})");
  const Shown count = card(0, "1 new action to review");
  EXPECT_THAT(count.text, AllOf(Not(HasSubstr("salary")), Not(HasSubstr("payroll")), Not(HasSubstr("5000"))));
  EXPECT_EQ(count.labels(), "");
  EXPECT_EQ(events("salary-of-lee", "{notified}"), "notified by web via telegram");

  enqueue("k", "posts");
  const Shown open = card(1);
  sql(R"(UPDATE outbox_private.destination SET guards = guards || '{"reviewers": ["kim"]}' WHERE name = 'posts')");
  EXPECT_THAT(card(1, "Only its destination's reviewers").text, Not(HasSubstr("Key:")));
  EXPECT_THAT(tap(chat().lee(), open, "Cancel"), HasSubstr("Nothing was changed"));
}

TEST_F(Cards, TwoApprovalsTakeTwoPeopleAndTheCardSaysWhoHasApproved) {
  enqueue("k", "pairs");
  const Shown shown = card(0, "An approval takes 2 people. So far: nobody.");
  EXPECT_EQ(tap(chat().kim(), shown, "Approve"), "Your approval is noted: 1 of 2 so far.");
  EXPECT_EQ(tap(chat().kim(), shown, "Approve"), "Your approval is noted: 1 of 2 so far.");
  card(0, "So far: kim.");
  EXPECT_EQ(tap(chat().lee(), shown, "Approve"), "Approved.");
  EXPECT_TRUE(reaches("k", "sent"));
}

TEST_F(Cards, ALookalikesCardFollowsItsTwin) {
  enqueue("first", "posts", "[1]");
  enqueue("second", "posts", "[1]");
  const Shown before = card(1, "Flag: ");
  sql("SELECT outbox.cancel('first')");
  EXPECT_THAT(tap(chat().kim(), before, "Approve"), HasSubstr("has changed"));
  ASSERT_TRUE(eventually([&] { return card(1).buttons != before.buttons; }));
  EXPECT_EQ(tap(chat().kim(), card(1), "Approve"), "Approved.");
}

TEST_F(Cards, AnEditChangesTheCardButAFillOrARequeueGetsANewOne) {
  enqueue("parent", "posts");
  enqueue("child", "posts", R"({"after": "{{status}}"})",
          R"(, bind => '{"status": {"key": "parent", "pointer": "/status"}}')");
  sql("SELECT outbox.hold('child')");
  EXPECT_EQ(card(1, "placeholders that aren't filled in").labels(), "Cancel, Send back");
  sql(R"(SELECT outbox.edit('parent', '["edited"]'))");
  tap(chat().kim(), card(0, "edited"), "Approve");
  EXPECT_TRUE(card(2, "200").buttons.contains("Approve"));
  card(1, "Out of date");

  sql("SELECT outbox.cancel('child')");
  sql("SELECT outbox.requeue('child')");
  card(3, "Key: child");
  card(2, "Out of date");
  EXPECT_EQ(settled_count(), 4);
}

TEST_F(Cards, AnActionThatANewRuleStopsIsToldAgain) {
  enqueue("k", "posts");
  card(0, "about to leave");
  os::write_file(config_path(), replace_all(os::read_file(config_path(), 65536), "lookalike = true",
                                            "approval = 'required'"));
  dispatcher->signal(SIGHUP);
  card(1, "needs approval");
  card(0, "Out of date");
  EXPECT_EQ(settled_count(), 2);
}

TEST_F(Cards, AnApprovedActionThatNeedsApprovalAgainIsToldAgain) {
  enqueue("k", "pairs");
  sql("SELECT outbox.pause()");
  card(0, "needs approval");
  database().connect("rita").query("SELECT outbox.approve('k')");
  sql("SELECT outbox.approve('k')");
  sql(R"(SELECT outbox.edit('k', '{"text": "new"}'))");
  card(1, "must approve it again");
  EXPECT_EQ(settled_count(), 2);
}

TEST_F(Cards, AMalformedTemplateIsRefusedAndAStoredOneHoldsUpNoOther) {
  enqueue("parent", "posts");
  card(0);
  const auto mail = [](const std::string& more) {
    return R"({"to": "a@example.com", "text": "{{x}}")" + more + "}";
  };
  const std::string bind = R"(, bind => '{"x": {"key": "parent", "pointer": "/a"}}')";
  for (const char* more :
       {R"(, "attachments": "{{x}}")", R"(, "attachments": ["{{x}}"])", R"(, "headers": "{{x}}")"}) {
    EXPECT_THAT([&] { enqueue("k", "email", mail(more), bind); },
                testing::ThrowsMessage<store::SqlError>(testing::StartsWith("payload.")));
  }
  enqueue("k", "email", mail(""), bind);
  sql("UPDATE outbox_private.revision SET payload = $1 WHERE action_id = outbox_private.action_id('k')",
      {mail(R"(, "attachments": "{{x}}")")});
  sql("SELECT outbox.hold('k')");
  card(1, "1 new action to review");
  EXPECT_EQ(settled_count(), 2);
}

TEST_F(Cards, TheWindowWaitsWhileANoteIsWritten) {
  enqueue("k", "posts");
  const Shown shown = card(0);
  sql("UPDATE outbox_private.queue SET release_at = now() + '2 minutes'");
  EXPECT_EQ(tap(chat().kim(), shown, "Send back"), "Now write a note for the agent.");
  EXPECT_EQ(sql("SELECT release_at > now() + '3 minutes' FROM outbox.actions"), "t");
  EXPECT_THAT(chat().reply_to_prompt(chat().lee(), "Lunch?"), HasSubstr("tap Send back on the card first"));
  EXPECT_EQ(state("k"), "held");
  stop_web();
  web = start_web();
  EXPECT_THAT(chat().reply_to_prompt(chat().kim(), "Shorter"), HasSubstr("Sent back"));
}

TEST_F(Cards, WhatHappensWhileTheServerIsDownIsCaughtUpWith) {
  enqueue("old", "posts");
  card(0);
  stop_web();
  EXPECT_THAT(problem(), HasSubstr("no `outbox web` is running"));
  sql("SELECT outbox.cancel('old')");
  enqueue("new", "told");
  web = start_web(false);
  ASSERT_TRUE(has_problem("chat.telegram.token can't be read"));
  EXPECT_EQ(web->call("", "GET /healthz").status, 200);
  stop_web();

  web = start_web();
  card(0, "posts: cancelled");
  card(1, "told: sent");
  store::Connection admin = database().connect("postgres");
  admin.query(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'web' AND datname = "
      "current_database()");
  EXPECT_EQ(settled_count(), 2);
}

TEST_F(Cards, ANewChannelIsToldOfAllThatWaits) {
  enqueue("k", "posts");
  card(0);
  stop_web();
  dispatcher.reset();
  chat().move_to("-1009999");
  configure(toml());
  dispatcher = start();
  web = start_web();
  EXPECT_EQ(tap(chat().kim(), card(0, "Key: k"), "Cancel"), "Cancelled. It will not be sent.");
}

TEST_F(Cards, OfTwoServersOneWorksUntilItsLeaseEnds) {
  ASSERT_TRUE(web->daemon().wait_for_output("this process posts the cards"));
  auto standby = start_web();
  enqueue("k", "posts");
  EXPECT_EQ(tap(chat().kim(), card(0), "Hold"), "Held until a person approves it.");
  EXPECT_EQ(settled_count(), 1);
  EXPECT_EQ(chat().conflicts(), 0);
  EXPECT_THAT(standby->daemon().output(), Not(HasSubstr("this process posts")));

  // It dies in the middle of a call.
  chat().set_fault(Fault::stall);
  enqueue("late", "told");
  ASSERT_TRUE(eventually([&] { return chat().faulted_calls() > 0; }));
  EXPECT_EQ(web->call("", "GET /healthz").status, 200);
  web = std::move(standby);
  chat().set_fault(std::nullopt);
  EXPECT_TRUE(eventually([&] {
    sql("UPDATE outbox_private.chat SET heartbeat_at = now() - interval '31 seconds'");
    return web->daemon().output().find("this process posts") != std::string::npos;
  }));
  EXPECT_TRUE(reaches("late", "sent"));
  EXPECT_EQ(tap(chat().kim(), card(0), "Cancel"), "Cancelled. It will not be sent.");
}

TEST_F(Cards, TheWebRoleGetsNothingForAChatThatIsNotPublished) {
  stop_web();
  enqueue("k", "pairs");
  store::Connection server = database().connect("web");
  for (const char* chat_and_channel : {"'slack', 'C0123456'", "'telegram', '1'", "NULL, NULL"}) {
    for (const char* call : {"due_cards({}, 5)", "stale_cards({}, 5)", "record_card({}, '1', '[]', NULL)",
                             "begin_tap({}, '1', '7001', '1', '1-0')", "lease_chat({}, 'me', NULL, NULL)"}) {
      EXPECT_THAT([&] { server.query("SELECT outbox." + fmt::format(fmt::runtime(call), chat_and_channel)); },
                  testing::ThrowsMessage<store::SqlError>(HasSubstr("has published no [chat.")));
    }
  }
  EXPECT_THAT(
      [&] { database().connect("alice").query("SELECT outbox.due_cards('telegram', '-1001234567890', 5)"); },
      testing::ThrowsMessage<store::SqlError>(HasSubstr("permission denied")));
}

TEST_F(Cards, CheckNamesAReviewerWithoutAToken) {
  const auto result =
      run_outbox({"check", "--config", config_path(), "--database", database().url("dispatcher")});
  EXPECT_THAT(result.out, HasSubstr("[chat.telegram] names ghost, who holds no reviewer's token"));
  EXPECT_THAT(result.out, Not(HasSubstr("kim")));
}

}  // namespace
}  // namespace outbox::test
