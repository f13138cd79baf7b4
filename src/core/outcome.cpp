#include "core/outcome.h"

#include <functional>

#include "core/text.h"

namespace outbox {
namespace {

// A shorter secret would blank innocent text, and by doing so give itself away.
constexpr std::size_t kShortestRedacted = 4;

// jsonb holds numbers as `numeric`, which has limits and spells out an exponent's zeros.
bool fits_numeric(std::string_view digits) {
  const std::size_t exponent = digits.find_first_of("eE");
  return digits.size() <= 1000 && (exponent == std::string_view::npos || digits.size() - exponent <= 4);
}

// A result is read back inside larger documents, which must stay within the parser's limit.
constexpr int kDeepestResult = 100;

Json rewrite(const Json& json, const std::function<std::string(std::string_view)>& change, int depth = 0) {
  if (depth == kDeepestResult) return change(json.text());
  if (json.is_string()) return change(json.string());
  if (json.is_number()) {
    std::string digits = change(json.text());
    return digits == json.text() && fits_numeric(digits) ? json : Json(std::move(digits));
  }
  if (json.is_array()) {
    Json copy = Json::array();
    for (const Json& item : json.items()) copy.push_back(rewrite(item, change, depth + 1));
    return copy;
  }
  if (json.is_object()) {
    Json copy = Json::object();
    for (const auto& [name, value] : json.members()) {
      copy.members().emplace_back(change(name), rewrite(value, change, depth + 1));
    }
    return copy;
  }
  return json;
}

}  // namespace

std::string_view name_of(Fact fact) {
  switch (fact) {
    case Fact::delivered:
      return "delivered";
    case Fact::try_later:
      return "try_later";
    case Fact::rejected:
      return "rejected";
    case Fact::destination_down:
      return "destination_down";
    case Fact::unknown:
      break;
  }
  return "unknown";
}

void redact(Outcome& outcome, const std::vector<std::string>& secrets) {
  if (secrets.empty()) return;
  const auto blank = [&](std::string_view text) {
    std::string clean(text);
    for (const std::string& secret : secrets) {
      if (secret.size() >= kShortestRedacted) clean = replace_all(clean, secret, "[secret]");
    }
    return clean;
  };
  outcome.result = rewrite(outcome.result, blank);
  outcome.whole_result = rewrite(outcome.whole_result, blank);
  outcome.error = blank(outcome.error);
}

Json storable_json(const Json& json) {
  return rewrite(json, storable);
}

}  // namespace outbox
