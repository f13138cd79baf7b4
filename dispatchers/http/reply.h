// What a response says about a call, whether it answers the call itself or a lookup.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/outcome.h"
#include "core/probe.h"
#include "http/message.h"
#include "http/pointer.h"
#include "http/reply_rule.h"

namespace outbox::http {

struct ReplyPolicy {
  // The first that matches decides; without one, the status does.
  std::vector<ReplyRule> rules;
  // Where a reply gives the provider's own reason. The first that finds one counts.
  std::vector<std::string> error_pointers;
  // Requests carry an idempotency key.
  bool keyed = false;
};

// Reads `replies` and `error_pointer`. Throws Error(bad_input) on a bad setting.
ReplyPolicy read_reply_policy(const Settings& destination);

// What `policy` makes of the reply to a call. It holds none of `secrets`.
Outcome outcome_of(const Response& response, const std::vector<std::string>& secrets,
                   const ReplyPolicy& policy);

// The innermost object around what a lookup found that the rules wouldn't call done; nullptr if there is
// none.
const Json* undone_object(const Location& found, const ReplyPolicy& policy);

// A lookup's yes, which is unfinished if there is an undone_object(). `found` is in the response's parsed
// body, and empty if that isn't JSON. It holds none of `secrets`.
Finding finding_of(Response response, const Location& found, const std::vector<std::string>& secrets,
                   const ReplyPolicy& policy);

// result.cpp
// The body, if it is whole and JSON. The beginning of a document may be valid by itself, with another
// meaning.
std::optional<Json> json_body(const Response& response);
// Sets `result` to {"status", "headers", "body", "truncated"}, and `whole_result` if the call was delivered
// and its body is whole but too long for that. `body` is json_body(response). Blanks `error` too.
void keep_result(Outcome& outcome, const Response& response, std::optional<Json> body,
                 const std::vector<std::string>& secrets);

}  // namespace outbox::http
