#include "store/clock.h"

#include <fmt/core.h>

#include "os/clock.h"

namespace outbox::store {
namespace {

// The SQLSTATE that if_on_time() raises.
constexpr const char* kAssertFailure = "P0004";

Unmoved unmoved_from(const Json& left) {
  if (left.is_null()) return Unmoved::none;
  return left.string() == "all" ? Unmoved::all : Unmoved::locked;
}

std::string micros_text(Micros length) {
  return std::to_string(length.count());
}

}  // namespace

Micros uptime() {
  return std::chrono::duration_cast<Micros>(os::BootClock::now().time_since_epoch());
}

std::optional<std::string> expected_readings(const ExpectedClock& expected) {
  if (!expected) return std::nullopt;
  const Micros now = uptime();
  return fmt::format("[{},{}]", (now + expected->low).count(), (now + expected->high).count());
}

Json call_on_time(Connection& connection, const ExpectedClock& expected, const std::string& call,
                  Values parameters) {
  parameters.push_back(expected_readings(expected));
  try {
    return connection.json(
        fmt::format("SELECT to_jsonb(outbox_private.if_on_time(${}, {}))", parameters.size(), call),
        parameters);
  } catch (const SqlError& refusal) {
    if (refusal.sqlstate() == kAssertFailure) throw OffTime();
    throw;
  }
}

ClockReading read_clock(Connection& connection) {
  const Json clock = connection.json("SELECT outbox_private.read_clock()");
  ClockReading reading{.now = Micros(clock["now"].integer()),
                       .beat = clock["beat"].integer(),
                       .steps = clock["steps"].integer(),
                       .lead = Micros(clock["lead"].integer()),
                       .unmoved = unmoved_from(clock["left"]),
                       .origin = clock["origin"]};
  if (!clock["heartbeat"].is_null()) reading.heartbeat = Micros(clock["heartbeat"].integer());
  return reading;
}

void keep_clock_origin(Connection& connection, std::int64_t epoch, const ExpectedClock& expected,
                       const Json& origin, bool untimed) {
  call_on_time(connection, expected, "outbox_private.keep_clock_origin($1, $2, $3)",
               {std::to_string(epoch), origin.dump(), untimed ? "t" : "f"});
}

bool record_clock_step(Connection& connection, const std::string& dispatcher, const ClockReading& reading,
                       const ClockStep& step) {
  return connection.text("SELECT outbox_private.record_clock_step($1, $2, $3, $4, $5, $6)",
                         {dispatcher, std::to_string(reading.steps), micros_text(step.size),
                          step.key_shift ? std::optional(micros_text(*step.key_shift)) : std::nullopt,
                          micros_text(step.since), micros_text(reading.now)}) == "t";
}

Unmoved move_deadlines(Connection& connection, std::int64_t epoch, const ExpectedClock& expected) {
  return unmoved_from(
      call_on_time(connection, expected, "outbox_private.move_deadlines($1)", {std::to_string(epoch)}));
}

}  // namespace outbox::store
