#include "engine/random.h"

#include <fmt/core.h>

#include <random>

#include "core/crypto.h"

namespace outbox::engine {
namespace {

std::mt19937_64& generator() {
  thread_local std::mt19937_64 seeded = [] {
    const std::string bytes = random_bytes(32);
    std::seed_seq seed(bytes.begin(), bytes.end());
    return std::mt19937_64(seed);
  }();
  return seeded;
}

}  // namespace

double jitter() {
  return std::uniform_real_distribution<double>()(generator());
}

std::string new_ticket() {
  return fmt::format("{:016x}", generator()());
}

}  // namespace outbox::engine
