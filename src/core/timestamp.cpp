#include "core/timestamp.h"

#include <array>
#include <ctime>

#include "core/error.h"
#include "core/text.h"

namespace outbox {

std::optional<Timestamp> try_parse_timestamp(std::string_view text) {
  const std::string lower = ascii_lower(trim(text));
  std::tm parts{};
  const char* rest = strptime(lower.c_str(), "%Y-%m-%d", &parts);
  if (rest == nullptr || lower.find('-') != 4 || (*rest != 't' && *rest != ' ')) return std::nullopt;
  rest = strptime(rest + 1, "%H:%M", &parts);
  if (rest != nullptr && *rest == ':') rest = strptime(rest + 1, "%S", &parts);
  if (rest == nullptr) return std::nullopt;
  Duration fraction{};
  if (*rest == '.') {
    for (Duration unit = 100ms; *++rest >= '0' && *rest <= '9'; unit /= 10) fraction += unit * (*rest - '0');
  }
  const std::string zone(trim(std::string_view(lower).substr(rest - lower.c_str())));
  if (zone != "z" && zone != "utc" && zone != "gmt" &&
      strptime(zone.data(), "%z", &parts) != zone.data() + zone.size()) {
    return std::nullopt;
  }
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date) + parts.tm_hour * 1h + parts.tm_min * 1min +
         (parts.tm_sec - parts.tm_gmtoff) * 1s + fraction;
}

std::string checked_timestamp(std::string_view field, std::string_view text) {
  if (try_parse_timestamp(text)) return std::string(trim(text));
  const bool zoneless = try_parse_timestamp(std::string(text) + "Z").has_value();
  throw BadInput("{}: \"{}\" {}: write it like 2026-07-24T09:10:00Z or 2026-07-24T11:10+02:00", field,
                 utf8_prefix(text, 60), zoneless ? "has no time zone" : "is not a time with a zone");
}

std::string format_timestamp(Timestamp time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 64> buffer{};
  std::string text(buffer.data(), std::strftime(buffer.data(), buffer.size(), "%F %T%z", &parts));
  if (parts.tm_gmtoff == 0) return text.replace(text.size() - 5, 5, "Z");
  return text.insert(text.size() - 2, ":");
}

}  // namespace outbox
