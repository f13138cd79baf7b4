#include "cli/commands.h"
#include "config/config.h"
#include "engine/service.h"

namespace outbox::cli {

Command run_command() {
  return {
      .name = "run",
      .audience = Audience::operators,
      .summary = "Send what is due, until stopped",
      .details =
          "Publishes the config's destinations and dispatches their actions. Any number may run: one is "
          "active, "
          "and the others stand by. On SIGTERM or Ctrl-C nothing new leaves, calls in flight finish and are "
          "recorded, and the exit status is 0.",
      .options = {{.name = "state-dir",
                   .value = "FOLDER",
                   .help = "Use this in place of the config's state_dir"}},
      .examples = {"outbox run --config /etc/outbox/outbox.toml"},
      .run = [](Context& context) -> int {
        const Config& config = context.config();
        read_secrets(config);
        engine::run_service({.database_url = context.database_url(),
                             .state_dir = context.value("state-dir").value_or(config.state_dir),
                             .trust_failover = config.trust_failover,
                             .destinations = config.destinations,
                             .notify = config.notify});
      },
  };
}

}  // namespace outbox::cli
