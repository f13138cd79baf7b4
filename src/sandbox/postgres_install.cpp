// Where this machine keeps PostgreSQL's server programs.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "core/text.h"
#include "sandbox/postgres.h"

namespace outbox::sandbox {
namespace {

constexpr int kOldestPostgres = 15;

// 0 if the folder holds no server.
int server_version(const std::string& folder) {
  for (const char* program : {"/postgres", "/initdb"}) {
    if (access((folder + program).c_str(), X_OK) != 0) return 0;
  }
  const std::string line =
      os::run_process({.argv = {folder + "/postgres", "--version"}, .cwd = "/"}, 1min).out;
  const std::size_t digits = line.find_first_of("123456789");
  return digits == std::string::npos ? 0 : std::atoi(line.c_str() + digits);
}

std::vector<std::string> server_folders() {
  std::vector<std::string> folders;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/lib/postgresql", absent)) {
    folders.push_back(entry.path() / "bin");
  }
  std::sort(folders.rbegin(), folders.rend());
  if (os::find_program("pg_config")) {
    const auto answer = os::run_process({.argv = {"pg_config", "--bindir"}}, 1min);
    if (answer.status == 0) folders.emplace(folders.begin(), trim(answer.out));
  }
  if (const auto initdb = os::find_program("initdb")) {
    folders.push_back(std::filesystem::canonical(*initdb).parent_path());
  }
  return folders;
}

}  // namespace

std::string find_postgres(int major) {
  const auto will_do = [&](const std::string& folder) {
    const int version = server_version(folder);
    return major == 0 ? version >= kOldestPostgres : version == major;
  };
  const std::string wanted = major == 0 ? fmt::format("PostgreSQL {} or later", kOldestPostgres)
                                        : fmt::format("PostgreSQL {}, which wrote the existing data", major);

  if (const char* chosen = std::getenv("OUTBOX_POSTGRES_BIN"); chosen != nullptr && *chosen != '\0') {
    if (will_do(chosen)) return std::filesystem::absolute(chosen);
    throw BadInput("OUTBOX_POSTGRES_BIN: {} lacks the postgres and initdb of {}", chosen, wanted);
  }
  for (const std::string& folder : server_folders()) {
    if (will_do(folder)) return folder;
  }
  throw Failed(
      "cannot find {}: install it (apt install postgresql), or set "
      "OUTBOX_POSTGRES_BIN to the folder that holds its initdb",
      wanted);
}

}  // namespace outbox::sandbox
