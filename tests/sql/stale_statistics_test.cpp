// Reads that must stay short whatever the planner believes. They are measured in rows, not in time.
#include "fixture.h"

namespace outbox::test {
namespace {

using StaleStatistics = SqlTest;

TEST_F(StaleStatistics, NamingWhoHasSentDoesNotReadAllThatWasSent) {
  owner.script(R"(
    ALTER TABLE outbox_private.archive SET (autovacuum_enabled = off);
    CREATE FUNCTION pg_temp.add(new_state text, first integer) RETURNS void LANGUAGE sql AS $$
      INSERT INTO outbox_private.archive (id, key, destination, agent, release_at, revision, generation, attempts,
                                          is_notification, has_parents, flags, state, settled_by, finished_at)
      SELECT n, n, 'posts', 'agent-' || n % 2, now(), 1, 1, 0, false, false, '[]', new_state,
             CASE new_state WHEN 'sent' THEN 'reply' END, now()
      FROM generate_series(first, first + 4999) n $$;
    SELECT pg_temp.add('cancelled', 1); ANALYZE outbox_private.archive; SELECT pg_temp.add('sent', 5001))");
  const std::string rows_read =
      "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'archive'";
  owner.transaction([&] {
    const int before = std::stoi(owner.text(rows_read));
    EXPECT_EQ(owner.json("SELECT outbox_private.agent_names()"), Json::array({"agent-0", "agent-1"}));
    EXPECT_EQ(owner.text("SELECT array_agg(d) FROM outbox_private.sent_destinations() d"), "{posts}");
    EXPECT_LT(std::stoi(owner.text(rows_read)) - before, 2000);
  });
}

}  // namespace
}  // namespace outbox::test
