// Streaming replicas of a private PostgreSQL.
#pragma once

#include <string>

#include "sandbox/postgres.h"

namespace outbox::test {

// Fills `folder` and returns it. A Postgres started there is a replica of `primary`, and has its passwords.
std::string base_backup(const sandbox::Postgres& primary, const std::string& folder);

}  // namespace outbox::test
