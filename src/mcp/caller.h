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

}  // namespace outbox::mcp
