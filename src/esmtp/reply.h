// A reply of an SMTP server.
#pragma once

#include <string>

namespace outbox::esmtp {

struct Reply {
  int code = 0;
  // The enhanced status code (RFC 3463), such as "5.7.1". Empty for the few replies that have none.
  std::string status;
  // Any bytes.
  std::string text;
};

// The reply as it is sent: lines of printable ASCII, each of at most 512 bytes with its CRLF. Other
// characters are spelt out, so no text can forge a line. Text past eight lines is cut off.
std::string reply_lines(const Reply& reply);

}  // namespace outbox::esmtp
