#include "fixture.h"
#include "store/tokens.h"
#include "web/handlers/handlers.h"

namespace outbox::test {
namespace {

class Browser : public WebFixture {
 protected:
  WebReply sign_in(const Web& at, const HeaderLines& headers = {}) const {
    return at.call("", "POST /v1/session", Json::object({{"token", web.reviewer}}).dump(), headers);
  }
  static std::string cookie_of(const WebReply& reply) {
    const std::string set = reply.header("set-cookie");
    return "Cookie: other=1; " + set.substr(0, set.find(';'));
  }
  const std::string from_page = "X-Outbox-Page: 1";
};

TEST_F(Browser, ASessionLastsUntilSignOutOrRevocation) {
  const WebReply reply = sign_in(web);
  EXPECT_THAT(reply.header("set-cookie"), AllOf(HasSubstr("; HttpOnly"), HasSubstr("; SameSite=Strict"),
                                                Not(HasSubstr("Secure")), Not(HasSubstr(web.reviewer))));
  EXPECT_EQ(web.call("", "GET /v1/session", "", {cookie_of(reply)}).json()["name"], "rhea");
  EXPECT_THAT(web.call("", "DELETE /v1/session", "", {cookie_of(reply), from_page}).header("set-cookie"),
              HasSubstr("Max-Age=0"));
  EXPECT_EQ(web.call("", "GET /v1/session", "", {cookie_of(reply)}).status, 401);

  const std::string cookie = cookie_of(sign_in(web));
  EXPECT_EQ(web.call("", "GET /v1/actions", "", {cookie}).status, 200);
  store::Connection owner = database().connect();
  store::revoke_token(owner, "rhea");
  EXPECT_EQ(web.call("", "GET /v1/actions", "", {cookie}).status, 401);
  EXPECT_TRUE(is_problem(sign_in(web), 401, "28000"));
  EXPECT_THAT(web.daemon().output(), AllOf(Not(HasSubstr("obt_")), Not(HasSubstr("obs_"))));
}

TEST_F(Browser, OnlyThePageItselfChangesAnythingByCookie) {
  const std::string cookie = cookie_of(sign_in(web));
  for (const HeaderLines& headers :
       std::vector<HeaderLines>{{cookie},
                                {cookie, "Origin: " + web.url()},
                                {cookie, from_page, "Origin: null"},
                                {cookie, from_page, "Origin: http://127.0.0.1:1"},
                                {cookie, from_page, "Sec-Fetch-Site: same-site"}}) {
    EXPECT_TRUE(is_problem(web.call("", "POST /v1/pause", "", headers), 403, "42501")) << headers.back();
    EXPECT_EQ(web.call("", "DELETE /v1/session", "", headers).status, 403) << headers.back();
  }
  EXPECT_EQ(sign_in(web, {"Origin: https://other.example"}).status, 403);
  EXPECT_EQ(web.call("", "OPTIONS /v1/pause").header("access-control-allow-origin"), "");
  EXPECT_EQ(review("GET /v1/status").json()["paused"], Json::array());
  EXPECT_EQ(web.call("", "POST /v1/pause", "", {cookie, from_page, "Origin: " + web.url()}).status, 200);
}

TEST_F(Browser, APageNeverActsForSomeoneElseThanItNames) {
  const std::string cookie = cookie_of(sign_in(web));
  const auto pause_as = [&](const std::string& name) {
    return web.call("", "POST /v1/pause", "", {cookie, from_page, "X-Outbox-Reviewer: " + name});
  };
  const WebReply refused = pause_as("zo%C3%AB");
  EXPECT_TRUE(is_problem(refused, 401, "28000"));
  EXPECT_THAT(refused.body, HasSubstr("signed in as rhea, not zoë"));
  EXPECT_EQ(pause_as("%zz").status, 400);
  EXPECT_EQ(review("GET /v1/status").json()["paused"], Json::array());
  EXPECT_EQ(pause_as("rhe%61").status, 200);
}

TEST_F(Browser, CookiesDontClashAndAreSecureBehindTls) {
  const auto name_at = [&](const Web& at) {
    const std::string set = sign_in(at).header("set-cookie");
    return set.substr(0, set.find('='));
  };
  EXPECT_NE(name_at(Web(database())), name_at(web));
  os::write_file(file("web.toml"), "[web]\npublic_url = 'https://Outbox.example.com:443/'");
  const Web proxied(database(), {"--config", file("web.toml")});
  EXPECT_THAT(sign_in(proxied, {"Origin: https://outbox.example.com"}).header("set-cookie"),
              AllOf(testing::StartsWith("__Host-"), HasSubstr("; Secure")));
  EXPECT_EQ(sign_in(proxied, {"Origin: http://outbox.example.com"}).status, 403);
}

TEST_F(Browser, EveryAnswerIsUnderTheStrictPolicy) {
  for (const std::string path : {"/", "/assets/main.js", "/v1/status", "/v1/events.csv", "/nothing", "/%"}) {
    const WebReply reply = review("GET " + path);
    EXPECT_THAT(reply.header("content-security-policy"),
                AllOf(HasSubstr("default-src 'none'"), HasSubstr("frame-ancestors 'none'"),
                      Not(HasSubstr("unsafe"))));
    EXPECT_EQ(reply.header("x-content-type-options"), "nosniff") << path;
  }
  EXPECT_EQ(review("GET /v1/status").header("cache-control"), "no-store");
}

TEST_F(Browser, ServesItsOwnFilesOnly) {
  const WebReply page = web.call("", "GET /");
  EXPECT_THAT(page.body, HasSubstr("<html"));
  EXPECT_EQ(web.call("", "GET /assets/main.js").header("content-type"), "text/javascript; charset=utf-8");
  const WebReply again = web.call("", "GET /", "", {"If-None-Match: " + page.header("etag")});
  EXPECT_EQ(again.status, 304);
  EXPECT_EQ(again.body, "");
  EXPECT_EQ(web.call("", "HEAD /").header("content-length"), std::to_string(page.body.size()));
  EXPECT_EQ(web.call("", "GET /assets/..%2Fopenapi.json").status, 404);
  EXPECT_EQ(web.call("", "GET /assets/styles/base.css").header("content-type"), "text/css; charset=utf-8");
  EXPECT_EQ(web.call("", "GET /assets/lib/..%2Fmain.js").status, 404);
  EXPECT_EQ(web.call("", "GET /assets/package.json").status, 404);
}

TEST_F(Browser, MailIsServedHarmlessly) {
  ASSERT_EQ(post("m", R"({"to": "kim@example.com", "subject": "s",
    "html": "<LINK/rel=preconnect><iframe srcdoc=x><linker>first",
    "attachments": [{"filename": "é\";.html", "content_type": "text/html", "content_base64": "PGI+AA=="}]})",
                 "email")
                .status,
            201);
  review("PATCH /v1/actions/m",
         R"({"payload": {"to": "kim@example.com", "subject": "s", "html": "second"}})");
  EXPECT_EQ(review("GET /v1/actions/m/html").body, "second");
  const WebReply html = review("GET /v1/actions/m/html?revision=1");
  EXPECT_EQ(html.body, "<area/rel=preconnect><area srcdoc=x><linker>first");
  EXPECT_THAT(html.header("content-security-policy"),
              AllOf(testing::StartsWith("sandbox; default-src 'none';"), Not(HasSubstr("script"))));

  const WebReply download = review("GET /v1/actions/m/attachments/0?revision=1");
  EXPECT_EQ(download.body, std::string("<b>\0", 4));
  EXPECT_EQ(download.header("content-type"), "application/octet-stream");
  EXPECT_EQ(download.header("content-disposition"),
            R"(attachment; filename="____.html"; filename*=UTF-8''%c3%a9%22%3b.html)");
  for (const std::string path : {"attachments/0", "attachments/1?revision=1", "html?revision=3"}) {
    EXPECT_TRUE(is_problem(review("GET /v1/actions/m/" + path), 404, "OB002")) << path;
  }
}

TEST_F(Browser, ExportsStayTextInASpreadsheet) {
  EXPECT_EQ(web::csv_line({"=1+1", " @a", "a;-1", "a-1", "\t+1", "＝1", "a\"\n,", ""}),
            R"("'=1+1"," '@a","a;'-1","a-1","\t+1","'＝1","a""\n,","")"
            "\r\n");
  post("=SUM(A1)");
  EXPECT_THAT(review("GET /v1/events.csv").body, HasSubstr(R"x(,"'=SUM(A1)",)x"));
}

}  // namespace
}  // namespace outbox::test
