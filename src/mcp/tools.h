// The tools: what an agent may do, and never a reviewer's verb, whatever rights the caller has. Destinations
// are read for each request, so a change of the config needs no restart. A refusal is an Error.
#pragma once

#include <functional>
#include <string>

#include "store/wait.h"

namespace outbox::mcp {

using Work = std::function<Json(store::Connection&)>;

// Who a message comes from, and the way to the database that its transport provides.
struct Caller {
  // A token's name; nothing if the caller is the database login itself.
  store::OptionalText name;
  // Runs the work once, in a transaction with the caller's rights, and returns its result after the commit.
  std::function<Json(const Work&)> run;
};

// Each entry has "name", "description", "inputSchema" and "annotations".
Json list_tools(const Caller& caller);

// Needs no database, so it is true for the tool of any destination, known or not.
bool could_be_tool(const std::string& name);

struct ToolOutput {
  Json value;
  std::string text;  // the same, for the model
  // Set if the tool would rather wait for news than give this answer. It has changed nothing.
  std::optional<store::Wait> wait;
};

// `name` has passed could_be_tool(), and `arguments` is an object.
ToolOutput call_tool(const std::string& name, Json arguments, const Caller& caller);

}  // namespace outbox::mcp
