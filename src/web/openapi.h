// The API's description. To openapi.json this adds an operation for each verb in store::verbs(), and what
// all operations share: the error response, and the parameter of a path with {key}.
#pragma once

#include <string>
#include <string_view>

namespace outbox::web {

std::string complete_openapi(std::string_view openapi_json);

}  // namespace outbox::web
