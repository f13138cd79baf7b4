// Remembers whose each token or session is, so that a request can be given its lane without a database
// connection. It grants nothing: SQL checks the secret again in each request. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace outbox::web {

struct Owner {
  std::string name;
  bool is_reviewer = false;
};

class Owners {
 public:
  std::optional<Owner> find(const std::string& secret) const;
  void remember(const std::string& secret, const Owner& owner);
  void forget(const std::string& secret);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Owner> by_hash_;
};

}  // namespace outbox::web
