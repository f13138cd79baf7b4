#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/text.h"
#include "os/descriptor.h"
#include "store/migrate.h"
#include "support/database.h"
#include "support/locations.h"
#include "support/program.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;

class McpStdio : public ::testing::Test {
 protected:
  McpStdio() {
    store::publish(owner, Json::parse(R"([
      {"name": "posts", "kind": "http", "hold_ms": 600000, "approval_required": false, "shape": {}}])"));
  }

  static std::string call(std::string_view tool, std::string_view arguments) {
    return fmt::format(
        R"({{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{}","arguments":{}}}}})", tool,
        arguments);
  }

  static Json::Array serve(const std::string& url, const std::string& input) {
    const os::ProcessResult ended = run_outbox({"mcp", "--database", url}, {.input = input});
    EXPECT_EQ(ended.status, 0) << ended.err;
    Json::Array responses;
    for (const std::string_view line : split(trim(ended.out), '\n')) responses.push_back(Json::parse(line));
    return responses;
  }

  Database database;
  store::Connection owner = database.connect();
};

TEST_F(McpStdio, GoesOnAfterBlankBrokenAndOverlongLines) {
  const std::string ping = R"({"jsonrpc":"2.0","id":"p","method":"ping"})";
  const auto responses = serve(database.url("alice"),
                               "\n\r\n{oops\n" + std::string(33U << 20U, 'x') + "\n" + ping + "\r\n" + ping);
  ASSERT_EQ(responses.size(), 4U);
  EXPECT_EQ(responses[0]["error"]["code"], Json(-32700));
  EXPECT_THAT(responses[1]["error"]["message"].text(), HasSubstr("at most 33554432 bytes"));
  EXPECT_EQ(responses[2]["id"], Json("p"));
  EXPECT_EQ(responses[3]["id"], Json("p"));
}

TEST_F(McpStdio, KeepsTheDigitsOfNumbers) {
  const auto responses =
      serve(database.url("alice"),
            join({call("enqueue_posts", R"({"key":"a","payload":[0.10,123456789012345678901234567890]})"),
                  call("remember", R"({"key":"v","value":[0.10,123456789012345678901234567890]})"),
                  call("recall", R"({"key":"v"})")},
                 "\n"));
  const Json numbers = Json::parse("[0.10,123456789012345678901234567890]");
  EXPECT_EQ(owner.json("SELECT payload FROM outbox.actions"), numbers);
  EXPECT_EQ(responses.at(2)["result"]["content"].items().at(0)["text"].text(), numbers.dump());
}

TEST_F(McpStdio, OnceDoesNotBeginAnAbandonedStep) {
  owner.query("SELECT outbox.extend_step('s', outbox.begin_step('s') ->> 'token', '0')");
  const auto responses = serve(database.url("alice"), call("begin_step", R"({"key":"s","once":true})"));
  EXPECT_EQ(responses.at(0)["result"]["structuredContent"]["outcome"], Json("abandoned"));
}

TEST_F(McpStdio, EvenTheOwnerAndAReviewerCancelOnlyTheirOwn) {
  serve(database.url("alice"), call("enqueue_posts", R"({"key":"hers","payload":{}})"));
  for (const char* login : {"owner", "rita", "bob", "postgres"}) {
    const Json result =
        serve(database.url(login), call("cancel_action", R"({"key":" hers "})")).at(0)["result"];
    EXPECT_EQ(result["isError"], Json(true)) << login;
    EXPECT_THAT(result.dump(), HasSubstr("belongs to another agent")) << login;
  }
  serve(database.url("owner"),
        call("enqueue_posts", R"({"key":"hers","payload":{"a":1},"if_different":"replace"})"));
  EXPECT_EQ(owner.text("SELECT state || revision FROM outbox.actions"), "held1");
  serve(database.url("alice"), call("cancel_action", R"({"key":" hers "})"));
  EXPECT_EQ(owner.text("SELECT state FROM outbox.actions"), "cancelled");
}

TEST_F(McpStdio, AWaitHoldsUpNothingCanBeCancelledAndEndsWithTheInput) {
  const std::string wait = call("wait_for_action", R"({"key":"a","timeout":"50s"})");
  const auto with_id = [&](const char* id) {
    return replace_all(wait, R"("id":1)", fmt::format(R"("id":"{}")", id));
  };
  const auto responses =
      serve(database.url("alice"),
            join({call("enqueue_posts", R"({"key":"a","payload":{}})"), with_id("kept"), with_id("dropped"),
                  "[" + with_id("in a batch") + "]",
                  R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"dropped"}})",
                  R"({"jsonrpc":"2.0","id":"ping","method":"ping"})"},
                 "\n"));
  ASSERT_EQ(responses.size(), 4U);
  EXPECT_EQ(responses[1].items().at(0)["id"], Json("in a batch"));
  EXPECT_EQ(responses[2]["id"], Json("ping"));
  EXPECT_EQ(responses[3]["id"], Json("kept"));
  EXPECT_EQ(responses[3]["result"]["structuredContent"]["news"], Json(false));
}

TEST_F(McpStdio, ASearchSaysWhenItWasCutShortAndGoesOnFromThere) {
  const auto find = [&](const Json& arguments) {
    return serve(database.url(), call("find_actions", arguments.dump())).at(0)["result"]["structuredContent"];
  };
  database.connect("alice").query(R"(SELECT outbox.enqueue('hers', 'posts', '["needle"]'))");
  owner.query(R"(SELECT outbox.enqueue('oldest', 'posts', '["needle", 1]'))");
  // Eight of these are all that one page of a search reads.
  owner.query(R"(SELECT count(outbox.enqueue('k' || n, 'posts', jsonb_build_array(n, repeat('x', 1050000))))
                 FROM generate_series(1, 34) n)");
  const Json cut = find(Json::object({{"q", "needle"}}));
  EXPECT_EQ(cut["actions"], Json::array());
  EXPECT_EQ(cut["complete"], Json(false));
  EXPECT_THAT(cut["message"].text(), testing::AllOf(HasSubstr("cut short"), HasSubstr("erased")));
  // The owner is a reviewer too, and still finds only its own.
  const Json rest = find(Json::object({{"q", "needle"}, {"cursor", cut["next"]}}));
  ASSERT_EQ(rest["actions"].items().size(), 1U);
  EXPECT_EQ(rest["actions"].items()[0]["key"], Json("oldest"));
  EXPECT_EQ(rest["complete"], Json(true));

  const Json many = find(Json::object());
  EXPECT_EQ(many["actions"].items().size(), 20U);
  EXPECT_EQ(many["complete"], Json(false));
}

TEST_F(McpStdio, OutlastsRestartsOfTheDatabase) {
  os::Pipe requests = os::make_pipe();
  os::Pipe responses = os::make_pipe();
  os::Process server(
      {.argv = {"sh", "-c", R"(exec "$0" mcp --database "$1" <&3)", program_path(), database.url("alice")},
       .out = responses.write.get(),
       .extra = requests.read.get()});
  const auto enqueue = [&] {
    os::write_all(requests.write.get(), call("enqueue_posts", R"({"key":"a","payload":{}})") + "\n",
                  "a request");
    std::string line;
    while (!line.ends_with('\n') && os::wait_readable(responses.read.get(), kPatience)) {
      line += os::read_some(responses.read.get(), "a response");
    }
    return Json::parse(line)["result"];
  };
  EXPECT_EQ(enqueue()["structuredContent"]["outcome"], Json("queued"));
  Database::server().stop();
  Database::server().start();
  EXPECT_EQ(enqueue()["structuredContent"]["outcome"], Json("duplicate"));
  Database::server().stop();
  EXPECT_EQ(enqueue()["isError"], Json(true));
  Database::server().start();
  EXPECT_EQ(enqueue()["structuredContent"]["outcome"], Json("duplicate"));
  requests.write.close();
  EXPECT_EQ(server.wait(kPatience), 0);
}

TEST_F(McpStdio, StartsWithoutItsDatabaseAndSaysToCallAgain) {
  const os::TempDir empty;
  const Json result = serve("host=" + empty.path(), call("recall", R"({"key":"v"})")).at(0)["result"];
  EXPECT_EQ(result["isError"], Json(true));
  EXPECT_THAT(result.dump(), HasSubstr("Call again later with the same arguments"));
}

}  // namespace
}  // namespace outbox::test
