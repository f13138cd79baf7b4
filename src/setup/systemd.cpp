#include "setup/systemd.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "os/files.h"
#include "os/process.h"

namespace outbox::setup {
namespace {

// Longer than the dispatcher's TimeoutStopSec: a restart waits for calls in flight.
constexpr Duration kLongestTool = 20min;
constexpr std::size_t kLargestEnvironmentBytes = std::size_t{1} << 20U;

std::string unit_name(const Service& service) {
  return std::string(service.name) + ".service";
}

// By the inode's time, since a package's files keep the modification time of their build.
bool has_changed_since(const std::string& path, std::chrono::system_clock::time_point then) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec) >
         then.time_since_epoch();
}

}  // namespace

Variables Unit::environment() const {
  Variables variables = file.environment;
  for (const std::string& path : file.environment_files) {
    if (!std::filesystem::exists(path)) continue;
    for (const auto& [name, value] : parse_environment_file(os::read_file(path, kLargestEnvironmentBytes))) {
      variables[name] = value;
    }
  }
  return variables;
}

bool Unit::is_outdated() const {
  std::vector<std::string> inputs{"/proc/self/exe", kConfigFile};
  inputs.insert(inputs.end(), file.paths.begin(), file.paths.end());
  inputs.insert(inputs.end(), file.environment_files.begin(), file.environment_files.end());
  for (const auto& [name, credential] : file.credentials) inputs.push_back(credential.source);
  const auto age = std::chrono::steady_clock::now().time_since_epoch() - started_at;
  const auto start = std::chrono::system_clock::now() - age;
  return std::ranges::any_of(inputs, [&](const std::string& path) { return has_changed_since(path, start); });
}

bool has_systemd() {
  return access("/run/systemd/system", F_OK) == 0;
}

void require_root_and_systemd(const std::string& command) {
  if (geteuid() != 0) throw BadInput("this needs root: run `sudo outbox {}`", command);
  if (!has_systemd()) {
    throw BadInput(
        "`outbox {}` is for the systemd services, and systemd doesn't run this machine: `outbox init` says "
        "how "
        "to do without, and a secret can be {{ file = \"PATH\" }}",
        command);
  }
}

Unit read_unit(const Service& service) {
  const std::string shown =
      run_tool({"systemctl", "show", unit_name(service),
                "--property=LoadState,UnitFileState,ActiveState,StatusText,ExecMainStartTimestampMonotonic"});
  Variables facts = parse_environment_file(shown);
  Unit unit{.is_installed = facts["LoadState"] != "not-found",
            .is_enabled = facts["UnitFileState"] == "enabled",
            .state = facts["ActiveState"],
            .status_line = facts["StatusText"],
            .started_at = std::chrono::microseconds(
                parse_number<std::int64_t>(facts["ExecMainStartTimestampMonotonic"]).value_or(0))};
  if (unit.is_installed) unit.file = parse_unit_file(run_tool({"systemctl", "cat", unit_name(service)}));
  return unit;
}

std::string run_tool(const std::vector<std::string>& argv) {
  const os::Environment plain{{"SYSTEMD_COLORS", "0"},
                              {"SYSTEMD_URLIFY", "0"},
                              {"OUTBOX_DATABASE_URL", std::nullopt},
                              {"PGPASSWORD", std::nullopt}};
  const os::ProcessResult ran = os::run_process({.argv = argv, .env = plain}, kLongestTool);
  if (ran.status == 0) return ran.out;
  throw Failed("`{}` failed: {}", join(argv, " "),
               ran.timed_out ? "it timed out" : replace_all(trim(ran.err), "\n", " "));
}

void restart(const Service& service) {
  try {
    run_tool({"systemctl", "restart", unit_name(service)});
  } catch (const Error& error) {
    const std::string said = run_tool({"journalctl", "--quiet", "--output=cat", "--lines=1", "--since=-2min",
                                       "_SYSTEMD_UNIT=" + unit_name(service)});
    throw Failed("{0} didn't start (see `journalctl -u {0}`): {1}", service.name,
                 trim(said).empty() ? error.what() : trim(said));
  }
}

}  // namespace outbox::setup
