#include "store/schema_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.h"

namespace outbox::store {
namespace {

SchemaFault::Severity severity_named(const std::string& word) {
  if (word == "warning") return SchemaFault::Severity::warning;
  return word == "broken" ? SchemaFault::Severity::broken : SchemaFault::Severity::unsafe;
}

std::vector<SchemaFault> unsafe_faults(Connection& connection) {
  try {
    std::vector<SchemaFault> faults = read_faults(connection, "faults(thorough => false)");
    std::erase_if(faults,
                  [](const SchemaFault& one) { return one.severity != SchemaFault::Severity::unsafe; });
    return faults;
  } catch (const SqlError& error) {
    if (!error.sqlstate().starts_with("42")) throw;
    return {failed_inspection(error)};
  }
}

}  // namespace

std::vector<SchemaFault> read_faults(Connection& connection, const std::string& source) {
  std::vector<SchemaFault> faults;
  for (const Values& row : connection.query(fmt::format("SELECT severity, problem, object, mend, step FROM "
                                                        "outbox_private.{} ORDER BY step, object, mend DESC",
                                                        source))) {
    faults.push_back({std::stoi(row[4].value_or("0")), severity_named(row[0].value_or("")),
                      row[1].value_or(""), row[2].value_or(""), row[3]});
  }
  return faults;
}

SchemaFault failed_inspection(const SqlError& error) {
  return {.problem = "the schema couldn't be inspected", .object = error.what(), .mend = ""};
}

bool may_read_faults(Connection& connection) {
  return connection.text(
             "SELECT pg_has_role(nspowner, 'USAGE') OR pg_has_role(to_regrole('outbox_dispatcher'), 'USAGE') "
             "FROM pg_catalog.pg_namespace WHERE nspname = 'outbox'") == "t";
}

std::vector<std::string> summarise_faults(const std::vector<SchemaFault>& faults) {
  constexpr std::size_t kMostNamed = 3;
  std::map<std::string, std::vector<std::string>> objects;
  for (const SchemaFault& fault : faults) objects[fault.problem].push_back(fault.object);
  std::vector<std::string> lines;
  for (auto& [problem, names] : objects) {
    const std::size_t count = names.size();
    names.resize(std::min(count, kMostNamed));
    lines.push_back(
        printable(fmt::format("{}: {}{}", problem, join(names, ", "),
                              count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : "")));
  }
  return lines;
}

void require_no_subscription(Connection& connection) {
  const std::string name = connection.text(R"sql(
    SELECT quote_ident(s.subname) FROM pg_catalog.pg_subscription_rel r
    JOIN pg_catalog.pg_subscription s ON s.oid = r.srsubid JOIN pg_catalog.pg_class c ON c.oid = r.srrelid
    WHERE c.relnamespace = to_regnamespace('outbox_private') ORDER BY 1 LIMIT 1)sql");
  if (name.empty()) return;
  throw SqlError("55000",
                 fmt::format("the subscription {0} writes into the outbox's tables, so this is a copy of "
                             "another outbox. To switch over to it, stop that one's agents and "
                             "dispatchers, run DROP SUBSCRIPTION {0} here, then `outbox migrate`",
                             printable(name)));
}

void require_safe_schema(Connection& connection) {
  require_no_subscription(connection);
  const std::vector<SchemaFault> faults = unsafe_faults(connection);
  if (faults.empty()) return;
  throw SqlError("55000", fmt::format("the schema is damaged, or still being restored ({}): {}",
                                      join(summarise_faults(faults), "; "), kMigrateCure));
}

std::vector<Publication> outbox_publications(Connection& connection) {
  std::vector<Publication> publications;
  for (const Values& row : connection.query(R"sql(
         SELECT quote_ident(p.pubname), EXISTS (
           SELECT FROM pg_catalog.pg_publication_rel r JOIN pg_catalog.pg_class c ON c.oid = r.prrelid
           WHERE r.prpubid = p.oid AND c.relnamespace = to_regnamespace('outbox_private')
             AND (p.pubupdate OR p.pubdelete) AND (r.prqual IS NOT NULL OR r.prattrs IS NOT NULL))
         FROM pg_catalog.pg_publication p
         WHERE p.pubname IN (SELECT pubname FROM pg_catalog.pg_publication_tables WHERE schemaname = 'outbox_private')
         ORDER BY 1 LIMIT 20)sql")) {
    publications.push_back({printable(row[0].value_or("")), row[1] == "t"});
  }
  return publications;
}

std::string backup_problem(Connection& connection) {
  const std::string login = connection.text(R"sql(
    SELECT quote_ident(r.rolname) FROM pg_catalog.pg_database d JOIN pg_catalog.pg_roles r ON r.oid = d.datdba
    WHERE d.datname = current_database() AND r.rolcanlogin
      AND EXISTS (SELECT FROM pg_catalog.pg_class c WHERE c.relowner = r.oid AND c.relkind IN ('r', 'p'))
      AND EXISTS (SELECT FROM pg_catalog.pg_class c
                  WHERE c.relnamespace IN (to_regnamespace('outbox'), to_regnamespace('outbox_private')) AND c.relkind IN ('r', 'S')
                    AND NOT (has_schema_privilege(r.oid, c.relnamespace, 'USAGE') AND has_table_privilege(r.oid, c.oid, 'SELECT'))))sql");
  if (login.empty()) return "";
  return fmt::format("the database's owner, {}, can't read the outbox, so pg_dump fails under that login",
                     printable(login));
}

}  // namespace outbox::store
