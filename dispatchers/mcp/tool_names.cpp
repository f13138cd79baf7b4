#include "mcp/tool_names.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/text.h"

namespace outbox::mcp_client {
namespace {

constexpr std::size_t kLongestToolName = 255;

Json read_name_patterns(const Settings& destination, std::string_view setting) {
  Json patterns = Json::array();
  for (const std::string& pattern : destination.texts(setting)) {
    check_name_pattern(destination, setting, pattern);
    patterns.push_back(pattern);
  }
  return patterns;
}

}  // namespace

bool name_matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// A pattern in another syntax would match nothing, and in `writes` that would let a tool through.
void check_name_pattern(const Settings& settings, std::string_view setting, std::string_view pattern) {
  if (pattern.empty() || pattern.size() > kLongestToolName || printable(pattern) != pattern ||
      trim(pattern) != pattern || pattern.find_first_of("[]{}|^$\\,") != std::string_view::npos) {
    settings.fail(setting, R"(has "{}", which is neither a tool's name nor a pattern like "list_*")",
                  printable(utf8_prefix(pattern, kLongestToolName)));
  }
}

Json read_tool_names(const Settings& destination) {
  Json keys = Json::object();
  if (const Settings* table = destination.table("keys")) {
    for (const std::string& tool : table->names()) {
      check_name_pattern(destination, "keys", tool);
      if (tool.find_first_of("*?") != std::string::npos)
        table->fail(tool, "must be one tool's name, with no * or ?");
      if (table->value(tool).is_object())
        table->fail(tool, "must be a template: put a name with a dot in quotes");
      keys.set(tool, table->required_text(tool));
    }
  }
  return Json::object({{"reads", read_name_patterns(destination, "reads")},
                       {"writes", read_name_patterns(destination, "writes")},
                       {"keys", keys}});
}

std::vector<std::string> unmatched_names(const Json& names, const Json& listed) {
  std::vector<std::string> sentences;
  const auto look_for = [&](std::string_view setting, const std::string& pattern) {
    const auto matches = [&](const Json& tool) { return name_matches(pattern, tool["name"].text()); };
    if (std::ranges::any_of(listed.items(), matches)) return;
    sentences.push_back(fmt::format(R"("{}" in {} matches no tool)", pattern, setting));
  };
  for (const char* setting : {"reads", "writes"}) {
    for (const Json& pattern : names[setting].items()) look_for(setting, pattern.string());
  }
  for (const auto& [tool, text] : names["keys"].members()) look_for("keys", tool);
  return sentences;
}

}  // namespace outbox::mcp_client
