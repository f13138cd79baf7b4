// Where a command's config and database come from.
#include <unistd.h>

#include <filesystem>

#include "cli/framework/context.h"
#include "config/config.h"
#include "core/text.h"
#include "os/files.h"
#include "store/migrate.h"

namespace outbox::cli {
namespace {

// What the `dev` that runs in this folder has left for other commands.
std::optional<std::string> read_dev_file(const std::string& name) {
  const std::string path = ".outbox/" + name;
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return std::string(trim(os::read_file(path, 65536)));
}

}  // namespace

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
      throw Error(Failure::bad_input,
                  "no config file: pass --config FILE, set OUTBOX_CONFIG, or write ./outbox.toml");
    }
    config_ = std::make_shared<Config>(load_config(*path, kinds_));
  }
  return *config_;
}

std::string Context::database_url() {
  if (auto url = option_or_variable("database", "OUTBOX_DATABASE_URL")) return *url;
  // A `dev` that runs here takes precedence over a config that was only found by default.
  const auto dev_url = read_dev_file("database-url");
  if (dev_url && !named_config_path()) return *dev_url;
  if (config_path() && config().database_url) return config().database_url->value();
  // Under another config, `run` would send what was queued as a trial to that config's destinations.
  std::error_code absent;
  if (dev_url && std::filesystem::equivalent(config_path().value_or(""),
                                             read_dev_file("config-path").value_or(""), absent)) {
    return *dev_url;
  }
  throw Error(Failure::bad_input,
              "no database: pass --database URL, set OUTBOX_DATABASE_URL or the config's [database] url, or "
              "start `outbox dev` in this folder");
}

store::Connection Context::connect() {
  store::Connection connection(database_url());
  store::require_current_schema(connection);
  return connection;
}

}  // namespace outbox::cli
