// The settings that name tools: `reads`, `writes` and `keys`.
#pragma once

#include "core/settings.h"

namespace outbox::mcp_client {

// In a pattern, * stands for any run of characters, and ? for one.
bool name_matches(const std::string& pattern, const std::string& name);

// Throws Error(bad_input), naming `setting`.
void check_name_pattern(const Settings& settings, std::string_view setting, std::string_view pattern);

// The shape's member "tools". The config checks the templates, as it does `key`. Throws Error(bad_input).
Json read_tool_names(const Settings& destination);

// A sentence for each name in that member that matches none of the tools in `listed`.
std::vector<std::string> unmatched_names(const Json& names, const Json& listed);

}  // namespace outbox::mcp_client
