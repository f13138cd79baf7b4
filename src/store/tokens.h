// Tokens for the HTTP API, and browsers' sessions. The database keeps only their hashes.
//
// The first three calls are for the schema's owner, the others for a login with outbox_web. A secret that
// is unknown, revoked or expired is a SqlError with SQLSTATE 28000.
#pragma once

#include <string>

#include "store/connection.h"

namespace outbox::store {

// Returns the token, this once. `role` is "agent" or "reviewer". A name has one token at a time.
std::string create_token(Connection& database, const std::string& name, const std::string& role);
// [{"name", "role", "created_at", "sessions"}].
Json list_tokens(Connection& database);
// Ends its sessions too. An unknown name is OB002.
void revoke_token(Connection& database, const std::string& name);

// Call it inside Connection::transaction(), whose rest then has the name and only the rights of the secret's
// owner. `secret` is a token or a session. Returns {"name", "role"}.
Json act_as(Connection& database, const std::string& secret);

// Returns the secret of a session that lasts seven days.
std::string open_session(Connection& database, const std::string& token);
// Harmless if there is no such session.
void close_session(Connection& database, const std::string& secret);

}  // namespace outbox::store
