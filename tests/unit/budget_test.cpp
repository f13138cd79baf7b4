#include "engine/budget.h"

#include <gtest/gtest.h>

#include <random>

namespace outbox::engine {
namespace {

constexpr std::size_t kLargestPayload = std::size_t{25} << 20U;

TEST(PayloadBudget, HoldsWhateverTheLanesAskFor) {
  std::mt19937 random(std::random_device{}());
  for (const std::size_t lanes : {1, 3, 100}) {
    std::vector<Claim> claims(lanes);
    for (int round = 0; round < 300; ++round) {
      const std::vector<std::size_t> rooms = share_bytes(claims);
      std::size_t total = 0;
      for (std::size_t i = 0; i < lanes; ++i) {
        total += claims[i].in_hand + rooms[i];
        claims[i].in_hand = random() % 4 == 0 ? 0 : claims[i].in_hand + rooms[i];
        claims[i].needed = random() % kLargestPayload;
      }
      ASSERT_LE(total, kOwnBytes + kSharedBytes);
    }
  }
}

TEST(PayloadBudget, TwoStuckLanesLeaveRoomForTheLargestPayload) {
  std::vector<Claim> claims(100);
  for (std::size_t stuck = 0; stuck < 2; ++stuck) {
    claims[stuck].needed = kLargestPayload;
    while (share_bytes(claims)[stuck] >= kLargestPayload) claims[stuck].in_hand += kLargestPayload;
  }
  claims[2].needed = kLargestPayload;
  EXPECT_GE(share_bytes(claims)[2], kLargestPayload);
}

TEST(PayloadBudget, TheLongestWaitGoesFirstAndSmallPayloadsNeverWait) {
  std::vector<Claim> claims(10);
  for (std::size_t i = 0; i < 3; ++i) claims[i].in_hand = kLargestPayload;
  claims[3] = {.needed = kLargestPayload, .since = os::Instant(std::chrono::seconds(2))};
  claims[4] = {.needed = kLargestPayload, .since = os::Instant(std::chrono::seconds(1))};
  const std::vector<std::size_t> rooms = share_bytes(claims);
  EXPECT_LT(rooms[3], kLargestPayload);
  EXPECT_GE(rooms[4], kLargestPayload);
  EXPECT_EQ(rooms[5], kOwnBytes / 10);
}

}  // namespace
}  // namespace outbox::engine
