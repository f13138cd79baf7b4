#include "core/nearest.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace outbox {

std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = ascii_lower(word.substr(0, 100));
  std::optional<std::string> best;
  std::size_t fewest = typed.size() / 3 + 2;
  for (const std::string& name : known) {
    const bool abbreviated = typed.size() > 3 && name.starts_with(typed);
    const std::size_t slips = abbreviated ? 1 : slips_between(typed, ascii_lower(name));
    if (slips < fewest) {
      fewest = slips;
      best = name;
    }
  }
  return best;
}

void require_known(std::string_view kind, const std::string& name, const std::vector<std::string>& known,
                   std::string_view taker) {
  if (std::ranges::find(known, name) != known.end()) return;
  const auto near = nearest(name, known);
  const std::string choices = fmt::format("{} takes {}", taker, known.empty() ? "none" : join(known, ", "));
  throw BadInput("unknown {} \"{}\"; {}", kind, utf8_prefix(name, 60),
                 near ? "did you mean " + *near + "?" : choices);
}

}  // namespace outbox
