// Upgrades from the first release's own program, which scripts/test-upgrade builds and names in
// OUTBOX_RELEASED_BINARY.
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>

#include "../engine/fixture.h"
#include "os/clock.h"

namespace outbox::test {
namespace {

class Release : public EngineTest {
 protected:
  void SetUp() override {
    const char* program = std::getenv("OUTBOX_RELEASED_BINARY");
    ASSERT_NE(program, nullptr) << "run scripts/test-upgrade";
    released.program = program;
    sql("DROP SCHEMA outbox, outbox_private CASCADE");
    const std::string keyed_url = "url = \"" + keyed.url() + "\"\n";
    os::write_file(config_path(), fmt::format("state_dir = \"{}\"\n", state_dir()) + http_toml("api") +
                                      destination_toml("keyed", "http", keyed_url + kIdempotency));
    ASSERT_EQ(migrate(released).status, 0);
    ASSERT_EQ(sql("SELECT version FROM outbox.schema_version"), "1");
  }

  os::ProcessResult migrate(const RunOptions& options = {}) {
    return run_outbox({"migrate", "--config", config_path(), "--database", database().url()}, options);
  }

  static constexpr const char* kIdempotency =
      R"(idempotency = { header = "Idempotency-Key", window = "24h" })";

  RunOptions released;
  Arrivals provider_keys;  // each is one effect, however often it comes
  sandbox::HttpReceiver keyed{[this](const sandbox::HttpRequest& request) {
    if (provider_keys.add(request.header("idempotency-key").value_or(""), request.body) == 1) latch.wait();
    return sandbox::HttpReply{};
  }};
};

TEST_F(Release, KilledInMidCallAndUpgradedHasEachEffectOnce) {
  answer_slow_keys_late();
  const auto old = start("active", released);
  enqueue("done", "api");
  ASSERT_TRUE(reaches("done", "sent"));
  enqueue("slow", "api");
  enqueue("charge", "keyed");
  enqueue("child", "api", std::nullopt, ", after_keys => '{charge}'");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  ASSERT_TRUE(eventually([&] { return provider_keys.order().size() == 1; }));
  old->signal(SIGKILL);
  old->wait();
  latch.open();
  enqueue("waiting", "api");

  ASSERT_EQ(migrate().status, 0);
  const auto upgraded = start();
  for (const char* key : {"charge", "child", "waiting"}) EXPECT_TRUE(reaches(key, "sent")) << key;
  EXPECT_TRUE(reaches("slow", "in_doubt"));
  EXPECT_EQ(enqueue("done", "api")["outcome"], "duplicate");
  flush();
  EXPECT_THAT(arrivals.order(), testing::UnorderedElementsAre("done", "slow", "child", "waiting", "flush-1"));
  const std::string first_key = provider_keys.order().at(0);
  EXPECT_THAT(provider_keys.order(), testing::ElementsAre(first_key, first_key));
}

TEST_F(Release, LeftRunningSendsNothingAfterTheUpgrade) {
  answer_slow_keys_late();
  const auto old = start("active", released);
  enqueue("slow", "api");
  ASSERT_TRUE(arrivals.wait_for("slow"));
  ASSERT_EQ(migrate().status, 0);
  enqueue("after", "api");
  latch.open();
  ASSERT_TRUE(old->wait_for_output("sending nothing"));
  old->signal(SIGTERM);
  old->wait();
  EXPECT_EQ(arrivals.count("after"), 0);

  const auto upgraded = start();
  EXPECT_TRUE(reaches("slow", "sent") && reaches("after", "sent"));
  EXPECT_THAT(arrivals.order(), testing::ElementsAre("slow", "after"));
}

// It prints the figures of the runbook.
TEST_F(Release, AMillionActionsMigrateWithProgressShown) {
  database().connect().script(R"(
    INSERT INTO outbox_private.action (key, destination, agent, created_at, release_at, state, stage, armed, attempts,
                                       finished_at, settled_by, result)
    SELECT 'weekly-digest-client-' || n, 'api', 'alice', now(), now() + '1 day', CASE WHEN sent THEN 'sent' ELSE 'held' END,
           'ready', true, sent::integer, CASE WHEN sent THEN now() END, CASE WHEN sent THEN 'reply' END,
           CASE WHEN sent THEN '{"status": 200, "body": {"id": "post_1234567890"}}'::jsonb END
    FROM generate_series(1, 1000000) n, LATERAL (SELECT n <= 900000) s (sent);
    INSERT INTO outbox_private.revision (action_id, revision, actor, payload, bytes)
    SELECT id, 1, agent, '{}', 2 FROM outbox_private.action; ANALYZE)");
  const std::string wal = sql("SELECT pg_current_wal_lsn()");
  const os::Instant began = os::BootClock::now();
  const auto result = migrate();
  const auto took = std::chrono::round<std::chrono::seconds>(os::BootClock::now() - began);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, testing::HasSubstr("copied 50% of the actions"));
  fmt::print("Migrated in {} s; {}\n", took.count(),
             sql(R"(SELECT format('the new tables take %s, and it wrote %s of WAL', pg_size_pretty(sum(
                      pg_total_relation_size('outbox_private.' || t))), pg_size_pretty(pg_current_wal_lsn() - $1::pg_lsn))
                    FROM unnest('{action, queue, archive}'::text[]) t)",
                 {wal}));
  EXPECT_EQ(sql("SELECT jsonb_object_agg(state, n) FROM (SELECT state, count(*) n FROM outbox.actions GROUP "
                "BY 1) s"),
            R"({"held": 100000, "sent": 900000})");
}

}  // namespace
}  // namespace outbox::test
