// What `outbox check` looks at. No check writes to the database or sends anything.
#pragma once

#include <string>
#include <vector>

#include "cli/framework/context.h"
#include "core/error.h"

namespace outbox::cli {

struct Finding {
  enum class Verdict { ok, warning, failed };

  // "config", "database", "destination email".
  std::string check;
  Verdict verdict = Verdict::ok;
  std::string message;
  // What to do about it; empty if all is well.
  std::string remedy;
  // The exit status that a failed check asks for.
  Failure failure = Failure::failed;
};

// Runs the checks in order, skipping those that depend on one that failed.
std::vector<Finding> run_checks(Context& context);

}  // namespace outbox::cli
