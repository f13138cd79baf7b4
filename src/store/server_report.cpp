#include "store/server_report.h"

#include "core/text.h"

namespace outbox::store {

ServerReport read_report(std::string_view text) {
  constexpr std::size_t kCodeLength = 5;
  constexpr std::string_view kAfterSeverity = ":  ";
  constexpr std::string_view kAfterCode = ": ";
  constexpr std::string_view kHint = "HINT:  ";
  constexpr std::string_view kLocation = "LOCATION:  ";

  // "ERROR:  40P01: deadlock detected"
  std::string_view first = text.substr(0, text.find('\n'));
  ServerReport report;
  if (const std::size_t label = first.find(kAfterSeverity); label != std::string_view::npos) {
    first.remove_prefix(label + kAfterSeverity.size());
    if (first.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == kCodeLength &&
        first.substr(kCodeLength).starts_with(kAfterCode)) {
      report.sqlstate = first.substr(0, kCodeLength);
      first.remove_prefix(kCodeLength + kAfterCode.size());
    }
  }
  report.message = first;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with(kHint)) report.message.append(". ").append(line.substr(kHint.size()));
    // "LOCATION:  DeadLockReport, deadlock.c:1138" comes last, so no quoted data can stand in for it.
    if (line.starts_with(kLocation)) {
      line.remove_prefix(kLocation.size());
      report.routine = line.substr(0, line.find(','));
    }
  }
  return report;
}

}  // namespace outbox::store
