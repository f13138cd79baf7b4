#include "mcp/stdio.h"

#include <unistd.h>

#include "core/text.h"
#include "mcp/protocol.h"
#include "os/descriptor.h"
#include "os/log.h"

namespace outbox::mcp {
namespace {

// Room for the largest payload, and the escapes in it.
constexpr std::size_t kMostLineBytes = std::size_t{32} << 20U;

class LoginConnection {
 public:
  // A wrong schema fails at once. An unreachable database doesn't, since the host may have started first.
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

// Hands over each line, or nothing in place of one that is too long. The last needs no line break.
void read_lines(const std::function<void(std::optional<std::string_view>)>& take) {
  std::string line;
  bool overlong = false;
  const auto end_line = [&] {
    take(overlong ? std::nullopt : std::optional<std::string_view>(line));
    line.clear();
    line.shrink_to_fit();
    overlong = false;
  };
  while (true) {
    const std::string chunk = os::read_some(STDIN_FILENO, "standard input");
    if (chunk.empty()) break;
    bool first = true;
    for (const std::string_view piece : split(chunk, '\n')) {
      if (!std::exchange(first, false)) end_line();
      overlong = overlong || line.size() + piece.size() > kMostLineBytes;
      if (!overlong) line += piece;
    }
  }
  end_line();
}

}  // namespace

void serve_stdio(const std::function<store::Connection()>& connect,
                 const std::function<void(const Json&)>& send) {
  LoginConnection connection(connect);
  const Caller caller{.run = [&](const Work& work) { return connection.run(work); }};
  read_lines([&](std::optional<std::string_view> line) {
    if (line && trim(*line).empty()) return;
    const Json response = line ? answer(*line, caller) : too_long(kMostLineBytes);
    if (!response.is_null()) send(response);
  });
}

}  // namespace outbox::mcp
