#include "dev/hangup.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <fstream>

#include "os/descriptor.h"

namespace outbox::dev {
namespace {

// A shell hangs up on its jobs first, and its terminal goes only when it has exited.
constexpr Duration kLongestShellExit = 10s;

bool has_terminal() {
  return static_cast<bool>(os::Descriptor(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

// A dispatcher blocks SIGHUP just after it starts. Until then, the signal would end it.
bool blocks_hangups(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  std::string word;
  while (status >> word && word != "SigBlk:") continue;
  std::uint64_t mask = 0;
  status >> std::hex >> mask;
  return (mask & (1U << (SIGHUP - 1U))) != 0;
}

}  // namespace

Hangup::Hangup() : had_terminal_(has_terminal()) {}

void Hangup::note() {
  reload_wanted_ = true;
  watch_until_ = os::BootClock::now() + kLongestShellExit;
}

void Hangup::pass_on(os::Process& dispatcher) {
  if (!reload_wanted_ || !blocks_hangups(dispatcher.pid())) return;
  dispatcher.signal(SIGHUP);
  reload_wanted_ = false;
}

bool Hangup::closed_terminal() const {
  return had_terminal_ && os::BootClock::now() < watch_until_ && !has_terminal();
}

}  // namespace outbox::dev
