// An unfinished call, and a reply that is too long for `result`, on each way into the database.
#include "evidence_fixture.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Recording : public EvidenceTest {
 protected:
  static constexpr const char* kRules =
      "replies = [{ pointer = '/status', equals = 'open', outcome = 'unfinished' }]";

  static std::string long_reply(const std::string& id, std::size_t bytes = 100'000) {
    return Json::object({{"text", std::string(bytes, 'x')}, {"id", id}}).dump();
  }

  void expect_unfinished(const std::string& key, const std::string& reason,
                         const std::string& codes = R"(["unfinished"])") {
    ASSERT_TRUE(reaches(key, "sent"));
    const Json flags = action(key)["flags"];
    ASSERT_EQ(sql("SELECT jsonb_path_query_array($1, '$[*].code')", {flags.dump()}), codes);
    EXPECT_THAT(flags.items()[0]["message"].text(), HasSubstr(reason));
    EXPECT_THAT(events_of(key), AllOf(HasSubstr("unfinished"), Not(HasSubstr("sent"))));
    EXPECT_EQ(arrivals.count(key), 1);
  }

  // What a dependant gets for the "id" in the parent's reply.
  std::string id_bound_from(const std::string& parent) {
    const std::string child = "child-of-" + parent;
    enqueue(child, "api", Json::object({{"key", child}, {"id", "{{id}}"}}).dump(),
            R"(, bind => '{"id": {"key": ")" + parent + R"(", "pointer": "/body/id"}}')");
    EXPECT_TRUE(reaches(child, "sent"));
    return action(child)["payload"]["id"].text();
  }
};

TEST_F(Recording, AnUnfinishedCallIsFlaggedCountedAndReleasesNothing) {
  respond = [](const std::string& key, int) { return HttpReply{.body = key == "a" ? kOpen : "{}"}; };
  configure(
      "[notify]\ndestination = 'api'\nevery = '10ms'\n"
      "payload = { key = 'digest', text = '{{summary}} {{details}}' }\n" +
      http_toml("api", kRules));
  daemon = start();
  enqueue("a", "api");
  enqueue("child", "api", {}, ", after_keys => '{a}'");
  expect_unfinished("a", R"("open")");
  ASSERT_TRUE(arrivals.wait_for("digest"));
  EXPECT_THAT(arrivals.contents("digest")[0],
              AllOf(HasSubstr("1 unfinished"), HasSubstr("a (api, from alice) is unfinished")));
  EXPECT_EQ(sql("SELECT outbox.metrics() #> '{totals,unfinished}'"), "1");
  EXPECT_TRUE(daemon->wait_for_output("unfinished: a to api"));
  flush();
  EXPECT_EQ(arrivals.count("child"), 0);
}

TEST_F(Recording, ALookupMayFindItUnfinished) {
  respond = [](const std::string&, int) { return HttpReply{.drop = true}; };
  index_works = true;
  daemon = start_with(with_lookup(kRules));
  enqueue("open", "api");
  expect_unfinished("open", "the lookup found it");
}

TEST_F(Recording, TheJournalBringsItBackUnfinished) {
  answer_late({.body = kOpen});
  crash_before_the_record(kRules);
  daemon = start();
  expect_unfinished("slow", R"("open")");
}

TEST_F(Recording, TheJournalBringsItBackUnfinishedWithoutItsReply) {
  answer_late({.body = kOpen});
  crash_before_the_record(kRules);
  lose_journalled_replies();
  daemon = start();
  expect_unfinished("slow", "stopped before it recorded the reply");
}

TEST_F(Recording, ALateReportMakesADoubtUnfinished) {
  answer_late({.body = kOpen});
  crash_before_the_record(kRules);
  start_without_journal();
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  bring_journal_back();
  expect_unfinished("slow", R"("open")");
}

TEST_F(Recording, IsWrittenBackUnfinishedAfterARestore) {
  respond = [](const std::string&, int) { return HttpReply{.body = kOpen}; };
  configure(http_toml("api", kRules));
  enqueue("known", "api");
  back_up();
  daemon = start();
  enqueue("forgotten", "api");
  ASSERT_TRUE(reaches("known", "sent") && reaches("forgotten", "sent"));
  end_dispatcher(SIGTERM);
  lose_journalled_replies();
  restore();
  daemon = start();
  // A person may have voided it in the time that was lost. The other has no payload to send again.
  expect_unfinished("known", "isn't repeated", R"(["unfinished", "restored"])");
  expect_unfinished("forgotten", "the work isn't done");
}

TEST_F(Recording, ACallThatFollowedAVoidedOneIsWrittenBackAfterARestore) {
  respond = [](const std::string&, int count) { return HttpReply{.body = count == 1 ? kOpen : "{}"}; };
  daemon = start_with(kRules);
  enqueue("before", "api");
  ASSERT_TRUE(reaches("before", "sent"));
  back_up();
  enqueue("after", "api");
  ASSERT_TRUE(reaches("after", "sent"));
  for (const char* key : {"before", "after"}) {
    sql("SELECT outbox.resolve($1, 'not_sent'), outbox.requeue($1)", {key});
    ASSERT_TRUE(reaches(key, "sent"));
  }
  end_dispatcher(SIGTERM);
  restore();
  daemon = start();
  EXPECT_EQ(sql("SELECT string_agg(state || flags, ' ') FROM outbox.actions"), "sent[] sent[]");
}

TEST_F(Recording, ALongReplyIsWrittenBackWholeAfterARestore) {
  answer_late({.body = long_reply("seven")});
  configure(http_toml("api"));
  enqueue("slow", "api");
  back_up();
  crash_before_the_record("");
  restore();
  daemon = start();
  sql("SELECT outbox.resume()");
  EXPECT_EQ(id_bound_from("slow"), "seven");
}

TEST_F(Recording, ALongReplySurvivesACrashWhole) {
  answer_late({.body = long_reply("seven")});
  crash_before_the_record("");
  daemon = start();
  EXPECT_EQ(id_bound_from("slow"), "seven");
}

TEST_F(Recording, MoreLongRepliesThanOneCommitTakesAreAllKept) {
  constexpr int kCalls = 4;
  respond = [this](const std::string& key, int) {
    if (key.starts_with("child")) return HttpReply{};
    latch.wait();
    return HttpReply{.body = long_reply(key, 5'000'000)};
  };
  daemon = start_with();
  for (int n = 0; n < kCalls; ++n) enqueue(std::to_string(n), "api");
  ASSERT_TRUE(eventually([&] { return arrivals.order().size() == kCalls; }));
  Database::server().crash();
  latch.open();
  ASSERT_TRUE(eventually([&] { return journalled_outcomes() == kCalls; }));
  Database::server().start();
  for (int n = 0; n < kCalls; ++n) EXPECT_EQ(id_bound_from(std::to_string(n)), std::to_string(n));
}

TEST_F(Recording, AVoidedCallsLongReplyIsNotTakenForTheNextOnes) {
  respond = [](const std::string& key, int count) {
    if (key != "a" || count > 1) return HttpReply{.body = R"({"id": "new"})"};
    return HttpReply{.body = Json::parse(long_reply("old")).set("status", "open").dump()};
  };
  daemon = start_with(kRules);
  enqueue("a", "api");
  expect_unfinished("a", R"("open")");
  sql("SELECT outbox.resolve('a', 'not_sent'), outbox.requeue('a')");
  EXPECT_EQ(id_bound_from("a"), "new");
}

}  // namespace
}  // namespace outbox::test
