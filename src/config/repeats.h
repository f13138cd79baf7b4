// The guards against work that comes again under a new key: `lookalike`, `key` and `weak_keys`.
#pragma once

#include "core/destination.h"
#include "core/settings.h"

namespace outbox::config {

// Adds those that are on to `destination.guards`.
void read_repeat_guards(const Settings& settings, Destination& destination);

}  // namespace outbox::config
