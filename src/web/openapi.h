// The API's description. To openapi.json this adds an operation for each verb in store::verbs(), and what
// all operations share: the error response, and the parameter of a path with {key}.
//
// The file leaves OpenAPI's envelopes out. It lists operations as "METHOD PATH". Their "body" has the
// "properties" and "required" of the request, and "answer" is the schema of the 200, in JSON unless there is
// an "answerType". A parameter with no "in" is in the query, and a schema with "properties" is an object.
#pragma once

#include <string>
#include <string_view>

namespace outbox::web {

std::string complete_openapi(std::string_view openapi_json);

}  // namespace outbox::web
