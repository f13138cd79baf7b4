// The real `outbox web` as a child of `dev` or `drill`, with a token each for the developer and for an agent.
#pragma once

#include <optional>
#include <string>

#include "os/process.h"
#include "store/connection.h"

namespace outbox::sandbox {

class DevWeb {
 public:
  enum class Port { usual, any };

  // Returns once it listens. If the usual port is taken, any will do. Throws Error.
  DevWeb(const std::string& program, const std::string& database_url, Port port = Port::usual);
  ~DevWeb();

  const std::string& url() const { return url_; }
  // Throws Error if it has ended.
  void require_running();

 private:
  bool start(const std::string& program, const std::string& database_url, const std::string& address);

  std::optional<os::Process> process_;
  std::string url_;
};

// The token kept in the file `path`, if it is still good, so that a browser stays signed in over a restart.
// Otherwise a new one, which is kept there.
std::string kept_token(store::Connection& owner, const std::string& path, const std::string& name,
                       const std::string& role);

}  // namespace outbox::sandbox
