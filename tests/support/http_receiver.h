// A local HTTP/1.1 server that stands in for a provider, and can misbehave on demand.
#pragma once

#include <functional>
#include <string>

#include "sandbox/http_sink.h"
#include "support/peer.h"

namespace outbox::sandbox {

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

}  // namespace outbox::sandbox
