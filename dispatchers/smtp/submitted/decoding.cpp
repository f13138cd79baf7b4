#include "smtp/submitted/decoding.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "smtp/gmime.h"

namespace outbox::smtp {
namespace {

constexpr std::size_t kLongestCharset = 40;

// The name for iconv. Mail programs read some labels as a larger charset, which is what their writers use.
std::string iconv_charset(std::string_view label) {
  constexpr std::pair<std::string_view, std::string_view> kReadAs[] = {
      {"", "utf-8"},
      {"ansi_x3.4-1968", "utf-8"},  // cron's name for ASCII
      {"ascii", "utf-8"},
      {"us-ascii", "utf-8"},
      {"unknown-8bit", "utf-8"},
      {"utf8", "utf-8"},
      {"iso-8859-1", "cp1252"},
      {"latin-1", "cp1252"},
      {"latin1", "cp1252"},
      {"iso-8859-8-i", "iso-8859-8"},
      {"iso-8859-9", "cp1254"},
      {"tis-620", "cp874"},
      {"gb2312", "gbk"},
      {"euc-kr", "cp949"},
      {"ks_c_5601-1987", "cp949"},
      {"shift-jis", "cp932"},
      {"shift_jis", "cp932"}};
  std::string lower = ascii_lower(trim(label));
  for (const auto& [written, meant] : kReadAs) {
    if (written == lower) return std::string(meant);
  }
  return lower;
}

struct EncodedWord {
  std::string charset;
  char encoding;  // 'b' or 'q'
  std::string_view text;
  std::size_t length;
};

// The one that `value` begins with: =?CHARSET?ENCODING?TEXT?=
std::optional<EncodedWord> leading_encoded_word(std::string_view value) {
  if (!value.starts_with("=?")) return std::nullopt;
  const std::size_t mark = value.find_first_of("? \t", 2);
  if (mark == 2 || mark == std::string_view::npos) return std::nullopt;
  const std::string encoding = ascii_lower(value.substr(mark, 3));
  if (encoding != "?b?" && encoding != "?q?") return std::nullopt;
  const std::size_t end = value.find('?', mark + 3);
  if (end == std::string_view::npos || value.substr(end, 2) != "?=") return std::nullopt;
  const std::string_view label = value.substr(2, mark - 2);  // a language may follow a *
  return EncodedWord{ascii_lower(label.substr(0, label.find('*'))), encoding[1],
                     value.substr(mark + 3, end - mark - 3), end + 2};
}

std::string bytes_of_word(const EncodedWord& word, std::string_view place) {
  std::optional<std::string> bytes;
  if (word.encoding == 'b') {
    bytes = from_base64(word.text);
  } else {
    const std::string escaped =
        replace_all(replace_all(replace_all(word.text, "%", "%25"), "=", "%"), "_", " ");
    if (char* unescaped = g_uri_unescape_string(escaped.c_str(), nullptr)) bytes = take_text(unescaped);
  }
  if (!bytes) throw BadInput("{} has a broken encoded word", place);
  return *bytes;
}

// Removes and decodes the encoded words that `value` begins with. Neighbours are joined as bytes, since some
// programs split a character between two.
std::string take_encoded_words(std::string_view& value, std::string_view place) {
  std::string text;
  std::string bytes;
  for (auto word = leading_encoded_word(value); word;) {
    bytes += bytes_of_word(*word, place);
    value.remove_prefix(word->length);
    const std::string_view rest = value.substr(std::min(value.size(), value.find_first_not_of(" \t")));
    auto next = leading_encoded_word(rest);
    if (next) value = rest;
    if (!next || next->charset != word->charset)
      text += to_utf8(std::exchange(bytes, ""), word->charset, place);
    word = std::move(next);
  }
  return text;
}

std::string with_words_rewritten(std::string_view value, std::string_view place, bool stays_encoded) {
  std::string result;
  while (!value.empty()) {
    if (leading_encoded_word(value)) {
      const std::string text = take_encoded_words(value, place);
      result += stays_encoded && !text.empty() ? "=?UTF-8?B?" + to_base64(text) + "?=" : text;
    } else {
      result += value.front();
      value.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

bool is_read_as_utf8(std::string_view charset) {
  return iconv_charset(charset) == "utf-8";
}

std::string to_utf8(std::string_view bytes, std::string_view charset, std::string_view place) {
  const std::string name = iconv_charset(charset);
  const std::string shown = printable(storable(utf8_prefix(charset, kLongestCharset)));
  // After a slash, iconv takes options such as IGNORE.
  const bool is_name = name.size() <= kLongestCharset && name.find_first_of("/,") == std::string::npos;
  gsize size = 0;
  GError* error = nullptr;
  const std::unique_ptr<char, decltype(&g_free)> converted(
      is_name ? g_convert(bytes.empty() ? "" : bytes.data(), std::ssize(bytes), "UTF-8", name.c_str(),
                          nullptr, &size, &error)
              : nullptr,
      g_free);
  const bool is_unknown =
      !converted && (error == nullptr || (error->code != G_CONVERT_ERROR_ILLEGAL_SEQUENCE &&
                                          error->code != G_CONVERT_ERROR_PARTIAL_INPUT));
  g_clear_error(&error);
  if (is_unknown) throw BadInput("{} has the unknown charset \"{}\"", place, shown);
  std::string text = converted ? std::string(converted.get(), size) : "";
  if (text.find('\0') != std::string::npos) throw BadInput("{} holds a NUL byte, so it is no text", place);
  if (converted && g_utf8_validate_len(text.data(), text.size(), nullptr) != 0) return text;
  if (charset.empty()) throw BadInput("{} names no charset, and has bytes that aren't UTF-8", place);
  throw BadInput("{} has bytes that aren't valid in its charset, {}", place, shown);
}

std::string with_words_decoded(std::string_view value, std::string_view place) {
  return with_words_rewritten(value, place, false);
}

std::string with_words_in_utf8(std::string_view value, std::string_view place) {
  return with_words_rewritten(value, place, true);
}

std::string unflowed(std::string_view text, bool deletes_space) {
  std::string joined;
  bool flows = false;  // the last line's paragraph goes on
  std::size_t last_depth = 0;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    const bool has_end = line.size() < text.size();
    text.remove_prefix(line.size() + (has_end ? 1 : 0));
    const std::size_t depth = std::min(line.size(), line.find_first_not_of('>'));
    line.remove_prefix(depth);
    if (line.starts_with(' ')) line.remove_prefix(1);
    const bool begins_signature = line == "-- ";
    const bool continues = flows && depth == last_depth && !begins_signature;
    if (flows && !continues) joined += '\n';
    if (!continues && depth > 0) joined.append(depth, '>').append(line.empty() ? "" : " ");
    flows = line.ends_with(' ') && !begins_signature && has_end;
    if (flows && deletes_space) line.remove_suffix(1);
    joined.append(line).append(has_end && !flows ? "\n" : "");
    last_depth = depth;
  }
  return flows ? joined + "\n" : joined;
}

}  // namespace outbox::smtp
