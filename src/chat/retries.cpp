#include "chat/retries.h"

#include <algorithm>
#include <utility>

#include "chat/provider.h"
#include "os/log.h"

namespace outbox::chat {

// Only the chat is spared by a growing wait. Asking the database again costs little.
void Retries::attempt(const std::function<void()>& work) {
  if (os::BootClock::now() < next_try_) return;
  try {
    work();
    if (set_problem(std::nullopt)) log::info("{}: working again", chat_);
    backoff_ = 0ms;
  } catch (const ChatError& error) {
    backoff_ = std::clamp<Duration>(2 * backoff_, 1s, 30s);
    fail(error, std::max(backoff_, error.retry_after()));
  } catch (const std::exception& error) {
    fail(error, 1s);
  }
}

std::optional<std::string> Retries::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_;
}

void Retries::fail(const std::exception& error, Duration wait) {
  next_try_ = os::BootClock::now() + wait;
  const std::string problem = failing_ + ": " + error.what();
  if (set_problem(problem)) log::warning("{}: {}", chat_, problem);
}

bool Retries::set_problem(const std::optional<std::string>& problem) {
  const std::lock_guard lock(mutex_);
  return std::exchange(problem_, problem) != problem;
}

}  // namespace outbox::chat
