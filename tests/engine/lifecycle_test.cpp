#include "fixture.h"
#include "support/notify_socket.h"

namespace outbox::test {
namespace {

using Lifecycle = EngineTest;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Lifecycle, AStopFinishesTheCallInFlightAndStartsNoOther) {
  answer_slow_keys_late();
  const auto daemon = start_with();
  enqueue("slow", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  daemon->signal(SIGTERM);
  ASSERT_TRUE(daemon->wait_for_output("stopping"));
  enqueue("next", "api", std::nullopt, ", not_before => now()");  // so that a survey has to arm it
  ASSERT_TRUE(gives("SELECT armed_at IS NOT NULL FROM outbox_private.full_action WHERE key = 'next'", "t"));
  latch.open();
  EXPECT_EQ(daemon->wait(), 0);
  EXPECT_EQ(action("slow")["state"], "sent");
  EXPECT_EQ(action("next")["state"], "held");
  EXPECT_THAT(arrivals.order(), ElementsAre("slow"));
}

TEST_F(Lifecycle, ACrashPutsOnlyTheCallInFlightInDoubt) {
  answer_slow_keys_late();
  auto daemon = start_with("concurrency = 1");
  enqueue("slow", "api");
  enqueue("next", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  daemon->signal(SIGKILL);
  daemon = start();
  EXPECT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_TRUE(reaches("next", "sent"));
  EXPECT_THAT(arrivals.order(), ElementsAre("slow", "next"));
}

TEST_F(Lifecycle, AStandbyTakesOverWhenTheActiveOneStops) {
  const auto first = start_with();
  const auto second = start("standing by");
  flush();
  EXPECT_THAT(second->output(), testing::Not(HasSubstr("sent")));
  first->signal(SIGINT);
  EXPECT_EQ(first->wait(), 0);
  flush();
  EXPECT_TRUE(second->wait_for_output("sent: flush-2"));
}

TEST_F(Lifecycle, ALateDeliveryFromAFrozenDispatcherEndsTheDoubt) {
  answer_slow_keys_late();
  const auto first = start_with();
  const auto second = start("standing by");
  enqueue("slow", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  first->signal(SIGSTOP);
  ASSERT_TRUE(gives(
      "UPDATE outbox_private.control SET heartbeat_at = now() - interval '1 min' RETURNING epoch > 1", "t"));
  ASSERT_TRUE(reaches("slow", "in_doubt"));
  latch.open();
  first->signal(SIGCONT);
  EXPECT_TRUE(reaches("slow", "sent"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(Lifecycle, AnOutcomeOutlivesItsConnection) {
  answer_slow_keys_late();
  const auto daemon = start_with();
  enqueue("slow", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  database()
      .connect("postgres")
      .query("SELECT pg_terminate_backend($1)", {sql("SELECT backend_pid FROM outbox_private.control")});
  ASSERT_TRUE(daemon->wait_for_output("epoch 2"));
  flush();
  EXPECT_EQ(action("slow")["state"], "sending");
  latch.open();
  EXPECT_TRUE(reaches("slow", "sent"));
  EXPECT_EQ(arrivals.count("slow"), 1);
}

TEST_F(Lifecycle, RefusesToStartWithoutItsRoleOrSchema) {
  configure(http_toml("api"));
  const auto as_agent = run_outbox({"run", "--config", config_path(), "--database", database().url("alice")});
  EXPECT_EQ(as_agent.status, 1);
  EXPECT_THAT(as_agent.err, HasSubstr("outbox_dispatcher"));
  const Database empty(Database::kEmpty);
  const auto unmigrated = run_outbox({"run", "--config", config_path(), "--database", empty.url()});
  EXPECT_EQ(unmigrated.status, 1);
  EXPECT_THAT(unmigrated.err, HasSubstr("outbox migrate"));
}

TEST_F(Lifecycle, KeepsSystemdInformed) {
  const NotifySocket systemd;
  configure(http_toml("api"));
  const auto daemon = start("", {.env = {{"NOTIFY_SOCKET", systemd.path()}}});
  EXPECT_TRUE(systemd.hears("READY=1\nSTATUS=active"));
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));
  daemon->signal(SIGTERM);
  EXPECT_TRUE(systemd.hears("STOPPING=1"));
}

}  // namespace
}  // namespace outbox::test
