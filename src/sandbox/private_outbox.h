// What `dev` and `drill` share: an outbox in a private PostgreSQL, and the environment of their children.
#pragma once

#include <string>

#include "os/process.h"
#include "sandbox/postgres.h"
#include "store/connection.h"

namespace outbox::sandbox {

inline constexpr const char* kPrivateDatabase = "outbox";

// Makes and migrates the database, with the logins "dispatcher", "agent" and "web". Returns a connection of
// its owner, "developer". It is idempotent, so the next start finishes one that was interrupted.
store::Connection prepare_database(const Postgres& postgres);

// The whole environment of a child `outbox`: the database's URL, and none of our secrets or proxy settings.
os::Environment bare_environment(const std::string& database_url);

}  // namespace outbox::sandbox
