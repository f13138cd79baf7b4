// A verb over HTTP acts only on what its caller saw.
#include "fixture.h"

namespace outbox::test {
namespace {

class SeenOverHttp : public WebFixture {
 protected:
  Json bulk(const Json& request) const { return review("POST /v1/bulk", request.dump()).json(); }
};

TEST_F(SeenOverHttp, AnEtagComesAsAMemberOrAsIfMatch) {
  const std::string seen = post("k").json()["etag"].string();
  EXPECT_EQ(review("POST /v1/actions/k/hold", R"({"for": "2h", "editing": true})").json()["etag"], seen);
  const std::string current = review("POST /v1/actions/k/hold").json()["etag"].string();
  const auto approve = [&](const std::string& header, const std::string& body = "") {
    return web.call(web.reviewer, "POST /v1/actions/k/approve", body, {"If-Match: " + header});
  };
  const std::string member = Json::object({{"etag", seen}}).dump();
  EXPECT_TRUE(is_problem(review("POST /v1/actions/k/approve", member), 409, "OB004"));
  EXPECT_TRUE(is_problem(approve('"' + seen + '"'), 409, "OB004"));
  EXPECT_TRUE(is_problem(approve(seen), 409, "OB004"));
  EXPECT_TRUE(is_problem(approve(current, member), 400, "OB001"));
  EXPECT_TRUE(is_problem(approve("W/\"" + current + '"'), 400, "OB001"));
  EXPECT_TRUE(
      is_problem(web.call(web.reviewer, "PATCH /v1/actions/k", R"({"payload": [1]})", {"If-Match: " + seen}),
                 409, "OB004"));
  EXPECT_EQ(approve('"' + current + '"').json()["state"], "held");
}

TEST_F(SeenOverHttp, ResumeTakesAPausesId) {
  review("POST /v1/pause", R"({"agent": "robot"})");
  const std::string own = Json::object({{"pause", review("POST /v1/pause").json()["pause"]}}).dump();
  EXPECT_EQ(review("POST /v1/resume", own).json()["paused"].items().size(), 1U);
  EXPECT_TRUE(is_problem(review("POST /v1/resume", own), 409, "OB004"));
}

TEST_F(SeenOverHttp, ABulkApprovalLeavesOutWhatWasHeldSinceTheCount) {
  post("a", "[1]");
  post("b", "[2]");
  const Json counted = bulk(Json::parse(R"({"verb": "approve", "filter": {}, "dry_run": true})"));
  review("POST /v1/actions/a/hold");
  EXPECT_EQ(bulk(Json::object({{"verb", "approve"}, {"actions", counted["actions"]}}))["done"], 1);
  EXPECT_EQ(action("a")["state"], "needs_approval");
}

TEST_F(SeenOverHttp, ABulkStopBeginsWithWhatIsDueFirst) {
  post("late", "[1]");
  post("due", "[2]");
  review("POST /v1/actions/due/approve");
  const Json begun =
      bulk(Json::parse(R"({"verb": "cancel", "actions": [{"key": "late"}, {"key": "due"}], "begin": true})"));
  EXPECT_EQ(begun["actions"].items().at(0)["key"], "due");
  EXPECT_THAT(review("GET /v1/actions/due").json()["warnings"].dump(), HasSubstr("bulk"));
  EXPECT_EQ(action("due")["state"], "held");
}

TEST_F(SeenOverHttp, AReplaceShowsItsChangesAndCanSpareAddresses) {
  post("mail", R"({"to": "ann.jones@example.com", "text": "Dear jon, and jon"})", "email");
  post("other", R"({"jon": "is only a name here"})");
  Json request = Json::parse(R"({"verb": "replace", "filter": {}, "dry_run": true,
                                 "arguments": {"old": "jon", "new": "john", "addresses": false}})");
  const Json preview = bulk(request);
  ASSERT_EQ(preview["count"], 1);
  EXPECT_EQ(preview["actions"].items()[0]["changes"], Json::parse(R"([
    {"field": "to", "address": true, "before": "ann.jones@example.com", "after": "ann.johnes@example.com"},
    {"field": "text", "address": false, "before": "Dear jon, and jon", "after": "Dear john, and jon"},
    {"field": "text", "address": false, "before": "Dear jon, and jon", "after": "Dear jon, and john"}])"));
  request.erase("filter");
  EXPECT_EQ(bulk(request.set("actions", preview["actions"]).set("dry_run", false))["done"], 1);
  EXPECT_EQ(action("mail")["payload"],
            Json::parse(R"({"to": "ann.jones@example.com", "text": "Dear john, and john"})"));
}

}  // namespace
}  // namespace outbox::test
