// The checks of the outbox in the database, and of who uses it.
#include <fmt/core.h>

#include "cli/commands/check/check_state.h"
#include "core/text.h"
#include "store/cards.h"
#include "store/health.h"

namespace outbox::cli {

void check_cluster(CheckState& state, const std::string& name) {
  if (!state.database || !state.schema_is_current) return;
  const auto others = store::other_outboxes(*state.database);
  if (others.empty()) return state.ok(name, "no other outbox shares it");
  state.warn(name,
             fmt::format("there is also an outbox in {}: roles span a cluster, so a reviewer there is one "
                         "here too",
                         join(others, ", ")),
             "Give each outbox a cluster of its own, or REVOKE CONNECT on each database FROM PUBLIC and "
             "grant it only to that outbox's logins.");
}

void check_published(CheckState& state, const std::string& name) {
  if (!state.database || !state.schema_is_current) return;
  if (state.config == nullptr || state.config->destinations.empty()) return;
  const auto differences = store::unpublished_changes(*state.database, published(state.config->destinations));
  if (differences.empty()) return state.ok(name, "the database has the config's destinations");
  state.warn(name, join(differences, "; "),
             "Restart `outbox run` with this config, or run `outbox migrate`: both publish it.");
}

void check_dispatcher(CheckState& state, const std::string& name) {
  if (!state.database || !state.schema_is_current) return;
  state.at_work = store::dispatcher_overview(*state.database);
  if (state.at_work.is_null()) {
    return state.warn(name, "not checked, because this login may not read the status",
                      "Run the check with the owner's or the dispatcher's login.");
  }
  const Json& dispatcher = state.at_work["dispatcher"];
  if (dispatcher["alive"].boolean()) return state.ok(name, dispatcher["name"].text() + " is active");
  const std::string remedy =
      "Start `outbox run` (`systemctl start outbox`). If it runs, its log says what it waits for.";
  if (dispatcher["heartbeat_at"].is_null())
    return state.warn(name, "none has run yet, so nothing is sent", remedy);
  const bool waiting = state.at_work["waiting"].boolean();
  state.findings.push_back({name, waiting ? Finding::Verdict::failed : Finding::Verdict::warning,
                            fmt::format("none has been active since {}{}", dispatcher["heartbeat_at"].text(),
                                        waiting ? ", and actions are waiting" : ""),
                            remedy});
}

void check_agents(CheckState& state, const std::string& name) {
  if (!state.database || state.at_work.is_null()) return;
  const auto agents = store::agents_with_more_rights(*state.database, state.at_work["agents"]);
  if (agents.empty()) return state.ok(name, "no agent's login has more rights than it needs");
  for (const std::string& agent : agents) {
    state.warn(
        name, agent,
        "An agent needs only outbox_agent, and with more it can get around review. Revoke the rest, or "
        "give it a login from `outbox login create NAME --role agent`.");
  }
}

// The chats' secrets are for `outbox web` alone, so they aren't read here.
void check_chats(CheckState& state, const std::string& name) {
  if (!state.database || !state.schema_is_current || state.config == nullptr) return;
  for (const ChatConfig& chat : state.config->chats) {
    const std::string table = "[chat." + chat.name + "]";
    Json names = Json::array();
    for (const auto& user : chat.reviewers.members()) names.push_back(user.second);
    const Json lacking = store::names_without_token(*state.database, names);
    if (lacking.is_null()) {
      return state.warn(name, "not checked, because this login may not read the tokens' names",
                        "Run the check with the owner's or the dispatcher's login.");
    }
    if (names.items().empty()) {
      state.warn(name, table + " names no reviewers, so no tap counts",
                 "A refused tap shows the user's id: add it to `reviewers`.");
    } else if (lacking.items().empty()) {
      state.ok(name, "each reviewer in " + table + " holds a token");
    }
    for (const Json& reviewer : lacking.items()) {
      state.warn(name, fmt::format("{} names {}, who holds no reviewer's token", table, reviewer.text()),
                 "Their taps are refused until you run `outbox token create NAME --role reviewer`.");
    }
  }
}

}  // namespace outbox::cli
