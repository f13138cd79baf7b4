// What the reply to a tool's call says about its effect.
//
// An error is a doubt unless something proves that the tool never ran. Its code alone proves nothing: the
// official SDKs send "invalid params" for a result that fails their checks, and pass on the code of whatever
// a handler throws.
#pragma once

#include "core/reply_rule.h"
#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// The operator's word on what some errors mean. Each test that is set must hold.
struct ErrorRule {
  std::optional<std::string> tool;
  std::optional<std::int64_t> code;
  std::optional<std::string> starts_with;
  std::optional<std::string> contains;
  RuleOutcome outcome;
};

// Reads `replies`. Throws Error(bad_input).
std::vector<ErrorRule> read_error_rules(const Settings& destination);

// Whether the server refused the request for its revision or its headers, which it checks before all else.
bool refuses_envelope(const Reply& reply, std::string_view revision);

// The outcome holds no secret.
Outcome judge_reply(Reply reply, const std::string& tool, std::string_view revision,
                    const std::vector<ErrorRule>& rules);

// A result without the members that belong to the protocol.
Json own_result(Json result);

}  // namespace outbox::mcp_client
