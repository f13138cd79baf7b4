// Typed calls of the SQL that deals with steps of the database's clock (clock_steps.sql and
// deadlines.sql in src/sql/dispatch). They throw as Connection does.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "store/connection.h"

namespace outbox::store {

using Micros = std::chrono::microseconds;

// The boot clock's reading.
Micros uptime();

// Bounds on how far a clock is ahead of uptime().
struct ClockOffset {
  Micros low{};
  Micros high{};
};

// Where the database's clock must be for a statement to have any effect. Nothing allows any time.
using ExpectedClock = std::optional<ClockOffset>;

// The argument of SQL's on_time(), for a statement that is sent at once.
std::optional<std::string> expected_readings(const ExpectedClock& expected);

// A statement had no effect: the clock has stepped, or the statement was slow to arrive.
class OffTime : public Error {
 public:
  OffTime() : Error(Failure::failed, "the database's clock is not where it was expected") {}
};

// The JSON value of `call`, which is SQL with these parameters. Throws OffTime.
Json call_on_time(Connection& connection, const ExpectedClock& expected, const std::string& call,
                  Values parameters);

// Whose deadlines a step has yet to move.
enum class Unmoved { none, locked, all };

struct ClockReading {
  Micros now{};  // since 1970, as is the heartbeat
  std::optional<Micros> heartbeat;
  std::int64_t beat = 0;
  std::int64_t steps = 0;  // how many are on record ...
  Micros lead{};           // ... and their sum
  Unmoved unmoved = Unmoved::none;
  Json origin;  // as keep_clock_origin() left it
};

struct ClockStep {
  Micros size{};
  std::optional<Micros> key_shift;  // how far providers' key windows move; nothing ends them
  Micros since{};                   // a reading from before the step
};

ClockReading read_clock(Connection& connection);

// `untimed`: the clock may have been stepped, unseen, before this epoch. Throws OffTime.
void keep_clock_origin(Connection& connection, std::int64_t epoch, const ExpectedClock& expected,
                       const Json& origin, bool untimed);

// False if that is for another dispatcher to do, or one has recorded a step since `reading`.
bool record_clock_step(Connection& connection, const std::string& dispatcher, const ClockReading& reading,
                       const ClockStep& step);

// One batch. Returns what is left, which is nothing if the epoch is over. Throws OffTime.
Unmoved move_deadlines(Connection& connection, std::int64_t epoch, const ExpectedClock& expected);

}  // namespace outbox::store
