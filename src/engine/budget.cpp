#include "engine/budget.h"

#include <algorithm>

#include "engine/tool_call.h"

namespace outbox::engine {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

constexpr std::size_t kReservedFiles = 64;
constexpr std::size_t kReservedTasks = 16;
constexpr std::size_t kReservedBytes = 32 * kMebibyte;

// The most that one call needs. A command sets both figures: its pipes and input, and two threads and two
// processes. A connection needs fewer, even with a name lookup, and keeps three descriptors between calls.
constexpr std::size_t kFilesPerCall = 10;
constexpr std::size_t kTasksPerCall = 4;
constexpr std::size_t kBytesPerCall = kMebibyte;
constexpr std::size_t kFilesPerProbe = 3;

// A payload is held as text, and again as the call that is made of it, with room to spare.
constexpr std::size_t kCopiesOfPayload = 4;
// With less, the largest payload could never be read.
constexpr std::size_t kLeastPayloadBytes = 29 * kMebibyte;

std::size_t excess(std::size_t amount, std::size_t limit) {
  return amount - std::min(amount, limit);
}

bool fits(const Budget& budget, const std::vector<Destination>& destinations, int level) {
  std::size_t calls = 0;
  std::size_t files = 0;
  for (const Destination& destination : destinations) {
    // A lookup is also tested now and then, on a thread of its own.
    std::size_t own = std::min(destination.concurrency, level) + (destination.lookup ? 1 : 0);
    // So do the reads of a destination with tools, and its list.
    if (has_tools(destination)) own += kMostReadsAtOnce + 1;
    const std::size_t probes = (destination.lookup ? 1 : 0) + (destination.only_if ? 1 : 0);
    calls += own;
    files += own * (kFilesPerCall + probes * kFilesPerProbe);
  }
  return files <= budget.files && calls * kTasksPerCall <= budget.tasks &&
         calls * kBytesPerCall <= budget.call_bytes;
}

}  // namespace

Budget::Budget(const os::Limits& limits)
    : files(excess(limits.files, kReservedFiles)),
      tasks(excess(limits.tasks, kReservedTasks)),
      call_bytes(excess(limits.memory, kReservedBytes) / 3),
      payload_bytes(std::clamp(call_bytes * 2 / kCopiesOfPayload, kLeastPayloadBytes, kMostPayloadBytes)) {}

std::vector<int> share_calls(const Budget& budget, const std::vector<Destination>& destinations) {
  int level = 1;
  for (const Destination& destination : destinations) level = std::max(level, destination.concurrency);
  while (level > 1 && !fits(budget, destinations, level)) --level;
  std::vector<int> calls;
  calls.reserve(destinations.size());
  for (const Destination& destination : destinations)
    calls.push_back(std::min(destination.concurrency, level));
  return calls;
}

std::vector<std::size_t> share_bytes(const std::vector<PayloadDemand>& demands, std::size_t total) {
  const std::size_t shared = total / 29 * 25;  // at most, four of the largest payloads
  const std::size_t own = (total - shared) / std::max<std::size_t>(demands.size(), 1);
  std::size_t lent = 0;
  std::vector<std::size_t> rooms;
  std::vector<std::size_t> line;
  for (const PayloadDemand& demand : demands) {
    lent += excess(demand.in_hand, own);
    if (demand.needed > 0) line.push_back(rooms.size());
    rooms.push_back(excess(own, demand.in_hand));
  }
  std::ranges::sort(line, {}, [&](std::size_t scheduler) { return demands[scheduler].since; });

  for (const std::size_t scheduler : line) {
    if (demands[scheduler].in_hand > own) continue;
    const std::size_t loan = excess(demands[scheduler].needed, rooms[scheduler]);
    if (lent + loan > shared) return rooms;  // smaller ones must not keep overtaking it
    rooms[scheduler] += loan;
    lent += loan;
  }
  for (const std::size_t scheduler : line) rooms[scheduler] += excess(shared / 2, lent) / line.size();
  return rooms;
}

}  // namespace outbox::engine
