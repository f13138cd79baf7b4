// The provider examples under the real dispatcher, against stand-ins that count effects.
#include "fixture.h"
#include "support/provider_example.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;
using sandbox::HttpRequest;

class PresetRun : public testing::Test, public Rig {
 protected:
  std::string example(const std::string& name) const {
    return provider_example(name, stand_in.url() + "/" + name,
                            "hold = '0s'\nretry = { first = '20ms', max = '100ms' }");
  }

  static std::string provider_of(const HttpRequest& request) {
    return request.target.substr(1, request.target.find('/', 1) - 1);
  }

  Arrivals calls;    // by provider
  Arrivals effects;  // by provider
  // Gets the request, and how many its provider has now had. Set it before the dispatcher starts.
  std::function<HttpReply(const HttpRequest&, int)> respond;
  sandbox::HttpReceiver stand_in{[this](const HttpRequest& request) {
    return respond(request, calls.add(provider_of(request), request.body));
  }};
};

TEST_F(PresetRun, ALostReplyAndAConflictAreSettledUnderOneKey) {
  const std::map<std::string, std::string> key_headers{
      {"stripe", "idempotency-key"},   {"paypal", "paypal-request-id"},     {"resend", "idempotency-key"},
      {"mastodon", "idempotency-key"}, {"standard-webhooks", "webhook-id"}, {"square", ""}};
  Arrivals keys;
  respond = [&](const HttpRequest& request, int count) {
    const std::string provider = provider_of(request);
    const std::string key = provider == "square" ? Json::parse(request.body)["idempotency_key"].text()
                                                 : request.header(key_headers.at(provider)).value_or("");
    if (key.empty() || key.size() > 45) return HttpReply{.status = 400};
    if (keys.add(key) == 1) effects.add(provider);
    return HttpReply{.status = count == 2 ? 409 : 200, .body = "{}", .drop = count == 1};
  };
  std::string toml;
  for (const auto& [name, header] : key_headers) toml += example(name);
  configure(toml);
  const auto daemon = start();
  for (const auto& [name, header] : key_headers) enqueue(name, name, R"({"amount":500})");
  for (const auto& [name, header] : key_headers) {
    ASSERT_TRUE(reaches(name, "sent"));
    EXPECT_EQ(calls.count(name), 3) << name;
    EXPECT_EQ(effects.count(name), 1) << name;
  }
  EXPECT_EQ(calls.contents("stripe").at(0), "amount=500");
}

TEST_F(PresetRun, WhatARepeatCannotSettleWaitsForAPerson) {
  respond = [](const HttpRequest& request, int count) {
    const std::string provider = provider_of(request);
    if (provider == "slack") return HttpReply{.body = R"({"ok":false,"error":"internal_error"})"};
    if (provider == "resend")
      return HttpReply{.status = 409, .body = R"({"name":"invalid_idempotent_request"})"};
    if (provider == "github-issues" && count == 1)
      return HttpReply{.status = 403, .headers = {{"Retry-After", "0"}}};
    return HttpReply{.status = 500, .headers = {{"Idempotent-Replayed", count > 1 ? "true" : "false"}}};
  };
  const std::map<std::string, int> expected{
      {"stripe", 2}, {"mastodon", 1}, {"slack", 1}, {"resend", 1}, {"github-issues", 2}};
  std::string toml;
  for (const auto& [name, count] : expected) toml += example(name);
  configure(toml);
  const auto daemon = start();
  for (const auto& [name, count] : expected) enqueue(name, name);
  for (const auto& [name, count] : expected) {
    ASSERT_TRUE(reaches(name, "in_doubt"));
    EXPECT_EQ(calls.count(name), count) << name;
  }
}

TEST_F(PresetRun, ThePaymentExamplesChargeOrSayThatTheyHaveNot) {
  respond = [&](const HttpRequest& request, int /*count*/) {
    const std::string provider = provider_of(request);
    const auto has = [&](const char* text) { return request.body.find(text) != std::string::npos; };
    const bool charges = (has("confirm=true") && has("payment_method=")) ||
                         (has(R"("CAPTURE")") && has("payment_source")) || has("source_id");
    if (charges) effects.add(provider);
    if (provider == "stripe") {
      return HttpReply{.body =
                           charges ? R"({"status":"succeeded"})" : R"({"status":"requires_payment_method"})"};
    }
    const Json object = Json::object({{"status", charges ? "COMPLETED" : "APPROVED"}});
    return HttpReply{.body = (provider == "square" ? Json::object({{"payment", object}}) : object).dump()};
  };
  configure(example("stripe") + example("paypal") + example("square"));
  const auto daemon = start();
  for (const std::string name : {"stripe", "paypal", "square"}) {
    enqueue(name, name, example_payload(name));
    enqueue(name + "-created", name, R"({"amount": 500})");
    ASSERT_TRUE(reaches(name, "sent"));
    ASSERT_TRUE(reaches(name + "-created", "sent"));
    EXPECT_EQ(action(name)["flags"], Json::array());
    EXPECT_THAT(action(name + "-created")["flags"].dump(), testing::HasSubstr("unfinished"));
    EXPECT_EQ(effects.count(name), 1) << name;
  }
}

TEST_F(PresetRun, AChainCreatesAnIntentAndThenConfirmsIt) {
  respond = [&](const HttpRequest& request, int /*count*/) {
    if (request.target == "/stripe/intents") {
      return HttpReply{.body = R"({"id":"pi_1","status":"requires_confirmation"})"};
    }
    effects.add(request.target);
    return HttpReply{.body = R"({"id":"pi_1","status":"succeeded"})"};
  };
  const std::string stripe = "preset = 'stripe'\nurl = '" + stand_in.url() + "/stripe/intents";
  configure(destination_toml("create", "http", stripe + "'") +
            destination_toml("confirm", "http", stripe + "/{id}/confirm'"));
  const auto daemon = start();
  enqueue("create", "create");
  enqueue("confirm", "confirm", R"({"id": "{{id}}"})",
          R"(, bind => '{"id": {"key": "create", "pointer": "/body/id"}}')");
  ASSERT_TRUE(reaches("confirm", "sent"));
  EXPECT_EQ(effects.count("/stripe/intents/pi_1/confirm"), 1);
}

}  // namespace
}  // namespace outbox::test
