// What a model reads: each tool's name, description and arguments, as tools/list gives them.
#pragma once

#include <string>
#include <string_view>

#include "core/duration.h"
#include "core/json.h"

namespace outbox::mcp {

inline constexpr std::string_view kEnqueuePrefix = "enqueue_";

// For wait_for_action. OpenAI's Python client gives a tool 5 seconds, and the TypeScript SDK's client 60.
inline constexpr Duration kUsualWait = 4s;
inline constexpr Duration kLongestWait = 50s;

inline constexpr std::string_view kSentBackLesson =
    "If a reviewer sends an action back (the flag changes_requested), do what review.note asks, and queue "
    "the corrected payload under the SAME key with if_different \"replace\". It waits until you do.";

enum class Effect { reads, adds, overwrites, sends };

struct ToolText {
  std::string name;
  std::string description;
  Effect effect = Effect::adds;
  bool idempotent = true;
  Json::Object required;  // each argument's schema
  Json::Object optional;
};

Json tool_from(const ToolText& text);

// enqueue_tools.cpp. A destination is a row of outbox.destinations with "hold_ms" added, and for a wrapped
// server perhaps "tools", as store::tools() gives them.
Json::Array enqueue_tools(const Json::Array& destinations);
Json enqueue_tool(const Json& destination);

// payload_schema.cpp
Json payload_schema(const Json& shape);

// The tools that are the same for every outbox.
const Json::Array& fixed_tools();

}  // namespace outbox::mcp
