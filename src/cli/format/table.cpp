#include "cli/format/table.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "cli/framework/output.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

constexpr std::size_t kColumnGap = 2;

// Output is UTF-8 whatever the user's locale, so widths are measured in a locale of their own.
std::size_t cells_of(char32_t code) {
  static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous = uselocale(utf8);
  const int cells = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return cells < 0 ? 1 : cells;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += cells_of(take_code_point(text));
  return width;
}

std::string cut_to_width(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string kept;
  for (std::size_t used = 0;;) {
    const char32_t code = take_code_point(text);
    used += cells_of(code);
    if (used >= width) return kept + "…";
    append_code_point(code, kept);
  }
}

std::optional<std::size_t> terminal_width() {
  const char* columns = std::getenv("COLUMNS");
  if (const long width = columns != nullptr ? std::strtol(columns, nullptr, 10) : 0; width > 0) return width;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  return std::nullopt;
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  auto titles = texts_of(columns_, &Column::title);
  if (!join(titles, "").empty()) add(std::move(titles));
}

void Table::add(std::vector<std::string> cells) {
  assert(cells.size() == columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::string> Table::lines(std::optional<std::size_t> width) const {
  std::vector<std::size_t> widths(columns_.size());
  std::size_t total = kColumnGap * (columns_.size() - 1);
  for (std::size_t i = 0; i < widths.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], display_width(row[i]));
    total += widths[i];
  }
  for (std::size_t i = widths.size(); width && total > *width && i-- > 0;) {
    if (columns_[i].least == 0 || widths[i] <= columns_[i].least) continue;
    const std::size_t saved = std::min(total - *width, widths[i] - columns_[i].least);
    widths[i] -= saved;
    total -= saved;
  }
  std::vector<std::string> lines;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = cut_to_width(row[i], widths[i]);
      line.append(cell).append(widths[i] - display_width(cell) + kColumnGap, ' ');
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

void Table::print() const {
  for (const std::string& line : lines(terminal_width())) print_line(line);
}

}  // namespace outbox::cli
