// A TCP proxy between one dispatcher and PostgreSQL. It tells the tripwire how far the gate's statement and
// the record's have come, and can cut its connections. Thread-safe.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include "sandbox/tcp_server.h"
#include "tripwire.h"

namespace outbox::faults {

class Proxy {
 public:
  // Each new connection goes to `server_port`. `on_work` hears of statements that only the active dispatcher
  // sends.
  Proxy(const std::atomic<int>& server_port, Tripwire& tripwire, std::function<void()> on_work);

  int port() const { return server_.port(); }
  void cut();

 private:
  void serve(int client);
  void relay(int client, int server);

  const std::atomic<int>& server_port_;
  Tripwire& tripwire_;
  std::function<void()> on_work_;
  std::mutex mutex_;
  std::set<int> clients_;
  sandbox::TcpServer server_;  // last, so that its threads end first
};

}  // namespace outbox::faults
