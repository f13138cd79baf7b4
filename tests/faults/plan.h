// What one run does. All its choices follow from the seed; how the processes interleave does not.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/duration.h"

namespace outbox::faults {

// The destinations. All but `mail` and `command` are HTTP.
enum class Route : std::uint8_t {
  keyed,
  lookup,
  plain,
  mail,
  command,
  guarded,         // needs approval
  slow,            // its lookup takes all of `settle` to show a call
  forgetful,       // keeps a key only as long as it says, and loses every reply to some actions
  odd,             // has a lookup and a reply rule, and answers 2xx with bodies that are hard to read
  payment,         // keyed, and some of its replies say that the work is unfinished
  dependant,       // waits for the payment before it
  reviewed,        // for the scenes
  reviewed_keyed,  // the same, with an idempotency key
  // These break an assumption of the guarantee.
  lying,     // acts on some calls and gives no 2xx, and its lookup never shows those
  renaming,  // answers some calls with a 2xx that can't be read, and its lookup never shows those
  blind,     // its lookup shows nothing at all
  refusing,  // acts on some calls, and then answers 400 or 429
};
inline constexpr std::array kRouteNames{
    "keyed",   "lookup",    "plain",    "mail",           "command", "guarded",  "slow",  "forgetful", "odd",
    "payment", "dependant", "reviewed", "reviewed_keyed", "lying",   "renaming", "blind", "refusing"};

inline std::string name_of(Route route) {
  return kRouteNames.at(static_cast<std::size_t>(route));
}

inline bool breaks_assumption(Route route) {
  return route >= Route::lying;
}

inline bool has_lasting_key(Route route) {
  return route == Route::keyed || route == Route::payment || route == Route::reviewed_keyed;
}

inline bool settles_by_machine(Route route) {
  return has_lasting_key(route) || route == Route::lookup || route == Route::slow || route == Route::odd;
}

// What two reviewers do to a batch of actions, on views that have grown old: see scenes.h.
enum class Scene : std::uint8_t { approve, resolve, resolve_without_etag, undo, undo_after_twin, bulk_stop };
inline constexpr int kSceneActions = 12;

inline constexpr Duration kHold = 300ms;
inline constexpr Duration kSceneHold = 2s;
inline constexpr Duration kCallTimeout = 2s;
inline constexpr Duration kSettle = 2s;
// Leaves about four seconds for repeats.
inline constexpr Duration kShortKeyWindow = 12s;
inline constexpr int kConcurrency = 8;
inline constexpr int kMaxResends = 1;

struct Plan {
  std::uint64_t seed = 0;
  // The agent's traffic. The scenes' actions are numbered after it.
  int actions = 0;
  int kills = 0;
  int freezes = 0;
  int cuts = 0;
  int database_crashes = 0;
  int promotions = 0;
  // Kills in mid-call, after which the journal loses its end.
  int lost_tails = 0;
  // Steps of the database's clock, forwards and back in turn.
  int clock_steps = 0;
  // Each round plays all of `scenes` side by side.
  int rounds = 0;
  std::vector<Scene> scenes{Scene::approve, Scene::resolve,         Scene::resolve_without_etag,
                            Scene::undo,    Scene::undo_after_twin, Scene::bulk_stop};
  Duration hold = kHold;
  // More TOML for every destination of the agent's.
  std::string settings;
  // Receivers lose replies, answer late, fail after acting and ask for another try.
  bool bad_replies = true;
  // One call in so many loses its reply. The other kinds of bad reply are in proportion.
  int lost_reply_odds = 200;
  // Otherwise each dispatcher starts with an empty state directory, as on a new machine.
  bool shared_journal = true;
  // Also wait out a takeover from a frozen dispatcher, without hurrying it.
  bool time_takeovers = false;
  // SQL that damages the outbox before the run.
  std::string sabotage;
  // The shares of the traffic. Half of the payments are followed by a dependant.
  std::map<Route, int> shares{{Route::keyed, 30}, {Route::lookup, 28}, {Route::plain, 28},
                              {Route::mail, 10},  {Route::command, 1}, {Route::guarded, 3}};

  // A number below `bound` that depends only on the seed and the arguments.
  int roll(int bound, const std::string& purpose, int action, int turn = 0) const;

  // The agent's and the scenes'.
  int all_actions() const { return first_of_scene(rounds, 0); }
  int first_of_scene(int round, int place) const;
  Route route_of(int action) const;
  bool uses(Route route) const;
  // Whether a reply that a receiver has given may never be recorded.
  bool interrupts_dispatchers() const;

 private:
  Route draw_route(int action) const;
};

}  // namespace outbox::faults
