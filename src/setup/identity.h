// Lets root act as another user for a while, to find out what that user can do, and to log in to a local
// PostgreSQL that knows users by their names.
//
// Both classes change the whole process, with its environment, so no other thread may run when one begins or
// ends, and they don't nest. A child that starts meanwhile is that user for good.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "setup/systemd.h"

namespace outbox::setup {

bool user_exists(const std::string& name);

// Has the user's groups, and `variables` with what systemd adds in place of root's environment.
class AsUser {
 public:
  explicit AsUser(const std::string& name, Variables variables = {});
  AsUser(const AsUser&) = delete;
  AsUser& operator=(const AsUser&) = delete;
  ~AsUser();

 private:
  Variables own_environment_;
  gid_t own_group_;
  std::vector<gid_t> own_groups_;
};

// The service's user and variables, and a copy of its credentials as they would be at its next start. It has
// none of the unit's confinement.
class AsService {
 public:
  AsService(const Service& service, const Unit& unit);
  AsService(const AsService&) = delete;
  AsService& operator=(const AsService&) = delete;
  ~AsService();

 private:
  void remove_credentials();

  std::string credentials_;
  std::optional<AsUser> user_;
};

}  // namespace outbox::setup
