// What is kept of a response, with secrets blanked in every spelling that a server is likely to echo.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/outcome.h"
#include "http/message.h"

namespace outbox::http {

// Longest first, so that blanking a part never leaves the rest of a whole.
std::vector<std::string> spellings_of(const std::vector<std::string>& secrets);

// Sets `result` to {"status", "headers", "body", "truncated"}, and `whole_result` if the call was delivered
// and its body is whole but too long for that. `body` is the parsed one. Blanks `error` and `trouble` too.
void keep_result(Outcome& outcome, const Response& response, std::optional<Json> body,
                 const std::vector<std::string>& secrets);

}  // namespace outbox::http
