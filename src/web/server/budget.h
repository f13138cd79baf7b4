// Bounds the memory that large bodies take on their way in and out. No caller gets more than half of it, and
// small bodies cost nothing, so ordinary requests always go through. For one thread.
#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace outbox::web {

inline constexpr std::size_t kSmallBodyBytes = std::size_t{64} << 10U;

class Budget {
 public:
  static constexpr std::size_t kBytes = std::size_t{128} << 20U;

  // One body's part of the budget, released on destruction.
  class Share {
   public:
    Share(Budget& budget, std::string caller) : budget_(budget), caller_(std::move(caller)) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { resize(0); }

    // False, and no change, if there is no room. A body that has the budget to itself always fits.
    bool resize(std::size_t bytes);

   private:
    Budget& budget_;
    std::string caller_;
    std::size_t bytes_ = 0;
  };

 private:
  std::size_t total_ = 0;
  std::map<std::string, std::size_t> by_caller_;
};

}  // namespace outbox::web
