#include "fixture.h"
#include "store/migrate.h"

namespace outbox::test {
namespace {

using Enqueue = SqlTest;
constexpr const char* kReplace = ", if_different => 'replace'";

TEST_F(Enqueue, HoldsForTheWindowAndLogs) {
  const Json receipt = enqueue("k", "{}", ", run => 'r1', reason => 'why'");
  EXPECT_EQ(receipt["outcome"], "queued");
  EXPECT_EQ(receipt["state"], "held");
  EXPECT_THAT(receipt["release_at"].string(), testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}Z"));
  EXPECT_EQ(peek("k", "release_at >= created_at + '10 min' AND waits_for = 'arming' AND armed_at IS NULL"),
            "t");
  EXPECT_EQ(rita.text("SELECT concat_ws(' ', type, actor, run) FROM outbox.events WHERE key = 'k'"),
            "queued alice r1");
  EXPECT_EQ(alice.text("SELECT outbox.enqueue('c', 'charges', '{}') ->> 'state'"), "needs_approval");
  EXPECT_TRUE(alice.json("SELECT outbox.receipt('unknown')").is_null());
}

TEST_F(Enqueue, TwoOpenTransactionsMakeOneAction) {
  for (const std::string ending : {"COMMIT", "ROLLBACK"}) {
    alice.script("BEGIN");
    enqueue(ending);
    auto second = start_blocked(bob, "SELECT outbox.enqueue('" + ending + "', 'posts', '{}') ->> 'outcome'");
    alice.script(ending);
    EXPECT_EQ(second.get(), ending == "COMMIT" ? "duplicate" : "queued");
    EXPECT_EQ(peek(ending, "string_agg(agent, ',')"), ending == "COMMIT" ? "alice" : "bob");
  }
}

TEST_F(Enqueue, DuplicateGivesTheFirstResultOnlyToItsAgent) {
  enqueue("k");
  force("k", "sent");
  const Json again = enqueue("k", R"({"reworded": true})");
  EXPECT_EQ(again["outcome"], "duplicate");
  EXPECT_EQ(again["differs"], true);
  EXPECT_EQ(again["result"]["id"], 7);
  EXPECT_TRUE(bob.json("SELECT outbox.enqueue('k', 'posts', '{}')")["result"].is_null());
  EXPECT_EQ(rita.text("SELECT count(*) FROM outbox.events WHERE type = 'skipped'"), "2");
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('k', 'email', '{}')"), StartsWith("OB005"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('k', 'posts', '[]', if_different => 'error')"),
              StartsWith("OB005"));
}

TEST_F(Enqueue, DuplicateOutlivesItsDestinationAndItsChecks) {
  enqueue("k");
  store::publish(owner, Json::array());
  EXPECT_EQ(enqueue("k", "17", ", expires_at => '2001-01-01'")["outcome"], "duplicate");
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('new', 'posts', '{}')"), StartsWith("OB002"));
}

TEST_F(Enqueue, ReviewersChangesSurviveARepeat) {
  enqueue("k", "[1]");
  rita.script("UPDATE outbox.actions SET payload = '[2]'");
  const Json again = enqueue("k", "[1]");
  EXPECT_EQ(again["edited"], true);
  EXPECT_EQ(again["differs"], false);
  EXPECT_EQ(enqueue("k", "[3]", kReplace)["outcome"], "duplicate");
  EXPECT_EQ(alice.text("SELECT payload FROM outbox.actions"), "[2]");
  rita.script("DELETE FROM outbox.actions");
  EXPECT_EQ(enqueue("k", "[1]")["state"], "cancelled");
}

TEST_F(Enqueue, DecodesAStringOnceAndNormalisesTheKey) {
  enqueue("caf\u00e9", R"("{\"a\": 1}")");
  const Json again = enqueue(" cafe\u0301\n", R"({"a": 1})");
  EXPECT_EQ(again["outcome"], "duplicate");
  EXPECT_EQ(again["differs"], false);
  EXPECT_EQ(enqueue("Caf\u00e9")["outcome"], "queued");
}

TEST_F(Enqueue, ReplaceRestartsTheWindowAndNeverShortensIt) {
  enqueue("k", "[1]", ", not_before => '2999-01-01Z'");
  force("k", "held");
  EXPECT_EQ(bob.text("SELECT outbox.enqueue('k', 'posts', '[9]', if_different => 'replace') ->> 'outcome'"),
            "duplicate");
  const Json replaced = enqueue("k", "[2]", kReplace);
  EXPECT_EQ(replaced["outcome"], "replaced");
  EXPECT_EQ(replaced["release_at"], "2999-01-01T00:00:00Z");
  EXPECT_EQ(peek("k", "waits_for = 'arming' AND armed_at IS NULL"), "t");
  EXPECT_EQ(enqueue("k", "[2]", kReplace)["outcome"], "duplicate");
  EXPECT_THAT(verdict(rita, "SELECT outbox.approve('k')"), StartsWith("OB004"));
  EXPECT_THAT(verdict(rita, "SELECT outbox.approve('k', 1)"), StartsWith("OB004"));
  EXPECT_EQ(rita.text("SELECT outbox.approve('k', 2) ->> 'release_at'"), "2999-01-01T00:00:00Z");
  EXPECT_EQ(enqueue("k", "[3]", kReplace)["outcome"], "duplicate");
}

TEST_F(Enqueue, ParentsMustExistAndFormNoCycle) {
  enqueue("parent");
  EXPECT_EQ(enqueue("child", "{}", ", after_keys => '{parent}'")["blocked_by"], Json::array({"parent"}));
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('x', 'posts', '{}', after_keys => '{x}')"),
              StartsWith("OB002"));
  EXPECT_THAT(verdict(alice,
                      "SELECT outbox.enqueue('parent', 'posts', '[]', after_keys => '{child}', if_different "
                      "=> 'replace')"),
              StartsWith("OB001 after_keys"));
  force("parent", "sent");
  EXPECT_EQ(alice.text("SELECT outbox.receipt('child') -> 'blocked_by'"), "[]");
}

TEST_F(Enqueue, NamesTheBadArgument) {
  for (const auto& [arguments, field] : std::vector<std::pair<std::string, std::string>>{
           {"NULL, 'posts', '{}'", "key"},
           {"' ', 'posts', '{}'", "key"},
           {"repeat('x', 256), 'posts', '{}'", "key"},
           {"E'a\\nb', 'posts', '{}'", "key"},
           {"'k', NULL, '{}'", "destination"},
           {"'k', 'posts', NULL", "payload"},
           {"'k', 'posts', '\"prose\"'", "payload"},
           {"'k', 'posts', to_jsonb('\"{}\"'::text)", "payload"},
           {"'k', 'posts', (repeat('[', 65) || repeat(']', 65))::jsonb", "payload"},
           {"'k', 'posts', jsonb_build_array(repeat('x', 25 * 1024 * 1024))", "payload"},
           {"'k', 'posts', '{}', not_before => 'infinity'", "not_before"},
           {"'k', 'posts', '{}', expires_at => now() + '9 min'", "expires_at"},
           {"'k', 'posts', '{}', after_keys => '{NULL}'", "after_keys"},
           {"'k', 'posts', '{}', bind => '[1]'", "bind"},
           {"'k', 'posts', '{}', run => E'a\\tb'", "run"},
           {"'k', 'posts', '{}', reason => repeat('x', 10001)", "reason"},
           {"'k', 'posts', '{}', if_different => 'update'", "if_different"}}) {
    EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue(" + arguments + ")"), StartsWith("OB001 " + field))
        << arguments;
  }
  EXPECT_EQ(rita.text("SELECT count(*) FROM outbox.actions"), "0");
  EXPECT_EQ(enqueue(std::string(255, 'k'), std::string(64, '[') + "1" + std::string(64, ']'))["outcome"],
            "queued");
}

TEST_F(Enqueue, CommitsDurablyWhateverTheSessionSays) {
  alice.script("SET synchronous_commit = off; BEGIN");
  enqueue("k");
  EXPECT_EQ(alice.text("SHOW synchronous_commit"), "on");
}

}  // namespace
}  // namespace outbox::test
