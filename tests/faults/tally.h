// The figures of a run, for each destination.
#pragma once

#include <map>
#include <string>

#include "ledger.h"
#include "plan.h"

namespace outbox::faults {

struct Tally {
  int actions = 0;
  int arrived = 0;
  int twice = 0;
  int most_effects = 0;
  // In doubt, or unfinished.
  int left_for_person = 0;
  int spoilt_replies = 0;
  // In doubt by a bad reply, by any other fault, and those of the latter that hadn't arrived.
  int doubted_by_reply = 0;
  int doubted_by_fault = 0;
  int doubted_and_missing = 0;
  // Those about which the receiver or its lookup may have misled Outbox.
  int misled = 0;

  void count_in(const Entry& entry, bool hidden);
};

// Markdown, as in docs/evidence.md. The receivers that break an assumption get a table of their own, and are
// no part of the first one's total.
std::string tables_of(const std::map<Route, Tally>& tallies);

}  // namespace outbox::faults
