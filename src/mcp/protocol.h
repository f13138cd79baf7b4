// The Model Context Protocol's server side, apart from any transport. It keeps no state between messages,
// so any thread or process can answer any of them. Every failure becomes part of the answer.
#pragma once

#include <string_view>

#include "mcp/tools.h"

namespace outbox::mcp {

// `text` is one JSON-RPC message, or a batch. Returns null if no answer is due. `revision` is the one that
// the transport says is in use; empty if it doesn't say.
Json answer(std::string_view text, const Caller& caller, std::string_view revision = {});

// The answer to a message that was too long to read.
Json too_long(std::size_t most_bytes);

}  // namespace outbox::mcp
