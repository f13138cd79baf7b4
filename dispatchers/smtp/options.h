// An smtp destination's settings, and the payloads that they admit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.h"
#include "smtp/address.h"

namespace outbox::smtp {

// Where to connect and as whom, with the secrets read.
struct Account {
  std::string url;       // without a login
  std::string username;  // empty for no login
  std::string password;
  bool xoauth2 = false;  // `password` is an access token
  bool operator==(const Account&) const = default;
};

struct Options {
  // Reads no secret. Throws Error(bad_input).
  explicit Options(const Settings& settings);

  // Reads the secrets. Throws Error, quoting none of them.
  Account account() const;
  void forget_secrets() const;

  bool allows_from(const std::string& address) const;
  Json shape() const;

  std::shared_ptr<Secret> url;
  std::shared_ptr<Secret> username;  // may be null
  std::shared_ptr<Secret> password;  // null if `username` is
  bool xoauth2;
  bool tls_required;
  std::optional<std::string> ca_file;
  Duration timeout;
  Mailbox from;
  // Lower case, with `from` first. A non-ASCII domain is there in both its forms.
  std::vector<std::string> allowed_from;
};

}  // namespace outbox::smtp
