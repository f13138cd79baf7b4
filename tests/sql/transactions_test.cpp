// Outbox inside each kind of transaction that an application or a reviewer may use.
#include <fmt/core.h>

#include "fixture.h"
#include "os/files.h"
#include "store/migrate.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

constexpr const char* kOldSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1";
constexpr const char* kSerializable = "BEGIN ISOLATION LEVEL SERIALIZABLE";

class Transactions : public SqlTest {
 protected:
  void guard_posts(const std::string& guards) {
    owner.query("UPDATE outbox_private.destination SET guards = $1 WHERE name = 'posts'", {guards});
  }
  void seek_lookalikes() { guard_posts(R"({"lookalike": {"window_ms": 3600000}})"); }
  std::string keys() { return owner.text("SELECT string_agg(key, ' ' ORDER BY key) FROM outbox.actions"); }

  // Rita's verdict under a snapshot from before `meanwhile`, which she runs in another session.
  std::string unaware_of(const std::string& meanwhile, const std::string& sql) {
    Connection unaware = database.connect("rita");
    unaware.script(kOldSnapshot);
    rita.script(meanwhile);
    std::string answer = verdict(unaware, sql);
    unaware.script("COMMIT");
    return answer;
  }
};

TEST_F(Transactions, EveryWayInWorksAtEachIsolationLevel) {
  seek_lookalikes();
  for (const std::string level : {"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}) {
    alice.script("BEGIN ISOLATION LEVEL " + level);
    const std::string payload = Json::object({{"level", level}}).dump();
    EXPECT_EQ(enqueue(level, payload)["outcome"], "queued");
    EXPECT_EQ(enqueue(level, payload)["outcome"], "duplicate");
    EXPECT_EQ(enqueue(level, "[1]", ", if_different => 'replace'")["outcome"], "replaced");
    EXPECT_EQ(
        alice.text("INSERT INTO outbox.actions (key, destination, payload) VALUES ($1, 'charges', '{}') "
                   "RETURNING outcome",
                   {"row " + level}),
        "queued");
    for (const char* outcome : {"queued", "duplicate"}) {
      EXPECT_EQ(alice.json("SELECT outbox.submit('charges', $1)", {payload})["outcome"], outcome);
    }
    alice.query("SELECT outbox.finish_step($1, outbox.begin_step($1) ->> 'token'), outbox.remember($1, '1')",
                {level});
    alice.script("COMMIT");
    EXPECT_EQ(peek(level, "revision"), "2");
    EXPECT_EQ(bob.json("SELECT outbox.begin_step($1)", {level})["outcome"], "done");
    EXPECT_EQ(bob.text("SELECT outbox.recall($1)", {level}), "1");
  }
}

TEST_F(Transactions, SerializableOnesWithDifferentKeysBothCommit) {
  seek_lookalikes();
  alice.script(kSerializable);
  bob.script(kSerializable);
  for (const char* number : {"1", "2"}) {
    for (Connection* agent : {&alice, &bob}) {
      agent->query(
          R"(SELECT outbox.enqueue(session_user || $1, 'posts', to_jsonb(ARRAY[session_user || $1])))",
          {number});
    }
  }
  alice.script("COMMIT");
  bob.script("COMMIT");
  EXPECT_EQ(keys(), "alice1 alice2 bob1 bob2");
}

TEST_F(Transactions, ArmingFindsTheLookalikeOfASerializableOne) {
  seek_lookalikes();
  enqueue("first");
  alice.transaction([&] {
    alice.script("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
    enqueue("second");
  });
  owner.script("SELECT outbox_private.arm(ARRAY(SELECT q FROM outbox_private.queue q ORDER BY id))");
  EXPECT_EQ(peek("first", "state"), "held");
  EXPECT_EQ(peek("second", "state || ' ' || (flags #>> '{0, twin}')"), "needs_approval first");
}

TEST_F(Transactions, ASerializableOneRefusesABadPayloadUnlessItIsADuplicate) {
  alice.script(R"(SET default_transaction_isolation = serializable;
                  SELECT outbox.enqueue('known', 'items', '{"item": {"id": "7"}}'))");
  EXPECT_EQ(alice.json("SELECT outbox.enqueue('known', 'items', '{}')")["outcome"], "duplicate");
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('new', 'items', '{}')"), StartsWith("OB001"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('new', 'nowhere', '{}')"), StartsWith("OB002"));
}

TEST_F(Transactions, AKeyThatASnapshotCannotSeeIsNotSpentAgain) {
  for (const std::string level : {"REPEATABLE READ", "SERIALIZABLE"}) {
    for (const std::string call :
         {"enqueue($1, 'posts', '{}')", "submit('posts', to_jsonb(ARRAY[$1::text]))", "begin_step($1)"}) {
      alice.script("BEGIN ISOLATION LEVEL " + level + "; SELECT 1");
      database.connect("alice").query("SELECT outbox." + call, {level});
      EXPECT_THAT(verdict(alice, "SELECT outbox." + call, {level}), StartsWith("40001")) << call;
      alice.script("ROLLBACK");
    }
  }
}

TEST_F(Transactions, OnlyWhatCommitsIsQueued) {
  owner.script(R"(
    CREATE FUNCTION queue(key text) RETURNS jsonb LANGUAGE sql RETURN outbox.enqueue(key, 'posts', '{}');
    BEGIN;
    SAVEPOINT s; SELECT queue('undone'); ROLLBACK TO s; SELECT queue('savepoint'); RELEASE s;
    DO $$ BEGIN PERFORM queue('raised'); RAISE 'no'; EXCEPTION WHEN raise_exception THEN PERFORM queue('handler'); END $$;
    COMMIT;
    CREATE PROCEDURE work() LANGUAGE plpgsql AS $$
      BEGIN PERFORM queue('procedure'); COMMIT; PERFORM queue('rolled back'); ROLLBACK; END $$;
    CREATE TABLE orders (key text);
    CREATE FUNCTION on_order() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN PERFORM queue(TG_NAME || '-' || NEW.key); RETURN NEW; END $$;
    CREATE TRIGGER at_once BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION on_order();
    CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION on_order())");
  owner.script("CALL work()");
  owner.script("INSERT INTO orders VALUES ('1')");
  owner.script(
      R"(SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
                  SELECT outbox.enqueue('parallel-' || key, 'posts', '{}') FROM orders)");
  EXPECT_EQ(keys(), "at_once-1 deferred-1 handler parallel-1 procedure savepoint");
}

TEST_F(Transactions, AnotherDatabaseQueuesThroughAForeignTable) {
  const Database application(Database::kEmpty);
  application.connect("postgres")
      .script(fmt::format(R"(
    CREATE EXTENSION postgres_fdw;
    CREATE SERVER outbox FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '{}', dbname '{}');
    CREATE USER MAPPING FOR postgres SERVER outbox OPTIONS (user 'alice', password '{}');
    IMPORT FOREIGN SCHEMA outbox LIMIT TO (actions) FROM SERVER outbox INTO public;
    COMMIT; BEGIN; INSERT INTO actions (key, destination, payload) VALUES ('undone', 'posts', '[]'); ROLLBACK;
    INSERT INTO actions (key, destination, payload) VALUES ('remote', 'posts', '[]'))",
                          Database::server().port(), database.name(), Database::server().password("alice")));
  EXPECT_EQ(keys(), "remote");
}

TEST_F(Transactions, AReadOnlyOneReadsAndIsToldWhyItCannotWrite) {
  enqueue("k");
  owner.script("SET default_transaction_read_only = on");
  for (const char* read :
       {"receipt('k')", "poll('k')", "inspect('k')", "list()", "status()", "recall('k')"}) {
    EXPECT_EQ(verdict(owner, fmt::format("SELECT outbox.{}", read)), "ok") << read;
  }
  for (const char* write : {"enqueue('n', 'posts', '{}')", "cancel('k')", "begin_step('s')", "pause()"}) {
    EXPECT_THAT(verdict(owner, fmt::format("SELECT outbox.{}", write)),
                testing::AllOf(StartsWith("25006"), HasSubstr("default_transaction_read_only")));
  }
}

TEST_F(Transactions, OnePersonCannotApproveTwiceUnderAnOldSnapshot) {
  guard_posts(R"({"approvals": 2})");
  enqueue("k");
  EXPECT_THAT(unaware_of("SELECT outbox.approve('k')", "SELECT outbox.approve('k')"), StartsWith("40001"));
  EXPECT_THAT(rita.json("SELECT outbox.approve('k')")["message"].text(), HasSubstr("1 of 2"));
}

TEST_F(Transactions, AnOldSnapshotCannotBringBackATwinWhoseCopyWasApproved) {
  seek_lookalikes();
  for (const std::string verb : {"requeue", "uncancel"}) {
    const std::string payload = Json::array({verb}).dump();
    enqueue(verb, payload);
    enqueue(verb + " copy", payload);
    rita.query("SELECT outbox.cancel($1)", {verb});
    const std::string revive = fmt::format("SELECT outbox.{0}('{0}')", verb);
    EXPECT_THAT(unaware_of(fmt::format("SELECT outbox.approve('{} copy')", verb), revive),
                StartsWith("40001"));
    EXPECT_EQ(rita.json(revive)["state"], "needs_approval");
  }
}

TEST_F(Transactions, AnOldSnapshotCannotApproveWhatHasChanged) {
  seek_lookalikes();
  for (const char* key : {"twin", "copy", "other copy"}) enqueue(key);
  rita.script("SELECT outbox.cancel('twin')");
  EXPECT_THAT(unaware_of("SELECT outbox.approve('other copy')", "SELECT outbox.approve('copy')"),
              StartsWith("40001"));
  EXPECT_THAT(unaware_of("SELECT outbox.requeue('twin')", "SELECT outbox.approve('copy')"),
              StartsWith("40001"));
  EXPECT_THAT(unaware_of("SELECT outbox.edit('copy', '[1]')", "SELECT outbox.approve('copy')"),
              StartsWith("40001"));
}

// Its server allows prepared transactions, and speaks German if it has the translation.
TEST(OwnServer, PreparesATransactionAndTellsOfAnUnconfirmedCommit) {
  const os::TempDir folder;
  sandbox::Postgres server(
      folder.path(), {{"fsync", "off"}, {"max_prepared_transactions", "1"}, {"lc_messages", "C.UTF-8"}});
  server.stop();
  server.set_environment({{"LANGUAGE", "de"}});
  server.start();
  Connection admin(server.url());
  store::migrate(admin);
  store::publish(admin,
                 Json::parse(R"([{"name": "now", "kind": "http", "hold_ms": 0, "approval_required": false,
                                         "shape": {}}])"));
  admin.script("SELECT pg_advisory_lock(1869968482, 0)");  // as an idle dispatcher does
  Connection agent(server.url());
  agent.script(R"(BEGIN; SELECT outbox.enqueue('k', 'now', '{}'), outbox.approve('k'), outbox.begin_step('s');
                  PREPARE TRANSACTION 'two phases')");
  EXPECT_EQ(admin.text("SELECT count(*) FROM outbox.actions"), "0");
  admin.script("COMMIT PREPARED 'two phases'");
  EXPECT_EQ(admin.text("SELECT count(*) FROM outbox.actions"), "1");

  admin.script("ALTER SYSTEM SET synchronous_standby_names = absent");
  server.stop();
  server.start();
  admin = Connection(server.url());
  agent = Connection(server.url());
  agent.script("SET client_min_messages = error");
  ASSERT_TRUE(eventually([&] {
    auto commit =
        std::async(std::launch::async, [&] { agent.query("SELECT outbox.enqueue('u', 'now', '{}')"); });
    while (commit.wait_for(10ms) != std::future_status::ready) {
      admin.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    }
    try {
      commit.get();
      return false;
    } catch (const store::UnconfirmedCommit&) {
      return true;
    }
  }));
  EXPECT_EQ(agent.text("SELECT state FROM outbox.actions WHERE key = 'u'"), "held");
}

}  // namespace
}  // namespace outbox::test
