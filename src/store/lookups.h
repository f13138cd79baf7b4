// Typed calls of the SQL that deals with lookups that are wrong (src/sql/dispatch/lookups.sql). They need
// the dispatcher's or the owner's login.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/action.h"
#include "core/destination.h"
#include "store/clock.h"
#include "store/connection.h"

namespace outbox::store {

// An action that arrived, which its destination's lookup ought to find.
struct SentAction {
  Action action;
  std::string reference;  // empty if it is the provider key
};

// A lookup's no about such an action.
struct Denial {
  std::string key;
  std::string settings_hash;  // of that lookup
};

// The latest, however young it is and wherever it went.
std::optional<SentAction> latest_sent(Connection& connection, const std::string& destination);
// The latest about which a no would prove the destination's lookup wrong. Throws OffTime, since a step of the
// clock makes a young action seem old.
std::optional<SentAction> latest_settled(Connection& connection, const Destination& destination,
                                         const ExpectedClock& clock);

// What a person is told, or empty unless the lookup is on record as wrong.
std::string lookup_wrong(Connection& connection, const std::string& destination);

void distrust_lookup(Connection& connection, const std::string& destination, const Denial& denial);
// Trusts each lookup again, but for those that `unchanged` has with the same settings: {destination: hash}.
void trust_lookups(Connection& connection, std::int64_t epoch, const Json& unchanged);

}  // namespace outbox::store
