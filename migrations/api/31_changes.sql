-- What every change to an existing action shares: its lock, its guards and its line in the log.

CREATE OR REPLACE FUNCTION outbox_private.log_change(a outbox_private.action, event_type text,
                                                     event_detail jsonb DEFAULT '{}') RETURNS void
LANGUAGE sql AS $$
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, event_type, outbox_private.actor(), a.run, jsonb_strip_nulls(event_detail))
$$;

-- Locks an action until the commit, and returns its latest version. The gate skips locked rows and checks
-- each again, so a change made under this lock always wins against the send.
--
-- The caller's right is settled before the lock is asked for, and `agent` never changes: no agent gets a
-- lock on another's action, not even for an instant.
CREATE OR REPLACE FUNCTION outbox_private.lock_action(wanted text) RETURNS outbox_private.action
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  seen record;
  a outbox_private.action;
BEGIN
  SELECT id, key, agent INTO seen FROM outbox_private.action WHERE key = outbox_private.normal_key(wanted);
  IF NOT FOUND THEN
    PERFORM outbox_private.unknown_key(wanted);
  ELSIF NOT outbox_private.oversees(seen.agent) THEN
    RAISE insufficient_privilege USING MESSAGE = outbox_private.quoted(seen.key) || ' belongs to another agent';
  END IF;
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = seen.id FOR NO KEY UPDATE;
  -- Only what nobody has touched is left for the gate to arm.
  IF a.stage = 'ready' AND NOT a.armed THEN
    UPDATE outbox_private.action SET stage = 'new' WHERE id = a.id RETURNING * INTO a;
  END IF;
  RETURN a;
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING
    MESSAGE = format('%s is locked by an open transaction, probably of its agent %s, so nothing was changed',
                     outbox_private.quoted(seen.key), outbox_private.quoted(seen.agent)),
    HINT = format('No agent can delay a pause: a reviewer can stop its sends with `outbox pause`, or with '
                  'SELECT outbox.pause(agent => %L), and then try again', seen.agent);
END $$;

CREATE OR REPLACE FUNCTION outbox_private.wrong_state(verb text, a outbox_private.action) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s in state %s: it %s', verb,
    outbox_private.quoted(a.key), a.state, outbox_private.standing(a));
END $$;

-- How a verb starts: the action is locked, as its caller saw it, and in one of `states`. An action that may have
-- arrived can only be tried again or resolved, and one that is unfinished can only be resolved.
CREATE OR REPLACE FUNCTION outbox_private.begin_change(verb text, key text, states text[], seen_revision integer,
                                                       seen_etag text)
RETURNS outbox_private.action LANGUAGE plpgsql AS $$
DECLARE
  a outbox_private.action := outbox_private.lock_action(key);
BEGIN
  IF verb = 'approve' THEN
    PERFORM outbox_private.lock_ended_twin(a);
  ELSIF verb IN ('uncancel', 'requeue') THEN
    PERFORM outbox_private.lock_ended_copies(a);
  END IF;
  IF seen_etag IS NOT NULL AND outbox_private.is_stale(a, seen_etag, stopping => verb IN ('cancel', 'hold')) THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s has changed since you looked: it is at revision %s, and %s', outbox_private.quoted(a.key), a.revision,
      outbox_private.standing(a));
  ELSIF a.state <> ALL (states) OR (a.doubt_since IS NOT NULL AND verb NOT IN ('approve', 'resolve'))
        OR (outbox_private.is_unfinished(a) AND verb <> 'resolve') THEN
    PERFORM outbox_private.wrong_state(verb, a);
  ELSIF a.erased_at IS NOT NULL AND verb NOT IN ('cancel', 'resolve', 'erase') THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s: it was erased', verb, outbox_private.quoted(a.key));
  ELSIF seen_revision <> a.revision THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s is at revision %s, not %s', outbox_private.quoted(a.key), a.revision, seen_revision);
  END IF;
  PERFORM outbox_private.commit_durably();
  RETURN a;
END $$;

-- The release of an action that should wait `until`, for a reviewer's convenience. That must not cost it its send, so
-- it stays ten seconds short of the expiry.
CREATE OR REPLACE FUNCTION outbox_private.postponed(a outbox_private.action, until timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE AS $$ SELECT greatest(a.release_at, least(until, a.expires_at - interval '10 seconds')) $$;

-- The release after an edit or an undo: a minute is left for second thoughts, or the whole hold if that is shorter.
CREATE OR REPLACE FUNCTION outbox_private.with_a_minute_left(a outbox_private.action, d outbox_private.destination)
RETURNS timestamptz LANGUAGE sql AS $$
  SELECT outbox_private.postponed(a, outbox_private.review_end(d, clock_timestamp(), least(d.hold, interval '1 minute')))
$$;

-- A dispatcher's next poll is soon enough for anything that isn't about to be due.
CREATE OR REPLACE FUNCTION outbox_private.is_imminent(a outbox_private.action) RETURNS boolean
LANGUAGE sql AS $$
  SELECT a.state = 'held' AND a.release_at <= clock_timestamp() + interval '1 second'
$$;

CREATE OR REPLACE FUNCTION outbox_private.state_under(flags jsonb) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT CASE flags WHEN '[]' THEN 'held' ELSE 'needs_approval' END $$;
