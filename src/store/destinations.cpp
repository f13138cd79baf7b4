#include "store/destinations.h"

namespace outbox::store {

Json destinations(Connection& database) {
  return database.json(R"(
    SELECT coalesce(jsonb_agg(entry || jsonb_build_object('shape', d.shape) ORDER BY d.name), '[]')
    FROM jsonb_array_elements(outbox.status() -> 'destinations') entry
    JOIN outbox.destinations d ON d.name = entry ->> 'name')");
}

}  // namespace outbox::store
