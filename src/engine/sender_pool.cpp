#include "engine/sender_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "os/limits.h"

namespace outbox::engine {

SenderPool::SenderPool(std::size_t most_threads, Work work)
    : most_threads_(most_threads), work_(std::make_shared<const Work>(std::move(work))) {}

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
  lock.unlock();
  changed_.notify_one();
}

void SenderPool::start_threads() {
  std::unique_lock lock(mutex_);
  const std::size_t wanted = std::min(working_ + queue_.size(), most_threads_);
  lock.unlock();
  try {
    while (threads_.size() < wanted) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    os::note_if_shortage(error.code().value());
  }
}

std::deque<store::DueAction> SenderPool::take_back() {
  const std::lock_guard lock(mutex_);
  return std::exchange(queue_, {});
}

void SenderPool::reassign(std::size_t most_threads, Work work) {
  const std::lock_guard lock(mutex_);
  most_threads_ = most_threads;
  work_ = std::make_shared<const Work>(std::move(work));
  changed_.notify_all();
}

void SenderPool::serve() {
  // A commit wakes many of these at once. Batch threads don't preempt the database thread, which can so keep
  // the server busy. This is only a hint, so an error is ignored.
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);

  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return ending_ || (!queue_.empty() && working_ < most_threads_); });
    if (ending_) return;
    store::DueAction due = std::move(queue_.front());
    queue_.pop_front();
    ++working_;
    const std::shared_ptr<const Work> work = work_;
    lock.unlock();
    (*work)(std::move(due));
    lock.lock();
    --working_;
  }
}

}  // namespace outbox::engine
