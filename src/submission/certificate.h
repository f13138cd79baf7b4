// The server's certificate and key, as OpenSSL needs them. For one thread.
#pragma once

#include <memory>
#include <string>

#include "config/web.h"
#include "core/duration.h"

struct ssl_ctx_st;

namespace outbox::submission {

class Certificate {
 public:
  // Throws Error(bad_input), naming the setting, if a file can't be read or the two don't belong together.
  explicit Certificate(TlsFiles files);

  // For a new handshake. It reads the files again, so a renewed certificate is used at once. While they
  // can't be used, as when only one has been replaced so far, the last good pair stays.
  ssl_ctx_st* context();

  // Negative once it has expired.
  Duration time_left() const;

 private:
  void load_if_changed();

  TlsFiles files_;
  std::shared_ptr<ssl_ctx_st> context_;
  std::string loaded_hash_;
  std::string logged_problem_;
};

}  // namespace outbox::submission
