// The addresses in a submitted mail's headers, or in a sendmail command's arguments.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "smtp/address.h"

namespace outbox::smtp {

// One mailbox, or a group of any number. Names are decoded, and an address may lack its domain.
struct ListedAddress {
  std::optional<std::string> group;
  std::vector<Mailbox> mailboxes;
};
using AddressList = std::vector<ListedAddress>;

// Throws Error(bad_input), naming `place`, if any of it can't be read.
AddressList parse_address_list(std::string_view value, std::string_view place);

std::vector<Mailbox> mailboxes_of(const AddressList& list);

// As a payload has them. In a list, a mailbox with no domain becomes an empty group of that name.
std::string written_mailbox(const Mailbox& mailbox);
std::string written_list(const AddressList& list);

}  // namespace outbox::smtp
