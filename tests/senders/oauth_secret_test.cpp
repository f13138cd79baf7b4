// The secret { oauth = ... } as a config gives it, against a stand-in for the token server.
#include <fmt/core.h>

#include <filesystem>

#include "command/command_sender.h"
#include "config/config.h"
#include "core/crypto.h"
#include "core/text.h"
#include "http_fixture.h"
#include "os/files.h"
#include "support/certificates.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

using sandbox::HttpReply;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class OAuthSetting : public testing::Test {
 protected:
  static constexpr const char* kClient = "client_id = 'app', client_secret = 'hush'";
  static constexpr const char* kConsent =
      "client_id = 'app', client_secret = 'hush', refresh_token = 'first'";

  static HttpReply granted(const std::string& access_token, const std::string& refresh_token = "") {
    return {.body = Json::object({{"access_token", access_token}, {"refresh_token", refresh_token}}).dump()};
  }

  static std::string oauth(const HttpProvider& server, const std::string& settings) {
    return fmt::format("{{ oauth = {{ token_url = '{}/token', {} }} }}", server.url(), settings);
  }

  static std::string destination(const std::string& name, const std::string& settings,
                                 const std::string& url = "http://127.0.0.1:1/") {
    return fmt::format("[destinations.{}]\nkind = 'http'\nurl = '{}'\n{}\n", name, url, settings);
  }

  Config load(const std::string& toml) const {
    const SenderKind kinds[] = {http::kind(), command::kind()};
    os::write_file(folder.file("outbox.toml"), toml);
    return load_config(folder.file("outbox.toml"), kinds);
  }

  // As a dispatcher does.
  Config load_to_send(const std::string& toml) const {
    Config config = load(toml);
    for (const Destination& each : config.destinations) {
      for (const auto& secret : each.secrets) secret->keep_tokens_in(folder.file("state"));
    }
    read_secrets(config);
    return config;
  }

  std::shared_ptr<Secret> bearer(const std::string& source) const {
    const Config config = load_to_send(destination("api", "bearer = " + source));
    return *std::ranges::find_if(config.destinations.at(0).secrets, &Secret::is_access_token);
  }

  std::string failure_of(const HttpReply& reply, const std::string& settings = kConsent) const {
    const HttpProvider server({reply});
    const Config config = load_to_send(destination("api", "bearer = " + oauth(server, settings)));
    const Outcome outcome = http_send(*config.destinations.at(0).sender);
    EXPECT_EQ(outcome.fact, Fact::destination_down);
    EXPECT_THAT(outcome.error, HasSubstr("destinations.api.bearer.oauth got no token from 127.0.0.1: "));
    return outcome.error;
  }

  os::TempDir folder;
};

TEST_F(OAuthSetting, BadSettingsAreRefusedByName) {
  const std::string url = "token_url = 'https://login.example/token'";
  const auto with_url = [](const std::string& text) { return "token_url = '" + text + "', " + kClient; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {kClient, "oauth.token_url is required"},
      {with_url("login.example/token"), "oauth.token_url must be a URL"},
      {with_url("http://login.example/token"), "must start with https://"},
      {with_url("http://127.0.0.1.example/token"), "must start with https://"},
      {with_url("https://app:hush@login.example/token"), "must not hold a login"},
      {with_url("https://login.example/{tenant}/token"), "takes no placeholder"},
      {with_url("http://localhost:1/token") + ", ca_file = 'ca.pem'", "ca_file has no effect"},
      {url + ", client_secret = 'hush'", "oauth.client_id is required"},
      {url + ", client_id = 'app'", "client_secret is required, unless there is a refresh_token"},
      {url + ", client_id = 'app', refresh_token = 'r', client_auth = 'body'", "client_auth has no effect"},
      {url + ", " + kClient + ", client_auth = 'jwt'", "oauth.client_auth must be"},
      {url + ", " + kClient + ", scopes = 'mail'", R"(did you mean "scope"?)"},
      {url + ", " + kClient + ", refresh_token = { oauth = {} }", "can't be an OAuth access token"}};
  for (const auto& [settings, words] : cases) {
    const std::string toml = destination("api", "bearer = { oauth = { " + settings + " } }");
    EXPECT_THAT([&] { load(toml); },
                testing::ThrowsMessage<Error>(AllOf(HasSubstr(words), Not(HasSubstr("hush")))));
  }
  const std::string good = "{ oauth = { " + with_url("http://[::1]:1/token") + " } }";
  EXPECT_NO_THROW(load(destination("api", "bearer = " + good)));
  http_fails([&] { load(destination("api", "bearer = { oauth = {}, scope = 'a' }")); },
             "must have only oauth");
  http_fails([&] { load(destination("api", "bearer = { oath = {} }")); }, R"(did you mean "oauth"?)");
  for (const std::string& toml :
       {"[database]\nurl = " + good, "[chat.telegram]\nchat_id = 1\ntoken = " + good,
        destination("api", "username = " + good)}) {
    http_fails([&] { load(toml); }, "can't be an OAuth access token");
  }
}

TEST_F(OAuthSetting, EachKindOfClientAsksAsTheStandardSays) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"client_id = 'a:b', client_secret = 'c+d~', scope = ['x', 'https://y/']",
       "Basic " + to_base64("a%3Ab:c%2Bd~"), "grant_type=client_credentials&scope=x%20https%3A%2F%2Fy%2F"},
      {"client_id = 'a', client_secret = 'c&d', client_auth = 'body', refresh_token = ' 1//r '", "",
       "grant_type=refresh_token&refresh_token=1%2F%2Fr&client_id=a&client_secret=c%26d"},
      {"client_id = 'a', refresh_token = 'r'", "", "grant_type=refresh_token&refresh_token=r&client_id=a"}};
  for (const auto& [settings, authorization, body] : cases) {
    const HttpProvider server({granted("access")});
    EXPECT_EQ(bearer(oauth(server, settings))->value(), "access");
    const sandbox::HttpRequest request = server.requests().at(0);
    EXPECT_EQ(request.method + " " + request.target, "POST /token");
    EXPECT_EQ(request.header("content-type"), "application/x-www-form-urlencoded");
    EXPECT_EQ(request.header("authorization").value_or(""), authorization);
    EXPECT_EQ(request.body, body);
  }
}

TEST_F(OAuthSetting, ARefusalSaysWhatToDoAndEchoesNothing) {
  const std::vector<std::pair<HttpReply, std::string>> cases{
      {{.status = 400, .body = R"({"error": "invalid_grant", "error_description": "first is revoked"})"},
       "400 invalid_grant. The consent is gone"},
      {{.status = 400, .body = R"({"error": "interaction_required", "error_codes": [50076]})"},
       "interaction_required (AADSTS50076). The consent is gone"},
      {{.body = R"({"error": "bad_refresh_token", "refresh_token": "fi***"})"}, "The consent is gone"},
      {{.status = 401, .body = R"({"error": "invalid_client"})"}, "Check client_id, client_secret"},
      {{.status = 401, .body = R"({"error": "hush"})"}, "it answered 401. Check client_id"},
      {{.status = 400, .body = R"({"error": "invalid_scope"})"}, "Check scope"},
      {{.status = 404, .body = "<p>first</p>"}, "404. Check token_url"},
      {{.status = 302, .headers = {{"Location", "/first"}}}, "a redirect, which isn't followed"},
      {{.status = 429, .headers = {{"Retry-After", "120"}}}, "it answered 429, and asks to wait 2m"},
      {{.status = 503, .headers = {{"Retry-After", "60"}}}, "it answered 503, and asks to wait 1m"},
      {{.body = "<p>Sign in</p>"}, "200 without a usable access token"},
      {{.body = R"({"access_token": "a\r\nX-Other: b"})"}, "200 without a usable access token"},
      {{.body = R"({"access_token": "first"})", .truncate = true}, "its reply broke off"},
      {{.drop = true}, "the server closed the connection"}};
  for (const auto& [reply, words] : cases) {
    EXPECT_THAT(failure_of(reply), AllOf(HasSubstr(words), Not(HasSubstr("first")), Not(HasSubstr("hush"))));
  }
  EXPECT_THAT(failure_of(cases[0].first, kClient), HasSubstr("invalid_grant. Check client_id"));
  EXPECT_THAT(failure_of({.stall = true}, kClient + std::string(", timeout = '50ms'")),
              HasSubstr("timed out"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.file("state"))) {
    EXPECT_TRUE(file.is_directory()) << file;
  }
}

TEST_F(OAuthSetting, AReplacementIsKeptEvenWithoutAUsableAccessToken) {
  const HttpProvider server({granted("", "second"), granted("access")});
  EXPECT_THROW(bearer(oauth(server, kConsent))->value(), Error);
  EXPECT_EQ(bearer(oauth(server, kConsent))->value(), "access");
  EXPECT_THAT(server.requests().at(1).body, HasSubstr("refresh_token=second"));
}

TEST_F(OAuthSetting, TheServersCertificateIsVerified) {
  const Certificates tls;
  const HttpProvider server({granted("access")},
                            {.certificate_file = tls.certificate_file(), .key_file = tls.key_file()});
  http_fails([&] { bearer(oauth(server, kClient))->value(); }, "certificate isn't trusted");
  EXPECT_THAT(server.requests(), testing::IsEmpty());
  EXPECT_EQ(bearer(oauth(server, fmt::format("{}, ca_file = '{}'", kClient, tls.ca_file())))->value(),
            "access");
}

TEST_F(OAuthSetting, EqualTablesShareATokenAndOtherScopesShareTheRefreshToken) {
  const HttpProvider server({granted("one", "second"), granted("two", "third")});
  os::write_file(folder.file("consent"), "first\r\n");
  const auto first = bearer(oauth(server, kConsent));
  EXPECT_EQ(first->value(), "one");
  EXPECT_EQ(bearer(oauth(server, "refresh_token = { file = 'consent' }, " + std::string(kClient)))->value(),
            "one");
  EXPECT_EQ(bearer(oauth(server, kConsent + std::string(", scope = 'imap'")))->value(), "two");
  EXPECT_EQ(first->value(), "one");
  ASSERT_EQ(server.requests().size(), 2U);
  EXPECT_THAT(server.requests()[1].body, HasSubstr("refresh_token=second"));
}

TEST_F(OAuthSetting, TheAccountIsTheClientAndTheConsent) {
  const HttpProvider server;
  const auto account_of = [&](const std::string& settings) {
    const std::string lookup = "\nlookup = { url = 'http://127.0.0.1:1/{outbox.id}' }";
    const Config config = load_to_send(destination("api", "bearer = " + oauth(server, settings) + lookup));
    const Lookup fingerprints = config.destinations.at(0).lookup.value_or(Lookup{});
    return std::vector{bearer(oauth(server, settings))->identity(), fingerprints.receiver.hash(),
                       fingerprints.query.hash()};
  };
  const std::string command = "refresh_token = { command = ['cat', 'consent'] }";
  os::write_file(folder.file("consent"), "first");
  const auto account = account_of(kConsent);
  EXPECT_THAT(account, testing::Each(Not(testing::IsEmpty())));
  EXPECT_EQ(account_of("client_id = 'app', client_secret = 'rotated', timeout = '5s', " + command), account);
  os::write_file(folder.file("consent"), "another");
  for (const std::string& other :
       {std::string(kClient), kClient + (", " + command), kConsent + std::string(", scope = 'a'"),
        std::string("client_id = 'other', client_secret = 'hush', refresh_token = 'first'")}) {
    EXPECT_THAT(account_of(other), testing::Pointwise(testing::Ne(), account)) << other;
  }
  EXPECT_THAT(server.requests(), testing::IsEmpty());
}

TEST_F(OAuthSetting, NewCredentialsAreReadOnlyOnceTheOldAreRefused) {
  const HttpProvider server({granted("one"),
                             granted("two"),
                             {.status = 400, .body = R"({"error": "invalid_grant"})"},
                             granted("three")});
  const std::string source = oauth(server, "client_id = 'app', refresh_token = { file = 'consent' }");
  os::write_file(folder.file("consent"), "first");
  auto secret = bearer(source);
  const std::string identity = secret->identity();
  secret->value();
  os::write_file(folder.file("consent"), "another");
  secret->forget();
  EXPECT_EQ(secret->value(), "two");
  EXPECT_EQ(secret->identity(), identity);

  secret.reset();
  os::write_file(folder.file("consent"), "first");
  secret = bearer(source);
  os::write_file(folder.file("consent"), "another");
  EXPECT_EQ(secret->value(), "three");
  EXPECT_NE(secret->identity(), identity);
  EXPECT_THAT(server.requests().at(3).body, HasSubstr("refresh_token=another"));
}

TEST_F(OAuthSetting, AWholeReplyIsNotTakenForARefreshToken) {
  const HttpProvider server;
  for (const char* text : {R"({"refresh_token": "first"})", R"("first")", "first…"}) {
    os::write_file(folder.file("consent"), text);
    http_fails([&] { bearer(oauth(server, "client_id = 'app', refresh_token = { file = 'consent' }")); },
               "oauth.refresh_token must be only the value");
  }
}

TEST_F(OAuthSetting, OnlyADispatcherSpendsAndChecksDoWithout) {
  const HttpProvider server({granted("access")});
  const std::string source = oauth(server, kConsent);
  const Config config =
      load(destination("bearer", "bearer = " + source, server.url()) +
           destination("header", "headers.X-Token = " + source, server.url()) +
           "[destinations.program]\nkind = 'command'\ncommand = ['true']\nenv.TOKEN = " + source);
  read_secrets(config);
  for (const Destination& each : config.destinations) {
    EXPECT_THAT(each.sender->check(), testing::ContainsRegex("connected|found the program"));
    EXPECT_THAT(http_send(*each.sender).error, HasSubstr("only the active dispatcher spends"));
  }
  EXPECT_THAT(server.requests(), testing::IsEmpty());
}

TEST_F(OAuthSetting, ALookupWithoutATokenRestsItsDestination) {
  const HttpProvider server({{.status = 400, .body = R"({"error": "invalid_grant"})"}});
  const std::string source = oauth(server, kConsent);
  const Config config =
      load_to_send(destination("url", "lookup.url = 'http://127.0.0.1:1/'\nbearer = " + source) +
                   destination("program", "lookup.command = ['true']\nlookup.env.TOKEN = " + source));
  for (const Destination& each : config.destinations) {
    const Finding finding = each.lookup.value_or(Lookup{}).probe->ask(http_action());
    EXPECT_EQ(finding.answer, Answer::none);
    EXPECT_THAT(finding.trouble, HasSubstr("The consent is gone"));
  }
}

TEST_F(OAuthSetting, ThePayPalExampleFetchesItsToken) {
  const HttpProvider paypal(
      {{.body = R"({"access_token": "A21AAFEpH4", "token_type": "Bearer", "expires_in": 32400})"},
       {.body = R"({"status": "COMPLETED", "echo": "A21AAFEpH4"})"}});
  std::string toml = os::read_text_file(source_path("config/providers/paypal.toml"), 1U << 16U);
  toml = replace_all(toml, "https://api-m.paypal.com", paypal.url());
  toml = replace_all(toml, R"({ env = "PAYPAL_CLIENT_ID" })", "'app'");
  toml = replace_all(toml, R"({ env = "PAYPAL_CLIENT_SECRET" })", "'hush'");
  const Outcome outcome = http_send(*load_to_send(toml).destinations.at(0).sender);
  EXPECT_EQ(verdict_of(outcome), "delivered");
  EXPECT_EQ(outcome.result["body"]["echo"], "[secret]");
  const auto requests = paypal.requests();
  EXPECT_EQ(requests.at(0).target + " " + requests.at(0).body,
            "/v1/oauth2/token grant_type=client_credentials");
  EXPECT_EQ(requests.at(0).header("authorization"), "Basic " + to_base64("app:hush"));
  EXPECT_EQ(requests.at(1).header("authorization"), "Bearer A21AAFEpH4");
}

}  // namespace
}  // namespace outbox::test
