// The setting `marker`: text that names the action and is added to its body. It lets a lookup recognise the
// action at a receiver that has no idempotency key, and may change whatever else it is given.
#pragma once

#include <optional>
#include <string>

#include "http/placeholders.h"

namespace outbox::http {

class Marker {
 public:
  // Throws Error(bad_input) on a bad setting.
  explicit Marker(const Settings& marker);

  // Appends the text to its member of `body`, which is created if it is missing. Throws Error(bad_input) if
  // something other than a string is there.
  void add_to(Json& body, const Action& action) const;

 private:
  std::string field_;
  TextTemplate text_;
};

std::optional<Marker> read_marker(const Settings& destination);

}  // namespace outbox::http
