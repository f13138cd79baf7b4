#include "sandbox/tcp_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "core/duration.h"
#include "os/log.h"

namespace outbox::sandbox {
namespace {

constexpr std::size_t kMostConnections = 1024;

// Keeps the program's signals, and SIGPIPE, away from the server's threads.
void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

Peer::Peer(int socket)
    : Peer(
          socket, [](int from, char* data, int size) { return static_cast<int>(recv(from, data, size, 0)); },
          [](int to, const char* data, int size) {
            return static_cast<int>(send(to, data, size, MSG_NOSIGNAL));
          }) {}

bool Peer::receive() {
  buffer_.erase(0, taken_);
  taken_ = 0;
  std::array<char, 16384> chunk{};
  const int count = receive_(socket_, chunk.data(), chunk.size());
  if (count <= 0) return false;
  buffer_.append(chunk.data(), static_cast<std::size_t>(count));
  return true;
}

std::string Peer::take(std::size_t bytes) {
  taken_ += bytes;
  return buffer_.substr(taken_ - bytes, bytes);
}

std::optional<std::string> Peer::read_line(std::size_t most_bytes) {
  while (true) {
    const std::size_t end = buffer_.find('\n', taken_);
    if (end != std::string::npos && end - taken_ < most_bytes) return take(end + 1 - taken_);
    if (buffer_.size() - taken_ >= most_bytes || !receive()) return std::nullopt;
  }
}

std::optional<std::string> Peer::read(std::size_t bytes) {
  while (buffer_.size() - taken_ < bytes) {
    if (!receive()) return std::nullopt;
  }
  return take(bytes);
}

bool Peer::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view chunk = bytes.substr(0, 1U << 20U);
    const int count = send_(socket_, chunk.data(), static_cast<int>(chunk.size()));
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

TcpServer::TcpServer(std::function<void(Peer&)> serve, int port)
    : serve_(std::move(serve)), listener_(os::listen_on({"127.0.0.1", port})) {
  fcntl(listener_.socket.get(), F_SETFL, 0);  // accept() is to block
  acceptor_ = std::thread([this] { accept_all(); });
}

TcpServer::~TcpServer() {
  stopping_ = true;
  shutdown(listener_.socket.get(), SHUT_RDWR);
  acceptor_.join();
  {
    const std::lock_guard lock(mutex_);
    for (const Connection& connection : connections_) {
      if (connection.socket) shutdown(connection.socket.get(), SHUT_RDWR);
    }
  }
  for (Connection& connection : connections_) connection.thread.join();
}

void TcpServer::accept_all() {
  block_all_signals();
  while (!stopping_) {
    os::Descriptor socket(accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (!stopping_) std::this_thread::sleep_for(10ms);  // out of descriptors, most likely
      continue;
    }
    const std::lock_guard lock(mutex_);
    connections_.remove_if([](Connection& connection) {
      if (!connection.socket) connection.thread.join();
      return !connection.socket;
    });
    if (connections_.size() >= kMostConnections) continue;
    ++accepted_;
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    Connection& connection = connections_.emplace_back(Connection{.socket = std::move(socket)});
    connection.thread = std::thread([this, &connection] { run(connection); });
  }
}

void TcpServer::run(Connection& connection) {
  try {
    Peer peer(connection.socket.get());
    serve_(peer);
  } catch (const std::exception& error) {
    log::warning("the receiver on port {} dropped a connection: {}", port(), error.what());
  }
  const std::lock_guard lock(mutex_);
  connection.socket.close();
}

}  // namespace outbox::sandbox
