#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/logins.h"

namespace outbox::cli {
namespace {

int run_login_create(Context& context) {
  const std::string& name = context.required("NAME");
  const std::string role = ascii_lower(context.required("role"));
  store::Connection connection = context.connect();
  const store::Login login = store::create_login(connection, context.database_url(), name, role);
  const std::string& url = login.url;
  context.json() ? print_json(Json::object({{"name", name}, {"role", role}, {"url", url}})) : print_line(url);
  warn_of_login(login);
  return 0;
}

}  // namespace

void warn_of_login(const store::Login& login) {
  if (login.problem.empty()) return;
  print_notice(
      "the login {} is made, but its URL doesn't work from here. See that the server's listen_addresses and "
      "pg_hba.conf admit a password from where it will be used: {}",
      login.name, login.problem);
}

Command login_create_command() {
  return {.name = "login create",
          .summary = "Create a database login with one role, and print its URL",
          .details =
              "Run it as the database's owner. The URL holds a random password and is shown only "
              "this once. Nothing else is printed, so the output can go straight into a file. The URL is "
              "tried first, and standard error says so if it doesn't work from here.",
          .arguments = {{.name = "NAME", .help = "The login's name, which the log shows as the actor"}},
          .options = {{.name = "role",
                       .value = "ROLE",
                       .help = "agent, reviewer, dispatcher, web or bounces",
                       .required = true}},
          .examples = {"outbox login create billing --role agent",
                       "(umask 077; outbox login create sender --role dispatcher > database-url)"},
          .run = run_login_create};
}

}  // namespace outbox::cli
