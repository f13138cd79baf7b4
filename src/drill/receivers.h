// The drill's stand-ins for production's destinations. Mail goes to a local mail server, and every other kind
// to a local HTTP server. Neither ignores a repeat: each call that arrives counts as an effect.
#pragma once

#include <mutex>
#include <string>

#include "core/json.h"
#include "sandbox/http_sink.h"
#include "sandbox/smtp_sink.h"

namespace outbox::drill {

class DrillReceivers {
 public:
  // `published` comes from outbox.drill_destinations().
  explicit DrillReceivers(Json published);

  // The text of a config file that sends to them, with no hold.
  std::string config() const;

  // The provider key of each call not yet taken, as a JSON array.
  Json take_arrivals();

 private:
  void record_arrival(std::string id);
  sandbox::JsonReply answer(const sandbox::HttpRequest& request);

  const Json published_;
  std::mutex mutex_;
  Json arrivals_ = Json::array();
  sandbox::SmtpSink smtp_;
  sandbox::HttpSink http_;
};

}  // namespace outbox::drill
