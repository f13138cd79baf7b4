#include "cli/input.h"

#include <fmt/core.h>

#include "core/text.h"
#include "os/files.h"
#include "store/connection.h"

namespace outbox::cli {
namespace {

// Room for SQL's limit of 25 MiB, written in UTF-16 or with indentation.
constexpr std::size_t kMostJsonFileBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostBatchBytes = std::size_t{256} << 20U;

std::string source_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

Json parse_from(const std::string& source, std::string_view text) {
  if (trim(text).empty()) throw Error(Failure::bad_input, source + " is empty: expected JSON");
  try {
    return Json::parse(text);
  } catch (const Error& error) {
    throw Error(Failure::bad_input, fmt::format("{}: {}", source, error.what()));
  }
}

void take_at(const std::string& place, const Json& item, const std::function<void(const Json&)>& take) {
  const auto placed = [&](const Error& error) {
    return fmt::format("{}: {} (nothing was queued)", place, error.what());
  };
  try {
    take(item);
  } catch (const store::SqlError& error) {
    throw store::SqlError(error.sqlstate(), placed(error));
  } catch (const Error& error) {
    throw Error(error.failure(), placed(error));
  }
}

}  // namespace

Json read_json_file(const std::string& path) {
  return parse_from(source_name(path), os::read_text_file(path, kMostJsonFileBytes));
}

Json read_json_option(const std::string& option, const std::string& value) {
  if (value == "-") return read_json_file(value);
  if (value.starts_with('@')) return read_json_file(value.substr(1));
  if (value.ends_with(".json")) {
    throw Error(Failure::bad_input, fmt::format("{0} is not JSON; to read a file, write {0} @FILE", option));
  }
  return parse_from(option, value);
}

Batch::Batch(const std::string& path)
    : name_(source_name(path)), text_(os::read_text_file(path, kMostBatchBytes)) {
  // JSON has no bare carriage return inside a string, so here one can only end a line.
  if (text_.find('\r') != std::string::npos)
    text_ = replace_all(replace_all(text_, "\r\n", "\n"), "\r", "\n");
}

void Batch::for_each(const std::function<void(const Json&)>& take) const {
  const std::string_view content = trim(text_);
  // An array, or one object spread over several lines, as PowerShell writes an array of one.
  if (content.starts_with('[') || trim(content.substr(0, content.find('\n'))) == "{") {
    Json items = parse_from(name_, text_);
    if (items.is_object()) items = Json::array({items});
    std::size_t number = 0;
    for (const Json& item : items.items()) take_at(fmt::format("{}: item {}", name_, ++number), item, take);
    return;
  }
  std::size_t number = 0;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    ++number;
    if (trim(line).empty()) continue;
    const std::string place = fmt::format("{}: line {}", name_, number);
    auto item = Json::try_parse(line);
    // Parsed again at its true place, so that the parser's own line number is right.
    if (!item) item = parse_from(name_, std::string(number - 1, '\n').append(line));
    take_at(place, *item, take);
  }
}

}  // namespace outbox::cli
