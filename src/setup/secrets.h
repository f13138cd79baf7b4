// The services' secrets. Each is a file in kSecretsFolder, which only root can read. A service gets a copy at
// its start if its unit has a LoadCredential line for it. Outbox keeps each such line in a drop-in of its
// own, secret-NAME.conf, which sorts after `systemctl edit`'s override.conf, and so wins. It changes no other
// file of a unit's.
#pragma once

#include <set>
#include <string>

#include "config/config.h"
#include "os/descriptor.h"
#include "setup/systemd.h"

namespace outbox::setup {

using Names = std::set<std::string>;

// Makes kConfigFolder and kSecretsFolder if need be, and keeps other commands from changing either while the
// result lives.
os::Descriptor lock_config_folder();

// Throws Error(bad_input) unless the name is safe as a file's and in a unit. The error doesn't repeat it.
void check_secret_name(const std::string& name);

std::string secret_path(const std::string& name);
Names stored_secrets();

// Checks that it is one line or a PEM file, and replaces the file in one step unless it has this value.
void store_secret(const std::string& name, const std::string& value);

// The credentials that the service's part of the config names.
Names secrets_named(const Config& config, const Service& service);

// Of those, the ones that it wouldn't get even after grant_secret().
Names secrets_missing(const Config& config, const Service& service, const Unit& unit);

// Whether the unit gets this secret by a drop-in of Outbox's.
bool is_granted(const Service& service, const std::string& name);
// Both take effect after `systemctl daemon-reload` and a restart.
void grant_secret(const Service& service, const std::string& name);
void revoke_secret(const Service& service, const std::string& name);
// Another file of the unit's that loads the secret's file, as `systemctl edit` writes. Empty if there is
// none.
std::string foreign_file_loading(const Service& service, const std::string& name);

// Loads the config and reads the service's secrets as it would at its start. Throws what would stop it.
void try_secrets(const Service& service, const Unit& unit, std::span<const SenderKind> kinds);

}  // namespace outbox::setup
