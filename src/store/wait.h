// Asking whether there is news of an action: it has ended, or was sent back. No call here blocks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/actions.h"

namespace outbox::store {

// What a caller asks to wait for.
struct Wait {
  std::string key;  // as the receipt gives it
  Duration timeout;
};

// The receipt, with "news". An unknown key is OB002. `secret` is as for call_by_name().
Json poll(Connection& database, const std::string& key, const OptionalText& secret = std::nullopt);

// For a login with outbox_web. Of [{"id", "secret", "key"}], the ids for which poll() has news or a refusal.
std::vector<std::int64_t> poll_many(Connection& database, const Json& waits);

}  // namespace outbox::store
