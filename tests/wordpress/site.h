// Debian's WordPress, with a MariaDB of its own, in a temporary folder and on a free loopback port.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"
#include "http/message.h"
#include "os/descriptor.h"
#include "os/files.h"
#include "os/process.h"

namespace outbox::test {

// Its users are "editor" and "author", named after their roles. Posts have the meta value "code", a string of
// up to five characters.
class WordPressSite {
 public:
  // Returns once it answers. Throws, with the servers' log, if it doesn't.
  WordPressSite();

  std::string password(const std::string& user) const { return passwords_[user].string(); }

  // The request's url is a path and a query. Thread-safe.
  http::Response call(http::Request request) const;
  // The same as `user`: a POST if there is a body. Gives the reply's body.
  Json call_as(const std::string& user, const std::string& target, const Json& body = {}) const;

 private:
  os::ProcessOptions program(std::vector<std::string> argv) const;
  void await(os::Process& server, const std::function<bool()>& is_ready) const;

  os::TempDir folder_;
  os::Descriptor log_;
  std::optional<os::Process> database_;
  std::optional<os::Process> web_;
  std::string origin_;
  Json passwords_;
};

}  // namespace outbox::test
