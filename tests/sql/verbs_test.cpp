#include <map>

#include "fixture.h"

namespace outbox::test {
namespace {

using Verbs = SqlTest;

TEST_F(Verbs, EachWorksInItsStatesAndNoOther) {
  using Moves = std::map<std::string, std::string>;
  const std::map<std::string, Moves> verbs{
      {"cancel($1)",
       {{"held", "cancelled"},
        {"needs_approval", "cancelled"},
        {"retrying", "cancelled"},
        {"failed", "cancelled"},
        {"cancelled", "cancelled"}}},
      {"edit($1, '[1]')",
       {{"held", "held"},
        {"needs_approval", "needs_approval"},
        {"retrying", "retrying"},
        {"failed", "failed"},
        {"cancelled", "cancelled"},
        {"expired", "expired"}}},
      {"approve($1)",
       {{"held", "held"}, {"needs_approval", "held"}, {"retrying", "retrying"}, {"doubted", "retrying"}}},
      {"hold($1)", {{"held", "needs_approval"}, {"retrying", "needs_approval"}}},
      {"hold($1, '2999-01-01')", {{"held", "held"}, {"retrying", "retrying"}}},
      {"requeue($1)", {{"failed", "held"}, {"cancelled", "held"}, {"expired", "held"}}},
      {"resolve($1, 'sent')", {{"in_doubt", "sent"}, {"doubted", "sent"}}},
      {"resolve($1, 'not_sent')", {{"in_doubt", "failed"}, {"doubted", "failed"}}}};
  for (const auto& [verb, moves] : verbs) {
    EXPECT_THAT(verdict(rita, "SELECT outbox." + verb, {"unknown"}), StartsWith("OB002"));
    for (const std::string state : {"held", "needs_approval", "sending", "retrying", "doubted", "in_doubt",
                                    "sent", "failed", "cancelled", "expired"}) {
      const std::string key = verb + " " + state;
      enqueue(key);
      force(key, state);
      const bool allowed = moves.contains(state);
      EXPECT_THAT(verdict(rita, "SELECT outbox." + verb, {key}), StartsWith(allowed ? "ok" : "OB003")) << key;
      if (allowed) {
        EXPECT_EQ(peek(key, "state"), moves.at(state)) << key;
      }
    }
  }
}

TEST_F(Verbs, EditKeepsDigitsAndRevisionsAndLeavesAMinute) {
  enqueue("k", R"({"id": 9223372036854775809, "rate": 0.10})");
  force("k", "retrying");
  owner.script("UPDATE forced_action SET release_at = now(), attempts = 1");
  const std::string before = owner.text("SELECT now()");
  EXPECT_EQ(rita.text(R"(UPDATE outbox.actions SET payload = payload || '{"x": 1}' RETURNING payload)"),
            R"({"x": 1, "id": 9223372036854775809, "rate": 0.10})");
  EXPECT_EQ(peek("k", "generation = 2 AND release_at - interval '1 min' >= '" + before + "'"), "t");
  EXPECT_EQ(rita.text("SELECT string_agg(actor, ' ' ORDER BY revision) FROM outbox.revisions"), "alice rita");
  EXPECT_THAT(verdict(rita, "SELECT outbox.edit('k', '{}', 1)"), StartsWith("OB004"));
  EXPECT_THAT(verdict(rita, "SELECT outbox.edit('k', '1')"), StartsWith("OB001"));
}

TEST_F(Verbs, UndoPutsBackTheWaitThatACancelEnded) {
  const std::string standing =
      "(state, flags, release_at, expires_at, generation, finished_at IS NULL)::text";
  for (const std::string state : {"held", "needs_approval", "retrying", "failed"}) {
    enqueue(state, "{}", ", expires_at => now() + '1 hour'");
    rita.query("SELECT outbox.hold($1, '2999-01-01Z')", {state});
    if (state == "needs_approval") rita.query("SELECT outbox.hold($1)", {state});
    force(state, state);
    const std::string before = peek(state, standing);
    rita.query("SELECT outbox.cancel($1)", {state});
    EXPECT_THAT(verdict(rita, "SELECT outbox.uncancel($1, 2)", {state}), StartsWith("OB004"));
    rita.query("SELECT outbox.uncancel($1, 1)", {state});
    EXPECT_EQ(peek(state, standing), before);
    EXPECT_THAT(verdict(rita, "SELECT outbox.uncancel($1)", {state}), StartsWith("OB003"));
  }
}

TEST_F(Verbs, UndoNeverTakesBackAnothersCancel) {
  enqueue("before");
  enqueue("after");
  alice.script("SELECT outbox.cancel('before')");
  rita.script("SELECT outbox.cancel('before'), outbox.cancel('after')");
  owner.script("SELECT outbox.cancel('after')");
  for (const std::string key : {"before", "after"}) {
    EXPECT_THAT(verdict(rita, "SELECT outbox.uncancel($1)", {key}), StartsWith("OB003 someone else"));
    EXPECT_THAT(verdict(alice, "SELECT outbox.uncancel($1)", {key}), StartsWith("42501"));
  }
}

TEST_F(Verbs, NothingThatARestoreMayHaveForgottenComesBackUnapproved) {
  for (const char* key : {"waiting", "undone", "cancelled", "cancelled, undone", "failed", "expired"})
    enqueue(key);
  force("failed", "failed");
  force("expired", "expired");
  rita.script("SELECT outbox.cancel('cancelled'), outbox.cancel('cancelled, undone')");
  owner.script("SELECT outbox_private.notice_restore('a test'); SELECT outbox_private.quarantine()");
  rita.script("SELECT outbox.cancel('waiting'), outbox.cancel('undone')");
  for (const std::string key : {"waiting", "undone", "cancelled", "cancelled, undone", "failed", "expired"}) {
    rita.query(key.ends_with("undone") ? "SELECT outbox.uncancel($1)" : "SELECT outbox.requeue($1)", {key});
    EXPECT_EQ(peek(key, "state || jsonb_path_query_array(flags, '$[*].code')::text"),
              R"(needs_approval["restored"])")
        << key;
  }
}

TEST_F(Verbs, ThePauseOfARestoreSaysWhetherAllIsFlagged) {
  enqueue("k");
  const std::string reason = "SELECT outbox.status() #>> '{paused, 0, reason}'";
  owner.script("SELECT outbox_private.notice_restore('a test')");
  EXPECT_THAT(rita.text(reason), testing::StartsWith("The dispatcher is still flagging actions"));
  owner.script("SELECT outbox_private.quarantine()");
  EXPECT_THAT(rita.text(reason), testing::StartsWith("The database may have gone back in time (a test)"));
}

TEST_F(Verbs, HoldOnlyPostpones) {
  const Json queued = enqueue("k");
  EXPECT_EQ(rita.json("SELECT outbox.hold('k', now() + '5 min')")["release_at"], queued["release_at"]);
  EXPECT_EQ(rita.json("SELECT outbox.hold('k', '2999-01-01Z')")["release_at"], "2999-01-01T00:00:00Z");
  EXPECT_THAT(verdict(rita, "SELECT outbox.hold('k', '2001-01-01')"), StartsWith("OB001 until"));
  EXPECT_EQ(rita.text("SELECT outbox.hold('k') #>> '{flags,0,code}'"), "held_by_reviewer");
  rita.script("SELECT outbox.approve('k')");
  EXPECT_EQ(peek("k", "armed_at IS NOT NULL AND flags = '[]' AND release_at <= now()"), "t");
}

TEST_F(Verbs, RequeueStartsAfreshUnderTodaysRules) {
  enqueue("k", "{}", ", expires_at => now() + '20 min'");
  force("k", "failed");
  owner.script("UPDATE outbox_private.destination SET approval_required = true, hold = '1 hour'");
  EXPECT_EQ(rita.text("SELECT outbox.requeue('k') ->> 'state'"), "needs_approval");
  EXPECT_EQ(peek("k",
                 "generation = 2 AND waits_for = 'arming' AND armed_at IS NULL AND num_nonnulls(expires_at, "
                 "result) = 0"),
            "t");
  EXPECT_EQ(owner.text("SELECT parent_id FROM outbox_private.wakeup"), peek("k", "id"));
}

TEST_F(Verbs, NotSentWaitsUntilAFrozenDispatchersPassIsOver) {
  enqueue("k");
  force("k", "in_doubt");
  owner.script(
      "INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, "
      "passed_at, presumed) SELECT id, 1, 1, 1, 't', 'p', now() + '1 hour', true FROM outbox_private.action");
  EXPECT_THAT(verdict(rita, "SELECT outbox.resolve('k', 'not_sent')"),
              testing::AllOf(StartsWith("OB003"), HasSubstr("Wait")));
  owner.script("UPDATE outbox_private.attempt SET passed_at = now() - outbox_private.pass_lifetime()");
  EXPECT_THAT(verdict(rita, "SELECT outbox.resolve('k', 'maybe')"), StartsWith("OB001 verdict"));
  EXPECT_EQ(verdict(rita, "SELECT outbox.resolve('k', 'not_sent', 'looked')"), "ok");
  EXPECT_EQ(rita.text("SELECT detail ->> 'note' FROM outbox.events WHERE type = 'resolved'"), "looked");
}

TEST_F(Verbs, ResumeLiftsOnlyThePausesWithinItsArguments) {
  rita.script("SELECT outbox.pause(); SELECT outbox.pause(); SELECT outbox.pause('posts', 'bob')");
  EXPECT_THAT(enqueue("k")["warnings"].dump(), HasSubstr("paused"));
  EXPECT_EQ(rita.text("SELECT outbox.resume('posts') ->> 'message'"), "Resumed. Still paused: everything.");
  EXPECT_EQ(rita.text("SELECT outbox.resume() -> 'paused'"), "[]");
  EXPECT_EQ(rita.text("SELECT count(*) FROM outbox.events WHERE type IN ('paused', 'resumed')"), "4");
  EXPECT_THAT(verdict(rita, "SELECT outbox.pause('pots')"), StartsWith("OB002"));
}

TEST_F(Verbs, ViewTakesOnlyWritesThatItHonours) {
  const std::string insert =
      "INSERT INTO outbox.actions (key, destination, payload) VALUES ('k', 'posts', '[1]') "
      "RETURNING concat_ws(' ', outcome, state, payload, agent)";
  EXPECT_EQ(alice.text(insert), "queued held [1] alice");
  EXPECT_EQ(alice.text(insert), "duplicate held [1] alice");
  EXPECT_EQ(bob.text(insert), "duplicate held");
  EXPECT_THAT(verdict(alice,
                      "INSERT INTO outbox.actions (key, destination, payload, release_at) VALUES ('j', "
                      "'posts', '{}', now())"),
              StartsWith("OB001 release_at"));
  EXPECT_THAT(verdict(rita, "UPDATE outbox.actions SET state = 'sent'"), StartsWith("OB001 state"));
}

TEST_F(Verbs, ListPagesNewestFirstAndStatusCounts) {
  for (const char* key : {"a", "b", "c"}) enqueue(key);
  force("b", "failed");
  const Json first = rita.json(R"(SELECT outbox.list('{"state": ["held"]}', 1))");
  EXPECT_EQ(first["actions"].items().at(0)["key"], "c");
  const Json second =
      rita.json(R"(SELECT outbox.list('{"state": ["held"]}', 1, $1))", {first["next"].string()});
  EXPECT_EQ(second["actions"].items().at(0)["key"], "a");
  EXPECT_TRUE(second["next"].is_null());
  EXPECT_THAT(verdict(rita, R"(SELECT outbox.list('{"state": ["hold"]}'))"),
              StartsWith("OB001 filter.state"));
  EXPECT_EQ(rita.json("SELECT outbox.status()")["counts"]["held"], 2);
  EXPECT_EQ(rita.json("SELECT outbox.inspect('b')")["action"]["result"]["id"], 7);
}

}  // namespace
}  // namespace outbox::test
