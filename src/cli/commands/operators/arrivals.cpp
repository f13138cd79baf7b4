#include "cli/commands/operators/arrivals.h"

#include <fmt/core.h>

#include <charconv>

#include "cli/framework/output.h"
#include "core/error.h"
#include "core/text.h"
#include "dev/receivers.h"
#include "smtp/mime.h"

namespace outbox::cli {
namespace {

constexpr std::size_t kMostArrivalBytes = 8000;

// Each line starts with a bar, so that a sender's text can't pose as another arrival or as a log line.
std::vector<std::string> framed_arrival(const std::string& title, std::string_view content) {
  const std::string_view shown = utf8_prefix(content, kMostArrivalBytes);
  std::vector<std::string> lines{"", "┌ " + title};
  for (const std::string_view line : split(trim(shown), '\n')) lines.push_back(fmt::format("│ {}", line));
  const std::size_t hidden = content.size() - shown.size();
  lines.push_back(hidden == 0 ? "└" : fmt::format("└ and {} more bytes", hidden));
  return lines;
}

// One "name = value" a line.
std::string readable_form(std::string_view body) {
  std::string text;
  for (const std::string_view pair : split(body, '&')) {
    std::string line;
    for (std::size_t i = 0; i < pair.size(); ++i) {
      unsigned char byte = 0;
      const char* digits = pair.data() + i + 1;
      if (pair[i] == '%' && i + 2 < pair.size() &&
          std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
        line += static_cast<char>(byte);
        i += 2;
      } else if (pair[i] == '=') {
        line += " = ";
      } else {
        line += pair[i] == '+' ? ' ' : pair[i];
      }
    }
    text += printable(line) + "\n";
  }
  return text;
}

smtp::Message decoded_or_raw(const std::string& data) {
  try {
    return smtp::read_message(data);
  } catch (const Error&) {
    return {.text = data};
  }
}

}  // namespace

void Arrivals::show(const sandbox::Mail& mail) {
  const smtp::Message message = decoded_or_raw(mail.data);
  std::string content;
  for (const char* name : {"From", "To", "Cc", "Reply-To", "Subject"}) {
    if (const auto value = message.header(name)) content += fmt::format("{}: {}\n", name, printable(*value));
  }
  Json attachments = Json::array();
  for (const smtp::Attachment& file : message.attachments) {
    content += fmt::format("Attached: {} ({} bytes)\n", printable(file.filename), file.content.size());
    attachments.push_back(file.filename);
  }
  content += "\n" + (message.text.empty() ? message.html : message.text);
  const bool is_digest = mail.from == dev::kDigestSender;
  announce(Json::object({{"event", is_digest ? "digest" : "mail"},
                         {"from", mail.from},
                         {"recipients", Json::array({mail.recipients.begin(), mail.recipients.end()})},
                         {"subject", message.header("Subject")},
                         {"text", message.text},
                         {"html", message.html},
                         {"attachments", attachments}}),
           is_digest ? framed_arrival(message.header("Subject").value_or(""), message.text)
                     : framed_arrival("Mail arrived for " + join(mail.recipients, ", "), content));
}

void Arrivals::show(const sandbox::HttpRequest& request) {
  std::string content = request.body;
  if (request.header("content-type").value_or("").starts_with("application/x-www-form-urlencoded")) {
    content = readable_form(request.body);
  } else if (const auto json = Json::try_parse(request.body)) {
    content = json->pretty();
  }
  announce(Json::object({{"event", "request"},
                         {"method", request.method},
                         {"target", request.target},
                         {"body", request.body}}),
           framed_arrival(fmt::format("Request arrived: {} {}", request.method, request.target), content));
}

void Arrivals::announce(const Json& event, const std::vector<std::string>& lines) {
  const std::lock_guard lock(mutex_);
  try {
    if (as_json_) return print_json_line(event);
    for (const std::string& line : lines) print_line(line);
  } catch (const std::exception&) {
    return;  // nobody is reading
  }
}

}  // namespace outbox::cli
