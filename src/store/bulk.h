// One verb on many actions: choose them, show the count, then act on the revisions that were counted.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "store/actions.h"

namespace outbox::store {

inline constexpr int kMostSelected = 10'000;

// `filter` as for list(). Without a "state" it gains those in which `verb` has something to do: cancel,
// approve, hold, requeue, resolve, erase, edit or replace.
Json filter_for_verb(Json filter, std::string_view verb);

// {"count", "actions": [{"key", "revision"}], "more": whether the bound left some out}.
Json select_actions(Connection& database, const Json& filter);

// Applies a verb to one action, and returns its receipt.
using BulkVerb = std::function<Json(const std::string& key, std::optional<int> revision)>;

// Calls `verb` for each of `actions`, outside any transaction: a verb that needs act_as() opens its own. A
// refusal doesn't stop the rest. Returns {"done", "refused", "results": [{"key", "ok", "state", "code",
// "detail"}]}, and hands each result to `report` as it comes. A lost connection throws.
Json apply_to_each(const Json& actions, const BulkVerb& verb,
                   const std::function<void(const Json&)>& report = {});

// Edits the payload: each `old_text` in a string value becomes `new_text`, as plain text. Names, numbers and
// attachments' content stay. If there is none, it is OB001 and nothing changes.
Json replace_text(Connection& database, const std::string& key, const std::string& old_text,
                  const std::string& new_text, std::optional<int> revision);

}  // namespace outbox::store
