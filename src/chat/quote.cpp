#include "chat/quote.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace outbox::chat {
namespace {

// Unicode's default ignorable code points and annotation marks, then three marks that Telegram drops.
constexpr std::pair<char32_t, char32_t> kHiddenRanges[] = {
    {0xAD, 0xAD},       {0x34F, 0x34F},     {0x61C, 0x61C},   {0x115F, 0x1160}, {0x17B4, 0x17B5},
    {0x180B, 0x180F},   {0x200B, 0x200F},   {0x2028, 0x202E}, {0x2060, 0x206F}, {0x3164, 0x3164},
    {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFFB}, {0x1BCA0, 0x1BCA3},
    {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}, {0x30A, 0x30A},   {0x333, 0x333},   {0x33F, 0x33F}};

bool is_hidden(char32_t code) {
  return code != '\t' && (is_control(code) || std::ranges::any_of(kHiddenRanges, [&](const auto& range) {
                            return code >= range.first && code <= range.second;
                          }));
}

// Emoji and several scripts need a joiner or a variation selector after a visible character. ASCII never
// does.
bool shapes(char32_t previous, char32_t code) {
  if (previous == 0xFE0F) return code == 0x200D;
  return previous > 0x7F && !is_hidden(previous) &&
         (code == 0x200C || code == 0x200D || code == 0xFE0E || code == 0xFE0F);
}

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
  for (char32_t previous = 0; !text.empty();) {
    const char32_t code = take_code_point(text);
    if (is_hidden(code) && !shapes(previous, code)) {
      text_ += fmt::format("‹U+{:04X}›", static_cast<std::uint32_t>(code));
      had_hidden_ = true;
    } else {
      append_code_point(code, text_);
    }
    previous = code;
  }
}

}  // namespace outbox::chat
