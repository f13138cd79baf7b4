// One turn of one action, on a sending thread: the lookups that it needs, the sender's run, and the step
// that follows.
#pragma once

#include <optional>

#include "core/destination.h"
#include "engine/gate_queue.h"
#include "engine/journal.h"
#include "store/dispatch.h"

namespace outbox::engine {

// Returns what to record; nothing if the gate refused. Whatever a sender or a probe throws becomes an
// outcome.
std::optional<store::Report> attempt(store::DueAction due, const Destination& destination,
                                     GateQueue& gate_queue, Journal& journal);

}  // namespace outbox::engine
