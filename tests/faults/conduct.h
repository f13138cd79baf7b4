// What a receiver does with each call. It follows from the plan's seed, the action and the call's number.
#pragma once

#include <cstdint>

#include "plan.h"

namespace outbox::faults {

enum class Conduct : std::uint8_t {
  answer,
  // Without acting:
  refuse,  // asks for another try
  hang_up,
  // After acting:
  lose_reply,
  reply_late,
  act_late,
  answer_500,
  answer_503,  // with Retry-After
  answer_400,
  answer_429,
  cut_off,   // 2xx, and half of the body
  not_json,  // 2xx, and a page of HTML
  too_long,  // 2xx, and more than a reply rule reads
};

// `turn` counts the action's calls from 1. Once `misbehaving` is false, only the actions that `lying`,
// `renaming` and `forgetful` have singled out still get a bad reply.
Conduct conduct_for(const Plan& plan, int action, int turn, bool misbehaving);

// Whether it leaves the caller unable to tell what came of the call.
bool spoils_reply(Conduct conduct);
bool gives_2xx(Conduct conduct);

// Whether the lookup says no about this action even after it has arrived.
bool is_hidden(const Plan& plan, int action);
// Whether the reply to this payment says that the work isn't done.
bool is_unfinished(const Plan& plan, int action);

}  // namespace outbox::faults
