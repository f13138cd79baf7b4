// An http or https URL with placeholders, {name} or {a.b}, in its path and query. Whatever fills one stays
// inside its own path segment or query value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"
#include "curl/url.h"

namespace outbox::http {

class UrlTemplate {
 public:
  // Throws Error(bad_input), whose text continues a setting's name and doesn't quote the URL.
  explicit UrlTemplate(std::string_view text);

  // Each placeholder once, in order.
  const std::vector<std::string>& names() const { return names_; }
  // The URL without its placeholders.
  const curl::Url& fixed() const { return fixed_; }

  // Throws Error(bad_input), naming the member that is missing or can't go in a URL.
  std::string fill(const Json& payload) const;
  // `payload` less the members that fill() uses.
  Json remainder(Json payload) const;

 private:
  struct Piece {
    std::string text;
    std::string name;  // the placeholder after the text; empty at the end
  };

  std::vector<Piece> pieces_;
  std::vector<std::string> names_;
  curl::Url fixed_;
};

}  // namespace outbox::http
