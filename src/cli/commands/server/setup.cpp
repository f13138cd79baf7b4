#include <unistd.h>

#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/commands/reviewers/verb.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "setup/plan.h"
#include "setup/secrets.h"

namespace outbox::cli {
namespace {

void print_welcome(const setup::Plan& plan) {
  const setup::Welcome& welcome = plan.welcome();
  const std::string as_owner = plan.is_local() ? "" : " --database -";
  print_line("Outbox is running.");
  if (welcome.sign_in_link) {
    print_lines("\nThis link signs you in to the review page. Keep it, since it is shown only now:");
    print_line("  " + *welcome.sign_in_link);
  } else {
    print_lines(
        fmt::format("\nThe review page is at {}. For a new token to sign in with:", welcome.page_url));
    print_line("  sudo outbox token create NAME --role reviewer{}", as_owner);
  }
  if (welcome.agent) {
    print_lines("\nThis is your agent's OUTBOX_DATABASE_URL. It too is shown only now:");
    print_line("  " + welcome.agent->url);
  } else {
    print_lines("\nAgents keep their URLs and tokens. For a new URL:");
    print_line("  sudo outbox login create NAME --role agent{}", as_owner);
  }
  print_lines("\nAn application's own login can queue after `GRANT outbox_agent TO NAME`.");
  if (!plan.config().destinations.empty()) return;
  print_lines(
      fmt::format("\nNext, describe a destination in {}, and then:\n"
                  "  sudo outbox secret set NAME   # for each {{ credential = \"NAME\" }} in it\n"
                  "  sudo systemctl reload outbox\n"
                  "  sudo outbox check",
                  setup::kConfigFile));
}

void print_setup_json(const setup::Plan& plan, bool applied) {
  const setup::Welcome& welcome = plan.welcome();
  const std::vector<std::string> steps = texts_of(plan.steps(), &setup::Step::text);
  print_json(Json::object({{"plan", Json::array({steps.begin(), steps.end()})},
                           {"applied", applied},
                           {"page_url", welcome.page_url},
                           {"sign_in_link", welcome.sign_in_link},
                           {"agent_url", welcome.agent ? Json(welcome.agent->url) : Json()}}));
}

void announce_plan(const Context& context, const setup::Plan& plan) {
  const bool asks = !plan.steps().empty() && !context.has("yes") && !context.has("dry-run");
  if (!context.json()) {
    print_line(plan.steps().empty() ? "There is nothing to change." : "This is what setup does:");
    for (const setup::Step& step : plan.steps()) print_line("  - {}.", step.text);
  } else if (asks) {
    for (const setup::Step& step : plan.steps()) print_notice(step.text);
  }
  if (!asks) return;
  if (isatty(STDIN_FILENO) == 0) throw BadInput("nothing was changed: add --yes, or run it in a terminal");
  require_yes("go on?");
}

void run_steps(const setup::Plan& plan) {
  const os::Descriptor lock = setup::lock_config_folder();
  for (const setup::Step& step : plan.steps()) {
    try {
      step.run();
    } catch (const Error&) {
      print_notice("stopped at \"{}\". Mend what follows, and run setup again: it goes on from there",
                   step.text);
      throw;
    }
  }
}

int run_setup(Context& context) {
  setup::require_root_and_systemd("setup");
  require_services_config(context);
  const bool names_owner = context.option_or_variable("database", "OUTBOX_DATABASE_URL").has_value();
  const setup::Plan plan(names_owner ? std::optional(context.database_url()) : std::nullopt,
                         context.sender_kinds(), [](const std::string& progress) { print_notice(progress); });
  announce_plan(context, plan);
  const bool applies = !context.has("dry-run");
  if (applies) {
    run_steps(plan);
    // The step that makes these has waited, and nothing may now keep them from being shown.
    if (!plan.welcome().sign_in_link && !plan.welcome().agent) plan.wait_until_working();
  }
  if (context.json()) {
    print_setup_json(plan, applies);
  } else if (applies) {
    print_line();
    print_welcome(plan);
  }
  if (const auto& agent = plan.welcome().agent) warn_of_login(*agent);
  return 0;
}

}  // namespace

void require_services_config(const Context& context) {
  const auto named = context.named_config_path();
  if (!named ||
      std::filesystem::weakly_canonical(*named) == std::filesystem::weakly_canonical(setup::kConfigFile))
    return;
  throw BadInput("the services read {}, and not {}: leave out --config and OUTBOX_CONFIG", setup::kConfigFile,
                 *named);
}

Command setup_command() {
  return {
      .name = "setup",
      .summary = "Set up the database and the services on this machine, or upgrade them",
      .details =
          "Run it as root. It says what it will do, and asks. Then it makes the database, the schema and "
          "each service's login, starts the services, and prints a sign-in link and an agent's URL. It "
          "uses this machine's PostgreSQL unless --database gives the URL of a database's owner, which is "
          "never stored; `--database -` asks for it. Run it again after a failure or an upgrade: it changes "
          "only what is missing or out of date.",
      .options = {{.name = "yes", .help = "Don't ask", .letter = 'y'},
                  {"dry-run", "", "Only say what it would do"}},
      .examples = {"outbox setup", "outbox setup --database -", "outbox setup --yes --json"},
      .run = run_setup};
}

}  // namespace outbox::cli
