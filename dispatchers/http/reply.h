// What a response says about a call, and what is kept of it.
#pragma once

#include <string>
#include <vector>

#include "core/outcome.h"
#include "http/message.h"

namespace outbox::http {

// The default reply rules, and the result {"status", "headers", "body", "truncated"} with `secrets`
// blanked in every spelling that a server is likely to echo.
Outcome outcome_of(const Response& response, const std::vector<std::string>& secrets);

}  // namespace outbox::http
