#include "engine/sender_pool.h"

#include <pthread.h>
#include <sched.h>

#include <system_error>
#include <utility>

#include "os/log.h"

namespace outbox::engine {

SenderPool::SenderPool(std::size_t most_threads, Work work)
    : most_threads_(most_threads), work_(std::move(work)) {}

SenderPool::~SenderPool() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void SenderPool::add(store::DueAction due) {
  std::unique_lock lock(mutex_);
  queue_.push_back(std::move(due));
  const bool short_handed = working_ + queue_.size() > threads_.size();
  lock.unlock();
  changed_.notify_one();
  if (!short_handed || threads_.size() >= most_threads_) return;
  try {
    threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    if (threads_.empty()) throw;
    lock.lock();
    most_threads_ = threads_.size();
    log::warning("can't start another thread ({}): going on with {} at once", error.what(), most_threads_);
  }
}

std::deque<store::DueAction> SenderPool::take_back() {
  const std::lock_guard lock(mutex_);
  return std::exchange(queue_, {});
}

void SenderPool::reassign(std::size_t most_threads, Work work) {
  const std::lock_guard lock(mutex_);
  most_threads_ = most_threads;
  work_ = std::move(work);
  changed_.notify_all();
}

void SenderPool::serve() {
  // A commit wakes many of these at once. As batch threads they let the database thread finish its round
  // first, and so keep the server busy. It is only a hint, so a refusal is no matter.
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);

  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return ending_ || (!queue_.empty() && working_ < most_threads_); });
    if (ending_) return;
    store::DueAction due = std::move(queue_.front());
    queue_.pop_front();
    ++working_;
    const Work work = work_;
    lock.unlock();
    work(std::move(due));
    lock.lock();
    --working_;
  }
}

}  // namespace outbox::engine
