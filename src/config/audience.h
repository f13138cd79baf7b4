// Who may use a destination, how much, and whom it may write to: `agents`, `pause_agent_above` and
// `recipients`.
#pragma once

#include "core/destination.h"
#include "core/settings.h"

namespace outbox::config {

// Adds them to the destination's guards. Its description must have been read.
void read_audience(const Settings& settings, Destination& destination);

}  // namespace outbox::config
