#include "http/reply/result.h"

#include <algorithm>

#include "core/text.h"
#include "curl/url.h"

namespace outbox::http {
namespace {

// A shorter beginning of a secret gives nothing away, and would match innocent text.
constexpr std::size_t kShortestCutSecret = 4;

Json result_with(const Response& response, Json body) {
  Json::Object headers;
  headers.reserve(response.headers.size());
  for (const auto& [name, value] : response.headers) {
    // A session cookie is a credential.
    if (!name.starts_with("set-cookie")) headers.emplace_back(name, value);
  }
  Json result;
  result.set("status", response.status).set("headers", std::move(headers)).set("body", std::move(body));
  return result;
}

// A body that was cut may end in the beginning of a secret.
std::string without_cut_secret(std::string_view body, const std::vector<std::string>& secrets) {
  const std::size_t length = cut_secret_length(body, secrets);
  if (length < kShortestCutSecret) return std::string(body);
  return std::string(body.substr(0, body.size() - length)) + "[secret]";
}

}  // namespace

std::vector<std::string> spellings_of(const std::vector<std::string>& secrets) {
  std::vector<std::string> spellings;
  for (const std::string& secret : secrets) {
    const std::string quoted = Json(secret).dump();
    const std::string escaped = quoted.substr(1, quoted.size() - 2);
    for (const std::string& spelling :
         {secret, escaped, replace_all(escaped, "/", "\\/"), curl::percent_encode(secret)}) {
      if (std::ranges::find(spellings, spelling) == spellings.end()) spellings.push_back(spelling);
    }
  }
  std::ranges::sort(spellings, std::greater(), &std::string::size);
  return spellings;
}

void keep_result(Outcome& outcome, const Response& response, std::optional<Json> body,
                 const std::vector<std::string>& secrets) {
  const bool cut = response.truncated || response.body.size() > kMostBodyBytes;
  if (cut) outcome.result = result_with(response, response.body.substr(0, kMostBodyBytes));
  if (!cut || (!response.truncated && outcome.fact == Fact::delivered)) {
    Json& whole = cut ? outcome.whole_result : outcome.result;
    whole = result_with(response, body ? std::move(*body) : Json(response.body));
  }
  const std::vector<std::string> spellings = spellings_of(secrets);
  redact(outcome, spellings);
  if (!cut) return;
  outcome.result.set("body", without_cut_secret(outcome.result["body"].text(), spellings));
  outcome.result.set("truncated", true);
}

}  // namespace outbox::http
