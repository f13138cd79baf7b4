#include <algorithm>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/format/table.h"
#include "cli/framework/output.h"
#include "cli/framework/prompt.h"
#include "core/text.h"
#include "setup/access.h"
#include "setup/secrets.h"
#include "store/migrate.h"

namespace outbox::cli {
namespace {

using Services = std::vector<const setup::Service*>;

void prepare_secret_command(const Context& context, const std::string& command) {
  setup::require_root_and_systemd(command);
  require_services_config(context);
  if (context.has("NAME")) setup::check_secret_name(context.required("NAME"));
}

Config services_config(const Context& context) {
  if (!std::filesystem::exists(setup::kConfigFile)) return {};
  return load_config(setup::kConfigFile, context.sender_kinds());
}

Services services_where(const std::function<bool(const setup::Service&)>& holds) {
  Services found;
  for (const setup::Service* service : setup::kDaemons) {
    if (holds(*service)) found.push_back(service);
  }
  return found;
}

Services services_naming(const Config& config, const std::string& name) {
  return services_where(
      [&](const auto& service) { return setup::secrets_named(config, service).contains(name); });
}

Services services_loading(const std::string& name) {
  return services_where(
      [&](const auto& service) { return setup::read_unit(service).file.credentials.contains(name); });
}

Json service_names(const Services& services) {
  Json names = Json::array();
  for (const setup::Service* service : services) names.push_back(service->name);
  return names;
}

std::string service_list(const Services& services) {
  return join(texts_of(services, &setup::Service::name), " and ");
}

// The config decides. For a secret that it doesn't name yet, --web does, or else whoever has it now.
Services readers_of(const Context& context, const Config& config, const std::string& name) {
  Services naming = services_naming(config, name);
  if (context.has("web") && naming == Services{&setup::kDispatcher}) {
    throw BadInput("{} is the dispatcher's secret in {}, so outbox-web doesn't get it", name,
                   setup::kConfigFile);
  }
  if (!naming.empty()) return naming;
  if (context.has("web")) return {&setup::kWeb};
  const Services loading = services_loading(name);
  return loading.empty() ? Services{&setup::kDispatcher} : loading;
}

// Why a restart would stop the service for good; empty if nothing would.
std::string obstacle_to_restart(const Context& context, const setup::Service& service,
                                const setup::Unit& unit) {
  try {
    setup::try_secrets(service, unit, context.sender_kinds());
    store::Connection database = setup::connect_as(service, context.sender_kinds());
    store::require_current_schema(database);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

// systemd copies credentials only at the start. A service that someone has stopped, as for a restore, stays
// stopped; one that has failed, perhaps for want of this secret, is started.
Json restart_for_secret(const Context& context, const Services& gaining, const Services& losing) {
  setup::run_tool({"systemctl", "daemon-reload"});
  Json restarted = Json::array();
  for (const setup::Service* service : setup::kDaemons) {
    const bool loses = std::ranges::count(losing, service) != 0;
    if (!loses && std::ranges::count(gaining, service) == 0) continue;
    const setup::Unit unit = setup::read_unit(*service);
    if (unit.state == "inactive" || unit.state == "deactivating") continue;
    if (unit.is_running() && !loses && !unit.is_outdated()) continue;
    if (const std::string obstacle = obstacle_to_restart(context, *service, unit); !obstacle.empty()) {
      print_notice(
          "{} was not restarted, since it wouldn't start. `sudo outbox setup` restarts it once this is "
          "mended: {}",
          service->name, obstacle);
      continue;
    }
    setup::restart(*service);
    restarted.push_back(service->name);
  }
  return restarted;
}

void print_restarts(const Json& restarted) {
  for (const Json& name : restarted.items()) print_line("Restarted {}.", name.text());
}

int run_secret_set(Context& context) {
  prepare_secret_command(context, "secret set NAME");
  const std::string& name = context.required("NAME");
  // A bad config is refused before anything is typed: it couldn't say whose secret this is.
  const Config config = services_config(context);
  const Services readers = readers_of(context, config, name);
  const std::string value = read_hidden_input(fmt::format("the value of {} (it isn't shown):", name));

  const os::Descriptor lock = setup::lock_config_folder();
  const Services losing = services_where([&](const setup::Service& service) {
    return std::ranges::count(readers, &service) == 0 && setup::is_granted(service, name);
  });
  setup::store_secret(name, value);
  for (const setup::Service* service : losing) setup::revoke_secret(*service, name);
  for (const setup::Service* service : readers) setup::grant_secret(*service, name);
  if (!context.json()) print_line("Set {} for {}.", name, service_list(readers));
  const Json restarted = restart_for_secret(context, readers, losing);

  const bool in_config = !services_naming(config, name).empty();
  if (context.json()) {
    print_json(Json::object({{"name", name},
                             {"services", service_names(readers)},
                             {"in_config", in_config},
                             {"restarted", restarted}}));
    return 0;
  }
  print_restarts(restarted);
  if (!in_config) {
    print_line("Name it in {} as {{ credential = \"{}\" }}, and then run `sudo outbox setup`.",
               setup::kConfigFile, name);
  }
  return 0;
}

int run_secret_list(Context& context) {
  prepare_secret_command(context, "secret list");
  const Config config = services_config(context);
  setup::Names names = setup::stored_secrets();
  setup::Names missing;
  for (const setup::Service* service : setup::kDaemons) {
    const setup::Unit unit = setup::read_unit(*service);
    names.merge(setup::secrets_named(config, *service));
    missing.merge(setup::secrets_missing(config, *service, unit));
    for (const auto& credential : unit.file.credentials) names.insert(credential.first);
  }
  Json list = Json::array();
  Table table({{"NAME"}, {"GIVEN TO"}, {"STATE"}});
  for (const std::string& name : names) {
    const Services readers = services_loading(name);
    const bool in_config = !services_naming(config, name).empty();
    list.push_back(Json::object({{"name", name},
                                 {"services", service_names(readers)},
                                 {"in_config", in_config},
                                 {"set", !missing.contains(name)}}));
    const char* state = in_config ? "in the config" : "not in the config";
    table.add(
        {name, readers.empty() ? "-" : service_list(readers), missing.contains(name) ? "not set" : state});
  }
  if (context.json()) {
    print_json(list);
  } else if (names.empty()) {
    print_line("There are no secrets: `outbox secret set NAME` adds one.");
  } else {
    table.print();
  }
  return 0;
}

// systemd doesn't start a unit whose credential's file is missing.
void require_unused_secret(const Context& context, const std::string& name) {
  if (!services_naming(services_config(context), name).empty()) {
    throw BadInput("{} still names {}: take it out there first", setup::kConfigFile, name);
  }
  for (const setup::Service* service : setup::kDaemons) {
    const std::string file = setup::foreign_file_loading(*service, name);
    if (!file.empty()) throw BadInput("{} has a LoadCredential line for {}: take that out first", file, name);
  }
}

int run_secret_remove(Context& context) {
  prepare_secret_command(context, "secret remove NAME");
  const std::string& name = context.required("NAME");
  const os::Descriptor lock = setup::lock_config_folder();
  const Services losing =
      services_where([&](const auto& service) { return setup::is_granted(service, name); });
  if (losing.empty() && !setup::stored_secrets().contains(name)) {
    throw BadInput("there is no secret of that name: see `sudo outbox secret list`");
  }
  require_unused_secret(context, name);
  for (const setup::Service* service : losing) setup::revoke_secret(*service, name);
  std::filesystem::remove(setup::secret_path(name));
  if (!context.json()) print_line("Removed {}.", name);
  const Json restarted = restart_for_secret(context, {}, losing);
  context.json() ? print_json(Json::object({{"name", name}, {"removed", true}, {"restarted", restarted}}))
                 : print_restarts(restarted);
  return 0;
}

}  // namespace

std::vector<Command> secret_commands() {
  const Argument name{.name = "NAME", .help = R"(As in the config's { credential = "NAME" })"};
  return {
      {.name = "secret set",
       .summary = "Add or replace a secret of the services",
       .details =
           "Run it as root. It asks for the value, or reads it from standard input: one line, or a PEM "
           "file. Only the service whose part of the config names the secret gets it, and that service is "
           "restarted, which cuts off no call. A secret that the config doesn't name yet goes to the "
           "dispatcher.",
       .arguments = {name},
       .options = {{"web", "", "It is for `outbox web`, and the config doesn't name it yet"}},
       .examples = {"outbox secret set smtp", "outbox secret set smtp-key --web < key.pem"},
       .run = run_secret_set},
      {.name = "secret list",
       .summary = "List the services' secrets, without their values",
       .examples = {"outbox secret list"},
       .run = run_secret_list},
      {.name = "secret remove",
       .summary = "Remove a secret that the config no longer names",
       .details = "The service that had it is restarted, so that its copy goes too.",
       .arguments = {name},
       .examples = {"outbox secret remove smtp"},
       .run = run_secret_remove}};
}

}  // namespace outbox::cli
