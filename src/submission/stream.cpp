#include "submission/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>

namespace outbox::submission {

void Stream::start_tls(ssl_ctx_st* context) {
  tls_.reset(SSL_new(context), &SSL_free);
  ended_ = ended_ || !tls_ || SSL_set_fd(tls_.get(), socket()) != 1;
  if (ended_) return;
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                               SSL_MODE_RELEASE_BUFFERS);
  SSL_set_accept_state(tls_.get());
}

std::string Stream::read() {
  if (ended_) return "";
  // A whole TLS record fits, so OpenSSL keeps back nothing that poll() wouldn't report.
  std::string bytes(SSL3_RT_MAX_PLAIN_LENGTH, '\0');
  ERR_clear_error();
  bytes.resize(moved(tls_ ? SSL_read(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                          : recv(socket(), bytes.data(), bytes.size(), 0),
                     POLLIN));
  return bytes;
}

void Stream::write(std::string& bytes) {
  while (!bytes.empty() && !ended_) {
    ERR_clear_error();
    const std::size_t count = moved(tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                                         : send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL),
                                    POLLOUT);
    if (count == 0) return;
    bytes.erase(0, count);
  }
}

void Stream::end_tls() {
  if (tls_ && !ended_) SSL_shutdown(tls_.get());
}

std::size_t Stream::moved(long result, short events) {
  events_ = POLLIN;
  if (result > 0) return static_cast<std::size_t>(result);
  if (tls_) {
    const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
    ended_ = error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE;
    if (error == SSL_ERROR_WANT_WRITE) events_ = POLLOUT;
  } else {
    ended_ = result == 0 || errno != EAGAIN;
    events_ = events;
  }
  return 0;
}

}  // namespace outbox::submission
