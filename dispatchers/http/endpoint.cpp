#include "http/endpoint.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"

namespace outbox::http {
namespace {

// These frame the request, and a wrong one could make it two.
constexpr std::array kReservedHeaders{"connection", "content-length",    "expect",
                                      "te",         "transfer-encoding", "upgrade"};
constexpr std::array kConfidentialWords{"auth", "cookie", "key", "password", "secret", "token"};

// Empty if `value` will do.
std::string_view header_value_problem(std::string_view value) {
  const auto control = [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7F; };
  if (std::ranges::any_of(value, control)) return "must be one line, with no control characters";
  return value.size() > kMostHeaderBytes ? "is too long for a header" : "";
}

std::string header_value(Secret& secret, std::string_view setting) {
  std::string value(trim(secret.value()));
  const std::string_view problem = header_value_problem(value);
  if (problem.empty()) return value;
  secret.forget();
  throw Failed("the value of {} {}", setting, problem);
}

UrlTemplate secret_url(Secret& secret) {
  const std::string text = secret.value();
  try {
    UrlTemplate url(trim(text));
    if (url.has_token()) throw BadInput("can't have {{token}}, which is for a url that is written out");
    return url;
  } catch (const Error& error) {
    secret.forget();
    throw Failed("the value of url {}", error.what());
  }
}

// Tells a token from a word such as "webhooks", which a reply may well use.
bool looks_like_token(std::string_view part) {
  const bool word =
      std::ranges::all_of(part, [](char c) { return (c >= 'a' && c <= 'z') || c == '_' || c == '-'; });
  return part.size() >= (word ? 16 : 6);
}

// Adds the parts of `text` between `separators` that may be secrets by themselves.
void add_tokens(std::string_view text, std::string_view separators, std::vector<std::string>& secrets) {
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (looks_like_token(part))
      secrets.insert(secrets.end(), {std::string(part), curl::percent_decode(part)});
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
}

// Telegram's token is "ID:SECRET". The id is public, and replies are full of it.
void add_long_parts(std::string_view token, std::vector<std::string>& secrets) {
  constexpr std::size_t kShortestPart = 16;
  for (const std::string_view part : split(token, ':')) {
    if (part.size() >= kShortestPart && part.size() < token.size()) secrets.emplace_back(part);
  }
}

// Some servers write %2f for %2F.
std::string with_small_escapes(std::string encoded) {
  for (auto at = encoded.find('%'); at != std::string::npos; at = encoded.find('%', at + 1)) {
    encoded.replace(at + 1, 2, ascii_lower(encoded.substr(at + 1, 2)));
  }
  return encoded;
}

void add_url_secrets(std::string_view text, const curl::Url& url, std::vector<std::string>& secrets) {
  secrets.emplace_back(text);
  secrets.push_back(url.query);
  add_tokens(url.path + "?" + url.query, "/?&=", secrets);
  for (const std::string_view segment : split(url.path, '/')) {
    add_long_parts(curl::percent_decode(segment), secrets);
  }
}

}  // namespace

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

bool is_confidential_name(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(kConfidentialWords,
                             [&](const char* word) { return lower.find(word) != std::string::npos; });
}

std::string_view header_name_problem(std::string_view name) {
  if (!is_header_name(name)) return "isn't a valid header name";
  return std::ranges::count(kReservedHeaders, ascii_lower(name)) != 0 ? "is a header that Outbox controls"
                                                                      : "";
}

void refuse_header(const Settings& destination, std::string_view header, std::string_view owner) {
  const Settings* headers = destination.table("headers");
  if (headers == nullptr) return;
  for (const std::string& name : headers->names()) {
    if (ascii_lower(name) == ascii_lower(header)) headers->fail(name, "is set by {}", owner);
  }
}

Endpoint::Endpoint(const Settings& settings, const Settings* destination) : url_(settings.secret("url")) {
  if (!url_) settings.fail("url", "is required");
  if (const Json url = settings.value("url"); url.is_string()) {
    try {
      plain_url_.emplace(trim(url.string()));
    } catch (const Error& error) {
      settings.fail("url", error.what());
    }
  }
  read_token(settings, destination);
  if (const Settings* table = settings.table("query")) read_query(*table);
  if (const Settings* table = settings.table("headers")) read_headers(*table);
  read_login(settings);
}

void Endpoint::read_token(const Settings& settings, const Settings* destination) {
  token_ = settings.secret("token");
  if (!plain_url_ || !plain_url_->has_token()) {
    if (!token_) return;
    settings.fail("token",
                  "has no effect unless the url is written out and has {{token}}, in double braces. "
                  "For an Authorization header, set bearer instead");
  }
  if (!token_ && destination != nullptr && ascii_lower(destination->value("kind").text()) == "http") {
    const Endpoint home(*destination);
    if (home.plain_url_ &&
        ascii_lower(home.plain_url_->fixed().origin()) == ascii_lower(plain_url_->fixed().origin())) {
      token_ = home.token_;
    }
  }
  if (!token_)
    settings.fail("token", R"(is required by the url's {{token}}, like token = { env = "TOKEN" })");
}

void Endpoint::read_query(const Settings& table) {
  for (const std::string& name : table.names()) {
    const Json value = table.value(name);
    if (value.is_object() || value.is_array()) {
      table.fail(name, "must be a string, a number or a boolean: a secret goes in the url, as {{token}}");
    }
    query_.emplace_back(name, value.text());
  }
}

void Endpoint::read_headers(const Settings& table) {
  for (const std::string& name : table.names()) {
    const std::string lower = ascii_lower(name);
    const auto same = [&](const Header& header) { return ascii_lower(header.name) == lower; };
    if (const auto problem = header_name_problem(name); !problem.empty()) table.fail(name, problem);
    if (std::ranges::any_of(headers_, same)) table.fail(name, "is set twice");
    Header header{.name = name, .value = table.secret(name)};
    if (!header.value) table.fail(name, "needs a value");
    const Json written = table.value(name);
    const std::string_view problem = written.is_string() ? header_value_problem(written.string()) : "";
    if (!problem.empty()) table.fail(name, problem);
    header.confidential = !written.is_string() || is_confidential_name(name);
    headers_.push_back(std::move(header));
  }
}

void Endpoint::read_login(const Settings& settings) {
  bearer_ = settings.secret("bearer");
  username_ = settings.secret("username");
  password_ = settings.secret("password");
  if (password_ && !username_) settings.fail("password", "needs a username");
  if (bearer_ && username_) settings.fail("bearer", "can't be used together with username");
  const auto authorization = [](const Header& header) { return ascii_lower(header.name) == "authorization"; };
  if ((bearer_ || username_) && std::ranges::any_of(headers_, authorization)) {
    settings.fail(bearer_ ? "bearer" : "username", "can't be used together with an Authorization header");
  }
  if (const Json name = settings.value("username");
      name.is_string() && name.string().find(':') != std::string::npos) {
    settings.fail("username", "must not hold a colon");
  }
  username_is_secret_ = !password_ || !settings.value("username").is_string();
}

Access Endpoint::open() const {
  Access access{.url = plain_url_ ? *plain_url_ : secret_url(*url_)};
  if (!plain_url_) add_url_secrets(trim(url_->value()), access.url.fixed(), access.secrets);
  if (token_) add_token(access);
  for (const auto& [name, value] : query_) access.url.add_parameter(name, value);
  for (const Header& header : headers_) {
    const std::string value = header_value(*header.value, "headers." + header.name);
    access.headers.emplace_back(header.name, value);
    access.account = hash_of({access.account, header.name, header.value->identity()});
    if (!header.confidential) continue;
    access.secrets.push_back(value);
    // "Token abc" and "session=abc; id=def" are echoed in pieces.
    if (const std::size_t space = value.find(' '); space != std::string::npos) {
      access.secrets.push_back(value.substr(space + 1));
    }
    add_tokens(std::string_view(value).substr(value.find(' ') + 1), " =;,\"", access.secrets);
  }
  add_login(access);
  return access;
}

Access Endpoint::open_for_check() const {
  std::vector<std::shared_ptr<Secret>> secrets{token_, bearer_, password_};
  for (const Header& header : headers_) secrets.push_back(header.value);
  const auto spends = [](const auto& secret) { return secret && secret->spends_refresh_token(); };
  if (std::ranges::none_of(secrets, spends)) return open();
  return {.url = plain_url_ ? *plain_url_ : secret_url(*url_)};
}

// A colon may stand anywhere in a path or a query, and Telegram's tokens have one.
void Endpoint::add_token(Access& access) const {
  const std::string token = header_value(*token_, "token");
  const std::string encoded = curl::percent_encode(token);
  const std::string sent = replace_all(encoded, "%3A", ":");
  access.url.set_token(sent);
  access.account = hash_of({access.account, "token", token_->identity()});
  access.secrets.insert(access.secrets.end(),
                        {token, sent, with_small_escapes(sent), with_small_escapes(encoded)});
  add_long_parts(token, access.secrets);
}

// The header is made here, since libcurl's own authentication may negotiate, and so send twice.
void Endpoint::add_login(Access& access) const {
  if (bearer_) {
    const std::string token = header_value(*bearer_, "bearer");
    access.headers.emplace_back("Authorization", "Bearer " + token);
    access.account = hash_of({access.account, bearer_->identity()});
    access.secrets.push_back(token);
  } else if (username_) {
    const std::string username = header_value(*username_, "username");
    const std::string password = password_ ? password_->value() : "";
    const std::string encoded = to_base64(username + ":" + password);
    access.headers.emplace_back("Authorization", "Basic " + encoded);
    access.account = hash_of({access.account, username_->identity(), password_ ? password_->identity() : ""});
    access.secrets.insert(access.secrets.end(), {password, encoded, encoded.substr(0, encoded.find('='))});
    if (username_is_secret_) access.secrets.push_back(username);
  }
}

void Endpoint::forget() const {
  for (const auto& secret : {url_, token_, bearer_, username_, password_}) {
    if (secret) secret->forget();
  }
  for (const Header& header : headers_) header.value->forget();
}

}  // namespace outbox::http
