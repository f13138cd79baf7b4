// A dispatcher whose digests go to the receiver under the key "digest", and name what is about to leave.
#pragma once

#include <atomic>

#include "fixture.h"
#include "support/eventually.h"

namespace outbox::test {

class NoticeTest : public ReviewedTest {
 protected:
  // The receiver echoes each digest, as a chat does.
  NoticeTest() {
    respond = [this](const std::string& key, int count) {
      if (key != "digest") return sandbox::HttpReply{.status = key.starts_with("bad") ? 400 : 200};
      if (digests_wait) latch.wait();
      const std::string body = arrivals.contents(key).at(count - 1);
      return sandbox::HttpReply{.status = body.size() > longest_digest ? 400 : digest_status.load(),
                                .body = body};
    };
  }

  void set_up(const std::string& destinations, const std::string& notify = "every = \"10ms\"") {
    configure(R"([web]
public_url = "https://outbox.example.com"
[notify]
destination = "ops"
payload = { key = "digest", subject = "{{summary}}", text = "{{details}}", url = "{{url}}" }
held = true
)" + notify + "\n" +
              http_toml("api") + http_toml("ops", digest_settings) + destinations);
  }

  // Waits for it, counting from 1.
  Json digest(int number) {
    if (!eventually([&] { return arrivals.count("digest") >= number; })) return {};
    return Json::parse(arrivals.contents("digest")[number - 1]);
  }

  std::string digest_settings;
  std::atomic<int> digest_status = 200;
  std::atomic<std::size_t> longest_digest = 100'000;
  std::atomic<bool> digests_wait = false;
};

}  // namespace outbox::test
