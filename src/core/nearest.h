// What a person meant by a mistyped name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outbox {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t slips_between(std::string_view a, std::string_view b);

// The known name that is the fewest slips of the hand away, in any letter case; nothing if none is close.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known);

}  // namespace outbox
