// One call of a destination's tool server that is no action, on a thread of its own.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "core/destination.h"

namespace outbox::engine {

// For each destination, whatever its `concurrency`: one slow read must not hold up the next.
inline constexpr int kMostReadsAtOnce = 8;

bool has_tools(const Destination& destination);

class ToolCall {
 public:
  using Wake = std::function<void()>;

  // Neither blocks. `wake` is called, from any thread, once done() is true.
  static std::unique_ptr<ToolCall> list(std::shared_ptr<Sender> sender, const Wake& wake);
  static std::unique_ptr<ToolCall> read(std::shared_ptr<Sender> sender, std::string tool,
                                        std::string arguments, const Wake& wake);

  ToolCall(std::function<Json()> work, const Wake& wake);

  bool done() const { return done_; }
  // Once it is done: why there is no result, or else the result as JSON.
  const std::optional<std::string>& error() const { return error_; }
  const std::string& result() const { return result_; }

 private:
  std::optional<std::string> error_;
  std::string result_;
  std::atomic<bool> done_ = false;
  std::jthread thread_;  // last, so that the destructor waits for it first
};

}  // namespace outbox::engine
