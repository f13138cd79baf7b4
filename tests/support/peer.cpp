#include "support/peer.h"

#include <fmt/core.h>
#include <openssl/ssl.h>

#include <memory>

#include "core/crypto.h"
#include "core/error.h"

namespace outbox::sandbox {

bool start_tls(Peer& peer, const std::string& certificate_file, const std::string& key_file) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context || SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw Error(Failure::failed, fmt::format("can't use {} and {} for TLS", certificate_file, key_file));
  }
  // As a real server does, it lets a client resume an earlier session.
  static std::string ticket_keys = random_bytes(80);
  SSL_CTX_set_tlsext_ticket_keys(context.get(), ticket_keys.data(), static_cast<long>(ticket_keys.size()));
  const std::shared_ptr<SSL> tls(SSL_new(context.get()), SSL_free);
  if (!tls || SSL_set_fd(tls.get(), peer.socket()) != 1 || SSL_accept(tls.get()) != 1) return false;
  peer = Peer(
      peer.socket(), [tls](int, char* data, int size) { return SSL_read(tls.get(), data, size); },
      [tls](int, const char* data, int size) { return SSL_write(tls.get(), data, size); });
  return true;
}

}  // namespace outbox::sandbox
