#include "mcp/client/session.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/json_input.h"
#include "core/text.h"

namespace outbox::mcp_client {
namespace {

// Newest first. They differ in nothing that a caller of tools must do.
constexpr std::array kHandshakeRevisions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr std::size_t kMostPages = 1000;
constexpr std::size_t kLongestProblem = 500;

Json client_info() {
  return Json::object({{"name", "outbox"}, {"version", OUTBOX_VERSION}});
}

bool has_result(const Reply& reply) {
  return reply.response["result"].is_object() && reply.response["error"].is_null();
}

Unavailable unavailable(const std::string& trouble, const Reply& reply) {
  const Outcome& failure = reply.failure;
  if (failure.trouble.empty()) return {trouble, problem_of(reply), failure.retry_after};
  const std::string_view detail =
      std::string_view(failure.error).substr(std::min(failure.error.size(), failure.trouble.size() + 2));
  return {failure.trouble, std::string(detail), failure.retry_after};
}

}  // namespace

Session::Session(std::unique_ptr<Connection> connection, Deadline deadline)
    : connection_(std::move(connection)) {
  try {
    shake_hands(deadline);
  } catch (const Unavailable& error) {
    const std::string complaint = connection_->complaint();
    if (complaint.empty()) throw;
    const Outcome outcome = error.outcome();
    const std::string detail =
        outcome.error.substr(std::min(outcome.error.size(), outcome.trouble.size() + 2));
    throw Unavailable(outcome.trouble, detail + "; it wrote: " + complaint);
  }
}

// The specification suggests asking for the stateless revision first. But an older server may exit or stay
// silent if its first message isn't `initialize`, while a stateless one refuses that at once.
void Session::shake_hands(Deadline deadline) {
  const std::string trouble = "the MCP handshake failed";
  const Reply hello = exchange({.method = "initialize",
                                .params = Json::object({{"protocolVersion", kHandshakeRevisions[0]},
                                                        {"capabilities", Json::object()},
                                                        {"clientInfo", client_info()}}),
                                .deadline = deadline});
  if (has_result(hello)) {
    revision_ = hello.response["result"]["protocolVersion"].text();
    if (std::ranges::count(kHandshakeRevisions, revision_) != 0) {
      const Reply taken = connection_->exchange(
          {.method = "notifications/initialized", .revision = revision_, .deadline = deadline});
      if (taken.failure.fact != Fact::delivered) throw unavailable(trouble, taken);
      return;
    }
  } else if (hello.response.is_null() && !hello.turned_away) {
    throw unavailable(trouble, hello);
  }
  revision_ = kStatelessRevision;
  const Reply found = exchange({.method = "server/discover", .deadline = deadline});
  if (!has_result(found) && !has_result(hello)) throw unavailable(trouble, hello);
  const Json* revisions = found.response.at_pointer("/result/supportedVersions");
  if (revisions == nullptr || !revisions->is_array() ||
      std::ranges::count(revisions->items(), Json(kStatelessRevision)) == 0) {
    throw Unavailable("the server speaks no revision of MCP that Outbox knows", "");
  }
}

Reply Session::exchange(Request request) {
  request.id = ++last_id_;
  request.revision = revision_;
  if (revision_ == kStatelessRevision) {
    request.params.set("_meta",
                       Json::object({{"io.modelcontextprotocol/protocolVersion", revision_},
                                     {"io.modelcontextprotocol/clientInfo", client_info()},
                                     {"io.modelcontextprotocol/clientCapabilities", Json::object()}}));
  }
  return connection_->exchange(request);
}

std::shared_ptr<const Json> Session::list_tools(Deadline deadline) {
  const std::string trouble = "the server didn't list its tools";
  auto tools = std::make_shared<Json>(Json::array());
  std::set<std::pair<std::string, std::string>> seen;
  Json params = Json::object();
  std::size_t bytes = 0;
  for (std::size_t page = 0; page < kMostPages && bytes <= kMostReplyBytes; ++page) {
    const Reply reply = exchange({.method = "tools/list", .params = params, .deadline = deadline});
    if (!has_result(reply)) throw unavailable(trouble, reply);
    const Json& result = reply.response["result"];
    if (!result["tools"].is_array()) throw Unavailable(trouble, "its answer has no list");
    bytes += result.dump().size();
    for (const Json& tool : result["tools"].items()) {
      if (!tool.is_object() || !tool["name"].is_string()) continue;
      if (!connection_->can_carry(tool["inputSchema"], revision_)) continue;
      if (!seen.emplace(tool["name"].string(), tool["annotations"].dump()).second) continue;
      tools->push_back(redacted(tool, reply.secrets));
    }
    const Json& cursor = result["nextCursor"];
    if (cursor.text().empty() && bytes <= kMostReplyBytes) {
      const std::lock_guard lock(mutex_);
      tools_ = tools;
      return tools;
    }
    if (cursor == params["cursor"]) break;
    params.set("cursor", cursor);
  }
  throw Unavailable(trouble, "the list doesn't end within 1,000 pages and 8 MB");
}

std::shared_ptr<const Json> Session::known_tools() {
  const std::lock_guard lock(mutex_);
  return tools_;
}

Reply Session::call(const std::string& name, const Json& arguments, const Json& tool, Request request) {
  request.method = "tools/call";
  request.params.set("name", name).set("arguments", arguments);
  request.input_schema = tool["inputSchema"];
  return exchange(std::move(request));
}

const Json& tool_named(const Json& tools, std::string_view name) {
  static const Json kNone;
  const auto found =
      std::ranges::find_if(tools.items(), [&](const Json& tool) { return tool["name"].text() == name; });
  return found == tools.items().end() ? kNone : *found;
}

std::string problem_of(const Reply& reply) {
  if (reply.response.is_null()) return reply.failure.error;
  const Json error = redacted(reply.response["error"], reply.secrets);
  if (!error.is_object()) return "the server's answer is neither a result nor an error";
  const std::string text = fmt::format("error {}: {}", error["code"].text(), error["message"].text());
  return "the server answered with " + printable(utf8_prefix(text, kLongestProblem));
}

Json redacted(Json value, const std::vector<std::string>& secrets) {
  Outcome outcome{.result = std::move(value)};
  redact(outcome, secrets);
  return std::move(outcome.result);
}

}  // namespace outbox::mcp_client
