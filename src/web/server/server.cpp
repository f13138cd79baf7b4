#include "web/server/server.h"

#include <microhttpd.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "core/text.h"
#include "web/server/drain.h"
#include "web/server/exchange.h"
#include "web/server/peers.h"

namespace outbox::web {
namespace {

constexpr Duration kLookGap = 250ms;
// For a request's head, and the library's buffers.
constexpr std::size_t kConnectionBytes = std::size_t{32} << 10U;
// For a client that takes none of its reply. Peers has the other limits.
constexpr unsigned kLibraryTimeoutSeconds = 90;
// Connections that were dropped to make room still count for a moment.
constexpr unsigned kSpareConnections = 64;

Pairs headers_of(MHD_Connection* connection) {
  Pairs headers;
  const MHD_KeyValueIterator add = [](void* list, MHD_ValueKind, const char* name, const char* value) {
    static_cast<Pairs*>(list)->emplace_back(ascii_lower(name), value != nullptr ? value : "");
    return MHD_YES;
  };
  MHD_get_connection_values(connection, MHD_HEADER_KIND, add, &headers);
  return headers;
}

}  // namespace

class Server::Loop {
 public:
  Loop(os::Descriptor listener, const App& app, Workers& workers);
  ~Loop() { MHD_stop_daemon(daemon_); }

  void turn(int interrupt);
  void stop_listening();
  bool busy() const { return peers_.any_request_open(); }

 private:
  // The library calls on_request() again and again for one request; `stage` says what the next call means.
  struct Visit {
    enum class Stage { head, vouched, body, answered, replying };
    Visit(Loop& owner, MHD_Connection* over, Peer& from, const char* target)
        : loop(owner), connection(over), peer(from), exchange(owner.app_, owner.budget_, target) {}

    Loop& loop;
    MHD_Connection* connection;
    Peer& peer;
    Exchange exchange;
    Stage stage = Stage::head;
    std::size_t sent = 0;  // of the body's current piece
  };

  static void on_connection(void* self, MHD_Connection* connection, void** peer,
                            MHD_ConnectionNotificationCode event);
  static void* on_target(void* self, const char* target, MHD_Connection* connection);
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* version, const char* upload, std::size_t* size, void** state);
  static ssize_t on_writable(void* state, std::uint64_t position, char* out, std::size_t room);
  static void on_done(void* self, MHD_Connection* connection, void** state, MHD_RequestTerminationCode why);

  MHD_Result advance(Visit& visit, const char* method, std::string_view upload);
  MHD_Result hand_over(Visit& visit, void (Exchange::*step)(Link&), Visit::Stage next);
  void hand_back(Visit& visit);
  MHD_Result reply(Visit& visit) const;
  void resume_returned();

  const App& app_;
  Workers& workers_;
  Budget budget_;
  Peers peers_;
  Drain drain_;
  os::Instant next_look_;
  bool stopping_ = false;
  MHD_Daemon* daemon_ = nullptr;

  os::Descriptor bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  std::vector<Visit*> returned_;  // by workers, under `mutex_`
};

Server::Loop::Loop(os::Descriptor listener, const App& app, Workers& workers) : app_(app), workers_(workers) {
  // The library's own log stays off: it quotes what clients send.
  // clang-format off
  daemon_ = !bell_ ? nullptr : MHD_start_daemon(
      MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, &on_request, this,
      MHD_OPTION_LISTEN_SOCKET, listener.release(),
      MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(peers_.most()) + kSpareConnections,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionBytes,
      MHD_OPTION_CONNECTION_TIMEOUT, kLibraryTimeoutSeconds,
      MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,
      MHD_OPTION_URI_LOG_CALLBACK, &on_target, this,
      MHD_OPTION_NOTIFY_COMPLETED, &on_done, this,
      MHD_OPTION_END);
  // clang-format on
  if (daemon_ == nullptr) os::throw_errno("start", "the HTTP server");
}

void Server::Loop::turn(int interrupt) {
  std::vector<pollfd> watched{{MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
                              {bell_.get(), POLLIN},
                              {interrupt, POLLIN}};
  drain_.watch(watched);
  MHD_UNSIGNED_LONG_LONG wait_ms = kLookGap.count();
  MHD_get_timeout(daemon_, &wait_ms);
  poll(watched.data(), watched.size(),
       static_cast<int>(std::min<MHD_UNSIGNED_LONG_LONG>(wait_ms, kLookGap.count())));
  if (watched[1].revents != 0) resume_returned();
  MHD_run(daemon_);
  drain_.run();
  if (os::BootClock::now() < next_look_) return;
  next_look_ = os::BootClock::now() + kLookGap;
  peers_.drop_overdue();
  workers_.look();
}

void Server::Loop::stop_listening() {
  const os::Descriptor listener(MHD_quiesce_daemon(daemon_));
  stopping_ = true;
}

void Server::Loop::on_connection(void* self, MHD_Connection* connection, void** peer,
                                 MHD_ConnectionNotificationCode event) {
  Loop& loop = *static_cast<Loop*>(self);
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    *peer =
        &loop.peers_.add(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    return;
  }
  const Peer& closed = *static_cast<Peer*>(*peer);
  if (closed.unread_input) loop.drain_.add(closed.socket());
  loop.peers_.remove(closed);
}

// The only place where the library shows the target undecoded.
void* Server::Loop::on_target(void* self, const char* target, MHD_Connection* connection) {
  Loop& loop = *static_cast<Loop*>(self);
  Peer& peer = *static_cast<Peer*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  peer.enter(Peer::Phase::head);
  peer.unread_input = true;
  peer.visit = std::make_shared<Visit>(loop, connection, peer, target != nullptr ? target : "");
  return peer.visit.get();
}

MHD_Result Server::Loop::on_request(void* self, MHD_Connection* /*connection*/, const char* /*path*/,
                                    const char* method, const char* /*version*/, const char* upload,
                                    std::size_t* size, void** state) {
  Visit& visit = *static_cast<Visit*>(*state);
  if (visit.peer.phase() == Peer::Phase::dropped) return MHD_NO;
  try {
    return static_cast<Loop*>(self)->advance(visit, method, {upload, std::exchange(*size, 0)});
  } catch (const std::exception&) {
    return MHD_NO;  // out of memory
  }
}

MHD_Result Server::Loop::advance(Visit& visit, const char* method, std::string_view upload) {
  using enum Visit::Stage;
  Exchange& exchange = visit.exchange;
  if (visit.stage == head) {
    exchange.take_head(method, headers_of(visit.connection));
    if (exchange.large() && !exchange.response) return hand_over(visit, &Exchange::vouch, vouched);
  }
  if (visit.stage == head || visit.stage == vouched) {
    // A reply before the body ends the connection, so a small body is read even if it isn't wanted.
    if (exchange.large() && exchange.response) return reply(visit);
    visit.stage = body;
    visit.peer.enter(Peer::Phase::body);
    return MHD_YES;
  }
  if (!upload.empty()) {
    visit.peer.allow_for(upload.size());
    exchange.take_body(upload);
    if (!exchange.large() || !exchange.response) return MHD_YES;
    visit.peer.send_last(exchange.finish());
    return MHD_NO;
  }
  if (visit.stage == replying) return MHD_YES;
  visit.peer.unread_input = false;
  return exchange.response ? reply(visit) : hand_over(visit, &Exchange::answer, answered);
}

// The library leaves a suspended connection alone, so the visit outlasts the job.
MHD_Result Server::Loop::hand_over(Visit& visit, void (Exchange::*step)(Link&), Visit::Stage next) {
  visit.stage = next;
  workers_.submit({.caller = visit.exchange.caller(),
                   .run =
                       [this, &visit, step](Link& link) {
                         (visit.exchange.*step)(link);
                         hand_back(visit);
                       },
                   .give_up =
                       [this, &visit] {
                         visit.exchange.give_up();
                         hand_back(visit);
                       }});
  visit.peer.enter(Peer::Phase::working);
  MHD_suspend_connection(visit.connection);
  return MHD_YES;
}

void Server::Loop::hand_back(Visit& visit) {
  const std::lock_guard lock(mutex_);
  returned_.push_back(&visit);
  eventfd_write(bell_.get(), 1);
}

void Server::Loop::resume_returned() {
  const std::lock_guard lock(mutex_);
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  for (Visit* visit : std::exchange(returned_, {})) {
    visit->peer.enter(Peer::Phase::reply);
    if (const auto& response = visit->exchange.response) visit->peer.allow_for(response->body.size());
    MHD_resume_connection(visit->connection);
  }
}

MHD_Result Server::Loop::reply(Visit& visit) const {
  Response& response = visit.exchange.finish();
  visit.stage = Visit::Stage::replying;
  visit.peer.enter(Peer::Phase::reply);
  visit.peer.allow_for(response.body.size());
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> made(
      response.more ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kConnectionBytes, &on_writable,
                                                        &visit, nullptr)
                    : MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                                      MHD_RESPMEM_PERSISTENT),
      &MHD_destroy_response);
  if (!made) return MHD_NO;
  if (!response.type.empty()) response.headers.emplace_back("Content-Type", response.type);
  if (stopping_) response.headers.emplace_back("Connection", "close");
  for (const auto& [name, value] : response.headers) {
    if (MHD_add_response_header(made.get(), name.c_str(), value.c_str()) == MHD_NO) return MHD_NO;
  }
  return MHD_queue_response(visit.connection, static_cast<unsigned>(response.status), made.get());
}

ssize_t Server::Loop::on_writable(void* state, std::uint64_t /*position*/, char* out, std::size_t room) {
  Visit& visit = *static_cast<Visit*>(state);
  const auto& response = visit.exchange.response;
  if (!response || visit.exchange.broken || visit.peer.phase() == Peer::Phase::dropped) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }
  if (visit.sent < response->body.size()) {
    const std::size_t copied = response->body.copy(out, room, visit.sent);
    visit.sent += copied;
    return static_cast<ssize_t>(copied);
  }
  if (!response->more) return MHD_CONTENT_READER_END_OF_STREAM;
  visit.sent = 0;
  visit.loop.hand_over(visit, &Exchange::fetch_more, Visit::Stage::replying);
  return 0;
}

void Server::Loop::on_done(void* /*self*/, MHD_Connection* /*connection*/, void** state,
                           MHD_RequestTerminationCode /*why*/) {
  auto* visit = static_cast<Visit*>(std::exchange(*state, nullptr));
  if (visit == nullptr) return;
  Peer& peer = visit->peer;
  peer.enter(Peer::Phase::idle);
  peer.visit.reset();
}

Server::Server(os::Descriptor listener, const App& app, Workers& workers)
    : loop_(std::make_unique<Loop>(std::move(listener), app, workers)) {}

Server::~Server() = default;

void Server::turn(int interrupt) {
  loop_->turn(interrupt);
}

void Server::stop_listening() {
  loop_->stop_listening();
}

bool Server::busy() const {
  return loop_->busy();
}

}  // namespace outbox::web
