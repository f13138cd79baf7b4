// What a model reads: each tool's name, description and arguments, as tools/list gives them.
#pragma once

#include <string_view>

#include "core/json.h"

namespace outbox::mcp {

inline constexpr std::string_view kEnqueuePrefix = "enqueue_";

// `destination` is a row of outbox.destinations, with "hold_ms" added.
Json enqueue_tool(const Json& destination);
// payload_schema.cpp
Json payload_schema(const Json& shape);

// The tools that are the same for every outbox.
const Json::Array& fixed_tools();

}  // namespace outbox::mcp
