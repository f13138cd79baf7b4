// What the HTTP sender's tests share.
#pragma once

#include <gmock/gmock.h>

#include <mutex>

#include "core/error.h"
#include "http/http_sender.h"
#include "support/http_receiver.h"
#include "support/json_settings.h"
#include "support/recording_gate.h"

namespace outbox::test {

// Keeps every request, and gives each reply in turn; the last one stays.
class HttpProvider {
 public:
  explicit HttpProvider(std::vector<sandbox::HttpReply> replies = {{}},
                        sandbox::HttpReceiverOptions options = {})
      : replies_(std::move(replies)),
        receiver_([this](const sandbox::HttpRequest& request) { return answer(request); },
                  std::move(options)) {}

  std::string url() const { return receiver_.url(); }
  int connections() const { return receiver_.connections(); }
  std::vector<sandbox::HttpRequest> requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  sandbox::HttpReply answer(const sandbox::HttpRequest& request) {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    return replies_.at(std::min(requests_.size(), replies_.size()) - 1);
  }

  mutable std::mutex mutex_;
  std::vector<sandbox::HttpReply> replies_;
  std::vector<sandbox::HttpRequest> requests_;
  sandbox::HttpReceiver receiver_;
};

inline std::string http_url_of(const sandbox::TcpServer& server) {
  return "http://127.0.0.1:" + std::to_string(server.port());
}

// A setting for a secret that has each of `values` in turn.
inline Json http_secret(Json::Array values) {
  return Json::object({{"values", std::move(values)}});
}

inline std::unique_ptr<Sender> http_sender(const Json& url, std::string_view settings = "{}") {
  return http::kind().create(JsonSettings(Json::parse(settings).set("url", url)));
}

inline Action http_action(std::string_view payload = R"({"n":1})") {
  return {.key = "key", .id = "id", .destination = "api", .payload = Json::parse(payload)};
}

inline Outcome http_send(Sender& sender, std::string_view payload = R"({"n":1})") {
  RecordingGate gate;
  return sender.send(http_action(payload), gate);
}

// The outcome of one call that gets `reply`.
inline Outcome http_outcome(const sandbox::HttpReply& reply, std::string_view settings = "{}") {
  const HttpProvider provider({reply});
  Outcome outcome = http_send(*http_sender(provider.url(), settings));
  EXPECT_EQ(provider.requests().size(), 1U);
  return outcome;
}

// The fact, or else "unfinished" or "in_doubt".
inline std::string verdict_of(const Outcome& outcome) {
  if (outcome.unfinished) return "unfinished";
  return outcome.repeatable ? std::string(name_of(outcome.fact)) : "in_doubt";
}

template <typename Call>
void http_fails(const Call& call, const std::string& text) {
  EXPECT_THAT(call, testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
}

}  // namespace outbox::test
