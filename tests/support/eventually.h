// Waiting for something that gives no signal of its own.
#pragma once

#include <functional>

#include "core/duration.h"

namespace outbox::test {

// Long enough for a heavily loaded machine. Only a failing test waits it out.
inline constexpr Duration kPatience = 60s;

// Asks until `condition` holds. False if it still doesn't after `limit`.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Duration limit = kPatience);

}  // namespace outbox::test
