#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "store/actions.h"

namespace outbox::cli {

Command requeue_command() {
  return verb_command({.name = "requeue",
                       .summary = "Queue a failed, cancelled or expired action again",
                       .details = "It gets a fresh review window, under today's approval rules.",
                       .examples = {"outbox requeue welcome-client-17"}},
                      [](Context&, store::Connection& database, const std::string& key,
                         const store::Seen& seen) { return store::requeue(database, key, seen); });
}

}  // namespace outbox::cli
