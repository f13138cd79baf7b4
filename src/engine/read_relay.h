// Runs the reads that agents ask for through the database, and keeps the table of tools up to date.
//
// It has a thread and a connection of its own, so that no answer, however large, passes through the
// dispatcher's database thread. It has neither until a destination has tools, and no connection on a standby.
// Each call of a server has a thread too, so a slow one holds up no other.
//
// It keeps this true: a tool is called only if SQL has found it to be a read, by a list that the same server
// sent after the request was made. So neither a reload nor a changed annotation lets a write through.
//
// Its one mutex guards the assignment, and is never held during a wait.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/destination.h"
#include "engine/watchdog.h"
#include "os/descriptor.h"

namespace outbox::engine {

class ReadRelay {
 public:
  ReadRelay();
  // Waits for the calls in progress.
  ~ReadRelay();

  // These two are for the database thread, and never block. Calls in progress are still answered after
  // either.
  void serve(const std::string& database_url, std::int64_t epoch,
             const std::vector<Destination>& destinations);
  void suspend() { assign(nullptr); }

 private:
  struct Assignment;
  class Loop;

  void assign(std::shared_ptr<const Assignment> next);
  std::shared_ptr<const Assignment> assignment();
  void wake();

  std::mutex mutex_;
  std::shared_ptr<const Assignment> assignment_;  // null while suspended
  std::int64_t last_epoch_ = 0;                   // the database thread's
  Watchdog watchdog_;
  os::Descriptor wakeup_;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

}  // namespace outbox::engine
