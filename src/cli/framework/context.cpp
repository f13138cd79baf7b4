#include "cli/framework/context.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::cli {

std::optional<std::string> Context::value(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return required(name);
}

std::vector<std::string> Context::values(const std::string& name) const {
  return has(name) ? given_.at(name) : std::vector<std::string>();
}

std::vector<std::string> Context::choices(const std::string& name) const {
  std::vector<std::string> all;
  for (const std::string& list : values(name)) {
    for (const std::string_view choice : split(list, ',')) all.push_back(ascii_lower(trim(choice)));
  }
  return all;
}

std::optional<Duration> Context::duration(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return store::duration_argument("--" + name, required(name));
}

std::optional<int> Context::integer(const std::string& name, int least, int most) const {
  if (!has(name)) return std::nullopt;
  const std::string& text = required(name);
  int number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw Error(Failure::bad_input, fmt::format("--{} must be a whole number from {} to {}, not \"{}\"", name,
                                                least, most, text));
  }
  return number;
}

std::optional<std::string> Context::run_name() const {
  return has("run") ? value("run") : option_or_variable("run", "OUTBOX_RUN");
}

std::optional<std::string> Context::named_config_path() const {
  return option_or_variable("config", "OUTBOX_CONFIG");
}

std::optional<std::string> Context::option_or_variable(const std::string& name, const char* variable) const {
  if (has(name)) {
    // Most likely an unset shell variable: falling back could reach another outbox than the one meant.
    if (required(name).empty()) throw Error(Failure::bad_input, fmt::format("--{} is empty", name));
    return required(name);
  }
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

}  // namespace outbox::cli
