// Runs a step's command under its lease: passes signals and standard input on, and copies standard output to
// ours while keeping it. The command's whole process group ends with it, with the lease, or with this
// process.
#pragma once

#include <atomic>
#include <future>
#include <string>
#include <thread>

#include "cli/framework/context.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/signals.h"

namespace outbox::cli {

// A step's lease, renewed by a thread of its own so that a database that hangs can't hold up the caller.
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

// The most that a step's result can hold.
inline constexpr std::size_t kMostStoredBytes = std::size_t{25} << 20U;

struct ChildExit {
  int status = 0;
  bool lease_lost = false;  // and so the command was ended
  std::size_t output_bytes = 0;
  std::string output;   // whole, unless `output_bytes` is over kMostStoredBytes
  int write_error = 0;  // the errno that ended the copy to standard output
};

// False for no signal (0), for one that only stops a process, and for one that is ignored, as under nohup.
bool is_termination_signal(int number);

// Throws os::NotStarted.
ChildExit run_supervised(os::ProcessOptions options, const Lease& lease, os::Signals& signals);

}  // namespace outbox::cli
