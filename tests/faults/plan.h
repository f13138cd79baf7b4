// What one run does. All its choices follow from the seed; how the processes interleave does not.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>

#include "core/duration.h"

namespace outbox::faults {

// The destinations. `guarded` is plain HTTP that needs approval.
enum class Route : std::uint8_t { keyed, lookup, plain, mail, command, guarded };
inline constexpr std::array kRouteNames{"keyed", "lookup", "plain", "mail", "command", "guarded"};

inline std::string name_of(Route route) {
  return kRouteNames.at(static_cast<std::size_t>(route));
}

inline bool settles_by_machine(Route route) {
  return route == Route::keyed || route == Route::lookup;
}

inline constexpr Duration kHold = 300ms;
inline constexpr Duration kCallTimeout = 2s;
inline constexpr int kConcurrency = 8;

struct Plan {
  std::uint64_t seed = 0;
  int actions = 0;
  int kills = 0;
  int freezes = 0;
  int cuts = 0;
  int database_crashes = 0;
  int promotions = 0;
  Duration hold = kHold;
  // More TOML for every destination.
  std::string settings;
  // Receivers lose replies, answer late and ask for another try.
  bool bad_replies = true;
  // Otherwise each dispatcher starts with an empty state directory, as on a new machine.
  bool shared_journal = true;
  // Also wait out a takeover from a frozen dispatcher, without hurrying it.
  bool time_takeovers = false;
  // SQL that damages the outbox before the run.
  std::string sabotage;
  // The shares of the traffic, in the order of Route.
  std::array<int, kRouteNames.size()> shares{30, 28, 28, 10, 1, 3};

  // A number below `bound` that depends only on the seed and the arguments.
  int roll(int bound, const std::string& purpose, int action, int turn = 0) const {
    const auto mixed = std::hash<std::string>()(std::to_string(seed) + purpose + std::to_string(action) +
                                                "/" + std::to_string(turn));
    return static_cast<int>(mixed % static_cast<std::size_t>(bound));
  }

  Route route_of(int action) const {
    int left = roll(std::accumulate(shares.begin(), shares.end(), 0), "route", action);
    std::size_t route = 0;
    while (left >= shares.at(route)) left -= shares.at(route++);
    return static_cast<Route>(route);
  }
};

}  // namespace outbox::faults
