// The gate's SQL, called as a dispatcher calls it, with the world changed between the read and the pass.
#include "fixture.h"
#include "support/due.h"

namespace outbox::test {
namespace {

class GateSql : public EngineTest {
 protected:
  void SetUp() override {
    configure(http_toml("api"));
    store::prepare_for_dispatch(connection);
    lease = take_over();
    enqueue("a", "api");
    const auto due = tick_and_read(connection, lease, "api");
    ASSERT_EQ(due.size(), 1);
    request = {.action = due[0].action, .ticket = "t1", .provider_key = due[0].provider_key};
  }

  store::LeaderLease take_over() {
    const Destination api{
        .name = "api", .kind = "http", .hold = 0s, .description = {.shape = Json::object()}};
    return store::take_over(connection, {"test", published({api})}).value();
  }

  bool passes() { return !store::commit_batch(connection, lease, {}, {&request}).passed.empty(); }

  void report(Fact fact, const std::string& ticket, bool presumed = false) {
    store::Report report{
        .action = request.action, .ticket = ticket, .presumed = presumed, .outcome = {.fact = fact}};
    report.step = next_step(report.outcome, {}, {}, 0);
    store::commit_batch(connection, std::nullopt, {&report}, {});
  }

  store::Connection connection = database().connect("dispatcher");
  store::LeaderLease lease;
  store::PassRequest request;
};

TEST_F(GateSql, NothingIsJudgedWhileTheClockIsNotAsExpected) {
  const store::Micros offset = store::read_clock(connection).now - store::uptime();
  for (const store::Micros error : {1h, -1h}) {
    lease.clock = {offset + error - 1min, offset + error + 1min};
    EXPECT_FALSE(passes());
    EXPECT_TRUE(store::read_due(connection, {"api", 10, 1000}, {{"alice", {}}}, {}, lease.clock).empty());
    EXPECT_THROW(store::scheduler_tick(connection, lease), store::OffTime);
    EXPECT_THROW(store::latest_settled(connection, {.name = "api", .lookup = Lookup{}}, lease.clock),
                 store::OffTime);
    EXPECT_FALSE(store::take_over(connection, {.name = "test", .clock = lease.clock}));
  }
  lease.clock = {offset - 1min, offset + 1min};
  EXPECT_TRUE(passes());
}

TEST_F(GateSql, PassesOnce) {
  EXPECT_TRUE(passes());
  EXPECT_FALSE(passes());
  report(Fact::try_later, "t1");
  make_due("a");
  EXPECT_FALSE(passes());
}

// If the two differed, a step of the clock between them would leave the retry waiting for as long as the
// step.
TEST_F(GateSql, ARetrysDelayRunsFromTheTimeOfItsEvent) {
  ASSERT_TRUE(passes());
  const store::Report report{.action = request.action,
                             .ticket = "t1",
                             .outcome = {.fact = Fact::try_later},
                             .step = {.next = Next::retrying, .delay = 1min}};
  store::commit_batch(connection, std::nullopt, {&report}, {});
  EXPECT_EQ(sql("SELECT release_at - at FROM outbox.actions, outbox.events WHERE type = 'retrying'"),
            "00:01:00");
}

TEST_F(GateSql, RefusesAFormerEpoch) {
  EXPECT_EQ(take_over().epoch, lease.epoch + 1);
  EXPECT_FALSE(passes());
  EXPECT_EQ(store::scheduler_tick(connection, lease), std::nullopt);
}

TEST_F(GateSql, RefusesRowsThatWentBackInTimeSinceTheLastTick) {
  sql("UPDATE outbox_private.control SET beat = beat - 1");
  EXPECT_FALSE(passes());
}

class GateSqlAfter : public GateSql, public testing::WithParamInterface<const char*> {};

TEST_P(GateSqlAfter, Refuses) {
  database().connect().script(GetParam());
  store::scheduler_tick(connection, lease);
  EXPECT_FALSE(passes());
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.attempts"), "0");
}

INSTANTIATE_TEST_SUITE_P(
    AChange, GateSqlAfter,
    testing::Values("SELECT outbox.cancel('a')", R"(SELECT outbox.edit('a', '{"new":1}'))",
                    "SELECT outbox.hold('a')", "SELECT outbox.hold('a', now() + '1 hour')",
                    "SELECT outbox.cancel('a'); SELECT outbox.requeue('a')", "SELECT outbox.pause()",
                    "SELECT outbox.pause(destination => 'api')", "SELECT outbox.pause(agent => 'alice')",
                    "SELECT outbox_private.publish('[]')", "UPDATE forced_action SET expires_at = now()",
                    "UPDATE forced_action SET key = 'another with its id'"));

TEST_F(GateSql, AFailureBeforeTheGateDoesNotUndoACancel) {
  sql("SELECT outbox.cancel('a')");
  report(Fact::try_later, "");
  EXPECT_EQ(action("a")["state"], "cancelled");
}

TEST_F(GateSql, ALateReportReplacesAPresumption) {
  ASSERT_TRUE(passes());
  report(Fact::unknown, "t1", true);
  EXPECT_EQ(action("a")["state"], "in_doubt");
  report(Fact::try_later, "another ticket");
  EXPECT_EQ(action("a")["state"], "in_doubt");
  report(Fact::try_later, "t1");
  EXPECT_EQ(action("a")["state"], "retrying");
}

TEST_F(GateSql, ALateDeliveryBeatsAPersonsVerdict) {
  ASSERT_TRUE(passes());
  report(Fact::unknown, "t1", true);
  EXPECT_THROW(sql("SELECT outbox.resolve('a', 'not_sent')"), store::SqlError);
  sql("UPDATE outbox_private.attempt SET passed_at = now() - interval '1 hour'");
  sql("SELECT outbox.resolve('a', 'not_sent'), outbox.requeue('a')");
  report(Fact::delivered, "t1");
  report(Fact::delivered, "t1");
  EXPECT_EQ(action("a")["state"], "sent");
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.events WHERE type = 'sent'"), "1");
}

}  // namespace
}  // namespace outbox::test
