#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command cancel_command() {
  return verb_command(
      {.name = "cancel",
       .summary = "Stop an action from being sent",
       .details =
           "If this succeeds, the action is never sent unless someone requeues it. Its key stays spent.",
       .options = {{"note", "TEXT", "Why, for the log"}},
       .examples = {"outbox cancel welcome-client-17 --note 'wrong client'"}},
      [](Context& context, store::Connection& database, const std::string& key, const store::Seen& seen) {
        return store::cancel(database, key, context.value("note"), seen);
      });
}

}  // namespace outbox::cli
