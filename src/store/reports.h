// The public SQL functions that only read. Where an answer has "now", measure its times against that.
#pragma once

#include <string>

#include "store/actions.h"

namespace outbox::store {

// {"counts", "dispatcher", "paused", "destinations", "attention", "agents", "exact"}. Counts stop at 10,000.
Json status(Connection& database);

// {"actions": at most `limit`, "next": the cursor for the rest, or null}. `filter` may have
// "state" (an array), "destination", "agent", "run", "run_contains", "q", "words", "attention", "pause",
// "due" and "order". A search that stops short says how far it came in "searched_to", and "next" goes on from
// there.
Json list(Connection& database, const Json& filter, int limit, const OptionalText& cursor = std::nullopt);

// {"count", "exact"} for a filter of list().
Json count(Connection& database, const Json& filter);

// {"names"}: up to 20 names of a "run" or an "actor" that hold `part` in any case.
Json names(Connection& database, const std::string& of, const OptionalText& part);

// {"events": at most `limit` (up to 1,000), newest first, "next", "searched_to"}. `filter` may have "key",
// "type" (an array), "actor", "actor_contains", "run", "run_contains", "q", "words", "since" and "until".
Json log(Connection& database, const Json& filter, int limit, const OptionalText& cursor = std::nullopt);

// {"step_seconds", "exact", "buckets": [{"at", "sent", "skipped", "cancelled", "failed"}]}.
Json activity(Connection& database, Duration since, int buckets);

// {"action", "kind", "twin", "lookalikes", "children", "editors", "outside_recipients", "revisions",
// "attempts", "events"}.
Json inspect(Connection& database, const std::string& key);

// The entries of status(), each with its payloads' "shape".
Json destinations(Connection& database);

// The digits after the point, by currency code, wherever they aren't two.
Json currency_exponents(Connection& database);

// Every type of event, as an array.
Json event_types(Connection& database);

// The states from which each verb may be allowed, by its name.
Json verb_states(Connection& database);

}  // namespace outbox::store
