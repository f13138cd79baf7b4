// A named place to send to, as configured.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/duration.h"
#include "core/json.h"
#include "core/secret.h"
#include "core/sender.h"

namespace outbox {

struct RetryPolicy {
  Duration first = 5s;
  Duration max = 1h;
  Duration give_up_after = 24h;
};

struct Destination {
  std::string name;
  std::string kind;
  Duration hold = 10min;
  bool approval_required = false;
  int concurrency = 8;
  RetryPolicy retry;
  Description description;
  std::shared_ptr<Sender> sender;
  // All that its settings name, unread: `run` and `check` read each at the start.
  std::vector<std::shared_ptr<Secret>> secrets;
};

// The part that SQL enforces, as the argument of outbox_private.publish(). Holds no secret and no host.
Json published(const std::vector<Destination>& destinations);

}  // namespace outbox
