// Tests each destination's lookup from time to time, by asking it about an action that arrived. A person then
// learns of a wrong lookup before a doubt depends on it. For the database thread only; the lookups
// run on threads of their own, which nobody waits for.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/destination.h"
#include "os/clock.h"
#include "store/lookups.h"

namespace outbox::engine {

class LookupWatch {
 public:
  // Records the answer that has come, and asks again if it is time. Never blocks on the lookup. Throws
  // OffTime.
  void poll(store::Connection& connection, const Destination& destination, const store::ExpectedClock& clock);

 private:
  struct Watched {
    std::shared_ptr<Probe> probe;  // a reload brings a new one
    os::Instant next_look;
    std::string asked_about;
    os::Instant asked_at;
    std::future<std::optional<store::Denial>> answer;
  };

  static void ask_if_due(store::Connection& connection, const Destination& destination,
                         const store::ExpectedClock& clock, Watched& watched);

  std::map<std::string, Watched> watched_;
};

}  // namespace outbox::engine
