// The sending threads of one destination, and their queue. Threads start when they are first needed, and no
// more than the limit work at once. Its one mutex is never held during the work.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "store/dispatch.h"

namespace outbox::engine {

class SenderPool {
 public:
  using Work = std::function<void(store::DueAction)>;

  SenderPool(std::size_t most_threads, Work work);
  // Drops the queue, and waits for the work in progress.
  ~SenderPool();

  // These are for one thread, the owner's.
  void add(store::DueAction due);
  // Starts the threads that the queue needs. If the system has none, the queue waits for a later call.
  void start_threads();
  std::deque<store::DueAction> take_back();
  // Work in progress goes on as it began, and counts towards the new limit.
  void reassign(std::size_t most_threads, Work work);

 private:
  void serve();

  std::size_t most_threads_;
  std::shared_ptr<const Work> work_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<store::DueAction> queue_;
  std::size_t working_ = 0;
  bool ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace outbox::engine
