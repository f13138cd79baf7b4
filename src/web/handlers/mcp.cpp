// Who may use MCP's Streamable HTTP transport. mcp/http.h gives the answers.
#include "core/text.h"
#include "web/handlers/handlers.h"

namespace outbox::web {

Response serve_mcp(const Call& call) {
  // A page that uses DNS rebinding passes the check of the origin, but it has no token.
  if (!ascii_lower(call.request.header("authorization")).starts_with("bearer ")) {
    throw Refusal(401, "send the header Authorization: Bearer TOKEN");
  }
  return call.servers.mcp(call, call.connection.owner_of(call.secret)["name"].string());
}

}  // namespace outbox::web
