#include "fixture.h"
#include "store/tokens.h"
#include "support/locations.h"
#include "web/handlers/handlers.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

testing::AssertionResult promtool_accepts(std::vector<std::string> arguments, const std::string& input = "") {
  arguments.insert(arguments.begin(), "promtool");
  const auto result = os::run_process({.argv = std::move(arguments), .input = input}, kPatience);
  if (result.status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.out << result.err;
}

class Metrics : public EngineTest {
 protected:
  std::string scrape() {
    auto connection = database().connect("web");
    return web::metrics_text(connection);
  }

  double sample(const std::string& series) {
    const std::string text = scrape();
    const std::size_t at = text.find("\noutbox_" + series + " ");
    return at == std::string::npos ? -1 : std::stod(text.substr(text.find(' ', at)));
  }
};

TEST_F(Metrics, CountEachEventOnceBeforeAndAfterTheDispatcherHasReadIt) {
  respond = [](const std::string& key, int /*count*/) {
    return sandbox::HttpReply{.status = key == "bad" ? 400 : key == "doubt" ? 500 : 200};
  };
  configure(http_toml("api") + http_toml("later", "hold = \"1h\""));
  for (const char* key : {"good", "good", "bad", "doubt"}) enqueue(key, "api");
  enqueue("waits", "later");
  EXPECT_EQ(sample("skipped_total"), 1);
  EXPECT_EQ(sample("dispatcher_alive"), 0);
  EXPECT_EQ(sample(R"(actions{destination="api",state="held"})"), 3);

  const auto daemon = start();
  ASSERT_TRUE(gives("SELECT totals ?& '{sent,failed,in_doubt}' FROM outbox_private.progress", "t"));
  for (const char* series :
       {"skipped_total", "doubts_total", "dispatcher_alive", R"(outcomes_total{outcome="sent"})",
        R"(outcomes_total{outcome="failed"})", R"(actions{destination="api",state="in_doubt"})",
        R"(actions{destination="later",state="held"})"}) {
    EXPECT_EQ(sample(series), 1) << series;
  }
  EXPECT_EQ(sample("queued_total"), 4);
  sql("SELECT outbox.resolve('doubt', 'sent')");
  EXPECT_EQ(sample(R"(outcomes_total{outcome="sent"})"), 2);
  EXPECT_TRUE(promtool_accepts({"check", "metrics"}, scrape()));
}

TEST_F(Metrics, AnActionIsOverdueWithoutADispatcherButNotUnderAPause) {
  configure(http_toml("api"));
  enqueue("a", "api");
  const std::string overdue = R"(oldest_overdue_seconds{destination="api"})";
  sql("UPDATE forced_action SET release_at = now() - interval '1h'");
  EXPECT_GE(sample(overdue), 3600);
  sql("UPDATE forced_action SET armed_at = now(), waits_for = NULL");
  EXPECT_GE(sample(overdue), 3600);
  sql("SELECT outbox.pause()");
  EXPECT_EQ(sample(overdue), 0);
  EXPECT_EQ(sample(R"(destination_paused{destination="api"})"), 1);
}

TEST_F(Metrics, NeedAReviewersTokenBehindAProxyAndHealthNeedsNone) {
  constexpr const char* kGet = R"(
import http.client, sys
place, path, token = sys.argv[1:]
client = http.client.HTTPConnection(place)
client.request("GET", path, headers={"Authorization": "Bearer " + token} if token else {})
print(client.getresponse().status, end=""))";
  auto owner = database().connect();
  const std::string reviewer = store::create_token(owner, "prometheus", "reviewer");
  const std::string agent = store::create_token(owner, "bot", "agent");
  for (const bool proxied : {false, true}) {
    std::vector<std::string> arguments{"web", "--listen", "127.0.0.1:0", "--database", database().url("web")};
    if (proxied) arguments.insert(arguments.end(), {"--public-url", "https://outbox.example.com"});
    Daemon server(arguments);
    ASSERT_TRUE(server.wait_for_output("listening on"));
    const std::string output = server.output();
    const std::size_t at = output.find("127.0.0.1:");
    const std::string place = output.substr(at, output.find_first_of("/\n", at) - at);
    const auto status = [&](const std::string& path, const std::string& token = "") {
      return os::run_process({.argv = {"python3", "-c", kGet, place, path, token}}, kPatience).out;
    };
    EXPECT_EQ(status("/healthz"), "200");
    EXPECT_EQ(status("/metrics"), proxied ? "401" : "200");
    EXPECT_EQ(status("/metrics", agent), proxied ? "403" : "200");
    EXPECT_EQ(status("/metrics", reviewer), "200");
  }
}

TEST_F(Metrics, TheExampleAlertsFireAndUseOnlyWhatIsExposed) {
  const std::string path = source_path("config/alerts.yml");
  EXPECT_TRUE(promtool_accepts({"check", "rules", path}));
  EXPECT_TRUE(promtool_accepts({"test", "rules", source_path("tests/engine/alerts_test.yml")}));
  const std::string rules = os::read_text_file(path, 100'000);
  const std::string exposed = scrape();
  for (auto at = rules.find("outbox_"); at != std::string::npos; at = rules.find("outbox_", at + 1)) {
    EXPECT_THAT(exposed, HasSubstr("# TYPE " + rules.substr(at, rules.find_first_of(" {[", at) - at) + " "));
  }
}

}  // namespace
}  // namespace outbox::test
