#include "mcp/stdio.h"

#include <unistd.h>

#include <list>

#include "core/text.h"
#include "mcp/protocol.h"
#include "os/clock.h"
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

// The calls that wait for news of an action.
class WaitingCalls {
 public:
  WaitingCalls(const Caller& caller, const std::function<void(const Json&)>& send)
      : caller_(caller), send_(send) {}

  // Sends the response, unless it is to be kept back. If too many wait already, it is sent at once.
  void take(const Answer& answer) {
    for (const Json& id : answer.cancelled)
      calls_.remove_if([&](const Waiting& call) { return call.id == id; });
    if (answer.wait && answer.wait->timeout > 0s && calls_.size() < kMostCalls) {
      calls_.push_back({answer.response["id"], *answer.wait, os::BootClock::now() + answer.wait->timeout});
    } else if (!answer.response.is_null()) {
      send_(answer.response);
    }
  }

  // Answers each call as it becomes ready. Returns when standard input is readable, or no call waits.
  void serve_until_input() {
    while (!calls_.empty()) {
      if (os::BootClock::now() >= next_poll_) answer_ready(os::BootClock::now());
      if (os::wait_readable(STDIN_FILENO, kPollGap)) return;
    }
  }

  // Answers those that have news, or whose time is up by `moment`.
  void answer_ready(os::Instant moment) {
    calls_.remove_if([&](const Waiting& call) {
      const Answer latest = answer_again(call.id, call.wait, caller_);
      if (latest.wait && moment < call.deadline) return false;
      send_(latest.response);
      return true;
    });
    next_poll_ = os::BootClock::now() + kPollGap;
  }

 private:
  static constexpr std::size_t kMostCalls = 100;
  static constexpr Duration kPollGap = 200ms;

  struct Waiting {
    Json id;
    store::Wait wait;
    os::Instant deadline;
  };

  const Caller& caller_;
  const std::function<void(const Json&)>& send_;
  std::list<Waiting> calls_;
  os::Instant next_poll_;
};

// Hands over each line, or nothing in place of one that is too long. The last needs no line break.
void read_lines(const std::function<void()>& before_read,
                const std::function<void(std::optional<std::string_view>)>& take) {
  std::string line;
  bool overlong = false;
  const auto end_line = [&] {
    take(overlong ? std::nullopt : std::optional<std::string_view>(line));
    line.clear();
    line.shrink_to_fit();
    overlong = false;
  };
  while (true) {
    before_read();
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
  WaitingCalls waiting(caller, send);
  const auto take_line = [&](std::optional<std::string_view> line) {
    if (line && trim(*line).empty()) return;
    waiting.take(line ? answer(*line, caller) : Answer{too_long(kMostLineBytes)});
  };
  read_lines([&] { waiting.serve_until_input(); }, take_line);
  waiting.answer_ready(os::Instant::max());  // a host ends the input to stop the server
}

}  // namespace outbox::mcp
