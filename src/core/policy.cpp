#include "core/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace outbox {
namespace {

// Trying a server that can't be reached costs it nothing, so its return is noticed soon.
constexpr Duration kLongestWaitWhenUnreachable = 1min;

// One long rest, or two unlucky calls a day apart, don't call for a person.
constexpr int kFewestRefusalsForPerson = 4;

// Doubles from `first` to `most`. The jitter only adds, so no try comes sooner than configured.
Duration backoff(Duration first, Duration most, int failures, double jitter) {
  const double doubled = std::ldexp(static_cast<double>(first.count()), std::min(failures, 40));
  const double ceiling = static_cast<double>(most.count());
  const double base = std::min(doubled, std::max(ceiling / 1.5, static_cast<double>(first.count())));
  return Duration(std::llround(std::min(base * (1 + jitter / 2), ceiling)));
}

Duration backoff_when_down(const RetryPolicy& retry, int times, double jitter) {
  return backoff(retry.first, std::min(retry.max, kLongestWaitWhenUnreachable), times, jitter);
}

Duration asked_rest(std::optional<Duration> retry_after) {
  return std::min(retry_after.value_or(0ms), kLongestRest);
}

// The time in which its destination was down isn't held against an action.
Duration time_to_give_up(const History& history, const RetryPolicy& retry) {
  return retry.give_up_after - (history.failing_for - history.rested_for);
}

Step retry_or_give_up(const Outcome& outcome, const History& history, const RetryPolicy& retry,
                      double jitter) {
  const Duration left = time_to_give_up(history, retry);
  const Duration asked = outcome.retry_after.value_or(0ms);
  if (left <= 0ms) {
    return {.next = Next::failed,
            .remark = fmt::format("Gave up after {}.", format_duration(retry.give_up_after))};
  }
  if (asked > retry.give_up_after) {
    return {.next = Next::failed,
            .remark = fmt::format("Gave up, as the receiver asks to wait {}.", format_duration(asked))};
  }
  const Duration delay = std::min(backoff(retry.first, retry.max, history.failures, jitter), left);
  return {.next = Next::retrying, .delay = std::max(delay, asked), .counts = true};
}

// By then the last doubtful call has left, if it ever will, and ended.
Duration longest_call(const Destination& destination) {
  return kLongestGateWait + 1s + destination.description.timeout;
}

// Doubt is sticky: what a later attempt reports says nothing about an earlier one.
Step step_in_doubt(const Outcome& outcome, const History& history, const Destination& destination,
                   double jitter) {
  const RetryPolicy& retry = destination.retry;
  Step step{.next = Next::retrying,
            .doubt = true,
            .repeatable = outcome.repeatable && outcome.fact != Fact::rejected,
            .counts = outcome.fact != Fact::destination_down};
  const auto window = repeat_window(destination);
  if (window && step.repeatable && (!history.doubt || may_repeat(history, destination))) {
    const Duration wait = step.counts ? backoff(retry.first, retry.max, history.failures, jitter)
                                      : backoff_when_down(retry, 0, jitter);
    step.delay =
        std::min(std::max(wait, outcome.retry_after.value_or(0ms)), *window - history.since_first_pass);
  } else if (!destination.lookup) {
    step.next = Next::in_doubt;
  } else {
    // The lookup's "no" would lead straight to another call.
    step.delay = std::min(outcome.retry_after.value_or(0ms), retry.give_up_after);
  }
  return step;
}

// An outage is not the action's fault, so it never makes the action give up. But a receiver that answers so
// may have acted all the same, and that must not go on without end.
Step step_when_down(const Outcome& outcome, const History& history, const RetryPolicy& retry, double jitter) {
  const bool refused = !outcome.result.is_null();
  if (refused && history.refused_for > retry.give_up_after && history.refusals >= kFewestRefusalsForPerson) {
    return {
        .next = Next::needs_approval,
        .remark = fmt::format("Its calls have been refused for {}: approve it to go on trying, or cancel it.",
                              format_duration(retry.give_up_after))};
  }
  // An action that is refused while others get through may itself be the cause, so it comes back ever more
  // seldom. During an outage the rests do the spacing, and it should leave soon after the end.
  const Duration wait = refused && !history.trial ? backoff(retry.first, retry.max, history.refusals, jitter)
                                                  : backoff_when_down(retry, 0, jitter);
  return {
      .next = Next::retrying, .delay = std::max(wait, asked_rest(outcome.retry_after)), .refused = refused};
}

// Shortening the settings doesn't hurry a call that has already left.
Duration time_to_settle(const History& history, const Destination& destination) {
  return std::max(settling_time(destination), history.settling) - history.since_last_pass;
}

// Why a "no" that has settled still ends no doubt; empty if it does.
std::string objection_to_no(const History& history, const Lookup& lookup) {
  if (history.arrived) {
    return "The receiver's reply said that the call arrived, so it isn't sent again, though the lookup "
           "doesn't find it.";
  }
  if (history.lookup_wrong) {
    return "The lookup doesn't find it, but that lookup is wrong: it has answered no about an action that "
           "arrived.";
  }
  if (history.lookup_changed && history.lookup_hash.empty()) {
    return "The lookup doesn't find it, but it isn't known whether the URL, the account or the lookup has "
           "changed since the call left.";
  }
  if (history.lookup_changed) {
    return "The lookup doesn't find it, but the URL, the account or the lookup has changed since the call "
           "left.";
  }
  if (history.resends >= lookup.max_resends) {
    return fmt::format(
        "The lookup doesn't find it, but max_resends is {}, so it isn't sent again. If the lookup is "
        "wrong, every one of its calls may have arrived.",
        lookup.max_resends);
  }
  return "";
}

Step step_after_settled_no(const History& history, const Lookup& lookup, const RetryPolicy& retry) {
  if (std::string objection = objection_to_no(history, lookup); !objection.empty()) {
    return {.next = Next::in_doubt, .doubt = true, .repeatable = false, .remark = std::move(objection)};
  }
  if (time_to_give_up(history, retry) > 0ms) {
    return {.next = Next::retrying, .remark = "The lookup found that it hadn't arrived."};
  }
  return {.next = Next::failed,
          .remark = fmt::format("Gave up after {}: the lookup found that it hadn't arrived.",
                                format_duration(retry.give_up_after))};
}

}  // namespace

std::optional<Duration> repeat_window(const Destination& destination) {
  const auto lifetime = destination.description.key_lifetime;
  if (!lifetime) return std::nullopt;
  // The repeat must also arrive in time, by the provider's clock.
  const Duration window = *lifetime - *lifetime / 50 - longest_call(destination);
  return window > 0ms ? std::optional(window) : std::nullopt;
}

Duration settling_time(const Destination& destination) {
  return longest_call(destination) + (destination.lookup ? destination.lookup->settle : 0ms);
}

bool has_settled(const History& history, const Destination& destination) {
  return time_to_settle(history, destination) <= 0ms;
}

bool may_repeat(const History& history, const Destination& destination) {
  return history.repeatable && history.since_first_pass < repeat_window(destination).value_or(0ms) &&
         history.failing_for < destination.retry.give_up_after;
}

std::string_view name_of(Next next) {
  switch (next) {
    case Next::sent:
      return "sent";
    case Next::retrying:
      return "retrying";
    case Next::failed:
      return "failed";
    case Next::needs_approval:
      return "needs_approval";
    case Next::in_doubt:
      break;
  }
  return "in_doubt";
}

Step next_step(const Outcome& outcome, const History& history, const Destination& destination,
               double jitter) {
  if (outcome.fact == Fact::delivered) return {.next = Next::sent};
  if (outcome.fact == Fact::unknown || history.doubt)
    return step_in_doubt(outcome, history, destination, jitter);
  if (outcome.fact == Fact::rejected) return {.next = Next::failed};
  if (outcome.fact == Fact::destination_down)
    return step_when_down(outcome, history, destination.retry, jitter);
  return retry_or_give_up(outcome, history, destination.retry, jitter);
}

Step step_after_unused_pass(const History& history) {
  return {.next = Next::retrying, .doubt = history.doubt};
}

Step step_after_lookup(std::optional<Answer> answer, const History& history, const Destination& destination,
                       double jitter) {
  if (answer == Answer::yes) return {.next = Next::sent, .settled_by = "lookup"};
  Step step{.next = Next::in_doubt,
            .doubt = true,
            .repeatable = false,
            .inconclusive_lookups = history.inconclusive_lookups + 1};
  if (!answer || !destination.lookup) {
    step.remark = "An attempt may have arrived, and it can't safely be repeated any more.";
    return step;
  }

  const RetryPolicy& retry = destination.retry;
  const Lookup& lookup = *destination.lookup;
  const Duration to_settle = time_to_settle(history, destination);
  if (answer == Answer::no && to_settle <= 0ms && lookup.trust_no)
    return step_after_settled_no(history, lookup, retry);

  // However late it is, one bad moment of the lookup's doesn't call for a person.
  const Duration to_give_up = to_settle + lookup.give_up_after;
  step.remark = answer != Answer::no ? "It may have arrived, and the lookup gave no answer."
                : to_settle > 0ms
                    ? "The lookup doesn't have it, but it may still be on its way."
                    : "The lookup doesn't have it, but with trust_no = false only a yes settles it.";
  if (to_give_up <= 0ms && history.inconclusive_lookups >= 2) return step;
  step.next = Next::retrying;
  step.delay = backoff(retry.first, retry.max, history.inconclusive_lookups, jitter);
  if (to_give_up > 0ms) step.delay = std::min(step.delay, to_settle > 0ms ? to_settle : to_give_up);
  return step;
}

std::optional<Step> step_before_send(Answer answer, const History& history, const Destination& destination,
                                     double jitter) {
  if (answer == Answer::no) return std::nullopt;
  if (answer == Answer::yes) return Step{.next = Next::sent, .settled_by = "preexisting"};
  return Step{.next = Next::retrying,
              .delay = backoff_when_down(destination.retry, history.inconclusive_lookups, jitter),
              .inconclusive_lookups = history.inconclusive_lookups + 1,
              .remark = "It waits until the lookup can say whether it already exists."};
}

std::optional<Step> step_after_condition(Answer answer, const History& history,
                                         const Destination& destination, double jitter) {
  if (answer == Answer::yes) return std::nullopt;
  if (answer == Answer::none) {
    return Step{.next = Next::retrying,
                .delay = backoff_when_down(destination.retry, history.inconclusive_lookups, jitter),
                .doubt = history.doubt,
                .inconclusive_lookups = history.inconclusive_lookups + 1,
                .remark = "It waits until only_if can say whether it should still be sent."};
  }
  const std::string& expectation = destination.only_if->expectation;
  const std::string no = expectation.empty() ? "only_if answered no"
                                             : fmt::format("only_if expected {}, and it isn't", expectation);
  if (!history.doubt) {
    return Step{.next = Next::needs_approval,
                .remark = fmt::format(
                    "Just before the send, {}: approve it to send it all the same, or cancel it.", no)};
  }
  // The doubtful call may itself be why the answer has changed.
  return Step{.next = destination.lookup ? Next::retrying : Next::in_doubt,
              .doubt = true,
              .repeatable = false,
              .remark = fmt::format("An attempt may have arrived, and it isn't repeated: {}.", no)};
}

Step waiting_as_asked(Step step, std::optional<Duration> retry_after) {
  if (step.next == Next::retrying) step.delay = std::max(step.delay, asked_rest(retry_after));
  return step;
}

bool calls_for_rest(const Outcome& outcome) {
  return outcome.fact == Fact::destination_down ||
         (outcome.fact == Fact::unknown && !outcome.trouble.empty());
}

// A wait of zero counts as none named, or else every waiting action would be tried in turn at once.
Rest rest_after(const Outcome& outcome, const RetryPolicy& retry, int times, double jitter) {
  if (const Duration asked = asked_rest(outcome.retry_after); asked > 0ms) return {asked, true};
  const bool answered = !outcome.result.is_null() || !outcome.trouble.empty();
  return {answered ? std::min(backoff(retry.first, retry.max, times, jitter), kLongestRest)
                   : backoff_when_down(retry, times, jitter)};
}

}  // namespace outbox
