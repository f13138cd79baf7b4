// A destination's own `fields`: rules for the members of its payloads.
#pragma once

#include "config/table.h"
#include "core/json.h"

namespace outbox::config {

// Merges them into the "fields" of the sender's shape, which they can only tighten. The shape as it was stays
// under "base", for Outbox's own digests.
void read_fields(const Table& settings, Json& shape);

}  // namespace outbox::config
