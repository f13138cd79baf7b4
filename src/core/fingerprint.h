// Tells whether a part of the config still means the same server and account, without keeping what it says.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/secret.h"

namespace outbox {

struct Fingerprint {
  std::string written;  // a hash of the settings as they were written
  std::vector<std::shared_ptr<Secret>> secrets;

  // Covers what the secrets stand for too. Empty if one can't be read, and then it matches nothing.
  std::string hash() const;
};

}  // namespace outbox
