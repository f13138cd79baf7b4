// Decides what becomes of a request: its route, who is asking, and the answer. Thread-safe.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "config/web.h"
#include "web/server/browser.h"
#include "web/server/budget.h"
#include "web/server/http.h"

namespace outbox::web {

class Call;
struct Route;

// Answers the MCP message in the call's body, for the token of that name.
using McpServer = std::function<Response(const Call& call, const std::string& name)>;
// Answers a call from Slack, which has a signature in place of a token.
using SlackServer = std::function<Response(const Request& request, WorkerConnection& connection)>;

// What answers the protocols that other folders implement.
struct Servers {
  McpServer mcp;
  SlackServer slack;
};

// What a request's head says.
struct Admission {
  // Set if no database is needed for the answer.
  std::optional<Response> response;
  const Route* route = nullptr;
  Pairs parameters;    // from the path and the query
  std::string secret;  // a token or a session, not yet checked; empty on a route that needs none
  std::size_t most_body_bytes = kSmallBodyBytes;
  bool only_reads = true;
};

// All but protect() throw what problem_from() takes.
class App {
 public:
  App(WebConfig config, Servers servers)
      : config_(std::move(config)), browser_(config_.public_url), servers_(std::move(servers)) {}

  // Never blocks, and ignores the body.
  Admission admit(const Request& request) const;
  Response answer(const Request& request, const Admission& admission, WorkerConnection& connection) const;
  // Every response goes through here.
  void protect(Response& response) const { browser_.protect(response); }

 private:
  std::string secret_of(const Request& request, bool only_reads) const;

  WebConfig config_;
  BrowserRules browser_;
  Servers servers_;
};

}  // namespace outbox::web
