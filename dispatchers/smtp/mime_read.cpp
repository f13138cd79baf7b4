// Reads a mail back: for `outbox dev`, and for a reviewer who opens an attached one.
#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "smtp/gmime.h"
#include "smtp/mime.h"

namespace outbox::smtp {
namespace {

std::vector<Mailbox> mailboxes_in(InternetAddressList* list) {
  std::vector<Mailbox> found;
  for (int i = 0; i < internet_address_list_length(list); ++i) {
    InternetAddress* item = internet_address_list_get_address(list, i);
    if (!INTERNET_ADDRESS_IS_MAILBOX(item)) continue;
    found.push_back({or_empty(internet_address_get_name(item)),
                     or_empty(internet_address_mailbox_get_addr(INTERNET_ADDRESS_MAILBOX(item)))});
  }
  return found;
}

// In UTF-8, with lines that end in LF.
std::string decoded_text(GMimePart* part) {
  std::string text = content_of(part);
  if (const char* charset = g_mime_object_get_content_type_parameter(GMIME_OBJECT(part), "charset")) {
    gsize size = 0;
    const std::unique_ptr<char, decltype(&g_free)> converted(
        g_convert(text.data(), static_cast<gssize>(text.size()), "UTF-8", g_mime_charset_iconv_name(charset),
                  nullptr, &size, nullptr),
        g_free);
    if (converted) text.assign(converted.get(), size);
  }
  return replace_all(storable(text), "\r\n", "\n");
}

std::string inner_mail(GMimeMessagePart* part) {
  const auto memory = own(g_mime_stream_mem_new());
  if (GMimeMessage* inner = g_mime_message_part_get_message(part)) {
    g_mime_object_write_to_stream(GMIME_OBJECT(inner), nullptr, memory.get());
  }
  return std::string(bytes_in(memory.get()));
}

void read_part(GMimeObject* /*parent*/, GMimeObject* object, void* into) {
  if (GMIME_IS_MULTIPART(object)) return;
  Message& message = *static_cast<Message*>(into);
  const std::string type =
      ascii_lower(take_text(g_mime_content_type_get_mime_type(g_mime_object_get_content_type(object))));
  const char* filename = g_mime_object_get_content_disposition_parameter(object, "filename");
  if (filename == nullptr) filename = g_mime_object_get_content_type_parameter(object, "name");
  const bool is_leaf = GMIME_IS_PART(object);
  if (is_leaf && filename == nullptr && g_mime_part_is_attachment(GMIME_PART(object)) == 0) {
    for (const auto& [body_type, body] : {std::pair("text/plain", &message.text),
                                          {"text/html", &message.html},
                                          {"text/calendar", &message.calendar}}) {
      if (type != body_type) continue;
      if (!body->empty()) *body += '\n';
      *body += decoded_text(GMIME_PART(object));
      return;
    }
  }
  message.attachments.push_back(
      {.filename = storable(or_empty(filename)),
       .content_type = storable(type),
       .content = is_leaf ? content_of(GMIME_PART(object)) : inner_mail(GMIME_MESSAGE_PART(object)),
       .content_id = storable(or_empty(g_mime_object_get_content_id(object)))});
}

}  // namespace

std::optional<Mailbox> parse_mailbox(const std::string& text) {
  start_gmime();
  const auto list = own(internet_address_list_parse(nullptr, text.c_str()));
  if (!list || internet_address_list_length(list.get()) != 1) return std::nullopt;
  const std::vector<Mailbox> found = mailboxes_in(list.get());
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<std::string> Message::header(std::string_view name) const {
  const std::string* value = find_header(headers, name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

Message read_message(std::string_view data) {
  const auto parsed = parse_mail(data);
  if (!parsed) throw BadInput("the data is not a mail");
  Message message;
  GMimeHeaderList* headers = g_mime_object_get_header_list(GMIME_OBJECT(parsed.get()));
  for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
    GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
    message.headers.emplace_back(g_mime_header_get_name(header),
                                 storable(or_empty(g_mime_header_get_value(header))));
  }
  message.to = mailboxes_in(g_mime_message_get_to(parsed.get()));
  if (g_mime_message_get_mime_part(parsed.get()) != nullptr)
    g_mime_message_foreach(parsed.get(), read_part, &message);
  return message;
}

bool is_attached_mail(const Json& attachment) {
  return attachment.is_object() &&
         ascii_lower(trim(split(attachment["content_type"].text(), ';').front())) == "message/rfc822";
}

Json attached_mail(const Json& attachment) {
  if (!is_attached_mail(attachment)) return {};
  Message message;
  try {
    message = read_message(trim_saved_mail(from_base64(attachment["content_base64"].text()).value_or("")));
  } catch (const Error&) {
    return {};
  }
  Json mail = Json::object({{"text", message.text}, {"html", message.html}, {"calendar", message.calendar}});
  for (const char* name : {"from", "to", "cc", "bcc", "date", "subject"})
    mail.set(name, message.header(name));
  Json files = Json::array();
  for (const Attachment& file : message.attachments) {
    files.push_back(Json::object({{"filename", file.filename.empty() ? file.content_type : file.filename},
                                  {"content_type", file.content_type},
                                  {"content_id", file.content_id},
                                  {"content_base64", to_base64(file.content)}}));
  }
  return mail.set("attachments", std::move(files));
}

}  // namespace outbox::smtp
