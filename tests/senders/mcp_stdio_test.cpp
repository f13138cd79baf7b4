// The kind "mcp" with a program that misbehaves. mcp/servers.test.js has it meet the official servers.
#include <csignal>
#include <future>

#include "core/error.h"
#include "core/tool_server.h"
#include "mcp_support.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class McpStdio : public testing::Test {
 protected:
  void configure(const Json::Object& more, const Json& secret = "open-sesame") {
    Json settings = server.settings(secret);
    for (const auto& [name, value] : more) settings.set(name, value);
    sender = mcp_client::kind().create(JsonSettings(settings));
  }

  void SetUp() override { configure({}); }

  Outcome run(const std::string& python) { return send_mail(*sender, tool_action({{"do", python}})); }
  Json read(const std::string& python) {
    return sender->tool_server()->read(tool_action({{"do", python}}).payload);
  }
  static std::string said(const Json& result) { return result["content"].items().at(0)["text"].text(); }
  int server_pid() { return std::stoi(said(read("say(str(os.getpid()))"))); }
  static bool is_gone(int pid) { return kill(pid, 0) != 0; }

  Outcome expect_down() {
    RecordingGate gate;
    Outcome outcome = sender->send(tool_action(), gate);
    EXPECT_EQ(gate.calls(), 0);
    EXPECT_THAT(outcome, EndsAs(Fact::destination_down, outcome.trouble));
    return outcome;
  }

  StdioStandIn server;
  std::unique_ptr<Sender> sender;
};

TEST_F(McpStdio, AnAnswerDeniesAnEffectOnlyIfItProvesThatTheToolNeverRan) {
  const std::tuple<const char*, Fact, const char*> rows[] = {
      {"say('ok', isError=False)", Fact::delivered, ""},
      {"result()", Fact::delivered, ""},
      {"say('No\\nway', isError=True)", Fact::unknown, "whether it acted: No\\nway"},
      {"say('x', isError='yes')", Fact::unknown, "reported an error"},
      {"say('Unknown tool: act', isError=True)", Fact::unknown, "reported an error"},
      {"say('Input validation error: Invalid arguments for tool act: a', isError=True)", Fact::rejected,
       "act: a"},
      {"say('Input validation error: Invalid arguments for tool other: a', isError=True)", Fact::unknown, ""},
      {"say('Step 2: MCP error -32602: Tool act not found', isError=True)", Fact::unknown, ""},
      {"say('MCP error -32602: Tool act disabled', isError=True)", Fact::rejected, "before the tool ran"},
      {"error(-32602, 'Unknown tool: act')", Fact::rejected, "before the tool ran"},
      {"error(-32601, 'Method not found')", Fact::unknown, "error -32601"},
      {"error(-32601, 'MCP error -32601: Method not found')", Fact::unknown, ""},
      {"error(-32602, 'Invalid tools/call result')", Fact::unknown, "error -32602"},
      {"error(-32603, 'Unknown tool: act')", Fact::unknown, "error -32603"},
      {"error(-32022, 'A code of its own')", Fact::unknown, ""},
      {"result(resultType='input_required', requestState='s')", Fact::unknown, "asked for input"},
      {"result(resultType='later')", Fact::unknown, "of a type"},
      {"result(resultType='task', taskId='t')", Fact::delivered, "as a task"},
      {"result(task={'taskId': 't'})", Fact::delivered, "as a task"},
      {"answer(result=7)", Fact::unknown, "neither"},
      {"answer(result={}, error={'code': -32601, 'message': 'Method not found'})", Fact::unknown, "neither"},
      {R"(raw(b'"result":{"isError":true,"isError":false}'))", Fact::unknown, "neither"},
      {R"(raw(b'"result":{'))", Fact::unknown, "isn't JSON"},
      {"say('x' * (9 << 20))", Fact::unknown, "over 8 MB"},
      {R"(raw(b'"result":{"content":[{"text":"\\ud83d\xff\\u0000"}]}'))", Fact::delivered, ""},
  };
  for (const auto& [python, fact, words] : rows) {
    const Outcome outcome = run(python);
    EXPECT_THAT(outcome, EndsAs(fact, words)) << python;
    EXPECT_EQ(outcome.arrived, fact == Fact::unknown) << python;
    EXPECT_EQ(outcome.unfinished, std::string_view(words) == "as a task") << python;
  }
  EXPECT_EQ(server.count("tools/call"), std::ssize(rows));
  EXPECT_EQ(server.count("initialize"), 1);
}

TEST_F(McpStdio, RulesJudgeErrorsAlone) {
  configure({{"replies", Json::parse(R"([{"tool": "other", "contains": "No", "outcome": "failed"},
                                         {"tool": "a*", "starts_with": "Denied", "outcome": "failed"},
                                         {"code": 429, "outcome": "rate_limited"},
                                         {"contains": "exists", "outcome": "delivered"}])")}});
  EXPECT_THAT(run("say('No', isError=True)"), EndsAs(Fact::unknown, ""));
  EXPECT_THAT(run("say('Denied: a', isError=True)"), EndsAs(Fact::rejected, "Denied: a"));
  EXPECT_THAT(run("say('a: Denied', isError=True)"), EndsAs(Fact::unknown, ""));
  EXPECT_THAT(run("say('Denied')"), EndsAs(Fact::delivered, ""));
  EXPECT_THAT(run("say('It exists', isError=True)"), EndsAs(Fact::delivered, ""));
  const Outcome limited = run("error(429, 'private')");
  EXPECT_THAT(limited, EndsAs(Fact::destination_down, "private"));
  EXPECT_THAT(limited.trouble, AllOf(HasSubstr("rate limit"), Not(HasSubstr("private"))));
}

TEST_F(McpStdio, NumbersKeepTheirDigitsBothWays) {
  const std::string numbers = "[0.10,9223372036854775809]";
  const std::string python = R"(raw(b'"result":{"structuredContent":)" + numbers + "}')";
  const Outcome outcome = send_mail(*sender, tool_action({{"do", python}, {"n", Json::parse(numbers)}}));
  EXPECT_EQ(outcome.result["structuredContent"].dump(), numbers);
  EXPECT_EQ(read(python)["structuredContent"].dump(), numbers);
  EXPECT_THAT(server.input(), HasSubstr(R"("n":)" + numbers));
}

TEST_F(McpStdio, NoiseAndTheServersOwnRequestsDisturbNothing) {
  const Outcome outcome = run(R"(
sys.stderr.write('e' * 1000000)
write('Starting\r\n\n[1]\n{ not JSON\n' + 'x' * (9 << 20) + '\n{"id": %d, "level": "info"}\n' % message['id'])
write('{"jsonrpc": "2.0", "method": "notifications/progress"}\n')
say('of another call', to=999)
answer(method='ping')
pong = json.loads(sys.stdin.buffer.readline())
answer('s1', method='sampling/createMessage')
say(json.dumps([pong['result'], json.loads(sys.stdin.buffer.readline())['error']['code']])))");
  ASSERT_THAT(outcome, EndsAs(Fact::delivered, ""));
  EXPECT_EQ(said(outcome.result), "[{}, -32601]");
}

TEST_F(McpStdio, ALargeCallLeavesWholeAndALargeResultIsCut) {
  const Outcome outcome =
      send_mail(*sender, tool_action({{"do", "say(message['params']['arguments']['text'] + TOKEN)"},
                                      {"text", std::string(1'000'000, 'x')}}));
  EXPECT_THAT(outcome, EndsAs(Fact::delivered, ""));
  EXPECT_EQ(outcome.result["truncated"], true);
  EXPECT_LT(outcome.result.dump().size(), 65536U);
  EXPECT_TRUE(said(outcome.whole_result) == std::string(1'000'000, 'x') + "[secret]");
}

TEST_F(McpStdio, CallsShareOneServerAndEachGetsItsOwnAnswer) {
  auto slow = std::async(std::launch::async, [&] { return read("kept.append(message['id'])"); });
  ASSERT_TRUE(eventually([&] { return server.count("tools/call") == 1; }));
  EXPECT_EQ(said(run("say('second'); say('first', to=kept[0])").result), "second");
  EXPECT_EQ(said(slow.get()), "first");
}

TEST_F(McpStdio, AServerThatDiedWhileIdleLeavesNoDoubt) {
  const auto end_server = [&](int pid) {
    kill(pid, SIGKILL);
    EXPECT_TRUE(eventually([&] { return is_gone(pid); }));
  };
  end_server(server_pid());
  EXPECT_THAT(run("say('')"), EndsAs(Fact::delivered, ""));
  end_server(server_pid());
  const int pid = server_pid();
  RecordingGate gate;
  gate.on_pass = [&] { end_server(pid); };
  EXPECT_THAT(sender->send(tool_action(), gate), EndsAs(Fact::try_later, "nothing was sent"));
}

TEST_F(McpStdio, AServerEndsWithItsSenderOrWithACallThatWasGivenUp) {
  configure({{"timeout", "2s"}});
  const int first = server_pid();
  EXPECT_THAT(run("stall()"), EndsAs(Fact::unknown, "timed out after 2s"));
  EXPECT_TRUE(is_gone(first));
  configure({});
  EXPECT_THAT(run("os._exit(3)"), EndsAs(Fact::unknown, "ended with status 3"));
  const int last = server_pid();
  sender.reset();
  EXPECT_TRUE(is_gone(last));
}

TEST_F(McpStdio, ANewSecretGetsANewServer) {
  configure({}, Json::object({{"values", Json::array({"old-token", "new-token"})}}));
  EXPECT_EQ(said(run("say(TOKEN[:3], isError=True)").result), "old");
  EXPECT_EQ(said(run("say(TOKEN[:3])").result), "new");
}

TEST_F(McpStdio, ReadsListsAndFailedStartsHoldNoSecret) {
  server.script("tools_list", "result(tools=[{'name': 'act', 'description': TOKEN}])");
  EXPECT_EQ(sender->tool_server()->list_tools().items().at(0)["description"], "[secret]");
  EXPECT_EQ(said(read("say(TOKEN, isError=True)")), "[secret]");
  EXPECT_THAT([&] { read("error(1, TOKEN)"); }, ThrowsMessage<Error>(HasSubstr("error 1: [secret]")));
  server.script("initialize", "sys.exit('Bad token ' + TOKEN)");
  configure({});
  const Outcome outcome = expect_down();
  EXPECT_THAT(outcome.error, HasSubstr("ended with status 1; it wrote: Bad token [secret]"));
  EXPECT_EQ(outcome.trouble, "the MCP handshake failed");
}

TEST_F(McpStdio, AListIsReadToItsEndIfItHasOne) {
  server.script("tools_list", R"(
page = int(message['params'].get('cursor', 0))
result(tools=[{'name': 't%d' % page}, {'name': 't0'}, 7], nextCursor=str(page + 1) if page < 2 else None))");
  EXPECT_THAT(sender->check(), HasSubstr("MCP 2024-11-05, and lists 3 tools: t0, t1, t2"));
  for (const char* cursor : {"'same'", "str(message['id'])"}) {
    server.script("tools_list", std::string("result(tools=[], nextCursor=") + cursor + ")");
    configure({});
    EXPECT_THAT(expect_down().error, HasSubstr("doesn't end"));
  }
}

TEST_F(McpStdio, AServerThatWillNotComeToTermsIsDown) {
  server.script("initialize", "result(protocolVersion='2099-01-01')");
  EXPECT_THAT(expect_down().error, HasSubstr("no revision"));
  server.script("initialize", "error(-32000, 'Log in first')");
  EXPECT_THAT(expect_down().error, HasSubstr("Log in first"));
  server.script("initialize", "stall()");
  configure({{"timeout", "200ms"}});
  EXPECT_THAT(expect_down().error, HasSubstr("timed out"));
  EXPECT_EQ(server.count("tools/call"), 0);
}

TEST_F(McpStdio, APayloadOfAnotherKindIsRejected) {
  EXPECT_THAT(send_mail(*sender), EndsAs(Fact::rejected, "must be a tool's call"));
  Action action = tool_action();
  action.payload.set("cc", "kim@example.com");
  EXPECT_THAT(send_mail(*sender, action), EndsAs(Fact::rejected, "must be a tool's call"));
  EXPECT_EQ(server.count("initialize"), 0);
}

}  // namespace
}  // namespace outbox::test
