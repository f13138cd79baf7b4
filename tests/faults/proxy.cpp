#include "proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <map>
#include <string_view>
#include <vector>

namespace outbox::faults {
namespace {

// What the statement under way carries. One commit may do both.
struct Cargo {
  bool gate = false;
  bool record = false;
};

bool mentions(std::string_view bytes, std::string_view text) {
  return bytes.find(text) != std::string_view::npos;
}

// Statements are prepared, so their text crosses once. In the protocol, Parse is "P", a length and the
// statement's name. Bind is "B", a length, an empty name and the statement's name.
class Statements {
 public:
  // The text of the statement that these bytes run; empty if they run no prepared one.
  std::string_view run_by(std::string_view bytes) {
    constexpr std::size_t kHeader = 5;
    if (bytes.size() <= kHeader + 1) return {};
    const auto name_at = [&](std::size_t start) {
      return std::string(bytes.substr(start, bytes.find('\0', start) - start));
    };
    if (bytes.front() == 'P') texts_[name_at(kHeader)] = bytes;
    return bytes.front() == 'B' ? std::string_view(texts_[name_at(kHeader + 1)]) : std::string_view();
  }

 private:
  std::map<std::string, std::string> texts_;
};

Cargo cargo_of(std::string_view statement, std::string_view bytes) {
  if (!mentions(statement, "outbox_private.commit_batch")) return {};
  return {.gate = mentions(bytes, R"("provider_key":)"), .record = mentions(bytes, R"("next":)")};
}

std::string_view receive_into(int socket, std::vector<char>& buffer) {
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
  return {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

bool has_hung_up(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

Proxy::Proxy(const std::atomic<int>& server_port, Tripwire& tripwire, std::function<void()> on_work)
    : server_port_(server_port),
      tripwire_(tripwire),
      on_work_(std::move(on_work)),
      server_([this](sandbox::Peer& peer) { serve(peer.socket()); }) {}

void Proxy::cut() {
  const std::lock_guard lock(mutex_);
  for (const int client : clients_) shutdown(client, SHUT_RDWR);
}

void Proxy::serve(int client) {
  const os::Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(server_port_), {htonl(INADDR_LOOPBACK)}};
  if (!server || connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return;
  const int on = 1;
  setsockopt(server.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  std::unique_lock lock(mutex_);
  clients_.insert(client);
  lock.unlock();
  relay(client, server.get());
  lock.lock();
  clients_.erase(client);
}

void Proxy::relay(int client, int server) {
  std::vector<char> buffer(1U << 16U);
  Statements statements;
  Cargo cargo;
  const auto reach = [&](Moment of_gate, Moment of_record) {
    if (cargo.gate) tripwire_.reach(of_gate);
    if (cargo.record) tripwire_.reach(of_record);
  };
  std::array watched{pollfd{.fd = client, .events = POLLIN}, pollfd{.fd = server, .events = POLLIN}};
  while (poll(watched.data(), watched.size(), -1) > 0) {
    if (watched[0].revents != 0) {
      const std::string_view bytes = receive_into(client, buffer);
      if (bytes.empty()) return;
      const std::string_view statement = statements.run_by(bytes);
      cargo = cargo_of(statement, bytes);
      if (cargo.gate || mentions(statement, "outbox_private.scheduler_tick")) on_work_();
      reach(Moment::gate_asked, Moment::record_asked);
      if (has_hung_up(client) || !sandbox::Peer(server).write(bytes)) return;
      reach(Moment::gate_running, Moment::record_running);
    } else {
      const std::string_view bytes = receive_into(server, buffer);
      if (bytes.empty()) return;
      reach(Moment::gate_committed, Moment::record_committed);
      if (!sandbox::Peer(client).write(bytes)) return;
      reach(Moment::gate_answered, Moment::record_answered);
      cargo = {};
    }
  }
}

}  // namespace outbox::faults
