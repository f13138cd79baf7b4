-- hold: postpones an action, or without a time, keeps it until a person approves it.

-- With `editing`, it only gives a reviewer time to edit. That counts as no review, so the agent may still replace the payload.
-- It also tells others of the editor, and does no more than that for an action that can be edited but isn't on its way.
-- `until` is an instant, and `duration` a length, which a step of the clock doesn't change.
CREATE OR REPLACE FUNCTION outbox.hold(key text, until timestamptz DEFAULT NULL, revision integer DEFAULT NULL,
                                       etag text DEFAULT NULL, editing boolean DEFAULT false,
                                       duration interval DEFAULT NULL, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_role('hold', 'reviewer');
  IF duration IS NOT NULL THEN
    PERFORM outbox_private.check_span('duration', duration);
    PERFORM outbox_private.bad_input('duration', 'can''t be given together with until') WHERE until IS NOT NULL;
  END IF;
  PERFORM outbox_private.check_time('until', until), outbox_private.check_note('note', note);
  IF until <= clock_timestamp() THEN
    PERFORM outbox_private.bad_input('until', format('is %s, which has passed', outbox_private.utc(until)));
  END IF;
  IF editing AND (outbox_private.read_key(outbox_private.normal_key(key))).state
                 IN ('needs_approval', 'failed', 'cancelled', 'expired') THEN
    a := outbox_private.begin_verb('edit', key, revision, etag);
    PERFORM outbox_private.note_editor(a);
    RETURN outbox_private.receipt_of(a, 'This action');
  END IF;
  a := outbox_private.begin_verb('hold', key, revision, etag);
  a.held_until := greatest(a.held_until, CASE WHEN editing IS NOT TRUE THEN until END);
  until := coalesce(until, clock_timestamp() + duration);
  IF editing THEN
    PERFORM outbox_private.note_editor(a);
    until := outbox_private.postponed(a, coalesce(until, clock_timestamp() + interval '1 minute'));
    IF until > a.release_at THEN
      a.release_at := until;
      PERFORM outbox_private.change_action('hold', a, jsonb_build_object('until', outbox_private.utc(until), 'editing', true));
    END IF;
    RETURN outbox_private.receipt_of(a, 'This action');
  ELSIF until IS NULL THEN
    a.state := 'needs_approval';
    a.flags := a.flags || outbox_private.flag('held_by_reviewer',
                                              outbox_private.decider() || ' held it until a person approves it.');
  END IF;
  a.reviewed := true;
  a.release_at := greatest(a.release_at, until);
  a.stops := a.stops + 1;
  a.withheld_until := NULL;
  PERFORM outbox_private.change_action('hold', a, jsonb_build_object('until', outbox_private.utc(until), 'note', note));
  RETURN outbox_private.receipt_of(a, 'This action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.hold(text, timestamptz, integer, text, boolean, interval, text) TO outbox_reviewer, outbox_web;
