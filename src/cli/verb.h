// The one path that reviewers' verbs take: choose the action, apply the verb, report the receipt.
#pragma once

#include <functional>
#include <string>

#include "cli/command.h"

namespace outbox::cli {

// Applies the verb to one action, and returns its receipt.
using Verb = std::function<Json(Context& context, store::Connection& database, const std::string& key)>;

// Completes `command`: its audience, KEY as its first argument, and how it runs.
Command verb_command(Command command, Verb verb);

// --revision, for a verb that must act on what the reviewer has read.
Option revision_option();
std::optional<int> given_revision(const Context& context);

}  // namespace outbox::cli
