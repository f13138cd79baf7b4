// Reads that must stay short whatever the planner believes. They are measured in rows, not in time.
#include "fixture.h"

namespace outbox::test {
namespace {

using StaleStatistics = SqlTest;

TEST_F(StaleStatistics, NamingWhoHasSentDoesNotReadAllThatWasSent) {
  owner.script(R"(
    ALTER TABLE outbox_private.action SET (autovacuum_enabled = off);
    CREATE FUNCTION pg_temp.add(new_state text) RETURNS void LANGUAGE sql AS $$
      INSERT INTO outbox_private.action (key, destination, agent, created_at, release_at, state, settled_by, finished_at)
      SELECT new_state || n, 'posts', 'agent-' || n % 2, now(), now(), new_state,
             CASE new_state WHEN 'sent' THEN 'reply' END, CASE new_state WHEN 'sent' THEN now() END
      FROM generate_series(1, 5000) n $$;
    SELECT pg_temp.add('held'); ANALYZE outbox_private.action; SELECT pg_temp.add('sent'))");
  const std::string rows_read =
      "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'action'";
  owner.transaction([&] {
    const int before = std::stoi(owner.text(rows_read));
    EXPECT_EQ(owner.json("SELECT outbox_private.agent_names()"), Json::array({"agent-0", "agent-1"}));
    EXPECT_EQ(owner.text("SELECT array_agg(d) FROM outbox_private.sent_destinations() d"), "{posts}");
    EXPECT_LT(std::stoi(owner.text(rows_read)) - before, 2000);
  });
}

}  // namespace
}  // namespace outbox::test
