// The presets, against the replies that their providers document.
#include <filesystem>

#include "config/config.h"
#include "http_fixture.h"
#include "os/files.h"
#include "support/locations.h"
#include "support/provider_example.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;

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
      {"slack", {.body = R"({"ok":false,"error":"invalid_blocks"})"}, "rejected"},
      {"slack", {.body = R"({"ok":false,"error":"not_in_channel"})"}, "rejected"},
      {"slack", {.body = R"({"ok":false,"error":"invalid_auth"})"}, "destination_down"},
      {"slack", {.body = R"({"ok":false,"error":"newly_invented"})"}, "unknown"},
      {"slack", {.status = 404, .body = "no_service"}, "rejected"},
      {"resend", {.body = R"({"data":[{"id":"1"}],"errors":[{"index":1}]})"}, "unfinished"},
      {"resend", {.body = R"({"data":[{"id":"1"}],"errors":[]})"}, "delivered"},
      {"mastodon", {.status = 422, .body = R"({"error":"Duplicate record"})"}, "in_doubt"},
      {"mastodon", {.status = 422, .body = R"({"error":"Validation failed"})"}, "rejected"},
      {"wordpress", {.status = 400, .body = R"({"code":"rest_too_long"})"}, "unknown"},
      {"wordpress", {.status = 400, .body = R"({"code":"rest_invalid_param"})"}, "unknown"},
      {"wordpress", {.status = 400, .body = R"({"data":{"params":{"status":"bad"}}})"}, "rejected"},
      {"wordpress", {.status = 400, .body = "<html>"}, "unknown"},
      {"wordpress", {.status = 413, .body = "<html>"}, "rejected"},
      {"wordpress", {.status = 429, .body = "<html>"}, "try_later"},
      {"wordpress", {.status = 401, .body = R"({"code":"rest_cannot_create"})"}, "destination_down"},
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

// With the preset alone, as for one call of a chain.
std::string bare_verdict(const std::string& preset, const HttpReply& reply, const std::string& path = "/") {
  const HttpProvider provider({reply});
  const Config config = config_with_presets("[destinations.a]\npreset = '" + preset + "'\nurl = '" +
                                            provider.url() + path + "'");
  return verdict_of(http_send(*config.destinations.at(0).sender));
}

HttpReply with_status(const std::string& status, const std::string& member = "") {
  const Json object = Json::object({{"status", status}});
  return {.status = 201, .body = (member.empty() ? object : Json::object({{member, object}})).dump()};
}

// A completed order with one payment in each of its purchase units.
HttpReply paypal_order(const std::string& kind, const std::vector<std::string>& statuses) {
  Json units = Json::array();
  for (const std::string& status : statuses) {
    const Json payments = Json::array({Json::object({{"status", status}})});
    units.push_back(Json::object({{"payments", Json::object({{kind, payments}})}}));
  }
  return {.status = 201, .body = Json::object({{"status", "COMPLETED"}, {"purchase_units", units}}).dump()};
}

TEST(Presets, APaymentIsDoneOnlyWhenItsMoneyHasMoved) {
  const std::vector<std::tuple<std::string, HttpReply, std::string>> cases{
      {"stripe", with_status("succeeded"), "delivered"},
      {"stripe", with_status("requires_action"), "unfinished"},
      {"stripe", with_status("processing"), "unfinished"},
      {"stripe", with_status("pending"), "unfinished"},
      {"stripe", with_status("canceled"), "unfinished"},
      {"stripe", with_status("failed"), "rejected"},
      {"stripe", {.body = R"({"status":"requires_payment_method","last_payment_error":{}})"}, "unfinished"},
      {"stripe", {.body = R"({"status":"succeeded"})", .truncate = true}, "unknown"},
      {"stripe",
       {.status = 400, .body = R"({"error":{"payment_intent":{"status":"succeeded"}}})"},
       "in_doubt"},
      {"stripe", {.status = 424, .body = "{}"}, "unknown"},
      {"paypal", paypal_order("captures", {"COMPLETED"}), "delivered"},
      {"paypal", paypal_order("captures", {"DECLINED"}), "rejected"},
      {"paypal", paypal_order("captures", {"PENDING"}), "unfinished"},
      {"paypal", paypal_order("captures", {"DECLINED", "COMPLETED"}), "unfinished"},
      {"paypal", paypal_order("captures", {"COMPLETED", "FAILED"}), "unfinished"},
      {"paypal", paypal_order("authorizations", {"DENIED"}), "rejected"},
      {"paypal", with_status("PAYER_ACTION_REQUIRED"), "unfinished"},
      {"paypal", with_status("DECLINED"), "rejected"},
      {"paypal", with_status("PENDING"), "unfinished"},
      {"paypal", {.body = R"({"batch_header":{"batch_status":"PENDING"}})"}, "unfinished"},
      {"paypal", {.status = 422, .body = R"({"details":[{"issue":"ORDER_ALREADY_CAPTURED"}]})"}, "in_doubt"},
      {"paypal", {.status = 422, .body = R"({"details":[{"issue":"INSTRUMENT_DECLINED"}]})"}, "rejected"},
      {"square", with_status("COMPLETED", "payment"), "delivered"},
      {"square", with_status("PENDING", "payment"), "unfinished"},
      {"square", with_status("CANCELED", "payment"), "unfinished"},
      {"square", with_status("FAILED", "payment"), "rejected"},
      {"square", with_status("REJECTED", "refund"), "rejected"},
      {"square", {.status = 400, .body = R"({"errors":[{}],"payment":{"status":"APPROVED"}})"}, "in_doubt"}};
  for (const auto& [name, reply, verdict] : cases) {
    EXPECT_EQ(bare_verdict(name, reply), verdict) << name << " " << reply.body;
    EXPECT_EQ(preset_verdict(name, reply), verdict) << "the example of " << name << " " << reply.body;
  }
}

TEST(Presets, TheFirstCallOfAChainIsDoneButIsNoCharge) {
  const std::vector<std::pair<std::string, HttpReply>> cases{
      {"stripe", with_status("requires_payment_method")},
      {"stripe", with_status("requires_confirmation")},
      {"stripe", with_status("requires_capture")},
      {"paypal", with_status("CREATED")},
      {"paypal", with_status("APPROVED")},
      {"paypal", paypal_order("authorizations", {"CREATED"})},
      {"square", with_status("APPROVED", "payment")}};
  for (const auto& [name, reply] : cases) {
    EXPECT_EQ(bare_verdict(name, reply), "delivered") << name << " " << reply.body;
    EXPECT_EQ(preset_verdict(name, reply), "unfinished") << name << " " << reply.body;
  }
}

TEST(Presets, ACancellationThatWasAskedForIsDone) {
  EXPECT_EQ(bare_verdict("stripe", with_status("canceled"), "/v1/payment_intents/{n}/cancel"), "delivered");
  EXPECT_EQ(bare_verdict("stripe", {.body = R"({"object":"subscription","status":"canceled"})"}),
            "delivered");
  EXPECT_EQ(bare_verdict("square", with_status("CANCELED", "payment"), "/{n}/cancel?a=b"), "delivered");
  EXPECT_EQ(bare_verdict("paypal", with_status("VOIDED"), "/{n}/void"), "delivered");
  EXPECT_EQ(bare_verdict("paypal", {.status = 204}), "delivered");
}

TEST(Presets, EachEndsAnErrorWithItsProvidersReason) {
  const std::map<std::string, std::string> bodies{
      {"stripe", R"({"error":{"message":"Because"}})"},
      {"paypal", R"({"message":"General","details":[{"issue":"A","description":"Because"}]})"},
      {"square", R"({"errors":[{"code":"A","detail":"Because"}]})"},
      {"resend", R"({"message":"Because"})"},
      {"mastodon", R"({"error":"Because"})"},
      {"slack", R"({"error":"Because"})"},
      {"wordpress", R"({"message":"Because"})"},
      {"github-issues", R"({"message":"Because"})"}};
  for (const auto& [name, body] : bodies) {
    const HttpProvider provider({{.status = 422, .body = body}});
    const Config config = config_with_presets(provider_example(name, provider.url()));
    EXPECT_THAT(http_send(*config.destinations.at(0).sender).error, testing::EndsWith(": Because")) << name;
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
