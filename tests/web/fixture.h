// `outbox web` over a database with the destinations "email" and "posts", and no dispatcher.
#pragma once

#include <gmock/gmock.h>

#include "support/rig.h"
#include "support/web.h"

namespace outbox::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline testing::AssertionResult is_problem(const WebReply& reply, int status, const std::string& code,
                                           const std::string& words = "") {
  if (reply.status == status && reply.header("content-type") == "application/problem+json" &&
      reply.json()["status"] == status && reply.json()["code"] == code &&
      reply.json()["detail"].text().find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << reply.status << " " << reply.body.substr(0, 500);
}

class WebFixture : public testing::Test, protected Rig {
 protected:
  WebFixture() {
    configure(
        destination_toml("posts", "http", "hold = '1h'\nurl = 'http://127.0.0.1:1/'") +
        destination_toml("email", "smtp", "hold = '1h'\nurl = 'smtp://127.0.0.1:1'\nfrom = 'a@example.com'"));
  }

  static std::string enqueue_body(const std::string& key, const std::string& payload = "{}",
                                  const std::string& destination = "posts") {
    return R"({"key": )" + Json(key).dump() + R"(, "destination": ")" + destination + R"(", "payload": )" +
           payload + "}";
  }
  WebReply post(const std::string& key, const std::string& payload = "{}",
                const std::string& destination = "posts") const {
    return web.call(web.agent, "POST /v1/actions", enqueue_body(key, payload, destination));
  }
  WebReply review(const std::string& request, const std::string& body = "") const {
    return web.call(web.reviewer, request, body);
  }

  Web web{database()};
};

}  // namespace outbox::test
