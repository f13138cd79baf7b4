// The body is the first text that isn't a file, with its other versions. Any further part is an attachment,
// and stays inline if readers would have shown it in place.
#include "smtp/submitted/body.h"

#include <algorithm>
#include <set>

#include "core/crypto.h"
#include "core/error.h"
#include "smtp/attached_mail.h"
#include "smtp/submitted/decoding.h"

namespace outbox::smtp {
namespace {

constexpr int kDeepestPart = 20;
constexpr int kMostParts = 1100;

// A payload needs a body that isn't empty, and one line break reads as none.
constexpr const char* kBlankBody = "\n";

struct Position {
  int depth = 0;
  bool may_be_body = true;
  bool is_version = false;  // of a multipart/alternative
  bool is_related = false;  // it serves the first part of a multipart/related
};

std::string shown_type(const Entity& part) {
  return printable(storable(utf8_prefix(part.type(), 100)));
}

void require_rewritable(const Entity& part) {
  const std::string& type = part.type();
  // As one file among others, an S/MIME document keeps its bytes.
  const bool is_smime =
      part.is_whole_mail() && type.starts_with("application/") && type.ends_with("pkcs7-mime");
  if (type == "multipart/signed" || type == "multipart/encrypted" || is_smime) {
    throw BadInput("{} is signed or encrypted ({}), and Outbox writes each mail anew, which would break that",
                   part.place(), shown_type(part));
  }
  if (type == "multipart/report" || type == "multipart/multilingual" ||
      (type.starts_with("message/") && type != "message/rfc822")) {
    throw BadInput("{} has the type {}, which a payload can't carry", part.place(), shown_type(part));
  }
  for (const auto& [name, value] : part.headers()) {
    if (!part.is_whole_mail() && ascii_lower(name).starts_with("x-outbox-"))
      throw BadInput("{} belongs among the headers of the mail itself", part.place_of(name));
  }
}

bool has_line(std::string_view text, const std::string& start) {
  return text.starts_with(start) || text.find("\n" + start) != std::string_view::npos;
}

// In UTF-8, with LF line ends.
std::string text_in(const Entity& part) {
  const std::string bytes = part.content();
  const std::string charset = part.parameter("charset");
  std::string text = to_utf8(bytes, charset, part.place());
  const bool is_flowed = part.type() == "text/plain" && ascii_lower(part.parameter("format")) == "flowed";
  const bool is_signed = has_line(text, "-----BEGIN PGP SIGNED MESSAGE-----");
  // What is encrypted is in the part's charset too.
  const bool is_encrypted = has_line(text, "-----BEGIN PGP MESSAGE-----");
  if (((is_signed || is_encrypted) && (is_flowed || text != bytes)) ||
      (is_encrypted && !is_read_as_utf8(charset))) {
    throw BadInput(
        "{} is signed or encrypted with inline PGP, which survives only in UTF-8 that isn't flowed",
        part.place());
  }
  if (is_flowed)
    return unflowed(replace_all(text, "\r\n", "\n"), ascii_lower(part.parameter("delsp")) == "yes");
  // A CR that ends a line's own text, as in a patch, would pass for half of its line break.
  return text.find("\r\r\n") == std::string::npos ? replace_all(text, "\r\n", "\n") : text;
}

// The ids in the cid: URLs of `html`, both as written and as the URL means them.
void add_cids(std::string_view html, std::set<std::string>& ids) {
  const std::string lower = ascii_lower(html);
  for (std::size_t at = lower.find("cid:"); at != std::string::npos; at = lower.find("cid:", at)) {
    const std::size_t start = at + 4;
    at = std::min(html.size(), html.find_first_of(" \t\r\n\"'()<>", start));
    const std::string id(html.substr(start, at - start));
    ids.insert(id);
    ids.insert(take_text(g_uri_unescape_string(replace_all(id, "&amp;", "&").c_str(), nullptr)));
  }
}

std::string calendar_lines(std::string_view calendar) {
  return std::string(trim(replace_all(calendar, "\r\n", "\n")));
}

class BodyReader {
 public:
  // Returns whether `part` gave the body, or a version of it.
  bool read(const Entity& part, const Position& position) {
    if (position.depth > kDeepestPart)
      throw BadInput("the mail nests its parts more than {} deep", kDeepestPart);
    if (++parts_ > kMostParts) throw BadInput("the mail has more than {} parts", kMostParts);
    require_rewritable(part);
    return part.type().starts_with("multipart/") ? read_multipart(part, position) : read_leaf(part, position);
  }

  void write_to(Json& payload) {
    if (text_ || !html_) payload.set("text", text_.value_or(kBlankBody));
    if (html_) payload.set("html", *html_);
    if (calendar_) write_calendar(payload);
    Json attachments;
    for (const File& file : files_) attachments.push_back(attachment_for(file));
    if (!attachments.is_null()) payload.set("attachments", std::move(attachments));
  }

 private:
  struct File {
    std::string name;
    std::string type;
    std::string id;
    std::string content;
    std::string disposition;
    bool is_related = false;
    bool is_lines = false;
  };

  bool read_multipart(const Entity& multipart, const Position& outer) {
    std::vector<Entity> parts = multipart.parts();
    const bool has_versions = multipart.type() == "multipart/alternative" && parts.size() > 1;
    const bool is_related = multipart.type() == "multipart/related" && parts.size() > 1;
    if (!outer.may_be_body && (has_versions || (is_related && html_))) {
      throw BadInput("{} is a second body with parts of its own ({}), and a payload has one body",
                     multipart.place(), multipart.type());
    }
    if (const std::string start = multipart.parameter("start"); is_related && !start.empty()) {
      std::stable_partition(parts.begin(), parts.end(),
                            [&](const Entity& part) { return start == "<" + part.content_id() + ">"; });
    }
    bool found = false;
    for (const Entity& part : parts) {
      const bool is_open = has_versions || !found;
      found |= read(part, {.depth = outer.depth + 1,
                           .may_be_body = outer.may_be_body && is_open,
                           .is_version = has_versions || (outer.is_version && &part == &parts.front()),
                           .is_related = is_related && &part != &parts.front()});
    }
    return found;
  }

  bool read_leaf(const Entity& part, const Position& position) {
    const std::string& type = part.type();
    const bool is_inline = part.disposition().empty() || part.disposition() == "inline";
    const bool is_file = !is_inline || !part.filename().empty();
    const bool is_prose = !is_file && (type == "text/plain" || type == "text/html");
    if (is_prose && position.may_be_body) {
      read_body(part);
      return true;
    }
    if (type == "text/calendar" && !calendar_ && (!is_file || (position.is_version && is_inline))) {
      read_calendar(part);
    } else if (position.is_version && !is_file && type.starts_with("text/")) {
      throw BadInput("{} is a version of the body in {}, and a payload has only text, HTML and one calendar",
                     part.place(), shown_type(part));
    } else {
      read_file(part, position, is_prose);
    }
    return false;
  }

  void read_body(const Entity& part) {
    const bool is_html = part.type() == "text/html";
    std::optional<std::string>& body = is_html ? html_ : text_;
    if (body) throw BadInput("{} is a second {} version of the body", part.place(), part.type());
    if (html_) {
      throw BadInput("{} is plain text after the HTML, so readers would prefer it: put the plain text first",
                     part.place());
    }
    body = text_in(part);
    if (body->empty()) body = kBlankBody;
    if (is_html) add_cids(*body, cids_);
  }

  void read_calendar(const Entity& part) {
    calendar_ = text_in(part);
    calendar_method_ = part.parameter("method");
    calendar_name_ = part.filename();
  }

  void read_file(const Entity& part, const Position& position, bool is_prose) {
    File file{.name = part.filename(),
              .type = is_prose ? part.type() + "; charset=utf-8" : part.type_with_parameters(),
              .id = part.content_id(),
              .content = is_prose ? text_in(part) : part.content(),
              .disposition = part.disposition(),
              .is_related = position.is_related};
    if (is_prose) file.content = replace_all(replace_all(file.content, "\r\n", "\n"), "\n", "\r\n");
    if (is_prose && part.type() == "text/html") add_cids(file.content, cids_);
    if (position.is_related && file.id.empty() && part.single_header("Content-Location")) {
      throw BadInput("{} is known to the HTML by its Content-Location: give it a Content-ID", part.place());
    }
    if (part.type() != "message/rfc822") {
      file.is_lines = (is_prose || part.travels_as_lines()) &&
                      replace_all(file.content, "\r\n", "").find('\n') == std::string::npos;
    } else if (!seven_bit_mail(file.content)) {
      throw BadInput(
          "{} can't be sent as an attached mail: it is none, or has 8-bit text that can't be encoded",
          part.place());
    }
    files_.push_back(std::move(file));
  }

  // Outbox attaches a copy of the calendar by itself, so the mail's own copy gives only its name.
  void write_calendar(Json& payload) {
    std::string calendar = calendar_lines(calendar_.value_or("")) + "\n";
    const auto copy = std::ranges::find_if(files_, [&](const File& file) {
      return !file.name.empty() && calendar_lines(file.content) + "\n" == calendar;
    });
    if (copy != files_.end()) {
      calendar_name_ = copy->name;
      files_.erase(copy);
    }
    const bool is_word =
        std::ranges::all_of(calendar_method_, [](char c) { return g_ascii_isalpha(c) != 0; });
    if (!calendar_method_.empty() && is_word && !has_line(ascii_lower(calendar), "method")) {
      calendar.insert(calendar.find('\n') + 1,
                      "METHOD:" + take_text(g_ascii_strup(calendar_method_.c_str(), -1)) + "\n");
    }
    payload.set("calendar", calendar);
    if (!calendar_name_.empty() && calendar_name_ != "invite.ics")
      payload.set("calendar_filename", calendar_name_);
  }

  Json attachment_for(const File& file) const {
    Json attachment = Json::object(
        {{"filename", file.name.empty() ? Json() : Json(file.name)}, {"content_type", file.type}});
    // Some programs give every file a random id, which means nothing unless the HTML uses it.
    const bool has_id = !file.id.empty() && (file.is_related || cids_.contains(file.id));
    if (has_id) attachment.set("content_id", file.id);
    const bool is_inline =
        file.disposition.empty() ? has_id || file.name.empty() : file.disposition == "inline";
    if (is_inline != has_id) attachment.set("disposition", is_inline ? "inline" : "attachment");
    if (file.is_lines) attachment.set("transfer_encoding", "quoted-printable");
    return attachment.set("content_base64", to_base64(file.content));
  }

  int parts_ = 0;
  std::optional<std::string> text_;
  std::optional<std::string> html_;
  std::optional<std::string> calendar_;
  std::string calendar_method_;
  std::string calendar_name_;
  std::vector<File> files_;
  std::set<std::string> cids_;
};

}  // namespace

void add_body(const Entity& mail, Json& payload) {
  BodyReader reader;
  reader.read(mail, {});
  reader.write_to(payload);
}

}  // namespace outbox::smtp
