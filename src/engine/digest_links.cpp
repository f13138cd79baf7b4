#include "engine/digest_links.h"

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::engine {
namespace {

constexpr std::size_t kLinkSecretBytes = 20;
constexpr std::size_t kLinkSecretPartLength = 8;

}  // namespace

void fill_links(store::Connection& connection, store::DueAction& due) {
  if (due.action.agent != "(outbox)" || due.payload.empty()) return;
  static const std::string process_key = random_bytes(32);
  std::string secret = to_hex(hmac_sha256(process_key, due.action.key).substr(0, kLinkSecretBytes));
  const std::string placeholder = store::open_link(connection, due.action.id, secret);
  if (placeholder.empty()) return;
  due.payload = replace_all(due.payload, placeholder, secret);
  due.link_secret = std::move(secret);
}

std::vector<std::string> with_its_parts(const std::string& secret) {
  std::vector<std::string> parts;
  if (!secret.empty()) parts.push_back(secret);
  for (std::size_t start = 0; start < secret.size(); start += kLinkSecretPartLength) {
    parts.push_back(secret.substr(start, kLinkSecretPartLength));
  }
  return parts;
}

}  // namespace outbox::engine
