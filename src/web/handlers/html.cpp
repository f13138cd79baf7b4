#include "web/handlers/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "core/text.h"

namespace outbox::web {
namespace {

// Unicode's default ignorable code points, and the marks of annotations.
constexpr std::pair<char32_t, char32_t> kInvisible[] = {
    {0xAD, 0xAD},     {0x34F, 0x34F},     {0x61C, 0x61C},     {0x115F, 0x1160},
    {0x17B4, 0x17B5}, {0x180B, 0x180F},   {0x200B, 0x200F},   {0x2060, 0x206F},
    {0x3164, 0x3164}, {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0},
    {0xFFF0, 0xFFFB}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}};

bool is_hidden(char32_t code, char32_t previous) {
  if (code == '\n' || code == '\t') return false;
  // Emoji and several scripts need joiners, direction marks and variation selectors. ASCII never does.
  const bool shapes = (code >= 0x200C && code <= 0x200F) || code == 0xFE0E || code == 0xFE0F;
  if (shapes && previous > 0x7F) return false;
  return is_control(code) || std::ranges::any_of(kInvisible, [&](const auto& range) {
           return code >= range.first && code <= range.second;
         });
}

// Replaces each `opener`, "<" or "</", and the name that follows it, if that is one of `names`.
std::string with_tags_renamed(const std::string& html, std::string_view opener,
                              std::initializer_list<std::string_view> names, std::string_view new_name) {
  const std::string lower = ascii_lower(html);
  std::string safe;
  std::size_t copied = 0;
  for (std::size_t at = lower.find(opener); at != std::string::npos; at = lower.find(opener, at + 1)) {
    const std::size_t start = at + opener.size();
    const std::string_view rest = std::string_view(lower).substr(start, 8);
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t\n\f\r/>"));
    if (std::ranges::find(names, name) == names.end()) continue;
    safe.append(html, copied, start - copied).append(new_name);
    copied = start + name.size();
  }
  return safe.append(html, copied);
}

}  // namespace

std::string html_escaped(std::string_view text) {
  const std::string safe = replace_all(replace_all(text, "&", "&amp;"), "\"", "&quot;");
  return replace_all(replace_all(safe, "<", "&lt;"), ">", "&gt;");
}

std::string html_text(std::string_view text) {
  const std::string lines = replace_all(text, "\r\n", "\n");
  std::string shown;
  char32_t previous = 0;
  for (std::string_view rest = lines; !rest.empty();) {
    const char32_t code = take_code_point(rest);
    if (is_hidden(code, std::exchange(previous, code))) {
      shown += fmt::format("‹U+{:04X}›", static_cast<std::uint32_t>(code));
    } else {
      append_code_point(code, shown);
    }
  }
  return html_escaped(shown);
}

// No policy keeps a browser from connecting ahead to a host that these elements name, which would tell that
// host that the mail is being read. Each becomes an <area>, which does nothing outside a map. Mail clients
// drop them too.
std::string without_outside_links(const std::string& html) {
  return with_tags_renamed(html, "<", {"link", "meta", "base", "iframe", "frame", "object", "embed"}, "area");
}

// Each is aimed at a new window, which the sandbox refuses. Of two attributes with one name, the first
// counts.
std::string with_inert_links(const std::string& html) {
  const std::string aimed = with_tags_renamed(html, "<", {"a"}, "a target=_blank tabindex=-1 ");
  return without_outside_links(with_tags_renamed(aimed, "<", {"area"}, "area target=_blank tabindex=-1 "));
}

std::string without_any_links(const std::string& html) {
  const std::string opened = with_tags_renamed(without_outside_links(html), "<", {"a", "map"}, "u");
  return with_tags_renamed(opened, "</", {"a", "map"}, "u");
}

}  // namespace outbox::web
