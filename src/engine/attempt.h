// One attempt at one action, on a sending thread: the sender's run, its way through the gate, and the
// step that follows.
#pragma once

#include <optional>

#include "core/destination.h"
#include "engine/desk.h"
#include "store/dispatch.h"

namespace outbox::engine {

// Returns what to record; nothing if the gate refused. Whatever the sender throws becomes an outcome.
std::optional<store::Report> attempt(store::DueAction due, const Destination& destination, Desk& desk);

}  // namespace outbox::engine
