#include "cli/verb.h"

#include <limits>

#include "cli/describe.h"

namespace outbox::cli {

Command verb_command(Command command, Verb verb) {
  command.audience = Audience::reviewers;
  command.arguments.insert(command.arguments.begin(), {"KEY", "The action's key"});
  command.run = [verb = std::move(verb)](Context& context) {
    store::Connection database = context.connect();
    print_receipt(context, verb(context, database, context.required("KEY")));
    return 0;
  };
  return command;
}

Option revision_option() {
  return {"revision", "N", "Refuse, with status 3, unless the action is still at this revision"};
}

std::optional<int> given_revision(const Context& context) {
  return context.integer("revision", 1, std::numeric_limits<int>::max());
}

}  // namespace outbox::cli
