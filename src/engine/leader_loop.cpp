#include "engine/leader_loop.h"

#include <algorithm>
#include <utility>

#include "engine/digest_links.h"
#include "os/log.h"
#include "os/memory.h"
#include "store/maintenance.h"

namespace outbox::engine {
namespace {

// Ticks come quickly while they find work, and ever more slowly when they don't. NOTIFY costs agents a global
// lock, so they are asked for it only once the gap reaches kIdleTickGap.
constexpr Duration kShortestTickGap = 2ms;
constexpr Duration kIdleTickGap = 8ms;
constexpr Duration kLongestTickGap = 250ms;

// A sweep is a tick that searches the queue from its start, not from a cursor. Sweeps may take a twentieth of
// the time. Quick ones aren't limited, so usually every tick is a sweep.
constexpr int kTimePerSweepTime = 20;
constexpr Duration kQuickSweep = 2ms;
constexpr Duration kLongestSweepGap = 10s;

constexpr Duration kJobGap = 1s;
constexpr Duration kJobGapWhenBehind = 50ms;
constexpr Duration kJobGapAfterError = 1min;
constexpr Duration kLongestWaitForLog = 5s;
// While actions are being sent, the chain gets at most this share of the time to catch up.
constexpr int kTimePerChainingTime = 60;

// Of payload text, read since free memory was last given back.
constexpr std::size_t kBytesWorthReleasing = std::size_t{4} << 20U;

}  // namespace

void notify_schedulers(const CommitResult& result, Schedulers& schedulers) {
  for (const Finished& finished : result.done) {
    if (const auto scheduler = schedulers.find(finished.destination); scheduler != schedulers.end())
      scheduler->second.finish(finished);
  }
}

bool LeaderLoop::advance(bool take_new_work) {
  try {
    const ClockWatch::State state = clock_.keep(connection_, lease_);
    if (state == ClockWatch::State::deposed) return false;
    if (state == ClockWatch::State::ready) return work(take_new_work);
    notify_schedulers(committer_.commit_pending(connection_, std::nullopt),
                      schedulers_);  // records, and passes nothing
  } catch (const store::OffTime&) {
    clock_.suspect();
  }
  next_tick_ = {};
  return true;
}

bool LeaderLoop::work(bool take_new_work) {
  const CommitResult result = committer_.commit_pending(connection_, lease_);
  notify_schedulers(result, schedulers_);
  if (!result.active) return false;
  publish_health();
  for (const Finished& finished : result.done) {
    if (!finished.report || finished.report->step.next != Next::retrying) continue;
    next_tick_ = std::min(next_tick_, os::BootClock::now() + finished.report->step.delay);
  }

  if (connection_.take_notifications()) next_tick_ = {};
  if ((result.woke || os::BootClock::now() >= next_tick_) && !tick()) return false;
  // A scheduler that has learnt the size of its next payload can now borrow for it.
  if (take_new_work && read_due()) read_due();
  run_maintenance();
  chain_log();
  // A notification that came with a statement's answer won't make the socket readable.
  if (connection_.take_notifications()) next_tick_ = {};
  return true;
}

Duration LeaderLoop::time_to_next_tick() const {
  return std::chrono::ceil<Duration>(next_tick_ - os::BootClock::now());
}

bool LeaderLoop::tick() {
  if (tick_gap_ >= kIdleTickGap && !idle_) idle_ = store::set_idle(connection_, true);
  const std::int64_t last_beat = lease_.beat;
  const store::Micros asked = store::uptime();
  const bool sweep = os::BootClock::now() >= next_sweep_;
  std::optional<store::Tick> found = store::scheduler_tick(connection_, lease_, sweep ? Json() : cursor_);
  if (!found) return false;
  clock_.confirm(asked);
  if (lease_.beat != last_beat) journal_.mark(lease_.beat);
  cursor_ = std::move(found->cursor);
  if (sweep) {
    // Sweeps are spaced out only after two slow ones in a row.
    const auto cost = std::chrono::floor<Duration>(
        std::min(std::exchange(last_scan_time_, found->scan_time), found->scan_time));
    if (cost >= kQuickSweep)
      next_sweep_ = os::BootClock::now() + std::min(cost * kTimePerSweepTime, kLongestSweepGap);
  }
  for (auto& [name, scheduler] : schedulers_) {
    if (sweep) scheduler.set_cursors(std::move(found->ready[name]));
    scheduler.look_again();
  }

  // The gap shrinks by steps, since one action after a long idle time is no sign of more to come.
  tick_gap_ = std::clamp(found->busy ? tick_gap_ / 8 : tick_gap_ * 2, kShortestTickGap, kLongestTickGap);
  if (idle_ && tick_gap_ == kShortestTickGap) idle_ = store::set_idle(connection_, false);
  next_tick_ = os::BootClock::now() + tick_gap_;
  return true;
}

// Sending doesn't depend on these, so a job's error only postpones that job.
void LeaderLoop::run_maintenance() {
  for (std::size_t job = 0; job < next_jobs_.size(); ++job) {
    const std::string_view name = store::kMaintenanceJobs.at(job);
    if (os::BootClock::now() < next_jobs_.at(job)) continue;
    // A digest that is written halfway through the log would tell of half a flood. But windows run meanwhile.
    if (name == "digests" && log_behind_since_ &&
        os::BootClock::now() < *log_behind_since_ + kLongestWaitForLog)
      continue;
    Duration gap = kJobGapAfterError;
    try {
      gap = store::run_maintenance(connection_, name, lease_.epoch, notify_, lease_.clock) ? kJobGapWhenBehind
                                                                                           : kJobGap;
    } catch (const store::SqlError& refusal) {
      log::error("the background job \"{}\" is held up for a minute: {}", name, refusal.what());
    }
    if (name == "counters" && gap != kJobGapWhenBehind) log_behind_since_.reset();
    if (name == "counters" && gap == kJobGapWhenBehind && !log_behind_since_)
      log_behind_since_ = os::BootClock::now();
    next_jobs_.at(job) = os::BootClock::now() + gap;
    next_tick_ = std::min(next_tick_, next_jobs_.at(job));
  }
  if (os::BootClock::now() < next_upkeep_) return;
  next_upkeep_ = os::BootClock::now() + kJobGap;
  release_memory();
  warn_of_shortage();
  MailboxWatch::Mailboxes mailboxes;
  for (const auto& [name, scheduler] : schedulers_) {
    if (scheduler.retired()) continue;
    lookup_watch_.poll(connection_, scheduler.destination(), lease_.clock);
    if (scheduler.destination().bounces) mailboxes.emplace(name, scheduler.destination().bounces);
  }
  mailbox_watch_.poll(connection_, lease_.epoch, mailboxes);
}

void LeaderLoop::chain_log() {
  const os::Instant began = os::BootClock::now();
  if (began < next_chaining_) return;
  Duration gap = kJobGap;
  try {
    if (chainer_.advance()) {
      const auto cost = std::chrono::ceil<Duration>(os::BootClock::now() - began);
      const bool sending =
          std::ranges::any_of(schedulers_, [](auto& scheduler) { return !scheduler.second.idle(); });
      gap = sending ? std::min(cost * kTimePerChainingTime, kJobGap) : kJobGapWhenBehind;
    }
  } catch (const store::ConnectionError&) {
    throw;
  } catch (const Error& error) {
    log::error("chaining the log is held up for a minute: {}", error.what());
    gap = kJobGapAfterError;
  }
  next_chaining_ = os::BootClock::now() + gap;
  next_tick_ = std::min(next_tick_, next_chaining_);
}

void LeaderLoop::warn_of_shortage() {
  if (os::BootClock::now() < next_shortage_warning_ || shortages_ == os::shortages()) return;
  shortages_ = os::shortages();
  next_shortage_warning_ = os::BootClock::now() + 1min;
  log::warning("the process is short of files, threads or memory, so actions wait: raise its limits");
}

void LeaderLoop::release_memory() {
  if (bytes_read_ < kBytesWorthReleasing) return;
  if (std::ranges::any_of(schedulers_, [](auto& scheduler) {
        return scheduler.second.payload_demand().in_hand > kBytesWorthReleasing;
      }))
    return;
  os::release_free_memory();
  bytes_read_ = 0;
}

// Returns whether a payload didn't fit.
bool LeaderLoop::read_due() {
  std::vector<PayloadDemand> demands;
  demands.reserve(schedulers_.size());
  for (auto& [name, scheduler] : schedulers_) demands.push_back(scheduler.payload_demand());
  const std::vector<std::size_t> rooms = share_bytes(demands, payload_bytes_);

  auto room = rooms.begin();
  bool cut_short = false;
  for (auto& [name, scheduler] : schedulers_) {
    auto want = scheduler.want(*room++);
    if (!want) continue;
    if (scheduler.has_rate()) {
      const store::Allowance allowance = store::read_allowance(connection_, *want, scheduler.in_hand());
      want->room = allowance.room;
      if (allowance.wait)
        next_tick_ = std::min(next_tick_, os::BootClock::now() + std::max(*allowance.wait, kShortestTickGap));
    }
    std::vector<store::DueAction> due;
    try {
      due = read_next(scheduler, *want);
    } catch (const std::bad_alloc&) {
      os::note_if_shortage(ENOMEM);  // the next tick reads again
    }
    for (store::DueAction& one : due) {
      fill_links(connection_, one);
      cut_short |= one.payload.empty();
      bytes_read_ += one.payload.size();
    }
    add_test_case(scheduler.destination(), due);
    scheduler.start(*want, std::move(due));
  }
  return cut_short;
}

// An action that has been refused in this outage is tried again only if no other is due.
std::vector<store::DueAction> LeaderLoop::read_next(const DestinationScheduler& scheduler,
                                                    const store::Want& want) {
  const auto read_all_but = [&](std::vector<store::ActionId> left_out) {
    std::ranges::copy(scheduler.busy(), std::back_inserter(left_out));
    return store::read_due(connection_, want, scheduler.cursors(), left_out, lease_.clock);
  };
  const std::vector<store::ActionId> refused = scheduler.health().refused();
  std::vector<store::DueAction> due = read_all_but(refused);
  return due.empty() && !refused.empty() ? read_all_but({}) : std::move(due);
}

// If a lookup's "no" could end the doubt of any of these, gives them a sent action to test the lookup with.
void LeaderLoop::add_test_case(const Destination& destination, std::vector<store::DueAction>& due) {
  const auto needs_one = [&](const store::DueAction& one) {
    const History& history = one.action.history;
    return history.doubt && !history.lookup_wrong && has_settled(history, destination);
  };
  if (!destination.lookup || std::ranges::none_of(due, needs_one)) return;
  auto sent = store::latest_settled(connection_, destination, lease_.clock);
  if (!sent) return;
  const auto shared = std::make_shared<const store::SentAction>(std::move(*sent));
  for (store::DueAction& one : due) one.test_case = shared;
}

void LeaderLoop::publish_health() {
  for (const auto& [name, scheduler] : schedulers_) {
    std::uint64_t& published = published_health_[name];
    if (published == scheduler.health().version()) continue;
    store::mark_destination(connection_, lease_.epoch, name, scheduler.health().outage());
    published = scheduler.health().version();
  }
}

}  // namespace outbox::engine
