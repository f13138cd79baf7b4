// The kind "mcp" with a server at a URL that misbehaves, and the kind's settings.
#include <atomic>

#include "config/config.h"
#include "core/error.h"
#include "core/tool_server.h"
#include "http/http_sender.h"
#include "mcp/client/request_headers.h"
#include "mcp_support.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class McpHttp : public testing::Test {
 protected:
  Outcome answered(sandbox::HttpReply reply) {
    {
      const std::lock_guard lock(mutex);
      scripted = std::move(reply);
    }
    return send_mail(*sender, tool_action());
  }

  sandbox::HttpReply serve(const sandbox::HttpRequest& request) {
    const std::lock_guard lock(mutex);
    if (request.header("authorization") == refused) return {.status = 401};
    if (request.method == "DELETE") ended = request.header("mcp-session-id").value_or("");
    if (auto reply = mcp_preliminaries(request)) return *reply;
    ++calls;
    sandbox::HttpReply reply = scripted;
    reply.body = replace_all(reply.body, "ID", Json::parse(request.body)["id"].dump());
    return reply;
  }

  std::mutex mutex;
  sandbox::HttpReply scripted;
  std::string refused;
  std::string ended;
  std::atomic<int> calls = 0;
  sandbox::HttpReceiver receiver{[this](const sandbox::HttpRequest& request) { return serve(request); }};
  std::unique_ptr<Sender> sender = mcp_client::kind().create(JsonSettings(
      Json::object({{"url", receiver.url()},
                    {"bearer", Json::object({{"values", Json::array({"old-token", "new-token"})}})}})));
};

TEST_F(McpHttp, EachReplyGivesItsFactFromOneCall) {
  const std::string done = R"({"jsonrpc": "2.0", "id": ID, "result": {"content": []}})";
  const std::string thrown = R"({"jsonrpc": "2.0", "id": ID, "error": {"code": -32021, "message": "Late"}})";
  const std::tuple<sandbox::HttpReply, Fact, const char*> rows[] = {
      {{.body = ": hi\r\nid: 1\r\ndata:\r\n\r\ndata: " + done + "\r\n\r\n"}, Fact::delivered, ""},
      {{.body = "data: " + done}, Fact::delivered, ""},
      {{.body = "data: " + done + "\n\n" + std::string(200, ':'), .stall = true, .truncate = true},
       Fact::delivered,
       ""},
      {{.body = "[" + done + "]"}, Fact::delivered, ""},
      {{.body = done, .truncate = true}, Fact::unknown, "no answer to the request"},
      {{.body = "id: 1\ndata:\n\n"}, Fact::unknown, "no answer to the request"},
      {{.body = replace_all(done, "ID", "0")}, Fact::unknown, "no answer to the request"},
      {{.body = std::string(9 << 20, ' ') + done}, Fact::unknown, "over 8 MB"},
      {{.status = 202}, Fact::unknown, "answered 202"},
      {{.status = 307, .headers = {{"Location", "/"}}}, Fact::unknown, "redirect"},
      {{.status = 400, .body = thrown}, Fact::unknown, "Late"},
      {{.status = 400, .body = R"({"id": null, "error": {"message": "No valid session"}})"},
       Fact::try_later,
       "session"},
      {{.status = 404}, Fact::try_later, "ended the session"},
      {{.status = 413}, Fact::rejected, "413"},
      {{.status = 429}, Fact::destination_down, "rate limit"},
      {{.status = 502}, Fact::unknown, "502"},
  };
  int sent = 0;
  for (const auto& [reply, fact, words] : rows) {
    EXPECT_THAT(answered(reply), EndsAs(fact, words)) << "row " << sent;
    EXPECT_EQ(calls, ++sent);
  }
}

TEST_F(McpHttp, ARefusedLoginIsDownBeforeTheGateAndIsReadAgain) {
  refused = "Bearer old-token";
  RecordingGate gate;
  EXPECT_THAT(sender->send(tool_action(), gate), EndsAs(Fact::destination_down, "401"));
  EXPECT_EQ(gate.calls(), 0);
  const Outcome outcome =
      answered({.body = R"({"id": ID, "result": {"a": "new-token session-0123456789"}})"});
  EXPECT_EQ(outcome.result["a"], "[secret] [secret]");
  sender.reset();
  const std::lock_guard lock(mutex);
  EXPECT_EQ(ended, "session-0123456789");
}

TEST(McpHeaders, RepeatTheArgumentsThatTheSchemaNames) {
  const Json schema = Json::parse(R"({"properties": {"a": {"x-mcp-header": "A"}, "b": {"x-mcp-header": "B"},
    "c": {"properties": {"d": {"x-mcp-header": "D"}}}, "e": {"x-mcp-header": "E"}, "f": true}})");
  const Json params =
      Json::parse(R"({"name": "é", "arguments": {"a": "x\r\ny", "b": null, "c": {"d": 7}, "e": "plain"}})");
  EXPECT_EQ(mcp_client::mirrored_headers(
                {.method = "tools/call", .params = params, .revision = "2026-07-28", .input_schema = schema}),
            (Headers{{"MCP-Protocol-Version", "2026-07-28"},
                     {"Mcp-Method", "tools/call"},
                     {"Mcp-Name", "=?base64?w6k=?="},
                     {"Mcp-Param-A", "=?base64?eA0KeQ==?="},
                     {"Mcp-Param-D", "7"},
                     {"Mcp-Param-E", "plain"}}));
  EXPECT_TRUE(mcp_client::has_valid_header_names(schema));
  for (const char* name : {R"("a")", R"("B\n")"}) {
    EXPECT_FALSE(mcp_client::has_valid_header_names(Json::parse(replace_all(schema.dump(), R"("B")", name))));
  }
}

class McpSettings : public testing::Test {
 protected:
  Destination load(const std::string& toml) const {
    const SenderKind kinds[] = {http::kind(), mcp_client::kind()};
    os::write_file(folder_.file("outbox.toml"), "[destinations.d]\nkind = 'mcp'\n" + toml + "\n");
    return load_config(folder_.file("outbox.toml"), kinds).destinations.back();
  }

 private:
  os::TempDir folder_;
};

TEST_F(McpSettings, TheNamesOfToolsArePublishedAndAnotherServerInheritsNoReads) {
  const std::string toml =
      "command = ['a']\nreads = ['list_*']\nwrites = ['w']\nkeys = { 'a.b' = 'k-{repo.name}' }\n";
  Json names = Json::parse(R"({"reads": ["list_*"], "writes": ["w"], "keys": {"a.b": "k-{repo.name}"}})");
  EXPECT_EQ(load(toml).description.shape["tools"], names);
  EXPECT_EQ(load(toml + "[destinations.e]\nextends = 'd'\ncommand = ['b']").description.shape["tools"],
            names.set("reads", Json::array()));
}

TEST_F(McpSettings, AMistakeIsNamed) {
  const std::string url = "url = 'http://127.0.0.1:1/'\n";
  const std::pair<std::string, const char*> rows[] = {
      {"", "d.command is required"},
      {url + "command = ['a']", "can't be used together with url"},
      {url + "env = { A = 'b' }", "d.env is not a setting"},
      {"command = ['a']\nbearer = 'b'", "d.bearer is not a setting"},
      {"url = 'http://127.0.0.1:1/{tool}'", "can't have a placeholder"},
      {url + "headers = { mcp-session-id = 'a' }", "is set by Outbox"},
      {url + "idempotency = { window = '1h' }", "d.idempotency is not a setting"},
      {url + "reads = 'a'", "must be a list"},
      {url + "writes = ['a|b']", "neither a tool's name nor a pattern"},
      {url + "reads = ['']", "neither a tool's name nor a pattern"},
      {url + "keys = { 'a*' = '{b}' }", "one tool's name"},
      {url + "keys = { a.b = '{b}' }", "in quotes"},
      {url + "keys = { a = 'fixed' }", "d.keys.a must hold a member"},
      {url + "keys = { a = '{b}{c}' }", "needs a separator"},
      {url + "keys = { a = 'x-{b' }", "a brace without its pair"},
      {url + "replies = [{ outcome = 'failed' }]", "starts_with is required"},
      {url + "replies = [{ contains = '', outcome = 'failed' }]", "must not be empty"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT([&] { load(row.first); }, testing::ThrowsMessage<Error>(HasSubstr(row.second)));
  }
}

TEST_F(McpSettings, ACheckSpendsNoRefreshToken) {
  std::atomic<int> requests = 0;
  const sandbox::HttpReceiver receiver([&](const sandbox::HttpRequest&) {
    ++requests;
    return sandbox::HttpReply{};
  });
  const std::string oauth = "{ oauth = { token_url = '" + receiver.url() +
                            "', client_id = 'c', client_secret = 's', refresh_token = 'r' } }";
  for (const std::string& toml : {"url = '" + receiver.url() + "'\nbearer = " + oauth,
                                  "command = ['/bin/false']\nenv.TOKEN = " + oauth}) {
    EXPECT_THAT(load(toml).sender->check(), HasSubstr("its tools weren't listed"));
  }
  EXPECT_EQ(requests, 0);
}

}  // namespace
}  // namespace outbox::test
