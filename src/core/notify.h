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
  // Digests also name what is about to leave.
  bool held = false;
  // What a link may do without a sign-in: "none", "stop" or "all".
  std::string links;
  // The destination's, and where the payload is written: only the database can compare the two.
  Json shape;
  std::string payload_place;
};

}  // namespace outbox
