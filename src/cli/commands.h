// Every command. Each has a file of its own; the help lists them in the order of commands().
#pragma once

#include <vector>

#include "cli/command.h"

namespace outbox::cli {

std::vector<Command> commands();

// For operators.

// For agents.

// For reviewers.

}  // namespace outbox::cli
