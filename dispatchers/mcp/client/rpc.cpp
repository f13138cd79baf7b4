#include "mcp/client/rpc.h"

#include "core/json_write.h"
#include "core/text.h"

namespace outbox::mcp_client {
namespace {

constexpr std::size_t kLongestServerId = 256;

}  // namespace

std::string text_of(const Request& request) {
  std::string text = R"({"jsonrpc":"2.0",)";
  if (request.id != 0) text.append(R"("id":)").append(std::to_string(request.id)).append(",");
  append_json(text.append(R"("method":)"), request.method);
  if (!request.params.is_null()) append_json_value(text.append(R"(,"params":)"), request.params);
  text += '}';
  return text;
}

std::string cancellation_of(std::int64_t id) {
  return text_of({.method = "notifications/cancelled",
                  .params = Json::object({{"requestId", id}, {"reason", "timed out"}})});
}

std::optional<std::string> answer_to(const Json& message) {
  const Json& id = message["id"];
  if (!message["method"].is_string() || !(id.is_string() || id.is_number())) return std::nullopt;
  if (id.text().size() > kLongestServerId) return std::nullopt;
  Json answer = Json::object({{"jsonrpc", "2.0"}, {"id", id}});
  if (message["method"] == "ping") return answer.set("result", Json::object()).dump();
  // A server may pass this on as the error of our own call, so it must not read like one that proves
  // anything.
  const char* const refusal = "Outbox offers no sampling, elicitation or roots";
  return answer.set("error", Json::object({{"code", -32601}, {"message", refusal}})).dump();
}

std::optional<std::int64_t> answered_id(const Json& message) {
  if (!message["method"].is_null()) return std::nullopt;
  return parse_number<std::int64_t>(message["id"].text());
}

}  // namespace outbox::mcp_client
