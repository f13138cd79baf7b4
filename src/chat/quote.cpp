#include "chat/quote.h"

#include "core/invisible.h"
#include "core/text.h"

namespace outbox::chat {
namespace {

std::size_t utf16_units(char32_t code) {
  return code > 0xFFFF ? 2 : 1;
}

}  // namespace

std::size_t utf16_length(std::string_view text) {
  std::size_t units = 0;
  while (!text.empty()) units += utf16_units(take_code_point(text));
  return units;
}

std::string shortened(std::string_view text, std::size_t units) {
  if (utf16_length(text) <= units) return std::string(text);
  std::string start;
  for (std::size_t used = 1;;) {
    const char32_t code = take_code_point(text);
    used += utf16_units(code);
    if (used > units) return start + "…";
    append_code_point(code, start);
  }
}

void Quote::add_line(std::string_view label, std::string_view value) {
  if (value.empty()) return;
  start_line();
  append(label);
  text_ += ": ";
  append(value);
}

void Quote::add_text(std::string_view text) {
  const std::string plain = replace_all(text, "\r\n", "\n");
  for (const std::string_view line : split(plain, '\n')) {
    start_line();
    text_ += line.empty() ? "│" : "│ ";
    append(line);
  }
}

void Quote::start_line() {
  if (!text_.empty()) text_ += '\n';
}

void Quote::append(std::string_view text) {
  had_hidden_ |= append_visibly(text, text_);
}

}  // namespace outbox::chat
