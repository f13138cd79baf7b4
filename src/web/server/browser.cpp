#include "web/server/browser.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::web {
namespace {

// As long as the database keeps a session.
constexpr int kCookieSeconds = 7 * 24 * 3600;

constexpr std::pair<std::string_view, std::string_view> kProtection[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "frame-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"X-DNS-Prefetch-Control", "off"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

}  // namespace

// Browsers share a host's cookies among all its ports, so the name tells two outboxes apart.
std::string BrowserRules::cookie_name(const Request& request) const {
  const std::string place = public_url_.empty() ? ascii_lower(request.header("host")) : public_url_;
  return fmt::format("{}outbox_{}", secure() ? "__Host-" : "", hash_of({place}).substr(0, 12));
}

std::string BrowserRules::session_of(const Request& request) const {
  const std::string start = cookie_name(request) + "=";
  for (const auto& [name, value] : request.headers) {
    if (name != "cookie") continue;
    for (const std::string_view cookie : split(value, ';')) {
      if (trim(cookie).starts_with(start)) return std::string(trim(cookie).substr(start.size()));
    }
  }
  return {};
}

std::string BrowserRules::cookie_for(const Request& request, const std::string& session) const {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(request), session,
                     session.empty() ? 0 : kCookieSeconds, secure() ? "; Secure" : "");
}

void BrowserRules::require_own_origin(const Request& request) const {
  const std::string origin = ascii_lower(request.header("origin"));
  const std::string host = ascii_lower(request.header("host"));
  const std::string_view site = request.header("sec-fetch-site");
  const bool own = origin.empty() || origin == public_url_ || origin == "https://" + host ||
                   (!secure() && origin == "http://" + host);
  if (own && (site.empty() || site == "same-origin")) return;
  throw Refusal(403,
                fmt::format("this request comes from another origin; {}",
                            public_url_.empty() ? "behind a proxy, set [web] public_url to the page's address"
                                                : "the review page is at " + public_url_));
}

void BrowserRules::require_own_page(const Request& request) const {
  require_own_origin(request);
  if (request.header("x-outbox-page") != "1") {
    throw Refusal(403, "a change by cookie needs the header X-Outbox-Page: 1; programs send a bearer token");
  }
}

void BrowserRules::protect(Response& response) const {
  for (const auto& header : kProtection) {
    if (std::ranges::none_of(response.headers, [&](const auto& own) { return own.first == header.first; })) {
      response.headers.emplace_back(header);
    }
  }
  if (secure()) response.headers.emplace_back("Strict-Transport-Security", "max-age=31536000");
}

}  // namespace outbox::web
