#include "core/tool_call.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace outbox {

bool is_tool_call(const Json& format, const Json& payload) {
  if (format != "tool" || !payload["tool"].is_string()) return false;
  return std::ranges::all_of(payload.members(), [](const auto& member) {
    const auto& [name, value] = member;
    return name == "tool" || (name == "arguments" && (value.is_object() || value.is_null()));
  });
}

std::string argument_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  return !name.empty() && std::ranges::all_of(name, plain) ? name : Json(name).dump();
}

std::string arguments_text(const Json& payload) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : payload["arguments"].members()) {
    const bool has_lines = value.is_string() && value.string().find('\n') != std::string::npos;
    const std::string text = has_lines ? "|\n" + value.string() : value.pretty();
    arguments.push_back(argument_name(name) + ": " + replace_all(text, "\n", "\n  "));
  }
  return arguments.empty() ? "(none)" : join(arguments, "\n");
}

std::string tool_description(const Json& listed) {
  return std::string(trim(listed["title"].text() + "\n" + listed["description"].text()));
}

}  // namespace outbox
