// Sorts the parts of a submitted mail into a payload's text, html, calendar and attachments.
#pragma once

#include "core/json.h"
#include "smtp/submitted/entity.h"

namespace outbox::smtp {

// Sets those members. Throws Error(bad_input) if they can't say what the mail does.
void add_body(const Entity& mail, Json& payload);

}  // namespace outbox::smtp
