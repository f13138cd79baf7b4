#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "support/http_receiver.h"
#include "support/locations.h"
#include "support/rig.h"
#include "support/smtp_receiver.h"

namespace outbox::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Production has a destination of each kind, all guarded and paused, and no dispatcher.
class DrillTest : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  DrillTest() {
    const std::string touch = fmt::format(R"(["/usr/bin/touch", "{}"])", rig.file("ran"));
    rig.configure(
        destination_toml(
            "email", "smtp",
            fmt::format("url = \"{}\"\ntls = \"none\"\nfrom = \"hello@example.com\"\nhold = \"1h\"",
                        mail.url())) +
        destination_toml(
            "posts", "http",
            fmt::format("url = \"{}/{{slug}}\"\napproval = \"required\"\nbearer = {{ command = {} }}\n"
                        "lookup = {{ command = {} }}",
                        http.url(), touch, touch)) +
        destination_toml("crm", "command", "command = " + touch));
    rig.sql("SELECT outbox.pause()");
  }

  RunOptions options() {
    return {.env = {{"OUTBOX_DATABASE_URL", rig.database().url("rita")},
                    {"OUTBOX_CONFIG", rig.config_path()},
                    {"DATABASE_URL", rig.database().url("alice")},
                    {"TMPDIR", temporary.path()},
                    {"PROGRAM", program_path()}},
            .cwd = work.path()};
  }

  std::string production() {
    return rig.sql(
        "SELECT concat((SELECT json_agg(a ORDER BY id) FROM outbox_private.full_action a),"
        " (SELECT json_agg(e ORDER BY id) FROM outbox_private.event e),"
        " (SELECT json_agg(d ORDER BY name) FROM outbox_private.destination d),"
        " (SELECT json_agg(c) FROM outbox_private.control c), (SELECT count(*) FROM outbox_private.token))");
  }

  void expect_no_trace(const std::string& before) {
    EXPECT_EQ(production(), before);
    EXPECT_EQ(mail.connections() + http.connections(), 0);
    EXPECT_FALSE(std::filesystem::exists(rig.file("ran")));
    EXPECT_FALSE(std::filesystem::exists(rig.state_dir()));
    EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));
  }

  os::ProcessResult drill(Words words) {
    const std::string before = production();
    words.insert(words.begin(), "drill");
    os::ProcessResult result = run_outbox(words, options());
    expect_no_trace(before);
    return result;
  }

  Json report(Words words, int status) {
    words.insert(words.begin(), "--json");
    const os::ProcessResult result = drill(words);
    EXPECT_EQ(result.status, status) << result.out << result.err;
    return Json::parse(result.out);
  }

  static Words job(const std::string& script) { return {"--", "sh", "-ec", script}; }

  void alter(const std::string& key, const std::string& assignments) {
    rig.sql("UPDATE forced_action SET " + assignments + " WHERE key = $1", {key});
  }

  sandbox::SmtpReceiver mail{[](const sandbox::Mail&) {}};
  sandbox::HttpReceiver http{[](const sandbox::HttpRequest&) { return sandbox::HttpReply{}; }};
  Rig rig;
  os::TempDir temporary;
  os::TempDir work;
};

TEST_F(DrillTest, SendsThePeriodOnceThoughItIsFiredTwice) {
  rig.enqueue("old", "crm");
  alter("old", "created_at = now() - interval '2 days'");
  rig.enqueue("post", "posts", R"({"slug": "a"})", ", after_keys => '{old}'");
  rig.enqueue("mail", "email", R"({"to": "kim@example.com", "from": "hello@example.com", "text": "Hi"})",
              ", after_keys => '{post}', not_before => now() + interval '1 day'");
  rig.database().connect("bob").script("SELECT outbox.enqueue('task', 'crm', '{}')");
  rig.enqueue("erased", "crm");
  rig.sql("SELECT outbox.cancel('erased'), outbox.erase('erased')");
  rig.sql("SELECT outbox_private.queue_notification('digest', '(outbox)', NULL, 'crm', '{}')");

  const Json found = report({}, 0);
  EXPECT_EQ(found["verdict"], "passed");
  EXPECT_EQ(found["actions"], 4);
  EXPECT_EQ(found["erased"], 1);
  EXPECT_EQ(found["rounds"], Json::parse(R"([{"queued": 0, "duplicates": 0, "steps_skipped": 0, "effects": 3},
                                             {"queued": 0, "duplicates": 4, "steps_skipped": 0, "effects": 0}])"));
}

TEST_F(DrillTest, FiresAnErasedActionAgainThoughATemplateBuiltItsKey) {
  rig.sql(R"(UPDATE outbox_private.destination SET guards = '{"key_template": "{key}"}' WHERE name = 'crm')");
  rig.enqueue("kept", "crm");
  rig.enqueue("erased", "crm");
  rig.sql("SELECT outbox.cancel('erased'), outbox.erase('erased')");
  EXPECT_EQ(report({}, 0)["rounds"].items().at(1)["duplicates"], 2);
}

TEST_F(DrillTest, FailsWhenAKeyDoesNotStopItsRepeat) {
  rig.enqueue("task", "crm");
  alter("task", "key = 'task '");  // no enqueue can name this key
  const Json found = report({}, 1);
  EXPECT_EQ(found["verdict"], "failed");
  EXPECT_EQ(found["rounds"].items().at(1)["effects"], 1);
  EXPECT_THAT(found["mismatches"].dump(), HasSubstr("was queued again"));
}

TEST_F(DrillTest, FailsWhenAReceiverSeesAnActionTwice) {
  // The stand-in's reply has the call's provider key as its id, so the job can repeat the call.
  const Json found = report(job(R"sh(
    "$PROGRAM" enqueue task crm --payload '{}'
    "$PROGRAM" --json wait task | python3 -c 'import http.client, json, os, re, sys
receiver = re.search("http://(.*)/crm", open(os.environ["OUTBOX_CONFIG"]).read())[1]
call = http.client.HTTPConnection(receiver)
call.request("POST", "/crm", "{}", {"Idempotency-Key": json.load(sys.stdin)["result"]["id"]})
assert call.getresponse().status == 200')sh"),
                            1);
  EXPECT_EQ(found["verdict"], "failed");
  EXPECT_EQ(found["repeated"]["count"], 0);
  EXPECT_EQ(found["mismatches"]["items"],
            Json::parse(R"([{"key": "task", "destination": "crm", "problem": "arrived 3 times, not 1"}])"));
}

TEST_F(DrillTest, FailsAQuickJobWhoseKeyHoldsTheSecond) {
  const Json found = report(job(R"sh("$PROGRAM" enqueue "task-$(date +%s)" crm --payload '{}')sh"), 1);
  EXPECT_EQ(found["repeated"]["count"], 1);
}

TEST_F(DrillTest, NamesOnePayloadUnderTwoKeys) {
  rig.enqueue("call-0901", "crm", R"({"a": 1, "b": 2})");
  rig.enqueue("call-0902", "crm", R"({"b": 2, "a": 1})");
  rig.enqueue("monday", "crm", "{}");
  rig.enqueue("tuesday", "crm", "{}");
  alter("monday", "created_at = now() - interval '1 day'");
  const auto result = drill({"--since", "2d"});
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("to crm: \"call-0901\", \"call-0902\"\n"),
                                HasSubstr("\"tuesday\" (at least 20 hours apart"), HasSubstr("FAILED")));
}

TEST_F(DrillTest, NothingTriedIsNoPass) {
  EXPECT_EQ(report({}, 1)["verdict"], "untested");
  EXPECT_EQ(report(job("echo chatter"), 1)["verdict"], "untested");
}

TEST_F(DrillTest, PassesAJobWithGoodKeysByAnyInterface) {
  const Json found = report(job(R"sh(
    "$PROGRAM" enqueue post posts --payload '{"slug": "a"}'
    "$PROGRAM" wait post
    "$PROGRAM" --database "$DATABASE_URL" enqueue later crm --payload '{}' --not-before 2999-01-01T00:00:00Z
    if "$PROGRAM" enqueue no-slug posts --payload '{}'; then exit 9; fi
    grep -q 127.0.0.1 "$OUTBOX_CONFIG"
    if grep -q touch "$OUTBOX_CONFIG"; then exit 8; fi
    python3 -c 'import http.client, os
api = http.client.HTTPConnection(os.environ["OUTBOX_URL"].removeprefix("http://"))
api.request("POST", "/v1/actions", """{"key": "task", "destination": "crm", "payload": {"n": 1}}""",
            {"Authorization": "Bearer " + os.environ["OUTBOX_TOKEN"], "Content-Type": "application/json"})
assert api.getresponse().status < 300')sh"),
                            0);
  EXPECT_EQ(found["rounds"], Json::parse(R"([
    {"queued": 3, "duplicates": 0, "steps_skipped": 0, "effects": 3, "status": 0},
    {"queued": 0, "duplicates": 3, "steps_skipped": 0, "effects": 0, "status": 0}])"));
}

TEST_F(DrillTest, NamesWhatTheSecondRunQueuedBesideItsTwin) {
  const Json found = report(job(R"(
    echo >> runs; n=$(wc -l < runs)
    "$PROGRAM" enqueue steady crm --payload '{"steady": true}'
    "$PROGRAM" enqueue same-$n crm --payload '{}'
    "$PROGRAM" enqueue reworded-$n crm --payload "{\"n\": $n}")"),
                            1);
  EXPECT_EQ(found["verdict"], "failed");
  EXPECT_EQ(found["repeated"]["items"], Json::parse(R"([
    {"key": "same-2", "destination": "crm", "twin": "same-1", "same_payload": true},
    {"key": "reworded-2", "destination": "crm", "twin": "reworded-1", "same_payload": false}])"));
}

TEST_F(DrillTest, AJobMeetsOldKeysStepsAndValues) {
  rig.enqueue("old", "crm");
  alter("old",
        R"(created_at = now() - interval '1 year', state = 'sent', settled_by = 'reply', finished_at = now(),
                  result = '{"id": "real-reply"}')");
  rig.sql("SELECT outbox.finish_step('stage', (outbox.begin_step('stage') ->> 'token')::bigint, '\"kept\"')");
  rig.sql("SELECT outbox.remember('summary', '\"short\"'), outbox.remember('nothing', 'null')");
  const Json found = report(job(R"x(
    "$PROGRAM" --json enqueue old crm --payload '{}' | grep real-reply
    psql -Atc "SELECT outbox.begin_step('stage')" | grep kept
    psql -Atc "SELECT outbox.recall('summary')" | grep short)x"),
                            0);
  EXPECT_EQ(found["older_keys"], 1);
  EXPECT_EQ(found["rounds"].items().at(0),
            Json::parse(R"({"queued": 0, "duplicates": 1, "steps_skipped": 1, "effects": 0, "status": 0})"));
}

TEST_F(DrillTest, ABoundActionFindsTheMembersOfARealResult) {
  rig.enqueue("earlier", "crm");
  alter("earlier",
        R"(state = 'sent', settled_by = 'reply', finished_at = now(), result = '{"board": "sales"}')");
  const Json found = report(job(R"(
    "$PROGRAM" enqueue task crm --payload '{}'
    "$PROGRAM" enqueue tell email --payload '{"to": "kim@example.com", "text": "On {{board}}"}' \
      --bind '{"board": {"key": "task", "pointer": "/board"}}')"),
                            0);
  EXPECT_EQ(found["rounds"].items().at(0)["effects"], 2);
  EXPECT_EQ(found["unsent"]["count"], 0);
}

TEST_F(DrillTest, CopiesMoreThanOnePage) {
  rig.sql(
      "SELECT count(outbox.enqueue('big-' || i, 'crm', jsonb_build_object('text', repeat(i::text, 5000000))))"
      " FROM generate_series(1, 3) i");
  const Json found = report({}, 0);
  EXPECT_EQ(found["rounds"].items().at(0)["effects"], 3);
  EXPECT_EQ(found["rounds"].items().at(1)["duplicates"], 3);
}

TEST_F(DrillTest, ReportsAFailingJobAsSuch) {
  const auto result = drill(job(R"("$PROGRAM" enqueue task crm --payload '{}'; exit 7)"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("JOB FAILED: run 1 exited with status 7"));
}

TEST_F(DrillTest, AWrappedWriteNeedsNoServerButAnUnansweredReadIsNoPass) {
  rig.configure(destination_toml(
      "github", "mcp",
      fmt::format("command = [\"/usr/bin/touch\", \"{}\"]\nreads = [\"list\"]", rig.file("ran"))));
  const Json found = report(job(R"sh(
    for tool in create list; do
      echo '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "'$tool'"}}' | outbox mcp --wrap github
    done)sh"),
                            1);
  EXPECT_EQ(found["verdict"], "untested");
  EXPECT_EQ(found["rounds"].items().at(0)["effects"], 1);
  EXPECT_EQ(found["unanswered"]["count"], 2);
  EXPECT_THAT(found["unanswered"].dump(), AllOf(HasSubstr("list"), HasSubstr("no dispatcher is running")));
}

TEST_F(DrillTest, CtrlCRemovesEverything) {
  const std::string before = production();
  Daemon running({"drill", "--", "sh", "-c", "echo $$ > pid; echo job began; exec sleep 600"}, options());
  ASSERT_TRUE(running.wait_for_output("job began"));
  running.signal(SIGINT);
  EXPECT_EQ(running.wait(), 1);
  EXPECT_THAT(running.output(), HasSubstr("interrupted"));
  EXPECT_NE(kill(std::stoi(os::read_file(work.file("pid"), 100)), 0), 0);
  expect_no_trace(before);
}

TEST_F(DrillTest, RefusesWhatItCannotDo) {
  EXPECT_EQ(drill({"--", "./no-such-job"}).status, 2);
  EXPECT_EQ(drill({"--since", "0s"}).status, 2);
  EXPECT_EQ(drill({"--agent", "nobody", "--", "true"}).status, 2);
  EXPECT_THAT(drill({"--database", rig.database().url("alice")}).err, HasSubstr("may not run a drill"));

  os::write_file(
      work.file("outbox.toml"),
      fmt::format("[database]\nurl = {{ command = [\"/usr/bin/touch\", \"{}\"] }}\n", rig.file("ran")));
  const auto result = run_outbox({"drill"}, {.cwd = work.path()});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("the drill runs none"));
  EXPECT_FALSE(std::filesystem::exists(rig.file("ran")));
}

TEST_F(DrillTest, KeepsOnlyTheGuardsThatHoldNothingBack) {
  rig.sql(R"(UPDATE outbox_private.destination SET guards = '{"weak_keys": "refuse", "rate": "1/1h"}')");
  const auto result = drill(job(R"(psql -Atc "SELECT 'guards: ' || guards::text FROM outbox.destinations")"));
  EXPECT_THAT(result.err, HasSubstr(R"(guards: {"weak_keys": "refuse"})"));
}

// A new column either shapes keys and payloads, and carries over, or guards sending, and must be left out
// by drill.take_destinations.
TEST_F(DrillTest, KnowsEveryPublishedColumn) {
  EXPECT_EQ(rig.sql("SELECT string_agg(name, ' ' ORDER BY name COLLATE \"C\")"
                    " FROM jsonb_object_keys(outbox.drill_destinations() -> 0) name"),
            "approval_required description down_error down_since guards hold kind name removed sample shape");
}

}  // namespace
}  // namespace outbox::test
