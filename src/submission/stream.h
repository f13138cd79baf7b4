// A client's socket, with or without TLS. No call blocks.
#pragma once

#include <poll.h>

#include <memory>
#include <string>
#include <string_view>

#include "os/descriptor.h"

struct ssl_ctx_st;
struct ssl_st;

namespace outbox::submission {

class Stream {
 public:
  explicit Stream(os::Descriptor socket) : socket_(std::move(socket)) {}

  // The handshake takes place within the calls that follow.
  void start_tls(ssl_ctx_st* context);
  // Empty if nothing has come yet.
  std::string read();
  // Removes what it could send from the start of `bytes`.
  void write(std::string& bytes);
  // Tells a TLS client that nothing more will come.
  void end_tls();

  // The client has gone, or TLS has failed.
  bool ended() const { return ended_; }
  // What the last call must wait for before it is worth making again.
  pollfd awaited() const { return {.fd = socket_.get(), .events = events_}; }
  int socket() const { return socket_.get(); }

 private:
  // Takes what a read or a write has returned, and gives the number of bytes that were moved.
  std::size_t moved(long result, short events);

  os::Descriptor socket_;
  std::shared_ptr<ssl_st> tls_;
  short events_ = POLLIN;
  bool ended_ = false;
};

}  // namespace outbox::submission
