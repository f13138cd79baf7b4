// Prints what an action says, for a person.

#include <fmt/core.h>

#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "core/crypto.h"
#include "core/payload_formats.h"
#include "core/text.h"
#include "core/tool_call.h"
#include "smtp/mime.h"

namespace outbox::cli {
namespace {

std::string attachment_summary(const Json& attachment) {
  const std::string type = attachment["content_type"].text();
  const std::string id = attachment["content_id"].text();
  const std::string name = attachment["filename"].text();
  const char* in_place = attachment["disposition"] == "inline" ? ", inline" : "";
  return fmt::format("{} ({}{} bytes{})", name.empty() ? "a file" : name, type.empty() ? "" : type + ", ",
                     from_base64(attachment["content_base64"].text()).value_or("").size(),
                     id.empty() ? in_place : ", inline as cid:" + id);
}

// Its reader sees it below the body.
void print_inline_text(const Json& attachment) {
  if (attachment["disposition"] != "inline" ||
      !ascii_lower(attachment["content_type"].text()).starts_with("text/"))
    return;
  print_quoted("Inline text", storable(from_base64(attachment["content_base64"].text()).value_or("")));
}

void print_attached_mail(const Json& attachment) {
  const Json mail = smtp::attached_mail(attachment);
  if (mail.is_null()) return;
  std::string shown;
  for (const char* name : {"From", "To", "Cc", "Bcc", "Date", "Subject"}) {
    const std::string value = mail[ascii_lower(name)].text();
    if (!value.empty()) shown += fmt::format("{}: {}\n", name, printable(value));
  }
  for (const Json& file : mail["attachments"].items())
    shown += "Attachment: " + printable(attachment_summary(file)) + "\n";
  for (const char* body : {"text", "html", "calendar"}) {
    if (mail[body] != "") shown += "\n" + mail[body].text();
  }
  print_quoted(trim("Attached mail " + printable(attachment["filename"].text())), shown);
}

void print_event(const Json& event) {
  print_line();
  print_line("{}: {}", event["kind"].text(), event["title"].is_null() ? "(no title)" : event["title"].text());
  for (const auto& [name, label] : {std::pair("when", "  When"),
                                    {"repeats", "  Repeats"},
                                    {"location", "  Where"},
                                    {"url", "  Link"},
                                    {"organizer", "  Organizer"}}) {
    print_field(label, event[name].text());
  }
  for (const Json& guest : event["guests"].items()) print_field("  Guest", guest.text());
  if (!event["description"].is_null()) print_quoted("Description", event["description"].text());
}

void print_mail(const Json& mail, const Json& calendar = {}) {
  print_line();
  for (const auto& [name, label] : {std::pair("from", "From"),
                                    {"to", "To"},
                                    {"cc", "Cc"},
                                    {"bcc", "Bcc"},
                                    {"to_header", "To header"},
                                    {"cc_header", "Cc header"},
                                    {"sender_header", "Sender"},
                                    {"reply_to", "Reply-To"},
                                    {"subject", "Subject"},
                                    {"in_reply_to", "In-Reply-To"},
                                    {"references", "References"}}) {
    print_field(label, in_one_line(mail[name]));
  }
  for (const auto& [name, value] : mail["headers"].members())
    print_field("Header", name + ": " + value.text());
  for (const Json& attachment : mail["attachments"].items())
    print_field("Attachment", attachment_summary(attachment));
  print_field("Attachment", mail["calendar_filename"].text());
  for (const Json& event : calendar["events"].items()) print_event(event);
  // Shows both text and HTML, since a recipient may see either and they can differ.
  if (!mail["text"].is_null()) print_quoted("Text", mail["text"].text());
  if (!mail["html"].is_null()) print_quoted("HTML", mail["html"].text());
  if (!mail["calendar"].is_null()) print_quoted("Calendar", mail["calendar"].text());
  for (const Json& attachment : mail["attachments"].items()) {
    print_inline_text(attachment);
    print_attached_mail(attachment);
  }
}

void print_tool_call(const Json& payload, const Json& listed) {
  print_line();
  print_field("Tool", payload["tool"].string());
  const std::string description = tool_description(listed);
  if (!description.empty()) print_quoted("In the server's words", description);
  print_quoted("Arguments", arguments_text(payload));
}

}  // namespace

void print_field(std::string_view label, const std::string& value) {
  if (!value.empty()) print_line("{:<12} {}", std::string(label) + ":", value);
}

void print_flags(const Json& action) {
  for (const Json& flag : action["flags"].items()) {
    print_field("Flag", fmt::format("{}: {}", flag["code"].text(), flag["message"].text()));
  }
  for (const Json& warning : action["warnings"].items()) print_field("Warning", warning.text());
}

void print_quoted(std::string_view title, std::string_view text) {
  print_lines(fmt::format("\n{}:", title));
  const std::string plain = replace_all(replace_all(text, "\r\n", "\n"), "\t", "    ");
  for (const std::string_view line : split(plain, '\n')) print_line("  | {}", line);
}

void print_json_payload(std::string_view title, const Json& format, Json payload) {
  if (has_files(format)) take_out_files(payload);
  print_quoted(title, payload.pretty());
}

void print_payload(const Json& format, const Json& action) {
  const Json& payload = action["payload"];
  if (is_tool_call(format, payload)) return print_tool_call(payload, action["listed_tool"]);
  const auto mails = format == "resend" ? resend_mails(payload) : std::vector<ResendMail>();
  for (const ResendMail& each : mails) {
    print_mail(each.mail);
    if (!each.other.members().empty()) print_quoted("Also", each.other.pretty());
  }
  if (mails.empty())
    format == "mail" ? print_mail(payload, action["calendar"])
                     : print_json_payload("Payload", format, payload);
}

}  // namespace outbox::cli
