// The checks of the outbox in the database, and of who uses it.
#include <fmt/core.h>

#include "cli/commands/check/checkup.h"
#include "config/config.h"
#include "core/text.h"
#include "store/health.h"
#include "store/migrate.h"

namespace outbox::cli {

void check_schema(Checkup& checkup, const std::string& name) {
  if (!checkup.database) return;
  store::require_current_schema(*checkup.database);
  checkup.schema_is_current = true;
  note_ok(checkup, name, fmt::format("version {}, as this program expects", store::schema_version()));
}

void check_cluster(Checkup& checkup, const std::string& name) {
  if (!checkup.database || !checkup.schema_is_current) return;
  const auto others = store::other_outboxes(*checkup.database);
  if (others.empty()) return note_ok(checkup, name, "no other outbox shares it");
  note_warning(checkup, name,
               fmt::format("there is also an outbox in {}: roles span a cluster, so a reviewer there is one "
                           "here too",
                           join(others, ", ")),
               "Give each outbox a cluster of its own, or REVOKE CONNECT on each database FROM PUBLIC and "
               "grant it only to that outbox's logins.");
}

void check_published(Checkup& checkup, const std::string& name) {
  if (!checkup.database || !checkup.schema_is_current) return;
  if (checkup.config == nullptr || checkup.config->destinations.empty()) return;
  const auto differences =
      store::unpublished_changes(*checkup.database, published(checkup.config->destinations));
  if (differences.empty()) return note_ok(checkup, name, "the database has the config's destinations");
  note_warning(checkup, name, join(differences, "; "),
               "Restart `outbox run` with this config, or run `outbox migrate`: both publish it.");
}

void check_dispatcher(Checkup& checkup, const std::string& name) {
  if (!checkup.database || !checkup.schema_is_current) return;
  checkup.at_work = store::who_is_at_work(*checkup.database);
  if (checkup.at_work.is_null()) {
    return note_warning(checkup, name, "not checked, because this login may not read the status",
                        "Run the check with the owner's or the dispatcher's login.");
  }
  const Json& dispatcher = checkup.at_work["dispatcher"];
  if (dispatcher["alive"].boolean()) return note_ok(checkup, name, dispatcher["name"].text() + " is active");
  const std::string mend =
      "Start `outbox run` (`systemctl start outbox`). If it runs, its log says what it waits for.";
  if (dispatcher["heartbeat_at"].is_null())
    return note_warning(checkup, name, "none has run yet, so nothing is sent", mend);
  const bool waiting = checkup.at_work["waiting"].boolean();
  (waiting ? note_failure : note_warning)(
      checkup, name,
      fmt::format("none has been active since {}{}", dispatcher["heartbeat_at"].text(),
                  waiting ? ", and actions are waiting" : ""),
      mend);
}

void check_agents(Checkup& checkup, const std::string& name) {
  if (!checkup.database || checkup.at_work.is_null()) return;
  const auto agents = store::agents_with_more_rights(*checkup.database, checkup.at_work["agents"]);
  if (agents.empty()) return note_ok(checkup, name, "no agent's login has more rights than it needs");
  for (const std::string& agent : agents) {
    note_warning(
        checkup, name, agent,
        "An agent needs only outbox_agent, and with more it can get around review. Revoke the rest, or "
        "give it a login from `outbox login create NAME --role agent`.");
  }
}

}  // namespace outbox::cli
