// The stdio transport: one message a line, answered in turn on one thread. A deferred reply is sent later,
// and holds up nothing.
#pragma once

#include <functional>

#include "mcp/tool_set.h"

namespace outbox::mcp {

// Serves until standard input ends. `send` writes one message as a line.
void serve_stdio(ToolSet& tools, const std::function<void(const Json&)>& send);

}  // namespace outbox::mcp
