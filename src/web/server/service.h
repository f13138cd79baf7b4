// `outbox web` as a service: signals, and systemd's readiness and watchdog.
#pragma once

#include <functional>
#include <string>

#include "config/web.h"
#include "web/server/app.h"

namespace outbox::web {

// Serves until SIGTERM or SIGINT, then lets the requests in progress finish. `on_ready` gets the URL once it
// listens. Call it before any thread starts. Throws Error if it can't start.
void run_service(const std::string& database_url, const WebConfig& config, const Servers& servers,
                 const std::function<void(const std::string& url)>& on_ready);

}  // namespace outbox::web
