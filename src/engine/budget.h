// Divides the process's files, tasks and memory among the destinations, so that sending never uses them up.
// docs/internals/dispatcher.md states the figures. These functions are pure.
#pragma once

#include <cstddef>
#include <vector>

#include "core/destination.h"
#include "os/clock.h"
#include "os/limits.h"

namespace outbox::engine {

// Payload text is in hand from when it is read until its action's outcome is recorded.
constexpr std::size_t kMostPayloadBytes = std::size_t{116} << 20U;

// What the limits leave for sending, after a reserve for the journal, the database and reloads.
struct Budget {
  explicit Budget(const os::Limits& limits);

  std::size_t files;
  std::size_t tasks;
  std::size_t call_bytes;     // for threads and connections
  std::size_t payload_bytes;  // of text in hand
};

// How many calls each destination may have at once: its `concurrency` if all fit. Otherwise the highest are
// cut to one level, and never below 1.
std::vector<int> share_calls(const Budget& budget, const std::vector<Destination>& destinations);

// One destination's use of payload memory.
struct PayloadDemand {
  std::size_t in_hand = 0;
  std::size_t needed = 0;  // the size of the payload that it waits to read, if one didn't fit
  os::Instant since;
};

// The bytes of payload text that each destination may read now, so that all together stay within `total`.
// Every destination must have a demand, even an empty one.
//
// About a seventh of the total is divided evenly, and no destination can take another's part. The remainder
// is lent. Its second half is lent only a payload at a time, to those that have borrowed nothing, in the
// order in which they asked. So at kMostPayloadBytes it takes three stuck destinations to hold up a fourth.
std::vector<std::size_t> share_bytes(const std::vector<PayloadDemand>& demands, std::size_t total);

}  // namespace outbox::engine
