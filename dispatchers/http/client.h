// Plain HTTP/1.1 exchanges with one server: each request leaves at most once, no redirect is followed, and
// time and memory are bounded. It knows nothing of actions or of what a status means. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/duration.h"
#include "http/message.h"

namespace outbox::http {

struct ClientOptions {
  std::optional<std::string> ca_file;
  // Bounds connecting, and again the time from the request's first byte to the reply's last.
  Duration timeout = 30s;
  // A kept connection that the server is just closing loses a request for no reason, so this is only for
  // requests that may be repeated.
  bool keep_alive = false;
  // If set, it is asked at least once a second during an exchange, and true ends that as a failure.
  std::function<bool()> abandon;
};

struct ExchangeOptions {
  // In place of the client's own.
  std::optional<Duration> timeout;
  // Sees each part of the body as it arrives, not yet decompressed. True hangs up, which leaves the response
  // `truncated`. So does an exception.
  std::function<bool(std::string_view)> has_enough;
};

class Client {
 public:
  explicit Client(ClientOptions options);
  ~Client();

  // Asks `may_send` at most once, when connection and TLS are ready; the time that it takes isn't counted.
  // It must not throw. A failure of the network or the server is in the Response.
  Response exchange(const Request& request, const std::function<bool()>& may_send,
                    const ExchangeOptions& exchange_options = {});

  // Connects, verifies TLS for an https URL, and hangs up. Throws Error, which doesn't quote the URL.
  void connect(const std::string& url) const;

 private:
  class Sessions;

  ClientOptions options_;
  std::unique_ptr<Sessions> sessions_;
};

}  // namespace outbox::http
