// The help texts, made from the commands' data.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/framework/command.h"

namespace outbox::cli {

inline constexpr std::string_view kPurpose =
    "holds an agent's email, charge or post for review, then sends it once";
inline constexpr std::string_view kExitStatuses =
    "0 done, 1 failed, 2 bad usage or input, 3 too late or stale,\n75 busy or timed out.";
inline constexpr std::array<std::pair<Audience, std::string_view>, 3> kAudiences{
    {{Audience::operators, "operators"}, {Audience::agents, "agents"}, {Audience::reviewers, "reviewers"}}};

// "-h, --help" or "--config FILE".
std::string spelling_of(const Option& option);

// One line: "outbox wait KEY [OPTIONS]".
std::string usage_of(const Command& command);

std::string program_help(const std::vector<Command>& all);
std::string command_help(const Command& command);

}  // namespace outbox::cli
