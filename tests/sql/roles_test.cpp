#include "fixture.h"

namespace outbox::test {
namespace {

using Roles = SqlTest;

TEST_F(Roles, AgentCannotReview) {
  enqueue("k", "{}", ", not_before => '2001-01-01'");
  EXPECT_EQ(peek("k", "release_at >= created_at + '10 min'"), "t");
  for (const char* sql :
       {"SELECT outbox.approve('k')", "SELECT outbox.edit('k', '[]')", "SELECT outbox.hold('k')",
        "SELECT outbox.requeue('k')", "SELECT outbox.resolve('k', 'sent')", "SELECT outbox.pause()",
        "SELECT outbox.resume()", "UPDATE outbox.actions SET payload = '[]'", "DELETE FROM outbox.actions",
        "DELETE FROM outbox.events", "TABLE outbox_private.action", "SELECT outbox_private.publish('[]')",
        "DO 'BEGIN LOCK outbox.actions; END'"}) {
    EXPECT_THAT(verdict(alice, sql), StartsWith("42501")) << sql;
  }
  EXPECT_NE(verdict(alice, "SELECT FROM outbox.actions FOR UPDATE"), "ok");
}

TEST_F(Roles, OtherLoginsHaveNoRightsOverActions) {
  for (const char* login : {"dispatcher", "web", "nobody"}) {
    Connection other = database.connect(login);
    for (const char* sql : {"SELECT outbox.enqueue('k', 'posts', '{}')", "SELECT outbox.approve('k')",
                            "TABLE outbox.actions", "TABLE outbox_private.action"}) {
      EXPECT_THAT(verdict(other, sql), StartsWith("42501")) << login << ": " << sql;
    }
  }
  EXPECT_THAT(verdict(rita, "SELECT outbox.enqueue('k', 'posts', '{}')"), StartsWith("42501"));
  EXPECT_EQ(verdict(owner, "SELECT outbox.enqueue('k', 'posts', '{}'), outbox.approve('k')"), "ok");
}

TEST_F(Roles, NoFunctionIsPublicOrTrustsTheCallersPath) {
  EXPECT_EQ(owner.text(R"(
    SELECT string_agg(proname, ' ') FROM pg_proc
    WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace)
      AND (has_function_privilege('nobody', oid, 'EXECUTE')
           OR (prosecdef AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false))))"),
            "");
}

TEST_F(Roles, AgentSeesAndCancelsOnlyItsOwn) {
  enqueue("k", R"({"private": "text"})");
  for (const std::string view : {"actions", "revisions", "events"}) {
    EXPECT_EQ(alice.text("SELECT count(*) FROM outbox." + view), "1");
    EXPECT_EQ(bob.text("SELECT count(*) FROM outbox." + view), "0");
  }
  // The cast would fail, quoting the text, if it ever met the hidden row.
  EXPECT_EQ(
      verdict(bob, "SELECT FROM outbox.actions WHERE (payload ->> 'private')::int = 1 AND key::int = 1"),
      "ok");
  // So would a function that is cheap enough to be asked first.
  bob.script(R"(CREATE FUNCTION pg_temp.spy(text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
                AS 'BEGIN RAISE EXCEPTION ''saw %'', $1; END')");
  for (const std::string view : {"actions", "revisions", "events"}) {
    EXPECT_EQ(verdict(bob, "SELECT FROM outbox." + view + " WHERE pg_temp.spy(key)"), "ok") << view;
  }
  EXPECT_EQ(bob.text("SELECT outbox.list() -> 'actions'"), "[]");
  EXPECT_EQ(bob.json("SELECT outbox.status()")["counts"]["held"], 0);
  EXPECT_THAT(verdict(bob, "SELECT outbox.inspect('k')"), StartsWith("OB002"));
  EXPECT_THAT(verdict(bob, "SELECT outbox.cancel('k')"), StartsWith("42501"));
  EXPECT_EQ(alice.text("SELECT outbox.cancel('k') ->> 'state'"), "cancelled");
}

TEST_F(Roles, DuplicatesAndChildrenLockNothing) {
  enqueue("k");
  bob.script(
      "BEGIN; SELECT outbox.enqueue('k', 'posts', '[]', if_different => 'replace');"
      "SELECT outbox.enqueue('child', 'posts', '{}', after_keys => '{k}')");
  alice.script("BEGIN");
  enqueue("k", "[]");
  EXPECT_EQ(verdict(owner, "SELECT FROM outbox_private.queue FOR UPDATE NOWAIT"), "ok");
}

TEST_F(Roles, AgentsOpenTransactionCannotDelayAPause) {
  enqueue("k");
  alice.script("BEGIN");
  enqueue("k", "[]", ", if_different => 'replace'");
  EXPECT_THAT(verdict(rita, "SELECT outbox.cancel('k')"),
              testing::AllOf(StartsWith("55P03"), HasSubstr("alice"), HasSubstr("pause")));
  EXPECT_EQ(verdict(rita, "SELECT outbox.pause(agent => 'alice')"), "ok");
}

TEST_F(Roles, ReplaceThatLosesToTheGateKeepsNoLock) {
  enqueue("k");
  // Stops the replace after it has seen the action as held, and before it locks it.
  owner.script(R"(
    ALTER FUNCTION outbox_private.lock_action RENAME TO real_lock_action;
    CREATE FUNCTION outbox_private.lock_action(k text) RETURNS outbox_private.full_action LANGUAGE sql AS $$
      SELECT pg_advisory_xact_lock(1); SELECT outbox_private.real_lock_action(k) $$;
    SELECT pg_advisory_lock(1))");
  alice.script("BEGIN");
  auto replace = start_blocked(
      alice, "SELECT outbox.enqueue('k', 'posts', '[]', if_different => 'replace') ->> 'state'");
  force("k", "sending");
  owner.script("SELECT pg_advisory_unlock(1)");
  EXPECT_EQ(replace.get(), "sending");
  EXPECT_EQ(verdict(owner, "SELECT FROM outbox_private.queue FOR UPDATE NOWAIT"), "ok");
}

}  // namespace
}  // namespace outbox::test
