// Restores by PostgreSQL's own pg_dump and pg_restore.
#include <filesystem>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::UnorderedElementsAre;

// After the dump, "held" and "new" are sent, and "cancelled" is cancelled.
class Dump : public EngineTest {
 protected:
  void SetUp() override {
    daemon = start_with();
    enqueue("held", "api", {}, ", not_before => now() + '1 hour'");
    enqueue("cancelled", "api", {}, ", not_before => now() + '1 hour'");
    ASSERT_EQ(run_tool("pg_dump", database(), {"--format=custom", "--file"}).err, "");
    sql("SELECT outbox.cancel('cancelled')");
    sql("UPDATE forced_action SET not_before = NULL, release_at = now(), armed_at = now()");
    enqueue("new", "api");
    ASSERT_TRUE(reaches("held", "sent"));
    ASSERT_TRUE(reaches("new", "sent"));
  }

  void expect_quarantine() {
    ASSERT_TRUE(reaches("cancelled", "needs_approval"));
    EXPECT_EQ(sql("SELECT jsonb_array_length(outbox.status() -> 'paused')"), "1");
    sql("SELECT outbox.resume()");
    flush();
    EXPECT_THAT(arrivals.order(), UnorderedElementsAre("held", "new", "flush-1"));
  }

  std::unique_ptr<Daemon> daemon;
};

TEST_F(Dump, LoadedUnderADispatcherAndItsStandbyIsPutRightByTheJournal) {
  const auto standby = start("standing by");
  ASSERT_EQ(run_tool("pg_restore", database(), {"--clean", "--if-exists"}).err, "");
  expect_quarantine();
  EXPECT_EQ(action("held")["state"], "sent");
  EXPECT_EQ(enqueue("new", "api")["outcome"], "duplicate");
  EXPECT_TRUE(daemon->running() && standby->running());
}

TEST_F(Dump, LoadedWithoutAJournalSendsNothingUnapproved) {
  daemon.reset();
  std::filesystem::remove_all(state_dir());
  ASSERT_EQ(run_tool("pg_restore", database(), {"--clean", "--if-exists"}).err, "");
  daemon = start();
  expect_quarantine();
  EXPECT_EQ(action("held")["state"], "needs_approval");
}

TEST_F(Dump, IsLeftAloneUntilItIsLoaded) {
  daemon.reset();
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  sql("DROP FUNCTION force_action");
  ASSERT_EQ(run_tool("pg_restore", database(), {"--section=pre-data", "--section=data"}).err, "");
  daemon = start("still being restored");
  EXPECT_THAT(run_outbox({"migrate", "--database", database().url()}).err,
              testing::HasSubstr("still being restored"));
  ASSERT_EQ(run_tool("pg_restore", database(), {"--section=post-data"}).err, "");
  expect_quarantine();
}

TEST_F(Dump, LoadedIntoANewDatabaseIsPutRightByTheJournal) {
  daemon.reset();
  const Database fresh(Database::kEmpty);
  ASSERT_EQ(run_tool("pg_restore", fresh, {}).err, "");
  Daemon moved({"run", "--config", config_path(), "--database", fresh.url("dispatcher")});
  ASSERT_TRUE(moved.wait_for_output("active"));
  EXPECT_EQ(fresh.connect().text("SELECT string_agg(state, ' ' ORDER BY key) FROM outbox.actions"),
            "needs_approval sent sent");
}

// The control row that `outbox migrate` made stays, as the dump's own clashes with it.
TEST_F(Dump, LoadedIntoAMigratedDatabaseIsNoticed) {
  daemon.reset();
  Rig other;
  run_tool("pg_restore", other.database(), {"--data-only", "--disable-triggers"});
  other.configure(http_toml("api"));
  const auto second = other.start();
  EXPECT_EQ(other.action("held")["state"], "needs_approval");
}

// `outbox setup` leaves a dispatcher running on the new outbox.
TEST_F(Dump, LoadedUnderAnotherOutboxsDispatcherIsNoticed) {
  daemon.reset();
  Rig other;
  other.configure(http_toml("api"));
  const auto second = other.start();
  run_tool("pg_restore", other.database(), {"--data-only"});
  EXPECT_TRUE(other.reaches("held", "needs_approval"));
  other.sql("SELECT outbox.resume()");
  other.enqueue("next", "api");
  EXPECT_TRUE(other.reaches("next", "sent"));
}

// The control row stays, and there is no journal to tell.
class DumpIntoEmptiedTables : public Dump, public testing::WithParamInterface<const char*> {};

TEST_P(DumpIntoEmptiedTables, PausesAndSendsNoRowThatArrivesAfterTheQuarantine) {
  daemon.reset();
  std::filesystem::remove_all(state_dir());
  std::string script;
  for (const char* table : {"action", "revision", "queue", "archive", "attempt"})
    script += fmt::format("{} outbox_private.{};", GetParam(), table);
  database().connect("postgres").script(script);
  daemon = start("gone back in time");
  sql("SELECT outbox.resume()");
  const std::vector<std::string> rest{"--data-only", "--table=action", "--table=revision", "--table=queue"};
  ASSERT_EQ(run_tool("pg_restore", database(), rest).err, "");
  sql("UPDATE forced_action SET not_before = NULL, release_at = now(), armed_at = now()");
  ASSERT_TRUE(reaches("held", "needs_approval"));
  ASSERT_TRUE(reaches("cancelled", "needs_approval"));
  EXPECT_THAT(arrivals.order(), UnorderedElementsAre("held", "new"));
}

INSTANTIATE_TEST_SUITE_P(Ways, DumpIntoEmptiedTables,
                         testing::Values("TRUNCATE", "DELETE FROM",
                                         "SET session_replication_role = replica; TRUNCATE"));

TEST_F(Dump, ADeleteThatRemovesNothingIsNoRestore) {
  sql("DELETE FROM outbox_private.action WHERE false");
  flush();
  EXPECT_EQ(sql("SELECT outbox.status() -> 'paused'"), "[]");
}

TEST_F(Dump, AQueueWithoutItsActionsIsDamage) {
  daemon.reset();
  sql("DELETE FROM outbox_private.action WHERE key <> 'new'");
  sql("DELETE FROM outbox_private.archive WHERE key <> 'new'");
  ASSERT_EQ(run_tool("pg_restore", database(), {"--data-only", "--table=queue"}).err, "");
  daemon = start("a table has lost its rows: outbox_private.action");
  EXPECT_EQ(run_outbox({"migrate", "--database", database().url()}).status, 1);
}

// Every other table clashes and stays, but the rows of `queue` have moved on, so the dump's are loaded.
class DumpOverItsOwnOutbox : public Dump {
 protected:
  void load_queue() {
    ASSERT_EQ(run_tool("pg_restore", database(), {"--data-only", "--table=queue"}).err, "");
    sql("UPDATE outbox_private.queue SET release_at = now(), armed_at = now(), waits_for = 'sender'");
  }

  void expect_nothing_revived() {
    ASSERT_TRUE(daemon->wait_for_output("a dump was loaded over its rows"));
    sql("SELECT outbox.resume()");
    flush();
    EXPECT_EQ(action("held")["state"], "sent");
    EXPECT_EQ(action("cancelled")["state"], "cancelled");
    EXPECT_THAT(arrivals.order(), UnorderedElementsAre("held", "new", "flush-1"));
  }
};

TEST_F(DumpOverItsOwnOutbox, RevivesNothingAtTheNextStart) {
  daemon.reset();
  load_queue();
  daemon = start();
  expect_nothing_revived();
}

TEST_F(DumpOverItsOwnOutbox, RevivesNothingUnderADispatcher) {
  load_queue();
  expect_nothing_revived();
}

TEST_F(Dump, ANewOutboxInPlaceOfTheOldOneIsPaused) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  ASSERT_TRUE(daemon->wait_for_output("no outbox yet"));
  ASSERT_EQ(run_outbox({"migrate", "--database", database().url()}).status, 0);
  ASSERT_TRUE(daemon->wait_for_output("a new outbox has replaced"));
  EXPECT_EQ(sql("SELECT jsonb_array_length(outbox.status() -> 'paused')"), "1");
}

TEST_F(Dump, AnEnqueueThatWasOpenDuringTheQuarantineIsFlaggedWhileSendingIsPaused) {
  store::Connection agent = database().connect("alice");
  agent.script("BEGIN; SELECT outbox.enqueue('open', 'api', '{\"body\": {\"key\": \"open\"}}')");
  sql("SELECT outbox_private.notice_restore('a test')");
  ASSERT_TRUE(daemon->wait_for_output("gone back in time"));
  agent.script("COMMIT");
  EXPECT_TRUE(reaches("open", "needs_approval"));
}

// `pg_restore --jobs` loads the tables in any order, and may set the sequences before it has loaded them all.
class DumpInParts : public Dump {
 protected:
  void SetUp() override {
    Dump::SetUp();
    daemon.reset();
    other.configure(http_toml("api"));
    daemon = other.start();
    other.sql("SELECT setval('outbox_private.action_id_seq', 100)");
    // With rows of its own in each table, no table looks lost.
    for (const char* key : {"own", "own-cancelled"})
      other.enqueue(key, "api", {}, ", not_before => now() + '1 hour'");
    other.sql("SELECT outbox.cancel('own-cancelled')");
    load({"--table=action", "--table=revision"});
  }

  void load(std::vector<std::string> options) {
    options.emplace_back("--data-only");
    ASSERT_EQ(run_tool("pg_restore", other.database(), options).err, "");
  }

  void expect_handed_to_a_person() {
    other.sql(
        "UPDATE forced_action SET not_before = NULL, release_at = now(), armed_at = now() WHERE id < 100");
    ASSERT_TRUE(other.reaches("held", "needs_approval"));
    ASSERT_TRUE(other.reaches("cancelled", "needs_approval"));
    other.sql("SELECT outbox.approve('cancelled')");
    ASSERT_TRUE(other.reaches("cancelled", "sent"));
    EXPECT_THAT(arrivals.order(), UnorderedElementsAre("held", "new", "cancelled"));
  }

  void TearDown() override { daemon.reset(); }

  Rig other;
};

TEST_F(DumpInParts, AQueueThatArrivesBeforeAnySignOfItsOriginIsNotSent) {
  load({"--table=queue"});
  expect_handed_to_a_person();
}

TEST_F(DumpInParts, ACallInFlightThatArrivesLateIsInDoubtAfterTheNextStart) {
  load({"--table=queue"});
  other.sql("UPDATE forced_action SET state = 'sending', attempts = 1 WHERE key = 'held'");
  daemon.reset();
  daemon = other.start();
  EXPECT_TRUE(other.reaches("held", "in_doubt"));
}

TEST_F(DumpInParts, AQueueThatArrivesAfterTheQuarantineIsNotSent) {
  load({"--table=origin"});
  ASSERT_TRUE(daemon->wait_for_output("gone back in time"));
  other.sql("SELECT outbox.resume()");
  load({"--table=queue"});
  expect_handed_to_a_person();
}

}  // namespace
}  // namespace outbox::test
