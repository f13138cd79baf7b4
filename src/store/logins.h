// Database logins for agents, reviewers and Outbox's own processes.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "store/connection.h"

namespace outbox::store {

// In the database each has the prefix "outbox_".
inline constexpr std::array<std::string_view, 5> kRoles{"agent", "reviewer", "dispatcher", "web", "bounces"};

struct Login {
  std::string name;
  std::string url;
  // Why `url` doesn't work from here; empty if it does. It may still work from where the server expects it.
  std::string problem;
};

// Creates a login with one of kRoles and a random password, and tries its URL. The server sees only a SCRAM
// verifier, so the password can't reach its log; only Neon insists on the password itself. `admin_url` is the
// URL of `connection`: the result has its server and TLS settings, and none of its credentials. In place of a
// socket that takes no passwords it names localhost. A name that is taken is an Error.
Login create_login(Connection& connection, const std::string& admin_url, const std::string& name,
                   const std::string& role);

// Lets an existing login connect to this database, if that isn't open to all.
void allow_connect(Connection& connection, const std::string& name);

// Whether both lead to one database of one server. A copy of it is another. `other` may go through a pooler.
bool is_same_database(Connection& connection, Connection& other);

}  // namespace outbox::store
