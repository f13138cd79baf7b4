// Steps, stored values and runs. Arguments are the SQL function's own, by name, in a JSON object; durations
// are text such as "15m". An unknown, missing or mistyped one throws Error(bad_input), and a refusal
// SqlError.
#pragma once

#include <string_view>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

// `function` is begin_step, finish_step, fail_step, extend_step, reset_step, remember, recall or request_key.
// recall gives the value or null, request_key a string, and the others an object.
Json call_ledger(Connection& database, std::string_view function, const Json& arguments);

// Gives {"value"}, or null if there is none, and so tells a stored null from a miss.
Json recall(Connection& database, const std::string& key);

// Takes run, page_size and cursor, all optional. Gives {"runs", "totals", "next", "exact", "now"}.
Json runs(Connection& database, const Json& arguments);

}  // namespace outbox::store
