// Installs and upgrades the schema from the SQL files that are compiled into the program.
//
// Numbered files change tables and run once each. The files of src/sql hold every function and view, and run
// again whenever one of them has changed. Failures are Errors that say what to do.
#pragma once

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

struct MigrateReport {
  int from = 0;  // 0 for a database without an outbox
  int to = 0;
  bool changed = false;  // also true if only functions and views were replaced
};

// All or nothing, and safe when several run at once. Creates the cluster's four roles if they are missing.
// Agents may keep working: it gives way to their locks, and tries again for about a minute. If it changes
// anything, dispatchers of another version send nothing more. A long migration reports its progress as
// notices.
MigrateReport migrate(Connection& connection);

// Throws unless the database has exactly the schema that migrate() would leave.
void require_current_schema(Connection& connection);

// The number of this program's last migration.
int schema_version();

// Replaces the published destinations; `destinations` comes from published() in core/destination.h.
// While a dispatcher is active its own rules stand: then this changes nothing, and returns its name.
std::string publish(Connection& connection, const Json& destinations, const Json& settings = Json::object());

}  // namespace outbox::store
