#include "web/server/peers.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "core/duration.h"

namespace outbox::web {
namespace {

constexpr rlim_t kMostPeers = 4000;
// Descriptors reserved for the database, lingering sockets and connections that are being closed.
constexpr rlim_t kOtherDescriptors = 200;
// Longer than the minute for which proxies commonly keep a connection, so that they close it first.
constexpr Duration kKeepAlive = 75s;
constexpr std::size_t kSlowestBytesPerMs = 16;

std::size_t max_peers(rlim_t others) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min(files.rlim_max, kMostPeers + others);
  setrlimit(RLIMIT_NOFILE, &files);
  return std::max(files.rlim_cur, others + 16) - others;
}

}  // namespace

void Peer::enter(Phase phase) {
  if (phase_ == Phase::dropped) return;
  phase_ = phase;
  since_ = os::BootClock::now();
  deadline_ = phase == Phase::working ? os::Instant::max()
                                      : since_ + (phase == Phase::idle ? kKeepAlive : Duration(kPatience));
}

void Peer::allow_for(std::size_t bytes) {
  deadline_ += Duration(bytes / kSlowestBytesPerMs);
  // The allowance is capped, so a client that starts fast can't stall for long later.
  if (phase_ == Phase::body) deadline_ = std::min(deadline_, os::BootClock::now() + kPatience);
}

void Peer::send_last(const Response& response) const {
  std::string text = fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: {}\r\n",
                                 response.status, reason_phrase(response.status), response.type);
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += fmt::format("Content-Length: {}\r\n\r\n{}", response.body.size(), response.body);
  send(socket_, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

// The library sees the end of input, and closes the socket.
void Peer::drop(const Response& why) {
  if (phase_ == Phase::head || phase_ == Phase::body) send_last(why);
  shutdown(socket_, SHUT_RDWR);
  phase_ = Phase::dropped;
  deadline_ = os::Instant::max();
}

Peers::Peers(std::size_t reserved_descriptors) : most_(max_peers(kOtherDescriptors + reserved_descriptors)) {}

Peer& Peers::add(int socket) {
  if (peers_.size() >= most_) {
    // A connection whose request has progressed further is dropped later.
    const auto claim = [](const Peer& peer) {
      using enum Peer::Phase;
      const Peer::Phase phase = peer.phase_;
      return std::tuple(phase == working || phase == dropped, phase == reply, peer.since_);
    };
    Peer& weakest = *std::ranges::min_element(peers_, {}, claim);
    if (!std::get<0>(claim(weakest))) weakest.drop(problem(503, "too many connections are open; try again"));
  }
  return peers_.emplace_back(socket);
}

void Peers::remove(const Peer& peer) {
  peers_.remove_if([&](const Peer& each) { return &each == &peer; });
}

void Peers::drop_overdue() {
  const os::Instant now = os::BootClock::now();
  for (Peer& peer : peers_) {
    if (now > peer.deadline_) peer.drop(problem(408, "the request came too slowly, and nothing was changed"));
  }
}

bool Peers::any_request_open() const {
  return std::ranges::any_of(peers_, [](const Peer& peer) {
    using enum Peer::Phase;
    return peer.phase_ == body || peer.phase_ == working || peer.phase_ == reply;
  });
}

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
  sockets_.remove_if([this](const Lingering& each) {
    // On TCP, MSG_TRUNC drops the bytes without copying them.
    const ssize_t got = recv(each.socket.get(), unused_.data(), unused_.size(), MSG_DONTWAIT | MSG_TRUNC);
    return got == 0 || (got < 0 && errno != EAGAIN) || os::BootClock::now() > each.until;
  });
}

}  // namespace outbox::web
