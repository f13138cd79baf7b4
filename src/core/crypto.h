// Hashes, random bytes and their encodings, from OpenSSL. Strings here hold raw bytes.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace outbox {

// SHA-256 in hex. Each part's length is hashed too, so moving a boundary changes the result.
std::string hash_of(std::initializer_list<std::string_view> parts);

std::string hmac_sha256(std::string_view key, std::string_view content);
// For signatures: the time that it takes tells nothing but the lengths.
bool equal_in_constant_time(std::string_view one, std::string_view other);

std::string random_bytes(std::size_t count);
std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
// Skips white space and tolerates missing padding; nothing if the text isn't base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace outbox
