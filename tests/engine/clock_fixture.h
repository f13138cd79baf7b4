// The real dispatcher on a database whose clock the test steps.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "fixture.h"
#include "support/stepped_clock.h"

namespace outbox::test {

class ClockTest : public EngineTest {
 protected:
  using Moment = std::chrono::steady_clock::time_point;

  // By how much docs/clock.md lets a length be off.
  static constexpr Duration kError = 1s;

  ClockTest() {
    respond = [calls = calls_](const std::string& key, int count) {
      const std::lock_guard lock(calls->mutex);
      calls->times[key].push_back(now());
      return calls->reply(key, count);
    };
  }

  static Moment now() { return std::chrono::steady_clock::now(); }

  // When the receiver got each call for this key.
  std::vector<Moment> times(const std::string& key) {
    const std::lock_guard lock(calls_->mutex);
    return calls_->times[key];
  }

  // Waits until the action is sent. Its only call must have come no sooner than this.
  void expect_one_call_from(const std::string& key, Moment earliest) {
    ASSERT_TRUE(reaches(key, "sent"));
    ASSERT_EQ(times(key).size(), 1) << key;
    EXPECT_GE((times(key)[0] - earliest) / 1ms, -kError / 1ms) << key;
  }

  std::string steps_logged() {
    return sql("SELECT count(*) FROM outbox.events WHERE type = 'clock_stepped'");
  }

  // Returns once the step is dealt with, which it is before anything more is sent to "api".
  void step_and_wait(Duration by) {
    const int before = std::stoi(steps_logged());
    clock.step(by);
    EXPECT_TRUE(eventually([&] { return std::stoi(steps_logged()) > before; }));
    flush();
  }

  double seconds_until(const std::string& time) {
    return std::stod(sql("SELECT extract(epoch FROM $1::timestamptz - clock_timestamp())", {time}));
  }
  double seconds_left(const std::string& key) { return seconds_until(action(key)["release_at"].text()); }

  // A length that began after `began` has neither lost nor gained time.
  static void expect_running(double left, Duration length, Moment began) {
    EXPECT_LE(left, (length + kError) / 1.0s);
    EXPECT_GE(left, (length - kError - (now() - began)) / 1.0s);
  }

 private:
  // The receiver belongs to the base class, and may still be answering when this one's members are destroyed.
  struct Calls {
    std::mutex mutex;
    std::map<std::string, std::vector<Moment>> times;
    decltype(respond) reply = [](const std::string&, int) { return sandbox::HttpReply{}; };
  };
  std::shared_ptr<Calls> calls_ = std::make_shared<Calls>();

 protected:
  // Set it before the dispatcher starts.
  decltype(respond)& reply = calls_->reply;
  SteppedClock clock{Database::server()};
};

// Each of its tests runs with a step of two days forwards, and with one backwards.
class ClockTestBothWays : public ClockTest, public testing::WithParamInterface<Duration> {
 public:
  static auto steps() { return testing::Values<Duration>(48h, -48h); }
  static std::string name_of(const testing::TestParamInfo<Duration>& step) {
    return step.param > 0ms ? "Forwards" : "Backwards";
  }
};

}  // namespace outbox::test
