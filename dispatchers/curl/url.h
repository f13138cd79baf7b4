// URLs, read by the parser that will also make the connection.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace outbox::curl {

// A part that is absent is empty.
struct Url {
  std::string scheme;    // lower case
  std::string user;      // decoded
  std::string password;  // decoded
  std::string host;      // an IPv6 address keeps its brackets
  std::string port;      // the scheme's own if none is written
  std::string path;      // as written, or "/"
  std::string query;     // as written, without the "?"

  // "scheme://host:port"
  std::string origin() const { return scheme + "://" + host + ":" + port; }
};

// Nothing unless `text` is an absolute URL with a scheme that libcurl knows.
std::optional<Url> parse_url(const std::string& text);

// Leaves only letters, digits and "-._~" as they are.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace outbox::curl
