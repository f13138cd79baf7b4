#include "engine/service.h"

#include <systemd/sd-daemon.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <future>

#include "core/text.h"
#include "engine/dispatcher.h"
#include "engine/reload_socket.h"
#include "os/exit_guard.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/signals.h"

namespace outbox::engine {
namespace {

// Longer than the session's statement_timeout, which covers neither a commit nor a frozen server.
constexpr Duration kLongestStatement = 15s;
// The database thread never waits this long. After that the watchdog goes unfed, and systemd restarts us.
constexpr Duration kSignOfAHang = 45s;
constexpr Duration kWatchdogGap = 1s;

Failure failure_of(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return known != nullptr ? known->failure() : Failure::failed;
}

class Supervisor {
 public:
  Supervisor(Dispatcher& dispatcher, const std::function<Setup()>& read_setup)
      : dispatcher_(dispatcher), read_setup_(read_setup) {
    const char* path = std::getenv(kReloadSocketVariable);
    if (path != nullptr && *path != '\0') socket_.emplace(path);
  }

  // A request that comes during a reload is served after it: the files may have changed since they were read.
  void ask_for_reload() { reload_wanted_ = true; }

  void stop() {
    if (std::exchange(stopping_, true)) return;
    dispatcher_.stop();
    socket_.reset();
    log::info("stopping: nothing new will leave, and calls in flight will finish");
    sd_notify(0, "STOPPING=1");
  }

  void look() {
    Watchdog& watchdog = dispatcher_.watchdog();
    const Duration silence = watchdog.silence();
    if (silence > kLongestStatement && watchdog.interrupt()) {
      log::error("no answer from the database for {}: dropping the connection", format_duration(silence));
    }
    const bool reloaded = reload_.valid() && reload_.wait_for(0s) == std::future_status::ready;
    if (reloaded) end_reload();
    if (std::string status = watchdog.status(); status != status_ || reloaded) {
      status_ = std::move(status);
      const char* ready = stopping_ || reload_.valid() ? "" : "READY=1\n";
      const std::string line = refusal_ ? status_ + "; " + refusal_->what() : status_;
      sd_notify(0, fmt::format("{}STATUS={}", ready, printable(line)).c_str());
    }
    // After READY=1: systemd must know that the reload has ended by the time that its command does.
    if (reloaded && socket_) socket_->answer(refusal_);
    const bool can_reload = !reload_.valid() && !stopping_ && !status_.empty();
    if (can_reload && ((socket_ && socket_->take_requests()) || reload_wanted_)) begin_reload();
    if (silence >= kSignOfAHang || os::BootClock::now() < next_beat_) return;
    sd_notify(0, "WATCHDOG=1");
    next_beat_ = os::BootClock::now() + kWatchdogGap;
  }

  // How long to wait between looks. Someone waits for a start, a reload or a stop, so those are watched
  // closely.
  Duration gap() const { return stopping_ || status_.empty() || reload_.valid() ? 20ms : 500ms; }

 private:
  void begin_reload() {
    reload_wanted_ = false;
    log::info("reloading the config and its secrets");
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const auto microseconds =
        (std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec)) / 1us;
    sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", microseconds).c_str());
    try {
      reload_ = std::async(std::launch::async, [this] { dispatcher_.reload(read_setup_()); });
    } catch (const std::system_error&) {
      std::promise<void> no_thread;
      no_thread.set_exception(std::current_exception());
      reload_ = no_thread.get_future();
    }
  }

  void end_reload() {
    try {
      reload_.get();
      refusal_.reset();
      log::info("reloaded: the new config is in force");
    } catch (const std::exception& error) {
      refusal_.emplace(failure_of(error),
                       fmt::format("reload failed, so the old config stays: {}", error.what()));
      log::error("{}", refusal_->what());
    }
  }

  Dispatcher& dispatcher_;
  const std::function<Setup()>& read_setup_;
  bool reload_wanted_ = false;
  std::future<void> reload_;      // a stop doesn't wait for it
  std::optional<Error> refusal_;  // ends the status line until a reload succeeds
  std::optional<ReloadSocket> socket_;
  bool stopping_ = false;
  std::string status_;
  os::Instant next_beat_;
};

}  // namespace

void run_service(const std::function<Setup()>& read_setup) {
  os::map_large_blocks();
  const Budget budget(os::claim_limits());
  // While the first secrets are read, a hangup waits its turn, and a stop ends the process at once.
  const os::Signals early({SIGHUP});
  Setup setup = read_setup();
  os::Signals signals({SIGINT, SIGTERM, SIGHUP});
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is a full disk, not a reason to die
  Dispatcher dispatcher(std::move(setup), budget);
  Supervisor supervisor(dispatcher, read_setup);
  std::future<void> running = std::async(std::launch::async, [&] { dispatcher.run(); });
  while (running.wait_for(0s) != std::future_status::ready) {
    supervisor.look();
    const std::optional<int> signal = signals.wait(supervisor.gap());
    if (signal == SIGHUP) {
      supervisor.ask_for_reload();
    } else if (signal) {
      supervisor.stop();
    }
  }

  int status = 0;
  try {
    running.get();
    log::info("stopped");
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    status = static_cast<int>(failure_of(error));
  }
  os::exit_when_unguarded(status);
}

}  // namespace outbox::engine
