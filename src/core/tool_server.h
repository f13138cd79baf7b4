// What a destination that is an MCP server offers besides sending: its list of tools, and calls that only
// read. Neither is an action, so neither passes the gate.
#pragma once

#include "core/json.h"

namespace outbox {

// Both functions run on many threads at once, within the destination's timeout. They throw Error if the
// server gave no result, and neither an answer nor an error holds a secret.
class ToolServer {
 public:
  virtual ~ToolServer() = default;

  // The entries of `tools/list`, of all its pages, as one array.
  virtual Json list_tools() = 0;

  // `call` is {"tool", "arguments"}, and the caller has made sure that this tool is a read. Returns the
  // result of `tools/call`, also one with `isError`.
  virtual Json read(const Json& call) = 0;
};

}  // namespace outbox
