// CSV that stays text when a spreadsheet opens it.

#include "core/text.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

std::string csv_cell(const std::string& cell) {
  // East Asian editions of Excel take the full-width forms too.
  constexpr std::u32string_view kFormulaSigns = U"=+-@\uFF1D\uFF0B\uFF0D\uFF20";
  constexpr std::u32string_view kSkipped = U" \"\u00A0\u3000\uFEFF";
  const std::string text = printable(cell);
  std::string quoted = "\"";
  bool at_start = true;
  for (std::string_view rest = text; !rest.empty();) {
    const char32_t code = take_code_point(rest);
    if (at_start && kFormulaSigns.find(code) != std::u32string_view::npos) quoted += '\'';
    // Where the list separator is a semicolon, a spreadsheet starts a cell after one, in spite of our quotes.
    at_start = code == ';' || (at_start && kSkipped.find(code) != std::u32string_view::npos);
    if (code == '"') quoted += '"';
    append_code_point(code, quoted);
  }
  return quoted + '"';
}

}  // namespace

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line += (line.empty() ? "" : ",") + csv_cell(cell);
  return line + "\r\n";
}

}  // namespace outbox::web
