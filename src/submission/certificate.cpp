#include "submission/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "core/crypto.h"
#include "core/error.h"
#include "os/log.h"

namespace outbox::submission {
namespace {

using PemSource = std::unique_ptr<BIO, decltype(&BIO_free)>;

PemSource pem_source(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), &BIO_free};
}

// Without this, OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) {
  return -1;
}

std::string openssl_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

void use_chain(SSL_CTX* context, const PemFile& file, const std::string& text) {
  const PemSource source = pem_source(text);
  for (bool first = true;; first = false) {
    const std::unique_ptr<X509, decltype(&X509_free)> next(
        PEM_read_bio_X509(source.get(), nullptr, &no_passphrase, nullptr), &X509_free);
    if (!next) {
      if (!first && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) return;
      throw BadInput("{} must hold whole certificates in PEM form, the server's own first", file.place);
    }
    const bool used = first ? SSL_CTX_use_certificate(context, next.get()) == 1
                            : SSL_CTX_add1_chain_cert(context, next.get()) == 1;
    if (!used) throw BadInput("{} can't be used: {}", file.place, openssl_reason());
  }
}

void use_key(SSL_CTX* context, const PemFile& file, const std::string& text) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem_source(text).get(), nullptr, &no_passphrase, nullptr), &EVP_PKEY_free);
  if (!key) throw BadInput("{} must hold a private key in PEM form, with no passphrase", file.place);
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    throw BadInput("{} is not the key of the first certificate", file.place);
  }
}

}  // namespace

Certificate::Certificate(TlsFiles files) : files_(std::move(files)) {
  load_if_changed();
}

ssl_ctx_st* Certificate::context() {
  try {
    load_if_changed();
    logged_problem_.clear();
  } catch (const Error& error) {
    if (logged_problem_ != error.what()) log::warning("keeping the old certificate: {}", error.what());
    logged_problem_ = error.what();
  }
  return context_.get();
}

Duration Certificate::time_left() const {
  int days = 0;
  int seconds = 0;
  ASN1_TIME_diff(&days, &seconds, nullptr, X509_get0_notAfter(SSL_CTX_get0_certificate(context_.get())));
  return days * 24h + seconds * 1s;
}

void Certificate::load_if_changed() {
  const std::string chain = files_.certificate.read();
  const std::string key = files_.key.read();
  std::string hash = hash_of({chain, key});
  if (hash == loaded_hash_) return;

  ERR_clear_error();
  std::shared_ptr<SSL_CTX> made(SSL_CTX_new(TLS_server_method()), &SSL_CTX_free);
  if (!made) throw Failed("cannot set up TLS: " + openssl_reason());
  // The system's policy may ask for more.
  if (SSL_CTX_get_min_proto_version(made.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(made.get(), TLS1_2_VERSION);
  }
  SSL_CTX_set_options(made.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(made.get(), SSL_SESS_CACHE_OFF);
  use_chain(made.get(), files_.certificate, chain);
  use_key(made.get(), files_.key, key);

  if (context_) log::info("using the new certificate for STARTTLS");
  context_ = std::move(made);
  loaded_hash_ = std::move(hash);
}

}  // namespace outbox::submission
