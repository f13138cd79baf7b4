// How people are told what needs them, as configured.
#pragma once

#include <string>

#include "core/duration.h"
#include "core/json.h"

namespace outbox {

struct Notify {
  std::string destination;
  // Its strings may hold {{summary}}, {{details}} and {{url}}.
  Json payload;
  Duration every = 5min;
  // The review page's address, without a final slash.
  std::string url;
  // The destination's, and where the payload is written: only the database can compare the two.
  Json shape;
  std::string payload_place;
};

}  // namespace outbox
