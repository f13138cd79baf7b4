// Each folder schema-N holds an outbox as that version left it, from scripts/keep-dump. Today's program must
// open every one whole.
#include <filesystem>
#include <future>

#include "../engine/fixture.h"
#include "store/migrate.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

class KeptOutbox : public EngineTest, public testing::WithParamInterface<int> {
 protected:
  static std::string kept(const std::string& name) {
    return source_path("tests/upgrade/schema-" + std::to_string(GetParam()) + "/" + name);
  }

  static std::string text_of(const std::string& path) { return os::read_file(path, 16U << 20U); }

  // A later version may show more of a row, but neither less nor other rows.
  void expect_contents() {
    const Json wanted = Json::parse(text_of(kept("contents.json")));
    sql("SET timezone = 'UTC'");
    const Json found = Json::parse(sql(text_of(source_path("tests/upgrade/contents.sql"))));
    for (const auto& [part, rows] : wanted.members()) {
      ASSERT_FALSE(rows.items().empty()) << part;
      EXPECT_EQ(found[part].items().size(), rows.items().size()) << part;
      EXPECT_EQ(sql("SELECT jsonb_agg(r) FROM jsonb_array_elements($1) r WHERE NOT $2::jsonb @> "
                    "jsonb_build_array(r)",
                    {rows.dump(), found[part].dump()}),
                "")
          << "missing from " << part;
    }
  }
};

TEST_P(KeptOutbox, OpensWholeAndCarriesOn) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(text_of(kept("dump.sql")));
  store::Connection owner = database().connect();
  store::migrate(owner);
  expect_contents();
  EXPECT_EQ(sql("SELECT count(DISTINCT state) FROM outbox.actions"), "9");

  store::Connection web = database().connect("web");
  web.script("BEGIN; SELECT outbox.act_as('obt_example')");
  EXPECT_EQ(web.json("SELECT outbox.recall('value')"), Json::parse(R"({"n": 9223372036854775809})"));
  web.script("COMMIT");
  EXPECT_EQ(sql("SELECT outbox.begin_step('step-done') ->> 'outcome'"), "done");

  // Loading a dump is a restore. Only the journal knows that these two arrived.
  std::filesystem::copy(kept("state"), state_dir(), std::filesystem::copy_options::recursive);
  configure(http_toml("api"));
  const auto daemon = start();
  EXPECT_TRUE(reaches("sending", "sent"));
  EXPECT_TRUE(reaches("after-the-dump", "sent"));
  EXPECT_EQ(action("doubted")["state"], "in_doubt");
  for (const char* key : {"sent", "erased", "cancelled", "after-the-dump"}) {
    EXPECT_EQ(enqueue(key, "api")["outcome"], "duplicate") << key;
  }

  sql("SELECT outbox.resume()");
  sql("SELECT outbox.approve('needs-approval')");
  ASSERT_TRUE(reaches("needs-approval", "sent"));
  flush();
  EXPECT_THAT(arrivals.order(), testing::ElementsAre("needs-approval", "flush-1"));
}

// Schema 1 let an approval take the flag off a child whose parent will not be sent.
TEST_F(EngineTest, AnUpgradeBringsAChildThatWaitedUnseenBackIntoSight) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  sql("SELECT outbox.cancel('held')");
  // That version's dispatcher did this next. These functions are the dump's own.
  sql("SELECT outbox_private.wake_waiters(1000), outbox_private.arm(1000)");
  ASSERT_EQ(sql("SELECT outbox.approve('blocked') -> 'flags'"), "[]");

  store::Connection owner = database().connect();
  store::migrate(owner);
  configure(http_toml("api"));
  const auto daemon = start();
  EXPECT_TRUE(gives(
      R"(SELECT flags @> '[{"code": "parent_not_sent"}]' FROM outbox.actions WHERE key = 'blocked')", "t"));
}

TEST_F(EngineTest, AnUpgradeThatIsCutOffLeavesTheOldSchemaWorking) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  const std::string contents = "SELECT jsonb_agg(a ORDER BY key) FROM outbox.actions a";
  const std::string before = sql(contents);

  // The notice comes once the actions are copied. The trigger keeps the migration from ending before it is
  // cut off.
  sql("CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); "
      "END'");
  sql("CREATE TRIGGER stall BEFORE UPDATE ON outbox.schema_version EXECUTE FUNCTION public.stall()");
  store::Connection owner = database().connect();
  const std::string pid = owner.text("SELECT pg_backend_pid()");
  owner.on_notice([&](const std::string& progress) {
    if (progress == "copied 100% of the actions") sql("SELECT pg_terminate_backend($1)", {pid});
  });
  EXPECT_THROW(store::migrate(owner), store::ConnectionError);

  EXPECT_EQ(sql("SELECT version FROM outbox.schema_version"), "1");
  EXPECT_EQ(sql(contents), before);
  EXPECT_EQ(enqueue("afterwards", "api")["outcome"], "queued");
}

TEST_F(EngineTest, AnUpgradeOfTheTablesGetsThroughBesideABusyAgentAndLosesNothing) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  auto migration = std::async(std::launch::async, [this] {
    store::Connection owner = database().connect();
    return store::migrate(owner).changed;
  });
  int queued = 0;
  int refused = 0;
  while (migration.wait_for(0s) != std::future_status::ready) {
    try {
      enqueue("busy-" + std::to_string(queued), "api");
      ++queued;
    } catch (const store::SqlError&) {
      ++refused;  // it began under the old functions
    }
  }
  EXPECT_TRUE(migration.get());
  EXPECT_LE(refused, 1);
  EXPECT_EQ(enqueue("busy-" + std::to_string(queued++), "api")["outcome"], "queued");
  EXPECT_EQ(sql("SELECT count(*) FROM outbox.actions WHERE key LIKE 'busy-%'"), std::to_string(queued));
}

TEST_F(EngineTest, AnUpgradeKeepsAUsersOwnView) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  sql("CREATE VIEW public.mine AS SELECT key FROM outbox.actions WHERE state = 'in_doubt'");
  store::Connection owner = database().connect();
  store::migrate(owner);
  EXPECT_EQ(sql("TABLE public.mine"), "in-doubt");
}

INSTANTIATE_TEST_SUITE_P(Schema, KeptOutbox, testing::Range(1, store::schema_version() + 1),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace outbox::test
