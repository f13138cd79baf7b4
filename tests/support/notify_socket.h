// Stands where systemd would, to hear what a service tells it.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>

#include "os/files.h"
#include "support/eventually.h"

namespace outbox::test {

class NotifySocket {
 public:
  NotifySocket() {
    sockaddr_un address{.sun_family = AF_UNIX};
    path().copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      os::throw_errno("bind", path());
    }
  }

  // The value for NOTIFY_SOCKET.
  std::string path() const { return folder_.file("notify"); }

  // Skips messages until one has this start.
  [[nodiscard]] bool hears(const std::string& start) const {
    return eventually([&] {
      return os::wait_readable(socket_.get(), 1s) &&
             os::read_some(socket_.get(), "notify").starts_with(start);
    });
  }

 private:
  os::TempDir folder_;
  os::Descriptor socket_{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

}  // namespace outbox::test
