#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "engine/reload_socket.h"

namespace outbox::cli {
namespace {

constexpr const char* kServiceReloadSocket = "/run/outbox/reload";
// systemd gives a reload 90 seconds, and then kills the command with no word of why.
constexpr Duration kReloadPatience = 80s;

int run_reload(Context& context) {
  const auto path = context.option_or_variable("socket", engine::kReloadSocketVariable);
  engine::request_reload(path.value_or(kServiceReloadSocket), kReloadPatience);
  context.json() ? print_json(Json::object({{"reloaded", true}})) : print_line("The new config is in force.");
  return 0;
}

}  // namespace

Command reload_command() {
  return {.name = "reload",
          .summary = "Have the running dispatcher read its config and secrets again",
          .details =
              "Waits for the outcome. If the dispatcher refuses them, this prints its reason and fails, and "
              "the dispatcher goes on with the old ones. `systemctl reload outbox` runs this command. It "
              "needs root or the dispatcher's user, and neither a config nor a database.",
          .options = {{.name = "socket",
                       .value = "PATH",
                       .help = fmt::format("The dispatcher's {} (default {})", engine::kReloadSocketVariable,
                                           kServiceReloadSocket)}},
          .examples = {"outbox reload"},
          .run = run_reload};
}

}  // namespace outbox::cli
