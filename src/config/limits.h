// The guards on how much leaves: `amount` with its limits, and `rate`.
#pragma once

#include "core/json.h"
#include "core/settings.h"

namespace outbox::config {

// Adds "amount", "approve_above", "daily_cap" and "rate" to `guards`, each only if it is set.
void read_limits(const Settings& destination, Json& guards);

}  // namespace outbox::config
