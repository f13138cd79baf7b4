// What is kept of a response, with secrets blanked in every spelling that a server is likely to echo.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/outcome.h"
#include "http/message.h"

namespace outbox::http {

// The body, if it is whole and JSON. The beginning of a document may be valid by itself, with another
// meaning.
std::optional<Json> json_body(const Response& response);

// Sets `result` to {"status", "headers", "body", "truncated"}, and `whole_result` if the call was delivered
// and its body is whole but too long for that. `body` is json_body(response). Blanks `error` too.
void keep_result(Outcome& outcome, const Response& response, std::optional<Json> body,
                 const std::vector<std::string>& secrets);

}  // namespace outbox::http
