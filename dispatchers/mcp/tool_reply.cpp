#include "mcp/tool_reply.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/text.h"
#include "http/message.h"
#include "mcp/client/session.h"
#include "mcp/tool_names.h"

namespace outbox::mcp_client {
namespace {

constexpr std::size_t kLongestToolError = 500;
constexpr int kInvalidParams = -32602;
constexpr int kHeaderMismatch = -32020;
constexpr int kUnsupportedRevision = -32022;

// A JSON-RPC error, or a result with `isError`, which has no code.
struct ToolError {
  std::optional<std::int64_t> code;
  std::string text;
};

Json text_content(const std::string& text) {
  return Json::array({Json::object({{"type", "text"}, {"text", text}})});
}

std::string text_in(const Json& result) {
  std::vector<std::string> texts;
  if (result["content"].is_array()) {
    for (const Json& item : result["content"].items()) {
      if (item.is_object() && item["text"].is_string()) texts.push_back(item["text"].string());
    }
  }
  return texts.empty() ? result["structuredContent"].text() : join(texts, "\n");
}

// The words with which the official SDKs refuse a call before they hand it to the tool. They must open the
// text and name this very tool, since a tool may quote what another one told it.
bool says_tool_never_ran(const ToolError& error, const std::string& tool) {
  if (error.code && error.code != kInvalidParams) return false;
  constexpr std::string_view kPrefix = "MCP error -32602: ";
  const std::string_view text =
      std::string_view(error.text).substr(error.text.starts_with(kPrefix) ? kPrefix.size() : 0);
  const std::string invalid = fmt::format("Invalid arguments for tool {}: ", tool);
  if (text.starts_with("Input validation error: " + invalid)) return true;
  if (!error.code && !error.text.starts_with(kPrefix)) return false;
  return text.starts_with(invalid) || text == "Unknown tool: " + tool ||
         text == fmt::format("Tool {} not found", tool) || text == fmt::format("Tool {} disabled", tool);
}

bool rule_matches(const ErrorRule& rule, const ToolError& error, const std::string& tool) {
  return (!rule.tool || name_matches(*rule.tool, tool)) && (!rule.code || rule.code == error.code) &&
         (!rule.starts_with || error.text.starts_with(*rule.starts_with)) &&
         (!rule.contains || error.text.find(*rule.contains) != std::string::npos);
}

Outcome judge_error(const ToolError& error, const std::string& tool, const std::vector<ErrorRule>& rules) {
  const std::string subject = error.code ? fmt::format("the server answered with error {}", *error.code)
                                         : "the tool reported an error";
  const auto rule =
      std::ranges::find_if(rules, [&](const ErrorRule& each) { return rule_matches(each, error, tool); });
  if (rule == rules.end()) {
    if (says_tool_never_ran(error, tool)) {
      return {.fact = Fact::rejected, .error = "the server refused the call before the tool ran"};
    }
    return {.error = subject + ", which doesn't say whether it acted"};
  }
  const RuleOutcome& meant = rule->outcome;
  if (meant.name == "delivered") return {.fact = Fact::delivered};
  const std::string sentence = fmt::format("{}: {}", subject, meant.meaning);
  return {.fact = meant.fact,
          .error = sentence,
          .trouble = meant.fact == Fact::destination_down ? sentence : "",
          .repeatable = meant.name != "in_doubt",
          .unfinished = meant.name == "unfinished"};
}

// For a result that isn't marked as an error.
Outcome judge_result(const Json& result) {
  const Json& type = result["resultType"];
  if (type == "task" || (result["task"].is_object() && text_in(result).empty())) {
    return {.fact = Fact::delivered,
            .error = "the server took the call as a task, whose end Outbox doesn't follow",
            .unfinished = true};
  }
  if (type.is_null() || type == "complete") return {.fact = Fact::delivered};
  if (type == "input_required") {
    return {.error = "the tool asked for input, which Outbox can't give; it may have done part of its work"};
  }
  return {.error = "the server's result is of a type that Outbox doesn't know"};
}

// Secrets must be blanked by now, since a cut one would be missed.
void bound_result(Outcome& outcome) {
  const std::string whole = outcome.result.dump();
  if (whole.size() <= http::kMostBodyBytes) return;
  const std::string text = text_in(outcome.result);
  const std::string_view beginning = utf8_prefix(text.empty() ? whole : text, http::kMostBodyBytes / 2);
  Json kept = Json::object({{"content", text_content(std::string(beginning) + "\n[truncated]")}});
  if (outcome.result["isError"] == true) kept.set("isError", true);
  if (outcome.fact == Fact::delivered) outcome.whole_result = std::move(outcome.result);
  outcome.result = kept.set("truncated", true);
}

std::optional<std::string> error_text_test(const Settings& rule, std::string_view name) {
  auto text = rule.text(name);
  if (text && text->empty()) rule.fail(name, "must not be empty");
  return text;
}

}  // namespace

std::vector<ErrorRule> read_error_rules(const Settings& destination) {
  using Limits = std::numeric_limits<std::int32_t>;
  std::vector<ErrorRule> rules;
  for (const Settings* settings : destination.tables("replies")) {
    ErrorRule rule{.tool = settings->text("tool"),
                   .code = settings->integer("code", Limits::min(), Limits::max()),
                   .starts_with = error_text_test(*settings, "starts_with"),
                   .contains = error_text_test(*settings, "contains"),
                   .outcome = read_rule_outcome(*settings)};
    if (rule.tool) check_name_pattern(*settings, "tool", *rule.tool);
    if (!rule.code && !rule.starts_with && !rule.contains) {
      settings->fail("starts_with", "is required in a rule that has neither contains nor code");
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

// Under earlier revisions these codes were free for any use.
bool refuses_envelope(const Reply& reply, std::string_view revision) {
  const Json* code = reply.response.at_pointer("/error/code");
  return revision == kStatelessRevision && code != nullptr &&
         (*code == kUnsupportedRevision || (*code == kHeaderMismatch && reply.turned_away));
}

Outcome judge_reply(Reply reply, const std::string& tool, std::string_view revision,
                    const std::vector<ErrorRule>& rules) {
  if (reply.response.is_null()) return std::move(reply.failure);
  const Json& failure = reply.response["error"];
  const Json& result = reply.response["result"];
  std::optional<ToolError> error;
  Outcome outcome;
  if (failure.is_object() && result.is_null()) {
    error = {parse_number<std::int64_t>(failure["code"].text()), failure["message"].text()};
    outcome = refuses_envelope(reply, revision)
                  ? Outcome{.fact = Fact::try_later, .error = "the server refused the request's form"}
                  : judge_error(*error, tool, rules);
    outcome.result =
        Json::object({{"content", text_content(error->text)}, {"isError", true}, {"error", failure}});
  } else if (result.is_object() && failure.is_null()) {
    if (!result["isError"].is_null() && result["isError"] != false) error = {std::nullopt, text_in(result)};
    outcome = error ? judge_error(*error, tool, rules) : judge_result(result);
    outcome.result = own_result(result);
  } else {
    outcome = {.result = reply.response, .error = "the server's answer is neither a result nor an error"};
  }
  outcome.arrived = outcome.fact == Fact::unknown;
  const std::size_t longest = outcome.error.size() + kLongestToolError;
  if (error && !error->text.empty() && !outcome.error.empty()) outcome.error += ": " + error->text;
  redact(outcome, reply.secrets);
  outcome.error = printable(utf8_prefix(outcome.error, longest));
  bound_result(outcome);
  return outcome;
}

Json own_result(Json result) {
  if (result["resultType"] == "complete") result.erase("resultType");
  if (Json meta = result["_meta"]; meta.is_object()) {
    meta.erase("io.modelcontextprotocol/serverInfo");
    result.erase("_meta");
    if (!meta.members().empty()) result.set("_meta", std::move(meta));
  }
  return result;
}

}  // namespace outbox::mcp_client
