// Each running server has a thread that moves all its bytes, so that no caller blocks on a full pipe and the
// server is heard between calls too. Callers queue a line, and wait for the response with their id.

#include "mcp/client/stdio_transport.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "command/invocation.h"
#include "core/crypto.h"
#include "core/json_input.h"
#include "core/text.h"
#include "http/endpoint.h"
#include "http/reply/result.h"
#include "mcp/client/framing.h"
#include "mcp/client/rpc.h"
#include "os/descriptor.h"
#include "os/limits.h"

namespace outbox::mcp_client {
namespace {

constexpr Duration kTimeToExit = 1s;
constexpr std::size_t kKeptErrorBytes = 65536;
constexpr std::size_t kLongestComplaint = 500;
// A server that asks and never reads gets no more answers than this.
constexpr std::size_t kMostUnwrittenLines = 1000;
// Shorter ones are switches, such as AUTH_MODE = "none".
constexpr std::size_t kShortestWrittenSecret = 8;

// Servers' manuals show tokens written out in the environment, so those count too.
std::vector<std::string> secrets_of(const command::Invocation& invocation) {
  std::vector<std::string> secrets = invocation.secrets;
  for (const auto& [name, value] : invocation.process.env) {
    if (value && value->size() >= kShortestWrittenSecret && http::is_confidential_name(name))
      secrets.push_back(*value);
  }
  return http::spellings_of(secrets);
}

class StdioConnection : public Connection {
 public:
  StdioConnection(command::Invocation invocation, Duration timeout)
      : target_(std::move(invocation.call_hash.hash)),
        secrets_(secrets_of(invocation)),
        timeout_(timeout),
        wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
        process_(start(std::move(invocation.process))),
        pump_([this] { pump(); }) {}

  // The end of its input asks a server to exit. One that may still be at work on a call that was given up
  // gets no time to finish it.
  ~StdioConnection() override {
    std::unique_lock lock(mutex_);
    closing_ = true;
    const bool gently = !gave_up_;
    lock.unlock();
    wake();
    if (!gently || !process_.wait(kTimeToExit)) process_.stop(gently ? SIGTERM : SIGKILL, kTimeToExit);
    pump_.join();
  }

  Reply exchange(const Request& request) override {
    std::string line = text_of(request) + "\n";
    if (request.may_send && !request.may_send(target_)) {
      return {.failure = {.fact = Fact::try_later, .error = "the gate refused it"}};
    }
    const Deadline deadline = request.may_send ? deadline_after(timeout_) : request.deadline;
    const bool runs = !process_.wait(0ms);
    std::unique_lock lock(mutex_);
    if (runs || !request.may_send) queue(request.id, std::move(line));
    if (request.id == 0) return {.failure = {.fact = Fact::delivered}};

    Pending& pending = pending_[request.id];
    changed_.wait_until(lock, deadline, [&] { return pending.answered || !ending_.empty(); });
    Reply reply = reply_to(request.id, pending);
    pending_.erase(request.id);
    return reply;
  }

  std::string complaint() override {
    std::unique_lock lock(mutex_);
    Outcome said{.error = errors_};
    lock.unlock();
    said.error.resize(said.error.size() - cut_secret_length(said.error, secrets_));
    redact(said, secrets_);
    const std::string_view text = trim(said.error);
    return printable(text.substr(text.size() - std::min(text.size(), kLongestComplaint)));
  }

 private:
  struct Pending {
    Json response;
    bool left = false;
    bool answered = false;  // with no `response` if that couldn't be read
  };

  struct Unwritten {
    std::int64_t id;
    std::string line;
    std::size_t written = 0;
  };

  os::Process start(os::ProcessOptions options) {
    if (!wake_ || !os::has_spare_files()) os::throw_errno("run", "a program");
    os::Pipe in = os::make_pipe();
    os::Pipe out = os::make_pipe();
    os::Pipe err = os::make_pipe();
    options.input.reset();
    options.in = in.read.get();
    options.out = out.write.get();
    options.err = err.write.get();
    in_ = std::move(in.write);
    out_ = std::move(out.read);
    err_ = std::move(err.read);
    fcntl(in_.get(), F_SETFL, O_NONBLOCK);
    return os::Process(options);
  }

  void wake() const { eventfd_write(wake_.get(), 1); }

  // This and the next need the mutex held.
  void queue(std::int64_t id, std::string line) {
    unwritten_.push_back({id, std::move(line)});
    wake();
  }

  Reply reply_to(std::int64_t id, Pending& pending) {
    if (!pending.response.is_null()) return {.response = std::move(pending.response), .secrets = secrets_};
    if (pending.answered) {
      return {.failure = {.error = "the server's answer is over 8 MB, or isn't JSON", .arrived = true}};
    }
    const std::string cause = ending_.empty() ? "timed out after " + format_duration(timeout_) : ending_;
    gave_up_ = true;
    if (!pending.left) {
      std::erase_if(unwritten_, [&](const Unwritten& each) { return each.id == id; });
      return {.failure = {.fact = Fact::try_later, .error = "nothing was sent: " + cause}, .spent = true};
    }
    queue(0, cancellation_of(id) + "\n");
    return {.failure = {.error = "no answer came: " + cause}, .spent = true};
  }

  void pump() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);  // so that a write to a closed pipe only fails
    std::string ending = "the server closed its output";
    try {
      while (move_bytes()) continue;
      if (const auto status = process_.wait(kTimeToExit)) {
        ending = fmt::format("the server ended with status {}", *status);
      }
      if (err_ && os::wait_readable(err_.get(), 0ms)) read_errors();
    } catch (const std::exception& error) {
      ending = error.what();
    }
    const std::lock_guard lock(mutex_);
    ending_ = std::move(ending);
    changed_.notify_all();
  }

  // False once no response can come.
  bool move_bytes() {
    // A daemon that the server started may keep the pipes open, so their end isn't awaited once it is gone.
    const bool ended = process_.wait(0ms).has_value();
    if (ended && !last_read_) last_read_ = deadline_after(kTimeToExit);
    const bool more = !ended && write_lines();
    std::array<pollfd, 4> ready{{{out_.get(), POLLIN},
                                 {err_.get(), POLLIN},
                                 {wake_.get(), POLLIN},
                                 {more ? in_.get() : -1, POLLOUT}}};
    poll(ready.data(), ready.size(), ended ? 0 : 1000);
    eventfd_t count = 0;
    if (ready[2].revents != 0) eventfd_read(wake_.get(), &count);
    if (ready[1].revents != 0) read_errors();
    if (ready[0].revents == 0) return !ended;
    const std::string bytes = os::read_some(out_.get(), "the server's output");
    for (const LineReader::Line& line : lines_.feed(bytes.empty() ? "\n" : bytes)) take_line(line);
    return !bytes.empty() && (!last_read_ || deadline_after(0ms) < *last_read_);
  }

  // True if the pipe is full.
  bool write_lines() {
    const std::lock_guard lock(mutex_);
    if (closing_) in_.close();
    while (in_ && !unwritten_.empty()) {
      Unwritten& next = unwritten_.front();
      const std::string_view rest = std::string_view(next.line).substr(next.written);
      const ssize_t count = write(in_.get(), rest.data(), rest.size());
      if (count < 0 && errno == EAGAIN) return true;
      if (count < 0) {
        in_.close();
        break;
      }
      if (const auto found = pending_.find(next.id); found != pending_.end()) found->second.left = true;
      next.written += static_cast<std::size_t>(count);
      if (next.written == next.line.size()) unwritten_.pop_front();
    }
    return false;
  }

  void read_errors() {
    const std::string bytes = os::read_some(err_.get(), "the server's standard error");
    if (bytes.empty()) err_.close();
    {
      const std::lock_guard lock(mutex_);
      errors_ += bytes;
      errors_.erase(0, errors_.size() - std::min(errors_.size(), kKeptErrorBytes));
    }
    std::this_thread::sleep_for(1ms);  // keeps a server that never stops from costing us a core
  }

  void take_line(const LineReader::Line& line) {
    std::vector<Json> messages = line.too_long ? std::vector<Json>() : messages_in(line.text);
    const bool unreadable = messages.empty() && line.text.starts_with('{') &&
                            (line.too_long || line.text.find(R"("jsonrpc")") != std::string::npos);
    const std::lock_guard lock(mutex_);
    if (unreadable) {
      for (const std::int64_t id : ids_in(line.text)) settle(id, {});
    }
    for (Json& message : messages) {
      if (const auto id = answered_id(message)) {
        // A line of a log may have an id too.
        if (message["jsonrpc"] == "2.0" || message.members().size() == 1) settle(*id, std::move(message));
      } else if (const auto answer = answer_to(message); answer && unwritten_.size() < kMostUnwrittenLines) {
        queue(0, *answer + "\n");
      }
    }
  }

  // Needs the mutex held.
  void settle(std::int64_t id, Json response) {
    const auto found = pending_.find(id);
    if (found == pending_.end() || !found->second.left || found->second.answered) return;
    found->second.response = std::move(response);
    found->second.answered = true;
    changed_.notify_all();
  }

  const std::string target_;
  const std::vector<std::string> secrets_;
  const Duration timeout_;
  const os::Descriptor wake_;

  // The pump's alone.
  os::Descriptor in_;
  os::Descriptor out_;
  os::Descriptor err_;
  LineReader lines_{kMostReplyBytes};
  std::optional<Deadline> last_read_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Unwritten> unwritten_;
  std::map<std::int64_t, Pending> pending_;
  std::string errors_;
  std::string ending_;  // why no response can come any more
  bool closing_ = false;
  bool gave_up_ = false;

  os::Process process_;
  std::thread pump_;
};

class StdioTransport : public Transport {
 public:
  StdioTransport(const Settings& settings, Duration timeout) : runner_(settings), timeout_(timeout) {}

  std::unique_ptr<Connection> connect() override {
    return std::make_unique<StdioConnection>(runner_.prepare_input(""), timeout_);
  }

  // A running program's environment can't be changed, so even a renewed token needs a new one.
  std::string fingerprint() override {
    std::string hash;
    for (const auto& [name, value] : runner_.prepare_input("").process.env) {
      hash = hash_of({hash, name, value.value_or("")});
    }
    return hash;
  }

  void forget_secrets() override { runner_.forget_secrets(); }

  std::string check_without_login() override { return "found the program " + runner_.find_program(); }

 private:
  command::Runner runner_;
  Duration timeout_;
};

}  // namespace

std::unique_ptr<Transport> stdio_transport(const Settings& settings, Duration timeout) {
  return std::make_unique<StdioTransport>(settings, timeout);
}

}  // namespace outbox::mcp_client
