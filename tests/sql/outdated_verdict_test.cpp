// What was once concluded about an action must not outlive the rule, the payload or the doubt that it was
// about.
#include "fixture.h"

namespace outbox::test {
namespace {

class OutdatedVerdict : public SqlTest {
 protected:
  // The owner's session is the dispatcher.
  OutdatedVerdict() { owner.query("SELECT outbox_private.take_over('test', '[]', 0, true)"); }

  // Publishes the destination "d" with these guards, and applies them to the queue.
  void set_guards(
      const std::string& guards,
      const std::string& shape =
          R"({"object": true, "fields": [{"name": "to", "type": "addresses", "recipients": true}]})") {
    owner.query(R"(
      SELECT outbox_private.publish(jsonb_build_array(jsonb_build_object('guards', $1::jsonb, 'shape', $2::jsonb) || '{
        "name": "d", "kind": "http", "hold_ms": 0, "approval_required": false}')))",
                {guards, shape});
    tick();  // sends the queue back to arming
    tick();
  }

  void tick() {
    owner.query("SELECT outbox_private.scheduler_tick(epoch, beat, NULL) FROM outbox_private.control");
  }

  // Records one report about the action "k".
  void report(const std::string& members) {
    owner.query(R"(
      SELECT outbox_private.commit_batch(c.epoch, c.beat, jsonb_build_array(to_jsonb(q) || '{
        "presumed": false, "doubt": false, "repeatable": true, "counts": false, "delay_ms": 0,
        "inconclusive_lookups": 0}' || $1::jsonb), '[]')
      FROM outbox_private.control c, outbox_private.queue q WHERE q.key = 'k')",
                {members});
  }

  std::string standing(const std::string& key = "k") {
    return peek(key, "state || ' ' || jsonb_path_query_array(flags, '$[*].code')::text");
  }
};

TEST_F(OutdatedVerdict, AnApprovalWhileARecipientWasAllowedDoesNotCoverItsDenial) {
  const std::string deny = R"({"recipients": {"deny": {"rival.example": ["*"]}, "upper": "", "lower": ""}})";
  set_guards("{}");
  alice.query(R"(SELECT outbox.enqueue('k', 'd', '{"to": "kim@rival.example"}'))");
  set_guards(deny);
  set_guards("{}");
  rita.query("SELECT outbox.approve('k')");
  EXPECT_EQ(standing(), "held []");
  set_guards(deny);
  EXPECT_EQ(standing(), R"(needs_approval ["denied_recipient"])");
}

TEST_F(OutdatedVerdict, AnUndoneCancelHasTheFlagsOfThePayloadAsItWasEdited) {
  set_guards(R"({"amount": {"field": "n", "currency": "usd"}, "approve_above": {"usd": 100}})");
  alice.query(R"(SELECT outbox.enqueue('k', 'd', '{"n": 150}'))");
  rita.query(R"(SELECT outbox.cancel('k'), outbox.edit('k', '{"n": 1500000}'), outbox.uncancel('k'))");
  EXPECT_EQ(standing(), R"(needs_approval ["approve_above"])");
  EXPECT_THAT(peek("k", "flags #>> '{0,message}'"), StartsWith("$15,000.00 is more than"));

  rita.query(R"(SELECT outbox.cancel('k'), outbox.edit('k', '{"n": 1}'), outbox.uncancel('k'))");
  EXPECT_EQ(standing(), R"(needs_approval ["edited"])");
}

TEST_F(OutdatedVerdict, ALateReportDoesNotReviveWhatWasCancelledBeforeItsDoubtWasReopened) {
  set_guards("{}");
  alice.query("SELECT outbox.enqueue('k', 'd', '{}')");
  tick();
  owner.query(R"(
    SELECT outbox_private.commit_batch(c.epoch, c.beat, '[]', jsonb_build_array(to_jsonb(q) || '{"ticket": "t", "provider_key": "p"}'))
    FROM outbox_private.control c, outbox_private.queue q)");
  report(R"({"attempts": 0, "ticket": "t", "attempted": true, "presumed": true, "fact": "unknown",
             "next": "retrying", "doubt": true})");
  report(R"({"attempted": false, "next": "retrying"})");  // the lookup says no
  rita.query("SELECT outbox.cancel('k')");
  owner.query("SELECT outbox_private.distrust_lookup('d', 'hash', 'other')");
  EXPECT_EQ(standing(), "in_doubt []");

  report(R"({"attempts": 0, "ticket": "t", "attempted": true, "fact": "try_later", "next": "retrying"})");
  EXPECT_EQ(rita.text("SELECT outcome FROM outbox.attempts"), "try_later");
  EXPECT_EQ(standing(), "in_doubt []");
}

TEST_F(OutdatedVerdict, ANewFieldRuleStopsWhatWasQueuedBeforeIt) {
  set_guards("{}");
  alice.query(
      R"(SELECT outbox.enqueue(k, 'd', '{"n": 1}') FROM unnest('{k, approved, requeued}'::text[]) k)");
  alice.query(R"(SELECT outbox.enqueue('fits', 'd', '{"slug": "a"}'))");
  rita.query("SELECT outbox.approve('approved'), outbox.cancel('requeued')");
  set_guards(
      "{}",
      R"({"object": true, "fields": [{"name": "slug", "type": "string", "required": true}], "base": {}})");
  rita.query("SELECT outbox.requeue('requeued')");
  for (const char* key : {"k", "approved", "requeued"})
    EXPECT_EQ(standing(key), R"(needs_approval ["fields"])") << key;
  EXPECT_THAT(peek("k", "flags #>> '{0, message}'"), testing::StartsWith("payload.slug breaks a rule"));
  EXPECT_EQ(standing("fits"), "held []");

  rita.query(R"(SELECT outbox.approve('approved'), outbox.edit('k', '{"slug": "b"}'))");
  tick();
  EXPECT_EQ(standing("approved"), "held []");
  EXPECT_EQ(standing(), R"(needs_approval ["edited"])");
}

TEST_F(OutdatedVerdict, OfTwoThatANewRuleMakesTwinsOnlyTheLaterWaits) {
  set_guards(R"({"lookalike": {"window_ms": 3600000}})");
  alice.query(R"(SELECT outbox.enqueue('k', 'd', '{"id": 7, "z": 1}'))");
  alice.query(R"(SELECT outbox.enqueue('later', 'd', '{"id": 7, "z": 2}'))");
  tick();
  set_guards(R"({"lookalike": {"window_ms": 3600000, "fields": ["id"]}})");
  EXPECT_EQ(standing(), "held []");
  EXPECT_EQ(standing("later"), R"(needs_approval ["lookalike"])");
}

using AllowedVerbs = SqlTest;

TEST_F(AllowedVerbs, AnAgentHasNoneOnAnothersAction) {
  enqueue("k");
  EXPECT_EQ(alice.text("SELECT outbox.receipt('k') -> 'allowed_verbs'"), R"(["cancel"])");
  EXPECT_EQ(bob.text("SELECT outbox.receipt('k') -> 'allowed_verbs'"), "[]");
}

}  // namespace
}  // namespace outbox::test
