// Noticing a step of the database's clock and moving the deadlines, whatever else is going on.
#include <atomic>
#include <csignal>

#include "clock_fixture.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;

class Watching : public ClockTestBothWays {
 protected:
  void SetUp() override {
    configure(http_toml("api", "idempotency = { field = 'token', window = '24h' }") +
              http_toml("slow", "hold = '1h'"));
  }

  // Starts a dispatcher, and a window of an hour.
  std::unique_ptr<Daemon> start_with_window() {
    auto daemon = start();
    began = now();
    enqueue("waiting", "slow");
    flush();
    return daemon;
  }

  void expect_window_whole(const std::string& key = "waiting") {
    flush();
    EXPECT_EQ(arrivals.count(key), 0);
    expect_running(seconds_left(key), 1h, began);
  }

  std::string takeovers() { return sql("SELECT count(*) FROM outbox.events WHERE type = 'took_over'"); }

  void wait_for_heartbeat() {
    const std::string heartbeat = "SELECT outbox.status() #>> '{dispatcher, heartbeat_at}'";
    const std::string before = sql(heartbeat);
    ASSERT_TRUE(eventually([&] { return sql(heartbeat) != before; }));
  }

  // The next dispatcher knows no more than it would on another machine, or after a reboot. No public
  // interface can bring that about.
  void forget_the_boot() { sql("UPDATE outbox_private.control SET clock_origin = NULL"); }

  Moment began;
};
INSTANTIATE_TEST_SUITE_P(Clock, Watching, Watching::steps(), Watching::name_of);

TEST_P(Watching, AStandbyLeavesALiveDispatcherAlone) {
  const auto active = start_with_window();
  const auto standby = start("standing by");
  // The standby looks several times before the active one can.
  active->signal(SIGSTOP);
  clock.step(GetParam());
  EXPECT_FALSE(eventually([&] { return takeovers() != "1"; }, 2s));
  active->signal(SIGCONT);
  expect_window_whole();
  EXPECT_EQ(takeovers(), "1");

  active->signal(SIGKILL);
  expect_window_whole();
}

TEST_P(Watching, AStandbyReplacesAFrozenDispatcher) {
  const auto active = start_with_window();
  const auto standby = start("standing by");
  active->signal(SIGSTOP);
  clock.step(GetParam());
  expect_window_whole();
  active->signal(SIGCONT);
  ASSERT_TRUE(active->wait_for_output("standing by"));
  expect_window_whole();
}

TEST_P(Watching, ASuccessorFindsAStepThatCameWhileNoDispatcherRan) {
  start_with_window().reset();
  enqueue("postponed", "slow");
  sql("SELECT outbox.hold('postponed', duration => '3h', editing => true)");
  clock.step(GetParam());
  enqueue("meanwhile", "slow");
  const auto successor = start();
  expect_window_whole();
  expect_window_whole("meanwhile");
  expect_running(seconds_left("postponed"), 3h, began);
}

TEST_P(Watching, AStepIsFoundAfterARestartOfTheDatabase) {
  const auto daemon = start_with_window();
  Database::server().stop();
  clock.step(GetParam());
  Database::server().start();
  expect_window_whole();
}

TEST_P(Watching, StepsInQuickSuccessionAddUp) {
  const auto daemon = start_with_window();
  for (const Duration by : {GetParam(), GetParam() / 2, -GetParam(), GetParam() / 3}) step_and_wait(by);
  for (int count = 0; count < 30; ++count) {
    clock.step(GetParam() / 7);
    enqueue("busy-" + std::to_string(count), "api");
  }
  expect_window_whole();
  for (int count = 0; count < 30 && !HasFailure(); ++count)
    expect_one_call_from("busy-" + std::to_string(count), began);
}

TEST_P(Watching, StepsTooSmallToNoticeAreNoticedTogether) {
  const auto daemon = start_with_window();
  for (int count = 0; count < 15; ++count) {
    clock.step(GetParam() > 0ms ? 200ms : -200ms);
    const Moment stepped = now();
    while (now() < stepped + 300ms) flush();
  }
  wait_for_heartbeat();
  EXPECT_NEAR(std::stod(sql("SELECT coalesce(sum((detail -> 'seconds')::numeric), 0) FROM outbox.events")),
              clock.offset() / 1.0s, kError / 1.0s);
}

TEST_P(Watching, EveryActionOfABacklogMovesOnce) {
  const auto daemon = start_with_window();
  database().connect("alice").query(
      "SELECT count(outbox.enqueue('many-' || n, 'slow', '{}')) FROM generate_series(1, 2500) n");
  clock.step(GetParam());
  expect_window_whole();
  for (const char* end : {"min", "max"}) {
    const std::string release =
        sql(std::string("SELECT ") + end + "(release_at) FROM outbox.actions WHERE destination = 'slow'");
    expect_running(seconds_until(release), 1h, began);
  }
}

TEST_P(Watching, AnOpenTransactionHoldsUpNothingAndLosesNoWindow) {
  const auto daemon = start_with_window();
  auto agent = database().connect("alice");
  agent.script(
      "BEGIN; SELECT outbox.enqueue('uncommitted', 'slow', '{}'), outbox.enqueue('at-once', 'api', '{}')");
  auto other = database().connect("alice");
  other.script("BEGIN; SELECT outbox.cancel('waiting')");
  step_and_wait(GetParam());
  step_and_wait(GetParam() / 2);
  other.script("ROLLBACK");
  agent.script("COMMIT");
  ASSERT_TRUE(reaches("at-once", "sent"));
  expect_window_whole();
  expect_window_whole("uncommitted");
}

TEST_F(Watching, AFrozenDispatcherSeesNoStep) {
  const auto daemon = start_with_window();
  for (int count = 0; count < 3; ++count) {
    daemon->signal(SIGSTOP);
    EXPECT_FALSE(eventually([&] { return steps_logged() != "0"; }, 1200ms));
    daemon->signal(SIGCONT);
    flush();
  }
  EXPECT_EQ(steps_logged(), "0");
}

// For all that the successor can tell, the machine was paused and the provider has forgotten the key.
TEST_F(Watching, AStepThatNobodyWitnessedLengthensNoKeyWindow) {
  reply = [](const std::string&, int) { return HttpReply{.status = 500}; };
  auto daemon = start();
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "retrying"));
  daemon.reset();
  const std::string attempts = "SELECT count(*) FROM outbox.attempts";
  ASSERT_TRUE(gives("SELECT outbox.status() #> '{dispatcher, alive}'", "false"));
  const std::string before = sql(attempts);
  clock.step(48h);
  daemon = start();
  ASSERT_TRUE(reaches("a", "in_doubt"));
  EXPECT_EQ(sql(attempts), before);
}

TEST_F(Watching, AfterARebootACallSettlesAfresh) {
  const sandbox::HttpReceiver books([](const sandbox::HttpRequest&) { return HttpReply{.status = 404}; });
  reply = [](const std::string&, int count) { return HttpReply{.drop = count == 1}; };
  configure(
      http_toml("api", "timeout = '1s'\nlookup = { url = '" + books.url() + "/{key}', settle = '1s' }"));
  auto daemon = start();
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "retrying"));
  daemon.reset();
  forget_the_boot();
  clock.step(2h);
  const Moment restarted = now();
  daemon = start();
  ASSERT_TRUE(reaches("a", "sent"));
  EXPECT_GE(times("a").at(1) - restarted, 8s - kError);
}

TEST_F(Watching, AfterARebootAHeartbeatInTheFutureShowsAStepBackwards) {
  reply = [](const std::string& key, int) { return HttpReply{.status = key == "a" ? 500 : 200}; };
  auto daemon = start_with_window();
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "retrying"));
  daemon.reset();
  forget_the_boot();
  clock.step(-48h);
  daemon = start();
  EXPECT_TRUE(reaches("a", "in_doubt"));
  // The time without a dispatcher can't be known, and doesn't count.
  EXPECT_LT(seconds_left("waiting"), (1h + kError + (now() - began)) / 1.0s);
  EXPECT_GT(seconds_left("waiting"), (1h - kError - (now() - began)) / 1.0s);
}

}  // namespace
}  // namespace outbox::test
