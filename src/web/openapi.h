// The API's description. To openapi.json this adds an operation for each verb in store::verbs(), and what
// all operations share: the error response, and the parameter of a path with {key}.
//
// The file leaves OpenAPI's envelopes out. An operation's "body" has the "properties" and "required" of its
// request, "answer" is the schema of its 200, in JSON unless there is an "answerType", and a parameter with
// no "in" is in the query.
#pragma once

#include <string>
#include <string_view>

namespace outbox::web {

std::string complete_openapi(std::string_view openapi_json);

}  // namespace outbox::web
