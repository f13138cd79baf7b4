// What protects a reviewer's browser: the session cookie, the checks on where a request comes from, and the
// headers on every response.
#pragma once

#include <string>

#include "web/server/http.h"

namespace outbox::web {

class BrowserRules {
 public:
  explicit BrowserRules(std::string public_url) : public_url_(std::move(public_url)) {}

  // The session in the request's cookie; empty if there is none.
  std::string session_of(const Request& request) const;
  // The value of a Set-Cookie header. An empty `session` removes the cookie.
  std::string cookie_for(const Request& request, const std::string& session) const;

  // Throws Refusal if a browser says that another origin made the request.
  void require_own_origin(const Request& request) const;
  // The same, and also unless it has the header that only a script of this origin can add.
  void require_own_page(const Request& request) const;

  // Adds each protective header that the response doesn't set itself.
  void protect(Response& response) const;

 private:
  bool secure() const { return public_url_.starts_with("https:"); }
  std::string cookie_name(const Request& request) const;

  std::string public_url_;
};

}  // namespace outbox::web
