#include "setup/secrets.h"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "config/table.h"
#include "core/text.h"
#include "os/files.h"
#include "setup/identity.h"

namespace outbox::setup {
namespace {

constexpr std::size_t kLongestSecretName = 100;
constexpr std::size_t kLargestStoredBytes = std::size_t{1} << 20U;

bool is_secret_name(std::string_view name) {
  return config::is_credential_name(name) && name.size() <= kLongestSecretName &&
         name.find_first_of(".-") != 0;
}

// The mode holds whatever root's umask is.
void make_folder(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0 ? chmod(path.c_str(), mode) != 0 : errno != EEXIST) {
    os::throw_errno("create", path);
  }
}

std::filesystem::path drop_in_path(const Service& service, const std::string& name) {
  return fmt::format("/etc/systemd/system/{}.service.d/secret-{}.conf", service.name, name);
}

std::vector<std::shared_ptr<Secret>> chat_secrets(const Config& config) {
  std::vector<std::shared_ptr<Secret>> secrets;
  for (const ChatConfig& chat : config.chats) {
    secrets.push_back(chat.token);
    if (chat.signing_secret) secrets.push_back(chat.signing_secret);
  }
  return secrets;
}

std::vector<PemFile> pem_files(const Config& config) {
  const auto& smtp = config.web.smtp;
  if (!smtp || !smtp->tls) return {};
  return {smtp->tls->certificate, smtp->tls->key};
}

}  // namespace

os::Descriptor lock_config_folder() {
  make_folder(kConfigFolder, 0755);
  make_folder(kSecretsFolder, 0700);
  // Any user could hold a lock on the outer folder.
  os::Descriptor lock = os::lock_folder(kSecretsFolder, 30s);
  if (!lock) throw Busy("another `outbox setup` or `outbox secret` is at work: try again when it has ended");
  return lock;
}

void check_secret_name(const std::string& name) {
  if (is_secret_name(name)) return;
  throw BadInput(
      "a secret's name has up to {} letters, digits and the signs _ - . @, and doesn't begin with - or a "
      "dot. "
      "Its value goes to standard input",
      kLongestSecretName);
}

std::string secret_path(const std::string& name) {
  return fmt::format("{}/{}", kSecretsFolder, name);
}

Names stored_secrets() {
  Names names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(kSecretsFolder, absent)) {
    const std::string name = entry.path().filename();
    if (is_secret_name(name) && entry.is_regular_file()) names.insert(name);
  }
  return names;
}

void store_secret(const std::string& name, const std::string& value) {
  const bool is_pem = value.find("-----BEGIN ") != std::string::npos;
  if (is_pem && value.find("-----END ") == std::string::npos) {
    throw BadInput("{0} was not set: the PEM file is cut short. Run `outbox secret set {0} < FILE`", name);
  }
  std::string content;
  try {
    content = is_pem ? value : config::bare_secret(value);
  } catch (const Error& error) {
    throw BadInput("{} was not set: {}", name, error.what());
  }
  const std::string path = secret_path(name);
  if (!stored_secrets().contains(name) || os::read_file(path, kLargestStoredBytes) != content) {
    os::write_file(path, content, 0600);
  }
}

Names secrets_named(const Config& config, const Service& service) {
  Names names;
  std::vector<std::shared_ptr<Secret>> secrets;
  if (&service == &kWeb) {
    secrets = chat_secrets(config);
    for (const PemFile& file : pem_files(config)) {
      if (file.is_credential) names.insert(file.name);
    }
  } else {
    if (config.database_url) secrets.push_back(config.database_url);
    for (const Destination& destination : config.destinations) {
      secrets.insert(secrets.end(), destination.secrets.begin(), destination.secrets.end());
    }
  }
  for (const auto& secret : secrets) names.insert(config::credential_holding(*secret));
  names.erase("");
  return names;
}

Names secrets_missing(const Config& config, const Service& service, const Unit& unit) {
  Names names = secrets_named(config, service);
  std::erase_if(names, [&, stored = stored_secrets()](const std::string& name) {
    const auto loaded = unit.file.credentials.find(name);
    if (loaded == unit.file.credentials.end()) return stored.contains(name);
    return loaded->second.source.empty() || std::filesystem::exists(loaded->second.source);
  });
  return names;
}

bool is_granted(const Service& service, const std::string& name) {
  return std::filesystem::exists(drop_in_path(service, name));
}

void grant_secret(const Service& service, const std::string& name) {
  if (is_granted(service, name)) return;
  const std::filesystem::path path = drop_in_path(service, name);
  make_folder(path.parent_path(), 0755);
  os::write_file(path,
                 fmt::format("# `outbox secret` keeps this file.\n[Service]\nLoadCredential={}:{}\n", name,
                             secret_path(name)),
                 0644);
}

void revoke_secret(const Service& service, const std::string& name) {
  std::filesystem::remove(drop_in_path(service, name));
}

std::string foreign_file_loading(const Service& service, const std::string& name) {
  // One by one, since Outbox's own line hides an earlier one.
  for (const std::string& path : read_unit(service).file.paths) {
    if (path == drop_in_path(service, name) || !std::filesystem::exists(path)) continue;
    for (const auto& loaded : parse_unit_file(os::read_file(path, kLargestStoredBytes)).credentials) {
      if (loaded.second.source == secret_path(name)) return path;
    }
  }
  return "";
}

void try_secrets(const Service& service, const Unit& unit, std::span<const SenderKind> kinds) {
  for (const auto& [name, credential] : unit.file.credentials) {
    if (credential.source.empty() || std::filesystem::exists(credential.source)) continue;
    throw BadInput("{} loads {}, which is missing: run `sudo outbox secret set {}`", credential.set_in,
                   credential.source, name);
  }
  const AsService as_service(service, unit);
  const Config config = load_config(kConfigFile, kinds);
  if (&service == &kDispatcher) return read_secrets(config);
  for (const auto& secret : chat_secrets(config)) secret->read_sources();
  for (const PemFile& file : pem_files(config)) file.read();
}

}  // namespace outbox::setup
