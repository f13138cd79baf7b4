// Reads a command line against the commands' data. The only code that sees CLI11.
#pragma once

#include <string>
#include <vector>

#include "cli/framework/command.h"

namespace outbox::cli {

struct Invocation {
  const Command* command = nullptr;  // null if none was named
  Given given;
};

// The options that every command takes, before or after its name.
const std::vector<Option>& global_options();

// Throws Error(bad_input). With --help or --version, nothing is required.
Invocation parse_command_line(std::vector<std::string> words, const std::vector<Command>& all);

}  // namespace outbox::cli
