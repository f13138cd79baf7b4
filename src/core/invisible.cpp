#include "core/invisible.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/text.h"

namespace outbox {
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

}  // namespace

bool append_visibly(std::string_view line, std::string& shown) {
  bool any = false;
  for (char32_t previous = 0; !line.empty();) {
    const char32_t code = take_code_point(line);
    if (is_hidden(code) && !shapes(previous, code)) {
      shown += fmt::format("‹U+{:04X}›", static_cast<std::uint32_t>(code));
      any = true;
    } else {
      append_code_point(code, shown);
    }
    previous = code;
  }
  return any;
}

}  // namespace outbox
