#include "cli/commands/check/check_services.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "config/table.h"
#include "setup/access.h"
#include "setup/secrets.h"

namespace outbox::cli {
namespace {

// The config's path, if it is in the services' folder and this process wasn't given credentials of its own.
std::string services_config_path(const Context& context) {
  const std::string path = context.config_path().value_or("");
  std::error_code absent;
  const auto folder = std::filesystem::absolute(path, absent).parent_path();
  const bool is_theirs = std::filesystem::equivalent(folder, setup::kConfigFolder, absent) &&
                         std::getenv("CREDENTIALS_DIRECTORY") == nullptr && setup::has_systemd() &&
                         std::ranges::all_of(setup::kDaemons, setup::user_exists, &setup::Service::name);
  return is_theirs ? path : "";
}

}  // namespace

InstalledServices::InstalledServices(const Context& context)
    : config_path_(services_config_path(context)),
      names_database_(context.option_or_variable("database", "OUTBOX_DATABASE_URL")) {
  if (config_path_.empty() || geteuid() != 0) return;
  for (const setup::Service* service : setup::kDaemons) units_[service] = setup::read_unit(*service);
  // Where the units are unused, root runs Outbox in some other way, with secrets of its own.
  const auto is_used = [](const auto& entry) {
    return entry.second.is_enabled || entry.second.is_running() || !entry.second.file.credentials.empty();
  };
  if (std::ranges::none_of(units_, is_used)) units_.clear();
}

void InstalledServices::run(CheckState& state, const std::string& name,
                            void (*check)(CheckState&, const std::string&)) const {
  if (const std::string what = out_of_reach(state, name); !what.empty()) {
    return state.warn(name, "not checked, because this user can't read " + what, "Run `sudo outbox check`.");
  }
  // A URL that root has named is root's, with its password file. The last two need root's rights.
  if (units_.empty() || (name == "database" && names_database_) || name == "secret files" ||
      name == "services") {
    return check(state, name);
  }
  const setup::Service& service = name == "smtp" ? setup::kWeb : setup::kDispatcher;
  setup::Unit unit = units_.at(&service);
  unit.file.environment["OUTBOX_CONFIG"] = config_path_;
  const setup::AsService as_service(service, unit);
  check(state, name);
}

std::string InstalledServices::out_of_reach(const CheckState& state, const std::string& name) const {
  if (config_path_.empty() || geteuid() == 0 || state.config == nullptr) return "";
  const Config& config = *state.config;
  const std::string url_secret = config.database_url ? config::credential_holding(*config.database_url) : "";
  if (name == "database" && !names_database_ && !url_secret.empty()) return "the dispatcher's URL";
  setup::Names secrets = setup::secrets_named(config, setup::kDispatcher);
  secrets.erase(url_secret);
  if (name == "secrets" && !secrets.empty()) return "the dispatcher's credentials";
  const bool is_closed = access(setup::kStateFolder, R_OK) != 0 && errno == EACCES;
  return name == "state_dir" && is_closed ? setup::kStateFolder : "";
}

void check_services(CheckState& state, const std::string& name) {
  if (state.config == nullptr || services_config_path(state.context).empty() || geteuid() != 0) return;
  for (const setup::Service* service : setup::kDaemons) {
    const setup::Unit unit = setup::read_unit(*service);
    if (!unit.is_enabled && !unit.is_running()) {
      state.warn(name, fmt::format("{} is neither running nor enabled", service->name),
                 "Run `sudo outbox setup`.");
      continue;
    }
    try {
      if (service == &setup::kWeb) {
        setup::try_secrets(*service, unit, state.context.sender_kinds());
        setup::connect_as(*service, state.context.sender_kinds());
      }
    } catch (const Error& error) {
      state.findings.push_back(
          failed_check(name, Error(error.failure(), fmt::format("{}: {}", service->name, error.what())),
                       "Mend that, and run `sudo outbox setup`."));
      continue;
    }
    if (unit.is_running()) {
      state.ok(name, fmt::format("{} runs, and was checked with its user and credentials", service->name));
    } else {
      state.warn(name, fmt::format("{} is {}", service->name, unit.state),
                 fmt::format("`journalctl -u {}` says why. `sudo outbox setup` starts it.", service->name));
    }
  }
}

}  // namespace outbox::cli
