#include "cli/commands/operators/drill_report.h"

#include <fmt/core.h>

#include <functional>

#include "cli/framework/output.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

void print_findings(const char* heading, const Json& list,
                    const std::function<std::string(const Json&)>& line) {
  if (list["items"].items().empty()) return;
  print_line();
  print_line(fmt::format("{} ({}):", heading, list["count"].text()));
  for (const Json& item : list["items"].items()) print_line("  " + line(item));
  const std::int64_t left_out = list["count"].integer() - std::ssize(list["items"].items());
  if (left_out > 0) print_line(fmt::format("  and {} more", left_out));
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
  std::vector<std::string> keys;
  for (const Json& key : item["keys"].items()) keys.push_back(key.dump());
  const std::int64_t left_out = item["count"].integer() - std::ssize(keys);
  return fmt::format("to {}: {}{}{}", item["destination"].text(), join(keys, ", "),
                     left_out > 0 ? fmt::format(" and {} more", left_out) : "",
                     item["suspect"].boolean() ? "" : " (at least 20 hours apart, so perhaps meant)");
}

void print_drill_rounds(const Json& report) {
  const Json::Array& rounds = report["rounds"].items();
  if (report["mode"] == "replay") {
    print_line(fmt::format("Sent once:    {} effects", rounds.at(0)["effects"].text()));
    print_line(fmt::format("Fired again:  {} effects, {} skipped as duplicates",
                           rounds.at(1)["effects"].text(), rounds.at(1)["duplicates"].text()));
    return;
  }
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    const Json& run = rounds[i];
    print_line(fmt::format(
        "Run {}:  {} queued, {} effects, {} skipped as duplicates, {} steps skipped, exit status {}", i + 1,
        run["queued"].text(), run["effects"].text(), run["duplicates"].text(), run["steps_skipped"].text(),
        run["status"].text()));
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

}  // namespace

void print_drill_report(const Json& report) {
  print_line(fmt::format(
      "Copied {} actions of the last {}{}{}.", report["actions"].text(), report["since"].text(),
      report["erased"].integer() > 0 ? fmt::format(" ({} erased: keys only)", report["erased"].text()) : "",
      report["mode"] == "job" ? fmt::format(", and {} older keys", report["older_keys"].text()) : ""));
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

}  // namespace outbox::cli
