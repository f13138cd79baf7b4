#include "esmtp/reply.h"

#include <fmt/core.h>

#include <utility>

#include "core/text.h"

namespace outbox::esmtp {
namespace {

// With the code, the status and the CRLF, a line stays within the 512 bytes of RFC 5321 4.5.3.1.5.
constexpr std::size_t kReplyLineTextBytes = 490;
constexpr std::size_t kMostReplyLines = 8;

std::string as_printable_ascii(std::string_view text) {
  std::string ascii;
  while (!text.empty() && ascii.size() <= kReplyLineTextBytes * kMostReplyLines) {
    const char32_t code = take_code_point(text);
    if (code >= ' ' && code <= '~') {
      ascii += static_cast<char>(code);
    } else {
      ascii += fmt::format("\\x{{{:02X}}}", static_cast<unsigned>(code));
    }
  }
  return ascii;
}

// Breaks at a space if there is one.
std::string_view take_reply_line(std::string_view& text) {
  if (text.size() <= kReplyLineTextBytes) return std::exchange(text, {});
  const std::size_t space = text.rfind(' ', kReplyLineTextBytes);
  const bool at_space = space != std::string_view::npos && space > 0;
  const std::string_view line = text.substr(0, at_space ? space : kReplyLineTextBytes);
  text.remove_prefix(line.size() + (at_space ? 1 : 0));
  return line;
}

}  // namespace

std::string reply_lines(const Reply& reply) {
  const std::string ascii = as_printable_ascii(reply.text);
  const std::string status = reply.status.empty() ? "" : reply.status + " ";
  std::string_view rest = ascii;
  std::string lines;
  for (std::size_t count = 1;; ++count) {
    const std::string_view line = take_reply_line(rest);
    const bool last = rest.empty() || count == kMostReplyLines;
    lines += fmt::format("{}{}{}{}{}\r\n", reply.code, last ? ' ' : '-', status, line,
                         last && !rest.empty() ? "..." : "");
    if (last) return lines;
  }
}

}  // namespace outbox::esmtp
