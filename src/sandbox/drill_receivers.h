// The drill's stand-ins for production's destinations. Mail goes to a local mail server, and every other kind
// to a local HTTP server. Neither ignores a repeat: each call that arrives counts as an effect.
#pragma once

#include <mutex>
#include <string>

#include "core/json.h"
#include "sandbox/http_receiver.h"
#include "sandbox/smtp_receiver.h"

namespace outbox::sandbox {

class DrillReceivers {
 public:
  // `published` comes from outbox.drill_destinations().
  explicit DrillReceivers(Json published);

  // The text of a config file that sends to them, with no hold.
  std::string config() const;

  // The provider key of each call since the last time, as a JSON array.
  Json take_arrivals();

 private:
  void note(std::string id);
  HttpReply answer(const HttpRequest& request);

  const Json published_;
  std::mutex mutex_;
  Json arrivals_ = Json::array();
  SmtpReceiver smtp_;
  HttpReceiver http_;
};

}  // namespace outbox::sandbox
