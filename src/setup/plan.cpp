#include "setup/plan.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "core/state_folder.h"
#include "core/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "setup/access.h"
#include "setup/config_file.h"
#include "setup/identity.h"
#include "setup/secrets.h"
#include "store/health.h"
#include "store/migrate.h"
#include "store/schema_faults.h"
#include "store/tokens.h"

namespace outbox::setup {
namespace {

constexpr const char* kUsualUrl = "postgresql:///outbox";
constexpr const Service* kAllServices[] = {&kDispatcher, &kWeb, &kDrill};
constexpr Duration kLongestTakeover = 1min;

// A file that was installed with this program, by its path under the prefix.
std::string installed_file(const std::string& relative) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
  if (std::filesystem::exists(path)) return path;
  throw BadInput("{} is missing: install Outbox first, from its package or with `cmake --install`",
                 path.string());
}

std::string state_folder(const Config& config) {
  return config.state_dir.empty() ? kStateFolder : config.state_dir;
}

// The ids of the outboxes that this machine has dispatched for.
Names journals_here(const Config& config) {
  Names ids;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(state_folder(config), absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kJournalFolderPrefix)) ids.insert(name.substr(kJournalFolderPrefix.size()));
  }
  return ids;
}

// Another outbox knows none of the spent keys, so an agent's retry would be sent again.
void require_same_outbox(const Config& config, Database& database) {
  const Names ids = journals_here(config);
  if (ids.empty() || ids.contains(database.outbox_id())) return;
  throw BadInput(
      "this machine has sent for an outbox that isn't in {0}: restore it there, or name its database with "
      "--database. To change to another outbox, which knows neither its spent keys nor its waiting actions, "
      "stop outbox.service and move journal-* and chain out of {1}. Then give each agent a new URL, since "
      "what it queues in the old database is never sent",
      database.describe(), state_folder(config));
}

}  // namespace

Plan::Plan(const std::optional<std::string>& owner_url, std::span<const SenderKind> kinds,
           std::function<void(const std::string&)> tell)
    : kinds_(kinds), tell_(std::move(tell)) {
  if (std::filesystem::exists(kConfigFile)) config_ = load_config(kConfigFile, kinds);
  welcome_.page_url = config_.web.page_url();
  plan_installation();
  find_database(owner_url);
  if (database_) require_same_outbox(config_, *database_);
  for (const Service* service : kDaemons) plan_secrets(*service);
  if (database_) {
    plan_schema();
    for (const Service* service : kAllServices) plan_access(*service);
    if (!root_has_access(*database_)) {
      add(is_local()
              ? "Let root log in to PostgreSQL as a superuser, with no password, for `sudo outbox`"
              : fmt::format("Make a reviewer's login for `sudo outbox`, and keep it in {}", kRootUrlFile),
          [this] { give_root_access(*database_); });
    }
  }
  for (const Service* service : kDaemons) plan_start(*service);
  if (database_) plan_welcome();
}

void Plan::add(std::string text, std::function<void()> run) {
  steps_.push_back({std::move(text), std::move(run)});
}

// What the package does by itself, and `cmake --install` doesn't.
void Plan::plan_installation() {
  if (!std::ranges::all_of(kAllServices, user_exists, &Service::name)) {
    add("Add the users outbox, outbox-web and outbox-drill",
        [file = installed_file("lib/sysusers.d/outbox.conf")] {
          run_tool({"systemd-sysusers", file});
        });
  }
  if (!std::filesystem::exists(kConfigFile)) {
    add(fmt::format("Write a starting config to {}", kConfigFile),
        [] { os::write_file(kConfigFile, config_text(), 0644); });
  }
  if (!read_unit(kDispatcher).is_installed) {
    std::vector<std::string> link{"systemctl", "link"};
    for (const char* unit :
         {"outbox.service", "outbox-web.service", "outbox-drill.service", "outbox-drill.timer"}) {
      link.push_back(installed_file(std::string("lib/systemd/system/") + unit));
    }
    add("Link the units into /etc/systemd/system", [link] { run_tool(link); });
  }
}

void Plan::find_database(const std::optional<std::string>& owner_url) {
  if (owner_url) {
    database_.emplace(*owner_url);
    return;
  }
  const Variables variables = read_unit(kDispatcher).environment();
  std::string url = kUsualUrl;
  if (config_.database_url || variables.contains("OUTBOX_DATABASE_URL")) {
    url = user_exists(kDispatcher.name) || !config_.database_url ? service_url(kDispatcher, kinds_)
                                                                 : config_.database_url->value();
  }
  // libpq fills in from these what the URL leaves out.
  const bool leads_elsewhere =
      std::ranges::any_of(std::array{"PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE"},
                          [&](const char* name) { return variables.contains(name); });
  if (is_peer_url(url) && !leads_elsewhere) {
    // Once an outbox has run here, its cluster is only down, and a new outbox in another would hide that.
    database_.emplace(journals_here(config_).empty() ? with_local_port(url) : url);
    return;
  }
  for (const Service* service : kDaemons) {
    try {
      store::Connection connection = connect_as(*service, kinds_);
      store::require_current_schema(connection);
    } catch (const Error& error) {
      throw Failed(
          "this takes the database's owner: run `sudo outbox setup --database -`, which asks for the "
          "owner's URL. {} says: {}",
          service->name, error.what());
    }
  }
}

// A secret that was set before the config named it may have gone to the other service.
void Plan::plan_secrets(const Service& service) {
  const Unit unit = read_unit(service);
  Names missing = secrets_missing(config_, service, unit);
  if (database_) missing.erase(kUrlSecret);
  if (!missing.empty()) {
    throw BadInput("{0} names the secret {1}, which isn't set: run `sudo outbox secret set {1}` first",
                   kConfigFile, *missing.begin());
  }
  const Names own = secrets_named(config_, service);
  const Names others = secrets_named(config_, &service == &kWeb ? kDispatcher : kWeb);
  for (const std::string& name : stored_secrets()) {
    const bool give = own.contains(name) && !unit.file.credentials.contains(name);
    const bool take = !own.contains(name) && others.contains(name) && is_granted(service, name);
    if (!give && !take) continue;
    affected_.push_back(&service);
    add(give ? fmt::format("Give the secret {} to {}", name, service.name)
             : fmt::format("Take the secret {} from {}, which has no use for it", name, service.name),
        [&service, name, give] {
          give ? grant_secret(service, name) : revoke_secret(service, name);
          run_tool({"systemctl", "daemon-reload"});
        });
  }
}

void Plan::plan_schema() {
  if (!database_->exists()) add("Create " + database_->describe(), [this] { database_->create(); });
  if (database_->has_current_schema()) return;
  affected_.insert(affected_.end(), std::begin(kDaemons), std::end(kDaemons));
  add(fmt::format("Bring Outbox's roles and schema to version {} in {}", store::schema_version(),
                  database_->describe()),
      [this] {
        database_->owner().on_notice(
            [this](const std::string& progress) { tell_("Migrating: " + progress); });
        store::migrate(database_->owner());
        database_->owner().on_notice({});
        if (const std::string problem = store::backup_problem(database_->owner()); !problem.empty()) {
          tell_(fmt::format("{}. {}", problem, store::kBackupCure));
        }
      });
}

void Plan::plan_access(const Service& service) {
  if (access_problem(service, *database_, kinds_).empty()) return;
  database_->require_createrole();
  affected_.push_back(&service);
  std::string text;
  if (&service == &kDispatcher) {
    with_database_url(config_text(), kUrlSetting);  // throws now, while nothing has changed
    text =
        is_local()
            ? fmt::format("Let the user outbox log in as the dispatcher, and see that {} names that database",
                          kConfigFile)
            : fmt::format("Make a login for outbox, keep it as the secret {}, and name that in {}",
                          kUrlSecret, kConfigFile);
    if (!journals_here(config_).empty())
      text += " (actions that wait in another database are no longer sent)";
  } else {
    text =
        is_local()
            ? fmt::format("Let the user {} log in with the role outbox_{}", service.name, service.role)
            : fmt::format("Make a login for {}, and keep it in {}", service.name, service.environment_file);
  }
  add(text, [this, &service] { give_access(service, *database_, kinds_); });
}

void Plan::plan_start(const Service& service) {
  const Unit unit = read_unit(service);
  const std::string name = service.name;
  if (!unit.is_enabled) {
    add(fmt::format("Have {} start at boot", name), [name] {
      run_tool({"systemctl", "enable", name + ".service"});
    });
  }
  if (unit.is_running() && !unit.is_outdated() && std::ranges::count(affected_, &service) == 0) return;
  add((unit.is_running() ? "Restart " : "Start ") + name, [this, &service] {
    run_tool({"systemctl", "daemon-reload"});
    // A service that runs is better left running than restarted into an error.
    try_secrets(service, read_unit(service), kinds_);
    restart(service);
  });
}

void Plan::plan_welcome() {
  const bool needs_agent = !database_->has_agent();
  const bool needs_token = !database_->has_reviewer_token();
  if (!needs_agent && !needs_token) return;
  std::vector<std::string> made;
  if (needs_token) made.emplace_back("a reviewer's token");
  if (needs_agent) made.emplace_back("an agent's login");
  add("Make " + join(made, " and "), [this, needs_agent, needs_token] {
    wait_until_working();
    store::Connection& owner = database_->owner();
    if (needs_token) {
      welcome_.sign_in_link =
          welcome_.page_url + "/#token=" + store::create_token(owner, "admin", "reviewer");
    }
    try {
      if (needs_agent) welcome_.agent = database_->create_login("my-agent", "agent");
    } catch (const store::SqlError&) {
      if (needs_token) store::revoke_token(owner, "admin");  // nobody has seen it
      throw;
    }
  });
}

void Plan::wait_until_working() const {
  store::Connection database = connect_as(kDispatcher, kinds_);
  const os::Instant deadline = os::BootClock::now() + kLongestTakeover;
  while (true) {
    const bool is_active = store::dispatcher_overview(database)["dispatcher"]["alive"].boolean();
    for (const Service* service : kDaemons) {
      if (!read_unit(*service).is_running())
        throw Failed("{0} has stopped: see `journalctl -u {0}`", service->name);
    }
    if (is_active) return;
    if (os::BootClock::now() > deadline) {
      throw Failed("no dispatcher is active after {} (see `journalctl -u outbox`): {}",
                   format_duration(kLongestTakeover), read_unit(kDispatcher).status_line);
    }
    std::this_thread::sleep_for(200ms);
  }
}

}  // namespace outbox::setup
