// What a card says, and what a config may say. These need no server.
#include <gmock/gmock.h>

#include "chat/card.h"
#include "chat/quote.h"
#include "config/config.h"
#include "core/error.h"
#include "os/files.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

Json held_action(const std::string& kind, const std::string& payload) {
  return Json::parse(
             R"({"key": "k", "destination": "d", "state": "held", "standing": "is held", "etag": "1-0",
                         "approvals": {"needed": 1}, "verbs": ["approve", "cancel"], "summary": "the summary"})")
      .set("format", kind == "smtp" ? Json("mail") : Json())
      .set("payload", payload);
}

std::string all_text(const chat::Card& card) {
  std::string text = card.title;
  for (const chat::Part& part : card.parts) text += "\n" + part.text;
  return text + "\n" + card.link;
}

// Why the card offers no Approve; empty if it does.
std::string left_out(const Json& action) {
  const chat::Card card = chat::action_card(action, "https://outbox.example.com");
  EXPECT_TRUE(card.offers("cancel"));
  return card.offers("approve") ? "" : card.parts.back().text;
}

TEST(CardContent, ShowsAToolsArgumentsWholeAndItsDescriptionInTheRoomThatIsLeft) {
  const auto call = [](const std::string& members) {
    return held_action("mcp", R"({"tool": "post", )" + members + "}")
        .set("format", "tool")
        .set("listed_tool", Json::object({{"description", "Posts\u200b. " + std::string(5000, 'd')}}));
  };
  const Json action = call(R"("arguments": {"text": "Hi\nn: 2", "n": "1", "a b": 0.10})");
  const chat::Card card = chat::action_card(action, "");
  EXPECT_THAT(all_text(card),
              testing::ContainsRegex("Tool:\n.* post\nArguments:\n.* text: [|]\n.*   Hi\n.*   n: 2\n"
                                     ".* n: \"1\"\n.* \"a b\": 0.10\n.*server's words:\n.* Posts"));
  EXPECT_EQ(left_out(action), "");
  EXPECT_EQ(left_out(call(R"("arguments": {"a": ")" + std::string(2800, 'a') + R"("})")), "");
  EXPECT_THAT(left_out(call(R"("arguments": {"a": ")" + std::string(3000, 'a') + R"("})")),
              HasSubstr("too long"));
  EXPECT_THAT(left_out(call(R"("arguments": {"a\u200b": 1})")), HasSubstr("invisible"));
  EXPECT_THAT(all_text(chat::action_card(call(R"("other": "member")"), "")), HasSubstr("member"));
}

TEST(CardContent, SaysWhatItLeavesOutAndThenOffersNoApprove) {
  const auto mail = [](const std::string& more) {
    return held_action("smtp", R"({"to": "a@example.com", )" + more + "}");
  };
  EXPECT_EQ(left_out(mail(R"("text": "Grüße\r\n\t👩‍❤️‍👨", "html": "", "attachments": [])")),
            "");
  EXPECT_THAT(left_out(mail(R"("text": "a", "html": "b")")), HasSubstr("an HTML part"));
  EXPECT_THAT(left_out(mail(R"("calendar": "BEGIN:VCALENDAR")")), HasSubstr("invitation"));
  EXPECT_THAT(left_out(mail(R"("attachments": [{"filename": "a.pdf"}])")), HasSubstr("attachments"));
  for (const std::string hidden :
       {R"(\u200b)", R"(\u202e)", R"(\u200d)", R"(\r)", R"(\udb40\udc41)", R"(é\u200d\u200d)", R"(\u0333)"}) {
    EXPECT_THAT(left_out(mail(R"("text": "a)" + hidden + R"(b")")), HasSubstr("invisible")) << hidden;
  }
  EXPECT_THAT(left_out(held_action("http", R"({"a\u2060": 1})")), HasSubstr("invisible"));
  EXPECT_THAT(left_out(held_action("http", "")), HasSubstr("too long"));
  const Json flag = Json::object({{"message", std::string(900, 'x')}});
  EXPECT_THAT(left_out(held_action("http", "{}").set("flags", Json::array({flag}))), HasSubstr("too long"));
}

TEST(CardContent, ShowsFilesByNameAndResendsMailAsMail) {
  const auto in = [](const char* format, const std::string& payload) {
    return held_action("http", payload).set("format", format);
  };
  const Json upload = in("multipart", R"({"f": [{"filename": "a.png", "content_base64": "aGk="}]})");
  EXPECT_THAT(left_out(upload), HasSubstr("it has files"));
  EXPECT_THAT(all_text(chat::action_card(upload, "")),
              testing::AllOf(HasSubstr("a.png"), HasSubstr("(2 bytes)"), testing::Not(HasSubstr("aGk"))));
  EXPECT_THAT(left_out(in("raw", R"({"content_base64": "aGk="})")), HasSubstr("it has files"));
  EXPECT_EQ(left_out(in("raw", R"({"content_type": "text/csv", "text": "1,2"})")), "");

  const Json batch =
      in("resend", R"([{"to": "a@example.com", "text": "One"}, {"to": "b@example.com", "topic_id": "t7"}])");
  EXPECT_EQ(left_out(batch), "");
  EXPECT_THAT(
      all_text(chat::action_card(batch, "")),
      testing::AllOf(HasSubstr("To: a@example.com"), HasSubstr("To: b@example.com"), HasSubstr("t7")));
  EXPECT_THAT(left_out(in("resend", R"({"to": "a", "template": {"id": "t"}})")), HasSubstr("a template"));
  EXPECT_THAT(left_out(in("resend", R"({"to": "a", "attachments": [{"path": "p"}]})")),
              HasSubstr("attachments"));
  EXPECT_THAT(left_out(in("resend", R"([{"to": "a"}, {"to": "b", "html": "h"}])")),
              HasSubstr("an HTML part"));
}

TEST(CardContent, NoOddEntryOrMemberHidesWhatResendWouldSend) {
  const auto resend = [](const std::string& payload) {
    return held_action("http", payload).set("format", "resend");
  };
  for (const std::string odd : {"{}", "1", "null"})
    EXPECT_THAT(left_out(resend(R"([{"to": "a", "template": {"id": "t"}}, )" + odd + "]")),
                HasSubstr("a template"));
  for (const auto& [file, words] : {std::pair(R"({"content": "c2Vj-_-_"})", "c2Vj-_-_"),
                                    {R"({"content": [104.0]})", "104.0"},
                                    {R"({"content": {"data": [1], "more": "Unseen"}})", "Unseen"},
                                    {R"({"content": "aGk=", "contentType": "text/html"})", "text/html"}}) {
    const Json mail = resend(std::string(R"({"to": "a", "attachments": [)") + file + "]}");
    EXPECT_THAT(all_text(chat::action_card(mail, "")), HasSubstr(words));
  }
}

TEST(CardContent, ABatchOfAnyLengthFitsSlacksFiftyBlocks) {
  for (Json batch = Json::array(); batch.items().size() < 20;) {
    batch.push_back(Json::object({{"to", "a"}, {"text", "b"}, {"topic_id", "c"}}));
    const Json action = held_action("http", batch.dump()).set("format", "resend");
    EXPECT_LE(chat::action_card(action, "").parts.size(), 47U);  // beside the title, the link and the buttons
    EXPECT_EQ(left_out(action).empty(), batch.items().size() <= 5);
  }
}

TEST(CardContent, ShowsEveryMemberOfAMailAndEveryDigit) {
  const Json mail = held_action("smtp", R"({"to": ["a@example.com", "b@example.com"], "bcc": "c@example.com",
                                            "headers": {"X-Tag": "1"}, "text": "one\n\ntwo"})");
  EXPECT_THAT(all_text(chat::action_card(mail, "")),
              HasSubstr("To: a@example.com, b@example.com\nBcc: c@example.com\nheaders: "
                        "{\"X-Tag\":\"1\"}\nText:\n│ one\n│\n│ two"));
  EXPECT_THAT(all_text(chat::action_card(held_action("http", "[0.10, 12345678901234567890123]"), "")),
              testing::AllOf(HasSubstr("0.10"), HasSubstr("12345678901234567890123")));
}

TEST(CardContent, FitsBothChatsWhenEverythingIsLong) {
  const std::string huge(5000, 'x');
  Json action = held_action("smtp", Json::object({{"subject", huge + "\x01"},
                                                  {"text", huge},
                                                  {"html", huge},
                                                  {"attachments", Json::array({Json::object()})}})
                                        .dump());
  for (const char* name : {"destination", "standing", "agent", "amount", "reason", "error"})
    action.set(name, huge);
  action.set("key", std::string(260, 'k')).set("is_template", true).set("warnings", Json::array({huge}));
  action.set("review", Json::object({{"note", huge}}));
  const chat::Card card = chat::action_card(action, "https://outbox.example.com");
  EXPECT_LE(chat::utf16_length(all_text(card)), 4096);
  EXPECT_LE(chat::utf16_length(card.title), 150);
}

std::string config_error(const std::string& toml) {
  const os::TempDir folder;
  os::write_file(folder.file("outbox.toml"), toml);
  try {
    load_config(folder.file("outbox.toml"), {});
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(ChatSettings, NameWhatIsWrong) {
  const std::string telegram = "[chat.telegram]\ntoken = { env = 'UNSET' }\n";
  const std::string slack = "[chat.slack]\ntoken = 'a'\n";
  EXPECT_EQ(config_error(telegram + "chat_id = -100"), "");
  for (const auto& [toml, words] : std::vector<std::pair<std::string, std::string>>{
           {telegram, "chat.telegram.chat_id must be the chat's id"},
           {"[chat.telegram]\nchat_id = 1", "chat.telegram.token is required"},
           {telegram + "chat_id = 1\nreviewers = { kim = '7001' }", "reviewers.kim must be a user's id"},
           {telegram + "chat_id = 1\nreviewers = { 7001 = '' }", "reviewers.7001"},
           {telegram + "chat_id = 1\napi_url = 'api.example.com'", "api_url must be an http or https URL"},
           {slack + "channel = '#general'", "channel must be the channel's id"},
           {slack + "channel = 'C01'", "signing_secret is required"},
           {"[chat.discord]", "discord"}}) {
    EXPECT_THAT(config_error(toml), HasSubstr(words));
  }
}

}  // namespace
}  // namespace outbox::test
