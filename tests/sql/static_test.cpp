// Checks of the SQL itself, which no single call would show.
#include <cstdlib>

#include "fixture.h"
#include "os/files.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

class Static : public SqlTest {
 protected:
  // Loading skips the check of bodies, so this is where a misspelt name shows.
  std::string complaints() {
    Connection admin(Database::server().url("postgres", owner.text("SELECT current_database()")));
    admin.script("CREATE EXTENSION IF NOT EXISTS plpgsql_check; SET search_path = pg_catalog");
    admin.script(R"(SELECT fmgr_sql_validator(p.oid) FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
                    WHERE l.lanname = 'sql' AND p.pronamespace::regnamespace::text LIKE 'outbox%')");
    // It takes every untyped literal, such as '{}', for text of the wrong type.
    return admin.text(R"(
      SELECT string_agg(concat_ws(': ', p.proname, c.lineno, c.message), E'\n')
      FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang,
           public.plpgsql_check_function_tb(p.oid, coalesce((SELECT min(tgrelid) FROM pg_trigger WHERE tgfoid = p.oid), 0),
                                            fatal_errors => false, extra_warnings => false) c
      WHERE l.lanname = 'plpgsql' AND p.pronamespace::regnamespace::text LIKE 'outbox%'
        AND c.message <> 'target type is different type than source type')");
  }
};

TEST_F(Static, PlpgsqlCheckFindsNothingButAPlantedFault) {
  // Only a PostgreSQL from elsewhere than the system's packages may lack the extension.
  if (std::getenv("OUTBOX_POSTGRES_BIN") != nullptr &&
      owner.text("SELECT name FROM pg_available_extensions WHERE name = 'plpgsql_check'").empty()) {
    GTEST_SKIP() << "this PostgreSQL has no plpgsql_check";
  }
  EXPECT_EQ(complaints(), "");
  owner.script(R"(CREATE FUNCTION outbox_private.planted() RETURNS void LANGUAGE plpgsql
                  AS 'BEGIN PERFORM no_such_column FROM outbox_private.queue; END')");
  EXPECT_THAT(complaints(), testing::HasSubstr("no_such_column"));
}

TEST_F(Static, NoFunctionRecurses) {
  const std::string recursive = R"(
    WITH RECURSIVE call AS MATERIALIZED (
      SELECT DISTINCT p.pronamespace::regnamespace || '.' || p.proname AS caller, m[1] AS callee
      FROM pg_proc p, regexp_matches(p.prosrc, '(outbox(?:_private)?[.]\w+)[(]', 'g') m
      WHERE p.pronamespace::regnamespace::text LIKE 'outbox%'
    ), reach AS (TABLE call UNION SELECT r.caller, c.callee FROM reach r JOIN call c ON c.caller = r.callee)
    SELECT string_agg(caller, ' ') FROM reach WHERE caller = callee)";
  EXPECT_EQ(owner.text(recursive), "");
  owner.script("CREATE FUNCTION outbox.planted() RETURNS void LANGUAGE sql AS 'SELECT outbox.planted()'");
  EXPECT_EQ(owner.text(recursive), "outbox.planted");
}

TEST_F(Static, OnlyOneFileChangesTheQueue) {
  EXPECT_EQ(owner.text(R"(
    SELECT string_agg(proname, ' ' ORDER BY proname) FROM pg_proc
    WHERE pronamespace::regnamespace::text LIKE 'outbox%'
      AND prosrc ~ '(UPDATE|INSERT INTO|DELETE FROM) outbox_private[.](action|queue|archive)\M')"),
            "apply_transition change_action drop_doubled_rows insert_action rewrite_archived touch_action");
}

// jsonb_path_query takes quadratic time over many results, and a payload may have millions of values.
TEST_F(Static, NoPublicFunctionIsLeftToJit) {
  EXPECT_EQ(owner.text(R"(SELECT string_agg(proname, ' ') FROM pg_proc
    WHERE pronamespace = 'outbox'::regnamespace AND ('jit=off' = ANY (proconfig)) IS NOT TRUE)"),
            "");
}

TEST_F(Static, NoFunctionReturnsEveryValueOfADocumentRowByRow) {
  const std::string walkers = R"(
    SELECT string_agg(proname, ' ') FROM pg_proc
    WHERE pronamespace::regnamespace::text LIKE 'outbox%' AND prosrc ~ 'jsonb_path_query[(][^;]*[$][.][*][*]')";
  EXPECT_EQ(owner.text(walkers), "");
  owner.script(
      "CREATE FUNCTION outbox.planted() RETURNS jsonb LANGUAGE sql AS $f$ SELECT jsonb_path_query('1', "
      "'$.**') $f$");
  EXPECT_EQ(owner.text(walkers), "planted");
}

TEST_F(Static, ATransitionThatTheTableLacksIsRefused) {
  enqueue("k");
  EXPECT_THAT(verdict(owner, R"(SELECT outbox_private.apply_transition('pass', ARRAY[
                                  jsonb_populate_record(q, '{"state": "needs_approval"}')]) FROM outbox_private.queue q)"),
              testing::HasSubstr("is not allowed"));
  rita.query("SELECT outbox.cancel('k')");
  EXPECT_THAT(verdict(owner, R"(SELECT outbox_private.apply_transition('edit', ARRAY[jsonb_populate_record(
                                  ROW(q.*)::outbox_private.queue, '{"state": "needs_approval", "finished_at": null}')])
                                FROM outbox_private.archive q)"),
              testing::HasSubstr("is not allowed"));
}

TEST_F(Static, PublishingRefusesAGuardThatIsNotInTheRegistry) {
  EXPECT_THAT(verdict(owner, R"(SELECT outbox_private.publish('[{"name": "a", "kind": "http", "hold_ms": 0,
                                  "approval_required": false, "shape": {}, "guards": {"rte": {}}}]'))"),
              testing::HasSubstr("\"rte\", which is no guard"));
}

// To renew a diagram, paste what this test prints.
TEST_F(Static, TheManualsDiagramsAreTheTableOfTransitions) {
  const std::string manual = os::read_file(source_path("docs/architecture.md"), 1U << 20U);
  for (const char* by_dispatcher : {"t", "f"}) {
    const std::string diagram = owner.text(R"(
      SELECT string_agg(format(E'  %s --> %s: %s\n', source, target, names), '' ORDER BY place, target) FROM (
        SELECT source, target, string_agg(t.name, ', ' ORDER BY t.name) AS names,
               array_position(outbox_private.all_states() || '{settling, unfinished}', source) AS place
        FROM outbox_private.transition t, unnest(t.sources) source, unnest(t.targets) target
        WHERE source <> target AND outbox_private.allows(t, source, target)
          AND (t.made_by = 'dispatcher') = $1 AND t.name NOT IN ('quarantine', 'restore')
          AND (t.name NOT IN ('doubt', 'deliver', 'arrive', 'retry', 'fail', 'flag') OR source = 'sending')
        GROUP BY source, target) arrows)",
                                           {by_dispatcher});
    EXPECT_TRUE(manual.find("stateDiagram-v2\n" + diagram + "```") != std::string::npos) << diagram;
  }
}

}  // namespace
}  // namespace outbox::test
