-- Steps: named work that one run does at a time, and that is not done again once it is finished.
--
-- A lease only says when another run may take over. The token decides who may finish, and it stays good
-- until one does.

CREATE OR REPLACE FUNCTION outbox_private.checked_key(key text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  key := outbox_private.normal_key(key);
  PERFORM outbox_private.check_name('key', key);
  RETURN key;
END $$;

-- The stored state, or what time has made of it: 'abandoned' or 'expired'. Null for no step.
CREATE OR REPLACE FUNCTION outbox_private.step_state(state text, lease_until timestamptz, expires_at timestamptz)
RETURNS text LANGUAGE sql
RETURN CASE WHEN outbox_private.has_passed(expires_at) THEN 'expired'
            WHEN state = 'running' AND outbox_private.has_passed(lease_until) THEN 'abandoned' ELSE state END;
GRANT EXECUTE ON FUNCTION outbox_private.step_state(text, timestamptz, timestamptz)
TO outbox_agent, outbox_reviewer, outbox_dispatcher, outbox_web;

CREATE OR REPLACE FUNCTION outbox_private.log_step(key text, run text, event_type text, detail jsonb) RETURNS bigint
LANGUAGE sql AS $$
  INSERT INTO outbox_private.event (key, type, actor, run, detail)
  VALUES ($1, event_type, outbox_private.actor(), $2, jsonb_strip_nulls($4)) RETURNING id
$$;

-- Why a step can't be begun: 'done', 'busy' or 'abandoned'. Null if it can.
CREATE OR REPLACE FUNCTION outbox_private.step_obstacle(s outbox_private.step, once boolean) RETURNS text
LANGUAGE sql AS $$
  SELECT CASE outbox_private.step_state(s.state, s.lease_until, s.expires_at)
           WHEN 'done' THEN 'done' WHEN 'running' THEN 'busy' WHEN 'abandoned' THEN CASE WHEN once THEN 'abandoned' END END
$$;

-- Starts an attempt. Returns null, and keeps no lock, if another transaction has the step or got there first.
CREATE OR REPLACE FUNCTION outbox_private.take_step(asked outbox_private.step, once boolean) RETURNS jsonb
LANGUAGE plpgsql SET lock_timeout = '200ms' AS $$
DECLARE
  s outbox_private.step;
  was text;
  previous text;
BEGIN
  -- A new step starts as one that was reset, so that there is always a row to lock.
  LOOP
    INSERT INTO outbox_private.step (key, state, token, attempt, agent, began_at, lease, lease_until)
    VALUES (asked.key, 'reset', 0, 0, asked.agent, now(), asked.lease, now()) ON CONFLICT DO NOTHING;
    SELECT * INTO s FROM outbox_private.step WHERE key = asked.key FOR UPDATE;
    EXIT WHEN FOUND;  -- or else it had expired, and the dispatcher has just cleared it
  END LOOP;
  IF outbox_private.step_obstacle(s, once) IS NOT NULL THEN
    RAISE lock_not_available;  -- only rolling this block back frees the row
  END IF;
  was := outbox_private.step_state(s.state, s.lease_until, s.expires_at);
  previous := CASE WHEN was IN ('failed', 'abandoned') THEN was END;
  s.attempt := CASE was WHEN 'expired' THEN 1 ELSE s.attempt + 1 END;
  s.began_at := clock_timestamp();
  -- From the clock, so that tokens still rise after the row was cleared or a backup restored.
  s.token := greatest(s.token + 1, (extract(epoch FROM s.began_at) * 1000000)::bigint);
  UPDATE outbox_private.step
  SET state = 'running', token = s.token, attempt = s.attempt, agent = asked.agent, run = asked.run,
      began_at = s.began_at, lease = asked.lease, lease_until = s.began_at + asked.lease, ttl = asked.ttl,
      expires_at = s.began_at + asked.lease + asked.ttl, extended_at = NULL, finished_at = NULL, result = NULL,
      error = NULL,
      begun_id = outbox_private.log_step(asked.key, asked.run, 'step_begun',
                                         jsonb_build_object('attempt', s.attempt, 'previous', previous))
  WHERE key = asked.key;
  RETURN jsonb_build_object('outcome', 'go', 'token', s.token, 'attempt', s.attempt, 'previous', previous);
EXCEPTION WHEN lock_not_available THEN
  RETURN NULL;
END $$;

-- With `once`, an abandoned step is not begun again, and the outcome is 'abandoned'.
CREATE OR REPLACE FUNCTION outbox.begin_step(key text, run text DEFAULT NULL, lease interval DEFAULT NULL,
                                             ttl interval DEFAULT NULL, once boolean DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  asked outbox_private.step;
  s outbox_private.step;
  obstacle text;
  answer jsonb;
BEGIN
  asked.agent := outbox_private.require_role('begin a step', 'agent');
  asked.key := outbox_private.checked_key(key);
  asked.run := nullif(run, '');
  asked.lease := coalesce(lease, '15 minutes');
  asked.ttl := ttl;
  PERFORM CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
          outbox_private.check_span('lease', lease), outbox_private.check_span('ttl', ttl),
          outbox_private.commit_durably();

  SELECT * INTO s FROM outbox_private.step known WHERE known.key = asked.key;
  obstacle := outbox_private.step_obstacle(s, once);
  IF obstacle IS NULL THEN
    answer := outbox_private.take_step(asked, once);
    IF answer IS NOT NULL THEN
      RETURN answer;
    END IF;
    SELECT * INTO s FROM outbox_private.step known WHERE known.key = asked.key;
    obstacle := coalesce(outbox_private.step_obstacle(s, once), 'busy');
  END IF;
  PERFORM outbox_private.log_step(asked.key, asked.run, 'step_skipped',
                                  jsonb_build_object('because', obstacle, 'by_run', s.run));
  RETURN jsonb_build_object('outcome', obstacle)
      || CASE obstacle WHEN 'done' THEN jsonb_build_object('result', s.result) ELSE '{}' END;
END $$;
GRANT EXECUTE ON FUNCTION outbox.begin_step(text, text, interval, interval, boolean) TO outbox_agent, outbox_web;

-- Locks a step until the commit.
CREATE OR REPLACE FUNCTION outbox_private.lock_step(wanted text) RETURNS outbox_private.step
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
  s outbox_private.step;
BEGIN
  SELECT * INTO s FROM outbox_private.step WHERE key = outbox_private.normal_key(wanted) COLLATE "C" FOR UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'no step has the key ' || outbox_private.quoted(wanted);
  END IF;
  PERFORM outbox_private.commit_durably();
  RETURN s;
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING MESSAGE = format(
    'the step %s is locked by an open transaction, so nothing was changed', outbox_private.quoted(wanted));
END $$;

-- Locks the step whose current token this is, and which is running or has already ended as `ended`.
CREATE OR REPLACE FUNCTION outbox_private.own_step(verb text, key text, token text, ended text)
RETURNS outbox_private.step LANGUAGE plpgsql AS $$
DECLARE
  s outbox_private.step;
BEGIN
  PERFORM outbox_private.require_role(verb || ' a step', 'agent');
  IF token IS NULL THEN
    PERFORM outbox_private.bad_input('token', 'is missing: it is the one that begin_step gave');
  END IF;
  s := outbox_private.lock_step(outbox_private.checked_key(key));
  IF s.token::text <> token OR s.state = 'reset' THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Stop working on it', MESSAGE = format(
      'can''t %s the step %s: the token is stale, because the step was begun again or reset', verb,
      outbox_private.quoted(s.key));
  ELSIF s.state NOT IN ('running', ended) THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s the step %s: it has ended as %s', verb,
                                                  outbox_private.quoted(s.key), s.state);
  END IF;
  RETURN s;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.step_json(wanted text) RETURNS jsonb
LANGUAGE sql AS $$
  SELECT jsonb_build_object('key', key, 'state', outbox_private.step_state(state, lease_until, expires_at),
                            'attempt', attempt, 'expires_at', outbox_private.utc(expires_at),
                            'lease_until', CASE state WHEN 'running' THEN outbox_private.utc(lease_until) END)
  FROM outbox_private.step WHERE key = wanted COLLATE "C"
$$;

-- Ending a step again changes nothing, so a caller whose answer was lost can repeat the call.
CREATE OR REPLACE FUNCTION outbox_private.end_step(s outbox_private.step, ended text, new_result jsonb, new_error text)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock_timestamp();
BEGIN
  IF s.state = 'running' THEN
    UPDATE outbox_private.step
    SET state = ended, finished_at = moment, expires_at = moment + ttl, result = new_result, error = new_error
    WHERE key = s.key;
    PERFORM outbox_private.log_step(s.key, s.run, 'step_' || ended, jsonb_build_object(
      'attempt', s.attempt, 'begun', s.begun_id, 'error', new_error));
  END IF;
  RETURN outbox_private.step_json(s.key);
END $$;

CREATE OR REPLACE FUNCTION outbox.finish_step(key text, token text, result jsonb DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.bounded_bytes('result', result);
  RETURN outbox_private.end_step(outbox_private.own_step('finish', key, token, 'done'), 'done', result, NULL);
END $$;
GRANT EXECUTE ON FUNCTION outbox.finish_step(text, text, jsonb) TO outbox_agent, outbox_web;

CREATE OR REPLACE FUNCTION outbox.fail_step(key text, token text, error text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.check_note('error', error);
  RETURN outbox_private.end_step(outbox_private.own_step('fail', key, token, 'failed'), 'failed', NULL, nullif(error, ''));
END $$;
GRANT EXECUTE ON FUNCTION outbox.fail_step(text, text, text) TO outbox_agent, outbox_web;

-- The lease runs from now; by default it is as long as the first. A lease of zero abandons the step.
CREATE OR REPLACE FUNCTION outbox.extend_step(key text, token text, lease interval DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  s outbox_private.step := outbox_private.own_step('extend', key, token, 'running');
BEGIN
  PERFORM outbox_private.check_span('lease', nullif(lease, '0'));
  s.extended_at := clock_timestamp();
  s.lease_until := s.extended_at + coalesce(lease, s.lease);
  UPDATE outbox_private.step t
  SET extended_at = s.extended_at, lease_until = s.lease_until, expires_at = s.lease_until + t.ttl WHERE t.key = s.key;
  RETURN outbox_private.step_json(s.key);
END $$;
GRANT EXECUTE ON FUNCTION outbox.extend_step(text, text, interval) TO outbox_agent, outbox_web;

-- A token comes as a number from a program's JSON, and as text from `->>`.
CREATE OR REPLACE FUNCTION outbox.finish_step(key text, token bigint, result jsonb DEFAULT NULL) RETURNS jsonb
LANGUAGE sql RETURN outbox.finish_step(key, token::text, result);
CREATE OR REPLACE FUNCTION outbox.fail_step(key text, token bigint, error text DEFAULT NULL) RETURNS jsonb
LANGUAGE sql RETURN outbox.fail_step(key, token::text, error);
CREATE OR REPLACE FUNCTION outbox.extend_step(key text, token bigint, lease interval DEFAULT NULL) RETURNS jsonb
LANGUAGE sql RETURN outbox.extend_step(key, token::text, lease);
GRANT EXECUTE ON FUNCTION outbox.finish_step(text, bigint, jsonb) TO outbox_agent, outbox_web;
GRANT EXECUTE ON FUNCTION outbox.fail_step(text, bigint, text) TO outbox_agent, outbox_web;
GRANT EXECUTE ON FUNCTION outbox.extend_step(text, bigint, interval) TO outbox_agent, outbox_web;

CREATE OR REPLACE FUNCTION outbox.reset_step(key text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  s outbox_private.step;
  was text;
BEGIN
  PERFORM outbox_private.require_role('reset a step', 'reviewer');
  s := outbox_private.lock_step(outbox_private.checked_key(key));
  was := outbox_private.step_state(s.state, s.lease_until, s.expires_at);
  IF was = 'running' THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t reset the step %s: it is running, with a lease until %s',
                                                  outbox_private.quoted(s.key), outbox_private.utc(s.lease_until));
  ELSIF s.state <> 'reset' THEN
    UPDATE outbox_private.step t SET state = 'reset', result = NULL, error = NULL WHERE t.key = s.key;
    PERFORM outbox_private.log_step(s.key, NULL, 'step_reset', jsonb_build_object('was', was));
  END IF;
  RETURN outbox_private.step_json(s.key);
END $$;
GRANT EXECUTE ON FUNCTION outbox.reset_step(text) TO outbox_reviewer, outbox_web;

-- All agents share the steps. The token is only for the run that was given it.
CREATE OR REPLACE VIEW outbox.steps WITH (security_barrier) AS
SELECT s.key, outbox_private.step_state(s.state, s.lease_until, s.expires_at) AS state, s.attempt, s.agent, s.run,
       s.began_at, CASE s.state WHEN 'running' THEN s.lease_until END AS lease_until, s.finished_at, s.expires_at,
       s.result, s.error
FROM outbox_private.step s
WHERE (SELECT outbox_private.may_read()) AND NOT outbox_private.has_passed(s.expires_at);
GRANT SELECT ON outbox.steps TO outbox_agent, outbox_reviewer, outbox_web;
