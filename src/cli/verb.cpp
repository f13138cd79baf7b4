#include "cli/verb.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <limits>

#include "cli/describe.h"
#include "cli/output.h"
#include "core/text.h"
#include "store/bulk.h"

namespace outbox::cli {
namespace {

void confirm_selection(const Context& context, const std::string& name, const Json& selection) {
  const std::string count = selection["count"].text();
  print_notice(
      fmt::format("{} {}{}", count, count == "1" ? "action matches" : "actions match",
                  selection["more"].boolean() ? "; there may be more, which are left as they are" : ""));
  if (count == "0" || context.has("yes")) return;
  if (isatty(STDIN_FILENO) == 0)
    throw Error(Failure::bad_input, "nothing was changed: add --yes, or run it in a terminal");
  print_notice(fmt::format("{} {}? [y/N]", name, count == "1" ? "it" : "them"));
  std::string answer;
  std::getline(std::cin, answer);
  answer = ascii_lower(trim(answer));
  if (answer != "y" && answer != "yes") throw Error(Failure::failed, "nothing was changed");
}

int run_on_selection(Context& context, const std::string& name, const Verb& verb) {
  if (context.has("revision")) throw Error(Failure::bad_input, "--revision needs a key");
  if (name == "edit" && !context.has("replace"))
    throw Error(Failure::bad_input, "without a key, edit needs --replace OLD NEW");
  store::Connection database = context.connect();
  const Json selection =
      store::select_actions(database, store::filter_for_verb(selector_filter(context), name));
  confirm_selection(context, name, selection);
  Json outcome = store::apply_to_each(
      selection["actions"],
      [&](const std::string& key, std::optional<int> revision) {
        return verb(context, database, key, revision);
      },
      [&](const Json& result) {
        if (context.json()) return;
        print_line(result["key"].text() + ": " +
                   (result["ok"].boolean() ? result["state"].text() : "refused: " + result["detail"].text()));
      });
  context.json()
      ? print_json(outcome.set("more", selection["more"]))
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

Command verb_command(Command command, Verb verb) {
  command.audience = Audience::reviewers;
  command.arguments.insert(
      command.arguments.begin(),
      {.name = "KEY", .help = "The action's key", .replaced_by = {"run", "agent", "destination", "state"}});
  command.options.insert(
      command.options.end(),
      {{"revision", "N", "Refuse, with status 3, unless the action is still at this revision"},
       {"run", "RUN", "In place of a key: this run's actions"},
       {"agent", "NAME", "In place of a key: this agent's"},
       {"destination", "NAME", "In place of a key: this destination's"},
       {.name = "state",
        .value = "STATE",
        .help = "In place of a key: those in these states",
        .repeated = true},
       {.name = "yes", .help = "Don't ask before acting on several", .letter = 'y'}});
  command.run = [name = command.name, verb = std::move(verb)](Context& context) {
    if (!context.has("KEY")) return run_on_selection(context, name, verb);
    const auto revision = context.integer("revision", 1, std::numeric_limits<int>::max());
    store::Connection database = context.connect();
    print_receipt(context, verb(context, database, context.required("KEY"), revision));
    return 0;
  };
  return command;
}

}  // namespace outbox::cli
