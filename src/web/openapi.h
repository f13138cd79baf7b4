// The API's description: openapi.json, completed with an operation for each verb in store::verbs().
#pragma once

#include <string>
#include <string_view>

namespace outbox::web {

std::string with_verbs_described(std::string_view openapi_json);

}  // namespace outbox::web
