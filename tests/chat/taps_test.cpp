// How taps arrive, which differs between the chats.
#include "fixture.h"

namespace outbox::test {
namespace {

TEST_F(TelegramChat, ATapInAnotherChatDoesNothing) {
  enqueue("k", "posts");
  const Shown shown = card(0);
  EXPECT_THAT(chat().tap_in("7001", chat().kim(), shown, shown.buttons.at("Cancel")),
              HasSubstr("not the chat"));
  EXPECT_EQ(state("k"), "held");
}

TEST_F(TelegramChat, AWebhookIsReportedWhileCardsStillGo) {
  chat().set_webhook(true);
  ASSERT_TRUE(has_problem("taps can't be received: getUpdates was answered with 409"));
  enqueue("k", "told");
  EXPECT_TRUE(reaches("k", "sent"));
  chat().set_webhook(false);
  EXPECT_TRUE(has_problem(""));
}

TEST_F(SlackChat, OnlyAFreshSignedCallFromTheChannelCounts) {
  enqueue("k", "posts");
  const Shown shown = card(0);
  const auto status = [&](const std::string& body, const HeaderLines& headers) {
    return web->call("", "POST /chat/slack", body, headers).status;
  };
  const auto sign = &SlackStandIn::signed_headers;
  const std::string secret = SlackStandIn::kSigningSecret;
  const std::string form = chat().tap_form("C0123456", chat().kim(), shown, shown.buttons.at("Cancel"));
  EXPECT_EQ(status(form, {}), 401);
  EXPECT_EQ(status(form, {sign(form, 0s, secret)[1]}), 401);
  EXPECT_EQ(status(form, sign(form, 0s, "another")), 401);
  EXPECT_EQ(status(form + "&", sign(form, 0s, secret)), 401);
  EXPECT_EQ(status(form, sign(form, 10min, secret)), 401);
  EXPECT_EQ(status(form, sign(form, -10min, secret)), 401);
  const std::string elsewhere = chat().tap_form("C0999", chat().kim(), shown, shown.buttons.at("Cancel"));
  EXPECT_EQ(status(elsewhere, sign(elsewhere, 0s, secret)), 200);
  EXPECT_EQ(status("ssl_check=1", sign("ssl_check=1", 0s, secret)), 200);
  EXPECT_EQ(status("payload=%7B", sign("payload=%7B", 0s, secret)), 400);
  EXPECT_EQ(state("k"), "held");

  // The answer doesn't wait for a Slack that has stopped answering.
  chat().set_fault(Fault::stall);
  enqueue("other", "posts");
  ASSERT_TRUE(eventually([&] { return chat().faulted_calls() > 0; }));
  EXPECT_EQ(status(form, sign(form, 1min, secret)), 200);
  EXPECT_EQ(state("k"), "cancelled");
}

TEST_F(TelegramChat, SlacksRouteIsUnknownWithoutItsTable) {
  EXPECT_EQ(web->call("", "POST /chat/slack", "a=b", SlackStandIn::signed_headers("a=b")).status, 404);
}

}  // namespace
}  // namespace outbox::test
