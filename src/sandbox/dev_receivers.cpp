#include "sandbox/dev_receivers.h"

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/json.h"

namespace outbox::sandbox {
namespace {

// As a provider would, it answers with the id of what it has made.
HttpReply made_up_reply(const HttpRequest& request) {
  const bool is_charge = request.target == "/charges";
  const std::string id = (is_charge ? "charge_" : "post_") + to_hex(random_bytes(6));
  Json body = Json::object({{"id", id}, {"status", is_charge ? "succeeded" : "published"}});
  if (!is_charge) body.set("url", "https://blog.example.com/" + id);
  return {.status = 201, .headers = {{"Content-Type", "application/json"}}, .body = body.dump()};
}

}  // namespace

DevReceivers::DevReceivers(SmtpReceiver::OnMail on_mail, std::function<void(const HttpRequest&)> on_request)
    : smtp_(std::move(on_mail)), http_([show = std::move(on_request)](const HttpRequest& request) {
        show(request);
        return made_up_reply(request);
      }) {}

std::string DevReceivers::config(Duration hold) const {
  return fmt::format(
      R"(# `outbox dev` writes this file anew at each start. To change it, copy it and pass --config.

[destinations.email]
kind = "smtp"
url = "{0}"
tls = "none"
from = "Outbox <outbox@example.com>"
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

}  // namespace outbox::sandbox
