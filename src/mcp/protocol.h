// The Model Context Protocol's server side, apart from any transport. It keeps no state between messages,
// so any thread or process can answer any of them. Every failure becomes part of the answer.
#pragma once

#include <string_view>

#include "mcp/revisions.h"
#include "mcp/tool_set.h"

namespace outbox::mcp {

// What HTTP's status has to say. A method that ran was served, also if it failed.
enum class Verdict { served, malformed, unknown_method };

struct Answer {
  Json response;  // null if none is due
  Verdict verdict = Verdict::served;
  Json::Array notifications;  // to be sent before the response
  // Set if `response` is to be kept back. poll() then gives the answer as it stands later, and never throws.
  std::optional<Deferral> deferral;
  std::function<Answer()> poll;
  // The ids of earlier requests whose answers the client no longer wants.
  Json::Array cancelled;
};

// `text` is one JSON-RPC message, or a batch. `headers` is nothing on stdio.
Answer answer(std::string_view text, ToolSet& tools,
              const std::optional<MirrorHeaders>& headers = std::nullopt);

// The answer to a message that was too long to read.
Json too_long(std::size_t most_bytes);

}  // namespace outbox::mcp
