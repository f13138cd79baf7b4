// A local HTTP/1.1 server that stands in for a provider, and can misbehave on demand. It keeps connections
// alive, and takes bodies that have a Content-Length.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sandbox/tcp_server.h"

namespace outbox::sandbox {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;
  std::string target;   // path and query, as they came
  HttpHeaders headers;  // names in lower case
  std::string body;

  // The first with this lower-case name.
  std::optional<std::string> header(std::string_view name) const;
};

struct HttpReply {
  int status = 200;
  HttpHeaders headers;  // Content-Length is added
  std::string body;
  bool drop = false;      // close without a byte
  bool stall = false;     // say nothing until the client gives up
  bool truncate = false;  // send half of the body, then close, or with `stall` fall silent
};

struct HttpReceiverOptions {
  int port = 0;
  // Both set: HTTPS.
  std::string certificate_file;
  std::string key_file;
};

class HttpReceiver {
 public:
  // Gets each request that arrived whole, on many threads at once.
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  explicit HttpReceiver(Handler handler, HttpReceiverOptions options = {});

  // "http://127.0.0.1:PORT", with no final slash.
  std::string url() const;
  int port() const { return server_.port(); }
  int connections() const { return server_.connections(); }

 private:
  void serve(Peer& peer) const;

  Handler handler_;
  HttpReceiverOptions options_;
  TcpServer server_;
};

// The next request; nothing if the connection ends first, or the request is malformed or too large.
std::optional<HttpRequest> read_http_request(Peer& peer);

}  // namespace outbox::sandbox
