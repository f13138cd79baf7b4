// The Streamable HTTP transport, apart from the web server. It has no sessions: each POST gets one response.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "mcp/tool_set.h"
#include "store/wait.h"

namespace outbox::mcp {

struct HttpAnswer {
  int status = 200;
  std::string type;
  std::string body;
  // Asks the web server to keep this back until there is news or the time is up, and then to ask again.
  std::optional<store::Wait> wait;
};

// The headers' names are in lower case.
HttpAnswer answer_post(std::string_view body, std::span<const std::pair<std::string, std::string>> headers,
                       ToolSet& tools);

}  // namespace outbox::mcp
