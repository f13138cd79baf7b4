// Finds the name that a mistyped one stands for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace outbox::config {

// The first of the names that take the fewest edits to reach; empty if there are none.
std::string nearest_name(std::string_view typed, const std::vector<std::string>& names);

// Whether the two differ by no more than a slip of the hand, letter case aside.
bool is_misspelling(std::string_view typed, std::string_view name);

}  // namespace outbox::config
