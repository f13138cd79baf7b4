// Cheap randomness for the send path; not for secrets. Thread-safe.
#pragma once

#include <string>

namespace outbox::engine {

// From 0 to 1, for jitter.
double jitter();

// Names one attempt.
std::string new_ticket();

}  // namespace outbox::engine
