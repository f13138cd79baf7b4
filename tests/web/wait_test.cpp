#include <fmt/core.h>
#include <sys/resource.h>

#include <filesystem>
#include <list>

#include "fixture.h"
#include "support/http_receiver.h"
#include "web/server/workers.h"

namespace outbox::test {
namespace {

class Waiting : public WebFixture {
 protected:
  static Wire waiter(const Web& server, const std::string& token, const std::string& key) {
    Wire wire(server.port());
    wire.send(server.head(token, "GET /v1/actions/" + key + "/wait?timeout=5m"));
    return wire;
  }

  // How many of the server's connections meet a condition. Only a superuser sees what they do.
  int connections(const std::string& condition) {
    return std::stoi(database()
                         .connect("postgres")
                         .text("SELECT count(*) FROM pg_stat_activity WHERE usename = 'web' AND datname = "
                               "current_database() AND " +
                               condition));
  }

  // Returns once the server has polled for its waiters since the call.
  [[nodiscard]] bool polled() {
    const std::string since = sql("SELECT clock_timestamp()");
    return eventually([&] {
      return connections("state = 'idle' AND query LIKE '%poll_many%' AND query_start > '" + since + "'") > 0;
    });
  }

  void send_back(const std::string& key) { sql("SELECT outbox.send_back($1, 'Shorter, please')", {key}); }
  std::string token_of(const std::string& agent) {
    return sql("SELECT outbox.create_token($1, 'agent')", {agent});
  }
};

TEST_F(Waiting, EndsWithTheReceiptAtAnEndASendingBackOrTheTimeout) {
  for (const char* key : {"cancelled", "returned", "held"}) post(key);
  const Wire cancelled = waiter(web, web.agent, "%20cancelled"),
             returned = waiter(web, web.agent, "returned");
  review("POST /v1/actions/returned/hold");
  ASSERT_TRUE(polled());
  EXPECT_FALSE(cancelled.answered() || returned.answered());
  review("DELETE /v1/actions/cancelled");
  EXPECT_EQ(cancelled.reply().json()["state"], "cancelled");
  send_back("returned");
  const WebReply news = returned.reply();
  EXPECT_EQ(news.status, 200);
  EXPECT_EQ(news.json()["news"], true);
  EXPECT_EQ(news.json()["review"]["note"], "Shorter, please");
  EXPECT_EQ(waiter(web, web.agent, "returned").reply().json(), news.json());

  for (const char* timeout : {"0s", "200ms"}) {
    const WebReply none = web.call(web.agent, fmt::format("GET /v1/actions/held/wait?timeout={}", timeout));
    EXPECT_EQ(none.status, 200);
    EXPECT_EQ(none.json()["state"], "held");
    EXPECT_EQ(none.json()["news"], false);
  }
}

TEST_F(Waiting, RefusesAnUnknownKeyAndABadTimeout) {
  post("k");
  EXPECT_TRUE(is_problem(review("GET /v1/actions/other/wait"), 404, "OB002", "no action has the key"));
  EXPECT_TRUE(is_problem(review("GET /v1/actions/k/wait?timeout=6m"), 400, "OB001", "at most 5m"));
  for (const char* timeout : {"25", "-1s", "soon"}) {
    EXPECT_TRUE(is_problem(review(fmt::format("GET /v1/actions/k/wait?timeout={}", timeout)), 400, "OB001",
                           "timeout"));
  }
}

TEST_F(Waiting, AnotherAgentHearsOfTheEndButNotOfASendingBack) {
  post("k");
  send_back("k");
  const Wire other = waiter(web, token_of("other"), "k");
  ASSERT_TRUE(polled());
  EXPECT_FALSE(other.answered());
  review("DELETE /v1/actions/k", R"({"note": "private"})");
  const WebReply ended = other.reply();
  EXPECT_EQ(ended.json()["state"], "cancelled");
  EXPECT_THAT(ended.body, AllOf(Not(HasSubstr("private")), Not(HasSubstr("Shorter"))));
}

TEST_F(Waiting, AReviewerHearsNothingOfADestinationThatIsKeptToOthers) {
  post("k");
  const Wire earlier = waiter(web, web.reviewer, "k"), own = waiter(web, web.agent, "k");
  ASSERT_TRUE(polled());
  configure(
      destination_toml("posts", "http", "hold = '1h'\nurl = 'http://127.0.0.1:1/'\nreviewers = ['rita']"));
  EXPECT_TRUE(is_problem(waiter(web, web.reviewer, "k").reply(), 404, "OB002"));
  web.call(web.agent, "DELETE /v1/actions/k");
  EXPECT_TRUE(is_problem(earlier.reply(), 404, "OB002"));
  EXPECT_EQ(own.reply().json()["state"], "cancelled");
}

TEST_F(Waiting, AnUnfinishedActionHasNotEnded) {
  const sandbox::HttpReceiver provider(
      [](const sandbox::HttpRequest&) { return sandbox::HttpReply{.status = 202}; });
  configure(destination_toml(
      "posts", "http",
      "url = '" + provider.url() + "/'\nreplies = [{ status = 202, outcome = 'unfinished' }]"));
  const auto dispatcher = start();
  post("k");
  ASSERT_TRUE(reaches("k", "sent"));
  EXPECT_EQ(web.call(web.agent, "GET /v1/actions/k/wait?timeout=0s").json()["news"], false);
  const Wire wire = waiter(web, web.agent, "k");
  review("POST /v1/actions/k/resolve", R"({"verdict": "sent"})");
  EXPECT_EQ(wire.reply().json()["news"], true);
}

TEST_F(Waiting, AThousandHoldNoConnectionOrThreadAndDelayNobody) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  sql("SELECT count(outbox.enqueue('k' || n, 'posts', jsonb_build_array(n))) FROM generate_series(0, 999) n");
  std::list<Wire> waiters;
  for (int count = 0; count < 1000; ++count)
    waiters.push_back(waiter(web, web.agent, fmt::format("k{}", count)));
  // One caller's first looks are taken in turn, so this is answered after them all.
  EXPECT_EQ(web.call(web.agent, "GET /v1/actions/k0/wait?timeout=0s").status, 200);
  ASSERT_TRUE(polled());
  EXPECT_LE(connections("state <> 'idle'"), 1);
  const std::filesystem::directory_iterator threads(fmt::format("/proc/{}/task", web.daemon().pid()));
  EXPECT_LT(std::distance(threads, {}), 2 * web::Workers::kCount);
  EXPECT_EQ(post("meanwhile").status, 201);
  EXPECT_EQ(review("DELETE /v1/actions/k999").status, 200);
  EXPECT_EQ(waiters.back().reply().json()["key"], "k999");
  waiters.pop_back();
  EXPECT_TRUE(std::ranges::none_of(waiters, [](const Wire& wire) { return wire.answered(); }));

  sql("SELECT count(outbox.cancel('k' || n)) FROM generate_series(0, 998) n");
  int number = 0;
  for (const Wire& wire : waiters) {
    const Json receipt = wire.reply().json();
    ASSERT_EQ(receipt["state"], "cancelled") << receipt.dump();
    ASSERT_EQ(receipt["key"], fmt::format("k{}", number++));
  }
}

TEST_F(Waiting, TheirNumberIsBoundedAndThoseWhoLeaveMakeRoom) {
  post("k");
  const Web small(database(), {}, {.limit = "--nofile=216"});  // room for 8 waiters, and 6 of one token
  const auto brief_wait = [&](const std::string& token) {
    return small.call(token, "GET /v1/actions/k/wait?timeout=20ms");
  };
  std::list<Wire> waiters;
  const auto fill = [&](const std::string& token, int count) {
    ASSERT_EQ(brief_wait(token).status, 200);
    for (; count > 0; --count) waiters.push_back(waiter(small, token, "k"));
    ASSERT_EQ(small.call(token, "GET /v1/actions/k/wait?timeout=0s").status, 200);
    EXPECT_TRUE(is_problem(brief_wait(token), 503, "57P03", "too many"));
  };
  fill(web.agent, 6);
  fill(token_of("other"), 2);
  EXPECT_EQ(small.call(web.agent, "POST /v1/actions", enqueue_body("more")).status, 201);
  waiters.pop_front();
  EXPECT_TRUE(eventually([&] { return brief_wait(web.agent).status == 200; }));
}

TEST_F(Waiting, ARevokedTokenEndsOnlyItsOwnWaits) {
  post("k");
  const Wire revoked = waiter(web, token_of("other"), "k"), kept = waiter(web, web.agent, "k");
  ASSERT_TRUE(polled());
  sql("SELECT outbox.revoke_token('other')");
  EXPECT_TRUE(is_problem(revoked.reply(), 401, "28000"));
  send_back("k");
  EXPECT_EQ(kept.reply().json()["news"], true);
}

TEST_F(Waiting, GoesOnThroughARestartOfTheDatabase) {
  post("k");
  const Wire wire = waiter(web, web.agent, "k");
  ASSERT_TRUE(polled());
  Database::server().stop();
  EXPECT_TRUE(web.daemon().wait_for_output("can't connect to the database"));
  Database::server().start();
  send_back("k");
  EXPECT_EQ(wire.reply().json()["news"], true);
}

TEST_F(Waiting, AServerThatStopsAnswersItsWaitersFirst) {
  post("k");
  const Wire wire = waiter(web, web.agent, "k");
  ASSERT_TRUE(polled());
  web.daemon().signal(SIGTERM);
  EXPECT_EQ(wire.reply().json()["news"], false);
  EXPECT_EQ(web.daemon().wait(), 0);
  EXPECT_THAT(web.daemon().output(), Not(HasSubstr("unanswered")));
}

TEST_F(Waiting, OverMcpTheyHoldNoWorker) {
  post("k");
  const std::string body = R"({"jsonrpc": "2.0", "id": 7, "method": "tools/call",
      "params": {"name": "wait_for_action", "arguments": {"key": "k", "timeout": "1h"}}})";
  std::list<Wire> waiters;
  while (waiters.size() < 2 * web::Workers::kCount) {
    waiters.emplace_back(web.port())
        .send(web.head(web.agent, "POST /mcp", {fmt::format("Content-Length: {}", body.size())}) + body);
  }
  ASSERT_TRUE(polled());
  EXPECT_EQ(post("meanwhile").status, 201);
  send_back("k");
  for (const Wire& wire : waiters)
    EXPECT_EQ(wire.reply().json()["result"]["structuredContent"]["news"], true);
}

TEST_F(Waiting, TheCommandFailsWithTheNoteWhenItsActionIsSentBack) {
  enqueue("k", "posts");
  sql("SELECT outbox.hold('k')");
  Daemon command({"wait", "k", "--database", database().url("alice")});
  ASSERT_TRUE(command.wait_for_output("waiting for a person"));
  send_back("k");
  EXPECT_EQ(command.wait(), 1);
  EXPECT_THAT(command.output(), AllOf(HasSubstr("sent back"), HasSubstr("Shorter, please")));
}

}  // namespace
}  // namespace outbox::test
