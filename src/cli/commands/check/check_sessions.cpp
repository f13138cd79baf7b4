// The checks of what a session gets: its defaults, and from a pooler, transactions.
#include <fmt/core.h>

#include "cli/commands/check/check_state.h"
#include "store/session_defaults.h"

namespace outbox::cli {

void check_settings(CheckState& state, const std::string& name) {
  if (!state.database) return;
  for (const store::HarmfulDefault& found : store::harmful_defaults(*state.database)) {
    state.findings.push_back({name, found.is_fatal ? Finding::Verdict::failed : Finding::Verdict::warning,
                              fmt::format("{}: {}", found.what, found.effect), found.cure});
  }
}

void check_transactions(CheckState& state, const std::string& name) {
  if (!state.database) return;
  try {
    state.database->transaction([] {});
  } catch (const store::ConnectionError& error) {
    // A pooler in statement mode closes the connection that asks for one.
    state.warn(name, fmt::format("none can be begun ({})", error.what()),
               "`outbox web`, `outbox mcp`, batches and dry runs need them. If a pooler refuses them, set "
               "its pool_mode to transaction.");
  }
}

}  // namespace outbox::cli
