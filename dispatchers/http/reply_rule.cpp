#include "http/reply_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "http/endpoint.h"

namespace outbox::http {
namespace {

struct RuleOutcome {
  std::string_view name;
  Fact fact;
  std::string_view meaning;
};

constexpr std::array<RuleOutcome, 6> kRuleOutcomes{{
    {"delivered", Fact::delivered, ""},
    {"retry", Fact::try_later, "try later"},
    {"failed", Fact::rejected, "it refused the request"},
    {"down", Fact::destination_down, "the destination can't be used for now"},
    {"unknown", Fact::unknown, "it may have acted"},
    {"in_doubt", Fact::unknown, "it may have acted, and a repeat wouldn't settle that"},
}};

// 404 or "4xx".
std::optional<std::pair<int, int>> status_range(const Json& status) {
  const std::string text = ascii_lower(status.text());
  if (text.size() != 3 || text[0] < '2' || text[0] > '5') return std::nullopt;
  const int hundreds = (text[0] - '0') * 100;
  if (text.ends_with("xx")) return std::pair(hundreds, hundreds + 99);
  if (text.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return std::pair(std::stoi(text), std::stoi(text));
}

}  // namespace

ReplyRule::ReplyRule(const Settings& rule) : header_(rule.text("header")), pointer_(rule.text("pointer")) {
  read_statuses(rule);
  read_test(rule);
  std::vector<std::string> names;
  names.reserve(kRuleOutcomes.size());
  for (const RuleOutcome& outcome : kRuleOutcomes) names.emplace_back(outcome.name);
  if (!rule.text("outcome")) rule.fail("outcome", "is required: one of " + join(names, ", "));
  outcome_ = rule.choice("outcome", names);
  if (statuses_.empty() && !header_ && !pointer_ && values_.empty() && !contains_) {
    rule.fail("status", "is required in a rule that tests nothing else");
  }
}

void ReplyRule::read_statuses(const Settings& rule) {
  constexpr std::string_view kProblem = R"(must be from 200 to 599, a class like "5xx", or a list of those)";
  const Json written = rule.value("status");
  if (written.is_null()) return;
  const Json list = written.is_array() ? written : Json::array({written});
  for (const Json& status : list.items()) {
    const auto range = status_range(status);
    if (!range) rule.fail("status", kProblem);
    statuses_.push_back(*range);
  }
  if (statuses_.empty()) rule.fail("status", kProblem);
}

void ReplyRule::read_test(const Settings& rule) {
  const Json equals = rule.value("equals");
  const Json one_of = rule.value("one_of");
  contains_ = rule.text("contains");
  if (header_ && pointer_) rule.fail("header", "can't be used together with pointer");
  if (header_ && !is_header_name(*header_)) rule.fail("header", "isn't a valid header name");
  if (pointer_ && !pointer_->starts_with('/')) {
    rule.fail("pointer", R"(must be a JSON pointer, like "/error/code")");
  }
  if (!equals.is_null()) values_.push_back(equals);
  if (!one_of.is_null()) {
    if (!values_.empty()) rule.fail("one_of", "can't be used together with equals");
    if (!one_of.is_array() || one_of.items().empty())
      rule.fail("one_of", R"(must be a list, like ["a", "b"])");
    values_ = one_of.items();
  }
  if (contains_ && !values_.empty()) rule.fail("contains", "can't be used together with equals or one_of");
  if (contains_ && contains_->empty()) rule.fail("contains", "must not be empty");
}

// Only JSON has types. A header or a body is text, so 0 there equals "0".
bool ReplyRule::accepts(const Json& value) const {
  if (contains_) return value.text().find(*contains_) != std::string::npos;
  if (values_.empty()) return !value.is_null();
  return std::ranges::any_of(values_, [&](const Json& wanted) {
    return pointer_ ? wanted == value : wanted.text() == value.text();
  });
}

ReplyRule::Match ReplyRule::match(const Response& response, const std::optional<Json>& body) const {
  const auto covers = [&](const auto& range) {
    return response.status >= range.first && response.status <= range.second;
  };
  const auto verdict = [](bool holds) { return holds ? Match::yes : Match::no; };
  if (!statuses_.empty() && std::ranges::none_of(statuses_, covers)) return Match::no;
  if (header_) {
    const std::string* value = find_header(response.headers, *header_);
    if (value != nullptr) return verdict(accepts(*value));
    return response.headers_cut ? Match::cut_off : Match::no;
  }
  if (!pointer_ && values_.empty() && !contains_) return Match::yes;
  if (response.truncated) return Match::cut_off;
  if (!pointer_) return verdict(accepts(trim(response.body)));
  if (!body) return Match::not_json;
  const Json* value = body->at_pointer(*pointer_);
  return verdict(value != nullptr && accepts(*value));
}

Outcome ReplyRule::outcome(int status) const {
  const RuleOutcome& chosen = *std::ranges::find(kRuleOutcomes, outcome_, &RuleOutcome::name);
  if (chosen.fact == Fact::delivered) return {.fact = Fact::delivered};
  std::vector<std::string> values;
  values.reserve(values_.size());
  for (const Json& value : values_) values.push_back(value.dump());
  std::string test;
  if (!values.empty()) test = " = " + join(values, " or ");
  if (contains_) test = " holding " + Json(*contains_).dump();
  const std::string subject = header_.value_or(pointer_.value_or(test.empty() ? "" : "a body"));
  return {.fact = chosen.fact,
          .error = fmt::format("the server answered {}{}: {}", status,
                               subject.empty() ? "" : " with " + subject + test, chosen.meaning),
          .repeatable = chosen.name != "in_doubt"};
}

std::vector<ReplyRule> read_reply_rules(const Settings& destination) {
  std::vector<ReplyRule> rules;
  for (const Settings* rule : destination.tables("replies")) rules.emplace_back(*rule);
  return rules;
}

}  // namespace outbox::http
