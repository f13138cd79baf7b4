#include <fmt/core.h>
#include <sys/resource.h>

#include <list>

#include "fixture.h"
#include "web/server/budget.h"
#include "web/server/workers.h"

namespace outbox::test {
namespace {

using Limits = WebFixture;

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

std::string as_chunk(const std::string& bytes) {
  return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
}

TEST_F(Limits, ALargeBodyIsRefusedBeforeItIsRead) {
  for (const auto& [token, length, status] : std::vector<std::tuple<std::string, std::string, int>>{
           {"", "Content-Length: 1000000", 401},
           {"obt_wrong", "Content-Length: 1000000", 401},
           {"obt_wrong", "Transfer-Encoding: chunked", 401},
           {web.agent, "Content-Length: 40000000", 413}}) {
    const Wire wire(web.port());
    wire.send(web.head(token, "POST /v1/actions", {length, "Expect: 100-continue"}));
    EXPECT_EQ(wire.reply().status, status) << length;
  }
  EXPECT_TRUE(is_problem(web.call("", "POST /v1/session", std::string(100'000, ' ')), 413, "OB001"));
}

TEST_F(Limits, AClientThatSendsItAllAnywayStillGetsTheRefusal) {
  const Wire wire(web.port());
  EXPECT_TRUE(wire.send(web.head(web.agent, "POST /v1/actions", {"Content-Length: 40000000"}) +
                        std::string(8 * kMebibyte, ' ')));
  EXPECT_TRUE(is_problem(wire.reply(), 413, "OB001", "at most"));
}

TEST_F(Limits, TakesLargeAndChunkedBodiesUpToTheLimit) {
  EXPECT_EQ(post("large", Json::object({{"t", std::string(kMebibyte, ',')}}).dump()).status, 201);
  EXPECT_EQ(review("GET /v1/actions/large").json()["payload"]["t"].text().size(), kMebibyte);
  const std::string body = enqueue_body("chunked");
  const Wire wire(web.port());
  wire.send(web.head(web.agent, "POST /v1/actions", {"Transfer-Encoding: chunked"}) +
            as_chunk(body.substr(0, 9)) + as_chunk(body.substr(9)) + as_chunk(""));
  EXPECT_EQ(wire.reply().status, 201);

  const Wire endless(web.port());
  endless.send(web.head(web.reviewer, "POST /v1/pause", {"Transfer-Encoding: chunked"}) +
               as_chunk(std::string(kMebibyte, ' ')));
  EXPECT_TRUE(is_problem(endless.reply(), 413, "OB001"));
}

TEST_F(Limits, RefusesJsonThatIsTooDeepOrTooWide) {
  EXPECT_TRUE(is_problem(post("k", std::string(kMebibyte, '[')), 400, "OB001", "too deep"));
  EXPECT_TRUE(is_problem(post("k", std::string(70, '[') + std::string(70, ']')), 400, "OB001"));
  std::string wide = "[";
  while (wide.size() < 2 * kMebibyte) wide += "0,";
  EXPECT_TRUE(is_problem(post("k", wide + "0]"), 413, "OB001", "values"));
}

TEST_F(Limits, OutlivesMalformedRequests) {
  const std::string start =
      "POST /v1/pause HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer " + web.reviewer + "\r\n";
  for (const std::string& bytes : std::vector<std::string>{
           "nonsense\r\n\r\n", "GET nowhere HTTP/1.0\r\n\r\n", "GET / HTTP/9.9\r\n\r\n", "GET \r\n\r\n",
           "GET /" + std::string(100'000, 'a'), start + "X: " + std::string(100'000, 'a'),
           start + "no colon\r\n\r\n", start + "Content-Length: -1\r\n\r\n",
           start + "Content-Length: 99999999999999999999999\r\n\r\n",
           start + "Content-Length: 0\r\nContent-Length: 2\r\n\r\n{}",
           start + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
           start + "Transfer-Encoding: gzip\r\n\r\n", start + "Transfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
    const Wire wire(web.port());
    wire.send(bytes);
    EXPECT_THAT(wire.reply().status, testing::AnyOf(0, 400, 413, 414, 431, 505)) << bytes.substr(0, 200);
  }
  EXPECT_EQ(review("GET /v1/status").json()["paused"], Json::array());
}

TEST_F(Limits, SlowClientsAreCutOffAndDelayNobody) {
  std::list<Wire> slow;
  for (std::size_t count = 0; count < web::Workers::kCount; ++count) {
    slow.emplace_back(web.port()).send("GET /v1/status HTTP/1.1\r\nX: ");
    slow.emplace_back(web.port()).send(web.head(web.agent, "POST /v1/actions", {"Content-Length: 1000000"}));
  }
  const Wire silent(web.port());
  EXPECT_EQ(post("meanwhile").status, 201);
  EXPECT_TRUE(eventually([&] {
    bool all = slow.front().answered(200ms);
    for (const Wire& wire : slow) all = (wire.answered() || !wire.send(" ")) && all;
    return all;
  }));
  for (const Wire& wire : slow) EXPECT_TRUE(is_problem(wire.reply(), 408, "OB001"));
  EXPECT_EQ(silent.reply().status, 0);
}

TEST_F(Limits, IdleConnectionsMakeRoom) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  // Having been answered once, each could stay for longer than this test waits.
  std::list<Wire> idle;
  while (idle.size() < std::min<rlim_t>(4300, files.rlim_max - 100)) {
    idle.emplace_back(web.port()).send("GET /nothing HTTP/1.1\r\nHost: x\r\n\r\n");
    ASSERT_TRUE(idle.back().answered(kPatience));
  }
  EXPECT_EQ(post("k").status, 201);
  EXPECT_EQ(idle.front().reply().status, 404);
}

TEST_F(Limits, OneBlockedCallerLeavesWorkersForOthers) {
  store::Connection holder = database().connect("alice");
  holder.script("BEGIN; SELECT outbox.enqueue('k', 'posts', '{}')");
  std::list<Wire> blocked;
  const std::string body = enqueue_body("k");
  while (blocked.size() < web::Workers::kCount) {
    blocked.emplace_back(web.port())
        .send(web.head(web.agent, "POST /v1/actions", {fmt::format("Content-Length: {}", body.size())}) +
              body);
  }
  EXPECT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE NOT granted", "6"));
  EXPECT_EQ(review("POST /v1/pause").status, 200);
  holder.script("COMMIT");
  for (const Wire& wire : blocked) EXPECT_THAT(wire.reply().status, testing::AnyOf(200, 503));
}

TEST(BodyBudget, GivesNoCallerMoreThanHalfAndAlwaysAdmitsSmallBodies) {
  constexpr std::size_t kHalf = web::Budget::kBytes / 2;
  web::Budget budget;
  web::Budget::Share first(budget, "a"), second(budget, "a"), other(budget, "b"), third(budget, "c");
  EXPECT_TRUE(first.resize(kHalf));
  EXPECT_FALSE(second.resize(kMebibyte));
  EXPECT_TRUE(other.resize(kHalf));
  EXPECT_FALSE(third.resize(kMebibyte));
  EXPECT_TRUE(third.resize(web::kSmallBodyBytes));
  first.resize(0);
  EXPECT_TRUE(second.resize(kMebibyte));
}

}  // namespace
}  // namespace outbox::test
