// How the database thread is doing, for the thread that supervises it. Thread-safe.
#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "os/clock.h"
#include "store/connection.h"

namespace outbox::engine {

class Watchdog {
 public:
  // Once each time round any loop.
  void beat() {
    const std::lock_guard lock(mutex_);
    last_beat_ = os::BootClock::now();
  }

  Duration silence() const {
    const std::lock_guard lock(mutex_);
    return std::chrono::duration_cast<Duration>(os::BootClock::now() - last_beat_);
  }

  // Returns whether it changed. It is empty until the first try to connect has ended.
  bool set_status(const std::string& status) {
    const std::lock_guard lock(mutex_);
    return std::exchange(status_, status) != status;
  }

  std::string status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  // While it lives, interrupt() cuts the connection.
  class Watch {
   public:
    Watch(Watchdog& watchdog, const store::Connection& connection) : watchdog_(watchdog) {
      watchdog_.watch(&connection);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { watchdog_.watch(nullptr); }

   private:
    Watchdog& watchdog_;
  };

  // Returns whether there was a connection to cut.
  bool interrupt() {
    const std::lock_guard lock(mutex_);
    if (connection_ == nullptr) return false;
    std::exchange(connection_, nullptr)->interrupt();
    return true;
  }

 private:
  void watch(const store::Connection* connection) {
    const std::lock_guard lock(mutex_);
    connection_ = connection;
    last_beat_ = os::BootClock::now();
  }

  mutable std::mutex mutex_;
  os::Instant last_beat_ = os::BootClock::now();
  std::string status_;
  const store::Connection* connection_ = nullptr;
};

}  // namespace outbox::engine
