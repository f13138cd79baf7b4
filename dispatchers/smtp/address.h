// Addresses that are already parsed, made ready for an envelope or a header.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/action.h"

namespace outbox::smtp {

struct Mailbox {
  std::string name;
  std::string address;
  bool operator==(const Mailbox&) const = default;
};

bool is_ascii(std::string_view text);
std::string_view domain_of(std::string_view address);

// `address` with its domain in punycode. Throws Error(bad_input) if it couldn't stand between < and >.
std::string wire_address(std::string_view address);

// One of the action's address fields, with wire addresses.
std::vector<Mailbox> mailboxes(const Action& action, std::string_view field);

// The wire addresses of `to`, `cc` and `bcc`, each once whatever its letter case.
std::vector<std::string> recipients_of(const Action& action);

}  // namespace outbox::smtp
