// Why one kind of a chat's work keeps failing, and when to try it again. The log gets one line for each new
// cause. Only problem() may be called from another thread.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/duration.h"
#include "os/clock.h"

namespace outbox::chat {

class Retries {
 public:
  // `failing` goes before the cause: "posting fails".
  Retries(std::string chat, std::string failing) : chat_(std::move(chat)), failing_(std::move(failing)) {}

  // Runs `work`, unless a failure is still being waited out. Never throws.
  void attempt(const std::function<void()>& work);

  // Nothing if the last attempt worked.
  std::optional<std::string> problem() const;

 private:
  void fail(const std::exception& error, Duration wait);
  // Returns whether that is news.
  bool set_problem(const std::optional<std::string>& problem);

  const std::string chat_;
  const std::string failing_;
  Duration backoff_{};
  os::Instant next_try_;
  mutable std::mutex mutex_;
  std::optional<std::string> problem_;
};

}  // namespace outbox::chat
