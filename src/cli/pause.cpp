// `pause` and its opposite, `resume`.
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "store/actions.h"

namespace outbox::cli {
namespace {

Command switch_command(Command command, decltype(&store::pause) call) {
  command.audience = Audience::reviewers;
  command.options = {{"destination", "NAME", "Only this destination"},
                     {"agent", "NAME", "Only this agent's actions"}};
  command.run = [call](Context& context) {
    store::Connection database = context.connect();
    const Json answer = call(database, context.value("destination"), context.value("agent"));
    if (context.json()) {
      print_json(answer);
      return 0;
    }
    print_line(answer["message"].text());
    for (const Json& pause : answer["paused"].items()) print_line("  " + describe_pause(pause));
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
       .examples = {"outbox pause", "outbox pause --destination charges", "outbox pause --agent billing"}},
      store::pause);
}

Command resume_command() {
  return switch_command({.name = "resume",
                         .summary = "Send again after a pause",
                         .details = "Whatever fell due during the pause leaves at once.",
                         .examples = {"outbox resume", "outbox resume --destination charges"}},
                        store::resume);
}

}  // namespace outbox::cli
