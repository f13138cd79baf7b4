// What the MCP tests share: a call to send, and a scripted server for each transport.
#pragma once

#include <filesystem>

#include "core/text.h"
#include "mcp/mcp_sender.h"
#include "os/files.h"
#include "smtp_support.h"
#include "support/http_receiver.h"
#include "support/locations.h"

namespace outbox::test {

inline Action tool_action(const Json::Object& arguments = {}) {
  return {.key = "k", .id = "id-1", .payload = Json::object({{"tool", "act"}, {"arguments", arguments}})};
}

// mcp/stand_in.py, which says how it is scripted.
class StdioStandIn {
 public:
  StdioStandIn() {
    os::write_file(folder_.file("input"), "");
    std::filesystem::create_symlink("/usr/bin/python3", folder_.file("python"));
  }

  Json settings(const Json& secret) const {
    const Json command = Json::array(
        {folder_.file("python"), "-IS", source_path("tests/senders/mcp/stand_in.py"), folder_.path()});
    return Json::object({{"command", command}, {"env", Json::object({{"TOKEN", secret}})}});
  }

  void script(const std::string& name, const std::string& python) {
    os::write_file(folder_.file(name), python);
  }
  void uninstall() { std::filesystem::remove(folder_.file("python")); }

  std::string input() const { return os::read_file(folder_.file("input"), std::size_t{64} << 20U); }

  int count(const std::string& method) const {
    const std::string all = input();
    return static_cast<int>(std::ranges::count_if(split(all, '\n'), [&](std::string_view line) {
      return line.find(R"("method":")" + method + '"') != std::string_view::npos;
    }));
  }

 private:
  os::TempDir folder_;
};

// `members` is JSON, such as "result": {}.
inline std::string response_to(const sandbox::HttpRequest& request, const std::string& members) {
  return R"({"jsonrpc": "2.0", "id": )" + Json::parse(request.body)["id"].dump() + ", " + members + "}";
}

// What a server with sessions answers to all but a tool's call, for which this gives nothing.
inline std::optional<sandbox::HttpReply> mcp_preliminaries(const sandbox::HttpRequest& request) {
  const Json method = request.method == "POST" ? Json::parse(request.body)["method"] : Json();
  if (method == "tools/call") return std::nullopt;
  if (method == "initialize") {
    return sandbox::HttpReply{.headers = {{"Mcp-Session-Id", "session-0123456789"}},
                              .body = response_to(request, R"("result": {"protocolVersion": "2025-03-26"})")};
  }
  if (method != "tools/list") return sandbox::HttpReply{.status = 202};
  return sandbox::HttpReply{.body = response_to(request, R"("result": {"tools": [{"name": "act"}]})")};
}

}  // namespace outbox::test
