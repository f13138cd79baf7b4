#include "mcp/protocol.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_input.h"
#include "core/text.h"
#include "mcp/rpc.h"
#include "os/log.h"
#include "store/connection.h"

namespace outbox::mcp {
namespace {

constexpr std::size_t kMostInBatch = 20;

// What a response needs to know of its request.
struct RequestHead {
  Json id;
  std::string method;
  Era era = Era::legacy;

  Json respond(Json result) const { return rpc_result(id, result_for(era, method, std::move(result))); }
};

// What the caller may be told. Anything else goes to the log.
std::string public_error_text(const std::exception& error) {
  if (dynamic_cast<const store::ConnectionError*>(&error) != nullptr) {
    log::warning("{}", error.what());
    const bool is_unconfirmed = dynamic_cast<const store::UnconfirmedCommit*>(&error) != nullptr;
    return fmt::format(
        "Outbox's database {}, and a change may or may not have been made. Call again later with the same "
        "arguments, and never with a new key.",
        is_unconfirmed ? "didn't confirm the commit" : "can't be reached");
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

// A host shows the model a tool's error, but not a protocol error.
Json failure_response(const RequestHead& request, const std::string& text) {
  return request.method == "tools/call" ? request.respond(text_result(text, true))
                                        : rpc_error(request.id, kInternalError, text);
}

Answer answer_from(const RequestHead& request, const std::function<Reply()>& ask) {
  try {
    Reply reply = ask();
    Answer answer{reply.result.is_null()
                      ? failure_response(request, "No answer came in time. Call again later.")
                      : request.respond(std::move(reply.result))};
    if (reply.deferral) answer.poll = std::bind_front(answer_from, request, reply.deferral->poll);
    answer.deferral = std::move(reply.deferral);
    return answer;
  } catch (const UnknownTool& error) {
    return {rpc_error(request.id, kInvalidParams, error.what())};
  } catch (const std::exception& error) {
    return {failure_response(request, public_error_text(error))};
  }
}

Answer answer_list(const RequestHead& request, const Json& params, ToolSet& tools) {
  if (!params["cursor"].text().empty()) {
    return {rpc_error(request.id, kInvalidParams, "the list of tools has only one page")};
  }
  return answer_from(request, [&] { return tools.list(); });
}

Answer answer_call(const RequestHead& request, const Json& params, ToolSet& tools) {
  const Json& name = params["name"];
  const Json& arguments = params["arguments"];
  if (!name.is_string()) return {rpc_error(request.id, kInvalidParams, "name must be the name of a tool")};
  if (!arguments.is_null() && !arguments.is_object()) {
    return {rpc_error(request.id, kInvalidParams, "arguments must be an object")};
  }
  return answer_from(
      request, [&] { return tools.call(name.string(), arguments.is_null() ? Json::object() : arguments); });
}

Answer answer_initialize(const RequestHead& request, const Json& params, ToolSet& tools) {
  const Json& asked = params["protocolVersion"];
  if (!asked.is_string()) return {rpc_error(request.id, kInvalidParams, "protocolVersion must be a string")};
  return {request.respond(initialize_result(asked.string(), tools.instructions()))};
}

// This server has nothing to announce, so it agrees to no notification and ends the subscription in order.
Answer answer_listen(const RequestHead& request) {
  const Json meta = Json::object({{"io.modelcontextprotocol/subscriptionId", request.id}});
  const Json acknowledgment =
      Json::object({{"jsonrpc", "2.0"},
                    {"method", "notifications/subscriptions/acknowledged"},
                    {"params", Json::object({{"_meta", meta}, {"notifications", Json::object()}})}});
  return {.response = request.respond(Json::object({{"_meta", meta}})), .notifications = {acknowledgment}};
}

Answer answer_request(const RequestHead& request, const Json& params, ToolSet& tools) {
  if (!params.is_null() && !params.is_object()) throw Rejection(kInvalidParams, "params must be an object");
  const std::string& method = request.method;
  if (method == "tools/list") return answer_list(request, params, tools);
  if (method == "tools/call") return answer_call(request, params, tools);
  if (request.era == Era::modern) {
    if (method == "server/discover") return {request.respond(discover_result(tools.instructions()))};
    if (method == "subscriptions/listen") return answer_listen(request);
  } else {
    if (method == "initialize") return answer_initialize(request, params, tools);
    if (method == "ping") return {request.respond(Json::object())};
  }
  throw Rejection(kMethodNotFound, fmt::format("unknown method \"{}\"", utf8_prefix(method, 80)));
}

// `id` is null if it couldn't be read. A legacy client expects HTTP's 200 for any response that has one.
Answer answer_rejection(const Rejection& rejection, const Json& id, Era era) {
  Answer answer{rejection.response(id)};
  if (era == Era::modern && id.is_null()) answer.response.erase("id");
  if (era == Era::modern || id.is_null()) {
    answer.verdict = rejection.code() == kMethodNotFound ? Verdict::unknown_method : Verdict::malformed;
  }
  return answer;
}

// Null for a notification.
Json checked_id(const Json& message, Era era) {
  const Json* id = message.find("id");
  if (id == nullptr) return {};
  if (era == Era::modern && id->is_number() && id->text().find_first_of(".eE") != std::string::npos) {
    throw Rejection(kInvalidRequest, "id must be a string or a whole number");
  }
  if (!id->is_string() && !id->is_number())
    throw Rejection(kInvalidRequest, "id must be a string or a number");
  return *id;
}

// All others are ignored. A tool call without an id isn't run, since no error could be returned.
Answer take_notification(const Json& message) {
  if (message["method"] != "notifications/cancelled" || !message["params"].is_object()) return {};
  return {.cancelled = {message["params"]["requestId"]}};
}

Answer answer_message(const Json& message, ToolSet& tools, const std::optional<MirrorHeaders>& headers) {
  const Era era = era_of(message, headers);
  Json id;
  try {
    if (!message.is_object()) throw Rejection(kInvalidRequest, "a message must be a JSON object");
    const Json& method = message["method"];
    // Answering a response, even a stray one, could start an endless exchange.
    if (method.is_null() && (message.find("result") != nullptr || message.find("error") != nullptr))
      return {};
    id = checked_id(message, era);
    if (message["jsonrpc"] != "2.0") throw Rejection(kInvalidRequest, "jsonrpc must be \"2.0\"");
    if (!method.is_string()) throw Rejection(kInvalidRequest, "method must be a string");
    if (id.is_null()) {
      if (headers && !headers->revision.empty()) require_known_revision(headers->revision);
      return take_notification(message);
    }
    if (era == Era::modern) check_modern_request(message, headers);
    return answer_request({id, method.string(), era}, message["params"], tools);
  } catch (const Rejection& rejection) {
    return answer_rejection(rejection, id, era);
  }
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

Answer answer_batch(const Json::Array& messages, ToolSet& tools,
                    const std::optional<MirrorHeaders>& headers) {
  if (std::ranges::any_of(messages,
                          [&](const Json& message) { return era_of(message, headers) == Era::modern; })) {
    return answer_rejection({kInvalidRequest, "this protocol version has no batches"}, nullptr, Era::modern);
  }
  if (messages.empty() || messages.size() > kMostInBatch) {
    return answer_rejection({kInvalidRequest, fmt::format("a batch holds 1 to {} messages", kMostInBatch)},
                            nullptr, era_of(nullptr, headers));
  }
  std::vector<Answer> answers;
  answers.reserve(messages.size());
  for (const Json& message : messages) answers.push_back(answer_message(message, tools, headers));
  return combined(std::move(answers));
}

// The id of a request that the JSON reader refused for what it holds, such as half a surrogate pair. Without
// it the client would wait until its timeout. Null unless the brackets close, around a method and one id.
Json id_of_unreadable(std::string_view text) {
  if (take_json_token(text) != "{") return {};
  std::string_view id;
  std::string_view previous;
  bool has_method = false;
  for (std::ptrdiff_t depth = 1; depth > 0;) {
    const std::string_view token = take_json_token(text);
    if (token.empty()) return {};
    if (token == "{" || token == "[") ++depth;
    if (token == "}" || token == "]") --depth;
    if (depth == 1 && token == ":" && previous == R"("id")") {
      if (!id.empty()) return {};
      id = take_json_token(text);
    }
    has_method = has_method || (depth == 1 && token == ":" && previous == R"("method")");
    previous = token;
  }
  const Json value = Json::try_parse(id).value_or(Json());
  return has_method && (value.is_string() || value.is_number()) ? value : Json();
}

}  // namespace

Answer answer(std::string_view text, ToolSet& tools, const std::optional<MirrorHeaders>& headers) {
  Json message;
  try {
    message = parse_json_input(text);
  } catch (const Error& error) {
    return answer_rejection({kParseError, error.what()}, id_of_unreadable(text), era_of(nullptr, headers));
  }
  return message.is_array() ? answer_batch(message.items(), tools, headers)
                            : answer_message(message, tools, headers);
}

Json too_long(std::size_t most_bytes) {
  return rpc_error(nullptr, kInvalidRequest, fmt::format("a message may have at most {} bytes", most_bytes));
}

}  // namespace outbox::mcp
