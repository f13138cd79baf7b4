// What the checks behind `outbox check` share. Each adds findings under `name`, or throws to fail.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/check/checks.h"

namespace outbox {
struct Destination;
}

namespace outbox::cli {

// What the checks have learnt so far. Each passes over what an earlier one couldn't provide.
struct Checkup {
  Context& context;
  const Config* config = nullptr;
  std::optional<store::Connection> database;
  bool schema_is_current = false;
  // store::who_is_at_work, once it has been asked.
  Json at_work;
  std::vector<Finding> findings;
};

Finding failed_check(const std::string& name, const std::exception& error, const std::string& mend);
void note_ok(Checkup& checkup, const std::string& name, const std::string& message);
void note_warning(Checkup& checkup, const std::string& name, const std::string& message,
                  const std::string& mend);
void note_failure(Checkup& checkup, const std::string& name, const std::string& message,
                  const std::string& mend);

// check_config.cpp
void check_config(Checkup& checkup, const std::string& name);
void check_secrets(Checkup& checkup, const std::string& name);
void check_secret_files(Checkup& checkup, const std::string& name);
void check_state_dir(Checkup& checkup, const std::string& name);
// Those that can't be read, as findings.
std::vector<Finding> unreadable_secrets(const Destination& destination, const std::string& name);

// check_server.cpp
void check_database(Checkup& checkup, const std::string& name);
void check_vacuum(Checkup& checkup, const std::string& name);

// check_outbox.cpp
void check_schema(Checkup& checkup, const std::string& name);
void check_cluster(Checkup& checkup, const std::string& name);
void check_published(Checkup& checkup, const std::string& name);
void check_dispatcher(Checkup& checkup, const std::string& name);
void check_agents(Checkup& checkup, const std::string& name);

// check_destinations.cpp
void check_destinations(Checkup& checkup, const std::string& name);
void check_lookups(Checkup& checkup, const std::string& name);

}  // namespace outbox::cli
