// The arguments of MAIL, RCPT and AUTH.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outbox::esmtp {

struct Path {
  // Without brackets and source route; empty for "<>". It is UTF-8 with no control character. Whether it is a
  // good address is for the payload's rules to say.
  std::string address;
  // "SIZE=1000", in lower case.
  std::vector<std::string> parameters;
};

// `keyword` is "from:" or "to:". Like Postfix, this lets a space follow it, and the brackets be left out.
std::optional<Path> parse_path(std::string_view argument, std::string_view keyword);

struct Login {
  std::string user;
  std::string password;
};

// A response in an AUTH exchange: strict base64, or "=" for an empty one (RFC 4954 4).
std::optional<std::string> decode_response(std::string_view line);

// The decoded response of PLAIN (RFC 4616). Nothing if it is malformed, or asks to act as another user.
std::optional<Login> parse_plain(std::string_view response);

}  // namespace outbox::esmtp
