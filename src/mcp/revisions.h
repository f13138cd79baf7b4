// What differs between the protocol's revisions. In the specification's words, a legacy client opens with
// `initialize`, and a modern one (since 2026-07-28) names its revision in each request's _meta. Each request
// shows which it is, so both are served side by side, and nothing is remembered.
#pragma once

#include <optional>
#include <string>

#include "core/json.h"

namespace outbox::mcp {

enum class Era { legacy, modern };

// The HTTP headers that repeat a part of the message. One that wasn't sent is empty.
struct MirrorHeaders {
  std::string revision;  // MCP-Protocol-Version
  std::string method;    // Mcp-Method
  std::string name;      // Mcp-Name
};

// `message` may be any JSON. An unknown revision counts as modern. `headers` is nothing on stdio.
Era era_of(const Json& message, const std::optional<MirrorHeaders>& headers);

// Throws Rejection unless a modern request has its _meta, a known revision, and headers that agree with it.
void check_modern_request(const Json& request, const std::optional<MirrorHeaders>& headers);
// Throws Rejection unless this server speaks `revision`.
void require_known_revision(const std::string& revision);

// The results of `initialize` and of `server/discover`.
Json initialize_result(const std::string& asked_revision, const std::string& instructions);
Json discover_result(const std::string& instructions);

// `result` with the members that the era asks for, and without those that it doesn't know. A wrapped server's
// result may come from the other era.
Json result_for(Era era, std::string_view method, Json result);

}  // namespace outbox::mcp
