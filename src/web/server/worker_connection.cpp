#include "web/server/worker_connection.h"

#include <atomic>

#include "os/descriptor.h"
#include "os/log.h"
#include "store/migrate.h"
#include "store/tokens.h"
#include "web/server/http.h"

namespace outbox::web {
namespace {

// Longer than statement_timeout, which covers neither a commit nor a frozen database.
constexpr Duration kLongestUse = 45s;

// One line for an outage and one for its end, however many workers and requests meet it.
void note_outage(const char* cause) {
  static std::atomic<bool> down = false;
  if (down.exchange(cause != nullptr) == (cause != nullptr)) return;
  cause != nullptr ? log::warning("{}", cause) : log::info("the database is back");
}

}  // namespace

Json WorkerConnection::owner_of(const std::string& secret) {
  return as_server([&](store::Connection& database) { return store::act_as(database, secret); });
}

Json WorkerConnection::once(const std::optional<std::string>& secret, const Work& work) {
  bool began = false;
  const auto transact = [&](store::Connection& database) {
    Json answer;
    database.transaction([&] {
      if (secret) store::act_as(database, *secret);
      began = true;
      answer = work(database);
    });
    return answer;
  };
  return use(transact, began);
}

Json WorkerConnection::use(const Work& work, const bool& began) {
  // An idle connection has nothing to read but the server's last words.
  if (connection_ && os::wait_readable(connection_->socket(), 0s)) disconnect();
  std::exception_ptr lost;
  for (bool fresh = false;;) {
    if (!connection_) {
      connect(lost);
      fresh = true;
    }
    const os::Instant start = os::BootClock::now();
    set_busy_since(start);
    try {
      Json answer = connection_ ? work(*connection_) : Json();
      set_busy_since(std::nullopt);
      return answer;
    } catch (const store::UnconfirmedCommit&) {
      set_busy_since(std::nullopt);
      throw;
    } catch (const store::ConnectionError&) {
      disconnect();
      if (fresh || began || os::BootClock::now() - start > kLongestUse) throw;
      lost = std::current_exception();
    } catch (...) {
      set_busy_since(std::nullopt);
      throw;
    }
  }
}

void WorkerConnection::disconnect() {
  const std::lock_guard lock(mutex_);
  connection_.reset();
  busy_since_.reset();
}

void WorkerConnection::connect(const std::exception_ptr& lost) {
  try {
    store::Connection connection(url_);
    // The second timeout keeps a frozen web server from holding a row lock that blocks the dispatcher.
    connection.configure({{"statement_timeout", "'30s'"}, {"idle_in_transaction_session_timeout", "'30s'"}});
    store::require_current_schema(connection);
    const std::lock_guard lock(mutex_);
    connection_ = std::move(connection);
  } catch (const Error& error) {
    note_outage(error.what());
    if (lost) std::rethrow_exception(lost);
    throw Refusal(503, "the database can't be used just now, so nothing was changed; try again");
  }
  note_outage(nullptr);
}

void WorkerConnection::set_busy_since(std::optional<os::Instant> since) {
  const std::lock_guard lock(mutex_);
  busy_since_ = since;
}

void WorkerConnection::cut_if_hung() {
  const std::lock_guard lock(mutex_);
  if (!connection_ || !busy_since_ || os::BootClock::now() - *busy_since_ < kLongestUse) return;
  log::error("no answer from the database for {}: dropping the connection", format_duration(kLongestUse));
  connection_->interrupt();
  busy_since_.reset();
}

}  // namespace outbox::web
