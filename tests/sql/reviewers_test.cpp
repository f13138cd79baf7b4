// A destination that names its reviewers. Whatever belongs to it holds the word "marker", which no unlisted
// reviewer may come across.
#include <set>

#include "core/text.h"
#include "fixture.h"
#include "store/bulk.h"
#include "store/reports.h"

namespace outbox::test {
namespace {

using ::testing::Not;

// Only the token "kim" reviews "posts", so the login rita is unlisted.
class Reviewers : public SqlTest {
 protected:
  Reviewers() {
    owner.script(R"(
      UPDATE outbox_private.destination SET guards = '{"reviewers": ["kim"], "lookalike": {"window_ms": 3600000}}',
        down_since = now(), down_error = 'marker' WHERE name = 'posts';
      INSERT INTO outbox_private.token VALUES (sha256('kim'), 'kim', 'reviewer'), (sha256('lee'), 'lee', 'reviewer');
      INSERT INTO outbox_private.wrong_lookup (destination, settings_hash, key) VALUES ('posts', '', 'marker');
      INSERT INTO outbox_private.event (type, actor, detail)
      VALUES ('destination_down', 'd', '{"destination": "posts", "error": "marker"}');
      INSERT INTO outbox_private.suppression (mailbox, address, reason, status, actor, destination)
      VALUES ('kim@example.com', 'kim+marker@example.com', 'bounced', '5.1.1', 'marker', 'posts');
      INSERT INTO outbox_private.bounce_mailbox VALUES ('posts', '', 1, 1, 'marker', now()))");
    for (const std::string& state : states) {
      enqueue("marker-" + state, R"({"title": "marker )" + state + "\"}",
              ", run => 'marker', reason => 'marker'");
      if (state != "held") force("marker-" + state, state);
    }
    enqueue("marker-copy", R"({"title": "marker held"})", ", run => 'mixed'");
    enqueue("marker-held", "{}", ", run => 'mixed'");
    enqueue("marker-sent", R"(["marker"])", ", if_different => 'replace'");
    alice.script(R"(
      SELECT outbox.enqueue('parent', 'charges', '[]', run => 'mixed');
      SELECT outbox.enqueue('marker-child', 'posts', '["marker"]', after_keys => '{parent}');
      SELECT outbox.enqueue('child', 'charges', '["{{x}}"]', after_keys => '{marker-cancelled}',
                            bind => '{"x": {"key": "marker-held", "pointer": "/id"}}');
      SELECT outbox.enqueue('unfilled', 'charges', '["{{x}}"]', bind => '{"x": {"key": "marker-sent", "pointer": "/no"}}'))");
    owner.script(R"(
      SELECT outbox_private.change_action('arm', outbox_private.fill_template(outbox_private.destination_of(a), a), '{}')
      FROM outbox_private.full_action a WHERE key IN ('child', 'unfilled');
      INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, reference, error)
      VALUES (outbox_private.action_id('marker-failed'), 1, 1, 1, '', 'marker', '<m@a>', 'marker');
      SELECT outbox_private.queue_hook_call('charges', outbox_private.read_key('marker-sent'), 'sent', 1, now()))");
    call = owner.text("SELECT key FROM outbox.actions WHERE agent = '(hook)'");
  }

  // The value of an expression, or else the error's SQLSTATE and message.
  static std::string answer(Connection& login, const std::string& expression) {
    try {
      return login.text("SELECT (" + expression + ")::text");
    } catch (const store::SqlError& error) {
      return error.sqlstate() + " " + error.what();
    }
  }
  std::string answer_for(const std::string& token, const std::string& expression) {
    web.script("BEGIN; SELECT outbox.act_as('" + token + "')");
    std::string given = answer(web, expression);
    web.script("ROLLBACK");
    return given;
  }
  std::string everything() {
    return owner.text("SELECT md5(string_agg(a::text, '' ORDER BY id)) FROM outbox_private.full_action a");
  }

  // Calls that name one action, which stands as "?".
  static std::vector<std::string> calls_on(const std::string& key) {
    std::vector<std::string> calls{"inspect(?)",
                                   "poll(?)",
                                   "approve(?)",
                                   "hold(?)",
                                   "hold(?, editing => true)",
                                   "send_back(?, 'n')",
                                   "edit(?, '[9]')",
                                   "cancel(?)",
                                   "uncancel(?)",
                                   "requeue(?)",
                                   "resolve(?, 'sent')",
                                   "erase(?)",
                                   "cancel(?, etag => '0-0')"};
    for (std::string& one : calls) one = "outbox." + one.replace(one.find('?'), 1, "'" + key + "'");
    return calls;
  }
  static std::vector<std::string> reports() {
    return {"status()",
            "metrics()",
            "activity()",
            "list()",
            R"(list('{"order": "release"}'))",
            R"(list('{"order": "finished"}'))",
            R"(list('{"attention": true}'))",
            R"(list('{"run": "mixed"}'))",
            R"(list('{"destination": "posts"}'))",
            R"(list('{"agent": "alice"}'))",
            R"(list('{"q": "marker"}'))",
            R"(list('{"words": "marker"}'))",
            "count()",
            "log()",
            R"(log('{"q": "marker"}'))",
            R"(log('{"words": "marker"}'))",
            R"(log('{"key": "marker-held"}'))",
            "runs()",
            "runs('marker')",
            "runs(q => 'mark')",
            "names('run')",
            "names('run', 'marker')",
            "names('actor')",
            "inspect('parent')",
            "inspect('child')",
            "inspect('unfilled')",
            "receipt('child')",
            "receipt('marker-held')",
            "suppress('kim@example.com')",
            "unsuppress('lee@example.com')",
            "suppressed()",
            "drill_destinations()",
            "drill_enqueues(0)",
            "drill_actions(NULL, '1 day', true)"};
  }

  const std::vector<std::string> states{"held", "needs_approval", "in_doubt", "sent", "failed", "cancelled"};
  std::string call;  // the key of a hook's call about a hidden action
  Connection web = database.connect("web");
};

TEST_F(Reviewers, NoReportOrViewShowsAnUnlistedReviewerAnything) {
  std::vector<std::string> expressions;
  for (const std::string& report : reports()) expressions.push_back("outbox." + report);
  for (const store::Values& view : owner.query("SELECT viewname FROM pg_views WHERE schemaname = 'outbox'"))
    expressions.push_back("SELECT json_agg(v) FROM outbox." + view.at(0).value_or("") + " v");
  for (const char* reader : {"as queued", "once the log is read"}) {
    for (const std::string& expression : expressions) {
      const bool needs_all = expression.starts_with("outbox.drill") ||
                             expression.find("outbox.chain_") != std::string::npos ||
                             expression.find("outbox.lost_heads") != std::string::npos;
      for (const std::string& given : {answer(rita, expression), answer_for("lee", expression)}) {
        EXPECT_THAT(given, Not(HasSubstr("marker"))) << expression << ", " << reader;
        EXPECT_TRUE(needs_all ? given.starts_with("42501")
                              : given.empty() || given[0] == '{' || given[0] == '[')
            << expression << ": " << given;
      }
    }
    owner.script("SELECT outbox_private.read_batch(false)");
  }
  for (const std::string expression :
       {"outbox.status()", "outbox.list()", "outbox.log()", "outbox.runs()", "outbox.names('run')",
        "outbox.suppressed()", "outbox.inspect('parent')", "outbox.receipt('child')",
        "SELECT json_agg(v) FROM outbox.attempts v"}) {
    EXPECT_THAT(answer_for("kim", expression), HasSubstr("marker")) << expression;
    EXPECT_THAT(answer(owner, expression), HasSubstr("marker")) << expression;
  }
  EXPECT_THAT(answer_for("kim", "outbox.inspect('" + call + "')"), HasSubstr("marker"));
  // Only a login may record a report, and no token.
  const std::string report =
      R"(outbox.record_bounce('{"message_ids": ["m@a"], "server_ids": [], "recipients": []}'))";
  EXPECT_THAT(answer(rita, report), AllOf(HasSubstr("unmatched"), Not(HasSubstr("marker"))));
  EXPECT_THAT(answer_for("lee", report), StartsWith("42501"));
  EXPECT_THAT(answer(owner, report), HasSubstr("marker"));
  EXPECT_EQ(answer(rita, "outbox.receipt('child') -> 'blocked_by'"), R"x(["(hidden)", "(hidden)"])x");
  EXPECT_THAT(answer(rita, "outbox.receipt('unfilled') -> 'flags'"),
              HasSubstr("an action of posts has nothing"));
}

// A new public function fails this until it is swept above, or is known to touch no action.
TEST_F(Reviewers, TheSweepCoversEveryFunctionThatAReviewerMayCall) {
  std::set<std::string> covered{"begin_bulk",  "pause",       "resume",       "currency_exponents",
                                "event_types", "verb_states", "recall",       "request_key",
                                "reset_step",  "drill_steps", "drill_values", "record_bounce",
                                "tools",       "ask_read",    "fetch_read",   "cancel_read"};
  for (const std::string& report : reports()) covered.insert(report.substr(0, report.find('(')));
  for (const std::string& one : calls_on("k")) covered.insert(one.substr(7, one.find('(') - 7));
  for (const store::Values& name :
       owner.query(R"(SELECT proname FROM pg_proc WHERE pronamespace = 'outbox'::regnamespace
                                                  AND has_function_privilege('rita', oid, 'EXECUTE'))")) {
    EXPECT_TRUE(covered.contains(name.at(0).value_or(""))) << name.at(0).value_or("");
  }
}

TEST_F(Reviewers, OnlyItsReviewersMayUseADestinationsTools) {
  owner.script(R"(UPDATE outbox_private.destination SET shape = '{"format": "tool"}' WHERE name = 'posts')");
  EXPECT_EQ(answer(owner, "outbox.tools('posts')"), "[]");
  EXPECT_THAT(answer(rita, "outbox.tools('posts')"), StartsWith("42501"));
  EXPECT_THAT(answer(rita, "outbox.ask_read('posts', 'get')"), StartsWith("42501"));
}

TEST_F(Reviewers, CountsLeaveOutWhatIsHidden) {
  bob.script("SELECT outbox.enqueue('b', 'posts', '[5]')");
  EXPECT_EQ(answer(rita, "outbox.count() -> 'count'"), "3");
  const Json status = store::status(rita);
  EXPECT_EQ(status["attention"], 3);
  EXPECT_EQ(status["counts"]["failed"], 0);
  EXPECT_THAT(status["agents"].dump(), Not(HasSubstr("bob")));
  EXPECT_EQ(
      answer(rita,
             "jsonb_path_query_array(outbox.status(), '$.destinations[*] ? (@.may_review == false).name')"),
      R"(["posts"])");
  EXPECT_EQ(answer(rita, "outbox.activity('1 hour', 1) #> '{buckets, 0, skipped}'"), "0");
  alice.script("SELECT outbox.enqueue('parent', 'charges', '[]')");
  EXPECT_EQ(answer(rita, "outbox.activity('1 hour', 1) #> '{buckets, 0, skipped}'"), "1");
  EXPECT_EQ(answer_for("kim", "outbox.activity('1 hour', 1) #> '{buckets, 0, skipped}'"), "3");
  const Json runs = rita.json("SELECT outbox.runs()")["runs"];
  ASSERT_EQ(runs.items().size(), 1U);
  EXPECT_EQ(runs.items()[0]["counts"], Json::parse(R"({"skips": 0, "stages": 0, "actions": 1})"));
}

TEST_F(Reviewers, AHiddenActionIsUnknownToEveryVerb) {
  const std::string before = everything();
  std::vector<std::string> keys{call};
  for (const std::string& state : states) keys.push_back("marker-" + state);
  for (const std::string& key : keys) {
    const std::string unknown = replace_all(answer(rita, "outbox.inspect('?')"), "?", key);
    for (const std::string& one : calls_on(key)) EXPECT_EQ(answer(rita, one), unknown) << one;
    const Json chosen = Json::array({Json::object({{"key", key}})});
    for (const char* verb : {"cancel", "hold", "replace"})
      EXPECT_EQ(store::begin_bulk(rita, verb, chosen), chosen);
  }
  rita.script("UPDATE outbox.actions SET payload = '[]' WHERE destination = 'posts'");
  rita.script("DELETE FROM outbox.actions WHERE destination = 'posts' OR agent <> 'alice'");
  EXPECT_EQ(everything(), before);
  EXPECT_THAT(answer_for("kim", "outbox.approve('marker-held') ->> 'message'"), StartsWith("Approved"));
}

TEST_F(Reviewers, AnAgentThatIsAlsoAnUnlistedReviewerHasOnlyAnAgentsRights) {
  Database::server().create_login("both_roles", "IN ROLE outbox_agent, outbox_reviewer");
  Connection both = database.connect("both_roles");
  both.script("SELECT outbox.enqueue('own', 'posts', '[1]', run => 'r')");
  EXPECT_EQ(answer(both, "outbox.inspect('own') #> '{action, allowed_verbs}'"), R"(["cancel"])");
  EXPECT_EQ(answer(both, R"(outbox.count('{"destination": "posts"}') -> 'count')"), "1");
  EXPECT_EQ(answer(both, "SELECT count(*) FROM outbox.actions WHERE destination = 'posts'"), "1");
  EXPECT_EQ(answer(both, "SELECT count(*) FROM outbox.events WHERE key = 'own'"), "1");
  const std::string before = everything();
  for (const std::string& one : calls_on("own")) {
    if (one.starts_with("outbox.inspect") || one.starts_with("outbox.poll") ||
        one.starts_with("outbox.cancel"))
      continue;
    EXPECT_THAT(answer(both, one), StartsWith("42501 \"both_roles\" may not review")) << one;
  }
  EXPECT_THAT(verdict(both, "UPDATE outbox.actions SET payload = '[2]' WHERE key = 'own'"),
              StartsWith("42501"));
  store::begin_bulk(both, "hold", Json::parse(R"([{"key": "own"}])"));
  EXPECT_EQ(everything(), before);
  // As any agent, it learns the state of a key that it repeats, and no more.
  const std::string repeated = both.text(R"(
    INSERT INTO outbox.actions (key, destination, payload) VALUES ('marker-sent', 'posts', '{}')
    RETURNING concat(state, payload, result, reason))");
  EXPECT_EQ(repeated, "sent");
  const Json cancelled = both.json("SELECT outbox.cancel('own')");
  EXPECT_EQ(cancelled["state"], "cancelled");
  EXPECT_TRUE(cancelled["review"].is_null());
}

TEST_F(Reviewers, AnyoneMayPauseButOnlyItsReviewersLiftADestinationsOwnPause) {
  const std::string id = rita.json("SELECT outbox.pause('posts')")["pause"].text();
  rita.script("SELECT outbox.pause(), outbox.pause(agent => 'alice')");
  EXPECT_EQ(answer(rita, "jsonb_path_query_array(outbox.status(), '$.paused[*].may_resume')"),
            "[false, true, true]");
  EXPECT_THAT(answer(rita, "outbox.resume('posts')"), StartsWith("42501"));
  EXPECT_THAT(answer(rita, "outbox.resume(pause => '" + id + "')"), StartsWith("42501"));
  EXPECT_EQ(answer(rita, "outbox.resume() ->> 'message'"), "Resumed. Still paused: everything to posts.");
  EXPECT_THAT(answer(rita, "outbox.resume() ->> 'message'"),
              StartsWith("Only a destination's own reviewers"));
  EXPECT_EQ(answer_for("kim", "outbox.resume('posts') ->> 'message'"), "Resumed.");
}

TEST_F(Reviewers, NoListAdmitsALink) {
  owner.script(R"x(
    UPDATE outbox_private.destination SET guards = '{"reviewers": ["(link)"]}' WHERE name = 'posts';
    UPDATE outbox_private.settings SET published = '{"links": "all"}';
    INSERT INTO outbox_private.link VALUES (sha256('secret'), 0, 'infinity');
    INSERT INTO outbox_private.mention VALUES (0, 1, outbox_private.action_id('child'), 'charges', 1, 1);
    BEGIN)x");
  EXPECT_THAT(answer(owner, "outbox.link_show('secret', 1)"),
              testing::AllOf(HasSubstr("(hidden)"), Not(HasSubstr("marker"))));
  EXPECT_THAT(answer(owner, "outbox.cancel('marker-held')"), StartsWith("OB002"));
  owner.script("ROLLBACK");
}

}  // namespace
}  // namespace outbox::test
