// Collects a reply's status, headers and body from libcurl's callbacks, within bounds.
// Interim replies (1xx) and trailers are passed over.
#pragma once

#include <string_view>
#include <utility>

#include "http/message.h"

namespace outbox::http {

class ResponseReader {
 public:
  explicit ResponseReader(std::size_t most_body_bytes) : most_body_bytes_(most_body_bytes) {}

  void add_line(std::string_view line);
  // False once the body is over its bound.
  bool add_body(std::string_view bytes);

  Response take();

 private:
  enum class Expecting { status, interim_headers, headers, body };

  void add_status(std::string_view line);
  void add_header(std::string_view line);

  std::size_t most_body_bytes_;
  Expecting expecting_ = Expecting::status;
  std::size_t header_bytes_ = 0;
  Response response_;
};

}  // namespace outbox::http
