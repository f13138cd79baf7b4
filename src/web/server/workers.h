// The threads that talk to the database, each with a connection of its own. Thread-safe.
//
// Each lane may use a fixed number of them, and there are enough for all lanes at once, so no lane ever waits
// for another. Within a lane no caller gets more than half, and the caller who has the fewest goes first, so
// that one busy or blocked client delays only itself.
#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "os/clock.h"
#include "web/server/lane.h"
#include "web/server/worker_connection.h"

namespace outbox::web {

// Exactly one of its functions is called. Neither may throw.
struct Job {
  Turn turn;
  std::function<void(WorkerConnection&)> run;
  std::function<void()> give_up;  // no worker came free in time
};

class Workers {
 public:
  // By Lane.
  static constexpr std::array<std::size_t, 4> kInLane{12, 8, 2, 2};
  static constexpr std::size_t kCount = std::accumulate(kInLane.begin(), kInLane.end(), std::size_t{0});

  explicit Workers(const std::string& database_url);
  // Waits for the jobs that have begun.
  ~Workers();

  void submit(Job job);

  // Call it every second or so: gives up on jobs that have waited too long, and cuts hung connections.
  void check_timeouts();

 private:
  struct Waiting {
    Job job;
    os::Instant since;
  };
  struct Worker {
    explicit Worker(const std::string& url) : connection(url) {}
    WorkerConnection connection;
    std::condition_variable wake;
    std::thread thread;
  };

  void serve(Worker& worker);
  std::list<Waiting>::iterator next_fair_job();

  std::mutex mutex_;
  std::list<Waiting> waiting_;
  std::map<Turn, std::size_t> running_;
  std::array<std::size_t, kInLane.size()> running_in_lane_{};
  std::list<Worker> workers_;
  std::vector<Worker*> idle_;  // a stack, so that a quiet server keeps to one connection
  bool stopping_ = false;
};

}  // namespace outbox::web
