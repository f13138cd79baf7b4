// One PostgreSQL connection: the only code that sees libpqxx.
//
// Each statement commits by itself, unless it runs inside transaction(). A broken connection never
// reconnects: discard it. Use it from one thread at a time; only interrupt() may come from another.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/duration.h"
#include "core/error.h"
#include "core/json.h"

namespace outbox::store {

// The server refused a statement. what() is its message and hint.
class SqlError : public Error {
 public:
  SqlError(std::string sqlstate, const std::string& message);
  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

// The connection couldn't be made, or was lost. A statement in progress may or may not have committed.
class ConnectionError : public Error {
 public:
  explicit ConnectionError(const std::string& message) : Error(Failure::failed, message) {}
};

// The commit is on the primary, but its wait for a synchronous replica was cancelled, so a failover may lose
// it. PostgreSQL reports that as a success, with only a warning.
class UnconfirmedCommit : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

// PostgreSQL's settings by name, with values as SET takes them.
using SessionSettings = std::map<std::string, std::string>;

// Values as text; nothing stands for NULL.
using Values = std::vector<std::optional<std::string>>;

class Connection {
 public:
  // `url` is a libpq URL or keyword string. No error repeats its password.
  explicit Connection(const std::string& url);
  Connection(Connection&& other) noexcept;
  Connection& operator=(Connection&& other) noexcept;
  ~Connection();

  // Puts Outbox's own settings, and `more`, in place of the defaults of the server, the login and PGOPTIONS.
  // Where a pooler may share the session with others, they hold only inside transaction().
  void configure(const SessionSettings& more = {});
  // The same for the whole session, which the caller knows to be its own.
  void configure_session(const SessionSettings& more = {});

  // One statement, with $1, $2 and so on.
  std::vector<Values> query(const std::string& sql, const Values& parameters = {});
  // The first value of the first row, as JSON; null if it is NULL or there is no row.
  Json json(const std::string& sql, const Values& parameters = {});
  // The same as text; empty if it is NULL or there is no row.
  std::string text(const std::string& sql, const Values& parameters = {});
  // Any number of statements, without parameters.
  void script(const std::string& sql);

  // Commits if `work` returns, and rolls back if it throws.
  void transaction(const std::function<void()>& work);

  std::string quote_name(const std::string& identifier) const;
  std::string quote(const std::string& literal) const;

  // The warnings that the server has sent since the last call.
  std::vector<std::string> take_warnings();

  void on_notice(std::function<void(const std::string&)> listener);

  // From now on each statement is parsed and planned once. It suits a session with a fixed set of them, and
  // no pooler.
  void prepare_statements();

  void listen(const std::string& channel);
  // Whether a notification has come since the last call. Doesn't block: poll socket() to wait.
  bool take_notifications();
  int socket() const;

  // The process id that the server announced. A pooler announces one of its own.
  int announced_pid() const;

  // Cuts the connection, so that a statement that hangs throws ConnectionError.
  void interrupt() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace outbox::store
