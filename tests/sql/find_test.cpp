#include "fixture.h"
#include "store/bulk.h"
#include "store/replace.h"
#include "store/reports.h"

namespace outbox::test {
namespace {

class Finding : public SqlTest {
 protected:
  // Every key that matches, fetched one a page.
  static std::string keys(Connection& login, const std::string& filter) {
    std::string all;
    for (store::OptionalText cursor;;) {
      const Json page = store::list(login, Json::parse(filter), 1, cursor);
      for (const Json& action : page["actions"].items()) all += action["key"].text();
      if (page["next"].is_null()) return all;
      cursor = page["next"].text();
    }
  }
};

TEST_F(Finding, FiltersAndOrdersAcrossPages) {
  enqueue("a", "{}", ", not_before => '2999-01-01', run => 'r'");
  enqueue("b", R"({"title": "100% Kim's"})");
  enqueue("c", "{}", ", reason => 'for KIM'");
  enqueue("d", "{}", ", not_before => '2999-01-01'");
  bob.script("SELECT outbox.enqueue('e', 'charges', '{}')");
  force("b", "sent");
  force("c", "failed");
  EXPECT_EQ(keys(rita, "{}"), "edcba");
  EXPECT_EQ(keys(rita, R"({"agent": "alice"})"), "dcba");
  EXPECT_EQ(keys(rita, R"({"destination": "posts", "state": ["sent", "held"]})"), "dba");
  EXPECT_EQ(keys(rita, R"({"run": "r"})"), "a");
  EXPECT_EQ(keys(rita, R"({"attention": true})"), "ec");
  EXPECT_EQ(keys(rita, R"({"attention": false, "order": "release"})"), "da");
  EXPECT_EQ(keys(rita, R"({"q": "kim"})"), "cb");
  EXPECT_EQ(keys(rita, R"({"q": "% kim'"})"), "b");
  EXPECT_EQ(keys(bob, "{}"), "e");
  EXPECT_EQ(keys(bob, R"({"agent": "alice"})"), "");
  EXPECT_EQ(store::status(rita)["attention"], 2);
}

TEST_F(Finding, SearchSaysWhereItStoppedAndGoesOn) {
  enqueue("needle");
  alice.script("SELECT count(outbox.enqueue('k' || n, 'posts', '{}')) FROM generate_series(1, 2100) n");
  const Json filter = Json::object({{"q", "needle"}});
  EXPECT_FALSE(store::list(rita, filter, 50)["searched_to"].is_null());
  EXPECT_EQ(rita.json("SELECT outbox.count($1::jsonb)", {filter.dump()})["exact"], false);
  EXPECT_EQ(store::select_actions(rita, filter)["count"], 1);
}

TEST_F(Finding, ChartAndLogCountEachEventOnceThoughItCommitsLate) {
  enqueue("k");
  bob.script("BEGIN; SELECT outbox.enqueue('k', 'posts', '{}')");
  enqueue("k");
  const Json filter = Json::object({{"type", "skipped"}, {"since", "2001-01-01T00:00Z"}});
  owner.script("SELECT outbox_private.read_batch(false)");
  bob.script("COMMIT");
  EXPECT_EQ(store::activity(rita, 1h, 1)["buckets"].items().at(0)["skipped"], 2);
  EXPECT_EQ(store::log(rita, filter, 50)["events"].items().size(), 2U);
  owner.script("SELECT outbox_private.read_batch(false)");
  EXPECT_EQ(owner.text("SELECT sum(skipped) FROM outbox_private.event_count"), "2");
  EXPECT_EQ(owner.text("SELECT totals ->> 'skipped' FROM outbox_private.progress"), "2");
  enqueue("k");
  EXPECT_EQ(store::activity(rita, 1h, 1)["buckets"].items().at(0)["skipped"], 3);
  EXPECT_EQ(store::log(rita, filter, 50)["events"].items().size(), 3U);
  EXPECT_EQ(store::log(bob, Json::object({{"key", "k"}}), 50)["events"].items().size(), 1U);
}

TEST_F(Finding, BulkActsOnTheRevisionsThatWereCounted) {
  enqueue("a", R"({"Mon": ["Mon Mon", 1.50]})");
  enqueue("b", R"({"day": "Mon"})");
  const Json selection = store::select_actions(rita, store::filter_for_verb(rita, Json::object(), "replace"));
  rita.script(R"(SELECT outbox.edit('b', '["Mon"]'))");
  const Json outcome = store::apply_to_each(selection["actions"], [&](const auto& key, auto revision) {
    return store::replace_text(rita, key, "Mon", "Monday", revision);
  });
  EXPECT_EQ(outcome["results"].items().at(0)["code"], "OB004");
  EXPECT_EQ(store::inspect(rita, "a")["action"]["payload"],
            Json::parse(R"({"Mon": ["Monday Monday", 1.50]})"));
  for (const char* call : {"cancel('b', NULL, 1)", "hold('b', NULL, 1)"})
    EXPECT_THAT(verdict(rita, std::string("SELECT outbox.") + call), StartsWith("OB004"));
}

TEST_F(Finding, NothingThatWasErasedRemainsAndTheKeyStaysSpent) {
  enqueue("k", R"(["private"])", ", reason => 'private'");
  EXPECT_THAT(verdict(rita, "SELECT outbox.erase('k')"), StartsWith("OB003"));
  rita.script("SELECT outbox.cancel('k', 'private'); SELECT outbox.erase('k'); SELECT outbox.erase('k')");
  EXPECT_THAT(store::inspect(rita, "k").dump(), testing::Not(HasSubstr("private")));
  EXPECT_THAT(enqueue("k")["message"].text(),
              testing::AllOf(HasSubstr("no longer kept"), HasSubstr("cancelled")));
  EXPECT_THAT(verdict(rita, "SELECT outbox.requeue('k')"), StartsWith("OB003"));
}

}  // namespace
}  // namespace outbox::test
