// The checks of the config file, and of the files and folders that it names.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/commands/check/check_state.h"
#include "config/table.h"
#include "core/state_folder.h"
#include "engine/chain_folder.h"

namespace outbox::cli {
namespace {

bool is_writable_folder(const std::filesystem::path& path) {
  std::error_code problem;
  return std::filesystem::is_directory(path, problem) && access(path.c_str(), R_OK | W_OK | X_OK) == 0;
}

// The path that can't be written: the folder, or one that another user left in it. Empty if none.
std::string unwritable_part(const std::filesystem::path& state_dir) {
  if (!is_writable_folder(state_dir)) return state_dir;
  for (const auto& entry : std::filesystem::directory_iterator(state_dir)) {
    const std::string name = entry.path().filename();
    if ((name.starts_with(kJournalFolderPrefix) || name == kChainFolder) && !is_writable_folder(entry))
      return entry.path();
  }
  const std::filesystem::path tokens = state_dir / "oauth";
  if (!std::filesystem::exists(tokens)) return "";
  if (!is_writable_folder(tokens)) return tokens;
  for (const auto& entry : std::filesystem::directory_iterator(tokens)) {
    if (entry.is_directory() && !is_writable_folder(entry)) return entry.path();
  }
  return "";
}

}  // namespace

void check_config(CheckState& state, const std::string& name) {
  const auto path = state.context.config_path();
  if (!path) {
    return state.warn(name, "there is no config file, so no destination was checked",
                      "Name one with --config FILE or OUTBOX_CONFIG.");
  }
  state.config = &state.context.config();
  if (state.config->destinations.empty()) {
    return state.warn(name, *path + " has no destinations",
                      "Add a [destinations.NAME] table for each place to send to.");
  }
  state.ok(name, *path + " is valid");
}

std::vector<Finding> unreadable_secrets(const Destination& destination, const std::string& name) {
  std::vector<Finding> findings;
  for (const auto& secret : destination.secrets) {
    try {
      secret->read_sources();
    } catch (const Error& error) {
      // A secret that is made from another fails with that one's words.
      if (std::ranges::count(findings, error.what(), &Finding::message) != 0) continue;
      findings.push_back(failed_check(name, error,
                                      "Provide it. Then run `sudo outbox check` beside the service, or else "
                                      "check as the dispatcher's user, with its environment."));
    }
  }
  return findings;
}

void check_secrets(CheckState& state, const std::string& name) {
  if (state.config == nullptr || state.config->destinations.empty()) return;
  const std::size_t before = state.findings.size();
  for (const Destination& destination : state.config->destinations) {
    std::ranges::move(unreadable_secrets(destination, name), std::back_inserter(state.findings));
  }
  if (state.findings.size() == before) state.ok(name, "all can be read");
}

// Read access for the group is allowed, since that is how a service's user usually gets it.
void check_secret_files(CheckState& state, const std::string& name) {
  if (state.config == nullptr) return;
  const std::string config_path = state.context.config_path().value_or("");
  std::set<std::string> files;
  if (const auto& url = state.config->database_url) files.insert(config::file_holding(*url, config_path));
  for (const Destination& destination : state.config->destinations) {
    for (const auto& secret : destination.secrets) files.insert(config::file_holding(*secret, config_path));
  }
  for (const ChatConfig& chat : state.config->chats) {
    for (const auto& secret : {chat.token, chat.signing_secret}) {
      if (secret) files.insert(config::file_holding(*secret, config_path));
    }
  }
  if (const auto& smtp = state.config->web.smtp; smtp && smtp->tls && !smtp->tls->key.is_credential) {
    files.insert(smtp->tls->key.name);
  }
  files.erase("");
  const std::size_t before = state.findings.size();
  for (const std::string& file : files) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0 || (status.st_mode & S_IROTH) == 0) continue;
    state.warn(
        name,
        fmt::format("{} holds a secret, and others can read it (mode {:04o})", file, status.st_mode & 0777U),
        "Run `chmod o-rwx` on it, and rotate the secret if others use this machine.");
  }
  if (!files.empty() && state.findings.size() == before) state.ok(name, "others can read none");
}

void check_state_dir(CheckState& state, const std::string& name) {
  if (state.config == nullptr || state.config->destinations.empty()) return;
  const std::string state_dir = state.context.state_dir();
  const std::string remedy =
      "Nothing is sent without a journal. Give that folder to the dispatcher's user and run the check as "
      "that "
      "user, or set state_dir to another.";
  std::filesystem::path nearest = state_dir;
  std::error_code problem;
  while (nearest.has_relative_path() && !std::filesystem::exists(nearest, problem))
    nearest = nearest.parent_path();

  if (nearest == state_dir) {
    const std::string part = unwritable_part(nearest);
    if (!part.empty()) return state.fail(name, part + " is not a folder that this user can write to", remedy);
    try {
      engine::ChainFolder(state_dir).read();
    } catch (const Error& error) {
      return state.fail(name, error.what(), "Until that is mended, the dispatcher doesn't chain the log.");
    }
    return state.ok(name, state_dir + " is writable");
  }
  if (is_writable_folder(nearest)) return state.ok(name, state_dir + " will be made at the first run");
  if (!std::filesystem::is_directory(nearest, problem)) {
    return state.fail(name, fmt::format("{} can't be made: {} is no folder", state_dir, nearest.string()),
                      remedy);
  }
  state.warn(name, state_dir + " doesn't exist yet, and this user can't make it",
             "Make it for the dispatcher's user. The systemd unit makes /var/lib/outbox by itself.");
}

}  // namespace outbox::cli
