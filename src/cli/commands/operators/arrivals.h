// Shows what reaches the local receivers of `outbox dev`, decoded, or as one line of JSON each. Thread-safe.
// A failure to print never fails the delivery.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "core/json.h"
#include "sandbox/http_sink.h"
#include "sandbox/smtp_sink.h"

namespace outbox::cli {

class Arrivals {
 public:
  explicit Arrivals(bool as_json) : as_json_(as_json) {}

  void show(const sandbox::Mail& mail);
  void show(const sandbox::HttpRequest& request);
  // Prints `event`, or else `lines`, with no arrival in between.
  void announce(const Json& event, const std::vector<std::string>& lines);

 private:
  bool as_json_;
  std::mutex mutex_;
};

}  // namespace outbox::cli
