#include "mcp/caller.h"

#include <memory>

#include "os/log.h"

namespace outbox::mcp {
namespace {

class LoginConnection {
 public:
  explicit LoginConnection(std::function<store::Connection()> connect) : connect_(std::move(connect)) {
    try {
      connection_ = connect_();
    } catch (const store::ConnectionError& error) {
      log::warning("{}; trying again at each request", error.what());
    }
  }

  // Reconnects if the connection was lost while idle. Work that has begun is never repeated.
  Json run(const Work& work) {
    for (bool may_retry = connection_.has_value();; may_retry = false) {
      try {
        if (!connection_) connection_ = connect_();
        store::Connection& database = *connection_;
        Json result;
        database.transaction([&] {
          // Another agent's open transaction on the same key would otherwise stall every later message.
          database.script("SET LOCAL statement_timeout = '30s'");
          may_retry = false;
          result = work(database);
        });
        return result;
      } catch (const store::ConnectionError&) {
        connection_.reset();
        if (!may_retry) throw;
      }
    }
  }

 private:
  std::function<store::Connection()> connect_;
  std::optional<store::Connection> connection_;
};

}  // namespace

Caller login_caller(std::function<store::Connection()> connect) {
  return {.run =
              std::bind_front(&LoginConnection::run, std::make_shared<LoginConnection>(std::move(connect)))};
}

}  // namespace outbox::mcp
