#include "store/verbs.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

// The value as text, and the SQL that follows `$N::` to give it its type.
std::pair<std::string, const char*> sql_value(Type type, const std::string& name, const Json& value) {
  switch (type) {
    case Type::integer:
      return {digits_argument(name, value), "integer"};
    case Type::time:
      return {time_argument(name, value), "timestamptz"};
    case Type::duration:
      return {std::to_string(duration_argument(name, value).count()), "bigint * interval '1 ms'"};
    case Type::flag:
      return {boolean_argument(name, value), "boolean"};
    case Type::json:
      return {jsonb_argument(name, value), "jsonb"};
    case Type::text:
      break;
  }
  return {text_argument(name, value), "text"};
}

}  // namespace

std::string Verb::typed_name() const {
  return replace_all(name, "_", "-");
}

const Verb& verb_named(std::string_view name) {
  const auto found = std::ranges::find(verbs(), name, &Verb::name);
  if (found == verbs().end()) throw BadInput("unknown verb \"{}\"", name);
  return *found;
}

VerbCall prepare_verb(const Verb& verb, const Json& arguments, std::string_view option_prefix) {
  std::string sql = "SELECT outbox." + verb.name + "(key => $1, revision => $2::integer, etag => $3";
  Values values(3);
  for (const VerbArgument& argument : verb.arguments) {
    const std::string name =
        std::string(argument.required && !argument.as_option ? "" : option_prefix) + argument.name;
    if (arguments[argument.name].is_null()) {
      if (argument.required) throw BadInput(name + " is missing");
      continue;
    }
    if (!argument.excludes.empty() && !arguments[argument.excludes].is_null()) {
      throw BadInput("give {} or {}{}, not both", name, option_prefix, argument.excludes);
    }
    auto [text, sql_type] = sql_value(argument.type, name, arguments[argument.name]);
    values.emplace_back(std::move(text));
    sql += fmt::format(", {} => ${}::{}", argument.sql_name.empty() ? argument.name : argument.sql_name,
                       values.size(), sql_type);
  }
  if (verb.implementation != nullptr) return verb.implementation(arguments);
  return [call = sql + ")", all = std::move(values)](Connection& database, const std::string& key,
                                                     const Seen& seen) mutable {
    all[0] = key;
    all[1] = seen.revision ? OptionalText(std::to_string(*seen.revision)) : std::nullopt;
    all[2] = seen.etag;
    return database.json(call, all);
  };
}

Json apply_verb(Connection& database, std::string_view name, const std::string& key, const Json& arguments,
                const Seen& seen) {
  return prepare_verb(verb_named(name), arguments)(database, key, seen);
}

bool is_allowed(const Json& action, std::string_view name) {
  return std::ranges::count(action["allowed_verbs"].items(), Json(name)) > 0;
}

}  // namespace outbox::store
