// What a wrapped server says, fitted so that a host of any revision accepts it from the wrapper.
#pragma once

#include "core/json.h"

namespace outbox::mcp {

// An entry of tools/list. A write loses its outputSchema, since a queued call has no result to match it, and
// hosts reject a result that doesn't.
Json relayed_tool(Json tool, bool is_read);

// A result of tools/call.
Json relayed_result(Json result);

}  // namespace outbox::mcp
