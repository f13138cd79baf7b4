// Lets `outbox check` judge the installed services, and not its own process, when the config is theirs.
//
// Root runs each check as the service that it concerns. Another user can't, and is told what was left out.
#pragma once

#include <map>
#include <string>

#include "cli/commands/check/check_state.h"
#include "setup/identity.h"

namespace outbox::cli {

class InstalledServices {
 public:
  explicit InstalledServices(const Context& context);

  // Runs `check`, or says why this user can't.
  void run(CheckState& state, const std::string& name, void (*check)(CheckState&, const std::string&)) const;

 private:
  std::string out_of_reach(const CheckState& state, const std::string& name) const;

  // Empty unless it is the services'.
  std::string config_path_;
  bool names_database_;
  // Only root has them.
  std::map<const setup::Service*, setup::Unit> units_;
};

// The other checks are of the dispatcher, so this one tries the web server's secrets and login too.
void check_services(CheckState& state, const std::string& name);

}  // namespace outbox::cli
