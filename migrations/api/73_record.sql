-- Writes down what became of attempts. core/policy.h has chosen each next step; these functions decide
-- whether it still applies. The caller has locked the actions. Recording the same report twice is harmless.

-- The flags of an action that a report makes `sent`. The receiver's words may quote what was erased.
CREATE OR REPLACE FUNCTION outbox_private.flags_when_sent(unfinished boolean, reason text, erased_at timestamptz)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN unfinished
              THEN outbox_private.flag('unfinished', 'The call arrived, and isn''t repeated: '
                                       || coalesce(CASE WHEN erased_at IS NULL THEN nullif(reason, '') END,
                                                   'the work isn''t done'))
              ELSE '[]' END
$$;

-- Keeps the whole of a sent action's reply, or with a null `whole_result`, drops that of an earlier one.
CREATE OR REPLACE FUNCTION outbox_private.keep_reply(sent_id bigint, whole_result jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM outbox_private.reply WHERE action_id = sent_id;
  INSERT INTO outbox_private.reply
  SELECT a.id, whole_result FROM outbox_private.action a
  WHERE a.id = sent_id AND a.erased_at IS NULL AND whole_result IS NOT NULL;
END $$;

-- "Delivered" wins from any state, also when it comes late from a former dispatcher. Returns whether any
-- other action awaits one of these.
CREATE OR REPLACE FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  sent_ids bigint[];
  woke boolean;
BEGIN
  WITH closed AS (
    -- An unfinished action may be voided and sent anew, so its attempt keeps a copy of the reply.
    UPDATE outbox_private.attempt t
    SET outcome = 'delivered', finished_at = moment, presumed = false, error = NULL,
        result = CASE WHEN r.unfinished THEN (SELECT r.result FROM outbox_private.action a
                                              WHERE a.id = r.id AND a.erased_at IS NULL) END
    FROM unnest(reports) r
    WHERE t.action_id = r.id AND t.number = r.attempts + 1 AND t.ticket = r.ticket
      AND (t.outcome IS NULL OR t.presumed)
    RETURNING r.id, r.result, r.unfinished, r.error, t.number
  ), sent AS (
    UPDATE outbox_private.action a
    SET state = 'sent', settled_by = 'reply', finished_at = moment, doubt_since = NULL, error = NULL,
        flags = outbox_private.flags_when_sent(c.unfinished, c.error, a.erased_at),
        result = CASE WHEN a.erased_at IS NULL THEN c.result END
    FROM closed c WHERE a.id = c.id AND a.settled_by IS DISTINCT FROM 'reply'
    RETURNING a.id, a.key, a.run, c.number, c.unfinished
  ), logged AS (
    INSERT INTO outbox_private.event (at, action_id, key, run, type, actor, detail)
    SELECT moment, id, key, run, CASE WHEN unfinished THEN 'unfinished' ELSE 'sent' END, session_user,
           jsonb_build_object('attempt', number)
    FROM sent
  ), woken AS (
    INSERT INTO outbox_private.wake
    SELECT s.id FROM sent s
    WHERE (SELECT true FROM outbox_private.waiter w WHERE w.parent_id = s.id LIMIT 1)
    RETURNING parent_id
  )
  SELECT array_agg(id), EXISTS (SELECT FROM woken) INTO sent_ids, woke FROM sent;

  PERFORM outbox_private.keep_reply(r.id, r.whole_result) FROM unnest(reports) r
  WHERE (r.whole_result IS NOT NULL OR (SELECT true FROM outbox_private.reply k WHERE k.action_id = r.id))
    AND r.id = ANY (sent_ids);
  RETURN woke;
END $$;

-- Puts a locked action that isn't sent back in doubt, about its calls from number `first` on. A call that is in
-- flight can't be stopped, but only its delivery will end that doubt.
CREATE OR REPLACE FUNCTION outbox_private.reopen_doubt(a outbox_private.action, first integer, why text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE outbox_private.action
  SET state = CASE state WHEN 'sending' THEN state ELSE 'in_doubt' END,
      doubt_since = coalesce(doubt_since, clock_timestamp()), doubt_from = first, repeatable = false,
      finished_at = NULL, cancelled_from = NULL, result = NULL, error = why,
      flags = jsonb_path_query_array(flags, '$[*] ? (@.code == "restored")')
  WHERE id = a.id;
  IF a.state <> 'sending' THEN
    INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
    VALUES (a.id, a.key, a.run, 'in_doubt', session_user, jsonb_build_object('doubt', true));
    INSERT INTO outbox_private.wake VALUES (a.id);
  END IF;
END $$;

-- Closes the attempt that the gate wrote. Returns whether the action still hangs on it: a late report may
-- replace a presumption, but not a person's verdict, a later attempt, or the doubt that a restore casts. Word
-- that the call arrived outweighs all that was concluded without it.
CREATE OR REPLACE FUNCTION outbox_private.close_attempt(a outbox_private.action, r outbox_private.report)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE outbox_private.attempt t
  SET outcome = r.fact, finished_at = clock_timestamp(), presumed = r.presumed, arrived = coalesce(r.arrived, false),
      result = CASE WHEN a.erased_at IS NULL THEN r.result END,
      error = CASE WHEN a.erased_at IS NULL THEN r.error END
  WHERE t.action_id = r.id AND t.number = r.attempts + 1 AND t.ticket = r.ticket
    AND (t.outcome IS NULL OR t.presumed AND NOT r.presumed);
  IF NOT FOUND THEN
    RETURN false;
  ELSIF r.arrived AND a.state <> 'sent' AND NOT (a.state = 'sending' AND a.attempts = r.attempts + 1)
        AND (a.doubt_since IS NULL OR a.doubt_from > r.attempts + 1) THEN
    PERFORM outbox_private.reopen_doubt(a, r.attempts + 1, format(
      'A reply that was recorded late says that attempt %s arrived, so it isn''t sent again.', r.attempts + 1));
    RETURN false;
  END IF;
  RETURN a.attempts = r.attempts + 1 AND (a.state = 'sending' OR a.doubt_since IS NOT NULL)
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

-- Whether a report ends a doubt although more has become known since its action was read.
CREATE OR REPLACE FUNCTION outbox_private.is_outweighed(a outbox_private.action, r outbox_private.report)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF a.doubt_since IS NULL OR r.doubt OR r.next = 'sent' THEN
    RETURN false;
  ELSIF r.attempted THEN
    RETURN a.doubt_from <= r.attempts;  -- it speaks only of its own call, and the doubt is older
  END IF;
  RETURN outbox_private.is_known_to_have_arrived(a) OR outbox_private.lookup_wrong(a.destination) IS NOT NULL;
END $$;

-- Every report but a plain delivery.
CREATE OR REPLACE FUNCTION outbox_private.record_step(r outbox_private.report) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  a outbox_private.action;
BEGIN
  IF r.denied_key IS NOT NULL THEN
    PERFORM outbox_private.distrust_lookup(destination, r.denied_by, r.denied_key) FROM outbox_private.action WHERE id = r.id;
  END IF;
  SELECT * INTO a FROM outbox_private.action WHERE id = r.id;
  IF a.state = 'held' AND a.stage = 'ready' AND NOT a.armed THEN  -- it ended before the gate could arm it
    PERFORM outbox_private.arm_these(ARRAY[a.id]);
    SELECT * INTO a FROM outbox_private.action WHERE id = r.id;
  END IF;
  IF NOT (CASE WHEN r.ticket IS NULL THEN outbox_private.add_attempt(a, r)
               ELSE outbox_private.close_attempt(a, r) END) THEN
    RETURN;
  ELSIF outbox_private.is_outweighed(a, r) THEN
    -- The policy decides again, knowing all.
    r.next := 'retrying'; r.doubt := true; r.repeatable := false; r.delay_ms := 0;
  ELSIF r.next = 'needs_approval' AND NOT r.attempted THEN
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
      resends = resends + (doubt_since IS NOT NULL AND NOT r.doubt AND NOT r.attempted AND r.next = 'retrying')::integer,
      denied_from = coalesce(denied_from, CASE WHEN doubt_since IS NOT NULL AND NOT (r.doubt OR r.attempted)
                                               THEN doubt_from END),
      refused_from = CASE WHEN r.refused AND r.ticket IS NOT NULL AND NOT own THEN coalesce(refused_from, r.attempts + 1)
                          WHEN r.result IS NULL THEN refused_from END,
      flags = CASE r.next WHEN 'sent' THEN outbox_private.flags_when_sent(r.unfinished, r.error, erased_at)
                          WHEN 'needs_approval' THEN flags || outbox_private.flag('keeps_being_refused', r.error)
                          ELSE flags END,
      doubt_since = CASE WHEN r.doubt THEN coalesce(doubt_since, moment) END,
      doubt_from = CASE WHEN doubt_since IS NULL THEN r.attempts + 1 ELSE doubt_from END,
      repeatable = r.repeatable AND (doubt_since IS NULL OR repeatable),
      finished_at = CASE WHEN r.next IN ('sent', 'failed') THEN moment END,
      settled_by = CASE WHEN r.next = 'sent' THEN r.settled_by END,
      result = CASE WHEN r.next IN ('sent', 'failed') THEN r.result END,
      error = CASE WHEN r.next <> 'sent' THEN r.error END
  WHERE id = a.id RETURNING * INTO a;
  INSERT INTO outbox_private.event (at, action_id, key, run, type, actor, detail)
  VALUES (moment, a.id, a.key, a.run,
          CASE WHEN r.unfinished THEN 'unfinished' WHEN r.next = 'needs_approval' THEN 'flagged' ELSE r.next END,
          session_user,
          CASE WHEN r.next = 'needs_approval' THEN jsonb_build_object('flags', a.flags)
               WHEN r.attempted THEN jsonb_build_object('attempt', r.attempts + 1, 'outcome', r.fact)
               WHEN r.next = 'sent' THEN jsonb_build_object('settled_by', r.settled_by)
               ELSE jsonb_build_object('doubt', r.doubt) END);
  IF r.next = 'sent' THEN
    PERFORM outbox_private.keep_reply(a.id, r.whole_result);
  END IF;
  IF r.next IN ('sent', 'failed') THEN
    INSERT INTO outbox_private.wake VALUES (a.id);
  END IF;
END $$;
