#include "cli/commands/commands.h"

namespace outbox::cli {

std::vector<Command> commands() {
  std::vector<Command> all;
  const auto add = [&](Audience audience, std::vector<Command> group) {
    for (Command& command : group) all.emplace_back(std::move(command)).audience = audience;
  };
  add(Audience::operators, {setup_command()});
  add(Audience::operators, secret_commands());
  add(Audience::operators,
      {init_command(), run_command(), reload_command(), web_command(), dev_command(), migrate_command(),
       check_command(), drill_command(), bounce_command(), login_create_command(), token_create_command(),
       token_list_command(), token_revoke_command(), completion_command(), manual_command()});
  add(Audience::agents, {enqueue_command(), sendmail_command(), wait_command(), mcp_command(), step_command(),
                         remember_command(), recall_command(), request_key_command()});
  add(Audience::reviewers, {status_command(), list_command(), show_command()});
  add(Audience::reviewers, verb_commands());
  add(Audience::reviewers,
      {pause_command(), resume_command(), log_command(), runs_command(), reset_step_command()});
  add(Audience::reviewers, suppressed_commands());
  return all;
}

}  // namespace outbox::cli
