#include "support/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

namespace outbox::test {
namespace {

void require_openssl(bool done) {
  if (!done) throw std::runtime_error("OpenSSL can't make a test certificate");
}

struct TlsIdentity {
  std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  std::shared_ptr<X509> certificate{X509_new(), X509_free};

  TlsIdentity(const char* name, long serial, Duration lifetime) {
    require_openssl(key && certificate);
    X509* made = certificate.get();
    X509_set_version(made, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(made), serial);
    X509_gmtime_adj(X509_getm_notBefore(made), -(48h / 1s));
    X509_gmtime_adj(X509_getm_notAfter(made), lifetime / 1s);
    X509_set_pubkey(made, key.get());
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  }

  void sign(const TlsIdentity& issuer, int extension_id, const std::string& extension_value) const {
    const std::shared_ptr<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, nullptr, extension_id, extension_value.c_str()), X509_EXTENSION_free);
    require_openssl(extension && X509_add_ext(certificate.get(), extension.get(), -1) == 1);
    X509_set_issuer_name(certificate.get(), X509_get_subject_name(issuer.certificate.get()));
    require_openssl(X509_sign(certificate.get(), issuer.key.get(), EVP_sha256()) > 0);
  }
};

std::shared_ptr<BIO> new_pem_file(const std::string& path) {
  std::shared_ptr<BIO> file(BIO_new_file(path.c_str(), "w"), BIO_free);
  require_openssl(file != nullptr);
  return file;
}

}  // namespace

Certificates::Certificates(const std::string& names, Duration lifetime) {
  const TlsIdentity authority("Outbox test authority", 1, 24h);
  authority.sign(authority, NID_basic_constraints, "critical,CA:TRUE");
  const TlsIdentity server("Outbox test server", 2, lifetime);
  server.sign(authority, NID_subject_alt_name, names);

  require_openssl(PEM_write_bio_X509(new_pem_file(ca_file()).get(), authority.certificate.get()) == 1);
  require_openssl(PEM_write_bio_X509(new_pem_file(certificate_file()).get(), server.certificate.get()) == 1);
  require_openssl(PEM_write_bio_PrivateKey(new_pem_file(key_file()).get(), server.key.get(), nullptr, nullptr,
                                           0, nullptr, nullptr) == 1);
}

}  // namespace outbox::test
