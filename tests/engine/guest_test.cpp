// What operators do to an application's database: each way to dump and restore, and logical replication.
#include <fmt/core.h>

#include <filesystem>

#include "fixture.h"
#include "store/migrate.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

os::ProcessResult run_client(const std::string& tool, Words arguments) {
  arguments.insert(arguments.begin(), sandbox::find_postgres() + "/" + tool);
  return os::run_process({.argv = arguments}, kPatience);
}

os::ProcessResult outbox_on(const char* command, const std::string& url) {
  return run_outbox({command, "--database", url});
}

// "sent" has been sent, and "held" waits.
class Copied : public EngineTest {
 protected:
  void SetUp() override {
    const auto daemon = start_with();
    enqueue("sent", "api");
    enqueue("held", "api", {}, ", not_before => now() + '1 hour'");
    ASSERT_TRUE(reaches("sent", "sent"));
  }

  void dump(Words options) {
    options.insert(options.end(), {"--file", file("dump"), database().url("postgres")});
    ASSERT_EQ(run_client("pg_dump", options).err, "");
  }

  // A dispatcher with no journal repeats nothing there, asks about what waited, and sends what is new.
  void expect_it_carries_on(const std::string& owner_url, const std::string& dispatcher_url,
                            const std::string& agent_url) {
    std::filesystem::remove_all(state_dir());
    Daemon moved({"run", "--config", config_path(), "--database", dispatcher_url});
    ASSERT_TRUE(moved.wait_for_output("active"));
    store::Connection agent(agent_url);
    EXPECT_EQ(agent.text(R"(SELECT outbox.enqueue('sent', 'api', '{"key": "sent"}') ->> 'outcome')"),
              "duplicate");
    agent.script(R"(SELECT outbox.enqueue('new', 'api', '{"key": "new"}'))");
    store::Connection owner(owner_url);
    owner.script("SELECT outbox.resume()");
    EXPECT_TRUE(eventually([&] {
      return owner.text("SELECT string_agg(state, ' ' ORDER BY key) FROM outbox.actions") ==
             "needs_approval sent sent";
    }));
    EXPECT_THAT(arrivals.order(), testing::ElementsAre("sent", "new"));
  }
};

struct Way {
  const char* name;
  Words dump;
  Words restore;      // of pg_restore; none for psql
  const char* login;  // who restores and migrates
  const char* fault;  // what `check` says of the schema before `migrate`; nothing if it is sound
  bool into_migrated = false;
};

class Restored : public Copied, public testing::WithParamInterface<Way> {};

TEST_P(Restored, IsSoundOrMendedAndCarriesOn) {
  const Way& way = GetParam();
  dump(way.dump);
  const Database target(way.into_migrated ? Database::kMigrated : Database::kEmpty);
  Words arguments = way.restore;
  arguments.insert(arguments.end(), {"--dbname", target.url(way.login)});
  if (way.restore.empty()) arguments.insert(arguments.end(), {"--no-psqlrc", "--file"});
  arguments.push_back(file("dump"));
  run_client(way.restore.empty() ? "psql" : "pg_restore", arguments);

  const bool sound = way.fault == nullptr;
  const std::string check = outbox_on("check", target.url("dispatcher")).out;
  EXPECT_THAT(check, HasSubstr(sound ? "ok       schema" : way.fault));
  if (!sound) {
    EXPECT_THAT(check, HasSubstr("outbox migrate"));
  }
  EXPECT_THAT(outbox_on("migrate", target.url(way.login)).out, HasSubstr(sound ? "up to date" : "Mended"));
  expect_it_carries_on(target.url(way.login), target.url("dispatcher"), target.url("alice"));
}

INSTANTIATE_TEST_SUITE_P(
    Ways, Restored,
    testing::Values(
        Way{"plain_inserts", {"--inserts", "--quote-all-identifiers"}, {}, "postgres", nullptr},
        Way{"directory", {"-Fd", "-j2"}, {"-j2"}, "postgres", nullptr},
        Way{"tar_for_a_superuser", {"-Ft"}, {"--no-owner", "--single-transaction"}, "postgres", nullptr},
        Way{"no_owner_no_acl", {"--no-owner", "--no-acl"}, {}, "owner", "lost its grants"},
        Way{"private_schema_alone", {"-Fc", "-n", "outbox_private"}, {"--no-owner"}, "owner", "shows no row"},
        Way{"data_only", {"-Fc"}, {"--data-only"}, "owner", nullptr, true},
        Way{"without_some_rows",
            {"-Fc", "--exclude-table-data=outbox_private.(control|event|progress|*_seq)"},
            {"--exit-on-error"},
            "postgres",
            "a sequence is behind"}),
    [](const auto& way) { return way.param.name; });

TEST_F(Copied, TheSchemaAloneBecomesANewOutbox) {
  dump({"-Fc", "--schema-only"});
  Rig other;
  other.sql("DROP SCHEMA outbox, outbox_private CASCADE");
  run_client("pg_restore", {"--dbname", other.database().url("postgres"), file("dump")});
  EXPECT_THAT(outbox_on("check", other.database().url()).out, HasSubstr("shows no row"));
  other.configure(http_toml("api"));
  const auto daemon = other.start();
  other.enqueue("k", "api");
  EXPECT_TRUE(other.reaches("k", "sent"));
}

TEST_F(Copied, ADumpWithoutTheActionsIsNamedAndSendsNothing) {
  for (const auto& [option, cause] : {std::pair{"--schema=outbox", "outbox_private, which holds all actions"},
                                      {"--exclude-table-data=outbox_private.action", "lost its rows"}}) {
    dump({"-Fc", option});
    const Database target(Database::kEmpty);
    run_client("pg_restore", {"--dbname", target.url("postgres"), file("dump")});
    EXPECT_THAT(outbox_on("check", target.url()).out, HasSubstr(cause));
    EXPECT_THAT(outbox_on("migrate", target.url()).err, HasSubstr(cause));
    Daemon moved({"run", "--config", config_path(), "--database", target.url("dispatcher")});
    EXPECT_TRUE(moved.wait_for_output(cause));
    EXPECT_THAT(moved.output(), Not(HasSubstr("active as")));
  }
}

TEST_F(Copied, ADispatcherStopsWhileTheSchemaIsUnsafe) {
  const auto daemon = start();
  sql("GRANT UPDATE ON ALL TABLES IN SCHEMA outbox_private TO outbox_agent");
  ASSERT_TRUE(daemon->wait_for_output("a right that it must not have"));
  enqueue("k", "api");
  const auto second = start("a right that it must not have");
  EXPECT_EQ(arrivals.count("k"), 0);
  ASSERT_EQ(outbox_on("migrate", database().url()).status, 0);
  EXPECT_TRUE(reaches("k", "sent"));
}

TEST_F(Copied, SendingGoesOnUnderAPublication) {
  database()
      .connect("postgres")
      .script(
          "CREATE PUBLICATION feed FOR ALL TABLES; CREATE PUBLICATION part FOR TABLES IN SCHEMA "
          "outbox_private;"
          "CREATE PUBLICATION other FOR TABLES IN SCHEMA public");
  const auto daemon = start();
  sql("SELECT outbox.cancel('held'), outbox.pause(), outbox.resume()");
  flush();
  const std::string check = outbox_on("check", database().url()).out;
  EXPECT_THAT(check,
              testing::AllOf(HasSubstr("publication feed carries"), HasSubstr("publication part carries"),
                             Not(HasSubstr("publication other")), Not(HasSubstr("row filter"))));
  sql("CREATE PUBLICATION some_rows FOR TABLE outbox_private.queue WHERE (state = 'held')");
  EXPECT_THAT(outbox_on("check", database().url()).out, HasSubstr("some_rows has a row filter"));
}

TEST_F(EngineTest, AnUpgradeFromTheFirstSchemaGetsThroughUnderAPublication) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  database()
      .connect("postgres")
      .script(
          "CREATE PUBLICATION feed FOR ALL TABLES; CREATE PUBLICATION part FOR TABLES IN SCHEMA "
          "outbox_private");
  const os::ProcessResult result = outbox_on("migrate", database().url());
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("The publication feed carries tables that this upgrade has changed"));
  EXPECT_THAT(result.out, Not(HasSubstr("mended")));
  EXPECT_EQ(sql("SELECT outbox.cancel('held') ->> 'state'"), "cancelled");
}

// The publisher is a cluster of its own, which gets the outbox without its roles. The subscriber is the
// shared one.
TEST_F(Copied, ASubscriberSendsNothingUntilItIsSwitchedOverTo) {
  const os::TempDir folder;
  const sandbox::Postgres publisher(folder.path(), {{"fsync", "off"}, {"wal_level", "logical"}});
  dump({"-Fc"});
  run_client("pg_restore", {"--dbname", publisher.url(), file("dump")});
  ASSERT_THAT(outbox_on("migrate", publisher.url()).out, HasSubstr("a role is missing"));
  store::Connection source(publisher.url());
  source.script("CREATE PUBLICATION feed FOR ALL TABLES");

  const Database copy(Database::kEmpty);
  run_client("pg_restore", {"--schema-only", "--dbname", copy.url("postgres"), file("dump")});
  store::Connection admin = copy.connect("postgres");
  admin.script(
      fmt::format("CREATE SUBSCRIPTION mirror CONNECTION {} PUBLICATION feed", admin.quote(publisher.url())));
  source.script("SELECT outbox.pause(); SELECT outbox.resume(); SELECT outbox.remember('last', '1')");
  ASSERT_TRUE(eventually([&] {
    return admin.text(
               "SELECT bool_and(srsubstate IN ('r', 's')) AND EXISTS (TABLE outbox_private.memo) "
               "FROM pg_subscription_rel") == "t";
  }));

  const std::string cause = "the subscription mirror writes into";
  EXPECT_THAT(outbox_on("check", copy.url("dispatcher")).out, HasSubstr(cause));
  EXPECT_THAT(outbox_on("migrate", copy.url()).err, HasSubstr(cause));
  {
    Daemon early({"run", "--config", config_path(), "--database", copy.url("dispatcher")});
    ASSERT_TRUE(early.wait_for_output(cause));
    admin.script("DROP SUBSCRIPTION mirror");
    ASSERT_TRUE(early.wait_for_output("a sequence is behind its table"));
  }
  EXPECT_THAT(outbox_on("migrate", copy.url()).out, HasSubstr("action_id_seq"));
  expect_it_carries_on(copy.url(), copy.url("dispatcher"), copy.url("alice"));
}

}  // namespace
}  // namespace outbox::test
