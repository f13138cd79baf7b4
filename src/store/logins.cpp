#include "store/logins.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <memory>

#include "core/crypto.h"
#include "core/text.h"
#include "store/url.h"

namespace outbox::store {
namespace {

std::string scram_verifier(const std::string& name, const std::string& password) {
  // libpq wants a connection object, but doesn't use it when the algorithm is named. A malformed
  // connection string gives one that never touches the network.
  const std::unique_ptr<PGconn, decltype(&PQfinish)> unconnected(PQconnectStart("="), PQfinish);
  const std::unique_ptr<char, decltype(&PQfreemem)> verifier(
      PQencryptPasswordConn(unconnected.get(), password.c_str(), name.c_str(), "scram-sha-256"), PQfreemem);
  if (!verifier) throw Failed("libpq couldn't make a SCRAM verifier for the password");
  return verifier.get();
}

void check_login(const std::string& name, const std::string& role) {
  if (std::find(kRoles.begin(), kRoles.end(), role) == kRoles.end()) {
    throw BadInput("there is no role \"{}\": choose agent, reviewer, dispatcher, web or bounces",
                   printable(role));
  }
  // PostgreSQL would silently cut a longer name.
  if (name.empty() || name.size() > 63 || printable(name) != name || trim(name) != name) {
    throw BadInput(
        "a login's name must have 1 to 63 bytes, no control characters and no space at either end");
  }
}

void create_role(Connection& connection, const std::string& name, const std::string& password,
                 const std::string& role) {
  const bool is_neon = !connection.text("SELECT current_setting('neon.timeline_id', true)").empty();
  try {
    connection.script(
        fmt::format("CREATE ROLE {} LOGIN PASSWORD {} IN ROLE outbox_{}", connection.quote_name(name),
                    connection.quote(is_neon ? password : scram_verifier(name, password)), role));
  } catch (const SqlError& error) {
    if (error.sqlstate() == "42710") {
      throw BadInput(
          "{0} exists already: choose another name, or in psql run GRANT outbox_{1} TO {0}, or \\password "
          "{0} for a new password",
          connection.quote_name(name), role);
    }
    if (error.sqlstate() == "42939") throw BadInput(error.what());  // a reserved name
    if (error.sqlstate() != "42501") throw;
    throw SqlError("42501", fmt::format("{}: this needs CREATEROLE, and the right to grant outbox_{}. "
                                        "`--database -` asks for such a login's URL",
                                        error.what(), role));
  }
}

// A proxy may route by a suffix of the user's name, as Supabase's does: "postgres.PROJECT".
std::string routing_suffix(Connection& connection, const std::string& admin_url) {
  const std::string written = setting_of(parse_url(admin_url), "user");
  const std::string known = connection.text("SELECT session_user");
  return written.starts_with(known) ? written.substr(known.size()) : "";
}

// The ways to the server that a password may open, the best first.
std::vector<UrlSettings> routes_to_server(Connection& connection, const std::string& admin_url) {
  const UrlSettings given = server_settings(admin_url);
  if (!names_socket(given)) return {given};
  const std::string addresses = connection.text("SHOW listen_addresses");
  const std::string_view first = trim(std::string_view(addresses).substr(0, addresses.find(',')));
  if (first.empty()) return {given};
  UrlSettings by_tcp = given;
  by_tcp["host"] = first == "*" || first == "0.0.0.0" || first == "::" ? "localhost" : first;
  by_tcp["port"] = connection.text("SHOW port");
  by_tcp.erase("requirepeer");
  // A URL without a host means something else to each driver.
  return given.contains("host") ? std::vector{given, by_tcp} : std::vector{by_tcp, given};
}

std::string problem_with_login(Connection& connection, const std::string& url) {
  try {
    Connection login(url);
    return is_same_database(connection, login) ? "" : "it leads to another server";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

Login create_login(Connection& connection, const std::string& admin_url, const std::string& name,
                   const std::string& role) {
  check_login(name, role);
  const UrlSettings own{{"user", name + routing_suffix(connection, admin_url)},
                        {"password", to_hex(random_bytes(24))},
                        {"dbname", connection.text("SELECT current_database()")}};
  std::vector<UrlSettings> routes = routes_to_server(connection, admin_url);
  connection.transaction([&] {
    create_role(connection, name, own.at("password"), role);
    allow_connect(connection, name);
  });
  Login unproven;
  for (UrlSettings& route : routes) {
    route.insert(own.begin(), own.end());
    Login login{name, format_url(route)};
    login.problem = problem_with_login(connection, login.url);
    if (login.problem.empty()) return login;
    if (unproven.url.empty() || !names_socket(route)) unproven = std::move(login);
  }
  return unproven;
}

void allow_connect(Connection& connection, const std::string& name) {
  if (connection.text("SELECT has_database_privilege($1, current_database(), 'CONNECT')", {name}) == "t")
    return;
  connection.script(fmt::format("GRANT CONNECT ON DATABASE {} TO {}",
                                connection.quote_name(connection.text("SELECT current_database()")),
                                connection.quote_name(name)));
}

// An advisory lock is seen only in its own database.
bool is_same_database(Connection& connection, Connection& other) {
  const Values key{to_hex(random_bytes(8))};
  const std::string try_lock = "SELECT pg_try_advisory_xact_lock(('x' || $1)::bit(64)::bigint)";
  bool same = false;
  connection.transaction(
      [&] { same = connection.text(try_lock, key) == "t" && other.text(try_lock, key) == "f"; });
  return same;
}

}  // namespace outbox::store
