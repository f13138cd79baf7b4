// The dispatcher's bookkeeping: totals for the metrics, and digests for people.
#pragma once

#include <cstdint>
#include <optional>

#include "core/notify.h"
#include "store/clock.h"
#include "store/connection.h"

namespace outbox::store {

// Throws Error(bad_input), with file and line, if the destination would refuse the digests.
void check_digest(Connection& connection, const Notify& notify);

// Reads a batch of the log, queues a digest if one is due, clears a batch of expired values and steps, and
// erases a batch that is past `retain`. Returns whether more may be waiting.
bool take_stock(Connection& connection, std::int64_t epoch, const std::optional<Notify>& notify,
                const ExpectedClock& clock = {});

}  // namespace outbox::store
