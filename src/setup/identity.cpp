#include "setup/identity.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "os/files.h"

namespace outbox::setup {
namespace {

// systemd's own limit.
constexpr std::size_t kLargestCredentialBytes = std::size_t{1} << 20U;

// Valid until the next call.
const passwd& user_named(const std::string& name) {
  const passwd* user = getpwnam(name.c_str());
  if (user == nullptr) throw Failed("this machine has no user {}", name);
  return *user;
}

Variables current_environment() {
  Variables variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t sign = text.find('=');
    if (sign != std::string_view::npos) variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}

void replace_environment(const Variables& variables) {
  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

// The folder stays root's, so that the service can put nothing in it for root to remove.
void copy_credentials(const Service& service, const Unit& unit, const std::string& folder) {
  if (chmod(folder.c_str(), 0711) != 0) os::throw_errno("create", folder);
  const uid_t user = user_named(service.name).pw_uid;
  for (const auto& [name, credential] : unit.file.credentials) {
    const std::string in_use = fmt::format("/run/credentials/{}.service/{}", service.name, name);
    const std::string source = credential.source.empty() ? in_use : credential.source;
    if (!std::filesystem::is_regular_file(source)) continue;
    const std::string copy = fmt::format("{}/{}", folder, name);
    os::write_file(copy, os::read_file(source, kLargestCredentialBytes), 0400);
    if (chown(copy.c_str(), user, 0) != 0) os::throw_errno("write", copy);
  }
}

}  // namespace

bool user_exists(const std::string& name) {
  return getpwnam(name.c_str()) != nullptr;
}

AsUser::AsUser(const std::string& name, Variables variables)
    : own_environment_(current_environment()), own_group_(getegid()), own_groups_(getgroups(0, nullptr)) {
  if (getgroups(static_cast<int>(own_groups_.size()), own_groups_.data()) < 0)
    os::throw_errno("become", name);
  const passwd& entry = user_named(name);
  const uid_t user = entry.pw_uid;
  const gid_t group = entry.pw_gid;
  variables.insert({{"HOME", entry.pw_dir},
                    {"USER", name},
                    {"LOGNAME", name},
                    {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}});
  // The saved id stays root's, as the way back. exec() overwrites it.
  if (initgroups(name.c_str(), group) != 0 || setresgid(group, group, group) != 0 ||
      setresuid(user, user, 0) != 0) {
    os::throw_errno("become", name);
  }
  replace_environment(variables);
}

AsUser::~AsUser() {
  // What follows would write root's files as another user.
  if (setresuid(0, 0, 0) != 0 || setresgid(own_group_, own_group_, own_group_) != 0 ||
      setgroups(own_groups_.size(), own_groups_.data()) != 0) {
    std::abort();
  }
  replace_environment(own_environment_);
}

AsService::AsService(const Service& service, const Unit& unit)
    : credentials_("/run/outbox-credentials-XXXXXX") {
  Variables variables = unit.environment();
  if (mkdtemp(credentials_.data()) == nullptr) os::throw_errno("create", credentials_);
  variables["CREDENTIALS_DIRECTORY"] = credentials_;
  if (&service == &kDispatcher) variables["STATE_DIRECTORY"] = kStateFolder;
  try {
    copy_credentials(service, unit, credentials_);
    user_.emplace(service.name, std::move(variables));
  } catch (const std::exception&) {
    remove_credentials();
    throw;
  }
}

AsService::~AsService() {
  user_.reset();
  remove_credentials();
}

void AsService::remove_credentials() {
  std::error_code ignored;
  std::filesystem::remove_all(credentials_, ignored);
}

}  // namespace outbox::setup
