#include <set>

#include "core/text.h"
#include "fixture.h"
#include "web/routes.h"

namespace outbox::test {
namespace {

using Api = WebFixture;

TEST_F(Api, QueuesOnceAndNamesTheTokensOwner) {
  const WebReply first = post("k", R"({"a": 1})");
  EXPECT_EQ(first.status, 201);
  EXPECT_EQ(first.json()["outcome"], "queued");
  const WebReply again = post("k", R"({"a": 2})");
  EXPECT_EQ(again.status, 200);
  EXPECT_EQ(again.json()["outcome"], "duplicate");
  EXPECT_EQ(again.json()["differs"], true);
  EXPECT_EQ(review("DELETE /v1/actions/k", R"({"note": "no"})").json()["state"], "cancelled");
  EXPECT_EQ(
      sql("SELECT string_agg(type || ':' || actor, ' ' ORDER BY id) FROM outbox.events WHERE key = 'k'"),
      "queued:robot skipped:robot cancelled:rhea");
}

TEST_F(Api, NumbersKeepTheirDigits) {
  post("k", R"({"a": 0.10, "b": 123456789012345678901234567890})");
  EXPECT_THAT(review("GET /v1/actions/k").body,
              HasSubstr(R"({"a":0.10,"b":123456789012345678901234567890})"));
}

TEST_F(Api, AnyKeyFitsInAPath) {
  for (const auto& [key, path] : web::Pairs{{"a/approve", "a%2Fapprove"},
                                            {"100%2F", "100%252F"},
                                            {"a+b c?#", "a+b%20c%3f%23"},
                                            {"é", "%C3%A9"},
                                            {"..", "%20.."}}) {
    post(key);
    EXPECT_EQ(review("GET /v1/actions/" + path).json()["key"], key);
    EXPECT_EQ(review("POST /v1/actions/" + path + "/hold").json()["state"], "needs_approval");
  }
  for (const std::string path : {"a%", "a%2", "%zz", "%-1", "a%00b", "%FF"}) {
    EXPECT_TRUE(is_problem(review("GET /v1/actions/" + path), 400, "OB001", "the URL")) << path;
  }
}

TEST_F(Api, EachVerbActsOnlyOnTheRevisionThatWasSeen) {
  post("k");
  EXPECT_EQ(review("PATCH /v1/actions/k", R"({"payload": {"a": 1}, "revision": 1})").json()["revision"], 2);
  const auto leads_to = [&](const std::string& request, const std::string& more, const std::string& state) {
    EXPECT_TRUE(is_problem(review(request, R"({"revision": 1)" + more + "}"), 409, "OB004")) << request;
    EXPECT_EQ(review(request, R"({"revision": 2)" + more + "}").json()["state"], state) << request;
  };
  EXPECT_TRUE(is_problem(review("PATCH /v1/actions/k", R"({"payload": {}, "revision": 1})"), 409, "OB004"));
  leads_to("POST /v1/actions/k/hold", R"(, "for": "3h")", "held");
  EXPECT_EQ(sql("SELECT release_at > now() + interval '2h' FROM outbox.actions"), "t");
  leads_to("POST /v1/actions/k/hold", "", "needs_approval");
  leads_to("POST /v1/actions/k/approve", "", "held");
  leads_to("DELETE /v1/actions/k", "", "cancelled");
  leads_to("POST /v1/actions/k/uncancel", "", "held");
  leads_to("DELETE /v1/actions/k", "", "cancelled");
  EXPECT_TRUE(is_problem(review("POST /v1/actions/k/approve"), 409, "OB003"));
  leads_to("POST /v1/actions/k/requeue", "", "held");
  sql("UPDATE forced_action SET state = 'sending', armed_at = now(), attempts = 1");
  sql("UPDATE forced_action SET state = 'in_doubt', doubt_since = now()");
  leads_to("POST /v1/actions/k/resolve", R"(, "verdict": "sent")", "sent");
  leads_to("POST /v1/actions/k/erase", "", "sent");
  EXPECT_EQ(review("GET /v1/actions/k").json()["payload"], Json());
}

TEST_F(Api, RefusesBadInputByName) {
  post("k");
  for (const auto& [request, body, words] : std::vector<std::array<std::string, 3>>{
           {"POST /v1/actions", R"({"paylaod": 1})", "did you mean payload?"},
           {"POST /v1/actions", "[1]", "JSON object"},
           {"POST /v1/actions", "{\n,", "line 2"},
           {"POST /v1/pause", R"({"destinaton": "posts"})", "destinaton"},
           {"POST /v1/pause?destination=posts", "", "unknown parameter \"destination\""},
           {"POST /v1/actions/k/approve", R"({"revision": "1"})", "revision must be"},
           {"POST /v1/actions/k/approve", R"({"revision": 1e99})", "revision must be"},
           {"POST /v1/actions/k/hold", R"({"for": "soon"})", "for: "},
           {"POST /v1/actions/k/hold", R"({"until": "2040-01-01 10:00"})", "until"},
           {"PATCH /v1/actions/k", "{}", "payload is missing"},
           {"GET /v1/actions?stat=held", "", "did you mean state?"},
           {"GET /v1/actions?state=held&state=sent", "", "twice"},
           {"GET /v1/actions?state=hold", "", "hold"},
           {"GET /v1/actions?limit=1001", "", "limit"},
           {"GET /v1/actions?attention=1", "", "attention"},
           {"GET /v1/actions?cursor=x", "", "cursor"},
           {"GET /v1/events.csv?since=x", "", "since"},
           {"POST /v1/bulk", R"({"verb": "cancel"})", "filter or actions"},
           {"POST /v1/bulk", R"({"verb": "approve", "filter": {"run": null}})", "filter.run is empty"},
           {"POST /v1/bulk", R"({"verb": "approve", "filter": {"q": ""}})", "filter.q is empty"},
           {"POST /v1/bulk", R"({"verb": "approve", "filter": {"state": []}})", "filter.state is empty"},
           {"POST /v1/bulk", R"({"verb": "cancle", "filter": {}})", "did you mean cancel?"},
           {"POST /v1/bulk", R"({"verb": "cancel", "filter": {"rn": "x"}})", "rn"},
           {"POST /v1/bulk", R"({"verb": "cancel", "filter": {}, "dry_run": "yes"})", "dry_run"},
           {"POST /v1/bulk", R"({"verb": "cancel", "actions": [{"key": "k", "rev": 2}]})", "rev"}}) {
    EXPECT_TRUE(is_problem(review(request, body), 400, "OB001", words)) << request << body;
  }
  EXPECT_EQ(action("k")["state"], "held");
  EXPECT_EQ(review("GET /v1/status").json()["paused"], Json::array());
  EXPECT_TRUE(is_problem(post("j", "{}", "nowhere"), 404, "OB002", "nowhere"));
  EXPECT_TRUE(is_problem(post("k", R"({"to": "a@example.com", "subject": "s", "text": "t"})", "email"), 409,
                         "OB005"));
  EXPECT_TRUE(is_problem(review("GET /v1/nothing"), 404, "OB002"));
  EXPECT_EQ(review("PUT /v1/actions").header("allow"), "POST, GET");
}

TEST_F(Api, AnAgentHasOnlyItsOwnActionsAndNoReviewersVerb) {
  post("own");
  enqueue("other", "posts");
  EXPECT_EQ(web.call(web.agent, "GET /v1/actions").json()["actions"].items().size(), 1U);
  EXPECT_TRUE(is_problem(web.call(web.agent, "GET /v1/actions/other"), 404, "OB002"));
  EXPECT_TRUE(is_problem(web.call(web.agent, "POST /v1/actions/own/approve"), 403, "42501"));
  EXPECT_TRUE(is_problem(web.call(web.agent, "POST /v1/pause"), 403, "42501"));
  EXPECT_EQ(web.call(web.agent, "POST /v1/bulk", R"({"verb": "approve", "filter": {}})").json()["done"], 0);
  EXPECT_EQ(web.call(web.agent, "DELETE /v1/actions/own").json()["state"], "cancelled");
}

TEST_F(Api, PagesAndFilters) {
  for (const char* key : {"a 1", "a 2", "a 3", "b"}) post(key);
  review("POST /v1/actions/b/hold");
  const Json first = review("GET /v1/actions?q=a+&state=held,sent&limit=2&run=").json();
  const Json rest = review("GET /v1/actions?q=a+&state=held&limit=2&cursor=" + first["next"].text()).json();
  EXPECT_EQ(first["actions"].items().at(0)["key"], "a 3");
  EXPECT_EQ(rest["actions"].items().at(0)["key"], "a 1");
  EXPECT_EQ(rest["next"], Json());
  EXPECT_EQ(review("GET /v1/actions?attention=true").json()["actions"].items().size(), 1U);
  EXPECT_EQ(review("GET /v1/events?type=held,edited").json()["events"].items().at(0)["key"], "b");
  EXPECT_EQ(review("GET /v1/activity?since=2h&buckets=4").json()["buckets"].items().size(), 4U);
  EXPECT_THAT(review("GET /v1/destinations").json()["destinations"].items().at(0)["shape"].dump(),
              HasSubstr("subject"));
  EXPECT_EQ(review("POST /v1/pause", R"({"destination": "posts"})").json()["paused"].items().size(), 1U);
  EXPECT_EQ(review("POST /v1/resume").json()["paused"], Json::array());
}

TEST_F(Api, BulkCountsFirstAndReportsOnEach) {
  post("a", R"({"t": "Teh end"})");
  post("b", R"({"t": "Teh start"})");
  const Json counted = review("POST /v1/bulk", R"({"verb": "cancel", "filter": {}, "dry_run": true})").json();
  EXPECT_EQ(counted["count"], 2);
  review("PATCH /v1/actions/a", R"({"payload": {"t": "Teh middle"}})");
  const Json report =
      review("POST /v1/bulk", R"({"verb": "cancel", "actions": )" + counted["actions"].dump() + "}").json();
  EXPECT_EQ(report["done"], 1);
  EXPECT_EQ(report["results"].items().at(1)["code"], "OB004");
  review("POST /v1/bulk", R"({"verb": "replace", "arguments": {"old": "Teh", "new": "The"}, "filter": {}})");
  EXPECT_EQ(action("a")["payload"]["t"], "The middle");
  EXPECT_EQ(action("b")["state"], "cancelled");
}

TEST_F(Api, ExportsTheWholeLog) {
  sql("SELECT count(outbox.enqueue('k' || n, 'posts', '{}')) FROM generate_series(1, 2100) n");
  const WebReply reply = review("GET /v1/events.csv?type=queued");
  const auto lines = split(trim(reply.body), '\n');
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), 2101U);
  EXPECT_THAT(std::string(lines.back()), HasSubstr(R"("k1","queued","owner")"));
}

TEST_F(Api, MetricsNeedAReviewerUnlessOnlyThisMachineReachesThem) {
  EXPECT_THAT(web.call("", "GET /metrics").body, HasSubstr("# TYPE outbox_"));
  EXPECT_EQ(web.call("", "GET /healthz").json()["status"], "ok");
  const Web proxied(database(), {"--public-url", "https://outbox.example.com"});
  EXPECT_EQ(proxied.call("", "GET /metrics").status, 401);
  EXPECT_EQ(proxied.call(web.agent, "GET /metrics").status, 403);
  EXPECT_EQ(proxied.call(web.reviewer, "GET /metrics").status, 200);
}

// One line for each thing that a caller can name.
std::set<std::string> documented_in(const Json& document) {
  std::set<std::string> facts;
  for (const auto& [path, methods] : document["paths"].members()) {
    for (const auto& [method, operation] : methods.members()) {
      const std::string route = method + " " + path;
      facts.insert(route + (operation["security"].is_null() ? " with a token" : ""));
      for (const Json& parameter : operation["parameters"].items()) {
        facts.insert(route + " " + parameter["in"].text() + " " + parameter["name"].text());
      }
      const Json& body = operation["requestBody"]["content"]["application/json"]["schema"];
      for (const auto& member : body["properties"].members()) facts.insert(route + " body " + member.first);
    }
  }
  return facts;
}

TEST_F(Api, OpenApiDescribesExactlyTheRoutes) {
  std::set<std::string> facts;
  for (const web::Route& each : web::routes()) {
    const std::string route = ascii_lower(each.method) + " " + std::string(each.path);
    const bool guarded = each.access == web::Access::token || each.access == web::Access::metrics;
    facts.insert(route + (guarded ? " with a token" : ""));
    for (const std::string_view part : split(each.path, '/')) {
      if (part.starts_with('{'))
        facts.insert(route + " path " + std::string(part.substr(1, part.size() - 2)));
    }
    for (const std::string& name : each.query) facts.insert(route + " query " + name);
    for (const std::string& name : each.members) facts.insert(route + " body " + name);
  }
  EXPECT_THAT(documented_in(web.call("", "GET /openapi.json").json()), testing::ContainerEq(facts));
}

TEST_F(Api, OpenApiDescribesTheVerbsFromTheirList) {
  const Json document = web.call("", "GET /openapi.json").json();
  const Json& resolve = document["paths"]["/v1/actions/{key}/resolve"]["post"];
  const Json& body = resolve["requestBody"]["content"]["application/json"]["schema"];
  EXPECT_EQ(body["required"].dump(), R"(["verdict"])");
  EXPECT_EQ(body["properties"]["verdict"]["enum"], Json::parse(R"(["sent", "not_sent"])"));
  EXPECT_EQ(resolve["responses"]["default"]["$ref"], "#/components/responses/Problem");
  EXPECT_THAT(
      document["components"]["schemas"]["BulkVerb"]["enum"].items(),
      testing::AllOf(testing::Contains(Json("replace")), testing::Not(testing::Contains(Json("edit")))));
}

TEST_F(Api, EveryGuardedRouteRefusesAMissingOrWrongTokenAndNoGetChangesAnything) {
  post("0");
  const std::string everything =
      "SELECT (SELECT jsonb_agg(a) FROM outbox.actions a) || (SELECT jsonb_agg(e ORDER BY id) FROM "
      "outbox.events e)";
  const std::string before = sql(everything);
  for (const web::Route& route : web::routes()) {
    const std::string path = replace_all(replace_all(route.path, "{key}", "0"), "{index}", "0");
    EXPECT_LT(review("GET " + path + (path.ends_with("/wait") ? "?timeout=0s" : "")).status, 500) << path;
    if (route.access != web::Access::token) continue;
    const std::string request = std::string(route.method) + " " + path;
    EXPECT_TRUE(is_problem(web.call("", request), 401, "28000")) << request;
    EXPECT_TRUE(is_problem(web.call("obt_\xff", request), 401, "28000")) << request;
  }
  EXPECT_EQ(sql(everything), before);
}

}  // namespace
}  // namespace outbox::test
