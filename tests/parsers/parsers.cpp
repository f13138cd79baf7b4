#include "parsers.h"

#include <fstream>
#include <stdexcept>
#include <tuple>

#include "cli/format/file_labels.h"
#include "core/chain.h"
#include "core/crypto.h"
#include "core/json_input.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/timestamp.h"
#include "engine/journal_format.h"
#include "esmtp/session.h"
#include "http/form.h"
#include "http/oauth/token_file.h"
#include "http/oauth/token_reply.h"
#include "http/reply/content.h"
#include "http/reply/document.h"
#include "http/reply/rate_limit.h"
#include "http/url_template.h"
#include "mcp/client/framing.h"
#include "os/files.h"
#include "os/listen.h"
#include "setup/unit_file.h"
#include "smtp/address.h"
#include "smtp/attached_mail.h"
#include "smtp/bounces/imap_reply.h"
#include "smtp/bounces/report.h"
#include "smtp/ehlo.h"
#include "smtp/headers.h"
#include "smtp/submitted/submission.h"
#include "smtp/transcript.h"
#include "store/server_report.h"
#include "web/handlers/html.h"
#include "web/server/browser.h"

namespace outbox::test {
namespace {

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  const auto put = [&](char32_t unit) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  };
  put(0xFEFF);
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    if (code >= 0x10000) put(0xD800 + ((code - 0x10000) >> 10U));
    put(code >= 0x10000 ? 0xDC00 + (code & 0x3FFU) : code);
  }
  return bytes;
}

void check_text_file(const std::string& bytes) {
  const std::string text = decode_text_file(bytes, "file");
  require(storable(text) == text, "the text is UTF-8 with no NUL");
  for (const std::string& saved : {"\xEF\xBB\xBF" + text, as_utf16(text, false), as_utf16(text, true)}) {
    require(decode_text_file(saved, "file") == text, "each encoding gives the same text");
  }
}

void check_duration(const std::string& bytes) {
  const Duration duration = parse_duration(bytes);
  require(parse_duration(" " + ascii_lower(bytes) + "\r\n") == duration, "case and space make no difference");
  require(parse_duration(std::to_string(duration.count()) + "ms") == duration, "nor does the unit");
  const Duration shown = parse_duration(format_duration(duration));
  require(shown <= duration && shown >= duration / 2, "what is shown reads back, rounded down");
}

void check_timestamp(const std::string& bytes) {
  const Timestamp time = try_parse_timestamp(checked_timestamp("time", bytes)).value();
  const std::string shown = format_timestamp(time);
  if (shown < "1980" || shown.find('-') != 4) return;  // old zones have offsets of odd seconds
  require(try_parse_timestamp(shown) == std::chrono::floor<std::chrono::seconds>(time), "it reads back");
  require(!try_parse_timestamp(shown.substr(0, 19)), "without its zone, it is refused");
}

void check_json(const std::string& bytes) {
  const Json value = parse_json_input(bytes);
  const std::string text = value.dump();
  require(Json::deferred(value.pretty()).dump() == text, "deferred, it is written the same");
  require(Json::deferred(text) == value, "and reads the same");
  require(Json::parse(text).dump() == text && Json::parse(value.pretty()) == value, "it reads back");
  require(parse_json_input(as_utf16(text, false)) == value, "UTF-16 gives the same value");
  Json items = Json::array();
  read_json_items(text, [&](const Json& item, std::size_t offset) {
    require(offset < text.size(), "an item is in the text");
    items.push_back(item);
  });
  require(items == (value.is_array() ? value : Json::array({value})), "item by item, it is the same");
}

void check_reply_json(const std::string& bytes) {
  const auto document = http::read_document(bytes);
  if (!document) throw BadInput("it isn't JSON");
  const std::string text = document->value.dump();
  require(parse_json_input(text) == document->value, "what is read is strict JSON");
  // A raw line break makes the generous reader take over.
  const auto again = http::read_document("[\"\n\"," + text + "]");
  require(again.has_value(), "strict JSON is read generously too");
  const Json& second = again->value.items().at(1);
  require(second == document->value || again->clarity_at("/1") != http::Clarity::exact, "a change is noted");
  require(again->clarity_at("/0") == http::Clarity::exact || again->guesses.size() > 99, "only where it is");
}

void check_reply_content(const std::string& bytes) {
  for (const char* coding : {"gzip", "deflate", "br", "gzip, br", "unknown"}) {
    http::Response response{
        .headers = {{"content-encoding", coding}, {"content-type", "text/plain; charset=shift_jis"}},
        .body = bytes};
    http::decode_content(response);
    require(response.body.size() <= kMostReplyBytes, "the body is bounded");
    require(!response.truncated || !response.failure.empty(), "a cut has its cause");
    if (!bytes.starts_with('{') || !is_plain_ascii(bytes) || std::string_view(coding) != "gzip") continue;
    require(response.body == bytes && !response.truncated, "a false label changes nothing");
  }
}

void check_rate_limit(const std::string& bytes) {
  for (const char* name : {"retry-after", "x-ratelimit-reset", "ratelimit", "date"}) {
    const Headers headers{{name, bytes}, {"ratelimit-reset", "1600000000"}};
    for (const auto& wait : {http::retry_after(headers), http::read_rate_limit(headers).reset}) {
      require(wait.value_or(0ms) >= 0ms && wait.value_or(0ms) <= 30 * 24h, "a wait is bounded");
    }
  }
}

void check_pointer(const std::string& bytes) {
  const Json document = Json::object({{bytes, Json::array({1, 2})}});
  require((document.at_pointer(bytes) == &document) == bytes.empty(), "only the empty pointer is the whole");
  const Json* found = document.at_pointer("/" + replace_all(replace_all(bytes, "~", "~0"), "/", "~1") + "/1");
  require(found != nullptr && *found == Json(2), "any name can be reached");
}

void check_url_template(const std::string& bytes) {
  const http::UrlTemplate url(bytes);
  Json payload = Json::object();
  for (const std::string& name : url.names()) payload.set(name, "../@?#");
  const std::string filled = url.fill(payload);
  require(filled.find("../@?#") == std::string::npos, "a value is encoded");
  const auto parsed = curl::parse_url(filled);
  require(!parsed || parsed->origin() == url.fixed().origin(), "a payload doesn't choose the host");
  require(url.remainder(payload).members().empty(), "the URL's members leave the body");
}

void check_file_labels(const std::string& bytes) {
  const Json file = Json::object(
      {{"filename", storable(bytes)}, {"content_base64", std::string(300, 'A') + storable(bytes)}});
  const Json payload = Json::object({{"text", storable(bytes)}, {"files", Json::array({file, file})}});
  const cli::FileLabels labels("multipart", payload);
  const std::string labelled = labels.labelled().dump();
  require(labelled != payload.dump() && labels.restore(labelled) == payload.dump(), "the contents come back");
  require(labels.restore(bytes) == bytes, "other text is left alone");
  const std::string cut = labelled.substr(0, labelled.find("(file ") + bytes.size());
  require(labels.restore(cut + bytes).ends_with(bytes.substr(bytes.rfind('"') + 1)),
          "a broken label loses nothing after it");
}

void check_form(const std::string& bytes) {
  const std::string text = storable(bytes);
  const std::string form = http::encode_form(Json::object({{text, Json::array({text})}, {"b", text}}));
  require(web::parse_target("/?" + form).query == web::Pairs{{text + "[0]", text}, {"b", text}},
          "a server reads back the names and values");
}

void check_token_reply(const std::string& bytes) {
  using http::oauth::is_token;
  for (const int status : {200, 400, 503}) {
    const auto reply = http::oauth::read_token_reply(status, bytes, http::oauth::Grant::refresh_token);
    require(reply.access_token.empty() != reply.problem.empty(), "it gives a token or a problem");
    require(reply.access_token.empty() || (status == 200 && is_token(reply.access_token) &&
                                           reply.lifetime >= 1s && reply.lifetime <= 24h),
            "an access token comes with a success, is fit for a header, and ends");
    require(reply.refresh_token.empty() || (status == 200 && is_token(reply.refresh_token)),
            "only a success replaces the refresh token");
    require(is_plain_ascii(reply.problem) && reply.problem.find("hush") == std::string::npos,
            "the problem echoes nothing");
  }
}

void check_token_file(const std::string& bytes) {
  require(!http::oauth::read_token_file("unknown", bytes), "no text is a token without its checksum");
  if (!http::oauth::is_token(bytes)) return;
  const std::string text = http::oauth::token_file_text("consent", bytes);
  require(http::oauth::read_token_file("consent", text + "  ") == bytes, "a token reads back");
  require(!http::oauth::read_token_file("another", text), "but not for another consent");
}

void check_chain_text(const std::string& bytes) {
  if (const auto head = chain::Head::parse(bytes))
    return require(head->text() == bytes, "a head has one spelling");
  const auto entries = chain::parse_entries(bytes);
  if (!entries) throw BadInput("neither a head nor entries");
  std::string again;
  for (const chain::Entry& entry : *entries) chain::append_entry(again, entry);
  require(again == bytes, "entries have one spelling");
}

void check_target(const std::string& bytes) {
  const web::Target target = web::parse_target(bytes);
  std::string again;
  for (const std::string& segment : target.segments) again += "/" + curl::percent_encode(segment);
  require(storable(curl::percent_decode(again)) == curl::percent_decode(again), "the path is UTF-8");
  again += "?";
  for (const auto& [name, value] : target.query) {
    again += curl::percent_encode(name) + "=" + curl::percent_encode(value) + "&";
  }
  const web::Target second = web::parse_target(again);
  require(second.segments == target.segments && second.query == target.query, "it reads back");
}

void check_cookies(const std::string& bytes) {
  const web::BrowserRules rules("https://outbox.example");
  const std::string own(split(rules.cookie_for({}, "session"), ';').front());
  if (bytes.find(own.substr(0, own.find('='))) != std::string::npos) return;
  require(rules.session_of({.headers = {{"cookie", bytes}}}).empty(), "no other cookie is a session");
  require(rules.session_of({.headers = {{"cookie", bytes + "; " + own + ";" + bytes}}}) == "session",
          "other cookies don't hide ours");
}

void check_listen_address(const std::string& bytes) {
  const auto address = os::parse_address(bytes);
  if (!address) throw Error(Failure::bad_input, std::string(os::kAddressRule));
  require(os::parse_address(address->text()).value().text() == address->text(), "it reads back");
}

void check_unit_file(const std::string& bytes) {
  for (const auto& [name, credential] : setup::parse_unit_file(bytes).credentials) {
    require(!name.empty() && name.find('/') == std::string::npos, "a credential's name is no path");
    require(credential.source.empty() || credential.source.starts_with('/'), "its source is absolute");
  }
  for (const auto& variable : setup::parse_environment_file(bytes)) {
    require(!variable.first.empty() && variable.first.find('=') == std::string::npos,
            "a variable has a name");
  }
}

void check_smtp_reply(const std::string& bytes) {
  const int status = smtp::final_status(bytes);
  require(status == 0 || std::to_string(1000 + status).substr(1) == bytes.substr(0, 3), "the status leads");
  const smtp::Reply reply{status, bytes};
  require(is_plain_ascii(reply.codes()) && reply.codes().size() <= 13, "its codes hold no free text");
  const std::string id = smtp::server_id_in(reply, "<id-1@acme.example>");
  require(bytes.find(id) != std::string::npos && is_plain_ascii(id) &&
              id.find_first_of(" <>") == std::string::npos && id != "id-1@acme.example",
          "the server's id is one plain word of the reply, and not our own");

  const smtp::Envelope envelope{"hello@acme.example", {"kim@example.com", "jo@example.com"}};
  const smtp::Transcript after_dot{
      .ready = true, .accepted_recipients = 2, .dot_released = true, .reply = reply};
  const smtp::Transcript no_dot{.ready = true, .refusals = {{smtp::Command::rcpt, reply, 1}}};
  for (const Fact ruled : {Fact::delivered, Fact::try_later, Fact::destination_down, Fact::unknown}) {
    // The rule matches only some replies, and leaves the others to the defaults.
    const std::vector<smtp::ReplyRule> rules{{.contains = "y", .outcome = {.fact = ruled}}};
    const Fact before = smtp::judge(no_dot, envelope, rules).fact;
    require(before != Fact::delivered && before != Fact::unknown, "a mail without its dot had no effect");
    const Fact after = smtp::judge(after_dot, envelope, rules).fact;
    require(after == Fact::delivered || after == Fact::unknown || bytes[0] == '4' || bytes[0] == '5',
            "after the dot, only a refusal means no effect");
  }
  require(smtp::judge(after_dot, envelope, {}).fact != Fact::delivered || bytes[0] == '2',
          "without a rule, only a 2xx is a delivery");
}

void check_ehlo(const std::string& bytes) {
  smtp::Extensions written;
  smtp::Extensions lower;
  written.read("250-" + bytes);
  lower.read("250 " + ascii_lower(bytes) + "\r\n");
  require(written.utf8 == lower.utf8 && written.largest_mail == lower.largest_mail &&
              written.most_recipients == lower.most_recipients && written.mechanisms == lower.mechanisms,
          "an extension's letter case makes no difference");
  const auto name = smtp::parse_ehlo_name(bytes);
  if (!name) return;
  require(is_plain_ascii(*name) && name->find(' ') == std::string::npos, "a name for EHLO is one plain word");
  require(smtp::parse_ehlo_name(*name) == name, "and reads back");
}

void check_server_report(const std::string& bytes) {
  const store::ServerReport report = store::read_report(bytes);
  require(report.sqlstate.empty() || report.sqlstate.size() == 5, "a SQLSTATE has five characters");
  require(report.message.find('\n') == std::string::npos, "a message is one line");
  const store::ServerReport quoting =
      store::read_report("FEHLER:  40P01: " + bytes + "\nLOCATION:  DeadLockReport, deadlock.c:1\n");
  require(quoting.sqlstate == "40P01" && quoting.routine == "DeadLockReport",
          "no quoted text changes the SQLSTATE or the routine");
}

void check_mail_header(const std::string& bytes) {
  for (const char* name : {"X-Note", "List-Id", "List-Help", "Errors-To"}) {
    const std::string header = smtp::custom_header(name, bytes);
    const std::string line = replace_all(header.substr(0, header.size() - 2), "\r\n ", " ");
    require(is_plain_ascii(replace_all(line, "\t", " ")), "it is one header, in ASCII");
    if (!is_plain_ascii(bytes) || bytes.find("=?") != std::string::npos || bytes.size() > 900) continue;
    require(replace_all(line, " ", "") == name + (":" + replace_all(bytes, " ", "")),
            "plain text is only folded");
  }
}

void check_attached_mail(const std::string& bytes) {
  const auto mail = smtp::seven_bit_mail(bytes);
  if (!mail) throw Error(Failure::bad_input, "it has no 7-bit form");
  require(smtp::is_ascii(*mail) && mail->find('\0') == std::string::npos, "it is 7-bit");
  require(smtp::seven_bit_mail(*mail).value_or(*mail) == *mail, "and is then left as it is");
}

void check_submitted_mail(const std::string& bytes) {
  const Json payload = smtp::read_submission(bytes, {.recipients = {"kim@x"}})["payload"];
  require(Json::parse(payload.dump()) == payload, "all its text is UTF-8");
  require(!payload["text"].text().empty() || !payload["html"].text().empty(), "it has a body");
  std::size_t recipients = 0;
  for (const char* field : {"to", "cc", "bcc"}) {
    for (const Json& each : payload[field].items()) {
      const std::string mailbox = ascii_lower(each.text());
      require(mailbox == "kim@x" || mailbox.ends_with(" <kim@x>"), "only the envelope gives recipients");
      ++recipients;
    }
  }
  require(recipients > 0, "and none of them is lost");
  for (const auto& [name, value] : payload["headers"].members()) {
    require(ascii_lower(name) != "bcc" && !ascii_lower(name).starts_with("x-outbox-"),
            "no private header stays");
  }
}

void check_inline_parts(const std::string& bytes) {
  const Json files = Json::parse(R"([{"content_id": "a@x", "content_base64": "AAAA"}])");
  require(web::with_inline_parts(bytes, files, 0) == bytes, "only a part's URL changes");
  require(web::with_inline_parts(bytes, files, 100).size() <= bytes.size() + 100,
          "it grows within its bound");
}

void check_wire_address(const std::string& bytes) {
  const std::string address = smtp::wire_address(bytes);
  require(address.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos, "it is one line");
  require(smtp::is_ascii(smtp::domain_of(address)), "its domain is ASCII");
}

void check_journal(const std::string& bytes) {
  static const os::TempDir folder;
  const std::string name = folder.file("segment");
  const std::string key = storable(bytes);
  const std::string ticket = "longer than the damage: " + key;
  std::ofstream(name + engine::kSegmentSuffix)
      << bytes << engine::ask_line({.action = {.key = key}, .ticket = ticket}) << '\n'
      << bytes << engine::go_line(ticket);
  int found = 0;
  for (const engine::JournalEntry& entry : engine::read_segment(name).entries) {
    if (entry.call.ticket == ticket && entry.call.key == key && entry.left) ++found;
  }
  require(found == 1, "damage spoils no other line");
}

void check_bounce_report(const std::string& bytes) {
  const BounceReport report = smtp::read_report(bytes).value_or(BounceReport());
  std::vector<std::string> texts = report.message_ids;
  texts.insert(texts.end(), report.server_ids.begin(), report.server_ids.end());
  for (const ReportedRecipient& one : report.recipients) {
    texts.insert(texts.end(), one.addresses.begin(), one.addresses.end());
    texts.push_back(one.diagnostic);
    require(one.status == kComplaint ||
                ((one.status[0] == '4' || one.status[0] == '5') && !one.addresses.empty()),
            "a failure has a status and an address");
  }
  for (const std::string& text : texts) {
    require(text.size() <= smtp::kLongestReportedText && printable(text) == text && storable(text) == text,
            "each text is a short line");
  }
}

void check_imap_reply(const std::string& bytes) {
  const auto read_in = [&](std::size_t step) {
    smtp::ImapReply reply("t1");
    bool ended = false;
    for (std::size_t at = 0; at < bytes.size() && !ended; at += step) {
      std::string_view piece = std::string_view(bytes).substr(at, step);
      ended = reply.take(piece);
    }
    return std::tuple(ended, reply.is_ok(), reply.literal(), reply.found(), reply.code("UIDNEXT"));
  };
  require(read_in(1) == read_in(bytes.size()), "it doesn't matter how the bytes come");
}

// All that a server says and is given, if a client's bytes come in pieces of this size.
std::string smtp_session_with(std::string_view bytes, std::size_t piece) {
  using Need = esmtp::Session::Need;
  esmtp::Session session({.host = "h", .most_message_bytes = 40, .tls = esmtp::Options::Tls::offered});
  std::string mails;
  bool accepted = false;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    session.receive(bytes.substr(at, piece));
    while (session.need() == Need::login_check || session.need() == Need::mail_answer) {
      if (session.need() == Need::login_check) {
        accepted = session.login().password == "p";
        session.answer(accepted ? esmtp::Reply{235, "2.7.0", "Ok"} : esmtp::Reply{535, "5.7.8", "No"});
        continue;
      }
      const esmtp::Mail mail = session.take_mail();
      require(accepted && !mail.recipients.empty(), "a mail has a login and a recipient");
      require(mail.message.size() <= 40, "a mail is within the size limit");
      mails += mail.sender + join(mail.recipients, ",") + mail.message;
      session.answer({250, "2.0.0", mail.message});
    }
  }
  const std::string replies = session.take_output();
  const std::string lines = replace_all(replies, "\r\n", "\xFF");
  for (const std::string_view line : split(std::string_view(lines).substr(0, lines.size() - 1), '\xFF')) {
    require(line.size() >= 4 && line.size() <= 510 && is_plain_ascii(line) &&
                parse_number<int>(line.substr(0, 3)),
            "each line of a reply is short, printable and starts with a code");
  }
  return replies + mails;
}

void check_smtp_session(const std::string& bytes) {
  require(smtp_session_with(bytes, 1) == smtp_session_with(bytes, bytes.size()),
          "it makes no difference how the bytes are divided");
}

void check_mcp_framing(const std::string& bytes) {
  constexpr std::size_t kLongest = 150;
  const auto read_in = [&](std::size_t step) {
    mcp_client::LineReader line_reader(kLongest);
    mcp_client::EventReader event_reader;
    std::pair<std::vector<mcp_client::LineReader::Line>, std::vector<std::string>> read;
    for (std::size_t at = 0; at < bytes.size(); at += step) {
      const std::string_view piece = std::string_view(bytes).substr(at, step);
      for (auto& line : line_reader.feed(piece)) read.first.push_back(std::move(line));
      for (auto& event : event_reader.feed(piece)) read.second.push_back(std::move(event));
    }
    return read;
  };
  const auto whole = read_in(bytes.size());
  require(read_in(1) == whole, "it doesn't matter how the bytes come");
  for (const auto& line : whole.first) {
    require(line.text.size() <= kLongest, "a line is bounded");
    for (const Json& message : mcp_client::messages_in(line.text))
      require(message.is_object(), "a message is an object");
    for (const std::int64_t id : mcp_client::ids_in(line.text)) {
      require(line.text.find(std::to_string(id)) != std::string::npos, "an id is in the text");
    }
  }
}

}  // namespace

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error("this doesn't hold: " + std::string(what));
}

bool ParserCheck::accepts(const std::string& bytes) const {
  try {
    check(bytes);
    return true;
  } catch (const Error& error) {
    require(error.failure() == Failure::bad_input && *error.what() != '\0',
            "a refusal is bad input, with a cause");
    return false;
  }
}

namespace {

std::vector<ParserCheck> mail_checks() {
  return {
      {"SMTP reply",
       check_smtp_reply,
       {"250 2.0.0 Ok\r\n", "451-Wait\r\n", "550\r\n", "221 Bye\r\n", "250 2.0.0 Ok: queued as 4F2A1",
        "250 OK id=1tAbCd-000Ef1-2G", "250 Ok 0100019a1b2c-000000",
        "250 2.0.0 OK  1790000000 a1b2c3sm1.2 - gsmtp",
        "250 2.6.0 <id-1@acme.example> [InternalId=7, Hostname=a]", "550 5.4.5 Daily sending quota exceeded",
        "452 4.5.3 <jo@example.com>: too many recipients"}},
      {"SMTP session",
       check_smtp_session,
       {"EHLO a\r\nAUTH PLAIN AHUAcA==\r\nMAIL FROM:<> SIZE=9\r\nRCPT TO:<\"a "
        "b\"@c>\r\nDATA\r\n..a\n.\n\r\n.\r\nQUIT\r\n",
        "EHLO a\r\nAUTH LOGIN\r\ndQ==\r\ncA==\r\nMAIL FROM:a@b\r\nRSET\r\nSTARTTLS\r\nNOOP\r\n"}},
      {"EHLO",
       check_ehlo,
       {"SIZE 1000", "Auth PLAIN login", "LIMITS RCPTMAX=5", "bücher.example.", "[IPv6:::1]", "192.0.2.1"}},
      {"mail header",
       check_mail_header,
       {R"("Café, \"a\"" (é (b)) <https://x/?a=?>,<b c>)", "a: b <c@x>, (d);"}},
      {"attached mail",
       check_attached_mail,
       {"From: Jö <jo@x>\nSubject: é\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nZoë\n--b\n"
        "Content-Type: message/rfc822\n\nContent-Type: a/b; name=é\n\n\xFF\r\n--b--\n"}},
      {"submitted mail",
       check_submitted_mail,
       {"From: =?latin1?q?J=F6?= <jo@x>\nTo: a: \"K, R\" <kim@x>, lee@x (L);\nBcc: ann@x\nX-Outbox-Key: k\n"
        "Content-Type: text/plain; format=flowed\nContent-Transfer-Encoding: quoted-printable\n\n> Zo=C3=AB "
        "\n> b\n",
        "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: "
        "text/html\n\ncid:a\n--b\nContent-ID: <a>\n"
        "Content-Type: a/b; name*=utf-8''%C3%A9\nContent-Transfer-Encoding: base64\n\nAAAA\n--b\n"
        "Content-Type: message/rfc822\n\nSubject: é\n\n--b\nContent-Type: text/calendar; "
        "method=a\n\nb\n--b--\n"}},
      {"cid: URLs", check_inline_parts, {"<img src='cid:a%40x'><p style=a:url(cid:a@x)>=cid:=cid:a@x"}},
      {"envelope address",
       check_wire_address,
       {"kim@example.com", "用户@bücher.example", "\"a b\"@[192.0.2.1]"}},
      {"bounce report",
       check_bounce_report,
       {"Content-Type: multipart/report; boundary=b\n\n--b\nContent-Type: "
        "message/delivery-status\n\nX-A-Queue-ID: 1F\n\n"
        "Final-Recipient: utf-8; zo\\x{EB}@a\nAction: failed\nStatus: 5.0.0\nDiagnostic-Code: smtp; 550 "
        "5.1.1 No\n"
        "--b\nContent-Type: message/rfc822\n\nMessage-ID: <m@a>\n\n--b--\n",
        "Content-Type: message/feedback-report\n\nFeedback-Type: abuse\nOriginal-Rcpt-To: <kim@a>\n",
        "X-Failed-Recipients: kim@a\n\n kim@a\n host: 452 Full\n--- This is a copy\nMessage-ID: <m@a>\n"}},
      {"IMAP reply",
       check_imap_reply,
       {"* OK [UIDNEXT 4] x\r\n* SEARCH 1 2\r\nt1 NO\r\n", "* 1 FETCH (BODY[] {2}\r\nab)\r\nt1 OK Done\r\n"}},
  };
}

std::vector<ParserCheck> other_checks() {
  return {
      {"text file", check_text_file, {"Zoë 😀\r\n", as_utf16("Zoë 😀\n", false), as_utf16("😀", true)}},
      {"duration", check_duration, {"10 min", "1h30m", "1.5 Hours", "250ms", "5000w"}},
      {"timestamp",
       check_timestamp,
       {"2026-07-24T09:10:00.5Z", "2028-02-29 23:59+02:00", "2026-12-31 00:00 UTC"}},
      {"JSON",
       check_json,
       {R"({"a": [0.10, -1e30, true, null], "b": {"c": "\u00e9\n😀"}})", R"([{"a":1},2,[]])"}},
      {"a reply's JSON",
       check_reply_json,
       {"{\"a\": [NaN, 1e999, -0.10, \"\\ud83d\xE9\n\\ud83d\\ude00\"], \"a\": {\"b\": null}, \"~/\": true}",
        "Notice: a in b on line 1\n[[], {}]", std::string(210, '[') + std::string(210, ']')}},
      {"a reply's content",
       check_reply_content,
       {from_base64("H4sIAAAAAAAAA6tWys9WsiopKk3VUcpMUbIyrwUA8RUmPBIAAAA=").value(),
        from_base64("ixKAH4sIAAAAAAAAA6tWys9WsiopKk3VUcpMUbIyrwUA8RUmPBIAAAAD").value(), "{\"a\": 1}",
        "\x93\xFA\x96\x7B", as_utf16("Zoë", true)}},
      {"rate limit headers",
       check_rate_limit,
       {"1.5", "1600000060000", "2020-09-13T12:30:00.5Z", "Sun, 13 Sep 2020 12:26:40 GMT", "a;r=0;t=9, b;r=1",
        "limit=1, remaining=0, reset=5"}},
      {"JSON pointer", check_pointer, {"/a/0", "/~0~1", ""}},
      {"URL template",
       check_url_template,
       {"https://a.example/x/{id}?q={b}", "http://[::1]:80/{a}{b}", "https://a.example/b{{token}}/{c}"}},
      {"file labels", check_file_labels, {R"text("(file 0123456789ab-0: leave this)", "a\"")text"}},
      {"form", check_form, {"a=b&c[0]+%20 é"}},
      {"token reply",
       check_token_reply,
       {R"({"access_token": "hush", "expires_in": "3599", "refresh_token": "1//hush"})",
        R"({"error": "invalid_grant", "error_description": "hush", "error_codes": [700082]})",
        R"({"error": "hush"})"}},
      {"token file", check_token_file, {"1//0g-token", http::oauth::token_file_text("consent", "token")}},
      {"the log's chain",
       check_chain_text,
       {"12:" + std::string(64, 'a'),
        "000000000000000701" + std::string(64, 'b') + "ffffffffffffffff02" + std::string(128, '0')}},
      {"request target", check_target, {"/v1/actions/a%2Fb?q=x+y&state=%C3%A9&flag"}},
      {"server report",
       check_server_report,
       {"ERROR:  OB004: stale\nHINT:  Look\nLOCATION:  exec_stmt_raise, pl_exec.c:3891\n", "server closed"}},
      {"cookies", check_cookies, {"a=b; outbox_=\"c\";; d"}},
      {"listen address", check_listen_address, {"127.0.0.1:8640", "[::1]:0", "localhost:80"}},
      {"unit file",
       check_unit_file,
       {"# /a.service\n[Service]\nLoadCredential=a:/b\nEnvironment=\"A=b\" \\\n C=d", "A='b'"}},
      {"MCP framing",
       check_mcp_framing,
       {"{\"id\": 1, \"result\": {}}\r\n[{\"id\":2},3]\nnoise\n",
        "\xEF\xBB\xBF"
        "data: a\r\ndata\r:c\nid: 1\n\ndata:{}\r\r",
        R"({"result":")" + std::string(140, 'x') + "\",\"id\":7}\n"}},
      {"journal",
       check_journal,
       {"[\"ask\",\"t\",\"k\",\"d\",\"a\",1,1,5,null]\n[\"end\",\"t\",\"delivered\"]\n[\"reply\",\"t\",{},"
        "\"\",9,true]",
        R"(["outbox-journal",1,null])"}},
  };
}

}  // namespace

const std::vector<ParserCheck>& parser_checks() {
  static const std::vector<ParserCheck> all = [] {
    std::vector<ParserCheck> checks = other_checks();
    for (ParserCheck& check : mail_checks()) checks.push_back(std::move(check));
    return checks;
  }();
  return all;
}

}  // namespace outbox::test
