#include "engine/budget.h"

#include <gtest/gtest.h>

#include <random>

namespace outbox::engine {
namespace {

constexpr std::size_t kLargestPayload = std::size_t{25} << 20U;

TEST(PayloadBudget, HoldsWhateverTheDestinationsAskFor) {
  std::mt19937 random(std::random_device{}());
  for (const std::size_t destinations : {1, 3, 100}) {
    std::vector<PayloadDemand> demands(destinations);
    for (int round = 0; round < 300; ++round) {
      const std::vector<std::size_t> rooms = share_bytes(demands, kMostPayloadBytes);
      std::size_t total = 0;
      for (std::size_t i = 0; i < destinations; ++i) {
        total += demands[i].in_hand + rooms[i];
        demands[i].in_hand = random() % 4 == 0 ? 0 : demands[i].in_hand + rooms[i];
        demands[i].needed = random() % kLargestPayload;
      }
      ASSERT_LE(total, kMostPayloadBytes);
    }
  }
}

TEST(PayloadBudget, TwoStuckDestinationsLeaveRoomForTheLargestPayload) {
  std::vector<PayloadDemand> demands(100);
  for (std::size_t stuck = 0; stuck < 2; ++stuck) {
    demands[stuck].needed = kLargestPayload;
    while (share_bytes(demands, kMostPayloadBytes)[stuck] >= kLargestPayload)
      demands[stuck].in_hand += kLargestPayload;
  }
  demands[2].needed = kLargestPayload;
  EXPECT_GE(share_bytes(demands, kMostPayloadBytes)[2], kLargestPayload);
}

TEST(PayloadBudget, TheLongestWaitGoesFirstAndSmallPayloadsNeverWait) {
  std::vector<PayloadDemand> demands(10);
  for (std::size_t i = 0; i < 3; ++i) demands[i].in_hand = kLargestPayload;
  demands[3] = {.needed = kLargestPayload, .since = os::Instant(std::chrono::seconds(2))};
  demands[4] = {.needed = kLargestPayload, .since = os::Instant(std::chrono::seconds(1))};
  const std::vector<std::size_t> rooms = share_bytes(demands, kMostPayloadBytes);
  EXPECT_LT(rooms[3], kLargestPayload);
  EXPECT_GE(rooms[4], kLargestPayload);
  EXPECT_EQ(rooms[5], (std::size_t{16} << 20U) / 10);
}

TEST(PayloadBudget, FollowsTheLimitButAlwaysFitsTheLargestPayload) {
  EXPECT_EQ(Budget({}).payload_bytes, kMostPayloadBytes);
  EXPECT_EQ(Budget({.memory = std::size_t{332} << 20U}).payload_bytes, std::size_t{50} << 20U);
  std::vector<PayloadDemand> demands(1000);
  demands[0].needed = kLargestPayload;
  EXPECT_GE(share_bytes(demands, Budget({.memory = 1}).payload_bytes)[0], kLargestPayload);
}

TEST(CallBudget, TheTightestLimitCutsTheHighestConcurrency) {
  const std::vector<Destination> destinations{{.concurrency = 256}, {.concurrency = 256}, {.concurrency = 8}};
  const auto calls = [&](const os::Limits& limits) { return share_calls(Budget(limits), destinations); };
  EXPECT_EQ(calls({}), (std::vector{256, 256, 8}));
  EXPECT_EQ(calls({.files = 1024}), (std::vector{44, 44, 8}));
  EXPECT_EQ(calls({.files = 1024, .tasks = 128}), (std::vector{10, 10, 8}));
  EXPECT_EQ(calls({.memory = std::size_t{332} << 20U}), (std::vector{46, 46, 8}));
  EXPECT_EQ(calls({.files = 10}), (std::vector{1, 1, 1}));
}

}  // namespace
}  // namespace outbox::engine
