// What a reading of the clock means once a step has been recorded.
#include "fixture.h"

namespace outbox::test {
namespace {

class SteadyTime : public SqlTest {
 protected:
  // A step of an hour forwards, noticed when the clock would have read noon.
  SteadyTime() {
    owner.script(R"(
      SELECT outbox_private.take_over('test', '[]', 0, true);
      SELECT outbox_private.record_clock_step('test', 0, 3600000000, 0, outbox_private.epoch_us('2020-01-01 11:59:59Z'),
                                              outbox_private.epoch_us('2020-01-01 13:00Z'));
      UPDATE outbox_private.clock_step SET since = '2020-01-01 11:59:59Z')");
  }

  std::string steady(const std::string& reading) {
    return owner.text("SELECT to_char(outbox_private.steady($1) AT TIME ZONE 'UTC', 'HH24:MI:SS.FF1')",
                      {"2020-01-01 " + reading + "Z"});
  }
};

TEST_F(SteadyTime, ReadingsOnEitherSideOfAStepJoinUp) {
  EXPECT_EQ(steady("11:59:58"), "11:59:58.0");
  EXPECT_EQ(steady("13:00:02"), "12:00:02.0");
}

// A step during the gate's statement dates its calls a second after the statement's start.
TEST_F(SteadyTime, ACallThatPassedDuringTheStepIsNoOlderForIt) {
  EXPECT_EQ(steady("12:00:00.9"), "12:00:00.9");
}

TEST_F(SteadyTime, AReadingThatTheStepSeemsToHaveJumpedOverIsAsLateAsItCanBe) {
  EXPECT_EQ(steady("12:30:00"), "12:00:00.0");
}

}  // namespace
}  // namespace outbox::test
