#include "http/response_reader.h"

#include <charconv>

#include "core/text.h"

namespace outbox::http {

void ResponseReader::add_line(std::string_view line) {
  const bool blank = line == "\r\n" || line == "\n";
  switch (expecting_) {
    case Expecting::status:
      add_status(line);
      break;
    case Expecting::interim_headers:
      if (blank) expecting_ = Expecting::status;
      break;
    case Expecting::headers:
      if (blank) expecting_ = Expecting::body;
      add_header(line);
      break;
    case Expecting::body:
      break;
  }
}

void ResponseReader::add_status(std::string_view line) {
  const std::size_t space = line.find(' ');
  int status = 0;
  if (line.starts_with("HTTP/") && space != std::string_view::npos) {
    const std::string_view rest = trim(line.substr(space));
    std::from_chars(rest.data(), rest.data() + rest.size(), status);
  }
  if (status >= 200) response_.status = status;
  expecting_ = status >= 200 ? Expecting::headers : Expecting::interim_headers;
}

void ResponseReader::add_header(std::string_view line) {
  const std::size_t colon = line.find(':');
  const bool folded = line.starts_with(' ') || line.starts_with('\t');  // obsolete, and passed over
  if (colon == std::string_view::npos || folded) return;
  if (header_bytes_ + line.size() > kMostHeaderBytes) {
    response_.headers_cut = true;
    return;
  }
  header_bytes_ += line.size();
  std::string name = ascii_lower(trim(line.substr(0, colon)));
  const std::string_view value = trim(line.substr(colon + 1));
  for (auto& [known, values] : response_.headers) {
    if (known != name) continue;
    values.append(", ").append(value);
    return;
  }
  response_.headers.emplace_back(std::move(name), value);
}

bool ResponseReader::add_body(std::string_view bytes) {
  const std::size_t room = most_body_bytes_ - response_.body.size();
  response_.body += bytes.substr(0, room);
  return bytes.size() <= room;
}

Response ResponseReader::take() {
  if (expecting_ == Expecting::headers) response_.headers_cut = response_.truncated = true;
  return std::move(response_);
}

}  // namespace outbox::http
