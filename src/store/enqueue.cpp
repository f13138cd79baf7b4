// From a JSON object to a call of outbox.enqueue with named arguments.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/nearest.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "store/actions.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string time_argument(const std::string& name, const Json& value) {
  return checked_timestamp(name, text_argument(name, value));
}

std::string keys_argument(const std::string& name, const Json& value) {
  const Json keys = value.is_string() ? Json::array({value}) : value;
  if (!keys.is_array()) throw Error(Failure::bad_input, name + " must be an array of keys");
  for (const Json& key : keys.items()) text_argument("each of " + name, key);
  return keys.dump();
}

struct EnqueueParameter {
  const char* name;
  std::string (*convert)(const std::string& name, const Json& value);
  const char* sql;  // ? stands for the value
  bool required = false;
};

constexpr std::array<EnqueueParameter, 10> kEnqueueParameters{{
    {"key", text_argument, "?::text", true},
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

void refuse_unknown_arguments(const Json& arguments) {
  const std::vector<std::string> known = enqueue_argument_names();
  for (const auto& [name, value] : arguments.members()) {
    if (std::ranges::find(known, name) != known.end()) continue;
    const auto near = nearest(name, known);
    throw Error(Failure::bad_input,
                fmt::format("unknown argument \"{}\"; {}", utf8_prefix(name, 60),
                            near ? "did you mean " + *near + "?" : "enqueue takes " + join(known, ", ")));
  }
}

}  // namespace

std::vector<std::string> enqueue_argument_names() {
  std::vector<std::string> names;
  names.reserve(kEnqueueParameters.size());
  for (const EnqueueParameter& parameter : kEnqueueParameters) names.emplace_back(parameter.name);
  return names;
}

Json enqueue(Connection& database, const Json& arguments) {
  if (!arguments.is_object()) {
    throw Error(Failure::bad_input, "expected a JSON object with key, destination and payload");
  }
  refuse_unknown_arguments(arguments);
  std::vector<std::string> named;
  Values values;
  for (const EnqueueParameter& parameter : kEnqueueParameters) {
    const Json& value = arguments[parameter.name];
    if (value.is_null()) {
      if (parameter.required) throw Error(Failure::bad_input, fmt::format("{} is missing", parameter.name));
      continue;
    }
    values.emplace_back(parameter.convert(parameter.name, value));
    named.push_back(fmt::format("{} => {}", parameter.name,
                                replace_all(parameter.sql, "?", fmt::format("${}", values.size()))));
  }
  return database.json(fmt::format("SELECT outbox.enqueue({})", join(named, ", ")), values);
}

}  // namespace outbox::store
