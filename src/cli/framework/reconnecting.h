// A connection for a command that polls the database, and must survive its restart.
#pragma once

#include <functional>
#include <optional>

#include "cli/framework/context.h"

namespace outbox::cli {

class ReconnectingConnection {
 public:
  ReconnectingConnection(Context& context, store::Connection first)
      : context_(context), connection_(std::move(first)) {}

  // Runs `work`, connecting again if need be. A lost connection is reported once and isn't thrown, so `work`
  // must be safe to cut short and repeat.
  void run(const std::function<void(store::Connection&)>& work);

 private:
  Context& context_;
  std::optional<store::Connection> connection_;
};

}  // namespace outbox::cli
