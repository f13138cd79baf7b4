// How each service reaches the database.
#pragma once

#include <span>
#include <string>

#include "core/sender.h"
#include "setup/database.h"
#include "setup/systemd.h"

namespace outbox::setup {

// The name of the secret that holds the dispatcher's URL, if that has a password.
inline constexpr const char* kUrlSecret = "database-url";
inline constexpr const char* kUrlSetting = R"({ credential = "database-url" })";

// The URL that the service would use at its next start: its variable's, or else the config's.
std::string service_url(const Service& service, std::span<const SenderKind> kinds);

// Connects with that URL, as the service's user. Throws unless the login has the service's role, or owns the
// schema.
store::Connection connect_as(const Service& service, std::span<const SenderKind> kinds);

// Why the service can't work with `database`; empty if it can.
std::string access_problem(const Service& service, Database& database, std::span<const SenderKind> kinds);

// Gives the service a login of its own, and stores its URL where only that service and root can read it. On a
// local database there is no password, and nothing is stored if the service's URL is already right.
void give_access(const Service& service, Database& database, std::span<const SenderKind> kinds);

// The same for root's own commands. On a local database root becomes a superuser, which it could always be by
// way of the user postgres. Elsewhere it becomes a reviewer.
bool root_has_access(Database& database);
void give_root_access(Database& database);

}  // namespace outbox::setup
