// SQL's answers in words for a person. Callers print them through cli/framework/output.h or a Table.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/framework/context.h"
#include "core/json.h"

namespace outbox::cli {

// The states that `list` shows by default: the unfinished ones, and failed.
inline constexpr std::array kOpenStates{"held",     "needs_approval", "sending",
                                        "retrying", "in_doubt",       "failed"};

// "in 9m58s", "3h2m ago" or "now".
std::string relative_time(const Json& time, const Json& now);
// In the local zone; empty for null.
std::string local_time(const Json& time);

// An array's items, or an object's members as "name=value", on one line.
std::string in_one_line(const Json& value);

// Whether an action or a receipt says that the call arrived but the work isn't done.
bool is_unfinished(const Json& action);

// What an action waits for, or how it ended.
std::string status_text(const Json& action, const Json& now);

std::string describe_pause(const Json& pause);
// From store::status(): whatever keeps actions from leaving.
std::vector<std::string> sending_blockers(const Json& status);

// Rows of store::list(), as a table.
void print_actions(const Json& rows, const Json& now);

// As JSON or in words, as the user asked.
void print_receipt(const Context& context, const Json& receipt);
void print_warnings(const Json& receipt);

}  // namespace outbox::cli
