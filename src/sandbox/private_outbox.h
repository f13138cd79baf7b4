// What `dev` and `drill` share: an outbox in a private PostgreSQL, and the environment of their children.
#pragma once

#include <string>

#include "os/process.h"
#include "sandbox/postgres.h"
#include "store/connection.h"

namespace outbox::sandbox {

inline constexpr const char* kPrivateDatabase = "outbox";

// Makes and migrates the database, with the logins "dispatcher", "agent" and "web". Returns a connection of
// its owner, "developer". Harmless to repeat, so a start that was cut short is finished by the next.
store::Connection prepare_database(const Postgres& postgres);

// A whole environment for a child `outbox`: it names the database, and holds no secret or proxy of ours.
os::Environment bare_environment(const std::string& database_url);

}  // namespace outbox::sandbox
