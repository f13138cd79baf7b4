// The destinations of `outbox dev`: email, charges and posts, against local receivers that accept everything.
#pragma once

#include <functional>
#include <string>

#include "core/duration.h"
#include "sandbox/http_receiver.h"
#include "sandbox/smtp_receiver.h"

namespace outbox::sandbox {

class DevReceivers {
 public:
  // The callbacks run on many threads at once.
  DevReceivers(SmtpReceiver::OnMail on_mail, std::function<void(const HttpRequest&)> on_request);

  // The text of a config file that sends to them.
  std::string config(Duration hold) const;

 private:
  SmtpReceiver smtp_;
  HttpReceiver http_;
};

}  // namespace outbox::sandbox
