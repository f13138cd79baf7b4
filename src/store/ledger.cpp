#include "store/ledger.h"

#include <fmt/core.h>

#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string interval_argument(const std::string& name, const Json& value) {
  return fmt::format("{} milliseconds", duration_argument(name, value).count());
}

std::vector<Parameter> ledger_parameters(std::string_view function) {
  const Parameter key{"key", text_argument, "?::text", true};
  const Parameter token{"token", digits_argument, "?::text", true};
  const Parameter lease{"lease", interval_argument, "?::interval", false, Absent::blank};
  const Parameter ttl{"ttl", interval_argument, "?::interval", false, Absent::blank};
  if (function == "begin_step") {
    return {key,
            {"run", text_argument, "?::text", false, Absent::blank},
            lease,
            ttl,
            {"once", boolean_argument, "?::boolean", false, Absent::blank}};
  }
  if (function == "finish_step") return {key, token, {"result", jsonb_argument, "?::jsonb"}};
  if (function == "fail_step") return {key, token, {"error", text_argument, "?::text", false, Absent::blank}};
  if (function == "extend_step") return {key, token, lease};
  if (function == "reset_step" || function == "recall") return {key};
  if (function == "remember") return {key, {"value", jsonb_argument, "?::jsonb", true, Absent::never}, ttl};
  if (function == "request_key") {
    return {{"name", text_argument, "?::text", true},
            {"request", jsonb_argument, "?::jsonb", true, Absent::never}};
  }
  throw BadInput("the ledger has no function {}", function);
}

}  // namespace

Json call_ledger(Connection& database, std::string_view function, const Json& arguments) {
  return call_by_name(database, function, ledger_parameters(function), arguments);
}

Json recall(Connection& database, const std::string& key) {
  return database.json("SELECT jsonb_build_object('value', v) FROM outbox.recall($1) v WHERE v IS NOT NULL",
                       {text_argument("key", key)});
}

Json runs(Connection& database, const Json& arguments) {
  const std::vector<Parameter> parameters{{"run", text_argument, "?::text"},
                                          {"page_size", digits_argument, "least(?::bigint, 1001)::integer"},
                                          {"cursor", text_argument, "?::text"},
                                          {"q", text_argument, "?::text"}};
  return call_by_name(database, "runs", parameters, arguments);
}

}  // namespace outbox::store
