// Typed calls of the SQL that deals with a database that went back in time (src/sql/dispatch/restore.sql).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/outcome.h"
#include "store/connection.h"

namespace outbox::store {

struct Identity {
  std::string outbox_id;
  std::string cluster_identity;  // changes with a failover or a restore
  bool restoring = false;        // it was found to have gone back in time, and that isn't yet dealt with
  std::int64_t beat = 0;
};

// A call that left, or may have, as the journal knows it.
struct JournalCall {
  std::string ticket;
  std::string key;
  std::string destination;
  std::string agent;
  std::int64_t generation = 0;
  std::int64_t number = 0;
  std::int64_t at_ms = 0;
  std::string reference;
  Outcome outcome;  // unknown, unless the journal has it
};

// Throws on a read-only replica.
Identity identify(Connection& connection);

// Treats an outbox that no dispatcher has served yet as a restored one.
void notice_new_outbox(Connection& connection);

bool has_forgotten(Connection& connection, std::span<const JournalCall> calls);
void write_back(Connection& connection, std::span<const JournalCall> calls);

// One batch. Returns why sending is paused, or nothing once no batch is left.
std::optional<std::string> quarantine(Connection& connection);

}  // namespace outbox::store
