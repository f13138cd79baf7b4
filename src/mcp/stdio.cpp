#include "mcp/stdio.h"

#include <unistd.h>

#include <algorithm>
#include <list>
#include <thread>

#include "core/text.h"
#include "mcp/protocol.h"
#include "os/clock.h"
#include "os/descriptor.h"

namespace outbox::mcp {
namespace {

// Room for the largest payload, and the escapes in it.
constexpr std::size_t kMostLineBytes = std::size_t{32} << 20U;

// The requests whose responses are kept back.
class DeferredRequests {
 public:
  explicit DeferredRequests(const std::function<void(const Json&)>& send) : send_(send) {}

  // Sends the response, unless it is to be kept back. If too many wait already, it is sent as it stands.
  void take(Answer answer) {
    for (const Json& id : answer.cancelled) {
      requests_.remove_if([&](const Request& request) {
        return request.latest.response.is_object() && request.latest.response["id"] == id;
      });
    }
    for (const Json& notification : answer.notifications) send_(notification);
    if (answer.deferral && answer.deferral->timeout > 0s && requests_.size() < kMostRequests) {
      const Deferral deferral = *answer.deferral;
      const os::Instant now = os::BootClock::now();
      requests_.push_back(
          {std::move(answer), deferral, now + deferral.timeout, now + deferral.poll_interval});
    } else if (!answer.response.is_null()) {
      send_(answer.response);
    }
  }

  // Answers each request as it becomes ready. Returns when standard input is readable, or none waits.
  void serve_until_input() {
    for (poll_due(); !requests_.empty(); poll_due()) {
      if (os::wait_readable(STDIN_FILENO, time_to_next_poll())) return;
    }
  }

  // For the end of the input, which is how a host stops the server: waits only for replies that are required.
  void finish() {
    for (Request& request : requests_) {
      if (!request.deferral.required) request.deadline = request.next_poll = os::BootClock::now();
    }
    for (poll_due(); !requests_.empty(); poll_due()) std::this_thread::sleep_for(time_to_next_poll());
  }

 private:
  static constexpr std::size_t kMostRequests = 100;

  struct Request {
    Answer latest;
    Deferral deferral;  // the first
    os::Instant deadline;
    os::Instant next_poll;
  };

  void poll_due() {
    requests_.remove_if([&](Request& request) {
      if (os::BootClock::now() < request.next_poll) return false;
      request.latest = request.latest.poll();
      const os::Instant now = os::BootClock::now();
      request.next_poll = std::min(now + request.deferral.poll_interval, request.deadline);
      if (request.latest.deferral && now < request.deadline) return false;
      send_(request.latest.response);
      return true;
    });
  }

  Duration time_to_next_poll() const {
    const os::Instant next = std::ranges::min_element(requests_, {}, &Request::next_poll)->next_poll;
    return std::max(Duration::zero(), std::chrono::ceil<Duration>(next - os::BootClock::now()));
  }

  const std::function<void(const Json&)>& send_;
  std::list<Request> requests_;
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

void serve_stdio(ToolSet& tools, const std::function<void(const Json&)>& send) {
  DeferredRequests deferred(send);
  const auto take_line = [&](std::optional<std::string_view> line) {
    if (line && trim(*line).empty()) return;
    deferred.take(line ? answer(*line, tools) : Answer{too_long(kMostLineBytes)});
  };
  read_lines([&] { deferred.serve_until_input(); }, take_line);
  deferred.finish();
}

}  // namespace outbox::mcp
