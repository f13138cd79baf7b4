#include "setup/access.h"

#include <cstdlib>
#include <filesystem>

#include "config/config.h"
#include "core/text.h"
#include "os/files.h"
#include "setup/config_file.h"
#include "setup/identity.h"
#include "setup/secrets.h"

namespace outbox::setup {
namespace {

constexpr std::size_t kLargestUrlFileBytes = std::size_t{1} << 20U;

// Call it as the service.
std::string own_url(std::span<const SenderKind> kinds) {
  const char* variable = std::getenv("OUTBOX_DATABASE_URL");
  if (variable != nullptr && *variable != '\0') return variable;
  const auto url = load_config(kConfigFile, kinds).database_url;
  if (!url) throw BadInput("{} has no [database] url", kConfigFile);
  return url->value();
}

// The file's other lines stay.
void set_url_variable(const std::string& path, const std::string& url) {
  const std::string old = std::filesystem::exists(path) ? os::read_file(path, kLargestUrlFileBytes) : "";
  std::string text;
  for (const std::string_view line : split(old, '\n')) {
    if (line.empty() || parse_environment_file(line).contains("OUTBOX_DATABASE_URL")) continue;
    text.append(line).append("\n");
  }
  os::write_file(path, fmt::format("{}OUTBOX_DATABASE_URL={}\n", text, url), 0600);
}

void store_url(const Service& service, const std::string& url) {
  if (service.environment_file != nullptr) return set_url_variable(service.environment_file, url);
  if (is_peer_url(url)) return set_database_url(Json(url).dump());
  store_secret(kUrlSecret, url);
  grant_secret(service, kUrlSecret);
  run_tool({"systemctl", "daemon-reload"});
  set_database_url(kUrlSetting);
}

// A login that the user can't use is dropped again, so that each try doesn't leave one behind.
std::string create_login_for(const std::string& user, const std::string& name, const std::string& role,
                             Database& database) {
  const store::Login login = database.create_login(name, role);
  try {
    const AsUser as_user(user);
    const store::Connection tried(login.url);
  } catch (const Error& error) {
    store::Connection& owner = database.owner();
    const std::string quoted = owner.quote_name(login.name);
    owner.script(fmt::format("REVOKE CONNECT ON DATABASE {0} FROM {1}; DROP ROLE {1}",
                             owner.quote_name(owner.text("SELECT current_database()")), quoted));
    throw Failed(
        "the user {} can't use a new login with a password. See that the server's pg_hba.conf admits it, and "
        "that it can read any file that the URL names: {}",
        user, error.what());
  }
  return login.url;
}

}  // namespace

std::string service_url(const Service& service, std::span<const SenderKind> kinds) {
  const AsService as_service(service, read_unit(service));
  return own_url(kinds);
}

store::Connection connect_as(const Service& service, std::span<const SenderKind> kinds) {
  const AsService as_service(service, read_unit(service));
  store::Connection connection(own_url(kinds));
  connection.configure();
  const std::string role = fmt::format("outbox_{}", service.role);
  const std::string has_role = connection.text(R"sql(
    SELECT pg_has_role(to_regrole($1), 'USAGE')
           OR EXISTS (SELECT FROM pg_namespace WHERE nspname = 'outbox' AND pg_has_role(nspowner, 'USAGE')))sql",
                                               {role});
  if (has_role != "t") {
    throw Failed("the login {} lacks the role {}", connection.text("SELECT session_user"), role);
  }
  return connection;
}

std::string access_problem(const Service& service, Database& database, std::span<const SenderKind> kinds) {
  if (!database.exists()) return "the database doesn't exist";
  try {
    store::Connection connection = connect_as(service, kinds);
    return store::is_same_database(database.owner(), connection) ? "" : "its URL leads to another database";
  } catch (const Error& error) {
    return error.what();
  }
}

void give_access(const Service& service, Database& database, std::span<const SenderKind> kinds) {
  if (database.is_local()) database.admit_user(service.name, service.role);
  if (access_problem(service, database, kinds).empty()) return;
  const std::string login = &service == &kDispatcher ? "outbox-dispatcher" : service.name;
  store_url(service, database.is_local() ? store::format_url(store::parse_url(database.url()))
                                         : create_login_for(service.name, login, service.role, database));
  const std::string problem = access_problem(service, database, kinds);
  if (problem.empty()) return;
  throw Failed(
      "{0} can't use {1}: {2}. See the server's pg_hba.conf, and any OUTBOX_DATABASE_URL in "
      "`systemctl cat {0}`",
      service.name, database.describe(), problem);
}

bool root_has_access(Database& database) {
  if (database.is_local()) return database.has_role("root");
  try {
    store::Connection root(std::string(trim(os::read_file(kRootUrlFile, kLargestUrlFileBytes))));
    return store::is_same_database(database.owner(), root);
  } catch (const Error&) {
    return false;
  }
}

void give_root_access(Database& database) {
  if (database.is_local()) return database.owner().script("CREATE ROLE root LOGIN SUPERUSER");
  os::write_file(kRootUrlFile, create_login_for("root", "outbox-root", "reviewer", database) + "\n", 0600);
}

}  // namespace outbox::setup
