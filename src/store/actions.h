// The public SQL functions that change something, as typed calls. SQL owns every rule, and a refusal is a
// SqlError. Each call on an action returns its receipt.
#pragma once

#include <cstdint>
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

// Null if the key is unknown.
Json receipt(Connection& database, const std::string& key);

// What a verb's caller saw of the action. The verb refuses, with OB004, an action that has changed since.
struct Seen {
  std::optional<int> revision;
  OptionalText etag;
};

// The revision and etag of a row of list(), or of inspect()'s action.
Seen as_seen(const Json& action);

Json cancel(Connection& database, const std::string& key, const OptionalText& note, const Seen& seen = {});
Json edit(Connection& database, const std::string& key, const Json& payload, const Seen& seen);
Json approve(Connection& database, const std::string& key, const Seen& seen);
// `until` is a time with a zone; without it the action waits for approval. `editing` makes it an editor's
// postponement, which is no decision.
Json hold(Connection& database, const std::string& key, const OptionalText& until, const Seen& seen = {},
          bool editing = false);
// Until `from_now` has passed on the database's clock.
Json hold_for(Connection& database, const std::string& key, Duration from_now, const Seen& seen = {},
              bool editing = false);
// An editor's postponement, but only if the action is held or retrying, and would leave within `margin`.
void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now);
Json requeue(Connection& database, const std::string& key, const Seen& seen = {});
Json uncancel(Connection& database, const std::string& key, const Seen& seen = {});
Json resolve(Connection& database, const std::string& key, const std::string& verdict,
             const OptionalText& note, const Seen& seen = {});
Json erase(Connection& database, const std::string& key, const Seen& seen = {});

// Both return {"paused": the pauses now in force, "message"}. With `id`, resume() lifts that pause alone.
Json pause(Connection& database, const OptionalText& destination, const OptionalText& agent,
           const OptionalText& reason);
Json resume(Connection& database, const OptionalText& destination, const OptionalText& agent,
            const OptionalText& id = std::nullopt);

}  // namespace outbox::store
