// `review_hours`: the times of the week at which a destination's review window runs.
#pragma once

#include "core/destination.h"
#include "core/settings.h"

namespace outbox::config {

// Adds them to the destination's guards. Its hold must have been read.
void read_review_hours(const Settings& settings, Destination& destination);

}  // namespace outbox::config
