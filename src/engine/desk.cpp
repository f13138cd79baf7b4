#include "engine/desk.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <utility>

#include "core/error.h"

namespace outbox::engine {

Desk::Desk() : bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (bell_.get() < 0) throw Error(Failure::failed, "can't start: out of file descriptors");
}

Verdict Desk::ask(const Sender& sender, store::PassRequest request, Duration limit) {
  std::unique_lock lock(mutex_);
  if (!senders_.contains(&sender)) return Verdict::refused;
  const std::shared_ptr<Hearing> hearing = hearing_;
  const std::shared_future<void> end = hearing->end;
  const auto petition = hearing->petitions.insert(hearing->petitions.end(), {.request = std::move(request)});
  wake_if_waiting(lock);
  if (end.wait_for(limit) == std::future_status::ready) return petition->verdict;

  // Left here, it could be passed after its own report of "unused" had been recorded.
  lock.lock();
  if (hearing != hearing_) return Verdict::unconfirmed;
  hearing->petitions.erase(petition);
  return Verdict::refused;
}

void Desk::finish(Finished finished) {
  std::unique_lock lock(mutex_);
  finished_.push_back(std::move(finished));
  wake_if_waiting(lock);
}

std::shared_ptr<Hearing> Desk::take_hearing() {
  auto next = std::make_shared<Hearing>();
  const std::lock_guard lock(mutex_);
  return std::exchange(hearing_, std::move(next));
}

std::vector<Finished> Desk::take_finished() {
  const std::lock_guard lock(mutex_);
  return std::exchange(finished_, {});
}

void Desk::open(std::set<const Sender*> senders) {
  const std::lock_guard lock(mutex_);
  senders_ = std::move(senders);
}

void Desk::close() {
  const std::lock_guard lock(mutex_);
  senders_.clear();
  const auto hearing = std::exchange(hearing_, std::make_shared<Hearing>());
  for (Petition& petition : hearing->petitions) petition.verdict = Verdict::refused;
  hearing->over.set_value();
}

void Desk::wait(Duration limit, int socket) {
  std::unique_lock lock(mutex_);
  if (!hearing_->petitions.empty() || !finished_.empty() || limit <= 0ms) return;
  waiting_ = true;
  lock.unlock();

  std::array watched{pollfd{.fd = bell_.get(), .events = POLLIN}, pollfd{.fd = socket, .events = POLLIN}};
  poll(watched.data(), watched.size(), static_cast<int>(limit.count()));
  eventfd_t rings = 0;
  if (watched[0].revents != 0) eventfd_read(bell_.get(), &rings);

  lock.lock();
  waiting_ = false;
}

void Desk::wake() {
  eventfd_write(bell_.get(), 1);
}

void Desk::wake_if_waiting(std::unique_lock<std::mutex>& lock) {
  const bool waiting = std::exchange(waiting_, false);
  lock.unlock();
  if (waiting) wake();
}

}  // namespace outbox::engine
