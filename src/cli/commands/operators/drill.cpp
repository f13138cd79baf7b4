#include "drill/drill.h"

#include <cstdlib>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/format/drill_report.h"
#include "cli/framework/output.h"
#include "config/config.h"
#include "os/clock.h"
#include "os/process.h"

namespace outbox::cli {
namespace {

constexpr Duration kDrillProgressGap = 3s;

void refuse_url_from_command(Context& context) {
  const char* variable = std::getenv("OUTBOX_DATABASE_URL");
  if (context.has("database") || (variable != nullptr && *variable != '\0') || !context.config_path()) return;
  // A command's identity is its words as a JSON array, and asking for it runs nothing.
  const auto& url = context.config().database_url;
  if (url && url->identity().starts_with('[')) {
    throw BadInput(
        "the config's database url comes from a command, and the drill runs none: pass --database "
        "URL or set OUTBOX_DATABASE_URL");
  }
}

drill::DrillPlan drill_plan(Context& context) {
  drill::DrillPlan plan{.program = std::filesystem::read_symlink("/proc/self/exe"),
                        .since = context.duration("since").value_or(24h),
                        .job = context.values("CMD"),
                        .agent = context.value("agent"),
                        .smtp = {.certificate = context.value("smtp-certificate").value_or(""),
                                 .key = context.value("smtp-key").value_or("")}};
  if (plan.smtp.certificate.empty() != plan.smtp.key.empty()) {
    throw BadInput("--smtp-certificate and --smtp-key go together");
  }
  if (plan.since <= 0ms) throw BadInput("--since must be longer than 0s");
  if (plan.job.empty()) {
    if (plan.agent) throw BadInput("--agent goes only with -- CMD");
  } else if (const std::string& name = plan.job.front();
             name.find('/') == std::string::npos ? !os::find_program(name) : !os::is_program(name)) {
    throw BadInput("can't run \"{}\": there is no such program, or it isn't executable", name);
  }
  refuse_url_from_command(context);
  plan.production_url = context.database_url();
  plan.progress = [told = os::BootClock::now()](const std::string& doing) mutable {
    if (os::BootClock::now() - told < kDrillProgressGap) return;
    told = os::BootClock::now();
    print_notice(doing);
  };
  return plan;
}

int run_drill_command(Context& context) {
  const drill::DrillPlan plan = drill_plan(context);
  store::Connection production = context.connect();
  os::Signals signals({SIGINT, SIGTERM, SIGHUP});
  const Json report = drill::run_drill(std::move(production), plan, signals);
  context.json() ? print_json(report) : print_drill_report(report);
  return report["verdict"] == "passed" ? 0 : static_cast<int>(Failure::failed);
}

}  // namespace

Command drill_command() {
  return {
      .name = "drill",
      .summary = "Show on a private copy that running twice sends nothing twice",
      .details =
          "Copies the period's actions into a private PostgreSQL with local receivers, sends them, fires "
          "them all again and compares the effects. With a program, it runs that twice against the copy "
          "instead, names whatever the second run queues and each key that loses work, and proposes key "
          "templates. It needs a reviewer's login, and sends nothing to a real destination. The program's "
          "reads of a wrapped MCP server are real, and so is whatever it does outside Outbox. Exits 0 only "
          "for a pass.",
      .arguments =
          {{.name = "CMD",
            .help = "Your job, which gets OUTBOX_DATABASE_URL, OUTBOX_URL, OUTBOX_TOKEN and OUTBOX_SMTP_URL",
            .required = false,
            .program = true}},
      .options = {{"since", "DURATION", "The period to copy (default 24h)"},
                  {"agent", "NAME", "The job owns only this agent's actions (default: every agent's)"},
                  {"smtp-certificate", "FILE", "Lets the copy offer STARTTLS, for a job that insists on it"},
                  {"smtp-key", "FILE", "That certificate's key"}},
      .examples = {"outbox drill", "outbox drill --since 7d --json", "outbox drill -- ./weekly-digest.sh"},
      .run = run_drill_command};
}

}  // namespace outbox::cli
