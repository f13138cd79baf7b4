#include "cli/commands/reviewers/verb.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <limits>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/framework/input.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/bulk.h"

namespace outbox::cli {
namespace {

// Rows of store::list(), however many match.
Json select_all(store::Connection& database, const Json& filter) {
  Json rows = Json::array();
  store::OptionalText cursor;
  do {
    const Json part = store::select_actions(database, filter, cursor, [](const Json& page) { return page; });
    for (const Json& row : part["actions"].items()) rows.push_back(row);
    cursor = part["more"].boolean() ? store::OptionalText(part["next"].text()) : std::nullopt;
  } while (cursor);
  return rows;
}

void confirm_selection(const Context& context, store::Connection& database, const std::string& name,
                       const Dialogue& dialogue, const Json& rows) {
  const std::size_t count = rows.items().size();
  print_notice("{} {}", count, count == 1 ? "action matches" : "actions match");
  if (count == 0 || context.has("yes")) return;
  if (dialogue.preview != nullptr) dialogue.preview(context, database, rows);
  if (isatty(STDIN_FILENO) == 0) throw BadInput("nothing was changed: add --yes, or run it in a terminal");
  require_yes(fmt::format("{} {}?", name, count == 1 ? "it" : "them"));
}

void print_result(const Context& context, const Json& result) {
  if (context.json()) return;
  print_line(result["key"].text() + ": " +
             (result["ok"].boolean() ? result["state"].text() : "refused: " + result["detail"].text()));
  print_warnings(result);
}

int run_on_selection(Context& context, const store::Verb& verb, const Dialogue& dialogue,
                     const store::VerbCall& apply) {
  for (const char* option : {"revision", "etag"}) {
    if (context.has(option)) throw BadInput("--{} needs a key", option);
  }
  store::Connection database = context.connect();
  const Json filter = store::filter_for_verb(database, selector_filter(context), verb.name);
  const Json rows = select_all(database, store::soonest_first(filter));
  confirm_selection(context, database, verb.typed_name(), dialogue, rows);
  Json outcome = store::apply_to_each(
      store::keys_as_seen(rows),
      [&](const std::string& key, const store::Seen& seen) { return apply(database, key, seen); },
      {.begin =
           [&](const Json& actions) {
             return dialogue.begin != nullptr ? dialogue.begin(context, database, actions)
                                              : store::begin_bulk(database, verb.name, actions);
           },
       .report = [&](const Json& result) { print_result(context, result); }});
  context.json() ? print_json(outcome.set("more", false))
                 : print_line("{} done, {} refused", outcome["done"].text(), outcome["refused"].text());
  for (const Json& result : outcome["results"].items()) {
    if (!result["ok"].boolean())
      return static_cast<int>(store::SqlError(result["code"].text(), "").failure());
  }
  return 0;
}

bool is_positional(const store::VerbArgument& argument) {
  return argument.required && !argument.as_option && argument.type != store::Type::json;
}

// "VERDICT" for a positional argument, and "note" for an option.
std::string typed_name(const store::VerbArgument& argument) {
  std::string name = argument.name;
  if (is_positional(argument))
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

const char* placeholder_for(store::Type type) {
  switch (type) {
    case store::Type::integer:
      return "N";
    case store::Type::time:
      return "TIME";
    case store::Type::duration:
      return "DURATION";
    case store::Type::flag:
      return "";
    case store::Type::json:
      return "JSON";
    case store::Type::text:
      break;
  }
  return "TEXT";
}

Json typed_arguments(const Context& context, const store::Verb& verb) {
  Json arguments = Json::object();
  for (const store::VerbArgument& argument : verb.arguments) {
    const auto text = context.value(typed_name(argument));
    if (!text) continue;
    if (argument.type == store::Type::json) {
      arguments.set(argument.name, read_json_option("--" + argument.name, *text));
    } else {
      arguments.set(argument.name, argument.type == store::Type::flag ? Json(true) : Json(*text));
    }
  }
  return arguments;
}

int run_verb(Context& context, const store::Verb& verb, const Dialogue& dialogue) {
  const store::VerbCall apply = dialogue.prepare != nullptr
                                    ? dialogue.prepare(context)
                                    : store::prepare_verb(verb, typed_arguments(context, verb), "--");
  if (!context.has("KEY")) return run_on_selection(context, verb, dialogue, apply);
  const store::Seen seen{.revision = context.integer("revision", 1, std::numeric_limits<int>::max()),
                         .etag = context.value("etag")};
  store::Connection database = context.connect();
  print_receipt(context, apply(database, context.required("KEY"), seen));
  return 0;
}

Command verb_command(const store::Verb& verb, const Dialogue& dialogue) {
  Command command{.name = verb.typed_name(),
                  .summary = verb.summary,
                  .details = verb.details,
                  .arguments = {{.name = "KEY",
                                 .help = "The action's key",
                                 .replaced_by = {"run", "agent", "destination", "state"}}},
                  .examples = verb.examples,
                  .run = [&verb, dialogue](Context& context) { return run_verb(context, verb, dialogue); }};
  for (const store::VerbArgument& argument : verb.arguments) {
    if (argument.http_only) continue;
    if (is_positional(argument)) {
      command.arguments.push_back({typed_name(argument), argument.help});
    } else {
      command.options.push_back({argument.name, placeholder_for(argument.type), argument.help});
    }
  }
  if (!dialogue.options.empty()) command.options = dialogue.options;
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
  return command;
}

}  // namespace

Json with_note(const Context& context, Json arguments) {
  if (const auto note = context.value("note")) arguments.set("note", *note);
  return arguments;
}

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
  if (answer != "y" && answer != "yes") throw Failed("nothing was changed");
}

std::vector<Command> verb_commands() {
  std::map<std::string, Dialogue> dialogues{{"approve", approve_dialogue()}, {"edit", edit_dialogue()}};
  std::vector<Command> all;
  for (const store::Verb& verb : store::verbs()) {
    if (verb.scope != store::Verb::Scope::many) all.push_back(verb_command(verb, dialogues[verb.name]));
  }
  return all;
}

}  // namespace outbox::cli
