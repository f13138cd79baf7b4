#include "cli/commands/commands.h"

namespace outbox::cli {

std::vector<Command> commands() {
  std::vector<Command> all;
  // For operators.
  all.push_back(init_command());
  all.push_back(run_command());
  all.push_back(web_command());
  all.push_back(dev_command());
  all.push_back(migrate_command());
  all.push_back(check_command());
  all.push_back(drill_command());
  all.push_back(login_create_command());
  all.push_back(token_create_command());
  all.push_back(token_list_command());
  all.push_back(token_revoke_command());
  all.push_back(completion_command());
  all.push_back(manual_command());

  // For agents.
  all.push_back(enqueue_command());
  all.push_back(wait_command());
  all.push_back(mcp_command());
  all.push_back(step_command());
  all.push_back(remember_command());
  all.push_back(recall_command());
  all.push_back(request_key_command());

  // For reviewers.
  all.push_back(status_command());
  all.push_back(list_command());
  all.push_back(show_command());
  for (Command& command : verb_commands()) all.push_back(std::move(command));
  all.push_back(pause_command());
  all.push_back(resume_command());
  all.push_back(log_command());
  all.push_back(runs_command());
  all.push_back(reset_step_command());
  return all;
}

}  // namespace outbox::cli
