// A server that is a program of ours, with one message a line on its standard input and output. It is started
// as a command destination's program is, and dies with this process.
#pragma once

#include "core/settings.h"
#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// Reads `command` and `env`. Throws Error(bad_input).
std::unique_ptr<Transport> stdio_transport(const Settings& settings, Duration timeout);

}  // namespace outbox::mcp_client
