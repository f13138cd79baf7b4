#include "os/process.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "core/text.h"
#include "os/descriptor.h"
#include "os/limits.h"
#include "os/spawn.h"

namespace outbox::os {
namespace {

// A new thread inherits its maker's mask, so this keeps it from ever taking a signal meant for another.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// With SIGCHLD ignored, which a parent can pass on to us, the kernel throws exit statuses away.
void keep_exit_statuses() {
  struct sigaction action {};
  if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
    std::signal(SIGCHLD, SIG_DFL);
}

// Reads what is ready within `limit`, and closes a pipe at its end. False if nothing was ready.
bool collect_output(std::array<Pipe, 2>& pipes, Duration limit, std::size_t most_bytes,
                    ProcessResult& result) {
  std::array<pollfd, 2> entries{{{pipes[0].read.get(), POLLIN}, {pipes[1].read.get(), POLLIN}}};
  if (poll(entries.data(), entries.size(), static_cast<int>(limit.count())) <= 0) return false;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].revents == 0) continue;
    const std::string part = read_some(entries[i].fd, "a program's output");
    if (part.empty()) pipes[i].read.close();
    std::string& kept = i == 0 ? result.out : result.err;
    const std::size_t room = most_bytes - kept.size();
    if (part.size() > room) result.truncated = true;
    kept.append(part, 0, room);
  }
  return true;
}

}  // namespace

struct Process::State {
  std::mutex mutex;
  std::condition_variable changed;
  pid_t pid = 0;
  std::exception_ptr failure;
  std::optional<int> status;
  // Starts the child and lives as long as it does, as spawn() requires.
  std::thread keeper;

  // `options` lasts only until `pid` or `failure` is set.
  void keep(const ProcessOptions& options) {
    const bool detached = options.detached;
    std::unique_lock lock(mutex);
    Spawned child;
    try {
      child = spawn(options);
      pid = child.pid;
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    changed.notify_all();
    if (failure) return;
    lock.unlock();

    // The id stays ours until the child is reaped, which happens under the lock.
    siginfo_t info{};
    while (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    lock.lock();
    if (detached) kill(-pid, SIGKILL);
    child.reap();
    status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    changed.notify_all();
  }
};

Process::Process(const ProcessOptions& options) : state_(std::make_unique<State>()) {
  keep_exit_statuses();
  {
    const AllSignalsBlocked blocked;
    state_->keeper = std::thread([state = state_.get(), &options] { state->keep(options); });
  }
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->pid != 0 || state_->failure; });
  if (state_->failure) {
    lock.unlock();
    state_->keeper.join();
    std::rethrow_exception(state_->failure);
  }
}

Process::~Process() {
  signal(SIGKILL);
  state_->keeper.join();
}

pid_t Process::pid() const {
  return state_->pid;
}

void Process::signal(int number) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->status) kill(state_->pid, number);
}

std::optional<int> Process::wait(Duration limit) {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait_for(lock, limit, [&] { return state_->status.has_value(); });
  return state_->status;
}

int Process::wait() {
  while (true) {
    if (const auto status = wait(1h)) return *status;
  }
}

int Process::stop(int number, Duration patience) {
  signal(number);
  if (!wait(patience)) signal(SIGKILL);
  return wait();
}

ProcessResult run_process(ProcessOptions options, Duration timeout, std::size_t most_bytes) {
  std::array<Pipe, 2> pipes;
  Process process = [&] {
    try {
      if (!has_spare_files()) throw_errno("run", "a program");
      pipes = {make_pipe(), make_pipe()};
      options.out = pipes[0].write.get();
      options.err = pipes[1].write.get();
      return Process(options);
    } catch (const Error& error) {
      throw NotStarted(error);
    } catch (const std::exception& error) {  // no thread, or no memory
      note_if_shortage(ENOMEM);
      throw NotStarted(Failed(std::string("cannot run a program: ") + error.what()));
    }
  }();
  for (Pipe& ends : pipes) ends.write.close();
  options.input.reset();  // the child has its own copy

  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const auto time_left = [&] {
    return std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
  };
  ProcessResult result;
  while ((pipes[0].read || pipes[1].read) && time_left() > 0ms) {
    // A daemon that the child started may keep the pipes open, so their end isn't awaited once it is gone.
    const bool ended = process.wait(0ms).has_value();
    if (!collect_output(pipes, ended ? 0ms : 50ms, most_bytes, result) && ended) break;
  }
  result.timed_out = !process.wait(time_left());
  result.status = process.stop(SIGKILL, 0ms);
  return result;
}

bool is_program(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  return find_program(name, path != nullptr ? path : kUsualPath);
}

std::optional<std::string> find_program(const std::string& name, const std::string& search_path) {
  for (const std::string_view folder : split(search_path, ':')) {
    std::string candidate = std::string(folder) + "/" + name;
    if (!folder.empty() && is_program(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace outbox::os
