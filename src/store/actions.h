// Enqueueing and pausing, as typed calls of the public SQL functions. store/verbs.h has the verbs. SQL owns
// every rule, and a refusal is a SqlError.
#pragma once

#include <optional>
#include <string>

#include "store/connection.h"

namespace outbox::store {

using OptionalText = std::optional<std::string>;

// `arguments` is an object with the SQL function's own names; null counts as absent. An unknown name, a
// wrong type and a time with no zone throw Error(bad_input).
// `secret` is as for call_by_name().
Json enqueue(Connection& database, const Json& arguments, const OptionalText& secret = std::nullopt);
std::vector<std::string> enqueue_argument_names();

// Enqueues for an agent that knows nothing of Outbox: with no key from it or a template, the content names
// the work. `arguments` has "destination" and "payload", and may have "key", "run" and "reason".
Json submit(Connection& database, const Json& arguments, const OptionalText& secret = std::nullopt);

// Null if the key is unknown.
Json receipt(Connection& database, const std::string& key);
// The same, but an unknown key is OB002.
Json known_receipt(Connection& database, const std::string& key);

// What a verb's caller saw of the action. The verb refuses, with OB004, an action that has changed since.
struct Seen {
  std::optional<int> revision;
  OptionalText etag;
};

// The revision and etag of a row of list(), or of inspect()'s action.
Seen as_seen(const Json& action);

// Postpones an action that is being edited until `from_now`, if it would otherwise leave within `margin`.
void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now);

// Both return {"paused": the pauses now in force, "message"}. With `id`, resume() lifts that pause alone.
Json pause(Connection& database, const OptionalText& destination, const OptionalText& agent,
           const OptionalText& reason);
Json resume(Connection& database, const OptionalText& destination, const OptionalText& agent,
            const OptionalText& id = std::nullopt);

}  // namespace outbox::store
