// The help texts, made from the commands' data.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace outbox::cli {

// One line: "outbox wait KEY [OPTIONS]".
std::string usage_of(const Command& command);

std::string program_help(const std::vector<Command>& all);
std::string command_help(const Command& command);

}  // namespace outbox::cli
