#include "plan.h"

#include <stdexcept>

namespace outbox::faults {

int Plan::roll(int bound, const std::string& purpose, int action, int turn) const {
  const auto mixed = std::hash<std::string>()(std::to_string(seed) + purpose + std::to_string(action) + "/" +
                                              std::to_string(turn));
  return static_cast<int>(mixed % static_cast<std::size_t>(bound));
}

int Plan::first_of_scene(int round, int place) const {
  return actions + (round * static_cast<int>(scenes.size()) + place) * kSceneActions;
}

Route Plan::route_of(int action) const {
  if (action >= actions) {
    const Scene scene = scenes.at((action - actions) / kSceneActions % scenes.size());
    return scene == Scene::resolve_without_etag ? Route::reviewed_keyed : Route::reviewed;
  }
  return action % 2 == 1 && draw_route(action - 1) == Route::payment ? Route::dependant : draw_route(action);
}

Route Plan::draw_route(int action) const {
  int total = 0;
  for (const auto& share : shares) total += share.second;
  if (total == 0) throw std::invalid_argument("the plan gives no route a share");
  int left = roll(total, "route", action);
  auto share = shares.begin();
  for (; left >= share->second; ++share) left -= share->second;
  return share->first;
}

bool Plan::uses(Route route) const {
  if (route == Route::reviewed || route == Route::reviewed_keyed) return rounds > 0;
  return shares.contains(route == Route::dependant ? Route::payment : route);
}

bool Plan::interrupts_dispatchers() const {
  return kills + freezes + cuts + database_crashes + promotions + lost_tails > 0;
}

}  // namespace outbox::faults
