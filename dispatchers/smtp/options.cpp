#include "smtp/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "curl/url.h"
#include "smtp/ehlo.h"
#include "smtp/headers.h"
#include "smtp/mime.h"

namespace outbox::smtp {
namespace {

// RFC 5321 4.5.3.2.6: giving up on the answer to the final dot any sooner invites duplicates.
constexpr Duration kDefaultTimeout = 10min;

// As many as src/sql/payload admits for any destination.
constexpr std::int64_t kMostRecipients = 1000;

constexpr std::string_view kUrlRule =
    "must look like smtp://mail.example.com:587 or smtps://mail.example.com";

std::optional<curl::Url> parse_mail_url(const std::string& text) {
  std::optional<curl::Url> url = curl::parse_url(text);
  if (!url || (url->scheme != "smtp" && url->scheme != "smtps") || !url->query.empty()) return std::nullopt;
  return url;
}

void check_written_url(const Settings& settings, const Options& options) {
  const Json written = settings.value("url");
  if (!written.is_string()) return;
  const std::optional<curl::Url> url = parse_mail_url(written.string());
  if (!url) settings.fail("url", kUrlRule);
  if (url->scheme == "smtps" && !options.tls_required) {
    settings.fail("tls", "can't be \"none\" with an smtps:// url");
  }
  if (!url->user.empty() && options.username) settings.fail("username", "is also given in the url");
  if (url->path != "/" && !options.ehlo.empty()) settings.fail("ehlo", "is also given as the url's path");
  if (options.auth != "password" && !options.username && url->user.empty()) {
    settings.fail("auth", "needs username and password");
  }
}

std::string read_auth(const Settings& settings, const Secret* password) {
  std::string auth = settings.choice("auth", {"password", "plain", "login", "cram-md5", "xoauth2"});
  if (password == nullptr || !password->is_access_token()) return auth;
  if (settings.text("auth") && auth != "xoauth2") {
    settings.fail("auth", R"(must be "xoauth2" or left out, since password is an OAuth token)");
  }
  return "xoauth2";
}

std::string read_ehlo(const Settings& settings) {
  const std::optional<std::string> written = settings.text("ehlo");
  if (!written) return "";
  const std::optional<std::string> name = parse_ehlo_name(*written);
  if (!name) settings.fail("ehlo", R"(must be a host name like "app.example.com", or an IP address)");
  return *name;
}

// Returns the wire address.
std::string allow_sender(const Settings& settings, std::string_view name, const std::string& address,
                         std::vector<std::string>& allowed) {
  std::string wire;
  try {
    wire = wire_address(address);
  } catch (const Error& error) {
    settings.fail(name, "is not valid: {}", error.what());
  }
  for (const std::string& form : {ascii_lower(address), ascii_lower(wire)}) {
    if (std::find(allowed.begin(), allowed.end(), form) == allowed.end()) allowed.push_back(form);
  }
  return wire;
}

Json json_texts(const std::vector<std::string>& texts) {
  return Json::Array(texts.begin(), texts.end());
}

Json shape_field(const char* name, const char* type, std::string description) {
  return Json::object(
      {{"name", name}, {"type", type}, {"required", false}, {"description", std::move(description)}});
}

}  // namespace

Options::Options(const Settings& settings)
    : url(settings.secret("url")),
      username(settings.secret("username")),
      password(settings.secret("password")),
      auth(read_auth(settings, password.get())),
      ehlo(read_ehlo(settings)),
      tls_required(settings.choice("tls", {"required", "none"}) == "required"),
      ca_file(settings.path("ca_file")),
      timeout(settings.duration("timeout", 1ms).value_or(kDefaultTimeout)),
      max_recipients(static_cast<std::size_t>(
          settings.integer("max_recipients", 1, kMostRecipients).value_or(kMostRecipients))),
      replies(read_reply_rules(settings)) {
  if (!url) settings.fail("url", "is required");
  if (username && !password) settings.fail("password", "is required with username");
  if (password && !username) settings.fail("username", "is required with password");
  if (auth == "xoauth2" && !username)
    settings.fail("auth", "needs username, and the access token as password");
  check_written_url(settings, *this);
  if (ca_file && !tls_required) settings.fail("ca_file", "has no use with tls = \"none\"");

  const std::string written = settings.required_text("from");
  const std::optional<Mailbox> mailbox = parse_mailbox(written);
  if (!mailbox || written.find_first_of("\r\n") != std::string::npos) {
    settings.fail("from", "must be one address, such as \"Acme <hello@example.com>\"");
  }
  from = {mailbox->name, allow_sender(settings, "from", mailbox->address, allowed_from)};
  for (const std::string& pattern : settings.texts("allow_from")) {
    if (pattern == "*") {
      allowed_from.push_back(pattern);
    } else if (pattern.find('*', pattern.starts_with("*@") ? 1 : 0) != std::string::npos) {
      settings.fail("allow_from", "takes addresses, *@domain and * alone, and no other pattern");
    } else {
      allow_sender(settings, "allow_from", pattern, allowed_from);
    }
  }
}

Account Options::server() const {
  const std::optional<curl::Url> parsed = parse_mail_url(url->value());
  if (!parsed) throw BadInput("url {}", kUrlRule);
  curl::Url ascii = *parsed;
  if (!is_ascii(ascii.host)) {
    const std::optional<std::string> host = parse_ehlo_name(ascii.host);
    if (!host) throw BadInput("url has an invalid host name");
    ascii.host = *host;
  }
  return {.url = parsed->origin() + parsed->path,
          .origin = ascii.origin(),
          .secured = tls_required || parsed->scheme == "smtps",
          .ehlo = ehlo.empty() ? curl::percent_decode(parsed->path.substr(1)) : ehlo,
          .username = username ? "" : parsed->user,
          .password = username ? "" : parsed->password,
          .auth = auth};
}

Account Options::account() const {
  Account account = server();
  if (username) {
    account.username = username->value();
    account.password = password->value();
  }
  if (account.username.empty() && (username || !account.password.empty())) {
    throw BadInput("username is empty");
  }
  return account;
}

void Options::forget_secrets() const {
  for (const auto& secret : {url, username, password}) {
    if (secret) secret->forget();
  }
}

bool Options::allows_from(const std::string& address) const {
  const std::string lower = ascii_lower(address);
  const std::string whole_domain = fmt::format("*@{}", domain_of(lower));
  return std::any_of(allowed_from.begin(), allowed_from.end(), [&](const std::string& allowed) {
    return allowed == lower || allowed == whole_domain || allowed == "*";
  });
}

Json Options::shape() const {
  const Json fields = Json::array({
      shape_field("to", "addresses",
                  "Recipients: \"kim@example.com\" or \"Kim Roe <kim@example.com>\", one or more.")
          .set("recipients", true),
      shape_field("cc", "addresses", "Recipients of a copy.").set("recipients", true),
      shape_field("bcc", "addresses", "Recipients whom the message doesn't name.").set("recipients", true),
      shape_field("from", "address", fmt::format("The sender, if not {}.", from.address))
          .set("allowed", json_texts(allowed_from)),
      shape_field("reply_to", "addresses", "Where replies should go, if not to the sender."),
      shape_field("subject", "line", "The subject, on one line."),
      shape_field("text", "string", "The body as plain text."),
      shape_field("html", "string", "The body as HTML, alone or beside text."),
      shape_field("in_reply_to", "message_ids", "The Message-ID of the mail that this one answers."),
      shape_field("references", "message_ids", "The Message-IDs of the thread, oldest first."),
      shape_field("headers", "headers", "Further headers by name, such as List-Unsubscribe.")
          .set("reserved", json_texts(reserved_headers()))
          .set("syntax", header_syntax()),
      shape_field(
          "attachments", "attachments",
          "Files, each with filename, content_base64 and optionally content_type. With a content_id, it is a "
          "picture that the HTML shows as <img src=\"cid:ID\">. A mail has the type message/rfc822."),
      shape_field("calendar", "calendar",
                  "An invitation as iCalendar text, with METHOD:REQUEST, or METHOD:CANCEL to cancel it."),
      shape_field("calendar_filename", "line", "The invitation's file, if not invite.ics."),
      shape_field("to_header", "addresses", "What the To header says, if not `to`. It adds no recipient.")
          .set("verbatim", true),
      shape_field("cc_header", "addresses", "What the Cc header says, if not `cc`. It adds no recipient.")
          .set("verbatim", true),
      shape_field("sender_header", "address", "Who sends on behalf of `from`.")
          .set("allowed", json_texts(allowed_from)),
  });
  return Json::object(
      {{"object", true},
       {"closed", true},
       {"sender", from.address},
       {"max_recipients", static_cast<std::int64_t>(max_recipients)},
       {"any_of", Json::array({json_texts({"to", "cc", "bcc"}), json_texts({"text", "html"})})},
       {"fields", fields}});
}

}  // namespace outbox::smtp
