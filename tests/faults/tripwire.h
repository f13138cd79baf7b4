// Stops the traffic at a chosen moment, so that a fault lands exactly there. The proxy and the receivers
// announce each moment that they reach; the dispatcher itself has no hooks. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "core/duration.h"

namespace outbox::faults {

enum class Moment : std::uint8_t {
  gate_asked,      // the statement has left the dispatcher, and not reached PostgreSQL
  gate_running,    // it has reached PostgreSQL
  gate_committed,  // its answer has not reached the dispatcher
  gate_answered,   // it just has
  call_arrived,    // the receiver has acted, and not replied
  record_asked,
  record_running,
  record_committed,
  record_answered,
};
inline constexpr int kMoments = static_cast<int>(Moment::record_answered) + 1;

class Tripwire {
 public:
  // Blocks while a fault is struck here.
  void reach(Moment moment) {
    std::unique_lock lock(mutex_);
    if (wanted_ != moment) return;
    wanted_.reset();
    const int round = round_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return round_ != round; });
  }

  // Calls `fault` once the moment is reached, or else after `limit`. Returns whether it was reached.
  bool strike_at(Moment moment, Duration limit, const std::function<void()>& fault) {
    std::unique_lock lock(mutex_);
    wanted_ = moment;
    const bool reached = changed_.wait_for(lock, limit, [&] { return !wanted_; });
    wanted_.reset();
    lock.unlock();
    try {
      fault();
    } catch (...) {
      release();
      throw;
    }
    release();
    return reached;
  }

 private:
  void release() {
    const std::lock_guard lock(mutex_);
    ++round_;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Moment> wanted_;
  int round_ = 0;
};

}  // namespace outbox::faults
