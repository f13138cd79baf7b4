// Every command. The help lists them in the order of commands().
#pragma once

#include <vector>

#include "cli/framework/command.h"
#include "store/logins.h"

namespace outbox::cli {

std::vector<Command> commands();

// For operators.
Command setup_command();
std::vector<Command> secret_commands();
// Throws if --config names another file than the one that the services read.
void require_services_config(const Context& context);
Command init_command();
Command run_command();
Command reload_command();
Command web_command();
// The option --public-url of `web` and `run`, checked.
std::optional<std::string> public_url_option(const Context& context);
Command dev_command();
Command migrate_command();
Command check_command();
Command drill_command();
Command bounce_command();
Command login_create_command();
// Says on standard error if its URL didn't work.
void warn_of_login(const store::Login& login);
Command token_create_command();
Command token_list_command();
Command token_revoke_command();
Command completion_command();
Command manual_command();

// For agents.
Command enqueue_command();
Command sendmail_command();
Command wait_command();
Command mcp_command();
Command step_command();
Command remember_command();
Command recall_command();
Command request_key_command();

// For reviewers.
Command status_command();
Command list_command();
Command show_command();
std::vector<Command> verb_commands();
Command pause_command();
Command resume_command();
std::vector<Command> suppressed_commands();
Command log_command();
Command runs_command();
Command reset_step_command();

}  // namespace outbox::cli
