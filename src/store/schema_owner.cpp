#include "store/schema_owner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/embedded.h"
#include "core/text.h"
#include "store/logins.h"

namespace outbox::store {
namespace {

// What has another owner than the schema `outbox`: its name, and how ALTER calls it. The statements that
// follow from this may run as a superuser, so no function in the database has a part in them.
constexpr const char* kStrayObjects = R"sql(
  SELECT name, target FROM (
    SELECT 1, nspname::text, 'SCHEMA ' || nspname, nspowner FROM pg_namespace WHERE nspname = 'outbox_private'
    UNION ALL
    SELECT 2, oid::regclass::text, CASE relkind WHEN 'c' THEN 'TYPE ' ELSE 'TABLE ' END || oid::regclass, relowner FROM pg_class
    WHERE relnamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace) AND relkind IN ('r', 'v', 'c')
    UNION ALL
    SELECT 3, format('%s.%I', pronamespace::regnamespace, proname), 'ROUTINE ' || oid::regprocedure, proowner FROM pg_proc
    WHERE pronamespace IN ('outbox'::regnamespace, 'outbox_private'::regnamespace)) o (step, name, target, owner)
  WHERE owner <> (SELECT nspowner FROM pg_namespace WHERE nspname = 'outbox') ORDER BY step, name)sql";

bool mentions_name(std::string_view text, const std::string& name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::string_view rest = text.substr(at + name.size());
    if (rest.empty() || (std::isalnum(static_cast<unsigned char>(rest[0])) == 0 && rest[0] != '_'))
      return true;
  }
  return false;
}

// An operator's own objects keep their owners. They are those that this program's SQL never names.
bool is_outboxes_own(const std::string& name) {
  const auto names_it = [&](const EmbeddedFile& file) { return mentions_name(file.content, name); };
  return std::ranges::any_of(sql_files(), names_it) || std::ranges::any_of(migration_files(), names_it);
}

std::string owner_of_schema(Connection& connection, const std::string& schema) {
  return connection.text("SELECT nspowner::regrole FROM pg_namespace WHERE nspname = $1", {schema});
}

// Runs `sql`. If this login lacks the right, the error says `refusal` instead.
void run_or_refuse(Connection& connection, const std::string& sql, const std::string& refusal) {
  try {
    connection.script(sql);
  } catch (const SqlError& error) {
    if (error.sqlstate() != "42501") throw;
    throw SqlError("42501", refusal);
  }
}

}  // namespace

// Roles span the cluster, so no lock in this database keeps another's migration from making them first.
std::vector<std::string> create_roles(Connection& connection) {
  std::vector<std::string> created;
  std::string for_administrator;
  for (const std::string_view role : kRoles) {
    const std::string name = fmt::format("outbox_{}", role);
    if (!connection.text("SELECT to_regrole($1)", {name}).empty()) continue;
    const std::string statement = fmt::format("CREATE ROLE {} NOLOGIN;", name);
    try {
      connection.script(statement);
      created.push_back(name);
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
  return created;
}

void create_schemas(Connection& connection) {
  std::string owner = connection.text("SELECT quote_ident(current_user)");
  std::vector<std::string> missing;
  for (const char* schema : {"outbox_private", "outbox"}) {
    const std::string found = owner_of_schema(connection, schema);
    if (found.empty()) {
      missing.emplace_back(schema);
    } else {
      owner = found;
    }
  }
  std::string statements;
  for (const std::string& schema : missing) {
    statements += fmt::format("\nCREATE SCHEMA {} AUTHORIZATION {};", schema, owner);
  }
  if (statements.empty()) return;
  run_or_refuse(connection, statements,
                "this login may not create the schemas. Have an administrator run this in the same "
                "database, then migrate again:" +
                    statements);
}

bool is_schema_owner(Connection& connection) {
  return connection.text(
             "SELECT pg_has_role(nspowner, 'MEMBER') FROM pg_namespace WHERE nspname = 'outbox'") == "t";
}

std::vector<std::string> become_schema_owner(Connection& connection) {
  const std::string owner = owner_of_schema(connection, "outbox");
  const std::string refusal = fmt::format(
      "only the schema's owner, {}, may migrate it. To hand it over, have a superuser run ALTER SCHEMA "
      "outbox "
      "OWNER TO NAME, and then `outbox migrate`",
      owner);
  if (!is_schema_owner(connection)) throw SqlError("42501", refusal);
  std::vector<std::string> taken;
  for (const Values& stray : connection.query(kStrayObjects)) {
    const std::string name = stray[0].value_or("");
    if (!is_outboxes_own(name)) continue;
    run_or_refuse(
        connection, fmt::format("ALTER {} OWNER TO {}", stray[1].value_or(""), owner),
        fmt::format("{} has another owner than the schema outbox, which is {}'s: run `outbox migrate` "
                    "as a superuser, or as a member of both roles",
                    name, owner));
    taken.push_back(name);
  }
  // From PostgreSQL 16 on, a member may still lack the right to do this.
  run_or_refuse(connection, "SET LOCAL ROLE " + owner, refusal);
  return taken;
}

}  // namespace outbox::store
