// Prints what store::inspect() says of an action, for a person.
#pragma once

#include "core/json.h"

namespace outbox::cli {

// What a reviewer needs to decide: the action, its payload, and any doubt, twin or refused correction.
void print_for_review(const Json& report);

// The same, followed by the result and the history.
void print_inspection(const Json& report);

}  // namespace outbox::cli
