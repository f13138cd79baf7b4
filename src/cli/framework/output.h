// All that commands print goes through here, so that no text reaches the terminal as a control sequence.
// Each call is flushed. A failed write to standard output throws: OutputClosed if the reader has gone,
// otherwise Error.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string_view>

#include "core/json.h"

namespace outbox::cli {

class OutputClosed : public std::exception {
 public:
  const char* what() const noexcept override { return "standard output is closed"; }
};

// Exactly one line: a line break inside it is spelt out, like any other control character.
void print_line(std::string_view text = "");
template <typename... Values>
void print_line(fmt::format_string<Values...> format, Values&&... values) {
  print_line(fmt::format(format, std::forward<Values>(values)...));
}
// Keeps line breaks. Not for an agent's or a provider's text, which could pose as further lines.
void print_lines(std::string_view text);

// Unchanged, and so only for what the user's own command printed.
void print_bytes(const std::string& bytes);

void print_json(const Json& json);
void print_json_line(const Json& json);

// "outbox: TEXT" on standard error.
void print_notice(std::string_view text);
template <typename... Values>
void print_notice(fmt::format_string<Values...> format, Values&&... values) {
  print_notice(fmt::format(format, std::forward<Values>(values)...));
}

// Tells of it on standard error, and with `json` also on standard output. Returns `status`.
int report_failure(const std::exception& exception, int status, bool json);

}  // namespace outbox::cli
