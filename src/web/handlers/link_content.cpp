#include "web/handlers/link_content.h"

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/payload_formats.h"
#include "core/text.h"
#include "core/tool_call.h"
#include "smtp/mime.h"
#include "web/handlers/html.h"

namespace outbox::web {
namespace {

// Of an action's text, all parts together. More than this is no longer read on a phone.
constexpr std::size_t kMostShownBytes = 100'000;
// Browsers open no frame whose address has over 2 MB.
constexpr std::size_t kMostFramePictureBytes = 1'000'000;

class ContentWriter {
 public:
  // The action has what the database reads in the payload's calendar, and knows of its tool.
  explicit ContentWriter(const Json& action)
      : calendar_(action["calendar"]), listed_tool_(action["listed_tool"]) {}

  LinkContent write(const Json& format, const Json& payload) {
    const auto mails = format == "resend" ? resend_mails(payload) : std::vector<ResendMail>();
    for (const ResendMail& each : mails) content_.html += resend_mail(each);
    if (mails.empty()) content_.html = format == "mail" ? mail(payload) : call(format, payload);
    if (had_hidden_) content_.left_out = "what its invisible characters do";
    if (cut_) content_.left_out = "the end of so long a text";
    return content_;
  }

 private:
  std::string call(const Json& format, Json payload) {
    if (is_tool_call(format, payload)) return tool_call(payload);
    std::string rows;
    for (const std::string& name : has_files(format) ? take_out_files(payload) : std::vector<std::string>()) {
      rows += fact_row("File", text(name));
      content_.left_out = "what is in the files";
    }
    return (rows.empty() ? "" : "<dl>" + rows + "</dl>") + "<pre>" + text(payload.pretty()) + "</pre>";
  }

  // The description isn't sent, so nothing in it counts as left out.
  std::string tool_call(const Json& payload) {
    std::string html = R"(<h2 dir="auto">)" + text(payload["tool"].string()) + "</h2><dl>";
    for (const auto& [name, value] : payload["arguments"].members()) {
      const std::string label = text(argument_name(name));
      const bool is_prose = value.is_string() && !trim(value.string()).empty();
      html += fact_row(label, is_prose ? text(value.string()) : "<pre>" + text(value.pretty()) + "</pre>");
    }
    html += "</dl>";
    const std::string description = tool_description(listed_tool_);
    if (description.empty()) return html;
    return html + R"(<h3>The tool, in its server’s words</h3><div class="prose" dir="auto">)" +
           html_text(description) + "</div>";
  }

  std::string resend_mail(const ResendMail& shown) {
    const std::string html = mail(shown.mail);
    if (!shown.other["attachments"].is_null()) content_.left_out = "what is in the attachments";
    if (!shown.other["template"].is_null()) content_.left_out = "what its template at Resend says";
    return shown.other.members().empty() ? html : html + "<pre>" + text(shown.other.pretty()) + "</pre>";
  }

  std::string text(std::string_view whole) {
    const std::string_view start = utf8_prefix(whole, room_);
    room_ -= start.size();
    if (start.size() == whole.size()) return html_text(start, &had_hidden_);
    cut_ = true;
    return html_text(start) + "…";
  }

  // A string, or each of an array's on a line of its own.
  std::string lines(const Json& value) {
    if (!value.is_array()) return text(value.text());
    std::string html;
    for (const Json& item : value.items()) html += "<div>" + text(item.text()) + "</div>";
    return html;
  }

  std::string envelope(const Json& payload) {
    std::string rows;
    for (const auto& [name, label] : {std::pair("from", "From"),
                                      {"to", "To"},
                                      {"cc", "Cc"},
                                      {"bcc", "Bcc"},
                                      {"to_header", "To header"},
                                      {"cc_header", "Cc header"},
                                      {"sender_header", "Sender"},
                                      {"reply_to", "Reply to"},
                                      {"calendar_filename", "Invitation’s file"}}) {
      rows += fact_row(label, lines(payload[name]));
    }
    rows += fact_row("In reply to", lines(payload["in_reply_to"]));
    rows += fact_row("References", lines(payload["references"]));
    for (const auto& [name, value] : payload["headers"].members()) {
      rows += fact_row("Header", text(name + ": " + value.text()));
    }
    for (const Json& attachment : payload["attachments"].items()) {
      const Json& name = attachment[attachment["filename"].is_null() ? "content_type" : "filename"];
      rows += fact_row("Attachment", text(name.text()));
      content_.left_out = "what is in the attachments";
    }
    return "<dl>" + rows + "</dl>";
  }

  // The frame's address is its content, so nothing in it can learn the link's. The source shows where its
  // links lead, and whatever its styles hide.
  std::string html_part(const std::string& html, const Json& attachments) {
    content_.left_out = "its HTML just as a recipient will see it";
    std::string frame;
    if (html.size() <= room_) {
      content_.has_frame = true;
      frame = fmt::format(
          R"(<h3>HTML, which most recipients see</h3><iframe sandbox="" title="The mail’s HTML" )"
          R"(src="data:text/html;charset=utf-8;base64,{}"></iframe>)"
          R"(<p class="aside">Scripts, links and remote images are off in this preview.</p>)",
          to_base64(with_inline_parts(without_any_links(html), attachments, kMostFramePictureBytes)));
    }
    return frame + "<details><summary>The HTML’s source</summary><pre>" + text(html) + "</pre></details>";
  }

  // A calendar may also hold files, alarms and HTML of its own, which only its source shows.
  std::string calendar(const std::string& source) {
    if (source.empty()) return "";
    content_.left_out = "its invitation just as a calendar will show it";
    std::string html;
    for (const Json& event : calendar_["events"].items()) {
      html +=
          fmt::format(R"(<h3 dir="auto">{}: {}</h3><dl>)", event["kind"].text(), text(event["title"].text()));
      for (const auto& [name, label] : {std::pair("when", "When"),
                                        {"repeats", "Repeats"},
                                        {"location", "Where"},
                                        {"url", "Link"},
                                        {"organizer", "Organizer"},
                                        {"guests", "Guests"},
                                        {"description", "About"}}) {
        html += fact_row(label, lines(event[name]));
      }
      html += "</dl>";
    }
    return html + "<details><summary>The calendar’s source</summary><pre>" + text(source) +
           "</pre></details>";
  }

  std::string attached_mail(const Json& attachment) {
    const Json mail = smtp::attached_mail(attachment);
    if (mail.is_null()) return "";
    std::string html = "<h3>Attached mail: " + text(attachment["filename"].text()) + "</h3><dl>";
    for (const auto& [name, label] : {std::pair("from", "From"),
                                      {"to", "To"},
                                      {"cc", "Cc"},
                                      {"bcc", "Bcc"},
                                      {"date", "Date"},
                                      {"subject", "Subject"}}) {
      html += fact_row(label, lines(mail[name]));
    }
    for (const Json& file : mail["attachments"].items())
      html += fact_row("Attachment", text(file["filename"].text()));
    const std::string body = mail[mail["text"] == "" ? "html" : "text"].text();
    return html + R"(</dl><div class="prose" dir="auto">)" + text(body) + "</div>";
  }

  std::string mail(const Json& payload) {
    const std::string subject = text(payload["subject"].text());
    std::string html = fmt::format(R"(<h2 dir="auto">{}</h2>)", subject.empty() ? "(no subject)" : subject);
    html += envelope(payload);
    html += calendar(payload["calendar"].text());
    const bool has_html = !payload["html"].text().empty();
    if (const std::string plain = text(payload["text"].text()); !plain.empty()) {
      html += fmt::format(R"({}<div class="prose" dir="auto">{}</div>)",
                          has_html ? "<h3>Plain text</h3>" : "", plain);
    }
    if (has_html) html += html_part(payload["html"].text(), payload["attachments"]);
    for (const Json& attachment : payload["attachments"].items()) html += attached_mail(attachment);
    return html;
  }

  const Json& calendar_;
  const Json& listed_tool_;
  LinkContent content_;
  std::size_t room_ = kMostShownBytes;
  bool cut_ = false;
  bool had_hidden_ = false;
};

}  // namespace

LinkContent link_content(const Json& shown) {
  if (shown["action"]["erased"] == true) return {.html = "<p>Its content has been erased.</p>"};
  if (shown["is_too_large"] == true) {
    return {.html = "<p>" + html_text(shown["action"]["summary"].text()) + "</p>",
            .left_out = "so large a payload"};
  }
  // A template is yet to be checked as a mail, so it is shown as it was written.
  const bool is_template = shown["is_template"] == true;
  LinkContent content = ContentWriter(shown["action"])
                            .write(is_template ? Json() : shown["format"], shown["action"]["payload"]);
  if (is_template) content.left_out = "what its placeholders will say";
  return content;
}

std::string fact_row(std::string_view label, std::string_view html) {
  return html.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>", label, html);
}

}  // namespace outbox::web
