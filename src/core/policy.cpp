#include "core/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace outbox {
namespace {

// A destination that is back should be noticed soon, however long it was away.
constexpr Duration kLongestRestWhenDown = 1min;

// Doubles from `first` to `most`. The jitter only adds, so no try comes sooner than configured.
Duration backoff(Duration first, Duration most, int failures, double chance) {
  const double doubled = std::ldexp(static_cast<double>(first.count()), std::min(failures, 40));
  const double ceiling = static_cast<double>(most.count());
  const double base = std::min(doubled, std::max(ceiling / 1.5, static_cast<double>(first.count())));
  return Duration(std::llround(std::min(base * (1 + chance / 2), ceiling)));
}

Step retry_or_give_up(const Outcome& outcome, const History& history, const RetryPolicy& retry,
                      double chance) {
  const Duration left = retry.give_up_after - history.failing_for;
  const Duration asked = outcome.retry_after.value_or(0ms);
  if (left <= 0ms) {
    return {.next = Next::failed,
            .remark = fmt::format("Gave up after {}", format_duration(retry.give_up_after))};
  }
  if (asked > retry.give_up_after) {
    return {.next = Next::failed,
            .remark = fmt::format("Gave up, as the receiver asks to wait {}", format_duration(asked))};
  }
  const Duration delay = std::min(backoff(retry.first, retry.max, history.failures, chance), left);
  return {.next = Next::retrying, .delay = std::max(delay, asked), .counts = true};
}

}  // namespace

std::string_view name_of(Next next) {
  switch (next) {
    case Next::sent:
      return "sent";
    case Next::retrying:
      return "retrying";
    case Next::failed:
      return "failed";
    case Next::in_doubt:
      break;
  }
  return "in_doubt";
}

Step next_step(const Outcome& outcome, const History& history, const Destination& destination,
               double chance) {
  if (outcome.fact == Fact::delivered) return {.next = Next::sent};
  if (outcome.fact == Fact::unknown || history.doubt) return {.next = Next::in_doubt, .doubt = true};
  if (outcome.fact == Fact::rejected) return {.next = Next::failed};
  // An outage is not the action's fault, so it never makes the action give up.
  if (outcome.fact == Fact::destination_down) {
    return {.next = Next::retrying, .delay = rest_when_down(destination.retry, 0, chance)};
  }
  return retry_or_give_up(outcome, history, destination.retry, chance);
}

Step step_after_unused_pass(const History& history) {
  return {.next = Next::retrying, .doubt = history.doubt};
}

Duration rest_when_down(const RetryPolicy& retry, int times, double chance) {
  return backoff(retry.first, std::min(retry.max, kLongestRestWhenDown), times, chance);
}

}  // namespace outbox
