#include "cli/watch.h"

#include <fmt/core.h>

#include "cli/output.h"

namespace outbox::cli {

void Watch::look(const std::function<void(store::Connection&)>& work) {
  try {
    if (!connection_) connection_ = context_.connect();
    work(*connection_);
  } catch (const store::ConnectionError& error) {
    if (connection_) print_notice(fmt::format("{}; trying again", error.what()));
    connection_.reset();
  }
}

}  // namespace outbox::cli
