#include "esmtp/arguments.h"

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::esmtp {
namespace {

// The longest local part, "@" and the longest domain (RFC 5321 4.5.3.1).
constexpr std::size_t kLongestAddressBytes = 320;

// The place of the first space or bracket outside quotes, or else the end. Nothing if a quote stays open.
std::optional<std::size_t> end_of_address(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (!quoted && (byte == ' ' || byte == '<' || byte == '>')) return at;
    if (byte == '"') quoted = !quoted;
    if (byte == '\\' && quoted) ++at;
  }
  return quoted ? std::nullopt : std::optional(text.size());
}

}  // namespace

std::optional<Path> parse_path(std::string_view argument, std::string_view keyword) {
  if (!ascii_lower(argument).starts_with(keyword)) return std::nullopt;
  std::string_view rest = trim(argument.substr(keyword.size()));
  if (rest.empty() || printable(rest) != rest) return std::nullopt;
  const bool bracketed = rest.starts_with('<');
  if (bracketed) rest.remove_prefix(1);
  const auto end = end_of_address(rest);
  if (!end) return std::nullopt;
  std::string_view address = rest.substr(0, *end);
  rest.remove_prefix(*end);
  if (bracketed && !rest.starts_with('>')) return std::nullopt;
  if (bracketed) rest.remove_prefix(1);
  if (!rest.empty() && !rest.starts_with(' ')) return std::nullopt;

  // A source route must be accepted, and should be ignored (RFC 5321 4.1.1.3).
  if (address.starts_with('@')) address.remove_prefix(address.find(':') + 1);
  if (address.size() > kLongestAddressBytes) return std::nullopt;
  Path path{.address = std::string(address)};
  for (const std::string_view parameter : split(rest, ' ')) {
    if (!parameter.empty()) path.parameters.push_back(ascii_lower(parameter));
  }
  return path;
}

std::optional<std::string> decode_response(std::string_view line) {
  if (line == "=") return "";
  auto decoded = from_base64(line);
  return decoded && to_base64(*decoded) == line ? decoded : std::nullopt;
}

std::optional<Login> parse_plain(std::string_view response) {
  const auto parts = split(response, '\0');
  if (parts.size() != 3 || (!parts[0].empty() && parts[0] != parts[1])) return std::nullopt;
  return Login{std::string(parts[1]), std::string(parts[2])};
}

}  // namespace outbox::esmtp
