#include "cli/commands.h"
#include "cli/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command approve_command() {
  return verb_command(
      {.name = "approve",
       .summary = "Let an action go now",
       .details = "Ends the review window, or the wait for the next try. The action still waits for its "
                  "not-before time and for the actions that it comes after.",
       .examples = {"outbox approve welcome-client-17", "outbox approve charge-invoice-71 --revision 2"}},
      [](Context&, store::Connection& database, const std::string& key, std::optional<int> revision) {
        return store::approve(database, key, revision);
      });
}

}  // namespace outbox::cli
