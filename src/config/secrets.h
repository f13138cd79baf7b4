// The sources of a secret: the environment, a file, a systemd credential, a command, or the config itself.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "config/table.h"
#include "core/secret.h"

namespace outbox::config {

// Checks how the setting `name`, which must be set, is written. Its source is read only on first use.
std::shared_ptr<Secret> secret_setting(const Table& table, std::string_view name);

// The file that a secret is read from; `config_path` for a password or token that is written in the config.
// Empty if there is none.
std::string file_holding(const Secret& secret, const std::string& config_path);

}  // namespace outbox::config
