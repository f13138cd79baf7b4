#include "mcp/protocol.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_input.h"
#include "core/text.h"
#include "mcp/catalog.h"
#include "os/log.h"

namespace outbox::mcp {
namespace {

// Newest first. For a server of tools, each only adds members that older clients ignore.
const std::vector<std::string>& revisions() {
  static const std::vector<std::string> all{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                            "2024-10-07"};
  return all;
}

bool supports_revision(std::string_view revision) {
  return std::ranges::find(revisions(), revision) != revisions().end();
}

constexpr std::size_t kMostInBatch = 20;

constexpr int kParseError = -32700;
constexpr int kInvalidRequest = -32600;
constexpr int kMethodNotFound = -32601;
constexpr int kInvalidParams = -32602;
constexpr int kInternalError = -32603;

constexpr const char* kInstructions =
    "Outbox makes this job safe to run twice. Send through the enqueue tools: each key is sent at most once, "
    "after a time in which a person may review it. The outcome \"duplicate\" is a success, so never try "
    "again under a new key. find_actions tells what you have sent before. A review may take hours, so don't "
    "wait for one without end. Put slow or costly stages between begin_step and finish_step, and a later run "
    "will skip them.";

Json rpc_result(const Json& id, Json result) {
  Json response = Json::object({{"jsonrpc", "2.0"}, {"id", id}});
  response.set("result", std::move(result));
  return response;
}

Json rpc_error(const Json& id, int code, std::string_view message) {
  return Json::object(
      {{"jsonrpc", "2.0"}, {"id", id}, {"error", Json::object({{"code", code}, {"message", message}})}});
}

// What the caller may be told. Anything else goes to the log.
std::string public_error_text(const std::exception& error) {
  if (dynamic_cast<const store::ConnectionError*>(&error) != nullptr) {
    log::warning("{}", error.what());
    return "Outbox's database can't be reached, and a change may or may not have been made. Call again "
           "later with the same arguments, and never with a new key.";
  }
  if (const auto* sql = dynamic_cast<const store::SqlError*>(&error)) {
    const std::string& state = sql->sqlstate();
    for (const char* start : {"OB", "22", "28", "42501", "54"}) {
      if (state.starts_with(start)) return fmt::format("Refused ({}): {}", state, error.what());
    }
  } else if (const auto* known = dynamic_cast<const Error*>(&error)) {
    return known->failure() == Failure::bad_input ? fmt::format("Refused (OB001): {}", error.what())
                                                  : error.what();
  }
  log::error("an MCP request failed: {}", utf8_prefix(error.what(), 500));
  return "Outbox could not do this just now; its log says why. Call again later with the same arguments.";
}

Json text_result(std::string text, bool is_error) {
  const Json block = Json::object({{"type", "text"}, {"text", std::move(text)}});
  return Json::object({{"content", Json::array({block})}, {"isError", is_error}});
}

Json initialize(const Json& id, const Json& params) {
  const Json& asked = params["protocolVersion"];
  if (!asked.is_string()) return rpc_error(id, kInvalidParams, "protocolVersion must be a string");
  const Json server = Json::object({{"name", "outbox"}, {"version", OUTBOX_VERSION}});
  return rpc_result(
      id, Json::object({{"protocolVersion", supports_revision(asked.string()) ? asked : revisions()[0]},
                        {"capabilities", Json::object({{"tools", Json::object()}})},
                        {"serverInfo", server},
                        {"instructions", fmt::format("{} {}", kInstructions, kSentBackLesson)}}));
}

Answer answer_call(const Json& id, const Json& params, const Caller& caller) {
  const Json& name = params["name"];
  const Json& arguments = params["arguments"];
  if (!name.is_string()) return {rpc_error(id, kInvalidParams, "name must be the name of a tool")};
  if (!arguments.is_null() && !arguments.is_object()) {
    return {rpc_error(id, kInvalidParams, "arguments must be an object")};
  }
  if (!could_be_tool(name.string())) {
    return {
        rpc_error(id, kInvalidParams,
                  fmt::format("unknown tool \"{}\"; tools/list names them", utf8_prefix(name.string(), 80)))};
  }
  try {
    ToolOutput output = call_tool(name.string(), arguments.is_null() ? Json::object() : arguments, caller);
    Json result = text_result(std::move(output.text), false);
    if (output.value.is_object()) result.set("structuredContent", std::move(output.value));
    return {.response = rpc_result(id, std::move(result)), .wait = std::move(output.wait)};
  } catch (const std::exception& error) {
    // A host shows the model a tool's error, but not a protocol error.
    return {rpc_result(id, text_result(public_error_text(error), true))};
  }
}

Answer answer_request(const Json& id, const std::string& method, const Json& params, const Caller& caller) {
  if (!params.is_null() && !params.is_object())
    return {rpc_error(id, kInvalidParams, "params must be an object")};
  if (method == "initialize") return {initialize(id, params)};
  if (method == "ping") return {rpc_result(id, Json::object())};
  if (method == "tools/call") return answer_call(id, params, caller);
  if (method != "tools/list") {
    return {rpc_error(id, kMethodNotFound, fmt::format("unknown method \"{}\"", utf8_prefix(method, 80)))};
  }
  if (!params["cursor"].is_null())
    return {rpc_error(id, kInvalidParams, "the list of tools has only one page")};
  try {
    return {rpc_result(id, Json::object({{"tools", list_tools(caller)}}))};
  } catch (const std::exception& error) {
    return {rpc_error(id, kInternalError, public_error_text(error))};
  }
}

Answer answer_message(const Json& message, const Caller& caller) {
  if (!message.is_object()) return {rpc_error(nullptr, kInvalidRequest, "a message must be a JSON object")};
  const Json& method = message["method"];
  // Answering a response, even a stray one, could start an endless exchange.
  if (method.is_null() && (message.find("result") != nullptr || message.find("error") != nullptr)) return {};
  const Json* given = message.find("id");
  if (given != nullptr && !given->is_string() && !given->is_number()) {
    return {rpc_error(nullptr, kInvalidRequest, "id must be a string or a number")};
  }
  const Json& id = message["id"];
  if (message["jsonrpc"] != "2.0") return {rpc_error(id, kInvalidRequest, "jsonrpc must be \"2.0\"")};
  if (!method.is_string()) return {rpc_error(id, kInvalidRequest, "method must be a string")};
  if (given == nullptr && method == "notifications/cancelled" && message["params"].is_object()) {
    return {.cancelled = {message["params"]["requestId"]}};
  }
  // Other notifications are ignored. A tool call without an id isn't run, since no error could be returned.
  if (given == nullptr) return {};
  return answer_request(id, method.string(), message["params"], caller);
}

Answer answer_batch(const Json::Array& messages, const Caller& caller) {
  if (messages.empty() || messages.size() > kMostInBatch) {
    return {rpc_error(nullptr, kInvalidRequest, fmt::format("a batch holds 1 to {} messages", kMostInBatch))};
  }
  Answer all;
  for (const Json& message : messages) {
    Answer one = answer_message(message, caller);
    if (!one.response.is_null()) all.response.push_back(std::move(one.response));
    all.cancelled.insert(all.cancelled.end(), one.cancelled.begin(), one.cancelled.end());
  }
  return all;
}

}  // namespace

Answer answer(std::string_view text, const Caller& caller, std::string_view revision) {
  if (!revision.empty() && !supports_revision(revision)) {
    return {rpc_error(nullptr, kInvalidRequest,
                      "unsupported protocol version; this server speaks " + join(revisions(), ", "))};
  }
  Json message;
  try {
    message = parse_json_input(text);
  } catch (const Error& error) {
    return {rpc_error(nullptr, kParseError, error.what())};
  }
  return message.is_array() ? answer_batch(message.items(), caller) : answer_message(message, caller);
}

Answer answer_again(const Json& id, const store::Wait& wait, const Caller& caller) {
  const Json arguments = Json::object({{"key", wait.key}});
  return answer_call(id, Json::object({{"name", "wait_for_action"}, {"arguments", arguments}}), caller);
}

Json too_long(std::size_t most_bytes) {
  return rpc_error(nullptr, kInvalidRequest, fmt::format("a message may have at most {} bytes", most_bytes));
}

}  // namespace outbox::mcp
