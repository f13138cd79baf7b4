#include "cli/format/drill_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "cli/framework/output.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

// For the lists that are long when all is well.
constexpr std::size_t kMostDrillNotes = 20;

void print_findings(const char* heading, const Json& list,
                    const std::function<std::string(const Json&)>& line, std::size_t most = SIZE_MAX) {
  const Json::Array& items = list["items"].items();
  if (items.empty()) return;
  print_line();
  print_line("{} ({}):", heading, list["count"].text());
  const std::size_t shown = std::min(most, items.size());
  for (std::size_t i = 0; i < shown; ++i) print_line("  " + line(items[i]));
  const std::int64_t left_out = list["count"].integer() - static_cast<std::int64_t>(shown);
  if (left_out > 0) print_line("  and {} more", left_out);
}

std::string finding_subject(const Json& item) {
  if (item["key"].is_null()) return "at the receivers:";
  return fmt::format("{} to {}", item["key"].dump(), item["destination"].text());
}

std::string problem_line(const Json& item) {
  return finding_subject(item) + " " + item["problem"].text();
}

std::string repeated_line(const Json& item) {
  if (item["twin"].is_null()) return finding_subject(item) + " has no twin in the first run";
  return fmt::format("{} repeats {}, with {} payload", finding_subject(item), item["twin"].dump(),
                     item["same_payload"].boolean() ? "the same" : "another");
}

std::string same_payload_line(const Json& item) {
  const auto keys = texts_of(item["keys"].items(), &Json::dump);
  const std::int64_t left_out = item["count"].integer() - std::ssize(keys);
  return fmt::format(
      "to {}: {}{}{}", item["destination"].text(), join(keys, ", "),
      left_out > 0 ? fmt::format(" and {} more", left_out) : "",
      item["suspect"].boolean() ? "" : " (at least 20 hours apart, or content keys, so perhaps meant)");
}

std::string drill_warning_line(const Json& item) {
  if (item["key"].is_null()) return item["message"].text();
  return fmt::format("{}: {}", item["destination"].is_null() ? item["key"].dump() : finding_subject(item),
                     item["message"].text());
}

std::string unanswered_line(const Json& item) {
  return fmt::format("{} of {}: {}", item["tool"].is_null() ? "the list of tools" : item["tool"].dump(),
                     item["destination"].text(), item["error"].text());
}

std::string in_production_line(const Json& item) {
  return fmt::format("{}, {} {}{}", finding_subject(item),
                     item["queued"].boolean() ? "queued by" : "a duplicate from", item["agent"].dump(),
                     item["suspect"].boolean() ? ", in both runs" : "");
}

void print_proposals(const Json& proposals) {
  std::string previous;
  for (const Json& item : proposals["items"].items()) {
    const std::string destination = item["destination"].text();
    if (item["toml"].is_null()) {
      print_line();
      print_line("No key template would do for {}{}: {}.",
                 item["tool"].is_null() ? "" : item["tool"].dump() + " of ", destination,
                 item["reason"].text());
    } else if (std::exchange(previous, destination) != destination) {  // one line has all its tools
      print_line();
      print_line("With this line in [destinations.{}], both runs would have had the same keys:", destination);
      print_line("  " + item["toml"].text());
      print_line(
          "A key is spent for ever, so check that new work, such as next week's, differs in these members.");
    }
  }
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

std::string drill_pass(const Json& report) {
  const std::int64_t notes = report["warnings"]["count"].integer() + report["lookalikes"]["count"].integer();
  return fmt::format(
      "PASSED{}: {}.{}", notes > 0 ? ", with warnings" : "",
      report["mode"] == "replay" ? "firing everything again had no effect" : "the second run queued nothing",
      report["in_production"]["count"].integer() > 0
          ? " Check that nothing which production took is the job's."
          : "");
}

std::string why_untested(const Json& report) {
  if (report["mode"] == "replay") return "there was nothing to send. Try a longer --since.";
  if (report["in_production"]["count"].integer() > 0 && report["rounds"].items().size() == 1) {
    return "the job queued nothing on the copy, but PRODUCTION TOOK WORK while it ran, so it was not run "
           "again. "
           "If that work is the job's, it is real: cancel it, and take production's address out of the job.";
  }
  if (report["unanswered"]["count"].integer() > 0) {
    return "the job did not get all that it asked of a wrapped server, so it may not have done its usual "
           "work.";
  }
  return "the job queued nothing and hit no known key. Check that it had work to do, and that it uses "
         "OUTBOX_DATABASE_URL, OUTBOX_URL and OUTBOX_TOKEN, OUTBOX_SMTP_URL, or the outbox command.";
}

std::string why_drill_failed(const Json& report) {
  if (report["in_production"]["suspect"].integer() > 0) {
    return "THE JOB SEEMS TO HAVE REACHED PRODUCTION, which took the same work during both runs. That work "
           "is "
           "real: cancel it, and take production's address out of the job.";
  }
  if (report["mismatches"]["count"].integer() > 0) return "the effects are not as they should be.";
  if (report["lost"]["count"].integer() > 0) {
    return "one key was used for different work, and only the first is sent. A key must hold all that tells "
           "one piece of work from another.";
  }
  const auto held = std::ranges::count_if(report["lookalikes"]["items"].items(),
                                          [](const Json& item) { return item["run"] == 2; });
  if (held > 0 && held == report["repeated"]["count"].integer()) {
    return "the second run reworded what the first had queued. Nothing was sent twice, but each rerun leaves "
           "a "
           "lookalike for a person to cancel. A key, or a key template, would make it a duplicate.";
  }
  return fmt::format("{}. A key must name the work, and be the same on every run.",
                     report["mode"] == "replay" ? "one payload was queued under several keys"
                                                : "the second run queued new actions");
}

std::string drill_conclusion(const Json& report) {
  const Json& verdict = report["verdict"];
  if (verdict == "passed") return drill_pass(report);
  if (verdict == "untested") return "UNTESTED: " + why_untested(report);
  if (verdict == "failed") return "FAILED: " + why_drill_failed(report);
  const Json::Array& runs = report["rounds"].items();
  return fmt::format("JOB FAILED: run {} exited with status {}, so the drill shows nothing.", runs.size(),
                     runs.back()["status"].text());
}

}  // namespace

void print_drill_report(const Json& report) {
  print_line(
      "Copied {} actions of the last {}{}{}.", report["actions"].text(), report["since"].text(),
      report["erased"].integer() > 0 ? fmt::format(" ({} erased: keys only)", report["erased"].text()) : "",
      report["mode"] == "job" ? fmt::format(", and {} older keys", report["older_keys"].text()) : "");
  print_drill_rounds(report);
  print_findings("Queued by the second run", report["repeated"], repeated_line);
  print_findings("Held as lookalikes, until a person decides", report["lookalikes"], [](const Json& item) {
    return fmt::format("{}, of run {}, looks like {}", finding_subject(item), item["run"].text(),
                       item["twin"].dump());
  });
  print_findings("Keys that lose work", report["lost"], problem_line);
  print_findings("Wrong effects", report["mismatches"], problem_line);
  print_findings("The same payload under several keys, in production", report["same_payload"],
                 same_payload_line);
  print_findings("Not sent in the drill", report["unsent"], [](const Json& item) {
    return fmt::format("{} is {}{}{}", finding_subject(item), item["state"].text(),
                       item["reason"].is_null() ? "" : ": ", item["reason"].text());
  });
  print_findings("Reads that production did not answer", report["unanswered"], unanswered_line,
                 kMostDrillNotes);
  print_findings("Warnings", report["warnings"], drill_warning_line, kMostDrillNotes);
  print_findings("Taken by PRODUCTION while the job ran", report["in_production"], in_production_line,
                 report["verdict"] == "passed" ? kMostDrillNotes : SIZE_MAX);
  print_proposals(report["proposals"]);
  print_line();
  print_line(drill_conclusion(report));
}

}  // namespace outbox::cli
