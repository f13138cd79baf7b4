// The guards on how much leaves: `amount` with its limits, and `rate`.
#pragma once

#include "core/destination.h"
#include "core/settings.h"

namespace outbox::config {

// Adds "amount", "approve_above", "daily_cap" and "rate" to the guards, and "amount_format" to the shape,
// each only if it is set.
void read_limits(const Settings& settings, Destination& destination);

}  // namespace outbox::config
