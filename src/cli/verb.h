// The one path that reviewers' verbs take: choose the actions, apply the verb, report on each.
#pragma once

#include <functional>
#include <string>

#include "cli/command.h"

namespace outbox::cli {

// Applies the verb to one action, and returns its receipt.
using Verb = std::function<Json(Context& context, store::Connection& database, const std::string& key,
                                std::optional<int> revision)>;

// Completes `command`: its audience, KEY or the selectors in its place, --revision, and how it runs.
Command verb_command(Command command, Verb verb);

// --destination, --agent, --run and --state as a filter for store::list().
Json selector_filter(const Context& context);

}  // namespace outbox::cli
