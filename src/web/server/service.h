// `outbox web` as a service: signals, and systemd's readiness and watchdog.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/web.h"
#include "web/server/app.h"
#include "web/server/workers.h"

namespace outbox::web {

// A server of another protocol, which has a thread of its own and shares the workers.
class SideServer {
 public:
  // Waits for that thread.
  virtual ~SideServer() = default;

  // The most that it keeps open, which HTTP leaves to it.
  virtual std::size_t descriptors() const = 0;
  // It stops listening, and ends its connections. It is busy until they have all ended.
  virtual void stop() = 0;
  virtual bool busy() const = 0;
};

// May return null.
using StartSideServer = std::function<std::unique_ptr<SideServer>(Workers& workers)>;

// Serves until SIGTERM or SIGINT, then lets the requests in progress finish. `on_ready` gets the URL once it
// listens. Call it before any thread starts. Throws Error if it can't start.
void run_service(const std::string& database_url, const WebConfig& config, const Servers& servers,
                 const StartSideServer& start_side_server,
                 const std::function<void(const std::string& url)>& on_ready);

}  // namespace outbox::web
