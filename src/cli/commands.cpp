#include "cli/commands.h"

namespace outbox::cli {

std::vector<Command> commands() {
  std::vector<Command> all;
  // For operators.

  // For agents.

  // For reviewers.
  return all;
}

}  // namespace outbox::cli
