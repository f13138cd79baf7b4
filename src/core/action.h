// One intended call, as a sender sees it.
#pragma once

#include <string>

#include "core/json.h"

namespace outbox {

struct Action {
  std::string key;
  // The provider key: a UUID that stays the same while the call may have to be repeated.
  std::string id;
  std::string destination;
  Json payload;
  // The payload's address fields as SQL parsed them: {"to": [{"name": "Kim", "address": "kim@..."}]}.
  // `name` is "" if there is none. Senders never parse an agent's addresses themselves.
  Json addresses;
};

}  // namespace outbox
