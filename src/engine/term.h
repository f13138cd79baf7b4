// One spell as the active dispatcher: one connection and one epoch. It surveys, reads what is due, and
// drives the gate.
#pragma once

#include <map>
#include <string>

#include "core/notify.h"
#include "engine/clerk.h"
#include "engine/clock_watch.h"
#include "engine/lane.h"
#include "engine/lookup_watch.h"
#include "os/clock.h"
#include "store/dispatch.h"

namespace outbox::engine {

using Lanes = std::map<std::string, Lane>;

// Tells each lane which of its actions are done.
void hand_back(const Round& round, Lanes& lanes);

class Term {
 public:
  Term(store::Connection& connection, store::Tenure tenure, Lanes& lanes, Clerk& clerk, Journal& journal,
       ClockWatch& clock, const std::optional<Notify>& notify)
      : connection_(connection),
        tenure_(tenure),
        lanes_(lanes),
        clerk_(clerk),
        journal_(journal),
        clock_(clock),
        notify_(notify) {}

  // Does what can be done now. Returns false once another dispatcher has taken over.
  bool advance(bool take_new_work);

  // How long the caller may wait for the desk or the connection before the next advance().
  Duration patience() const;

 private:
  bool work(bool take_new_work);
  bool survey();
  void take_stock();
  void release_memory();
  bool read_latest_lane();
  bool read_due();
  void add_test_case(const Destination& destination, std::vector<store::DueAction>& due);
  void publish_health();

  store::Connection& connection_;
  store::Tenure tenure_;
  Lanes& lanes_;
  Clerk& clerk_;
  Journal& journal_;
  ClockWatch& clock_;
  const std::optional<Notify>& notify_;

  LookupWatch lookup_watch_;
  os::Instant next_stock_;
  os::Instant next_survey_;
  Duration survey_gap_{};
  bool resting_ = false;
  bool stirred_ = false;  // new work has turned up since the last survey, perhaps with nothing to arm
  std::string latest_lane_;
  std::size_t bytes_read_ = 0;
  std::map<std::string, std::string> published_problems_;
};

}  // namespace outbox::engine
