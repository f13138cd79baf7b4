// What reached a receiver, counted by key and never deduplicated; and a latch that keeps a receiver waiting.
// Both are thread-safe.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "support/eventually.h"

namespace outbox::test {

class Arrivals {
 public:
  // Returns how many have now come under that key.
  int add(const std::string& key, const std::string& content = "") {
    const std::lock_guard lock(mutex_);
    order_.push_back(key);
    contents_[key].push_back(content);
    return static_cast<int>(contents_[key].size());
  }

  std::vector<std::string> contents(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = contents_.find(key);
    return found == contents_.end() ? std::vector<std::string>() : found->second;
  }

  int count(const std::string& key) const { return static_cast<int>(contents(key).size()); }

  std::vector<std::string> order() const {
    const std::lock_guard lock(mutex_);
    return order_;
  }

  [[nodiscard]] bool wait_for(const std::string& key) const {
    return eventually([&] { return count(key) > 0; });
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<std::string>> contents_;
  std::vector<std::string> order_;
};

class Latch {
 public:
  void open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  // Bounded, so that a failed test still ends.
  void wait() {
    std::unique_lock lock(mutex_);
    opened_.wait_for(lock, kPatience, [&] { return open_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

}  // namespace outbox::test
