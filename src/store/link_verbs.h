// What the holder of a digest's link may read and decide, for a login with outbox_web.
//
// `place` says which of the link's actions is meant. An unknown or expired link, or place, is OB002.
#pragma once

#include <string>

#include "store/connection.h"

namespace outbox::store {

// {"now", "expires_at", "actions": outlines with their "place", "more": how many are left out}.
Json link_list(Connection& database, const std::string& secret);

// {"now", "kind", "action": its outline and "payload", "verbs": those that the link offers}.
Json link_show(Connection& database, const std::string& secret, int place);

struct LinkDecision {
  std::string verb;
  std::string etag;
  std::string note;  // empty for none
};

// Returns the receipt.
Json link_decide(Connection& database, const std::string& secret, int place, const LinkDecision& decision);

}  // namespace outbox::store
