// The exception for failures that a person is told about. Its text names the cause and the place, and
// never holds a secret.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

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

// Makes an Error from a message, or from a format and its values.
template <Failure kFailure>
class ErrorOf : public Error {
 public:
  explicit ErrorOf(const std::string& message) : Error(kFailure, message) {}
  template <typename... Values>
  explicit ErrorOf(fmt::format_string<Values...> format, Values&&... values)
      : Error(kFailure, fmt::format(format, std::forward<Values>(values)...)) {}
};
using Failed = ErrorOf<Failure::failed>;
using BadInput = ErrorOf<Failure::bad_input>;
using TooLate = ErrorOf<Failure::too_late>;
using Busy = ErrorOf<Failure::busy>;

}  // namespace outbox
