// The check on every action, against its rules as they are stated one by one.
#include "fixture.h"

namespace outbox::test {
namespace {

using Soundness = SqlTest;

TEST_F(Soundness, AgreesWithItsRulesInEveryCase) {
  EXPECT_EQ(owner.text(R"(
    WITH either (value) AS (VALUES (true), (false))
    SELECT count(*) FILTER (WHERE sound) || ' sound, ' || count(*) FILTER (WHERE sound IS DISTINCT FROM (
             state <> 'lost' AND waits_for IS DISTINCT FROM 'lost' AND NOT (finished AND waits_for IS NOT NULL)
             AND (coalesce(waits_for, '') NOT IN ('release', 'sender') OR may_leave AND state IN ('held', 'retrying'))
             AND (NOT doubted OR state IN ('sending', 'retrying', 'in_doubt')) AND (doubted OR state <> 'in_doubt')
             AND (state = 'sent') = witnessed
             AND (state IN ('sent', 'failed', 'cancelled', 'expired')) = finished)) || ' wrong'
    FROM unnest(outbox_private.all_states() || '{lost}') state,
         unnest('{arming, parent, release, sender, lost, NULL}'::text[]) waits_for,
         either m (may_leave), either d (doubted), either w (witnessed), either f (finished),
         outbox_private.is_sound(state, waits_for, may_leave, doubted, witnessed, finished) sound)"),
            "56 sound, 0 wrong");
}

TEST_F(Soundness, TheTableRefusesWhatBreaksIt) {
  owner.script("SELECT outbox.enqueue('k', 'posts', '{}')");
  EXPECT_THAT(verdict(owner, "UPDATE forced_action SET state = 'sent'"), testing::HasSubstr("23514"));
}

}  // namespace
}  // namespace outbox::test
