// The exception for failures that a person is told about. Its text names the cause and the place, and
// never holds a secret.
#pragma once

#include <stdexcept>
#include <string>

namespace outbox {

// The values are the program's exit statuses.
enum class Failure { failed = 1, bad_input = 2, too_late = 3, busy = 75 };

class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}
  Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace outbox
