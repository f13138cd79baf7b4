// Asks systemd about the services, and tells it what to do, through systemctl.
#pragma once

#include <string>
#include <vector>

#include "core/duration.h"
#include "setup/services.h"
#include "setup/unit_file.h"

namespace outbox::setup {

struct Unit {
  bool is_installed = false;
  bool is_enabled = false;
  // systemd's ActiveState: "active", "activating", "reloading", "deactivating", "inactive" or "failed".
  std::string state;
  std::string status_line;
  // When its process started, on CLOCK_MONOTONIC.
  std::chrono::microseconds started_at{};
  UnitFile file;

  bool is_running() const { return state == "active" || state == "reloading"; }
  // Its variables, with those of its environment files. Those files are for root alone.
  Variables environment() const;
  // Whether the program, the config, or one of the unit's files or credentials has changed since it started.
  bool is_outdated() const;
};

// Whether systemd runs this machine.
bool has_systemd();

// Throws Error(bad_input) unless this is root on such a machine. `command` is for the error.
void require_root_and_systemd(const std::string& command);

Unit read_unit(const Service& service);

// Runs one of systemd's programs to its end, and returns what it printed. Throws Error if it fails.
std::string run_tool(const std::vector<std::string>& argv);

// Starts or restarts it, and returns once it has reported ready. The Error has the end of its log.
void restart(const Service& service);

}  // namespace outbox::setup
