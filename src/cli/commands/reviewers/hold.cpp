#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command hold_command() {
  return verb_command(
      {.name = "hold",
       .summary = "Postpone an action, or make it wait for approval",
       .details = "With neither option, the action waits until someone approves it.",
       .options = {{"until", "TIME", "A time with a zone"}, {"for", "DURATION", "Counted from now"}},
       .examples = {"outbox hold welcome-client-17", "outbox hold welcome-client-17 --for 2h",
                    "outbox hold welcome-client-17 --until 2030-07-24T09:00+02:00"}},
      [](Context& context, store::Connection& database, const std::string& key, const store::Seen& seen) {
        const auto length = context.duration("for");
        if (!length) return store::hold(database, key, context.value("until"), seen);
        if (context.has("until")) throw Error(Failure::bad_input, "give --until or --for, not both");
        return store::hold_for(database, key, *length, seen);
      });
}

}  // namespace outbox::cli
