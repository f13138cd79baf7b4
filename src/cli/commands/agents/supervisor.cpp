#include "cli/commands/agents/supervisor.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

#include "cli/framework/output.h"
#include "store/ledger.h"

namespace outbox::cli {
namespace {

// Whether the signal was ignored when this process started, as under nohup or in a background job.
bool is_ignored(int number) {
  struct sigaction action {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// These signals are dropped: suspending only this process would leave the command running without a lease.
bool is_stop_signal(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

class SupervisedChild {
 public:
  SupervisedChild(const os::ProcessOptions& options, os::Pipe pipe)
      : process_(options), from_(std::move(pipe.read)) {}

  ChildExit follow(const Lease& lease, os::Signals& signals) {
    while (true) {
      // A daemon that the command started may keep the pipe open, so its end isn't awaited.
      const bool ended = process_.wait(0ms).has_value();
      if (!ended) enforce(lease);
      std::array<pollfd, 3> ready{{{unwritten_.empty() ? from_.get() : -1, POLLIN},
                                   {unwritten_.empty() ? -1 : STDOUT_FILENO, POLLOUT},
                                   {signals.descriptor(), POLLIN}}};
      const bool draining = ended && unwritten_.empty();
      if (poll(ready.data(), ready.size(), draining ? 0 : 20) == 0 && draining) break;
      if (ready[0].revents != 0) take_output();
      if (ready[1].revents != 0) copy_output();
      if (ready[2].revents != 0) pass_on(signals.wait(0ms).value_or(0), ended);
    }
    end_.status = process_.wait();
    return std::move(end_);
  }

 private:
  // The last tenth of a lease that couldn't be renewed is the command's time to clean up.
  void enforce(const Lease& lease) {
    if (lease.left() <= 0ms || os::BootClock::now() >= kill_at_) {
      end_.lease_lost = true;
      process_.signal(SIGKILL);
    } else if (lease.left() <= lease.length() / 10 && !end_.lease_lost) {
      end_.lease_lost = true;
      kill_at_ = os::BootClock::now() + lease.left();
      pass_on(SIGTERM, false);
    }
  }

  void pass_on(int number, bool ended) {
    if (number == 0 || is_stop_signal(number) || (!end_.lease_lost && is_ignored(number))) return;
    ended ? stop_copying(EINTR) : static_cast<void>(kill(-process_.pid(), number));
  }

  void take_output() {
    std::string part = os::read_some(from_.get(), "the command's output");
    if (part.empty()) from_.close();
    end_.output_bytes += part.size();
    if (end_.output_bytes <= kMostStoredBytes) end_.output += part;
    if (end_.write_error == 0) unwritten_ = std::move(part);
  }

  // Writes only what a pipe takes without blocking, so that a slow reader can't delay enforcing the lease.
  void copy_output() {
    const ssize_t written =
        write(STDOUT_FILENO, unwritten_.data(), std::min<std::size_t>(unwritten_.size(), PIPE_BUF));
    if (written >= 0) {
      unwritten_.erase(0, static_cast<std::size_t>(written));
    } else if (errno != EAGAIN && errno != EINTR) {
      stop_copying(errno);
    }
  }

  void stop_copying(int error) {
    end_.write_error = error;
    unwritten_.clear();
  }

  os::Process process_;
  os::Descriptor from_;
  std::string unwritten_;
  os::Instant kill_at_ = os::Instant::max();
  ChildExit end_;
};

}  // namespace

bool is_termination_signal(int number) {
  return number != 0 && !is_stop_signal(number) && !is_ignored(number);
}

ChildExit run_supervised(os::ProcessOptions options, const Lease& lease, os::Signals& signals) {
  std::optional<SupervisedChild> stage;
  try {
    os::Pipe pipe = os::make_pipe();
    options.input = std::nullopt;
    options.out = pipe.write.get();
    options.guard_group = true;
    stage.emplace(options, std::move(pipe));
  } catch (const Error& error) {
    throw os::NotStarted(error);
  }
  return stage->follow(lease, signals);
}

Lease::Lease(ReconnectingConnection& reconnecting, Json step, Duration length, os::Instant asked)
    : length_(length),
      until_(asked + length),
      renewer_([this, &reconnecting, step = std::move(step), released = release_.get_future()] {
        renew(reconnecting, step, released);
      }) {}

Lease::~Lease() {
  release_.set_value();
  renewer_.join();
}

Duration Lease::left() const {
  return std::chrono::floor<Duration>(until_.load() - os::BootClock::now());
}

void Lease::renew(ReconnectingConnection& reconnecting, const Json& step, const std::future<void>& released) {
  while (released.wait_for(length_ / 6) == std::future_status::timeout) {
    try {
      reconnecting.run([&](store::Connection& database) {
        // The lease is counted from before the call, so it ends here no later than in the database.
        const os::Instant asked = os::BootClock::now();
        store::call_ledger(database, "extend_step", step);
        until_ = asked + length_;
      });
    } catch (const Error& error) {
      print_notice("the lease was not renewed: {}", error.what());
      if (error.failure() != Failure::too_late && error.failure() != Failure::bad_input) continue;
      until_ = os::Instant();
      return;
    }
  }
}

}  // namespace outbox::cli
