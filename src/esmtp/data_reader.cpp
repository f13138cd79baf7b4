#include "esmtp/data_reader.h"

namespace outbox::esmtp {

bool DataReader::read(std::string_view& input, std::string& message) {
  while (!input.empty()) {
    const char byte = input.front();
    input.remove_prefix(1);
    if (byte == '.' && (after_ == After::crlf || after_ == After::lf)) {
      after_ = after_ == After::crlf ? After::crlf_dot : After::lf_dot;
    } else if (byte == '\r' && after_ == After::crlf_dot) {
      after_ = After::crlf_dot_cr;
    } else if (byte == '\n' && after_ == After::crlf_dot_cr) {
      after_ = After::crlf;
      return true;
    } else {
      keep(byte, message);
    }
  }
  return false;
}

void DataReader::keep(char byte, std::string& message) {
  // A dot that was held back is text if it can't have been stuffed.
  if (after_ == After::crlf_dot_cr) message += ".\r";
  if ((after_ == After::crlf_dot && byte == '\n') || (after_ == After::lf_dot && byte != '.')) message += '.';
  message += byte;
  if (byte == '\n') {
    after_ = after_ == After::cr ? After::crlf : After::lf;
  } else {
    after_ = byte == '\r' ? After::cr : After::text;
  }
}

}  // namespace outbox::esmtp
