// Brings the database and the journal into agreement, before any sending: what the database has forgotten is
// written back, and passes that their dispatcher never reported on get an outcome.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/clerk.h"
#include "engine/journal.h"
#include "engine/journal_format.h"
#include "engine/pulse.h"
#include "engine/term.h"

namespace outbox::engine {

class Recovery {
 public:
  Recovery(store::Connection& connection, Journal& journal, Clerk& clerk, Lanes& lanes, Pulse& pulse)
      : connection_(connection), journal_(journal), clerk_(clerk), lanes_(lanes), pulse_(pulse) {}

  // Without a tenure it only adds what the journal knows, and presumes nothing.
  void run(std::optional<store::Tenure> tenure);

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
  Clerk& clerk_;
  Lanes& lanes_;
  Pulse& pulse_;
  std::vector<Unsettled> unsettled_;
};

}  // namespace outbox::engine
