// Finds the plain mistakes in a tool's arguments, which would otherwise fail only after their review.
//
// It is no validator and no guard. It reads `required`, `additionalProperties: false`, `type` and `enum`,
// through `properties` and `items`, and leaves all else to the server. A null always passes, since many
// servers take it for an absent value.
#pragma once

#include "core/json.h"

namespace outbox::mcp {

// Throws Error(bad_input), naming the argument. `schema` is a server's, and may be anything.
void check_tool_arguments(const Json& schema, const Json& arguments);

}  // namespace outbox::mcp
