#include "core/destination.h"

namespace outbox {

Json published(const std::vector<Destination>& destinations) {
  Json list = Json::array();
  for (const Destination& destination : destinations) {
    list.push_back(Json::object({
        {"name", destination.name},
        {"kind", destination.kind},
        {"hold_ms", destination.hold.count()},
        {"approval_required", destination.approval_required},
        {"retain_ms", destination.retain ? Json(destination.retain->count()) : Json()},
        {"shape", destination.description.shape},
        {"guards", destination.guards},
    }));
  }
  return list;
}

}  // namespace outbox
