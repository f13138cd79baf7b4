#include "fixture.h"

namespace outbox::test {
namespace {

class Payload : public SqlTest {
 protected:
  // Enqueues a valid mail with one member set.
  std::string mail_with(const std::string& member, const Json& value) {
    const Json mail = Json::object({{"to", "kim@example.com"}, {"text", "Hi"}}).set(member, value);
    return verdict(alice, "SELECT outbox.enqueue(gen_random_uuid()::text, 'email', $1)", {mail.dump()});
  }
  std::string last_recipients() {
    return owner.text(
        "SELECT string_agg(concat(a ->> 'name', '|', a ->> 'address'), ' / ') FROM jsonb_array_elements("
        "(SELECT addresses -> 'to' FROM outbox_private.revision ORDER BY action_id DESC LIMIT 1)) a");
  }
};

TEST_F(Payload, ParsesAddressesAsMailClientsWriteThem) {
  for (const auto& [written, parsed] : std::vector<std::pair<Json, std::string>>{
           {R"x("Roe, Kim (Sales)" <kim@example.com>, Zoë Núñez <zoe@example.com>)x",
            "Roe, Kim (Sales)|kim@example.com / Zoë Núñez|zoe@example.com"},
           {Json::array({"a@x.example; b@x.example;", "<c@localhost>"}),
            "|a@x.example / |b@x.example / |c@localhost"},
           {"Team: a@x.example, B <b@x.example>;, None:;", "|a@x.example / B|b@x.example"},
           {"kim@example.com (Kim, \"K)", "Kim, \"K|kim@example.com"},
           {"Kim (a (nested) one) <o'neil+tag@example.com>", "Kim|o'neil+tag@example.com"},
           {R"("K \"R\"" <"a, b@c"@example.com>, "kim"@example.com)",
            R"(K "R"|"a, b@c"@example.com / |kim@example.com)"},
           {"用户@bücher.example", "|用户@bücher.example"},
           {"J. Roe [bot] <j@[IPv6:::1]>, k@[192.0.2.1]", "J. Roe [bot]|j@[IPv6:::1] / |k@[192.0.2.1]"}}) {
    ASSERT_EQ(mail_with("to", written), "ok") << parsed;
    EXPECT_EQ(last_recipients(), parsed);
  }
}

TEST_F(Payload, RefusesWhatIsNoAddress) {
  for (const char* written :
       {"kim", "kim@", "@example.com", "a@b@example.com", "a b@example.com", "a@example..com",
        "a@x.example b@x.example", "<a@x.example> <b@x.example>", "Kim <a@x.example", "<>",
        "\"Kim <a@x.example>", "a@x.example (Kim", "Roe, Kim <a@x.example>", "a@x.example: b@x.example",
        "a@x.example\r\nRCPT TO:<b@x.example>", "a@x.example\n", "a\u200b@example.com",
        "a@x.example> NOTIFY=NEVER"}) {
    EXPECT_THAT(mail_with("to", written), StartsWith("OB001 payload.to ")) << written;
  }
  EXPECT_THAT(mail_with("to", std::string(100000, '(')), StartsWith("OB001 payload.to "));
}

TEST_F(Payload, CountsRecipientsAcrossFields) {
  std::string list;
  for (int i = 0; i < 1000; ++i) list += "\"Roe, Kim\" <kim" + std::to_string(i) + "@example.com>, ";
  EXPECT_EQ(mail_with("to", list), "ok");
  EXPECT_THAT(mail_with("cc", list), HasSubstr("1001 recipients"));
  EXPECT_THAT(mail_with("to", list + list), HasSubstr("more than 1,000"));
}

TEST_F(Payload, ChecksEachMemberByName) {
  struct Case {
    const char* member;
    const char* value;
    const char* answer;
  };
  for (const auto& [member, value, answer] : std::vector<Case>{
           {"body", "1", "OB001 payload has the unknown member \"body\""},
           {"to", "[]", "OB001 payload needs"},
           {"to", "\"None:;\"", "OB001 payload needs"},
           {"to", "[1]", "OB001 payload.to"},
           {"text", "null", "OB001 payload needs"},
           {"cc", "null", "ok"},
           {"text", "1", "OB001 payload.text"},
           {"subject", R"("a\r\nBcc: b")", "OB001 payload.subject"},
           {"from", R"("Any <Any@Example.COM>")", "ok"},
           {"from", R"("boss@acme.example")", "OB001 payload.from"},
           {"from", R"("\"a@example.com\"@rival.example")", "OB001 payload.from"},
           {"from", R"("a@example.com, b@example.com")", "OB001 payload.from"},
           {"references", R"(["<a@b><c@d>", "e@f"])", "ok"},
           {"references", R"("<a@b")", "OB001 payload.references"},
           {"headers", R"({"X-A": "b"})", "ok"},
           {"headers", R"({"BCC": "b"})", "OB001 payload.headers.BCC"},
           {"headers", R"({"Content-Type": "b"})", "OB001 payload.headers.Content-Type"},
           {"headers", R"({"X-A": "b\nc"})", "OB001 payload.headers.X-A"},
           {"headers", R"({"Bcc: x": "b"})", "OB001 payload.headers"},
           {"attachments", R"([{"filename": "a", "content_base64": "QU\nJD RA"}])", "ok"},
           {"attachments", R"([{"filename": "a", "content_base64": "QUJDR"}])",
            "OB001 payload.attachments[0].content_base64"},
           {"attachments", R"([{"filename": "a", "content_base64": "", "content_type": "pdf"}])",
            "OB001 payload.attachments[0].content_type"},
           {"attachments", R"([{"content_base64": "YQ=="}])", "OB001 payload.attachments[0].filename"}}) {
    EXPECT_THAT(mail_with(member, Json::parse(value)), StartsWith(answer)) << value;
  }
}

TEST_F(Payload, TakesAnAttachmentNearTheLimit) {
  EXPECT_EQ(verdict(alice, R"(SELECT outbox.enqueue('k', 'email', '{"to": "a@example.com", "text": "x"}' ||
    jsonb_build_object('attachments', jsonb_build_array(jsonb_build_object(
      'filename', 'a', 'content_base64', repeat('QUJD', 6500000))))))"),
            "ok");
}

TEST_F(Payload, UrlMemberCannotClimbThePath) {
  const std::string call =
      "SELECT outbox.enqueue('k', 'items', jsonb_build_object('item', jsonb_build_object('id', $1::jsonb)))";
  for (const char* id : {"\"..\"", "\".\"", "\"\"", "null", "[1]"}) {
    EXPECT_THAT(verdict(alice, call, {id}), StartsWith("OB001 payload.item.id")) << id;
  }
  EXPECT_EQ(verdict(alice, call, {"17"}), "ok");
}

TEST_F(Payload, ANumberThatTheProgramCouldNotReadIsRefusedEverywhere) {
  for (const char* call : {"SELECT outbox.enqueue('k', 'posts', $1)", "SELECT outbox.remember('k', $1)"}) {
    for (const char* value : {R"({"n": 1e5000})", R"({"a": [{"n": -1e4932}]})"}) {
      EXPECT_THAT(verdict(alice, call, {value}), testing::HasSubstr("has a number that is too large"))
          << call;
    }
  }
  enqueue("largest", R"({"n": 9.99e4931})");
  EXPECT_EQ(alice.json("SELECT payload FROM outbox.actions")["n"].text().size(), 4932);
}

}  // namespace
}  // namespace outbox::test
