#include "core/text_file.h"

#include <fmt/core.h>
#include <glib.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "core/error.h"

namespace outbox {

std::string decode_text_file(std::string_view bytes, std::string_view name) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  const char* encoding = utf16 ? "UTF-16" : "UTF-8";  // iconv reads the byte order from the mark
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

  std::string text(utf16 ? bytes.size() / 2 * 3 : bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Failed("{}: this system can't decode {}", name, encoding);
  }
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);

  // iconv lets NUL through, and numbers past the end of Unicode.
  const char* end = nullptr;
  const bool valid = g_utf8_validate_len(text.data(), text.size(), &end) != 0;
  if (valid && unread == 0) return text;
  const std::string fault =
      !valid && *end == '\0' ? "a NUL byte is not text" : fmt::format("this is not {}", encoding);
  throw BadInput("{}, line {}: {}; save it as UTF-8", name, std::count(text.c_str(), end, '\n') + 1, fault);
}

}  // namespace outbox
