// The tool find_actions: the caller's own actions, in few enough words for a model to read them all.
#pragma once

#include "store/actions.h"

namespace outbox::mcp {

// {"actions", "complete", "next", "message"}. `arguments` are the tool's.
Json find_actions(store::Connection& database, const std::string& agent, const Json& arguments);

}  // namespace outbox::mcp
