// What leaves, for given settings and a payload.
#include "http_fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

sandbox::HttpRequest http_request_for(const std::string& target, std::string_view settings,
                                      std::string_view payload) {
  const HttpProvider provider;
  const Outcome outcome = http_send(*http_sender(provider.url() + target, settings), payload);
  EXPECT_EQ(outcome.fact, Fact::delivered) << outcome.error;
  return provider.requests().at(0);
}

TEST(HttpRequests, JsonKeepsItsDigits) {
  const std::string payload = R"({"id":9223372036854775809,"rate":0.10,"name":"Zoë"})";
  const auto request = http_request_for("/charges", "{}", payload);
  EXPECT_EQ(request.method, "POST");
  EXPECT_EQ(request.target, "/charges");
  EXPECT_EQ(request.header("content-type"), "application/json");
  EXPECT_EQ(request.body, payload);
}

TEST(HttpRequests, FormsNestAndKeepTheirDigits) {
  const auto request = http_request_for(
      "/", R"({"encoding":"form"})",
      R"({"id":9223372036854775809,"rate":0.10,"a":{"b":["c",{"d":true}]},"x&y":"1&z=é +","no":null,"e":{}})");
  EXPECT_EQ(request.header("content-type"), "application/x-www-form-urlencoded");
  EXPECT_EQ(request.body,
            "id=9223372036854775809&rate=0.10&a[b][0]=c&a[b][1][d]=true&x%26y=1%26z%3D%C3%A9%20%2B&no=");
}

TEST(HttpRequests, AnEnormousFormIsRejected) {
  const HttpProvider provider;
  const Json payload = Json::object({{std::string(1 << 20, 'k'), Json::Array(200, 1)}});
  const Outcome outcome = http_send(*http_sender(provider.url(), R"({"encoding":"form"})"), payload.dump());
  EXPECT_EQ(outcome.fact, Fact::rejected);
  EXPECT_EQ(provider.connections(), 0);
}

TEST(HttpRequests, ALargeBodyGoesWithoutExpect) {
  const std::string payload = Json::array({std::string(2 << 20, 'x')}).dump();
  const auto request = http_request_for("/", "{}", payload);
  EXPECT_FALSE(request.header("expect"));
  EXPECT_TRUE(request.body == payload);
}

TEST(HttpRequests, PlaceholdersLeaveTheBody) {
  const auto request = http_request_for("/c/{customer.id}/{n}?again={n}", R"({"method":"put"})",
                                        R"({"customer":{"id":"c 1","name":"Kim"},"n":0.10,"note":"{n}"})");
  EXPECT_EQ(request.method, "PUT");
  EXPECT_EQ(request.target, "/c/c%201/0.10?again=0.10");
  EXPECT_EQ(request.body, R"({"customer":{"name":"Kim"},"note":"{n}"})");
}

TEST(HttpRequests, APlaceholderStaysText) {
  const auto request =
      http_request_for("/p/{a}?q={b}", "{}", R"({"a":"../x?x=#{b}","b":"1&y=2\r\nX-Evil: 1"})");
  EXPECT_EQ(request.target, "/p/..%2Fx%3Fx%3D%23%7Bb%7D?q=1%26y%3D2%0D%0AX-Evil%3A%201");
  EXPECT_FALSE(request.header("x-evil"));
}

TEST(HttpRequests, AMemberThatCannotGoInTheUrlIsRejectedByName) {
  const HttpProvider provider;
  const auto sender = http_sender(provider.url() + "/p/{id}/x");
  const std::string huge = Json::object({{"id", std::string(1 << 20, 'x')}}).dump();
  for (const char* payload : {"{}", "[]", R"({"id":null})", R"({"id":""})", R"({"id":"."})", R"({"id":".."})",
                              R"({"id":true})", R"({"id":[1]})", huge.c_str()}) {
    const Outcome outcome = http_send(*sender, payload);
    EXPECT_EQ(outcome.fact, Fact::rejected);
    EXPECT_THAT(outcome.error, HasSubstr("payload.id"));
  }
  EXPECT_EQ(provider.connections(), 0);
}

TEST(HttpRequests, DeleteHasNoBodyWhenNothingIsLeft) {
  const auto request = http_request_for("/p/{id}", R"({"method":"DELETE"})", R"({"id":7})");
  EXPECT_EQ(request.method, "DELETE");
  EXPECT_EQ(request.body, "");
  EXPECT_FALSE(request.header("content-type"));
}

TEST(HttpRequests, HeadersAndCredentialsGoWithTheFirstRequest) {
  const auto request = http_request_for(
      "/", R"({"bearer":"tok\n","headers":{"X-Team":"growth","X-Empty":"","content-type":"text/x"}})", "{}");
  EXPECT_EQ(request.header("authorization"), "Bearer tok");
  EXPECT_EQ(request.header("x-team"), "growth");
  EXPECT_EQ(request.header("x-empty"), "");
  EXPECT_THAT(request.headers, testing::Contains(testing::Key("content-type")).Times(1));
  EXPECT_EQ(request.header("content-type"), "text/x");
  EXPECT_EQ(http_request_for("/", R"({"username":"kim","password":"pw"})", "{}").header("authorization"),
            "Basic a2ltOnB3");
  EXPECT_EQ(http_request_for("/", R"({"username":"kim"})", "{}").header("authorization"), "Basic a2ltOg==");
}

TEST(HttpRequests, TheDigestCoversTargetBodyAndAccount) {
  const HttpProvider provider;
  RecordingGate gate(false);
  const auto digest = [&](const char* target, const char* settings, const char* payload) {
    http_sender(provider.url() + target, settings)->send(http_action(payload), gate);
    return gate.digests.at(gate.digests.size() - 1);
  };
  const std::string first = digest("/a", R"({"bearer":"one"})", "[1]");
  EXPECT_EQ(first, digest("/a", R"({"bearer":"one"})", "[1]"));
  EXPECT_NE(first, digest("/b", R"({"bearer":"one"})", "[1]"));
  EXPECT_NE(first, digest("/a", R"({"bearer":"two"})", "[1]"));
  EXPECT_NE(first, digest("/a", R"({"bearer":"one"})", "[2]"));
  EXPECT_EQ(gate.calls(), 5);
}

TEST(HttpSettings, PlaceholdersAreFieldsAndNoSecretIsRead) {
  const Description description = http::kind().describe(JsonSettings(
      Json::parse(R"({"url":"http://127.0.0.1/{a.b}?x={c}&y={c}","bearer":{"values":[]},"timeout":"5s"})")));
  EXPECT_EQ(description.timeout, 5s);
  EXPECT_EQ(description.shape["object"], Json(true));
  const auto& fields = description.shape["fields"].items();
  ASSERT_EQ(fields.size(), 2U);
  EXPECT_EQ(fields[0]["name"], Json("a.b"));
  EXPECT_EQ(fields[0]["type"], Json("url_part"));
  EXPECT_EQ(fields[1]["required"], Json(true));
}

TEST(HttpSettings, ABadUrlIsRefused) {
  const std::vector<std::pair<Json, const char*>> cases{
      {nullptr, "url is required"},
      {"127.0.0.1/x", "must start with"},
      {"smtp://127.0.0.1", "must start with"},
      {"http:///{host}", "must name a host"},
      {"http://{host}/x", "only in its path and query"},
      {"http://127.0.0.1{rest}", "only in its path and query"},
      {"http://127.0.0.1:{port}/", "only in its path and query"},
      {"http://kim:pw@127.0.0.1/", "must not hold a login"},
      {"http://127.0.0.1/#{a}", "fragment"},
      {"http://127.0.0.1/{a", "brace"},
      {"http://127.0.0.1/a}", "brace"},
      {"http://127.0.0.1/{}", "brace"},
      {"http://127.0.0.1/{a..b}", "brace"},
      {"http://127.0.0.1/a\r\nb", "isn't a valid URL"},
      {"http://127.0.0.1:99999/", "isn't a valid URL"}};
  for (const auto& bad : cases) http_fails([&] { http_sender(bad.first); }, bad.second);
}

TEST(HttpSettings, OtherBadSettingsAreRefusedByName) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"method":"TRACE"})", "method must be one of"},
      {R"({"encoding":"xml"})", "encoding must be one of"},
      {R"({"timeout":"0s"})", "timeout must be at least"},
      {R"({"ca_file":"ca.pem"})", "ca_file has no effect"},
      {R"({"headers":{"X-A":"1\r\nX-B: 2"}})", "headers.X-A must be one line"},
      {R"({"headers":{"X A":"1"}})", "isn't a valid header name"},
      {R"({"headers":{"X-A":"1","x-a":"2"}})", "is set twice"},
      {R"({"headers":{"Content-Length":"1"}})", "that Outbox controls"},
      {R"({"password":"x"})", "password needs a username"},
      {R"({"username":"a:b"})", "username must not hold a colon"},
      {R"({"bearer":"x","username":"y"})", "bearer can't be used together"},
      {R"({"bearer":"x","headers":{"authorization":"y"}})", "Authorization header"}};
  for (const auto& bad : cases) http_fails([&] { http_sender("http://127.0.0.1", bad.first); }, bad.second);
}

}  // namespace
}  // namespace outbox::test
