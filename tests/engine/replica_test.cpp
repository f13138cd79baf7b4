// A synchronous replica that doesn't answer: the gate's commit is on the primary alone.
#include <future>

#include "fixture.h"

namespace outbox::test {
namespace {

class SilentReplica : public EngineTest {
 protected:
  ~SilentReplica() override { require_replica(""); }

  void require_replica(const std::string& name) {
    admin.script("ALTER SYSTEM SET synchronous_standby_names = '" + name + "'");
    admin.script("SELECT pg_reload_conf()");
  }

  // Holds the gate's statement until commits wait for the replica, and then lets it reach its own.
  void SetUp() override {
    daemon = start_with();
    admin.script(R"(
      CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS
        'BEGIN PERFORM pg_advisory_xact_lock_shared(8, 8); RETURN NEW; END';
      CREATE TRIGGER linger BEFORE INSERT ON outbox_private.attempt FOR EACH ROW EXECUTE FUNCTION public.linger();
      CREATE TABLE canary (); SELECT pg_advisory_lock(8, 8))");
    enqueue("a", "api");
    ASSERT_TRUE(gives("SELECT count(*) FROM pg_locks WHERE objid = 8 AND NOT granted", "1"));
    require_replica("absent");
    ASSERT_TRUE(eventually([&] { return commits_wait(); }));
    admin.script("SELECT pg_advisory_unlock(8, 8)");
    ASSERT_TRUE(eventually([&] { return admin.text(std::string("SELECT count(*)") + kWaiting) == "1"; }));
  }

  // The setting takes effect only once the checkpointer has read it. A cancelled commit is then unconfirmed.
  bool commits_wait() {
    auto canary = database().connect("postgres");
    const std::string pid = canary.text("SELECT pg_backend_pid()");
    auto commit = std::async(std::launch::async, [&] { canary.script("INSERT INTO canary DEFAULT VALUES"); });
    while (commit.wait_for(10ms) != std::future_status::ready) {
      admin.query(std::string("SELECT pg_cancel_backend(pid)") + kWaiting + " AND pid = " + pid);
    }
    try {
      commit.get();
      return false;
    } catch (const store::UnconfirmedCommit&) {
      return true;
    }
  }

  void expect_one_send_once_it_is_back() {
    EXPECT_EQ(arrivals.count("a"), 0);
    require_replica("");
    ASSERT_TRUE(reaches("a", "sent"));
    flush();
    EXPECT_EQ(arrivals.count("a"), 1);
  }

  static constexpr const char* kWaiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
  store::Connection admin = database().connect("postgres");
  std::unique_ptr<Daemon> daemon;
};

TEST_F(SilentReplica, ACancelledWaitIsNoPass) {
  admin.query(std::string("SELECT pg_cancel_backend(pid)") + kWaiting);
  ASSERT_TRUE(daemon->wait_for_output("didn't confirm a commit"));
  expect_one_send_once_it_is_back();
}

TEST_F(SilentReplica, AWaitThatHangsIsNoPass) {
  ASSERT_TRUE(daemon->wait_for_output("no answer from the database"));
  expect_one_send_once_it_is_back();
}

}  // namespace
}  // namespace outbox::test
