// The destinations of `outbox dev`: email, charges and posts, against local receivers that accept everything.
#pragma once

#include <functional>
#include <string>

#include "core/duration.h"
#include "sandbox/http_sink.h"
#include "sandbox/smtp_sink.h"

namespace outbox::dev {

inline constexpr const char* kDigestSender = "digests@outbox.example.com";

class DevReceivers {
 public:
  // The callbacks run on many threads at once.
  DevReceivers(sandbox::SmtpSink::OnMail on_mail,
               std::function<void(const sandbox::HttpRequest&)> on_request);

  // The text of a config file that sends to them.
  std::string config(Duration hold) const;
  // More of it, for digests whose links lead to the web server at `web_url`.
  std::string digest_config(const std::string& web_url) const;

 private:
  sandbox::SmtpSink smtp_;
  sandbox::HttpSink http_;
};

}  // namespace outbox::dev
