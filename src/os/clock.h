// The clock for limits inside a process. Decisions about an action's time use the database's clock.
#pragma once

#include <chrono>
#include <ctime>
#include <string>

namespace outbox::os {

// CLOCK_BOOTTIME: monotonic, and it keeps counting while the machine is suspended.
struct BootClock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<BootClock>;
  static constexpr bool is_steady = true;

  static time_point now() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time_point(std::chrono::seconds(time.tv_sec) + duration(time.tv_nsec));
  }
};

using Instant = BootClock::time_point;

// The same for all processes whose BootClock is the same. Empty if that can't be told.
const std::string& boot_clock_name();

}  // namespace outbox::os
