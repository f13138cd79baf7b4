// The whole command line: from the words typed to an exit status.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sender.h"

namespace outbox::cli {

// `words` are the arguments after the program's name. Reports every failure itself.
int run_program(const std::vector<std::string>& words, std::span<const SenderKind> kinds,
                std::string_view version);

}  // namespace outbox::cli
