#include "cli/commands/reviewers/verb.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <limits>
#include <set>

#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/bulk.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

// Rows of store::list(), however many match.
Json every_match(store::Connection& database, const Json& filter) {
  Json rows = Json::array();
  store::OptionalText cursor;
  do {
    const Json part = store::select_actions(database, filter, cursor, [](const Json& page) { return page; });
    for (const Json& row : part["actions"].items()) rows.push_back(row);
    cursor = part["more"].boolean() ? store::OptionalText(part["next"].text()) : std::nullopt;
  } while (cursor);
  return rows;
}

void name_changed_addresses(const Context& context, store::Connection& database, const Json& rows) {
  const auto texts = context.values("replace");
  if (texts.size() != 2 || context.has("keep-addresses")) return;
  const Json previews = store::preview_replace(database, store::keys_as_seen(rows), texts[0], texts[1]);
  for (const Json& action : previews.items()) {
    for (const Json& change : action["changes"].items()) {
      if (change["address"] == true)
        print_notice(fmt::format("{}: this changes an address: {}", action["key"].text(),
                                 store::describe_change(change)));
    }
  }
}

void confirm_selection(const Context& context, store::Connection& database, const std::string& name,
                       const Json& rows) {
  const std::size_t count = rows.items().size();
  print_notice(fmt::format("{} {}", count, count == 1 ? "action matches" : "actions match"));
  if (count == 0 || context.has("yes")) return;
  name_changed_addresses(context, database, rows);
  if (isatty(STDIN_FILENO) == 0)
    throw Error(Failure::bad_input, "nothing was changed: add --yes, or run it in a terminal");
  if (name == "approve" && !context.json()) print_actions(rows, store::status(database)["now"]);
  require_yes(fmt::format("{} {}?", name, count == 1 ? "it" : "them"));
}

// A replace holds up only the actions that have its text. The others come first, and are refused.
Json begin_on(const Context& context, store::Connection& database, const std::string& name,
              const Json& actions) {
  if (!context.has("replace")) return store::begin_bulk(database, name, actions);
  const Json holders = store::begin_bulk(
      database, name, store::holding_text(database, actions, context.values("replace").at(0)));
  std::set<std::string> keys;
  for (const Json& action : holders.items()) keys.insert(action["key"].string());
  Json::Array ordered = actions.items();
  std::erase_if(ordered, [&](const Json& action) { return keys.contains(action["key"].string()); });
  ordered.insert(ordered.end(), holders.items().begin(), holders.items().end());
  return ordered;
}

void print_result(const Context& context, const Json& result) {
  if (context.json()) return;
  print_line(result["key"].text() + ": " +
             (result["ok"].boolean() ? result["state"].text() : "refused: " + result["detail"].text()));
  print_warnings(result);
}

int run_on_selection(Context& context, const std::string& name, const Verb& verb) {
  for (const char* option : {"revision", "etag"}) {
    if (context.has(option)) throw Error(Failure::bad_input, fmt::format("--{} needs a key", option));
  }
  if (name == "edit" && !context.has("replace"))
    throw Error(Failure::bad_input, "without a key, edit needs --replace OLD NEW");
  store::Connection database = context.connect();
  const Json rows = every_match(database, store::filter_for_verb(selector_filter(context), name));
  confirm_selection(context, database, name, rows);
  Json outcome = store::apply_to_each(
      store::keys_as_seen(rows),
      [&](const std::string& key, const store::Seen& seen) { return verb(context, database, key, seen); },
      {.begin = [&](const Json& actions) { return begin_on(context, database, name, actions); },
       .report = [&](const Json& result) { print_result(context, result); }});
  context.json()
      ? print_json(outcome.set("more", false))
      : print_line(fmt::format("{} done, {} refused", outcome["done"].text(), outcome["refused"].text()));
  for (const Json& result : outcome["results"].items()) {
    if (!result["ok"].boolean())
      return static_cast<int>(store::SqlError(result["code"].text(), "").failure());
  }
  return 0;
}

}  // namespace

Json selector_filter(const Context& context) {
  Json filter = Json::object();
  for (const char* name : {"destination", "agent", "run"}) {
    if (context.has(name)) filter.set(name, context.required(name));
  }
  const std::vector<std::string> states = context.choices("state");
  if (!states.empty()) filter.set("state", Json(Json::Array(states.begin(), states.end())));
  return filter;
}

void require_yes(const std::string& question) {
  print_notice(question + " [y/N]");
  std::string answer;
  std::getline(std::cin, answer);
  answer = ascii_lower(trim(answer));
  if (answer != "y" && answer != "yes") throw Error(Failure::failed, "nothing was changed");
}

Command verb_command(Command command, Verb verb) {
  command.audience = Audience::reviewers;
  command.arguments.insert(
      command.arguments.begin(),
      {.name = "KEY", .help = "The action's key", .replaced_by = {"run", "agent", "destination", "state"}});
  command.options.insert(
      command.options.end(),
      {{"revision", "N", "Refuse, with status 3, unless the action is still at this revision"},
       {"etag", "ETAG",
        "Refuse, with status 3, if the action has changed since `outbox show` gave this etag"},
       {"run", "RUN", "In place of a key: this run's actions"},
       {"agent", "NAME", "In place of a key: this agent's"},
       {"destination", "NAME", "In place of a key: this destination's"},
       {.name = "state",
        .value = "STATE",
        .help = "In place of a key: those in these states",
        .repeated = true},
       {.name = "yes", .help = "Don't ask before acting", .letter = 'y'}});
  command.run = [name = command.name, verb = std::move(verb)](Context& context) {
    if (!context.has("KEY")) return run_on_selection(context, name, verb);
    const store::Seen seen{.revision = context.integer("revision", 1, std::numeric_limits<int>::max()),
                           .etag = context.value("etag")};
    store::Connection database = context.connect();
    print_receipt(context, verb(context, database, context.required("KEY"), seen));
    return 0;
  };
  return command;
}

}  // namespace outbox::cli
