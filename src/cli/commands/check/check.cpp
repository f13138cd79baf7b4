#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/check/checks.h"
#include "cli/commands/commands.h"
#include "cli/framework/output.h"

namespace outbox::cli {
namespace {

std::string_view verdict_word(Finding::Verdict verdict) {
  if (verdict == Finding::Verdict::ok) return "ok";
  return verdict == Finding::Verdict::warning ? "warning" : "failed";
}

Json findings_as_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back(Json::object({{"check", finding.check},
                                 {"verdict", verdict_word(finding.verdict)},
                                 {"message", finding.message},
                                 {"mend", finding.remedy.empty() ? Json() : Json(finding.remedy)}}));
  }
  return list;
}

void print_findings(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    print_line(fmt::format("{:<8} {}: {}", verdict_word(finding.verdict), finding.check, finding.message));
    if (!finding.remedy.empty()) print_line(fmt::format("{:<8} {}", "", finding.remedy));
  }
}

int run_check(Context& context) {
  const std::vector<Finding> findings = run_checks(context);
  int status = 0;
  for (const Finding& finding : findings) {
    if (finding.verdict != Finding::Verdict::failed) continue;
    const Failure failure = finding.failure == Failure::bad_input ? Failure::bad_input : Failure::failed;
    status = std::max(status, static_cast<int>(failure));
  }
  if (context.json()) {
    print_json(Json::object({{"ok", status == 0}, {"findings", findings_as_json(findings)}}));
  } else {
    print_findings(findings);
  }
  return status;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Check the config, the secrets, the database and each destination, sending nothing",
          .details =
              "Each warning or failure says how to mend it. The exit status is 0 if nothing failed, 2 "
              "if the config or a secret is bad, and 1 for any other failure.",
          .examples = {"outbox check", "outbox check --config new.toml --json"},
          .run = run_check};
}

}  // namespace outbox::cli
