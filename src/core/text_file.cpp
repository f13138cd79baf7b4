#include "core/text_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace outbox {
namespace {

[[noreturn]] void refuse_text(std::string_view name, std::string_view text_before, std::string_view fault) {
  const auto line = std::count(text_before.begin(), text_before.end(), '\n') + 1;
  throw Error(Failure::bad_input, fmt::format("{}, line {}: {}; save it as UTF-8", name, line, fault));
}

std::string decode_utf16(std::string_view bytes, bool big_endian, std::string_view name) {
  std::string text;
  const auto take_unit = [&] {
    if (bytes.size() < 2) refuse_text(name, text, "the UTF-16 text ends inside a character");
    const char32_t high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
    const char32_t low = static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
    bytes.remove_prefix(2);
    return high << 8U | low;
  };
  while (!bytes.empty()) {
    char32_t code = take_unit();
    if (code >= 0xD800 && code <= 0xDFFF) {
      const char32_t second = code < 0xDC00 ? take_unit() : 0;
      if (second < 0xDC00 || second > 0xDFFF) refuse_text(name, text, "this is not valid UTF-16");
      code = 0x10000 + ((code - 0xD800) << 10U) + (second - 0xDC00);
    }
    append_code_point(code, text);
  }
  return text;
}

std::string to_utf8(std::string_view bytes, std::string_view name) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xFF\xFE")) return decode_utf16(bytes.substr(2), false, name);
  if (bytes.starts_with("\xFE\xFF")) return decode_utf16(bytes.substr(2), true, name);
  return std::string(bytes);
}

}  // namespace

std::string decode_text_file(std::string_view bytes, std::string_view name) {
  std::string text = to_utf8(bytes, name);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before(text.data(), text.size() - rest.size());
    const bool real_replacement = rest.starts_with("\xEF\xBF\xBD");
    const char32_t code = take_code_point(rest);
    if (code == 0) refuse_text(name, before, "a NUL byte is not text");
    if (code == kReplacementCharacter && !real_replacement) refuse_text(name, before, "this is not UTF-8");
  }
  return text;
}

}  // namespace outbox
