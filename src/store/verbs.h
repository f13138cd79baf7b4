// The verbs that a person can apply to an action. This one list gives the commands with their help, the HTTP
// routes with their OpenAPI description, and bulk.
//
// A verb is the SQL function outbox.NAME(key, ..., revision, etag), which returns a receipt. SQL decides who
// may use it and from which states, and a refusal is a SqlError.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/actions.h"

namespace outbox::store {

enum class Type { text, integer, time, duration, flag, json };

struct VerbArgument {
  std::string name;  // the member of a request's body, and the command's option
  Type type = Type::text;
  std::string help;
  bool required = false;             // a command takes it by position, unless it is JSON or `as_option`
  std::vector<std::string> choices;  // for OpenAPI; SQL checks them
  std::string sql_name;              // the SQL parameter, if it isn't `name`
  std::string excludes;              // an argument that can't be given together with this one
  bool http_only = false;
  bool as_option = false;  // a command takes it as an option, although it is required
};

// Applies a verb to one action, and returns its receipt.
using VerbCall = std::function<Json(Connection& database, const std::string& key, const Seen& seen)>;

struct Verb {
  enum class Scope { one_or_many, one, many };  // `many` is for bulk alone, and has no command or route

  std::string name;
  std::string summary;  // one line, with no full stop
  std::string details;
  std::vector<VerbArgument> arguments;
  std::vector<std::string> examples;  // whole command lines
  // A selector that names no state matches those from which SQL allows the verb, apart from these.
  std::vector<std::string> selector_skips;
  // POST is served at /v1/actions/{key}/NAME, and another method at /v1/actions/{key}.
  std::string method = "POST";
  Scope scope = Scope::one_or_many;
  // For a verb with no SQL function of its own: the verb that it is built on, and its implementation.
  std::string built_on;
  VerbCall (*implementation)(const Json& arguments) = nullptr;

  // As the command and the route spell it: "send-back".
  std::string typed_name() const;
};

// In the order of the help.
const std::vector<Verb>& verbs();
// Throws Error(bad_input) if there is none of that name.
const Verb& verb_named(std::string_view name);

// Checks `arguments`, so that a bad one is refused before any action is touched. It ignores other members,
// and null counts as absent. An error puts `option_prefix` before the name of an optional argument.
VerbCall prepare_verb(const Verb& verb, const Json& arguments, std::string_view option_prefix = "");

Json apply_verb(Connection& database, std::string_view name, const std::string& key,
                const Json& arguments = {}, const Seen& seen = {});

// Whether SQL lists the verb among those allowed for `action`, a row of list() or inspect()'s action.
bool is_allowed(const Json& action, std::string_view name);

}  // namespace outbox::store
