#include "store/actions.h"

#include <limits>

#include "core/timestamp.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

// In `arguments`, $1 is the key, and `more` starts at $4.
Json call_verb(Connection& database, const std::string& verb, const std::string& arguments,
               const std::string& key, const Seen& seen, const Values& more = {}) {
  Values values{key, seen.revision ? OptionalText(std::to_string(*seen.revision)) : std::nullopt, seen.etag};
  values.insert(values.end(), more.begin(), more.end());
  return database.json("SELECT outbox." + verb + "(" + arguments + ", revision => $2::integer, etag => $3)",
                       values);
}

}  // namespace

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

Json cancel(Connection& database, const std::string& key, const OptionalText& note, const Seen& seen) {
  return call_verb(database, "cancel", "$1, $4", key, seen, {note});
}

Json edit(Connection& database, const std::string& key, const Json& payload, const Seen& seen) {
  return call_verb(database, "edit", "$1, $4::jsonb", key, seen, {jsonb_argument("payload", payload)});
}

Json approve(Connection& database, const std::string& key, const Seen& seen) {
  return call_verb(database, "approve", "$1", key, seen);
}

Json hold(Connection& database, const std::string& key, const OptionalText& until, const Seen& seen,
          bool editing) {
  return call_verb(
      database, "hold", "$1, $4::timestamptz, editing => $5::boolean", key, seen,
      {until ? OptionalText(checked_timestamp("until", *until)) : std::nullopt, editing ? "t" : "f"});
}

Json hold_for(Connection& database, const std::string& key, Duration from_now, const Seen& seen,
              bool editing) {
  return call_verb(database, "hold", "$1, duration => $4::bigint * interval '1 ms', editing => $5::boolean",
                   key, seen, {std::to_string(from_now.count()), editing ? "t" : "f"});
}

void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now) {
  database.query(R"(
    SELECT outbox.hold(key, duration => $3::bigint * interval '1 millisecond', editing => true)
    FROM outbox.actions
    WHERE key = $1 AND state IN ('held', 'retrying')
      AND release_at < clock_timestamp() + $2::bigint * interval '1 millisecond')",
                 {key, std::to_string(margin.count()), std::to_string(from_now.count())});
}

Json requeue(Connection& database, const std::string& key, const Seen& seen) {
  return call_verb(database, "requeue", "$1", key, seen);
}

Json uncancel(Connection& database, const std::string& key, const Seen& seen) {
  return call_verb(database, "uncancel", "$1", key, seen);
}

Json resolve(Connection& database, const std::string& key, const std::string& verdict,
             const OptionalText& note, const Seen& seen) {
  return call_verb(database, "resolve", "$1, $4, $5", key, seen, {verdict, note});
}

Json erase(Connection& database, const std::string& key, const Seen& seen) {
  return call_verb(database, "erase", "$1", key, seen);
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
