#include "dev/hangup.h"

#include <fcntl.h>

#include "os/descriptor.h"

namespace outbox::dev {
namespace {

// A shell hangs up on its jobs first, and its terminal goes only when it has exited.
constexpr Duration kLongestShellExit = 10s;

bool has_terminal() {
  return static_cast<bool>(os::Descriptor(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

}  // namespace

Hangup::Hangup() : had_terminal_(has_terminal()) {}

void Hangup::note() {
  watch_until_ = os::BootClock::now() + kLongestShellExit;
}

bool Hangup::closed_terminal() const {
  return had_terminal_ && os::BootClock::now() < watch_until_ && !has_terminal();
}

}  // namespace outbox::dev
