// What a response says about a call, and what is kept of it.
#pragma once

#include <string>
#include <vector>

#include "core/outcome.h"
#include "http/message.h"
#include "http/reply_rule.h"

namespace outbox::http {

struct ReplyPolicy {
  // The first that matches decides; without one, the status does.
  std::vector<ReplyRule> rules;
  // Requests carry an idempotency key.
  bool keyed = false;
};

// What `policy` makes of the reply, and the result {"status", "headers", "body", "truncated"} with `secrets`
// blanked in every spelling that a server is likely to echo.
Outcome outcome_of(const Response& response, const std::vector<std::string>& secrets,
                   const ReplyPolicy& policy = {});

}  // namespace outbox::http
