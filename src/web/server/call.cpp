#include "web/server/call.h"

#include <limits>

#include "core/json_input.h"
#include "core/nearest.h"
#include "core/text.h"
#include "store/arguments.h"
#include "web/routes.h"

namespace outbox::web {
namespace {

Json parse_body(std::string_view body, bool raw) {
  if (raw || trim(body).empty()) return Json::object();
  Json parsed;
  try {
    parsed = parse_json_input(body);
  } catch (const UnfitJson& error) {
    throw Refusal(error.too_large() ? 413 : 400, error.what());
  }
  if (!parsed.is_object()) throw BadInput("the body must be a JSON object");
  return parsed;
}

int whole_number(std::string_view name, std::string_view digits, int least, int most) {
  const auto number = parse_number<int>(digits);
  if (number && *number >= least && *number <= most) return *number;
  throw BadInput("{} must be a whole number from {} to {}", name, least, most);
}

}  // namespace

Arguments::Arguments(Json object, const Names& known) : object_(std::move(object)) {
  for (const auto& member : object_.members()) require_known("member", member.first, known);
}

std::string Arguments::required_text(const std::string& name) const {
  if (object_[name].is_null()) throw BadInput(name + " is missing");
  return store::text_argument(name, object_[name]);
}

store::OptionalText Arguments::text(const std::string& name) const {
  return object_[name].is_null() ? std::nullopt : store::OptionalText(required_text(name));
}

std::optional<int> Arguments::integer(const std::string& name) const {
  const Json& value = object_[name];
  if (value.is_null()) return std::nullopt;
  return whole_number(name, value.is_number() ? value.text() : "", 0, std::numeric_limits<int>::max());
}

bool Arguments::flag(const std::string& name) const {
  return !object_[name].is_null() && store::boolean_argument(name, object_[name]) == "true";
}

Call::Call(const Request& from, const Admission& admission, const BrowserRules& rules, const Servers& others,
           WorkerConnection& over)
    : request(from),
      secret(admission.secret),
      arguments(parse_body(from.body, admission.route->raw_body), admission.route->members),
      browser(rules),
      servers(others),
      connection(over),
      parameters_(admission.parameters) {}

store::OptionalText Call::parameter(std::string_view name) const {
  for (const auto& [found, value] : parameters_) {
    if (found == name && !value.empty()) return value;
  }
  return std::nullopt;
}

std::optional<int> Call::number(std::string_view name, int least, int most) const {
  const auto digits = parameter(name);
  return digits ? std::optional(whole_number(name, *digits, least, most)) : std::nullopt;
}

}  // namespace outbox::web
