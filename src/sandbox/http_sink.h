// An HTTP/1.1 server on 127.0.0.1 that stands in for a provider and answers with JSON. It keeps connections
// alive, and accepts only bodies that have a Content-Length.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/json.h"
#include "sandbox/tcp_server.h"

namespace outbox::sandbox {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;
  std::string target;   // path and query, as received
  HttpHeaders headers;  // names in lower case
  std::string body;

  // The first header with this lower-case name.
  std::optional<std::string> header(std::string_view name) const;
  bool asks_to_close() const;
};

struct JsonReply {
  int status = 200;
  Json body;
};

class HttpSink {
 public:
  // Gets each request that arrived whole, on many threads at once.
  using Handler = std::function<JsonReply(const HttpRequest&)>;

  // Throws Error if it can't listen.
  explicit HttpSink(Handler handler);

  std::string url() const { return "http://127.0.0.1:" + std::to_string(server_.port()); }

 private:
  TcpServer server_;
};

// The next request; nothing if the connection ends first, or the request is malformed or too large.
std::optional<HttpRequest> read_http_request(Peer& peer);

}  // namespace outbox::sandbox
