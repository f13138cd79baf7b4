// The bodies of /metrics and /healthz. Neither needs the connection to act as anybody, and both throw what
// the connection throws.
#pragma once

#include <string>
#include <string_view>

#include "store/connection.h"

namespace outbox::web {

inline constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// Prometheus's text format.
std::string metrics_text(store::Connection& connection);

// {"status": "ok"}, once the database has answered.
Json health(store::Connection& connection);

}  // namespace outbox::web
