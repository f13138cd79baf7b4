#include <sys/stat.h>

#include <atomic>

#include "setup_fixture.h"
#include "support/http_receiver.h"
#include "support/replica.h"
#include "support/rig.h"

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

TEST_F(CheckCommand, WarnsThatFsyncIsOffAndFailsForAnotherEncoding) {
  EXPECT_THAT(outbox_at(database.url(), {"check"}).out, HasSubstr("warning  database: fsync is off"));
  auto admin = database.connect("postgres");
  admin.script("CREATE DATABASE checked_latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  EXPECT_EQ(check(test::Database::server().url("owner", "checked_latin")), 1);
  EXPECT_THAT(finding("encoding"), AllOf(StartsWith("failed"), HasSubstr("LATIN1")));
  admin.script("DROP DATABASE checked_latin WITH (FORCE)");
}

TEST_F(CheckCommand, FailsForASchemaThatIsTooOldOrTooNew) {
  database.connect().script("UPDATE outbox.schema_version SET api_hash = 'old'");
  EXPECT_EQ(check(), 1);
  EXPECT_THAT(finding("schema"), HasSubstr("outbox migrate"));
  database.connect().script("UPDATE outbox.schema_version SET version = version + 1");
  EXPECT_EQ(check(), 1);
  EXPECT_THAT(finding("schema"), HasSubstr("upgrade outbox"));
}

constexpr const char* kSpendTransactions =
    "DO $$ BEGIN FOR i IN 1 .. 1100 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$";

TEST_F(CheckCommand, NamesTheSnapshotThatHoldsVacuumBackToAnyLogin) {
  auto reader = database.connect("rita");
  reader.script("BEGIN ISOLATION LEVEL REPEATABLE READ");
  const std::string process = "process " + reader.text("SELECT pg_backend_pid()") + " (login rita";
  EXPECT_EQ(check(), 0);
  EXPECT_THAT(finding("vacuum"), StartsWith("ok"));
  database.connect().script(kSpendTransactions);
  for (const char* login : {"dispatcher", "postgres"}) {
    EXPECT_EQ(check(database.url(login)), 0);
    EXPECT_THAT(finding("vacuum"), AllOf(StartsWith("warning"), HasSubstr(process))) << login;
  }
  EXPECT_THAT(finding("vacuum"), HasSubstr("open for"));
  reader.script("COMMIT");
  check();
  EXPECT_THAT(finding("vacuum"), StartsWith("ok"));
}

TEST_F(CheckCommand, NamesThePreparedTransactionAndTheSlotThatHoldVacuumBack) {
  const os::TempDir primary_folder;
  const os::TempDir replica_folder;
  const sandbox::Postgres primary(primary_folder.path(),
                                  {{"fsync", "off"}, {"max_prepared_transactions", "1"}});
  primary.create_login("plain");
  store::Connection admin(primary.url());
  admin.script("SELECT pg_create_physical_replication_slot('left_behind')");
  {
    const sandbox::Postgres replica(test::base_backup(primary, replica_folder.path()),
                                    {{"fsync", "off"},
                                     {"max_prepared_transactions", "1"},
                                     {"hot_standby_feedback", "on"},
                                     {"primary_slot_name", "left_behind"}});
    ASSERT_TRUE(
        test::eventually([&] { return !admin.text("SELECT xmin FROM pg_replication_slots").empty(); }));
  }
  admin.script("BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'forgotten'");
  admin.script(kSpendTransactions);
  EXPECT_THAT(outbox_at(primary.url("plain"), {"check"}).out,
              AllOf(HasSubstr("held back by the prepared transaction 'forgotten'"),
                    HasSubstr("held back by the replication slot left_behind")));
}

TEST_F(CheckCommand, FailsForAMissingDispatcherOnlyOnceOneHasRunAndActionsWait) {
  test::Rig rig;
  rig.configure(reachable("posts"));
  rig.enqueue("k", "posts");
  const std::string url = rig.database().url("dispatcher");
  EXPECT_EQ(check(url), 0);
  EXPECT_THAT(finding("dispatcher"), StartsWith("warning: none has run yet"));
  const auto daemon = rig.start();
  EXPECT_EQ(check(url), 0);
  EXPECT_THAT(finding("dispatcher"), StartsWith("ok"));
  daemon->signal(SIGTERM);
  daemon->wait();
  for (const char* login : {"dispatcher", "rita"}) {
    EXPECT_EQ(check(rig.database().url(login)), 1);
    EXPECT_THAT(finding("dispatcher"), AllOf(StartsWith("failed"), HasSubstr("waiting"))) << login;
  }
  rig.sql("SELECT outbox.cancel('k')");
  EXPECT_EQ(check(url), 0);
  EXPECT_THAT(finding("dispatcher"), StartsWith("warning: none has been active since"));
  EXPECT_EQ(check(rig.database().url("web")), 0);
}

TEST_F(CheckCommand, WarnsOfASecretThatOthersCanRead) {
  const auto with_mode = [&](const std::string& file, mode_t mode) {
    EXPECT_EQ(chmod(folder.file(file).c_str(), mode), 0);
    EXPECT_EQ(check(), 0);
    return finding("secret files");
  };
  os::write_file(folder.file("token"), "hunter2");
  write_config(reachable("posts", "bearer = { file = 'token' }"));
  EXPECT_THAT(with_mode("outbox.toml", 0644), StartsWith("ok"));
  EXPECT_THAT(with_mode("token", 0640), StartsWith("ok"));
  EXPECT_THAT(with_mode("token", 0644), AllOf(StartsWith("warning"), HasSubstr("/token"), HasSubstr("0644")));
  write_config(reachable("posts", "bearer = 'hunter2'"));
  EXPECT_THAT(with_mode("outbox.toml", 0644), AllOf(StartsWith("warning"), HasSubstr("outbox.toml")));
  EXPECT_THAT(report.dump(), Not(HasSubstr("hunter2")));
}

TEST_F(CheckCommand, FailsForAStateDirThatCannotHoldAJournal) {
  write_config("state_dir = 'var/state'\n" + reachable("posts"));
  EXPECT_EQ(check(), 0);
  EXPECT_THAT(finding("state_dir"), StartsWith("ok"));
  for (const char* path : {"outbox.toml", "outbox.toml/state"}) {
    write_config(fmt::format("state_dir = '{}'\n", path) + reachable("posts"));
    EXPECT_EQ(check(), 1);
    EXPECT_THAT(finding("state_dir"), StartsWith("failed")) << path;
  }
}

TEST_F(CheckCommand, WarnsOfAgentsWithMoreRightsThanTheyNeed) {
  write_config(reachable("posts"));
  ASSERT_EQ(outbox_at(database.url(), {"migrate"}).status, 0);
  auto admin = database.connect("postgres");
  admin.script(
      "CREATE ROLE overreaching LOGIN IN ROLE outbox_agent, outbox_reviewer;"
      "GRANT UPDATE ON outbox_private.action TO bob");
  database.connect().script("SELECT outbox.enqueue('k', 'posts', '{}')");
  const auto result = outbox_at(database.url("dispatcher"), {"check"});
  admin.script("DROP ROLE overreaching");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("agent overreaching also has outbox_reviewer\n"),
                    HasSubstr("agent bob also has rights on the tables"), HasSubstr("agent owner owns"),
                    Not(HasSubstr("agent alice")), Not(HasSubstr("agent postgres"))));
}

}  // namespace
}  // namespace outbox
