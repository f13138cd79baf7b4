// Idempotency keys, kept connections and signatures.
#include <ctime>
#include <future>

#include "core/crypto.h"
#include "http/signing.h"
#include "http_fixture.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

constexpr std::string_view kKeyInHeader = R"({"idempotency":{"header":"Idempotency-Key","window":"2h"}})";

TEST(HttpIdempotency, TheKeyGoesInItsHeaderOverAKeptConnection) {
  const HttpProvider provider({{}, {.status = 409}, {.drop = true}, {}});
  const auto sender = http_sender(provider.url(), kKeyInHeader);
  EXPECT_EQ(http_send(*sender).fact, Fact::delivered);
  const Outcome conflict = http_send(*sender);
  EXPECT_EQ(conflict.fact, Fact::unknown);
  EXPECT_TRUE(conflict.repeatable);
  EXPECT_EQ(provider.connections(), 1);
  EXPECT_EQ(http_send(*sender).fact, Fact::unknown);
  ASSERT_EQ(provider.requests().size(), 3U);
  for (const auto& request : provider.requests()) EXPECT_EQ(request.header("idempotency-key"), "id");
  const JsonSettings settings(Json::parse(kKeyInHeader).set("url", provider.url()));
  EXPECT_EQ(http::kind().describe(settings).key_lifetime, 2h);
}

TEST(HttpIdempotency, APayloadCannotChooseTheKey) {
  const auto body = [](const char* field, const char* encoding, const char* payload) {
    const HttpProvider provider;
    const Json settings = Json::object(
        {{"encoding", encoding}, {"idempotency", Json::object({{"field", field}, {"window", "1h"}})}});
    const Outcome outcome = http_send(*http_sender(provider.url(), settings.dump()), payload);
    return provider.requests().empty() ? std::string(name_of(outcome.fact)) : provider.requests()[0].body;
  };
  EXPECT_EQ(body("k", "json", R"({"k":"mine","K":"mine","n":1})"), R"({"n":1,"k":"id"})");
  EXPECT_EQ(body("k", "form", R"({"k":["mine"],"k[]":"mine","n":1})"), "n=1&k=id");
  EXPECT_EQ(body("a.k", "json", R"({"a":{"k":"mine","n":1}})"), R"({"a":{"n":1,"k":"id"}})");
  EXPECT_EQ(body("a.k", "json", "{}"), R"({"a":{"k":"id"}})");
  EXPECT_EQ(body("a.k", "json", R"({"a":1})"), "rejected");
}

TEST(HttpIdempotency, TheDigestCoversTheKeyAndItsPlace) {
  const HttpProvider provider;
  const auto digest = [&](std::string_view settings, const char* id = "id") {
    Action action = http_action();
    action.id = id;
    RecordingGate gate(false);
    http_sender(provider.url(), settings)->send(action, gate);
    return gate.digests.at(0);
  };
  const std::string first = digest(kKeyInHeader);
  EXPECT_EQ(first, digest(kKeyInHeader));
  EXPECT_NE(first, digest(kKeyInHeader, "other"));
  EXPECT_NE(first, digest("{}"));
  EXPECT_NE(first, digest(R"({"idempotency":{"header":"Other","window":"2h"}})"));
  EXPECT_EQ(digest(R"({"signing":{"secret":"YWFh"}})"), digest(R"({"signing":{"secret":"YmJi"}})"));
}

TEST(HttpIdempotency, AHangUpDuringTheWaitAtTheGateCausesNoDoubt) {
  for (const bool kept : {false, true}) {
    std::promise<void> waiting;
    std::optional<sandbox::TcpServer> server;
    server.emplace([&](sandbox::Peer& peer) {
      if (kept && sandbox::read_http_request(peer)) peer.write("HTTP/1.1 204 No Content\r\n\r\n");
      waiting.set_value();
      wait_until_closed(peer);
    });
    const auto sender = http_sender(http_url_of(*server), kept ? kKeyInHeader : "{}");
    if (kept) {
      ASSERT_EQ(http_send(*sender).fact, Fact::delivered);
    }
    RecordingGate gate;
    gate.on_pass = [&] {
      waiting.get_future().wait_for(kPatience);
      server.reset();
    };
    const Outcome outcome = sender->send(http_action(), gate);
    EXPECT_EQ(gate.calls(), 1);
    EXPECT_EQ(outcome.fact, Fact::try_later) << outcome.error;
  }
}

TEST(HttpIdempotency, BadSettingsAreRefused) {
  for (const auto& [settings, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"idempotency":{"header":"K"}})", "window is required"},
           {R"({"idempotency":{"window":"1h"}})", "either header or field"},
           {R"({"idempotency":{"header":"K","field":"k","window":"1h"}})", "either header or field"},
           {R"({"idempotency":{"header":"K: 1","window":"1h"}})", "valid header name"},
           {R"({"idempotency":{"header":"Host","window":"1h"}})", "another purpose"},
           {R"({"idempotency":{"field":"a..b","window":"1h"}})", "must name a member"},
           {R"({"idempotency":{"header":"K","window":"1h"},"headers":{"k":"1"}})", "is set by idempotency"},
           {R"({"signing":{}})", "secret is required"},
           {R"({"signing":{"secret":"YWFh"},"headers":{"Webhook-Id":"1"}})", "is set by signing"}}) {
    const std::string& text = settings;
    http_fails([&] { http_sender("http://127.0.0.1:1", text); }, cause);
  }
}

// The vector that the Standard Webhooks libraries are tested with.
TEST(HttpSigning, MatchesThePublishedVector) {
  const http::Signing signing(
      JsonSettings(Json::parse(R"({"signing":{"secret":"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}})")));
  std::vector<std::string> secrets;
  http::Request request{.body = R"({"test": 2432232314})"};
  http::sign(request, signing.keys(secrets), "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330);
  EXPECT_EQ(request.headers,
            (Headers{{"webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek"},
                     {"webhook-timestamp", "1614265330"},
                     {"webhook-signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="}}));
}

TEST(HttpSigning, EachAttemptIsSignedAnewWithEveryKeyUnderOneDigest) {
  const HttpProvider provider({{.body = "not whsec_bmV3LWtleQ=="}});
  const auto sender = http_sender(
      provider.url(), R"({"signing":{"secret":"whsec_bmV3LWtleQ==","previous_secret":"b2xkLWtleQ=="}})");
  RecordingGate gate;
  EXPECT_EQ(sender->send(http_action(), gate).result["body"], "not whsec_[secret]");
  const std::time_t first = std::time(nullptr);
  ASSERT_TRUE(eventually([&] { return std::time(nullptr) > first; }));
  sender->send(http_action(), gate);
  EXPECT_EQ(gate.digests.at(0), gate.digests.at(1));
  const auto requests = provider.requests();
  EXPECT_NE(requests.at(0).header("webhook-timestamp"), requests.at(1).header("webhook-timestamp"));
  for (const auto& request : requests) {
    const std::string content = "id." + request.header("webhook-timestamp").value_or("") + "." + request.body;
    EXPECT_EQ(request.header("webhook-signature"), "v1," + to_base64(hmac_sha256("new-key", content)) +
                                                       " v1," + to_base64(hmac_sha256("old-key", content)));
  }
}

TEST(HttpSigning, AnUnusableKeySendsNothing) {
  const HttpProvider provider;
  const Outcome outcome = http_send(*http_sender(provider.url(), R"({"signing":{"secret":"no-base64!"}})"));
  EXPECT_EQ(outcome.fact, Fact::destination_down);
  EXPECT_EQ(outcome.error, "the value of signing.secret must be base64, with or without whsec_ before it");
  EXPECT_EQ(provider.connections(), 0);
}

}  // namespace
}  // namespace outbox::test
