// A connection for a command that keeps looking at the database, and must outlast its restart.
#pragma once

#include <functional>
#include <optional>

#include "cli/framework/context.h"

namespace outbox::cli {

class Watch {
 public:
  Watch(Context& context, store::Connection first) : context_(context), connection_(std::move(first)) {}

  // Runs `work`, connecting again if need be. A lost connection is reported once and isn't thrown, so `work`
  // must be safe to cut short and repeat.
  void look(const std::function<void(store::Connection&)>& work);

 private:
  Context& context_;
  std::optional<store::Connection> connection_;
};

}  // namespace outbox::cli
