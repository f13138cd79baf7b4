// The environment of a drill's job: whatever in ours leads to production must lead to the copy.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "drill/staging.h"
#include "os/process.h"

namespace outbox::drill {

class JobEnvironment {
 public:
  // Notes this process's variables, and unsets Outbox's and libpq's, which would otherwise apply to the copy.
  // Make it before any thread starts.
  explicit JobEnvironment(std::string production_url);

  // The changes to what the job inherits. Throws Error(bad_input) if OUTBOX_DESTINATION takes no mail.
  os::Environment leading_to(Staging& staging, const JobAccess& access) const;

 private:
  std::string original(const std::string& name) const;
  std::optional<std::string> mail_destination(Staging& staging, const JobAccess& access) const;
  std::string redirected(const std::string& value, const Staging& staging, const JobAccess& access) const;

  std::string production_url_;
  std::map<std::string, std::string> original_;
};

}  // namespace outbox::drill
