// How the outbox in a database differs from a sound one (src/sql/schema), and what replicates it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/connection.h"

namespace outbox::store {

struct SchemaFault {
  enum class Severity { warning, broken, unsafe };

  int step = 0;
  Severity severity = Severity::unsafe;
  std::string problem;
  std::string object;
  // SQL; empty if loading the functions and views is enough; nothing if it can't be mended without loss.
  std::optional<std::string> mend;
};

// The step of the mends that must come before the functions and views are loaded.
inline constexpr int kStepBeforeLoading = 1;

inline constexpr const char* kMigrateCure =
    "run `outbox migrate` as the database's owner (on a server, `sudo outbox setup` does that)";
inline constexpr const char* kLossCure =
    "Outbox can't rebuild that without loss: undo the change, or restore a whole dump of both its schemas. "
    "For a new, empty outbox instead, run DROP SCHEMA outbox, outbox_private CASCADE and migrate again";

// In the order in which to mend them. `source` is a call of one of the functions in schema/faults.sql.
std::vector<SchemaFault> read_faults(Connection& connection, const std::string& source);

// What stands for them when reading them has failed.
SchemaFault failed_inspection(const SqlError& error);

// Whether this login may ask for them: the owner's and the dispatcher's may.
bool may_read_faults(Connection& connection);

// One line for each problem, which names its first few objects.
std::vector<std::string> summarise_faults(const std::vector<SchemaFault>& faults);

// Throws SqlError(55000), with cause and cure, if a subscription writes into the outbox's tables.
void require_no_subscription(Connection& connection);

// The same, and also if the schema has lost something that the guarantee rests on.
void require_safe_schema(Connection& connection);

struct Publication {
  std::string name;
  // It has a row filter or a column list on one of the outbox's tables, with which PostgreSQL may refuse to
  // update that table.
  bool is_partial = false;
};

// Those that carry any of the outbox's tables.
std::vector<Publication> outbox_publications(Connection& connection);

// Says so if the database's owner is an application's login whose pg_dump would stop at the outbox. Else
// empty.
std::string backup_problem(Connection& connection);
inline constexpr const char* kBackupCure =
    "Dump as the owner of the schema outbox, or let that login read both of Outbox's schemas with their "
    "tables and sequences.";

}  // namespace outbox::store
