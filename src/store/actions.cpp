#include "store/actions.h"

#include <array>
#include <limits>

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string keys_argument(const std::string& name, const Json& value) {
  const Json keys = value.is_string() ? Json::array({value}) : value;
  if (!keys.is_array()) throw BadInput(name + " must be an array of keys");
  for (const Json& key : keys.items()) text_argument("each of " + name, key);
  return keys.dump();
}

constexpr std::array<Parameter, 10> kEnqueueParameters{{
    {"key", text_argument, "?::text", false, Absent::blank},
    {"destination", text_argument, "?::text", true},
    {"payload", jsonb_argument, "?::jsonb", true},
    {"not_before", time_argument, "?::timestamptz", false, Absent::blank},
    {"expires_at", time_argument, "?::timestamptz", false, Absent::blank},
    {"after_keys", keys_argument, "ARRAY(SELECT jsonb_array_elements_text(?::jsonb))", false, Absent::blank},
    {"bind", jsonb_argument, "?::jsonb", false, Absent::blank},
    {"run", text_argument, "?::text", false, Absent::blank},
    {"reason", text_argument, "?::text", false, Absent::blank},
    {"if_different", text_argument, "?::text", false, Absent::blank},
}};

constexpr std::array<Parameter, 5> kSubmitParameters{{
    {"destination", text_argument, "?::text", true},
    {"payload", jsonb_argument, "?::jsonb", true},
    {"key", text_argument, "?::text"},
    {"run", text_argument, "?::text", false, Absent::blank},
    {"reason", text_argument, "?::text", false, Absent::blank},
}};

}  // namespace

Json submit(Connection& database, const Json& arguments, const OptionalText& secret) {
  return call_by_name(database, "submit", kSubmitParameters, arguments, secret);
}

Json receipt(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.receipt($1)", {key});
}

Json known_receipt(Connection& database, const std::string& key) {
  Json found = receipt(database, key);
  if (found.is_null()) throw SqlError("OB002", "no action has the key \"" + key + "\"");
  return found;
}

Seen as_seen(const Json& action) {
  Seen seen;
  if (const Json& revision = action["revision"]; !revision.is_null()) {
    if (revision.integer() < 1 || revision.integer() > std::numeric_limits<int>::max())
      throw BadInput("revision must be a whole number from 1");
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

std::vector<std::string> enqueue_argument_names() {
  return texts_of(kEnqueueParameters, &Parameter::name);
}

Json enqueue(Connection& database, const Json& arguments, const OptionalText& secret) {
  if (!arguments.is_object()) {
    throw BadInput("expected a JSON object with key, destination and payload");
  }
  return call_by_name(database, "enqueue", kEnqueueParameters, arguments, secret);
}

}  // namespace outbox::store
