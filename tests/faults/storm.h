// One run: traffic under the plan's faults, then calm until the queue has drained, then the verdict.
#pragma once

#include "plan.h"
#include "verdict.h"

namespace outbox::faults {

// Prints the seed first and the figures last. Throws if the run can't go on, as when a dispatcher dies
// unasked.
Verdict run_storm(const Plan& plan);

}  // namespace outbox::faults
