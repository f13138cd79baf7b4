// Questions about the database's set-up, for `outbox check`. They only read.
#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

struct Server {
  std::string database;
  std::string login;
  std::string version;
  bool read_only = false;
  bool fsync = true;
};

// Needs no schema.
Server describe_server(Connection& connection);

// The cluster's other databases that hold an outbox. Needs no right to connect to them.
std::vector<std::string> other_outboxes(Connection& connection);

// What publish() would change, as a phrase for each destination.
std::vector<std::string> unpublished_changes(Connection& connection, const Json& destinations);

// {"key", "id", "reference", "payload", "addresses"} of the destination's latest sent action that still has
// its payload; null if there is none. Needs the dispatcher's or the owner's login.
Json latest_sent(Connection& connection, const std::string& destination);

}  // namespace outbox::store
