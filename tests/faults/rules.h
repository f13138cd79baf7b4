// What must hold for each action once the queue has drained. docs/evidence.md gives the same rules in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ledger.h"
#include "plan.h"

namespace outbox::faults {

inline constexpr const char* kTwice = "had its effect twice";

// The outbox's last word on an action, from its public views.
struct Record {
  std::string state;  // empty if the action has no row
  bool repeated_after_2xx = false;
  bool repeated_after_proof = false;  // that its lookup is wrong
};

// Each as words that follow the action's key.
std::vector<std::string> rules_broken(const Plan& plan, const Ledger& ledger,
                                      const std::vector<Record>& records, int action);

}  // namespace outbox::faults
