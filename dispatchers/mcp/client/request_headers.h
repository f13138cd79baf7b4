// The HTTP headers that repeat parts of a request's body, for gateways that don't read it.
#pragma once

#include "core/text.h"
#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// Whatever the arguments hold, each value is plain ASCII on one line.
Headers mirrored_headers(const Request& request);

// False if the schema's `x-mcp-header` has a name that no header can have, or has one name twice.
bool has_valid_header_names(const Json& input_schema);

}  // namespace outbox::mcp_client
