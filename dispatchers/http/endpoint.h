// Where a destination's requests go and as whom: the settings url, token, query, headers, bearer, username
// and password. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.h"
#include "http/message.h"
#include "http/url_template.h"

namespace outbox::http {

bool is_header_name(std::string_view name);
// Whether a header or a variable of this name is kept out of results even if its value is written in the
// config.
bool is_confidential_name(std::string_view name);
// Empty if a config may set this header.
std::string_view header_name_problem(std::string_view name);
// Throws Error(bad_input) if `headers` has this one, which belongs to the setting `owner`.
void refuse_header(const Settings& destination, std::string_view header, std::string_view owner);

// An endpoint with its secrets read.
struct Access {
  UrlTemplate url;
  Headers headers;
  // The account's part of a call's hash. A token that is fetched anew leaves it the same.
  std::string account;
  // What a reply must not be allowed to echo.
  std::vector<std::string> secrets;
};

class Endpoint {
 public:
  // Reads no secret. Throws Error(bad_input) on a bad setting. A probe passes its `destination`, whose token
  // it may use on the same origin.
  explicit Endpoint(const Settings& settings, const Settings* destination = nullptr);

  // Nothing if the URL is a secret.
  const std::optional<UrlTemplate>& plain_url() const { return plain_url_; }

  // Throws Error, naming the setting, if a secret can't be read or used.
  Access open() const;
  // The same, but with only the URL if the rest would spend a refresh token.
  Access open_for_check() const;

  // The server refused the credentials: read each secret again next time.
  void forget() const;

 private:
  struct Header {
    std::string name;
    std::shared_ptr<Secret> value;
    bool confidential = false;
  };

  void read_token(const Settings& settings, const Settings* destination);
  void read_query(const Settings& table);
  void read_headers(const Settings& table);
  void read_login(const Settings& settings);
  void add_token(Access& access) const;
  void add_login(Access& access) const;

  std::shared_ptr<Secret> url_;
  std::optional<UrlTemplate> plain_url_;
  std::shared_ptr<Secret> token_;
  std::vector<std::pair<std::string, std::string>> query_;
  std::vector<Header> headers_;
  std::shared_ptr<Secret> bearer_;
  std::shared_ptr<Secret> username_;
  std::shared_ptr<Secret> password_;
  bool username_is_secret_ = false;  // some providers take an API key as the username, with no password
};

}  // namespace outbox::http
