#include "smtp/attached_mail.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "smtp/gmime.h"
#include "smtp/headers.h"

namespace outbox::smtp {
namespace {

// A line may end in LF or in CRLF.
bool is_seven_bit(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto is_unsafe = [](unsigned char c) { return c == 0 || c == '\r' || c >= 0x80; };
    if (line.size() > kLongestLine || std::ranges::any_of(line, is_unsafe)) return false;
  }
  return true;
}

bool begins_with_header(std::string_view data) {
  const std::size_t colon = data.find(':');
  return colon != std::string_view::npos && is_header_name(data.substr(0, colon));
}

// What follows the header's colon, with its final line break.
std::string seven_bit_value(GMimeHeader* header) {
  constexpr std::array kAddressHeaders{"from", "sender", "reply-to", "to", "cc", "bcc"};
  const std::string name = g_mime_header_get_name(header);
  const std::string lower = ascii_lower(name);
  const std::string raw = or_empty(g_mime_header_get_raw_value(header));
  // Lines that end in a lone CR pass for one header, and parsing that would lose the others.
  require_one_line(name, replace_all(replace_all(raw, "\r\n", ""), "\n", ""));
  // Encoded words stay encoded until the value is parsed, since a decoded name may hold a comma.
  const std::string unfolded = take_text(g_mime_utils_header_unfold(raw.c_str()));
  const std::string line = take_text(g_mime_utils_decode_8bit(nullptr, unfolded.data(), unfolded.size()));
  if (lower == "content-type") {
    return take_text(g_mime_header_format_content_type(header, nullptr, line.c_str(), nullptr));
  }
  if (lower == "content-disposition") {
    return take_text(g_mime_header_format_content_disposition(header, nullptr, line.c_str(), nullptr));
  }
  if (std::ranges::count(kAddressHeaders, lower) > 0) {
    return take_text(g_mime_header_format_addrlist(header, nullptr, line.c_str(), nullptr));
  }
  return header_by_syntax(name, or_empty(g_mime_header_get_value(header))).substr(name.size() + 1);
}

void encode_headers(GMimeObject* object) {
  GMimeHeaderList* headers = g_mime_object_get_header_list(object);
  for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
    GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
    if (!is_seven_bit(or_empty(g_mime_header_get_name(header)) + ":" +
                      or_empty(g_mime_header_get_raw_value(header)))) {
      g_mime_header_set_raw_value(header, seven_bit_value(header).c_str());
    }
  }
}

// A header that GMime has written anew may hold a line break that was encoded before, and would end there.
void require_whole_headers(GMimeObject* object) {
  GMimeHeaderList* headers = g_mime_object_get_header_list(object);
  for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
    GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
    const std::string value = replace_all(or_empty(g_mime_header_get_raw_value(header)), "\r\n", "\n") + " ";
    if (replace_all(replace_all(value, "\n ", ""), "\n\t", "").find('\n') != std::string::npos)
      throw BadInput("a header holds a line break");
  }
}

bool has_type(GMimeObject* object, const char* type, const char* subtype) {
  return g_mime_content_type_is_type(g_mime_object_get_content_type(object), type, subtype) != 0;
}

bool body_is_seven_bit(GMimeObject* object) {
  const auto memory = own(g_mime_stream_mem_new());
  g_mime_object_write_content_to_stream(object, nullptr, memory.get());
  return is_seven_bit(bytes_in(memory.get()));
}

void encode_content(GMimePart* part) {
  GMimeObject* object = GMIME_OBJECT(part);
  const GMimeContentEncoding was = g_mime_part_get_content_encoding(part);
  if (was != GMIME_CONTENT_ENCODING_BINARY && was != GMIME_CONTENT_ENCODING_8BIT && body_is_seven_bit(object))
    return;
  if (has_type(object, "message", "*") || has_type(object, "multipart", "*")) return;
  const std::string content = content_of(part);
  const bool is_text = has_type(object, "text", "*") && content.find('\0') == std::string::npos;
  if (is_text && g_mime_object_get_content_type_parameter(object, "charset") == nullptr &&
      g_utf8_validate_len(content.data(), content.size(), nullptr) != 0) {
    g_mime_object_set_content_type_parameter(object, "charset", "utf-8");
  }
  set_content(part, content,
              is_text ? GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE : GMIME_CONTENT_ENCODING_BASE64);
}

// Encodes what `object` itself holds, and returns the objects inside it.
std::vector<GMimeObject*> encode_object(GMimeObject* object) {
  encode_headers(object);
  if (GMIME_IS_PART(object)) {
    encode_content(GMIME_PART(object));
    return {};
  }
  if (GMIME_IS_MESSAGE(object)) {
    if (g_mime_object_get_header(object, "MIME-Version") == nullptr) {
      g_mime_object_append_header(object, "MIME-Version", "1.0", nullptr);
    }
    return {g_mime_message_get_mime_part(GMIME_MESSAGE(object))};
  }
  g_mime_object_remove_header(object, "Content-Transfer-Encoding");
  if (GMIME_IS_MESSAGE_PART(object))
    return {GMIME_OBJECT(g_mime_message_part_get_message(GMIME_MESSAGE_PART(object)))};
  if (has_type(object, "multipart", "signed")) return {};
  GMimeMultipart* multipart = GMIME_MULTIPART(object);
  // No reader shows the text around the parts.
  if (g_mime_multipart_get_count(multipart) > 0) {
    g_mime_multipart_set_prologue(multipart, nullptr);
    g_mime_multipart_set_epilogue(multipart, nullptr);
  }
  std::vector<GMimeObject*> parts(static_cast<std::size_t>(g_mime_multipart_get_count(multipart)));
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = g_mime_multipart_get_part(multipart, static_cast<int>(i));
  return parts;
}

}  // namespace

std::optional<std::string> seven_bit_mail(std::string_view data) {
  data = trim_saved_mail(data);
  if (!begins_with_header(data)) return std::nullopt;
  if (is_seven_bit(data)) return std::string(data);
  const auto mail = parse_mail(data);
  if (!mail) return std::nullopt;
  try {
    for (std::vector<GMimeObject*> left{GMIME_OBJECT(mail.get())}; !left.empty();) {
      GMimeObject* object = left.back();
      left.pop_back();
      if (object == nullptr) continue;
      std::ranges::copy(encode_object(object), std::back_inserter(left));
      require_whole_headers(object);
    }
  } catch (const Error&) {
    return std::nullopt;  // a header that can't be written
  }
  const auto memory = own(g_mime_stream_mem_new());
  g_mime_object_write_to_stream(GMIME_OBJECT(mail.get()), nullptr, memory.get());
  const std::string_view encoded = bytes_in(memory.get());
  return is_seven_bit(encoded) ? std::optional(std::string(encoded)) : std::nullopt;
}

}  // namespace outbox::smtp
