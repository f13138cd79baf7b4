// The daemon's log, on standard error. Under systemd each line carries its priority in place of a time.
// Every line is made printable. Callers pass no secret and no payload. Thread-safe.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace outbox::log {

enum class Level { info, warning, error };

void write(Level level, std::string_view line);

// While one lives, this thread's lines are held back, and then written at once.
class Batch {
 public:
  Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();
};

template <typename... Values>
void info(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::info, fmt::format(format, std::forward<Values>(values)...));
}

template <typename... Values>
void warning(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::warning, fmt::format(format, std::forward<Values>(values)...));
}

template <typename... Values>
void error(fmt::format_string<Values...> format, Values&&... values) {
  write(Level::error, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace outbox::log
