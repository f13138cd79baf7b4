// Tells a pooler that lends a session for one transaction from whatever lends it for a whole connection.
//
// The dispatcher's lock, settings and prepared statements belong to its session. A one-to-one proxy keeps
// that session for it, and so does a pooler in session mode. Under any other pooler it can't work.
//
// The answer only spares an operator the search for the cause. Safety doesn't rest on it: the gate passes
// nothing for any session but the one that took over (is_active, in src/sql/dispatch/leadership.sql).
#pragma once

#include <string>

#include "store/connection.h"

namespace outbox::store {

// Whether `connection`, which was made from `url`, is seen to change its session or to share it. Behind a
// proxy, that takes a few more connections, one at a time, and at most a few seconds. Changes no session.
bool is_pooled(Connection& connection, const std::string& url);

// Throws Error, with the cure, if it is.
void refuse_pooler(Connection& connection, const std::string& url);

}  // namespace outbox::store
