#include "mcp/http.h"

#include "core/text.h"
#include "mcp/protocol.h"

namespace outbox::mcp {
namespace {

// A repeated header is one list, as HTTP has it, so that it matches nothing: a gateway may have read either.
std::string header_value(std::span<const std::pair<std::string, std::string>> headers,
                         std::string_view wanted) {
  std::vector<std::string> values;
  for (const auto& [name, value] : headers) {
    if (name == wanted) values.emplace_back(trim(value));
  }
  return join(values, ", ");
}

int http_status(Verdict verdict) {
  switch (verdict) {
    case Verdict::malformed:
      return 400;
    case Verdict::unknown_method:
      return 404;
    case Verdict::served:
      break;
  }
  return 200;
}

std::string event_stream(const Answer& answer) {
  std::string events;
  for (const Json& notification : answer.notifications) events += "data: " + notification.dump() + "\n\n";
  return events + "data: " + answer.response.dump() + "\n\n";
}

}  // namespace

HttpAnswer answer_post(std::string_view body, std::span<const std::pair<std::string, std::string>> headers,
                       ToolSet& tools) {
  const Answer answered = answer(body, tools,
                                 MirrorHeaders{.revision = header_value(headers, "mcp-protocol-version"),
                                               .method = header_value(headers, "mcp-method"),
                                               .name = header_value(headers, "mcp-name")});
  if (answered.response.is_null()) return {.status = 202};
  if (!answered.notifications.empty()) return {.type = "text/event-stream", .body = event_stream(answered)};
  HttpAnswer http{.status = http_status(answered.verdict),
                  .type = "application/json",
                  .body = answered.response.dump() + "\n"};
  if (answered.deferral) http.wait = {answered.deferral->action_key, answered.deferral->timeout};
  return http;
}

}  // namespace outbox::mcp
