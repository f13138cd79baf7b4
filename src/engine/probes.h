// Asks a destination's probes. These block for up to the probe's timeout, and whatever it throws is no
// answer.
#pragma once

#include <optional>
#include <string>

#include "core/destination.h"
#include "store/lookups.h"

namespace outbox::engine {

// `reference` is what the receiver knew an earlier call as, or empty. `action` is as before on return.
Finding ask_probe(Probe& probe, const Destination& destination, Action& action, const std::string& reference);

// Asks the lookup about an action that arrived, so the right answer is yes.
Finding ask_about_sent(const Destination& destination, store::SentAction sent);

// The same, for what store::latest_settled() gave. Returns the proof if the lookup is wrong.
std::optional<store::Denial> try_to_disprove(const Destination& destination, const store::SentAction& sent);

void log_denial(const std::string& destination, const store::Denial& denial);

}  // namespace outbox::engine
