// The routes for steps, stored values and runs.
#include "store/ledger.h"

#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

Handler ledger_handler(const char* function) {
  return in_transaction([function](const Call& call, store::Connection& database) {
    return store::call_ledger(database, function, Json(call.arguments.all()).set("key", call.key()));
  });
}

Response recall_value(const Call& call) {
  const Json found =
      call.as_caller([&](store::Connection& database) { return store::recall(database, call.key()); });
  if (found.is_null()) throw store::SqlError("OB002", "no value has the key " + Json(call.key()).dump());
  return json_response(found["value"]);
}

Json make_request_key(const Call& call, store::Connection& database) {
  return Json::object({{"key", store::call_ledger(database, "request_key", call.arguments.all())}});
}

Response list_runs(const Call& call) {
  const Json arguments = Json::object({{"run", call.parameter("run")},
                                       {"page_size", call.number("limit", 1, 1000)},
                                       {"cursor", call.parameter("cursor")},
                                       {"q", call.parameter("q")}});
  return json_response(
      call.as_caller([&](store::Connection& database) { return store::runs(database, arguments); }));
}

}  // namespace

std::vector<Route> ledger_routes() {
  return {
      {"POST", "/v1/steps/{key}/begin", ledger_handler("begin_step"), {}, {"run", "lease", "ttl", "once"}},
      {"POST",
       "/v1/steps/{key}/finish",
       ledger_handler("finish_step"),
       {},
       {"token", "result"},
       kLargeBodyBytes},
      {"POST", "/v1/steps/{key}/fail", ledger_handler("fail_step"), {}, {"token", "error"}},
      {"POST", "/v1/steps/{key}/extend", ledger_handler("extend_step"), {}, {"token", "lease"}},
      {"POST", "/v1/steps/{key}/reset", ledger_handler("reset_step")},
      {"GET", "/v1/values/{key}", recall_value},
      {"PUT", "/v1/values/{key}", ledger_handler("remember"), {}, {"value", "ttl"}, kLargeBodyBytes},
      {"POST", "/v1/request-key", in_transaction(make_request_key), {}, {"name", "request"}, kLargeBodyBytes},
      {"GET", "/v1/runs", list_runs, {"run", "q", "limit", "cursor"}},
  };
}

}  // namespace outbox::web
