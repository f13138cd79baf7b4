// Steps of the database's clock, made under the real dispatcher.
#include "fixture.h"
#include "support/stepped_clock.h"

namespace outbox::test {
namespace {

class Clock : public EngineTest {
 protected:
  SteppedClock clock{Database::server()};
};

TEST_F(Clock, OnlyTheServersClockIsStepped) {
  for (const Duration by : {Duration(2h), Duration(-5h)}) {
    clock.step(by);
    const std::int64_t there = std::stoll(sql("SELECT extract(epoch FROM clock_timestamp())::bigint"));
    EXPECT_NEAR(there - std::time(nullptr), clock.offset() / 1s, 60);
  }
}

}  // namespace
}  // namespace outbox::test
