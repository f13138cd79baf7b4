#include <sys/resource.h>

#include <filesystem>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class Outage : public EngineTest {
 protected:
  ~Outage() override {
    if (!Database::server().running()) Database::server().start();
  }

  void start_slow_call(const std::string& settings = "") {
    respond = [this](const std::string& key, int) {
      if (key == "slow") latch.wait();
      return sandbox::HttpReply{.body = R"({"id": 7})"};
    };
    daemon = start_with(settings);
    enqueue("slow", "api");
    ASSERT_TRUE(arrivals.wait_for("slow"));
  }

  std::string journal_text() const {
    std::string text;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(state_dir())) {
      if (entry.path().extension() == ".log") text += os::read_file(entry.path(), 1U << 24U);
    }
    return text;
  }

  void expect_sent_once() {
    ASSERT_TRUE(reaches("slow", "sent"));
    EXPECT_EQ(action("slow")["result"]["body"]["id"], 7);
    flush();
    EXPECT_EQ(arrivals.count("slow"), 1);
  }

  // Kills the dispatcher after the gate's commit, but before it has heard of it.
  void kill_with_an_unused_pass() {
    daemon = start_with();
    auto owner = database().connect();
    owner.script(R"(
      CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS
        'BEGIN PERFORM pg_advisory_xact_lock_shared(7, 7); RETURN NEW; END';
      CREATE TRIGGER stall BEFORE INSERT ON outbox_private.attempt FOR EACH ROW EXECUTE FUNCTION public.stall();
      SELECT pg_advisory_lock(7, 7))");
    enqueue("a", "api");
    ASSERT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE objid = 7 AND NOT granted", "1"));
    daemon->signal(SIGKILL);
    daemon->wait();
    owner.script("SELECT pg_advisory_unlock(7, 7)");
    ASSERT_TRUE(reaches("a", "sending"));
  }

  std::unique_ptr<Daemon> daemon;
};

TEST_F(Outage, ACallThatOutlastsHeartbeatsKeepsItsDispatcher) {
  start_slow_call();
  const auto standby = start("standing by");
  ASSERT_TRUE(gives("SELECT beat > 2 FROM outbox_private.control", "t"));
  latch.open();
  expect_sent_once();
  EXPECT_EQ(sql("SELECT epoch FROM outbox_private.control"), "1");
}

TEST_F(Outage, ARestartInMidCallWithAStandbyCostsNothing) {
  start_slow_call();
  const auto standby = start("standing by");
  daemon->signal(SIGSTOP);  // so that the standby wins
  Database::server().crash();
  Database::server().start();
  ASSERT_TRUE(standby->wait_for_output("active"));
  daemon->signal(SIGCONT);
  latch.open();
  expect_sent_once();
}

TEST_F(Outage, AReplyThatCameWhileTheDatabaseWasDownSurvivesACrash) {
  start_slow_call();
  Database::server().crash();
  latch.open();
  ASSERT_TRUE(eventually([&] { return journal_text().find("delivered") != std::string::npos; }));
  daemon->signal(SIGKILL);
  daemon = start("can't connect");
  Database::server().start();
  expect_sent_once();
}

TEST_F(Outage, AStopWhileTheDatabaseIsDownLosesNothing) {
  start_slow_call();
  Database::server().stop();
  daemon->signal(SIGTERM);
  latch.open();
  EXPECT_EQ(daemon->wait(), 0);
  Database::server().start();
  daemon = start();
  expect_sent_once();
}

TEST_F(Outage, APassThatNeverLeftCostsNoDoubt) {
  kill_with_an_unused_pass();
  daemon = start();
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_EQ(arrivals.count("a"), 1);
}

TEST_F(Outage, ACopyOfTheJournalCannotVouchThatAPassNeverLeft) {
  kill_with_an_unused_pass();
  std::filesystem::rename(state_dir(), file("original"));
  std::filesystem::copy(file("original"), state_dir(), std::filesystem::copy_options::recursive);
  daemon = start();
  EXPECT_TRUE(reaches("a", "in_doubt"));
}

TEST_F(Outage, AFrozenServerProcessIsLeftBehind) {
  daemon = start_with();
  const pid_t backend = std::stoi(sql("SELECT backend_pid FROM outbox_private.control"));
  // Frozen while it waits for this lock, it holds none that others need.
  auto owner = database().connect();
  owner.script("BEGIN; LOCK outbox_private.wakeup");
  ASSERT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE NOT granted", "1"));
  ASSERT_EQ(kill(backend, SIGSTOP), 0);
  owner.script("ROLLBACK");
  enqueue("a", "api");
  EXPECT_TRUE(reaches("a", "sent"));
  kill(backend, SIGCONT);
  EXPECT_THAT(daemon->output(), HasSubstr("no answer from the database"));
}

TEST_F(Outage, AReadOnlyDatabaseSendsNothingUntilItCanRecordAgain) {
  configure(http_toml("api"));
  enqueue("a", "api");
  sql("ALTER DATABASE " + database().name() + " SET default_transaction_read_only = on");
  daemon = start("read-only");
  EXPECT_EQ(arrivals.count("a"), 0);
  sql("ALTER DATABASE " + database().name() + " RESET ALL");
  EXPECT_TRUE(reaches("a", "sent"));
}

TEST_F(Outage, AnUnwritableStateFolderStopsTheStart) {
  configure(http_toml("api"));
  enqueue("a", "api");
  os::write_file(state_dir(), "a file in the way");
  const auto result = run_outbox({"run", "--config", config_path(), "--database", database().url()});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr(state_dir()), HasSubstr("make state_dir writable")));
  EXPECT_EQ(arrivals.count("a"), 0);
}

TEST_F(Outage, AFullDiskIsReportedAndNeverSendsTwice) {
  respond = [](const std::string&, int) { return sandbox::HttpReply{.body = std::string(30000, 'x')}; };
  daemon = start_with();
  const rlimit small{.rlim_cur = 50000, .rlim_max = 50000};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_FSIZE, &small, nullptr), 0);
  sql("SELECT count(outbox.enqueue(n::text, 'api', jsonb_build_object('key', n::text))) FROM "
      "generate_series(1, 20) n");
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state = 'sent'", "20"));
  EXPECT_TRUE(daemon->wait_for_output("the journal can't be kept"));
  EXPECT_EQ(arrivals.order().size(), 20);
}

TEST_F(Outage, TheJournalHoldsKeysButNoPayload) {
  daemon = start_with();
  enqueue("a-key", "api", R"({"private": "words"})");
  ASSERT_TRUE(reaches("a-key", "sent"));
  EXPECT_THAT(journal_text(), testing::AllOf(HasSubstr("a-key"), testing::Not(HasSubstr("private"))));
}

}  // namespace
}  // namespace outbox::test
