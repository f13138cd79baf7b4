// MCP's Streamable HTTP transport, without sessions or event streams: each POST gets one JSON answer.
#include "core/text.h"
#include "web/handlers/handlers.h"

namespace outbox::web {

Response serve_mcp(const Call& call) {
  call.browser.require_own_origin(call.request);
  // A page that uses DNS rebinding passes the check of the origin, but it has no token.
  if (!ascii_lower(call.request.header("authorization")).starts_with("bearer ")) {
    throw Refusal(401, "send the header Authorization: Bearer TOKEN");
  }
  const auto [answer, wait] = call.servers.mcp(call, call.connection.owner_of(call.secret)["name"].string());
  if (answer.is_null()) return {.status = 202};
  const bool unreadable = answer.is_object() && answer["id"].is_null();
  Response response = json_response(answer, unreadable ? 400 : 200);
  response.wait = wait;
  return response;
}

}  // namespace outbox::web
