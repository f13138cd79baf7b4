#include "store/reports.h"

#include <algorithm>

#include "store/arguments.h"
#include "store/verbs.h"

namespace outbox::store {

Json status(Connection& database) {
  return database.json("SELECT outbox.status()");
}

Json list(Connection& database, const Json& filter, int limit, const OptionalText& cursor) {
  constexpr int kPageSize = 200;
  Json actions = Json::array();
  for (OptionalText next = cursor;; limit -= kPageSize) {
    Json page =
        database.json("SELECT outbox.list($1::jsonb, $2::integer, $3)",
                      {jsonb_argument("filter", filter), std::to_string(std::min(limit, kPageSize)), next});
    for (const Json& action : page["actions"].items()) actions.push_back(action);
    if (page["next"].is_null() || !page["searched_to"].is_null() || limit <= kPageSize) {
      page.set("actions", std::move(actions));
      return page;
    }
    next = page["next"].text();
  }
}

Json count(Connection& database, const Json& filter) {
  return database.json("SELECT outbox.count($1::jsonb)", {jsonb_argument("filter", filter)});
}

Json names(Connection& database, const std::string& of, const OptionalText& part) {
  return database.json("SELECT outbox.names($1, $2)",
                       {text_argument("of", of), text_argument("q", part.value_or(""))});
}

Json log(Connection& database, const Json& filter, int limit, const OptionalText& cursor) {
  return database.json("SELECT outbox.log($1::jsonb, $2::integer, $3)",
                       {jsonb_argument("filter", filter), std::to_string(limit), cursor});
}

Json activity(Connection& database, Duration since, int buckets) {
  return database.json("SELECT outbox.activity($1::bigint * interval '1 millisecond', $2::integer)",
                       {std::to_string(since.count()), std::to_string(buckets)});
}

Json inspect(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.inspect($1)", {key});
}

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

Json event_types(Connection& database) {
  return database.json("SELECT to_jsonb(outbox.event_types())");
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
