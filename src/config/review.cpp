// Who reviews a destination's actions, and from when: `reviewers`, `approvals` and `window_starts`.

#include <algorithm>
#include <set>

#include "config/readers.h"

namespace outbox::config {
namespace {

constexpr int kMostApprovals = 10;

}  // namespace

void read_review(const Settings& settings, Destination& destination) {
  const std::int64_t approvals = settings.integer("approvals", 1, kMostApprovals).value_or(1);
  if (approvals > 1) destination.guards.set("approvals", approvals);
  if (settings.choice("window_starts", {"queued", "notified"}) == "notified") {
    destination.guards.set("window_starts", "notified");
  }

  const std::vector<std::string> names = settings.texts("reviewers");
  if (settings.value("reviewers").is_null()) return;
  if (names.empty() || std::ranges::any_of(names, [](const std::string& name) {
        return name.empty() || name == "*" || name == "(link)";
      })) {
    settings.fail("reviewers", "must list names of logins or tokens: leave it out to allow every reviewer");
  }
  if (const std::set<std::string> different(names.begin(), names.end()); std::ssize(different) < approvals) {
    settings.fail("approvals", "is {}, but reviewers names only {}, so nothing could be approved", approvals,
                  different.size());
  }
  destination.guards.set("reviewers", settings.value("reviewers"));
}

}  // namespace outbox::config
