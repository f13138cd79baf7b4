#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command resolve_command() {
  return verb_command(
      {.name = "resolve",
       .summary = "Say whether an action in doubt arrived, or an unfinished one is done",
       .details = "Look at the receiver first: `outbox show KEY` gives the reference to search for. not_sent "
                  "makes the action failed, and `outbox requeue KEY` then sends it again. Pass the --etag "
                  "that show gives, so "
                  "that your verdict covers no later attempt. For an action that is sent but unfinished, "
                  "sent says that the work is "
                  "now done, and not_sent that you have voided it at the provider.",
       .arguments = {{"VERDICT", "sent or not_sent"}},
       .options = {{"note", "TEXT", "How you know, for the log"}},
       .examples = {"outbox resolve charge-invoice-71 sent --note 'seen in the dashboard'",
                    "outbox resolve welcome-client-17 not_sent"}},
      [](Context& context, store::Connection& database, const std::string& key, const store::Seen& seen) {
        return store::resolve(database, key, context.required("VERDICT"), context.value("note"), seen);
      });
}

}  // namespace outbox::cli
