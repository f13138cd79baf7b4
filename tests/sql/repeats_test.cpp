#include "fixture.h"

namespace outbox::test {
namespace {

class RepeatGuards : public SqlTest {
 protected:
  RepeatGuards() { guard(R"({"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"})"); }

  void guard(const std::string& guards) {
    owner.query("UPDATE outbox_private.destination SET guards = $1, rules_version = rules_version + 1",
                {guards});
  }
  void arm() {
    owner.query("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), 1000))");
  }
  // The state, and the twin if there is one.
  std::string standing(const std::string& key) {
    return peek(key, "concat_ws(' ', state, flags -> 0 ->> 'twin')");
  }
  Json mail(const std::string& key, const std::string& payload) {
    return alice.json("SELECT outbox.enqueue($1, 'email', $2)", {key, payload});
  }
};

TEST_F(RepeatGuards, TheLaterOfTwoWaitsWhateverTheOrderAndCaseOfAddresses) {
  mail("a", R"({"to": ["Kim@example.com", "lee@example.com"], "text": "Hi"})");
  const Json receipt =
      mail("b", R"({"text": "Hi", "cc": [], "to": "Lee <LEE@example.com>, kim@example.com"})");
  EXPECT_EQ(receipt["state"], "needs_approval");
  mail("c", R"({"to": "kim@example.com", "text": "Hi"})");
  arm();
  EXPECT_EQ(standing("a"), "held");
  EXPECT_EQ(standing("b"), "needs_approval a");
  EXPECT_EQ(peek("b", "jsonb_array_length(flags)"), "1");
  EXPECT_EQ(standing("c"), "held");
  EXPECT_EQ(rita.json("SELECT outbox.inspect('b')")["twin"]["payload"]["text"], "Hi");
}

TEST_F(RepeatGuards, AnApprovalCoversOnlyTheTwinThatCouldBeSeen) {
  enqueue("a");
  enqueue("b");
  rita.query("SELECT outbox.approve('b')");
  bob.script("BEGIN; SELECT outbox.enqueue('slow', 'posts', '[1]')");
  enqueue("quick", "[1]");
  arm();
  bob.script("COMMIT");
  rita.query("SELECT outbox.approve('slow')");
  arm();
  for (const char* key : {"a", "b", "quick"}) EXPECT_EQ(standing(key), "held") << key;
  EXPECT_EQ(standing("slow"), "needs_approval quick");
}

TEST_F(RepeatGuards, OfTwoConcurrentTwinsArmedTogetherOneGoes) {
  bob.script("BEGIN; SELECT outbox.enqueue('a', 'posts', '{}')");
  enqueue("b");
  bob.script("COMMIT");
  arm();
  EXPECT_EQ(standing("a"), "held");
  EXPECT_EQ(standing("b"), "needs_approval a");
}

TEST_F(RepeatGuards, ACancelledOrEditedTwinCountsUntilItIsErasedOrOld) {
  enqueue("a", "[1]");
  rita.script("SELECT outbox.edit('a', '[2]'); SELECT outbox.cancel('a')");
  enqueue("b", "[1]");
  EXPECT_EQ(standing("b"), "needs_approval a");
  EXPECT_EQ(bob.json("SELECT outbox.enqueue('c', 'posts', '[2]')")["state"], "needs_approval");
  EXPECT_TRUE(bob.json("SELECT outbox.inspect('c')")["twin"].is_null());
  rita.script("SELECT outbox.erase('a'); SELECT outbox.cancel('c'); SELECT outbox.erase('c')");
  EXPECT_EQ(enqueue("d", "[2]")["state"], "held");
  owner.query("UPDATE outbox_private.revision SET compared_at = compared_at - interval '21 hours'");
  EXPECT_EQ(enqueue("e", "[1]")["state"], "held");
}

TEST_F(RepeatGuards, ReplaceEditAndRequeueAreJudgedAnew) {
  const std::string replace = ", if_different => 'replace'";
  enqueue("a", "[1]");
  enqueue("b", "[2]");
  EXPECT_EQ(enqueue("b", "[1]", replace)["state"], "needs_approval");
  EXPECT_EQ(enqueue("b", "[3]", replace)["flags"], Json::array());
  EXPECT_EQ(standing("b"), "held");
  EXPECT_EQ(enqueue("c", "[2]")["state"], "held");
  rita.script("SELECT outbox.approve('c'); SELECT outbox.edit('c', '[1]')");
  EXPECT_EQ(standing("c"), "needs_approval a");
  rita.query("SELECT outbox.edit('c', '[4]')");
  EXPECT_EQ(peek("c", "state || ' ' || (flags -> 0 ->> 'code')"), "needs_approval edited");
  rita.script("SELECT outbox.cancel('b')");
  enqueue("d", "[3]");
  rita.script("SELECT outbox.approve('d'); SELECT outbox.requeue('b')");
  EXPECT_EQ(standing("b"), "needs_approval d");
}

TEST_F(RepeatGuards, AFilledTemplateCanBeALookalike) {
  enqueue("parent");
  force("parent", "sent");
  enqueue("a", R"(["7"])");
  enqueue("b", R"(["{{id}}"])", R"(, bind => '{"id": {"key": "parent", "pointer": "/id"}}')");
  arm();
  EXPECT_EQ(standing("b"), "needs_approval a");
}

TEST_F(RepeatGuards, ZerosThatEndAFractionCountOnlyInText) {
  enqueue("a", R"([100, 1.5, "v1.1,"])");
  EXPECT_EQ(enqueue("b", R"([100.0, 1.50, "v1.1,"])")["state"], "needs_approval");
  EXPECT_EQ(enqueue("c", R"([100.0, 1.50, "v1.10,"])")["state"], "held");
}

TEST_F(RepeatGuards, NamedFieldsDecideAlone) {
  guard(R"({"lookalike": {"window_ms": 60000, "fields": ["meta.invoice"]}})");
  enqueue("a", R"({"meta": {"invoice": 1}, "text": "x"})");
  EXPECT_EQ(enqueue("b", R"({"meta": {"invoice": 1}, "text": "y"})")["state"], "needs_approval");
  EXPECT_EQ(enqueue("c", R"({"meta": {"invoice": 2}, "text": "y"})")["state"], "held");
  rita.query(R"(SELECT outbox.edit('a', '{"meta": {"invoice": 1}, "text": "z"}'))");
  arm();
  EXPECT_EQ(standing("a"), "held");
}

TEST_F(RepeatGuards, ATemplateBuildsAKeyThatCannotLie) {
  guard(R"({"key_template": "k-{a}-{m.b}"})");
  EXPECT_EQ(enqueue("mine", R"({"a": "x-y", "m": {"b": 17}})")["key"], "k-x-y-17");
  const std::string keyless = "SELECT outbox.enqueue(NULL, 'posts', $1, bind => $2)";
  EXPECT_EQ(alice.json(keyless, {R"({"a": "x-y", "m": {"b": "17"}})", "{}"})["outcome"], "duplicate");
  EXPECT_THAT(verdict(alice, keyless, {R"({"a": "x", "m": {"b": "y-17"}})", "{}"}), StartsWith("OB005"));
  EXPECT_THAT(verdict(alice, keyless, {R"({"a": "x"})", "{}"}), StartsWith("OB001 payload.m.b"));
  EXPECT_THAT(verdict(alice, keyless,
                      {R"({"a": "{{id}}", "m": {"b": 1}})", R"({"id": {"key": "k-x-y-17", "pointer": ""}})"}),
              StartsWith("OB001 payload.a can't hold a placeholder"));
  const std::string edit = "SELECT outbox.edit('k-x-y-17', $1)";
  EXPECT_THAT(verdict(rita, edit, {R"({"a": "x-y", "m": {"b": 18}})"}),
              StartsWith("OB001 payload.m.b must stay"));
  EXPECT_EQ(verdict(rita, edit, {R"({"a": "x-y", "m": {"b": 17}, "c": 1})"}), "ok");
}

TEST_F(RepeatGuards, WeakKeysAreToldFromSoundOnes) {
  for (const char* key :
       {"d-2026-07-24T09:10:00Z", "d 9:05", "d-20260724-091500", "d-20260724091500", "d-20260724T0915",
        "d-2026-07-24_09-15-00", "d-1753348203", "d-1753348203123", "d-1753348203.5",
        "d-9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d", "d-9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d",
        "d-01ARZ3NDEKTSV4RRFFQ69G5FAV", "d-0.8444218515250481"}) {
    EXPECT_THAT(enqueue(key)["warnings"].dump(), HasSubstr("seems to hold")) << key;
  }
  const std::string hashed = alice.text("SELECT outbox.request_key('page-12', '{}')");
  for (const char* key : {"weekly-digest-2026-07-24-client-17", "digest:2026-07-12:17", "INV-2026-000123",
                          "INV-20260724-000123", "invoice-2026000123", "d-2026-07-24-1042", "client:17:42",
                          "charge-in_1MtHbELkdIwHu7ixl4OzzPMv", "WeeklyDigestForClient17", hashed.c_str()}) {
    EXPECT_EQ(enqueue(key)["warnings"], Json::array()) << key;
  }
  guard(R"({"weak_keys": "refuse"})");
  EXPECT_EQ(enqueue("d-1753348203")["outcome"], "duplicate");
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('d-1753348204', 'posts', '{}')"),
              StartsWith("OB001 key seems"));
}

TEST_F(RepeatGuards, AnHourInAKeyIsWarnedOfAndNeverRefused) {
  guard(R"({"weak_keys": "refuse"})");
  for (const char* key : {"report-2026-12-25-19h", "report-2026-12-25T19", "report-2026-12-25T19Z",
                          "report-2026-12-25-19", "report_20261225_07", "report-2026122519",
                          "report/2026/12/25/19/eu", "report 2026-12-25 7h", "report-2026-12-25-19h30",
                          "report-2026-12-25-7pm", "hour-19-report-2026-12-25", "report-2026-12-25-H09"}) {
    EXPECT_THAT(enqueue(key)["warnings"].dump(), HasSubstr("seems to hold the hour")) << key;
  }
  for (const char* key : {"reminder-24h-booking-7", "reminder-2h-before-2026-12-25", "report-2026-12-25-24",
                          "report-2026-12-25-client-19", "report-2026-12-25-190", "standup-9am"}) {
    EXPECT_EQ(enqueue(key)["warnings"], Json::array()) << key;
  }
}

}  // namespace
}  // namespace outbox::test
