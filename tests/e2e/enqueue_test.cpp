#include "command_fixture.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;

using EnqueueCommand = CommandTest;

std::string batch_line(const std::string& key, const std::string& more = "") {
  return R"({"key": ")" + key + R"(", "destination": "posts", "payload": {"n": 0.10})" + more + "}";
}

TEST_F(EnqueueCommand, PassesOnEveryArgument) {
  queue("first");
  queue("second");
  const auto result = agent({"enqueue", "k", "posts", "--payload", "[9223372036854775809,0.10]", "--after",
                             "first", "--after", "second", "--run", "r1", "--reason", "why", "--not-before",
                             "2099-01-01 02:00+02:00", "--expires-at", "2099-02-01T00:00:00Z"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("k: queued, held until 2099-01-01 00:00:00Z"));
  const Json action = stored("k");
  EXPECT_EQ(action["payload"].dump(), "[9223372036854775809,0.10]");
  EXPECT_EQ(action["blocked_by"], Json::array({"first", "second"}));
  EXPECT_EQ(action["run"], "r1");
  EXPECT_EQ(action["reason"], "why");
  EXPECT_THAT(reviewer({"show", "k"}).out, HasSubstr("2099-02-01 00:00:00Z"));
}

TEST_F(EnqueueCommand, ReadsThePayloadFromAFileOrStandardInput) {
  os::write_file(folder.file("p.json"), "\xEF\xBB\xBF{\"a\":\r\n1}\r\n");
  agent({"enqueue", "file", "posts", "--payload", "@" + folder.file("p.json")});
  agent({"enqueue", "dash", "posts", "--payload", "-"}, {.input = R"({"a": 1})"});
  agent({"enqueue", "piped", "posts"}, {.input = R"({"a": 1})"});
  for (const char* key : {"file", "dash", "piped"})
    EXPECT_EQ(stored(key)["payload"], Json::object({{"a", 1}}));
}

TEST_F(EnqueueCommand, ADuplicateSucceedsAndShowsTheFirstResult) {
  queue("k");
  mark_sent("k");
  const auto again = agent({"enqueue", "k", "posts", "--payload", R"({"reworded": true})"});
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.out, HasSubstr("duplicate, sent"));
  EXPECT_THAT(again.out, HasSubstr("first-reply"));
  EXPECT_EQ(agent({"enqueue", "k", "posts", "--payload", "[1]", "--if-different", "error"}).status, 2);
}

TEST_F(EnqueueCommand, ADryRunShowsWhatWouldHappenAndStoresNothing) {
  queue("known");
  const std::string log = reviewer({"log", "--json"}).out;
  const auto one =
      agent({"enqueue", "run-1784884203", "posts", "--payload", R"({"a": "hello"})", "--dry-run"});
  EXPECT_EQ(one.status, 0) << one.err;
  EXPECT_THAT(one.out, HasSubstr("run-1784884203: would be queued"));
  EXPECT_THAT(one.out, HasSubstr("hello"));
  const auto batch = agent({"enqueue", "--batch", "-", "--dry-run", "--json"},
                           {.input = batch_line("known") + "\n" + batch_line("new")});
  const Json receipts = Json::parse(batch.out);
  ASSERT_EQ(receipts.items().size(), 2U);
  EXPECT_EQ(receipts.items()[0]["outcome"], "duplicate");
  EXPECT_EQ(receipts.items()[1]["payload"].dump(), R"({"n":0.10})");
  EXPECT_EQ(action_count(), "1");
  EXPECT_EQ(reviewer({"log", "--json"}).out, log);
}

TEST_F(EnqueueCommand, BadInputIsNamedAndSpendsNoKey) {
  const auto with = [&](const std::string& payload, const std::string& time = "2099-01-01T00:00Z") {
    return agent({"enqueue", "k", "posts", "--payload", payload, "--not-before", time});
  };
  expect_refusal(with("{"), 2, "--payload");
  expect_refusal(with("@missing.json"), 2, "missing.json");
  expect_refusal(with(R"({"a": ["x\u0000"]})"), 2, "payload.a[0] holds a NUL");
  expect_refusal(with("{}", "2099-01-01 09:00"), 2, "has no time zone");
  expect_refusal(with("{}", "2099-02-30T09:00Z"), 2, "not_before");
  EXPECT_EQ(action_count(), "0");
}

TEST_F(EnqueueCommand, ABatchIsJsonLinesOrOneArray) {
  const auto lines =
      agent({"enqueue", "--batch", "-"}, {.input = batch_line("a") + "\r\n\r\n" + batch_line("b")});
  EXPECT_THAT(lines.out, HasSubstr("2 queued, 0 duplicate"));
  const auto array = agent({"enqueue", "--batch", "-", "--json"},
                           {.input = "[" + batch_line("b") + ",\n" + batch_line("c") + "]"});
  const Json receipts = Json::parse(array.out);
  EXPECT_EQ(receipts.items().at(0)["outcome"], "duplicate");
  EXPECT_EQ(receipts.items().at(1)["outcome"], "queued");
}

TEST_F(EnqueueCommand, OneBadLineIsNamedAndQueuesNothing) {
  const auto third = [&](const std::string& line) {
    return agent({"enqueue", "--batch", "-"}, {.input = batch_line("a") + "\n\n" + line + "\n"});
  };
  expect_refusal(third("{oops"), 2, "line 3");
  expect_refusal(third(batch_line("b", R"(, "notbefore": 1)")), 2,
                 "line 3: unknown argument \"notbefore\"; did you mean not_before?");
  expect_refusal(third(batch_line("b", R"(, "after_keys": ["nothing"])")), 2, "line 3");
  EXPECT_EQ(action_count(), "0");
}

TEST_F(EnqueueCommand, WaitTellsHowTheActionEnded) {
  queue("k");
  queue("dropped");
  expect_refusal(agent({"wait", "k", "--timeout", "0s"}), 75, "timed out");
  expect_refusal(agent({"wait", "nothing"}), 2, "nothing");
  store::apply_verb(owner, "cancel", "dropped");
  EXPECT_EQ(agent({"wait", "dropped"}).status, 1);

  store::apply_verb(owner, "hold", "k");
  Daemon waiter({"wait", "k"}, as("alice"));
  ASSERT_TRUE(waiter.wait_for_output("waiting for a person"));
  mark_sent("k");
  EXPECT_EQ(waiter.wait(), 0);
  EXPECT_THAT(waiter.output(), HasSubstr("first-reply"));
}

}  // namespace
}  // namespace outbox::test
