#include "support/eventually.h"

#include <algorithm>
#include <thread>

namespace outbox::test {

bool eventually(const std::function<bool()>& condition, Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (Duration pause = 2ms; !condition(); pause = std::min<Duration>(pause * 2, 50ms)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace outbox::test
