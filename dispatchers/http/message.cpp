#include "http/message.h"

#include "core/text.h"

namespace outbox::http {

const std::string* find_header(const Headers& headers, std::string_view name) {
  const std::string wanted = ascii_lower(name);
  for (const auto& [candidate, value] : headers) {
    if (candidate.size() == wanted.size() && ascii_lower(candidate) == wanted) return &value;
  }
  return nullptr;
}

}  // namespace outbox::http
