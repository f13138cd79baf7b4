// Closing a socket that has unread input resets it, and the client then loses the reply that says why its
// request was refused. This keeps such sockets for a moment, and throws their input away. For one thread.
#pragma once

#include <poll.h>

#include <list>
#include <vector>

#include "os/clock.h"
#include "os/descriptor.h"

namespace outbox::web {

class LingeringClose {
 public:
  static constexpr std::size_t kMostSockets = 64;

  // Keeps a copy of the descriptor.
  void add(int socket);
  void watch(std::vector<pollfd>& watched) const;
  // Doesn't block.
  void run();

 private:
  struct Lingering {
    os::Descriptor socket;
    os::Instant until;
  };
  std::list<Lingering> sockets_;
};

}  // namespace outbox::web
