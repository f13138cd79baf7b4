#include <fmt/core.h>

#include <filesystem>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

// After the backup, "held" and "new" are sent, "lost" gets no reply, and "cancelled" is cancelled.
class Restore : public EngineTest {
 protected:
  void SetUp() override {
    respond = [](const std::string& key, int) { return sandbox::HttpReply{.drop = key == "lost"}; };
    daemon = start_with();
    sql("SELECT outbox.pause()");
    enqueue("held", "api");
    enqueue("cancelled", "api", {}, ", not_before => now() + '1 hour'");
    for (const char* table : kTables)
      sql(fmt::format("CREATE TABLE backup_{0} AS TABLE outbox_private.{0}", table));
    sql("SELECT outbox.resume(), outbox.cancel('cancelled')");
    enqueue("new", "api");
    enqueue("lost", "api");
    ASSERT_TRUE(gives("SELECT string_agg(state, ' ' ORDER BY key) FROM outbox.actions",
                      "cancelled sent in_doubt sent"));
  }

  // In place, as a snapshot of the disk would: cluster, timeline and tables all stay the same, and no trigger
  // fires.
  void restore() {
    std::string script =
        "LOCK outbox_private.control; ALTER TABLE outbox_private.action DISABLE TRIGGER USER;";
    for (const char* table : kTables) {
      script += fmt::format(
          "DELETE FROM outbox_private.{0}; INSERT INTO outbox_private.{0} "
          "OVERRIDING SYSTEM VALUE TABLE backup_{0};",
          table);
    }
    database().connect().script(script + "ALTER TABLE outbox_private.action ENABLE TRIGGER USER");
  }

  void stop() {
    daemon->signal(SIGTERM);
    ASSERT_EQ(daemon->wait(), 0);
  }

  void expect_journal_written_back() {
    ASSERT_TRUE(daemon->wait_for_output("gone back in time"));
    ASSERT_TRUE(reaches("cancelled", "needs_approval"));
    EXPECT_THAT(action("cancelled")["flags"].dump(), HasSubstr("may already have been sent or cancelled"));
    EXPECT_EQ(action("held")["state"], "sent");
    EXPECT_EQ(action("lost")["state"], "in_doubt");
    EXPECT_EQ(enqueue("new", "api")["outcome"], "duplicate");
    EXPECT_EQ(action("new")["state"], "sent");
    EXPECT_THAT(sql("SELECT outbox.status() -> 'paused'"), HasSubstr("against its receiver"));
    sql("SELECT outbox.resume()");
    flush();
    EXPECT_THAT(arrivals.order(), UnorderedElementsAre("held", "new", "lost", "flush-1"));
  }

  static constexpr std::array kTables{"control", "action",   "queue",  "archive",
                                      "retry",   "revision", "attempt"};
  std::unique_ptr<Daemon> daemon;
};

TEST_F(Restore, IsNoticedByTheJournalAndOnlyOnce) {
  stop();
  restore();
  daemon = start();
  expect_journal_written_back();
  EXPECT_EQ(run_outbox({"show", "lost", "--database", database().url()}).status, 0);
  sql("SELECT outbox.resolve('lost', 'sent')");
  stop();
  daemon = start();
  flush();
}

TEST_F(Restore, IsNoticedUnderARunningDispatcher) {
  ASSERT_TRUE(gives("SELECT c.beat > b.beat FROM outbox_private.control c, backup_control b", "t"));
  restore();
  expect_journal_written_back();
}

TEST_F(Restore, IsNoticedWhenTheSendsAreLongSettled) {
  stop();
  daemon = start();
  stop();
  restore();
  daemon = start();
  expect_journal_written_back();
}

TEST_F(Restore, IsNoticedByAStandbyOnAnotherMachine) {
  ASSERT_TRUE(gives("SELECT c.beat > b.beat FROM outbox_private.control c, backup_control b", "t"));
  Rig elsewhere;
  elsewhere.configure(http_toml("api"));
  Daemon standby({"run", "--config", elsewhere.config_path(), "--database", database().url("dispatcher")});
  ASSERT_TRUE(standby.wait_for_output("standing by"));
  standby.signal(SIGSTOP);
  stop();
  restore();
  standby.signal(SIGCONT);
  ASSERT_TRUE(standby.wait_for_output("active as"));
  EXPECT_EQ(action("held")["state"], "needs_approval");
}

TEST_F(Restore, WithoutAJournalIsNoticedByItsWhereabouts) {
  stop();
  restore();
  std::filesystem::remove_all(state_dir());
  sql(R"(UPDATE outbox_private.control SET cluster_identity = cluster_identity || '{"cluster": "1"}')");
  daemon = start();
  sql("SELECT outbox.resume()");
  flush();
  EXPECT_EQ(action("held")["state"], "needs_approval");
  EXPECT_EQ(arrivals.count("held"), 1);
}

TEST_F(Restore, AFailoverPausesUnlessReplicationIsSynchronous) {
  const auto fail_over = [&](const std::string& setting) {
    stop();
    sql(R"(UPDATE outbox_private.control SET cluster_identity = cluster_identity || '{"timeline": "0"}')");
    configure("[database]\nafter_failover = \"" + setting + "\"\n" + http_toml("api"));
    daemon = start();
    return sql("SELECT jsonb_array_length(outbox.status() -> 'paused')");
  };
  EXPECT_EQ(fail_over("continue"), "0");
  EXPECT_EQ(fail_over("pause"), "1");
}

TEST_F(Restore, AnotherOutboxsJournalIsNeverReplayed) {
  stop();
  Rig other;
  other.configure(http_toml("api"));
  std::filesystem::copy(state_dir(), other.state_dir(), std::filesystem::copy_options::recursive);
  const auto second = other.start();
  EXPECT_EQ(other.enqueue("new", "api")["outcome"], "queued");
  EXPECT_TRUE(other.reaches("new", "sent"));
}

}  // namespace
}  // namespace outbox::test
