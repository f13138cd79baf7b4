#include "setup/unit_file.h"

#include <glib.h>

#include "core/text.h"

namespace outbox::setup {
namespace {

// systemd quotes words as the shell does. Nothing if a quote is left open.
std::vector<std::string> quoted_words(std::string_view text) {
  char** words = nullptr;
  int count = 0;
  if (g_shell_parse_argv(std::string(text).c_str(), &count, &words, nullptr) == 0) return {};
  std::vector<std::string> all(words, words + count);
  g_strfreev(words);
  return all;
}

// The parts before and after the first `separator`.
std::pair<std::string, std::string> cut_at(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {std::string(text), ""};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + 1))};
}

bool is_assignment(std::string_view line) {
  return line.find('=') != std::string_view::npos && line.find_first_of("#;=") != 0;
}

// An empty value takes back the earlier ones.
void take_unit_setting(UnitFile& unit, std::string_view name, std::string_view value) {
  if (name == "Environment") {
    if (value.empty()) unit.environment.clear();
    for (const std::string& word : quoted_words(value)) {
      const auto [variable, text] = cut_at(word, '=');
      if (is_assignment(word)) unit.environment[variable] = replace_all(text, "%%", "%");
    }
  } else if (name == "EnvironmentFile") {
    if (value.empty()) return unit.environment_files.clear();
    unit.environment_files.emplace_back(value.substr(value.starts_with('-') ? 1 : 0));
  } else if (name.starts_with("LoadCredential") || name.starts_with("SetCredential")) {
    if (value.empty()) return unit.credentials.clear();
    const auto [credential, source] = cut_at(value, ':');
    if (credential.empty() || credential.find('/') != std::string::npos) return;
    const bool is_file = name == "LoadCredential" && source.starts_with('/');
    unit.credentials[credential] = {is_file ? source : "", unit.paths.empty() ? "" : unit.paths.back()};
  }
}

}  // namespace

UnitFile parse_unit_file(std::string_view text) {
  UnitFile unit;
  const std::string joined = replace_all(replace_all(text, "\r\n", "\n"), "\\\n", " ");
  bool in_service = false;
  bool after_blank = true;
  for (const std::string_view written : split(joined, '\n')) {
    const std::string_view line = trim(written);
    if (after_blank && line.starts_with("# /") && (line.ends_with(".service") || line.ends_with(".conf"))) {
      unit.paths.emplace_back(line.substr(2));
    } else if (line.starts_with('[')) {
      in_service = line == "[Service]";
    } else if (in_service && is_assignment(line)) {
      const auto [name, value] = cut_at(line, '=');
      take_unit_setting(unit, trim(name), trim(value));
    }
    after_blank = line.empty();
  }
  return unit;
}

Variables parse_environment_file(std::string_view text) {
  Variables variables;
  for (const std::string_view line : split(text, '\n')) {
    if (!is_assignment(trim(line))) continue;
    const auto [name, written] = cut_at(trim(line), '=');
    const std::string_view value = trim(written);
    const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
    variables[std::string(trim(name))] = is_quoted ? join(quoted_words(value), "") : std::string(value);
  }
  return variables;
}

}  // namespace outbox::setup
