#include "web/server/workers.h"

namespace outbox::web {
namespace {

// Thousands of waits may end at once, and their clients are patient.
Duration longest_queueing(Lane lane) {
  return lane == Lane::waits ? 30s : 10s;
}

}  // namespace

Workers::Workers(const std::string& database_url) {
  for (std::size_t count = 0; count < kCount; ++count) {
    Worker& worker = workers_.emplace_back(database_url);
    worker.thread = std::thread([this, &worker] { serve(worker); });
  }
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  for (Worker& worker : workers_) worker.wake.notify_one();
  for (Worker& worker : workers_) worker.thread.join();
}

void Workers::submit(Job job) {
  std::unique_lock lock(mutex_);
  waiting_.push_back({std::move(job), os::BootClock::now()});
  if (idle_.empty()) return;
  Worker* worker = idle_.back();
  idle_.pop_back();
  lock.unlock();
  worker->wake.notify_one();
}

void Workers::check_timeouts() {
  for (Worker& worker : workers_) worker.connection.cut_if_hung();
  std::list<Waiting> late;
  {
    const std::lock_guard lock(mutex_);
    const os::Instant now = os::BootClock::now();
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto each = next++;
      if (now - each->since > longest_queueing(each->job.turn.lane)) late.splice(late.end(), waiting_, each);
    }
  }
  for (const Waiting& waiting : late) waiting.job.give_up();
}

std::list<Workers::Waiting>::iterator Workers::next_fair_job() {
  auto best = waiting_.end();
  std::size_t fewest = kCount;
  for (auto each = waiting_.begin(); each != waiting_.end() && fewest > 0; ++each) {
    const auto lane = static_cast<std::size_t>(each->job.turn.lane);
    if (running_in_lane_[lane] == kInLane[lane]) continue;
    const auto found = running_.find(each->job.turn);
    const std::size_t count = found == running_.end() ? 0 : found->second;
    if (count >= fewest || count >= kInLane[lane] / 2) continue;
    best = each;
    fewest = count;
  }
  return best;
}

void Workers::serve(Worker& worker) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto next = next_fair_job();
    if (next == waiting_.end()) {
      idle_.push_back(&worker);
      worker.wake.wait(lock);
      std::erase(idle_, &worker);
      continue;
    }
    const Job job = std::move(next->job);
    waiting_.erase(next);
    std::size_t& in_lane = running_in_lane_[static_cast<std::size_t>(job.turn.lane)];
    ++in_lane;
    ++running_[job.turn];
    lock.unlock();
    job.run(worker.connection);
    lock.lock();
    --in_lane;
    if (--running_[job.turn] == 0) running_.erase(job.turn);
  }
}

}  // namespace outbox::web
