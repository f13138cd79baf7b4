// What becomes of a submitted mail. The suite `sendmail` has the mails of real programs.
#include <gmock/gmock.h>

#include <array>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "parsers.h"
#include "property.h"
#include "smtp/mime.h"
#include "smtp/submitted/submission.h"

namespace outbox::test {
namespace {

Json submitted_payload(const std::string& mail, const std::vector<std::string>& recipients = {"kim@x"}) {
  return smtp::read_submission(mail, {.recipients = recipients})["payload"];
}

std::string multipart_of(const std::string& subtype, const std::vector<std::string>& parts) {
  const std::string mark = "--" + hash_of({subtype, join(parts, "")});
  return fmt::format("Content-Type: multipart/{}; boundary={}\n\n{}\n{}\n{}--\n", subtype, mark.substr(2),
                     mark, join(parts, "\n" + mark + "\n"), mark);
}

TEST(SubmittedMail, IsReadAsItsReaderWould) {
  const std::string html = "Content-Type: text/html\n\n<img src='cid:a%40x'>";
  const std::vector<std::array<std::string, 3>> cases{
      {"From kim Fri Jan  1 2027\nSubject: a\n\nHi\n", "/subject", "a"},
      {"From now on\nwe meet\n", "/text", "From now on\nwe meet\n"},
      {"Subject: a\nNo blank line\n", "/text", "No blank line\n"},
      {"Subject: a", "/text", "\n"},
      {"Subject: Zoë\r\n\r\nZoë\r\n", "/text", "Zoë\n"},
      {"Subject: \xE9\nContent-Type: text/plain; charset=ISO-8859-1\n\n", "/subject", "é"},
      {"Content-Type: text/plain; charset=ISO-8859-1\n\n\x80", "/text", "€"},
      {"Subject: =?utf-8?b?YQ==?=\n =?utf-8?b?ww==?= =?UTF-8?q?=A9_b?= c =?d\n", "/subject", "aé b c =?d"},
      {"Content-Transfer-Encoding: quoted-printable\n\n+a=0D\n+b=\nc\n", "/text", "+a\r\r\n+bc\r\n"},
      {"Content-Type: text/plain; format=flowed\n\na \nb\n> c \n> d\n From\n-- \ne\n", "/text",
       "a b\n> c d\nFrom\n-- \ne\n"},
      {"Content-Type: text/plain; format=flowed; delsp=yes\n\nlo \nng\n", "/text", "long\n"},
      {"\n-----BEGIN PGP SIGNED MESSAGE-----\né \n", "/text", "-----BEGIN PGP SIGNED MESSAGE-----\né \n"},
      {"To: lee@x; Roe, Kim <kim@X>\n", "/to", R"(["\"Roe, Kim\" <kim@X>"])"},
      {"To: lee@x\nTo: kim@x\n", "/to_header", "lee@x, kim@x"},
      {"To: =?utf-8?q?a=2C_lee=40x?= <kim@x>\n", "/to", R"(["\"a, lee@x\" <kim@x>"])"},
      {"To: root\n", "/to_header", "root:;"},
      {"To: KIM@x\n", "/to", R"(["kim@x"])"},
      {"Date: a\nMessage-ID: <a@x>\nReceived: a\nDKIM-Signature: a\nBcc: kim@x\nX-Mailer: m\n", "/headers",
       R"({"X-Mailer":"m"})"},
      {"Content-Type: text/calendar; method=cancel\n\nBEGIN:VCALENDAR\nEND:VCALENDAR\n", "/calendar",
       "BEGIN:VCALENDAR\nMETHOD:CANCEL\nEND:VCALENDAR\n"},
      {multipart_of("mixed", {html, "Content-Type: a/b\nContent-ID: <a@x>\n\n"}), "/attachments/0/content_id",
       "a@x"},
      {multipart_of(
           "mixed",
           {html,
            "Content-Type: a/b; name=c\nContent-ID: <b@x>\nContent-Transfer-Encoding: binary\n\n\n\r\r\n"}),
       "/attachments", R"([{"filename":"c","content_type":"a/b","content_base64":"Cg0NCg=="}])"},
      {multipart_of("related; start=\"<r>\"", {"\nHi", "Content-ID: <r>\n" + html}), "/html",
       "<img src='cid:a%40x'>"},
      {multipart_of("digest", {"\nSubject:  a\n\nb"}), "/attachments/0/content_base64",
       to_base64("Subject:  a\r\n\r\nb")},
      {"Content-Type: multipart/mixed; boundary=b\n\n--b \n\n--bb\nno end\n", "/text", "--bb\nno end\n"}};
  for (const auto& [mail, pointer, value] : cases) {
    const Json payload = submitted_payload(mail);
    ASSERT_NE(payload.at_pointer(pointer), nullptr) << mail;
    EXPECT_EQ(payload.at_pointer(pointer)->text(), value) << mail;
  }
}

TEST(SubmittedMail, IsRefusedWithTheReasonIfItWouldChange) {
  const std::string html = "Content-Type: text/html\n\n<p>";
  std::string deep = "\nHi";
  for (int depth = 0; depth < 21; ++depth) deep = multipart_of("mixed", {deep});
  const std::vector<std::pair<std::string, std::string>> cases{
      {multipart_of("mixed", {"\nHi", multipart_of("signed", {"\nHi"})}), "part 2 is signed or encrypted"},
      {multipart_of("encrypted", {"\nHi"}), "signed or encrypted"},
      {"Content-Type: application/x-pkcs7-mime\n\n", "signed or encrypted"},
      {"Content-Type: text/plain; charset=latin1\n\n-----BEGIN PGP SIGNED MESSAGE-----\n\xE9", "inline PGP"},
      {multipart_of("report", {"\nHi"}), "multipart/report"},
      {"Content-Type: message/partial\n\n", "message/partial"},
      {"Content-Type: message/rfc822\n\nNo mail", "attached mail"},
      {"Content-Type: text/plain; charset=elvish\n\nHi", "unknown charset \"elvish\""},
      {"Content-Type: text/plain; charset=\"utf-8//IGNORE\"\n\n\xFF", "unknown charset"},
      {"\n\xE9", "names no charset"},
      {std::string("\na\0b", 4), "NUL"},
      {"Subject: a\rBcc: b\n", "lone CR"},
      {"Subject: =?utf-8?q?=FF?=\n", "Subject header has bytes that aren't valid"},
      {"Subject: =?utf-8?b?!?=\n", "broken encoded word"},
      {"Content-Disposition: attachment; filename*=utf-8''%FF\n\n", "aren't valid"},
      {"Content-Disposition: attachment; filename*=elvish''a\n\n", "unknown charset"},
      {"Content-Transfer-Encoding: base64\n\nHello, Kim", "isn't the base64"},
      {"Content-Transfer-Encoding: rot13\n\n", "unknown transfer encoding"},
      {"Content-Type: html\n\n", "no media type"},
      {"Content-Type: multipart/mixed; boundary=b\n\nHi", "marks no part"},
      {multipart_of("alternative", {html, "\nHi"}), "put the plain text first"},
      {multipart_of("alternative", {html, "Content-Type: text/x-amp-html\n\n"}), "text/x-amp-html"},
      {multipart_of("mixed", {"\nHi", multipart_of("alternative", {"\nHi", html})}), "second body"},
      {multipart_of("related", {html, "Content-Type: a/b\nContent-Location: c\n\n"}), "Content-Location"},
      {deep, "more than 20 deep"},
      {multipart_of("mixed", std::vector<std::string>(1101, "\nHi")), "more than 1100 parts"},
      {"Subject: a\nSubject: b\n", "comes twice"},
      {"From: a@x, b@x\n", "several addresses"},
      {"To: Lee <lee x>, kim@x\n", "no list of addresses"},
      {"Resent-To: kim@x\n", "resent"},
      {"X-Outbox-Kye: a\n", "is unknown"},
      {"X-Outbox-Key: a\nx-outbox-key: a\n", "comes twice"},
      {"X-Outbox-Key:\n", "is empty"},
      {multipart_of("mixed", {"X-Outbox-Key: a\n\nHi"}), "belongs among"},
      {"Subject: a\nb\nBcc: lee@x\n\nHi", "would be sent as text"}};
  for (const auto& [mail, reason] : cases) {
    const std::string& given = mail;
    EXPECT_THAT([&] { submitted_payload(given); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(reason)));
  }
  for (const char* address : {"root", "a@x;b@x", "mailto:a@x", "a(b)@x", "a@x,b@x"})
    EXPECT_THROW(submitted_payload("Hi", {address}), Error) << address;
}

TEST(SubmittedMail, WhatOutboxWritesReadsBack) {
  for_all(200, [] {
    const auto line = [] {
      const std::string text =
          mutation_of({"Zoë 😀 =?utf-8?q?a?= \"b\\\", ; <c> 日本語の長い長い長い長い長い長い名前"});
      return "a" + printable(storable(text)) + "z";
    };
    const std::string name = line();
    const Json file = Json::object({{"filename", name.find("=?") == std::string::npos ? name : "a"},
                                    {"content_type", "application/pdf"},
                                    {"content_base64", to_base64(mutation_of({"\r\n--\xFF\n"}))}});
    const Json payload = Json::object({{"bcc", Json::array({"kim@x"})},
                                       {"from", "lee@x"},
                                       {"subject", line()},
                                       {"text", line() + " \n.\n" + line()},
                                       {"html", line()},
                                       {"attachments", Json::array({file})}});
    const Json read = submitted_payload(smtp::render({.payload = payload}, {.address = "lee@x"}, "<a@x>"));
    require(read == payload, read.dump() + " is " + payload.dump());
  });
}

}  // namespace
}  // namespace outbox::test
