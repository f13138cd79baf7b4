// A mail server that we didn't write: Debian's aiosmtpd, requiring TLS and a login.
#pragma once

#include <string>

#include "core/json.h"
#include "os/files.h"
#include "os/process.h"

namespace outbox::test {

class Aiosmtpd {
 public:
  static constexpr const char* kUsername = "acme";
  static constexpr const char* kPassword = "correct horse";

  struct Options {
    std::string certificate_file;
    std::string key_file;
    bool implicit_tls = false;
    std::string mechanism = "PLAIN";  // or "LOGIN", or "XOAUTH2" with the password as the token
  };

  // Returns once it listens, or throws Error with what it printed.
  explicit Aiosmtpd(const Options& options);

  const std::string& url() const { return url_; }
  // Each mail so far, as Python's parser reads it: see describe() in aiosmtpd_server.py.
  Json::Array mails() const;

 private:
  os::TempDir folder_;
  os::Descriptor log_;
  os::Process process_;
  std::string url_;
};

}  // namespace outbox::test
