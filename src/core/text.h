// Text from agents, providers and files, made safe for where it goes next.
#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outbox {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Removes and returns the first character of non-empty UTF-8. A byte that isn't valid reads as U+FFFD.
char32_t take_code_point(std::string_view& text);
void append_code_point(char32_t code, std::string& out);

// Whether it has only ASCII, and no control character.
bool is_plain_ascii(std::string_view text);

// C0, DEL, C1, and the characters that reorder or break a displayed line.
bool is_control(char32_t code);

// What PostgreSQL accepts: NUL and bytes that aren't UTF-8 become U+FFFD.
std::string storable(std::string_view text);

// One line that is safe on a terminal and in a log: control characters are spelt out, as \n or \x1b.
std::string printable(std::string_view text);

// At most `bytes` bytes from the start, never cut inside a character.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view old_text, std::string_view new_text);

// The text that `text_of`, a function or a member, gives for each item.
std::vector<std::string> texts_of(const auto& items, const auto& text_of) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.emplace_back(std::invoke(text_of, item));
  return texts;
}

// Nothing unless all of `text` is a number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

using Headers = std::vector<std::pair<std::string, std::string>>;
// The first with this name in any letter case; nullptr if there is none.
const std::string* find_header(const Headers& headers, std::string_view name);

}  // namespace outbox
