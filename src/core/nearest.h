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

// Throws Error(bad_input) unless `name` is known. The error calls it a `kind`, such as "parameter", and has
// the nearest name, or else all that `taker` takes.
void require_known(std::string_view kind, const std::string& name, const std::vector<std::string>& known,
                   std::string_view taker = "this");

}  // namespace outbox
