#include "mcp/protocol.h"

#include <gmock/gmock.h>

#include "mcp/catalog.h"
#include "mcp/schema.h"
#include "mcp/tools.h"

namespace outbox::mcp {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Json without_database(std::string_view text) {
  OwnTools tools({.run = [](const Work&) {
    ADD_FAILURE() << "it reached for the database";
    return Json();
  }});
  return answer(text, tools).response;
}

TEST(McpProtocol, AnswersAMalformedMessageWithItsCodeAndAnyUsableId) {
  const std::vector<std::tuple<std::string, int, Json>> cases{
      {"", -32700, nullptr},
      {R"({"jsonrpc": "2.0", "id": 1)", -32700, nullptr},
      {"\"\xff\"", -32700, nullptr},
      {std::string(100'000, '['), -32700, nullptr},
      {R"({"jsonrpc": "2.0", "id": 1, "id": 2, "method": "ping"})", -32700, nullptr},
      {R"({"method": "tools/call", "params": {"id": 5, "text": "}\ud83d"}, "id": 3})", -32700, 3},
      {R"({"id": "a", "method": "tools/call", "params": {"to": 1, "to": 2}})", -32700, "a"},
      {R"({"id": 4, "method": "x", "params": )" + std::string(9000, '[') + std::string(9000, ']') + "}",
       -32700, 4},
      {R"({"id": 3, "result": "\ud83d"})", -32700, nullptr},
      {R"({"id": 3, "method": "x", "params": "\)", -32700, nullptr},
      {"7", -32600, nullptr},
      {"[]", -32600, nullptr},
      {Json::array(Json::Array(21, Json::object())).dump(), -32600, nullptr},
      {R"({"jsonrpc": "2.0", "id": null, "method": "ping"})", -32600, nullptr},
      {R"({"jsonrpc": "2.0", "id": [], "method": "ping"})", -32600, nullptr},
      {R"({"jsonrpc": "1.0", "id": 1, "method": "ping"})", -32600, 1},
      {R"({"jsonrpc": "2.0", "id": "a", "method": 5})", -32600, "a"},
      {R"({"jsonrpc": "2.0", "id": 0, "method": "resources/list"})", -32601, 0},
      {R"({"jsonrpc": "2.0", "id": 1, "method": "initialize"})", -32602, 1},
      {R"({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"cursor": "x"}})", -32602, 1},
      {R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": []})", -32602, 1},
      {R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 1}})", -32602, 1},
      {R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": 1}})",
       -32602, 1}};
  for (const auto& [text, code, id] : cases) {
    const Json response = without_database(text);
    EXPECT_EQ(response["error"]["code"], Json(code)) << text.substr(0, 100);
    EXPECT_EQ(response["id"], id) << text.substr(0, 100);
  }
}

TEST(McpProtocol, NeverAnswersANotificationOrAResponse) {
  for (const char* text : {R"({"jsonrpc": "2.0", "method": "notifications/initialized"})",
                           R"({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "recall"}})",
                           R"({"jsonrpc": "2.0", "id": null, "error": {"code": -32700}})",
                           R"([{"jsonrpc": "2.0", "id": 1, "result": {}}])"}) {
    EXPECT_EQ(without_database(text), Json()) << text;
  }
}

TEST(McpProtocol, AnswersEachRequestOfABatchUnderItsOwnId) {
  const Json responses = without_database(R"([
    {"jsonrpc": "2.0", "id": 123456789012345678901234567890, "method": "ping"},
    {"jsonrpc": "2.0", "method": "notifications/cancelled"}, 5])");
  ASSERT_EQ(responses.items().size(), 2U);
  EXPECT_EQ(responses.items()[0].dump(),
            R"({"jsonrpc":"2.0","id":123456789012345678901234567890,"result":{}})");
  EXPECT_EQ(responses.items()[1]["error"]["code"], Json(-32600));
}

TEST(McpProtocol, KeepsAnInternalErrorFromTheCaller) {
  OwnTools tools({.run = [](const Work&) -> Json { throw store::SqlError("XX001", "bad page in base/5"); }});
  const Json response =
      answer(R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall"}})", tools)
          .response;
  EXPECT_EQ(response["result"]["isError"], Json(true));
  EXPECT_THAT(response.dump(), Not(HasSubstr("base/5")));
}

TEST(McpSchema, CarriesADestinationsOwnFields) {
  const Json schema = payload_schema(Json::parse(R"({"fields": [
    {"name": "order.id", "type": "url_part", "required": true},
    {"name": "order.id", "type": "integer", "required": true, "min": 1, "max": 99999999999999999999},
    {"name": "price", "type": "number", "min": 0.10},
    {"name": "tone", "type": "string", "min_length": 2, "max_length": 5, "one_of": ["dry", "warm"]},
    {"name": "tags", "type": "array", "max_length": 3}, {"name": "tags.0", "type": "string"},
    {"name": "draft", "type": "boolean", "required": false}]})"));
  EXPECT_EQ(schema["required"], Json::array({"order"}));
  EXPECT_EQ(schema["properties"], Json::parse(R"({
    "order": {"type": "object", "additionalProperties": true, "required": ["id"],
              "properties": {"id": {"type": "integer", "minimum": 1, "maximum": 99999999999999999999}}},
    "price": {"type": "number", "minimum": 0.10},
    "tone": {"type": "string", "minLength": 2, "maxLength": 5, "enum": ["dry", "warm"]},
    "draft": {"type": "boolean"}})")
                                      .set("tags", schema_of("array").set("maxItems", 3)));
}

TEST(McpSchema, TypesWhatOnlyAPathNamesAndWritesOutNumbersToChooseFrom) {
  const Json schema = payload_schema(Json::parse(R"({"fields": [
    {"name": "lines.0.price", "type": "number"}, {"name": "size", "type": "integer", "one_of": [1, 2]},
    {"name": "to", "type": "addresses", "json_type": "string"}]})"));
  EXPECT_EQ(schema["properties"]["lines"]["type"], Json::array({"object", "array"}));
  EXPECT_EQ(schema["properties"]["size"],
            Json::parse(R"({"type": "integer", "description": "One of: 1, 2."})"));
  EXPECT_EQ(schema["properties"]["to"], Json::parse(R"({"type": "string"})"));
}

TEST(McpSchema, NamesAWrappedServersWritesWithinABound) {
  Json destination = Json::parse(R"({"name": "hub", "kind": "mcp", "hold_ms": 0,
    "shape": {"format": "tool", "object": true, "tools": {"keys": {"open": "issue-{title}"}}},
    "tools": [{"is_read": true, "tool": {"name": "list"}}, {"tool": {"name": "odd", "inputSchema": 5}},
              {"tool": {"name": "open", "inputSchema": {"properties": {"title": {}, "body": {}}, "required": ["title"]}}}]})");
  const auto described = [&] {
    return enqueue_tool(destination)["inputSchema"]["properties"]["payload"]["description"].text();
  };
  EXPECT_THAT(described(), testing::EndsWith("change something: odd(), open(title, body?)."));
  EXPECT_EQ(enqueue_tool(destination)["inputSchema"]["required"], Json::array({"payload"}));
  destination.set("tools", Json::Array(1000, destination["tools"].items().back()));
  EXPECT_THAT(described(), testing::EndsWith("open, open and more."));
  EXPECT_LT(described().size(), 2100U);
}

TEST(McpSchema, SaysHowFilesAndResendsMailAreWritten) {
  const Json upload = payload_schema(Json::parse(R"({"object": true, "form": true, "format": "multipart"})"));
  EXPECT_THAT(upload["description"].text(), HasSubstr("content_base64"));
  const Json tool = enqueue_tool(
      Json::parse(R"({"name": "mail", "kind": "http", "hold_ms": 0, "shape": {"format": "resend"}})"));
  EXPECT_THAT(tool["description"].text(), testing::StartsWith("Queues one email"));
  EXPECT_THAT(tool["inputSchema"]["properties"]["payload"]["description"].text(), HasSubstr(R"("subject")"));
}

TEST(McpSchema, BeginsAToolsDescriptionWithItsDestinations) {
  const Json tool = enqueue_tool(Json::parse(
      R"({"name": "charges", "kind": "http", "hold_ms": 0, "shape": {}, "description": "Charge a saved card."})"));
  EXPECT_THAT(tool["description"].text(), testing::StartsWith("Charge a saved card.\n\nQueues one call"));
  EXPECT_THAT(tool["description"].text(), HasSubstr("SAME key"));
}

TEST(McpSchema, AsksForNoKeyWhereTheDestinationBuildsIt) {
  Json destination = Json::parse(R"({"name": "charges", "kind": "http", "hold_ms": 0, "shape": {}})");
  EXPECT_EQ(enqueue_tool(destination)["inputSchema"]["required"], Json::array({"key", "payload"}));
  destination.set("guards", Json::object({{"key_template", "charge-{invoice}"}}));
  EXPECT_EQ(enqueue_tool(destination)["inputSchema"]["required"], Json::array({"payload"}));
}

}  // namespace
}  // namespace outbox::mcp
