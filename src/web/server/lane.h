// The kinds of work that each have database connections of their own. Workers says how many.
#pragma once

#include <string>
#include <tuple>

namespace outbox::web {

enum class Lane {
  agents,     // may wait long for a lock that another agent holds
  reviewers,  // also the requests that have no token, which together count as one caller
  secrets,    // finding out whose a secret is, and signing in; neither waits for a lock
  waits,      // reading receipts for those who wait
};

// Whose turn a job takes.
struct Turn {
  Lane lane;
  std::string caller;

  bool operator<(const Turn& other) const {
    return std::tie(lane, caller) < std::tie(other.lane, other.caller);
  }
};

}  // namespace outbox::web
