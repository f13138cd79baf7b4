#include "web/server/budget.h"

#include <algorithm>

namespace outbox::web {

bool Budget::Share::resize(std::size_t bytes) {
  bytes = bytes <= kSmallBodyBytes ? 0 : std::min(bytes, kBytes / 2);
  if (bytes == bytes_) return true;
  std::size_t& own = budget_.by_caller_[caller_];
  const bool fits = own - bytes_ + bytes <= kBytes / 2 && budget_.total_ - bytes_ + bytes <= kBytes;
  if (fits) {
    own = own - bytes_ + bytes;
    budget_.total_ = budget_.total_ - bytes_ + bytes;
    bytes_ = bytes;
  }
  if (own == 0) budget_.by_caller_.erase(caller_);
  return fits;
}

}  // namespace outbox::web
