// Prints what an action says, for a person.
#pragma once

#include <string>
#include <string_view>

#include "core/json.h"

namespace outbox::cli {

// Prints nothing for an empty value.
void print_field(std::string_view label, const std::string& value);
// The flags and the warnings of an action or a receipt.
void print_flags(const Json& action);
// A bar marks each line as the agent's or the provider's, so that none can pose as ours.
void print_quoted(std::string_view title, std::string_view text);
// As a mail, if that is the destination's `kind`; otherwise as JSON.
void print_payload(const Json& kind, const Json& payload);

}  // namespace outbox::cli
