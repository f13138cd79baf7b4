// Reads the log, and then what is added to it.
//
// An event's id is drawn before its transaction commits, so "ids above the last one seen" would miss
// events. The reader's place is a snapshot instead: new is whatever that snapshot couldn't see. It holds
// nothing open in the database, so it carries on over a new connection.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/actions.h"

namespace outbox::store {

struct EventFilter {
  OptionalText key;
  OptionalText actor;
  OptionalText run;
  OptionalText since;              // a time with a zone
  std::optional<Duration> within;  // of now, on the database's clock
  std::vector<std::string> types;  // any of them; empty for all
};

class EventReader {
 public:
  explicit EventReader(const EventFilter& filter);

  // The latest `limit` events, oldest first. Call it before read_new().
  Json read_latest(Connection& database, int limit);
  // Hands over each event that has committed since, once. If the server's transaction ids have gone back, as
  // after a restore, it returns false instead, and carries on from now.
  bool read_new(Connection& database, const std::function<void(const Json&)>& take);

 private:
  Values filter_;
  std::string seen_;     // the snapshot whose events have all been handed over
  std::string reading_;  // the one that is being caught up with; empty if none
  std::string last_id_;  // how far that has come
  // A restored event keeps its old cluster's transaction id, which this one may have yet to reach.
  std::string last_foreign_id_;
};

}  // namespace outbox::store
