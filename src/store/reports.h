// The public SQL functions that only read. Each answer has "now": measure its times against that.
#pragma once

#include <string>

#include "store/actions.h"

namespace outbox::store {

// {"counts", "dispatcher", "paused", "destinations"}.
Json status(Connection& database);

// {"actions": at most `limit`, newest first, "next": the cursor for the rest, or null}. `filter` may have
// "state" (an array), "destination", "agent" and "run".
Json list(Connection& database, const Json& filter, int limit, const OptionalText& cursor = std::nullopt);

// {"action", "kind", "revisions", "attempts", "events"}.
Json inspect(Connection& database, const std::string& key);

}  // namespace outbox::store
