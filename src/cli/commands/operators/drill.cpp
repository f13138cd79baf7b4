#include "drill/drill.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <functional>

#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "config/config.h"
#include "core/text.h"
#include "os/clock.h"
#include "os/process.h"

namespace outbox::cli {
namespace {

void print_findings(const char* heading, const Json& list,
                    const std::function<std::string(const Json&)>& line) {
  if (list["items"].items().empty()) return;
  print_line();
  print_line("{} ({}):", heading, list["count"].text());
  for (const Json& item : list["items"].items()) print_line("  " + line(item));
  const std::int64_t left_out = list["count"].integer() - std::ssize(list["items"].items());
  if (left_out > 0) print_line("  and {} more", left_out);
}

std::string finding_subject(const Json& item) {
  if (item["key"].is_null()) return "at the receivers:";
  return fmt::format("{} to {}", item["key"].dump(), item["destination"].text());
}

std::string repeated_line(const Json& item) {
  if (item["twin"].is_null()) return finding_subject(item) + " has no twin in the first run";
  return fmt::format("{} repeats {}, with {} payload", finding_subject(item), item["twin"].dump(),
                     item["same_payload"].boolean() ? "the same" : "another");
}

std::string same_payload_line(const Json& item) {
  const auto keys = texts_of(item["keys"].items(), &Json::dump);
  const std::int64_t left_out = item["count"].integer() - std::ssize(keys);
  return fmt::format("to {}: {}{}{}", item["destination"].text(), join(keys, ", "),
                     left_out > 0 ? fmt::format(" and {} more", left_out) : "",
                     item["suspect"].boolean() ? "" : " (at least 20 hours apart, so perhaps meant)");
}

void print_drill_rounds(const Json& report) {
  const Json::Array& rounds = report["rounds"].items();
  if (report["mode"] == "replay") {
    print_line("Sent once:    {} effects", rounds.at(0)["effects"].text());
    print_line("Fired again:  {} effects, {} skipped as duplicates", rounds.at(1)["effects"].text(),
               rounds.at(1)["duplicates"].text());
    return;
  }
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    const Json& run = rounds[i];
    print_line("Run {}:  {} queued, {} effects, {} skipped as duplicates, {} steps skipped, exit status {}",
               i + 1, run["queued"].text(), run["effects"].text(), run["duplicates"].text(),
               run["steps_skipped"].text(), run["status"].text());
  }
}

std::string drill_conclusion(const Json& report) {
  const bool replay = report["mode"] == "replay";
  const Json& verdict = report["verdict"];
  if (verdict == "passed") {
    return replay ? "PASSED: firing everything again had no effect."
                  : "PASSED: the second run queued nothing.";
  }
  if (verdict == "untested") {
    return replay
               ? "UNTESTED: there was nothing to send. Try a longer --since."
               : "UNTESTED: the job queued nothing and hit no known key. Check that it had work to do, and "
                 "that it uses OUTBOX_DATABASE_URL, or OUTBOX_URL and OUTBOX_TOKEN.";
  }
  if (verdict == "job_failed") {
    const Json::Array& runs = report["rounds"].items();
    return fmt::format("JOB FAILED: run {} exited with status {}, so the drill shows nothing.", runs.size(),
                       runs.back()["status"].text());
  }
  if (report["mismatches"]["count"].integer() > 0) return "FAILED: the effects are not as they should be.";
  return fmt::format(
      "FAILED: {}. A key must name the work, and be the same on every run.",
      replay ? "one payload was queued under several keys" : "the second run queued new actions");
}

void print_drill_report(const Json& report) {
  print_line(
      "Copied {} actions of the last {}{}{}.", report["actions"].text(), report["since"].text(),
      report["erased"].integer() > 0 ? fmt::format(" ({} erased: keys only)", report["erased"].text()) : "",
      report["mode"] == "job" ? fmt::format(", and {} older keys", report["older_keys"].text()) : "");
  print_drill_rounds(report);
  print_findings("Queued by the second run", report["repeated"], repeated_line);
  print_findings("Wrong effects", report["mismatches"],
                 [](const Json& item) { return finding_subject(item) + " " + item["problem"].text(); });
  print_findings("The same payload under several keys, in production", report["same_payload"],
                 same_payload_line);
  print_findings("Not sent in the drill", report["unsent"], [](const Json& item) {
    return fmt::format("{} is {}{}{}", finding_subject(item), item["state"].text(),
                       item["reason"].is_null() ? "" : ": ", item["reason"].text());
  });
  print_line();
  print_line(drill_conclusion(report));
}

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
                        .agent = context.value("agent")};
  if (plan.since <= 0ms) throw BadInput("--since must be longer than 0s");
  if (plan.job.empty()) {
    if (plan.agent) throw BadInput("--agent goes only with -- CMD");
  } else if (const std::string& name = plan.job.front();
             name.find('/') == std::string::npos ? !os::find_program(name) : !os::is_program(name)) {
    throw BadInput("can't run \"{}\": there is no such program", name);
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
          "them "
          "all again and compares the effects. With a program, it runs that twice against the copy instead, "
          "and "
          "names whatever the second run queues. It only reads production, with a reviewer's login, and "
          "contacts no real destination; what the program does outside Outbox is real. Exits 0 only for a "
          "pass.",
      .arguments = {{.name = "CMD",
                     .help = "Your job, which gets OUTBOX_DATABASE_URL, OUTBOX_URL and OUTBOX_TOKEN",
                     .required = false,
                     .program = true}},
      .options = {{"since", "DURATION", "The period to copy (default 24h)"},
                  {"agent", "NAME", "The job owns only this agent's actions (default: every agent's)"}},
      .examples = {"outbox drill", "outbox drill --since 7d --json", "outbox drill -- ./weekly-digest.sh"},
      .run = run_drill_command};
}

}  // namespace outbox::cli
