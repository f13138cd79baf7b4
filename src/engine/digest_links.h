// Puts the secret into a digest's links as it is about to be sent (src/sql/notify/links.sql).
#pragma once

#include <string>
#include <vector>

#include "store/dispatch.h"

namespace outbox::engine {

// Does nothing to any other action. The secret is the same for each of this process's tries at one digest, so
// that a repeat under a provider's key is the same call.
void fill_links(store::Connection& connection, store::DueAction& due);

// What to blank in a reply to a call that held `secret`. A reply may be cut anywhere, so its parts count too.
std::vector<std::string> with_its_parts(const std::string& secret);

}  // namespace outbox::engine
