#include "http/signing.h"

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "http/endpoint.h"

namespace outbox::http {

Signing::Signing(const Settings& destination) {
  const Settings* table = destination.table("signing");
  if (table == nullptr) return;
  table->choice("scheme", {"standard-webhooks"});
  for (const char* name : {"secret", "previous_secret"}) {
    if (auto secret = table->secret(name)) secrets_.emplace_back(name, std::move(secret));
    if (secrets_.empty()) table->fail(name, R"(is required, like secret = { env = "WEBHOOK_SECRET" })");
  }
  for (const char* header : {"webhook-id", "webhook-timestamp", "webhook-signature"}) {
    refuse_header(destination, header, "signing");
  }
}

std::vector<std::string> Signing::keys(std::vector<std::string>& secrets) const {
  constexpr std::string_view kPrefix = "whsec_";
  std::vector<std::string> keys;
  for (const auto& [setting, secret] : secrets_) {
    std::string text(trim(secret->value()));
    if (text.starts_with(kPrefix)) text.erase(0, kPrefix.size());
    const auto key = from_base64(text);
    if (!key || key->empty()) {
      secret->forget();
      throw Failed("the value of signing.{} must be base64, with or without whsec_ before it", setting);
    }
    keys.push_back(*key);
    secrets.push_back(std::move(text));
  }
  return keys;
}

void Signing::forget() const {
  for (const auto& [setting, secret] : secrets_) secret->forget();
}

void sign(Request& request, const std::vector<std::string>& keys, const std::string& id,
          std::int64_t unix_seconds) {
  if (keys.empty()) return;
  const std::string timestamp = std::to_string(unix_seconds);
  const std::string content = id + "." + timestamp + "." + request.body.value_or("");
  const auto signature = [&](const std::string& key) { return "v1," + to_base64(hmac_sha256(key, content)); };
  if (find_header(request.headers, "webhook-id") == nullptr) request.headers.emplace_back("webhook-id", id);
  request.headers.emplace_back("webhook-timestamp", timestamp);
  request.headers.emplace_back("webhook-signature", join(texts_of(keys, signature), " "));
}

}  // namespace outbox::http
