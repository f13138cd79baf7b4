// One verb on many actions: choose them, show them, then act on each as it was when it was chosen.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "store/actions.h"
#include "store/verbs.h"

namespace outbox::store {

inline constexpr int kMostSelected = 10'000;

// `filter` as for list(). Without a "state" it gains those from which SQL allows the verb, apart from the
// verb's `selector_skips`.
Json filter_for_verb(Connection& database, Json filter, std::string_view verb_name);

// The same filter, in the order of release if its states have one and it names no other.
Json soonest_first(Json filter);

// Gets each page of list()'s rows, and returns those to keep, with the members that they should have.
using RowFilter = std::function<Json(const Json& rows)>;

// {"key", "revision", "etag"} of each.
Json keys_as_seen(const Json& rows);

// Up to 10,000: {"count", "actions", "more": whether the bound left some out, "next": the cursor for those}.
Json select_actions(Connection& database, const Json& filter, const OptionalText& cursor = std::nullopt,
                    const RowFilter& row_filter = keys_as_seen);

// outbox.begin_bulk(), for any number of actions: withholds those that `verb` is about to stop, and returns
// them all in the order in which to act.
Json begin_bulk(Connection& database, std::string_view verb, const Json& actions);

// Applies a verb to one action, and returns its receipt.
using BulkVerb = std::function<Json(const std::string& key, const Seen& seen)>;

struct BulkHooks {
  // Calls begin_bulk(): at the start, and again on what is left well before the withholding runs out.
  std::function<Json(const Json& actions)> begin;
  std::function<void(const Json& result)> report;
};

// Calls `verb` for each of `actions`, outside any transaction: a verb that needs act_as() opens its own. A
// refusal doesn't stop the rest. Returns {"done", "refused", "results": [{"key", "ok", "state", "code",
// "detail", "warnings"}]}, in the order of `actions`. A lost connection throws.
Json apply_to_each(const Json& actions, const BulkVerb& verb, const BulkHooks& hooks = {});

}  // namespace outbox::store
