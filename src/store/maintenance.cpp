#include "store/maintenance.h"

namespace outbox::store {

void check_digest(Connection& connection, const Notify& notify) {
  try {
    connection.query("SELECT outbox_private.check_digest($1, $2)",
                     {notify.payload.dump(), notify.shape.dump()});
  } catch (const SqlError& refusal) {
    if (refusal.sqlstate() != "OB001" && !refusal.sqlstate().starts_with("22")) throw;
    throw BadInput("{} doesn't fit the destination {}: {}", notify.payload_place, notify.destination,
                   refusal.what());
  }
}

bool run_maintenance(Connection& connection, std::string_view job, std::int64_t epoch,
                     const std::optional<Notify>& notify, const ExpectedClock& clock) {
  if (job == "digests" && !notify) return false;
  const Json settings = notify ? Json::object({{"destination", notify->destination},
                                               {"payload", notify->payload},
                                               {"every_ms", notify->every / 1ms},
                                               {"url", notify->url}})
                               : Json();
  return call_on_time(connection, clock, "outbox_private.run_maintenance($1, $2, $3)",
                      {std::string(job), std::to_string(epoch), settings.dump()})
      .boolean();
}

}  // namespace outbox::store
