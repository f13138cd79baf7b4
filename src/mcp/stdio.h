// The stdio transport: one message a line, answered in turn, as the database login. A call that waits for
// news is answered later, and holds up nothing.
#pragma once

#include <functional>

#include "store/connection.h"

namespace outbox::mcp {

// Serves until standard input ends. `connect` is called again whenever the database was lost, and need not
// succeed at the start. `send` writes one message as a line.
void serve_stdio(const std::function<store::Connection()>& connect,
                 const std::function<void(const Json&)>& send);

}  // namespace outbox::mcp
