#include "smtp/submitted/entity.h"

#include <algorithm>

#include "core/crypto.h"
#include "core/error.h"
#include "smtp/headers.h"
#include "smtp/submitted/decoding.h"

namespace outbox::smtp {
namespace {

constexpr std::size_t kMostHeadBytes = 1 << 20U;
constexpr std::size_t kMostContentHeaderBytes = 8 << 10U;
constexpr std::size_t kMostPartsOfOne = 1100;

// Removes the first line, and returns it without its line break.
std::string_view take_mail_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

bool is_folded_line(std::string_view line) {
  return line.starts_with(' ') || line.starts_with('\t');
}

bool opens_header(std::string_view text) {
  const std::string_view line = take_mail_line(text);
  const std::size_t colon = line.find(':');
  return colon != std::string_view::npos && !is_folded_line(line) &&
         is_header_name(trim(line.substr(0, colon)));
}

// A first line that begins with "From " is a mailbox's only if headers follow it.
std::string_view without_mailbox_line(std::string_view source) {
  const std::string_view rest = from_first_header(source);
  return opens_header(rest) ? rest : source;
}

// In UTF-16 no line would be a header, and the error would be about something else.
std::string_view refuse_utf16(std::string_view source) {
  const std::string_view start = source.substr(0, 2);
  if (start == "\xFF\xFE" || start == "\xFE\xFF") throw BadInput("the mail is in UTF-16: save it as UTF-8");
  return source;
}

// Removes and returns the headers' lines.
std::string_view take_head(std::string_view& source) {
  const std::string_view all = source;
  while (opens_header(source) || (source.size() < all.size() && is_folded_line(source)))
    take_mail_line(source);
  return all.substr(0, all.size() - source.size());
}

// After a broken header, the rest of them are text. Every recipient would then see Bcc, and a key would be
// lost.
void require_no_private_header(std::string_view lines, std::string_view place) {
  for (std::string_view line = take_mail_line(lines); !line.empty(); line = take_mail_line(lines)) {
    const std::string name = ascii_lower(trim(line.substr(0, line.find(':'))));
    if (line.find(':') != std::string_view::npos && (name == "bcc" || name.starts_with("x-outbox-"))) {
      throw BadInput(
          "{} has a line that is no header among its headers, so its Bcc or X-Outbox- header "
          "would be sent as text",
          place);
    }
  }
}

// The bytes beyond ASCII that a header has as %XX.
std::string escaped_high_bytes(std::string_view value) {
  std::string bytes;
  for (std::size_t at = 0; at + 2 < value.size(); ++at) {
    const int high = g_ascii_xdigit_value(value[at + 1]);
    const int low = g_ascii_xdigit_value(value[at + 2]);
    if (value[at] == '%' && high >= 8 && low >= 0) bytes += static_cast<char>(high * 16 + low);
  }
  return bytes;
}

std::string with_crlf(std::string_view text) {
  return replace_all(replace_all(text, "\r\n", "\n"), "\n", "\r\n");
}

}  // namespace

Entity::Entity(std::string_view source)
    : Entity(without_mailbox_line(refuse_utf16(source)), "", "text/plain") {}

Entity::Entity(std::string_view source, std::string number, const char* default_type)
    : number_(std::move(number)), body_(source) {
  start_gmime();
  read_headers(take_head(body_));
  if (body_.starts_with('\n') || body_.starts_with("\r\n")) {
    take_mail_line(body_);
  } else {
    require_no_private_header(body_, place());
  }
  read_type(default_type);
}

void Entity::read_headers(std::string_view head) {
  if (head.empty()) return;
  if (head.size() > kMostHeadBytes) throw BadInput("{} has more than 1 MiB of headers", place());
  const std::string lines = replace_all(head, "\r\n", "\n");
  if (lines.find_first_of(std::string_view("\r\0", 2)) != std::string::npos) {
    throw BadInput("{} has a NUL or a lone CR in its headers", place());
  }
  const auto parsed = parse_mail(lines + "\n\n");
  GMimeObject* content = parsed ? g_mime_message_get_mime_part(parsed.get()) : nullptr;
  if (content == nullptr) throw BadInput("{} has too many headers, or too many addresses in them", place());
  // Readers take raw bytes in a header for UTF-8 if they can, and otherwise for the body's charset.
  const std::string charset = or_empty(g_mime_object_get_content_type_parameter(content, "charset"));
  // GMime keeps the Content- headers with the content.
  for (GMimeObject* object : {GMIME_OBJECT(parsed.get()), content}) {
    GMimeHeaderList* list = g_mime_object_get_header_list(object);
    for (int i = 0; i < g_mime_header_list_get_count(list); ++i) {
      GMimeHeader* header = g_mime_header_list_get_header_at(list, i);
      std::string name = g_mime_header_get_name(header);
      std::string value = take_text(g_mime_utils_header_unfold(g_mime_header_get_raw_value(header)));
      if (storable(value) != value) value = to_utf8(value, charset, place_of(name));
      headers_.emplace_back(std::move(name), std::move(value));
    }
  }
}

void Entity::read_type(const char* default_type) {
  const auto value_of = [&](std::string_view name) {
    const std::string value = single_header(name).value_or("");
    if (value.size() > kMostContentHeaderBytes) throw BadInput("{} has more than 8 KiB", place_of(name));
    return with_words_in_utf8(value, place_of(name));
  };
  const std::string type = value_of("Content-Type");
  content_type_ = own(g_mime_content_type_parse(nullptr, type.empty() ? default_type : type.c_str()));
  type_ = ascii_lower(take_text(g_mime_content_type_get_mime_type(content_type_.get())));
  // That is also GMime's answer for a type that it can't read.
  if (type_ == "application/octet-stream" && ascii_lower(type).find("octet-stream") == std::string::npos) {
    throw BadInput("{} is no media type", place_of("Content-Type"));
  }
  if (const std::string written = value_of("Content-Disposition"); !written.empty()) {
    const auto parsed = own(g_mime_content_disposition_parse(nullptr, written.c_str()));
    disposition_ = ascii_lower(trim(or_empty(g_mime_content_disposition_get_disposition(parsed.get()))));
    filename_ =
        name_in(g_mime_content_disposition_get_parameters(parsed.get()), "filename", "Content-Disposition");
  }
  GMimeParamList* parameters = g_mime_content_type_get_parameters(content_type_.get());
  if (filename_.empty()) filename_ = name_in(parameters, "name", "Content-Type");
  g_mime_param_list_remove(parameters, "name");
}

std::string Entity::name_in(GMimeParamList* parameters, const char* name, std::string_view header) const {
  GMimeParam* parameter = g_mime_param_list_get_parameter(parameters, name);
  if (parameter == nullptr) return "";
  const std::string place = place_of(header);
  // GMime has guessed if the charset of RFC 2231 is unknown, or if the bytes aren't the UTF-8 that they
  // claim.
  if (g_mime_param_get_encoding_method(parameter) == GMIME_PARAM_ENCODING_METHOD_RFC2231) {
    const std::string charset = or_empty(g_mime_param_get_charset(parameter));
    to_utf8(is_read_as_utf8(charset) ? escaped_high_bytes(single_header(header).value_or("")) : "", charset,
            place);
  }
  return to_utf8(or_empty(g_mime_param_get_value(parameter)), "", place);
}

std::string Entity::place() const {
  return is_whole_mail() ? "the mail" : "part " + number_;
}

std::string Entity::place_of(std::string_view header) const {
  return fmt::format("the {} header{}", header, is_whole_mail() ? "" : " of " + place());
}

std::optional<std::string> Entity::single_header(std::string_view name) const {
  const std::string wanted = ascii_lower(name);
  std::optional<std::string> found;
  for (const auto& [each, value] : headers_) {
    if (ascii_lower(each) != wanted) continue;
    if (found && *found != value) throw BadInput("{} comes twice, with different values", place_of(name));
    found = value;
  }
  return found;
}

std::string Entity::type_with_parameters() const {
  const std::string folded = take_text(g_mime_content_type_encode(content_type_.get(), nullptr));
  return replace_all(take_text(g_mime_utils_header_unfold(folded.c_str())), "\t", " ");
}

std::string Entity::parameter(const char* name) const {
  return or_empty(g_mime_content_type_get_parameter(content_type_.get(), name));
}

std::string Entity::content_id() const {
  std::string id = with_words_decoded(single_header("Content-ID").value_or(""), place_of("Content-ID"));
  return std::string(trim(id.starts_with('<') ? id.substr(1, id.find('>') - 1) : id));
}

GMimeContentEncoding Entity::transfer_encoding() const {
  const std::string written = single_header("Content-Transfer-Encoding").value_or("");
  const std::string name = written.substr(0, written.find_first_of(" \t;("));
  const GMimeContentEncoding encoding = g_mime_content_encoding_from_string(name.c_str());
  if (encoding == GMIME_CONTENT_ENCODING_DEFAULT && !name.empty()) {
    throw BadInput("{} has the unknown transfer encoding \"{}\"", place(), printable(utf8_prefix(name, 40)));
  }
  return encoding;
}

bool Entity::travels_as_lines() const {
  const GMimeContentEncoding encoding = transfer_encoding();
  return encoding != GMIME_CONTENT_ENCODING_BASE64 && encoding != GMIME_CONTENT_ENCODING_UUENCODE &&
         encoding != GMIME_CONTENT_ENCODING_BINARY;
}

std::string Entity::content() const {
  const GMimeContentEncoding encoding = transfer_encoding();
  if (encoding == GMIME_CONTENT_ENCODING_BINARY) return std::string(body_);
  if (encoding == GMIME_CONTENT_ENCODING_BASE64) {
    // GMime would pass over what isn't base64.
    std::optional<std::string> bytes = from_base64(body_);
    if (!bytes) throw BadInput("{} isn't the base64 that it claims to be", place());
    return std::move(*bytes);
  }
  const bool is_uuencoded = encoding == GMIME_CONTENT_ENCODING_UUENCODE;
  std::string lines = is_uuencoded ? replace_all(body_, "\r\n", "\n") : with_crlf(body_);
  if (!is_uuencoded && encoding != GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE) return lines;
  const auto part = own(g_mime_part_new());
  g_mime_part_set_content(part.get(),
                          own(g_mime_data_wrapper_new_with_stream(stream_of(lines).get(), encoding)).get());
  std::string bytes = content_of(part.get());
  if (is_uuencoded && bytes.empty()) throw BadInput("{} isn't uuencoded as it claims to be", place());
  return bytes;
}

std::vector<Entity> Entity::parts() const {
  const std::string delimiter = "--" + parameter("boundary");
  if (delimiter == "--") throw BadInput("{} is a multipart that names no boundary", place());
  std::vector<Entity> found;
  const auto add = [&](std::string_view source) {
    if (trim(source).empty()) return;
    if (found.size() == kMostPartsOfOne)
      throw BadInput("{} has more than {} parts", place(), kMostPartsOfOne);
    found.push_back(Entity(source,
                           fmt::format("{}{}{}", number_, is_whole_mail() ? "" : ".", found.size() + 1),
                           type_ == "multipart/digest" ? "message/rfc822" : "text/plain"));
  };
  // No reader shows what is before the first delimiter or after the last. Scripts often forget the last.
  std::string_view from_part;
  for (std::string_view rest = body_; !rest.empty();) {
    const std::size_t from_line = rest.size();
    const std::string_view line = take_mail_line(rest);
    if (!line.starts_with(delimiter)) continue;
    const std::string_view after = line.substr(delimiter.size());
    if (!trim(after.substr(after.starts_with("--") ? 2 : 0)).empty()) continue;
    std::string_view source = from_part.substr(0, from_part.size() - from_line);
    if (source.ends_with('\n')) source.remove_suffix(source.ends_with("\r\n") ? 2 : 1);
    add(source);
    from_part = after.starts_with("--") ? std::string_view() : rest;
    if (from_part.empty()) break;
  }
  add(from_part);
  if (found.empty()) throw BadInput("{} is a multipart in which its boundary marks no part", place());
  return found;
}

}  // namespace outbox::smtp
