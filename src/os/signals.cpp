#include "os/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

namespace outbox::os {

Signals::Signals(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  descriptor_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) throw_errno("wait for", "signals");
}

std::optional<int> Signals::wait(Duration limit) {
  signalfd_siginfo info{};
  if (!wait_readable(descriptor(), limit) || read(descriptor(), &info, sizeof info) <= 0) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

}  // namespace outbox::os
