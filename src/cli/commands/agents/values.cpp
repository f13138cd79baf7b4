#include "cli/commands/commands.h"
#include "cli/framework/input.h"
#include "cli/framework/output.h"
#include "store/ledger.h"

namespace outbox::cli {
namespace {

Json call_ledger_function(Context& context, const char* function, Json::Object arguments) {
  store::Connection database = context.connect();
  return store::call_ledger(database, function, std::move(arguments));
}

int run_remember(Context& context) {
  const Json stored = call_ledger_function(context, "remember",
                                           {{"key", context.required("KEY")},
                                            {"value", read_json_option("VALUE", context.required("VALUE"))},
                                            {"ttl", context.value("ttl")}});
  context.json() ? print_json(stored) : print_line(stored["key"].text() + ": remembered");
  return 0;
}

int run_recall(Context& context) {
  store::Connection database = context.connect();
  const Json found = store::recall(database, context.required("KEY"));
  if (!found.is_null() || context.json()) print_json_line(found["value"]);
  return found.is_null() ? 1 : 0;
}

int run_request_key(Context& context) {
  const Json key =
      call_ledger_function(context, "request_key",
                           {{"name", context.required("NAME")},
                            {"request", read_json_option("REQUEST", context.required("REQUEST"))}});
  context.json() ? print_json(Json::object({{"key", key}})) : print_line(key.string());
  return 0;
}

}  // namespace

Command remember_command() {
  return {.name = "remember",
          .summary = "Store a JSON value under a key, in place of any earlier one",
          .arguments = {{.name = "KEY", .help = "The value's key, which all agents share"},
                        {.name = "VALUE", .help = "JSON; or @FILE, or - for standard input"}},
          .options = {{"ttl", "DURATION", "Forget it after this long. Default: never"}},
          .examples = {"outbox remember summary-771 @summary.json --ttl 30d"},
          .run = run_remember};
}

Command recall_command() {
  return {.name = "recall",
          .summary = "Print a stored value as JSON, or exit with 1 if there is none",
          .arguments = {{.name = "KEY", .help = "The value's key"}},
          .examples = {"outbox recall summary-771"},
          .run = run_recall};
}

Command request_key_command() {
  return {.name = "request-key",
          .summary = "Print a key made of a name and the hash of a request",
          .details = "The order of the request's members makes no difference.",
          .arguments = {{.name = "NAME", .help = "What kind of request it is"},
                        {.name = "REQUEST", .help = "JSON; or @FILE, or - for standard input"}},
          .examples = {"outbox request-key summary @request.json"},
          .run = run_request_key};
}

}  // namespace outbox::cli
