// One worker's database connection, made on first use and made again after it is lost. Use it from one
// thread; only cut_if_hung() may come from another.
#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "os/clock.h"
#include "store/connection.h"

namespace outbox::web {

class WorkerConnection {
 public:
  explicit WorkerConnection(std::string url) : url_(std::move(url)) {}

  using Work = std::function<Json(store::Connection&)>;

  // Runs `work` with the server's own login, which has no rights over actions. It must be safe to repeat.
  Json as_server(const Work& work) { return use(work, false); }

  // The same for work that isn't: it runs once, in a transaction.
  Json once_as_server(const Work& work) { return once(std::nullopt, work); }

  // Runs `work` once, in a transaction that acts as the owner of a token or session.
  Json as_owner_of(const std::string& secret, const Work& work) { return once(secret, work); }
  // {"name", "role"}.
  Json owner_of(const std::string& secret);

  // Cuts a connection that has been in use for longer than any request may take.
  void cut_if_hung();

 private:
  Json once(const std::optional<std::string>& secret, const Work& work);
  // If the connection turns out to be lost and `began` isn't yet set, runs `work` again on a new one.
  Json use(const Work& work, const bool& began);
  // If it can't, it throws `lost`, the error of a first try that may have been committed, or else a Refusal.
  void connect(const std::exception_ptr& lost);
  void disconnect();
  void set_busy_since(std::optional<os::Instant> since);

  std::string url_;
  std::mutex mutex_;  // for the two below, against cut_if_hung()
  std::optional<store::Connection> connection_;
  std::optional<os::Instant> busy_since_;
};

}  // namespace outbox::web
