// Holds the database's last word against the ledger.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "cluster.h"
#include "ledger.h"
#include "plan.h"

namespace outbox::faults {

inline constexpr const char* kTwice = "had its effect twice";

struct Tally {
  int actions = 0;
  int arrived = 0;
  int twice = 0;
  int spoilt_replies = 0;
  // Left for a person: by a lost or late reply, by any other fault, and those of the latter that hadn't
  // arrived.
  int doubted_by_reply = 0;
  int doubted_by_fault = 0;
  int doubted_and_missing = 0;
};

struct Verdict {
  // For each broken rule, the keys that broke it.
  std::map<std::string, std::vector<std::string>> breaches;
  // The log and the attempts of the first key under each rule.
  std::string evidence;
  std::array<Tally, kRouteNames.size()> tallies;
  // The most that one dispatcher's end left unknown at one destination.
  int most_unknown = 0;

  std::string table() const;
};

Verdict judge(const Plan& plan, const Ledger& ledger, Session& admin);

}  // namespace outbox::faults
