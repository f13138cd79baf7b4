#include "cli/framework/context.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/framework/output.h"
#include "cli/framework/prompt.h"
#include "config/config.h"
#include "config/table.h"
#include "core/text.h"
#include "os/files.h"
#include "setup/services.h"
#include "store/arguments.h"
#include "store/migrate.h"

namespace outbox::cli {
namespace {

// A restarting `outbox dev` takes its URL away for a while, and a secret's source may be down too.
bool knows_database_url(Context& context) {
  try {
    context.database_url();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// What the `dev` that runs in this folder has left for other commands.
std::optional<std::string> read_dev_file(const std::string& name) {
  const std::string path = ".outbox/" + name;
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return std::string(trim(os::read_file(path, 65536)));
}

bool is_dev_config(const std::optional<std::string>& path) {
  std::error_code absent;
  return std::filesystem::equivalent(path.value_or(""), read_dev_file("config-path").value_or(""), absent);
}

// Standard input can be read only once, and a reload asks again.
const std::string& typed_database_url() {
  static const std::string url(trim(read_hidden_input("the database's URL (it isn't shown):")));
  if (url.empty()) throw BadInput("--database - got no URL");
  return url;
}

store::Connection connect_to(const std::string& url) {
  try {
    return store::Connection(url);
  } catch (const store::ConnectionError& error) {
    // libpq gives no SQLSTATE for a failed connection.
    const std::string_view words = error.what();
    if (geteuid() != 0 && words.find("role \"") != std::string_view::npos &&
        access(setup::kConfigFile, F_OK) == 0) {
      throw store::ConnectionError(fmt::format("{}. On the server, run this with sudo", words));
    }
    if (geteuid() != 0 || words.find("\"root\"") == std::string_view::npos) throw;
    throw store::ConnectionError(fmt::format(
        "{}. Run this as the user postgres, or let `outbox setup` give root a login", error.what()));
  }
}

// Only the dispatcher's service has its credentials, so `outbox setup` leaves root a URL of its own.
bool takes_root_url(const Secret& url, const std::string& config_path) {
  std::error_code absent;
  return !config::credential_holding(url).empty() && std::getenv("CREDENTIALS_DIRECTORY") == nullptr &&
         std::filesystem::equivalent(config_path, setup::kConfigFile, absent) &&
         access(setup::kRootUrlFile, R_OK) == 0;
}

}  // namespace

std::optional<std::string> Context::value(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return required(name);
}

std::vector<std::string> Context::values(const std::string& name) const {
  return has(name) ? given_.at(name) : std::vector<std::string>();
}

std::vector<std::string> Context::choices(const std::string& name) const {
  std::vector<std::string> all;
  for (const std::string& list : values(name)) {
    for (const std::string_view choice : split(list, ',')) all.push_back(ascii_lower(trim(choice)));
  }
  return all;
}

std::optional<Duration> Context::duration(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return store::duration_argument("--" + name, required(name));
}

std::optional<int> Context::integer(const std::string& name, int least, int most) const {
  if (!has(name)) return std::nullopt;
  const std::string& text = required(name);
  const auto number = parse_number<int>(text);
  if (!number || *number < least || *number > most) {
    throw BadInput("--{} must be a whole number from {} to {}, not \"{}\"", name, least, most, text);
  }
  return number;
}

std::optional<std::string> Context::run_name() const {
  return has("run") ? value("run") : option_or_variable("run", "OUTBOX_RUN");
}

std::optional<std::string> Context::named_config_path() const {
  return option_or_variable("config", "OUTBOX_CONFIG");
}

std::optional<std::string> Context::option_or_variable(const std::string& name, const char* variable) const {
  if (has(name)) {
    // Most likely an unset shell variable: falling back could reach another outbox than the one meant.
    if (required(name).empty()) throw BadInput("--{} is empty", name);
    return required(name);
  }
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

std::optional<std::string> Context::config_path() const {
  if (auto path = named_config_path()) return path;
  if (auto path = read_dev_file("config-path")) return path;
  for (const char* path : {"outbox.toml", "/etc/outbox/outbox.toml"}) {
    if (access(path, F_OK) == 0) return path;
  }
  return std::nullopt;
}

const Config& Context::config() {
  if (!config_) {
    const auto path = config_path();
    if (!path) {
      throw BadInput("no config file: pass --config FILE, set OUTBOX_CONFIG, or write ./outbox.toml");
    }
    config_ = std::make_shared<Config>(load_config(*path, kinds_));
  }
  return *config_;
}

std::string Context::database_url() {
  const auto named = option_or_variable("database", "OUTBOX_DATABASE_URL");
  if (auto url = drill_.database(named)) return *url;
  if (named) return *named == "-" ? typed_database_url() : *named;
  // A `dev` that runs here takes precedence over a config that was only found by default.
  const auto dev_url = read_dev_file("database-url");
  if (dev_url && !named_config_path()) return *dev_url;
  if (const auto path = config_path(); path && config().database_url) {
    if (!takes_root_url(*config().database_url, *path)) return config().database_url->value();
    return std::string(trim(os::read_file(setup::kRootUrlFile, 65536)));
  }
  // Under another config, `run` would send what was queued as a trial to that config's destinations.
  if (dev_url && is_dev_config(config_path())) return *dev_url;
  throw BadInput(
      "no database: pass --database URL, set OUTBOX_DATABASE_URL or the config's [database] url, or "
      "start `outbox dev` in this folder");
}

std::string Context::state_dir() {
  const auto dev_folder = read_dev_file("state-path");
  if (dev_folder && is_dev_config(config_path()) && knows_database_url(*this) &&
      database_url() == read_dev_file("database-url")) {
    return *dev_folder;
  }
  return config().state_dir;
}

store::Connection Context::connect() {
  store::Connection connection = connect_to(database_url());
  connection.configure();
  store::require_current_schema(connection);
  return connection;
}

void ReconnectingConnection::run(const std::function<void(store::Connection&)>& work) {
  if (!connection_ && !knows_database_url(context_)) return;
  try {
    if (!connection_) connection_ = context_.connect();
    work(*connection_);
  } catch (const store::ConnectionError& error) {
    if (connection_) print_notice("{}; trying again", error.what());
    connection_.reset();
  }
}

}  // namespace outbox::cli
