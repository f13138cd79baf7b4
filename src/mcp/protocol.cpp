#include "mcp/protocol.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_input.h"
#include "core/text.h"
#include "os/log.h"
#include "store/connection.h"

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

Json initialize(const Json& id, const Json& params, ToolSet& tools) {
  const Json& asked = params["protocolVersion"];
  if (!asked.is_string()) return rpc_error(id, kInvalidParams, "protocolVersion must be a string");
  const Json server = Json::object({{"name", "outbox"}, {"version", OUTBOX_VERSION}});
  return rpc_result(
      id, Json::object({{"protocolVersion", supports_revision(asked.string()) ? asked : revisions()[0]},
                        {"capabilities", Json::object({{"tools", Json::object()}})},
                        {"serverInfo", server},
                        {"instructions", tools.instructions()}}));
}

enum class Method { list, call };

// A host shows the model a tool's error, but not a protocol error.
Json failure(const Json& id, Method method, const std::string& text) {
  return method == Method::call ? rpc_result(id, text_result(text, true))
                                : rpc_error(id, kInternalError, text);
}

Answer answer_from(const Json& id, Method method, const std::function<Reply()>& ask) {
  try {
    Reply reply = ask();
    Answer answer{reply.result.is_null() ? failure(id, method, "No answer came in time. Call again later.")
                                         : rpc_result(id, std::move(reply.result))};
    if (reply.deferral) answer.poll = std::bind_front(answer_from, id, method, reply.deferral->poll);
    answer.deferral = std::move(reply.deferral);
    return answer;
  } catch (const UnknownTool& error) {
    return {rpc_error(id, kInvalidParams, error.what())};
  } catch (const std::exception& error) {
    return {failure(id, method, public_error_text(error))};
  }
}

Answer answer_call(const Json& id, const Json& params, ToolSet& tools) {
  const Json& name = params["name"];
  const Json& arguments = params["arguments"];
  if (!name.is_string()) return {rpc_error(id, kInvalidParams, "name must be the name of a tool")};
  if (!arguments.is_null() && !arguments.is_object()) {
    return {rpc_error(id, kInvalidParams, "arguments must be an object")};
  }
  return answer_from(id, Method::call, [&] {
    return tools.call(name.string(), arguments.is_null() ? Json::object() : arguments);
  });
}

Answer answer_request(const Json& id, const std::string& method, const Json& params, ToolSet& tools) {
  if (!params.is_null() && !params.is_object())
    return {rpc_error(id, kInvalidParams, "params must be an object")};
  if (method == "initialize") return {initialize(id, params, tools)};
  if (method == "ping") return {rpc_result(id, Json::object())};
  if (method == "tools/call") return answer_call(id, params, tools);
  if (method != "tools/list") {
    return {rpc_error(id, kMethodNotFound, fmt::format("unknown method \"{}\"", utf8_prefix(method, 80)))};
  }
  if (!params["cursor"].is_null())
    return {rpc_error(id, kInvalidParams, "the list of tools has only one page")};
  return answer_from(id, Method::list, [&] { return tools.list(); });
}

Answer answer_message(const Json& message, ToolSet& tools) {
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
  return answer_request(id, method.string(), message["params"], tools);
}

// A batch has one response, so it waits as a whole, and only for replies that are required.
Answer combined(std::vector<Answer> answers) {
  Answer all;
  for (Answer& one : answers) {
    if (!one.response.is_null()) all.response.push_back(one.response);
    std::ranges::move(std::exchange(one.cancelled, {}), std::back_inserter(all.cancelled));
    if (!one.deferral || !one.deferral->required) {
      one.poll = nullptr;
    } else if (!all.deferral || all.deferral->timeout < one.deferral->timeout) {
      all.deferral = one.deferral;
    }
  }
  if (!all.deferral) return all;
  all.poll = [answers = std::move(answers)] {
    std::vector<Answer> latest;
    latest.reserve(answers.size());
    for (const Answer& one : answers) latest.push_back(one.poll ? one.poll() : one);
    return combined(std::move(latest));
  };
  return all;
}

Answer answer_batch(const Json::Array& messages, ToolSet& tools) {
  if (messages.empty() || messages.size() > kMostInBatch) {
    return {rpc_error(nullptr, kInvalidRequest, fmt::format("a batch holds 1 to {} messages", kMostInBatch))};
  }
  std::vector<Answer> answers;
  answers.reserve(messages.size());
  for (const Json& message : messages) answers.push_back(answer_message(message, tools));
  return combined(std::move(answers));
}

}  // namespace

Answer answer(std::string_view text, ToolSet& tools, std::string_view revision) {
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
  return message.is_array() ? answer_batch(message.items(), tools) : answer_message(message, tools);
}

Json too_long(std::size_t most_bytes) {
  return rpc_error(nullptr, kInvalidRequest, fmt::format("a message may have at most {} bytes", most_bytes));
}

}  // namespace outbox::mcp
