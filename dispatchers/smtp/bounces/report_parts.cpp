#include "smtp/bounces/report_parts.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "smtp/bounces/report.h"
#include "smtp/gmime.h"

namespace outbox::smtp {
namespace {

constexpr int kMostReportLines = 30'000;
constexpr int kMostContentTypes = 100;
constexpr int kMostBoundaries = 1000;

bool opens_address_header(std::string_view lower_line) {
  constexpr std::array<std::string_view, 6> kNames{"to", "cc", "bcc", "from", "sender", "reply-to"};
  const std::size_t colon = lower_line.find(':');
  return colon != std::string_view::npos &&
         std::ranges::count(kNames, trim(lower_line.substr(0, colon))) != 0;
}

// What GMime is given. It takes about a kilobyte for each header and part, so the mail is cut after many of
// those. Nested groups in an address header overflow its stack, so those headers get other names.
// parse_mail() would refuse such a mail, but a report must count whatever the mail that it returns holds.
std::string bounded_mail(std::string_view mail) {
  mail = trim_saved_mail(mail).substr(0, kReportBytes);
  std::string kept;
  int content_types = 0;
  int boundaries = 0;
  for (int number = 0; number < kMostReportLines && !mail.empty(); ++number) {
    const std::string_view line = mail.substr(0, std::min(mail.find('\n'), mail.size() - 1) + 1);
    mail.remove_prefix(line.size());
    const std::string lower = ascii_lower(line);
    if (lower.starts_with("content-type") && ++content_types > kMostContentTypes) break;
    if (line.starts_with("--") && ++boundaries > kMostBoundaries) break;
    if (opens_address_header(lower)) kept += "X-";
    kept += line;
  }
  return storable(kept);
}

Headers headers_in(GMimeObject* object) {
  Headers headers;
  GMimeHeaderList* list = g_mime_object_get_header_list(object);
  for (int n = 0; n < g_mime_header_list_get_count(list); ++n) {
    GMimeHeader* header = g_mime_header_list_get_header_at(list, n);
    headers.emplace_back(or_empty(g_mime_header_get_name(header)),
                         or_empty(g_mime_header_get_raw_value(header)));
  }
  return headers;
}

Headers headers_in(std::string_view text) {
  const auto parser = own(g_mime_parser_new_with_stream(stream_of(bounded_mail(trim(text)) + "\n\n").get()));
  const auto part = own(g_mime_parser_construct_part(parser.get(), nullptr));
  return part ? headers_in(part.get()) : Headers();
}

void take_report_part(GMimeObject* part, ReportParts& parts) {
  if (GMIME_IS_MESSAGE_PART(part)) {
    GMimeMessage* enclosed = g_mime_message_part_get_message(GMIME_MESSAGE_PART(part));
    if (enclosed != nullptr && parts.returned.empty()) parts.returned = headers_in(GMIME_OBJECT(enclosed));
    return;
  }
  if (!GMIME_IS_PART(part)) return;
  const std::string type =
      ascii_lower(take_text(g_mime_content_type_get_mime_type(g_mime_object_get_content_type(part))));
  const auto content = [&] { return storable(content_of(GMIME_PART(part))); };
  if (type == "text/plain") {
    parts.text += content() + "\n";
  } else if (type == "message/delivery-status" || type == "message/global-delivery-status") {
    if (!parts.delivery_status) parts.delivery_status = content();
  } else if (type == "message/feedback-report") {
    if (!parts.feedback) parts.feedback = content();
  } else if (type.find("/rfc822") != std::string::npos || type == "message/global-headers" ||
             type == "message/global") {
    // Headers alone, or a mail that GMime left whole because it is encoded.
    if (parts.returned.empty()) parts.returned = headers_in(content());
  }
}

}  // namespace

ReportParts split_report(std::string_view mail) {
  start_gmime();
  ReportParts parts;
  const auto parser = own(g_mime_parser_new_with_stream(stream_of(bounded_mail(mail)).get()));
  const auto whole = own(g_mime_parser_construct_part(parser.get(), nullptr));
  if (!whole) return parts;
  parts.headers = headers_in(whole.get());
  for (std::vector<GMimeObject*> left{whole.get()}; !left.empty();) {
    GMimeObject* part = left.back();
    left.pop_back();
    if (!GMIME_IS_MULTIPART(part)) {
      take_report_part(part, parts);
      continue;
    }
    for (int n = g_mime_multipart_get_count(GMIME_MULTIPART(part)); n-- > 0;) {
      left.push_back(g_mime_multipart_get_part(GMIME_MULTIPART(part), n));
    }
  }
  return parts;
}

}  // namespace outbox::smtp
