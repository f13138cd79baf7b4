#include <csignal>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// "api" sends at once, "slow" holds for an hour, "strict" needs approval, and "mail" is only ever held.
class Bind : public EngineTest {
 protected:
  Bind() {
    respond = [](const std::string&, int) {
      return sandbox::HttpReply{.body = R"({"url":"https://blog.example/17","id":12345678901234567890.10,
        "a/b":["x"],"sly":"\"{{link}}{{n}}\\","name":"n","none":null,"mail":"kim@example.com","big":")" +
                                        std::string(50000, 'x') + "\"}"};
    };
    configure(http_toml("api") + http_toml("slow", "hold = \"1h\"\n") +
              http_toml("strict", "approval = \"required\"\n") +
              destination_toml("mail", "smtp",
                               "url = \"smtp://" + receiver.url().substr(std::string("http://").size()) +
                                   "\"\nfrom = \"a@example.com\"\nhold = \"1h\"\n"));
    enqueue("post", "api");
  }

  static std::string link(const std::string& pointer = "/body/url", const std::string& parent = "post") {
    return R"(, bind => '{"link": {"key": ")" + parent + R"(", "pointer": ")" + pointer + "\"}}'";
  }

  static std::string note(const std::string& key, const std::string& text = "See {{link}}") {
    return R"({"key":")" + key + R"(","text":")" + text + "\"}";
  }

  void edit(const std::string& key, const std::string& text) {
    sql("SELECT outbox.edit($1, $2::jsonb)", {key, note(key, text)});
  }

  // "ok", or the SQLSTATE and the message.
  std::string answer(const std::string& login, const std::string& call) {
    auto connection = database().connect(login);
    connection.script(R"(CREATE FUNCTION pg_temp.try(call text) RETURNS text LANGUAGE plpgsql AS $$
      BEGIN EXECUTE 'SELECT outbox.' || call; RETURN 'ok';
      EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM; END $$)");
    return connection.text("SELECT pg_temp.try($1)", {call});
  }

  testing::AssertionResult shows(const std::string& key, const std::string& what, const std::string& value) {
    return gives("SELECT " + what + " FROM outbox.actions WHERE key = '" + key + "'", value);
  }

  void expect_sent(const std::string& key, const std::string& text = "See https://blog.example/17") {
    ASSERT_TRUE(reaches(key, "sent"));
    EXPECT_THAT(arrivals.contents(key), ElementsAre(note(key, text)));
  }
};

TEST_F(Bind, SurvivesACrashBetweenTheTwoActions) {
  EXPECT_EQ(enqueue("note", "api", note("note"), link())["blocked_by"].dump(), R"(["post"])");
  auto reviewer = database().connect("rita");
  reviewer.script("BEGIN; SELECT outbox.cancel('note')");  // its lock keeps the fill from happening
  auto daemon = start();
  ASSERT_TRUE(reaches("post", "sent"));
  daemon->signal(SIGKILL);
  daemon->wait();
  reviewer.script("ROLLBACK");
  daemon = start();
  expect_sent("note");
  EXPECT_EQ(arrivals.count("post"), 1);
  const Json again = enqueue("note", "api", note("note"), link());
  EXPECT_EQ(again["differs"].dump() + again["edited"].dump() + again["revision"].dump(), "falsefalse2");
}

TEST_F(Bind, FillsInOnePassAndKeepsDigits) {
  enqueue("note", "api", note("note", "{{link}} {{n}} {{{{z}}}} {{i}} {{other}}"), R"(, bind => '{
    "link": {"key": "post", "pointer": "/body/sly"}, "n": {"key": " post", "pointer": "/body/id"},
    "i": {"key": "post", "pointer": "/body/a~1b/0"}, "z": {"key": "post", "pointer": "/body/name"}}')");
  const auto daemon = start();
  expect_sent("note", R"(\"{{link}}{{n}}\\ 12345678901234567890.10 {{n}} x {{other}})");
}

TEST_F(Bind, RefusesBadBindingsByName) {
  const auto refusal = [&](const std::string& payload, const std::string& more, const char* login = "alice") {
    return answer(login, "enqueue('k', 'api', '" + payload + "'" + more + ")");
  };
  EXPECT_THAT(refusal(note("k"), link(), "bob"), StartsWith("42501 bind.link.key"));
  EXPECT_THAT(refusal(note("k"), link("/x", "nothing")), StartsWith("OB002 bind.link.key"));
  EXPECT_THAT(refusal(note("k"), link("body")), StartsWith("OB001 bind.link.pointer"));
  EXPECT_THAT(refusal(note("k"), link("/~2")), StartsWith("OB001 bind.link.pointer"));
  EXPECT_THAT(refusal(note("k", "plain"), link()), StartsWith("OB001 bind.link is not used"));
  EXPECT_THAT(refusal(note("k"), R"(, bind => '{"link": 1}')"), StartsWith("OB001 bind.link must"));
  EXPECT_THAT(refusal(note("k"), R"(, bind => '{"a b": {}}')"), StartsWith("OB001 bind has the name"));
  EXPECT_THAT(refusal(R"({"{{link}}": 1})", link()), HasSubstr("member's name"));
  EXPECT_EQ(refusal(note("k", R"({{link}}\": 1)"), link()), "ok");
}

TEST_F(Bind, AnEarlyApprovalSkipsNeitherWindowNorApproval) {
  for (const std::string name : {"slow", "strict"}) {
    EXPECT_EQ(enqueue(name, name, note(name), link())["state"].text(), "held");
    sql("SELECT outbox.approve($1)", {name});
  }
  const std::string before = sql("SELECT clock_timestamp()");
  const auto daemon = start();
  ASSERT_TRUE(reaches("strict", "needs_approval"));
  EXPECT_TRUE(shows("slow", "revision = 2 AND release_at > '" + before + "'::timestamptz + '1h'", "t"));
  EXPECT_THAT(answer("rita", "approve('strict', 1)"), StartsWith("OB004"));
  sql("SELECT outbox.approve('strict', 2)");
  expect_sent("strict");
  EXPECT_EQ(arrivals.count("slow"), 0);
}

TEST_F(Bind, ChecksAnAddressOnceItIsFilled) {
  const std::string mail = R"({"to": "{{link}}", "text": "Hello"})";
  enqueue("good", "mail", mail, link("/body/mail"));
  enqueue("bad", "mail", mail, link());
  const auto daemon = start();
  EXPECT_TRUE(shows("good", "state || ' ' || (payload ->> 'to')", "held kim@example.com"));
  ASSERT_TRUE(reaches("bad", "needs_approval"));
  EXPECT_THAT(action("bad")["error"].text(), HasSubstr("not a mail address"));
}

TEST_F(Bind, HandsWhatCannotBeFilledToAPerson) {
  const auto daemon = start();
  for (const char* parent : {"erased", "settled"}) {
    enqueue(parent, "api");
    ASSERT_TRUE(reaches(parent, "sent"));
  }
  sql("SELECT outbox.erase('erased')");
  sql("UPDATE forced_action SET settled_by = 'person', result = NULL WHERE key = 'settled'");
  std::string many;
  for (int i = 0; i < 50000; ++i) many += "{{link}}";
  int number = 0;
  for (const auto& [binding, why] :
       std::vector<std::pair<std::string, std::string>>{{link("/body/nope"), "has nothing at"},
                                                        {link("/body/none"), "has nothing at"},
                                                        {link("/body/a~1b/-1"), "has nothing at"},
                                                        {link("/body"), "has an object"},
                                                        {link("/body/big"), "the limit is 25 MiB"},
                                                        {link("/body/url", "erased"), "was erased"},
                                                        {link("/body/url", "settled"), "by a person"}}) {
    const std::string key = "note-" + std::to_string(++number);
    enqueue(key, "api", note(key, many), binding);
    ASSERT_TRUE(reaches(key, "needs_approval"));
    EXPECT_THAT(action(key)["flags"].dump(), HasSubstr(why));
    EXPECT_THAT(answer("rita", "approve('" + key + "')"), StartsWith("OB003"));
    edit(key, "By hand");
    sql("SELECT outbox.approve($1)", {key});
    expect_sent(key, "By hand");
  }
}

TEST_F(Bind, WaitsOutAParentThatCannotBeSent) {
  enqueue("waits", "api", note("waits"), link());
  enqueue("goes", "api", note("goes"), link());
  sql("SELECT outbox.cancel('post')");
  const auto daemon = start();
  ASSERT_TRUE(shows("goes", "flags #>> '{0,code}'", "parent_not_sent"));
  sql("SELECT outbox.approve('waits')");
  edit("goes", "No post today");
  sql("SELECT outbox.approve('goes')");
  expect_sent("goes", "No post today");
  EXPECT_TRUE(shows("waits", "flags #>> '{0,code}'", "parent_not_sent"));
  sql("SELECT outbox.requeue('post')");
  expect_sent("waits");
}

TEST_F(Bind, FollowsEditsReplacementsAndRequeues) {
  enqueue("note", "slow", note("note"), link("/body/nope"));
  enqueue("edited", "api", note("edited"), link());
  edit("edited", "Read {{link}}");
  sql("SELECT outbox.cancel('edited'), outbox.requeue('edited')");
  const auto daemon = start();
  expect_sent("edited", "Read https://blog.example/17");

  ASSERT_TRUE(reaches("note", "needs_approval"));
  enqueue("note", "slow", note("note"), link() + ", if_different => 'replace'");
  ASSERT_TRUE(shows("note", "state || revision", "held3"));
  enqueue("note", "slow", note("note", "New: {{link}}"), ", if_different => 'replace'");
  ASSERT_TRUE(shows("note", "revision", "5"));
  EXPECT_THAT(answer("rita", "edit('note', '" + note("note") + "')"),
              StartsWith("OB001 payload holds {{link}}"));
  sql("SELECT outbox.cancel('note'), outbox.requeue('note'), outbox.approve('note', 5)");
  expect_sent("note", "New: https://blog.example/17");
}

}  // namespace
}  // namespace outbox::test
