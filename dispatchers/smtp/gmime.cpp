#include "smtp/gmime.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/text.h"

namespace outbox::smtp {
namespace {

// GMime makes objects for each header and part, reads all address headers again at each further one, and
// recurses at each colon in them.
constexpr std::size_t kMostHeadersAndParts = 50'000;
constexpr std::size_t kMostAddressHeaders = 400;
constexpr std::size_t kMostAddressBytes = 128 << 10U;
constexpr std::size_t kMostAddressColons = 200;

bool names_addresses(std::string_view name) {
  constexpr std::array kNames{"from", "sender", "reply-to", "to", "cc", "bcc"};
  return std::ranges::count(kNames, ascii_lower(trim(name))) > 0;
}

// It doesn't tell a header from a line of text that looks like one, so it can only count too much.
bool is_cheap_to_parse(std::string_view data) {
  std::size_t headers_and_parts = 0;
  std::size_t address_headers = 0;
  std::size_t address_bytes = 0;
  std::size_t colons = 0;
  bool in_addresses = false;
  while (!data.empty()) {
    const std::string_view line = data.substr(0, data.find('\n'));
    data.remove_prefix(std::min(data.size(), line.size() + 1));
    if (!line.starts_with(' ') && !line.starts_with('\t')) {
      const std::size_t colon = line.find(':');
      if (colon != std::string_view::npos || line.starts_with("--")) ++headers_and_parts;
      in_addresses = colon != std::string_view::npos && names_addresses(line.substr(0, colon));
      if (in_addresses) ++address_headers;
      colons = 0;
    }
    if (!in_addresses) continue;
    address_bytes += line.size();
    colons += static_cast<std::size_t>(std::ranges::count(line, ':'));
    if (colons > kMostAddressColons) return false;
  }
  return headers_and_parts <= kMostHeadersAndParts && address_headers <= kMostAddressHeaders &&
         address_bytes <= kMostAddressBytes;
}

}  // namespace

void start_gmime() {
  static std::once_flag once;
  std::call_once(once, g_mime_init);
}

std::string or_empty(const char* text) {
  return text != nullptr ? text : "";
}

std::string take_text(char* text) {
  const std::unique_ptr<char, decltype(&g_free)> owner(text, g_free);
  return or_empty(text);
}

Ref<GMimeStream> stream_of(std::string_view bytes) {
  return own(g_mime_stream_mem_new_with_buffer(bytes.data(), bytes.size()));
}

std::string_view bytes_in(GMimeStream* memory) {
  const GByteArray* bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));
  return {reinterpret_cast<const char*>(bytes->data), bytes->len};
}

std::string content_of(GMimePart* part) {
  const auto memory = own(g_mime_stream_mem_new());
  if (GMimeDataWrapper* wrapper = g_mime_part_get_content(part)) {
    g_mime_data_wrapper_write_to_stream(wrapper, memory.get());
  }
  return std::string(bytes_in(memory.get()));
}

void set_content(GMimePart* part, std::string_view content, GMimeContentEncoding encoding) {
  const auto wrapper =
      own(g_mime_data_wrapper_new_with_stream(stream_of(content).get(), GMIME_CONTENT_ENCODING_DEFAULT));
  g_mime_part_set_content(part, wrapper.get());
  g_mime_part_set_content_encoding(part, encoding);
}

std::string_view from_first_header(std::string_view data) {
  if (data.starts_with("\xEF\xBB\xBF")) data.remove_prefix(3);
  if (data.starts_with("From ") && !data.starts_with("From :")) data.remove_prefix(data.find('\n') + 1);
  return data;
}

std::string_view trim_saved_mail(std::string_view data) {
  if (data.starts_with("\xEF\xBB\xBF")) data.remove_prefix(3);
  data.remove_prefix(std::min(data.find_first_not_of(" \t\r\n"), data.size()));
  return from_first_header(data);
}

Ref<GMimeMessage> parse_mail(std::string_view data) {
  start_gmime();
  if (!is_cheap_to_parse(data)) return own<GMimeMessage>(nullptr);
  const auto parser = own(g_mime_parser_new_with_stream(stream_of(from_first_header(data)).get()));
  return own(g_mime_parser_construct_message(parser.get(), nullptr));
}

}  // namespace outbox::smtp
