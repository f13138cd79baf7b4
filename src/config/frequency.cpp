// "So many in a period", as `rate` and `pause_agent_above` are written.

#include <fmt/core.h>

#include <cctype>

#include "config/readers.h"
#include "core/duration.h"
#include "core/error.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr Duration kLongestPeriod = 366 * 24h;

// Zero if `text` is no length of time. A bare unit means one of it.
Duration period_of(std::string_view text) {
  const bool bare_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
  try {
    return parse_duration((bare_unit ? "1" : "") + std::string(text));
  } catch (const Error&) {
    return 0ms;
  }
}

}  // namespace

std::optional<Json> parse_frequency(std::string_view text, int most) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const int count = parse_number<int>(trim(text.substr(0, slash))).value_or(0);
  const Duration period = period_of(trim(text.substr(slash + 1)));
  if (count < 1 || count > most || period <= 0ms || period > kLongestPeriod) return std::nullopt;
  return Json::object({{"count", count},
                       {"period_ms", period.count()},
                       {"text", fmt::format("{} in {}", count, format_duration(period))}});
}

}  // namespace outbox::config
