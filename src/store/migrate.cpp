#include "store/migrate.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/crypto.h"
#include "core/embedded.h"
#include "core/text.h"
#include "store/logins.h"

namespace outbox::store {
namespace {

// The only table that the migrator itself needs, and the only one that every role may read.
constexpr const char* kCreateSchemas = R"sql(
  CREATE SCHEMA outbox;
  CREATE SCHEMA outbox_private;
  CREATE TABLE outbox.schema_version (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version  integer NOT NULL,
    api_hash text NOT NULL);
  INSERT INTO outbox.schema_version (version, api_hash) VALUES (0, ''))sql";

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
  int version = 0;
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

// Version 0 if there is none. Throws if it is newer than this program, or closed to this login.
InstalledSchema installed_schema(Connection& connection) {
  const auto access = connection.query(
      "SELECT has_schema_privilege(schemaname, 'USAGE'), session_user FROM pg_catalog.pg_tables "
      "WHERE schemaname = 'outbox' AND tablename = 'schema_version'");
  if (access.empty()) return {};
  if (access[0][0] != "t") {
    throw SqlError("42501", fmt::format("the login {} has no role in this outbox: grant it outbox_agent or "
                                        "outbox_reviewer, or make a login with `outbox login create`",
                                        connection.quote_name(access[0][1].value_or(""))));
  }
  const Json row = connection.json("SELECT to_jsonb(v) FROM outbox.schema_version v");
  InstalledSchema schema{static_cast<int>(row["version"].integer()), row["api_hash"].string()};
  if (schema.version > schema_version()) {
    throw Failed(
        "the database's schema (version {}) is newer than this program's "
        "(version {}): upgrade outbox",
        schema.version, schema_version());
  }
  return schema;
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

// Roles span the cluster, so no lock in this database keeps another's migration from making them first.
void create_roles(Connection& connection) {
  std::string for_administrator;
  for (const std::string_view role : kRoles) {
    const std::string name = fmt::format("outbox_{}", role);
    if (!connection.text("SELECT to_regrole($1)", {name}).empty()) continue;
    const std::string statement = fmt::format("CREATE ROLE {} NOLOGIN;", name);
    try {
      connection.script(statement);
    } catch (const SqlError& error) {
      if (error.sqlstate() == "42501") {
        for_administrator += "\n" + statement;
      } else if (error.sqlstate() != "42710" && error.sqlstate() != "23505") {
        throw;
      }
    }
  }
  if (!for_administrator.empty()) {
    throw Failed("this login lacks CREATEROLE. Have an administrator run this, then migrate again:" +
                 for_administrator);
  }
}

// Whoever migrates, the functions must run with their owner's rights, never with a superuser's.
void become_schema_owner(Connection& connection) {
  const Json owner = connection.json(
      "SELECT jsonb_build_object('name', pg_get_userbyid(nspowner), 'allowed', pg_has_role(nspowner, "
      "'MEMBER')) "
      "FROM pg_namespace WHERE nspname = 'outbox'");
  const std::string name = connection.quote_name(owner["name"].string());
  if (!owner["allowed"].boolean()) {
    throw SqlError("42501", fmt::format("only the schema's owner, {}, may migrate it", name));
  }
  connection.script("SET LOCAL ROLE " + name);
}

void apply_file(Connection& connection, const EmbeddedFile& file) {
  try {
    connection.script(std::string(file.content));
  } catch (const SqlError& error) {
    throw SqlError(error.sqlstate(), fmt::format("migration {}: {}", file.path, error.what()));
  }
}

// No dispatcher sends by functions that it wasn't built for: its epoch ends with the commit, and it can't
// take over again. Every write of a dispatcher's locks this row first, so doing the same avoids a deadlock
// with it.
void begin_upgrade(Connection& connection, bool tables_change) {
  connection.script("UPDATE outbox_private.control SET epoch = epoch + 1, dispatcher = NULL WHERE epoch > 0");
  connection.script(connection.text(kLockStatements, {tables_change ? "t" : "f"}));
}

MigrateReport migrate_in_transaction(Connection& connection) {
  // Waiting for another migration delays nobody. Waiting for a table does: agents queue up behind it.
  connection.script(
      "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = pg_catalog, pg_temp;"
      "SET LOCAL standard_conforming_strings = on; SET LOCAL statement_timeout = 0;"
      "SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_xact_lock(8031453476610911593);"
      "SET LOCAL lock_timeout = '250ms'");
  const InstalledSchema before = installed_schema(connection);
  if (is_current(before)) return {before.version, before.version, false};

  if (before.version == 0) connection.script(kCreateSchemas);
  become_schema_owner(connection);
  if (before.version > 0) begin_upgrade(connection, before.version < schema_version());
  for (const EmbeddedFile& file : migration_files()) {
    if (number_of(file) > before.version) apply_file(connection, file);
  }
  for (const EmbeddedFile* file : files_to_load()) apply_file(connection, *file);
  connection.query("UPDATE outbox.schema_version SET version = $1, api_hash = $2",
                   {std::to_string(schema_version()), api_hash()});
  return {before.version, schema_version(), true};
}

}  // namespace

MigrateReport migrate(Connection& connection) {
  require_suitable_database(connection);
  create_roles(connection);
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (std::chrono::steady_clock::now() < deadline) {
    try {
      MigrateReport report;
      connection.transaction([&] { report = migrate_in_transaction(connection); });
      return report;
    } catch (const SqlError& error) {
      if (error.sqlstate() != "55P03" && error.sqlstate() != "40P01") throw;
    }
    std::this_thread::sleep_for(750ms);
  }
  throw Busy(
      "another transaction has kept the outbox in use for a minute, so nothing was migrated: "
      "find it in pg_stat_activity, and try again when it has ended");
}

void require_current_schema(Connection& connection) {
  const InstalledSchema schema = installed_schema(connection);
  if (is_current(schema)) return;
  const std::string mend = "run `outbox migrate` as the database's owner";
  if (schema.version == 0) throw Failed("this database has no outbox yet: " + mend);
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
