#include "cli/commands/commands.h"
#include "config/config.h"
#include "engine/service.h"

namespace outbox::cli {
namespace {

// A context caches its config and secrets, so each reload starts from a copy of an unused one.
engine::Setup read_setup(Context context) {
  const Config& config = context.config();
  const std::string state_dir = context.value("state-dir").value_or(config.state_dir);
  for (const Destination& destination : config.destinations) {
    for (const auto& secret : destination.secrets) secret->keep_tokens_in(state_dir);
  }
  read_secrets(config);
  std::optional<Notify> notify = config.notify;
  if (const auto url = public_url_option(context); url && notify) notify->url = *url;
  return {.database_url = context.database_url(),
          .state_dir = state_dir,
          .trust_failover = config.trust_failover,
          .destinations = config.destinations,
          .notify = notify,
          .settings = published_settings(config)};
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Send what is due, until stopped",
      .details =
          "Publishes the config's destinations and dispatches their actions. Any number may run: one is "
          "active, "
          "and the others stand by. On SIGTERM or Ctrl-C nothing new leaves, calls in flight finish and are "
          "recorded, and the exit status is 0. On SIGHUP it reloads the config and its secrets, and cuts off "
          "no call; if they are bad, it says why and goes on with the old ones. If OUTBOX_RELOAD_SOCKET "
          "names a path, `outbox reload` can ask for the same there, and learns the outcome.",
      .options = {{.name = "state-dir",
                   .value = "FOLDER",
                   .help = "Use this in place of the config's state_dir"},
                  {"public-url", "URL", "Where digests' links lead, in place of the config's [web]"}},
      .examples = {"outbox run --config /etc/outbox/outbox.toml"},
      .run = [](Context& context) -> int { engine::run_service([&] { return read_setup(context); }); },
  };
}

}  // namespace outbox::cli
