#include "engine/clock_watch.h"

#include <algorithm>

#include "os/clock.h"
#include "os/log.h"

namespace outbox::engine {
namespace {

using store::ClockOffset;
using store::Micros;

// A smaller step is taken for drift. With the leeway, a length can be off by a second at most, which is what
// SQL's pass_lifetime() and the policy's margins allow beyond the dispatcher's own limit on a pass.
constexpr Micros kSmallestStep = 250ms;
// How far off a statement may find the clock, mostly because it was slow to arrive.
constexpr Micros kLeeway = 750ms;
// Two clocks drift apart by at most one part in so many, which is NTP's limit for slewing.
constexpr int kDrift = 2000;

constexpr Micros kCheckGap = 1s;
constexpr Micros kKeepingGap = 1min;
// A step is measured again, a few times, while the round trip is longer than this.
constexpr Micros kQuickRoundTrip = 20ms;
constexpr int kMostSamples = 5;

Micros width(const ClockOffset& offset) {
  return offset.high - offset.low;
}

Micros middle(const ClockOffset& offset) {
  return offset.low + width(offset) / 2;
}

Micros own_offset() {
  const auto wall = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<Micros>(wall) - store::uptime();
}

}  // namespace

bool ClockWatch::check(store::Connection& connection) {
  Sample sample = take_sample(connection);
  if (!origin_ || (untimed_ && sample.reading.steps != latest_.steps)) find_origin(sample);
  for (int count = 1; count < kMostSamples && !agrees(sample) && width(sample.origin) > kQuickRoundTrip;
       ++count)
    sample = take_sample(connection);
  latest_ = sample.reading;
  round_trip_ = width(sample.origin);
  follow_active_dispatcher(sample);

  if (agrees(sample)) {
    const ClockOffset possible = origin_at(sample.sent);
    origin_ = {std::clamp(sample.origin.low, possible.low, possible.high),
               std::clamp(sample.origin.high, possible.low, possible.high)};
    measured_at_ = sample.sent;
  } else if (!record_step(connection, sample)) {
    if (!doubted_at_) doubted_at_ = latest_.beat;
    return false;
  }
  if (!untimed_) doubted_at_.reset();
  confirmed_at_ = sample.sent;
  own_offset_ = own_offset();
  next_check_ = sample.sent + kCheckGap;
  return true;
}

ClockWatch::State ClockWatch::keep(store::Connection& connection, store::LeaderLease& lease) {
  if (store::uptime() >= next_check_ && !check(connection)) return State::deposed;
  lease.clock = expected();
  if (lease.epoch != kept_for_ || store::uptime() >= next_keeping_) {
    const Json origin = Json::object({{"boot", os::boot_clock_name()},
                                      {"low", origin_->low.count()},
                                      {"high", origin_->high.count()},
                                      {"at", measured_at_.count()}});
    store::keep_clock_origin(connection, lease.epoch, lease.clock, origin, untimed_);
    untimed_ = false;
    doubted_at_.reset();
    kept_for_ = lease.epoch;
    next_keeping_ = store::uptime() + kKeepingGap;
  }
  if (latest_.unmoved != store::Unmoved::none)
    latest_.unmoved = store::move_deadlines(connection, lease.epoch, lease.clock);
  return latest_.unmoved == store::Unmoved::all ? State::moving : State::ready;
}

ClockOffset ClockWatch::expected() const {
  const ClockOffset origin = origin_at(store::uptime());
  return {origin.low + latest_.lead - kLeeway, origin.high + latest_.lead + kLeeway + round_trip_};
}

ClockWatch::Sample ClockWatch::take_sample(store::Connection& connection) {
  const Micros sent = store::uptime();
  store::ClockReading reading = store::read_clock(connection);
  const Micros steady = reading.now - reading.lead;
  return {std::move(reading), {steady - store::uptime(), steady - sent}, sent};
}

// A predecessor's origin holds if it was measured against this same boot clock.
void ClockWatch::find_origin(const Sample& sample) {
  const Json& kept = sample.reading.origin;
  untimed_ = os::boot_clock_name().empty() || kept["boot"].text() != os::boot_clock_name();
  if (!untimed_) {
    origin_ = {Micros(kept["low"].integer()), Micros(kept["high"].integer())};
    measured_at_ = Micros(kept["at"].integer());
    return;
  }
  // A heartbeat in the future shows a step backwards of at least that much.
  const Micros ahead = std::max(sample.reading.heartbeat.value_or(0us) - sample.reading.now, 0us);
  origin_ = {sample.origin.low + ahead, sample.origin.high + ahead};
  measured_at_ = sample.sent;
  doubted_at_ = sample.reading.beat;
}

// Each beat is written by a dispatcher that finds the clock as it expects. The first may have been under way.
void ClockWatch::follow_active_dispatcher(const Sample& sample) {
  if (!doubted_at_ || sample.reading.beat < *doubted_at_ + 2) return;
  origin_ = sample.origin;
  measured_at_ = sample.sent;
  untimed_ = false;
  doubted_at_.reset();
}

ClockOffset ClockWatch::origin_at(Micros uptime) const {
  const Micros drift = std::chrono::abs(uptime - measured_at_) / kDrift;
  return {origin_->low - drift, origin_->high + drift};
}

bool ClockWatch::agrees(const Sample& sample) const {
  const ClockOffset origin = origin_at(sample.sent);
  return sample.origin.low <= origin.high + kSmallestStep && sample.origin.high >= origin.low - kSmallestStep;
}

// A machine that was paused sees the same as a step forwards, but the time has passed for providers too. So
// their key windows move forwards only if this machine's wall clock saw nothing, and the session, which the
// server ends after 20 idle seconds, has lasted.
bool ClockWatch::record_step(store::Connection& connection, const Sample& sample) {
  store::ClockStep step{.size = middle(sample.origin) - middle(*origin_)};
  if (confirmed_at_ > 0us) step.since = origin_->low + latest_.lead + confirmed_at_;
  const bool witnessed = own_offset_ && std::chrono::abs(own_offset() - *own_offset_) <= kSmallestStep;
  if (!untimed_) step.key_shift = witnessed ? step.size : std::min(step.size, 0us);
  if (!store::record_clock_step(connection, dispatcher_, latest_, step)) return false;

  ++latest_.steps;
  latest_.lead += step.size;
  latest_.unmoved = store::Unmoved::all;
  log::warning("the database's clock has stepped {} by {}: deadlines move with it",
               step.size > 0us ? "forwards" : "backwards",
               format_duration(std::chrono::round<Duration>(std::chrono::abs(step.size))));
  return true;
}

}  // namespace outbox::engine
