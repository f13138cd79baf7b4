// The routes that count and suggest, and what every route shows a reviewer whom a destination doesn't name.
#include "core/text.h"
#include "fixture.h"
#include "web/routes.h"

namespace outbox::test {
namespace {

using WebReports = WebFixture;

TEST_F(WebReports, CountsSuggestsAndSearches) {
  enqueue("a", "posts", R"({"title": "Spring sale"})", ", run => 'Nightly-1'");
  enqueue("b", "posts", R"({"title": "Autumn"})", ", run => 'noon'");
  EXPECT_EQ(review("GET /v1/count").json(), Json::parse(R"({"count": 2, "exact": true})"));
  EXPECT_EQ(review("GET /v1/count?state=held&run_contains=night&words=sale%20spring").json()["count"], 1);
  const std::string pause = review("POST /v1/pause", "{}").json()["pause"].text();
  EXPECT_EQ(review("GET /v1/count?pause=" + pause).json()["count"], 2);
  EXPECT_EQ(review("GET /v1/count?due=true&pause=" + pause).json()["count"], 0);
  EXPECT_TRUE(is_problem(review("GET /v1/count?due=yes"), 400, "OB001", "due must be true or false"));

  EXPECT_EQ(review("GET /v1/names?of=run&q=NIGHT").json()["names"], Json::array({"Nightly-1"}));
  EXPECT_TRUE(is_problem(review("GET /v1/names"), 400, "OB001", "of must be run or actor"));
  EXPECT_EQ(review("GET /v1/runs?q=noon").json()["runs"].items().size(), 1U);
  EXPECT_THAT(review("GET /v1/events.csv?actor_contains=ALI&run_contains=night").body,
              AllOf(HasSubstr(",\"Nightly-1\"\r\n"), Not(HasSubstr("noon"))));
  EXPECT_THAT(review("GET /v1/destinations").json()["event_types"].dump(), HasSubstr("sent_back"));

  const Json dry_run = review("POST /v1/bulk", R"({"verb": "replace", "filter": {"destination": "posts"},
    "arguments": {"old": "Spring", "new": "May"}, "dry_run": true})")
                           .json();
  EXPECT_EQ(dry_run["count"], 1);
}

TEST_F(WebReports, NoRouteShowsOrChangesAHiddenAction) {
  const std::string mail = "hold = '1h'\nurl = 'smtp://127.0.0.1:1'\nfrom = 'a@example.com'\n";
  enqueue("k", "email", R"({"to": "marker@example.com", "subject": "marker", "html": "marker",
                           "attachments": [{"filename": "marker.txt", "content_base64": "bWFya2Vy"}]})",
          ", run => 'marker', reason => 'marker'");
  // The paths of the GET routes whose answer holds the marker.
  const auto showing = [&] {
    std::vector<std::string> paths;
    for (const web::Route& route : web::routes()) {
      std::string target = replace_all(replace_all(route.path, "{key}", "k"), "{index}", "0");
      if (route.method != "GET" || !target.starts_with("/v1/")) continue;
      if (target == "/v1/names") target += "?of=run";
      if (target.ends_with("/wait")) target += "?timeout=1ms";
      if (review("GET " + target).body.find("marker") != std::string::npos) paths.push_back(route.path);
    }
    return paths;
  };
  configure(destination_toml("email", "smtp", mail + "reviewers = ['rhea']"));
  EXPECT_THAT(showing(), testing::IsSupersetOf({"/v1/actions", "/v1/actions/{key}", "/v1/actions/{key}/html",
                                                "/v1/actions/{key}/attachments/{index}", "/v1/events",
                                                "/v1/events.csv", "/v1/runs", "/v1/names"}));

  configure(destination_toml("email", "smtp", mail + "reviewers = ['kim']"));
  EXPECT_THAT(showing(), testing::IsEmpty());
  const Json before = action("k");
  for (const char* verb : {"approve", "hold", "requeue", "uncancel", "erase"})
    EXPECT_TRUE(is_problem(review(std::string("POST /v1/actions/k/") + verb, "{}"), 404, "OB002")) << verb;
  for (const std::string verb :
       {R"("verb": "cancel")", R"("verb": "replace", "arguments": {"old": "mark", "new": "x"})"}) {
    for (const char* choice : {R"("filter": {"destination": "email"})", R"("actions": [{"key": "k"}])"}) {
      for (const char* mode : {"", R"(, "dry_run": true)", R"(, "begin": true)"}) {
        const WebReply reply = review("POST /v1/bulk", "{" + verb + ", " + choice + mode + "}");
        EXPECT_EQ(reply.status, 200) << reply.body;
        EXPECT_THAT(reply.body, Not(HasSubstr("marker")));
      }
    }
  }
  EXPECT_EQ(action("k"), before);
  EXPECT_EQ(sql("SELECT count(withheld_until) FROM outbox_private.queue"), "0");
  EXPECT_EQ(review("POST /v1/pause", R"({"destination": "email"})").status, 200);
  EXPECT_TRUE(is_problem(review("POST /v1/resume", R"({"destination": "email"})"), 403, "42501"));
}

}  // namespace
}  // namespace outbox::test
