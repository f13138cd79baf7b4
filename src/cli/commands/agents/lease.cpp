#include "cli/commands/agents/lease.h"

#include "cli/framework/output.h"
#include "store/ledger.h"

namespace outbox::cli {

Lease::Lease(ReconnectingConnection& reconnecting, Json step, Duration length, os::Instant asked)
    : length_(length),
      until_(asked + length),
      renewer_([this, &reconnecting, step = std::move(step), released = release_.get_future()] {
        renew(reconnecting, step, released);
      }) {}

Lease::~Lease() {
  release_.set_value();
  renewer_.join();
}

Duration Lease::left() const {
  return std::chrono::floor<Duration>(until_.load() - os::BootClock::now());
}

void Lease::renew(ReconnectingConnection& reconnecting, const Json& step, const std::future<void>& released) {
  while (released.wait_for(length_ / 6) == std::future_status::timeout) {
    try {
      reconnecting.run([&](store::Connection& database) {
        // The lease is counted from before the call, so it ends here no later than in the database.
        const os::Instant asked = os::BootClock::now();
        store::call_ledger(database, "extend_step", step);
        until_ = asked + length_;
      });
    } catch (const Error& error) {
      print_notice("the lease was not renewed: {}", error.what());
      if (error.failure() != Failure::too_late && error.failure() != Failure::bad_input) continue;
      until_ = os::Instant();
      return;
    }
  }
}

}  // namespace outbox::cli
