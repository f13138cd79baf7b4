#include <atomic>

#include "sandbox/http_receiver.h"
#include "setup_fixture.h"

namespace outbox {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CheckCommand : public test::SetupFixture {
 protected:
  int check(const std::string& url) {
    const auto result = outbox_at(url, {"check", "--json"});
    report = Json::parse(result.out);
    EXPECT_EQ(report["ok"].boolean(), result.status == 0);
    for (const Json& item : report["findings"].items()) {
      EXPECT_EQ(item["mend"].is_null(), item["verdict"].string() == "ok") << item.dump();
    }
    return result.status;
  }

  int check() { return check(database.url("dispatcher")); }

  // "VERDICT: MESSAGE" of the first finding of that check.
  std::string finding(const std::string& name) const {
    for (const Json& item : report["findings"].items()) {
      if (item["check"].string() == name) return item["verdict"].string() + ": " + item["message"].string();
    }
    return "none";
  }

  std::string reachable(const std::string& name, const std::string& more = "") const {
    return http_destination(name, receiver.url() + "/posts", more);
  }

  test::Database database;
  std::atomic<int> requests = 0;
  sandbox::HttpReceiver receiver{[this](const sandbox::HttpRequest&) {
    ++requests;
    return sandbox::HttpReply{};
  }};
  Json report;
};

TEST_F(CheckCommand, PassesASoundSetUpAndSendsNothing) {
  write_config(reachable("posts"));
  ASSERT_EQ(outbox_at(database.url(), {"migrate"}).status, 0);
  EXPECT_EQ(check(), 0) << report.pretty();
  for (const char* name : {"config", "secrets", "database", "schema", "published", "destination posts"}) {
    EXPECT_THAT(finding(name), StartsWith("ok")) << name;
  }
  EXPECT_THAT(outbox_at(database.url(), {"check"}).out, HasSubstr("ok       destination posts: "));
  EXPECT_EQ(requests, 0);
}

TEST_F(CheckCommand, SaysHowThePublishedDestinationsDiffer) {
  write_config(reachable("posts") + reachable("old") + reachable("same"));
  ASSERT_EQ(outbox_at(database.url(), {"migrate"}).status, 0);
  write_config(reachable("posts", "hold = '1h'\napproval = 'required'") + reachable("new") +
               reachable("same"));
  EXPECT_EQ(check(), 0);
  EXPECT_EQ(finding("published"),
            "warning: new is not published; old is published but not in the config; posts differs in hold, "
            "approval");
}

TEST_F(CheckCommand, ReportsABadConfigAndStillChecksTheDatabase) {
  write_config(reachable("posts", "hodl = '1m'"));
  EXPECT_EQ(check(), 2);
  EXPECT_THAT(finding("config"), AllOf(StartsWith("failed"), HasSubstr("outbox.toml:4")));
  EXPECT_THAT(finding("schema"), StartsWith("ok"));
}

TEST_F(CheckCommand, ReportsAMissingSecretAndStillTriesTheOtherDestinations) {
  write_config(reachable("posts", "bearer = { file = 'absent' }") + reachable("crm"));
  EXPECT_EQ(check(), 2);
  EXPECT_THAT(finding("secrets"), AllOf(StartsWith("failed"), HasSubstr("destinations.posts.bearer")));
  EXPECT_THAT(finding("destination posts"), StartsWith("warning: not tried"));
  EXPECT_THAT(finding("destination crm"), StartsWith("ok"));
}

TEST_F(CheckCommand, FailsForADestinationThatHangsUp) {
  const sandbox::TcpServer rude([](sandbox::Peer&) {});
  write_config(http_destination("rude", fmt::format("https://127.0.0.1:{}/hunter2", rude.port())) +
               reachable("crm"));
  EXPECT_EQ(check(), 1);
  EXPECT_THAT(finding("destination rude"), AllOf(StartsWith("failed"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(finding("destination crm"), StartsWith("ok"));
}

TEST_F(CheckCommand, FailsForADatabaseThatIsUnmigratedReadOnlyOrGone) {
  std::string url;
  {
    const test::Database empty(test::Database::kEmpty);
    url = empty.url();
    EXPECT_EQ(check(url), 1);
    EXPECT_THAT(finding("config"), StartsWith("warning"));
    EXPECT_THAT(finding("schema"), AllOf(StartsWith("failed"), HasSubstr("migrate")));
    empty.connect().script("ALTER DATABASE " + empty.name() + " SET default_transaction_read_only = on");
    EXPECT_EQ(check(url), 1);
    EXPECT_THAT(finding("database"), HasSubstr("read-only"));
  }
  EXPECT_EQ(check(url), 1);
  EXPECT_THAT(finding("database"), StartsWith("failed"));
}

TEST_F(CheckCommand, WarnsOfAnotherOutboxInTheCluster) {
  const test::Database other;
  const test::Database unrelated(test::Database::kEmpty);
  EXPECT_EQ(check(), 0);
  EXPECT_THAT(finding("cluster"), AllOf(StartsWith("warning"), HasSubstr(other.name()),
                                        Not(HasSubstr(unrelated.name())), Not(HasSubstr(database.name()))));
}

}  // namespace
}  // namespace outbox
