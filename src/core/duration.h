// Lengths of time, as people write and read them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace outbox {

using Duration = std::chrono::milliseconds;
using namespace std::chrono_literals;

// Reads "600s", "10m", "10 min", "1h30m", "1.5 hours", "250ms", "2d" or "1w". Throws Error(bad_input),
// also for a number with no unit.
Duration parse_duration(std::string_view text);

// The two largest units: "9m58s", "1h", "250ms". parse_duration reads it back.
std::string format_duration(Duration duration);

}  // namespace outbox
