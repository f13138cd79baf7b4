// Checks that a caller's values reach SQL unchanged. All throw Error(bad_input), naming the field.
#pragma once

#include <span>
#include <string>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

// A string that PostgreSQL can hold: UTF-8, with no NUL.
std::string text_argument(const std::string& name, const Json& value);

// `value` as text. Each string inside it is checked likewise.
std::string jsonb_argument(const std::string& name, const Json& value);

// A time with a zone, a duration such as "15m", a whole number, and true or false.
std::string time_argument(const std::string& name, const Json& value);
Duration duration_argument(const std::string& name, const Json& value);
std::string digits_argument(const std::string& name, const Json& value);
std::string boolean_argument(const std::string& name, const Json& value);

// Null, "", [] or {}: what a model gives for an argument that it doesn't need.
bool is_blank(const Json& value);

// Which values of an argument count as none.
enum class Absent { null, blank, never };

struct Parameter {
  const char* name;
  std::string (*convert)(const std::string& name, const Json& value);
  const char* sql;  // ? stands for the value
  bool required = false;
  Absent absent = Absent::null;
};

// Calls outbox.FUNCTION with the members of `arguments` as named arguments. An
// unknown member is refused. With a `secret`, the same statement first does act_as(), which saves the round
// trips of a transaction.
Json call_by_name(Connection& database, std::string_view function, std::span<const Parameter> parameters,
                  const Json& arguments, const std::optional<std::string>& secret = std::nullopt);

}  // namespace outbox::store
