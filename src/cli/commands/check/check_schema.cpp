// The checks of the schema's real state, and of what copies it.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/check/check_state.h"
#include "store/migrate.h"
#include "store/schema_faults.h"

namespace outbox::cli {
namespace {

using FaultSeverity = store::SchemaFault::Severity;

// Adds a finding for each problem among the faults that have this severity, and that can or can't be mended.
void report_faults(CheckState& state, const std::string& name, std::vector<store::SchemaFault> faults,
                   FaultSeverity severity, bool mendable) {
  std::erase_if(faults, [&](const store::SchemaFault& fault) {
    return fault.severity != severity || fault.mend.has_value() != mendable;
  });
  const std::string remedy = fmt::format(
      "{}.{}", mendable ? "Run `outbox migrate` as the database's owner, which mends it" : store::kLossCure,
      severity == FaultSeverity::unsafe ? " Until then nothing is sent." : "");
  for (const std::string& line : store::summarise_faults(faults)) {
    if (severity == FaultSeverity::warning) {
      state.warn(name, line, remedy);
    } else {
      state.fail(name, line, remedy);
    }
  }
}

}  // namespace

void check_schema(CheckState& state, const std::string& name) {
  if (!state.database) return;
  store::require_current_schema(*state.database);
  const std::string version = fmt::format("version {}, as this program expects", store::schema_version());
  if (!store::may_read_faults(*state.database)) {
    state.schema_is_current = true;
    return state.ok(name, version + "; only the owner's or the dispatcher's login can look further");
  }
  const auto faults = store::read_faults(*state.database, "faults(thorough => true)");
  state.schema_is_current = std::ranges::all_of(
      faults, [](const store::SchemaFault& fault) { return fault.severity == FaultSeverity::warning; });
  if (faults.empty()) return state.ok(name, version);
  report_faults(state, name, faults, FaultSeverity::unsafe, false);
  for (const auto severity : {FaultSeverity::unsafe, FaultSeverity::broken, FaultSeverity::warning}) {
    report_faults(state, name, faults, severity, true);
  }
}

void check_backup(CheckState& state, const std::string& name) {
  if (!state.database) return;
  const std::string problem = store::backup_problem(*state.database);
  if (!problem.empty()) state.warn(name, problem, store::kBackupCure);
}

void check_replication(CheckState& state, const std::string& name) {
  if (!state.database) return;
  store::require_no_subscription(*state.database);
  for (const store::Publication& publication : store::outbox_publications(*state.database)) {
    state.warn(
        name,
        fmt::format("the publication {} carries the outbox's tables, so its subscribers can get payloads "
                    "and replies, and may keep what is erased here",
                    publication.name),
        "If they shouldn't, publish only the application's tables, as with FOR TABLES IN SCHEMA public.");
    if (!publication.is_partial) continue;
    state.warn(name,
               fmt::format("the publication {} has a row filter or a column list on a table of the outbox",
                           publication.name),
               "Publish that table whole, or not at all. Unless they fit its primary key, PostgreSQL refuses "
               "to change its rows, and sending stops.");
  }
}

}  // namespace outbox::cli
