// "So many in a period", as `rate` and `pause_agent_above` are written.
#pragma once

#include <optional>
#include <string_view>

#include "core/json.h"

namespace outbox::config {

// "60/1m" or "60/m" as a guard's {"count", "period_ms", "text"}. Nothing unless the count is from 1 to
// `most`, and the period is above zero and at most a year.
std::optional<Json> parse_frequency(std::string_view text, int most);

}  // namespace outbox::config
