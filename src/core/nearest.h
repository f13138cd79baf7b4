// What a person meant by a mistyped name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outbox {

// The known name that is the fewest slips of the hand away, in any letter case; nothing if none is close.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known);

}  // namespace outbox
