// Makes a command of each verb in store::verbs(): it chooses the actions, applies the verb and reports on
// each.
#pragma once

#include <string>
#include <vector>

#include "cli/framework/command.h"
#include "store/verbs.h"

namespace outbox::cli {

// What a command adds to its verb, if it does more than call SQL. Each member may be left out.
struct Dialogue {
  // Replace the options that the verb's arguments would give.
  std::vector<Option> options;
  // Replaces store::prepare_verb().
  store::VerbCall (*prepare)(Context& context) = nullptr;
  // Shows the rows that a selector has matched, before the user is asked about them.
  void (*preview)(const Context& context, store::Connection& database, const Json& rows) = nullptr;
  // Replaces store::begin_bulk().
  Json (*begin)(const Context& context, store::Connection& database, const Json& actions) = nullptr;
};

// `arguments`, and the option --note if it was given.
Json with_note(const Context& context, Json arguments = Json::object());

Dialogue approve_dialogue();
Dialogue edit_dialogue();

// --destination, --agent, --run and --state as a filter for store::list().
Json selector_filter(const Context& context);

// Asks on the terminal, and throws unless the answer is yes.
void require_yes(const std::string& question);

}  // namespace outbox::cli
