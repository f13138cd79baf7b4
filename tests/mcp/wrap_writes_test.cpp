// What a model is told of its queued calls, and what reaches the server.
#include "mcp/wrap/argument_check.h"
#include "mcp/wrap/relayed.h"
#include "store/actions.h"
#include "wrap_fixture.h"

namespace outbox::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class WrapWrites : public WrapTest {
 protected:
  // Queues a call, lets `statement` act on its key, and makes the call again.
  Json after(const std::string& statement) {
    const std::string arguments = Json::object({{"case", statement}}).dump();
    sql(statement, {key_of(host.call("post", arguments))});
    return host.call("post", arguments);
  }

  static auto says(const char* words) { return AllOf(HasSubstr(words), HasSubstr("in another way")); }
};

TEST_F(WrapWrites, PassArgumentsUnchangedAndGiveARerunTheWholeFirstResult) {
  serve();
  const std::string arguments =
      R"({"a":"","b":null,"c":[0.10,12345678901234567890123,null,{}],"d":"{\"x\": 1}","bytes":200000})";
  const Json first = host.call("post", arguments);
  ASSERT_EQ(first["content"].items().size(), 1U);
  EXPECT_EQ(Json::parse(last_text(first))["params"]["arguments"], Json::parse(arguments));

  const Json again = WrapHost(database().url("alice")).call("post", arguments);
  EXPECT_TRUE(again["content"].items().at(0) == first["content"].items().at(0));
  EXPECT_EQ(again["structuredContent"]["ran"], "post");
  EXPECT_THAT(last_text(again), HasSubstr("Nothing ran this time"));

  sql("SELECT outbox.erase($1)", {key_of(first)});
  const Json erased = host.call("post", arguments);
  EXPECT_THAT(last_text(erased), says("has run. Its result is no longer kept"));
  EXPECT_EQ(erased["isError"], false);
  EXPECT_EQ(calls(), "post");
}

TEST_F(WrapWrites, ThatDifferInTheLeastAreDifferentWork) {
  serve("hold = '1h'");
  for (const char* arguments :
       {"{}", R"({"a":null})", R"({"a":""})", R"({"a":" "})", R"({"a":[]})", R"({"a":"x"})", R"({"a":"X"})",
        R"({"a":1})", R"({"a":"1"})", R"({"a":[1,2]})", R"({"a":[2,1]})"}) {
    EXPECT_EQ(host.call("post", arguments)["_meta"]["outbox"]["outcome"], "queued") << arguments;
  }
}

TEST_F(WrapWrites, WithNoArgumentsAreOneWorkHoweverThatIsSpelt) {
  serve("hold = '1h'");
  const std::string key = key_of(host.call("post"));
  store::Connection alice = database().connect("alice");
  for (const char* payload : {R"({"tool": "post"})", R"({"tool": "post", "arguments": null})"}) {
    EXPECT_EQ(alice.text("SELECT outbox.submit('app', $1) ->> 'key'", {payload}), key);
  }
}

TEST_F(WrapWrites, AreDuplicatesStillOnceTheSchemaForbidsTheirArguments) {
  serve();
  host.call("post");
  offer(R"([{"name": "post", "inputSchema": {"type": "object", "required": ["channel"]}}])");
  host.list();
  EXPECT_THAT(last_text(host.call("post")), HasSubstr("Nothing ran this time"));
  EXPECT_THAT(last_text(host.call("post", R"({"n":1})")), HasSubstr("arguments.channel is missing"));
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.actions"), "1");
}

TEST_F(WrapWrites, CannotSlipPastATemplateByBindingTheToolsName) {
  serve("hold = '1h'\nkeys = { post = 'post-{id}' }");
  store::Connection alice = database().connect("alice");
  const auto enqueue = [&](const char* key, const char* payload, const store::OptionalText& bind) {
    alice.query("SELECT outbox.enqueue($1, 'app', $2, bind => $3, if_different => 'replace')",
                {key, payload, bind});
  };
  const std::string bind = R"({"t": {"key": "first", "pointer": "/content/0/text"}})";
  const char* const unnamed = R"({"tool": "{{t}}", "arguments": {"id": 1}})";
  const auto is_refused = testing::ThrowsMessage<Error>(HasSubstr("payload.tool can't hold a placeholder"));
  enqueue("first", R"({"tool": "other"})", std::nullopt);
  EXPECT_THAT([&] { enqueue("second", unnamed, bind); }, is_refused);
  enqueue("second", R"({"tool": "other", "arguments": {"text": "{{t}}"}})", bind);
  EXPECT_THAT([&] { enqueue("second", unnamed, std::nullopt); }, is_refused);
}

TEST_F(WrapWrites, SayWhatAReviewerDid) {
  serve("hold = '1h'");
  const Json held = host.call("post");
  EXPECT_EQ(held["isError"], false);
  EXPECT_THAT(last_text(held), AllOf(says("no earlier than 20"), HasSubstr("exactly the same arguments"),
                                     HasSubstr("20h after")));
  EXPECT_THAT(last_text(after("SELECT outbox.hold($1)")), says("a person must approve"));
  EXPECT_THAT(last_text(after("SELECT outbox.send_back($1, 'Shorter')")), says("Their note: \"Shorter\""));

  const Json cancelled = after("SELECT outbox.cancel($1, note => 'Not now')");
  EXPECT_THAT(last_text(cancelled), says("cancelled, and will not run. The note: \"Not now\""));
  EXPECT_EQ(cancelled["isError"], true);

  const std::string expiring = key_of(host.call("post", R"({"n":1})"));
  sql("UPDATE forced_action SET expires_at = now() WHERE key = $1", {expiring});
  ASSERT_TRUE(reaches(expiring, "expired"));
  EXPECT_THAT(last_text(host.call("post", R"({"n":1})")), says("expired"));

  const Json edited =
      after(R"(SELECT outbox.edit($1, '{"tool": "post", "arguments": {"n": 2}}'), outbox.approve($1))");
  EXPECT_THAT(edited["content"].items().at(0)["text"].text(), HasSubstr(R"({"n":2})"));
  EXPECT_THAT(last_text(edited), AllOf(HasSubstr("A reviewer edited"), HasSubstr(R"({"n":2})")));
  EXPECT_EQ(calls(), "post");
}

TEST_F(WrapWrites, SayWhatWentWrong) {
  serve();
  const Json doubted = host.call("post", R"({"fail":true})");
  EXPECT_EQ(doubted["isError"], true);
  EXPECT_THAT(doubted["content"].items().at(0)["text"].text(), HasSubstr("tools/call"));
  EXPECT_THAT(last_text(doubted), says("may have had its effect"));
  sql("SELECT outbox.resolve($1, 'sent')", {key_of(doubted)});
  EXPECT_THAT(last_text(host.call("post", R"({"fail":true})")),
              says("has run. The tool's own answer is not known"));

  sql("SELECT outbox.resolve($1, 'not_sent')", {key_of(host.call("post", R"({"fail":1})"))});
  EXPECT_THAT(last_text(host.call("post", R"({"fail":1})")), says("failed, and had no effect"));

  const Json failed = host.call("unknown");
  EXPECT_EQ(failed["isError"], true);
  EXPECT_THAT(last_text(failed), AllOf(says("The call failed"), HasSubstr("lists no tool")));

  const int cut_off = host.begin("post", slow());
  ASSERT_TRUE(eventually([&] { return calls() == "post post post"; }));
  EXPECT_THAT(last_text(WrapHost(database().url("alice"), "100ms").call("post", slow())),
              says("is running now"));
  daemon.reset();
  daemon = start();
  const Json unknown = host.end(cut_off);
  EXPECT_EQ(unknown["isError"], false);
  EXPECT_THAT(last_text(unknown), says("may or may not have had its effect"));

  sql("SELECT outbox.pause()");
  EXPECT_THAT(last_text(host.call("post")), says("Sending is paused"));
}

TEST_F(WrapWrites, ATemplateMatchesOtherArgumentsAndTakesTheAnswerToASendBack) {
  serve("hold = '1h'\nkeys = { post = 'post-{id}' }");
  EXPECT_EQ(key_of(host.call("post", R"({"id":7,"text":"first"})")), "post-7");
  EXPECT_THAT(last_text(host.call("post", R"({"id":7,"text":"second"})")),
              AllOf(HasSubstr("these arguments were not used"), Not(HasSubstr("20h"))));
  sql("SELECT outbox.send_back('post-7', 'Shorter')");
  EXPECT_THAT(last_text(host.call("post", R"({"id":7,"text":"3rd"})")), HasSubstr("is queued"));
  sql("SELECT outbox.approve('post-7', revision => 2)");
  EXPECT_THAT(host.call("post", R"({"id":7,"text":"3rd"})")["content"].items().at(0)["text"].text(),
              HasSubstr("3rd"));

  const Json others = WrapHost(database().url("bob")).call("post", R"({"id":7})");
  EXPECT_THAT(others.dump(), AllOf(HasSubstr("another agent"), Not(HasSubstr("3rd"))));
  EXPECT_EQ(calls(), "post");
}

TEST_F(WrapWrites, StayQueuedWhenTheClientCancels) {
  serve();
  const int cancelled = host.begin("post", slow());
  host.cancel(cancelled);
  host.list();
  release();
  EXPECT_EQ(host.call("post", slow())["structuredContent"]["ran"], "post");
  EXPECT_FALSE(host.has_answered(cancelled));
  EXPECT_EQ(calls(), "post");
}

TEST(WrapOptions, AreChecked) {
  const auto complaint = [](const std::vector<std::string>& words) { return run_outbox(words).err; };
  EXPECT_THAT(complaint({"mcp", "--wait", "1s"}), HasSubstr("--wait needs --wrap"));
  EXPECT_THAT(complaint({"mcp", "--wrap", "app", "--wait", "2h"}), HasSubstr("at most 1h"));
  EXPECT_THAT(complaint({"mcp", "--wrap", ""}), HasSubstr("--wrap is empty"));
}

TEST(WrapArguments, OnlyPlainMistakesAreRefused) {
  const Json schema = Json::parse(R"({"type": "object", "additionalProperties": false, "required": ["a", "d"],
    "properties": {"a": {"type": "string"}, "d": {"default": 1}, "e": {"enum": ["x"]}, "t": true,
                   "l": {"type": "array", "items": {"type": "object", "required": ["id"]}},
                   "u": {"type": ["integer", "null"]}, "r": {"$ref": "#/x", "type": "string"},
                   "odd": {"type": 5, "required": true, "properties": [], "enum": 1, "items": [{"type": "null"}]}}})");
  const auto verdict = [&](const char* arguments) -> std::string {
    try {
      mcp::check_tool_arguments(schema, Json::parse(arguments));
      return "ok";
    } catch (const Error& error) {
      return error.what();
    }
  };
  for (const char* fine :
       {R"({"a": ""})", R"({"a": null, "z": null})", R"({"a": "", "u": 1.0, "r": 1, "t": 1})",
        R"({"a": "", "odd": {"b": 1}})", R"({"a": "", "odd": [1]})", R"({"a": "", "odd": ""})"}) {
    EXPECT_EQ(verdict(fine), "ok") << fine;
  }
  EXPECT_EQ(verdict("{}"), "arguments.a is missing");
  EXPECT_EQ(verdict(R"({"a": 1})"), "arguments.a must be of type string");
  EXPECT_EQ(verdict(R"({"a": "", "u": "1"})"), "arguments.u must be of type integer or null");
  EXPECT_EQ(verdict(R"({"a": "", "e": "y"})"), R"(arguments.e must be one of ["x"])");
  EXPECT_EQ(verdict(R"({"a": "", "l": [{"id": 1}, {}]})"), "arguments.l[1].id is missing");
  EXPECT_THAT(verdict(R"({"a": "", "z": 1})"), HasSubstr("arguments.z is unknown; arguments takes a, d"));
}

TEST(WrapRelaying, FitsWhatOlderHostsWouldReject) {
  EXPECT_EQ(mcp::relayed_tool(Json::parse(R"({"name": "a", "outputSchema": {"type": "array"},
                                              "execution": {"taskSupport": "required"}})"),
                              true),
            Json::parse(R"({"name": "a", "inputSchema": {"type": "object"}})"));
  EXPECT_EQ(mcp::relayed_result(Json::parse(R"({"structuredContent": [1]})")),
            Json::parse(R"({"content": [{"type": "text", "text": "[1]"}]})"));
}

}  // namespace
}  // namespace outbox::test
