// Steps the wall clock of one private PostgreSQL, with libfaketime. No other process is affected, and the
// server's monotonic clock runs on as it does when a real clock is set.
//
// A signal that comes while a session waits sees the machine's clock. So while the server's is behind that,
// an idle session's timeouts fire within seconds, and while it is ahead, they come late.
#pragma once

#include "core/duration.h"
#include "os/files.h"
#include "sandbox/postgres.h"

namespace outbox::test {

class SteppedClock {
 public:
  // Restarts the server on this clock, which at first agrees with the machine's. It stays on it through
  // later restarts.
  explicit SteppedClock(sandbox::Postgres& server);
  SteppedClock(const SteppedClock&) = delete;
  SteppedClock& operator=(const SteppedClock&) = delete;
  // Restarts the server on the machine's clock, if it is running.
  ~SteppedClock();

  // Forwards, or backwards if negative. Every session sees it at once. From one thread at a time.
  void step(Duration by);
  // How far the server's clock is ahead of the machine's.
  Duration offset() const { return offset_; }

 private:
  sandbox::Postgres& server_;
  os::TempDir folder_;
  Duration offset_{};
};

}  // namespace outbox::test
