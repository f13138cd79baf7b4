// The real dispatcher with one HTTP destination, "api", whose receiver counts what arrives.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "support/arrivals.h"
#include "support/http_receiver.h"
#include "support/reviewer.h"
#include "support/rig.h"

namespace outbox::test {

class EngineTest : public testing::Test, public Rig {
 protected:
  ~EngineTest() override { latch.open(); }

  std::string http_toml(const std::string& name, const std::string& settings = "") const {
    return destination_toml(name, "http", "url = \"" + receiver.url() + "/" + name + "\"\n" + settings);
  }

  std::unique_ptr<Daemon> start_with(const std::string& settings = "") {
    configure(http_toml("api", settings));
    return start();
  }

  // The receiver keeps keys that start with "slow" waiting for the latch.
  void answer_slow_keys_late() {
    respond = [this](const std::string& key, int /*count*/) {
      if (key.starts_with("slow")) latch.wait();
      return sandbox::HttpReply{};
    };
  }

  // Sends one more action through: whatever was due before it has had its turn.
  void flush() {
    const std::string key = "flush-" + std::to_string(++flushes);
    enqueue(key, "api");
    ASSERT_TRUE(reaches(key, "sent"));
  }

  // The tools that lie beside the server are of its version.
  os::ProcessResult run_tool(const std::string& tool, const Database& target, std::vector<std::string> argv) {
    const std::string folder =
        database().connect("postgres").text("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
    argv.insert(argv.begin(), {folder + "/" + tool, "--dbname", target.url("postgres")});
    argv.push_back(file("dump"));
    return os::run_process({.argv = argv}, kPatience);
  }

  int flushes = 0;
  Arrivals arrivals;
  Latch latch;
  // Gets the payload's "key", and how often that has now arrived. Set it before the dispatcher starts.
  std::function<sandbox::HttpReply(const std::string&, int)> respond = [](const std::string&, int) {
    return sandbox::HttpReply{.body = R"({"ok":true})"};
  };
  sandbox::HttpReceiver receiver{[this](const sandbox::HttpRequest& request) {
    const std::string key = Json::try_parse(request.body).value_or(Json())["key"].text();
    return respond(key, arrivals.add(key, request.body));
  }};
};

// The same, with two reviewers.
class ReviewedTest : public EngineTest {
 protected:
  testing::AssertionResult stands(const std::string& key, const std::string& standing) {
    if (eventually([&] { return rita.standing(key) == standing; })) return testing::AssertionSuccess();
    return testing::AssertionFailure() << key << " is " << rita.standing(key);
  }

  Reviewer rita{database()};
  Reviewer owner{database(), "owner"};
};

}  // namespace outbox::test
