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

// Each verb refuses, with OB004, a `revision` that is no longer the action's.
Json cancel(Connection& database, const std::string& key, const OptionalText& note,
            std::optional<int> revision = std::nullopt);
Json edit(Connection& database, const std::string& key, const Json& payload, std::optional<int> revision);
Json approve(Connection& database, const std::string& key, std::optional<int> revision);
// `until` is a time with a zone; without it the action waits for approval.
Json hold(Connection& database, const std::string& key, const OptionalText& until,
          std::optional<int> revision = std::nullopt);
// Until `from_now` has passed on the database's clock.
Json hold_for(Connection& database, const std::string& key, Duration from_now,
              std::optional<int> revision = std::nullopt);
// The same, but only if the action is held or retrying, and would leave within `margin`.
void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now);
Json requeue(Connection& database, const std::string& key, std::optional<int> revision = std::nullopt);
Json uncancel(Connection& database, const std::string& key, std::optional<int> revision = std::nullopt);
Json resolve(Connection& database, const std::string& key, const std::string& verdict,
             const OptionalText& note, std::optional<int> revision = std::nullopt);
Json erase(Connection& database, const std::string& key, std::optional<int> revision = std::nullopt);

// Both return {"paused": the pauses now in force, "message"}.
Json pause(Connection& database, const OptionalText& destination, const OptionalText& agent,
           const OptionalText& reason);
Json resume(Connection& database, const OptionalText& destination, const OptionalText& agent);

}  // namespace outbox::store
