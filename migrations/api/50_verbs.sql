-- What a reviewer can do to one action. Each verb names the states that allow it, and returns the receipt.

CREATE OR REPLACE FUNCTION outbox.cancel(key text, note text DEFAULT NULL, revision integer DEFAULT NULL,
                                         etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.require_role('cancel', 'agent', 'reviewer'), outbox_private.check_note('note', note);
  a := outbox_private.begin_change('cancel', key, '{held, needs_approval, retrying, failed, cancelled}', revision, etag);
  IF a.state <> 'cancelled' THEN
    UPDATE outbox_private.action SET state = 'cancelled', finished_at = clock_timestamp(), flags = '[]',
      stops = stops + 1, withheld_until = NULL,
      cancelled_from = jsonb_build_object('state', state, 'flags', flags, 'by', outbox_private.actor())
    WHERE id = a.id RETURNING * INTO a;
    INSERT INTO outbox_private.wake VALUES (a.id);
    PERFORM outbox_private.log_change(a, 'cancelled', jsonb_build_object('note', note));
  ELSIF a.cancelled_from ->> 'by' <> outbox_private.actor() THEN
    -- This caller is told that it will not be sent, so the first one's undo must not bring it back.
    UPDATE outbox_private.action SET cancelled_from = cancelled_from - 'by' WHERE id = a.id;
  END IF;
  RETURN outbox_private.receipt_of(a, 'This action');
END $$;

-- The flags of an action that has ended, with those that a cancel put aside.
CREATE OR REPLACE FUNCTION outbox_private.last_flags(a outbox_private.action) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN outbox_private.merged_flags(coalesce(a.cancelled_from -> 'flags', '[]'), a.flags);
END $$;

-- Takes back the caller's own cancel. The action never leaves sooner, or with less approval, than without it.
CREATE OR REPLACE FUNCTION outbox.uncancel(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reviewer text := outbox_private.require_role('undo a cancel', 'reviewer');
  a outbox_private.action := outbox_private.begin_change('uncancel', key, '{cancelled}', revision, etag);
  d outbox_private.destination := outbox_private.find_destination(a.destination, even_if_removed => true);
BEGIN
  IF a.cancelled_from ->> 'by' IS DISTINCT FROM reviewer THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Requeue it if it should go after all',
      MESSAGE = format('someone else has cancelled %s, so it stays cancelled', outbox_private.quoted(a.key));
  END IF;
  a.state := a.cancelled_from ->> 'state';
  a.flags := outbox_private.last_flags(a);
  IF a.state <> 'failed' THEN
    PERFORM outbox_private.refuse_denied_since(a);
    a.flags := outbox_private.merged_flags(a.flags, CASE WHEN a.unfilled IS NULL THEN outbox_private.approval_flags(d)
                                                         ELSE '[]' END);
    a.flags := a.flags || outbox_private.overtaken_flags(d, a);
    a.flags := a.flags || outbox_private.fresh_flags(d, a.id, a.revision, a.flags || coalesce(a.approved_flags, '[]'));
    a.state := CASE a.flags WHEN '[]' THEN a.state ELSE 'needs_approval' END;
    a.stage := CASE a.state WHEN 'retrying' THEN a.stage ELSE 'new' END;
    a.release_at := outbox_private.with_a_minute_left(a, d);
    a.finished_at := NULL;
  END IF;
  UPDATE outbox_private.action
  SET state = a.state, flags = a.flags, stage = a.stage, release_at = a.release_at, finished_at = a.finished_at,
      reviewed = true, cancelled_from = NULL
  WHERE id = a.id RETURNING * INTO a;
  INSERT INTO outbox_private.wake VALUES (a.id);
  PERFORM outbox_private.log_change(a, 'requeued', jsonb_build_object('from', 'cancelled', 'undo', true));
  RETURN outbox_private.receipt_of(a, 'The cancel is undone: the action');
END $$;

CREATE OR REPLACE FUNCTION outbox.edit(key text, payload jsonb, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
BEGIN
  PERFORM outbox_private.require_role('edit', 'reviewer');
  a := outbox_private.begin_change('edit', key, '{held, needs_approval, retrying, failed, cancelled, expired}',
                                   revision, etag);
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  payload := outbox_private.decoded(payload);
  IF a.bind IS NOT NULL THEN
    a := outbox_private.rebound(a, payload);
  END IF;
  PERFORM outbox_private.add_revision(a, d, payload);
  IF outbox_private.is_waiting(a.state) THEN
    a.release_at := outbox_private.with_a_minute_left(a, d);
  END IF;
  -- A provider that saw the old payload under its key would refuse the new one, or replay its old answer.
  UPDATE outbox_private.action
  SET revision = a.revision + 1, generation = generation + (attempts > 0)::integer, edited = true,
      reviewed = true, release_at = a.release_at, unfilled = a.unfilled, stage = a.stage, state = a.state,
      flags = a.flags, error = a.error, withheld_until = NULL
  WHERE id = a.id RETURNING * INTO a;
  PERFORM outbox_private.log_change(a, 'edited', jsonb_build_object('revision', a.revision));
  a := outbox_private.rejudge(a.id, 'edited');
  RETURN outbox_private.receipt_of(a, 'Edited: the action');
END $$;

CREATE OR REPLACE FUNCTION outbox.approve(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
  codes jsonb;
BEGIN
  PERFORM outbox_private.require_role('approve', 'reviewer');
  a := outbox_private.begin_change('approve', key, '{held, needs_approval, retrying}', revision, etag);
  IF revision IS NULL AND etag IS NULL AND a.agent_revision > 1 THEN
    RAISE SQLSTATE 'OB004' USING
      MESSAGE = format('%s was replaced by its agent, and is at revision %s', outbox_private.quoted(a.key), a.revision),
      HINT = 'Look at it, and name the revision that you approve';
  ELSIF outbox_private.failed_only_a_condition(a) THEN
    a.unfilled := NULL; a.stage := 'new';
  ELSIF a.unfilled IS NOT NULL THEN
    RETURN outbox_private.approve_template(a);
  END IF;
  PERFORM outbox_private.refuse_denied_since(a);
  codes := jsonb_path_query_array(a.flags, '$[*].code');
  UPDATE outbox_private.revision r SET approved_copy = true
  WHERE codes ? 'lookalike' AND r.action_id = a.id AND r.revision = a.revision;
  IF a.doubt_since IS NULL THEN
    a.state := CASE a.state WHEN 'retrying' THEN 'retrying' ELSE 'held' END;
    a.approved_flags := outbox_private.merged_flags(coalesce(a.approved_flags, '[]'), a.flags);
    a.armed := true; a.reviewed := true; a.flags := outbox_private.parent_flags(a.flags);
  END IF;
  UPDATE outbox_private.action
  SET state = a.state, armed = a.armed, reviewed = a.reviewed, flags = a.flags, approved_flags = a.approved_flags,
      unfilled = a.unfilled, stage = a.stage, release_at = greatest(clock_timestamp(), not_before), held_until = NULL
  WHERE id = a.id RETURNING * INTO a;
  PERFORM outbox_private.log_change(a, 'approved', jsonb_build_object('revision', a.revision,
                                                                      'flags', nullif(codes, '[]')));
  PERFORM outbox_private.hurry();
  RETURN outbox_private.receipt_of(a, 'Approved: the action');
END $$;

-- With `editing`, it is an editor's postponement and no decision: the agent may still replace the payload.
-- `until` is an instant, and `duration` a length, which a step of the clock doesn't change.
CREATE OR REPLACE FUNCTION outbox.hold(key text, until timestamptz DEFAULT NULL, revision integer DEFAULT NULL,
                                       etag text DEFAULT NULL, editing boolean DEFAULT false,
                                       duration interval DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  reviewer text := outbox_private.require_role('hold', 'reviewer');
  a outbox_private.action;
BEGIN
  IF duration IS NOT NULL THEN
    PERFORM outbox_private.check_span('duration', duration);
    PERFORM outbox_private.bad_input('duration', 'can''t be given together with until') WHERE until IS NOT NULL;
  END IF;
  PERFORM outbox_private.check_time('until', until);
  IF until <= clock_timestamp() THEN
    PERFORM outbox_private.bad_input('until', format('is %s, which has passed', outbox_private.utc(until)));
  END IF;
  a := outbox_private.begin_change('hold', key, '{held, retrying}', revision, etag);
  a.held_until := greatest(a.held_until, CASE WHEN editing IS NOT TRUE THEN until END);
  until := coalesce(until, clock_timestamp() + duration);
  IF editing THEN
    until := outbox_private.postponed(a, coalesce(until, clock_timestamp() + interval '1 minute'));
    IF until > a.release_at THEN
      UPDATE outbox_private.action SET release_at = until WHERE id = a.id RETURNING * INTO a;
      PERFORM outbox_private.log_change(a, 'held', jsonb_build_object('until', outbox_private.utc(until), 'editing', true));
    END IF;
    RETURN outbox_private.receipt_of(a, 'This action');
  ELSIF until IS NULL THEN
    a.state := 'needs_approval';
    a.flags := a.flags || outbox_private.flag('held_by_reviewer', reviewer || ' held it until a person approves it.');
  END IF;
  UPDATE outbox_private.action
  SET state = a.state, flags = a.flags, reviewed = true, release_at = greatest(release_at, until), stops = stops + 1,
      withheld_until = NULL, held_until = a.held_until
  WHERE id = a.id RETURNING * INTO a;
  PERFORM outbox_private.log_change(a, 'held', jsonb_build_object('until', outbox_private.utc(until)));
  RETURN outbox_private.receipt_of(a, 'This action');
END $$;

CREATE OR REPLACE FUNCTION outbox.requeue(key text, revision integer DEFAULT NULL, etag text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
  detail jsonb;
BEGIN
  PERFORM outbox_private.require_role('requeue', 'reviewer');
  a := outbox_private.begin_change('requeue', key, '{failed, cancelled, expired}', revision, etag);
  PERFORM outbox_private.refuse_denied_since(a);
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  a.flags := CASE WHEN a.unfilled IS NULL THEN outbox_private.approval_flags(d) ELSE '[]' END
             || jsonb_path_query_array(outbox_private.last_flags(a),
                                       '$[*] ? (@.code == "restored" || @.code == "condition_dropped")');
  a.flags := a.flags || outbox_private.overtaken_flags(d, a);
  a.release_at := outbox_private.earliest_release(d, a.not_before, NULL);
  detail := jsonb_build_object('from', a.state);
  IF a.expires_at < a.release_at + interval '1 minute' THEN
    detail := detail || jsonb_build_object('cleared_expires_at', outbox_private.utc(a.expires_at));
    a.expires_at := NULL;
  END IF;
  UPDATE outbox_private.action
  SET state = outbox_private.state_under(a.flags), flags = a.flags, stage = 'new', armed = false, reviewed = true,
      release_at = a.release_at, expires_at = a.expires_at, generation = generation + 1, failures = 0,
      resends = 0, refused_from = NULL, held_until = NULL,
      failing_since = NULL, finished_at = NULL, result = NULL, error = NULL, cancelled_from = NULL
  WHERE id = a.id RETURNING * INTO a;
  INSERT INTO outbox_private.wake VALUES (a.id);
  PERFORM outbox_private.log_change(a, 'requeued', detail);
  a := outbox_private.rejudge(a.id, 'requeued');
  IF outbox_private.is_imminent(a) THEN
    PERFORM outbox_private.hurry();
  END IF;
  RETURN outbox_private.receipt_of(a, 'Requeued: the action');
END $$;
