// The one path that reviewers' verbs take: choose the actions, apply the verb, report on each.
#pragma once

#include <functional>
#include <string>

#include "cli/framework/command.h"
#include "store/actions.h"

namespace outbox::cli {

// Applies the verb to one action, and returns its receipt.
using Verb = std::function<Json(Context& context, store::Connection& database, const std::string& key,
                                const store::Seen& seen)>;

// Completes `command`: its audience, KEY or the selectors in its place, --revision, --etag, and how it runs.
Command verb_command(Command command, Verb verb);

// --destination, --agent, --run and --state as a filter for store::list().
Json selector_filter(const Context& context);

// Asks on the terminal, and throws unless the answer is yes.
void require_yes(const std::string& question);

}  // namespace outbox::cli
