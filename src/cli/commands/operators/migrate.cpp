#include "store/migrate.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "config/config.h"
#include "core/text.h"
#include "store/schema_faults.h"

namespace outbox::cli {
namespace {

std::string migration_summary(const store::MigrateReport& report) {
  if (!report.changed) return fmt::format("The schema is up to date (version {}).", report.to);
  if (report.from == 0) return fmt::format("Created the schema (version {}).", report.to);
  if (report.from == report.to && !report.mended.empty())
    return fmt::format("Mended the schema (version {}).", report.to);
  if (report.from == report.to) return fmt::format("Updated the functions of schema version {}.", report.to);
  return fmt::format("Migrated the schema from version {} to {}.", report.from, report.to);
}

void warn_of_subscribers(store::Connection& connection) {
  for (const store::Publication& publication : store::outbox_publications(connection)) {
    print_notice(
        fmt::format("The publication {} carries tables that this upgrade has changed. Replication doesn't "
                    "change its subscribers' tables, so set those up again.",
                    publication.name));
  }
}

int run_migrate(Context& context) {
  // The config comes first, so that a bad one changes nothing.
  const auto path = context.config_path();
  const auto destinations = path ? context.config().destinations : std::vector<Destination>();
  store::Connection connection(context.database_url());
  connection.configure();
  connection.on_notice([](const std::string& progress) { print_notice("Migrating: " + progress); });
  const store::MigrateReport report = store::migrate(connection);
  if (report.from > 0 && report.from < report.to) warn_of_subscribers(connection);
  if (const std::string problem = store::backup_problem(connection); !problem.empty()) {
    print_notice("{}. {}", problem, store::kBackupCure);
  }

  // A config that only names the database must not withdraw the dispatcher's destinations.
  const std::string active = destinations.empty() ? ""
                                                  : store::publish(connection, published(destinations),
                                                                   published_settings(context.config()));
  std::vector<std::string> names;
  for (const Destination& destination : destinations) {
    if (active.empty()) names.push_back(destination.name);
  }

  if (context.json()) {
    print_json(Json::object({{"from", report.from},
                             {"to", report.to},
                             {"changed", report.changed},
                             {"published", Json::array({names.begin(), names.end()})},
                             {"active_dispatcher", active.empty() ? Json() : Json(active)},
                             {"mended", Json::array({report.mended.begin(), report.mended.end()})}}));
    return 0;
  }
  print_line(migration_summary(report));
  for (const std::string& fault : report.mended) print_line("  Found and mended: {}", fault);
  if (!active.empty()) {
    print_line(
        "Nothing was published from {}: the dispatcher {} is active, and its rules stand. "
        "To change them, change its config and reload it.",
        *path, active);
  } else if (names.empty()) {
    print_line("{}, so the published destinations stay as they are.",
               path ? *path + " has no destinations" : "There is no config file");
  } else {
    print_line("Published from {}: {}.", *path, join(names, ", "));
  }
  return 0;
}

}  // namespace

Command migrate_command() {
  return {
      .name = "migrate",
      .summary = "Create, update or mend the schema, and publish the config's destinations",
      .details =
          "Run it as the database's owner, after installing or upgrading. It is safe to run again. "
          "It reads none of the destinations' secrets. Without a config, or with one that has no "
          "destinations, those already published stay as they are. So they do while a dispatcher is active.",
      .examples = {"outbox migrate --config /etc/outbox/outbox.toml",
                   "outbox migrate --database postgresql:///outbox"},
      .run = run_migrate};
}

}  // namespace outbox::cli
