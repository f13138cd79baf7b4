#include "engine/budget.h"

#include <algorithm>

namespace outbox::engine {

std::vector<std::size_t> share_bytes(const std::vector<Claim>& claims) {
  const auto excess = [](std::size_t bytes, std::size_t limit) { return bytes - std::min(bytes, limit); };
  const std::size_t own = kOwnBytes / std::max<std::size_t>(claims.size(), 1);
  std::size_t lent = 0;
  std::vector<std::size_t> rooms;
  std::vector<std::size_t> line;
  for (const Claim& claim : claims) {
    lent += excess(claim.in_hand, own);
    if (claim.needed > 0) line.push_back(rooms.size());
    rooms.push_back(excess(own, claim.in_hand));
  }
  std::ranges::sort(line, {}, [&](std::size_t scheduler) { return claims[scheduler].since; });

  for (const std::size_t scheduler : line) {
    if (claims[scheduler].in_hand > own) continue;
    const std::size_t loan = excess(claims[scheduler].needed, rooms[scheduler]);
    if (lent + loan > kSharedBytes) return rooms;  // smaller ones must not keep overtaking it
    rooms[scheduler] += loan;
    lent += loan;
  }
  for (const std::size_t scheduler : line) rooms[scheduler] += excess(kSharedBytes / 2, lent) / line.size();
  return rooms;
}

}  // namespace outbox::engine
