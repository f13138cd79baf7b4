// The Model Context Protocol's server side, apart from any transport. It keeps no state between messages,
// so any thread or process can answer any of them. Every failure becomes part of the answer.
#pragma once

#include <string_view>

#include "mcp/tools.h"

namespace outbox::mcp {

struct Answer {
  Json response;  // null if none is due
  // Asks the transport to keep `response` back until there is news or the time is up, and then to answer the
  // message again. It has changed nothing. A call in a batch never waits, since others would wait with it.
  std::optional<store::Wait> wait;
  // The ids of earlier requests whose answers the client no longer wants.
  Json::Array cancelled;
};

// `text` is one JSON-RPC message, or a batch. `revision` is the one that the transport says is in use; empty
// if it doesn't say.
Answer answer(std::string_view text, const Caller& caller, std::string_view revision = {});

// Answers the request `id` again, for a transport that hasn't kept its text.
Answer answer_again(const Json& id, const store::Wait& wait, const Caller& caller);

// The answer to a message that was too long to read.
Json too_long(std::size_t most_bytes);

}  // namespace outbox::mcp
