// The outside world: an HTTP server and a mail server that write each effect in the ledger. Only the routes
// with a key drop a repeat, and only by its Idempotency-Key.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

#include "core/json.h"
#include "ledger.h"
#include "plan.h"
#include "support/http_receiver.h"
#include "support/smtp_receiver.h"
#include "tripwire.h"

namespace outbox::faults {

// A payload from which a receiver can tell the action and the version.
Json payload_of(Route route, int action, int version);

class Receivers {
 public:
  Receivers(const Plan& plan, Ledger& ledger, Tripwire& tripwire);

  // The config's destinations.
  std::string destinations() const;
  // No more bad replies.
  void behave() { misbehaving_ = false; }

 private:
  std::string settings_of(Route route) const;
  Conduct take_call(int action);
  bool shows(int action) const;
  sandbox::HttpReply reply_after_acting(Conduct conduct, int action) const;
  sandbox::HttpReply on_request(const sandbox::HttpRequest& request);
  void on_mail(const sandbox::Mail& mail);
  sandbox::SmtpReply on_smtp_step(const sandbox::SmtpStep& step);
  bool is_repeat(const sandbox::HttpRequest& request, Route route);

  const Plan& plan_;
  Ledger& ledger_;
  Tripwire& tripwire_;
  std::atomic<bool> misbehaving_;
  std::mutex mutex_;
  std::unordered_map<std::string, WallClock::time_point> first_uses_;  // by idempotency key
  sandbox::HttpReceiver http_;
  sandbox::SmtpReceiver smtp_;
};

}  // namespace outbox::faults
