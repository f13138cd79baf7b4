// The sender kind "mcp", which calls a tool of an MCP server. docs/mcp-destinations.md has its settings.
#pragma once

#include "core/sender.h"

namespace outbox::mcp_client {

SenderKind kind();

}  // namespace outbox::mcp_client
