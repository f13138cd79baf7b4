// `outbox mcp --wrap` as a host runs it, in front of tests/mcp/wrapped_server.js.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "core/text.h"
#include "os/descriptor.h"
#include "support/locations.h"
#include "support/rig.h"

namespace outbox::test {

class WrapHost {
 public:
  explicit WrapHost(const std::string& url, const std::string& wait = "30s") {
    os::Pipe in = os::make_pipe();
    os::Pipe out = os::make_pipe();
    process_.emplace(os::ProcessOptions{.argv = {program_path(), "mcp", "--wrap", "app", "--wait", wait},
                                        .env = {{"OUTBOX_DATABASE_URL", url}},
                                        .input = std::nullopt,
                                        .in = in.read.get(),
                                        .out = out.write.get()});
    in_ = std::move(in.write);
    out_ = std::move(out.read);
  }

  // Both return the request's id, and don't wait.
  int begin_list() { return request("tools/list", "{}"); }
  int begin(std::string_view tool, std::string_view arguments = "{}") {
    return request("tools/call", fmt::format(R"({{"name":"{}","arguments":{}}})", tool, arguments));
  }
  void cancel(int id) {
    send(fmt::format(R"("method":"notifications/cancelled","params":{{"requestId":{}}})", id));
  }

  // The response's result, or else its error.
  Json end(int id) {
    while (!has_answered(id)) {
      if (!os::wait_readable(out_.get(), kPatience)) throw Failed("the wrapper is silent");
      const std::string chunk = os::read_some(out_.get(), "the wrapper");
      if (chunk.empty()) throw Failed("the wrapper has ended");
      unread_ += chunk;
      for (std::size_t stop = 0; (stop = unread_.find('\n')) != std::string::npos;
           unread_.erase(0, stop + 1)) {
        const Json response = Json::parse(std::string_view(unread_).substr(0, stop));
        responses_[response["id"].integer()] = response[response["error"].is_null() ? "result" : "error"];
      }
    }
    return responses_[id];
  }
  bool has_answered(int id) const { return responses_.contains(id); }

  Json list() { return end(begin_list()); }
  Json call(std::string_view tool, std::string_view arguments = "{}") { return end(begin(tool, arguments)); }

 private:
  int request(std::string_view method, std::string_view params) {
    send(fmt::format(R"("id":{},"method":"{}","params":{})", ++last_id_, method, params));
    return last_id_;
  }
  void send(std::string_view members) {
    os::write_all(in_.get(), fmt::format("{{\"jsonrpc\":\"2.0\",{}}}\n", members), "the wrapper");
  }

  std::optional<os::Process> process_;
  os::Descriptor in_;
  os::Descriptor out_;
  std::string unread_;
  int last_id_ = 0;
  std::map<std::int64_t, Json> responses_;
};

class WrapTest : public testing::Test, public Rig {
 protected:
  static constexpr const char* kLookAndPost = R"([
    {"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true},
     "outputSchema": {"type": "object"}},
    {"name": "post", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}])";

  WrapTest() { offer(kLookAndPost); }

  void offer(const std::string& tools, const std::string& server = "tools") const {
    os::write_file(file(server), tools);
  }

  std::string app_toml(const std::string& settings = "", const std::string& server = "tools") const {
    return destination_toml(
        "app", "mcp",
        fmt::format("command = ['node', '{}', '{}', '{}']\n{}", source_path("tests/mcp/wrapped_server.js"),
                    file(server), file("calls"), settings));
  }

  // Returns once the dispatcher has listed the tools.
  void serve(const std::string& settings = "") {
    configure(app_toml(settings));
    daemon = start();
    EXPECT_TRUE(gives("SELECT count(*) > 0 FROM outbox_private.tool", "t"));
  }

  // The tools that the server has been asked to run, in order.
  std::string calls() const {
    if (!std::filesystem::exists(file("calls"))) return "";
    return replace_all(trim(os::read_file(file("calls"), 1U << 20U)), "\n", " ");
  }

  // Arguments that make a call last until release().
  std::string slow() const { return Json::object({{"until", file("go")}}).dump(); }
  void release() const { os::write_file(file("go"), ""); }

  static std::string last_text(const Json& result) {
    return result["content"].items().empty() ? result.dump()
                                             : result["content"].items().back()["text"].text();
  }
  static std::string key_of(const Json& result) { return result["_meta"]["outbox"]["key"].text(); }
  static bool was_read(const Json& result) {
    return !result["structuredContent"].is_null() && key_of(result).empty();
  }

  std::unique_ptr<Daemon> daemon;
  WrapHost host{database().url("alice")};
};

}  // namespace outbox::test
