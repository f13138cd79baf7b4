#include "web/server/server.h"

#include <microhttpd.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "core/text.h"
#include "web/server/exchange.h"
#include "web/server/peers.h"
#include "web/server/waiters.h"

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

class Loop final : public Server {
 public:
  Loop(os::Descriptor listener, const App& app, Workers& workers, std::size_t reserved_descriptors);
  ~Loop() override { MHD_stop_daemon(daemon_); }

  void turn(int interrupt) override;
  void stop_listening() override;
  bool busy() const override { return peers_.any_request_open() || waiters_.active(); }

 private:
  // The library calls on_request() again and again for one request; `progress` says what the next call means.
  struct RequestState {
    enum class Progress { head, authenticated, body, answered, replying };
    RequestState(Loop& owner, MHD_Connection* over, Peer& from, const char* target)
        : loop(owner),
          connection(over),
          peer(from),
          exchange(owner.app_, owner.budget_, owner.owners_, target) {}

    Loop& loop;
    MHD_Connection* connection;
    Peer& peer;
    Exchange exchange;
    Progress progress = Progress::head;
    std::size_t sent = 0;  // of the body's current piece
    std::optional<os::Instant> waits_until;
  };
  using Step = void (Exchange::*)(WorkerConnection&);

  static void on_connection(void* self, MHD_Connection* connection, void** peer,
                            MHD_ConnectionNotificationCode event);
  static void* on_target(void* self, const char* target, MHD_Connection* connection);
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* version, const char* upload, std::size_t* size, void** state);
  static ssize_t on_writable(void* state, std::uint64_t position, char* out, std::size_t room);
  static void on_done(void* self, MHD_Connection* connection, void** state, MHD_RequestTerminationCode why);

  MHD_Result advance(RequestState& current, const char* method, std::string_view upload);
  MHD_Result submit_to_worker(RequestState& current, Step step, RequestState::Progress next);
  Job job_for(RequestState& current, Step step);
  bool begin_wait(RequestState& current);
  void return_from_worker(RequestState& current);
  MHD_Result reply(RequestState& current) const;
  void resume_returned();

  const App& app_;
  Workers& workers_;
  Budget budget_;
  Owners owners_;
  Peers peers_;
  Waiters waiters_{workers_, peers_.most() / 2};
  std::size_t suspended_ = 0;  // requests that wait for a worker or for news, or are being worked on
  LingeringClose lingering_;
  os::Instant next_timeout_check_;
  bool stopping_ = false;
  MHD_Daemon* daemon_ = nullptr;

  os::Descriptor wakeup_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  std::vector<RequestState*> returned_;  // by workers, under `mutex_`
};

Loop::Loop(os::Descriptor listener, const App& app, Workers& workers, std::size_t reserved_descriptors)
    : app_(app), workers_(workers), peers_(reserved_descriptors) {
  // The library's own log stays off: it quotes what clients send.
  // clang-format off
  daemon_ = !wakeup_ ? nullptr : MHD_start_daemon(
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

void Loop::turn(int interrupt) {
  std::vector<pollfd> watched{{MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
                              {wakeup_.get(), POLLIN},
                              {interrupt, POLLIN}};
  lingering_.watch(watched);
  const Duration gap = waiters_.active() ? Waiters::kTick : kLookGap;
  MHD_UNSIGNED_LONG_LONG wait_ms = kLookGap.count();
  MHD_get_timeout(daemon_, &wait_ms);
  poll(watched.data(), watched.size(),
       static_cast<int>(std::min(wait_ms, static_cast<MHD_UNSIGNED_LONG_LONG>(gap.count()))));
  if (watched[1].revents != 0) resume_returned();
  MHD_run(daemon_);
  lingering_.run();
  waiters_.run();
  if (os::BootClock::now() < next_timeout_check_) return;
  next_timeout_check_ = os::BootClock::now() + kLookGap;
  peers_.drop_overdue();
  workers_.check_timeouts();
}

void Loop::stop_listening() {
  const os::Descriptor listener(MHD_quiesce_daemon(daemon_));
  stopping_ = true;
  waiters_.wake_all();
}

void Loop::on_connection(void* self, MHD_Connection* connection, void** peer,
                         MHD_ConnectionNotificationCode event) {
  Loop& loop = *static_cast<Loop*>(self);
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    *peer =
        &loop.peers_.add(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    return;
  }
  const Peer& closed = *static_cast<Peer*>(*peer);
  if (closed.unread_input) loop.lingering_.add(closed.socket());
  loop.peers_.remove(closed);
}

// The only place where the library shows the target undecoded.
void* Loop::on_target(void* self, const char* target, MHD_Connection* connection) {
  Loop& loop = *static_cast<Loop*>(self);
  Peer& peer = *static_cast<Peer*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  peer.enter(Peer::Phase::head);
  peer.unread_input = true;
  peer.current = std::make_shared<RequestState>(loop, connection, peer, target != nullptr ? target : "");
  return peer.current.get();
}

MHD_Result Loop::on_request(void* self, MHD_Connection* /*connection*/, const char* /*path*/,
                            const char* method, const char* /*version*/, const char* upload,
                            std::size_t* size, void** state) {
  RequestState& current = *static_cast<RequestState*>(*state);
  if (current.peer.phase() == Peer::Phase::dropped) return MHD_NO;
  try {
    return static_cast<Loop*>(self)->advance(current, method, {upload, std::exchange(*size, 0)});
  } catch (const std::exception&) {
    return MHD_NO;  // out of memory
  }
}

MHD_Result Loop::advance(RequestState& current, const char* method, std::string_view upload) {
  using enum RequestState::Progress;
  Exchange& exchange = current.exchange;
  if (current.progress == head) {
    exchange.read_head(method, headers_of(current.connection));
    if (exchange.large() && !exchange.response && !exchange.knows_caller())
      return submit_to_worker(current, &Exchange::authenticate, authenticated);
  }
  if (current.progress == head || current.progress == authenticated) {
    // A reply before the body ends the connection, so a small body is read even if it isn't wanted.
    if (exchange.large() && exchange.response) return reply(current);
    current.progress = body;
    current.peer.enter(Peer::Phase::body);
    return MHD_YES;
  }
  if (!upload.empty()) {
    current.peer.allow_for(upload.size());
    exchange.read_body(upload);
    if (!exchange.large() || !exchange.response) return MHD_YES;
    current.peer.send_last(exchange.finish());
    return MHD_NO;
  }
  if (current.progress == replying) return MHD_YES;
  current.peer.unread_input = false;
  if (exchange.response) return reply(current);
  return exchange.knows_caller() ? submit_to_worker(current, &Exchange::answer, answered)
                                 : submit_to_worker(current, &Exchange::authenticate, body);
}

// The library doesn't close a suspended connection, so the request's state outlives the job.
MHD_Result Loop::submit_to_worker(RequestState& current, Step step, RequestState::Progress next) {
  current.progress = next;
  Job job = job_for(current, step);
  // A suspended request can't be dropped to make room, so agents may not fill the server with them.
  const bool crowded = suspended_ >= peers_.most() * 3 / 4;
  if (crowded && (job.turn.lane == Lane::agents || job.turn.lane == Lane::waits)) {
    job.give_up();
  } else {
    workers_.submit(std::move(job));
  }
  ++suspended_;
  current.peer.enter(Peer::Phase::working);
  MHD_suspend_connection(current.connection);
  return MHD_YES;
}

Job Loop::job_for(RequestState& current, Step step) {
  return {.turn = current.exchange.turn(),
          .run =
              [this, &current, step](WorkerConnection& connection) {
                (current.exchange.*step)(connection);
                return_from_worker(current);
              },
          .give_up =
              [this, &current] {
                current.exchange.give_up();
                return_from_worker(current);
              }};
}

// True if the request stays suspended, because its handler asked to wait and may.
bool Loop::begin_wait(RequestState& current) {
  std::optional<Response>& response = current.exchange.response;
  if (!response || !response->wait || stopping_) return false;
  const os::Instant now = os::BootClock::now();
  const os::Instant deadline = current.waits_until.value_or(now + response->wait->timeout);
  if (now >= deadline) return false;
  current.waits_until = deadline;
  const auto answer_again = [this, &current](bool for_good) {
    if (for_good) current.waits_until = os::Instant::min();
    Job job = job_for(current, &Exchange::answer);
    job.turn.lane = Lane::waits;  // an MCP call began among the agents'
    workers_.submit(std::move(job));
  };
  if (waiters_.add({.caller = current.exchange.turn().caller,
                    .secret = current.exchange.secret(),
                    .key = response->wait->key,
                    .deadline = deadline,
                    .socket = current.peer.socket(),
                    .wake = answer_again})) {
    response.reset();
    return true;
  }
  response = problem(503, "too many requests are waiting already; try again");
  return false;
}

void Loop::return_from_worker(RequestState& current) {
  const std::lock_guard lock(mutex_);
  returned_.push_back(&current);
  eventfd_write(wakeup_.get(), 1);
}

void Loop::resume_returned() {
  std::unique_lock lock(mutex_);
  eventfd_t rings = 0;
  eventfd_read(wakeup_.get(), &rings);
  const std::vector<RequestState*> returned = std::exchange(returned_, {});
  lock.unlock();
  for (RequestState* current : returned) {
    if (begin_wait(*current)) continue;
    --suspended_;
    current->peer.enter(Peer::Phase::reply);
    if (const auto& response = current->exchange.response) current->peer.allow_for(response->body.size());
    MHD_resume_connection(current->connection);
  }
}

MHD_Result Loop::reply(RequestState& current) const {
  Response& response = current.exchange.finish();
  current.progress = RequestState::Progress::replying;
  current.peer.enter(Peer::Phase::reply);
  current.peer.allow_for(response.body.size());
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> made(
      response.more ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kConnectionBytes, &on_writable,
                                                        &current, nullptr)
                    : MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                                      MHD_RESPMEM_PERSISTENT),
      &MHD_destroy_response);
  if (!made) return MHD_NO;
  if (!response.type.empty()) response.headers.emplace_back("Content-Type", response.type);
  if (stopping_) response.headers.emplace_back("Connection", "close");
  for (const auto& [name, value] : response.headers) {
    if (MHD_add_response_header(made.get(), name.c_str(), value.c_str()) == MHD_NO) return MHD_NO;
  }
  return MHD_queue_response(current.connection, static_cast<unsigned>(response.status), made.get());
}

ssize_t Loop::on_writable(void* state, std::uint64_t /*position*/, char* out, std::size_t room) {
  RequestState& current = *static_cast<RequestState*>(state);
  const auto& response = current.exchange.response;
  if (!response || current.exchange.broken || current.peer.phase() == Peer::Phase::dropped) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }
  if (current.sent < response->body.size()) {
    const std::size_t copied = response->body.copy(out, room, current.sent);
    current.sent += copied;
    return static_cast<ssize_t>(copied);
  }
  if (!response->more) return MHD_CONTENT_READER_END_OF_STREAM;
  current.sent = 0;
  current.loop.submit_to_worker(current, &Exchange::fetch_more, RequestState::Progress::replying);
  return 0;
}

void Loop::on_done(void* /*self*/, MHD_Connection* /*connection*/, void** state,
                   MHD_RequestTerminationCode /*why*/) {
  auto* current = static_cast<RequestState*>(std::exchange(*state, nullptr));
  if (current == nullptr) return;
  Peer& peer = current->peer;
  peer.enter(Peer::Phase::idle);
  peer.current.reset();
}

}  // namespace

std::unique_ptr<Server> start_server(os::Descriptor listener, const App& app, Workers& workers,
                                     std::size_t reserved_descriptors) {
  return std::make_unique<Loop>(std::move(listener), app, workers, reserved_descriptors);
}

}  // namespace outbox::web
