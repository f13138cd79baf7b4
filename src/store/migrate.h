// Installs and upgrades the schema from the SQL files that are compiled into the program.
//
// Numbered files change tables and run once each. The files of src/sql hold every function and view, and run
// again whenever one of them has changed. Failures are Errors that say what to do.
#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

struct MigrateReport {
  int from = 0;  // 0 for a database without an outbox
  int to = 0;
  bool changed = false;             // also true if only functions and views were replaced
  std::vector<std::string> mended;  // what was wrong, a line for each kind
};

// All or nothing, and safe when several run at once. Creates the cluster's roles if they are missing,
// and mends whatever of the schema can be rebuilt without loss.
// Agents may keep working: it gives way to their locks, and tries again for about a minute. If it changes
// anything, dispatchers of another version send nothing more. A long migration reports its progress as
// notices.
MigrateReport migrate(Connection& connection);

// Throws unless the database's version row is the one that migrate() would leave. schema_faults.h looks
// further.
void require_current_schema(Connection& connection);

// The number of this program's last migration.
int schema_version();

// Replaces the published destinations; `destinations` comes from published() in core/destination.h.
// While a dispatcher is active its own rules stand: then this changes nothing, and returns its name.
std::string publish(Connection& connection, const Json& destinations, const Json& settings = Json::object());

}  // namespace outbox::store
