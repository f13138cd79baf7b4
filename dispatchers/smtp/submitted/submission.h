// Turns a mail that a program has submitted, by SMTP or through `outbox sendmail`, into an ordinary payload.
//
// What arrives must read as the submitted mail would have. A mail that a payload can't carry in that way is
// refused, and never altered. The payload holds no Date, Message-ID or boundary of the mail's own, since
// libraries draw those anew on each run. Thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"

namespace outbox::smtp {

// Bare addresses, as MAIL FROM and RCPT TO give them between < and >. `sender` may be empty.
struct SubmittedEnvelope {
  std::string sender;
  std::vector<std::string> recipients;
};

// What a sendmail command knows of a sender whom the mail doesn't name in full.
struct DefaultSender {
  std::string name;     // for a mail with no From header
  std::string address;  // the destination's own, for a sender with no domain, such as root
};

// The arguments of store::submit, but for "destination": "payload", and any of "key", "run" and "reason".
// `message` has its dots unstuffed, and lines that end in CRLF or LF. Throws Error(bad_input) with the
// reason, as one printable line that may hold UTF-8.
Json read_submission(std::string_view message, const SubmittedEnvelope& envelope,
                     const DefaultSender& defaults = {});

// The addresses of the message's To, Cc and Bcc headers. Throws as read_submission does.
std::vector<std::string> header_recipients(std::string_view message);

}  // namespace outbox::smtp
