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

namespace outbox::faults {

// The database's clock too, since it runs on this machine.
using WallClock = std::chrono::system_clock;

struct Effect {
  WallClock::time_point at;
  int version = 0;  // of the payload: 1 as enqueued, 2 as edited
};

struct Entry {
  // Taken before the first request, so never later than the commit.
  std::optional<WallClock::time_point> enqueued_at;
  std::optional<WallClock::time_point> approval_asked_at;
  // The verb reported success.
  bool approved = false;
  bool cancelled = false;
  bool edited = false;

  bool doubted = false;     // was left for a person, and not by a promotion
  bool struck_off = false;  // cancelled after a promotion, because it had arrived
  bool reply_spoilt = false;
  bool missing_when_doubted = false;
  int requests = 0;
  std::vector<Effect> effects;
};

inline std::string key_of(int action) {
  return "act-" + std::to_string(action);
}

inline int action_of(const std::string& key) {
  return std::stoi(key.substr(key.find('-') + 1));
}

class Ledger {
 public:
  explicit Ledger(int actions) : entries_(actions) {}

  template <typename Change>
  auto update(int action, const Change& change) {
    const std::lock_guard lock(mutex_);
    return change(entries_.at(action));
  }

  Entry read(int action) const {
    const std::lock_guard lock(mutex_);
    return entries_.at(action);
  }

  void add_effect(int action, int version) {
    update(action, [&](Entry& entry) {
      entry.effects.push_back({WallClock::now(), version});
      furthest_ = std::max<int>(furthest_, action);
    });
    ++effects_;
  }

  int effects() const { return effects_; }
  // The highest action that has arrived.
  int furthest() const { return furthest_; }

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::atomic<int> effects_ = 0;
  std::atomic<int> furthest_ = -1;
};

}  // namespace outbox::faults
