#include "http/reply.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

#include "core/text.h"
#include "curl/url.h"

namespace outbox::http {
namespace {

constexpr double kLongestRetryAfterSeconds = 30 * 24 * 3600;
// A shorter beginning of a secret gives nothing away, and would match innocent text.
constexpr std::size_t kShortestCutSecret = 4;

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

// A rule that can't see what it tests might have matched, so whatever decides after it is only a guess.
Outcome by_rules(const Response& response, const std::optional<Json>& body, const ReplyPolicy& policy) {
  using Match = ReplyRule::Match;
  Outcome outcome = by_default_rules(response, policy.keyed);
  const bool success = response.status < 300;
  bool blind = false;
  bool repeatable = true;
  bool may_have_acted = false;
  for (const ReplyRule& rule : policy.rules) {
    const Match match = rule.match(response, body);
    // A whole error page that isn't JSON is a proxy's, and not the error that the rule describes.
    if (match == Match::no || (match == Match::not_json && !success)) continue;
    Outcome meant = rule.outcome(response.status);
    if (match == Match::yes) {
      outcome = std::move(meant);
      break;
    }
    blind = true;
    repeatable = repeatable && meant.repeatable;
    may_have_acted = may_have_acted || meant.fact == Fact::delivered || meant.fact == Fact::unknown;
  }
  if (!blind || !(success || may_have_acted || outcome.fact == Fact::delivered)) return outcome;
  return {.fact = Fact::unknown,
          .error = fmt::format(
              "the server answered {}, but a reply rule can't tell what that means: {}", response.status,
              response.truncated || response.headers_cut ? "the reply is cut off" : "the body isn't JSON"),
          .repeatable = repeatable && outcome.repeatable};
}

Json result_of(const Response& response, std::optional<Json> parsed) {
  Json headers = Json::object();
  for (const auto& [name, value] : response.headers) {
    // A session cookie is a credential.
    if (!name.starts_with("set-cookie")) headers.members().emplace_back(name, value);
  }
  Json result = Json::object({{"status", response.status}});
  result.set("headers", std::move(headers));
  result.set("body", parsed ? std::move(*parsed) : Json(response.body));
  if (response.truncated) result.set("truncated", true);
  return result;
}

// Longest first, so that blanking a part never leaves the rest of a whole.
std::vector<std::string> spellings_of(const std::vector<std::string>& secrets) {
  std::vector<std::string> spellings;
  for (const std::string& secret : secrets) {
    const std::string quoted = Json(secret).dump();
    const std::string escaped = quoted.substr(1, quoted.size() - 2);
    for (const std::string& spelling :
         {secret, escaped, replace_all(escaped, "/", "\\/"), curl::percent_encode(secret)}) {
      if (std::ranges::find(spellings, spelling) == spellings.end()) spellings.push_back(spelling);
    }
  }
  std::ranges::sort(spellings, std::greater(), &std::string::size);
  return spellings;
}

// A body that was cut may end in the beginning of a secret.
std::string without_cut_secret(std::string_view body, const std::vector<std::string>& secrets) {
  std::size_t longest = 0;
  for (const std::string_view secret : secrets) {
    for (std::size_t length = secret.size(); length >= kShortestCutSecret && length > longest; --length) {
      if (body.ends_with(secret.substr(0, length))) longest = length;
    }
  }
  return std::string(body.substr(0, body.size() - longest)) + (longest > 0 ? "[secret]" : "");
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
  // The beginning of a document may be valid JSON by itself, with another meaning.
  auto body = response.truncated ? std::nullopt : Json::try_parse(response.body);
  Outcome outcome = by_rules(response, body, policy);
  if (outcome.fact == Fact::delivered && response.request_cut) {
    outcome = {
        .fact = Fact::unknown,
        .error = fmt::format("the server answered {} before it had the whole request", response.status)};
  }
  if (outcome.fact != Fact::delivered && outcome.fact != Fact::rejected) {
    outcome.retry_after = retry_after(response.headers);
  }
  outcome.result = result_of(response, std::move(body));
  const std::vector<std::string> spellings = spellings_of(secrets);
  redact(outcome, spellings);
  if (response.truncated)
    outcome.result.set("body", without_cut_secret(outcome.result["body"].text(), spellings));
  return outcome;
}

}  // namespace outbox::http
