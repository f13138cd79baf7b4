#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/format/table.h"
#include "cli/framework/output.h"
#include "store/ledger.h"

namespace outbox::cli {
namespace {

std::string count_of(const Json& count, std::string_view noun) {
  return fmt::format("{} {}{}", count.text(), noun, count == Json(1) ? "" : "s");
}

void add_run_actions(Table& table, const Json& run, const Json& stage) {
  for (const Json& action : run["actions"].items()) {
    if (action["stage"] != stage) continue;
    table.add({"", local_time(action["at"]), stage.is_null() ? "queued" : "  queued", action["key"].text(),
               action["unfinished"].boolean() ? "unfinished" : action["state"].text(),
               "to " + action["destination"].text()});
  }
}

std::string_view repeat_mark(const Json& run) {
  if (run["resumed"].boolean()) return " (resumed)";
  return run["duplicate"].boolean() ? " (duplicate)" : "";
}

// A search may return a short page, so this follows the cursor until the page is full.
Json full_page(store::Connection& database, Json arguments, int limit) {
  Json runs = Json::array();
  for (;;) {
    Json page = store::runs(database, arguments.set("page_size", limit - std::ssize(runs.items())));
    for (const Json& run : page["runs"].items()) runs.push_back(run);
    if (page["next"].is_null() || std::ssize(runs.items()) == limit) return page.set("runs", std::move(runs));
    arguments.set("cursor", page["next"]);
  }
}

void print_run(const Json& run) {
  const Json& counts = run["counts"];
  print_line("{}{}  by {}: {}, {}, {}", run["run"].text(), repeat_mark(run), in_one_line(run["agents"]),
             count_of(counts["stages"], "stage"), count_of(counts["actions"], "action"),
             count_of(counts["skips"], "skip"));
  Table table({{""}, {""}, {""}, {"", 20}, {""}, {"", 10}});
  for (const Json& skip : run["skips"].items()) {
    table.add({"", local_time(skip["at"]), "skipped", skip["key"].text(), skip["because"].text(),
               skip["kind"].text()});
  }
  std::map<std::string, const Json*> last_attempts;
  for (const Json& stage : run["stages"].items()) last_attempts[stage["key"].text()] = &stage;
  for (const Json& stage : run["stages"].items()) {
    const std::string took =
        stage["seconds"].is_null()
            ? ""
            : format_duration(Duration(static_cast<std::int64_t>(stage["seconds"].real() * 1000)));
    table.add({"", local_time(stage["began_at"]), "stage", stage["key"].text(), stage["state"].text(),
               stage["error"].is_null() ? took : took + ": " + stage["error"].text()});
    if (last_attempts[stage["key"].text()] == &stage) add_run_actions(table, run, stage["key"]);
  }
  add_run_actions(table, run, Json());
  table.print();
  for (const auto& [name, count] : counts.members()) {
    if (count.integer() > std::ssize(run[name].items()))
      print_line("  (only the latest {} {})", run[name].items().size(), name);
  }
  print_line();
}

int run_runs(Context& context) {
  const int limit = context.integer("limit", 1, 1000).value_or(10);
  store::Connection database = context.connect();
  const Json page = full_page(database,
                              Json::object({{"run", context.value("RUN")},
                                            {"q", context.value("search")},
                                            {"cursor", context.value("cursor")}}),
                              limit);
  if (context.has("RUN") && !context.has("search") && page["runs"].items().empty() &&
      page["exact"].boolean()) {
    throw BadInput("there is no run " + context.required("RUN"));
  }
  if (context.json()) {
    print_json(page);
    return 0;
  }
  for (const Json& run : page["runs"].items()) print_run(run);
  const Json& totals = page["totals"];
  print_line("In all: {}, {}, {} prevented, {} skipped.", count_of(totals["runs"], "run"),
             count_of(totals["duplicate_runs"], "duplicate run"),
             count_of(totals["effects_prevented"], "duplicate effect"),
             count_of(totals["steps_skipped"], "step"));
  if (!page["exact"].boolean())
    print_notice("the latest events are missing until a dispatcher has read the log");
  if (!page["next"].is_null()) print_notice("there are earlier runs: --cursor " + page["next"].text());
  return 0;
}

}  // namespace

Command runs_command() {
  return {.name = "runs",
          .summary = "Show each run's stages, actions and skips, and the duplicates prevented",
          .details = "The latest first. A run is whatever was given the same --run.",
          .arguments = {{"RUN", "Only this run, in more detail", false}},
          .options = {{"search", "WORDS", "Only those with these words in their name"},
                      {.name = "limit", .value = "N", .help = "The latest N. Default: 10", .letter = 'n'},
                      {"cursor", "CURSOR", "Go on from an earlier page"}},
          .examples = {"outbox runs", "outbox runs nightly-42 --json"},
          .run = run_runs};
}

}  // namespace outbox::cli
