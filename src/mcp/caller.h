// Who a message comes from, and the way to the database that its transport provides.
#pragma once

#include <functional>

#include "store/actions.h"

namespace outbox::mcp {

using Work = std::function<Json(store::Connection&)>;

struct Caller {
  // A token's name; nothing if the caller is the database login itself.
  store::OptionalText name;
  // Runs the work once, in a transaction with the caller's rights, and returns its result after the commit.
  std::function<Json(const Work&)> run;
};

// The database login, over one connection that all copies share, for one thread. `connect` is called again
// whenever the database was lost. A wrong schema throws at once. An unreachable database doesn't, since the
// host may have started first.
Caller login_caller(std::function<store::Connection()> connect);

}  // namespace outbox::mcp
