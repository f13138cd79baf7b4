#include "setup/config_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "config/tree.h"
#include "core/embedded.h"
#include "core/text.h"
#include "os/files.h"
#include "setup/services.h"

namespace outbox::setup {
namespace {

constexpr std::size_t kLargestEditedBytes = std::size_t{1} << 20U;

// Nothing if it isn't TOML.
std::optional<Json> settings_in(const std::string& text) {
  try {
    return config::parse_toml(text, kConfigFile).json();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The comment that ends a setting's line, with the space before it. A # in a string starts none.
std::string final_comment(const std::string& line) {
  for (std::size_t at = line.find('#'); at != std::string::npos; at = line.find('#', at + 1)) {
    if (settings_in(line.substr(0, at))) return line.substr(line.find_last_not_of(" \t", at - 1) + 1);
  }
  return "";
}

std::string edit_url_line(const std::string& text, const std::string& value) {
  const std::string line_end = text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  const config::Node root = config::parse_toml(text, kConfigFile);
  const config::Node* database = root.find("database");
  if (database == nullptr) return fmt::format("{0}{1}[database]{1}url = {2}{1}", text, line_end, value);
  std::vector<std::string> lines = texts_of(split(text, '\n'), [](std::string_view line) { return line; });
  const config::Node* url = database->find("url");
  std::string& line = lines.at((url != nullptr ? url : database)->line - 1);
  const bool has_return = line.ends_with('\r');
  if (has_return) line.pop_back();
  line = url == nullptr ? fmt::format("{}{}url = {}", line, line_end, value)
                        : fmt::format("{}= {}{}", line.substr(0, line.find('=')), value, final_comment(line));
  if (has_return) line += '\r';
  return join(lines, "\n");
}

}  // namespace

std::string config_text() {
  if (!std::filesystem::exists(kConfigFile)) return std::string(starter_files().front().content);
  return os::read_text_file(kConfigFile, kLargestEditedBytes);
}

std::string with_database_url(const std::string& text, const std::string& value) {
  std::string edited = edit_url_line(text, value);
  // The edit goes by lines, so the parser has to confirm that it changed this setting and no other.
  Json wanted = config::parse_toml(text, kConfigFile).json();
  Json database = wanted["database"].is_object() ? wanted["database"] : Json::object();
  database.set("url", config::parse_toml("url = " + value, kConfigFile).json()["url"]);
  if (settings_in(edited) != wanted.set("database", database)) {
    throw BadInput("{}: write [database] as a table, with url on a line of its own, so that it can be set",
                   kConfigFile);
  }
  return edited;
}

void set_database_url(const std::string& value) {
  const std::string path = std::filesystem::canonical(kConfigFile);
  const std::string text = config_text();
  const std::string edited = with_database_url(text, value);
  if (edited == text) return;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) os::throw_errno("read", path);
  os::write_file(path, edited, status.st_mode & 0777U);
  if (chown(path.c_str(), status.st_uid, status.st_gid) != 0) os::throw_errno("write", path);
}

}  // namespace outbox::setup
