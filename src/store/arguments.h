// Checks that a caller's values reach SQL unchanged. Both throw Error(bad_input), naming the field.
#pragma once

#include <string>

#include "core/json.h"

namespace outbox::store {

// A string that PostgreSQL can hold: UTF-8, with no NUL.
std::string text_argument(const std::string& name, const Json& value);

// `value` as text. Each string inside it is checked likewise.
std::string jsonb_argument(const std::string& name, const Json& value);

}  // namespace outbox::store
