// The open connections, and how long each may keep the server waiting. For one thread.
//
// A client has a fixed time for a request's head, and must keep a body moving in either direction. When too
// many are connected, the one that has kept the server waiting longest makes room for the newcomer.
#pragma once

#include <poll.h>

#include <list>
#include <memory>
#include <vector>

#include "os/clock.h"
#include "os/descriptor.h"
#include "web/server/http.h"

namespace outbox::web {

class Peer {
 public:
  enum class Phase { idle, head, body, working, reply, dropped };

  explicit Peer(int socket) : socket_(socket) {}

  int socket() const { return socket_; }
  Phase phase() const { return phase_; }
  void enter(Phase phase);
  // Extends the deadline in proportion to the bytes transferred.
  void allow_for(std::size_t bytes);
  // Writes straight to the socket, for the moments in a request at which the library takes no reply.
  void send_last(const Response& response) const;

  // Set while the client may be sending what nobody will read.
  bool unread_input = false;
  // The server's record of the current request, which ends with the connection at the latest.
  std::shared_ptr<void> current;

 private:
  friend class Peers;
  void drop(const Response& why);

  int socket_;
  Phase phase_ = Phase::idle;
  os::Instant since_ = os::BootClock::now();
  os::Instant deadline_ = since_ + kPatience;
  static constexpr std::chrono::seconds kPatience{10};
};

class Peers {
 public:
  // Raises this process's limit on open files, and fits itself to what others leave of it.
  explicit Peers(std::size_t reserved_descriptors);

  std::size_t most() const { return most_; }
  Peer& add(int socket);
  void remove(const Peer& peer);
  void drop_overdue();
  bool any_request_open() const;

 private:
  std::size_t most_;
  std::list<Peer> peers_;
};

// Closing a socket that has unread input resets it, and the client then loses the reply that says why its
// request was refused. This keeps such sockets for a moment, and throws their input away. For one thread.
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
  std::vector<char> unused_ = std::vector<char>(std::size_t{1} << 18U);
};

}  // namespace outbox::web
