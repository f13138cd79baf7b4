#include "setup/database.h"

#include <algorithm>
#include <filesystem>

#include "core/text.h"
#include "setup/identity.h"
#include "store/health.h"
#include "store/migrate.h"
#include "store/pooler.h"
#include "store/schema_faults.h"

namespace outbox::setup {
namespace {

constexpr const char* kOwnerHint =
    "To use a database elsewhere, run `sudo outbox setup --database -`, which asks for its owner's URL";

// Of the clusters that have a socket where Debian's keep theirs.
std::vector<std::string> local_ports() {
  constexpr std::string_view kPrefix = ".s.PGSQL.";
  std::vector<std::string> ports;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator("/run/postgresql", absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPrefix) && entry.is_socket()) ports.push_back(name.substr(kPrefix.size()));
  }
  std::ranges::sort(ports);
  return ports;
}

}  // namespace

bool is_peer_url(const std::string& url) {
  const store::UrlSettings settings = store::parse_url(url);
  return store::names_socket(settings) && !settings.contains("user") && !settings.contains("password") &&
         !settings.contains("service");
}

std::string with_local_port(const std::string& url) {
  store::UrlSettings settings = store::parse_url(url);
  const std::vector<std::string> ports = local_ports();
  if (settings.contains("host") || settings.contains("port") || ports.empty() ||
      std::ranges::count(ports, "5432") != 0) {
    return url;
  }
  settings["port"] = ports.front();
  if (ports.size() == 1) return store::format_url(settings);
  throw BadInput("PostgreSQL runs on the ports {}: choose one, as in `sudo outbox setup --database '{}'`",
                 join(ports, ", "), store::format_url(settings));
}

Database::Database(std::string url)
    : url_(std::move(url)), settings_(store::parse_url(url_)), is_local_(is_peer_url(url_)) {
  if (!settings_.contains("dbname") && !settings_.contains("service")) {
    throw BadInput("the database's URL must end in its name, as postgresql:///outbox does");
  }
  if (is_local_ && !user_exists("postgres")) {
    throw Failed("this machine has no PostgreSQL: run `sudo apt install postgresql`. {}", kOwnerHint);
  }
  try {
    connect(url_);
  } catch (const store::ConnectionError& error) {
    connect_without_database(error);
  }
  require_suitable();
}

void Database::connect(const std::string& url) {
  std::optional<AsUser> as_postgres;
  if (is_local_) as_postgres.emplace("postgres");
  store::Connection connection(url);
  store::refuse_pooler(connection, url);
  connection.configure();
  owner_ = std::move(connection);
}

// libpq gives no SQLSTATE for a failed connection, so the cluster is asked whether the database is missing.
void Database::connect_without_database(const store::ConnectionError& cause) {
  store::UrlSettings cluster = settings_;
  cluster["dbname"] = "postgres";
  try {
    connect(store::format_url(cluster));
  } catch (const store::ConnectionError&) {
    if (!is_local_) throw cause;
    throw Failed("{} Start it with `sudo systemctl start postgresql`. {}", cause.what(), kOwnerHint);
  }
  const std::string name = store::setting_of(settings_, "dbname");
  if (name.empty() || !owner_->text("SELECT 1 FROM pg_database WHERE datname = $1", {name}).empty())
    throw cause;
  exists_ = false;
}

void Database::require_suitable() {
  const store::Server server = store::describe_server(*owner_);
  if (server.read_only) throw Failed("{} is read-only: give the primary's URL", describe());
  if (exists_ && server.encoding != "UTF8") {
    throw Failed("{} is encoded in {}, and Outbox needs UTF8: name a new one with --database, and it is made",
                 describe(), server.encoding);
  }
}

std::string Database::describe() const {
  const std::string name =
      exists_ && !settings_.contains("dbname") ? "of that service" : store::setting_of(settings_, "dbname");
  const std::string host = store::setting_of(settings_, "host");
  const std::string port = store::setting_of(settings_, "port");
  return fmt::format("the database {}{}{}", name,
                     is_local_      ? " on this machine"
                     : host.empty() ? ""
                                    : " at " + host,
                     port.empty() ? "" : " (port " + port + ")");
}

void Database::create() {
  const std::string statement = fmt::format("CREATE DATABASE {} ENCODING 'UTF8' TEMPLATE template0",
                                            owner_->quote_name(settings_.at("dbname")));
  try {
    owner_->script(statement);
  } catch (const store::SqlError& error) {
    // The cluster's locale is one for another encoding.
    if (error.sqlstate() != "22023") throw;
    owner_->script(statement + " LOCALE 'C.UTF-8'");
  }
  connect(url_);
  exists_ = true;
}

bool Database::has_current_schema() {
  if (!exists_) return false;
  try {
    store::require_current_schema(*owner_);
    const auto needs_migrate = [](const store::SchemaFault& fault) {
      return fault.mend || fault.severity != store::SchemaFault::Severity::warning;
    };
    return std::ranges::none_of(store::read_faults(*owner_, "faults(thorough => true)"), needs_migrate);
  } catch (const store::ConnectionError&) {
    throw;
  } catch (const Error&) {
    return false;  // migrate() mends it, or names the cause
  }
}

std::string Database::outbox_id() {
  if (!exists_ || owner_->text("SELECT to_regclass('outbox_private.control')").empty()) return "";
  return owner_->text("SELECT outbox_id FROM outbox_private.control");
}

bool Database::has_role(const std::string& name) {
  return !owner_->text("SELECT 1 FROM pg_roles WHERE rolname = $1", {name}).empty();
}

bool Database::has_token(const std::string& role) {
  if (!exists_ || owner_->text("SELECT to_regclass('outbox_private.token')").empty()) return false;
  return !owner_->text("SELECT 1 FROM outbox_private.token WHERE role = $1 LIMIT 1", {role}).empty();
}

// From PostgreSQL 16 on, whoever made the role is a member too, with the admin option.
bool Database::has_agent() {
  if (!exists_ || owner_->text("SELECT to_regnamespace('outbox')").empty()) return false;
  return has_token("agent") || !owner_
                                    ->text(R"sql(
    SELECT 1 FROM pg_auth_members m JOIN pg_roles r ON r.oid = m.member
    WHERE m.roleid = to_regrole('outbox_agent') AND NOT m.admin_option AND r.rolcanlogin LIMIT 1)sql")
                                    .empty();
}

bool Database::has_reviewer_token() {
  return has_token("reviewer");
}

void Database::require_createrole() {
  if (owner_->text("SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user") == "t")
    return;
  throw Failed(
      "nothing was changed: the services need logins, and this URL's user lacks CREATEROLE. Give an "
      "administrator's URL");
}

void Database::admit_user(const std::string& name, const std::string& role) {
  const std::string quoted = owner_->quote_name(name);
  owner_->transaction([&] {
    if (!has_role(name)) owner_->script(fmt::format("CREATE ROLE {} LOGIN", quoted));
    owner_->script(fmt::format("GRANT outbox_{} TO {}", role, quoted));
    store::allow_connect(*owner_, name);
  });
}

store::Login Database::create_login(const std::string& name, const std::string& role) {
  std::string free_name = name;
  for (int number = 2; has_role(free_name); ++number) free_name = fmt::format("{}-{}", name, number);
  // The owner's connection was made without root's PGHOST and the like.
  std::optional<AsUser> as_postgres;
  if (is_local_) as_postgres.emplace("postgres");
  return store::create_login(*owner_, url_, free_name, role);
}

}  // namespace outbox::setup
