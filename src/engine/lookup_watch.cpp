#include "engine/lookup_watch.h"

#include <algorithm>
#include <system_error>
#include <thread>

#include "core/policy.h"
#include "engine/probes.h"
#include "os/log.h"

namespace outbox::engine {
namespace {

// An idle destination's lookup is asked about the same action only this often.
constexpr Duration kRetestGap = 15min;

}  // namespace

void LookupWatch::poll(store::Connection& connection, const Destination& destination,
                       const store::ExpectedClock& clock) {
  if (!destination.lookup) return;
  Watched& watched = watched_[destination.name];
  if (watched.probe != destination.lookup->probe) watched = {.probe = destination.lookup->probe};
  if (!watched.answer.valid()) return ask_if_due(connection, destination, clock, watched);
  if (watched.answer.wait_for(0s) != std::future_status::ready) return;
  if (const auto denial = watched.answer.get()) {
    store::distrust_lookup(connection, destination.name, *denial);
    log_denial(destination.name, *denial);
  }
}

void LookupWatch::ask_if_due(store::Connection& connection, const Destination& destination,
                             const store::ExpectedClock& clock, Watched& watched) {
  const os::Instant now = os::BootClock::now();
  if (now < watched.next_look) return;
  watched.next_look = now + std::min(settling_time(destination), kRetestGap);
  if (const std::string wrong = store::lookup_wrong(connection, destination.name); !wrong.empty()) {
    watched.next_look = now + kRetestGap;
    return log::warning("{}", wrong);
  }
  auto sent = store::latest_settled(connection, destination, clock);
  if (!sent || (sent->action.key == watched.asked_about && now < watched.asked_at + kRetestGap)) return;
  watched.asked_about = sent->action.key;
  watched.asked_at = now;

  std::promise<std::optional<store::Denial>> promise;
  auto answer = promise.get_future();
  try {
    std::thread([destination, sent = std::move(*sent), promise = std::move(promise)]() mutable {
      promise.set_value(try_to_disprove(destination, sent));
    }).detach();
    watched.answer = std::move(answer);
  } catch (const std::system_error& error) {
    log::warning("can't start a thread to test the lookup of {}: {}", destination.name, error.what());
  }
}

}  // namespace outbox::engine
