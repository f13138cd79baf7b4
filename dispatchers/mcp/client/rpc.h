// The JSON-RPC messages that the client writes, and how it tells apart those that it reads.
#pragma once

#include <optional>

#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// Each of these texts is one line, without its line feed.
std::string text_of(const Request& request);
std::string cancellation_of(std::int64_t id);

// The answer to a request from the server: a ping succeeds, and all else is refused, since nobody is there to
// ask. Nothing if `message` is no request.
std::optional<std::string> answer_to(const Json& message);

// The request that `message` responds to; nothing if it is no response to one of ours.
std::optional<std::int64_t> answered_id(const Json& message);

}  // namespace outbox::mcp_client
