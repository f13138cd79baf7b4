// A setting whose value must never reach a log, the database or an error. Making one reads nothing, so a
// process without the credentials can still load the config. Thread-safe.
#pragma once

#include <string>

namespace outbox {

class Secret {
 public:
  virtual ~Secret() = default;

  // Read on first use, then remembered. Throws Error, naming the source.
  virtual std::string value() = 0;

  // The receiver refused the value: read it again next time.
  virtual void forget() = 0;

  // Stands for the account in a hash: the value if it is fixed, otherwise what fetches it.
  virtual std::string identity() { return value(); }
};

}  // namespace outbox
