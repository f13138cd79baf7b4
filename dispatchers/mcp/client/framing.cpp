#include "mcp/client/framing.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "http/reply/document.h"

namespace outbox::mcp_client {
namespace {

// Enough for the members that stand before or after a response's result.
constexpr std::size_t kKeptOfEachEnd = 64;

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace

std::vector<LineReader::Line> LineReader::feed(std::string_view bytes) {
  std::vector<Line> lines;
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    line_.text += bytes.substr(0, end);
    line_.too_long = line_.too_long || line_.text.size() > longest_;
    if (line_.too_long && line_.text.size() > 2 * kKeptOfEachEnd) {
      line_.text.erase(kKeptOfEachEnd, line_.text.size() - 2 * kKeptOfEachEnd);
    }
    if (end == std::string_view::npos) break;
    if (!line_.text.empty()) lines.push_back(std::exchange(line_, {}));
    bytes.remove_prefix(end + 1);
  }
  return lines;
}

std::vector<std::string> EventReader::feed(std::string_view bytes) {
  std::vector<std::string> events;
  for (const char byte : bytes) {
    const bool ends_pair = std::exchange(after_return_, byte == '\r') && byte == '\n';
    if (byte != '\r' && byte != '\n') {
      line_ += byte;
    } else if (!ends_pair) {
      end_line(events);
    }
  }
  return events;
}

void EventReader::end_line(std::vector<std::string>& events) {
  std::string_view line = std::exchange(first_line_, false) ? without_byte_order_mark(line_) : line_;
  if (line.empty() && !data_.empty()) {
    data_.pop_back();
    events.push_back(std::exchange(data_, {}));
  } else if (line.starts_with("data:") || line == "data") {
    line.remove_prefix(std::min<std::size_t>(line.size(), line.starts_with("data: ") ? 6 : 5));
    data_.append(line).append("\n");
  }
  line_.clear();
}

std::vector<Json> messages_in(std::string_view text) {
  text = trim(without_byte_order_mark(text));
  if (!text.starts_with('{') && !text.starts_with('[')) return {};
  auto document = http::read_document(text);
  if (!document) return {};
  const auto ambiguous = [&](const char* pointer) {
    return document->clarity_at(pointer) == http::Clarity::ambiguous;
  };
  std::vector<Json> messages;
  if (document->value.is_object()) {
    // Such a response still ends its request, but tells nothing.
    const bool tells = !ambiguous("/id") && !ambiguous("/error") && !ambiguous("/result/isError");
    messages.push_back(tells ? std::move(document->value) : Json::object({{"id", document->value["id"]}}));
  } else if (!document->is_ambiguous_anywhere()) {
    messages = std::move(document->value.items());
    std::erase_if(messages, [](const Json& item) { return !item.is_object(); });
  }
  return messages;
}

std::vector<std::int64_t> ids_in(std::string_view text) {
  constexpr std::string_view kName = R"("id":)";
  std::vector<std::int64_t> ids;
  for (auto at = text.find(kName); at != std::string_view::npos; at = text.find(kName)) {
    text = trim(text.substr(at + kName.size()));
    const auto id = parse_number<std::int64_t>(text.substr(0, text.find_first_not_of("0123456789")));
    if (id) ids.push_back(*id);
  }
  return ids;
}

}  // namespace outbox::mcp_client
