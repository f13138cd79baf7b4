#include "curl/url.h"

#include <curl/curl.h>

#include <memory>

namespace outbox::curl {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  return CurlText(text, curl_free).get();
}

}  // namespace

std::optional<Url> parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (!url) throw std::bad_alloc();
  if (text.find('\0') != std::string::npos || text.find("://") == std::string::npos) return std::nullopt;
  if (curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_PATH_AS_IS) != CURLUE_OK)
    return std::nullopt;
  return Url{.scheme = part_of(url.get(), CURLUPART_SCHEME),
             .user = percent_decode(part_of(url.get(), CURLUPART_USER)),
             .password = percent_decode(part_of(url.get(), CURLUPART_PASSWORD)),
             .host = part_of(url.get(), CURLUPART_HOST),
             .port = part_of(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT),
             .path = part_of(url.get(), CURLUPART_PATH),
             .query = part_of(url.get(), CURLUPART_QUERY)};
}

// curl_easy_escape gives up at 8 MB, and a form's value may be longer.
std::string percent_encode(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  encoded.reserve(text.size());
  for (const char c : text) {
    const bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    const auto byte = static_cast<unsigned char>(c);
    if (alphanumeric || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += c;
    } else {
      encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  if (text.empty()) return "";  // to libcurl, a length of 0 means "up to the NUL"
  int length = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &length),
                         curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(length)};
}

}  // namespace outbox::curl
