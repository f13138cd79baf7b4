#include "web/server/owners.h"

#include "core/crypto.h"

namespace outbox::web {

std::optional<Owner> Owners::find(const std::string& secret) const {
  const std::string hash = hash_of({secret});
  const std::lock_guard lock(mutex_);
  const auto found = by_hash_.find(hash);
  return found == by_hash_.end() ? std::nullopt : std::optional(found->second);
}

void Owners::remember(const std::string& secret, const Owner& owner) {
  constexpr std::size_t kMostRemembered = 10'000;
  const std::string hash = hash_of({secret});
  const std::lock_guard lock(mutex_);
  if (by_hash_.size() >= kMostRemembered) by_hash_.clear();  // each then costs one more query
  by_hash_[hash] = owner;
}

void Owners::forget(const std::string& secret) {
  const std::string hash = hash_of({secret});
  const std::lock_guard lock(mutex_);
  by_hash_.erase(hash);
}

}  // namespace outbox::web
