// Reads an error or a notice as libpq words it when it is verbose. libpqxx hands over that text, but not its
// fields.
#pragma once

#include <string>
#include <string_view>

namespace outbox::store {

struct ServerReport {
  // Empty if the words are libpq's own.
  std::string sqlstate;
  // The first line of the message, and the hint. The other lines may quote the statement's data.
  std::string message;
  // The function of the server that reported it.
  std::string routine;
};

// It depends on no word of the server's, which lc_messages translates. The labels are libpq's, and stay
// English in a program that never calls setlocale().
ServerReport read_report(std::string_view text);

}  // namespace outbox::store
