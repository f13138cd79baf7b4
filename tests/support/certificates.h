// A throwaway certificate authority and a server certificate from it, as PEM files.
#pragma once

#include <string>

#include "core/duration.h"
#include "os/files.h"

namespace outbox::test {

class Certificates {
 public:
  // A negative `lifetime` makes a certificate that has expired.
  explicit Certificates(const std::string& names = "IP:127.0.0.1,DNS:localhost", Duration lifetime = 24h);

  std::string ca_file() const { return folder_.file("ca.pem"); }
  std::string certificate_file() const { return folder_.file("server.pem"); }
  std::string key_file() const { return folder_.file("server.key"); }

 private:
  os::TempDir folder_;
};

}  // namespace outbox::test
