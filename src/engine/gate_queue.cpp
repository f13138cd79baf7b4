#include "engine/gate_queue.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <utility>

#include "core/error.h"

namespace outbox::engine {

GateQueue::GateQueue() : wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (wakeup_.get() < 0) throw Error(Failure::failed, "can't start: out of file descriptors");
}

Verdict GateQueue::ask(const Sender& sender, store::PassRequest request, Duration limit) {
  std::unique_lock lock(mutex_);
  if (!senders_.contains(&sender)) return Verdict::refused;
  const std::shared_ptr<GateBatch> batch = batch_;
  const std::shared_future<void> end = batch->end;
  const auto queued = batch->requests.insert(batch->requests.end(), {.request = std::move(request)});
  wake_if_waiting(lock);
  if (end.wait_for(limit) == std::future_status::ready) return queued->verdict;

  // Withdraw it if it is still queued. Otherwise it could be passed after it was reported as unused.
  lock.lock();
  if (batch != batch_) return Verdict::unconfirmed;
  batch->requests.erase(queued);
  return Verdict::refused;
}

void GateQueue::finish(Finished finished) {
  std::unique_lock lock(mutex_);
  finished_.push_back(std::move(finished));
  wake_if_waiting(lock);
}

std::shared_ptr<GateBatch> GateQueue::take_batch() {
  auto next = std::make_shared<GateBatch>();
  const std::lock_guard lock(mutex_);
  return std::exchange(batch_, std::move(next));
}

std::vector<Finished> GateQueue::take_finished() {
  const std::lock_guard lock(mutex_);
  std::vector<Finished> taken = std::exchange(finished_, {});
  finished_.reserve(taken.size());
  return taken;
}

void GateQueue::open(std::set<const Sender*> senders) {
  const std::lock_guard lock(mutex_);
  senders_ = std::move(senders);
}

void GateQueue::close() {
  const std::lock_guard lock(mutex_);
  senders_.clear();
  const auto batch = std::exchange(batch_, std::make_shared<GateBatch>());
  for (GateRequest& request : batch->requests) request.verdict = Verdict::refused;
  batch->over.set_value();
}

void GateQueue::wait(Duration limit, int socket) {
  std::unique_lock lock(mutex_);
  if (!batch_->requests.empty() || !finished_.empty() || limit <= 0ms) return;
  waiting_ = true;
  lock.unlock();

  std::array watched{pollfd{.fd = wakeup_.get(), .events = POLLIN}, pollfd{.fd = socket, .events = POLLIN}};
  poll(watched.data(), watched.size(), static_cast<int>(limit.count()));
  eventfd_t wakeups = 0;
  if (watched[0].revents != 0) eventfd_read(wakeup_.get(), &wakeups);

  lock.lock();
  waiting_ = false;
}

void GateQueue::wake() {
  eventfd_write(wakeup_.get(), 1);
}

void GateQueue::wake_if_waiting(std::unique_lock<std::mutex>& lock) {
  const bool waiting = std::exchange(waiting_, false);
  lock.unlock();
  if (waiting) wake();
}

}  // namespace outbox::engine
