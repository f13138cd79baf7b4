// What a migration needs before it can load anything: the roles, the two schemas, and one owner for all.
#pragma once

#include <string>
#include <vector>

#include "store/connection.h"

namespace outbox::store {

// Creates those of the cluster's roles that are missing, and returns their names. Not in a transaction.
std::vector<std::string> create_roles(Connection& connection);

// Creates whichever of the two schemas is missing.
void create_schemas(Connection& connection);

// Whether this login is a member of the role that owns the schema `outbox`.
bool is_schema_owner(Connection& connection);

// Gives that role whatever of Outbox's another owns, and returns the names. Then takes that role until the
// transaction ends: whoever migrates, the functions must run with their owner's rights, never with a
// superuser's. Throws if this login may not.
std::vector<std::string> become_schema_owner(Connection& connection);

}  // namespace outbox::store
