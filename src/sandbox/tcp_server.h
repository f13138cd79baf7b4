// A server on 127.0.0.1 with one thread a connection.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "os/listen.h"

namespace outbox::sandbox {

// One connection. Every call blocks, and fails once the client has gone or the server is stopping.
class Peer {
 public:
  // Each returns the number of bytes moved, or less than 1 on failure. A caller may put TLS in their place.
  using Receive = std::function<int(int socket, char* data, int size)>;
  using Send = std::function<int(int socket, const char* data, int size)>;

  explicit Peer(int socket);
  Peer(int socket, Receive receive, Send send)
      : socket_(socket), receive_(std::move(receive)), send_(std::move(send)) {}

  // One line with its ending, as received. Nothing if the connection ends first or the line is too long.
  std::optional<std::string> read_line(std::size_t most_bytes = 1U << 20U);
  // Exactly `bytes` bytes, or nothing.
  std::optional<std::string> read(std::size_t bytes);
  bool write(std::string_view bytes);

  int socket() const { return socket_; }

 private:
  bool receive();
  std::string take(std::size_t bytes);

  int socket_;
  Receive receive_;
  Send send_;
  std::string buffer_;
  std::size_t taken_ = 0;
};

class TcpServer {
 public:
  // `serve` runs on many threads at once, and the connection closes when it returns or throws. Port 0 picks
  // a free one. Throws Error if it can't listen.
  explicit TcpServer(std::function<void(Peer&)> serve, int port = 0);
  // Ends every connection, and waits for each `serve` to return.
  ~TcpServer();
  TcpServer(const TcpServer&) = delete;
  TcpServer& operator=(const TcpServer&) = delete;

  int port() const { return listener_.address.port; }
  // How many it has accepted so far.
  int connections() const { return accepted_; }

 private:
  struct Connection {
    os::Descriptor socket;  // closed once served
    std::thread thread;
  };

  void accept_all();
  void run(Connection& connection);

  std::function<void(Peer&)> serve_;
  os::Listener listener_;
  std::atomic<int> accepted_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::list<Connection> connections_;
  std::thread acceptor_;
};

}  // namespace outbox::sandbox
