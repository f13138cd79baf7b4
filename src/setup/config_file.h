// The services' config file: reads it, and changes the one setting that `outbox setup` has to.
#pragma once

#include <string>

namespace outbox::setup {

// That of kConfigFile, or the starting config if there is none yet.
std::string config_text();

// The TOML `text` with [database] url set to `value`, which is written in TOML. Comments and all other lines
// stay. Throws Error(bad_input) if the setting shares its line, or is written in some other unusual way.
std::string with_database_url(const std::string& text, const std::string& value);

// Does that to kConfigFile, in one step, and keeps its owner and mode.
void set_database_url(const std::string& value);

}  // namespace outbox::setup
