#include "core/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <memory>

#include "core/error.h"

namespace outbox {
namespace {

unsigned char* bytes_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

void require_openssl(int status) {
  if (status != 1) throw Failed("OpenSSL could not give a hash or random bytes");
}

}  // namespace

std::string hash_of(std::initializer_list<std::string_view> parts) {
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require_openssl(EVP_DigestInit_ex(context.get(), sha256, nullptr));
  for (const std::string_view part : parts) {
    const std::string length = std::to_string(part.size()) + ":";
    require_openssl(EVP_DigestUpdate(context.get(), length.data(), length.size()));
    require_openssl(EVP_DigestUpdate(context.get(), part.data(), part.size()));
  }
  std::string hash(32, '\0');
  require_openssl(EVP_DigestFinal_ex(context.get(), bytes_of(hash), nullptr));
  return to_hex(hash);
}

std::string hmac_sha256(std::string_view key, std::string_view content) {
  std::string mac(32, '\0');
  const unsigned char* done = HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(content),
                                   content.size(), bytes_of(mac), nullptr);
  require_openssl(done != nullptr ? 1 : 0);
  return mac;
}

bool equal_in_constant_time(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require_openssl(RAND_bytes(bytes_of(bytes), static_cast<int>(count)));
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const char byte : bytes) {
    const auto value = static_cast<unsigned char>(byte);
    hex += kDigits[value >> 4U];
    hex += kDigits[value & 0xFU];
  }
  return hex;
}

std::string to_base64(std::string_view bytes) {
  std::string text(4 * ((bytes.size() + 2) / 3) + 1, '\0');
  text.resize(EVP_EncodeBlock(bytes_of(text), bytes_of(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  while (digits.ends_with('=')) digits.pop_back();
  if (digits.size() % 4 == 1 || digits.find_first_of("=-") != std::string::npos) return std::nullopt;
  const std::size_t size = digits.size() * 3 / 4;
  digits.append((4 - digits.size() % 4) % 4, '=');
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(bytes_of(bytes), bytes_of(digits), static_cast<int>(digits.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace outbox
