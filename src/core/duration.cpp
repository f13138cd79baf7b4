#include "core/duration.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace outbox {
namespace {

struct TimeUnit {
  Duration length;
  std::array<std::string_view, 5> names;  // the first is the one that is written
};

constexpr std::array kTimeUnits{
    TimeUnit{168h, {"w", "week", "weeks"}},
    TimeUnit{24h, {"d", "day", "days"}},
    TimeUnit{1h, {"h", "hr", "hrs", "hour", "hours"}},
    TimeUnit{1min, {"m", "min", "mins", "minute", "minutes"}},
    TimeUnit{1s, {"s", "sec", "secs", "second", "seconds"}},
    TimeUnit{1ms, {"ms", "msec", "millisecond", "milliseconds"}},
};

constexpr Duration kLongestDuration = 24h * 365 * 100;

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text = trim(text.substr(taken.size()));
  return taken;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  const auto refusal = [&](std::string_view cause) {
    return BadInput(R"("{}" {}: write it like "30s", "10m", "2h" or "7d")", printable(utf8_prefix(text, 40)),
                    cause);
  };
  const std::string lower = ascii_lower(trim(text));
  std::string_view rest = lower;
  double total_ms = 0;
  do {
    const std::string_view digits = take_while(rest, "0123456789.");
    const std::string_view name = take_while(rest, "abcdefghijklmnopqrstuvwxyz");
    double count = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (problem != std::errc() || end != digits.data() + digits.size()) throw refusal("is not a duration");
    if (name.empty()) throw refusal(rest.empty() ? "has no unit" : "is not a duration");
    const auto* unit = std::find_if(kTimeUnits.begin(), kTimeUnits.end(), [&](const TimeUnit& candidate) {
      return std::find(candidate.names.begin(), candidate.names.end(), name) != candidate.names.end();
    });
    if (unit == kTimeUnits.end()) throw refusal("has an unknown unit");
    total_ms += count * static_cast<double>(unit->length.count());
  } while (!rest.empty());
  if (total_ms > static_cast<double>(kLongestDuration.count())) throw refusal("is over a hundred years");
  return Duration(std::llround(total_ms));
}

std::string format_duration(Duration duration) {
  if (duration < 0ms) return "-" + format_duration(-duration);
  if (duration > 0ms && duration < 1s) return fmt::format("{}ms", duration.count());
  for (std::size_t i = 1; i + 1 < kTimeUnits.size(); ++i) {
    const TimeUnit& unit = kTimeUnits[i];
    const TimeUnit& next = kTimeUnits[i + 1];
    if (duration < unit.length) continue;
    const auto remainder = next.length < 1s ? 0 : duration % unit.length / next.length;
    return fmt::format("{}{}", duration / unit.length, unit.names[0]) +
           (remainder > 0 ? fmt::format("{}{}", remainder, next.names[0]) : "");
  }
  return "0s";
}

}  // namespace outbox
