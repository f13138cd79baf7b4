#include "store/migrate.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/crypto.h"
#include "core/embedded.h"
#include "core/text.h"
#include "store/schema_faults.h"
#include "store/schema_owner.h"

namespace outbox::store {
namespace {

// The only table that the migrator itself needs, and the only one that every role may read.
constexpr const char* kCreateVersionTable = R"sql(
  CREATE TABLE outbox.schema_version (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version  integer NOT NULL,
    api_hash text NOT NULL))sql";

// What the catalog shows of an outbox, to any login. An application's own schema may have a table called
// schema_version too.
constexpr const char* kSignsOfAnOutbox = R"sql(
  WITH relation AS (
    SELECT c.oid, n.nspname || '.' || c.relname AS name, c.relnamespace FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname IN ('outbox', 'outbox_private')
      AND c.relname IN ('schema_version', 'control') AND c.relkind = 'r'),
  version AS (SELECT r.* FROM relation r JOIN pg_catalog.pg_attribute a ON a.attrelid = r.oid AND a.attname = 'api_hash'
              WHERE r.name = 'outbox.schema_version')
  SELECT pg_catalog.jsonb_build_object(
    'version_table', EXISTS (TABLE version),
    'tables', EXISTS (SELECT FROM relation WHERE name = 'outbox_private.control'),
    'private_schema', to_regnamespace('outbox_private') IS NOT NULL, 'login', quote_ident(session_user),
    'role', quote_ident(nullif(current_user, session_user)),
    'readable', (SELECT has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT') FROM version),
    'has_role', EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = ANY (
      '{outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web, outbox_bounces}') AND pg_has_role(oid, 'USAGE'))))sql";

// Takes at once the locks that an upgrade needs, in the order in which agents take them. Taken one by one as
// the files come, each would meet an agent that is waiting for the one before. ALTER VIEW locks a view
// without its tables.
constexpr const char* kLockStatements = R"sql(
  SELECT string_agg(format(CASE relkind WHEN 'v' THEN 'ALTER VIEW %s RESET (check_option)' ELSE 'LOCK %s' END, oid::regclass),
                    ';' ORDER BY relnamespace <> 'outbox'::regnamespace, relname <> 'destination', oid)
  FROM pg_class WHERE relnamespace = 'outbox_private'::regnamespace AND (relkind = 'v' OR relkind = 'r' AND $1)
                   OR relnamespace = 'outbox'::regnamespace
                      AND relname IN ('actions', 'revisions', 'attempts', 'events', 'destinations', 'steps'))sql";

struct InstalledSchema {
  bool exists = false;
  bool has_version_table = false;
  int version = 0;  // 0 if there is no row to tell
  std::string api_hash;
};

// The files of src/sql, in the order that its list gives.
std::vector<const EmbeddedFile*> files_to_load() {
  const auto files = sql_files();
  const auto entries = split(std::ranges::find(files, "load_order.txt", &EmbeddedFile::path)->content, '\n');
  std::vector<const EmbeddedFile*> ordered;
  for (const std::string_view entry : entries) {
    for (const EmbeddedFile& file : files) {
      const bool by_folder =
          entry.ends_with('/') && file.path.starts_with(entry) && std::ranges::count(entries, file.path) == 0;
      if (file.path == entry || by_folder) ordered.push_back(&file);
    }
  }
  return ordered;
}

int number_of(const EmbeddedFile& file) {
  return std::stoi(std::string(file.path));
}

const std::string& api_hash() {
  static const std::string whole = [] {
    std::string hash;
    for (const EmbeddedFile& file : sql_files()) hash = hash_of({hash, file.path, file.content});
    return hash;
  }();
  return whole;
}

bool is_current(const InstalledSchema& schema) {
  return schema.version == schema_version() && schema.api_hash == api_hash();
}

void require_known_version(int version) {
  if (version <= schema_version()) return;
  throw Failed("the database's schema (version {}) is newer than this program's (version {}): upgrade outbox",
               version, schema_version());
}

// Throws if it is newer than this program, closed to this login, or only half there.
InstalledSchema installed_schema(Connection& connection) {
  const Json signs = connection.json(kSignsOfAnOutbox);
  if (!signs["version_table"].boolean()) return {.exists = signs["tables"].boolean()};
  if (!signs["private_schema"].boolean()) {
    throw Failed("the schema outbox_private, which holds all actions, is missing. {}", kLossCure);
  }
  if (!signs["readable"].boolean()) {
    const std::string login = signs["login"].string();
    if (!signs["has_role"].boolean() && !signs["role"].is_null()) {
      throw SqlError("42501",
                     fmt::format("the login {} works as the role {}, which has no rights in this outbox: "
                                 "grant that role outbox_agent or outbox_reviewer, or see `outbox check`",
                                 login, signs["role"].string()));
    }
    throw SqlError(
        "42501",
        signs["has_role"].boolean()
            ? fmt::format(
                  "the login {} has its role, but the outbox has lost its grants, as after a restore with "
                  "--no-acl: {}, or as a superuser",
                  login, kMigrateCure)
            : fmt::format("the login {} has no role in this outbox: grant it outbox_agent or "
                          "outbox_reviewer, or make a login with `outbox login create`",
                          login));
  }
  const Json row = connection.json("SELECT to_jsonb(v) FROM outbox.schema_version v");
  if (row.is_null()) return {.exists = true, .has_version_table = true};
  const int version = static_cast<int>(row["version"].integer());
  require_known_version(version);
  return {true, true, version, row["api_hash"].string()};
}

// A dump of the schema alone has no rows. Of the released versions, only the first left no record.
int recorded_version(Connection& connection) {
  if (connection.text("SELECT to_regprocedure('outbox_private.recorded_version()')").empty()) return 1;
  const int version = std::stoi(connection.text("SELECT outbox_private.recorded_version()"));
  require_known_version(version);
  return version;
}

// A restore makes the indexes last. Rows that a mend added before that would keep the dump's own out.
void require_finished_restore(Connection& connection) {
  const std::string has_indexes = connection.text(
      "SELECT bool_or(relhasindex) FROM pg_class WHERE relnamespace = 'outbox_private'::regnamespace");
  if (has_indexes == "t") return;
  throw Failed(
      "the outbox's tables have no indexes, so the database is still being restored: let that finish, with "
      "its post-data section, and migrate again");
}

// Empty schemas are welcome, since an administrator may have made them for an owner who can't.
void require_free_schemas(Connection& connection) {
  const auto rows = connection.query(R"sql(
    SELECT n.nspname, pg_describe_object(d.classid, d.objid, 0) FROM pg_namespace n
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_namespace'::regclass, n.oid)
    WHERE n.nspname IN ('outbox', 'outbox_private') AND d.deptype = 'n' ORDER BY 1, 2 LIMIT 1)sql");
  if (rows.empty()) return;
  throw Failed(
      "this database has a schema {0} that isn't Outbox's (it holds the {1}), and Outbox needs that name. "
      "Nothing was changed: run ALTER SCHEMA {0} RENAME TO NAME and adapt what uses it, or give Outbox "
      "another database",
      rows[0][0].value_or(""), printable(rows[0][1].value_or("")));
}

void require_suitable_database(Connection& connection) {
  if (std::stoi(connection.text("SHOW server_version_num")) < 150000) {
    throw Failed("Outbox needs PostgreSQL 15 or later, and the server is " +
                 connection.text("SHOW server_version"));
  }
  const std::string encoding = connection.text("SHOW server_encoding");
  if (encoding != "UTF8") {
    throw Failed(
        "the database's encoding is {}, and Outbox needs UTF8: make one with "
        "CREATE DATABASE outbox ENCODING 'UTF8' TEMPLATE template0",
        encoding);
  }
}

void apply_file(Connection& connection, const EmbeddedFile& file) {
  try {
    connection.script(std::string(file.content));
  } catch (const SqlError& error) {
    throw SqlError(error.sqlstate(), fmt::format("migration {}: {}", file.path, error.what()));
  }
}

void apply_sql_files(Connection& connection, std::string_view prefix) {
  for (const EmbeddedFile& file : sql_files()) {
    if (file.path.starts_with(prefix)) apply_file(connection, file);
  }
}

// A load begins by revoking, which can't reach what default privileges then grant on the objects that it
// creates. A second one creates nothing.
void load_functions_and_views(Connection& connection) {
  const bool has_defaults = connection.text("SELECT EXISTS (SELECT FROM pg_default_acl)") == "t";
  for (int round = has_defaults ? 2 : 1; round > 0; --round) {
    for (const EmbeddedFile* file : files_to_load()) apply_file(connection, *file);
  }
}

// Throws, before anything is mended, if one of them can't be.
void require_mendable(std::vector<SchemaFault> faults) {
  std::erase_if(faults, [](const SchemaFault& fault) { return fault.mend.has_value(); });
  if (faults.empty()) return;
  throw Failed("nothing was changed, because {}. {}", join(summarise_faults(faults), "; "), kLossCure);
}

void mend_faults(Connection& connection, const std::vector<SchemaFault>& faults) {
  require_mendable(faults);
  for (const SchemaFault& fault : faults) {
    const std::string statement = fault.mend.value_or("");
    try {
      if (statement.empty()) continue;
      connection.script("SET LOCAL client_min_messages = warning;" + statement +
                        "; SET LOCAL client_min_messages = notice");
    } catch (const SqlError& error) {
      throw SqlError(error.sqlstate(),
                     fmt::format("nothing was changed, because {} ({}), and this failed: {}. {}{}",
                                 fault.problem, fault.object, statement, error.what(),
                                 error.sqlstate().starts_with("23")
                                     ? ". Run it in psql to see which rows are in the way, and correct them"
                                     : ""));
    }
  }
}

// Asks the functions that the database has, which may be among what is damaged.
std::vector<SchemaFault> faults_as_found(Connection& connection) {
  connection.script("SAVEPOINT inspection");
  std::vector<SchemaFault> faults;
  try {
    faults = read_faults(connection, "faults(thorough => true)");
  } catch (const SqlError& error) {
    if (error.failure() == Failure::busy) throw;
    faults = {failed_inspection(error)};
  }
  // This also gives up the inspection's locks, which an upgrade must take in its own order.
  connection.script("ROLLBACK TO inspection; RELEASE inspection");
  return faults;
}

// Every write of a dispatcher's locks the control row first, so doing the same avoids a deadlock with it.
void lock_for_upgrade(Connection& connection, bool tables_change) {
  if (!connection.text("SELECT to_regclass('outbox_private.control')").empty()) {
    connection.script("SELECT FROM outbox_private.control FOR NO KEY UPDATE");
  }
  connection.script("SELECT;" + connection.text(kLockStatements, {tables_change ? "t" : "f"}));
}

// Takes the schema from version `from` to a sound one of this program's. Returns what it had to mend.
std::vector<SchemaFault> rebuild(Connection& connection, int from) {
  for (const EmbeddedFile& file : migration_files()) {
    if (number_of(file) > from) apply_file(connection, file);
  }
  std::vector<SchemaFault> mended;
  const auto mend = [&](const char* source) {
    const std::vector<SchemaFault> faults = read_faults(connection, source);
    mend_faults(connection, faults);
    mended.insert(mended.end(), faults.begin(), faults.end());
  };
  connection.script("SET LOCAL check_function_bodies = off");
  apply_sql_files(connection, "schema/");
  mend("table_faults()");
  load_functions_and_views(connection);
  mend("row_faults()");
  connection.query(
      "WITH known AS (UPDATE outbox.schema_version SET version = $1, api_hash = $2 RETURNING 1) "
      "INSERT INTO outbox.schema_version (version, api_hash) SELECT $1, $2 WHERE NOT EXISTS (TABLE known)",
      {std::to_string(schema_version()), api_hash()});

  // The record says which objects are Outbox's. Taking others' rights to them also takes what they have
  // granted in turn, so it is written again.
  apply_sql_files(connection, "load/record.sql");
  mend("code_faults(thorough => false)");
  apply_sql_files(connection, "load/record.sql");
  const std::vector<SchemaFault> left = read_faults(connection, "faults(thorough => false)");
  if (!left.empty()) {
    throw Failed(
        "nothing was changed, because this came back once it was mended: {}. Look for an event trigger "
        "that does it, or for a grant by a role other than the owner",
        join(summarise_faults(left), "; "));
  }
  // No dispatcher sends by functions that it wasn't built for: its epoch ends with the commit, and it can't
  // take over again.
  connection.script("UPDATE outbox_private.control SET epoch = epoch + 1, dispatcher = NULL WHERE epoch > 0");
  return mended;
}

// Adds those that `all` doesn't have yet.
void add_faults(std::vector<SchemaFault>& all, const std::vector<SchemaFault>& more) {
  for (const SchemaFault& fault : more) {
    const auto is_same = [&](const SchemaFault& known) {
      return known.problem == fault.problem && known.object == fault.object;
    };
    if (std::ranges::none_of(all, is_same)) all.push_back(fault);
  }
}

MigrateReport migrate_in_transaction(Connection& connection) {
  // Waiting for another migration delays nobody. Waiting for a table does: agents queue up behind it.
  connection.script(
      "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = pg_catalog, pg_temp;"
      "SET LOCAL standard_conforming_strings = on; SET LOCAL statement_timeout = 0;"
      "SET LOCAL quote_all_identifiers = off; SET LOCAL row_security = on; SET LOCAL jit = off;"
      "SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_xact_lock(8031453476610911593);"
      "SET LOCAL lock_timeout = '250ms'");
  const InstalledSchema before = installed_schema(connection);
  require_no_subscription(connection);
  if (is_current(before) && !is_schema_owner(connection) &&
      (!may_read_faults(connection) || faults_as_found(connection).empty())) {
    return {before.version, before.version, false};
  }

  if (before.exists) {
    require_finished_restore(connection);
  } else {
    require_free_schemas(connection);
  }
  create_schemas(connection);
  std::vector<SchemaFault> faults;
  for (const std::string& name : become_schema_owner(connection)) {
    faults.push_back(
        {.problem = "an object has another owner than the schema outbox", .object = name, .mend = ""});
  }
  if (!before.has_version_table) connection.script(kCreateVersionTable);
  int from = before.version;
  if (before.exists && from == 0) {
    from = recorded_version(connection);
    faults.push_back({.problem = "a table lacks its one row", .object = "outbox.schema_version", .mend = ""});
  }
  if (is_current(before)) {
    add_faults(faults, faults_as_found(connection));
    if (faults.empty()) return {from, from, false};
    require_mendable(faults);
  }

  // Only the record, which the load replaces, tells what must be dropped before it can be defined again.
  std::vector<SchemaFault> in_the_way = faults;
  std::erase_if(in_the_way, [](const SchemaFault& fault) { return fault.step != kStepBeforeLoading; });
  mend_faults(connection, in_the_way);
  if (before.exists) lock_for_upgrade(connection, from < schema_version() || !faults.empty());
  add_faults(faults, rebuild(connection, from));
  return {from, schema_version(), true, summarise_faults(faults)};
}

// Another's event trigger runs inside each of the migration's statements, so its error looks like theirs.
std::string event_trigger_hint(Connection& connection) {
  const std::string names = connection.text(
      "SELECT string_agg(quote_ident(evtname), ', ' ORDER BY evtname) FROM pg_catalog.pg_event_trigger "
      "WHERE evtenabled IN ('O', 'A')");
  if (names.empty()) return "";
  return fmt::format(
      ". If that comes from one of this database's event triggers ({}), have it pass over the "
      "schemas outbox and outbox_private, or disable it while you migrate",
      printable(names));
}

}  // namespace

MigrateReport migrate(Connection& connection) {
  require_suitable_database(connection);
  const std::vector<std::string> new_roles = create_roles(connection);
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (std::chrono::steady_clock::now() < deadline) {
    try {
      MigrateReport report;
      connection.transaction([&] { report = migrate_in_transaction(connection); });
      if (report.from == report.to && !new_roles.empty()) {
        report.mended.push_back("a role is missing, and must be granted to its logins again: " +
                                join(new_roles, ", "));
      }
      return report;
    } catch (const SqlError& error) {
      if (error.sqlstate() != "55P03" && error.sqlstate() != "40P01") {
        if (!std::string_view(error.what()).starts_with("migration ")) throw;
        throw SqlError(error.sqlstate(), error.what() + event_trigger_hint(connection));
      }
    }
    std::this_thread::sleep_for(750ms);
  }
  throw Busy(
      "another transaction has kept the outbox in use for a minute, so nothing was migrated: "
      "find it in pg_stat_activity or pg_prepared_xacts, and try again when it has ended");
}

void require_current_schema(Connection& connection) {
  const InstalledSchema schema = installed_schema(connection);
  if (is_current(schema)) return;
  const std::string mend = kMigrateCure;
  if (!schema.exists) throw Failed("this database has no outbox yet: " + mend);
  if (schema.version == 0) {
    throw Failed(
        "outbox.schema_version shows no row, as after a partial restore or under row-level security: " +
        mend);
  }
  if (schema.version < schema_version()) {
    throw Failed("the database's schema (version {}) is older than this program's (version {}): {}",
                 schema.version, schema_version(), mend);
  }
  throw Failed("the database's schema is from another version of outbox: with the newer of the two, " + mend +
               ", and restart what still runs the older");
}

int schema_version() {
  return number_of(migration_files().back());
}

std::string publish(Connection& connection, const Json& destinations, const Json& settings) {
  return connection.text("SELECT outbox_private.publish_unless_active($1, $2)",
                         {destinations.dump(), settings.dump()});
}

}  // namespace outbox::store
