// The setting `signing`: symmetric signatures as in the Standard Webhooks specification. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/settings.h"
#include "http/message.h"

namespace outbox::http {

class Signing {
 public:
  // Reads no secret. Throws Error(bad_input) on a bad setting.
  explicit Signing(const Settings& destination);

  // The keys as bytes: none without the setting, two during a rotation. Adds their written forms to
  // `secrets`. Throws Error, naming the setting, if one can't be read or used.
  std::vector<std::string> keys(std::vector<std::string>& secrets) const;

  // The server refused the signature: read the keys again next time.
  void forget() const;

 private:
  std::vector<std::pair<std::string, std::shared_ptr<Secret>>> secrets_;  // by setting
};

// Adds webhook-id, unless it is there, webhook-timestamp and webhook-signature. With no keys, adds nothing.
void sign(Request& request, const std::vector<std::string>& keys, const std::string& id,
          std::int64_t unix_seconds);

}  // namespace outbox::http
