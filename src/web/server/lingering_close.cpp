#include "web/server/lingering_close.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>

namespace outbox::web {

void LingeringClose::add(int socket) {
  if (sockets_.size() == kMostSockets) sockets_.pop_front();
  shutdown(socket, SHUT_WR);
  os::Descriptor copy(fcntl(socket, F_DUPFD_CLOEXEC, 0));
  if (copy) sockets_.push_back({std::move(copy), os::BootClock::now() + 5s});
}

void LingeringClose::watch(std::vector<pollfd>& watched) const {
  for (const Lingering& each : sockets_) watched.push_back({.fd = each.socket.get(), .events = POLLIN});
}

void LingeringClose::run() {
  sockets_.remove_if([](const Lingering& each) {
    // On TCP, MSG_TRUNC drops the bytes without copying them.
    static char unused[std::size_t{1} << 18U];
    const ssize_t got = recv(each.socket.get(), unused, sizeof unused, MSG_DONTWAIT | MSG_TRUNC);
    return got == 0 || (got < 0 && errno != EAGAIN) || os::BootClock::now() > each.until;
  });
}

}  // namespace outbox::web
