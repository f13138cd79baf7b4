#include "config/spelling.h"

#include <algorithm>

#include "core/text.h"

namespace outbox::config {
namespace {

constexpr std::size_t kLongestCompared = 64;

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits_between(std::string_view typed, std::string_view name) {
  const std::string from = ascii_lower(typed.substr(0, kLongestCompared));
  const std::string to = ascii_lower(name.substr(0, kLongestCompared));
  std::vector<std::vector<std::size_t>> edits(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      std::size_t& best = edits[i][j];
      if (i == 0 || j == 0) {
        best = i + j;
        continue;
      }
      const std::size_t replaced = edits[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      best = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, replaced});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        best = std::min(best, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

// A name cut short or drawn out ("user", "from_address") is nearer than its edits say.
bool one_starts_the_other(std::string_view typed, std::string_view name) {
  return std::min(typed.size(), name.size()) >= 3 && (typed.starts_with(name) || name.starts_with(typed));
}

}  // namespace

std::string nearest_name(std::string_view typed, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& name) {
    const std::size_t edits = edits_between(typed, name);
    return one_starts_the_other(typed, name) ? std::min<std::size_t>(2 * edits, 3) : 2 * edits;
  };
  const auto found = std::ranges::min_element(names, {}, distance);
  return found == names.end() ? std::string() : *found;
}

bool is_misspelling(std::string_view typed, std::string_view name) {
  return edits_between(typed, name) <= (name.size() > 5 ? 2U : 1U);
}

}  // namespace outbox::config
