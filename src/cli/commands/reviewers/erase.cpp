#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command erase_command() {
  return verb_command(
      {.name = "erase",
       .summary = "Blank a finished action's payloads, replies and notes",
       .details = "This can't be undone. The key stays spent, and the log keeps who did what.",
       .examples = {"outbox erase welcome-client-17", "outbox erase --run import-7 --yes"}},
      [](Context&, store::Connection& database, const std::string& key, const store::Seen& seen) {
        return store::erase(database, key, seen);
      });
}

}  // namespace outbox::cli
