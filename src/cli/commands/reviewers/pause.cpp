// `pause` and its opposite, `resume`.
#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "store/actions.h"

namespace outbox::cli {
namespace {

Command switch_command(Command command, Json (*call)(Context&, store::Connection&)) {
  command.options.insert(command.options.begin(), {{"destination", "NAME", "Only this destination"},
                                                   {"agent", "NAME", "Only this agent's actions"}});
  command.run = [call](Context& context) {
    store::Connection database = context.connect();
    const Json answer = call(context, database);
    context.json() ? print_json(answer) : print_line(answer["message"].text());
    return 0;
  };
  return command;
}

}  // namespace

Command pause_command() {
  return switch_command(
      {.name = "pause",
       .summary = "Stop sending: everything, a destination or an agent",
       .details = "Once this returns, no further call starts. Agents can still queue, and review windows "
                  "keep running.",
       .options = {{"reason", "TEXT", "Why, for whoever finds it paused"}},
       .examples = {"outbox pause --reason 'wrong prices'", "outbox pause --destination charges",
                    "outbox pause --agent billing"}},
      [](Context& context, store::Connection& database) {
        return store::pause(database, context.value("destination"), context.value("agent"),
                            context.value("reason"));
      });
}

Command resume_command() {
  return switch_command(
      {.name = "resume",
       .summary = "Send again after a pause",
       .details = "Whatever fell due during the pause leaves at once. It lifts every pause within its "
                  "options, whoever set it, unless --pause names one.",
       .options =
           {{"pause", "ID",
             "Only the pause with this id in `outbox status`. Status 3 if it was lifted or set again"}},
       .examples = {"outbox resume", "outbox resume --destination charges"}},
      [](Context& context, store::Connection& database) {
        return store::resume(database, context.value("destination"), context.value("agent"),
                             context.value("pause"));
      });
}

}  // namespace outbox::cli
