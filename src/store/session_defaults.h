// The defaults of a server, a database or a login that Outbox doesn't override, and can't work well under.
#pragma once

#include <string>
#include <vector>

#include "store/connection.h"

namespace outbox::store {

struct HarmfulDefault {
  // "statement_timeout is 100 for the login alice"
  std::string what;
  std::string effect;
  // Where to change it, often as SQL.
  std::string cure;
  // It keeps this very connection from working.
  bool is_fatal = false;
};

// Those of this connection, and those that are stored for Outbox's other logins. Needs no schema.
std::vector<HarmfulDefault> harmful_defaults(Connection& connection);

}  // namespace outbox::store
