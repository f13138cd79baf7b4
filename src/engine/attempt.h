// One attempt at one action, on a sending thread: the probes that it needs, the sender's run, and the step
// that follows. An action in doubt is sent again only if the policy allows a repeat and the call is the same.
// The outcome of a pass is in the journal before this returns. It holds no lock.
#pragma once

#include <optional>

#include "core/destination.h"
#include "engine/gate_queue.h"
#include "engine/journal.h"
#include "store/dispatch.h"

namespace outbox::engine {

// Returns what to record. Nothing means that the action just waits: the gate refused, or the process was
// short of a resource before the gate. Whatever a sender or a probe throws becomes an outcome.
std::optional<store::Report> attempt(store::DueAction due, const Destination& destination,
                                     GateQueue& gate_queue, Journal& journal);

}  // namespace outbox::engine
