// Questions about the database's set-up, for `outbox check`. They only read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"
#include "store/connection.h"

namespace outbox::store {

struct Server {
  std::string database;
  std::string login;
  std::string version;
  std::string encoding;
  // The login has the dispatcher's role, or as a superuser, every role.
  bool may_dispatch = false;
  bool read_only = false;
  // A commit survives a power cut: fsync is on, or the storage is Neon's, which has no use for it.
  bool durable = true;
};

// Needs no schema.
Server describe_server(Connection& connection);

// Whether the login may call the dispatcher's functions: it has that role, or the rights of their owner.
bool may_call_dispatch(Connection& connection);

// One of the facts about the server that change when its data goes back in time.
struct RestoreSign {
  std::string name;                    // as in src/sql/dispatch/server.sql
  std::optional<std::string> problem;  // why it can't be seen
};

// Needs may_call_dispatch.
std::vector<RestoreSign> restore_signs(Connection& connection);

// A transaction, prepared transaction or replication slot that keeps vacuum from removing dead rows.
struct VacuumHolder {
  std::string what;
  std::string remedy;                // a statement
  std::int64_t transactions = 0;     // that have begun since
  std::optional<Duration> open_for;  // if this login may see it
};

// The oldest five, oldest first. Any login may ask.
std::vector<VacuumHolder> vacuum_holders(Connection& connection);

// {"dispatcher", "agents"} as in outbox.status(), and whether any action is "waiting" for a dispatcher. Null
// for a login that may not know.
Json dispatcher_overview(Connection& connection);

// A phrase for each login that is an agent, by its role or by being among `agents`, and may do more.
std::vector<std::string> agents_with_more_rights(Connection& connection, const Json& agents);

// The cluster's other databases that hold an outbox. Needs no right to connect to them.
std::vector<std::string> other_outboxes(Connection& connection);

// What publish() would change, as a phrase for each destination.
std::vector<std::string> unpublished_changes(Connection& connection, const Json& destinations);

}  // namespace outbox::store
