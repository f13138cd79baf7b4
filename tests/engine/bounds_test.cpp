// Work that must not grow with what isn't due, nor keep other work from its turn.
#include "fixture.h"
#include "store/maintenance.h"
#include "support/due.h"

namespace outbox::test {
namespace {

using Bounds = EngineTest;

TEST_F(Bounds, AParentWithThousandsOfChildrenFailsAndOthersGoOn) {
  const auto daemon = start_with();
  const std::string later = ", not_before => '2999-01-01'";
  enqueue("doomed", "api", std::nullopt, later);
  enqueue("parent", "api", std::nullopt, later);
  sql("SELECT count(outbox.enqueue('c' || n, 'api', jsonb_build_object('n', n), after_keys => '{doomed}')) "
      "FROM generate_series(1, 3000) n");
  enqueue("child", "api", std::nullopt, ", after_keys => '{parent}'");
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox_private.queue WHERE waits_for = 'parent'", "3001"));

  sql("SELECT outbox.cancel('doomed')");
  make_due("parent");
  EXPECT_TRUE(reaches("child", "sent"));
  const std::string flagged =
      R"(SELECT count(*) FROM outbox.actions WHERE flags @> '[{"code": "parent_not_sent"}]')";
  EXPECT_TRUE(gives(flagged, "3000"));
  EXPECT_TRUE(gives("SELECT count(*) FROM outbox_private.wakeup", "0"));
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.events WHERE type = 'flagged'"), "3000");
  sql("SELECT outbox.requeue('doomed')");
  EXPECT_TRUE(gives(flagged, "0"));
}

// Measured in index scans, not in time.
TEST_F(Bounds, ActionsForTomorrowAddNothingToTheCostOfASend) {
  store::Connection connection = database().connect("dispatcher");
  store::prepare_for_dispatch(connection);
  const Destination api{.name = "api", .kind = "http", .hold = 0s, .description = {.shape = Json::object()}};
  store::LeaderLease lease = store::take_over(connection, {"test", published({api})}).value();
  sql("SELECT count(outbox.enqueue('k' || n, 'api', '{}', not_before => now() + '1 day')) FROM "
      "generate_series(1, 500) n");
  sql("UPDATE outbox_private.queue SET agent = key");
  ASSERT_THAT(tick_and_read(connection, lease, "api"), testing::IsEmpty());
  ASSERT_EQ(sql("SELECT count(armed_at) FROM outbox_private.queue"), "500");

  enqueue("now", "api");
  const std::string scans =
      "SELECT idx_scan + seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'queue'";
  connection.transaction([&] {
    const int before = std::stoi(connection.text(scans));
    EXPECT_EQ(tick_and_read(connection, lease, "api").size(), 1);
    EXPECT_LT(std::stoi(connection.text(scans)) - before, 20);
  });
}

TEST_F(Bounds, OneJobsErrorStopsNoOther) {
  configure(http_toml("api"));
  sql(R"(CREATE OR REPLACE FUNCTION outbox_private.read_log(own_epoch bigint) RETURNS boolean LANGUAGE plpgsql
         AS 'BEGIN RAISE EXCEPTION ''broken''; END')");
  const auto daemon = start();
  ASSERT_TRUE(daemon->wait_for_output("\"counters\" is held up"));
  sql("SELECT outbox.remember('v', '1', interval '1 ms')");
  EXPECT_TRUE(gives("SELECT count(*) FROM outbox_private.memo", "0"));
  flush();
}

TEST_F(Bounds, NoJobWaitsForTheRowThatPauseLocks) {
  store::Connection connection = database().connect("dispatcher");
  store::prepare_for_dispatch(connection);
  const Destination api{
      .name = "api", .kind = "http", .retain = 1ms, .description = {.shape = Json::object()}};
  const store::LeaderLease lease = store::take_over(connection, {"test", published({api})}).value();
  enqueue("a", "api");
  sql("SELECT outbox.cancel('a')");
  store::Connection pauser = database().connect();
  pauser.script("BEGIN; SELECT outbox.pause()");
  EXPECT_TRUE(eventually([&] {
    for (const char* job : store::kMaintenanceJobs)
      store::run_maintenance(connection, job, lease.epoch, std::nullopt);
    return action("a")["payload"].is_null();
  }));
}

}  // namespace
}  // namespace outbox::test
