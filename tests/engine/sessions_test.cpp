// The dispatcher runs wherever its connection keeps one session, and nowhere else.
#include "fixture.h"
#include "proxies.h"
#include "store/dispatch.h"
#include "store/pooler.h"
#include "support/due.h"

namespace outbox::test {
namespace {

class Sessions : public EngineTest {
 protected:
  void SetUp() override { configure(http_toml("api")); }

  std::string url_at(int port) { return with_port(database().url("dispatcher"), Database::server(), port); }

  bool seems_pooled(int port) {
    store::Connection connection(url_at(port));
    return store::is_pooled(connection, url_at(port));
  }

  void expect_refusal(int port) {
    const auto refused = run_outbox({"run", "--config", config_path(), "--database", url_at(port)});
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, testing::HasSubstr("transaction or statement mode"));
    const auto checked = run_outbox({"check", "--database", url_at(port)});
    EXPECT_EQ(checked.status, 1);
    EXPECT_THAT(checked.out, testing::HasSubstr("failed   pooler: "));
  }

  // Runs a dispatcher until it has sent `key`, and then ends it with that signal.
  void expect_send(int port, const std::string& key, int signal = SIGKILL) {
    Daemon daemon({"run", "--config", config_path(), "--database", url_at(port)});
    ASSERT_TRUE(daemon.wait_for_output("active as"));
    enqueue(key, "api");
    ASSERT_TRUE(reaches(key, "sent"));
    EXPECT_EQ(arrivals.count(key), 1);
    daemon.signal(signal);
    daemon.wait();
  }

  // Leaves that many idle sessions in the pool.
  void warm_up(int port, int sessions) {
    std::vector<store::Connection> clients;
    for (int n = 0; n < sessions; ++n) clients.emplace_back(url_at(port)).script("BEGIN");
    for (store::Connection& client : clients) client.script("COMMIT");
  }
};

TEST_F(Sessions, AOneToOneProxyWithAMadeUpProcessIdRuns) {
  const OneToOneProxy proxy(Database::server().port());
  store::Connection connection(url_at(proxy.port()));
  ASSERT_NE(connection.text("SELECT pg_backend_pid()"), std::to_string(connection.announced_pid()));
  expect_send(proxy.port(), "a");
  const auto checked = run_outbox({"check", "--database", url_at(proxy.port())});
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.out, testing::Not(testing::HasSubstr("pooler")));
}

TEST_F(Sessions, AnIdlePoolerIsRefusedInTransactionAndStatementMode) {
  for (const std::string mode : {"transaction", "statement"}) {
    for (const std::string size : {"1", "20"}) {
      SCOPED_TRACE(mode + " " + size);
      const Bouncer bouncer(Database::server(), "pool_mode = " + mode + "\ndefault_pool_size = " + size);
      expect_refusal(bouncer.port());
    }
  }
  EXPECT_EQ(sql("SELECT epoch FROM outbox_private.control"), "0");
}

TEST_F(Sessions, APoolerIsToldHoweverItPicksAndResetsSessions) {
  for (const std::string habit :
       {"", "server_round_robin = 1", "server_reset_query_always = 1", "server_lifetime = 0"}) {
    const Bouncer bouncer(Database::server(), "pool_mode = transaction\n" + habit);
    warm_up(bouncer.port(), 3);
    EXPECT_TRUE(seems_pooled(bouncer.port())) << habit;
    EXPECT_TRUE(seems_pooled(OneToOneProxy(bouncer.port()).port())) << habit;
  }
}

TEST_F(Sessions, APoolerInSessionModeRunsEvenWithOneSessionThatItNeverResets) {
  const Bouncer bouncer(Database::server(),
                        "pool_mode = session\ndefault_pool_size = 1\nserver_reset_query =");
  expect_send(bouncer.port(), "a", SIGTERM);
  expect_send(bouncer.port(), "b", SIGTERM);
}

TEST_F(Sessions, APoolerInSessionModeFreesADeadDispatchersLock) {
  const Bouncer bouncer(Database::server(), "pool_mode = session");
  expect_send(bouncer.port(), "a");
  ASSERT_TRUE(gives("SELECT outbox_private.dispatcher_connected()", "f"));
  expect_send(bouncer.port(), "b");
}

TEST_F(Sessions, ALimitOnConnectionsIsNoPooler) {
  Database::server().create_login("only_once", "CONNECTION LIMIT 1");
  const OneToOneProxy proxy(Database::server().port());
  const std::string url = with_port(database().url("only_once"), Database::server(), proxy.port());
  store::Connection connection(url);
  EXPECT_FALSE(store::is_pooled(connection, url));
}

// As if the pooler had gone unnoticed.
TEST_F(Sessions, TheGatePassesNothingInAnotherSessionOrForAnotherClientOfTheSame) {
  const Bouncer bouncer(Database::server(), "pool_mode = transaction");
  const Destination api{.name = "api", .kind = "http", .hold = 0s, .description = {.shape = Json::object()}};
  store::Connection first(url_at(bouncer.port()));
  store::Connection second(url_at(bouncer.port()));
  const store::LeaderLease ousted = store::take_over(first, {"test", published({api})}).value();
  store::LeaderLease lease = store::take_over(second, {"test", published({api})}).value();
  const std::string session = second.text("SELECT pg_backend_pid()");
  enqueue("a", "api");
  const auto due = tick_and_read(second, lease, "api");
  ASSERT_EQ(due.size(), 1);
  const store::PassRequest request{
      .action = due[0].action, .ticket = "t", .provider_key = due[0].provider_key};
  const auto passes = [&](store::Connection& client, const store::LeaderLease& held) {
    return !store::commit_batch(client, held, {}, {&request}).passed.empty();
  };

  ASSERT_EQ(first.text("SELECT pg_backend_pid()"), session);
  EXPECT_FALSE(passes(first, ousted));
  first.transaction([&] {
    ASSERT_NE(second.text("SELECT pg_backend_pid()"), session);
    EXPECT_FALSE(passes(second, lease));
  });
  ASSERT_EQ(second.text("SELECT pg_backend_pid()"), session);
  EXPECT_TRUE(passes(second, lease));
  EXPECT_FALSE(passes(second, lease));
}

}  // namespace
}  // namespace outbox::test
