#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "store/reports.h"

namespace outbox::cli {

Command show_command() {
  return {
      .name = "show",
      .summary = "Show one action with its revisions, attempts and history",
      .arguments = {{"KEY", "The action's key"}},
      .examples = {"outbox show welcome-client-17",
                   "outbox show welcome-client-17 --json | jq .action.payload"},
      .run =
          [](Context& context) {
            store::Connection database = context.connect();
            const Json report = store::inspect(database, context.required("KEY"));
            context.json() ? print_json(report) : print_inspection(report);
            return 0;
          },
  };
}

}  // namespace outbox::cli
