// A step's lease, renewed by a thread of its own so that a database that hangs can't hold up the caller.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "cli/framework/watch.h"
#include "os/clock.h"

namespace outbox::cli {

class Lease {
 public:
  // `step` is {"key", "token"}, asked for at `asked`. `watch` is this object's until it is destroyed.
  Lease(Watch& watch, Json step, Duration length, os::Instant asked);
  ~Lease();

  // How much longer no other run can have the step. Zero or less once it is lost.
  Duration left() const;
  Duration length() const { return length_; }

 private:
  void renew(Watch& watch, const Json& step, const std::future<void>& released);

  Duration length_;
  std::atomic<os::Instant> until_;
  std::promise<void> release_;
  std::thread renewer_;
};

}  // namespace outbox::cli
