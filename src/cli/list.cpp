#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "cli/table.h"
#include "core/text.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

Json list_filter(const Context& context) {
  Json filter = Json::object();
  for (const char* name : {"destination", "agent", "run"}) {
    if (context.has(name)) filter.set(name, context.required(name));
  }
  const std::vector<std::string> states = context.choices("state");
  if (!states.empty()) {
    filter.set("state", Json(Json::Array(states.begin(), states.end())));
  } else if (!context.has("all")) {
    filter.set("state", Json(Json::Array(kOpenStates.begin(), kOpenStates.end())));
  }
  return filter;
}

void print_actions(const Json& page) {
  // The key is never cut: it is what the next command needs.
  Table table({{"KEY"}, {"DESTINATION"}, {"STATE"}, {"WHEN OR WHY", 12}, {"SUMMARY", 16}});
  for (const Json& action : page["actions"].items()) {
    table.add({action["key"].text(), action["destination"].text(), action["state"].text(),
               situation_of(action, page["now"]), action["summary"].text()});
  }
  table.print();
  if (!page["next"].is_null()) {
    print_notice(fmt::format("these are the newest {}; --limit shows more", page["actions"].items().size()));
  }
}

int run_list(Context& context) {
  const int limit = context.integer("limit", 1, 100'000).value_or(50);
  store::Connection database = context.connect();
  const Json page = store::list(database, list_filter(context), limit, context.value("cursor"));
  if (context.json()) {
    print_json(page);
    return 0;
  }
  if (!page["actions"].items().empty()) {
    print_actions(page);
  } else if (context.has("all") || context.has("state")) {
    print_line("No action matches.");
  } else {
    print_line("Nothing is waiting or failed. --all lists finished actions too.");
  }
  for (const std::string& obstacle : obstacles_in(store::status(database))) print_notice(obstacle);
  return 0;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .audience = Audience::reviewers,
      .summary = "List the actions that are waiting or have failed",
      .options = {{.name = "all", .help = "Also those that were sent, cancelled or expired", .letter = 'a'},
                  {.name = "state",
                   .value = "STATE",
                   .help = "Only these states, separated by commas",
                   .repeated = true},
                  {"destination", "NAME", "Only this destination"},
                  {"agent", "NAME", "Only this agent's"},
                  {"run", "RUN", "Only this run's"},
                  {.name = "limit", .value = "N", .help = "The newest N. Default: 50", .letter = 'n'},
                  {"cursor", "NEXT", "Go on from the \"next\" of an earlier --json answer"}},
      .examples = {"outbox list", "outbox list --state needs_approval,in_doubt",
                   "outbox list --all --destination email --limit 200"},
      .run = run_list,
  };
}

}  // namespace outbox::cli
