// JSON as application/x-www-form-urlencoded, nested as Stripe, Rails and PHP read it: a[b][0]=c.
#pragma once

#include <string>

#include "core/json.h"

namespace outbox::http {

// Numbers keep their digits, null is an empty value, and an empty array or object is left out. Throws
// Error(bad_input) unless `payload` is an object, or if the form would be huge.
std::string encode_form(const Json& payload);

}  // namespace outbox::http
