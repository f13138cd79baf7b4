-- cancel, and its undo.

CREATE OR REPLACE FUNCTION outbox.cancel(key text, note text DEFAULT NULL, revision integer DEFAULT NULL,
                                         etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('cancel', key, revision, etag);
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF a.state <> 'cancelled' THEN
    a.cancelled_from := jsonb_build_object('state', a.state, 'flags', a.flags, 'by', outbox_private.actor());
    a.state := 'cancelled';
    a.finished_at := clock_timestamp();
    a.flags := '[]';
    a.stops := a.stops + 1;
    a.withheld_until := NULL;
    PERFORM outbox_private.change_action('cancel', a, jsonb_build_object('note', nullif(note, ''),
                                         'by_agent', nullif(NOT outbox_private.may_review(a), false)));
  ELSIF a.cancelled_from ->> 'by' <> outbox_private.actor() THEN
    -- This caller is told that it will not be sent, so the first one's undo must not bring it back.
    a.cancelled_from := a.cancelled_from - 'by';
    PERFORM outbox_private.change_action('cancel', a, NULL);
  END IF;
  RETURN outbox_private.receipt_of(a, 'This action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.cancel(text, text, integer, text) TO outbox_agent, outbox_reviewer, outbox_web;

-- The flags of an action that has ended, with those that a cancel put aside.
CREATE OR REPLACE FUNCTION outbox_private.last_flags(a outbox_private.full_action) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN outbox_private.merged_flags(coalesce(a.cancelled_from -> 'flags', '[]'), a.flags);
END $$;

-- Takes back the caller's own cancel. The action never leaves sooner, or with less approval, than without it.
CREATE OR REPLACE FUNCTION outbox.uncancel(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('uncancel', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  IF a.cancelled_from ->> 'by' IS DISTINCT FROM outbox_private.actor() THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Requeue it if it should go after all',
      MESSAGE = format('someone else has cancelled %s, so it stays cancelled', outbox_private.quoted(a.key));
  END IF;
  a.state := a.cancelled_from ->> 'state';
  a.flags := outbox_private.last_flags(a);
  IF a.state <> 'failed' THEN
    PERFORM outbox_private.check_release(d, a);
    a.finished_at := NULL;
    a.approved_flags := outbox_private.without_codes(a.approved_flags, '{approval_required}');
    a.flags := a.flags || outbox_private.overtaken_flags(d, a);
    a.state := CASE a.flags WHEN '[]' THEN a.state ELSE 'needs_approval' END;
    a := outbox_private.rejudge(d, a);
    a.flags := a.flags || outbox_private.edited_flag(a);
    a.release_at := outbox_private.with_a_minute_left(a, d);
  END IF;
  a.reviewed := true;
  PERFORM outbox_private.change_action('uncancel', a, jsonb_build_object('from', 'cancelled', 'undo', true));
  RETURN outbox_private.receipt_of(a, 'The cancel is undone: the action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.uncancel(text, integer, text) TO outbox_reviewer, outbox_web;
