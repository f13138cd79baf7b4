// The check on every action, against its rules as they are stated one by one.
#include "fixture.h"

namespace outbox::test {
namespace {

using Soundness = SqlTest;

TEST_F(Soundness, AgreesWithItsRulesInEveryCase) {
  EXPECT_EQ(owner.text(R"(
    WITH either (value) AS (VALUES (true), (false))
    SELECT count(*) FILTER (WHERE sound) || ' sound, ' || count(*) FILTER (WHERE sound IS DISTINCT FROM (
             state <> 'lost' AND stage <> 'lost' AND NOT (template AND (armed OR stage = 'ready'))
             AND (NOT doubted OR state IN ('sending', 'retrying', 'in_doubt')) AND (doubted OR state <> 'in_doubt')
             AND (state = 'sent') = witnessed
             AND (state IN ('sent', 'failed', 'cancelled', 'expired')) = finished)) || ' wrong'
    FROM unnest(outbox_private.all_states() || '{lost}') state, unnest('{new, blocked, ready, lost}'::text[]) stage,
         either a (armed), either t (template), either d (doubted), either w (witnessed), either f (finished),
         outbox_private.is_sound(state, stage, armed, template, doubted, witnessed, finished) sound)"),
            "88 sound, 0 wrong");
}

TEST_F(Soundness, TheTableRefusesWhatBreaksIt) {
  owner.script("SELECT outbox.enqueue('k', 'posts', '{}')");
  EXPECT_THAT(verdict(owner, "UPDATE outbox_private.action SET state = 'sent'"), testing::HasSubstr("23514"));
}

}  // namespace
}  // namespace outbox::test
