#include "mcp/mcp_sender.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/text.h"
#include "core/tool_call.h"
#include "core/tool_server.h"
#include "mcp/client/http_transport.h"
#include "mcp/client/kept_session.h"
#include "mcp/client/stdio_transport.h"
#include "mcp/tool_names.h"
#include "mcp/tool_reply.h"

namespace outbox::mcp_client {
namespace {

// As long as the official client waits.
constexpr Duration kDefaultToolTimeout = 60s;
constexpr std::size_t kLongestQuotedName = 128;
constexpr std::size_t kMostToolsInCheck = 100;

std::unique_ptr<Transport> read_transport(const Settings& settings, Duration timeout) {
  const bool has_url = !settings.value("url").is_null();
  if (settings.value("command").is_null() != has_url) {
    settings.fail("command", has_url ? "can't be used together with url"
                                     : "is required, unless the server is reached by its url");
  }
  return has_url ? http_transport(settings, timeout) : stdio_transport(settings, timeout);
}

// Whether one of its secrets is of the sort that a check must do without.
bool spends_refresh_token(const Settings& settings) {
  const auto spends = [](const Settings& table, const std::string& name) {
    const std::shared_ptr<Secret> secret = table.secret(name);
    return secret && secret->spends_refresh_token();
  };
  const bool has_url = !settings.value("url").is_null();
  if (has_url && (spends(settings, "bearer") || spends(settings, "token") || spends(settings, "password"))) {
    return true;
  }
  const Settings* table = settings.table(has_url ? "headers" : "env");
  return table != nullptr && std::ranges::any_of(table->names(), [&](const std::string& name) {
           return table->value(name).is_object() && spends(*table, name);
         });
}

struct ToolCall {
  // Throws Error(bad_input) if the payload doesn't fit, as one that was queued under another kind may not.
  explicit ToolCall(const Json& payload) {
    if (!is_tool_call("tool", payload)) {
      throw BadInput(R"(the payload must be a tool's call, like {"tool": "name", "arguments": {}})");
    }
    tool = payload["tool"].string();
    if (!payload["arguments"].is_null()) arguments = payload["arguments"];
  }

  std::string tool;
  Json arguments = Json::object();
};

// Empty if the tool can be called. `entry` is its entry in the server's list.
std::string obstacle_to(const std::string& tool, const Json& entry) {
  const std::string quoted = Json(utf8_prefix(tool, kLongestQuotedName)).dump();
  if (entry.is_null()) return "the server lists no tool " + quoted;
  const Json* tasks = entry.at_pointer("/execution/taskSupport");
  if (tasks == nullptr || *tasks != "required") return "";
  return fmt::format("the tool {} runs only as a task, which Outbox doesn't ask for", quoted);
}

class McpSender : public Sender, public ToolServer {
 public:
  explicit McpSender(const Settings& settings)
      : timeout_(settings.duration("timeout", 1ms).value_or(kDefaultToolTimeout)),
        transport_(read_transport(settings, timeout_)),
        rules_(read_error_rules(settings)),
        spends_refresh_token_(spends_refresh_token(settings)),
        kept_(*transport_) {}

  Duration timeout() const { return timeout_; }

  // Listing the tools first shows that the server is alive and has this one, so that neither a server that
  // died while idle nor a wrong name leaves a doubt.
  Outcome send(const Action& action, Gate& gate) override {
    std::optional<ToolCall> call;
    bool passed = false;
    try {
      call.emplace(action.payload);
      const auto [session, tools] = kept_.checked(deadline_after(timeout_));
      const Json& entry = tool_named(*tools, call->tool);
      if (std::string obstacle = obstacle_to(call->tool, entry); !obstacle.empty()) {
        return {.fact = Fact::rejected, .error = std::move(obstacle)};
      }
      const std::string content = hash_of({call->tool, call->arguments.dump()});
      const auto pass = [&](const std::string& target) {
        return passed = gate.pass({hash_of({target, content})});
      };
      Reply reply = exchange(session, *call, entry, {.may_send = pass});
      Outcome outcome = judge_reply(std::move(reply), call->tool, session->revision(), rules_);
      // A tool has no way to say that its credentials were refused.
      if (passed && outcome.fact != Fact::delivered && outcome.fact != Fact::rejected)
        transport_->forget_secrets();
      return outcome;
    } catch (const Unavailable& error) {
      return error.outcome();
    } catch (const Error& error) {
      if (passed) throw;
      return {.fact = call ? Fact::destination_down : Fact::rejected, .error = error.what()};
    }
  }

  std::string check() override {
    if (spends_refresh_token_) {
      return transport_->check_without_login() +
             "; its tools weren't listed, since that would spend a refresh token";
    }
    const auto [session, tools] = kept_.checked(deadline_after(timeout_));
    std::vector<std::string> names = texts_of(tools->items(), [](const Json& tool) {
      return printable(utf8_prefix(tool["name"].text(), kLongestQuotedName));
    });
    const std::size_t count = names.size();
    if (count > kMostToolsInCheck) {
      names.resize(kMostToolsInCheck);
      names.emplace_back("...");
    }
    return fmt::format("speaks MCP {}, and lists {} tool{}{}{}", session->revision(), count,
                       count == 1 ? "" : "s", count == 0 ? "" : ": ", join(names, ", "));
  }

  ToolServer* tool_server() override { return this; }

  Json list_tools() override { return *kept_.checked(deadline_after(timeout_)).tools; }

  Json read(const Json& payload) override {
    const ToolCall call(payload);
    const Deadline deadline = deadline_after(timeout_);
    const auto ask = [&](const KeptSession::Ready& ready) {
      return exchange(ready.session, call, tool_named(*ready.tools, call.tool), {.deadline = deadline});
    };
    Reply reply = ask(kept_.unchecked(deadline));
    // The server had gone or had forgotten us, and never took the call.
    const bool untaken = reply.spent && (!reply.response.is_null() || reply.failure.fact == Fact::try_later);
    if (untaken && deadline_after(0ms) < deadline) reply = ask(kept_.checked(deadline));

    const Json& result = reply.response["result"];
    if (!result.is_object() || !reply.response["error"].is_null()) throw Failed(problem_of(reply));
    if (!result["resultType"].is_null() && result["resultType"] != "complete") {
      throw Failed("the tool asked for input or started a task, and Outbox supports neither");
    }
    return redacted(own_result(result), reply.secrets);
  }

 private:
  Reply exchange(const std::shared_ptr<Session>& session, const ToolCall& call, const Json& entry,
                 Request request) {
    Reply reply = session->call(call.tool, call.arguments, entry, std::move(request));
    reply.spent = reply.spent || refuses_envelope(reply, session->revision());
    if (reply.spent) kept_.retire(session);
    return reply;
  }

  Duration timeout_;
  std::unique_ptr<Transport> transport_;
  std::vector<ErrorRule> rules_;
  bool spends_refresh_token_;
  KeptSession kept_;
};

Description describe_tool_calls(const Settings& settings) {
  const Json fields = Json::array(
      {Json::object({{"name", "tool"},
                     {"type", "line"},
                     {"required", true},
                     {"min_length", 1},
                     {"description", "The name of one of the server's tools."}}),
       Json::object({{"name", "arguments"}, {"type", "object"}, {"description", "The tool's arguments."}})});
  return {.shape = Json::object({{"format", "tool"},
                                 {"object", true},
                                 {"closed", true},
                                 {"fields", fields},
                                 {"tools", read_tool_names(settings)}}),
          .timeout = McpSender(settings).timeout()};
}

}  // namespace

SenderKind kind() {
  return {.name = "mcp",
          .describe = describe_tool_calls,
          .create = [](const Settings& settings) -> std::unique_ptr<Sender> {
            return std::make_unique<McpSender>(settings);
          }};
}

}  // namespace outbox::mcp_client
