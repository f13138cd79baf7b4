// The schema's real state: what is noticed, what `migrate` mends, and what it leaves alone.
#include <algorithm>
#include <filesystem>

#include "core/embedded.h"
#include "core/text.h"
#include "fixture.h"
#include "os/files.h"
#include "store/migrate.h"
#include "store/schema_faults.h"
#include "support/locations.h"
#include "support/program.h"

namespace outbox::test {
namespace {

using testing::AllOf;
using testing::IsEmpty;

auto fails_with(const auto& message) {
  return testing::ThrowsMessage<Error>(message);
}

class Schema : public SqlTest {
 protected:
  std::string faults() {
    return join(store::summarise_faults(store::read_faults(admin, "faults(true)")), "\n");
  }

  // What pg_dump sees, which owes nothing to Outbox's own idea of its schema. Grants have no order.
  std::vector<std::string> dumped() {
    const os::ProcessResult dump = os::run_process(
        {.argv = {admin.text("SELECT setting FROM pg_config WHERE name = 'BINDIR'") + "/pg_dump",
                  "--schema-only", "--schema=outbox*", database.url("postgres")}},
        kPatience);
    EXPECT_EQ(dump.err, "");
    std::vector<std::string> lines;
    for (const std::string_view line : split(dump.out, '\n')) {
      if (!line.starts_with('\\')) lines.emplace_back(line);
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::vector<std::string> changes_since(const std::vector<std::string>& before) {
    std::vector<std::string> changes;
    std::ranges::set_symmetric_difference(before, dumped(), std::back_inserter(changes));
    return changes;
  }

  Connection admin = database.connect("postgres");
};

struct Damage {
  const char* sql;
  const char* found;
  bool stops_sending;
};

constexpr Damage kDamages[] = {
    {"REVOKE INSERT ON outbox.actions FROM outbox_agent", "a grant is missing: outbox.actions", false},
    {"REVOKE ALL ON outbox_private.memo FROM owner", "a grant is missing: outbox_private.memo", false},
    {"GRANT EXECUTE ON FUNCTION outbox_private.take_over TO PUBLIC",
     "must not have: outbox_private.take_over", true},
    {"GRANT UPDATE (state) ON outbox_private.queue TO outbox_agent", "must not have: outbox_private.queue",
     true},
    {"GRANT SELECT ON outbox_private.revision TO outbox_agent", "must not have: outbox_private.revision",
     false},
    {"GRANT CREATE ON SCHEMA outbox TO PUBLIC", "must not have: outbox", true},
    {"GRANT UPDATE (flags) ON outbox_private.queue TO nobody", "nobody has a right", false},
    {"GRANT DELETE ON outbox.actions TO bob WITH GRANT OPTION; GRANT USAGE ON SCHEMA outbox TO bob;"
     "SET ROLE bob; GRANT DELETE ON outbox.actions TO outbox_agent; RESET ROLE;"
     "REVOKE USAGE ON SCHEMA outbox FROM bob",
     "bob has a right", true},
    {"DROP FUNCTION outbox.receipt", "missing: outbox.receipt (text)", true},
    {"DROP VIEW outbox.attempts", "missing: outbox.attempts", true},
    {"ALTER FUNCTION outbox.cancel RESET search_path", "replaced: outbox.cancel", false},
    {"ALTER VIEW outbox.events RESET (security_barrier)", "replaced: outbox.events", false},
    {"CREATE OR REPLACE FUNCTION outbox_private.commit_durably() RETURNS void LANGUAGE sql AS ''",
     "replaced: outbox_private.commit_durably", false},
    {"DROP FUNCTION outbox_private.commit_lazily; CREATE FUNCTION outbox_private.commit_lazily() RETURNS int "
     "RETURN 1",
     "replaced: outbox_private.commit_lazily", true},
    {"ALTER VIEW outbox.revisions RENAME actor TO author", "replaced: outbox.revisions", false},
    {"DROP TRIGGER write_action ON outbox.actions", "disabled: write_action", true},
    {"ALTER TABLE outbox_private.archive DISABLE TRIGGER ALL",
     "disabled: emptied on outbox_private.archive, watch_cards_again", true},
    {"DROP INDEX outbox_private.queue_ready", "invalid or changed: outbox_private.queue_ready", false},
    {"UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'outbox_private.event_xid'::regclass",
     "invalid or changed: outbox_private.event_xid", false},
    {"ALTER TABLE outbox_private.action DROP CONSTRAINT action_key_key", "changed: action_key_key", true},
    {"ALTER TABLE outbox_private.control DROP CONSTRAINT control_pkey", "changed: control_pkey", true},
    {"DROP FUNCTION outbox_private.is_sound CASCADE", "changed: sound on outbox_private.archive", true},
    {"DROP TYPE outbox_private.journal_entry CASCADE", "type is missing or changed", true},
    {"ALTER TABLE outbox_private.event ALTER at DROP DEFAULT, ALTER type DROP NOT NULL", "event.at", true},
    {"ALTER TABLE outbox_private.bounce ALTER id DROP IDENTITY", "bounce.id", true},
    {"ALTER TABLE outbox_private.attempt SET UNLOGGED", "empty it: outbox_private.attempt", true},
    {"ALTER TABLE outbox_private.wakeup REPLICA IDENTITY DEFAULT", "needs: outbox_private.wakeup", false},
    {"ALTER TABLE outbox.schema_version ENABLE ROW LEVEL SECURITY", "from Outbox: outbox.schema_version",
     true},
    {"SELECT setval('outbox_private.action_id_seq', 1, false)",
     "behind its table: outbox_private.action_id_seq", true},
    {"ALTER TABLE outbox_private.token OWNER TO postgres", "another owner than the schema outbox", true},
    {"ALTER FUNCTION outbox.hold OWNER TO postgres", "schema outbox: outbox.hold", true},
    {"DELETE FROM outbox_private.settings", "one row: outbox_private.settings", true},
    {"DELETE FROM outbox_private.queue_depth", "its rows: outbox_private.queue_depth", false},
};

TEST_F(Schema, NoticesEachDamageAndMendsThemAllWithoutLoss) {
  enqueue("k");
  const std::vector<std::string> sound = dumped();
  for (const Damage& damage : kDamages) {
    SCOPED_TRACE(damage.sql);
    admin.script(std::string("BEGIN;") + damage.sql);
    EXPECT_THAT(faults(), HasSubstr(damage.found));
    EXPECT_EQ(admin.text("SELECT bool_or(severity = 'unsafe') FROM outbox_private.faults(false)") == "t",
              damage.stops_sending);
    admin.script("ROLLBACK; SELECT setval('outbox_private.action_id_seq', 1)");
  }
  ASSERT_EQ(faults(), "");

  for (const Damage& damage : kDamages) admin.script(damage.sql);
  EXPECT_THAT([&] { store::migrate(owner); }, fails_with(HasSubstr("as a superuser")));
  EXPECT_THAT(join(store::migrate(admin).mended, "\n"),
              AllOf(HasSubstr("action_key_key"), HasSubstr("outbox.hold")));
  EXPECT_THAT(changes_since(sound), IsEmpty());
  EXPECT_FALSE(store::migrate(owner).changed);
  EXPECT_EQ(enqueue("k")["outcome"], "duplicate");
  EXPECT_EQ(enqueue("next")["outcome"], "queued");
}

TEST_F(Schema, NamesWhatCannotBeRebuiltAndTouchesNothing) {
  enqueue("k");
  owner.script("DROP INDEX outbox_private.queue_ready");
  const auto expect_refusal = [&](const std::string& damage, const std::string& words,
                                  const std::string& undo) {
    owner.script(damage);
    EXPECT_THAT([&] { store::migrate(owner); },
                fails_with(AllOf(HasSubstr("nothing was changed"), HasSubstr(words))));
    EXPECT_EQ(owner.text("SELECT to_regclass('outbox_private.queue_ready')"), "");
    owner.script(undo);
  };
  expect_refusal("ALTER TABLE outbox_private.control RENAME TO c", "table is missing: outbox_private.control",
                 "ALTER TABLE outbox_private.c RENAME TO control");
  expect_refusal("ALTER TABLE outbox_private.memo RENAME agent TO a",
                 "column is missing: outbox_private.memo.agent",
                 "ALTER TABLE outbox_private.memo RENAME a TO agent");
  expect_refusal("ALTER TABLE outbox_private.memo ALTER agent TYPE varchar(9)", "memo.agent (not text)",
                 "ALTER TABLE outbox_private.memo ALTER agent TYPE text");
  expect_refusal(
      "ALTER TABLE outbox_private.action DROP CONSTRAINT action_key_key;"
      "INSERT INTO outbox_private.action (created_at, key) VALUES (now(), 'k');"
      "INSERT INTO outbox_private.archive SELECT (jsonb_populate_record(q, '{\"id\": 2}')).* FROM "
      "outbox_private.queue q",
      "which rows are in the way", "DELETE FROM outbox_private.queue");
  expect_refusal("SELECT", "lost its rows: outbox_private.queue", "SELECT");
}

TEST_F(Schema, KeepsAnOperatorsOwnAdditions) {
  admin.script(R"(
    GRANT USAGE ON SCHEMA outbox, outbox_private TO nobody; GRANT SELECT ON ALL TABLES IN SCHEMA outbox, outbox_private TO nobody;
    GRANT EXECUTE ON FUNCTION outbox.metrics TO nobody;
    CREATE INDEX mine ON outbox_private.event (actor);
    ALTER TABLE outbox_private.event REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, SET (fillfactor = 90);
    CREATE FUNCTION outbox.my_audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER mine AFTER INSERT ON outbox_private.event EXECUTE FUNCTION outbox.my_audit();
    CREATE VIEW outbox.my_view AS SELECT key FROM outbox.actions; GRANT SELECT ON outbox.my_view TO outbox_reviewer)");
  const std::vector<std::string> before = dumped();
  EXPECT_FALSE(store::migrate(owner).changed);
  owner.script(
      "DROP FUNCTION outbox_private.faults; ALTER TABLE outbox_private.event FORCE ROW LEVEL SECURITY");
  EXPECT_THAT(join(store::migrate(owner).mended, "\n"), HasSubstr("row-level security"));
  EXPECT_THAT(changes_since(before), IsEmpty());
}

TEST_F(Schema, ALostControlRowSendsEverythingToAPerson) {
  enqueue("k");
  owner.script("DELETE FROM outbox_private.control; DROP TABLE outbox.schema_version");
  EXPECT_EQ(store::migrate(owner).from, store::schema_version());
  EXPECT_EQ(owner.text("SELECT quarantined_to FROM outbox_private.control"), "0");
  EXPECT_THAT(owner.text("SELECT reason FROM outbox_private.pause"), HasSubstr("lost its identity"));
}

TEST_F(Schema, ATableThatWasUnloggedMayHaveLostAPause) {
  owner.script("ALTER TABLE outbox_private.pause SET UNLOGGED");
  store::migrate(owner);
  EXPECT_THAT(owner.text("SELECT reason FROM outbox_private.pause"), HasSubstr("a table was unlogged"));
}

TEST_F(Schema, NamesWhatDependsOnAFunctionThatMustGo) {
  owner.script(R"(
    CREATE FUNCTION outbox.cancel(old_signature integer) RETURNS integer RETURN 1;
    CREATE VIEW public.mine AS SELECT outbox.cancel(1); UPDATE outbox.schema_version SET api_hash = '')");
  EXPECT_THAT([&] { store::migrate(owner); },
              fails_with(HasSubstr("view public.mine depends on function outbox.cancel(integer)")));
}

TEST_F(Schema, CheckNoticesWhatMigrateMends) {
  const auto run = [&](const char* command, const char* login) {
    return run_outbox({command, "--database", database.url(login)});
  };
  owner.script("REVOKE ALL ON FUNCTION outbox.cancel FROM outbox_reviewer");
  const os::ProcessResult before = run("check", "dispatcher");
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.out, AllOf(HasSubstr("failed   schema: a grant is missing: outbox.cancel"),
                                HasSubstr("outbox migrate")));
  EXPECT_THAT(run("migrate", "dispatcher").err, HasSubstr("only the schema's owner"));
  EXPECT_THAT(run("migrate", "owner").out, HasSubstr("Found and mended: a grant is missing: outbox.cancel"));
  for (const char* login : {"dispatcher", "rita"}) {
    EXPECT_THAT(run("check", login).out, HasSubstr("ok       schema")) << login;
    EXPECT_THAT(run("migrate", login).out, HasSubstr("up to date")) << login;
  }
}

// A restore with --no-acl leaves this much open, if someone then grants the use of the schema.
TEST_F(Schema, TheRightToExecuteAloneGivesAnAgentNoPower) {
  enqueue("k");
  owner.script("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA outbox, outbox_private TO PUBLIC");
  for (const char* call :
       {"outbox.approve('k')", "outbox.edit('k', '[]')", "outbox.resume()", "outbox.resolve('k', 'sent')",
        "outbox.create_token('x', 'reviewer')", "outbox.act_as('x')", "outbox.record_bounce('{}')",
        "outbox.release_chat('slack', 'c', 'h')", "outbox.drill_destinations(), outbox.drill_values(NULL)",
        "outbox_private.publish_unless_active('[]', '{}')"}) {
    EXPECT_THAT(verdict(alice, std::string("SELECT ") + call), StartsWith("42501")) << call;
  }
}

// A member of pg_read_all_data may use both schemas even then.
TEST_F(Schema, TheRightToExecuteAloneMakesNobodyADispatcher) {
  owner.script(
      "GRANT USAGE ON SCHEMA outbox_private TO PUBLIC;"
      "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA outbox, outbox_private TO PUBLIC");
  const auto calls = owner.query(R"(
    SELECT format('SELECT outbox_private.%I(%s)', proname, array_to_string(ARRAY(
             SELECT CASE t WHEN 'text'::regtype THEN quote_literal('posts') ELSE 'NULL' END FROM unnest(proargtypes) t), ', '))
    FROM pg_proc WHERE pronamespace = 'outbox_private'::regnamespace AND prosecdef AND provolatile = 'v'
      AND prorettype <> 'trigger'::regtype
      -- These only read.
      AND proname <> ALL ('{allowance, check_digest, dispatcher_overview, due, has_forgotten, identify, latest_sent,
                            orphans, read_clock, restore_signs, trusted_now, try_server}')
      -- These work only for the session that has taken over. commit_batch also records for any other.
      AND (prosrc !~ 'lock_as_dispatcher|lock_for_job|is_active' OR proname = 'commit_batch'))");
  EXPECT_GE(calls.size(), 15U);
  for (const store::Values& call : calls) {
    EXPECT_THAT(verdict(alice, call[0].value_or("")), HasSubstr("needs the role outbox_dispatcher"))
        << call[0].value_or("");
  }
}

// PostgreSQL refuses these statements, even with no row to change, unless the table has a replica identity
// that it can publish. From version 18 on, one that includes a generated column doesn't count.
TEST_F(Schema, EveryTableCanBePublished) {
  admin.script("CREATE PUBLICATION feed FOR ALL TABLES; CREATE TABLE outbox_private.planted (n int)");
  std::vector<std::string> refused;
  for (const store::Values& row :
       admin.query("SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE 'outbox%'")) {
    const std::string table = row[0].value_or("");
    if (verdict(admin, "DELETE FROM " + table + " WHERE false") != "ok") refused.push_back(table);
  }
  EXPECT_THAT(refused, testing::ElementsAre("outbox_private.planted"));
  EXPECT_EQ(
      admin.text("SELECT string_agg(attname, ' ') FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid "
                 "WHERE relnamespace = 'outbox_private'::regnamespace AND attgenerated <> ''"),
      "");
}

TEST_F(Schema, TheListOfTablesIsWhatTheMigrationsLeave) {
  const auto text_of = [](const char* path) { return os::read_file(source_path(path), 1U << 20U); };
  const Database empty(Database::kEmpty);
  Connection builder = empty.connect();
  builder.script("BEGIN; SET search_path = pg_catalog; CREATE SCHEMA outbox; CREATE SCHEMA outbox_private");
  for (const EmbeddedFile& file : migration_files()) builder.script(std::string(file.content));
  builder.script("SET check_function_bodies = off;" + text_of("src/sql/schema/objects.sql"));
  const std::string wanted = builder.text(text_of("tests/sql/tables_file.sql")) + "\n";
  if (wanted == text_of("src/sql/schema/tables.sql")) return;
  os::write_file("tables.sql", wanted);
  ADD_FAILURE() << "run: cp " << std::filesystem::absolute("tables.sql") << " src/sql/schema/";
}

class Guest : public testing::Test {
 protected:
  Database database{Database::kEmpty};
  Connection admin = database.connect("postgres");
  Connection owner = database.connect();
};

TEST_F(Guest, DefaultPrivilegesGiveNobodyMoreThanReading) {
  for (const char* kind : {"TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"}) {
    owner.script(std::string("ALTER DEFAULT PRIVILEGES GRANT ALL ON ") + kind +
                 " TO nobody, outbox_agent, PUBLIC");
  }
  EXPECT_THAT(join(store::migrate(owner).mended, "\n"), HasSubstr("nobody has a right"));
  Connection nobody = database.connect("nobody");
  Connection alice = database.connect("alice");
  for (const char* sql : {"UPDATE outbox_private.queue SET flags = '[]'", "DELETE FROM outbox.actions",
                          "DELETE FROM outbox.schema_version", "SELECT outbox_private.step_down(1)",
                          "SELECT setval('outbox_private.action_id_seq', 1)", "CREATE TABLE outbox.t ()",
                          "SELECT outbox.resume()"}) {
    EXPECT_THAT(verdict(nobody, sql), StartsWith("42501")) << sql;
    EXPECT_THAT(verdict(alice, sql), StartsWith("42501")) << sql;
  }
  EXPECT_THAT(verdict(alice, "TABLE outbox_private.revision"), StartsWith("42501"));
  EXPECT_EQ(verdict(nobody, "TABLE outbox_private.revision"), "ok");
  EXPECT_FALSE(store::migrate(owner).changed);
}

TEST_F(Guest, LeavesAnApplicationsOwnSchemaAlone) {
  owner.script("CREATE SCHEMA outbox; CREATE TABLE outbox.schema_version (version int)");
  EXPECT_THAT([&] { store::migrate(owner); },
              fails_with(AllOf(HasSubstr("isn't Outbox's"), HasSubstr("RENAME"))));
  EXPECT_THAT([&] { store::require_current_schema(owner); }, fails_with(HasSubstr("no outbox yet")));
  EXPECT_EQ(owner.text("SELECT to_regnamespace('outbox_private')"), "");
}

TEST_F(Guest, AnOwnerWithNoRightsOfItsOwnIsToldWhatToAskFor) {
  Connection nobody = database.connect("nobody");
  std::string refusal;
  try {
    store::migrate(nobody);
  } catch (const Error& error) {
    refusal = error.what();
  }
  ASSERT_THAT(refusal, HasSubstr("\nCREATE SCHEMA outbox AUTHORIZATION nobody;"));
  admin.script(refusal.substr(refusal.find('\n')));
  EXPECT_TRUE(store::migrate(nobody).changed);

  admin.script("REASSIGN OWNED BY nobody TO owner");
  EXPECT_FALSE(store::migrate(owner).changed);
  admin.script("DROP OWNED BY outbox_agent");
  Connection alice = database.connect("alice");
  EXPECT_THAT([&] { store::require_current_schema(alice); }, fails_with(HasSubstr("lost its grants")));
  EXPECT_TRUE(store::migrate(owner).changed);
  EXPECT_EQ(verdict(alice, "TABLE outbox.actions"), "ok");
}

TEST_F(Guest, WorksUnderOthersEventTriggersOrNamesThem) {
  admin.script(R"(
    CREATE TABLE public.ddl_log (tag text);
    CREATE FUNCTION public.on_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
    DECLARE
      made text;
    BEGIN
      IF TG_TAG = 'CREATE INDEX' THEN
        INSERT INTO ddl_log VALUES (TG_TAG);
      END IF;
      FOR made IN SELECT object_identity FROM pg_event_trigger_ddl_commands()
                  WHERE command_tag = 'CREATE TABLE' AND object_type = 'table' LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', made);
      END LOOP;
    END $$;
    CREATE EVENT TRIGGER on_ddl ON ddl_command_end EXECUTE FUNCTION public.on_ddl())");
  EXPECT_THAT([&] { store::migrate(owner); }, fails_with(HasSubstr("event triggers (on_ddl)")));
  admin.script("ALTER FUNCTION public.on_ddl SET search_path = public");
  store::migrate(owner);
  Connection alice = database.connect("alice");
  EXPECT_NO_THROW(store::require_current_schema(alice));
}

}  // namespace
}  // namespace outbox::test
