// `review_hours`: the times of the week at which a destination's review window runs.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr int kSecondsInADay = 86'400;
// Working out a window's end takes a step for each week.
constexpr int kMostWeeksOfHold = 52;

// Monday is 1; 0 if it is no day.
int weekday_number(std::string_view written) {
  constexpr std::array<std::string_view, 7> kNames = {"monday", "tuesday",  "wednesday", "thursday",
                                                      "friday", "saturday", "sunday"};
  const std::string name = ascii_lower(trim(written));
  const auto* found =
      std::ranges::find_if(kNames, [&](std::string_view day) { return day.starts_with(name); });
  return name.size() < 3 || found == kNames.end() ? 0 : static_cast<int>(found - kNames.begin()) + 1;
}

Json weekdays_in(const Settings& hours, const std::string& written) {
  std::set<int> days;
  for (const std::string_view range : split(written, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    if (ends.empty() || ends.size() > 2 || weekday_number(ends.front()) == 0 ||
        weekday_number(ends.back()) == 0) {
      hours.fail("days", R"(must name days, like "mon-fri" or "mon,wed,sat-sun")");
    }
    const int last = weekday_number(ends.back());
    for (int day = weekday_number(ends.front()); day != last; day = (day % 7) + 1) days.insert(day);
    days.insert(last);
  }
  if (days.empty()) hours.fail("days", "must name at least one day");
  return Json::Array(days.begin(), days.end());
}

// Seconds since midnight.
int read_time_of_day(const Settings& hours, std::string_view name) {
  std::string text = hours.required_text(name);
  if (text.size() == 4) text.insert(0, "0");
  if (text.size() != 5 || text[2] != ':' || text[3] > '5' || text > "24:00" ||
      std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }) != 4) {
    hours.fail(name, R"(must be a time of day, like "09:00" or "17:30")");
  }
  return (std::stoi(text) * 3600) + (std::stoi(text.substr(3)) * 60);
}

// PostgreSQL would read "CET" as a fixed offset and "UTC+2" as west of Greenwich, so only places will do.
std::string read_zone(const Settings& hours) {
  std::string zone = hours.required_text("zone");
  if (zone == "UTC") return zone;
  std::string magic(4, ' ');
  if (zone.find('/') != std::string::npos && zone.find('.') == std::string::npos && zone[0] >= 'A' &&
      zone[0] <= 'Z') {
    std::ifstream("/usr/share/zoneinfo/" + zone).read(magic.data(), 4);
  }
  if (magic != "TZif") {
    hours.fail("zone", R"(must be "UTC" or a time zone in /usr/share/zoneinfo, like "Europe/Berlin")");
  }
  return zone;
}

}  // namespace

void read_review_hours(const Settings& settings, Destination& destination) {
  const Settings* hours = settings.table("review_hours");
  if (hours == nullptr) return;
  const std::string written = hours->value("days").is_array() ? join(hours->texts("days"), ",")
                                                              : hours->text("days").value_or("mon-sun");
  const Json days = weekdays_in(*hours, written);
  const int from = read_time_of_day(*hours, "from") % kSecondsInADay;
  const int to = read_time_of_day(*hours, "to");
  if (from == to) hours->fail("to", R"(must differ from "from": a whole day is "00:00" to "24:00")");
  const int length = to > from ? to - from : to - from + kSecondsInADay;
  const std::string zone = read_zone(*hours);
  if (destination.hold > std::chrono::seconds(length) * std::ssize(days.items()) * kMostWeeksOfHold) {
    settings.fail("review_hours", "has so few hours that the hold would last more than a year");
  }
  const std::string text =
      fmt::format("{} {} to {}, {}", written, hours->required_text("from"), hours->required_text("to"), zone);
  destination.guards.set(
      "review_hours",
      Json::object({{"days", days}, {"from", from}, {"length", length}, {"zone", zone}, {"text", text}}));
}

}  // namespace outbox::config
