// Writes a mail. Its parts nest as follows, and a multipart that would have one part is left out:
//
//   mixed ─┬─ alternative ─┬─ text/plain
//          │               ├─ related ── text/html, then the inline parts
//          │               └─ text/calendar
//          └─ the other attachments, then the calendar again as a file
#include "smtp/mime.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "smtp/attached_mail.h"
#include "smtp/gmime.h"
#include "smtp/headers.h"

namespace outbox::smtp {
namespace {

using MimeParts = std::vector<Ref<GMimeObject>>;

Ref<GMimeObject> leaf(GMimeContentType* type, std::string_view content, GMimeContentEncoding encoding) {
  auto part = own(GMIME_OBJECT(g_mime_part_new()));
  g_mime_object_set_content_type(part.get(), type);
  set_content(GMIME_PART(part.get()), content, encoding);
  return part;
}

Ref<GMimeContentType> text_type(const char* subtype) {
  auto type = own(g_mime_content_type_new("text", subtype));
  g_mime_content_type_set_parameter(type.get(), "charset", "utf-8");
  return type;
}

// Quoted-printable, because libcurl never asks for 8BITMIME. It also takes care of long lines and lone CRs.
Ref<GMimeObject> text_part(const char* subtype, const std::string& text) {
  return leaf(text_type(subtype).get(), text, GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
}

// Left to itself, GMime picks ISO-8859-1 and lets a name pass for an encoded word.
void write_part_header(GMimeObject* part, const char* name, const std::string& value) {
  GMimeHeaderList* headers = g_mime_object_get_header_list(part);
  if (g_mime_header_list_contains(headers, name) == 0)
    g_mime_header_list_append(headers, name, "inline", nullptr);
  g_mime_header_set_raw_value(g_mime_header_list_get_header(headers, name), (value + "\n").c_str());
}

// Older programs read only the name in Content-Type.
void name_file(GMimeObject* part, std::string_view disposition, std::string_view filename) {
  if (filename.empty())
    return write_part_header(part, "Content-Disposition", fmt::format(" {}", disposition));
  GMimeContentType* type = g_mime_object_get_content_type(part);
  const std::string unnamed = take_text(g_mime_content_type_encode(type, nullptr));
  write_part_header(part, "Content-Type", fmt::format(" {};\n {}", trim(unnamed), name_parameter(filename)));
  write_part_header(part, "Content-Disposition",
                    fmt::format(" {};{}", disposition, filename_parameter(filename)));
}

// Without any name of its own; application/octet-stream if it can't be read. GMime decodes a parameter's %0A
// or encoded word, and would write the line break as it is.
Ref<GMimeContentType> file_type(const std::string& field, const std::string& written) {
  auto type = own(g_mime_content_type_parse(nullptr, written.c_str()));
  GMimeParamList* parameters = g_mime_content_type_get_parameters(type.get());
  for (int i = g_mime_param_list_length(parameters); i-- > 0;) {
    GMimeParam* parameter = g_mime_param_list_get_parameter_at(parameters, i);
    if (ascii_lower(g_mime_param_get_name(parameter)) == "name") {
      g_mime_param_list_remove_at(parameters, i);
    } else {
      require_one_line(field, or_empty(g_mime_param_get_value(parameter)));
    }
  }
  return type;
}

Ref<GMimeObject> file_part(const std::string& field, const Json& attachment, std::string_view content) {
  auto type = file_type(field + ".content_type", attachment["content_type"].text());
  if (const auto mail = is_attached_mail(attachment) ? seven_bit_mail(content) : std::nullopt) {
    return leaf(type.get(), *mail, GMIME_CONTENT_ENCODING_7BIT);
  }
  const auto is = [&](const char* kind) { return g_mime_content_type_is_type(type.get(), kind, "*") != 0; };
  if (is("multipart") || is("message")) {
    // RFC 2046 forbids base64 for these, and nothing else keeps a file's bytes as they are.
    type = own(g_mime_content_type_new("application", "octet-stream"));
  } else if (is("text") && g_mime_content_type_get_parameter(type.get(), "charset") == nullptr &&
             g_utf8_validate_len(content.data(), content.size(), nullptr) != 0) {
    g_mime_content_type_set_parameter(type.get(), "charset", "utf-8");
  }
  const bool is_lines = attachment["transfer_encoding"] == "quoted-printable";
  return leaf(type.get(), content,
              is_lines ? GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE : GMIME_CONTENT_ENCODING_BASE64);
}

Ref<GMimeObject> attachment_part(const std::string& field, const Json& attachment) {
  const std::optional<std::string> content = from_base64(attachment["content_base64"].text());
  if (!content) throw BadInput(field + ".content_base64 is not base64");
  for (const char* name : {"filename", "content_type", "content_id"}) {
    require_one_line(field + "." + name, attachment[name].text());
  }
  const std::string id = attachment["content_id"].text();
  if (!is_ascii(id)) throw BadInput(field + ".content_id is not ASCII");
  auto part = file_part(field, attachment, *content);
  const bool is_inline =
      attachment["disposition"].is_null() ? !id.empty() : attachment["disposition"] == "inline";
  name_file(part.get(), is_inline ? "inline" : "attachment", attachment["filename"].text());
  if (!id.empty()) write_part_header(part.get(), "Content-ID", fmt::format(" <{}>", id));
  return part;
}

struct WireCalendar {
  std::string text;
  std::string method;
};

// RFC 5545 wants lines of at most 75 bytes that end in CRLF. The database has made sure of one METHOD line.
WireCalendar wire_calendar(std::string_view calendar) {
  constexpr std::size_t kLongestCalendarLine = 75;
  constexpr std::string_view kMethod = "method:";
  WireCalendar wire;
  for (std::string_view line : split(calendar, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    require_one_line("calendar", line);
    if (ascii_lower(line.substr(0, kMethod.size())) == kMethod) {
      const std::string_view method = line.substr(kMethod.size());
      wire.method = take_text(g_ascii_strup(method.data(), std::ssize(method)));
    }
    for (std::string_view indent; !line.empty(); indent = " ") {
      const std::string_view piece = utf8_prefix(line, kLongestCalendarLine - indent.size());
      wire.text.append(indent).append(piece).append("\r\n");
      line.remove_prefix(piece.size());
    }
  }
  if (wire.method.empty()) throw BadInput("calendar has no METHOD");
  return wire;
}

// Mail programs offer to accept a calendar that is a version of the body, and whose type repeats its METHOD.
// The file is for those that don't. It has another type, so that none shows the invitation twice.
void add_calendar(const std::string& calendar, const std::string& filename, MimeParts& versions,
                  MimeParts& files) {
  const WireCalendar wire = wire_calendar(storable(calendar));
  const auto type = text_type("calendar");
  g_mime_content_type_set_parameter(type.get(), "method", wire.method.c_str());
  versions.push_back(leaf(type.get(), wire.text, GMIME_CONTENT_ENCODING_BASE64));
  const auto ics = own(g_mime_content_type_new("application", "ics"));
  files.push_back(leaf(ics.get(), wire.text, GMIME_CONTENT_ENCODING_BASE64));
  require_one_line("calendar_filename", filename);
  name_file(files.back().get(), "attachment", filename.empty() ? "invite.ics" : filename);
}

// `first` if there are no `others`; otherwise a multipart of them all.
Ref<GMimeObject> combined(const char* subtype, Ref<GMimeObject> first, const MimeParts& others) {
  if (others.empty()) return first;
  GMimeMultipart* multipart = g_mime_multipart_new_with_subtype(subtype);
  g_mime_multipart_add(multipart, first.get());
  for (const auto& part : others) g_mime_multipart_add(multipart, part.get());
  return own(GMIME_OBJECT(multipart));
}

Ref<GMimeObject> html_part(const std::string& html, const MimeParts& inline_parts) {
  auto part = combined("related", text_part("html", html), inline_parts);
  if (!inline_parts.empty()) g_mime_object_set_content_type_parameter(part.get(), "type", "text/html");
  return part;
}

Ref<GMimeObject> body_of(const Json& payload) {
  const std::string text = payload["text"].text();
  const std::string html = payload["html"].text();
  MimeParts inline_parts;
  MimeParts files;
  for (const Json& attachment : payload["attachments"].items()) {
    const std::string field = fmt::format("attachments[{}]", inline_parts.size() + files.size());
    const bool is_related = !html.empty() && !attachment["content_id"].text().empty();
    (is_related ? inline_parts : files).push_back(attachment_part(field, attachment));
  }
  const bool has_plain = !text.empty() || html.empty();
  MimeParts versions;
  if (has_plain && !html.empty()) versions.push_back(html_part(html, inline_parts));
  if (const std::string calendar = payload["calendar"].text(); !calendar.empty())
    add_calendar(calendar, payload["calendar_filename"].text(), versions, files);
  auto first = has_plain ? text_part("plain", text) : html_part(html, inline_parts);
  return combined("mixed", combined("alternative", std::move(first), versions), files);
}

std::string date_now() {
  const std::unique_ptr<GDateTime, decltype(&g_date_time_unref)> now(g_date_time_new_now_utc(),
                                                                     g_date_time_unref);
  return take_text(g_mime_utils_header_format_date(now.get()));
}

// The strings of a member that may be one or an array.
std::vector<std::string> strings_in(const Json& value) {
  if (value.is_null()) return {};
  return value.is_array() ? texts_of(value.items(), &Json::text) : std::vector{value.text()};
}

// To or Cc.
std::string recipients_header(std::string_view name, const Action& action) {
  const std::string field = ascii_lower(name);
  const std::string written = join(strings_in(action.payload[field + "_header"]), ", ");
  return trim(written).empty() ? address_header(name, mailboxes(action, field))
                               : written_address_header(name, written);
}

std::string head_of(const Action& action, const Mailbox& from, std::string_view message_id) {
  const Json& payload = action.payload;
  std::string head = fmt::format("Date: {}\r\nMessage-ID: {}\r\n", date_now(), message_id);
  head += address_header("From", {from});
  head += address_header("Sender", mailboxes(action, "sender_header"));
  const std::string visible = recipients_header("To", action) + recipients_header("Cc", action);
  // Without either header, some servers write the envelope's recipients into the message.
  head += visible.empty() ? "To: undisclosed-recipients:;\r\n" : visible;
  head += address_header("Reply-To", mailboxes(action, "reply_to"));
  if (!payload["subject"].is_null()) head += text_header("Subject", payload["subject"].text());
  head += message_ids_header("In-Reply-To", payload["in_reply_to"]);
  head += message_ids_header("References", payload["references"]);
  for (const auto& [name, value] : payload["headers"].members()) {
    for (const std::string& each : strings_in(value)) head += custom_header(name, each);
  }
  return head + "MIME-Version: 1.0\r\n";
}

// libcurl stuffs a dot only after CRLF, so a bare LF must never reach it.
void append_lines(std::string_view lines, std::string& message) {
  message.reserve(message.size() + lines.size() + lines.size() / 32);
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.size() > kLongestLine) throw BadInput("an attachment's content_type is too long");
    message.append(line).append("\r\n");
  }
}

}  // namespace

std::string render(const Action& action, const Mailbox& from, std::string_view message_id) {
  start_gmime();
  std::string message = head_of(action, from, message_id);
  const auto memory = own(g_mime_stream_mem_new());
  if (g_mime_object_write_to_stream(body_of(action.payload).get(), nullptr, memory.get()) < 0) {
    throw Failed("GMime could not write the message");
  }
  // Only a lone text part can end in mid-line. A soft break ends the line and adds nothing to the text.
  if (!bytes_in(memory.get()).ends_with('\n')) g_mime_stream_write_string(memory.get(), "=\n");
  append_lines(bytes_in(memory.get()), message);
  return message;
}

}  // namespace outbox::smtp
