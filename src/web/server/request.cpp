#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "web/server/http.h"

namespace outbox::web {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw Error(Failure::bad_input, "the URL has a % that no two hex digits follow; write % as %25");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  if (storable(decoded) != decoded) {
    throw Error(Failure::bad_input, "the URL holds a NUL, or bytes that aren't UTF-8");
  }
  return decoded;
}

std::string_view Request::header(std::string_view name) const {
  for (const auto& [found, value] : headers) {
    if (found == name) return value;
  }
  return {};
}

Target parse_target(std::string_view target) {
  if (!target.starts_with('/')) throw Error(Failure::bad_input, "the request's path must start with /");
  const std::size_t mark = std::min(target.find('?'), target.size());
  Target parsed;
  for (const std::string_view segment : split(target.substr(1, mark - 1), '/')) {
    parsed.segments.push_back(percent_decoded(segment));
  }
  const std::string query = replace_all(target.substr(std::min(mark + 1, target.size())), "+", " ");
  for (const std::string_view part : split(query, '&')) {
    if (part.empty()) continue;
    const std::size_t equals = std::min(part.find('='), part.size());
    parsed.query.emplace_back(percent_decoded(part.substr(0, equals)),
                              percent_decoded(part.substr(std::min(equals + 1, part.size()))));
  }
  return parsed;
}

}  // namespace outbox::web
