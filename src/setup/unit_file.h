// What a unit's files give to its process: variables and credentials. It does no I/O.
//
// systemd 252 can't show a unit's LoadCredential settings, so they are read from its files. Lines that
// systemd would ignore are ignored. Specifiers such as %d aren't expanded.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace outbox::setup {

using Variables = std::map<std::string, std::string>;

struct Credential {
  // The file that systemd copies. Empty if only systemd can tell the value, as of an encrypted one.
  std::string source;
  // The unit file or drop-in that has the setting.
  std::string set_in;
};

struct UnitFile {
  std::vector<std::string> paths;  // of the unit file and its drop-ins
  Variables environment;
  std::vector<std::string> environment_files;
  std::map<std::string, Credential> credentials;
};

// `text` is what `systemctl cat` prints.
UnitFile parse_unit_file(std::string_view text);

Variables parse_environment_file(std::string_view text);

}  // namespace outbox::setup
