// The tools: what an agent may do, and never a reviewer's verb, whatever rights the caller has. Destinations
// are read for each request, so a change of the config needs no restart. A refusal is an Error.
#pragma once

#include <string>

#include "mcp/caller.h"

namespace outbox::mcp {

// Each entry has "name", "description", "inputSchema" and "annotations".
Json list_tools(const Caller& caller);

// Needs no database, so it is true for the tool of any destination, known or not.
bool could_be_tool(const std::string& name);

struct ToolOutput {
  Json value;
  std::string text;  // the same, for the model
};

// `name` has passed could_be_tool(), and `arguments` is an object.
ToolOutput call_tool(const std::string& name, Json arguments, const Caller& caller);

}  // namespace outbox::mcp
