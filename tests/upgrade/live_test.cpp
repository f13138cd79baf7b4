// `migrate` while a dispatcher and agents are at work.
#include <future>

#include "../engine/fixture.h"
#include "store/migrate.h"

namespace outbox::test {
namespace {

class LiveUpgrade : public EngineTest {
 protected:
  // In the background. A stale hash makes it apply every function and view again, as an upgrade does.
  std::future<bool> upgrade() {
    sql("UPDATE outbox.schema_version SET api_hash = 'old'");
    return std::async(std::launch::async, [this] {
      store::Connection owner = database().connect();
      return store::migrate(owner).changed;
    });
  }
};

TEST_F(LiveUpgrade, BesideBusyAgentsAndAnOpenTransactionSendsEachActionOnce) {
  const auto daemon = start_with();
  store::Connection idle = database().connect("bob");
  idle.script("BEGIN; TABLE outbox.actions");
  auto migration = upgrade();

  int queued = 0;
  store::Connection busy = database().connect("alice");
  const auto queue_one = [&] {
    busy.query(
        "INSERT INTO outbox.actions (key, destination, payload) VALUES ($1, 'api', jsonb_build_object('key', "
        "$1::text))",
        {"k" + std::to_string(queued++)});
  };
  // One that arrives behind the waiting migration gets through, though the open transaction never ends.
  ASSERT_TRUE(gives("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND locktype = 'relation'", "t"));
  queue_one();
  EXPECT_TRUE(reaches("k0", "sent"));
  idle.script("COMMIT");
  while (migration.wait_for(20ms) != std::future_status::ready) queue_one();
  EXPECT_TRUE(migration.get());
  queue_one();

  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.actions WHERE state = 'sent'", std::to_string(queued)));
  for (int i = 0; i < queued; ++i) EXPECT_EQ(arrivals.count("k" + std::to_string(i)), 1) << i;
}

TEST_F(LiveUpgrade, OldDispatchersStopSendingAndTheNewOneKnowsWhatWasInFlight) {
  answer_slow_keys_late();
  const auto active = start_with();
  const auto standby = start("standing by");
  enqueue("slow", "api");
  ASSERT_TRUE(eventually([&] { return arrivals.count("slow") == 1; }));

  // The version rises in the migration's own transaction, as if a later program had run it.
  sql(R"(CREATE FUNCTION public.later() RETURNS trigger LANGUAGE plpgsql
         AS 'BEGIN NEW.version := NEW.version + 1; RETURN NEW; END')");
  sql(R"(CREATE TRIGGER later BEFORE UPDATE ON outbox.schema_version FOR EACH ROW
         WHEN (OLD.api_hash = 'old') EXECUTE FUNCTION public.later())");
  ASSERT_TRUE(upgrade().get());
  enqueue("after", "api");
  latch.open();
  for (Daemon* old : {active.get(), standby.get()}) {
    ASSERT_TRUE(old->wait_for_output("sending nothing"));
    EXPECT_THAT(old->output(), testing::HasSubstr("the database's schema"));
    old->signal(SIGTERM);
  }
  EXPECT_EQ(active->wait(), 0);
  EXPECT_EQ(standby->wait(), 0);
  EXPECT_EQ(arrivals.count("after"), 0);

  sql("UPDATE outbox.schema_version SET version = version - 1");
  const auto upgraded = start();
  ASSERT_TRUE(reaches("after", "sent"));
  ASSERT_TRUE(reaches("slow", "sent"));
  EXPECT_THAT(arrivals.order(), testing::ElementsAre("slow", "after"));
}

TEST_F(LiveUpgrade, LeavesNoFunctionOfTheOldVersion) {
  const std::string functions =
      "SELECT string_agg(oid::regprocedure::text, ' ' ORDER BY oid) FROM pg_proc "
      "WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace)";
  sql("CREATE FUNCTION outbox.owners_own() RETURNS integer RETURN 1");
  const std::string wanted = sql(functions);
  sql("CREATE FUNCTION outbox.erase(key text) RETURNS jsonb RETURN '1'::jsonb");
  sql("CREATE FUNCTION outbox_private.pass_lifetime(slack integer DEFAULT 0) RETURNS integer RETURN 1");
  sql("CREATE FUNCTION outbox_private.retired() RETURNS integer RETURN 1");
  ASSERT_TRUE(upgrade().get());
  EXPECT_EQ(sql(functions), wanted);
}

}  // namespace
}  // namespace outbox::test
