#include "store/destinations.h"

#include "store/verbs.h"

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

Json verb_states(Connection& database) {
  Json states = Json::object();
  for (const Verb& verb : verbs()) {
    if (!verb.built_on.empty()) continue;
    states.set(verb.name, database.json("SELECT to_jsonb(outbox.verb_states($1))", {verb.name}));
  }
  return states;
}

}  // namespace outbox::store
