// Randomness for jitter.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/crypto.h"

namespace outbox::engine {

// From 0 to 1. Thread-safe.
inline double chance() {
  std::uint16_t bits = 0;
  std::memcpy(&bits, random_bytes(sizeof bits).data(), sizeof bits);
  return bits / 65535.0;
}

}  // namespace outbox::engine
