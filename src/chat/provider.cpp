#include "chat/provider.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace outbox::chat {

std::string token_of(Secret& token) {
  std::string value = token.value();
  if (std::ranges::all_of(value, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view(":_-.").find(static_cast<char>(c)) != std::string_view::npos;
      })) {
    return value;
  }
  token.forget();
  throw BadInput("the token has a character that no bot's token has, such as a space or a quote");
}

http::Response post_json(http::Client& client, const std::string& url, Headers headers, const Json& body) {
  headers.emplace_back("Content-Type", "application/json; charset=utf-8");
  http::Response response =
      client.exchange({"POST", url, std::move(headers), body.dump()}, [] { return true; });
  if (!response.failure.empty()) throw ChatError(ChatError::Kind::unavailable, response.failure);
  return response;
}

std::string error_words(std::string_view words, std::string_view token) {
  // An echo of a URL may have the colon encoded, so look for what follows it.
  if (const std::size_t colon = token.find(':');
      colon != std::string_view::npos && colon + 1 < token.size()) {
    token.remove_prefix(colon + 1);
  }
  return printable(utf8_prefix(replace_all(words, token, "[token]"), 200));
}

Duration asked_wait(std::string_view seconds) {
  return std::chrono::seconds(std::clamp(parse_number<int>(seconds).value_or(0), 0, 3600));
}

}  // namespace outbox::chat
