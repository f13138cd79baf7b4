#include "core/text.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <array>

namespace outbox {

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return byte >= ' ' && byte <= '~'; });
}

char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  // GLib would take NUL for the end of the text.
  const gunichar code = lead < 0x80 ? lead : g_utf8_get_char_validated(text.data(), std::ssize(text));
  const bool valid = lead < 0x80 || g_unichar_validate(code) != 0;
  text.remove_prefix(valid ? g_utf8_skip[lead] : 1);
  return valid ? code : kReplacementCharacter;
}

void append_code_point(char32_t code, std::string& out) {
  std::array<char, 6> bytes{};
  out.append(bytes.data(), g_unichar_to_utf8(code, bytes.data()));
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string storable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    append_code_point(code == 0 ? kReplacementCharacter : code, out);
  }
  return out;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    if (!is_control(code)) {
      append_code_point(code, out);
    } else if (code == '\n' || code == '\r' || code == '\t') {
      out += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code < 0x100) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
    } else {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    }
  }
  return out;
}

std::string_view utf8_prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  const char* cut = text.data() + bytes;
  const char* start = g_utf8_find_prev_char(cut - std::min<std::size_t>(bytes, 3), cut + 1);
  return {text.data(), start != nullptr ? start : cut};
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string out(text);
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view old_text, std::string_view new_text) {
  std::string out;
  for (std::size_t at = 0; !old_text.empty() && (at = text.find(old_text)) != std::string_view::npos;) {
    out.append(text.substr(0, at)).append(new_text);
    text.remove_prefix(at + old_text.size());
  }
  return out.append(text);
}

const std::string* find_header(const Headers& headers, std::string_view name) {
  const std::string wanted = ascii_lower(name);
  for (const auto& [candidate, value] : headers) {
    if (candidate.size() == wanted.size() && ascii_lower(candidate) == wanted) return &value;
  }
  return nullptr;
}

}  // namespace outbox
