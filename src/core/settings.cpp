#include "core/settings.h"

#include "core/error.h"
#include "core/text.h"

namespace outbox {

void Settings::fail(std::string_view name, std::string_view problem) const {
  throw BadInput("{} {}", place(name), problem);
}

std::optional<std::string> Settings::text(std::string_view name) const {
  const Json found = value(name);
  if (found.is_null()) return std::nullopt;
  if (!found.is_string()) fail(name, "must be a string, in quotes");
  return found.string();
}

std::string Settings::required_text(std::string_view name) const {
  auto found = text(name);
  if (!found || found->empty()) fail(name, "is required");
  return *found;
}

std::vector<std::string> Settings::texts(std::string_view name) const {
  constexpr std::string_view kProblem = R"(must be a list of strings, like ["a", "b"])";
  const Json found = value(name);
  if (!found.is_null() && !found.is_array()) fail(name, kProblem);
  std::vector<std::string> list;
  for (const Json& item : found.items()) {
    if (!item.is_string()) fail(name, kProblem);
    list.push_back(item.string());
  }
  return list;
}

std::vector<std::string> Settings::command(std::string_view name) const {
  constexpr std::string_view kProblem =
      R"(must list a program and its arguments, like ["/usr/bin/tool", "--flag"]: there is no shell)";
  const Json found = value(name);
  if (found.is_null()) return {};
  if (!found.is_array()) fail(name, kProblem);
  std::vector<std::string> argv = texts(name);
  if (argv.empty() || argv[0].empty()) fail(name, kProblem);
  if (join(argv, "").find('\0') != std::string::npos) fail(name, "can't hold NUL");
  if (argv[0].find('/') != std::string::npos) argv[0] = absolute(name, argv[0]);
  return argv;
}

std::optional<bool> Settings::flag(std::string_view name) const {
  const Json found = value(name);
  if (found.is_null()) return std::nullopt;
  if (!found.is_bool()) fail(name, "must be true or false, without quotes");
  return found.boolean();
}

std::optional<std::int64_t> Settings::integer(std::string_view name, std::int64_t least,
                                              std::int64_t most) const {
  const Json found = value(name);
  if (found.is_null()) return std::nullopt;
  const bool whole = found.is_number() && found.text().find_first_of(".eE") == std::string::npos;
  if (!whole || found.integer() < least || found.integer() > most) {
    fail(name, "must be a whole number from {} to {}", least, most);
  }
  return found.integer();
}

std::optional<Duration> Settings::duration(std::string_view name, Duration least) const {
  const Json found = value(name);
  if (found.is_null()) return std::nullopt;
  Duration length{};
  try {
    length = parse_duration(found.text());
  } catch (const Error& error) {
    fail(name, "is wrong: {}", error.what());
  }
  if (length < least) fail(name, "must be at least " + format_duration(least));
  return length;
}

std::string Settings::choice(std::string_view name, const std::vector<std::string>& choices) const {
  const auto found = text(name);
  if (!found) return choices.front();
  for (const std::string& candidate : choices) {
    if (ascii_lower(candidate) == ascii_lower(*found)) return candidate;
  }
  fail(name, R"(must be one of "{}")", join(choices, R"(", ")"));
}

}  // namespace outbox
