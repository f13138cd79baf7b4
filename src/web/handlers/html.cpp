#include "web/handlers/html.h"

#include <algorithm>
#include <initializer_list>

#include "core/invisible.h"
#include "core/text.h"

namespace outbox::web {
namespace {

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

std::string html_text(std::string_view text, bool* had_hidden) {
  const std::string lines = replace_all(text, "\r\n", "\n");
  std::string shown;
  for (const std::string_view line : split(lines, '\n')) {
    if (append_visibly(line, shown) && had_hidden != nullptr) *had_hidden = true;
    shown += '\n';
  }
  shown.pop_back();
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
