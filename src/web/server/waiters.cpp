#include "web/server/waiters.h"

#include <poll.h>

#include <algorithm>

#include "store/wait.h"
#include "web/server/http.h"

namespace outbox::web {
namespace {

constexpr Duration kShortestPollGap = 100ms;
constexpr Duration kLongestPollGap = 2s;

}  // namespace

bool Waiters::add(Waiter waiter) {
  if (waiters_.size() >= most_) return false;
  std::size_t& own = by_caller_[waiter.caller];
  if (own >= most_ * 3 / 4) return false;
  ++own;
  waiters_.emplace(++last_id_, std::move(waiter));
  return true;
}

void Waiters::run() {
  const os::Instant now = os::BootClock::now();
  if (!active() || now < next_tick_) return;
  next_tick_ = now + kTick;
  if (poll_.valid() && poll_.wait_for(0s) == std::future_status::ready) end_poll();
  wake_overdue_and_gone();
  if (!poll_.valid() && !waiters_.empty() && now >= next_poll_) begin_poll();
}

void Waiters::wake_all() {
  while (!waiters_.empty()) wake(waiters_.begin()->first, true);
}

void Waiters::wake(std::int64_t id, bool for_good) {
  const auto node = waiters_.extract(id);
  if (node.empty()) return;  // it left during the poll
  const Waiter& waiter = node.mapped();
  if (--by_caller_[waiter.caller] == 0) by_caller_.erase(waiter.caller);
  waiter.wake(for_good);
}

// The HTTP library doesn't watch the socket of a request that it has suspended.
void Waiters::wake_overdue_and_gone() {
  std::vector<pollfd> sockets;
  sockets.reserve(waiters_.size());
  for (const auto& [id, waiter] : waiters_) sockets.push_back({.fd = waiter.socket, .events = POLLRDHUP});
  poll(sockets.data(), sockets.size(), 0);
  const os::Instant now = os::BootClock::now();
  Ids over;
  auto socket = sockets.begin();
  for (const auto& [id, waiter] : waiters_) {
    if ((socket++)->revents != 0 || now >= waiter.deadline) over.push_back(id);
  }
  for (const std::int64_t id : over) wake(id, true);
}

void Waiters::begin_poll() {
  Json waits = Json::array();
  for (const auto& [id, waiter] : waiters_) {
    waits.push_back(Json::object({{"id", id}, {"secret", waiter.secret}, {"key", waiter.key}}));
  }
  const auto result = std::make_shared<std::promise<Ids>>();
  poll_ = result->get_future();
  poll_began_ = os::BootClock::now();
  const auto ask = [result, waits = std::move(waits)](WorkerConnection& connection) {
    try {
      Ids over;
      connection.as_server([&](store::Connection& database) {
        over = store::poll_many(database, waits);
        return Json();
      });
      result->set_value(std::move(over));
    } catch (...) {
      result->set_exception(std::current_exception());
    }
  };
  workers_.submit({.turn = {Lane::waits, ""}, .run = ask, .give_up = [result] { result->set_value({}); }});
}

void Waiters::end_poll() {
  const os::Instant now = os::BootClock::now();
  // However many wait, polls take about a fifth of one connection's time.
  const auto took = std::chrono::duration_cast<Duration>(now - poll_began_);
  next_poll_ = now + std::clamp(4 * (took - kTick), kShortestPollGap, kLongestPollGap);
  try {
    for (const std::int64_t id : poll_.get()) wake(id, false);
  } catch (const std::exception& error) {
    // They wait on through an outage. Anything unexpected goes to the log.
    problem_from(error);
    next_poll_ = now + kLongestPollGap;
  }
}

}  // namespace outbox::web
