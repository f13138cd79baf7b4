#include "core/policy.h"

#include <gtest/gtest.h>

namespace outbox {
namespace {

Step step_for(Fact fact, const History& history = {}, double chance = 0) {
  return next_step({.fact = fact}, history, Destination{}, chance);
}

TEST(Policy, FollowsEachFact) {
  EXPECT_EQ(step_for(Fact::delivered).next, Next::sent);
  EXPECT_EQ(step_for(Fact::rejected).next, Next::failed);
  EXPECT_EQ(step_for(Fact::try_later).next, Next::retrying);
  EXPECT_EQ(step_for(Fact::destination_down).next, Next::retrying);
  EXPECT_EQ(step_for(Fact::unknown).next, Next::in_doubt);
  EXPECT_TRUE(step_for(Fact::unknown).doubt);
}

TEST(Policy, OnlyADeliveryEndsDoubt) {
  for (const Fact fact : {Fact::try_later, Fact::rejected, Fact::destination_down, Fact::unknown}) {
    const Step step = step_for(fact, {.failing_for = 48h, .doubt = true});
    EXPECT_TRUE(step.doubt);
    EXPECT_NE(step.next, Next::failed);
  }
  EXPECT_TRUE(step_after_unused_pass({.doubt = true}).doubt);
  EXPECT_FALSE(step_after_unused_pass({}).doubt);
  EXPECT_FALSE(step_for(Fact::delivered, {.doubt = true}).doubt);
}

TEST(Policy, BacksOffWithJitterUpToTheMaximum) {
  EXPECT_EQ(step_for(Fact::try_later, {}, 0).delay, 5s);
  EXPECT_EQ(step_for(Fact::try_later, {}, 1).delay, 7500ms);
  EXPECT_EQ(step_for(Fact::try_later, {.failures = 3}, 0).delay, 40s);
  EXPECT_EQ(step_for(Fact::try_later, {.failures = 5000}, 0).delay, 40min);
  EXPECT_EQ(step_for(Fact::try_later, {.failures = 5000}, 1).delay, 1h);
}

TEST(Policy, NeverTriesSoonerThanTheReceiverAsks) {
  EXPECT_EQ(next_step({.fact = Fact::try_later, .retry_after = 2h}, {}, {}, 0).delay, 2h);
  EXPECT_EQ(next_step({.fact = Fact::try_later, .retry_after = 0s}, {}, {}, 0).delay, 5s);
  EXPECT_EQ(next_step({.fact = Fact::try_later, .retry_after = 25h}, {}, {}, 0).next, Next::failed);
}

TEST(Policy, GivesUpInTimeButNotForAnOutage) {
  EXPECT_EQ(step_for(Fact::try_later, {.failures = 30, .failing_for = 24h - 1min}).delay, 1min);
  EXPECT_EQ(step_for(Fact::try_later, {.failing_for = 24h}).next, Next::failed);
  EXPECT_EQ(step_for(Fact::destination_down, {.failing_for = 24h}).next, Next::retrying);
  EXPECT_EQ(rest_when_down({}, 100, 1), 1min);
}

}  // namespace
}  // namespace outbox
