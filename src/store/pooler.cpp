#include "store/pooler.h"

#include <chrono>
#include <future>
#include <memory>
#include <optional>

namespace outbox::store {
namespace {

// A pooler may be several processes with a pool each, and only a connection to the same one can show it.
constexpr int kOtherConnections = 8;
constexpr Duration kMostProbing = 3s;
constexpr Duration kPoolWait = 1s;

std::string server_pid(Connection& connection) {
  return connection.text("SELECT pg_catalog.pg_backend_pid()");
}

enum class Sessions { shared, apart, no_other };

// Compares the session of a new connection with that of `own`, which has had `own_pid` so far.
Sessions compare_sessions(Connection& own, const std::string& own_pid, Connection& other) {
  auto other_pid = std::async(std::launch::async, [&] { return server_pid(other); });
  // Runs before the future's destructor, which would wait for as long as the pooler lets a client queue.
  const std::unique_ptr<Connection, void (*)(Connection*)> cut(&other, [](Connection* c) { c->interrupt(); });

  // A full pool serves its queue in order. So if `own` is served while the other still waits, then `own` has
  // never given its session back.
  other_pid.wait_for(kPoolWait);
  if (server_pid(own) != own_pid) return Sessions::shared;
  if (other_pid.wait_for(kPoolWait) != std::future_status::ready) return Sessions::no_other;
  try {
    return other_pid.get() == own_pid ? Sessions::shared : Sessions::apart;
  } catch (const Error&) {
    return Sessions::no_other;
  }
}

}  // namespace

bool is_pooled(Connection& connection, const std::string& url) {
  const std::string pid = server_pid(connection);
  // Whatever stands in between announces an id of its own, so that requests to cancel come to it.
  if (pid == std::to_string(connection.announced_pid())) return false;

  const auto deadline = std::chrono::steady_clock::now() + kMostProbing;
  for (int n = 0; n < kOtherConnections && std::chrono::steady_clock::now() < deadline; ++n) {
    std::optional<Connection> other;
    try {
      other.emplace(url);
    } catch (const Error&) {
      return false;  // a limit on connections, which says nothing
    }
    const Sessions sessions = compare_sessions(connection, pid, *other);
    if (sessions != Sessions::apart) return sessions == Sessions::shared;
  }
  return false;
}

void refuse_pooler(Connection& connection, const std::string& url) {
  if (!is_pooled(connection, url)) return;
  throw Failed(
      "the dispatcher's connection goes through a pooler such as PgBouncer in transaction or statement mode, "
      "which can't keep its session's lock: give `outbox run` a URL that leads straight to PostgreSQL, or "
      "through a pooler in session mode. Agents may use a transaction pooler");
}

}  // namespace outbox::store
