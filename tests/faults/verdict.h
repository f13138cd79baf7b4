// Holds the database's last word against the ledger.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster.h"
#include "ledger.h"
#include "plan.h"
#include "tally.h"

namespace outbox::faults {

struct Verdict {
  // For each broken rule, the keys that broke it. A rule about the whole run has none.
  std::map<std::string, std::vector<std::string>> breaches;
  // The log and the attempts of the first key under each rule.
  std::string evidence;
  std::map<Route, Tally> tallies;
  // The most that one dispatcher's end left unknown at one destination.
  int most_unknown = 0;
};

Verdict judge(const Plan& plan, const Ledger& ledger, Session& admin);

}  // namespace outbox::faults
