#include "cli/framework/reconnecting.h"

#include "cli/framework/output.h"

namespace outbox::cli {
namespace {

// A restarting `outbox dev` takes its URL away for a while, and a secret's source may be down too.
bool knows_database_url(Context& context) {
  try {
    context.database_url();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void ReconnectingConnection::run(const std::function<void(store::Connection&)>& work) {
  if (!connection_ && !knows_database_url(context_)) return;
  try {
    if (!connection_) connection_ = context_.connect();
    work(*connection_);
  } catch (const store::ConnectionError& error) {
    if (connection_) print_notice("{}; trying again", error.what());
    connection_.reset();
  }
}

}  // namespace outbox::cli
