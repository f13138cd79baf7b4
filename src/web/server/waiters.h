// The requests that wait for news of an action. A waiter holds its socket, and no thread or database
// connection: one job at a time asks the database about them all. For one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <vector>

#include "os/clock.h"
#include "web/server/workers.h"

namespace outbox::web {

struct Waiter {
  std::string caller;
  std::string secret;
  std::string key;
  os::Instant deadline;
  int socket = -1;
  // Called once. `for_good` is false if the poll woke it, so that it may wait again if the news is gone.
  std::function<void(bool for_good)> wake;
};

class Waiters {
 public:
  // How often run() should be called while active().
  static constexpr Duration kTick = 50ms;

  Waiters(Workers& workers, std::size_t most) : workers_(workers), most_(most) {}

  // False if there is no room. One caller may take three quarters of it.
  bool add(Waiter waiter);
  // Wakes those who have news, whose time is up or whose client has gone. Doesn't block.
  void run();
  void wake_all();
  bool active() const { return !waiters_.empty() || poll_.valid(); }

 private:
  using Ids = std::vector<std::int64_t>;

  void wake(std::int64_t id, bool for_good);
  void wake_overdue_and_gone();
  void begin_poll();
  void end_poll();

  Workers& workers_;
  std::size_t most_;
  std::map<std::int64_t, Waiter> waiters_;
  std::map<std::string, std::size_t> by_caller_;
  std::int64_t last_id_ = 0;
  std::future<Ids> poll_;
  os::Instant poll_began_;
  os::Instant next_poll_;
  os::Instant next_tick_;
};

}  // namespace outbox::web
