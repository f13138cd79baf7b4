#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "cli/format/inspection.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

// A script is never asked, and nor is someone who has said what they saw.
bool should_ask(const Context& context) {
  return context.has("KEY") && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && !context.json() &&
         !context.has("yes") && !context.has("revision") && !context.has("etag");
}

Json approve_as_seen(Context& context, store::Connection& database, const std::string& key,
                     const store::Seen& seen) {
  if (!should_ask(context)) return store::approve(database, key, seen);
  const Json report = store::inspect(database, key);
  const Json& action = report["action"];
  // Of any other there is nothing to ask, and SQL has the words for the refusal.
  if (action["state"] == "held" || action["state"] == "needs_approval" || action["state"] == "retrying") {
    print_for_review(report);
    require_yes("approve it?");
    database = context.connect();  // the old connection may have died meanwhile
  }
  return store::approve(database, key, store::as_seen(action));
}

}  // namespace

Command approve_command() {
  return verb_command(
      {.name = "approve",
       .summary = "Let an action go now",
       .details =
           "Ends the review window, or the wait for the next try. The action still waits for its "
           "not-before time and for the actions that it comes after. In a terminal it shows the action "
           "and asks first, unless you give --yes, --json, --revision or --etag.",
       .examples = {"outbox approve welcome-client-17", "outbox approve charge-invoice-71 --revision 2"}},
      approve_as_seen);
}

}  // namespace outbox::cli
