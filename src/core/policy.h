// Turns what a sender reported into the action's next step. Pure; SQL owns every other transition.
#pragma once

#include <string>
#include <string_view>

#include "core/destination.h"
#include "core/duration.h"
#include "core/outcome.h"

namespace outbox {

// What happened to an action before this attempt.
struct History {
  int failures = 0;
  Duration failing_for{};
  bool doubt = false;  // an earlier attempt may have arrived
};

enum class Next { sent, retrying, failed, in_doubt };

std::string_view name_of(Next next);

struct Step {
  Next next = Next::in_doubt;
  Duration delay{};     // until the next try
  bool doubt = false;   // some attempt may have arrived
  bool counts = false;  // towards the backoff, and towards giving up
  std::string remark;   // put before the sender's error
};

// `chance` is a random number from 0 to 1.
Step next_step(const Outcome& outcome, const History& history, const Destination& destination, double chance);

// After a pass that was committed, or may have been, but that no call used.
Step step_after_unused_pass(const History& history);

// How long to leave a destination alone that was found down `times` times before, in a row.
Duration rest_when_down(const RetryPolicy& retry, int times, double chance);

}  // namespace outbox
