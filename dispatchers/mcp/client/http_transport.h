// A server at a URL, over Streamable HTTP. Each message is a POST on a new TCP connection, whose reply is one
// response or a stream of events. No stream is resumed, and none is opened with GET.
#pragma once

#include "core/settings.h"
#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// Reads `url`, `ca_file` and the credentials, as an HTTP destination does. Throws Error(bad_input).
std::unique_ptr<Transport> http_transport(const Settings& settings, Duration timeout);

}  // namespace outbox::mcp_client
