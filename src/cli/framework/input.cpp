#include "cli/framework/input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "core/json_input.h"
#include "core/text.h"
#include "os/files.h"
#include "store/connection.h"

namespace outbox::cli {
namespace {

// Room for SQL's limit of 25 MiB, written in UTF-16 or with indentation.
constexpr std::size_t kMostJsonFileBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostBatchBytes = std::size_t{256} << 20U;

// A line on standard error that tells how far a file has been worked through, and is wiped at the end. Only a
// terminal gets it.
class Progress {
 public:
  // The name is cut so that the line doesn't wrap: a carriage return goes back only one row.
  Progress(const std::string& name, std::size_t total_bytes)
      : name_(utf8_prefix(printable(name.substr(name.rfind('/') + 1)), 30)), total_bytes_(total_bytes) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (width_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
  }

  // One more item is done.
  void step(std::size_t bytes_done) {
    ++items_;
    const auto now = std::chrono::steady_clock::now();
    if (!on_terminal_ || now < next_) return;
    next_ = now + 100ms;
    const std::string line =
        fmt::format("\r{}: {} read, {}%", name_, items_, 100 * bytes_done / total_bytes_);
    width_ = line.size();
    std::fputs(line.c_str(), stderr);
  }

 private:
  std::string name_;
  std::size_t total_bytes_;
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  std::size_t items_ = 0;
  std::size_t width_ = 0;
  std::chrono::steady_clock::time_point next_;
};

std::string source_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

Json parse_from(const std::string& source, std::string_view text) {
  if (trim(text).empty()) throw BadInput(source + " is empty: expected JSON");
  try {
    return parse_json_input(text);
  } catch (const Error& error) {
    throw BadInput("{}: {}", source, error.what());
  }
}

// On failure, parses again with the line at its position in the file, so the error has the right line.
Json parse_line(const std::string& source, std::string_view line, std::size_t number) {
  try {
    return parse_json_input(line);
  } catch (const Error&) {
    return parse_from(source, std::string(number - 1, '\n').append(line));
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
    throw BadInput("{0} is not JSON; to read a file, write {0} @FILE", option);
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
  const bool one_value = content.starts_with('[') || trim(content.substr(0, content.find('\n'))) == "{";
  one_value ? for_each_item(take) : for_each_line(take);
}

void Batch::for_each_item(const std::function<void(const Json&)>& take) const {
  Progress progress(name_, text_.size());
  std::size_t number = 0;
  std::size_t line = 1;
  std::size_t counted_to = 0;
  bool taking = false;
  try {
    read_json_items(text_, [&](const Json& item, std::size_t offset) {
      line += std::ranges::count(std::string_view(text_).substr(counted_to, offset - counted_to), '\n');
      counted_to = offset;
      taking = true;
      take_at(fmt::format("{}: line {}, item {}", name_, line, ++number), item, take);
      taking = false;
      progress.step(offset);
    });
  } catch (const Error& error) {
    if (taking) throw;
    throw BadInput("{}: {} (nothing was queued)", name_, error.what());
  }
}

void Batch::for_each_line(const std::function<void(const Json&)>& take) const {
  Progress progress(name_, text_.size());
  std::size_t number = 0;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    ++number;
    if (trim(line).empty()) continue;
    take_at(fmt::format("{}: line {}", name_, number), parse_line(name_, line, number), take);
    progress.step(text_.size() - rest.size());
  }
}

}  // namespace outbox::cli
