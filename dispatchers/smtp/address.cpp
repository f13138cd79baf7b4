#include "smtp/address.h"

#include <idn2.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace outbox::smtp {
namespace {

// RFC 5321 allows 64 bytes before the @ and 255 after it.
constexpr std::size_t kLongestAddress = 320;

[[noreturn]] void refuse_address(std::string_view address, std::string_view problem) {
  throw BadInput("the address \"{}\" {}", printable(utf8_prefix(address, kLongestAddress)), problem);
}

// libcurl pastes an address into its command, where a line break would start another command, and a space
// or a bracket a parameter.
bool stays_in_brackets(std::string_view address) {
  bool quoted = false;
  bool escaped = false;
  for (const char c : address) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') return false;
    if (!quoted && (c == ' ' || c == '<' || c == '>' || c == ',')) return false;
    if (c == '"' && !escaped) quoted = !quoted;
    escaped = quoted && !escaped && c == '\\';
  }
  return !quoted;
}

// Empty if the domain has no such form.
std::string punycode(const std::string& domain) {
  // The older, transitional rules admit some names that are in use, such as those with symbols.
  for (const int rules : {IDN2_NONTRANSITIONAL, IDN2_TRANSITIONAL}) {
    char* ascii = nullptr;
    const int status = idn2_to_ascii_8z(domain.c_str(), &ascii, IDN2_NFC_INPUT | rules);
    const std::unique_ptr<char, decltype(&idn2_free)> owner(ascii, idn2_free);
    if (status == IDN2_OK) return ascii;
  }
  return {};
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
}

std::string_view domain_of(std::string_view address) {
  const std::size_t at = address.rfind('@');
  return at == std::string_view::npos ? std::string_view() : address.substr(at + 1);
}

std::string wire_address(std::string_view address) {
  const std::string_view domain = domain_of(address);
  if (domain.empty() || domain.size() + 1 == address.size()) refuse_address(address, "is not name@domain");
  std::string wire(address);
  if (!is_ascii(domain) && stays_in_brackets(address)) {
    const std::string ascii = punycode(std::string(domain));
    if (ascii.empty()) refuse_address(address, "has an invalid domain");
    wire.replace(wire.size() - domain.size(), domain.size(), ascii);
  }
  if (!stays_in_brackets(wire)) refuse_address(address, "holds a character that no address may hold");
  if (wire.size() > kLongestAddress) refuse_address(address, "is too long");
  return wire;
}

std::vector<Mailbox> mailboxes(const Action& action, std::string_view field) {
  std::vector<Mailbox> list;
  for (const Json& item : action.addresses[field].items()) {
    list.push_back({item["name"].text(), wire_address(item["address"].text())});
  }
  return list;
}

std::vector<std::string> recipients_of(const Action& action) {
  std::vector<std::string> recipients;
  std::set<std::string> seen;
  for (const char* field : {"to", "cc", "bcc"}) {
    for (Mailbox& mailbox : mailboxes(action, field)) {
      if (seen.insert(ascii_lower(mailbox.address)).second) recipients.push_back(std::move(mailbox.address));
    }
  }
  if (recipients.empty()) throw BadInput("it has no recipient in to, cc or bcc");
  return recipients;
}

}  // namespace outbox::smtp
