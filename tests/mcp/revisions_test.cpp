// Revision 2026-07-28 beside the older ones, and the statuses that HTTP gives.
#include <gmock/gmock.h>

#include "mcp/http.h"
#include "mcp/protocol.h"

namespace outbox::mcp {
namespace {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

// Stands for a wrapped server of the newer revision. The tool `slow` has its result at the second poll.
class StandInTools : public ToolSet {
 public:
  std::string instructions() override { return "Be brief."; }
  Reply list() override { return {Json::parse(R"({"tools": []})")}; }
  Reply call(const std::string& name, Json /*arguments*/) override {
    ++calls;
    if (name == "slow") return after_polls(2);
    if (name == "missing") throw UnknownTool(name);
    return {Json::parse(
        R"({"resultType": "complete", "content": [], "structuredContent": [1], "_meta": {"a": 1}})")};
  }

  int calls = 0;

 private:
  static Reply after_polls(int polls) {
    if (polls == 0) return {text_result("done", false)};
    return {.deferral = Deferral{.poll = [polls] { return after_polls(polls - 1); }, .timeout = 1s}};
  }
};

class McpRevisions : public ::testing::Test {
 protected:
  static Json meta_for(const Json& revision) {
    return Json::object({{"io.modelcontextprotocol/protocolVersion", revision},
                         {"io.modelcontextprotocol/clientCapabilities", Json::object()}});
  }

  static Json request(const char* method, const Json& meta = meta_for("2026-07-28"),
                      const char* tool = "send") {
    return Json::object({{"jsonrpc", "2.0"},
                         {"id", 7},
                         {"method", method},
                         {"params", Json::object({{"name", tool}, {"_meta", meta}})}});
  }

  static HeaderList headers_for(const char* method, const char* tool = "send",
                                const char* revision = "2026-07-28") {
    return {{"mcp-protocol-version", revision}, {"mcp-method", method}, {"mcp-name", tool}};
  }

  Json over_stdio(const Json& message) { return answer(message.dump(), tools).response; }

  // The status, and the error's code if there is one.
  std::string over_http(const Json& message, const HeaderList& headers) {
    const HttpAnswer http = answer_post(message.dump(), headers, tools);
    const std::string code = http.body.empty() ? "" : Json::parse(http.body)["error"]["code"].text();
    return std::to_string(http.status) + (code.empty() ? "" : " " + code);
  }

  StandInTools tools;
};

TEST_F(McpRevisions, DiscoveryAndTheListSayHowTheyMayBeCached) {
  for (const char* method : {"server/discover", "tools/list"}) {
    const Json result = over_stdio(request(method))["result"];
    EXPECT_EQ(result["resultType"], Json("complete"));
    EXPECT_EQ(result["ttlMs"], Json(0));
    EXPECT_EQ(result["cacheScope"], Json("private"));
    EXPECT_EQ(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], Json("outbox"));
  }
  const Json found = over_stdio(request("server/discover"))["result"];
  EXPECT_EQ(found["supportedVersions"].items().at(0), Json("2026-07-28"));
  EXPECT_EQ(found["capabilities"], Json::parse(R"({"tools": {}})"));
  EXPECT_EQ(found["instructions"], Json("Be brief."));
}

TEST_F(McpRevisions, EachRequestGetsTheResultOfItsOwnEra) {
  const Json modern = over_stdio(request("tools/call"))["result"];
  EXPECT_EQ(modern["structuredContent"], Json::array({1}));
  EXPECT_EQ(modern["_meta"].members().size(), 2U);
  for (const Json& meta : {Json(), Json(5), Json::object({{"progressToken", 1}}), meta_for("2025-06-18")}) {
    EXPECT_EQ(over_stdio(request("tools/call", meta))["result"],
              Json::parse(R"({"content": [], "_meta": {"a": 1}})"));
    EXPECT_EQ(over_stdio(request("tools/list", meta))["result"], Json::parse(R"({"tools": []})"));
  }
}

TEST_F(McpRevisions, AnUnknownRevisionIsToldTheKnownOnes) {
  const Json message = request("tools/call", meta_for("2999-01-01"));
  const Json response = over_stdio(message);
  EXPECT_EQ(response["id"], Json(7));
  EXPECT_EQ(response["error"]["code"], Json(-32022));
  EXPECT_EQ(response["error"]["data"]["requested"], Json("2999-01-01"));
  EXPECT_EQ(response["error"]["data"]["supported"],
            over_stdio(request("server/discover"))["result"]["supportedVersions"]);
  EXPECT_EQ(over_http(message, headers_for("tools/call", "send", "2999-01-01")), "400 -32022");
  EXPECT_EQ(over_http(request("ping", nullptr), {{"mcp-protocol-version", "2999-01-01"}}), "400 -32022");
  EXPECT_EQ(tools.calls, 0);
}

TEST_F(McpRevisions, AModernRequestNeedsItsMetadata) {
  for (const char* key :
       {"io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"}) {
    for (const Json& value : {Json(), Json(5)}) {
      const Json message = request("tools/call", meta_for("2026-07-28").set(key, value));
      EXPECT_EQ(over_stdio(message)["error"]["code"], Json(-32602)) << key;
      EXPECT_EQ(over_http(message, headers_for("tools/call")), "400 -32602") << key;
    }
  }
  EXPECT_EQ(over_stdio(request("server/discover", nullptr))["error"]["code"], Json(-32602));
  EXPECT_EQ(over_http(request("tools/call").set("params", 5), headers_for("tools/call")), "400 -32602");
  EXPECT_EQ(tools.calls, 0);
}

TEST_F(McpRevisions, HeadersMustAgreeWithTheBody) {
  const Json call = request("tools/call");
  std::vector<HeaderList> wrong{headers_for("tools/list"),
                                headers_for("TOOLS/CALL"),
                                headers_for("tools/call", "other"),
                                headers_for("tools/call", "=?base64?="),
                                headers_for("tools/call", "=?base64?c2VuZA?="),
                                headers_for("tools/call", "send", "2025-11-25")};
  for (std::ptrdiff_t index = 0; index < 3; ++index) {
    HeaderList& missing = wrong.emplace_back(headers_for("tools/call"));
    const std::string name = (missing.begin() + index)->first;
    missing.erase(missing.begin() + index);
    wrong.emplace_back(headers_for("tools/call")).emplace_back(name, "other");
  }
  for (const HeaderList& headers : wrong) {
    EXPECT_EQ(over_http(call, headers), "400 -32020") << testing::PrintToString(headers);
  }
  EXPECT_EQ(over_http(request("tools/call", meta_for("2025-11-25")), headers_for("tools/call")),
            "400 -32020");
  const Json accented = request("tools/call", meta_for("2026-07-28"), "é");
  EXPECT_EQ(over_http(accented, headers_for("tools/call", "é")), "400 -32020");
  EXPECT_EQ(tools.calls, 0);
  EXPECT_EQ(over_http(accented, headers_for("tools/call", "=?base64?w6k=?=")), "200");
  EXPECT_EQ(over_http(call, headers_for(" tools/call ", "send\t")), "200");
}

TEST_F(McpRevisions, OnlyAModernClientGets404ForAnUnknownMethod) {
  for (const char* method : {"initialize", "ping", "logging/setLevel", "resources/list"}) {
    EXPECT_EQ(over_http(request(method), headers_for(method)), "404 -32601") << method;
  }
  EXPECT_EQ(over_http(request("subscriptions/listen", nullptr), {}), "200 -32601");
  EXPECT_EQ(over_http(request("tools/call", meta_for("2026-07-28"), "missing"),
                      headers_for("tools/call", "missing")),
            "200 -32602");
  EXPECT_EQ(over_http(Json::parse(R"({"jsonrpc": "2.0", "method": "notifications/x"})"), headers_for("")),
            "202");
}

TEST_F(McpRevisions, AModernErrorHasNoNullId) {
  for (const Json& message : {Json::array({request("tools/call")}), request("tools/call").set("id", nullptr),
                              request("tools/call").set("id", 1.5)}) {
    EXPECT_EQ(over_http(message, headers_for("tools/call")), "400 -32600");
    EXPECT_EQ(over_stdio(message).find("id"), nullptr);
  }
  EXPECT_EQ(tools.calls, 0);
}

TEST_F(McpRevisions, ADeferredResultIsInItsRequestsEra) {
  const Answer first = answer(request("tools/call", meta_for("2026-07-28"), "slow").dump(), tools);
  EXPECT_EQ(first.response["result"]["isError"], Json(true));
  const Answer last = first.poll().poll();
  EXPECT_FALSE(last.deferral);
  EXPECT_EQ(last.response["result"]["isError"], Json(false));
  EXPECT_EQ(last.response["result"]["resultType"], Json("complete"));
}

TEST_F(McpRevisions, ABatchWaitsForARequiredReplyAndRepeatsNoCall) {
  const Json batch = Json::array({request("tools/call", nullptr), request("tools/call", nullptr, "slow")});
  const Answer last = answer(batch.dump(), tools).poll().poll();
  EXPECT_FALSE(last.deferral);
  EXPECT_EQ(last.response.items().at(1)["result"], text_result("done", false));
  EXPECT_EQ(tools.calls, 2);
}

}  // namespace
}  // namespace outbox::mcp
