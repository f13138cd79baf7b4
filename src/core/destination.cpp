#include "core/destination.h"

#include <algorithm>

#include "core/crypto.h"
#include "core/error.h"

namespace outbox {

Json published(const std::vector<Destination>& destinations) {
  Json list = Json::array();
  for (const Destination& destination : destinations) {
    list.push_back(Json::object({
        {"name", destination.name},
        {"kind", destination.kind},
        {"description", destination.purpose ? Json(*destination.purpose) : Json()},
        {"hold_ms", destination.hold.count()},
        {"approval_required", destination.approval_required},
        {"retain_ms", destination.retain ? Json(destination.retain->count()) : Json()},
        {"shape", destination.description.shape},
        {"guards", destination.guards},
    }));
  }
  return list;
}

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
