#include "store/destinations.h"

namespace outbox::store {

Json destinations(Connection& database) {
  return database.json(R"(
    SELECT coalesce(jsonb_agg(entry || jsonb_build_object('shape', d.shape, 'amount', d.guards -> 'amount')
                              ORDER BY d.name), '[]')
    FROM jsonb_array_elements(outbox.status() -> 'destinations') entry
    JOIN outbox.destinations d ON d.name = entry ->> 'name')");
}

Json currency_exponents(Connection& database) {
  return database.json("SELECT outbox.currency_exponents()");
}

}  // namespace outbox::store
