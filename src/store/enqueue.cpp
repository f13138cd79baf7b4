// From a JSON object to a call of outbox.enqueue with named arguments.
#include <array>

#include "store/actions.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string keys_argument(const std::string& name, const Json& value) {
  const Json keys = value.is_string() ? Json::array({value}) : value;
  if (!keys.is_array()) throw Error(Failure::bad_input, name + " must be an array of keys");
  for (const Json& key : keys.items()) text_argument("each of " + name, key);
  return keys.dump();
}

constexpr std::array<Parameter, 10> kEnqueueParameters{{
    {"key", text_argument, "?::text"},
    {"destination", text_argument, "?::text", true},
    {"payload", jsonb_argument, "?::jsonb", true},
    {"not_before", time_argument, "?::timestamptz"},
    {"expires_at", time_argument, "?::timestamptz"},
    {"after_keys", keys_argument, "ARRAY(SELECT jsonb_array_elements_text(?::jsonb))"},
    {"bind", jsonb_argument, "?::jsonb"},
    {"run", text_argument, "?::text"},
    {"reason", text_argument, "?::text"},
    {"if_different", text_argument, "?::text"},
}};

}  // namespace

std::vector<std::string> enqueue_argument_names() {
  std::vector<std::string> names;
  names.reserve(kEnqueueParameters.size());
  for (const Parameter& parameter : kEnqueueParameters) names.emplace_back(parameter.name);
  return names;
}

Json enqueue(Connection& database, const Json& arguments, const OptionalText& secret) {
  if (!arguments.is_object()) {
    throw Error(Failure::bad_input, "expected a JSON object with key, destination and payload");
  }
  return call_by_name(database, "enqueue", kEnqueueParameters, arguments, secret);
}

}  // namespace outbox::store
