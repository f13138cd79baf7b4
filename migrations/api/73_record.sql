-- Writes down what became of attempts. core/policy.h has chosen each next step; these functions decide
-- whether it still applies. The caller has locked the actions. Recording the same report twice is harmless.

-- "Delivered" wins from any state, also when it comes late from a former dispatcher. Returns whether any
-- other action awaits one of these.
CREATE OR REPLACE FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
BEGIN
  WITH closed AS (
    UPDATE outbox_private.attempt t
    SET outcome = 'delivered', finished_at = moment, presumed = false, error = NULL, result = NULL
    FROM unnest(reports) r
    WHERE t.action_id = r.id AND t.number = r.attempts + 1 AND t.ticket = r.ticket
      AND (t.outcome IS NULL OR t.presumed)
    RETURNING r.id, r.result, t.number
  ), sent AS (
    UPDATE outbox_private.action a
    SET state = 'sent', settled_by = 'reply', finished_at = moment, doubt_since = NULL, error = NULL,
        flags = '[]', result = CASE WHEN a.erased_at IS NULL THEN c.result END
    FROM closed c WHERE a.id = c.id AND a.settled_by IS DISTINCT FROM 'reply'
    RETURNING a.id, a.key, a.run, c.number
  ), logged AS (
    INSERT INTO outbox_private.event (at, action_id, key, run, type, actor, detail)
    SELECT moment, id, key, run, 'sent', session_user, jsonb_build_object('attempt', number) FROM sent
  )
  INSERT INTO outbox_private.wake
  SELECT s.id FROM sent s
  WHERE (SELECT true FROM outbox_private.waiter w WHERE w.parent_id = s.id LIMIT 1);
  RETURN FOUND;
END $$;

-- Closes the attempt that the gate wrote. Returns whether the action still hangs on it: a late report may
-- replace a presumption, but not a person's verdict, a later attempt, or the doubt that a restore casts.
CREATE OR REPLACE FUNCTION outbox_private.close_attempt(a outbox_private.action, r outbox_private.report)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE outbox_private.attempt t
  SET outcome = r.fact, finished_at = clock_timestamp(), presumed = r.presumed,
      result = CASE WHEN a.erased_at IS NULL THEN r.result END,
      error = CASE WHEN a.erased_at IS NULL THEN r.error END
  WHERE t.action_id = r.id AND t.number = r.attempts + 1 AND t.ticket = r.ticket
    AND (t.outcome IS NULL OR t.presumed AND NOT r.presumed);
  RETURN FOUND AND a.attempts = r.attempts + 1 AND (a.state = 'sending' OR a.doubt_since IS NOT NULL)
         AND NOT a.flags @> '[{"code": "restored"}]';
END $$;

-- Writes an attempt that ended before the gate, if there was one. Returns whether the action is still as it
-- was read.
CREATE OR REPLACE FUNCTION outbox_private.add_attempt(a outbox_private.action, r outbox_private.report)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF a.state NOT IN ('held', 'retrying') OR a.stage <> 'ready' OR a.release_at > clock_timestamp()
     OR (a.key, a.revision, a.generation, a.attempts) <> (r.key, r.revision, r.generation, r.attempts) THEN
    RETURN false;
  ELSIF r.doubt AND a.doubt_since IS NULL AND NOT (r.attempted AND r.fact = 'unknown') THEN
    RETURN false;  -- a late report has ended that doubt meanwhile
  ELSIF NOT r.attempted THEN
    RETURN true;
  END IF;
  INSERT INTO outbox_private.attempt
    (action_id, number, revision, epoch, ticket, provider_key, finished_at, outcome, result, error)
  SELECT a.id, a.attempts + 1, a.revision, c.epoch, '',
         outbox_private.provider_key(c.outbox_id, a.key, a.generation), clock_timestamp(), r.fact, r.result, r.error
  FROM outbox_private.control c;
  RETURN true;
END $$;

-- Every report but a plain delivery.
CREATE OR REPLACE FUNCTION outbox_private.record_step(r outbox_private.report) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  a outbox_private.action;
BEGIN
  SELECT * INTO a FROM outbox_private.action WHERE id = r.id;
  IF a.state = 'held' AND a.stage = 'ready' AND NOT a.armed THEN  -- it ended before the gate could arm it
    PERFORM outbox_private.arm_these(ARRAY[a.id]);
    SELECT * INTO a FROM outbox_private.action WHERE id = r.id;
  END IF;
  IF NOT (CASE WHEN r.ticket IS NULL THEN outbox_private.add_attempt(a, r)
               ELSE outbox_private.close_attempt(a, r) END) THEN
    RETURN;
  ELSIF r.next = 'needs_approval' THEN
    PERFORM outbox_private.turn_back(a, outbox_private.only_if_flag(a, r.error));
    RETURN;
  END IF;

  UPDATE outbox_private.action
  SET state = r.next,
      attempts = r.attempts + r.attempted::integer,
      release_at = CASE WHEN r.next = 'retrying' THEN moment + r.delay_ms * interval '1 ms' ELSE release_at END,
      failures = failures + r.counts::integer,
      failing_since = coalesce(failing_since, CASE WHEN r.counts THEN moment END),
      questions = r.questions,
      doubt_since = CASE WHEN r.doubt THEN coalesce(doubt_since, moment) END,
      doubt_from = CASE WHEN doubt_since IS NULL THEN r.attempts + 1 ELSE doubt_from END,
      repeatable = r.repeatable AND (doubt_since IS NULL OR repeatable),
      finished_at = CASE WHEN r.next IN ('sent', 'failed') THEN moment END,
      settled_by = CASE WHEN r.next = 'sent' THEN r.settled_by END,
      result = CASE WHEN r.next IN ('sent', 'failed') THEN r.result END,
      error = CASE WHEN r.next <> 'sent' THEN r.error END
  WHERE id = a.id;
  INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
  VALUES (a.id, a.key, a.run, r.next, session_user,
          CASE WHEN r.attempted THEN jsonb_build_object('attempt', r.attempts + 1, 'outcome', r.fact)
               WHEN r.next = 'sent' THEN jsonb_build_object('settled_by', r.settled_by)
               ELSE jsonb_build_object('doubt', r.doubt) END);
  IF r.next IN ('sent', 'failed') THEN
    INSERT INTO outbox_private.wake VALUES (a.id);
  END IF;
END $$;
