#include "store/migrate.h"

#include "fixture.h"
#include "store/logins.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

using Upgrade = SqlTest;
using Logins = SqlTest;

auto throws_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(HasSubstr(text));
}

std::future<bool> start_migration(const Database& database) {
  return std::async(std::launch::async, [&database] {
    Connection connection = database.connect();
    return store::migrate(connection).changed;
  });
}

TEST(Migrate, TwoAtOnceInstallItOnce) {
  const Database database(Database::kEmpty);
  Connection owner = database.connect();
  EXPECT_THAT([&] { store::require_current_schema(owner); }, throws_with("outbox migrate"));
  auto first = start_migration(database);
  auto second = start_migration(database);
  EXPECT_NE(first.get(), second.get());
  EXPECT_NO_THROW(store::require_current_schema(owner));
}

TEST(Migrate, RefusesADatabaseThatIsNotUtf8) {
  const Database database(Database::kEmpty);
  database.connect("postgres")
      .script("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  {
    std::string url = database.url("postgres");
    Connection latin(url.replace(url.rfind(database.name()), database.name().size(), "latin"));
    EXPECT_THAT([&] { store::migrate(latin); }, throws_with("LATIN1"));
  }
  database.connect("postgres").script("DROP DATABASE latin WITH (FORCE)");
}

TEST_F(Upgrade, RefusesANewerSchemaAndAStranger) {
  Connection nobody = database.connect("nobody");
  EXPECT_THAT([&] { store::require_current_schema(nobody); }, throws_with("no role"));
  owner.script("UPDATE outbox.schema_version SET api_hash = 'old'");
  EXPECT_THAT([&] { store::migrate(alice); }, throws_with("owner"));
  owner.script("UPDATE outbox.schema_version SET version = version + 1");
  EXPECT_THAT([&] { store::migrate(owner); }, throws_with("newer"));
  EXPECT_THAT([&] { store::require_current_schema(alice); }, throws_with("newer"));
}

TEST_F(Upgrade, SuperuserLeavesEverythingToTheOwner) {
  enqueue("k");
  owner.script(
      "DROP FUNCTION outbox.receipt; UPDATE outbox.schema_version SET api_hash = 'old';"
      "CREATE VIEW outbox.users_own AS TABLE outbox.actions");
  Connection superuser = database.connect("postgres");
  EXPECT_TRUE(store::migrate(superuser).changed);
  EXPECT_EQ(owner.text("SELECT pg_get_userbyid(proowner) FROM pg_proc WHERE proname = 'receipt'"), "owner");
  EXPECT_EQ(alice.text("SELECT outbox.receipt('k') ->> 'state'"), "held");
  EXPECT_EQ(owner.text("SELECT key FROM outbox.users_own"), "k");
}

TEST_F(Upgrade, GivesWayToAgents) {
  owner.script("UPDATE outbox.schema_version SET api_hash = 'old'");
  alice.script("BEGIN; TABLE outbox.actions");
  auto migration = start_migration(database);
  EXPECT_TRUE(eventually([&] {
    return owner.text("SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'relation'") != "0";
  }));
  EXPECT_EQ(
      verdict(bob, "INSERT INTO outbox.actions (key, destination, payload) VALUES ('k', 'posts', '{}')"),
      "ok");
  alice.script("COMMIT");
  EXPECT_TRUE(migration.get());
}

TEST_F(Logins, UrlWorksWithItsRoleAndNoMore) {
  const std::string name = "a \"b\"@" + database.name();
  Connection agent(store::create_login(owner, database.url(), name, "agent").url);
  agent.script("SELECT outbox.enqueue('k', 'posts', '{}')");
  EXPECT_EQ(peek("k", "agent"), name);
  EXPECT_THAT(verdict(agent, "SELECT outbox.approve('k')"), StartsWith("42501"));
  EXPECT_THAT(
      database.connect("postgres").text("SELECT rolpassword FROM pg_authid WHERE rolname = $1", {name}),
      StartsWith("SCRAM-SHA-256$"));
  EXPECT_THAT([&] { store::create_login(owner, database.url(), name, "agent"); },
              throws_with("exists already"));
  EXPECT_THAT([&] { store::create_login(owner, database.url(), "x", "admin"); }, throws_with("no role"));
  EXPECT_THAT([&] { store::create_login(owner, database.url(), std::string(64, 'x'), "agent"); },
              throws_with("63"));
  EXPECT_THAT([&] { store::create_login(alice, database.url(), "x", "reviewer"); },
              throws_with("CREATEROLE"));
}

}  // namespace
}  // namespace outbox::test
