#include "store/arguments.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/json_input.h"
#include "core/nearest.h"
#include "core/text.h"
#include "core/timestamp.h"

namespace outbox::store {
namespace {

void require_storable(const std::string& place, const std::string& text) {
  if (storable(text) == text) return;
  throw BadInput("{} holds {}, which PostgreSQL can't store", utf8_prefix(place, 200),
                 text.find('\0') != std::string::npos ? "a NUL character" : "bytes that aren't UTF-8");
}

void require_storable_strings(const std::string& place, const Json& value) {
  if (value.is_string()) {
    require_storable(place, value.string());
  } else if (value.is_array()) {
    std::size_t index = 0;
    for (const Json& item : value.items())
      require_storable_strings(fmt::format("{}[{}]", place, index++), item);
  } else if (value.is_object()) {
    for (const auto& [name, member] : value.members()) {
      require_storable(place, name);
      require_storable_strings(fmt::format("{}.{}", place, utf8_prefix(name, 60)), member);
    }
  }
}

bool is_absent(const Parameter& parameter, const Json& arguments) {
  const Json* value = arguments.find(parameter.name);
  if (value == nullptr) return true;
  if (parameter.absent == Absent::never) return false;
  return parameter.absent == Absent::blank ? is_blank(*value) : value->is_null();
}

}  // namespace

bool is_blank(const Json& value) {
  return value.is_null() || value == "" || value == Json::array() || value == Json::object();
}

std::string text_argument(const std::string& name, const Json& value) {
  if (!value.is_string()) throw BadInput(name + " must be a string");
  require_storable(name, value.string());
  return value.string();
}

std::string jsonb_argument(const std::string& name, const Json& value) {
  // SQL decodes a payload that comes as a string, and would silently keep the last of a repeated member.
  if (name == "payload" && value.is_string()) json_in_string(name, value.string());
  require_storable_strings(name, value);
  return value.dump();
}

std::string time_argument(const std::string& name, const Json& value) {
  return checked_timestamp(name, text_argument(name, value));
}

Duration duration_argument(const std::string& name, const Json& value) {
  if (!value.is_string()) throw BadInput(name + " must be a duration such as \"15m\"");
  try {
    return parse_duration(value.string());
  } catch (const Error& error) {
    throw BadInput("{}: {}", name, error.what());
  }
}

// Models and shells often quote a number.
std::string digits_argument(const std::string& name, const Json& value) {
  std::string digits = value.text();
  if (digits.empty() || digits.size() > 18 || digits.find_first_not_of("0123456789") != std::string::npos) {
    throw BadInput(name + " must be a whole number");
  }
  return digits;
}

std::string boolean_argument(const std::string& name, const Json& value) {
  if (!value.is_bool()) throw BadInput(name + " must be true or false");
  return value.text();
}

Json call_by_name(Connection& database, std::string_view function, std::span<const Parameter> parameters,
                  const Json& arguments, const std::optional<std::string>& secret) {
  if (!arguments.is_object() && !arguments.is_null()) {
    throw BadInput("{} takes its arguments as a JSON object", function);
  }
  const auto known = texts_of(parameters, &Parameter::name);
  for (const auto& member : arguments.members()) require_known("argument", member.first, known, function);
  std::vector<std::string> named;
  Values values;
  for (const Parameter& parameter : parameters) {
    if (is_absent(parameter, arguments)) {
      if (parameter.required) throw BadInput("{} is missing", parameter.name);
      continue;
    }
    values.emplace_back(parameter.convert(parameter.name, arguments[parameter.name]));
    named.push_back(fmt::format("{} => {}", parameter.name,
                                replace_all(parameter.sql, "?", fmt::format("${}", values.size()))));
  }
  std::string sql = fmt::format("SELECT to_jsonb(outbox.{}({}))", function, join(named, ", "));
  if (secret) {
    values.emplace_back(storable(*secret));
    sql += fmt::format(" FROM outbox.act_as(${})", values.size());
  }
  return database.json(sql, values);
}

}  // namespace outbox::store
