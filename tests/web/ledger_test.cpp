#include "fixture.h"

namespace outbox::test {
namespace {

class LedgerApi : public WebFixture {
 protected:
  WebReply agent(const std::string& request, const std::string& body = "") const {
    return web.call(web.agent, request, body);
  }
};

TEST_F(LedgerApi, AStepIsDoneOnceAndShowsInItsRun) {
  const std::string step = "POST /v1/steps/a%2Fb/";
  const std::string token =
      R"({"token": )" + agent(step + "begin", R"({"run": "r", "lease": "1h"})").json()["token"].text();
  EXPECT_EQ(agent(step + "begin").json()["outcome"], "busy");
  EXPECT_EQ(agent(step + "extend", token + "}").json()["state"], "running");
  EXPECT_TRUE(is_problem(agent(step + "fail", R"({"token": 1})"), 409, "OB004"));
  EXPECT_TRUE(is_problem(agent(step + "begin", R"({"lease": 5})"), 400, "OB001", "lease"));
  EXPECT_EQ(agent(step + "finish", token + R"(, "result": 0.10})").status, 200);
  EXPECT_EQ(agent(step + "begin").json()["result"].text(), "0.10");
  EXPECT_EQ(review("GET /v1/runs?run=r").json()["runs"].items().at(0)["stages"].items().at(0)["key"], "a/b");
  EXPECT_TRUE(is_problem(agent("GET /v1/runs"), 403, "42501"));
  EXPECT_TRUE(is_problem(agent(step + "reset"), 403, "42501"));
  EXPECT_EQ(review(step + "reset").status, 200);
  EXPECT_EQ(agent(step + "begin").json()["outcome"], "go");
}

TEST_F(LedgerApi, AValueIsStoredUnderItsRequest) {
  const std::string path =
      "/v1/values/" +
      agent("POST /v1/request-key", R"({"name": "ask", "request": {}})").json()["key"].string();
  EXPECT_TRUE(is_problem(agent("GET " + path), 404, "OB002"));
  EXPECT_EQ(agent("PUT " + path, R"({"value": {"a": 1}, "ttl": "1d"})").status, 200);
  EXPECT_EQ(agent("GET " + path).json(), Json::object({{"a", 1}}));
  EXPECT_TRUE(is_problem(agent("PUT " + path, "{}"), 400, "OB001", "value"));
  EXPECT_EQ(agent("PUT " + path, R"({"value": null})").status, 200);
  EXPECT_EQ(agent("GET " + path).status, 200);
  EXPECT_EQ(agent("GET " + path).json(), Json());
}

}  // namespace
}  // namespace outbox::test
