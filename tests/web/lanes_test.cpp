// Reviewers have database connections of their own.
#include <fmt/core.h>

#include <list>

#include "fixture.h"
#include "store/tokens.h"

namespace outbox::test {
namespace {

class Lanes : public WebFixture {
 protected:
  Lanes() { holder.script("BEGIN; SELECT outbox.enqueue('locked', 'posts', '{}')"); }

  // Three new agents each send `count` enqueues that wait for the holder's lock.
  void block_agents(const Web& server, int count) {
    const std::string body = enqueue_body("locked");
    for (const char* name : {"first", "second", "third"}) {
      const std::string token = store::create_token(owner, name, "agent");
      for (int sent = 0; sent < count; ++sent) {
        blocked.emplace_back(server.port())
            .send(server.head(token, "POST /v1/actions", {fmt::format("Content-Length: {}", body.size())}) +
                  body);
      }
    }
    ASSERT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE NOT granted", "12"));
  }

  store::Connection owner = database().connect();
  store::Connection holder = database().connect("alice");
  std::list<Wire> blocked;
};

TEST_F(Lanes, BlockedAgentsAndStrangersLeaveRoomForAReviewerWhoIsNew) {
  post("k");
  block_agents(web, 20);
  std::list<Wire> strangers;
  for (int count = 0; count < 100; ++count) {
    strangers.emplace_back(web.port()).send(web.head(fmt::format("obt_{}", count), "POST /v1/pause"));
    strangers.emplace_back(web.port()).send(web.head("", fmt::format("GET /l/made-up-{}/1", count)));
  }
  const std::string token = store::create_token(owner, "new", "reviewer");
  const WebReply signed_in = web.call("", "POST /v1/session", Json::object({{"token", token}}).dump());
  ASSERT_EQ(signed_in.status, 200);
  const std::string cookie = signed_in.header("set-cookie");
  EXPECT_EQ(web.call("", "GET /v1/actions", "", {"Cookie: " + cookie.substr(0, cookie.find(';'))}).status,
            200);
  EXPECT_EQ(web.call(token, "POST /v1/pause").status, 200);
  EXPECT_EQ(review("DELETE /v1/actions/k").json()["state"], "cancelled");
  EXPECT_EQ(web.call("", "GET /healthz").status, 200);
  EXPECT_EQ(sql("SELECT count(*) FROM pg_locks WHERE NOT granted"), "12");
  for (const Wire& wire : strangers) EXPECT_THAT(wire.reply().status, testing::AnyOf(401, 404));
}

TEST_F(Lanes, BlockedAgentsDelayNoWaitOverMcp) {
  post("k");
  const std::string body = R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
      "params": {"name": "wait_for_action", "arguments": {"key": "k", "timeout": "50s"}}})";
  const Wire waiter(web.port());
  waiter.send(web.head(web.agent, "POST /mcp", {fmt::format("Content-Length: {}", body.size())}) + body);
  ASSERT_TRUE(eventually([&] {
    return database()
               .connect("postgres")
               .text(
                   "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND usename "
                   "= 'web' AND state = 'idle' AND query LIKE '%poll_many%'") == "t";
  }));
  block_agents(web, 6);
  sql("SELECT outbox.cancel('k')");
  EXPECT_THAT(waiter.reply().body, HasSubstr("cancelled"));
}

TEST_F(Lanes, BlockedAgentsCannotTakeEverySocket) {
  const Web small(database(), {}, {.limit = "--nofile=300"});  // room for 100 clients
  block_agents(small, 70);
  EXPECT_EQ(small.call(web.reviewer, "POST /v1/pause").status, 200);
  // The pause didn't have to wait until the queued enqueues were given up.
  EXPECT_GT(std::ranges::count_if(blocked, [](const Wire& wire) { return !wire.answered(); }), 12);
}

}  // namespace
}  // namespace outbox::test
