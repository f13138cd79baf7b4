// A step's lease, renewed by a thread of its own so that a database that hangs can't hold up the caller.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "cli/framework/reconnecting.h"
#include "os/clock.h"

namespace outbox::cli {

class Lease {
 public:
  // `step` is {"key", "token"}, requested at `asked`. Only this object may use `reconnecting` while it lives.
  Lease(ReconnectingConnection& reconnecting, Json step, Duration length, os::Instant asked);
  ~Lease();

  // The time until the lease expires. Zero or less once it is lost.
  Duration left() const;
  Duration length() const { return length_; }

 private:
  void renew(ReconnectingConnection& reconnecting, const Json& step, const std::future<void>& released);

  Duration length_;
  std::atomic<os::Instant> until_;
  std::promise<void> release_;
  std::thread renewer_;
};

}  // namespace outbox::cli
