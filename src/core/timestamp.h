// Points in time, as ISO 8601 with a zone. A time with no zone is ambiguous, and is never guessed at.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "core/duration.h"

namespace outbox {

using Timestamp = std::chrono::sys_time<Duration>;

// Reads "2026-07-24T09:10:00.5Z", "2026-07-24 11:10+02:00" or "2026-07-24 09:10 UTC".
std::optional<Timestamp> try_parse_timestamp(std::string_view text);

// Returns `text` if it can be read; otherwise throws Error(bad_input), naming `field`.
std::string checked_timestamp(std::string_view field, std::string_view text);

// In the local zone: "2026-07-24 11:10:00+02:00".
std::string format_timestamp(Timestamp time);

}  // namespace outbox
