// Turns a payload into a mail, and reads one back. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/action.h"
#include "smtp/address.h"

namespace outbox::smtp {

// The whole message, with CRLF line ends, no line over 998 bytes, no blind address and no dot stuffed. It is
// 7-bit but for an address with a non-ASCII local part, which has no such form. Throws Error(bad_input),
// naming the field.
std::string render(const Action& action, const Mailbox& from, std::string_view message_id);

// For the configured sender. Nothing unless `text` is exactly one address, with or without a name.
std::optional<Mailbox> parse_mailbox(const std::string& text);

struct Attachment {
  std::string filename;
  std::string content_type;
  std::string content;
};

// A message, decoded. Lines of `text` and `html` end in LF.
struct Message {
  std::vector<std::pair<std::string, std::string>> headers;
  std::vector<Mailbox> to;
  std::string text;
  std::string html;
  std::vector<Attachment> attachments;

  // The first with this name, in any letter case.
  std::optional<std::string> header(std::string_view name) const;
};

// Throws Error(bad_input) if `data` is no mail.
Message read_message(std::string_view data);

}  // namespace outbox::smtp
