// How much payload text each scheduler may have in hand, so that all together stay within kOwnBytes +
// kSharedBytes.
//
// Each scheduler has an equal part of kOwnBytes, which no other can take. It borrows what it needs beyond
// that. The second half of the shared bytes is lent only a payload at a time, to schedulers that have
// borrowed nothing, in the order in which they asked. So it takes three stuck destinations to hold up the
// large payloads of a fourth.
#pragma once

#include <cstddef>
#include <vector>

#include "os/clock.h"

namespace outbox::engine {

constexpr std::size_t kOwnBytes = std::size_t{16} << 20U;
constexpr std::size_t kSharedBytes = std::size_t{100} << 20U;  // four of the largest payloads

struct Claim {
  std::size_t in_hand = 0;
  std::size_t needed = 0;  // the size of the payload that it waits to read, if one didn't fit
  os::Instant since;
};

// The bytes that each scheduler may read now. Every scheduler must have a claim, even an empty one.
std::vector<std::size_t> share_bytes(const std::vector<Claim>& claims);

}  // namespace outbox::engine
