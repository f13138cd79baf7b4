-- send_back: returns an action to its agent, with a note. It then waits for the agent's `replace`, or for a person.

CREATE OR REPLACE FUNCTION outbox.send_back(key text, note text, etag text DEFAULT NULL, revision integer DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('send_back', key, revision, etag);
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF (note COLLATE "default" ~ '\S') IS NOT TRUE THEN
    PERFORM outbox_private.bad_input('note', 'is missing: tell the agent what to change');
  ELSIF a.is_notification THEN
    RAISE SQLSTATE 'OB003' USING
      MESSAGE = format('can''t send back %s: it is Outbox''s own, and has no agent', outbox_private.quoted(a.key));
  END IF;
  a.state := 'needs_approval';
  a.flags := outbox_private.without_codes(a.flags, '{changes_requested}')
             || outbox_private.flag('changes_requested',
                                    outbox_private.decider() || ' sent it back to its agent for changes.');
  a.reviewed := true;
  a.stops := a.stops + 1;
  a.withheld_until := NULL;
  PERFORM outbox_private.change_action('send_back', a, jsonb_build_object('revision', a.revision, 'note', note));
  RETURN outbox_private.receipt_of(a, 'This action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.send_back(text, text, text, integer) TO outbox_reviewer, outbox_web;

-- The action as its agent's answer leaves it. The reviewer asked for a change, so it must not leave unseen for want of a window.
CREATE OR REPLACE FUNCTION outbox_private.resubmitted(d outbox_private.destination, a outbox_private.full_action)
RETURNS outbox_private.full_action LANGUAGE plpgsql AS $$
BEGIN
  a.flags := outbox_private.without_codes(a.flags, '{changes_requested, resubmitted, edited, filled_by_reviewer}');
  IF d.hold = '0' THEN
    a.flags := a.flags || outbox_private.flag('resubmitted',
                                              'Its agent replaced it after it was sent back. Approve it to send it.');
  END IF;
  a.approved_flags := NULL;
  a.edited := false;
  RETURN a;
END $$;
