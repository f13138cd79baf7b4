// Brings the database and the journal into agreement, before any sending: what the database has forgotten is
// written back, and passes that their dispatcher never reported on get an outcome. A pass counts as
// unused only if the journal proves it. Running it again, or after a crash in the middle, is harmless.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/gate_committer.h"
#include "engine/journal.h"
#include "engine/journal_format.h"
#include "engine/leader_loop.h"
#include "engine/watchdog.h"

namespace outbox::engine {

class Recovery {
 public:
  Recovery(store::Connection& connection, Journal& journal, GateCommitter& committer, Schedulers& schedulers,
           Watchdog& watchdog)
      : connection_(connection),
        journal_(journal),
        committer_(committer),
        schedulers_(schedulers),
        watchdog_(watchdog) {}

  // Without a lease it only adds what the journal knows, and presumes nothing.
  void run(std::optional<store::LeaderLease> lease);

 private:
  struct Unsettled {
    std::string name;
    bool abandoned = false;
    SegmentContent content;
  };

  bool went_back_in_time(const store::Identity& identity);
  void write_back_history();
  void report_orphans(std::optional<store::Epoch> epoch);
  std::unordered_map<std::string, Outcome> outcomes_in_history(
      const std::unordered_set<std::string>& tickets);
  void report(store::Orphan orphan, std::optional<Outcome> known, bool unused);

  store::Connection& connection_;
  Journal& journal_;
  GateCommitter& committer_;
  Schedulers& schedulers_;
  Watchdog& watchdog_;
  std::vector<Unsettled> unsettled_;
};

}  // namespace outbox::engine
