-- requeue: gives an action that has ended a new window and a new provider key. No earlier approval covers it.

CREATE OR REPLACE FUNCTION outbox.requeue(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL,
                                          note text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('requeue', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
  detail jsonb := jsonb_build_object('from', a.state, 'note', note);
  known_flags jsonb;
  -- Where an approval takes several people, one alone can't end a wait for it, or a hold, by a cancel and a requeue.
  takes_several CONSTANT boolean := outbox_private.approvals_needed(d, a) > 1;
  awaited_approval CONSTANT boolean := 'needs_approval' IN (a.cancelled_from ->> 'state', outbox_private.state_under(a.flags));
BEGIN
  PERFORM outbox_private.check_note('note', note), outbox_private.check_release(d, a);
  a.flags := outbox_private.with_codes(outbox_private.last_flags(a), '{restored, condition_dropped}');
  a.flags := a.flags || outbox_private.overtaken_flags(d, a);
  IF takes_several AND awaited_approval AND NOT d.approval_required THEN
    a.flags := a.flags || outbox_private.flag('approvals', 'It was waiting for approval when it ended, and still needs that.');
  END IF;
  a.state := outbox_private.state_under(a.flags);
  a.release_at := greatest(outbox_private.earliest_release(d, a.not_before, NULL), CASE WHEN takes_several THEN a.release_at END);
  IF a.expires_at < a.release_at + interval '1 minute' THEN
    detail := detail || jsonb_build_object('cleared_expires_at', outbox_private.utc(a.expires_at));
    a.expires_at := NULL;
  END IF;
  a.generation := a.generation + 1;
  a.reviewed := true;
  a.armed_at := NULL; a.approved_flags := NULL; a.held_until := NULL;
  a.finished_at := NULL; a.result := NULL; a.error := NULL;
  UPDATE outbox_private.retry SET failures = 0, failing_since = NULL, refused_from = NULL, resends = 0 WHERE action_id = a.id;
  PERFORM outbox_private.compare_anew(d, a);

  known_flags := a.flags || outbox_private.approval_flags(d);
  a := outbox_private.rejudge(d, a);
  PERFORM outbox_private.change_action('requeue', a, detail, known_flags);
  IF outbox_private.is_imminent(a) THEN
    PERFORM outbox_private.notify_dispatcher();
  END IF;
  RETURN outbox_private.receipt_of(a, 'Requeued: the action');
END $$;
GRANT EXECUTE ON FUNCTION outbox.requeue(text, integer, text, text) TO outbox_reviewer, outbox_web;
