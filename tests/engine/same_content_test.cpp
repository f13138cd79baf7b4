// Payloads are compared by what leaves, not by how they were typed.
#include "fixture.h"

namespace outbox::test {
namespace {

class SameContent : public EngineTest {
 protected:
  SameContent() { publish(); }

  void publish(const std::string& lookalike = "{}") {
    configure(destination_toml("mail", "smtp",
                               "url = 'smtp://127.0.0.1:1'\nfrom = 'Acme <a@example.com>'\n"
                               "hold = '1h'\nlookalike = " +
                                   lookalike + "\n") +
              http_toml("form", "encoding = 'form'\nhold = '1h'\nlookalike = {}\n"));
  }

  // How the second of two payloads is taken, under the first's key and then under another.
  std::string compared(const std::string& destination, const std::string& first, const std::string& second) {
    const std::string key = "pair-" + std::to_string(++pairs);
    const auto whole = [&](const std::string& members) {
      return R"({"subject": ")" + key + "\", " + members + "}";
    };
    enqueue(key, destination, whole(first));
    const bool differs = enqueue(key, destination, whole(second))["differs"].boolean();
    const bool flagged = enqueue(key + "-again", destination, whole(second))["state"] == "needs_approval";
    return std::string(differs ? "differs" : "same") + (flagged ? ", lookalike" : "");
  }

  std::string mails(const std::string& first, const std::string& second) {
    const std::string base = R"("to": "kim@example.com", "text": "Hi")";
    return compared("mail", base + (first.empty() ? "" : ", " + first), base + ", " + second);
  }

  int pairs = 0;
};

TEST_F(SameContent, AMailsEmptyMembersAddNothing) {
  for (const char* member : {R"("html": null)", R"("html": "")", R"("attachments": [])", R"("headers": {})",
                             R"("cc": [])", R"("bcc": "")", R"("references": [])", R"("from": null)"}) {
    EXPECT_EQ(mails("", member), "same, lookalike") << member;
  }
  EXPECT_EQ(mails("", R"("html": "<p>Hi")"), "differs");
}

TEST_F(SameContent, NorDoesAnotherSpelling) {
  EXPECT_EQ(mails(R"("cc": "lee@example.com")", R"("cc": ["lee@example.com"])"), "same, lookalike");
  EXPECT_EQ(mails(R"("html": "a\nb")", R"("html": "a\r\nb")"), "same, lookalike");
  EXPECT_EQ(mails(R"("references": "<a@x> <b@x>")", R"("references": ["a@x", "<b@x>"])"), "same, lookalike");
  EXPECT_EQ(mails(R"("headers": {"X-Tag": "a"})", R"("headers": {"x-tag": "a"})"), "same, lookalike");
  const std::string file = R"("attachments": [{"filename": "a", "content_base64": )";
  EXPECT_EQ(mails(file + R"("QUJDRA=="}])", file + R"("QUJD\nRA", "content_type": null}])"),
            "same, lookalike");
  EXPECT_EQ(mails(file + R"("QUJDRA=="}])", file + R"("QUJDRQ=="}])"), "differs");
  EXPECT_EQ(mails("", R"("from": "a@example.com")"), "differs, lookalike");
}

TEST_F(SameContent, AFormHasOnlyText) {
  EXPECT_EQ(compared("form", R"("n": 500, "m": {"id": 17})", R"("n": "500", "m": {"id": "17"}, "e": [])"),
            "same, lookalike");
  EXPECT_EQ(compared("form", R"("m": {"id": true})", R"("m[id]": "true")"), "same, lookalike");
  EXPECT_EQ(compared("form", R"("n": 500)", R"("n": 501)"), "differs");
}

TEST_F(SameContent, ADuplicateThatIsNoValidMailOnlyDiffers) {
  enqueue("k", "mail", R"({"to": "kim@example.com", "text": "Hi"})");
  for (const char* payload :
       {R"({"to": 5})", "[]", R"({"to": "kim@example.com", "text": "Hi", "headers": 1})"})
    EXPECT_EQ(enqueue("k", "mail", payload)["differs"], true) << payload;
}

TEST_F(SameContent, WhatWasQueuedUnderOtherFieldsStillCounts) {
  enqueue("first", "mail", R"({"to": "kim@example.com", "subject": "Invoice", "text": "Hi"})");
  publish("{ fields = ['to', 'subject'] }");
  EXPECT_EQ(enqueue("second", "mail",
                    R"({"to": "kim@example.com", "subject": "Invoice", "text": "Hello"})")["state"],
            "needs_approval");
}

}  // namespace
}  // namespace outbox::test
