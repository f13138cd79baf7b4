// What the two transports have in common. A connection is one running server, or one session with a server at
// a URL. It carries each request at most once, and knows nothing of what a response means.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/outcome.h"

namespace outbox::mcp_client {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadline_after(Duration length) {
  return std::chrono::steady_clock::now() + length;
}

// The revision that has no handshake and no session. All earlier ones start with `initialize`.
inline constexpr std::string_view kStatelessRevision = "2026-07-28";

struct Request {
  std::int64_t id = 0;  // 0 for a notification
  std::string method;
  Json params;
  std::string revision;  // empty for `initialize`
  Json input_schema;     // of the tool that is called
  Deadline deadline;
  // If set, it is asked once, just before the first byte would leave, with a hash of the server and the
  // account. A yes starts the destination's timeout anew, in place of `deadline`. It must not throw.
  std::function<bool(const std::string& target)> may_send;
};

struct Reply {
  // The JSON-RPC response, with no secret blanked yet; null if none came.
  Json response;
  // Without a response: what is known of the request, with no secret in it. A notification that was taken is
  // `delivered`.
  Outcome failure;
  // What the response must not be allowed to echo, in each spelling.
  std::vector<std::string> secrets;
  // No further request should go over this connection.
  bool spent = false;
  // The server turned the request away with an HTTP status, for another reason than the account.
  bool turned_away = false;
};

// Thread-safe. Destroying it ends the program or the session.
class Connection {
 public:
  virtual ~Connection() = default;

  // Throws Error only before anything has left.
  virtual Reply exchange(const Request& request) = 0;

  // Whether a call of a tool with this schema can be carried.
  virtual bool can_carry(const Json& /*input_schema*/, std::string_view /*revision*/) const { return true; }

  // What a program has lately written to its standard error, as one line with no secret. Once a tool has been
  // called, that may be anybody's payload.
  virtual std::string complaint() { return ""; }
};

// Thread-safe. Making one reads no secret; its functions throw Error if a secret or the program is missing.
class Transport {
 public:
  virtual ~Transport() = default;

  // The connection must not outlive the transport.
  virtual std::unique_ptr<Connection> connect() = 0;

  // Changes whenever the connections made so far no longer have the right credentials.
  virtual std::string fingerprint() = 0;

  // Read each secret again next time.
  virtual void forget_secrets() = 0;

  // Proves what can be proved with no login, and says what that was.
  virtual std::string check_without_login() = 0;
};

}  // namespace outbox::mcp_client
