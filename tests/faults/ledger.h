// What agents and reviewers were told, and what the receivers saw: the truth, kept outside the database.
// Actions are numbered from 0. Thread-safe.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "conduct.h"
#include "plan.h"

namespace outbox::faults {

// The machine's, which no fault steps.
using WallClock = std::chrono::system_clock;

struct Call {
  WallClock::time_point at;
  Conduct conduct = Conduct::answer;
};

struct Effect {
  WallClock::time_point at;
  int version = 0;  // of the payload: 1 as enqueued, 2 as edited
};

struct Entry {
  // Taken before the first request, so never later than the commit.
  std::optional<WallClock::time_point> enqueued_at;
  std::optional<WallClock::time_point> approval_asked_at;
  std::optional<WallClock::time_point> declared_sent_at;
  // The verb reported success.
  bool approved = false;
  bool cancelled = false;
  bool edited = false;
  bool held = false;     // and no approver has seen that hold
  bool stopped = false;  // it still waited when a bulk cancel began
  // Set for an action whose cancel was undone after this lookalike of it had been approved.
  std::optional<int> twin;
  bool lookalike = false;  // and nobody has approved it

  bool doubted = false;     // was left for a person, and not by a promotion
  bool struck_off = false;  // cancelled after a promotion, because it had arrived
  bool shown_unfinished = false;
  bool missing_when_doubted = false;
  // A scene's choice, in place of the plan's.
  std::optional<Conduct> next_conduct;
  std::vector<Call> calls;
  std::vector<Effect> effects;

  int count(Conduct conduct) const {
    return static_cast<int>(
        std::count_if(calls.begin(), calls.end(), [&](const Call& call) { return call.conduct == conduct; }));
  }
  bool reply_spoilt() const {
    return std::any_of(calls.begin(), calls.end(),
                       [](const Call& call) { return spoils_reply(call.conduct); });
  }
};

inline std::string key_of(int action) {
  return "act-" + std::to_string(action);
}

inline int action_of(const std::string& key) {
  return std::stoi(key.substr(key.find('-') + 1));
}

class Ledger {
 public:
  explicit Ledger(const Plan& plan) : traffic_(plan.actions), entries_(plan.all_actions()) {}

  template <typename Change>
  auto update(int action, const Change& change) {
    const std::lock_guard lock(mutex_);
    return change(entries_.at(action));
  }

  // Sets one of an entry's times to now, unless it is set.
  void stamp(int action, std::optional<WallClock::time_point> Entry::*time) {
    update(action, [&](Entry& entry) { entry.*time = (entry.*time).value_or(WallClock::now()); });
  }

  Entry read(int action) const {
    const std::lock_guard lock(mutex_);
    return entries_.at(action);
  }

  void add_effect(int action, int version) {
    update(action, [&](Entry& entry) {
      entry.effects.push_back({WallClock::now(), version});
      if (action >= traffic_) return;
      furthest_ = std::max<int>(furthest_, action);
      ++effects_;
    });
  }

  // Once before the step, and once after.
  void note_clock_step() {
    const std::lock_guard lock(mutex_);
    clock_steps_.push_back(WallClock::now());
  }

  bool clock_stepped(WallClock::time_point from, WallClock::time_point to) const {
    const std::lock_guard lock(mutex_);
    return std::any_of(clock_steps_.begin(), clock_steps_.end(),
                       [&](auto at) { return from <= at && at <= to; });
  }

  // These two leave out the scenes' actions.
  int effects() const { return effects_; }
  // The highest action that has arrived.
  int furthest() const { return furthest_; }

 private:
  const int traffic_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::vector<WallClock::time_point> clock_steps_;
  std::atomic<int> effects_ = 0;
  std::atomic<int> furthest_ = -1;
};

}  // namespace outbox::faults
