// The setting `idempotency`: where a request carries its action's id, and how long the receiver honours it.
#pragma once

#include <optional>
#include <string>

#include "core/settings.h"

namespace outbox::http {

struct Idempotency {
  // Exactly one of these two is set. A field may be nested: "batch.id".
  std::string header;
  std::string field;
  Duration window{};

  // Sets `field` to `id`, in place of whatever the payload has there. Throws Error(bad_input) if something
  // other than an object is in the way.
  void put_field(Json& body, const std::string& id) const;
};

// Nothing if the setting is missing or false. Throws Error(bad_input) on a bad one.
std::optional<Idempotency> read_idempotency(const Settings& destination);

}  // namespace outbox::http
