// What the reports tell a reviewer about actions, runs and names.
#include "store/reports.h"

#include "fixture.h"

namespace outbox::test {
namespace {

class Reports : public SqlTest {
 protected:
  // Every key that matches, fetched one a page.
  std::string keys(const std::string& filter) {
    std::string all;
    for (store::OptionalText cursor;;) {
      const Json page = store::list(rita, Json::parse(filter), 1, cursor);
      for (const Json& action : page["actions"].items()) all += action["key"].text();
      if (page["next"].is_null()) return all;
      cursor = page["next"].text();
    }
  }
  std::string found(const std::string& q) { return keys(Json::object({{"words", q}}).dump()); }
  Json row(const std::string& key) { return store::inspect(rita, key)["action"]; }
  // The values that a JSON path picks from the answer of a call.
  std::string pick(const std::string& call, const std::string& path) {
    return rita.text("SELECT jsonb_path_query_array(outbox." + call + ", $1)", {path});
  }
  void guard(const std::string& destination, const std::string& guards) {
    owner.query("UPDATE outbox_private.destination SET guards = $2 WHERE name = $1", {destination, guards});
  }
};

TEST_F(Reports, ARowHasItsTitleWhateverThePayloadsSize) {
  alice.script(R"(SELECT outbox.enqueue('m', 'email', jsonb_build_object(
    'to', '["a@example.com", "b@example.com"]'::jsonb, 'subject', 'Minutes', 'text', repeat('x', 1200000))))");
  EXPECT_EQ(row("m")["summary"], "a@example.com +1: Minutes");
  EXPECT_EQ(row("m")["recipients"], Json::parse(R"({"count": 2, "first": "a@example.com"})"));
  rita.script(R"(UPDATE outbox.actions SET payload = payload || '{"subject": "Agenda"}')");
  EXPECT_EQ(row("m")["title"], "Agenda");
  rita.script("SELECT outbox.cancel('m'); SELECT outbox.erase('m')");
  EXPECT_EQ(owner.text("SELECT count(large_title) FROM outbox_private.revision"), "0");

  enqueue("p", R"({"content": "Long", "status": "publish", "title": "Spring\n news"})");
  EXPECT_EQ(row("p")["summary"], "Spring news");
  enqueue("s", R"({"id": 7, "status": "paid"})");
  EXPECT_EQ(row("s")["summary"], R"({"id": 7, "status": "paid"})");
  EXPECT_EQ(row("s")["title"], "7 · paid");
  enqueue("c", R"({"amount": 125000, "currency": "usd", "customer": "cus_1"})");
  EXPECT_EQ(row("c")["amount"], "$1,250.00");
  EXPECT_EQ(row("c")["title"], "cus_1");
  enqueue("u", R"({"amount": 5, "currency": "btc"})");
  EXPECT_TRUE(row("u")["amount"].is_null());
}

TEST_F(Reports, SearchFindsWhatARowShowsInAnyOrder) {
  enqueue("c", R"({"amount": 125000, "currency": "usd", "note": "spring invoice"})",
          ", run => 'Nightly-7', reason => 'overdue'");
  bob.script(R"(SELECT outbox.enqueue('m', 'email', '{"to": "kim@example.com", "subject": "Spring offer",
                                                     "text": "Dear all"}'))");
  for (const char* q : {"$1,250.00", "invoice SPRING", "nightly-7", "alice overdue", "posts 1,250"})
    EXPECT_EQ(found(q), "c") << q;
  EXPECT_EQ(found("spring"), "mc");
  EXPECT_EQ(found("dear bob"), "m");
  EXPECT_EQ(found("\"invoice spring\""), "");
  EXPECT_EQ(found("spring $9.00"), "");
  // `q` is one text, and finds no more than the key, the reason and the payload.
  EXPECT_EQ(keys(R"({"q": "spring offer"})"), "m");
  for (const char* q : {"offer spring", "alice", "nightly", "$1,250.00"}) {
    EXPECT_EQ(keys(Json::object({{"q", q}}).dump()), "") << q;
  }
  EXPECT_EQ(pick(R"(log('{"q": "kim@"}'))", "$.events[*].key"), "[]");
  EXPECT_EQ(keys(R"({"run_contains": "GHTLY"})"), "c");
  EXPECT_EQ(keys(R"({"run": "nightly-7"})"), "");

  EXPECT_EQ(pick(R"(log('{"words": "offer KIM@ queued"}'))", "$.events[*].summary"),
            R"(["kim@example.com: Spring offer"])");
  EXPECT_EQ(pick(R"(log('{"words": "$1,250.00"}'))", "$.events[*].key"), R"(["c"])");
  EXPECT_EQ(pick(R"(log('{"actor_contains": "LIC", "run_contains": "night"}'))", "$.events[*].key"),
            R"(["c"])");
}

TEST_F(Reports, TheLogTellsAnAgentNothingOfAnActionThatItRepeated) {
  enqueue("k", R"({"title": "secret"})");
  bob.script("SELECT outbox.enqueue('k', 'posts', '{}')");
  const Json events = store::log(bob, Json::object(), 50)["events"];
  ASSERT_EQ(events.items().size(), 1U);
  EXPECT_TRUE(events.items()[0]["summary"].is_null());
  EXPECT_EQ(store::log(bob, Json::object({{"words", "secret"}}), 50)["events"], Json::array());
}

TEST_F(Reports, FinishedActionsComeInTheOrderOfFinishing) {
  for (const char* key : {"a", "b", "c", "d", "e", "f"}) enqueue(key);
  force("c", "sent");
  force("a", "failed");
  force("e", "expired");
  owner.transaction([&] {  // at one instant
    force("b", "sent");
    force("d", "cancelled");
  });
  EXPECT_EQ(keys(R"({"order": "finished"})"), "dbeac");
  EXPECT_EQ(keys(R"({"order": "finished", "words": "alice"})"), "dbeac");
  EXPECT_EQ(keys(R"({"order": "finished", "state": "sent"})"), "bc");
  EXPECT_THAT(verdict(rita, R"(SELECT outbox.list('{"order": "finished", "state": "held"}'))"),
              StartsWith("OB001 filter.order"));
}

TEST_F(Reports, APageOfFinishedActionsReadsOnlyItsOwnRows) {
  owner.script(R"(
    INSERT INTO outbox_private.archive (id, key, destination, agent, release_at, revision, generation, attempts,
                                        is_notification, has_parents, flags, state, settled_by, finished_at)
    SELECT n, n, 'posts', 'alice', now(), 1, 1, 0, false, false, '[]', 'sent', 'reply', now() - n * interval '1 s'
    FROM generate_series(1, 5000) n)");
  const std::string rows_read =
      "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'archive'";
  owner.transaction([&] {
    const int before = std::stoi(owner.text(rows_read));
    EXPECT_EQ(owner.text(R"(SELECT (outbox_private.find('{"order": "finished"}', 2, (
                              outbox_private.find('{"order": "finished"}', 2, NULL)).next)).ids)"),
              "{3,4}");
    EXPECT_LT(std::stoi(owner.text(rows_read)) - before, 50);
  });
}

TEST_F(Reports, CountsWhatAResumeWouldRelease) {
  enqueue("later");
  alice.script(
      R"(SELECT outbox.enqueue('due', 'items', '{"item": {"id": 1}}'), outbox.enqueue('c', 'charges', '{}'))");
  bob.script(R"(SELECT outbox.enqueue('twice-paused', 'items', '{"item": {"id": 2}}'))");
  rita.script("SELECT outbox.pause(agent => 'bob')");
  Json filter = Json::object({{"pause", rita.json("SELECT outbox.pause()")["pause"]}});
  EXPECT_EQ(keys(filter.dump()), "duelater");
  EXPECT_EQ(keys(filter.set("due", true).dump()), "due");
  EXPECT_EQ(keys(R"({"pause": "none"})"), "");
}

TEST_F(Reports, StatusNamesAnAgentBehindAnothersManyActions) {
  bob.script("SELECT outbox.enqueue('b', 'posts', '{}')");
  alice.script("SELECT count(outbox.enqueue('k' || n, 'posts', '{}')) FROM generate_series(1, 1100) n");
  EXPECT_EQ(store::status(rita)["agents"], Json::array({"alice", "bob"}));
  owner.script("SELECT outbox_private.read_batch(false)");
  EXPECT_EQ(store::status(rita)["agents"], Json::array({"alice", "bob"}));
}

TEST_F(Reports, SuggestsAndSearchesRunsAndActors) {
  enqueue("a", "{}", ", run => 'night'");
  enqueue("b", "{}", ", run => 'Nightly digest'");
  owner.script("SELECT outbox_private.read_batch(false)");
  enqueue("c", "{}", ", run => 'noon'");
  rita.script("SELECT outbox.cancel('a')");
  EXPECT_EQ(pick("names('run', 'night')", "$.names[*]"), R"(["night", "Nightly digest"])");
  EXPECT_EQ(pick("names('run')", "$.names[*]"), R"(["noon", "Nightly digest", "night"])");
  EXPECT_EQ(pick("names('actor', 'I')", "$.names[*]"), R"(["alice", "rita"])");
  EXPECT_EQ(pick("runs(q => 'DIGEST night')", "$.runs[*].run"), R"(["Nightly digest"])");
  const std::string next = rita.json("SELECT outbox.runs(page_size => 1, q => 'night')")["next"].text();
  EXPECT_EQ(pick("runs(cursor => '" + next + "', q => 'night')", "$.runs[*].run"), R"(["night"])");
  EXPECT_THAT(verdict(rita, "SELECT outbox.names('key')"), StartsWith("OB001 of must be run or actor"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.names('run')"), StartsWith("42501"));
}

TEST_F(Reports, TellsARunThatResumedFromOneThatDidNothing) {
  enqueue("a", "{}", ", run => 'killed'");
  alice.script("SELECT outbox.extend_step('s', outbox.begin_step('s', 'killed') ->> 'token', '0')");
  enqueue("a", "{}", ", run => 'went on'");
  enqueue("b", "{}", ", run => 'went on'");
  enqueue("a", "{}", ", run => 'idle'");
  alice.script("SELECT outbox.begin_step('s', 'took over')");
  EXPECT_EQ(pick("runs()", "$.runs[*] ? (@.resumed == true).run"), R"(["took over", "went on"])");
  EXPECT_EQ(pick("runs()", "$.runs[*] ? (@.duplicate == true).run"), R"(["idle", "went on"])");
}

TEST_F(Reports, InspectNamesLookalikesChildrenAndOutsideRecipients) {
  guard("posts", R"({"lookalike": {"window_ms": 3600000}})");
  enqueue("original");
  enqueue("copy");
  enqueue("child", "[1]", ", after_keys => '{original}'");
  bob.script("SELECT outbox.enqueue('bobs', 'posts', '{}', after_keys => '{original}')");
  EXPECT_EQ(pick("inspect('original')", "$.lookalikes.actions[*].key"), R"(["copy", "bobs"])");
  EXPECT_EQ(pick("inspect('original')", "$.children.actions[*].key"), R"(["child", "bobs"])");
  const Json own = store::inspect(alice, "original");
  EXPECT_EQ(own["lookalikes"]["actions"].items().size() + own["children"]["actions"].items().size(), 2U);
  rita.script("SELECT outbox.edit('copy', '[2]'), outbox.cancel('child')");
  EXPECT_EQ(pick("inspect('original')", "$.*.actions[*].key"), R"(["bobs", "bobs"])");

  guard("email", R"({"recipients": {"approve_unless": {"example.com": ["*"]}, "upper": "", "lower": ""}})");
  alice.script(R"(SELECT outbox.enqueue('m', 'email', '{"to": ["in@example.com", "a@x.example"],
                                                       "cc": ["b@x.example", "c@x.example"], "text": "x"}'))");
  EXPECT_THAT(pick("inspect('m')", "$.action.flags[*].message"),
              HasSubstr("a@x.example (to) and 2 more, who are"));
  EXPECT_EQ(pick("inspect('m')", "$.outside_recipients[*].address"),
            R"(["a@x.example", "b@x.example", "c@x.example"])");
}

TEST_F(Reports, InspectSaysWhoElseIsEditing) {
  enqueue("k");
  alice.script("SELECT outbox.enqueue('c', 'charges', '{}')");
  const Json before = row("c");
  owner.script("SELECT outbox.hold('k', editing => true), outbox.hold('c', editing => true)");
  rita.script("SELECT outbox.hold('k', editing => true)");
  EXPECT_EQ(pick("inspect('k')", "$.editors[*].by"), R"(["owner"])");
  EXPECT_EQ(pick("inspect('c')", "$.editors[*].by"), R"(["owner"])");
  EXPECT_EQ(row("c"), before);
  owner.script("SELECT outbox.edit('k', '[1]')");
  EXPECT_EQ(pick("inspect('k')", "$.editors[*]"), "[]");
  owner.script("UPDATE outbox_private.editor SET at = at - interval '2 minutes'");
  EXPECT_EQ(pick("inspect('c')", "$.editors[*]"), "[]");
  rita.script("SELECT outbox.hold('k', editing => true)");
  EXPECT_EQ(owner.text("SELECT count(*) FROM outbox_private.editor"), "1");
}

TEST_F(Reports, ListsEveryTypeOfEventThatTheSqlWrites) {
  EXPECT_EQ(owner.text(R"re(
    SELECT string_agg(DISTINCT type, ' ') FROM (
      SELECT event FROM outbox_private.transition
      UNION ALL
      SELECT coalesce(m[1], m[2], m[3]) FROM pg_proc, regexp_matches(prosrc,
        'log_event[(]\w+, ''(\w+)''|log_step[(][^,]+, [^,]+, ''(\w+[a-z])''|'
        'INTO outbox_private[.]event [(]type[^)]+[)]\s+(?:VALUES [(]|SELECT )''(\w+)''', 'g') m
      WHERE pronamespace::regnamespace::text LIKE 'outbox%') written (type)
    WHERE type <> ALL (outbox.event_types()))re"),
            "");
}

}  // namespace
}  // namespace outbox::test
