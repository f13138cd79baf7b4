#include "dev/receivers.h"

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/json.h"

namespace outbox::dev {
namespace {

// Like a real provider, answers with the id of the new charge or post.
sandbox::JsonReply fake_provider_reply(const sandbox::HttpRequest& request) {
  const bool is_charge = request.target == "/charges";
  const std::string id = (is_charge ? "charge_" : "post_") + to_hex(random_bytes(6));
  Json body = Json::object({{"id", id}, {"status", is_charge ? "succeeded" : "published"}});
  if (!is_charge) body.set("url", "https://blog.example.com/" + id);
  return {.status = 201, .body = body};
}

}  // namespace

DevReceivers::DevReceivers(sandbox::SmtpSink::OnMail on_mail,
                           std::function<void(const sandbox::HttpRequest&)> on_request)
    : smtp_(std::move(on_mail)), http_([show = std::move(on_request)](const sandbox::HttpRequest& request) {
        show(request);
        return fake_provider_reply(request);
      }) {}

std::string DevReceivers::config(Duration hold) const {
  return fmt::format(
      R"(# `outbox dev` writes this file anew at each start. To change it, copy it and pass --config.

[destinations.email]
kind = "smtp"
url = "{0}"
tls = "none"
from = "Outbox <outbox@example.com>"
allow_from = ["*"]
hold = "{2}"

[destinations.charges]
kind = "http"
url = "{1}/charges"
encoding = "form"
hold = "{2}"

[destinations.posts]
kind = "http"
url = "{1}/posts"
hold = "{2}"
)",
      smtp_.url(), http_.url(), format_duration(hold));
}

std::string DevReceivers::digest_config(const std::string& web_url) const {
  return fmt::format(R"(
[destinations.digests]
kind = "smtp"
url = "{}"
tls = "none"
from = "Outbox <{}>"
description = "Outbox's own digests."
agents = []

[web]
listen = "{}"

[notify]
destination = "digests"
payload = {{ to = "you@example.com", subject = "{{{{summary}}}}", text = "{{{{details}}}}" }}
every = "2s"
held = true
links = "stop"
)",
                     smtp_.url(), kDigestSender, web_url.substr(web_url.find("//") + 2));
}

}  // namespace outbox::dev
