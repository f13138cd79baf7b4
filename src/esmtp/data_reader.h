// Reads what follows DATA: finds its end, and removes the stuffed dots (RFC 5321 4.5.2).
//
// Only CRLF.CRLF ends it. A bare CR or LF is kept as it is and ends nothing, so no text can make two mails of
// one. Some clients, such as Python's smtplib, send bare LFs and stuff a dot after those too. So the first of
// two dots is removed there as well.
#pragma once

#include <string>
#include <string_view>

namespace outbox::esmtp {

class DataReader {
 public:
  // Moves bytes from the start of `input` to `message`. True once the final dot has been read, and then
  // `input` has what follows it. It makes no difference how the bytes are divided among calls.
  bool read(std::string_view& input, std::string& message);

 private:
  // What was read last. A dot at the start of a line is held back, as is a CR after it.
  enum class After { text, cr, crlf, crlf_dot, crlf_dot_cr, lf, lf_dot };

  void keep(char byte, std::string& message);

  After after_ = After::crlf;
};

}  // namespace outbox::esmtp
