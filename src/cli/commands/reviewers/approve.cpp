// What `approve` shows and asks in a terminal.
#include <unistd.h>

#include "cli/commands/reviewers/verb.h"
#include "cli/format/describe.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

// A script is never asked, and nor is someone who gives the revision or etag that they have reviewed.
bool should_ask(const Context& context) {
  return context.has("KEY") && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && !context.json() &&
         !context.has("yes") && !context.has("revision") && !context.has("etag");
}

Json approve_as_seen(Context& context, store::Connection& database, const std::string& key,
                     const store::Seen& seen) {
  if (!should_ask(context)) return store::apply_verb(database, "approve", key, with_note(context), seen);
  const Json report = store::inspect(database, key);
  const Json& action = report["action"];
  // If it can't be approved there is nothing to ask, and SQL gives the refusal below.
  if (store::is_allowed(action, "approve")) {
    print_for_review(report);
    require_yes("approve it?");
    database = context.connect();  // the old connection may have died meanwhile
  }
  return store::apply_verb(database, "approve", key, with_note(context), store::as_seen(action));
}

store::VerbCall prepare_approve(Context& context) {
  return std::bind_front(approve_as_seen, std::ref(context));
}

void list_selection(const Context& context, store::Connection& database, const Json& rows) {
  if (isatty(STDIN_FILENO) != 0 && !context.json()) print_actions(rows, store::status(database)["now"]);
}

}  // namespace

Dialogue approve_dialogue() {
  return {.prepare = prepare_approve, .preview = list_selection};
}

}  // namespace outbox::cli
