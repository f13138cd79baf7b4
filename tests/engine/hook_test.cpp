// Hooks: calls that tell a program what became of actions.
#include <algorithm>

#include "notice_fixture.h"

namespace outbox::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Hooks : public NoticeTest {
 protected:
  // The hook's destination has both a hold and approval.
  void set_up_hook(const std::string& settings = "") {
    set_up(http_toml("slow", "hold = \"1h\"") +
           destination_toml("program", "http",
                            "url = \"" + program.url() + "\"\nhold = \"1h\"\napproval = \"required\"") +
           "[[hooks]]\ndestination = \"program\"\n" + settings);
  }

  // Waits for that many calls, and gives the type and key of all, sorted.
  std::vector<std::string> calls(int count) {
    EXPECT_TRUE(eventually([&] { return arrivals.count("hook") >= count; }));
    std::vector<std::string> heard;
    for (const std::string& body : arrivals.contents("hook")) {
      const Json call = Json::parse(body);
      heard.push_back(call["type"].text() + " " + call["receipt"]["key"].text());
    }
    std::ranges::sort(heard);
    return heard;
  }
  testing::AssertionResult queued_in_all(int count) {
    if (auto read = gives(
            "SELECT NOT unread @> (SELECT max(id) FROM outbox.events) FROM outbox_private.progress", "t");
        !read) {
      return read;
    }
    return gives("SELECT count(*) FROM outbox.actions WHERE agent = '(hook)'", std::to_string(count));
  }

  std::atomic<int> program_status = 200;
  sandbox::HttpReceiver program{[this](const sandbox::HttpRequest& request) {
    arrivals.add("hook", request.body);
    return sandbox::HttpReply{.status = program_status};
  }};
};

TEST_F(Hooks, EachOutcomeGivesOneCallWithTheReceiptAndNoNotificationGivesAny) {
  set_up_hook();
  enqueue("good", "api");
  enqueue("bad", "api");
  enqueue("returned", "slow");
  enqueue("stopped", "slow");
  rita.call("send_back('returned', 'shorter')");
  rita.call("cancel('stopped')");
  auto daemon = start();
  EXPECT_THAT(calls(4), ElementsAre("cancelled stopped", "failed bad", "sent good", "sent_back returned"));
  EXPECT_THAT(arrivals.contents("hook"), testing::Contains(HasSubstr("sent it back, with the note")));
  ASSERT_TRUE(gives(
      "SELECT count(*) FROM outbox.actions WHERE agent IN ('(hook)', '(outbox)') AND state = 'sent'", "5"));
  EXPECT_TRUE(queued_in_all(4));

  EXPECT_EQ(
      sql("SELECT sum((b -> 'sent')::integer) FROM jsonb_array_elements(outbox.activity() -> 'buckets') b"),
      "1");

  // A restored database reads part of its log again.
  daemon.reset();
  sql("UPDATE outbox_private.progress SET unread = '{[1,)}'");
  daemon = start();
  EXPECT_TRUE(queued_in_all(4));
}

TEST_F(Hooks, ACallWaitsOutAPauseKeepsToItsAgentsAndIsInNoDigest) {
  set_up_hook("on = [\"held\"]\nagents = [\"alice\"]");
  program_status = 400;
  rita.call("pause(destination => 'program')");
  enqueue("k", "slow");
  owner.call("enqueue('other', 'slow', '{}')");
  for (const char* key : {"k", "other"}) rita.call("hold($1)", {key});
  const auto daemon = start();
  ASSERT_TRUE(queued_in_all(1));
  digest(1);
  flush();
  EXPECT_EQ(arrivals.count("hook"), 0);
  rita.call("resume()");
  EXPECT_THAT(calls(1), ElementsAre("held k"));
  ASSERT_TRUE(gives("SELECT state FROM outbox.actions WHERE agent = '(hook)'", "failed"));
  enqueue("bad", "api");
  EXPECT_EQ(digest(2)["subject"], "Outbox: 1 failed");
  EXPECT_THAT(digest(2)["text"].text(), testing::StartsWith("bad "));
}

TEST_F(Hooks, AnEditedPayloadIsLeftOutIfItIsLargeOrTooDeep) {
  set_up_hook();
  for (const auto& [key, payload] :
       std::vector<std::pair<std::string, std::string>>{{"deep", std::string(63, '[') + std::string(63, ']')},
                                                        {"large", "[\"" + std::string(100'000, 'x') + "\"]"},
                                                        {"small", "[1]"}}) {
    enqueue(key, "slow");
    rita.call("edit($1, $2)", {key, payload});
    rita.call("cancel($1)", {key});
  }
  const auto daemon = start();
  EXPECT_THAT(calls(3), ElementsAre("cancelled deep", "cancelled large", "cancelled small"));
  for (const std::string& body : arrivals.contents("hook")) {
    const Json receipt = Json::parse(body)["receipt"];
    EXPECT_EQ(receipt["review"]["payload"].dump(), receipt["key"] == "small" ? "[1]" : "null");
  }
}

TEST_F(Hooks, ALogThatStaysBehindDelaysNoDigestForLong) {
  set_up_hook();
  // No number of batches gets through this many events before the test's patience ends.
  sql("INSERT INTO outbox_private.event (type, actor) SELECT 'resumed', 'rita' FROM generate_series(1, "
      "400000)");
  enqueue("k", "slow");
  const auto daemon = start();
  EXPECT_EQ(digest(1)["subject"], "Outbox: 1 is about to leave");
  EXPECT_EQ(sql("SELECT lower(unread) < 400000 FROM outbox_private.progress"), "t");
}

TEST_F(Hooks, EraseReachesACallAtOnceOrWhenItHasLeft) {
  set_up_hook();
  const std::string kept = "SELECT count(*) FROM outbox.revisions WHERE payload::text LIKE '%private%'";
  const auto daemon = start();
  enqueue("first", "slow");
  rita.call("cancel('first', 'private')");
  ASSERT_TRUE(gives("SELECT state FROM outbox.actions WHERE agent = '(hook)'", "sent"));
  ASSERT_EQ(sql(kept), "1");
  rita.call("erase('first')");
  EXPECT_EQ(sql(kept), "0");

  rita.call("pause()");
  enqueue("second", "slow");
  rita.call("cancel('second', 'private')");
  ASSERT_TRUE(gives(kept, "1"));
  EXPECT_THAT(rita.call("erase('second')")["warnings"].dump(), HasSubstr("erased once it has"));
  rita.call("resume()");
  EXPECT_TRUE(gives(kept, "0"));
  EXPECT_EQ(calls(2).size(), 2);
}

}  // namespace
}  // namespace outbox::test
