#include "core/fingerprint.h"

#include <algorithm>

#include "core/crypto.h"
#include "core/error.h"

namespace outbox {

std::string Fingerprint::hash() const {
  std::vector<std::string> identities;
  try {
    for (const auto& secret : secrets) identities.push_back(secret->identity());
  } catch (const Error&) {
    return "";
  }
  std::ranges::sort(identities);  // the secrets come in no fixed order
  std::string combined = written;
  for (const std::string& identity : identities) combined = hash_of({combined, identity});
  return combined;
}

}  // namespace outbox
