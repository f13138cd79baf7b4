#include "conduct.h"

#include <algorithm>

namespace outbox::faults {
namespace {

Conduct unreadable_2xx(const Plan& plan, int action) {
  const int choice = plan.roll(41, "unreadable", action);
  return choice == 40 ? Conduct::too_long : choice % 2 == 0 ? Conduct::cut_off : Conduct::not_json;
}

// What any receiver may do.
Conduct usual_conduct(const Plan& plan, int action, int turn) {
  if (plan.roll(100, "refuse", action, turn) == 0) return Conduct::refuse;
  // A late call blocks a thread, so a run has about forty however long it is.
  const int late = plan.roll(std::max(plan.actions / 20, 100), "late", action, turn);
  if (late <= 1) return late == 0 ? Conduct::reply_late : Conduct::act_late;
  if (plan.roll(plan.lost_reply_odds, "lose", action, turn) == 0) return Conduct::lose_reply;
  const int failure = plan.roll(4 * plan.lost_reply_odds, "fail", action, turn);
  return failure == 0 ? Conduct::answer_500 : failure == 1 ? Conduct::answer_503 : Conduct::answer;
}

}  // namespace

Conduct conduct_for(const Plan& plan, int action, int turn, bool misbehaving) {
  const Route route = plan.route_of(action);
  if (route == Route::renaming && is_hidden(plan, action) && turn == 1) return unreadable_2xx(plan, action);
  // The call that is one too many gets its answer, so that the run ends even then.
  if (route == Route::lying && is_hidden(plan, action) && turn <= 1 + kMaxResends) {
    return plan.roll(2, "lie", action, turn) == 0 ? Conduct::lose_reply : Conduct::answer_500;
  }
  // Enough calls to outlast the key.
  if (route == Route::forgetful && plan.roll(std::min(plan.lost_reply_odds / 2, 20), "forget", action) == 0 &&
      turn <= 200)
    return Conduct::lose_reply;
  if (!misbehaving) return Conduct::answer;
  const int quirk = plan.roll(10, "quirk", action, turn);
  if (route == Route::odd && quirk == 0) return unreadable_2xx(plan, action);
  if (route == Route::refusing && quirk <= 1) return quirk == 0 ? Conduct::answer_400 : Conduct::answer_429;
  return usual_conduct(plan, action, turn);
}

bool spoils_reply(Conduct conduct) {
  return conduct != Conduct::answer && conduct != Conduct::refuse && conduct != Conduct::answer_400 &&
         conduct != Conduct::answer_429;
}

bool gives_2xx(Conduct conduct) {
  return conduct == Conduct::answer || conduct >= Conduct::cut_off;
}

bool is_hidden(const Plan& plan, int action) {
  const Route route = plan.route_of(action);
  if (route == Route::lying || route == Route::renaming) return plan.roll(10, "hide", action) == 0;
  return route == Route::blind;
}

bool is_unfinished(const Plan& plan, int action) {
  return plan.route_of(action) == Route::payment && plan.roll(5, "unfinished", action) == 0;
}

}  // namespace outbox::faults
