#include <atomic>
#include <filesystem>

#include "command/command_sender.h"
#include "contract_target.h"
#include "http/http_sender.h"
#include "mcp_support.h"
#include "os/files.h"
#include "smtp/smtp_sender.h"
#include "support/http_receiver.h"
#include "support/smtp_receiver.h"

namespace outbox::test {
namespace {

template <typename Receiver>
class ServerTarget : public ContractTarget {
 public:
  void behave(Conduct conduct) override { conduct_ = conduct; }
  int calls() override { return calls_; }
  void go_away() override { receiver_.reset(); }

 protected:
  template <typename Reply>
  Reply answer(const Reply& deferral, const Reply& refusal) {
    ++calls_;
    if (conduct_ == Conduct::defer) return deferral;
    if (conduct_ == Conduct::refuse) return refusal;
    Reply reply;
    reply.drop = conduct_ == Conduct::vanish;
    reply.stall = conduct_ == Conduct::stall;
    return reply;
  }

  template <typename... Arguments>
  void listen(Arguments... arguments) {
    receiver_.emplace(arguments...);
  }
  std::string url() const { return receiver_ ? receiver_->url() : ""; }

 private:
  std::atomic<Conduct> conduct_ = Conduct::accept;
  std::atomic<int> calls_ = 0;
  std::optional<Receiver> receiver_;
};

class HttpTarget : public ServerTarget<sandbox::HttpReceiver> {
 public:
  HttpTarget() {
    listen([this](const sandbox::HttpRequest& request) {
      const std::string echo = "not for " + request.header("authorization").value_or("");
      return answer<sandbox::HttpReply>({.status = 408, .body = echo}, {.status = 422, .body = echo});
    });
  }

  Json settings(const Json& secret) const override {
    return Json::object({{"url", url()}, {"bearer", secret}});
  }
};

class SmtpTarget : public ServerTarget<sandbox::SmtpReceiver> {
 public:
  SmtpTarget() {
    listen(nullptr, [this](const sandbox::SmtpStep& step) -> sandbox::SmtpReply {
      if (step.verb != "DOT") return {};
      const std::string echo = std::string("not for ") + kContractSecret;
      return answer<sandbox::SmtpReply>({"451 " + echo}, {"554 " + echo});
    });
  }

  Json settings(const Json& secret) const override {
    return Json::object({{"url", url()},
                         {"tls", "none"},
                         {"from", "hello@acme.example"},
                         {"username", "acme"},
                         {"password", secret}});
  }
};

class CommandTarget : public ContractTarget {
 public:
  CommandTarget() {
    os::write_file(folder_.file("calls"), "");
    os::write_file(folder_.file("conduct"), "accept");
    os::write_file(folder_.file("program"), R"sh(#!/bin/sh
cd "$1"
echo >> calls
case $(cat conduct) in
  defer) echo "not for $TOKEN" | tee /dev/stderr; exit 75 ;;
  refuse) echo "not for $TOKEN" | tee /dev/stderr; exit 65 ;;
  vanish) kill -9 $$ ;;
  stall) sleep 600 ;;
esac
)sh",
                   0700);
  }

  Json settings(const Json& secret) const override {
    return Json::object({{"command", Json::array({folder_.file("program"), folder_.path()})},
                         {"env", Json::object({{"TOKEN", secret}})}});
  }

  void behave(Conduct conduct) override {
    constexpr const char* kNames[] = {"accept", "defer", "refuse", "vanish", "stall"};
    os::write_file(folder_.file("conduct"), kNames[static_cast<int>(conduct)]);
  }

  int calls() override { return static_cast<int>(std::filesystem::file_size(folder_.file("calls"))); }
  void go_away() override { std::filesystem::remove(folder_.file("program")); }

 private:
  os::TempDir folder_;
};

// MCP has no error that denies an effect, so the operator names them.
Json with_mcp_rules(Json settings) {
  return settings.set("replies", Json::parse(R"([{"starts_with": "busy", "outcome": "retry"},
                                                 {"starts_with": "not for", "outcome": "failed"}])"));
}

class McpHttpTarget : public ServerTarget<sandbox::HttpReceiver> {
 public:
  McpHttpTarget() {
    listen([this](const sandbox::HttpRequest& request) {
      if (const auto preliminary = mcp_preliminaries(request)) return *preliminary;
      const auto error = [&](const std::string& words) {
        const Json text = words + request.header("authorization").value_or("");
        return sandbox::HttpReply{.body =
                                      response_to(request, R"("error": {"message": )" + text.dump() + "}")};
      };
      sandbox::HttpReply reply = answer(error("busy "), error("not for "));
      if (reply.body.empty()) reply.body = "data: " + response_to(request, R"("result": {})") + "\n\n";
      return reply;
    });
  }

  Json settings(const Json& secret) const override {
    return with_mcp_rules(Json::object({{"url", url()}, {"bearer", secret}}));
  }
};

class McpStdioTarget : public ContractTarget {
 public:
  Json settings(const Json& secret) const override { return with_mcp_rules(server_.settings(secret)); }

  void behave(Conduct conduct) override {
    constexpr const char* kScripts[] = {"say('done')", "say('busy ' + TOKEN, isError=True)",
                                        "say('not for ' + TOKEN, isError=True)", "os._exit(1)", "stall()"};
    server_.script("conduct", kScripts[static_cast<int>(conduct)]);
  }

  int calls() override { return server_.count("tools/call"); }
  void go_away() override { server_.uninstall(); }

 private:
  StdioStandIn server_;
};

template <typename Target>
std::unique_ptr<ContractTarget> start_target() {
  return std::make_unique<Target>();
}

}  // namespace

std::vector<ContractKind> contract_kinds() {
  return {{smtp::kind(), start_target<SmtpTarget>, mail_action},
          {http::kind(), start_target<HttpTarget>, mail_action},
          {command::kind(), start_target<CommandTarget>, mail_action},
          {mcp_client::kind(), start_target<McpStdioTarget>, tool_action, "_stdio"},
          {mcp_client::kind(), start_target<McpHttpTarget>, tool_action, "_http"}};
}

}  // namespace outbox::test
