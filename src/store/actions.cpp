#include "store/actions.h"

#include <limits>

#include "store/arguments.h"

namespace outbox::store {

Json receipt(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.receipt($1)", {key});
}

Seen as_seen(const Json& action) {
  Seen seen;
  if (const Json& revision = action["revision"]; !revision.is_null()) {
    if (revision.integer() < 1 || revision.integer() > std::numeric_limits<int>::max())
      throw Error(Failure::bad_input, "revision must be a whole number from 1");
    seen.revision = static_cast<int>(revision.integer());
  }
  if (!action["etag"].is_null()) seen.etag = text_argument("etag", action["etag"]);
  return seen;
}

void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now) {
  database.query(R"(
    SELECT outbox.hold(key, duration => $3::bigint * interval '1 millisecond', editing => true)
    FROM outbox.actions
    WHERE key = $1 AND state = ANY (outbox.verb_states('hold'))
      AND release_at < clock_timestamp() + $2::bigint * interval '1 millisecond')",
                 {key, std::to_string(margin.count()), std::to_string(from_now.count())});
}

Json pause(Connection& database, const OptionalText& destination, const OptionalText& agent,
           const OptionalText& reason) {
  return database.json("SELECT outbox.pause($1, $2, $3)", {destination, agent, reason});
}

Json resume(Connection& database, const OptionalText& destination, const OptionalText& agent,
            const OptionalText& id) {
  return database.json("SELECT outbox.resume($1, $2, $3)", {destination, agent, id});
}

}  // namespace outbox::store
