#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "cli/table.h"
#include "cli/verb.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

Json list_filter(const Context& context) {
  Json filter = selector_filter(context);
  if (context.has("search")) filter.set("q", context.required("search"));
  if (!context.has("state") && !context.has("all")) {
    filter.set("state", Json(Json::Array(kOpenStates.begin(), kOpenStates.end())));
  }
  return filter;
}

// Goes on wherever a search stopped short.
Json list_thoroughly(store::Connection& database, const Json& filter, int limit,
                     const store::OptionalText& cursor) {
  Json page = store::list(database, filter, limit, cursor);
  Json actions = page["actions"];
  while (!page["searched_to"].is_null()) {
    page =
        store::list(database, filter, limit - static_cast<int>(actions.items().size()), page["next"].text());
    for (const Json& action : page["actions"].items()) actions.push_back(action);
  }
  return page.set("actions", std::move(actions));
}

void print_actions(const Json& page) {
  // The key is never cut: it is what the next command needs.
  Table table({{"KEY"}, {"DESTINATION"}, {"STATE"}, {"WHEN OR WHY", 12}, {"SUMMARY", 16}});
  for (const Json& action : page["actions"].items()) {
    const std::string amount = action["amount"].is_null() ? "" : action["amount"].text() + ": ";
    table.add({action["key"].text(), action["destination"].text(), action["state"].text(),
               situation_of(action, page["now"]), amount + action["summary"].text()});
  }
  table.print();
  if (!page["next"].is_null()) {
    print_notice(fmt::format("these are the newest {}; --limit shows more", page["actions"].items().size()));
  }
}

int run_list(Context& context) {
  const int limit = context.integer("limit", 1, 100'000).value_or(50);
  store::Connection database = context.connect();
  const Json page = list_thoroughly(database, list_filter(context), limit, context.value("cursor"));
  if (context.json()) {
    print_json(page);
    return 0;
  }
  if (!page["actions"].items().empty()) {
    print_actions(page);
  } else if (context.has("all") || context.has("state") || context.has("search")) {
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
                  {"search", "TEXT", "Only those with this in their key, reason or summary"},
                  {.name = "limit", .value = "N", .help = "The newest N. Default: 50", .letter = 'n'},
                  {"cursor", "NEXT", "Go on from the \"next\" of an earlier --json answer"}},
      .examples = {"outbox list", "outbox list --state needs_approval,in_doubt",
                   "outbox list --all --destination email --limit 200"},
      .run = run_list,
  };
}

}  // namespace outbox::cli
