// What may stand between a client and PostgreSQL, on loopback: the real PgBouncer, and a one-to-one proxy.
#pragma once

#include <optional>
#include <string>

#include "os/files.h"
#include "os/process.h"
#include "sandbox/postgres.h"
#include "sandbox/tcp_server.h"

namespace outbox::test {

// `url`, which leads to `server`, with another port.
std::string with_port(const std::string& url, const sandbox::Postgres& server, int port);

// Takes every login that the server knows.
class Bouncer {
 public:
  // `settings` are lines of pgbouncer.ini. Returns once it listens.
  Bouncer(const sandbox::Postgres& server, const std::string& settings);
  int port() const { return port_; }

 private:
  int port_;
  os::TempDir folder_;
  std::optional<os::Process> process_;
};

struct ProxyHabits {
  // A client's user name must end in this, and the server gets the name without it.
  std::string user_suffix;
  // A statement that sets a hashed password ends the connection.
  bool refuses_hashed_passwords = false;
};

// Gives each client a connection of its own to `server_port`, and announces a made-up process id. No TLS.
class OneToOneProxy {
 public:
  explicit OneToOneProxy(int server_port, ProxyHabits habits = {});
  int port() const { return listener_.port(); }

 private:
  void serve(sandbox::Peer& client) const;

  int server_port_;
  ProxyHabits habits_;
  sandbox::TcpServer listener_;  // last, so that its threads end first
};

}  // namespace outbox::test
