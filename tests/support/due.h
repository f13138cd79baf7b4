// Reads what is due, as a dispatcher does.
#pragma once

#include "store/dispatch.h"

namespace outbox::test {

// Runs a sweep first, which also arms.
inline std::vector<store::DueAction> tick_and_read(store::Connection& connection, store::LeaderLease& lease,
                                                   const std::string& destination) {
  auto tick = store::scheduler_tick(connection, lease).value();
  return store::read_due(connection, {destination, 100, 100'000}, tick.ready[destination], {});
}

}  // namespace outbox::test
