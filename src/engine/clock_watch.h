// Notices steps of the database's clock by comparing it with this machine's boot clock, which nobody can set.
//
// It keeps the origin: bounds on the database's steady time (its clock, less the steps on record) minus the
// boot clock. That changes only by drift. A reading is bounded by its round trip, so neither load nor a
// frozen process is taken for a step. Statements that judge time carry expected(), and have no effect if the
// clock is elsewhere, so nothing happens between a step and its discovery. For the database thread only.
#pragma once

#include <optional>
#include <string>

#include "store/clock.h"
#include "store/dispatch.h"

namespace outbox::engine {

class ClockWatch {
 public:
  enum class State { ready, moving, deposed };

  explicit ClockWatch(std::string dispatcher) : dispatcher_(std::move(dispatcher)) {}

  // For each new connection.
  void connected() { own_offset_.reset(); }

  // Reads the clock, and records a step if there is one. False if it is off and that is left to the active
  // dispatcher. A standby calls this before each try at taking over.
  bool check(store::Connection& connection);

  // The active dispatcher calls this before each round. It checks when that is due, moves one batch of
  // deadlines, and brings `lease.clock` up to date. Nothing may be sent while it is `moving`. Throws
  // OffTime.
  State keep(store::Connection& connection, store::LeaderLease& lease);

  // A statement that was sent at this uptime found the clock as expected.
  void confirm(store::Micros sent) { confirmed_at_ = sent; }
  // One did not.
  void suspect() { next_check_ = {}; }

  store::ClockOffset expected() const;

 private:
  struct Sample {
    store::ClockReading reading;
    store::ClockOffset origin;  // as this reading alone gives it
    store::Micros sent{};
  };

  static Sample take_sample(store::Connection& connection);
  void find_origin(const Sample& sample);
  void follow_active_dispatcher(const Sample& sample);
  store::ClockOffset origin_at(store::Micros uptime) const;
  bool agrees(const Sample& sample) const;
  bool record_step(store::Connection& connection, const Sample& sample);

  std::string dispatcher_;
  std::optional<store::ClockOffset> origin_;
  store::Micros measured_at_{};   // the uptime at which `origin_` held
  store::Micros confirmed_at_{};  // the latest at which the clock was as expected, or zero
  store::Micros round_trip_{};
  store::ClockReading latest_;
  // The origin is a guess, since nothing tells what the clock did before this process first read it.
  bool untimed_ = false;
  // The beat at which the origin became a guess, or the clock was first found off.
  std::optional<std::int64_t> doubted_at_;
  // This machine's wall clock less its boot clock, when the database's was last as expected on this
  // connection.
  std::optional<store::Micros> own_offset_;

  store::Micros next_check_{};
  store::Micros next_keeping_{};
  store::Epoch kept_for_ = 0;
};

}  // namespace outbox::engine
