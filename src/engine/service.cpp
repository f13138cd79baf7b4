#include "engine/service.h"

#include <systemd/sd-daemon.h>

#include <csignal>
#include <cstdlib>
#include <future>

#include "core/text.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/signals.h"

namespace outbox::engine {
namespace {

// Longer than the session's statement_timeout, which covers neither a commit nor a frozen server.
constexpr Duration kLongestStatement = 15s;
// No wait of the database thread's is this long, so systemd may restart us.
constexpr Duration kSignOfAHang = 45s;

class Supervisor {
 public:
  explicit Supervisor(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  void stop() {
    if (std::exchange(stopping_, true)) return;
    dispatcher_.stop();
    log::info("stopping: nothing new will leave, and calls in flight will finish");
    sd_notify(0, "STOPPING=1");
  }

  void look() {
    Pulse& pulse = dispatcher_.pulse();
    const Duration silence = pulse.silence();
    if (silence > kLongestStatement && pulse.interrupt()) {
      log::error("no answer from the database for {}: dropping the connection", format_duration(silence));
    }
    if (std::string status = pulse.status(); status != status_) {
      status_ = std::move(status);
      sd_notify(0, fmt::format("{}STATUS={}", stopping_ ? "" : "READY=1\n", printable(status_)).c_str());
    }
    if (silence < kSignOfAHang) sd_notify(0, "WATCHDOG=1");
  }

  // Only a start and a stop have anyone waiting for them.
  Duration gap() const { return stopping_ || status_.empty() ? 20ms : 500ms; }

 private:
  Dispatcher& dispatcher_;
  bool stopping_ = false;
  std::string status_;
};

}  // namespace

void run_service(Setup setup) {
  os::map_large_blocks();
  os::Signals signals({SIGINT, SIGTERM});
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is a full disk, not a reason to die
  Dispatcher dispatcher(std::move(setup));
  Supervisor supervisor(dispatcher);
  std::future<void> running = std::async(std::launch::async, [&] { dispatcher.run(); });
  while (running.wait_for(0s) != std::future_status::ready) {
    supervisor.look();
    if (signals.wait(supervisor.gap())) supervisor.stop();
  }

  int status = 0;
  try {
    running.get();
    log::info("stopped");
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    const auto* known = dynamic_cast<const Error*>(&error);
    status = static_cast<int>(known != nullptr ? known->failure() : Failure::failed);
  }
  std::_Exit(status);
}

}  // namespace outbox::engine
