// The check of the log's hash chain. It reads only what the dispatcher has found, since verifying takes long.
#include "cli/commands/check/check_state.h"

namespace outbox::cli {

void check_chain(CheckState& state, const std::string& name) {
  if (state.at_work.is_null()) return;
  const Json& problem = state.at_work["chain_problem"];
  if (problem.is_null()) return state.ok(name, "no dispatcher has missed its head in the chain");
  state.warn(
      name, problem.text(),
      "Run `outbox log --verify` with sudo, or else as the dispatcher's user with a reviewer's login.");
}

}  // namespace outbox::cli
