// Reply rules, and the presets that are made of them.
#include <filesystem>

#include "config/config.h"
#include "http/message.h"
#include "http_fixture.h"
#include "os/files.h"
#include "support/locations.h"
#include "support/provider_example.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;

std::string verdict_of(const Outcome& outcome) {
  return outcome.repeatable ? std::string(name_of(outcome.fact)) : "in_doubt";
}

std::string ruled(const std::string& rules, const HttpReply& reply) {
  return verdict_of(http_outcome(reply, R"({"replies":[)" + rules + "]}"));
}

TEST(HttpRules, TheFirstMatchWinsAndTheDefaultsFollow) {
  const std::string rules = R"({"status":404,"outcome":"delivered"}, {"status":["4xx",502],"outcome":"retry"},
      {"header":"X-Left","equals":0,"outcome":"down"}, {"status":500,"contains":"half","outcome":"in_doubt"})";
  EXPECT_EQ(ruled(rules, {.status = 404}), "delivered");
  EXPECT_EQ(ruled(rules, {.status = 422}), "try_later");
  EXPECT_EQ(ruled(rules, {.status = 502}), "try_later");
  EXPECT_EQ(ruled(rules, {.headers = {{"x-left", "0"}}}), "destination_down");
  EXPECT_EQ(ruled(rules, {.headers = {{"x-left", "1"}}}), "delivered");
  EXPECT_EQ(ruled(rules, {.status = 500, .body = "half done"}), "in_doubt");
  EXPECT_EQ(ruled(rules, {.status = 500}), "unknown");
}

TEST(HttpRules, ARuleThatCannotSeeDecidesNothingByAccident) {
  const std::string rules = R"({"pointer":"/ok","equals":false,"outcome":"failed"})";
  EXPECT_EQ(ruled(rules, {.body = R"({"ok":false})"}), "rejected");
  EXPECT_EQ(ruled(rules, {.body = R"({"ok":"false"})"}), "delivered");
  EXPECT_EQ(ruled(rules, {.body = R"({"ok":false})", .truncate = true}), "unknown");
  EXPECT_EQ(ruled(rules, {.body = "<html>"}), "unknown");
  EXPECT_EQ(ruled(rules + R"(,{"status":200,"outcome":"failed"})", {}), "unknown");
  EXPECT_EQ(ruled(rules, {.status = 401, .body = "<html>"}), "destination_down");

  const std::string reused = R"({"status":400,"pointer":"/reused","outcome":"in_doubt"})";
  EXPECT_EQ(ruled(reused, {.status = 400, .body = R"({"reused":1})", .truncate = true}), "in_doubt");
  EXPECT_EQ(ruled(reused, {.status = 400, .body = "<html>"}), "rejected");
  EXPECT_EQ(ruled(R"({"header":"X-Error","outcome":"failed"})",
                  {.headers = {{"X-Error", std::string(http::kMostHeaderBytes, 'x')}}}),
            "unknown");
}

TEST(HttpRules, DownReadsTheSecretAgainAndNamesTheRule) {
  const HttpProvider provider({{.body = R"({"error":"expired"})"}});
  const auto sender = http_sender(provider.url(), R"({"bearer":{"values":["first","second"]},
      "replies":[{"pointer":"/error","equals":"expired","outcome":"down"}]})");
  EXPECT_THAT(http_send(*sender).error, testing::HasSubstr(R"(200 with /error = "expired")"));
  http_send(*sender);
  EXPECT_EQ(provider.requests().at(1).header("authorization"), "Bearer second");
}

TEST(HttpRules, BadRulesAreRefused) {
  const auto refused = [](const std::string& rule, const char* cause) {
    http_fails([&] { http_sender("http://127.0.0.1:1", R"({"replies":[)" + rule + "]}"); }, cause);
  };
  refused(R"({"status":200})", "outcome is required");
  refused(R"({"status":200,"outcome":"sent"})", "outcome must be one of");
  refused(R"({"outcome":"retry"})", "tests nothing else");
  refused(R"({"status":"2x0","outcome":"retry"})", "from 200 to 599");
  refused(R"({"status":[],"outcome":"retry"})", "from 200 to 599");
  refused(R"({"pointer":"ok","outcome":"retry"})", "JSON pointer");
  refused(R"({"pointer":"/a","header":"b","outcome":"retry"})", "together with pointer");
  refused(R"({"equals":1,"one_of":[1],"outcome":"retry"})", "together with equals");
}

Config config_with_presets(const std::string& toml) {
  const os::TempDir folder;
  os::write_file(folder.file("outbox.toml"), toml);
  const SenderKind kinds[] = {http::kind()};
  return load_config(folder.file("outbox.toml"), kinds);
}

std::string preset_verdict(const std::string& name, const HttpReply& reply, const std::string& more = "") {
  const HttpProvider provider({reply});
  const Config config = config_with_presets(provider_example(name, provider.url(), more));
  return verdict_of(http_send(*config.destinations.at(0).sender));
}

TEST(Presets, EachHasAnExampleThatLoadsWithoutItsSecrets) {
  const std::map<std::string, std::optional<Duration>> lifetimes{
      {"stripe", 24h},   {"paypal", 6h},        {"square", 1h},
      {"resend", 24h},   {"slack", {}},         {"mastodon", 1h},
      {"wordpress", {}}, {"github-issues", {}}, {"standard-webhooks", 5min}};
  const SenderKind kinds[] = {http::kind()};
  std::map<std::string, std::optional<Duration>> found;
  for (const auto& file : std::filesystem::directory_iterator(source_path("src/config/presets"))) {
    const Config config =
        load_config(source_path("config/providers/" + file.path().filename().string()), kinds);
    found[file.path().stem()] = config.destinations.at(0).description.key_lifetime;
  }
  EXPECT_EQ(found, lifetimes);
}

TEST(Presets, EachKnowsItsProvidersTraps) {
  const std::vector<std::tuple<std::string, HttpReply, std::string>> cases{
      {"stripe", {.status = 409, .body = R"({"error":{"type":"idempotency_error"}})"}, "unknown"},
      {"stripe", {.status = 400, .body = R"({"error":{"type":"idempotency_error"}})"}, "in_doubt"},
      {"stripe", {.status = 500, .headers = {{"Stripe-Should-Retry", "false"}}}, "in_doubt"},
      {"stripe", {.status = 402, .headers = {{"Stripe-Should-Retry", "false"}}, .body = "{}"}, "rejected"},
      {"paypal",
       {.status = 409, .body = R"({"details":[{"issue":"PREVIOUS_REQUEST_IN_PROGRESS"}]})"},
       "unknown"},
      {"paypal", {.status = 422, .body = R"({"details":[{"issue":"DUPLICATE_REQUEST_ID"}]})"}, "in_doubt"},
      {"square", {.status = 400, .body = R"({"errors":[{"code":"IDEMPOTENCY_KEY_REUSED"}]})"}, "in_doubt"},
      {"square", {.status = 402, .body = R"({"errors":[{"code":"CARD_DECLINED"}]})"}, "rejected"},
      {"resend", {.status = 409, .body = R"({"name":"concurrent_idempotent_requests"})"}, "unknown"},
      {"resend", {.status = 409, .body = R"({"name":"invalid_idempotent_request"})"}, "in_doubt"},
      {"slack", {.body = R"({"ok":true})"}, "delivered"},
      {"slack", {.body = "ok"}, "delivered"},
      {"slack", {.body = R"({"ok":false,"error":"channel_not_found"})"}, "rejected"},
      {"slack", {.body = R"({"ok":false,"error":"internal_error"})"}, "unknown"},
      {"slack", {.body = R"({"ok":false,"error":"fatal_error"})"}, "unknown"},
      {"slack", {.body = R"({"ok":false,"error":"ratelimited"})"}, "try_later"},
      {"slack", {.body = R"({"ok":false,"error":"token_expired"})"}, "destination_down"},
      {"slack", {.body = R"({"ok":true})", .truncate = true}, "unknown"},
      {"slack", {.body = "{}"}, "unknown"},
      {"mastodon", {.status = 503, .headers = {{"Retry-After", "1"}}}, "in_doubt"},
      {"wordpress", {.status = 201, .body = R"({"id":7})"}, "delivered"},
      {"wordpress", {.body = "<html>"}, "unknown"},
      {"wordpress", {.body = "[]"}, "unknown"},
      {"wordpress", {.status = 403, .body = R"({"code":"rest_cannot_update"})"}, "unknown"},
      {"github-issues", {.status = 403, .headers = {{"Retry-After", "60"}}}, "try_later"},
      {"github-issues", {.status = 403, .headers = {{"x-ratelimit-remaining", "0"}}}, "try_later"},
      {"github-issues", {.status = 403, .body = R"({"message":"a secondary rate limit"})"}, "try_later"},
      {"github-issues", {.status = 403, .body = R"({"message":"Resource not accessible"})"}, "rejected"},
      {"standard-webhooks", {.status = 410}, "destination_down"}};
  for (const auto& [name, reply, verdict] : cases) {
    EXPECT_EQ(preset_verdict(name, reply), verdict) << name << " " << reply.status << " " << reply.body;
  }
}

TEST(Presets, TheDestinationsOwnSettingsWin) {
  const std::string rule = "replies = [{ status = 502, outcome = 'retry' }]";
  EXPECT_EQ(preset_verdict("mastodon", {.status = 502}, rule), "try_later");
  EXPECT_EQ(preset_verdict("mastodon", {.status = 500}, rule), "in_doubt");
  EXPECT_EQ(preset_verdict("stripe", {.status = 409}, "idempotency = false"), "rejected");

  const HttpProvider provider;
  const Config config = config_with_presets(
      provider_example("stripe", provider.url(), "encoding = 'json'\nidempotency = { field = 'k' }") +
      provider_example("github-issues", provider.url(), "headers = { accept = 'text/plain' }"));
  for (const Destination& destination : config.destinations) http_send(*destination.sender);
  const auto requests = provider.requests();
  EXPECT_EQ(config.destinations.at(0).description.key_lifetime, 24h);
  EXPECT_EQ(requests.at(0).body, R"({"n":1,"k":"id"})");
  EXPECT_EQ(requests.at(0).header("idempotency-key"), std::nullopt);
  EXPECT_EQ(requests.at(1).header("accept"), "text/plain");
  EXPECT_EQ(requests.at(1).header("x-github-api-version"), "2022-11-28");
}

TEST(Presets, MistakesNameTheirLine) {
  const auto refused = [](const std::string& settings, const char* cause) {
    http_fails([&] { config_with_presets("[destinations.a]\nurl = 'http://127.0.0.1:1'\n" + settings); },
               cause);
  };
  refused("preset = 'strpe'", R"(did you mean "stripe"?)");
  refused("preset = 'stripe'\nkind = 'smtp'", R"(:3: destinations.a.preset is only for kind = "http")");
  refused("preset = 'standard-webhooks'", ":3: destinations.a.idempotency.window is required");
  refused("preset = 'stripe'\nidempotency = { windw = '1h' }",
          ":4: destinations.a.idempotency.windw is not a");
}

}  // namespace
}  // namespace outbox::test
