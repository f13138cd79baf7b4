#include "http/reply.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

#include "core/text.h"

namespace outbox::http {
namespace {

constexpr double kLongestRetryAfterSeconds = 30 * 24 * 3600;
constexpr std::size_t kLongestReason = 500;

// A date counts from the server's own Date, so that the two clocks needn't agree.
std::optional<Duration> retry_after(const Headers& headers) {
  const std::string* text = find_header(headers, "retry-after");
  if (text == nullptr || text->empty()) return std::nullopt;
  double seconds = 0;
  if (text->find_first_not_of("0123456789.") == std::string::npos) {
    if (std::from_chars(text->data(), text->data() + text->size(), seconds).ec != std::errc())
      return std::nullopt;
  } else {
    const std::time_t then = curl_getdate(text->c_str(), nullptr);
    if (then < 0) return std::nullopt;
    const std::string* date = find_header(headers, "date");
    const std::time_t now = date != nullptr ? curl_getdate(date->c_str(), nullptr) : -1;
    seconds = std::difftime(then, now >= 0 ? now : std::time(nullptr));
  }
  return Duration(std::llround(std::clamp(seconds, 0.0, kLongestRetryAfterSeconds) * 1000));
}

// The status is the server's verdict, so it stands even if the rest of the reply is lost.
Outcome by_default_rules(const Response& response, bool keyed) {
  const int status = response.status;
  const auto answered = [&](Fact fact, std::string_view meaning) {
    return Outcome{.fact = fact, .error = fmt::format("the server answered {}{}", status, meaning)};
  };
  if (status < 300) return {.fact = Fact::delivered};
  // Not 503, even with Retry-After: a gateway may send that after the server behind it has acted.
  if (status == 408 || status == 425 || status == 429) return answered(Fact::try_later, ": try later");
  if (status == 409 && keyed) return answered(Fact::unknown, ": a call with this key may be under way");
  if (status == 401 || status == 407)
    return answered(Fact::destination_down, ": check the destination's credentials");
  if (status < 400) return answered(Fact::unknown, ", a redirect, which isn't followed; it may have acted");
  if (status < 500) return answered(Fact::rejected, ": it refused the request");
  return answered(Fact::unknown, ", which doesn't say whether it acted");
}

// The rules that couldn't see what they test, any of which might have matched.
struct BlindRules {
  bool any = false;
  bool may_have_acted = false;
  bool repeatable = true;

  void add(const Outcome& meant) {
    any = true;
    may_have_acted = may_have_acted || meant.fact == Fact::delivered || meant.fact == Fact::unknown;
    repeatable = repeatable && meant.repeatable;
  }
};

// Whatever decides after a blind rule is only a guess. It stands only if all agree that nothing happened.
Outcome by_rules(const Response& response, const std::optional<Json>& body, const ReplyPolicy& policy) {
  using Match = ReplyRule::Match;
  const auto decisive = std::ranges::find_if(
      policy.rules, [&](const ReplyRule& rule) { return rule.match(response, body) == Match::yes; });
  Outcome outcome = decisive != policy.rules.end() ? decisive->outcome(response.status, body)
                                                   : by_default_rules(response, policy.keyed);
  const bool success = response.status < 300;
  const bool final = success || outcome.fact == Fact::delivered || outcome.fact == Fact::rejected;
  BlindRules blind;
  for (auto rule = policy.rules.begin(); rule != decisive; ++rule) {
    const Match match = rule->match(response, body);
    // A page that isn't JSON and says to come back later, or to log in, is taken for a proxy's.
    if (match == Match::cut_off || (match == Match::not_json && final)) {
      blind.add(rule->outcome(response.status, body));
    }
  }
  if (!blind.any || !(success || blind.may_have_acted || outcome.fact == Fact::delivered)) return outcome;
  return {.fact = Fact::unknown,
          .error = fmt::format(
              "the server answered {}, but a reply rule can't tell what that means: {}", response.status,
              response.truncated || response.headers_cut ? "the reply is cut off" : "the body isn't JSON"),
          .repeatable = blind.repeatable && outcome.repeatable};
}

std::string reason_in(const Json& body, const std::vector<std::string>& pointers) {
  std::string reason;
  for (const std::string& pointer : pointers) {
    visit_values(body, pointer, [&](const Location& found) {
      if (reason.empty()) reason = trim(found.value().text());
    });
  }
  return reason;
}

// Ends the error with the provider's own reason, and keeps the result.
void finish(Outcome& outcome, const Response& response, std::optional<Json> body, const std::string& reason,
            const std::vector<std::string>& secrets) {
  const std::size_t longest = outcome.error.size() + kLongestReason;
  // The error of a destination that is down is logged, and a reason may quote the payload.
  if (!outcome.error.empty() && !reason.empty() && outcome.fact != Fact::destination_down) {
    outcome.error += ": " + reason;
  }
  keep_result(outcome, response, std::move(body), secrets);
  // Only now, since the blanking would miss a secret that was cut or escaped.
  outcome.error = printable(utf8_prefix(outcome.error, longest));
}

// What the rules make of an object that a lookup found; nothing if they say that it is done, or say nothing.
std::optional<std::string> why_not_done(const Json& object, const ReplyPolicy& policy) {
  // A rule that tests only the status is the last branch of those before it, if they are about such objects.
  bool recognised = false;
  for (const ReplyRule& rule : policy.rules) {
    if (rule.matches_found(object) || (recognised && rule.takes_any_success())) return rule.objection(object);
    recognised = recognised || rule.is_about(object);
  }
  return std::nullopt;
}

}  // namespace

Outcome outcome_of(const Response& response, const std::vector<std::string>& secrets,
                   const ReplyPolicy& policy) {
  if (response.hung_up_early) {
    return {.fact = Fact::try_later, .error = "the server closed the connection before anything was sent"};
  }
  if (!response.request_left) return {.fact = Fact::destination_down, .error = response.failure};
  if (response.status == 0) {
    return {.fact = Fact::unknown, .error = "the request left, but no reply came: " + response.failure};
  }
  auto body = json_body(response);
  Outcome outcome = by_rules(response, body, policy);
  if (outcome.fact == Fact::delivered && response.request_cut) {
    outcome = {
        .fact = Fact::unknown,
        .error = fmt::format("the server answered {} before it had the whole request", response.status)};
  }
  outcome.arrived = outcome.fact == Fact::unknown && response.status < 300;
  if (outcome.fact != Fact::delivered && outcome.fact != Fact::rejected) {
    outcome.retry_after = retry_after(response.headers);
  }
  const std::string reason = body ? reason_in(*body, policy.error_pointers) : "";
  finish(outcome, response, std::move(body), reason, secrets);
  return outcome;
}

Finding finding_of(Response response, const Location& found, const std::vector<std::string>& secrets,
                   const ReplyPolicy& policy) {
  Outcome outcome{.fact = Fact::delivered};
  std::string reason;
  if (const Json* object = undone_object(found, policy)) {
    outcome.error = why_not_done(*object, policy).value_or("");
    reason = reason_in(*object, policy.error_pointers);
  } else if (response.truncated && std::ranges::any_of(policy.rules, &ReplyRule::finds_unfinished)) {
    outcome.error = "the lookup found it, but its reply is cut off, so the work may not be done";
  }
  std::optional<Json> body;
  if (!found.path.empty()) {
    // A list's item is what a "create" would have answered.
    const bool item = found.item != nullptr && found.item->is_object();
    const Json* kept = found.value().is_object() ? &found.value() : item ? found.item : found.path.front();
    if (kept != found.path.front()) response.body = kept->dump();
    body = *kept;
  }
  finish(outcome, response, std::move(body), reason, secrets);
  const bool unfinished = !outcome.error.empty();
  return {.answer = Answer::yes,
          .result = std::move(outcome.result),
          .error = std::move(outcome.error),
          .unfinished = unfinished,
          .whole_result = std::move(outcome.whole_result)};
}

const Json* undone_object(const Location& found, const ReplyPolicy& policy) {
  const auto undone = std::find_if(found.path.rbegin(), found.path.rend(), [&](const Json* object) {
    return object->is_object() && why_not_done(*object, policy);
  });
  return undone != found.path.rend() ? *undone : nullptr;
}

ReplyPolicy read_reply_policy(const Settings& destination) {
  ReplyPolicy policy{.rules = read_reply_rules(destination)};
  const Json written = destination.value("error_pointer");
  const Json pointers = written.is_array() || written.is_null() ? written : Json::array({written});
  for (const Json& pointer : pointers.items()) {
    if (!pointer.text().starts_with('/')) {
      destination.fail("error_pointer", R"(must be a JSON pointer like "/error/message", or a list of them)");
    }
    policy.error_pointers.push_back(pointer.string());
  }
  return policy;
}

}  // namespace outbox::http
