
#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

bool lists_only_open(const Context& context) {
  return !context.has("state") && !context.has("all") && !context.has("attention") &&
         !context.has("finished");
}

Json list_filter(const Context& context) {
  Json filter = selector_filter(context);
  if (context.has("search")) filter.set("q", context.required("search"));
  if (context.has("words")) filter.set("words", context.required("words"));
  if (context.has("attention")) filter.set("attention", true);
  if (context.has("finished")) filter.set("order", "finished");
  if (lists_only_open(context)) {
    filter.set("state", Json(Json::Array(kOpenStates.begin(), kOpenStates.end())));
  }
  return filter;
}

// A search may return a short page, so this follows the cursor until the page is full.
Json list_full_page(store::Connection& database, const Json& filter, int limit,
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

// The message for an empty list. It mentions only the states that were searched.
std::string_view nothing_listed(const Context& context, const Json& filter) {
  if (context.has("cursor")) return "No further action matches.";
  if (!lists_only_open(context)) return "No action matches.";
  return filter.members().size() > 1
             ? "No waiting or failed action matches. --all looks among finished ones too."
             : "Nothing is waiting or failed. --all lists finished actions too.";
}

// An unfinished action is `sent`, so the default states leave it out, though it needs a person.
void mention_unfinished(store::Connection& database, Json filter) {
  filter.set("state", Json::array({"sent"})).set("attention", true);
  const Json page = list_full_page(database, filter, 1, std::nullopt);
  if (page["actions"].items().empty()) return;
  print_notice("{}{} arrived but is unfinished, and needs a person: --attention lists all that do",
               page["actions"].items().front()["key"].text(), page["next"].is_null() ? "" : ", for one,");
}

int run_list(Context& context) {
  const int limit = context.integer("limit", 1, 100'000).value_or(50);
  store::Connection database = context.connect();
  const Json filter = list_filter(context);
  const Json page = list_full_page(database, filter, limit, context.value("cursor"));
  if (context.json()) {
    print_json(page);
    return 0;
  }
  if (page["actions"].items().empty()) {
    print_line(nothing_listed(context, filter));
  } else {
    print_actions(page["actions"], page["now"]);
    if (!page["next"].is_null()) {
      print_notice("these are the newest {}; --limit shows more", page["actions"].items().size());
    }
  }
  if (lists_only_open(context)) mention_unfinished(database, filter);
  for (const std::string& obstacle : sending_blockers(store::status(database))) print_notice(obstacle);
  return 0;
}

}  // namespace

Command list_command() {
  return {
      .name = "list",
      .summary = "List the actions that are waiting or have failed",
      .options = {{.name = "all", .help = "Also those that were sent, cancelled or expired", .letter = 'a'},
                  {.name = "state",
                   .value = "STATE",
                   .help = "Only these states, separated by commas",
                   .repeated = true},
                  {.name = "attention", .help = "Only those that need a person"},
                  {.name = "finished", .help = "Only those that have finished, the latest to finish first"},
                  {"destination", "NAME", "Only this destination"},
                  {"agent", "NAME", "Only this agent's"},
                  {"run", "RUN", "Only this run's"},
                  {"search", "TEXT", "Only those with this text in the key, the reason or the payload"},
                  {"words", "WORDS",
                   "Only those with these words in their key, agent, run, reason, amount or payload"},
                  {.name = "limit", .value = "N", .help = "The newest N. Default: 50", .letter = 'n'},
                  {"cursor", "NEXT", "Go on from the \"next\" of an earlier --json answer"}},
      .examples = {"outbox list", "outbox list --state needs_approval,in_doubt",
                   "outbox list --all --destination email --limit 200"},
      .run = run_list,
  };
}

}  // namespace outbox::cli
