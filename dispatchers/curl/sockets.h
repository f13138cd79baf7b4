// The sockets of the libcurl handles that it is attached to, one handle at a time: one for a connection, or
// two while libcurl races IPv4 against IPv6.
//
// They are kept in hand to see a server hang up, and because libcurl ends a mail with the dot whenever it
// takes the upload to be over, and waits for an answer to QUIT even on a connection that has stalled. Must
// outlive the connections.
#pragma once

#include <vector>

#include "core/duration.h"
#include "curl/easy.h"

namespace outbox::curl {

class Sockets {
 public:
  void attach(Easy& easy);

  // Whether one was opened since the last call.
  bool take_opened();

  // Nothing more can leave, whatever libcurl does next.
  void cut() const;
  // QUIT can still leave, but nobody waits for its answer.
  void stop_reading() const;

  // Waits for up to `patience` for the server to close the newest connection.
  bool closed_by_server(Duration patience = 0ms) const;
  bool has_unsent_bytes() const;

 private:
  static curl_socket_t open(void* self, curlsocktype purpose, curl_sockaddr* address) noexcept;
  static int close(void* self, curl_socket_t socket) noexcept;

  std::vector<int> open_;
  bool opened_ = false;
};

}  // namespace outbox::curl
