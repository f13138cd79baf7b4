#include "submission/server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <list>
#include <map>
#include <thread>

#include "os/log.h"
#include "smtp/ehlo.h"
#include "submission/client.h"
#include "web/routes.h"
#include "web/server/peers.h"

namespace outbox::submission {
namespace {

constexpr Duration kTick = 250ms;
constexpr std::size_t kAcceptsInTurn = 16;
// At a stop, for a mail that has begun to arrive.
constexpr Duration kTimeToFinish = 5s;

// A quarter of the descriptors at most, since HTTP needs the rest.
std::size_t most_smtp_clients() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<rlim_t>(files.rlim_max / 4, 16, 1000);
}

union PeerAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

// One IPv6 host commonly has a whole /64, so that counts as one address.
std::string network_of(PeerAddress peer) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (peer.any.sa_family == AF_INET) return inet_ntop(AF_INET, &peer.v4.sin_addr, text.data(), text.size());
  in6_addr& host = peer.v6.sin6_addr;
  const bool whole = IN6_IS_ADDR_V4MAPPED(&host) || IN6_IS_ADDR_LOOPBACK(&host);
  if (!whole) std::fill_n(std::begin(host.s6_addr) + 8, 8, 0);
  return inet_ntop(AF_INET6, &host, text.data(), text.size()) + std::string(whole ? "" : "/64");
}

esmtp::Options session_options(const SmtpConfig& config) {
  using enum esmtp::Options::Tls;
  if (!config.listen.is_loopback()) return {smtp::own_ehlo_name(), web::kLargeBodyBytes, required};
  return {"localhost", web::kLargeBodyBytes, config.tls ? offered : none};
}

void advance_client(Client& client, bool ready) {
  try {
    client.advance(ready);
  } catch (const std::exception& error) {
    log::error("an SMTP connection failed: {}", error.what());
    client.drop({421, "4.3.0", "The server failed; its log says why"});
  }
}

class SmtpServer final : public web::SideServer {
 public:
  SmtpServer(const SmtpConfig& config, web::Workers& workers);
  ~SmtpServer() override;

  const os::Address& address() const { return listener_.address; }
  std::size_t descriptors() const override {
    return most_clients_ + kAcceptsInTurn + web::LingeringClose::kMostSockets;
  }
  void stop() override;
  bool busy() const override { return !stopped_; }

 private:
  void run();
  void turn();
  void accept_some();
  void make_room(bool among_logged_in);
  void drop_for_stop(bool even_in_transaction);
  void remove_finished();

  Shared shared_;
  os::Listener listener_;
  std::size_t most_clients_ = most_smtp_clients();
  std::list<Client> clients_;
  web::LingeringClose lingering_;
  os::Instant accept_at_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

SmtpServer::SmtpServer(const SmtpConfig& config, web::Workers& workers)
    : shared_{.workers = workers,
              .options = session_options(config),
              .wakeup = std::make_shared<os::Descriptor>(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))} {
  if (!*shared_.wakeup) os::throw_errno("start", "the SMTP server");
  if (shared_.options.tls != esmtp::Options::Tls::none) {
    if (!config.tls) throw BadInput("{} {}", config.listen.text(), kSmtpTlsRule);
    shared_.certificate = std::make_unique<Certificate>(*config.tls);
    if (shared_.certificate->time_left() < 0s) log::warning("{} has expired", config.tls->certificate.place);
  }
  listener_ = os::listen_on(config.listen);
  thread_ = std::thread([this] { run(); });
}

SmtpServer::~SmtpServer() {
  SmtpServer::stop();
  thread_.join();
}

void SmtpServer::stop() {
  stopping_ = true;
  eventfd_write(shared_.wakeup->get(), 1);
}

void SmtpServer::run() {
  while (!stopping_) turn();
  listener_.socket.close();
  for (const os::Instant end = os::BootClock::now() + kTimeToFinish;; turn()) {
    drop_for_stop(os::BootClock::now() > end);
    if (clients_.empty()) break;
  }
  stopped_ = true;
}

void SmtpServer::turn() {
  const bool accepts = os::BootClock::now() >= accept_at_ && clients_.size() <= most_clients_;
  std::vector<pollfd> watched{{shared_.wakeup->get(), POLLIN},
                              {accepts ? listener_.socket.get() : -1, POLLIN}};
  for (const Client& client : clients_) watched.push_back(client.awaited());
  lingering_.watch(watched);
  poll(watched.data(), watched.size(), kTick / 1ms);
  eventfd_t rings = 0;
  eventfd_read(shared_.wakeup->get(), &rings);

  auto event = watched.begin() + 2;
  for (Client& client : clients_) advance_client(client, (event++)->revents != 0);
  if (watched[1].revents != 0) accept_some();
  remove_finished();
  make_room(false);
  make_room(true);
  lingering_.run();
}

void SmtpServer::accept_some() {
  for (std::size_t count = 0; count < kAcceptsInTurn; ++count) {
    PeerAddress peer{.v6 = {}};
    socklen_t size = sizeof peer;
    os::Descriptor socket(accept4(listener_.socket.get(), &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) {
      // With no descriptor to spare, the listener would stay ready and the loop would spin.
      if (errno != EAGAIN && errno != ECONNABORTED) accept_at_ = os::BootClock::now() + kTick;
      return;
    }
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    advance_client(clients_.emplace_back(std::move(socket), network_of(peer), shared_), false);
  }
}

// A client that waits for a worker is spared, since dropping it wouldn't take its job off the queue.
void SmtpServer::make_room(bool among_logged_in) {
  const auto is_among = [&](const Client& client) { return client.logged_in() == among_logged_in; };
  while (static_cast<std::size_t>(std::ranges::count_if(clients_, is_among)) > most_clients_ / 2) {
    std::map<std::string_view, int> held;
    for (const Client& client : clients_) held[client.holder()] += is_among(client) ? 1 : 0;
    const auto claim = [&](const Client& client) {
      return std::tuple(!is_among(client) || client.waits_for_worker(), -held[client.holder()],
                        client.in_transaction(), client.silent_since());
    };
    Client& weakest = *std::ranges::min_element(clients_, {}, claim);
    if (std::get<0>(claim(weakest))) return;
    weakest.drop({421, "4.7.0", "Too many connections are open; try again"});
    remove_finished();
  }
}

// A client that waits for a worker first gets the answer.
void SmtpServer::drop_for_stop(bool even_in_transaction) {
  for (Client& client : clients_) {
    if (client.waits_for_worker() || (client.in_transaction() && !even_in_transaction)) continue;
    client.drop({421, "4.3.2", "The server is shutting down; try again"});
  }
  remove_finished();
}

void SmtpServer::remove_finished() {
  clients_.remove_if([this](const Client& client) {
    if (client.finished()) lingering_.add(client.socket());
    return client.finished();
  });
}

}  // namespace

Started start_server(const SmtpConfig& config, web::Workers& workers) {
  auto server = std::make_unique<SmtpServer>(config, workers);
  os::Address address = server->address();
  return {std::move(server), std::move(address)};
}

}  // namespace outbox::submission
