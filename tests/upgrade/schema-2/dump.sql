-- PostgreSQL database dump



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;


CREATE SCHEMA outbox;



CREATE SCHEMA outbox_private;



CREATE TYPE outbox_private.journal_entry AS (
	ticket text,
	key text,
	destination text,
	agent text,
	generation integer,
	number integer,
	at_ms bigint,
	reference text,
	delivered boolean,
	result jsonb,
	arrived boolean,
	unfinished boolean,
	error text,
	whole_result jsonb
);



CREATE TYPE outbox_private.queue_head AS (
	agent text COLLATE pg_catalog."C",
	release_at timestamp with time zone,
	id bigint,
	own boolean
);



CREATE TYPE outbox_private.report AS (
	id bigint,
	key text,
	revision integer,
	generation integer,
	attempts integer,
	ticket text,
	attempted boolean,
	presumed boolean,
	fact text,
	result jsonb,
	error text,
	next text,
	delay_ms bigint,
	doubt boolean,
	repeatable boolean,
	counts boolean,
	questions integer,
	settled_by text,
	arrived boolean,
	unfinished boolean,
	whole_result jsonb,
	refused boolean,
	denied_key text,
	denied_by text
);



CREATE FUNCTION outbox.act_as(secret text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  -- An empty setting would mean "as myself".
  PERFORM set_config('outbox.secret', coalesce(nullif(secret, ''), 'none'), true);
  RETURN to_jsonb(outbox_private.bearer());
END $$;



CREATE FUNCTION outbox.activity(since interval DEFAULT '24:00:00'::interval, buckets integer DEFAULT 24) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
DECLARE
  unread int8multirange := (SELECT p.unread FROM outbox_private.progress p);
  recent int8multirange := int8multirange(int8range((SELECT max(id) - 99999 FROM outbox_private.event), NULL));
  exact boolean := NOT EXISTS (SELECT FROM outbox_private.events_in(unread - recent, 1));
  step interval;
  start timestamptz;
BEGIN
  PERFORM outbox_private.require_role('read the activity', 'reviewer');
  IF since IS NULL OR since NOT BETWEEN '1 minute' AND '366 days' THEN
    PERFORM outbox_private.bad_input('since', 'must be from a minute to 366 days');
  ELSIF buckets IS NULL OR buckets NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('buckets', 'must be from 1 to 1,000');
  END IF;
  step := ceil(extract(epoch FROM since) / buckets / 60) * interval '1 minute';
  start := date_bin('1 minute', statement_timestamp(), to_timestamp(0)) + interval '1 minute' - step * buckets;
  RETURN jsonb_build_object('step_seconds', extract(epoch FROM step)::bigint, 'exact', exact, 'buckets', (
    SELECT jsonb_agg(jsonb_build_object('at', outbox_private.utc(at), 'sent', coalesce(sent, 0),
             'skipped', coalesce(skipped, 0), 'cancelled', coalesce(cancelled, 0), 'failed', coalesce(failed, 0)) ORDER BY at)
    FROM generate_series(start, start + step * (buckets - 1), step) at
    LEFT JOIN (SELECT date_bin(step, minute, start) AS at, sum(sent) AS sent, sum(skipped) AS skipped,
                      sum(cancelled) AS cancelled, sum(failed) AS failed
               FROM (TABLE outbox_private.tally UNION ALL SELECT * FROM outbox_private.tally_of(unread * recent)) t
               WHERE minute >= start GROUP BY 1) sums USING (at)));
END $$;



CREATE FUNCTION outbox.approve(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
END $_$;



CREATE FUNCTION outbox.begin_bulk(verb text, actions jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  stopping boolean := verb IN ('cancel', 'hold', 'replace', 'edit');
BEGIN
  PERFORM outbox_private.require_role('act on several actions', 'agent', 'reviewer');
  IF jsonb_typeof(actions) IS DISTINCT FROM 'array' OR actions @? 'strict $[*] ? (@.type() != "object")' THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of {"key", "revision", "etag"}');
  ELSIF jsonb_array_length(actions) > 10000 THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of at most 10,000');
  END IF;
  IF stopping AND (verb = 'cancel' OR outbox_private.has_role('reviewer')) THEN
    PERFORM outbox_private.withhold(ARRAY(SELECT outbox_private.normal_key(item ->> 'key')
                                          FROM jsonb_array_elements(actions) item));
  END IF;
  RETURN (
    WITH chosen AS MATERIALIZED (
      SELECT c.item, c.place, a.key, a.release_at, a.state, outbox_private.twin_key(a.flags) AS twin,
             count(*) OVER (PARTITION BY outbox_private.twin_key(a.flags)) AS copies,
             CASE WHEN a.flags @? '$[*].twin' THEN c.item ->> 'etag' = outbox_private.etag(a) END AS is_fresh
      FROM jsonb_array_elements(actions) WITH ORDINALITY c (item, place)
      LEFT JOIN outbox_private.action a
        ON a.key = outbox_private.normal_key(c.item ->> 'key')
           AND ((SELECT outbox_private.has_role('reviewer')) OR a.agent = (SELECT outbox_private.actor())))
    SELECT coalesce(jsonb_agg(
             CASE WHEN is_fresh AND (copies > 1 OR twin IN (SELECT key FROM chosen))
                  THEN item || jsonb_build_object('etag', outbox_private.whatever_twin(item ->> 'etag')) ELSE item END
             ORDER BY CASE WHEN stopping AND state IN ('held', 'retrying') THEN release_at END, place), '[]')
    FROM chosen);
END $_$;



CREATE FUNCTION outbox.begin_step(key text, run text DEFAULT NULL::text, lease interval DEFAULT NULL::interval, ttl interval DEFAULT NULL::interval, once boolean DEFAULT NULL::boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.cancel(key text, note text DEFAULT NULL::text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.close_session(secret text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.commit_durably();
  DELETE FROM outbox_private.session s WHERE s.hash = outbox_private.secret_hash(secret);
END $$;



CREATE FUNCTION outbox.count(filter jsonb DEFAULT '{}'::jsonb) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT jsonb_build_object('count', cardinality(ids), 'exact', next IS NULL)
  FROM outbox_private.find(filter, outbox_private.most_counted(), NULL)
$$;



CREATE FUNCTION outbox.create_token(name text, role text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  secret text := outbox_private.new_secret('obt_');
BEGIN
  name := outbox_private.normal_key(name);
  PERFORM outbox_private.require_owner('create a token'), outbox_private.check_name('name', name),
          outbox_private.commit_durably();
  IF role IS NULL OR role NOT IN ('agent', 'reviewer') THEN
    PERFORM outbox_private.bad_input('role', 'must be agent or reviewer');
  END IF;
  INSERT INTO outbox_private.token (hash, name, role) VALUES (outbox_private.secret_hash(secret), name, role)
  ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    PERFORM outbox_private.bad_input('name', outbox_private.quoted(name) || ' already has a token: revoke that first');
  END IF;
  PERFORM outbox_private.log_change(NULL, 'token_created', jsonb_build_object('name', name, 'role', role));
  RETURN secret;
END $$;



CREATE FUNCTION outbox.currency_exponents() RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT '{"BIF": 0, "CLP": 0, "DJF": 0, "GNF": 0, "ISK": 0, "JPY": 0, "KMF": 0, "KRW": 0, "PYG": 0, "RWF": 0,
           "UGX": 0, "UYI": 0, "VND": 0, "VUV": 0, "XAF": 0, "XOF": 0, "XPF": 0, "BHD": 3, "IQD": 3, "JOD": 3,
           "KWD": 3, "LYD": 3, "OMR": 3, "TND": 3, "CLF": 4, "UYW": 4}'::jsonb
$$;



CREATE FUNCTION outbox.drill_actions(after text, period interval, as_they_stand boolean) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_role('run a drill', 'reviewer');
  RETURN (
    WITH candidate AS MATERIALIZED (
      SELECT a.id, a.key, a.destination, a.agent, a.run, a.created_at, a.after_keys, a.bind, a.state, a.finished_at,
             a.settled_by, a.erased_at, a.agent_revision, a.created_at >= now() - period AS in_period,
             CASE WHEN as_they_stand THEN a.result END AS result,
             -- One that will be sent needs its latest payload; a duplicate is compared with the agent's own.
             CASE WHEN NOT as_they_stand OR a.finished_at IS NULL THEN a.revision
                  WHEN a.created_at >= now() - period THEN a.agent_revision END AS revision
      FROM outbox_private.action a
      WHERE a.id > coalesce(after::bigint, 0) AND NOT a.own AND (as_they_stand OR a.created_at >= now() - period)
      ORDER BY a.id LIMIT 2000
    ), sized AS (
      SELECT c.*, r.payload, r.addresses, r.bytes,
             sum(coalesce(r.bytes, 0) + octet_length(concat(c.result, c.after_keys)))
               OVER (ORDER BY c.id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
      FROM candidate c LEFT JOIN LATERAL (
        SELECT * FROM outbox_private.revision r WHERE r.action_id = c.id AND r.revision = c.revision LIMIT 1) r ON true
    ), page AS (
      SELECT s.*, (SELECT sha256(convert_to(concat(r.payload, s.bind), 'UTF8')) FROM outbox_private.revision r
                   WHERE s.in_period AND r.action_id = s.id AND r.revision = s.agent_revision
                     AND r.payload IS NOT NULL) AS fingerprint
      FROM sized s WHERE coalesce(s.bytes_before, 0) < 8000000
    )
    SELECT json_build_object('last', max(p.id), 'rows', json_agg(p)) FROM page p HAVING count(*) > 0);
END $$;



CREATE FUNCTION outbox.drill_destinations() RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_role('run a drill', 'reviewer');
  RETURN (SELECT coalesce(jsonb_agg((to_jsonb(d) - 'braked') || jsonb_build_object('sample', (
            SELECT a.result FROM outbox_private.action a
            WHERE a.state = 'sent' AND a.destination = d.name COLLATE "C" ORDER BY a.id DESC LIMIT 1))
            ORDER BY d.name), '[]')
          FROM outbox_private.destination d);
END $$;



CREATE FUNCTION outbox.drill_steps(after text) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_role('run a drill', 'reviewer');
  RETURN (SELECT json_build_object('last', max(s.key), 'rows', json_agg(s)) FROM (
    SELECT *, sum(octet_length(concat(result, error))) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.step WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) s
    WHERE coalesce(s.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;



CREATE FUNCTION outbox.drill_values(after text) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_role('run a drill', 'reviewer');
  RETURN (SELECT json_build_object('last', max(m.key), 'rows', json_agg(m)) FROM (
    SELECT *, sum(octet_length(value::text)) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.memo WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) m
    WHERE coalesce(m.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;



CREATE FUNCTION outbox.edit(key text, payload jsonb, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.enqueue(key text DEFAULT NULL::text, destination text DEFAULT NULL::text, payload jsonb DEFAULT NULL::jsonb, not_before timestamp with time zone DEFAULT NULL::timestamp with time zone, expires_at timestamp with time zone DEFAULT NULL::timestamp with time zone, after_keys text[] DEFAULT NULL::text[], bind jsonb DEFAULT NULL::jsonb, run text DEFAULT NULL::text, reason text DEFAULT NULL::text, if_different text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  asked outbox_private.action;
  seen record;
  d outbox_private.destination;
  receipt jsonb;
BEGIN
  IF NOT outbox_private.is_acting() AND outbox_private.login_has_role('agent') THEN
    asked.agent := session_user;
  ELSE
    asked.agent := outbox_private.require_role('enqueue', 'agent');
  END IF;
  asked.key := outbox_private.normal_key(key);
  asked.destination := destination;
  payload := outbox_private.decoded(payload);
  IF num_nonnulls(not_before, expires_at, after_keys, bind) > 0 THEN
    asked.not_before := not_before;
    asked.expires_at := expires_at;
    asked.after_keys := after_keys;
    asked.bind := nullif(nullif(outbox_private.decoded(bind), 'null'), '{}');
  END IF;

  SELECT (SELECT x FROM outbox_private.destination x WHERE x.name = enqueue.destination) AS destination,
         EXISTS (SELECT FROM outbox_private.pauses_on(asked.destination, asked.agent)) AS paused,
         EXISTS (SELECT FROM outbox_private.action known WHERE known.key = asked.key) AS known_key INTO seen;
  d := seen.destination;
  IF d.guards ? 'key_template' THEN
    SELECT b.key, b.parts, EXISTS (SELECT FROM outbox_private.action known WHERE known.key = b.key)
    INTO asked.key, asked.key_parts, seen.known_key
    FROM outbox_private.built_key(d.guards ->> 'key_template', payload, asked.bind) b;
  END IF;

  IF d.name IS NULL OR NOT outbox_private.is_name(asked.key) THEN
    PERFORM outbox_private.bad_input('key', 'is missing') WHERE asked.key IS NULL;
    PERFORM outbox_private.check_name('key', asked.key), outbox_private.check_name('destination', destination);
  END IF;
  IF num_nonnulls(run, reason, if_different) > 0 THEN
    asked.run := nullif(run, '');
    asked.reason := reason;
    PERFORM CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
            outbox_private.check_note('reason', reason);
    IF if_different NOT IN ('ignore', 'error', 'replace') THEN
      PERFORM outbox_private.bad_input('if_different', 'must be ignore, error or replace');
    END IF;
  END IF;
  IF NOT outbox_private.commits_durably() THEN
    PERFORM outbox_private.commit_durably();
  END IF;

  IF NOT seen.known_key THEN
    receipt := outbox_private.insert_action(asked, payload, d, seen.paused);
  END IF;
  IF receipt IS NULL THEN
    RETURN outbox_private.enqueue_again(asked, payload, if_different);
  END IF;
  RETURN receipt;
END $$;



CREATE FUNCTION outbox.erase(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.require_role('erase', 'reviewer');
  a := outbox_private.begin_change('erase', key, '{sent, failed, cancelled, expired}', revision, etag);
  PERFORM outbox_private.blank(ARRAY[a.id], '{}');
  SELECT * INTO a FROM outbox_private.action WHERE id = a.id;
  RETURN outbox_private.receipt_of(a, 'Erased: the action')
         || jsonb_build_object('warnings', outbox_private.erase_digests_about(a));
END $$;



CREATE FUNCTION outbox.extend_step(key text, token text, lease interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.extend_step(key text, token bigint, lease interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE sql
    RETURN outbox.extend_step(key, (token)::text, lease);



CREATE FUNCTION outbox.fail_step(key text, token text, error text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.check_note('error', error);
  RETURN outbox_private.end_step(outbox_private.own_step('fail', key, token, 'failed'), 'failed', NULL, error);
END $$;



CREATE FUNCTION outbox.fail_step(key text, token bigint, error text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql
    RETURN outbox.fail_step(key, (token)::text, error);



CREATE FUNCTION outbox.finish_step(key text, token text, result jsonb DEFAULT NULL::jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.bounded_bytes('result', result);
  RETURN outbox_private.end_step(outbox_private.own_step('finish', key, token, 'done'), 'done', result, NULL);
END $$;



CREATE FUNCTION outbox.finish_step(key text, token bigint, result jsonb DEFAULT NULL::jsonb) RETURNS jsonb
    LANGUAGE sql
    RETURN outbox.finish_step(key, (token)::text, result);



CREATE FUNCTION outbox.hold(key text, until timestamp with time zone DEFAULT NULL::timestamp with time zone, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text, editing boolean DEFAULT false, duration interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.inspect(key text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.require_role('inspect an action', 'agent', 'reviewer');
  SELECT * INTO a FROM outbox_private.visible_action v WHERE v.key = outbox_private.normal_key(inspect.key);
  IF NOT FOUND THEN
    PERFORM outbox_private.unknown_key(key);
  END IF;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'action', outbox_private.outline(a) || jsonb_build_object('result', a.result, 'payload', (
      SELECT r.payload FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision)),
    'kind', (outbox_private.find_destination(a.destination, even_if_removed => true)).kind,
    'doubt', outbox_private.explain_doubt(a),
    'correction', outbox_private.shown_correction(a),
    'twin', (
      SELECT outbox_private.outline(t) || jsonb_build_object('payload', r.payload)
      FROM outbox_private.action t JOIN outbox_private.revision r ON r.action_id = t.id AND r.revision = t.revision
      WHERE t.id = (SELECT s.id FROM outbox_private.shown_twin(a) s) AND outbox_private.oversees(t.agent)),
    'revisions', (
      SELECT jsonb_agg(jsonb_build_object(
               'key', a.key, 'revision', r.revision, 'at', outbox_private.utc(r.at), 'actor', r.actor,
               'payload', CASE WHEN r.bytes_so_far <= 50 * 1024 * 1024 THEN r.payload END) ORDER BY r.revision)
      FROM (SELECT v.*, sum(v.bytes) OVER (ORDER BY v.revision DESC) AS bytes_so_far FROM outbox_private.revision v
            WHERE v.action_id = a.id ORDER BY v.revision DESC LIMIT 1000) r),
    'attempts', (
      SELECT coalesce(jsonb_agg(to_jsonb(t) || jsonb_build_object('passed_at', outbox_private.utc(t.passed_at),
                                'finished_at', outbox_private.utc(t.finished_at)) ORDER BY t.number), '[]')
      FROM (SELECT * FROM outbox.attempts v WHERE v.key = a.key ORDER BY v.number DESC LIMIT 200) t),
    'events', (
      SELECT coalesce(jsonb_agg(outbox_private.event_json(e) ORDER BY e.id), '[]')
      FROM (SELECT * FROM outbox_private.event v WHERE v.action_id = a.id ORDER BY v.id DESC LIMIT 1000) e));
END $$;



CREATE FUNCTION outbox.list(filter jsonb DEFAULT '{}'::jsonb, page_size integer DEFAULT 50, cursor text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  page record;
BEGIN
  PERFORM outbox_private.check_paging(page_size, list.cursor);
  page := outbox_private.find(filter, coalesce(page_size, 50), list.cursor);
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'actions', (SELECT coalesce(jsonb_agg(outbox_private.outline(a) ORDER BY p.place), '[]')
                FROM unnest(page.ids) WITH ORDINALITY p (id, place) JOIN outbox_private.action a USING (id)),
    'searched_to', (SELECT outbox_private.utc(CASE filter ->> 'order' WHEN 'release' THEN a.release_at ELSE a.created_at END)
                    FROM outbox_private.action a WHERE page.cut AND a.id = split_part(page.next, ':', 2)::bigint));
END $$;



CREATE FUNCTION outbox.list_tokens() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_owner('list tokens');
  RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object(
            'name', t.name, 'role', t.role, 'created_at', outbox_private.utc(t.created_at),
            'sessions', (SELECT count(*) FROM outbox_private.session s
                         WHERE s.token_hash = t.hash AND s.expires_at > now())) ORDER BY t.name), '[]')
          FROM outbox_private.token t);
END $$;



CREATE FUNCTION outbox.log(filter jsonb DEFAULT '{}'::jsonb, page_size integer DEFAULT 50, cursor text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  caller text := outbox_private.require_role('read the log', 'agent', 'reviewer');
  reviewer boolean := outbox_private.has_role('reviewer');
  wanted_key text := outbox_private.normal_key(outbox_private.filter_text(filter, 'key'));
  wanted_id bigint := (SELECT o.id FROM outbox_private.action o WHERE o.key = wanted_key);  -- a step's key has none
  q text := outbox_private.filter_text(filter, 'q');
  since timestamptz := outbox_private.filter_time(filter, 'since');
  until timestamptz := outbox_private.filter_time(filter, 'until');
  types text[] := outbox_private.lines_of('filter.type', coalesce(nullif(filter -> 'type', 'null'), '[]'));
  test text;
  page record;
BEGIN
  PERFORM outbox_private.check_members('filter', filter, '{key, type, actor, run, q, since, until}'),
          outbox_private.check_paging(page_size, log.cursor);
  page_size := coalesce(page_size, 50);
  test := concat_ws(' AND ', 'true', outbox_private.equals('actor', outbox_private.filter_text(filter, 'actor')),
    outbox_private.equals('key', CASE WHEN wanted_id IS NULL THEN wanted_key END),
    outbox_private.equals('run', outbox_private.filter_text(filter, 'run')),
    'a.type = ANY (' || quote_literal(nullif(types, '{}')) || ')',
    'a.at >= ' || quote_literal(since), 'a.at < ' || quote_literal(until),
    CASE WHEN NOT reviewer THEN format(  -- as in the view
      '%L IN (a.actor, (SELECT o.agent FROM outbox_private.action o WHERE o.id = a.action_id))', caller) END,
    outbox_private.mentions('a.key, a.type, a.actor, a.run, a.detail', q));
  page := outbox_private.merge_walks(ARRAY(
    SELECT outbox_private.walk(
      concat('outbox_private.event a WHERE ', condition, ' AND a.id < ' || split_part(log.cursor, ':', 2)),
      ordering, '0::bigint', test, CASE WHEN q IS NULL AND reviewer THEN 100000 ELSE 15000 END, page_size)
    FROM (SELECT r, 'a.id DESC' FROM outbox_private.log_routes(since, until) r WHERE wanted_id IS NULL
          UNION ALL
          SELECT format('a.action_id = ANY (%L)', ARRAY[wanted_id]), 'a.action_id DESC, a.id DESC'
          WHERE wanted_id IS NOT NULL) route (condition, ordering)), page_size);
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'events', (SELECT coalesce(jsonb_agg(outbox_private.event_json(e) ORDER BY e.id DESC), '[]')
               FROM outbox_private.event e WHERE e.id = ANY (page.ids)),
    'searched_to', (SELECT outbox_private.utc(e.at) FROM outbox_private.event e
                    WHERE page.cut AND e.id = split_part(page.next, ':', 2)::bigint));
END $$;



CREATE FUNCTION outbox.metrics() RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  tail int8multirange := p.unread * int8multirange(
    int8range(NULL, (SELECT max(lower(s)) + 10000 FROM unnest(p.unread) s)));
BEGIN
  RETURN jsonb_build_object(
    'totals', outbox_private.summed(p.totals, (
      SELECT jsonb_object_agg(kind, n) FROM (SELECT outbox_private.counted_as(type, detail), count(*)
                                             FROM outbox_private.events_in(tail, NULL) GROUP BY 1) k (kind, n))),
    -- Exact while a state is small. Otherwise the dispatcher's count, unless that is plainly behind.
    'depths', (SELECT jsonb_object_agg(c.state, (
                 SELECT coalesce(jsonb_object_agg(d.name, greatest(0, (seen.depths ->> d.name)::bigint,
                          CASE WHEN seen.stopped_at IS NOT NULL THEN (c.depths ->> d.name)::bigint END)), '{}')
                 FROM outbox_private.destination d))
               FROM outbox_private.census c, outbox_private.count_state(c.state, 0, (
                 SELECT CASE WHEN sum(value::bigint) >= 1000 THEN 100 ELSE 1000 END FROM jsonb_each_text(c.depths))) seen),
    'destinations', (SELECT coalesce(jsonb_object_agg(d.name, jsonb_build_object(
                       'overdue', greatest(0, round(extract(epoch FROM now() - outbox_private.earliest_due(d.name)), 3)),
                       'down', (d.down_since IS NOT NULL)::integer,
                       'lookup_wrong', (outbox_private.lookup_wrong(d.name) IS NOT NULL)::integer,
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, NULL))::integer)), '{}')
                     FROM outbox_private.destination d),
    'pauses', (SELECT count(*) FROM outbox_private.pause),
    'alive', outbox_private.dispatcher_alive()::integer,
    'heartbeat', (SELECT coalesce(round(extract(epoch FROM heartbeat_at), 3), 0) FROM outbox_private.control),
    'digest_failing', EXISTS (SELECT FROM outbox_private.action a WHERE a.id = p.digest_id
                              AND a.state NOT IN ('sent', 'cancelled')
                              AND (a.state IN ('failed', 'in_doubt') OR a.created_at < now() - interval '1 minute'))::integer);
END $$;



CREATE FUNCTION outbox.open_session(token text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  secret text := outbox_private.new_secret('obs_');
  presented bytea := outbox_private.secret_hash(token);
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.hash = presented) THEN
    PERFORM outbox_private.unknown_secret();
  END IF;
  DELETE FROM outbox_private.session WHERE hash IN (
    SELECT s.hash FROM outbox_private.session s WHERE s.token_hash = presented ORDER BY s.expires_at DESC OFFSET 99);
  INSERT INTO outbox_private.session VALUES (outbox_private.secret_hash(secret), presented, now() + interval '7 days');
  RETURN secret;
END $$;



CREATE FUNCTION outbox.pause(destination text DEFAULT NULL::text, agent text DEFAULT NULL::text, reason text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  reviewer text := outbox_private.begin_pause_change('pause', destination, agent);
  known outbox_private.pause;
  added text := concat('Also paused by ', reviewer, ': ' || reason);
  is_news boolean := true;
BEGIN
  PERFORM outbox_private.check_note('reason', reason);
  INSERT INTO outbox_private.pause (destination, agent, actor, reason) VALUES (destination, agent, reviewer, reason)
  ON CONFLICT DO NOTHING RETURNING * INTO known;
  IF NOT FOUND THEN
    -- Whoever resumes must have seen this caller's wish too.
    SELECT * INTO known FROM outbox_private.pause p
    WHERE (p.destination, p.agent) IS NOT DISTINCT FROM (pause.destination, pause.agent);
    is_news := (known.actor <> reviewer OR reason <> coalesce(known.reason, '')) IS TRUE
               AND strpos(coalesce(known.reason, ''), added) = 0;
    UPDATE outbox_private.pause p
    SET id = DEFAULT, reason = CASE WHEN is_news THEN left(concat_ws('; ', p.reason, added), 20000) ELSE p.reason END
    WHERE p.id = known.id;
    known.id := NULL;
  END IF;
  IF is_news THEN
    PERFORM outbox_private.log_change(NULL, 'paused',
      jsonb_build_object('destination', destination, 'agent', agent, 'reason', reason));
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'pause', known.id, 'message', concat(
    'Paused ', outbox_private.pause_scope(destination, agent), '. Calls that are already leaving will finish.',
    CASE WHEN agent IS NOT NULL AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname::text = agent)
              AND NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.name = agent)
         THEN ' No login or token has that name: check its spelling.' END));
END $$;



CREATE FUNCTION outbox.recall(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  wanted text := outbox_private.checked_key(key);
BEGIN
  PERFORM outbox_private.require_role('recall', 'agent', 'reviewer');
  RETURN (SELECT m.value FROM outbox_private.memo m
          WHERE m.key = wanted AND NOT outbox_private.has_passed(m.expires_at));
END $$;



CREATE FUNCTION outbox.receipt(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_role('read a receipt', 'agent', 'reviewer');
  RETURN (SELECT outbox_private.receipt_of(a, 'This action') FROM outbox_private.action a
          WHERE a.key = outbox_private.normal_key(receipt.key));
END $$;



CREATE FUNCTION outbox.remember(key text, value jsonb, ttl interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '10s'
    AS $$
DECLARE
  m outbox_private.memo;
BEGIN
  m.agent := outbox_private.require_role('remember', 'agent');
  m.key := outbox_private.checked_key(key);
  IF value IS NULL THEN
    PERFORM outbox_private.bad_input('value', 'is missing');
  END IF;
  PERFORM outbox_private.bounded_bytes('value', value), outbox_private.check_span('ttl', ttl),
          outbox_private.commit_durably();
  m.stored_at := clock_timestamp();
  m.expires_at := m.stored_at + ttl;
  INSERT INTO outbox_private.memo VALUES (m.key, remember.value, m.agent, m.stored_at, m.expires_at)
  ON CONFLICT ON CONSTRAINT memo_pkey DO UPDATE
  SET value = excluded.value, agent = excluded.agent, stored_at = excluded.stored_at, expires_at = excluded.expires_at;
  RETURN jsonb_build_object('key', m.key, 'expires_at', outbox_private.utc(m.expires_at));
END $$;



CREATE FUNCTION outbox.request_key(name text, request jsonb) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  name := outbox_private.normal_key(name);
  PERFORM outbox_private.check_name('name', name), outbox_private.bounded_bytes('request', request);
  IF length(name) > 190 THEN
    PERFORM outbox_private.bad_input('name', 'must have at most 190 characters, to leave room for the hash');
  ELSIF request IS NULL THEN
    PERFORM outbox_private.bad_input('request', 'is missing');
  END IF;
  RETURN name || ':' || encode(sha256(convert_to(request::text, 'UTF8')), 'hex');
END $$;



CREATE FUNCTION outbox.requeue(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
             || jsonb_path_query_array(outbox_private.last_flags(a), '$[*] ? (@.code == "restored")');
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
END $_$;



CREATE FUNCTION outbox.reset_step(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox.resolve(key text, verdict text, note text DEFAULT NULL::text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  reviewer text := outbox_private.require_role('resolve', 'reviewer');
  a outbox_private.action;
  unfinished boolean;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF verdict IS NULL OR verdict NOT IN ('sent', 'not_sent') THEN
    PERFORM outbox_private.bad_input('verdict', 'must be sent or not_sent');
  END IF;
  a := outbox_private.begin_change('resolve', key, '{in_doubt, retrying, sent}', revision, etag);
  unfinished := outbox_private.is_unfinished(a);
  IF a.doubt_since IS NULL AND NOT unfinished THEN
    PERFORM outbox_private.wrong_state('resolve', a);
  ELSIF verdict = 'not_sent' AND unfinished THEN
    DELETE FROM outbox_private.reply WHERE action_id = a.id;
  ELSIF verdict = 'not_sent' THEN
    PERFORM outbox_private.refuse_early_verdict(a, saw_every_attempt => etag IS NOT NULL);
  END IF;
  UPDATE outbox_private.action
  SET state = CASE verdict WHEN 'sent' THEN 'sent' ELSE 'failed' END,
      settled_by = CASE verdict WHEN 'sent' THEN 'person' END,
      error = CASE WHEN verdict = 'sent' THEN NULL WHEN unfinished THEN reviewer || ' voided it at the provider'
                   ELSE reviewer || ' found that it did not arrive' END,
      result = CASE WHEN verdict = 'not_sent' OR unfinished THEN result END,
      doubt_since = NULL, denied_from = NULL, finished_at = clock_timestamp(), flags = '[]'
  WHERE id = a.id RETURNING * INTO a;
  INSERT INTO outbox_private.wake VALUES (a.id);
  PERFORM outbox_private.log_change(a, 'resolved', jsonb_build_object('verdict', verdict, 'note', note,
                                                                      'unfinished', nullif(unfinished, false)));
  PERFORM outbox_private.hurry();
  RETURN outbox_private.receipt_of(a, CASE WHEN unfinished AND verdict = 'not_sent'
                                           THEN 'Resolved as voided at the provider: the action'
                                           ELSE 'Resolved: the action' END);
END $$;



CREATE FUNCTION outbox.resume(destination text DEFAULT NULL::text, agent text DEFAULT NULL::text, pause text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  lifted boolean;
BEGIN
  PERFORM outbox_private.begin_pause_change('resume', destination, agent);
  IF pause IS NOT NULL THEN
    SELECT p.destination, p.agent INTO destination, agent FROM outbox_private.pause p
    WHERE p.id::text = pause AND (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent);
    IF NOT FOUND THEN
      RAISE SQLSTATE 'OB004' USING HINT = 'Look at the pauses again first',
        MESSAGE = 'that pause was lifted, or set again, since you looked, so nothing was resumed';
    END IF;
  END IF;
  WITH gone AS (
    DELETE FROM outbox_private.pause p
    WHERE (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent) AND (pause IS NULL OR p.id::text = pause)
    RETURNING p.*
  ), noted AS (
    INSERT INTO outbox_private.resumed
    SELECT g.agent, clock_timestamp() FROM gone g WHERE g.agent IS NOT NULL AND g.destination IS NULL
    ON CONFLICT ON CONSTRAINT resumed_pkey DO UPDATE SET at = excluded.at
  )
  SELECT count(*) > 0 INTO lifted FROM gone;
  IF lifted THEN
    PERFORM outbox_private.log_change(NULL, 'resumed', jsonb_build_object('destination', destination, 'agent', agent));
    PERFORM outbox_private.hurry();
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'message', concat(
    CASE WHEN lifted THEN 'Resumed.' ELSE 'There was no such pause.' END,
    (SELECT ' Still paused: ' || string_agg(outbox_private.pause_scope(p.destination, p.agent), '; ' ORDER BY p.at)
            || '.' FROM outbox_private.pause p)));
END $$;



CREATE FUNCTION outbox.revoke_token(name text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  gone outbox_private.token;
BEGIN
  PERFORM outbox_private.require_owner('revoke a token'), outbox_private.commit_durably();
  DELETE FROM outbox_private.token t WHERE t.name = outbox_private.normal_key(revoke_token.name) RETURNING * INTO gone;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'no token has the name ' || outbox_private.quoted(name);
  END IF;
  DELETE FROM outbox_private.session s WHERE s.token_hash = gone.hash;
  PERFORM outbox_private.log_change(NULL, 'token_revoked', jsonb_build_object('name', gone.name, 'role', gone.role));
END $$;



CREATE FUNCTION outbox.runs(run text DEFAULT NULL::text, page_size integer DEFAULT 20, cursor text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
DECLARE
  most_unread CONSTANT integer := 20000;
  wanted text := nullif(run, '');
  shown integer := CASE WHEN wanted IS NULL THEN 50 ELSE 1000 END;
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  below bigint;
  unread record;
BEGIN
  PERFORM outbox_private.require_role('read the runs', 'reviewer'), outbox_private.check_paging(page_size, runs.cursor);
  page_size := coalesce(page_size, 20);
  below := coalesce(split_part(runs.cursor, ':', 2)::bigint, 9223372036854775807);
  SELECT coalesce(sum(n), 0) < most_unread AS exact, outbox_private.summed(p.totals, jsonb_object_agg(type, n)) AS totals
  INTO unread FROM (SELECT e.type, count(*) AS n FROM outbox_private.events_in(p.unread, most_unread) e GROUP BY 1) t;
  RETURN (
    WITH fresh AS MATERIALIZED (
      SELECT * FROM outbox_private.runs_with(p.unread, most_unread)
    ), page AS MATERIALIZED (
      SELECT *, row_number() OVER (ORDER BY last_id DESC) AS place FROM (
        (SELECT name, last_id, first_at, last_at, counts FROM fresh
         WHERE last_id < below AND (wanted IS NULL OR name = wanted) ORDER BY last_id DESC LIMIT page_size + 1)
        UNION ALL
        (SELECT * FROM outbox_private.run
         WHERE last_id < below AND (wanted IS NULL OR name = wanted) AND name NOT IN (SELECT name FROM fresh)
         ORDER BY last_id DESC LIMIT page_size + 1)) candidates
    )
    SELECT jsonb_build_object(
      'now', outbox_private.utc(statement_timestamp()), 'exact', unread.exact,
      'next', (SELECT '0:' || last_id FROM page WHERE place = page_size AND (SELECT count(*) FROM page) > page_size),
      'totals', (SELECT jsonb_build_object(
        'runs', outbox_private.count_in(p.totals, 'runs') + count(*) FILTER (WHERE is_new),
        'duplicate_runs', outbox_private.count_in(p.totals, 'duplicate_runs') + count(*) FILTER (WHERE newly_duplicate),
        'effects_prevented', outbox_private.count_in(unread.totals, 'skipped'),
        'steps_skipped', outbox_private.count_in(unread.totals, 'step_skipped')) FROM fresh),
      'runs', (SELECT coalesce(jsonb_agg(outbox_private.run_story(name, shown) || jsonb_build_object(
        'run', name, 'began_at', outbox_private.utc(first_at), 'last_at', outbox_private.utc(last_at),
        'duplicate', outbox_private.is_duplicate_run(counts),
        'counts', jsonb_build_object('stages', outbox_private.count_in(counts, 'step_begun'),
                                     'actions', outbox_private.count_in(counts, 'queued', 'replaced'),
                                     'skips', outbox_private.count_in(counts, 'skipped', 'step_skipped')))
        ORDER BY place), '[]') FROM page WHERE place <= page_size)));
END $$;



CREATE FUNCTION outbox.status() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  caller text := outbox_private.require_role('read the status', 'agent', 'reviewer');
  counts jsonb := (SELECT jsonb_object_agg(s, outbox_private.status_count(s))
                   FROM unnest('{held, needs_approval, sending, retrying, in_doubt, failed}'::text[]) s);
  attention jsonb := outbox_private.status_count(NULL);
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'counts', (SELECT jsonb_object_agg(key, value -> 'count') FROM jsonb_each(counts)),
    'attention', attention -> 'count',
    'exact', NOT jsonb_path_exists(jsonb_build_array(counts, attention), 'strict $.** ? (@.exact == false)'),
    'agents', CASE WHEN outbox_private.has_role('reviewer') THEN outbox_private.agent_names()
                   ELSE jsonb_build_array(caller) END,
    'dispatcher', outbox_private.dispatcher_status(),
    'paused', outbox_private.pause_list(),
    'destinations', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'name', d.name, 'kind', d.kind, 'hold_seconds', trim_scale(extract(epoch FROM d.hold)),
                       'approval_required', d.approval_required, 'removed', d.removed,
                       'stranded', outbox_private.strands_actions(d.name, d.removed),
                       'down_since', outbox_private.utc(d.down_since), 'down_error', d.down_error,
                       'lookup_wrong', outbox_private.lookup_wrong(d.name, outbox_private.has_role('reviewer')),
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, caller))) ORDER BY d.name), '[]')
                     FROM outbox.destinations d));
END $_$;



CREATE FUNCTION outbox.uncancel(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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



CREATE FUNCTION outbox_private.bearer(OUT name text, OUT role text) RETURNS record
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  presented bytea := outbox_private.secret_hash(current_setting('outbox.secret', true));
BEGIN
  IF NOT (pg_has_role(session_user, 'outbox_web', 'MEMBER') OR pg_has_role(session_user, current_user, 'MEMBER')) THEN
    RAISE insufficient_privilege USING MESSAGE = 'acting for another needs the role outbox_web';
  END IF;
  SELECT t.name, t.role INTO name, role FROM outbox_private.token t WHERE t.hash = presented;
  IF NOT FOUND THEN
    SELECT t.name, t.role INTO name, role
    FROM outbox_private.session s JOIN outbox_private.token t ON t.hash = s.token_hash
    WHERE s.hash = presented AND NOT outbox_private.has_passed(s.expires_at);
  END IF;
  IF NOT FOUND THEN
    PERFORM outbox_private.unknown_secret();
  END IF;
END $$;



CREATE FUNCTION outbox_private.is_acting() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (COALESCE(current_setting('outbox.secret'::text, true), ''::text) <> ''::text);



CREATE FUNCTION outbox_private.actor() RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN outbox_private.is_acting() THEN (outbox_private.bearer()).name ELSE (SESSION_USER)::text END;



CREATE FUNCTION outbox_private.is_sound(state text, stage text, armed boolean, template boolean, doubted boolean, witnessed boolean, finished boolean) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  IF stage <> ALL ('{new, blocked, ready}') OR template AND (armed OR stage = 'ready') THEN
    RETURN false;
  ELSIF NOT (doubted OR witnessed OR finished) THEN
    RETURN state = ANY ('{held, sending, needs_approval, retrying}');
  ELSIF doubted THEN
    RETURN state = ANY ('{sending, retrying, in_doubt}') AND NOT (witnessed OR finished);
  END IF;
  RETURN finished AND CASE WHEN witnessed THEN state = 'sent' ELSE state = ANY ('{failed, cancelled, expired}') END;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE outbox_private.action (
    id bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    destination text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    run text,
    reason text,
    created_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    expires_at timestamp with time zone,
    after_keys text[],
    bind jsonb,
    unfilled jsonb,
    own boolean DEFAULT false NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    stage text DEFAULT 'new'::text NOT NULL COLLATE pg_catalog."C",
    armed boolean DEFAULT false NOT NULL,
    release_at timestamp with time zone NOT NULL,
    flags jsonb DEFAULT '[]'::jsonb NOT NULL,
    approved_flags jsonb,
    key_parts jsonb,
    spends boolean DEFAULT false NOT NULL,
    revision integer DEFAULT 1 NOT NULL,
    agent_revision integer DEFAULT 1 NOT NULL,
    edited boolean DEFAULT false NOT NULL,
    reviewed boolean DEFAULT false NOT NULL,
    generation integer DEFAULT 1 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    questions integer DEFAULT 0 NOT NULL,
    doubt_since timestamp with time zone,
    doubt_from integer,
    repeatable boolean,
    finished_at timestamp with time zone,
    result jsonb,
    settled_by text,
    error text,
    erased_at timestamp with time zone,
    cancelled_from jsonb,
    stops integer DEFAULT 0 NOT NULL,
    withheld_until timestamp with time zone,
    held_until timestamp with time zone,
    resends integer DEFAULT 0 NOT NULL,
    denied_from integer,
    refused_from integer,
    CONSTRAINT sound CHECK (outbox_private.is_sound(state, stage, armed, (unfilled IS NOT NULL), (doubt_since IS NOT NULL), (settled_by IS NOT NULL), (finished_at IS NOT NULL)))
);



CREATE FUNCTION outbox_private.add_attempt(a outbox_private.action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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



CREATE TABLE outbox_private.destination (
    name text NOT NULL,
    kind text NOT NULL,
    hold interval NOT NULL,
    approval_required boolean NOT NULL,
    shape jsonb NOT NULL,
    guards jsonb DEFAULT '{}'::jsonb NOT NULL,
    removed boolean DEFAULT false NOT NULL,
    braked boolean DEFAULT false NOT NULL,
    down_since timestamp with time zone,
    down_error text,
    CONSTRAINT destination_hold_check CHECK ((hold >= '00:00:00'::interval))
)
WITH (toast_tuple_target='8160');



CREATE FUNCTION outbox_private.add_revision(a outbox_private.action, d outbox_private.destination, new_payload jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.check_key_parts(a, new_payload);
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
  SELECT a.id, a.revision + 1, outbox_private.actor(), new_payload, c.addresses, c.bytes
  FROM outbox_private.check_payload(d, new_payload, a.unfilled) c;
END $$;



CREATE FUNCTION outbox_private.address_matches(address text, patterns jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT patterns ?| ARRAY[lower(address COLLATE "C"), '*@' || split_part(lower(address COLLATE "C"), '@', -1)]
$$;



CREATE FUNCTION outbox_private.admits(guards jsonb, agent text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE(((guards -> 'agents'::text) ? agent), true);



CREATE FUNCTION outbox_private.after_hours(hours jsonb, opens timestamp with time zone, wanted interval) RETURNS timestamp with time zone
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  day CONSTANT integer := 86400;
  zone CONSTANT text := hours ->> 'zone';
  span CONSTANT integer := hours -> 'length';
  weekly CONSTANT integer := span * jsonb_array_length(hours -> 'days');
  moment numeric := extract(epoch FROM opens);
  owed numeric := extract(epoch FROM wanted);
  shift numeric;
  clock numeric;  -- the wall clock, set back so that spans begin at its midnight
  staffed boolean;
  until numeric;
BEGIN
  LOOP
    shift := outbox_private.zone_offset(moment, zone);
    IF owed > weekly AND outbox_private.zone_offset(moment + 7 * day, zone) = shift THEN
      moment := moment + 7 * day;
      owed := owed - weekly;
      CONTINUE;
    END IF;
    clock := moment + shift - (hours -> 'from')::integer;
    staffed := clock % day < span AND hours -> 'days' @> to_jsonb((div(clock, day) + 3) % 7 + 1);
    until := outbox_private.steady_until(moment, moment - clock % day + CASE WHEN staffed THEN span ELSE day END, zone);
    IF staffed THEN
      EXIT WHEN owed <= until - moment;
      owed := owed - (until - moment);
    END IF;
    moment := until;
  END LOOP;
  RETURN to_timestamp(moment + owed);
END $$;



CREATE FUNCTION outbox_private.aged_stretch(batch integer) RETURNS TABLE(destinations text[], last_id bigint, action_ids bigint[])
    LANGUAGE sql STABLE
    AS $$
  SELECT g.destinations, s.last_id, s.action_ids
  FROM (SELECT array_agg(destination) AS destinations, retain, read_to FROM outbox_private.retention
        GROUP BY retain, read_to) g,
  LATERAL (
    SELECT max(id) AS last_id, array_agg(action_id) FILTER (WHERE type NOT IN ('queued', 'erased')) AS action_ids
    FROM (SELECT e.id, e.action_id, e.type,
                 bool_and(outbox_private.elapsed(e.at) >= g.retain) OVER (ORDER BY e.id ROWS UNBOUNDED PRECEDING) AS aged
          FROM outbox_private.event e
          WHERE e.id > g.read_to AND e.id < (SELECT lower(unread) FROM outbox_private.progress)
            AND (SELECT outbox_private.elapsed(x.at) FROM outbox_private.event x WHERE x.id > g.read_to
                 ORDER BY x.id LIMIT 1) >= g.retain
          ORDER BY e.id LIMIT batch) e
    WHERE aged) s
  WHERE s.last_id IS NOT NULL ORDER BY random() LIMIT 1
$$;



CREATE FUNCTION outbox_private.agent_names() RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(jsonb_agg(name ORDER BY name), '[]')
  FROM (SELECT name COLLATE "C" FROM outbox_private.sent_agents() name
        UNION (SELECT agent FROM outbox_private.action ORDER BY id DESC LIMIT 1000)) n
$$;



CREATE FUNCTION outbox_private.all_states() RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT '{held, needs_approval, sending, retrying, in_doubt, sent, failed, cancelled, expired}'::text[]
$$;



CREATE FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  moment timestamptz := outbox_private.steady_now();
  claimed integer := (SELECT count(*) FROM unnest(in_hand) h (id)
                      WHERE (SELECT a.state IN ('held', 'retrying') AND NOT a.own FROM outbox_private.action a WHERE a.id = h.id));
BEGIN
  RETURN coalesce((
    SELECT jsonb_build_object('room', greatest(r.room - claimed, 0),
                              'wait_ms', ceil(1000 * extract(epoch FROM r.next_at - moment)))
    FROM outbox_private.destination d, outbox_private.rate_room(d, wanted + claimed, moment) r
    WHERE d.name = target AND d.guards ? 'rate'), jsonb_build_object('room', wanted));
END $$;



CREATE FUNCTION outbox_private.apply_retention(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 1000;
  ids bigint[];
  stretch record;
  templates jsonb[];
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.retention) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT action_id FROM outbox_private.spared WHERE until <= outbox_private.steady_now()
               ORDER BY until LIMIT batch / 4);
  SELECT * INTO stretch FROM outbox_private.aged_stretch(batch) WHERE cardinality(ids) < batch / 4;
  IF ids = '{}' AND stretch.last_id IS NULL OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  -- `bound` lacks the templates that no survey has looked at yet.
  templates := ARRAY(SELECT t.unfilled FROM outbox_private.action t
                     WHERE t.unfilled IS NOT NULL AND t.stage = 'new' AND t.state IN ('held', 'needs_approval')
                     ORDER BY t.agent, t.id LIMIT batch);
  IF cardinality(templates) = batch THEN
    RETURN false;
  END IF;

  DELETE FROM outbox_private.spared WHERE action_id = ANY (ids);
  UPDATE outbox_private.retention SET read_to = stretch.last_id WHERE destination = ANY (stretch.destinations);
  PERFORM outbox_private.retire(
    ids || ARRAY(SELECT id FROM outbox_private.action
                 WHERE id = ANY (stretch.action_ids) AND destination || '' = ANY (stretch.destinations)),
    ARRAY(SELECT unnest(outbox_private.bound_keys(t)) FROM unnest(templates) t));
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.approval_flags(d outbox_private.destination) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN d.approval_required
              THEN outbox_private.flag('approval_required',
                                       'Everything sent to ' || d.name || ' needs a person''s approval.')
              ELSE '[]' END
$$;



CREATE FUNCTION outbox_private.approve_template(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF a.flags @> '[{"code": "bind_failed"}]' THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Edit it to put the real values in, then approve it',
      MESSAGE = format('can''t approve %s: its placeholders could not be filled', outbox_private.quoted(a.key));
  END IF;
  UPDATE outbox_private.action
  SET state = 'held', reviewed = true, flags = outbox_private.parent_flags(flags),
      release_at = outbox_private.earliest_release(
        outbox_private.find_destination(destination, even_if_removed => true), not_before, NULL)
  WHERE id = a.id RETURNING * INTO a;
  PERFORM outbox_private.log_change(a, 'approved', jsonb_build_object('revision', a.revision, 'unfilled', true));
  RETURN outbox_private.receipt_of(a, 'The approval does not cover text that is yet to be filled in: the action');
END $$;



CREATE FUNCTION outbox_private.arm(batch integer, heads jsonb DEFAULT NULL::jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN outbox_private.arm_these(outbox_private.next_to_arm(batch, coalesce(heads, outbox_private.unarmed_heads())), batch);
END $$;



CREATE FUNCTION outbox_private.arm_possible_twins(queued bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  picked bigint[] := ARRAY(
    SELECT a.id FROM (SELECT q.id FROM unnest(queued) q (id), outbox_private.shares_content(q.id, 1) OFFSET 0) shared,
    LATERAL (SELECT x.id FROM outbox_private.action x
             WHERE x.id = shared.id AND NOT x.armed AND x.stage = 'ready' AND x.state = 'held'
             FOR NO KEY UPDATE SKIP LOCKED) a);
BEGIN
  PERFORM outbox_private.arm_these(picked) WHERE picked <> '{}';
END $$;



CREATE FUNCTION outbox_private.arm_these(picked bigint[], batch integer DEFAULT 1000) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  judging text[] := ARRAY(SELECT name FROM outbox_private.destination WHERE outbox_private.judges_payloads(guards));
  busy boolean;
BEGIN
  PERFORM outbox_private.count_intake(picked) WHERE EXISTS (
    SELECT FROM outbox_private.destination d WHERE d.name >= '' AND d.guards ? 'pause_agent_above');
  WITH fresh AS MATERIALIZED (
    SELECT a.id, a.destination, a.armed, a.after_keys, a.flags, a.revision, a.approved_flags
    FROM unnest(picked) AS turn (id), LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = turn.id OFFSET 0) a
  ), affordable AS MATERIALIZED (
    SELECT f.* FROM (
      SELECT *, sum(cardinality(after_keys)) OVER so_far AS parents_so_far, sum(bytes) OVER so_far - bytes AS bytes_before
      FROM (SELECT f.*, CASE WHEN f.destination = ANY (judging) THEN (
                          SELECT r.bytes FROM outbox_private.revision r
                          WHERE r.action_id = f.id AND r.revision = f.revision) END AS bytes
            FROM fresh f OFFSET 0) sized
      WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) f
    WHERE (f.after_keys IS NULL OR f.parents_so_far <= 5 * batch) AND (f.bytes IS NULL OR f.bytes_before < 1024 * batch)
  ), judged AS MATERIALIZED (
    SELECT f.id, f.flags AS old_flags,
           CASE WHEN NOT f.armed THEN outbox_private.window_end(d, clock_timestamp()) END AS window_end,
           CASE WHEN f.armed THEN '[]' ELSE outbox_private.approval_flags(d) END
           || CASE WHEN f.bytes IS NOT NULL OR (d.guards ? 'lookalike' AND EXISTS (
                     SELECT FROM outbox_private.shares_content(f.id, f.revision)))
                   THEN outbox_private.fresh_flags(d, f.id, f.revision, f.flags || coalesce(f.approved_flags, '[]'))
                   ELSE '[]' END AS approval,
           CASE WHEN f.after_keys IS NOT NULL THEN outbox_private.await_parents(f.id, f.after_keys) END AS parents
    FROM affordable f JOIN outbox_private.destination d ON d.name = f.destination COLLATE "default"
  ), armed AS (
    UPDATE outbox_private.action a
    SET armed = true,
        release_at = greatest(a.release_at, j.window_end),
        state = CASE WHEN j.approval <> '[]' THEN 'needs_approval' ELSE a.state END,
        stage = CASE WHEN j.parents IS NULL THEN 'ready' ELSE 'blocked' END,
        flags = CASE WHEN a.flags = '[]' THEN j.approval || coalesce(j.parents, '[]')
                     ELSE outbox_private.merged_flags(a.flags, j.approval || coalesce(j.parents, '[]')) END
    FROM judged j WHERE a.id = j.id
    RETURNING a.id, a.key, a.run, a.release_at, a.flags, j.old_flags
  ), logged AS (
    INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
    SELECT id, key, run, 'flagged', session_user, jsonb_build_object('flags', flags)
    FROM armed WHERE NOT old_flags @> flags
  )
  SELECT count(*) = batch OR count(*) < (SELECT count(*) FROM fresh) OR min(release_at) <= clock_timestamp()
  INTO busy FROM armed;
  RETURN coalesce(busy, false);
END $$;



CREATE FUNCTION outbox_private.as_html(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT replace(replace(replace(replace(replace(replace(value,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;'), E'\n', E'<br>\n')
$$;



CREATE FUNCTION outbox_private.ask_for_recount() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF outbox_private.may_have_effect(OLD.state, OLD.doubt_since)
     <> outbox_private.may_have_effect(NEW.state, NEW.doubt_since) THEN
    INSERT INTO outbox_private.recount
    SELECT s.destination, s.currency, s.action_id FROM outbox_private.spending s WHERE s.action_id = NEW.id;
  END IF;
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.at_pointer(value jsonb, pointer text) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
  token text;
BEGIN
  FOREACH token IN ARRAY (string_to_array(pointer, '/'))[2:] LOOP
    value := CASE WHEN jsonb_typeof(value) = 'object' THEN value -> replace(replace(token, '~1', '/'), '~0', '~')
                  WHEN jsonb_typeof(value) = 'array' AND token ~ '^(?:0|[1-9][0-9]{0,8})$'
                  THEN value -> token::integer END;
  END LOOP;
  RETURN value;
END $_$;



CREATE FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  parent record;
  flags jsonb;
BEGIN
  FOR parent IN SELECT id, key, state FROM outbox_private.unsent_parents(after_keys) LOOP
    INSERT INTO outbox_private.waiter VALUES (parent.id, child) ON CONFLICT DO NOTHING;
    flags := coalesce(flags, '[]');
    IF parent.state IN ('failed', 'cancelled', 'expired') AND jsonb_array_length(flags) < 10 THEN
      flags := flags || outbox_private.flag('parent_not_sent', format(
        'It waits for %s, which is %s. Requeue that action, or cancel this one.', parent.key, parent.state));
    END IF;
  END LOOP;
  RETURN flags;
END $$;



CREATE FUNCTION outbox_private.bad_input(field text, problem text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB001' USING MESSAGE = field || ' ' || problem, COLUMN = field;
END $$;



CREATE FUNCTION outbox_private.begin_change(verb text, key text, states text[], seen_revision integer, seen_etag text) RETURNS outbox_private.action
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.action := outbox_private.lock_action(key);
BEGIN
  IF verb = 'approve' THEN
    PERFORM outbox_private.lock_ended_twin(a);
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



CREATE FUNCTION outbox_private.begin_pause_change(verb text, destination text, agent text) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  reviewer text := outbox_private.require_role(verb, 'reviewer');
BEGIN
  IF destination IS NOT NULL THEN
    PERFORM outbox_private.find_destination(destination, even_if_removed => true);
  END IF;
  IF agent IS NOT NULL THEN
    PERFORM outbox_private.check_name('agent', agent);
  END IF;
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  RETURN reviewer;
END $$;



CREATE FUNCTION outbox_private.blank(ids bigint[], why jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  eraser text := outbox_private.actor();
BEGIN
  UPDATE outbox_private.revision SET payload = NULL, addresses = NULL, bytes = 0, fingerprint = NULL
  WHERE action_id = ANY (ids);
  UPDATE outbox_private.attempt SET result = NULL, error = NULL, digest = NULL WHERE action_id = ANY (ids);
  UPDATE outbox_private.event SET detail = detail - '{note, flags}'::text[]
  WHERE action_id = ANY (ids) AND detail ?| '{note, flags}';
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  SELECT id, key, 'erased', eraser, run, why FROM outbox_private.action WHERE id = ANY (ids) AND erased_at IS NULL;
  UPDATE outbox_private.action
  SET erased_at = coalesce(erased_at, clock_timestamp()), reason = NULL, result = NULL, error = NULL, bind = NULL,
      unfilled = NULL, flags = '[]', approved_flags = NULL, cancelled_from = NULL
  WHERE id = ANY (ids);
  DELETE FROM outbox_private.reply WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.correction WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.bound WHERE parent_id = ANY (ids);
END $$;



CREATE FUNCTION outbox_private.block_template(a outbox_private.action, found_flags jsonb, detail text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  kept jsonb := outbox_private.without_bind_flags(a.flags);
BEGIN
  UPDATE outbox_private.action
  SET stage = 'blocked', flags = kept || found_flags, error = detail,
      state = CASE WHEN found_flags @> '[{"code": "bind_failed"}]' THEN 'needs_approval'
                   ELSE outbox_private.state_under(kept) END
  WHERE id = a.id;
  INSERT INTO outbox_private.bound
  SELECT p.id, a.id FROM outbox_private.action p WHERE p.key = ANY (outbox_private.bound_keys(a.unfilled))
  ON CONFLICT DO NOTHING;
  IF NOT a.flags @> found_flags THEN
    PERFORM outbox_private.log_change(a, 'flagged', jsonb_build_object('flags', kept || found_flags));
  END IF;
END $$;



CREATE FUNCTION outbox_private.blocked_by(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT (outbox_private.has_parents(a) AND outbox_private.is_waiting(a.state)) THEN
    RETURN '[]';
  END IF;
  RETURN (SELECT coalesce(jsonb_agg(p.key ORDER BY p.key), '[]')
          FROM outbox_private.unsent_parents(a.after_keys || outbox_private.bound_keys(a.unfilled)) p);
END $$;



CREATE FUNCTION outbox_private.bookmark(scan text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  mark jsonb := nullif(current_setting('outbox.scan_' || scan, true), '');
BEGIN
  RETURN CASE WHEN extract(epoch FROM clock_timestamp())
                   BETWEEN (mark -> 'from')::numeric AND (mark -> 'until')::numeric THEN mark -> 'place' END;
END $$;



CREATE FUNCTION outbox_private.bound_keys(bindings jsonb) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT ARRAY(SELECT outbox_private.normal_key(value ->> 'key') FROM jsonb_each(bindings))
$$;



CREATE FUNCTION outbox_private.bound_text(name text, binding jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  p outbox_private.action;
  value jsonb;
  problem text;
BEGIN
  SELECT * INTO STRICT p FROM outbox_private.action WHERE key = outbox_private.normal_key(binding ->> 'key');
  p.result := coalesce((SELECT w.result FROM outbox_private.reply w WHERE w.action_id = p.id), p.result);
  value := outbox_private.at_pointer(p.result, binding ->> 'pointer');
  problem := CASE
    WHEN p.erased_at IS NOT NULL THEN 'was erased'
    WHEN p.settled_by = 'person' AND p.result IS NULL THEN 'was settled by a person, and has no result'
    WHEN p.result @> '{"truncated": true}' AND starts_with(binding ->> 'pointer', '/body')
      THEN 'had a reply too long to keep whole'
    WHEN value IS NULL OR value = 'null' THEN format('has nothing at %s in its result', binding -> 'pointer')
    WHEN jsonb_typeof(value) IN ('object', 'array')
      THEN format('has an %s at %s in its result, not text', jsonb_typeof(value), binding -> 'pointer')
    WHEN value <> binding -> 'equals' THEN format('has another value at %s in its result', binding -> 'pointer') END;
  IF problem IS NOT NULL AND binding ? 'equals' THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Its condition %s asks for %s, but %s %s', name, binding -> 'equals',
                                                  p.key, problem);
  ELSIF problem IS NOT NULL THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('%s can''t be filled: %s %s', outbox_private.placeholder(name),
                                                  p.key, problem);
  END IF;
  RETURN value #>> '{}';
END $$;



CREATE FUNCTION outbox_private.bounded_bytes(field text, value jsonb) RETURNS integer
    LANGUAGE plpgsql
    AS $_$
DECLARE
  bytes integer;
  number numeric;
BEGIN
  IF value @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' THEN
    PERFORM outbox_private.bad_input(field, 'is nested more than 64 levels deep');
  END IF;
  -- 1e100000 takes a few bytes here and 100 kB as text, so long numbers are added up first.
  IF pg_column_size(value) > 4096 THEN
    bytes := 0;
    FOR number IN SELECT n::numeric FROM jsonb_path_query(value, 'strict $.** ? (@.type() == "number")') n
                  WHERE scale(n::numeric) > 30 OR abs(n::numeric) > 1e30 LOOP
      bytes := bytes + length(number::text);
      IF bytes > outbox_private.payload_limit() THEN
        PERFORM outbox_private.bad_input(field, 'has numbers that, written out in full, pass the limit of 25 MiB');
      END IF;
    END LOOP;
  END IF;
  bytes := octet_length(value::text);
  IF bytes > outbox_private.payload_limit() THEN
    PERFORM outbox_private.bad_input(field, format('has %s bytes, and the limit is 25 MiB', bytes));
  END IF;
  RETURN bytes;
END $_$;



CREATE FUNCTION outbox_private.built_key(template text, payload jsonb, bind jsonb, OUT key text, OUT parts jsonb) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
  pieces text[] := regexp_split_to_array(template, '[{}]');  -- every second one is a path
  part text;
BEGIN
  key := pieces[1];
  parts := '{}';
  FOR i IN 2 .. cardinality(pieces) BY 2 LOOP
    part := outbox_private.key_part(payload, pieces[i]);
    IF part IS NULL OR length(part) > 255 OR outbox_private.has_control(part) THEN
      PERFORM outbox_private.bad_input('payload.' || pieces[i], format(
        'must be a number or one line of 1 to 255 characters: the key is built from it, as %s', template));
    ELSIF jsonb_typeof(bind) = 'object' AND strpos(part, '{{') > 0 THEN
      PERFORM outbox_private.bad_input('payload.' || pieces[i], format(
        'can''t hold a placeholder: the key is built from it now, as %s', template));
    END IF;
    key := key || part || pieces[i + 1];
    parts := parts || jsonb_build_object(pieces[i], part);
  END LOOP;
  key := outbox_private.normal_key(key);
END $$;



CREATE FUNCTION outbox_private.cap_flag(d outbox_private.destination, money jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  cap jsonb := d.guards -> 'daily_cap' -> (money ->> 'currency');
BEGIN
  IF money IS NULL THEN
    RETURN outbox_private.money_flag('daily_cap', 'null',
      'It has no valid amount and currency to count against the daily cap. Edit it, or approve it as it is.');
  ELSIF cap IS NULL THEN
    RETURN outbox_private.unlisted_currency_flag(d, money);
  ELSIF cap::numeric < (money -> 'amount')::numeric + coalesce((
          SELECT total FROM outbox_private.spent WHERE destination = d.name AND currency = money ->> 'currency'), 0) THEN
    RETURN outbox_private.money_flag('daily_cap', money, format(
      '%s would take %s over its cap of %s in 24 hours. A person can approve it all the same, or cancel it.',
      outbox_private.money_text(money, d.guards -> 'amount'), d.name,
      outbox_private.money_text(jsonb_set(money, '{amount}', cap), d.guards -> 'amount')));
  END IF;
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.cap_late_commits(ids bigint[]) RETURNS void
    LANGUAGE sql
    AS $$
  UPDATE outbox_private.action a SET release_at = late.release_at
  FROM unnest(ids) picked (id), LATERAL (
    SELECT x.id, greatest(outbox_private.window_end(d, clock_timestamp()), x.not_before) AS release_at
    FROM outbox_private.action x JOIN outbox_private.destination d ON d.name = x.destination COLLATE "default"
    WHERE x.id = picked.id AND x.state IN ('held', 'needs_approval') AND NOT x.reviewed
      AND NOT EXISTS (SELECT FROM outbox_private.event e WHERE e.action_id = x.id AND e.type = 'held')
      AND NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = x.id)
    FOR NO KEY UPDATE OF x SKIP LOCKED) late
  WHERE a.id = late.id AND a.release_at > late.release_at
$$;



CREATE FUNCTION outbox_private.check_attachments(field text, attachments jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  item jsonb;
  place text;
BEGIN
  IF jsonb_typeof(attachments) <> 'array' THEN
    PERFORM outbox_private.bad_input(field, 'must be an array of {filename, content_type, content_base64}');
  ELSIF jsonb_array_length(attachments) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 entries');
  END IF;
  FOR i IN 0 .. jsonb_array_length(attachments) - 1 LOOP
    item := attachments -> i;
    place := format('%s[%s]', field, i);
    PERFORM outbox_private.check_members(place, item, '{filename, content_type, content_base64}');
    PERFORM outbox_private.check_name(place || '.filename',
                                      outbox_private.string_of(place || '.filename', item -> 'filename'));
    IF item ->> 'content_type' IS NOT NULL THEN
      IF outbox_private.line_of(place || '.content_type', item -> 'content_type')
         !~ '^[A-Za-z0-9!#$&^_.+-]+/[A-Za-z0-9!#$&^_.+-]+ *(?:;.*)?$' OR length(item ->> 'content_type') > 255 THEN
        PERFORM outbox_private.bad_input(place || '.content_type', 'must be a media type like application/pdf');
      END IF;
    END IF;
    IF NOT outbox_private.is_base64(outbox_private.string_of(place || '.content_base64',
                                                             item -> 'content_base64')) THEN
      PERFORM outbox_private.bad_input(place || '.content_base64', 'is not valid base64');
    END IF;
  END LOOP;
END $_$;



CREATE FUNCTION outbox_private.check_binding(name text, binding jsonb, child_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  field text := 'bind.' || name;
  pointer text;
  parent_key text;
BEGIN
  IF name !~ '^[A-Za-z0-9_-]{1,64}$' THEN
    PERFORM outbox_private.bad_input('bind', format(
      'has the name %s; a name is 1 to 64 ASCII letters, digits, "_" or "-"', outbox_private.quoted(name)));
  END IF;
  PERFORM outbox_private.check_members(field, binding, '{key, pointer, equals}');
  IF jsonb_typeof(binding -> 'equals') NOT IN ('string', 'number', 'boolean') OR length(binding ->> 'equals') > 1000 THEN
    PERFORM outbox_private.bad_input(field || '.equals', 'must be a number, a boolean or a string of at most 1,000 characters');
  END IF;
  parent_key := outbox_private.normal_key(outbox_private.string_of(field || '.key', binding -> 'key'));
  pointer := outbox_private.line_of(field || '.pointer', binding -> 'pointer');
  IF length(pointer) > 1000 OR pointer !~ '^(?:/(?:[^~]|~[01])*)?$' THEN
    PERFORM outbox_private.bad_input(field || '.pointer',
      'must be a JSON Pointer of at most 1,000 characters, like /body/url; in a name, "~" is ~0 and "/" is ~1');
  END IF;
  PERFORM outbox_private.check_parent(field || '.key', parent_key, child_id);
  IF (SELECT p.agent FROM outbox_private.action p WHERE p.key = parent_key) <> outbox_private.actor() THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s.key: %s belongs to another agent', field,
                                                        outbox_private.quoted(parent_key));
  END IF;
END $_$;



CREATE FUNCTION outbox_private.correction_number(own_id bigint, own_revision integer) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN (SELECT max(c.number) FROM outbox_private.correction c WHERE c.action_id = own_id AND c.revision = own_revision);
END $$;



CREATE FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN a.doubt_since IS NOT NULL AND EXISTS (
    SELECT FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number >= coalesce(a.doubt_from, 0) AND t.arrived);
END $$;



CREATE FUNCTION outbox_private.twin_fate(a outbox_private.action) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  t outbox_private.action := outbox_private.shown_twin(a);
BEGIN
  RETURN CASE WHEN outbox_private.is_waiting(t.state) AND t.doubt_since IS NULL THEN 'waiting' ELSE t.state END;
END $$;



CREATE FUNCTION outbox_private.etag(a outbox_private.action) RETURNS text
    LANGUAGE sql STABLE
    RETURN concat((a).revision, '-', "left"(encode(sha256(convert_to(concat((a).key, ' ', (a).revision, ' ', (a).state, (a).flags, (a).attempts, ' ', (a).generation, ' ', (a).stops, ((a).doubt_since IS NULL), ((a).erased_at IS NULL), CASE WHEN ((a).doubt_since IS NOT NULL) THEN outbox_private.is_known_to_have_arrived(a) ELSE NULL::boolean END, CASE WHEN ((a).reviewed OR ((a).attempts > 0)) THEN outbox_private.correction_number((a).id, (a).revision) ELSE NULL::bigint END), 'UTF8'::name)), 'hex'::text), 16), CASE WHEN ((a).flags @? '$[*]."twin"'::jsonpath) THEN ('-'::text || outbox_private.twin_fate(a)) ELSE NULL::text END);



CREATE FUNCTION outbox_private.has_role(role text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF outbox_private.is_acting() THEN
    RETURN (outbox_private.bearer()).role = role;
  END IF;
  RETURN outbox_private.login_has_role(role);
END $$;



CREATE FUNCTION outbox_private.may_read() RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN outbox_private.require_role('read actions', 'agent', 'reviewer') IS NOT NULL;
END $$;



CREATE TABLE outbox_private.revision (
    action_id bigint NOT NULL,
    revision integer NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    payload jsonb,
    addresses jsonb,
    bytes integer NOT NULL,
    fingerprint uuid,
    compared_at timestamp with time zone,
    echo boolean DEFAULT false NOT NULL,
    approved_copy boolean DEFAULT false NOT NULL
);



CREATE VIEW outbox_private.visible_action AS
 SELECT a.id,
    a.key,
    a.destination,
    a.agent,
    a.run,
    a.reason,
    a.created_at,
    a.not_before,
    a.expires_at,
    a.after_keys,
    a.bind,
    a.unfilled,
    a.own,
    a.state,
    a.stage,
    a.armed,
    a.release_at,
    a.flags,
    a.approved_flags,
    a.key_parts,
    a.spends,
    a.revision,
    a.agent_revision,
    a.edited,
    a.reviewed,
    a.generation,
    a.attempts,
    a.failures,
    a.failing_since,
    a.questions,
    a.doubt_since,
    a.doubt_from,
    a.repeatable,
    a.finished_at,
    a.result,
    a.settled_by,
    a.error,
    a.erased_at,
    a.cancelled_from,
    a.stops,
    a.withheld_until,
    a.held_until,
    a.resends,
    a.denied_from,
    a.refused_from
   FROM outbox_private.action a
  WHERE (( SELECT outbox_private.may_read() AS may_read) AND (( SELECT outbox_private.has_role('reviewer'::text) AS has_role) OR (a.agent = ( SELECT outbox_private.actor() AS actor))));



CREATE VIEW outbox_private.action_row AS
 SELECT a.key,
    a.destination,
    r.payload,
    a.state,
    a.agent,
    a.run,
    a.reason,
    a.revision,
    a.flags,
    a.created_at,
    a.release_at,
    a.expires_at,
        CASE a.state
            WHEN 'sent'::text THEN a.finished_at
            ELSE NULL::timestamp with time zone
        END AS sent_at,
    a.attempts,
    a.result,
    a.settled_by,
    a.error,
    a.not_before,
    a.after_keys,
    a.bind,
    NULL::text AS if_different,
    NULL::text AS outcome,
    ( SELECT outbox_private.etag(x.*) AS etag
           FROM outbox_private.action x
          WHERE (x.id = a.id)) AS etag
   FROM (outbox_private.visible_action a
     LEFT JOIN outbox_private.revision r ON (((r.action_id = a.id) AND (r.revision = a.revision))));



CREATE VIEW outbox.actions WITH (security_barrier='true') AS
 SELECT action_row.key,
    action_row.destination,
    action_row.payload,
    action_row.state,
    action_row.agent,
    action_row.run,
    action_row.reason,
    action_row.revision,
    action_row.flags,
    action_row.created_at,
    action_row.release_at,
    action_row.expires_at,
    action_row.sent_at,
    action_row.attempts,
    action_row.result,
    action_row.settled_by,
    action_row.error,
    action_row.not_before,
    action_row.after_keys,
    action_row.bind,
    action_row.if_different,
    action_row.outcome,
    action_row.etag
   FROM outbox_private.action_row
UNION ALL
 SELECT action_row.key,
    action_row.destination,
    action_row.payload,
    action_row.state,
    action_row.agent,
    action_row.run,
    action_row.reason,
    action_row.revision,
    action_row.flags,
    action_row.created_at,
    action_row.release_at,
    action_row.expires_at,
    action_row.sent_at,
    action_row.attempts,
    action_row.result,
    action_row.settled_by,
    action_row.error,
    action_row.not_before,
    action_row.after_keys,
    action_row.bind,
    action_row.if_different,
    action_row.outcome,
    action_row.etag
   FROM outbox_private.action_row
  WHERE false;



CREATE FUNCTION outbox_private.check_columns(before outbox.actions, after outbox.actions, writable text[], advice text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  was jsonb;
BEGIN
  before.payload := NULL; after.payload := NULL;  -- always writable, and perhaps large
  was := to_jsonb(before) - writable;
  IF to_jsonb(after) - writable <> was THEN
    PERFORM outbox_private.bad_input(c.key, 'can''t be set: ' || advice)
    FROM jsonb_each(to_jsonb(after) - writable) c WHERE c.value <> was -> c.key;
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_continuity(known_beat bigint, trust_failover boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  here jsonb := outbox_private.whereabouts();
  c outbox_private.control;
BEGIN
  SELECT * INTO c FROM outbox_private.control;
  IF c.whereabouts - 'timeline' <> here - 'timeline' THEN
    PERFORM outbox_private.notice_restore('it was loaded from a dump, copied or moved');
  ELSIF c.whereabouts <> here AND NOT trust_failover THEN
    PERFORM outbox_private.notice_restore('a replica was promoted, or a backup recovered');
  ELSIF c.beat < known_beat THEN
    PERFORM outbox_private.notice_restore('it is behind the dispatcher''s journal');
  ELSIF c.epoch = 0 THEN
    -- A dump's rows in freshly migrated tables: the control row is new, and the history is not.
    PERFORM outbox_private.notice_restore('its rows were loaded from a dump')
    WHERE EXISTS (SELECT FROM outbox_private.event WHERE type = 'took_over');
  END IF;
  UPDATE outbox_private.control SET whereabouts = here, beat = greatest(beat, known_beat);
END $$;



CREATE FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  d.shape := shape;
  d := outbox_private.unguarded(d);
  PERFORM outbox_private.check_payload(d, outbox_private.filled(template, jsonb_build_object(
    'summary', 'Outbox: 1 failed', 'details', E'several\nlines', 'url', 'https://example.com/')));
END $$;



CREATE FUNCTION outbox_private.check_field(spec jsonb, value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  field text := 'payload.' || (spec ->> 'name');
  addresses jsonb;
  checked text;  -- assigning is cheaper than PERFORM, which starts a query
BEGIN
  CASE spec ->> 'type'
  WHEN 'string' THEN checked := outbox_private.string_of(field, value);
  WHEN 'line' THEN checked := outbox_private.line_of(field, value);
  WHEN 'addresses' THEN addresses := outbox_private.parse_addresses(field, value);
  WHEN 'address' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF jsonb_array_length(addresses) <> 1 THEN
      PERFORM outbox_private.bad_input(field, 'must be exactly one address');
    ELSIF NOT outbox_private.address_matches(addresses #>> '{0,address}', spec -> 'allowed') THEN
      PERFORM outbox_private.bad_input(field, format('is %s, but this destination allows only %s',
                                                     addresses #> '{0,address}', spec -> 'allowed'));
    END IF;
  WHEN 'message_ids' THEN PERFORM outbox_private.check_message_ids(field, value);
  WHEN 'headers' THEN PERFORM outbox_private.check_headers(field, value, spec -> 'reserved');
  WHEN 'attachments' THEN PERFORM outbox_private.check_attachments(field, value);
  WHEN 'url_part' THEN
    IF jsonb_typeof(value) NOT IN ('string', 'number') OR value #>> '{}' IN ('', '.', '..') THEN
      PERFORM outbox_private.bad_input(field,
        'goes into the URL, so it must be a number, or a string other than "", "." and ".."');
    END IF;
  ELSE PERFORM outbox_private.check_json_type(field, value, spec ->> 'type');
  END CASE;
  RETURN addresses;
END $$;



CREATE FUNCTION outbox_private.check_field_rules(spec jsonb, value jsonb, addresses jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  field text := 'payload.' || (spec ->> 'name');
  unit text := CASE WHEN addresses IS NOT NULL THEN 'addresses' WHEN jsonb_typeof(value) = 'array' THEN 'entries'
                    ELSE 'characters' END;
  size integer := CASE unit WHEN 'characters' THEN length(value #>> '{}')
                            ELSE jsonb_array_length(coalesce(addresses, value)) END;
  problem text;
BEGIN
  IF spec ? 'json_type' THEN
    PERFORM outbox_private.check_json_type(field, value, spec ->> 'json_type');
  END IF;
  problem := CASE
    WHEN value < spec -> 'min' THEN format('must be at least %s', spec -> 'min')
    WHEN value > spec -> 'max' THEN format('must be at most %s', spec -> 'max')
    WHEN size < (spec -> 'min_length')::integer
      THEN format('has %s %s, and needs at least %s', size, unit, spec -> 'min_length')
    WHEN size > (spec -> 'max_length')::integer
      THEN format('has %s %s, and the limit is %s', size, unit, spec -> 'max_length')
    WHEN NOT spec -> 'one_of' @> jsonb_build_array(value) THEN format('must be one of %s', spec -> 'one_of') END;
  IF problem IS NOT NULL THEN
    PERFORM outbox_private.bad_input(field, problem);
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_headers(field text, headers jsonb, reserved jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  header record;
BEGIN
  IF jsonb_typeof(headers) <> 'object' THEN
    PERFORM outbox_private.bad_input(field, 'must be an object of names and strings');
  ELSIF (SELECT count(*) FROM jsonb_object_keys(headers)) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 headers');
  END IF;
  FOR header IN SELECT key AS name, lower(key COLLATE "C") AS folded, value FROM jsonb_each(headers) LOOP
    IF octet_length(header.name) > 76 OR header.name !~ '^[!-9;-~]+$' THEN
      PERFORM outbox_private.bad_input(field, format('holds %s, which is not a header name',
                                                     outbox_private.quoted(header.name)));
    ELSIF EXISTS (SELECT FROM jsonb_array_elements_text(reserved) r
                  WHERE header.folded = r OR (right(r, 1) = '*' AND starts_with(header.folded, left(r, -1)))) THEN
      PERFORM outbox_private.bad_input(field || '.' || header.name,
                                       'is set by Outbox, or by another member of the payload');
    END IF;
    PERFORM outbox_private.line_of(field || '.' || header.name, header.value);
  END LOOP;
END $_$;



CREATE FUNCTION outbox_private.check_json_type(field text, value jsonb, type text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF (CASE WHEN type = 'integer' AND jsonb_typeof(value) = 'number' THEN value::numeric <> trunc(value::numeric)
           ELSE jsonb_typeof(value) <> type END) THEN
    PERFORM outbox_private.bad_input(field, 'must be ' || CASE type
      WHEN 'integer' THEN 'a whole number' WHEN 'boolean' THEN 'true or false'
      WHEN 'object' THEN 'an object' WHEN 'array' THEN 'an array' ELSE 'a ' || type END);
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_key_parts(a outbox_private.action, new_payload jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.bad_input('payload.' || p.key, format(
    'must stay %s, since the key %s is built from it: cancel this action, and queue another',
    outbox_private.quoted(p.value), outbox_private.quoted(a.key)))
  FROM jsonb_each_text(a.key_parts) p WHERE outbox_private.key_part(new_payload, p.key) IS DISTINCT FROM p.value;
END $$;



CREATE FUNCTION outbox_private.check_members(field text, value jsonb, names text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(value) <> 'object' THEN
    PERFORM outbox_private.bad_input(field, 'must be a JSON object');
  ELSIF value - names <> '{}' THEN
    PERFORM outbox_private.bad_input(field, format('has the unknown member %s; it may have: %s',
      outbox_private.quoted((SELECT min(name) FROM jsonb_object_keys(value - names) name)),
      array_to_string(names, ', ')));
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_message_ids(field text, value jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  PERFORM outbox_private.bad_input(field, format('holds %s, which is not a message id like <id@example.com>',
                                                 outbox_private.quoted(id)))
  FROM unnest(outbox_private.lines_of(field, value)) line,
       regexp_split_to_table(replace(line, '><', '> <'), '[ ,]+') id
  WHERE octet_length(id) > 900 OR id !~ '^(?:<[!-;=?-~]+>|[!-;=?-~]*)$';
END $_$;



CREATE FUNCTION outbox_private.check_money(spec jsonb, payload jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  setting text;
  path text[];
  currency text := outbox_private.currency_in(spec, payload);
BEGIN
  FOREACH setting IN ARRAY '{field, currency_field}'::text[] LOOP
    path := string_to_array(spec ->> setting, '.');
    CONTINUE WHEN path IS NULL;
    IF unfilled IS NOT NULL THEN
      CONTINUE WHEN outbox_private.names_in(coalesce(payload #> path, payload #> path[:1])::text, unfilled) <> '{}';
    END IF;
    PERFORM outbox_private.refuse_other_spellings(payload, path);
    IF setting = 'currency_field' AND currency IS NULL THEN
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting), 'must be a three-letter currency code, like usd');
    END IF;
    CONTINUE WHEN setting <> 'field' OR outbox_private.minor_units(payload #> path, spec, currency) IS NOT NULL;
    IF spec ->> 'unit' IS DISTINCT FROM 'major' THEN
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting),
        'must be a positive whole number of minor units, with no point or quotes and at most 18 digits: '
        '1999 for 19.99 usd, 700 for 700 jpy');
    ELSIF currency IS NOT NULL THEN  -- the currency decides how many decimals there may be
      PERFORM outbox_private.bad_input('payload.' || (spec ->> setting), format(
        'must be a positive amount in digits, like "19.99" for usd, with at most %s decimals for %s and 18 digits in all',
        outbox_private.currency_exponent(spec, currency), currency));
    END IF;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.check_name(field text, value text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT outbox_private.is_name(value) THEN
    PERFORM outbox_private.bad_input(field, CASE
      WHEN length(value) BETWEEN 1 AND 255 THEN 'must not hold a control character'
      ELSE format('must have 1 to 255 characters, and has %s', coalesce(length(value), 0)) END);
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_note(field text, value text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF length(value) > 10000 THEN
    PERFORM outbox_private.bad_input(field, 'must have at most 10,000 characters');
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_paging(page_size integer, cursor text) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  IF page_size NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('page_size', 'must be from 1 to 1,000');
  ELSIF check_paging.cursor !~ '^(0|[1-9][0-9]{0,16}|[12][0-9]{17}):[0-9]{1,18}$' THEN
    PERFORM outbox_private.bad_input('cursor', 'must be the "next" of an earlier page');
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_parent(field text, parent_key text, child_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  parent_id bigint := (SELECT p.id FROM outbox_private.action p WHERE p.key = parent_key);
BEGIN
  IF parent_key IS NULL THEN
    PERFORM outbox_private.bad_input(field, 'must not hold null');
  ELSIF parent_id IS NULL THEN
    RAISE SQLSTATE 'OB002' USING HINT = 'Enqueue that one first',
      MESSAGE = field || ': no action has the key ' || outbox_private.quoted(parent_key);
  ELSIF parent_id >= child_id THEN
    PERFORM outbox_private.bad_input(field, format('names %s, which was not queued before this action',
                                                   outbox_private.quoted(parent_key)));
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_payload(d outbox_private.destination, payload jsonb, unfilled jsonb DEFAULT NULL::jsonb, OUT addresses jsonb, OUT bytes integer) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
  fields jsonb := coalesce(d.shape -> 'fields', '[]');
  any_of jsonb := coalesce(d.shape -> 'any_of', '[]');
  spec jsonb;
  value jsonb;
  parsed jsonb;
  known text[] := '{}';
  filled text[] := '{}';
  recipients integer := 0;
BEGIN
  bytes := outbox_private.payload_bytes(payload, d.shape @> '{"object": true}');
  IF unfilled IS NOT NULL THEN
    PERFORM outbox_private.check_template(payload, bytes, unfilled);
  END IF;
  FOR i IN 0 .. jsonb_array_length(fields) - 1 LOOP
    spec := fields -> i;
    known := array_append(known, split_part(spec ->> 'name', '.', 1));
    value := payload #> string_to_array(spec ->> 'name', '.');
    IF value IS NULL OR value = 'null' THEN
      CONTINUE WHEN NOT spec @> '{"required": true}';
      PERFORM outbox_private.bad_input('payload.' || (spec ->> 'name'), 'is missing');
    END IF;
    IF unfilled IS NOT NULL AND spec ->> 'type' NOT IN ('string', 'line', 'url_part') THEN
      IF outbox_private.names_in(value::text, unfilled) <> '{}' THEN
        filled := array_append(filled, spec ->> 'name');
        CONTINUE;
      END IF;
    END IF;
    parsed := outbox_private.check_field(spec, value);
    IF spec ?| '{json_type, min, max, min_length, max_length, one_of}' THEN
      PERFORM outbox_private.check_field_rules(spec, value, parsed)
      WHERE unfilled IS NULL OR outbox_private.names_in(value::text, unfilled) = '{}';
    END IF;
    CONTINUE WHEN coalesce(parsed, value) IN ('""', '[]', '{}');
    filled := array_append(filled, spec ->> 'name');
    CONTINUE WHEN parsed IS NULL;
    addresses := coalesce(addresses, '{}') || jsonb_build_object(spec ->> 'name', parsed);
    IF spec @> '{"recipients": true}' THEN
      recipients := recipients + jsonb_array_length(parsed);
    END IF;
  END LOOP;

  IF d.shape @> '{"closed": true}' THEN
    PERFORM outbox_private.check_members('payload', payload, known);
  END IF;
  IF d.guards ? 'amount' THEN
    PERFORM outbox_private.check_money(d.guards -> 'amount', payload, unfilled);
  END IF;
  IF recipients > 1000 THEN
    PERFORM outbox_private.bad_input('payload', format('has %s recipients, and the limit is 1,000', recipients));
  ELSIF d.guards ? 'recipients' THEN
    PERFORM outbox_private.refuse_denied(d, addresses);
  END IF;
  FOR i IN 0 .. jsonb_array_length(any_of) - 1 LOOP
    IF NOT (any_of -> i) ?| filled THEN
      PERFORM outbox_private.bad_input('payload', format('needs at least one of %s, not empty', any_of -> i));
    END IF;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.check_same_parts(a outbox_private.action, parts jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF a.key_parts <> parts AND a.key_parts ?& ARRAY(SELECT jsonb_object_keys(parts)) AND NOT a.key_parts @> parts THEN
    RAISE SQLSTATE 'OB005' USING
      MESSAGE = format('the key %s already names an action for which it was built from other values',
                       outbox_private.quoted(a.key)),
      HINT = 'Nothing was queued. The destination''s key template needs a separator that the values don''t hold';
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_span(field text, span interval) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF span NOT BETWEEN '1 millisecond' AND '100 years' THEN
    PERFORM outbox_private.bad_input(field, 'must be from a millisecond to 100 years');
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_template(payload jsonb, bytes integer, bindings jsonb) RETURNS void
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $_$
DECLARE
  names text[] := ARRAY(SELECT jsonb_object_keys(bindings));
BEGIN
  IF bytes::bigint * cardinality(names) > 100 * 1024 * 1024 THEN
    PERFORM outbox_private.bad_input('payload', format(
      'has %s bytes and %s bound names, and the limit for their product is 100 MiB', bytes, cardinality(names)));
  ELSIF (SELECT count(*) FROM jsonb_path_query(payload, 'strict $.**.type()')) > 100000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 100,000 values, which is the limit with bind');
  ELSIF payload::text ~ ('\{\{(?:' || array_to_string(names, '|') || ')\}\}(?:[^"\\]|\\.)*":') THEN
    PERFORM outbox_private.bad_input('payload', 'has a placeholder in a member''s name; only values are filled');
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_time(field text, value timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF value NOT BETWEEN '0001-01-01Z' AND '9999-12-31 23:59:59Z' THEN
    PERFORM outbox_private.bad_input(field, 'must be a time in the years 1 to 9999');
  END IF;
END $$;



CREATE FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  bindings jsonb := coalesce(known.bind, '{}') || asked;
  unused text;
BEGIN
  IF asked IS NULL THEN
    RETURN known.bind;
  ELSIF jsonb_typeof(asked) <> 'object' THEN
    PERFORM outbox_private.bad_input('bind',
      'must be a JSON object like {"link": {"key": "post-17", "pointer": "/body/url"}}');
  ELSIF (SELECT count(*) FROM jsonb_object_keys(bindings)) > 100 THEN
    PERFORM outbox_private.bad_input('bind', 'has more than 100 names');
  END IF;
  PERFORM outbox_private.check_binding(key, value, known.id) FROM jsonb_each(asked);
  unused := (SELECT min(key) FROM jsonb_each(asked - outbox_private.names_in(payload::text, asked))
             WHERE NOT value ? 'equals');
  IF unused IS NOT NULL THEN
    PERFORM outbox_private.bad_input('bind.' || unused,
      'is not used: no string of the payload holds ' || outbox_private.placeholder(unused));
  END IF;
  RETURN bindings;
END $$;



CREATE FUNCTION outbox_private.checked_key(key text) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  key := outbox_private.normal_key(key);
  PERFORM outbox_private.check_name('key', key);
  RETURN key;
END $$;



CREATE FUNCTION outbox_private.checked_now() RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  SELECT least(greatest(clock_timestamp(), statement_timestamp()), statement_timestamp() + interval '1 second')
$$;



CREATE FUNCTION outbox_private.checked_parents(after_keys text[], child_id bigint) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  keys text[];
BEGIN
  IF coalesce(cardinality(after_keys), 0) = 0 THEN
    RETURN NULL;
  END IF;
  keys := ARRAY(SELECT DISTINCT outbox_private.normal_key(k) FROM unnest(after_keys) k ORDER BY 1);
  IF cardinality(keys) > 1000 THEN
    PERFORM outbox_private.bad_input('after_keys', 'has more than 1,000 keys');
  END IF;
  PERFORM outbox_private.check_parent('after_keys', k, child_id) FROM unnest(keys) k;
  RETURN keys;
END $$;



CREATE FUNCTION outbox_private.clear_expired() RETURNS boolean
    LANGUAGE plpgsql
    AS $_$
DECLARE
  due record;
  cleared bigint;
  any_cleared boolean := false;
BEGIN
  FOR due IN SELECT 'memo' AS source, 'value' AS content WHERE (SELECT min(expires_at) FROM outbox_private.memo) <= now()
             UNION ALL SELECT 'step', 'result' WHERE (SELECT min(expires_at) FROM outbox_private.step) <= now()
  LOOP
    EXECUTE format($sql$
      DELETE FROM outbox_private.%1$I WHERE key = ANY (ARRAY(
        SELECT key FROM (
          SELECT key, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS before
          FROM (SELECT key, coalesce(pg_column_size(%2$I), 0) AS bytes FROM outbox_private.%1$I
                WHERE expires_at <= now() ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED) oldest) sized
        WHERE before < 32 * 1024 * 1024))$sql$, due.source, due.content);
    GET DIAGNOSTICS cleared = ROW_COUNT;
    any_cleared := any_cleared OR cleared > 0;
  END LOOP;
  RETURN any_cleared;
END $_$;



CREATE FUNCTION outbox_private.clock_lead() RETURNS interval
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN coalesce((SELECT s.total FROM outbox_private.clock_step s ORDER BY s.id DESC LIMIT 1), '0');
END $$;



CREATE FUNCTION outbox_private.close_attempt(a outbox_private.action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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



CREATE FUNCTION outbox_private.commit_durably() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT outbox_private.commits_durably() THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
END $$;



CREATE FUNCTION outbox_private.commits_durably() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT current_setting('synchronous_commit') IN ('on', 'remote_apply') $$;



CREATE TABLE outbox_private.spending (
    action_id bigint NOT NULL,
    destination text NOT NULL,
    currency text NOT NULL,
    amount bigint NOT NULL,
    until timestamp with time zone NOT NULL,
    counts boolean NOT NULL
);



CREATE FUNCTION outbox_private.count_in(s outbox_private.spending) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.spending VALUES (s.*);
  INSERT INTO outbox_private.spent AS t VALUES (s.destination, s.currency, s.amount * s.counts::integer, s.until)
  ON CONFLICT (destination, currency)
  DO UPDATE SET total = t.total + excluded.total, swept_to = least(t.swept_to, excluded.swept_to);
END $$;



CREATE FUNCTION outbox_private.count_in(counts jsonb, VARIADIC types text[]) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(sum((counts ->> t)::bigint), 0)::bigint FROM unnest(types) t $$;



CREATE FUNCTION outbox_private.count_intake(ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  fresh record;
  period interval;
BEGIN
  FOR fresh IN
    WITH noted AS (
      INSERT INTO outbox_private.intake (destination, agent, at, action_id)
      SELECT a.destination, a.agent, outbox_private.steady(a.created_at), a.id
      FROM outbox_private.action a
      WHERE a.id = ANY (ids) AND NOT a.own
        AND (SELECT d.guards ? 'pause_agent_above' FROM outbox_private.destination d
             WHERE d.name = a.destination COLLATE "default")
        AND outbox_private.steady(a.created_at)
            > ALL (SELECT outbox_private.steady(r.at) FROM outbox_private.resumed r WHERE r.agent = a.agent)
        AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(NULL, a.agent) p WHERE p.agent IS NOT NULL)
      ON CONFLICT DO NOTHING RETURNING *)
    SELECT n.destination, n.agent, min(n.at) AS first_at, max(n.at) AS last_at,
           (SELECT outbox_private.steady(r.at) FROM outbox_private.resumed r WHERE r.agent = n.agent) AS resumed_at,
           (SELECT d.guards -> 'pause_agent_above' FROM outbox_private.destination d
            WHERE d.name = n.destination COLLATE "default") AS rule
    FROM noted n GROUP BY n.destination, n.agent
  LOOP
    period := (fresh.rule -> 'period_ms')::bigint * interval '1 ms';
    -- Later enqueues may have been counted already, since transactions commit in any order.
    IF EXISTS (SELECT FROM (SELECT i.at, lag(i.at, (fresh.rule -> 'count')::integer) OVER (ORDER BY i.at) AS earlier
                            FROM outbox_private.intake i
                            WHERE i.destination = fresh.destination AND i.agent = fresh.agent
                              AND i.at > greatest(fresh.first_at - period, fresh.resumed_at)
                              AND i.at < fresh.last_at + period) run
               WHERE run.at >= fresh.first_at AND run.earlier > run.at - period) THEN
      PERFORM outbox_private.pause_flood(fresh.agent, format(
        'The agent queued more than %s for %s (pause_agent_above). Cancel what should not go, then resume it.',
        fresh.rule ->> 'text', fresh.destination));
    END IF;
    -- A day is spared for transactions that commit late. More can go than a batch adds.
    DELETE FROM outbox_private.intake WHERE ctid = ANY (ARRAY(
      SELECT i.ctid FROM outbox_private.intake i
      WHERE i.destination = fresh.destination AND i.agent = fresh.agent
        AND i.at < fresh.first_at - period - interval '24 hours'
      ORDER BY i.at LIMIT 2 * cardinality(ids)));
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.count_pass(a outbox_private.action, d outbox_private.destination, moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  own_number bigint := coalesce((outbox_private.latest_pass(d.name)).number, 0) + 1;
BEGIN
  INSERT INTO outbox_private.recent_pass VALUES (d.name, own_number, moment, a.id, a.attempts + 1, a.agent);
  DELETE FROM outbox_private.recent_pass p
  WHERE p.destination = d.name AND p.number = own_number - (d.guards #> '{rate,count}')::integer;
END $$;



CREATE FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer, OUT depths jsonb, OUT stopped_at bigint) RETURNS record
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(jsonb_object_agg(destination, n), '{}'), CASE WHEN sum(n) = most THEN max(last_id) END
  FROM (SELECT destination, count(*) AS n, max(id) AS last_id
        FROM (SELECT a.id, a.destination FROM outbox_private.action a
              WHERE (a.state, a.id) > (wanted, after_id) AND a.state <= wanted AND a.state <> 'sent'
              ORDER BY a.state, a.id LIMIT most) batch
        GROUP BY destination) counted
$$;



CREATE FUNCTION outbox_private.counted_as(type text, detail jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN type <> 'resolved' THEN type WHEN detail ->> 'verdict' = 'sent' THEN 'sent' ELSE 'failed' END
$$;



CREATE FUNCTION outbox_private.covers(patterns jsonb, local_parts text[], domain text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  wildcard text := '';
BEGIN
  LOOP
    IF patterns -> (wildcard || domain) ?| array_append(local_parts, '*') THEN
      RETURN true;
    ELSIF strpos(domain, '.') = 0 THEN
      RETURN false;
    END IF;
    domain := substr(domain, strpos(domain, '.') + 1);
    wildcard := '*.';
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.currency_code(value jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT CASE WHEN jsonb_typeof(value) = 'string' AND (value #>> '{}') COLLATE "C" ~ '^[A-Za-z]{3}$'
              THEN lower((value #>> '{}') COLLATE "C") END
$_$;



CREATE FUNCTION outbox_private.currency_exponent(spec jsonb, currency text) RETURNS integer
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(spec -> 'exponents' -> currency, outbox.currency_exponents() -> upper(currency COLLATE "C"), '2')::integer
$$;



CREATE FUNCTION outbox_private.currency_in(spec jsonb, payload jsonb) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.currency_code(
    coalesce(spec -> 'currency', payload #> string_to_array(spec ->> 'currency_field', '.')))
$$;



CREATE FUNCTION outbox_private.decoded(payload jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE jsonb_typeof(payload) WHEN 'string' THEN outbox_private.json_in_string(payload) ELSE payload END
$$;



CREATE FUNCTION outbox_private.digest_line(a outbox_private.action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format('%s (%s, from %s) %s. %s', outbox_private.inert(a.key), a.destination, outbox_private.inert(a.agent),
    CASE a.state WHEN 'needs_approval' THEN 'needs approval' WHEN 'in_doubt' THEN 'is in doubt'
                 WHEN 'failed' THEN 'failed' WHEN 'sent' THEN 'is unfinished' ELSE 'is blocked' END,
    outbox_private.inert(CASE WHEN a.state IN ('failed', 'in_doubt') THEN a.error ELSE a.flags #>> '{-1,message}' END))
$$;



CREATE FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  WITH actions AS MATERIALIZED (
    SELECT a.whole, row_number() OVER (ORDER BY n.number ROWS UNBOUNDED PRECEDING) AS place
    FROM outbox_private.news n,
    LATERAL (SELECT x AS whole FROM outbox_private.action x
             WHERE x.id = n.action_id AND outbox_private.needs_person(x) OFFSET 0) a
    WHERE n.number > after_number ORDER BY n.number LIMIT 1001
  ), things AS MATERIALIZED (
    SELECT 0 AS place, t.kind, t.line, NULL AS link
    FROM outbox_private.troubles(notify) t JOIN outbox_private.news n ON n.trouble = t.name
    WHERE n.number > after_number
    UNION ALL
    SELECT place, CASE WHEN (whole).state IN ('held', 'retrying') THEN 'blocked' ELSE (whole).state END,
           CASE WHEN place <= 20 THEN rtrim(outbox_private.digest_line(whole)) END,
           CASE WHEN place <= 20
                THEN (notify ->> 'url') || '/#/actions/' || outbox_private.percent_encoded((whole).key) END
    FROM actions WHERE place <= 1000
  ), cut AS (SELECT count(*) > 1000 AS short FROM actions)
  SELECT jsonb_build_object(
    'summary', concat('Outbox: ', (
      SELECT string_agg(format(CASE n WHEN 1 THEN one ELSE many END, n), ', ' ORDER BY rank)
      FROM (VALUES (1, 'paused', 'sending is paused', 'sending is paused'),
                   (2, 'down', '1 destination is down', '%s destinations are down'),
                   (0, 'removed', '1 destination is missing', '%s destinations are missing'),
                   (3, 'lookup_wrong', '1 lookup is wrong', '%s lookups are wrong'),
                   (4, 'in_doubt', '1 in doubt', '%s in doubt'), (5, 'sent', '1 unfinished', '%s unfinished'),
                   (6, 'failed', '1 failed', '%s failed'), (7, 'needs_approval', '1 needs approval', '%s need approval'),
                   (8, 'blocked', '1 blocked', '%s blocked')) AS phrase (rank, kind, one, many)
      JOIN (SELECT kind, count(*) AS n FROM things GROUP BY kind) counted USING (kind)),
      CASE WHEN (TABLE cut) THEN ', and more' END),
    'details', concat(string_agg(line || coalesce(E'\n  ' || link, ''), E'\n' ORDER BY place), E'\n' ||
      CASE WHEN (TABLE cut) THEN 'And over ' ELSE 'And ' END || nullif(count(*) - count(line), 0) || ' more.'),
    'url', coalesce(CASE count(*) WHEN 1 THEN min(link) END, (notify ->> 'url') || '/'))
  FROM things HAVING count(*) > 0
$$;



CREATE FUNCTION outbox_private.dispatcher_alive() RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT outbox_private.is_fresh_heartbeat(c.heartbeat_at) AND outbox_private.dispatcher_connected()
  FROM outbox_private.control c
$$;



CREATE FUNCTION outbox_private.dispatcher_connected() RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT EXISTS (
    SELECT FROM outbox_private.control c
    JOIN pg_locks l ON l.locktype = 'advisory' AND l.pid = c.backend_pid AND l.objid = c.lock_key::oid
    WHERE c.dispatcher IS NOT NULL)
$$;



CREATE FUNCTION outbox_private.dispatcher_rests() RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT NOT CASE WHEN pg_try_advisory_lock_shared(1869968482, 0) THEN pg_advisory_unlock_shared(1869968482, 0)
                  ELSE false END
$$;



CREATE FUNCTION outbox_private.dispatcher_status() RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_build_object('alive', outbox_private.dispatcher_alive(), 'name', c.dispatcher,
                            'since', outbox_private.utc(c.active_since),
                            'heartbeat_at', outbox_private.utc(c.heartbeat_at))
  FROM outbox_private.control c
$$;



CREATE FUNCTION outbox_private.distrust_lookup(target text, settings_digest text, denied_key text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  a outbox_private.action;
BEGIN
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  INSERT INTO outbox_private.wrong_lookup VALUES (target, settings_digest, denied_key) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('lookup_wrong', session_user, jsonb_build_object('destination', target, 'denied', denied_key));
  FOR a IN
    SELECT * FROM outbox_private.action x
    WHERE x.destination = target AND x.denied_from IS NOT NULL AND x.state <> 'sent'
      AND x.doubt_since IS NULL AND x.erased_at IS NULL
    FOR NO KEY UPDATE SKIP LOCKED
  LOOP
    PERFORM outbox_private.reopen_doubt(a, a.denied_from,
      'An attempt may have arrived: the lookup that said otherwise has since been proven wrong.');
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.due(wants jsonb, busy bigint[]) RETURNS TABLE(id bigint, revision integer, generation integer, attempts integer, key text, destination text, agent text, history jsonb, provider_key text, payload jsonb, addresses jsonb, bytes integer)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  own_id uuid := (SELECT c.outbox_id FROM outbox_private.control c);
  want record;
  ids bigint[];
BEGIN
  FOR want IN
    SELECT w.* FROM jsonb_to_recordset(wants) AS w (destination text, actions integer, bytes bigint, room integer)
  LOOP
    ids := outbox_private.due_ids(want.destination, want.actions, busy, moment, want.room);
    CONTINUE WHEN ids = '{}';
    RETURN QUERY
      SELECT f.id, f.revision, f.generation, f.attempts, f.key COLLATE "default", want.destination,
             f.agent COLLATE "default", f.history,
             outbox_private.provider_key(own_id, f.key, f.generation),
             CASE WHEN f.bytes_before + f.bytes <= want.bytes THEN f.payload END, f.addresses, f.bytes
      FROM (SELECT a.id, a.revision, a.generation, a.attempts, a.key, a.agent, r.payload, r.addresses, r.bytes,
                   CASE WHEN a.attempts + a.questions > 0 OR a.own OR a.approved_flags IS NOT NULL
                        THEN outbox_private.history(a, a.attempts) END AS history,
                   sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
            FROM unnest(ids) AS picked (id)
            JOIN outbox_private.action a ON a.id = picked.id
            JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.revision) f
      WHERE f.bytes_before <= want.bytes;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.due_destinations() RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  names text[];
BEGIN
  IF outbox_private.bookmark('destinations') IS NOT NULL THEN
    RETURN NULL;
  END IF;
  WITH RECURSIVE head AS (
    (SELECT a.destination, a.agent, a.release_at FROM outbox_private.action a
     WHERE a.stage = 'ready' AND a.state IN ('held', 'retrying')
     ORDER BY a.destination, a.agent, a.release_at LIMIT 1)
    UNION ALL
    SELECT next.* FROM head h, LATERAL (
      SELECT a.destination, a.agent, a.release_at FROM outbox_private.action a
      WHERE a.stage = 'ready' AND a.state IN ('held', 'retrying') AND (a.destination, a.agent) > (h.destination, h.agent)
      ORDER BY a.destination, a.agent, a.release_at LIMIT 1) next
  )
  SELECT ARRAY(SELECT DISTINCT destination FROM head WHERE release_at <= moment) INTO names;
  PERFORM outbox_private.leave_bookmark('destinations', 'true', moment);
  RETURN names;
END $$;



CREATE FUNCTION outbox_private.due_ids(target text, most integer, busy bigint[], moment timestamp with time zone, room integer DEFAULT NULL::integer) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  last_agent text;
  turns_had jsonb;  -- by agent
BEGIN
  IF room IS NOT NULL THEN
    last_agent := (outbox_private.latest_pass(target)).agent;
    most := least(most, greatest(room, 1));
    SELECT jsonb_object_agg(had.agent, had.turns) INTO turns_had FROM (
      SELECT a.agent, count(*) AS turns
      FROM unnest(busy) b (id), LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = b.id OFFSET 0) a
      WHERE a.destination = target AND a.state IN ('held', 'retrying') GROUP BY a.agent) had;
  END IF;
  RETURN ARRAY(
    WITH open AS MATERIALIZED (
      SELECT q.* FROM outbox_private.resumed_heads(target, busy, moment) q
      WHERE q.release_at <= moment
        AND (q.own OR room IS DISTINCT FROM 0 AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, q.agent)))
    )
    SELECT due.id FROM open q, LATERAL (
      SELECT a.id, row_number() OVER (ORDER BY a.release_at, a.id ROWS UNBOUNDED PRECEDING) AS turn
      FROM outbox_private.action a
      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
        AND a.agent = q.agent AND (a.release_at, a.id) >= (q.release_at, q.id) AND a.release_at <= moment
        AND a.id NOT IN (SELECT unnest(busy)) AND (a.withheld_until IS NULL OR a.withheld_until <= moment)
      ORDER BY a.release_at, a.id LIMIT most) due
    ORDER BY due.turn + coalesce((turns_had -> q.agent)::integer, 0),
             q.agent COLLATE "C" <= last_agent, CASE WHEN room IS NULL THEN random() END, q.agent COLLATE "C"
    LIMIT most);
END $$;



CREATE FUNCTION outbox_private.earliest_due(target text) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  SELECT min(q.release_at)
  FROM (SELECT agent, release_at, own FROM outbox_private.queue_heads(target)
        UNION ALL
        SELECT agent, release_at, own
        FROM (SELECT * FROM outbox_private.action a
              WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL
              ORDER BY a.agent, a.id LIMIT 1000) unarmed
        WHERE destination = target AND state = 'held' AND after_keys IS NULL) q
  WHERE q.own OR NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, q.agent))
$$;



CREATE FUNCTION outbox_private.earliest_release(d outbox_private.destination, not_before timestamp with time zone, expires_at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
DECLARE
  release_at timestamptz := greatest(outbox_private.window_end(d, clock_timestamp()), not_before);
BEGIN
  PERFORM outbox_private.check_time('not_before', not_before), outbox_private.check_time('expires_at', expires_at);
  IF expires_at <= release_at THEN
    PERFORM outbox_private.bad_input('expires_at', format(
      'is %s, but the action can''t be sent before %s', outbox_private.utc(expires_at), outbox_private.utc(release_at)));
  END IF;
  RETURN release_at;
END $$;



CREATE FUNCTION outbox_private.elapsed(reading timestamp with time zone) RETURNS interval
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.steady_now() - outbox_private.steady(reading) $$;



CREATE TABLE outbox_private.step (
    key text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    token bigint NOT NULL,
    attempt integer NOT NULL,
    agent text NOT NULL,
    run text,
    begun_id bigint,
    began_at timestamp with time zone NOT NULL,
    lease interval NOT NULL,
    lease_until timestamp with time zone NOT NULL,
    ttl interval,
    finished_at timestamp with time zone,
    expires_at timestamp with time zone,
    result jsonb,
    error text,
    extended_at timestamp with time zone,
    CONSTRAINT step_state_check CHECK ((state = ANY (ARRAY['running'::text, 'done'::text, 'failed'::text, 'reset'::text])))
);



CREATE FUNCTION outbox_private.end_step(s outbox_private.step, ended text, new_result jsonb, new_error text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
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



CREATE FUNCTION outbox_private.enqueue_again(asked outbox_private.action, new_payload jsonb, if_different text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.action;
  differs boolean;
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE key = asked.key;
  IF a.agent <> asked.agent THEN
    PERFORM outbox_private.open_to(asked.agent, d) FROM outbox_private.destination d
    WHERE d.name = asked.destination COLLATE "default";
  END IF;
  IF a.destination <> asked.destination THEN
    RAISE SQLSTATE 'OB005' USING HINT = 'Each action needs a key of its own', MESSAGE = format(
      'the key %s already names an action for the destination %s', outbox_private.quoted(a.key), a.destination);
  ELSIF a.key_parts <> asked.key_parts THEN
    PERFORM outbox_private.check_same_parts(a, asked.key_parts);
  END IF;
  SELECT r.payload IS NOT NULL
         AND (NOT coalesce(a.bind, '{}') @> coalesce(asked.bind, '{}')
              OR r.payload IS DISTINCT FROM new_payload
                 AND NOT outbox_private.sends_the_same(a.destination, r.payload, r.addresses, new_payload))
  INTO differs
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.agent_revision;

  IF differs AND if_different = 'error' THEN
    RAISE SQLSTATE 'OB005' USING MESSAGE = format('the key %s already names an action with another payload, which %s',
                                                  outbox_private.quoted(a.key), outbox_private.standing(a));
  ELSIF differs AND if_different = 'replace' AND outbox_private.is_replaceable(a) THEN
    a := outbox_private.replace_action(asked, new_payload);
    IF a.id IS NOT NULL THEN
      RETURN outbox_private.receipt_of(a, 'Replaced: the action has the new payload, and', 'replaced', differs);
    END IF;
    SELECT * INTO STRICT a FROM outbox_private.action WHERE key = asked.key;
  END IF;

  a.run := asked.run;
  IF differs AND if_different = 'replace' AND a.agent = asked.agent AND (a.reviewed OR a.attempts > 0) THEN
    PERFORM outbox_private.log_change(a, 'correction_refused', jsonb_build_object('revision', a.revision))
    WHERE outbox_private.keep_correction(a, new_payload);
  END IF;
  PERFORM outbox_private.log_change(a, 'skipped', jsonb_build_object('differs', differs, 'state', a.state));
  RETURN outbox_private.receipt_of(a, concat(
    'Duplicate: nothing new was queued', CASE WHEN differs THEN ' and this different payload was not used' END,
    ', because the first action with this key',
    CASE WHEN a.erased_at IS NOT NULL THEN ', whose payload and result are no longer kept,'
         WHEN a.edited THEN ', which a reviewer edited,' END),
    'duplicate', coalesce(differs, false));
END $$;



CREATE FUNCTION outbox_private.envelope_address(field text, address text) RETURNS text
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $_$
DECLARE
  letter CONSTANT text := 'A-Za-z0-9_\u00a1-\u1fff\u200c\u200d\u2070-\u2fff\u3001-\ufefe\uff00-\U0010ffff';
  atom CONSTANT text := '[' || letter || '!#$%&''*+/=?^`{|}~-]+';
  dot_atom CONSTANT text := atom || '(?:\.' || atom || ')*';
  label CONSTANT text := '[' || letter || '](?:[' || letter || '-]*[' || letter || '])?';
  domain text := split_part(address, '@', -1);
  local_part text := left(address, -length(domain) - 1);
  unquoted text;
BEGIN
  IF length(address) > 254 OR local_part !~ ('^(?:' || dot_atom || '|"(?:[^"\\]|\\.)+")$')
     OR domain !~ ('^(?:' || label || '(?:\.' || label || ')*|\[(?:[0-9.]+|[Ii][Pp][Vv]6:[0-9A-Fa-f:.]+)\])$')
  THEN
    PERFORM outbox_private.bad_input(field, format('holds %s, which is not a mail address%s',
      outbox_private.quoted(address),
      CASE WHEN strpos(address, '@') = 0 THEN ' (a name with a comma needs double quotes)' END));
  END IF;
  IF starts_with(local_part, '"') THEN
    unquoted := regexp_replace(substr(local_part, 2, length(local_part) - 2), '\\(.)', '\1', 'g');
    IF unquoted ~ ('^' || dot_atom || '$') THEN
      RETURN unquoted || '@' || domain;
    END IF;
  END IF;
  RETURN address;
END $_$;



CREATE FUNCTION outbox_private.epoch_us(moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN ((date_part('epoch'::text, moment) * (1000000)::double precision))::bigint;



CREATE FUNCTION outbox_private.equals(column_name text, value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$ SELECT 'a.' || column_name || ' = ' || quote_literal(value) $$;



CREATE FUNCTION outbox_private.erase_digests_about(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  opening text := format('%s (%s, from ', outbox_private.inert(a.key), a.destination);  -- see digest_line
  as_text text := substr(left(to_jsonb(opening)::text, -1), 2);
  as_html text := substr(left(to_jsonb(outbox_private.as_html(opening))::text, -1), 2);
  digest record;
  warnings jsonb := '[]';
BEGIN
  FOR digest IN
    SELECT d.key, outbox_private.has_ended(d) AS ended
    FROM (SELECT * FROM outbox_private.action WHERE state = 'sent' AND agent = '(outbox)' AND id > a.id
          UNION ALL
          SELECT * FROM outbox_private.action WHERE state <> 'sent' AND own AND id > a.id) d
    WHERE d.own AND NOT a.own AND d.erased_at IS NULL
      AND EXISTS (SELECT FROM outbox_private.revision r WHERE r.action_id = d.id
                  AND (strpos(r.payload::text, as_text) > 0 OR strpos(r.payload::text, as_html) > 0))
    ORDER BY d.id
  LOOP
    IF digest.ended THEN
      PERFORM outbox.erase(digest.key);
    ELSE
      warnings := warnings || to_jsonb(format(
        'The digest %s quotes it, and has not ended: erase this action again once it has.', digest.key));
    END IF;
  END LOOP;
  RETURN warnings;
END $$;



CREATE TABLE outbox_private.event (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    action_id bigint,
    key text COLLATE pg_catalog."C",
    type text NOT NULL,
    actor text NOT NULL,
    run text,
    detail jsonb DEFAULT '{}'::jsonb NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL
);



CREATE FUNCTION outbox_private.event_json(e outbox_private.event) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT to_jsonb(e) - 'action_id' - 'xid' || jsonb_build_object('at', outbox_private.utc(e.at))
$$;



CREATE FUNCTION outbox_private.events_in(ids int8multirange, most integer) RETURNS TABLE(id bigint, action_id bigint, type text, detail jsonb, run text, at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  SELECT e.* FROM unnest(ids) span, LATERAL (
    SELECT x.id, x.action_id, x.type, x.detail, x.run, x.at FROM outbox_private.event x
    WHERE x.id >= lower(span) AND x.id < coalesce(upper(span), 9223372036854775807) ORDER BY x.id LIMIT most) e
  LIMIT most
$$;



CREATE FUNCTION outbox_private.exchange(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  active boolean := outbox_private.lock_as_dispatcher(own_epoch, own_beat);
  deliveries outbox_private.report[];
  steps outbox_private.report[];
  step outbox_private.report;
  locked bigint[];
  passed bigint[];
  woke boolean := false;
BEGIN
  PERFORM outbox_private.commit_durably();
  IF reports <> '[]' THEN
    SELECT array_agg(r) FILTER (WHERE a.id IS NOT NULL AND r.next = 'sent' AND r.ticket IS NOT NULL),
           array_agg(r) FILTER (WHERE a.id IS NOT NULL AND (r.next <> 'sent' OR r.ticket IS NULL)),
           array_agg(r.id) FILTER (WHERE a.id IS NULL AND (SELECT true FROM outbox_private.action WHERE id = r.id))
    INTO deliveries, steps, locked
    FROM jsonb_populate_recordset(NULL::outbox_private.report, reports) r
    LEFT JOIN LATERAL (SELECT id FROM outbox_private.action WHERE id = r.id FOR NO KEY UPDATE SKIP LOCKED) a ON true;

    woke := deliveries IS NOT NULL AND outbox_private.record_deliveries(deliveries);
    FOREACH step IN ARRAY coalesce(steps, '{}') LOOP
      PERFORM outbox_private.record_step(step);
    END LOOP;
  END IF;
  IF active AND requests <> '[]' THEN
    passed := outbox_private.pass(own_epoch, requests);
  END IF;
  RETURN jsonb_build_object('active', active, 'passed', passed, 'locked', locked, 'woke', woke);
END $$;



CREATE FUNCTION outbox_private.expire(batch integer, earliest timestamp with time zone, moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  WITH overdue AS MATERIALIZED (
    SELECT a.id FROM outbox_private.action a
    WHERE a.expires_at BETWEEN earliest AND moment
      AND a.state IN ('held', 'needs_approval', 'retrying') AND a.doubt_since IS NULL
    ORDER BY a.expires_at LIMIT batch FOR NO KEY UPDATE SKIP LOCKED
  ), expired AS (
    UPDATE outbox_private.action a SET state = 'expired', finished_at = moment
    FROM overdue o WHERE a.id = o.id
    RETURNING a.id, a.key, a.run
  ), woken AS (
    INSERT INTO outbox_private.wake SELECT id FROM expired
  )
  INSERT INTO outbox_private.event (action_id, key, run, type, actor)
  SELECT id, key, run, 'expired', session_user FROM expired;
END $$;



CREATE FUNCTION outbox_private.explain_doubt(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  kind text := (SELECT d.kind FROM outbox_private.destination d WHERE d.name = a.destination);
  latest outbox_private.attempt;
  reference text;
  calls integer;
  first_left timestamptz;
BEGIN
  IF a.doubt_since IS NULL THEN
    RETURN NULL;
  END IF;
  SELECT * INTO latest FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.passed_at IS NOT NULL AND coalesce(t.outcome, 'unknown') = 'unknown'
  ORDER BY t.number DESC LIMIT 1;
  reference := coalesce(latest.reference, latest.provider_key);
  SELECT count(*), min(t.passed_at) INTO calls, first_left FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.provider_key = latest.provider_key AND t.passed_at IS NOT NULL
    AND coalesce(t.outcome, 'unknown') = 'unknown';
  RETURN jsonb_build_object(
    'settling', a.state <> 'in_doubt',
    'summary', format(CASE WHEN outbox_private.is_known_to_have_arrived(a)
                           THEN 'This %s %s arrived, by the receiver''s own reply, but what came of it isn''t known. '
                           ELSE 'This %s %s may have arrived, and nothing has confirmed it. ' END,
                      CASE kind WHEN 'smtp' THEN 'mail through' WHEN 'http' THEN 'request to' ELSE 'call to' END,
                      a.destination)
               || CASE a.state WHEN 'in_doubt' THEN 'Outbox will not send it again: a person has to find out.'
                       ELSE 'Outbox is still settling that by itself, and needs nobody yet.' END,
    'what', outbox_private.summary(a),
    'calls', calls,
    'left_at', outbox_private.utc(first_left),
    'last_left_at', outbox_private.utc(latest.passed_at),
    'reference', reference,
    'reference_name', CASE kind WHEN 'smtp' THEN 'Message-ID' ELSE 'Id' END,
    'why', coalesce(a.error, latest.error),
    'where', outbox_private.where_to_look(kind, reference),
    'commands', outbox_private.resolving_commands(a.key, outbox_private.etag(a)));
END $$;



CREATE FUNCTION outbox_private.failed_only_a_condition(a outbox_private.action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.unfilled IS NOT NULL AND a.flags @> '[{"code": "bind_failed"}]' AND a.error IS NULL AND (
    SELECT outbox_private.names_in(r.payload::text, a.unfilled) = '{}' FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision)
$$;



CREATE FUNCTION outbox_private.fill(a outbox_private.action) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  payload jsonb;
  checked record;
BEGIN
  BEGIN
    SELECT r.payload INTO STRICT payload FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision;
    payload := outbox_private.with_results(payload, a.unfilled);
    checked := outbox_private.check_payload(outbox_private.find_destination(a.destination, even_if_removed => true),
                                            payload);
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM outbox_private.block_template(a, outbox_private.flag('bind_failed',
      CASE SQLSTATE WHEN 'OB003' THEN SQLERRM WHEN 'OB001' THEN 'Once filled, its payload is not valid'
                    ELSE 'Filling it failed' END || '. Edit it and approve it, or cancel it.'),
      CASE WHEN SQLSTATE <> 'OB003' THEN SQLERRM END);
    RETURN;
  END;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
  VALUES (a.id, a.revision + 1, session_user, payload, checked.addresses, checked.bytes);
  a.flags := outbox_private.without_bind_flags(a.flags);
  UPDATE outbox_private.action
  SET revision = revision + 1, unfilled = NULL, error = NULL, flags = a.flags,
      state = outbox_private.state_under(a.flags)
  WHERE id = a.id;
  PERFORM outbox_private.log_change(a, 'filled', jsonb_build_object('revision', a.revision + 1));
  PERFORM outbox_private.rejudge(a.id, 'filled');
END $$;



CREATE FUNCTION outbox_private.fill_templates() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  deadline CONSTANT timestamptz := clock_timestamp() + interval '100 ms';
  a outbox_private.action;
  parents text[];
  last_agent text := '';  -- agents take turns
BEGIN
  WHILE clock_timestamp() < deadline LOOP
    SELECT * INTO a FROM outbox_private.action t
    WHERE t.unfilled IS NOT NULL AND t.stage = 'new' AND t.state IN ('held', 'needs_approval')
      AND t.agent > last_agent
    ORDER BY t.agent, t.id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND AND last_agent = '' THEN
      RETURN false;
    END IF;
    last_agent := coalesce(a.agent, '');
    CONTINUE WHEN NOT FOUND;
    parents := outbox_private.bound_keys(a.unfilled);
    IF outbox_private.await_parents(a.id, parents) IS NULL THEN
      PERFORM outbox_private.fill(a);
    ELSE
      PERFORM outbox_private.block_template(
        a, coalesce(outbox_private.await_parents(a.id, parents || a.after_keys), '[]'), NULL);
    END IF;
  END LOOP;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.filled(template jsonb, words jsonb, member text DEFAULT ''::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  CASE jsonb_typeof(template)
  WHEN 'object' THEN
    RETURN (SELECT coalesce(jsonb_object_agg(key, outbox_private.filled(value, words, key)), '{}')
            FROM jsonb_each(template));
  WHEN 'array' THEN
    RETURN (SELECT coalesce(jsonb_agg(outbox_private.filled(item, words, member) ORDER BY n), '[]')
            FROM jsonb_array_elements(template) WITH ORDINALITY AS t (item, n));
  WHEN 'string' THEN
    RETURN (SELECT to_jsonb(coalesce(string_agg(
              CASE WHEN part[2] IS NULL THEN part[1]
                   WHEN member ILIKE '%html%' OR template #>> '{}' ~ '</[A-Za-z]'
                   THEN outbox_private.as_html(words ->> part[2])
                   ELSE words ->> part[2] END, '' ORDER BY n), ''))
            FROM regexp_matches(template #>> '{}', '(\{\{(summary|details|url)\}\}|[^{]+|\{)', 'g')
                 WITH ORDINALITY AS t (part, n));
  ELSE
    RETURN template;
  END CASE;
END $$;



CREATE FUNCTION outbox_private.filter_text(filter jsonb, name text) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('string', 'null') OR length(filter ->> name) > 1000 THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be a string of at most 1,000 characters');
  END IF;
  RETURN CASE WHEN name = 'q' THEN nullif(filter ->> name, '') ELSE filter ->> name END;
END $$;



CREATE FUNCTION outbox_private.filter_time(filter jsonb, name text) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN outbox_private.filter_text(filter, name)::timestamptz;
EXCEPTION WHEN data_exception THEN
  PERFORM outbox_private.bad_input('filter.' || name, 'must be a time like 2030-07-24T09:00Z');
END $$;



CREATE FUNCTION outbox_private.find(filter jsonb, wanted integer, after text, OUT ids bigint[], OUT next text, OUT cut boolean) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  caller text := outbox_private.require_role('list actions', 'agent', 'reviewer');
  own text := CASE WHEN NOT outbox_private.has_role('reviewer') THEN caller END;
  states text[] := outbox_private.wanted_states(filter -> 'state');
  destination text := outbox_private.filter_text(filter, 'destination');
  agent text := outbox_private.filter_text(filter, 'agent');
  run text := outbox_private.filter_text(filter, 'run');
  q text := outbox_private.filter_text(filter, 'q');
  stretch integer := CASE WHEN q IS NULL THEN 120000 ELSE 2000 END;
  walked integer := CASE WHEN q IS NULL THEN wanted ELSE stretch END;  -- a search goes through all that the walks give
  after_id bigint := split_part(after, ':', 2);
  release timestamptz := to_timestamp(0) + (split_part(after, ':', 1) || ' microseconds')::interval;
  test text;
  walks text[];
  stopped_at bigint;
BEGIN
  PERFORM outbox_private.check_members('filter', filter, '{state, destination, agent, run, q, attention, order}');
  IF jsonb_typeof(filter -> 'attention') NOT IN ('boolean', 'null') THEN
    PERFORM outbox_private.bad_input('filter.attention', 'must be true or false');
  ELSIF filter ->> 'order' NOT IN ('newest', 'release') THEN
    PERFORM outbox_private.bad_input('filter.order', 'must be newest or release');
  ELSIF filter ->> 'order' = 'release' AND states && '{sent, cancelled, expired}' THEN
    PERFORM outbox_private.bad_input('filter.order', 'can''t be release for sent, cancelled or expired actions');
  END IF;
  test := concat_ws(' AND ', 'true', outbox_private.equals('agent', own), outbox_private.equals('agent', agent),
    outbox_private.equals('destination', destination), outbox_private.equals('run', run),
    'a.state = ANY (' || quote_literal(states) || ')', 'outbox_private.needs_person(a) = ' || (filter ->> 'attention'));
  IF filter ->> 'order' = 'release' THEN
    walks := ARRAY[outbox_private.walk(
      concat('outbox_private.action a WHERE (a.finished_at IS NULL OR a.state = ''failed'')',
             ' AND (a.release_at, -a.id) > (' || quote_literal(release) || ', ' || -after_id || ')'),
      'a.release_at, -a.id', 'a.release_at', test, stretch, walked)];
    walks[1] := format('SELECT id, outbox_private.time_rank(rank) AS rank, hit, last FROM %s w', walks[1]);
  ELSE
    walks := ARRAY(
      SELECT outbox_private.walk(concat('outbox_private.action a WHERE ', r.condition, ' AND a.id < ' || after_id),
                                 r.ordering, '0::bigint', test,
                                 CASE WHEN q IS NULL THEN stretch ELSE ceil(stretch * r.share) END::integer, walked)
      FROM outbox_private.routes(states, destination, coalesce(own, agent), run, (filter ->> 'attention')::boolean) r);
  END IF;
  SELECT * INTO ids, next, cut FROM outbox_private.merge_walks(walks, walked);
  IF q IS NOT NULL THEN
    SELECT * INTO ids, stopped_at FROM outbox_private.search_among(ids, q, wanted);
    IF stopped_at IS NOT NULL THEN
      SELECT CASE filter ->> 'order' WHEN 'release' THEN outbox_private.time_rank(a.release_at) ELSE 0 END || ':' || a.id
      INTO next FROM outbox_private.action a WHERE a.id = stopped_at;
    END IF;
    cut := next IS NOT NULL AND cardinality(ids) < wanted;
  END IF;
END $$;



CREATE FUNCTION outbox_private.find_destination(wanted text, even_if_removed boolean) RETURNS outbox_private.destination
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  SELECT * INTO d FROM outbox_private.destination WHERE name = wanted AND (even_if_removed OR NOT removed);
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'there is no destination ' || outbox_private.quoted(wanted),
      HINT = coalesce('The destinations are: ' || (SELECT string_agg(name, ', ' ORDER BY name)
                                                   FROM outbox_private.destination
                                                   WHERE NOT removed AND outbox_private.is_shown(guards)),
                      'None is published yet: run `outbox migrate` or `outbox run` with a config file');
  END IF;
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.find_weakness(key text) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  day CONSTANT text := '(?:19|20)[0-9]{2}[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12][0-9]|3[01])';
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  sixty CONSTANT text := '[0-5][0-9]';
  word text;
BEGIN
  -- Hashes, name-based UUIDs and Stripe's ids are the same in every run.
  key := regexp_replace(key COLLATE "C", '[[:<:]](?:[0-9a-f]{64}|[0-9a-f]{40})[[:>:]]'
    '|[0-9a-f]{8}-[0-9a-f]{4}-[35][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}'
    '|[[:<:]](?:in|pi|ch|cus|sub|evt|re|po|pm|txn)_[A-Za-z0-9]{14,}', '#', 'g');
  IF key ~* '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}' THEN
    RETURN 'a random id';
  ELSIF key ~ format('(?:^|[^0-9])%1$s(?:T%2$s[-_.:]?%3$s|[-_ :]%2$s[-_.]%3$s[-_.]%3$s(?![0-9])'
                     '|[-_ ]?(?!00)%2$s%3$s%3$s(?:[0-9]{3}){0,2}(?![0-9])|:%2$s:%3$s:%3$s)', day, hour, sixty)
     OR regexp_replace(key, day, '#', 'g') ~ format('(?:^|[^0-9:])(?:[0-9]|%1$s):%2$s(?![0-9])|:%1$s:%2$s:%2$s(?![0-9])',
                                                    hour, sixty) THEN
    RETURN 'a time of day';
  END IF;
  FOREACH word IN ARRAY regexp_split_to_array(key, '[^A-Za-z0-9]+') LOOP
    IF substring(word FROM '^[A-Za-z]*([0-9]{10})(?:[0-9]{3}){0,3}$')::bigint
       BETWEEN 1500000000 AND extract(epoch FROM now() + interval '1 year') THEN
      RETURN 'a timestamp';
    ELSIF length(word) >= 12 AND regexp_count(word, '[0-9][A-Za-z]|[a-z][A-Z][A-Z0-9]')
                                 >= (CASE WHEN word ~ '^[0-9a-f]+$' THEN 2 WHEN length(word) >= 16 THEN 3 ELSE 4 END) THEN
      RETURN 'a random id';
    END IF;
  END LOOP;
  RETURN CASE WHEN key ~ '0[.][0-9]{12}' THEN 'a random id' END;
END $_$;



CREATE FUNCTION outbox_private.fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb, unfilled jsonb) RETURNS uuid
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  fields jsonb := d.guards #> '{lookalike, fields}';
  content text;
BEGIN
  IF d.kind = 'smtp' THEN
    payload := outbox_private.mail_likeness(d, payload, addresses);
  END IF;
  IF fields IS NOT NULL THEN
    SELECT coalesce(jsonb_object_agg(name, value) FILTER (WHERE value <> 'null'), payload) INTO payload
    FROM (SELECT name, payload #> string_to_array(name, '.') AS value FROM jsonb_array_elements_text(fields) name) named;
  END IF;
  IF d.shape ? 'form' THEN
    payload := outbox_private.form_content(outbox_private.without_trailing_zeros(payload::text)::jsonb);
  END IF;
  content := payload;
  -- A long text stays as it is, since the dispatcher runs this too.
  IF octet_length(content) <= 16384 AND content COLLATE "C" ~ '[.][0-9]*0(?:[],}]|$)' THEN
    content := outbox_private.without_trailing_zeros(content);
  END IF;
  IF unfilled IS NOT NULL THEN
    content := content || CASE WHEN outbox_private.names_in(content, unfilled) <> '{}' THEN unfilled::text ELSE '' END;
  END IF;
  RETURN encode(substr(sha256(convert_to(d.name || ' ' || content, 'UTF8')), 1, 16), 'hex')::uuid;
END $_$;



CREATE FUNCTION outbox_private.first_expiry(moment timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
DECLARE
  place timestamptz := outbox_private.bookmark('expiry') #>> '{}';
  began timestamptz := CASE WHEN place IS NULL THEN clock_timestamp() END;
  earliest timestamptz;
BEGIN
  SELECT min(a.expires_at) INTO earliest FROM outbox_private.action a
  WHERE a.expires_at BETWEEN coalesce(place, '-infinity') AND moment
    AND a.state IN ('held', 'needs_approval', 'retrying') AND a.doubt_since IS NULL;
  PERFORM outbox_private.leave_bookmark('expiry', to_jsonb(coalesce(earliest, moment)), began);
  RETURN earliest;
END $$;



CREATE FUNCTION outbox_private.first_use(wanted bigint, used_key text, length interval) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT min(least(outbox_private.steady(t.passed_at) + outbox_private.clock_lead(), t.repeat_until - length))
          FROM outbox_private.attempt t WHERE t.action_id = wanted AND t.provider_key = used_key);
END $$;



CREATE FUNCTION outbox_private.flag(code text, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', code, 'message', message))
$$;



CREATE FUNCTION outbox_private.flags_when_sent(unfinished boolean, reason text, erased_at timestamp with time zone) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN unfinished
              THEN outbox_private.flag('unfinished', 'The call arrived, and isn''t repeated: '
                                       || coalesce(CASE WHEN erased_at IS NULL THEN nullif(reason, '') END,
                                                   'the work isn''t done'))
              ELSE '[]' END
$$;



CREATE FUNCTION outbox_private.folded_domain(domain text, rules jsonb) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  IF octet_length(domain) > length(domain) THEN
    domain := replace(replace(normalize(domain, NFKC), E'\u3002', '.'), E'\u0130', E'i\u0307');
    domain := normalize(outbox_private.small_letters(domain, rules), NFC);
  END IF;
  domain := rtrim(lower(domain COLLATE "C"), '.');
  IF strpos(domain, 'xn--') = 0 THEN
    RETURN domain;
  END IF;
  RETURN array_to_string(ARRAY(SELECT coalesce(rules -> 'labels' ->> label, label)
                               FROM string_to_table(domain, '.') label), '.');
END $$;



CREATE FUNCTION outbox_private.form_content(payload jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  WITH RECURSIVE field (name, value) AS (
    SELECT '', payload
    UNION ALL
    SELECT CASE f.name WHEN '' THEN c.step ELSE f.name || '[' || c.step || ']' END, c.value FROM field f, LATERAL (
      SELECT * FROM jsonb_each(CASE jsonb_typeof(f.value) WHEN 'object' THEN f.value END)
      UNION ALL
      SELECT (place - 1)::text, item
      FROM jsonb_array_elements(CASE jsonb_typeof(f.value) WHEN 'array' THEN f.value END) WITH ORDINALITY i (item, place)
    ) c (step, value))
  SELECT coalesce(jsonb_object_agg(name, coalesce(value #>> '{}', '')), '{}') FROM field
  WHERE jsonb_typeof(value) NOT IN ('object', 'array')
$$;



CREATE FUNCTION outbox_private.fresh_flags(d outbox_private.destination, own_id bigint, own_revision integer, known jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  flags jsonb := '[]';
BEGIN
  IF outbox_private.judges_payloads(d.guards) THEN
    SELECT coalesce(jsonb_agg(f), '[]') INTO flags
    FROM outbox_private.action a JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = own_revision,
         jsonb_array_elements(CASE WHEN a.unfilled IS NULL AND NOT a.own AND r.payload IS NOT NULL
                                   THEN outbox_private.payload_flags(d, r.payload, r.addresses) END) f
    WHERE a.id = own_id AND NOT known @> jsonb_build_array(f);
  END IF;
  IF d.guards ? 'lookalike' AND NOT known @> '[{"code": "lookalike"}]' THEN
    flags := flags || outbox_private.recheck_likeness(d, own_id, own_revision);
  END IF;
  RETURN flags;
END $$;



CREATE FUNCTION outbox_private.further_waits(a outbox_private.action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN concat(
    CASE WHEN outbox_private.blocked_by(a) <> '[]' AND a.unfilled IS NULL
         THEN ', and only after the actions that it waits for' END,
    CASE WHEN NOT a.own AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent))
         THEN ', and not while sending is paused' END);
END $$;



CREATE FUNCTION outbox_private.gate_can_arm(d outbox_private.destination) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT d.hold = '0' AND NOT d.approval_required AND NOT d.braked
         AND d.guards - '{lookalike, weak_keys, key_template, agents, rate}'::text[] = '{}'
$$;



CREATE FUNCTION outbox_private.has_control(value text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT value ~ E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028\\u2029]'
$$;



CREATE FUNCTION outbox_private.has_correction(a outbox_private.action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT (a.reviewed OR a.attempts > 0) AND outbox_private.correction_number(a.id, a.revision) IS NOT NULL
$$;



CREATE FUNCTION outbox_private.has_ended(a outbox_private.action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT a.finished_at IS NOT NULL AND NOT outbox_private.is_unfinished(a) $$;



CREATE FUNCTION outbox_private.has_fields(d outbox_private.destination) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT NOT '{"object": false, "fields": []}' @> d.shape OR d.guards ?| '{amount, recipients}'
$$;



CREATE FUNCTION outbox_private.has_forgotten(calls jsonb) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT EXISTS (SELECT FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
                 WHERE outbox_private.is_forgotten(c))
$$;



CREATE FUNCTION outbox_private.has_other_amounts(spec jsonb, payload jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
DECLARE
  step text;
BEGIN
  FOREACH step IN ARRAY string_to_array(spec ->> 'field', '.') LOOP
    -- A form writes {"0": x, "1": y} just as it writes [x, y].
    IF step ~ '^-?[0-9]+$' AND (CASE jsonb_typeof(payload) WHEN 'array' THEN jsonb_array_length(payload) > 1
                                                           WHEN 'object' THEN payload - step <> '{}' END) THEN
      RETURN true;
    END IF;
    payload := payload #> ARRAY[step];
  END LOOP;
  RETURN false;
END $_$;



CREATE FUNCTION outbox_private.has_parents(a outbox_private.action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT a.after_keys IS NOT NULL OR a.unfilled IS NOT NULL $$;



CREATE FUNCTION outbox_private.vouched_now() RETURNS timestamp with time zone
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  last_good timestamptz := least(
    (SELECT c.heartbeat_at FROM outbox_private.control c WHERE c.heartbeat_at < moment - interval '3 seconds'),
    (SELECT min(s.since) FROM outbox_private.clock_step s WHERE s.moving <> 'action'));
BEGIN
  IF last_good < moment THEN
    RETURN CASE WHEN outbox_private.dispatcher_connected() THEN last_good ELSE moment END;
  END IF;
  RETURN moment;
END $$;



CREATE FUNCTION outbox_private.has_passed(deadline timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    RETURN CASE WHEN (deadline <= clock_timestamp()) THEN (deadline <= outbox_private.vouched_now()) ELSE false END;



CREATE FUNCTION outbox_private.history(a outbox_private.action, last integer) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  known jsonb := jsonb_build_object('failures', a.failures, 'failing_ms', outbox_private.ms_since(a.failing_since),
                                    'questions', a.questions, 'resends', a.resends, 'refused_ms', outbox_private.ms_since((
                                      SELECT t.passed_at FROM outbox_private.attempt t
                                      WHERE t.action_id = a.id AND t.number = a.refused_from)),
                                    'unconditional',
                                    a.own OR outbox_private.is_waived(a, outbox_private.only_if_flag(a, '')));
BEGIN
  IF a.doubt_since IS NULL OR a.doubt_from > last THEN
    RETURN known;
  END IF;
  RETURN known || (
    SELECT jsonb_build_object(
             'doubt', true, 'digest', min(t.digest), 'repeatable', outbox_private.may_repeat(a, min(t.digest)),
             'reference', min(t.reference),
             'first_pass_ms', outbox_private.whole_ms(max(outbox_private.elapsed(t.passed_at))),
             'settling_ms', coalesce(max(t.settling_ms), 0),
             'last_pass_ms', outbox_private.whole_ms(min(outbox_private.settling_for(t))),
             'arrived', outbox_private.is_known_to_have_arrived(a),
             'lookup_wrong', outbox_private.lookup_wrong(a.destination) IS NOT NULL,
             'lookup_digest', CASE WHEN count(DISTINCT coalesce(t.lookup_digest, '')) = 1 THEN min(t.lookup_digest) END)
    FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number BETWEEN a.doubt_from AND last
      -- A late report may have cleared the first attempt since. Its key and its age still stand.
      AND (t.outcome = 'unknown' OR t.number = a.doubt_from));
END $$;



CREATE FUNCTION outbox_private.hurry() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF outbox_private.dispatcher_rests() THEN
    PERFORM pg_notify('outbox', '');
  END IF;
END $$;



CREATE FUNCTION outbox_private.identify() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'the database is a read-only replica';
  END IF;
  -- pg_restore gives a table its key only after its rows, and those must not arrive after the quarantine.
  IF EXISTS (SELECT FROM unnest('{action, attempt, revision, control}'::text[]) AS t (name)
             WHERE NOT EXISTS (SELECT FROM pg_index WHERE indrelid = to_regclass('outbox_private.' || t.name))) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'the database is still being restored';
  END IF;
  RETURN (SELECT jsonb_build_object('outbox_id', outbox_id, 'whereabouts', left(encode(sha256(convert_to(
                                      outbox_private.whereabouts()::text, 'UTF8')), 'hex'), 32),
                                    'restoring', quarantined_to IS NOT NULL, 'beat', beat)
          FROM outbox_private.control);
END $$;



CREATE FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) RETURNS anyelement
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT outbox_private.on_time(expected)
     OR clock_timestamp() - statement_timestamp() NOT BETWEEN '0' AND '12 seconds' THEN
    RAISE assert_failure USING MESSAGE = 'the clock is not where the dispatcher expects it';
  END IF;
  RETURN answer;
END $$;



CREATE FUNCTION outbox_private.inert(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT regexp_replace(
    regexp_replace(left(value, 255), E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028-\\u202e\\u2066-\\u2069]+', ' ', 'g'),
    '<(?=[!@#]|[A-Za-z]+:)', '< ', 'g')
$$;



CREATE FUNCTION outbox_private.insert_action(a outbox_private.action, new_payload jsonb, d outbox_private.destination, paused boolean) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  checked record;
  addresses jsonb;
  bytes integer;
  print uuid;
  likeness jsonb;
BEGIN
  IF d.removed IS NOT FALSE OR d.guards ? 'agents' THEN
    d := outbox_private.open_to(a.agent, outbox_private.find_destination(a.destination, even_if_removed => false));
  END IF;
  IF a.bind IS NOT NULL THEN
    a.bind := outbox_private.checked_bind(a.bind, new_payload, NULL);
    a.unfilled := a.bind;
  END IF;
  IF a.bind IS NOT NULL OR outbox_private.has_fields(d) THEN
    checked := outbox_private.check_payload(d, new_payload, a.bind);
    addresses := checked.addresses; bytes := checked.bytes;
  ELSE
    bytes := outbox_private.payload_bytes(new_payload, false);
  END IF;
  IF a.after_keys IS NOT NULL THEN
    a.after_keys := outbox_private.checked_parents(a.after_keys, NULL);
  END IF;
  a.flags := '[]';
  IF a.bind IS NULL AND (d.approval_required OR outbox_private.judges_payloads(d.guards)) THEN
    a.flags := outbox_private.approval_flags(d) || outbox_private.payload_flags(d, new_payload, addresses);
  END IF;
  IF d.guards ->> 'weak_keys' = 'refuse' AND a.key_parts IS NULL THEN
    PERFORM outbox_private.refuse_weak_key(a.key);
  END IF;
  a.created_at := clock_timestamp();
  IF d.guards ? 'lookalike' THEN
    print := outbox_private.fingerprint(d, new_payload, addresses, a.bind);
    PERFORM FROM outbox_private.same_content(0, print);
    IF FOUND THEN
      likeness := nullif(outbox_private.lookalike_flags(d, 0, print, a.created_at), '[]');
      a.flags := a.flags || coalesce(likeness, '[]');
    END IF;
  END IF;
  a.state := outbox_private.state_under(a.flags);
  IF a.not_before IS NULL AND a.expires_at IS NULL THEN
    a.release_at := outbox_private.window_end(d, a.created_at);
  ELSE
    a.release_at := outbox_private.earliest_release(d, a.not_before, a.expires_at);
  END IF;
  a.stage := CASE WHEN outbox_private.gate_can_arm(d) AND a.state = 'held' AND a.not_before IS NULL
                       AND NOT outbox_private.has_parents(a) THEN 'ready' ELSE 'new' END;

  INSERT INTO outbox_private.action (key, destination, agent, run, reason, created_at, not_before, expires_at,
                                     after_keys, bind, unfilled, state, stage, release_at, flags, key_parts)
  VALUES (a.key, a.destination, a.agent, a.run, a.reason, a.created_at, a.not_before, a.expires_at, a.after_keys,
          a.bind, a.unfilled, a.state, a.stage, a.release_at, a.flags, a.key_parts)
  ON CONFLICT (key) DO NOTHING RETURNING id, revision, edited, own, attempts, generation, stops
  INTO a.id, a.revision, a.edited, a.own, a.attempts, a.generation, a.stops;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, fingerprint, compared_at,
                                       echo)
  VALUES (a.id, a.revision, a.agent, new_payload, addresses, bytes, print, a.created_at, likeness IS NOT NULL);
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, 'queued', a.agent, a.run, jsonb_build_object('destination', a.destination));
  IF outbox_private.is_imminent(a) AND outbox_private.dispatcher_rests() THEN
    PERFORM outbox_private.hurry();
  END IF;
  RETURN outbox_private.receipt_with(a, 'Queued: the action', 'queued', false, outbox_private.warnings_under(a, d, paused));
END $$;



CREATE TABLE outbox_private.control (
    only_row boolean DEFAULT true NOT NULL,
    outbox_id uuid DEFAULT gen_random_uuid() NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    dispatcher text,
    backend_pid integer,
    lock_key integer,
    active_since timestamp with time zone,
    heartbeat_at timestamp with time zone,
    beat bigint DEFAULT 0 NOT NULL,
    whereabouts jsonb,
    quarantined_to bigint,
    clock_origin jsonb,
    timed_epoch bigint,
    timed_since timestamp with time zone,
    CONSTRAINT control_only_row_check CHECK (only_row)
);



CREATE FUNCTION outbox_private.is_active(c outbox_private.control, own_epoch bigint) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT c.epoch = own_epoch AND c.backend_pid = pg_backend_pid() AND c.quarantined_to IS NULL
         AND (c.whereabouts ->> 'tables')::oid = to_regclass('outbox_private.control')
$$;



CREATE FUNCTION outbox_private.is_base64(content text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
  packed text := outbox_private.packed_base64(content);
BEGIN
  RETURN packed ~ '^[A-Za-z0-9+/]*={0,2}$' AND octet_length(replace(packed, '=', '')) % 4 <> 1;
END $_$;



CREATE FUNCTION outbox_private.is_denied(address text, rules jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  invisible CONSTANT text := '[\u00ad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u206f\u3164'
                             '\ufe00-\ufe0f\ufeff\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0100-\U000e01ef]';
  parts text[];
  local_parts text[] := '{}';
  part text;
BEGIN
  IF octet_length(address) > length(address) THEN
    address := normalize(regexp_replace(address, invisible, '', 'g'), NFKC);
  END IF;
  parts := regexp_split_to_array(translate(outbox_private.small_letters(address, rules), '"\ <>', ''), '[@%!:,]');
  FOREACH part IN ARRAY parts[:cardinality(parts) - 1] LOOP
    local_parts := local_parts || ARRAY[part, split_part(part, '+', 1)];
  END LOOP;
  FOREACH part IN ARRAY CASE cardinality(parts) WHEN 2 THEN parts[2:] ELSE parts END LOOP
    part := outbox_private.folded_domain(part, rules);
    -- The older rules for international domains write these letters differently.
    IF starts_with(part, '[') OR outbox_private.covers(rules -> 'deny', local_parts, part)
       OR outbox_private.covers(rules -> 'deny', local_parts,
                                replace(replace(part, E'\u00df', 'ss'), E'\u03c2', E'\u03c3')) THEN
      RETURN true;
    END IF;
  END LOOP;
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.is_duplicate_run(counts jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(counts ?| '{skipped, step_skipped}', false) $$;



CREATE FUNCTION outbox_private.is_forgotten(call outbox_private.journal_entry) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN NOT EXISTS (
    SELECT FROM outbox_private.action a
    WHERE a.key = call.key
      AND (a.state = 'sent' AND NOT outbox_private.is_unfinished(a)
           OR EXISTS (SELECT FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.ticket = call.ticket)));
END $$;



CREATE FUNCTION outbox_private.is_fresh_heartbeat(heartbeat_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$ SELECT coalesce(heartbeat_at > clock_timestamp() - interval '20 seconds', false) $$;



CREATE FUNCTION outbox_private.is_imminent(a outbox_private.action) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT a.state = 'held' AND a.release_at <= clock_timestamp() + interval '1 second'
$$;



CREATE FUNCTION outbox_private.is_name(value text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT coalesce(length(value), 0) BETWEEN 1 AND 255 AND NOT outbox_private.has_control(value)
$$;



CREATE FUNCTION outbox_private.is_outweighed(a outbox_private.action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF a.doubt_since IS NULL OR r.doubt OR r.next = 'sent' THEN
    RETURN false;
  ELSIF r.attempted THEN
    RETURN a.doubt_from <= r.attempts;  -- it speaks only of its own call, and the doubt is older
  END IF;
  RETURN outbox_private.is_known_to_have_arrived(a) OR outbox_private.lookup_wrong(a.destination) IS NOT NULL;
END $$;



CREATE FUNCTION outbox_private.is_replaceable(a outbox_private.action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.agent = outbox_private.actor() AND a.state IN ('held', 'needs_approval') AND NOT a.reviewed
$$;



CREATE FUNCTION outbox_private.is_shown(guards jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (outbox_private.admits(guards, outbox_private.actor()) OR outbox_private.has_role('reviewer'::text) OR outbox_private.has_role('dispatcher'::text));



CREATE FUNCTION outbox_private.is_stale(a outbox_private.action, seen text, stopping boolean) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN stopping THEN coalesce(substring(seen FROM '^([0-9]{1,9})-')::integer < a.revision, false)
              ELSE seen NOT IN (outbox_private.etag(a), outbox_private.whatever_twin(outbox_private.etag(a))) END
$$;



CREATE FUNCTION outbox_private.is_trusted(address text, rules jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  RETURN normalize(address, NFKC) ~ '^[^@%!"]+@[^@%!"]+$' AND outbox_private.covers(
    rules -> 'approve_unless', ARRAY[outbox_private.small_letters(split_part(address, '@', 1), rules)],
    outbox_private.folded_domain(split_part(address, '@', 2), rules));
END $_$;



CREATE FUNCTION outbox_private.is_unfinished(a outbox_private.action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT a.state = 'sent' AND a.flags @> '[{"code": "unfinished"}]' $$;



CREATE FUNCTION outbox_private.is_unsettled(state text, doubt_since timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'sending' OR doubt_since IS NOT NULL $$;



CREATE FUNCTION outbox_private.is_waiting(state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state IN ('held', 'needs_approval', 'retrying') $$;



CREATE FUNCTION outbox_private.is_waived(a outbox_private.action, flag jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(a.approved_flags @> (flag #- '{0,message}'), false)
$$;



CREATE FUNCTION outbox_private.json_escaped(typed text) RETURNS text
    LANGUAGE sql STABLE
    AS $$ SELECT left(substr(to_json(typed)::text, 2), -1) $$;



CREATE FUNCTION outbox_private.json_in_string(string jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN (string #>> '{}')::jsonb;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
  RETURN string;  -- check_payload refuses it, unless the call is a duplicate
END $$;



CREATE FUNCTION outbox_private.judges_payloads(guards jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT guards ?| '{amount, recipients}' $$;



CREATE FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  UPDATE outbox_private.control c
  SET clock_origin = origin, timed_epoch = CASE WHEN untimed THEN own_epoch ELSE c.timed_epoch END,
      timed_since = CASE WHEN untimed THEN outbox_private.steady_now() ELSE c.timed_since END
  WHERE c.epoch = own_epoch RETURNING true
$$;



CREATE FUNCTION outbox_private.keep_correction(a outbox_private.action, offered jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF offered IN (outbox_private.shown_correction(a) -> 'payload',
                 (SELECT r.payload FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision))
     OR (SELECT count(*) FROM outbox_private.correction c WHERE c.action_id = a.id AND c.revision = a.revision) >= 20
     OR EXISTS (SELECT FROM outbox_private.correction c WHERE c.action_id = a.id AND c.payload = offered
                AND c.revision < a.revision) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.payload_bytes(offered, false);
  INSERT INTO outbox_private.correction (action_id, revision, payload) VALUES (a.id, a.revision, offered);
  RETURN true;
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN false;  -- a duplicate is never an error
END $$;



CREATE FUNCTION outbox_private.keep_reply(sent_id bigint, whole_result jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM outbox_private.reply WHERE action_id = sent_id;
  INSERT INTO outbox_private.reply
  SELECT a.id, whole_result FROM outbox_private.action a
  WHERE a.id = sent_id AND a.erased_at IS NULL AND whole_result IS NOT NULL;
END $$;



CREATE FUNCTION outbox_private.key_part(payload jsonb, path text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  value jsonb := payload #> string_to_array(path, '.');
BEGIN
  RETURN CASE jsonb_typeof(value) WHEN 'number' THEN trim_scale(value::numeric)::text WHEN 'boolean' THEN value::text
                                  WHEN 'string' THEN nullif(outbox_private.normal_key(value #>> '{}'), '') END;
END $$;



CREATE FUNCTION outbox_private.last_flags(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN outbox_private.merged_flags(coalesce(a.cancelled_from -> 'flags', '[]'), a.flags);
END $$;



CREATE FUNCTION outbox_private.lasting_flags(d outbox_private.destination, a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  outdated jsonb := '[{"code": "lookalike"}]';
BEGIN
  IF a.flags <> '[]' AND outbox_private.judges_payloads(d.guards) THEN
    SELECT outdated || outbox_private.payload_flags(d, r.payload, r.addresses) INTO outdated
    FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision - 1;
  END IF;
  RETURN (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(a.flags) f
          WHERE NOT outdated @> jsonb_build_array(jsonb_build_object('code', f -> 'code')));
END $$;



CREATE TABLE outbox_private.recent_pass (
    destination text NOT NULL,
    number bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    action_id bigint NOT NULL,
    attempt integer NOT NULL,
    agent text NOT NULL
);



CREATE FUNCTION outbox_private.latest_pass(target text) RETURNS outbox_private.recent_pass
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT p FROM outbox_private.recent_pass p WHERE p.destination = target ORDER BY p.number DESC LIMIT 1);
END $$;



CREATE FUNCTION outbox_private.latest_sent(destination text, receiver text DEFAULT NULL::text, settling_ms bigint DEFAULT 0, settle_ms bigint DEFAULT 0, most_bytes integer DEFAULT NULL::integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  ids bigint[] := ARRAY(SELECT s.id FROM outbox_private.action s
                        WHERE s.destination = $1 AND s.state = 'sent' ORDER BY s.id DESC LIMIT 1000);
  a outbox_private.action;
  question jsonb;
BEGIN
  -- At a busy destination all of those are too young, so a few ever older ones are added.
  ids := ids || ARRAY(SELECT (SELECT s.id FROM outbox_private.action s
                              WHERE s.destination = $1 AND s.state = 'sent' AND s.id < ids[1000] - (1::bigint << power)
                              ORDER BY s.id DESC LIMIT 1)
                      FROM generate_series(10, 24) power);
  FOR a IN
    SELECT s.* FROM unnest(ids) AS picked (id),
    LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = picked.id OFFSET 0) s
    WHERE s.erased_at IS NULL AND s.settled_by <> 'person' ORDER BY s.finished_at DESC, s.id DESC
  LOOP
    CONTINUE WHEN receiver IS NOT NULL AND NOT EXISTS (
      SELECT FROM outbox_private.attempt t
      WHERE t.action_id = a.id AND t.number = a.attempts AND t.revision = a.revision AND t.outcome = 'delivered'
        AND t.receiver_digest = receiver AND outbox_private.ms_since(t.finished_at) >= settle_ms
        AND outbox_private.whole_ms(outbox_private.settling_for(t)) >= greatest(t.settling_ms, latest_sent.settling_ms));
    question := outbox_private.question_about(a, most_bytes);
    EXIT WHEN question IS NOT NULL;
  END LOOP;
  RETURN question;
END $_$;



CREATE FUNCTION outbox_private.leave_bookmark(scan text, place jsonb, swept_from timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  mark jsonb := coalesce(nullif(current_setting('outbox.scan_' || scan, true), ''), '{"gap": 0}');
  gap numeric := extract(epoch FROM outbox_private.sweep_gap(moment - swept_from));
BEGIN
  IF swept_from IS NOT NULL THEN
    IF gap = 0 AND mark -> 'gap' = '0' THEN
      RETURN;
    END IF;
    mark := jsonb_build_object('gap', gap, 'from', extract(epoch FROM moment),
                               'until', extract(epoch FROM moment) + least(gap, (mark -> 'gap')::numeric));
  END IF;
  PERFORM set_config('outbox.scan_' || scan, (mark || jsonb_build_object('place', place))::text, false);
END $$;



CREATE FUNCTION outbox_private.left_to_move() RETURNS text
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN EXISTS (SELECT FROM outbox_private.clock_step WHERE moving IS NOT NULL) THEN 'all'
              WHEN EXISTS (SELECT FROM outbox_private.unmoved) THEN 'locked' END
$$;



CREATE FUNCTION outbox_private.line_of(field text, value jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  line text := outbox_private.string_of(field, value);
BEGIN
  IF outbox_private.has_control(line) THEN
    PERFORM outbox_private.bad_input(field, 'must not hold a line break or another control character');
  END IF;
  RETURN line;
END $$;



CREATE FUNCTION outbox_private.lines_of(field text, value jsonb) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  items jsonb := CASE jsonb_typeof(value) WHEN 'array' THEN value ELSE jsonb_build_array(value) END;
  lines text[] := '{}';
BEGIN
  IF jsonb_array_length(items) > 1000 OR octet_length(items::text) > 512 * 1024 THEN
    PERFORM outbox_private.bad_input(field, 'is too long: the limits are 1,000 entries and 512 KiB');
  END IF;
  FOR i IN 0 .. jsonb_array_length(items) - 1 LOOP
    IF jsonb_typeof(items -> i) <> 'string' THEN
      PERFORM outbox_private.bad_input(field, 'must be a string or an array of strings');
    END IF;
    lines := array_append(lines, outbox_private.line_of(field, items -> i));
  END LOOP;
  RETURN lines;
END $$;



CREATE FUNCTION outbox_private.lock_action(wanted text) RETURNS outbox_private.action
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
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



CREATE FUNCTION outbox_private.lock_as_dispatcher(own_epoch bigint, own_beat bigint DEFAULT NULL::bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  c outbox_private.control;
BEGIN
  SELECT * INTO c FROM outbox_private.control FOR NO KEY UPDATE;
  RETURN coalesce(outbox_private.is_active(c, own_epoch) AND c.beat = coalesce(own_beat, c.beat), false);
END $$;



CREATE FUNCTION outbox_private.lock_ended_twin(a outbox_private.action) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
BEGIN
  PERFORM FROM outbox_private.action t
  WHERE t.key = outbox_private.twin_key(a.flags) AND t.state IN ('failed', 'cancelled', 'expired') FOR NO KEY UPDATE;
END $$;



CREATE FUNCTION outbox_private.lock_step(wanted text) RETURNS outbox_private.step
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
DECLARE
  s outbox_private.step;
BEGIN
  SELECT * INTO s FROM outbox_private.step WHERE key = outbox_private.normal_key(wanted) FOR UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'no step has the key ' || outbox_private.quoted(wanted);
  END IF;
  PERFORM outbox_private.commit_durably();
  RETURN s;
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING MESSAGE = format(
    'the step %s is locked by an open transaction, so nothing was changed', outbox_private.quoted(wanted));
END $$;



CREATE FUNCTION outbox_private.log_change(a outbox_private.action, event_type text, event_detail jsonb DEFAULT '{}'::jsonb) RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, event_type, outbox_private.actor(), a.run, jsonb_strip_nulls(event_detail))
$$;



CREATE FUNCTION outbox_private.log_routes(since timestamp with time zone, until timestamp with time zone) RETURNS SETOF text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'true' WHERE since IS NULL AND until IS NULL
  UNION ALL
  SELECT 'a.id >= ' || lower(unread) FROM outbox_private.progress WHERE num_nonnulls(since, until) > 0
  UNION ALL
  SELECT format('a.id BETWEEN %s AND %s', min(first_id),
                least(max(last_id), (SELECT lower(unread) - 1 FROM outbox_private.progress)))
  FROM outbox_private.tally
  WHERE num_nonnulls(since, until) > 0
    AND minute BETWEEN coalesce(since - interval '1 minute', '-infinity') AND coalesce(until, 'infinity')
  HAVING count(*) > 0
$$;



CREATE FUNCTION outbox_private.log_step(key text, run text, event_type text, detail jsonb) RETURNS bigint
    LANGUAGE sql
    AS $_$
  INSERT INTO outbox_private.event (key, type, actor, run, detail)
  VALUES ($1, event_type, outbox_private.actor(), $2, jsonb_strip_nulls($4)) RETURNING id
$_$;



CREATE FUNCTION outbox_private.log_writers() RETURNS text[]
    LANGUAGE sql
    AS $$
  SELECT ARRAY(SELECT CASE WHEN l.pid IS NULL THEN 'prepared' ELSE l.virtualtransaction END FROM pg_locks l
               WHERE l.relation = 'outbox_private.event'::regclass AND l.mode = 'RowExclusiveLock'
                 AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database()))
$$;



CREATE FUNCTION outbox_private.login_has_role(role text) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT pg_has_role(session_user, 'outbox_' || role, 'MEMBER') OR pg_has_role(session_user, current_user, 'MEMBER')
$$;



CREATE FUNCTION outbox_private.lookalike_flag(d outbox_private.destination, twin_key text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', 'lookalike', 'twin', twin_key, 'message', format(
    'It has the same %s as %s had, under another key: a person must approve it if both are meant, or else cancel it.',
    coalesce((SELECT string_agg(name, ', ') FROM jsonb_array_elements_text(d.guards #> '{lookalike, fields}') name),
             'payload'), outbox_private.quoted(twin_key))))
$$;



CREATE FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, own_id bigint, print uuid, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  span interval;
  appeared timestamptz;
  twin_id bigint;
  twin record;
BEGIN
  PERFORM FROM outbox_private.same_content(own_id, print);
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  span := (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms';
  appeared := outbox_private.steady(moment);
  SELECT earlier.action_id INTO twin_id
  FROM unnest('{false, true}'::boolean[]) is_echo, outbox_private.readings_between(appeared - span, appeared) w, LATERAL (
    SELECT r.action_id FROM outbox_private.revision r
    WHERE r.fingerprint = print AND r.echo = is_echo AND r.compared_at BETWEEN lower(w) AND upper(w)
      AND r.action_id <> own_id AND (r.compared_at <> moment OR r.action_id < own_id)
    ORDER BY r.compared_at LIMIT 1) earlier LIMIT 1;
  IF NOT FOUND THEN
    SELECT later.action_id INTO twin_id FROM outbox_private.readings_between(appeared, appeared + span) w, LATERAL (
      SELECT r.action_id FROM outbox_private.revision r
      WHERE r.fingerprint = print AND NOT r.echo AND r.compared_at BETWEEN lower(w) AND upper(w)
        AND r.action_id <> own_id
        AND (SELECT a.armed OR a.finished_at IS NOT NULL FROM outbox_private.action a WHERE a.id = r.action_id)
      ORDER BY r.compared_at LIMIT 1) later LIMIT 1;
  END IF;
  SELECT a.key INTO twin FROM outbox_private.action a WHERE a.id = twin_id;
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  RETURN outbox_private.lookalike_flag(d, twin.key);
END $$;



CREATE FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean DEFAULT true) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
BEGIN
  RETURN (SELECT format('The lookup of %s answered no about %s, which did arrive. Until the config is reloaded, its no '
                        'settles no doubt, and before_send may let through what already exists.', w.destination,
                        CASE WHEN with_key THEN outbox_private.inert(to_json(w.key)::text) ELSE 'an action' END)
          FROM outbox_private.wrong_lookup w JOIN outbox_private.destination d ON d.name = w.destination COLLATE "default"
          WHERE w.destination = $1 AND NOT d.removed);
END $_$;



CREATE FUNCTION outbox_private.mail_content(payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(key, sent), '{}') FROM jsonb_each(payload),
                 LATERAL (SELECT CASE WHEN key IN ('to', 'cc', 'bcc', 'reply_to', 'from') AND value::text NOT LIKE '%{{%'
                                      THEN addresses -> key ELSE outbox_private.mail_member(key, value) END) m (sent)
          WHERE sent IS NOT NULL);
END $$;



CREATE FUNCTION outbox_private.mail_likeness(d outbox_private.destination, payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  payload := outbox_private.mail_content(payload, addresses) || (
    SELECT coalesce(jsonb_object_agg(field.key, (
             SELECT string_agg(DISTINCT lower(m ->> 'address') COLLATE "C", ',' ORDER BY lower(m ->> 'address') COLLATE "C")
             FROM jsonb_array_elements(field.value) m)), '{}')
    FROM jsonb_each(addresses) field);
  IF payload ? 'from' AND payload ->> 'from' = lower(d.shape ->> 'sender') THEN
    RETURN payload - 'from';
  END IF;
  RETURN payload;
END $$;



CREATE FUNCTION outbox_private.mail_member(name text, value jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  IF value IN ('null', '""', '[]', '{}') THEN
    RETURN NULL;
  ELSIF name IN ('text', 'html') THEN
    RETURN to_jsonb(replace(value #>> '{}', E'\r\n', E'\n'));
  ELSIF name IN ('in_reply_to', 'references') THEN
    RETURN (SELECT jsonb_agg(id[1]) FROM jsonb_path_query(value, 'lax $[*]') line,
                                         regexp_matches(line #>> '{}', '[^<>, ]+', 'g') id);
  ELSIF name = 'headers' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(lower(h.key), h.value) ORDER BY lower(h.key) COLLATE "C", h.value)
            FROM jsonb_each(value) h);
  ELSIF name = 'attachments' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(
                     file -> 'filename', coalesce(lower(file ->> 'content_type'), 'application/octet-stream'),
                     sha256(convert_to(rtrim(outbox_private.packed_base64(file ->> 'content_base64'), '='), 'UTF8'))))
            FROM jsonb_array_elements(value) file);
  END IF;
  RETURN value;
END $_$;



CREATE FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT CASE WHEN problem IS NULL THEN 'destination_up' ELSE 'destination_down' END, session_user,
         jsonb_strip_nulls(jsonb_build_object('destination', d.name, 'error', problem))
  FROM outbox_private.destination d
  WHERE d.name = destination AND (d.down_since IS NULL) <> (problem IS NULL);

  UPDATE outbox_private.destination d
  SET down_error = problem,
      down_since = CASE WHEN problem IS NOT NULL THEN coalesce(d.down_since, clock_timestamp()) END
  WHERE d.name = destination;
END $$;



CREATE FUNCTION outbox_private.may_have_effect(state text, doubt_since timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'sent' OR outbox_private.is_unsettled(state, doubt_since) $$;



CREATE FUNCTION outbox_private.may_repeat(a outbox_private.action, call_digest text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN coalesce((SELECT a.repeatable AND t.digest = call_digest
                          AND least(t.repeat_until, a.expires_at) > outbox_private.checked_now()
                          AND t.repeat_until IS NOT NULL
                   FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.number = a.doubt_from), false);
END $$;



CREATE FUNCTION outbox_private.may_repeat_locked(wanted bigint, call_digest text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN (SELECT outbox_private.may_repeat(a, call_digest) FROM outbox_private.action a WHERE a.id = wanted);
END $$;



CREATE FUNCTION outbox_private.mentions(expressions text, q text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT '(' || string_agg(format('strpos(lower(concat_ws(chr(10), %s) COLLATE "default"), %L) > 0', expressions, form),
                           ' OR ') || ')'
  FROM (SELECT lower(q) UNION SELECT outbox_private.json_escaped(lower(q))) forms (form) WHERE q IS NOT NULL
$$;



CREATE FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text, OUT cut boolean) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  step record;
BEGIN
  ids := '{}'; cut := false;
  IF cardinality(walks) > 0 THEN
    FOR step IN EXECUTE format('SELECT * FROM (%s) w ORDER BY rank, id DESC, last', array_to_string(walks, ' UNION ALL ')) LOOP
      IF cardinality(ids) = wanted THEN
        RETURN;
      ELSIF step.hit THEN
        ids := array_append(ids, step.id);
      END IF;
      next := step.rank || ':' || step.id;
      IF step.last THEN
        cut := cardinality(ids) < wanted;
        RETURN;
      END IF;
    END LOOP;
  END IF;
  next := NULL;
END $$;



CREATE FUNCTION outbox_private.merged_flags(flags jsonb, added jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f
          WHERE f ->> 'code' <> 'parent_not_sent' OR added @> jsonb_build_array(f))
         || (SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(added) f WHERE NOT flags @> jsonb_build_array(f));
END $$;



CREATE FUNCTION outbox_private.minor_units(value jsonb, spec jsonb, currency text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
  IF spec ->> 'unit' = 'major' THEN
    IF (value #>> '{}') COLLATE "C" !~ '^[0-9]{1,18}([.][0-9]{1,18})?$' THEN
      RETURN NULL;
    END IF;
    value := to_jsonb(trim_scale((value #>> '{}')::numeric
                                 * 10::numeric ^ outbox_private.currency_exponent(spec, currency)));
  END IF;
  RETURN CASE WHEN jsonb_typeof(value) = 'number' AND value::text ~ '^[1-9][0-9]{0,17}$' THEN value END;
END $_$;



CREATE FUNCTION outbox_private.money_flag(code text, money jsonb, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_set(outbox_private.flag(code, message), '{0,covers}', money)
$$;



CREATE FUNCTION outbox_private.money_flags(d outbox_private.destination, payload jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  money jsonb := outbox_private.money_in(spec, payload);
  currency text := money ->> 'currency';
  threshold jsonb := d.guards -> 'approve_above' -> currency;
  flags jsonb := '[]';
BEGIN
  IF money IS NULL THEN  -- it was queued before the guard was configured
    RETURN outbox_private.flag('no_amount', 'It has no valid amount and currency. Edit it, or approve it as it is.');
  END IF;
  IF NOT (d.guards -> 'approve_above') ? currency OR NOT (d.guards -> 'daily_cap') ? currency THEN
    flags := outbox_private.unlisted_currency_flag(d, money);
  END IF;
  IF money -> 'amount' > threshold THEN
    flags := flags || outbox_private.flag('approve_above', format(
      '%s is more than the %s that %s sends without a person''s approval.', outbox_private.money_text(money, spec),
      outbox_private.money_text(jsonb_set(money, '{amount}', threshold), spec), d.name));
  END IF;
  IF outbox_private.has_other_amounts(spec, payload) THEN
    flags := flags || outbox_private.flag('other_amounts', format(
      'The limits of %s count only the %s in payload.%s, but its list has more items. Read them all before you approve it.',
      d.name, outbox_private.money_text(money, spec), spec ->> 'field'));
  END IF;
  RETURN flags;
END $$;



CREATE FUNCTION outbox_private.money_in(spec jsonb, payload jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE STRICT
    AS $$
DECLARE
  currency text := outbox_private.currency_in(spec, payload);
  amount jsonb := outbox_private.minor_units(payload #> string_to_array(spec ->> 'field', '.'), spec, currency);
BEGIN
  RETURN CASE WHEN amount IS NOT NULL AND currency IS NOT NULL
              THEN jsonb_build_object('amount', amount, 'currency', currency) END;
END $$;



CREATE FUNCTION outbox_private.money_of(a outbox_private.action, spec jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.money_in(spec, r.payload) FROM outbox_private.revision r
  WHERE r.action_id = a.id AND r.revision = a.revision
$$;



CREATE FUNCTION outbox_private.money_text(money jsonb, spec jsonb) RETURNS text
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
DECLARE
  code text := upper(money ->> 'currency' COLLATE "C");
  exponent integer := outbox_private.currency_exponent(spec, money ->> 'currency');
  digits text := repeat('0', exponent + 1 - length(money ->> 'amount')) || (money ->> 'amount');
  point integer := length(digits) - exponent;
BEGIN
  RETURN concat(CASE code WHEN 'USD' THEN '$' WHEN 'EUR' THEN U&'\20AC' WHEN 'GBP' THEN U&'\00A3'
                          WHEN 'JPY' THEN U&'\00A5' ELSE code || ' ' END,
                regexp_replace(left(digits, point), '(\d)(?=(\d{3})+$)', '\1,', 'g'),
                '.' || nullif(substr(digits, point + 1), ''));
END $_$;



CREATE FUNCTION outbox_private.most_counted() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 10000 $$;



CREATE TABLE outbox_private.clock_step (
    id bigint NOT NULL,
    size interval NOT NULL,
    total interval NOT NULL,
    key_shift interval NOT NULL,
    since timestamp with time zone NOT NULL,
    earlier tstzrange NOT NULL,
    last_action bigint NOT NULL,
    moving text,
    moved_to text
);



CREATE FUNCTION outbox_private.move_actions(ids bigint[], s outbox_private.clock_step) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  free bigint[] := ARRAY(
    SELECT a.id FROM unnest(ids) picked (id),
    LATERAL (SELECT x.id FROM outbox_private.action x WHERE x.id = picked.id FOR NO KEY UPDATE SKIP LOCKED) a
    WHERE NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = picked.id AND u.step_id < s.id));
BEGIN
  WITH moved AS MATERIALIZED (
    SELECT a.id, outbox_private.moved_release(a, d, s) AS release_at,
           CASE WHEN a.withheld_until IS NOT NULL THEN a.withheld_until
                + outbox_private.shift_of(a.withheld_until - outbox_private.withholding_time(), s) END AS withheld_until
    FROM unnest(free) picked (id) JOIN outbox_private.action a USING (id)
    JOIN outbox_private.destination d ON d.name = a.destination COLLATE "default")
  UPDATE outbox_private.action a SET release_at = m.release_at, withheld_until = m.withheld_until FROM moved m
  WHERE a.id = m.id AND (a.release_at <> m.release_at OR a.withheld_until <> m.withheld_until);
  UPDATE outbox_private.attempt SET repeat_until = repeat_until + s.key_shift
  WHERE action_id = ANY (free) AND repeat_until IS NOT NULL AND s.key_shift <> '0';

  DELETE FROM outbox_private.unmoved WHERE action_id = ANY (free) AND step_id = s.id;
  INSERT INTO outbox_private.unmoved SELECT id, s.id FROM (SELECT unnest(ids) EXCEPT SELECT unnest(free)) rest (id)
  ON CONFLICT DO NOTHING;
END $$;



CREATE FUNCTION outbox_private.move_batch(s outbox_private.clock_step, batch integer) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  ids bigint[];
  keys text[];
BEGIN
  CASE s.moving
  WHEN 'session' THEN
    UPDATE outbox_private.session SET expires_at = expires_at + outbox_private.shift_of(opened_at, s)
    WHERE hash = ANY (ARRAY(SELECT hash FROM outbox_private.session FOR UPDATE SKIP LOCKED));
  WHEN 'step' THEN
    keys := ARRAY(SELECT key FROM outbox_private.step WHERE key > coalesce(s.moved_to, '') ORDER BY key LIMIT batch);
    WITH timed AS MATERIALIZED (
      SELECT key, outbox_private.shift_of(coalesce(finished_at, extended_at, began_at), s) AS shift
      FROM outbox_private.step WHERE key = ANY (keys) AND (state = 'running' OR expires_at IS NOT NULL)
      FOR UPDATE SKIP LOCKED)
    UPDATE outbox_private.step x SET lease_until = x.lease_until + t.shift, expires_at = x.expires_at + t.shift
    FROM timed t WHERE x.key = t.key;
  WHEN 'memo' THEN
    keys := ARRAY(SELECT key FROM outbox_private.memo WHERE key > coalesce(s.moved_to, '') ORDER BY key LIMIT batch);
    UPDATE outbox_private.memo SET expires_at = expires_at + outbox_private.shift_of(stored_at, s) WHERE key = ANY (ARRAY(
      SELECT key FROM outbox_private.memo WHERE key = ANY (keys) AND expires_at IS NOT NULL FOR UPDATE SKIP LOCKED));
  WHEN 'action' THEN
    -- By id across the states, so that one which changes its state meanwhile is still met once.
    ids := ARRAY(
      SELECT a.id FROM unnest('{held, needs_approval, sending, retrying, in_doubt, cancelled}'::text[]) wanted, LATERAL (
        SELECT x.id FROM outbox_private.action x
        WHERE x.state <> 'sent' AND (x.state, x.id) > (wanted, coalesce(s.moved_to::bigint, 0)) AND x.state <= wanted
        ORDER BY x.state, x.id LIMIT batch) a
      WHERE a.id <= s.last_action ORDER BY a.id LIMIT batch);
    PERFORM outbox_private.move_actions(ids, s);
    keys := ids;
  END CASE;
  RETURN keys[batch];
END $$;



CREATE FUNCTION outbox_private.move_deadlines(own_epoch bigint) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 1000;
  tables CONSTANT text[] := '{session, step, memo, action}';
  s outbox_private.clock_step;
  reached text;
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN NULL;
  END IF;
  -- If a crash loses this it is done again, and a pass flushes all that came before it.
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT * INTO s FROM outbox_private.clock_step WHERE moving IS NOT NULL ORDER BY id LIMIT 1;
  IF FOUND THEN
    reached := outbox_private.move_batch(s, batch);
    UPDATE outbox_private.clock_step
    SET moved_to = reached, moving = tables[array_position(tables, moving) + (reached IS NULL)::integer] WHERE id = s.id;
    UPDATE outbox_private.control SET heartbeat_at = statement_timestamp();
  ELSE
    FOR s IN SELECT * FROM outbox_private.clock_step WHERE id IN (SELECT step_id FROM outbox_private.unmoved) ORDER BY id
    LOOP
      PERFORM outbox_private.move_actions(ARRAY(
        SELECT u.action_id FROM outbox_private.unmoved u,
        LATERAL (SELECT FROM outbox_private.action x WHERE x.id = u.action_id FOR NO KEY UPDATE SKIP LOCKED) free
        WHERE u.step_id = s.id LIMIT batch), s);
    END LOOP;
  END IF;
  RETURN outbox_private.left_to_move();
END $$;



CREATE FUNCTION outbox_private.moved_release(a outbox_private.action, d outbox_private.destination, s outbox_private.clock_step) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.checked_now();
  moved timestamptz := a.release_at + s.size;
  fixed timestamptz := coalesce(greatest(a.not_before, a.held_until), '-infinity');
  latest record;
BEGIN
  IF s.size > '0' AND a.release_at <= s.since THEN
    RETURN a.release_at;  -- it was due already
  END IF;
  SELECT e.type, outbox_private.shift_of(e.at, s) AS shift INTO latest
  FROM outbox_private.event e WHERE e.action_id = a.id ORDER BY e.id DESC LIMIT 1;
  IF latest.shift <> s.size AND latest.type IN ('queued', 'approved', 'retrying') THEN
    moved := a.release_at + latest.shift;  -- these set it outright
  ELSIF latest.shift <> s.size THEN
    fixed := greatest(fixed, outbox_private.release_set_since(a, d, s));
  END IF;

  IF a.release_at <= fixed THEN
    -- A window from before the step may lie under the fixed time.
    RETURN greatest(a.release_at, least(moved, outbox_private.window_end(d, moment)));
  ELSIF d.guards ? 'review_hours' AND a.attempts = 0 AND NOT a.own AND moved > moment THEN
    -- The hours stay where they are, and the window gets what it may have had left of them.
    moved := greatest(outbox_private.review_end(d, moment, least(moved - moment, d.hold)),
                      CASE WHEN a.reviewed THEN moved END);
  END IF;
  RETURN greatest(moved, fixed);
END $$;



CREATE FUNCTION outbox_private.ms_since(moment timestamp with time zone) RETURNS numeric
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.whole_ms(outbox_private.elapsed(moment)) $$;



CREATE FUNCTION outbox_private.names_in(json_text text, bindings jsonb) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT ARRAY(SELECT name FROM jsonb_object_keys(bindings) name
               WHERE strpos(json_text, outbox_private.placeholder(name)) > 0)
$$;



CREATE FUNCTION outbox_private.needs_person(a outbox_private.action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT a.state IN ('needs_approval', 'in_doubt', 'failed') OR (a.state = 'held' AND a.flags <> '[]')
         OR outbox_private.is_unfinished(a)
$$;



CREATE FUNCTION outbox_private.new_secret(prefix text) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT prefix || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '')
$$;



CREATE FUNCTION outbox_private.next_to_arm(batch integer, heads jsonb) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  agents text[] := ARRAY(SELECT key FROM jsonb_each(heads) ORDER BY key COLLATE "C");
  -- Each agent's latest id so far.
  reached bigint[] := ARRAY(SELECT value::bigint - 1 FROM jsonb_each(heads) ORDER BY key COLLATE "C");
  unspent integer := cardinality(agents);
  share integer;
  got bigint[];
  ids bigint[] := '{}';
BEGIN
  -- First one each, then equal shares of what room is left.
  WHILE unspent > 0 AND cardinality(ids) < batch LOOP
    share := CASE WHEN ids = '{}' AND unspent > 1 THEN 1 ELSE greatest((batch - cardinality(ids)) / unspent, 1) END;
    FOR i IN 1 .. cardinality(agents) LOOP
      CONTINUE WHEN agents[i] IS NULL OR cardinality(ids) = batch;
      -- Asked as a range: given an equality, the planner may walk all history by id.
      got := ARRAY(SELECT a.id FROM outbox_private.action a
                   WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL
                     AND (a.agent, a.id) > (agents[i], reached[i]) AND a.agent <= agents[i]
                   ORDER BY a.agent, a.id LIMIT share FOR NO KEY UPDATE SKIP LOCKED);
      ids := ids || got;
      reached[i] := got[share];
      IF reached[i] IS NULL THEN
        agents[i] := NULL;
        unspent := unspent - 1;
      END IF;
    END LOOP;
  END LOOP;
  RETURN ids;
END $$;



CREATE FUNCTION outbox_private.normal_key(key text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN octet_length(key) > 4096 THEN key
              ELSE normalize(btrim(key, E' \t\n\r\f\u000b\u00a0\u2002\u2003\u2009\u202f\u3000\ufeff'), NFC) END
$$;



CREATE FUNCTION outbox_private.note_news(raised bigint[], settled bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM outbox_private.news n WHERE n.action_id = ANY (settled)
    AND NOT (SELECT outbox_private.needs_person(a) FROM outbox_private.action a WHERE a.id = n.action_id);
  INSERT INTO outbox_private.news (action_id)
  SELECT a.id FROM outbox_private.action a WHERE a.id = ANY (raised) AND NOT a.own AND outbox_private.needs_person(a)
  ON CONFLICT (action_id) DO UPDATE SET number = excluded.number;
END $$;



CREATE FUNCTION outbox_private.note_troubles(own_epoch bigint, notify jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  present text[] := ARRAY(SELECT name FROM outbox_private.troubles(notify));
  known text[] := ARRAY(SELECT trouble FROM outbox_private.news WHERE trouble >= '');
  settled boolean := (SELECT outbox_private.elapsed(active_since) > interval '5 minutes' FROM outbox_private.control);
BEGIN
  IF (present <@ known AND (known <@ present OR NOT settled)) OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  DELETE FROM outbox_private.news WHERE settled AND trouble = ANY (known) AND trouble <> ALL (present);
  INSERT INTO outbox_private.news (trouble) SELECT unnest(present) ON CONFLICT DO NOTHING;
END $$;



CREATE FUNCTION outbox_private.notice_restore(sign text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  advice CONSTANT text := format(
    'The database may have gone back in time (%s), and forgotten sends and cancellations. Check each action '
    'flagged "restored" against its receiver, and whether agents will queue forgotten work again; then resume.', sign);
BEGIN
  UPDATE outbox_private.control SET quarantined_to = 0 WHERE quarantined_to IS NULL;
  IF FOUND THEN
    INSERT INTO outbox_private.pause (actor, reason, automatic) VALUES (session_user, advice, true)
    ON CONFLICT (destination, agent)
    DO UPDATE SET id = excluded.id, reason = excluded.reason, at = excluded.at, automatic = true;
    INSERT INTO outbox_private.event (type, actor, detail)
    VALUES ('paused', session_user, jsonb_build_object('reason', advice));
  END IF;
END $$;



CREATE FUNCTION outbox_private.on_time(expected int8range) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN COALESCE((expected @> outbox_private.epoch_us(statement_timestamp())), true);



CREATE FUNCTION outbox_private.only_if_flag(a outbox_private.action, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_set(outbox_private.flag('only_if', message), '{0,covers}', jsonb_build_object('revision', a.revision))
$$;



CREATE FUNCTION outbox_private.open_to(agent text, d outbox_private.destination) RETURNS outbox_private.destination
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT outbox_private.admits(d.guards, agent) THEN
    RAISE insufficient_privilege USING HINT = 'An operator can add it to that setting',
      MESSAGE = format('%s may not send to %s: it is not among that destination''s agents',
                       outbox_private.quoted(agent), d.name);
  END IF;
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) RETURNS TABLE(id bigint, revision integer, generation integer, attempts integer, key text, destination text, agent text, history jsonb, ticket text, presumed boolean)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT a.id, a.revision, a.generation, t.number - 1, a.key, a.destination, a.agent,
         outbox_private.history(a, t.number - 1), t.ticket, t.presumed
  FROM (SELECT t.* FROM outbox_private.action a,
        LATERAL (SELECT * FROM outbox_private.attempt WHERE action_id = a.id AND number = a.attempts OFFSET 0) t
        WHERE a.state = 'sending' AND t.epoch < own_epoch
        UNION ALL
        SELECT * FROM outbox_private.attempt WHERE presumed AND ticket = ANY (tickets)) t,
  outbox_private.action a WHERE a.id = t.action_id
$$;



CREATE FUNCTION outbox_private.outline(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'key', a.key, 'destination', a.destination, 'state', a.state, 'agent', a.agent, 'run', a.run,
      'reason', a.reason, 'revision', a.revision, 'flags', a.flags, 'attempts', a.attempts,
      'settled_by', a.settled_by, 'error', a.error, 'after_keys', a.after_keys, 'edited', a.edited,
      'etag', outbox_private.etag(a), 'correction_refused', outbox_private.has_correction(a),
      'attention', outbox_private.needs_person(a), 'erased', a.erased_at IS NOT NULL,
      'created_at', outbox_private.utc(a.created_at), 'release_at', outbox_private.utc(a.release_at),
      'not_before', outbox_private.utc(a.not_before), 'expires_at', outbox_private.utc(a.expires_at),
      'sent_at', outbox_private.utc(CASE a.state WHEN 'sent' THEN a.finished_at END),
      'doubt_since', outbox_private.utc(a.doubt_since), 'summary', outbox_private.summary(a),
      'amount', outbox_private.shown_amount(a),
      'blocked_by', outbox_private.blocked_by(a), 'warnings', outbox_private.warnings(a),
      'stranded', outbox_private.is_waiting(a.state)
                  AND EXISTS (SELECT FROM outbox_private.destination d
                              WHERE d.removed AND d.name = a.destination COLLATE "default"),
      'paused', outbox_private.is_waiting(a.state) AND NOT a.own
                AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent))));
END $$;



CREATE FUNCTION outbox_private.oversees(agent text) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT agent = outbox_private.actor() OR outbox_private.has_role('reviewer')
$$;



CREATE FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT d.guards ? 'lookalike' OR a.flags @> '[{"code": "lookalike"}]' THEN
    RETURN '[]';
  END IF;
  RETURN coalesce((
    SELECT outbox_private.lookalike_flag(d, t.key)
    FROM outbox_private.revision own
    JOIN outbox_private.revision r ON r.fingerprint = own.fingerprint AND r.action_id <> a.id
    JOIN outbox_private.action t ON t.id = r.action_id
    WHERE own.action_id = a.id AND own.revision = a.revision
      AND outbox_private.steady(r.compared_at)
          >= outbox_private.steady(own.compared_at) - (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms'
      AND t.state IN ('held', 'sending', 'retrying', 'in_doubt', 'sent')
    LIMIT 1), '[]');
END $$;



CREATE FUNCTION outbox_private.own_step(verb text, key text, token text, ended text) RETURNS outbox_private.step
    LANGUAGE plpgsql
    AS $$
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



CREATE FUNCTION outbox_private.packed_base64(content text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT replace(replace(replace(replace(content, E'\n', ''), E'\r', ''), E'\t', ''), ' ', '')
$$;



CREATE FUNCTION outbox_private.parent_flags(flags jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $_$ SELECT jsonb_path_query_array(flags, '$[*] ? (@.code == "parent_not_sent")') $_$;



CREATE FUNCTION outbox_private.parse_addresses(field text, value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $_$
DECLARE
  list text;
  mailboxes jsonb[] := '{}';
BEGIN
  FOREACH list IN ARRAY outbox_private.lines_of(field, value) LOOP
    -- Most are one plain address, which needs no parser.
    IF octet_length(list) <= 254
       AND list ~ '^[A-Za-z0-9_+-]+(?:[.][A-Za-z0-9_+-]+)*@[A-Za-z0-9]+(?:[.-][A-Za-z0-9]+)*$' THEN
      mailboxes := array_append(mailboxes, jsonb_build_object('name', '', 'address', list));
    ELSE
      mailboxes := array_cat(mailboxes, outbox_private.parse_mailboxes(field, list));
    END IF;
    IF cardinality(mailboxes) > 1000 THEN
      PERFORM outbox_private.bad_input(field, 'has more than 1,000 addresses');
    END IF;
  END LOOP;
  RETURN to_jsonb(mailboxes);
END $_$;



CREATE FUNCTION outbox_private.parse_mailboxes(field text, list text) RETURNS jsonb[]
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  mailboxes jsonb[] := '{}';
  token text;
  place text := 'before';     -- 'before', 'inside' or 'after' the angle brackets
  in_quotes boolean := false;
  depth integer := 0;         -- of comments
  written text := '';         -- the address, if this turns out to be one
  phrase text := '';          -- the same without its quoting: the name, if brackets follow
  remark text := '';          -- the comments: the name in "kim@example.com (Kim Roe)"
BEGIN
  FOR token IN
    SELECT (regexp_matches(list, '[^"()<>,;:\\[]+|\\.|\[[0-9A-Za-z:.]+\]|.', 'g'))[1] UNION ALL SELECT NULL
  LOOP
    IF token IS NULL AND (in_quotes OR depth > 0 OR place = 'inside') THEN
      PERFORM outbox_private.bad_input(field, format('has an unclosed %s in %s',
        CASE WHEN in_quotes THEN 'quote' WHEN depth > 0 THEN '(' ELSE '<' END, outbox_private.quoted(list)));
    ELSIF depth > 0 OR (token = '(' AND NOT in_quotes) THEN
      depth := depth + CASE token WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END;
      remark := remark || CASE WHEN token IN ('(', ')') THEN ' ' ELSE token END;
    ELSIF token IS NULL OR (token IN (',', ';') AND NOT in_quotes AND place <> 'inside') THEN
      IF place = 'after' OR btrim(written) <> '' THEN
        mailboxes := array_append(mailboxes, jsonb_build_object(
          'name', btrim(CASE place WHEN 'after' THEN phrase ELSE remark END),
          'address', outbox_private.envelope_address(field, btrim(written))));
        EXIT WHEN cardinality(mailboxes) > 1000;  -- the caller refuses it
      END IF;
      place := 'before'; written := ''; phrase := ''; remark := '';
    ELSIF token = ':' AND NOT in_quotes AND place = 'before' AND strpos(written, '@') = 0 THEN
      written := ''; phrase := ''; remark := '';  -- that was a group's name
    ELSIF token = '<' AND NOT in_quotes AND place = 'before' THEN
      place := 'inside'; written := '';
    ELSIF token = '>' AND NOT in_quotes AND place = 'inside' THEN
      place := 'after';
    ELSIF place = 'after' THEN
      IF btrim(token) <> '' THEN
        PERFORM outbox_private.bad_input(field, format('needs a comma after <%s>', written));
      END IF;
    ELSE
      written := written || token;
      IF token = '"' THEN
        in_quotes := NOT in_quotes;
      ELSIF place = 'before' THEN
        phrase := phrase || CASE WHEN starts_with(token, '\') THEN substr(token, 2) ELSE token END;
      END IF;
    END IF;
    IF octet_length(written) + octet_length(remark) > 2000 THEN
      PERFORM outbox_private.bad_input(field, 'holds a name or an address of more than 2,000 bytes');
    END IF;
  END LOOP;
  RETURN mailboxes;
END $$;



CREATE FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment timestamptz := outbox_private.checked_now();
  limited text[];
  gone text[];
  windowless text[];
  any_pause boolean;
  unmoved bigint[];
  passed bigint[];
  unarmed bigint[];
BEGIN
  SELECT coalesce(array_agg(d.name) FILTER (WHERE d.guards ?| '{amount, rate}'), '{}'),
         coalesce(array_agg(d.name) FILTER (WHERE d.removed), '{}'),
         coalesce(array_agg(d.name) FILTER (WHERE outbox_private.gate_can_arm(d)), '{}'),
         EXISTS (SELECT FROM outbox_private.pause), ARRAY(SELECT u.action_id FROM outbox_private.unmoved u)
  INTO limited, gone, windowless, any_pause, unmoved FROM outbox_private.destination d;

  WITH asked AS MATERIALIZED (
    -- Judged on the locked row, so on its latest version.
    SELECT r.*, NOT a.own AND a.destination = ANY (limited) AS is_limited,
           a.edited AND a.attempts > 0 AND a.doubt_since IS NULL AND NOT a.own AS may_be_unjudged,
           NOT a.armed AND (a.destination <> ALL (windowless)
                            OR EXISTS (SELECT FROM outbox_private.shares_content(r.id, a.revision))) AS needs_arming,
           (a.key, a.revision, a.generation, a.attempts) = (r.key, r.revision, r.generation, r.attempts)
           AND a.state IN ('held', 'retrying') AND a.stage = 'ready' AND a.destination <> ALL (gone)
           AND a.release_at <= moment AND (a.expires_at IS NULL OR a.expires_at > moment)
           AND (a.withheld_until IS NULL OR a.withheld_until <= moment) AND r.id <> ALL (unmoved)
           AND (a.doubt_since IS NULL OR outbox_private.may_repeat_locked(r.id, r.digest))
           AND (a.own OR NOT any_pause OR NOT EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
           AS may_go
    FROM jsonb_to_recordset(requests) AS r (id bigint, revision integer, generation integer, attempts integer,
                                            ticket text, provider_key text, reference text, digest text,
                                            repeat_ms bigint, settling_ms bigint, key text,
                                            receiver_digest text, lookup_digest text),
    LATERAL (SELECT x.key, x.destination, x.agent, x.own, x.state, x.stage, x.armed, x.release_at, x.expires_at,
                    x.revision, x.generation, x.attempts, x.edited, x.doubt_since, x.withheld_until
             FROM outbox_private.action x WHERE x.id = r.id FOR NO KEY UPDATE SKIP LOCKED) a
  ), allowed AS MATERIALIZED (
    SELECT r.* FROM asked r
    WHERE CASE WHEN r.may_go IS NOT TRUE OR r.needs_arming THEN false
               WHEN CASE WHEN r.may_be_unjudged THEN outbox_private.stopped_as_lookalike(r.id) END THEN false
               WHEN r.is_limited THEN outbox_private.within_limits(r.id, moment)
               ELSE true END
  ), sending AS (
    UPDATE outbox_private.action a
    SET state = 'sending', armed = true, attempts = a.attempts + 1, spends = a.spends OR r.is_limited
    FROM allowed r WHERE a.id = r.id
    RETURNING r.*
  ), written AS (
    INSERT INTO outbox_private.attempt
      (action_id, number, revision, epoch, ticket, provider_key, reference, digest, passed_at, settling_ms,
       receiver_digest, lookup_digest, repeat_until)
    SELECT id, attempts + 1, revision, own_epoch, ticket, provider_key, reference, digest, moment, settling_ms,
           receiver_digest, lookup_digest,
           least(moment, CASE WHEN attempts > 0
                              THEN outbox_private.first_use(id, provider_key, repeat_ms * interval '1 ms') END)
           + repeat_ms * interval '1 ms'
    FROM sending s
    RETURNING action_id
  )
  SELECT array_agg(action_id), (SELECT array_agg(id) FROM asked WHERE may_go AND needs_arming)
  INTO passed, unarmed FROM written;

  IF unarmed IS NOT NULL THEN
    PERFORM outbox_private.arm_these(unarmed);
    RETURN passed || outbox_private.pass(own_epoch, (
      SELECT coalesce(jsonb_agg(r), '[]') FROM jsonb_array_elements(requests) r
      WHERE (SELECT a.armed FROM outbox_private.action a WHERE a.id = (r -> 'id')::bigint AND a.id = ANY (unarmed))));
  END IF;
  RETURN passed;
END $$;



CREATE FUNCTION outbox_private.pass_lifetime() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '6 seconds' $$;



CREATE FUNCTION outbox_private.pause_flood(flooder text, reason text) RETURNS void
    LANGUAGE sql
    AS $$
  WITH added AS (
    INSERT INTO outbox_private.pause (agent, actor, reason, automatic) VALUES (flooder, '(outbox)', reason, true)
    ON CONFLICT DO NOTHING RETURNING actor)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'paused', actor, jsonb_build_object('agent', flooder, 'reason', reason) FROM added
$$;



CREATE FUNCTION outbox_private.pause_list() RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(jsonb_agg(to_jsonb(p) - 'automatic' || jsonb_build_object('at', outbox_private.utc(p.at)) ORDER BY p.at), '[]')
  FROM outbox_private.pause p WHERE p.agent IS NULL OR outbox_private.oversees(p.agent)
$$;



CREATE FUNCTION outbox_private.pause_scope(destination text, agent text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT concat('everything', ' from ' || agent, ' to ' || destination)
$$;



CREATE TABLE outbox_private.pause (
    destination text,
    agent text,
    actor text NOT NULL,
    reason text,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    automatic boolean DEFAULT false NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL
);



CREATE FUNCTION outbox_private.pauses_on(destination text, agent text) RETURNS SETOF outbox_private.pause
    LANGUAGE sql STABLE
    AS $_$
  SELECT p.* FROM outbox_private.pause p
  WHERE (p.destination IS NULL OR p.destination = $1) AND (p.agent IS NULL OR p.agent = $2)
$_$;



CREATE FUNCTION outbox_private.payload_bytes(payload jsonb, object_only boolean) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  kind text := coalesce(jsonb_typeof(payload), 'null');
BEGIN
  IF kind <> 'object' AND (kind <> 'array' OR object_only) THEN
    PERFORM outbox_private.bad_input('payload', format('must be a JSON object%s, not %s',
      CASE WHEN NOT object_only THEN ' or array' END,
      CASE kind WHEN 'null' THEN 'null' WHEN 'array' THEN 'an array'
                WHEN 'string' THEN 'a string that holds no valid one' ELSE 'a ' || kind END));
  END IF;
  RETURN outbox_private.bounded_bytes('payload', payload);
END $$;



CREATE FUNCTION outbox_private.payload_flags(d outbox_private.destination, payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  flags jsonb := '[]';
BEGIN
  IF d.guards ? 'recipients' THEN
    flags := flags || outbox_private.recipient_flags(d, addresses);
  END IF;
  IF d.guards ? 'amount' THEN
    flags := flags || outbox_private.money_flags(d, payload);
  END IF;
  RETURN flags;
END $$;



CREATE FUNCTION outbox_private.payload_limit() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 25 * 1024 * 1024 $$;



CREATE FUNCTION outbox_private.percent_encoded(value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT string_agg(CASE WHEN c COLLATE "C" ~ '[A-Za-z0-9_~-]' THEN c
                         ELSE upper(regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g')) END,
                    '' ORDER BY n)
  FROM string_to_table(value, NULL) WITH ORDINALITY AS t (c, n)
$$;



CREATE FUNCTION outbox_private.placeholder(name text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT '{{' || name || '}}' $$;



CREATE FUNCTION outbox_private.postponed(a outbox_private.action, until timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT greatest(a.release_at, least(until, a.expires_at - interval '10 seconds')) $$;



CREATE FUNCTION outbox_private.probe_time() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '20 microseconds' $$;



CREATE FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT overlay(overlay(
           left(encode(sha256(convert_to(outbox_id::text || '/' || generation::text || '/' || key, 'UTF8')),
                       'hex'), 32)
           PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid::text
$$;



CREATE FUNCTION outbox_private.publish(destinations jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  before outbox_private.destination[];
BEGIN
  PERFORM outbox_private.commit_durably();
  PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  -- A time zone that this server doesn't know must fail here, not at an enqueue.
  PERFORM now() AT TIME ZONE (zone #>> '{}') FROM jsonb_path_query(destinations, '$[*].guards.review_hours.zone') zone;
  -- No action can exist before the first destination does.
  UPDATE outbox_private.control SET whereabouts = outbox_private.whereabouts() WHERE whereabouts IS NULL;

  before := ARRAY(SELECT d FROM outbox_private.destination d);
  WITH changed AS (
    INSERT INTO outbox_private.destination AS d (name, kind, hold, approval_required, shape, guards)
    SELECT n.name, n.kind, n.hold_ms * interval '1 ms', n.approval_required, n.shape, coalesce(n.guards, '{}')
    FROM jsonb_to_recordset(destinations)
      AS n (name text, kind text, hold_ms bigint, approval_required boolean, shape jsonb, guards jsonb)
    ON CONFLICT (name) DO UPDATE
      SET kind = excluded.kind, hold = excluded.hold, approval_required = excluded.approval_required,
          shape = excluded.shape, guards = excluded.guards, removed = false
      WHERE (d.kind, d.hold, d.approval_required, d.shape, d.guards, d.removed) IS DISTINCT FROM
            (excluded.kind, excluded.hold, excluded.approval_required, excluded.shape, excluded.guards, false)
    RETURNING d.name, d.hold, d.approval_required)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'published', session_user,
         jsonb_build_object('destination', name, 'hold', hold, 'approval_required', approval_required)
  FROM changed;
  UPDATE outbox_private.destination SET braked = NOT braked
  WHERE braked <> (destinations @? '$[*].guards.pause_agent_above');
  PERFORM outbox_private.publish_retention(destinations);
  PERFORM outbox_private.refingerprint(d) FROM outbox_private.destination d JOIN unnest(before) b USING (name)
  WHERE d.guards ? 'lookalike' AND (d.kind, d.shape, d.guards #> '{lookalike, fields}')
                                   IS DISTINCT FROM (b.kind, b.shape, b.guards #> '{lookalike, fields}');

  WITH gone AS (
    UPDATE outbox_private.destination d SET removed = true, down_since = NULL, down_error = NULL
    WHERE NOT d.removed AND NOT destinations @> jsonb_build_array(jsonb_build_object('name', d.name))
    RETURNING d.name)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'unpublished', session_user, jsonb_build_object('destination', name) FROM gone;
END $_$;



CREATE FUNCTION outbox_private.publish_retention(destinations jsonb) RETURNS void
    LANGUAGE sql
    AS $$
  WITH wanted AS (
    SELECT n.name, n.retain_ms * interval '1 ms' AS retain
    FROM jsonb_to_recordset(destinations) AS n (name text, retain_ms bigint) WHERE n.retain_ms IS NOT NULL
  ), dropped AS (
    DELETE FROM outbox_private.retention WHERE destination NOT IN (SELECT name FROM wanted)
  )
  INSERT INTO outbox_private.retention (destination, retain) SELECT * FROM wanted
  ON CONFLICT (destination) DO UPDATE SET retain = excluded.retain
$$;



CREATE FUNCTION outbox_private.publish_unless_active(destinations jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  active text;
BEGIN
  SELECT dispatcher INTO active FROM outbox_private.control FOR NO KEY UPDATE;
  IF outbox_private.dispatcher_alive() THEN
    RETURN active;
  END IF;
  UPDATE outbox_private.control SET epoch = epoch + 1, dispatcher = NULL WHERE dispatcher IS NOT NULL;
  PERFORM outbox_private.publish(destinations);
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.quarantine() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 10000;
  done_to bigint;
BEGIN
  SELECT quarantined_to INTO done_to FROM outbox_private.control WHERE quarantined_to IS NOT NULL FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_durably();
  UPDATE outbox_private.attempt t SET outcome = 'unknown', presumed = true, finished_at = clock_timestamp()
  WHERE t.action_id > done_to AND t.action_id <= done_to + batch AND t.outcome IS NULL;

  WITH flagged AS (
    UPDATE outbox_private.action a
    SET state = CASE WHEN a.state = 'sending' OR a.doubt_since IS NOT NULL THEN 'in_doubt' ELSE 'needs_approval' END,
        doubt_since = coalesce(a.doubt_since, CASE a.state WHEN 'sending' THEN clock_timestamp() END),
        flags = outbox_private.with_restored_flag(a.flags)
    WHERE a.id > done_to AND a.id <= done_to + batch AND a.finished_at IS NULL
    RETURNING a.id, a.key, a.run, a.flags)
  INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
  SELECT id, key, run, 'flagged', session_user, jsonb_build_object('flags', flags) FROM flagged;
  -- These may have been requeued and sent in the time that was lost. The flag waits for the next requeue.
  UPDATE outbox_private.action a SET flags = outbox_private.with_restored_flag(a.flags)
  WHERE a.id > done_to AND a.id <= done_to + batch AND a.state IN ('failed', 'cancelled', 'expired')
    AND a.erased_at IS NULL;

  UPDATE outbox_private.control
  SET quarantined_to = (SELECT min(id) - 1 FROM outbox_private.action WHERE id > done_to + batch);
  RETURN coalesce((SELECT reason FROM outbox_private.pause WHERE destination IS NULL AND agent IS NULL), '');
END $$;



CREATE FUNCTION outbox_private.question_about(a outbox_private.action, most_bytes integer) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object(
    'key', a.key, 'payload', r.payload, 'addresses', r.addresses, 'id', used_key,
    'reference', (SELECT t.reference FROM outbox_private.attempt t
                  WHERE t.action_id = a.id AND t.passed_at IS NOT NULL AND t.provider_key = used_key
                  ORDER BY t.number DESC LIMIT 1))
  FROM outbox_private.revision r, outbox_private.control c,
       outbox_private.provider_key(c.outbox_id, a.key, a.generation) AS used_key
  WHERE r.action_id = a.id AND r.revision = a.revision AND r.payload IS NOT NULL
    AND r.bytes <= coalesce(most_bytes, r.bytes)
$$;



CREATE FUNCTION outbox_private.queue_heads(target text) RETURNS SETOF outbox_private.queue_head
    LANGUAGE sql STABLE
    AS $$
  WITH RECURSIVE queue AS (
    (SELECT a.agent, a.release_at, a.id, a.own FROM outbox_private.action a
     WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
     ORDER BY a.agent, a.release_at, a.id LIMIT 1)
    UNION ALL
    SELECT next.* FROM queue q, LATERAL (
      SELECT a.agent, a.release_at, a.id, a.own FROM outbox_private.action a
      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
        AND a.agent > q.agent
      ORDER BY a.agent, a.release_at, a.id LIMIT 1) next
  )
  SELECT * FROM queue
$$;



CREATE FUNCTION outbox_private.queue_own(target text, new_payload jsonb) RETURNS outbox_private.action
    LANGUAGE plpgsql
    AS $$
DECLARE
  checked record := outbox_private.check_payload(
    outbox_private.unguarded(outbox_private.find_destination(target, false)), new_payload);
  a outbox_private.action;
BEGIN
  INSERT INTO outbox_private.action (key, destination, agent, reason, created_at, release_at, state, stage, armed, own)
  VALUES ('outbox:digest:' || gen_random_uuid(), target, '(outbox)', 'Tells people what needs them.', now(), now(),
          'held', 'ready', true, true)
  RETURNING * INTO a;
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes)
  VALUES (a.id, a.revision, a.agent, new_payload, checked.addresses, checked.bytes);
  PERFORM outbox_private.log_change(a, 'queued', jsonb_build_object('destination', target));
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.quoted(value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(to_json(CASE WHEN length(left(value, 256)) > 255 THEN left(value, 100) || '...'
                               ELSE value END)::text, 'null')
$$;



CREATE FUNCTION outbox_private.rate_room(d outbox_private.destination, wanted integer, moment timestamp with time zone, OUT room integer, OUT next_at timestamp with time zone) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  most integer := d.guards #> '{rate,count}';
  period interval := (d.guards #> '{rate,period_ms}')::bigint * interval '1 ms';
  oldest bigint := coalesce((outbox_private.latest_pass(d.name)).number, 0) + 1 - most;
BEGIN
  wanted := least(wanted, most);
  SELECT p.number - oldest, aged.at INTO room, next_at
  FROM outbox_private.recent_pass p, LATERAL (
    SELECT p.at + period + least(outbox_private.pass_lifetime(), (
      SELECT outbox_private.steady(t.finished_at) - p.at FROM outbox_private.attempt t
      WHERE t.action_id = p.action_id AND t.number = p.attempt AND NOT t.presumed)) AS at) aged
  WHERE p.destination = d.name AND p.number >= oldest AND p.number < oldest + wanted AND aged.at > moment
  ORDER BY p.number LIMIT 1;
  room := coalesce(room, wanted);
END $$;



CREATE FUNCTION outbox_private.rate_warning(a outbox_private.action, d outbox_private.destination) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN CASE WHEN NOT a.own AND a.state <> 'needs_approval'
                   AND (outbox_private.rate_room(d, 1, clock_timestamp() - outbox_private.clock_lead())).next_at
                       > a.release_at - outbox_private.clock_lead()
              THEN format('Its destination has reached its rate of %s: it waits its turn.', d.guards #>> '{rate,text}') END;
END $$;



CREATE FUNCTION outbox_private.read_batch(holes_are_final boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 5000;
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  got record;
BEGIN
  WITH e AS MATERIALIZED (SELECT * FROM outbox_private.events_in(p.unread, batch))
  SELECT count(*) = batch AS more,
         CASE WHEN count(*) = max(id) - min(id) + 1 THEN int8multirange(int8range(min(id), max(id), '[]'))
              ELSE (SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM e) END AS ids,
         (SELECT jsonb_object_agg(kind, n) FROM (SELECT outbox_private.counted_as(type, detail), count(*)
                                                 FROM e GROUP BY 1) k (kind, n)) AS totals,
         array_agg(action_id) FILTER (WHERE type = 'queued') AS queued,
         array_agg(action_id) FILTER (WHERE type = 'queued' AND at > now() + interval '1 second') AS ahead,
         array_agg(action_id) FILTER (WHERE type IN ('flagged', 'failed', 'in_doubt', 'restored', 'requeued', 'unfinished')
                                         OR type = 'held' AND NOT detail ? 'until') AS raised,
         array_agg(action_id) FILTER (WHERE type IN ('approved', 'cancelled', 'expired', 'resolved', 'requeued'))
           AS settled,
         array_agg('down ' || (detail ->> 'destination')) FILTER (WHERE type = 'destination_up') AS recovered
  INTO got FROM e;
  PERFORM outbox_private.tally_minutes(got.ids);
  PERFORM outbox_private.cap_late_commits(got.ahead) WHERE got.ahead IS NOT NULL;
  PERFORM outbox_private.arm_possible_twins(got.queued) WHERE EXISTS (
    SELECT FROM outbox_private.destination d WHERE d.guards ? 'lookalike' AND outbox_private.gate_can_arm(d));

  -- One look spares a look at each new action. For the range, see count_state.
  IF (SELECT a.id FROM outbox_private.action a WHERE a.state BETWEEN 'needs_approval' AND 'needs_approval'
      ORDER BY a.state DESC, a.id DESC LIMIT 1)
     >= (SELECT min(id) FROM unnest(got.queued) id) THEN
    got.raised := got.raised || got.queued;
  END IF;
  PERFORM outbox_private.note_news(got.raised, got.settled);
  DELETE FROM outbox_private.news WHERE trouble = ANY (got.recovered);

  got.totals := coalesce(got.totals, '{}') || outbox_private.tally_runs(got.ids, batch);

  p.unread := p.unread - got.ids;
  IF holes_are_final AND NOT got.more THEN
    p.unread := p.unread - int8multirange(int8range(NULL, p.holes_below));
    p.holes_below := NULL;
  END IF;
  IF p.holes_below IS NULL AND NOT p.unread @> range_merge(p.unread) THEN
    p.holes_below := (SELECT max(lower(span)) FROM unnest(p.unread) span);
    p.hole_writers := outbox_private.log_writers();
  END IF;
  UPDATE outbox_private.progress SET unread = p.unread, holes_below = p.holes_below, hole_writers = p.hole_writers,
                                     totals = outbox_private.summed(totals, got.totals);
  RETURN got.more;
END $$;



CREATE FUNCTION outbox_private.read_clock() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN (SELECT jsonb_build_object(
            'now', outbox_private.epoch_us(clock_timestamp()), 'heartbeat', outbox_private.epoch_us(c.heartbeat_at),
            'lead', (extract(epoch FROM outbox_private.clock_lead()) * 1000000)::bigint, 'beat', c.beat,
            'steps', (SELECT coalesce(max(id), 0) FROM outbox_private.clock_step), 'origin', c.clock_origin,
            'left', outbox_private.left_to_move())
          FROM outbox_private.control c);
END $$;



CREATE FUNCTION outbox_private.read_log(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  holes_are_final boolean := false;
BEGIN
  -- Asked first, so that the read below sees whatever those transactions committed.
  IF p.holes_below IS NOT NULL THEN
    holes_are_final := NOT outbox_private.log_writers() && (p.hole_writers || '{prepared}');
  END IF;
  IF NOT (holes_are_final OR EXISTS (SELECT FROM outbox_private.events_in(p.unread, 1)))
     OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  RETURN outbox_private.read_batch(holes_are_final);
END $$;



CREATE FUNCTION outbox_private.readings_between(earliest timestamp with time zone, latest timestamp with time zone) RETURNS SETOF tstzrange
    LANGUAGE sql STABLE
    AS $$
  SELECT r FROM outbox_private.clock_stretch s,
  LATERAL (SELECT s.readings * tstzrange(earliest + s.total, latest + s.total, '[]')) clipped (r)
  WHERE NOT isempty(r)
$$;



CREATE FUNCTION outbox_private.rebound(a outbox_private.action, new_payload jsonb) RETURNS outbox_private.action
    LANGUAGE plpgsql
    AS $_$
DECLARE
  used text[] := outbox_private.names_in(new_payload::text, a.bind);
BEGIN
  IF a.unfilled IS NULL THEN
    -- Most likely an edit of the template, which the fill overtook.
    PERFORM outbox_private.bad_input('payload', format(
      'holds %s, but the action has been filled, and is filled only once: write the value itself',
      outbox_private.placeholder(name)))
    FROM unnest(used) name, outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision
      AND strpos(r.payload::text, outbox_private.placeholder(name)) = 0;
    RETURN a;
  END IF;
  SELECT jsonb_object_agg(b.key, b.value) INTO a.unfilled FROM jsonb_each(a.bind) b
  WHERE b.key = ANY (used) OR (a.unfilled ? b.key AND EXISTS (
    SELECT FROM outbox_private.action p
    WHERE p.key = outbox_private.normal_key(b.value ->> 'key') AND NOT outbox_private.has_ended(p)));
  a.unfilled := a.unfilled || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(a.bind)
                               WHERE value ? 'equals');
  a.stage := 'new';
  IF a.unfilled IS NULL AND outbox_private.is_waiting(a.state) THEN
    a.state := 'needs_approval';
    a.error := NULL;
    a.flags := outbox_private.without_bind_flags(a.flags) || outbox_private.flag('filled_by_reviewer',
      outbox_private.actor() || CASE WHEN a.bind @? '$.*.equals' THEN ' edited it, so its condition on an earlier action is dropped.'
                                     ELSE ' took out its placeholders.' END || ' Approve it to send it as it is.');
  END IF;
  RETURN a;
END $_$;



CREATE FUNCTION outbox_private.receipt_of(a outbox_private.action, lead text, outcome text DEFAULT NULL::text, differs boolean DEFAULT false) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT outbox_private.oversees(a.agent) THEN
    a.flags := CASE WHEN outbox_private.is_unfinished(a)
                    THEN outbox_private.flag('unfinished', 'The call arrived, but the work is not done.') ELSE '[]' END;
    a.result := NULL; a.error := NULL; a.after_keys := NULL; a.unfilled := NULL;
  END IF;
  RETURN outbox_private.receipt_with(a, lead, outcome, differs, outbox_private.warnings(a));
END $$;



CREATE FUNCTION outbox_private.receipt_with(a outbox_private.action, lead text, outcome text, differs boolean, warnings jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object(
    'key', a.key, 'destination', a.destination, 'outcome', outcome, 'state', a.state, 'revision', a.revision,
    'release_at', outbox_private.utc(a.release_at), 'differs', differs, 'edited', a.edited,
    'blocked_by', CASE WHEN outbox_private.has_parents(a) THEN outbox_private.blocked_by(a) ELSE '[]' END,
    'flags', a.flags, 'result', a.result, 'settled_by', a.settled_by, 'error', a.error, 'warnings', warnings,
    'etag', outbox_private.etag(a),
    'message', concat(lead, ' ', outbox_private.standing(a),
                      CASE WHEN a.state IN ('held', 'retrying') AND (warnings <> '[]' OR a.after_keys IS NOT NULL)
                                AND (a.expires_at <= a.release_at) IS NOT TRUE
                           THEN outbox_private.further_waits(a) END,
                      CASE WHEN outcome IS NOT NULL THEN '; do not try again under a new key' END, '.'))
$$;



CREATE FUNCTION outbox_private.recheck_likeness(d outbox_private.destination, own_id bigint, own_revision integer) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  flags jsonb;
BEGIN
  SELECT outbox_private.lookalike_flags(d, own_id, r.fingerprint, r.compared_at) INTO flags
  FROM outbox_private.revision r WHERE r.action_id = own_id AND r.revision = own_revision AND r.fingerprint IS NOT NULL;
  IF flags <> '[]' THEN
    UPDATE outbox_private.revision SET echo = true WHERE action_id = own_id AND revision = own_revision AND NOT echo;
  END IF;
  RETURN coalesce(flags, '[]');
END $$;



CREATE FUNCTION outbox_private.recipient_flags(d outbox_private.destination, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  RETURN coalesce((
    SELECT outbox_private.flag('recipient', format(
      'It goes to %s (%s), who is not among the recipients that %s may write to without a person''s approval.',
      r.address, r.field, d.name))
    FROM outbox_private.recipients_of(d, addresses) r
    WHERE rules ? 'approve_unless' AND NOT outbox_private.is_trusted(r.address, rules) LIMIT 1), '[]');
END $$;



CREATE FUNCTION outbox_private.recipients_of(d outbox_private.destination, addresses jsonb) RETURNS TABLE(field text, address text)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT spec ->> 'name', mailbox ->> 'address'
  FROM jsonb_array_elements(d.shape -> 'fields') spec, jsonb_array_elements(addresses -> (spec ->> 'name')) mailbox
  WHERE spec @> '{"recipients": true}'
$$;



CREATE FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint, key_shift_us bigint, since_us bigint, noticed_us bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  most_kept CONSTANT integer := 100;
  tick CONSTANT interval := '1 microsecond';
  s outbox_private.clock_step;
  previous outbox_private.clock_step;
  ended timestamptz := to_timestamp((noticed_us - size_us) / 1e6);  -- what the clock would have read, unstepped
BEGIN
  s.size := size_us * tick;
  SELECT least(greatest(c.heartbeat_at, to_timestamp(since_us / 1e6)), ended) INTO s.since
  FROM outbox_private.control c
  WHERE c.dispatcher = witness
     OR NOT (outbox_private.is_fresh_heartbeat(c.heartbeat_at + s.size) AND outbox_private.dispatcher_connected())
  FOR NO KEY UPDATE;
  SELECT * INTO previous FROM outbox_private.clock_step ORDER BY id DESC LIMIT 1;
  IF s.since IS NULL OR coalesce(previous.id, 0) <> steps_seen THEN
    RETURN false;
  END IF;

  PERFORM outbox_private.commit_durably();
  INSERT INTO outbox_private.clock_step (id, size, total, key_shift, since, earlier, last_action, moving)
  VALUES (steps_seen + 1, s.size, coalesce(previous.total, '0') + s.size, coalesce(key_shift_us * tick, '-100 years'),
          s.since, tstzrange(previous.since + previous.size,
                             greatest(previous.since + previous.size, ended), '[]'),
          (SELECT coalesce(max(id), 0) FROM outbox_private.action), 'session');
  UPDATE outbox_private.control SET heartbeat_at = heartbeat_at + s.size;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('clock_stepped', session_user, jsonb_build_object('seconds', round(size_us / 1e6, 3), 'dispatcher', witness));

  -- The oldest stretch that is kept stands for all before it.
  DELETE FROM outbox_private.clock_step
  WHERE id <= steps_seen + 1 - most_kept AND moving IS NULL
    AND id < ALL (SELECT u.step_id FROM outbox_private.unmoved u);
  UPDATE outbox_private.clock_step SET earlier = tstzrange(NULL, upper(earlier), '[]')
  WHERE id = (SELECT min(id) FROM outbox_private.clock_step) AND NOT lower_inf(earlier);
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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



CREATE FUNCTION outbox_private.record_step(r outbox_private.report) RETURNS void
    LANGUAGE plpgsql
    AS $$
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



CREATE FUNCTION outbox_private.refingerprint(d outbox_private.destination) RETURNS void
    LANGUAGE sql
    AS $$
  WITH recent AS MATERIALIZED (
    SELECT r.action_id, r.revision, a.unfilled, sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
    FROM (SELECT action_id, revision, bytes, fingerprint, compared_at FROM outbox_private.revision
          ORDER BY action_id DESC LIMIT 200000) r,
    LATERAL (SELECT x.destination, x.unfilled FROM outbox_private.action x WHERE x.id = r.action_id OFFSET 0) a
    WHERE r.fingerprint IS NOT NULL AND a.destination = d.name COLLATE "C"
      AND outbox_private.elapsed(r.compared_at) <= (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms'
    LIMIT 20000)
  UPDATE outbox_private.revision r SET fingerprint = outbox_private.fingerprint(d, r.payload, r.addresses, n.unfilled)
  FROM recent n, LATERAL (SELECT FROM outbox_private.revision l WHERE (l.action_id, l.revision) = (n.action_id, n.revision)
                          FOR NO KEY UPDATE SKIP LOCKED) locked
  WHERE (r.action_id, r.revision) = (n.action_id, n.revision) AND n.bytes_before < 32 * 1024 * 1024
$$;



CREATE FUNCTION outbox_private.refuse_denied(d outbox_private.destination, addresses jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  IF rules ? 'deny' THEN
    PERFORM outbox_private.bad_input('payload.' || r.field, format(
      'holds %s, to which %s may not send (recipients.deny): leave that recipient out',
      outbox_private.quoted(r.address), d.name))
    FROM outbox_private.recipients_of(d, addresses) r WHERE outbox_private.is_denied(r.address, rules);
  END IF;
END $$;



CREATE FUNCTION outbox_private.refuse_denied_since(a outbox_private.action) RETURNS void
    LANGUAGE sql
    AS $$
  SELECT outbox_private.refuse_denied(d, r.addresses) FROM outbox_private.destination d, outbox_private.revision r
  WHERE d.name = a.destination COLLATE "default" AND r.action_id = a.id AND r.revision = a.revision
    AND NOT a.own AND a.doubt_since IS NULL
$$;



CREATE FUNCTION outbox_private.refuse_early_verdict(a outbox_private.action, saw_every_attempt boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment timestamptz := outbox_private.steady(outbox_private.vouched_now());
  wait interval;
BEGIN
  -- A dispatcher that was only frozen may wake up and still use its pass.
  SELECT max(outbox_private.steady(t.passed_at)) + outbox_private.pass_lifetime() - moment INTO wait
  FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.presumed;
  IF wait > interval '0' THEN
    RAISE SQLSTATE 'OB003' USING
      MESSAGE = format('a former dispatcher could still send %s', outbox_private.quoted(a.key)),
      HINT = format('Wait %s s, then check the receiver again', ceil(extract(epoch FROM wait)));
  END IF;

  -- Outbox may have repeated the call after the person looked.
  SELECT max(outbox_private.steady(t.passed_at) + t.settling_ms * interval '1 ms') - moment INTO wait
  FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.number >= a.doubt_from AND t.outcome = 'unknown'
    AND EXISTS (SELECT FROM outbox_private.attempt e WHERE e.action_id = a.id AND e.number < t.number
                AND e.provider_key = t.provider_key AND e.passed_at IS NOT NULL);
  IF wait > interval '0' AND NOT saw_every_attempt THEN
    RAISE SQLSTATE 'OB004' USING
      MESSAGE = format('Outbox has tried %s again, and that call may still turn up', outbox_private.quoted(a.key)),
      HINT = format('Wait %s s and check the receiver again, or look at its attempts and pass its etag',
                    ceil(extract(epoch FROM wait)));
  END IF;
END $$;



CREATE FUNCTION outbox_private.refuse_other_spellings(payload jsonb, path text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  FOR i IN 1 .. cardinality(path) LOOP
    EXIT WHEN jsonb_typeof(payload #> path[: i - 1]) IS DISTINCT FROM 'object';
    PERFORM outbox_private.bad_input('payload', format('has the member %s, which a receiver could take for %s',
                                                       outbox_private.quoted(name), array_to_string(path, '.')))
    FROM jsonb_object_keys(payload #> path[: i - 1]) name
    WHERE name <> path[i] AND lower(btrim(split_part(name, '[', 1))) = lower(path[i]);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.refuse_weak_key(key text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  advice text := outbox_private.weak_key_advice(outbox_private.weakness(key));
BEGIN
  IF advice IS NOT NULL THEN
    PERFORM outbox_private.bad_input('key', advice);
  END IF;
END $$;



CREATE FUNCTION outbox_private.rejudge(own_id bigint, cause text) RETURNS outbox_private.action
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
  kept jsonb;
  earned jsonb := '[]';
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = own_id;
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  kept := CASE WHEN cause IN ('replaced', 'edited') THEN outbox_private.lasting_flags(d, a) ELSE a.flags END;
  PERFORM outbox_private.store_fingerprint(d, a, cause);
  IF outbox_private.is_waiting(a.state) THEN
    earned := outbox_private.fresh_flags(d, a.id, a.revision, kept);
  END IF;
  IF earned <> '[]' THEN
    a.state := 'needs_approval';
  ELSIF a.state = 'needs_approval' AND kept <> a.flags AND outbox_private.merged_flags(kept, '[]') = '[]' THEN
    IF cause = 'edited' THEN
      earned := outbox_private.flag('edited', 'An edit removed what it was flagged for. Approve it to send it.');
    ELSE
      a.state := 'held';
    END IF;
  END IF;
  UPDATE outbox_private.action
  SET state = a.state, flags = kept || earned, approved_flags = NULL,
      stage = CASE WHEN a.state IN ('held', 'needs_approval') AND (d.guards ? 'lookalike' OR earned <> '[]')
                   THEN 'new' ELSE stage END
  WHERE id = a.id RETURNING * INTO a;
  IF earned <> '[]' THEN
    PERFORM outbox_private.log_change(a, 'flagged', jsonb_build_object('flags', a.flags));
  END IF;
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.release_set_since(a outbox_private.action, d outbox_private.destination, s outbox_private.clock_step) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN (SELECT max(CASE e.type WHEN 'retrying' THEN a.release_at
                                 WHEN 'held' THEN coalesce((e.detail ->> 'until')::timestamptz + '1 second', e.at)
                                 ELSE outbox_private.window_end(d, e.at) END)
          FROM (SELECT * FROM outbox_private.event WHERE action_id = a.id ORDER BY id DESC LIMIT 20) e
          WHERE outbox_private.shift_of(e.at, s) <> s.size);
END $$;



CREATE FUNCTION outbox_private.reopen_doubt(a outbox_private.action, first integer, why text) RETURNS void
    LANGUAGE plpgsql
    AS $_$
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
END $_$;



CREATE FUNCTION outbox_private.replace_action(asked outbox_private.action, new_payload jsonb) RETURNS outbox_private.action
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.open_to(
    asked.agent, outbox_private.find_destination(asked.destination, even_if_removed => false));
  a outbox_private.action;
BEGIN
  a := outbox_private.lock_action(asked.key);
  IF NOT outbox_private.is_replaceable(a) THEN
    RAISE SQLSTATE 'OB003';  -- only rolling this block back frees the row
  END IF;
  a.unfilled := outbox_private.checked_bind(asked.bind, new_payload, a);
  PERFORM outbox_private.add_revision(a, d, new_payload);
  UPDATE outbox_private.action
  SET revision = revision + 1, agent_revision = revision + 1, generation = generation + (attempts > 0)::integer,
      stage = 'new', armed = false, bind = a.unfilled, unfilled = a.unfilled, reason = coalesce(asked.reason, reason),
      not_before = greatest(not_before, asked.not_before), expires_at = coalesce(asked.expires_at, expires_at),
      after_keys = outbox_private.checked_parents(after_keys || asked.after_keys, id),
      release_at = outbox_private.earliest_release(d, greatest(release_at, asked.not_before),
                                                   coalesce(asked.expires_at, expires_at))
  WHERE id = a.id RETURNING * INTO a;
  a.run := asked.run;
  PERFORM outbox_private.log_change(a, 'replaced', jsonb_build_object('revision', a.revision));
  RETURN outbox_private.rejudge(a.id, 'replaced');
EXCEPTION WHEN SQLSTATE 'OB003' THEN
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.publish(destinations);
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.require_owner(verb text) RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF outbox_private.is_acting() OR NOT pg_has_role(session_user, current_user, 'MEMBER') THEN
    RAISE insufficient_privilege USING MESSAGE = format('only the schema''s owner may %s', verb);
  END IF;
END $$;



CREATE FUNCTION outbox_private.require_role(verb text, VARIADIC roles text[]) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  role text;
BEGIN
  FOREACH role IN ARRAY roles LOOP
    IF outbox_private.has_role(role) THEN
      RETURN outbox_private.actor();
    END IF;
  END LOOP;
  RAISE insufficient_privilege USING MESSAGE = format('%s may not %s: that needs the role outbox_%s',
    outbox_private.quoted(outbox_private.actor()), verb, array_to_string(roles, ' or outbox_'));
END $$;



CREATE FUNCTION outbox_private.resolving_commands(key text, etag text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(
    jsonb_build_object('when', 'If it arrived', 'command', format('outbox resolve %s sent', word)),
    jsonb_build_object('when', 'If you are sure that it did not', 'command',
                       CASE WHEN key LIKE '-%' THEN format('outbox resolve --etag %s %s not_sent', etag, word)
                            ELSE format('outbox resolve %s not_sent --etag %s', word, etag) END),
    jsonb_build_object('when', 'After that, to send it again', 'command', format('outbox requeue %s', word)))
  FROM concat(CASE WHEN key LIKE '-%' THEN '-- ' END, outbox_private.shell_word(key)) AS word
$$;



CREATE FUNCTION outbox_private.rest(resting boolean) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN resting THEN pg_try_advisory_lock(1869968482, 0)
              ELSE NOT pg_advisory_unlock(1869968482, 0) END
$$;



CREATE FUNCTION outbox_private.restore_call(call outbox_private.journal_entry) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  passed timestamptz := least(to_timestamp(call.at_ms / 1000.0), clock_timestamp());
  a outbox_private.action;
BEGIN
  INSERT INTO outbox_private.destination (name, kind, hold, approval_required, shape, removed)
  VALUES (call.destination, 'unknown', '0', true, '{}', true) ON CONFLICT DO NOTHING;
  WITH spent AS (
    INSERT INTO outbox_private.action (key, destination, agent, created_at, release_at, state, doubt_since, erased_at)
    VALUES (call.key, call.destination, call.agent, passed, passed, 'in_doubt', passed, clock_timestamp())
    ON CONFLICT (key) DO NOTHING RETURNING id)
  INSERT INTO outbox_private.revision (action_id, revision, actor, bytes) SELECT id, 1, session_user, 0 FROM spent;

  UPDATE outbox_private.action
  SET state = 'in_doubt', doubt_since = coalesce(doubt_since, passed), finished_at = NULL, cancelled_from = NULL,
      flags = outbox_private.with_restored_flag(CASE state WHEN 'sent' THEN '[]' ELSE flags END),
      settled_by = NULL, attempts = greatest(attempts + 1, call.number),
      generation = greatest(generation, call.generation),
      error = 'The dispatcher''s journal shows a call that the database had forgotten.'
  WHERE key = call.key AND (state <> 'sent' OR outbox_private.is_unfinished(action)) RETURNING * INTO a;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.attempt
    (action_id, number, revision, epoch, ticket, provider_key, reference, passed_at, finished_at, outcome, presumed)
  SELECT a.id, a.attempts, a.revision, 0, call.ticket, outbox_private.provider_key(c.outbox_id, a.key, call.generation),
         call.reference, passed, clock_timestamp(), 'unknown', true
  FROM outbox_private.control c;
  INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
  VALUES (a.id, a.key, a.run, 'restored', session_user, jsonb_build_object('attempt', a.attempts));
END $$;



CREATE FUNCTION outbox_private.resumed_heads(target text, busy bigint[], moment timestamp with time zone) RETURNS SETOF outbox_private.queue_head
    LANGUAGE plpgsql
    AS $$
DECLARE
  scan text := 'due_' || md5(target);
  places jsonb := outbox_private.bookmark(scan);
  began timestamptz;
  heads outbox_private.queue_head[];
BEGIN
  IF places IS NULL THEN
    began := clock_timestamp();
    heads := ARRAY(SELECT q FROM outbox_private.queue_heads(target) q);
    began := began + cardinality(heads) * outbox_private.probe_time();
  ELSE
    heads := ARRAY(
      SELECT (p.agent, h.release_at, h.id, h.own)::outbox_private.queue_head
      FROM jsonb_populate_recordset(NULL::outbox_private.queue_head, places) p LEFT JOIN LATERAL (
        SELECT a.release_at, a.id, a.own FROM outbox_private.action a
        WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
          AND a.agent = p.agent AND (a.release_at, a.id) >= (p.release_at, p.id) AND a.id NOT IN (SELECT unnest(busy))
        ORDER BY a.release_at, a.id LIMIT 1) h ON true);
  END IF;
  PERFORM outbox_private.leave_bookmark(scan, coalesce(jsonb_agg(jsonb_build_object(
    'agent', h.agent, 'release_at', least(h.release_at, moment - interval '100 ms'), 'id', coalesce(h.id, 0))), '[]'), began)
  FROM unnest(heads) h;
  RETURN QUERY SELECT * FROM unnest(heads);
END $$;



CREATE FUNCTION outbox_private.retire(ids bigint[], bound_keys text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.steady_now();
  erasable bigint[];
BEGIN
  WITH finished AS MATERIALIZED (
    SELECT a.id, outbox_private.steady(a.finished_at) + r.retain AS due_at,
           outbox_private.elapsed(a.finished_at) >= r.retain AND a.key <> ALL (bound_keys)
           AND (SELECT true FROM outbox_private.bound b JOIN outbox_private.action c ON c.id = b.child_id
                WHERE b.parent_id = a.id AND c.unfilled IS NOT NULL AND c.finished_at IS NULL LIMIT 1) IS NULL
           -- Judged again on the locked row: it may have been requeued just now.
           AND (SELECT true FROM outbox_private.action l WHERE l.id = a.id AND l.finished_at = a.finished_at
                FOR NO KEY UPDATE SKIP LOCKED) IS NOT NULL AS free,
           (SELECT coalesce(sum(v.bytes), 0) FROM outbox_private.revision v WHERE v.action_id = a.id) AS bytes
    FROM outbox_private.action a JOIN outbox_private.retention r ON r.destination = a.destination
    WHERE a.id = ANY (ids) AND outbox_private.has_ended(a) AND a.erased_at IS NULL
  ), judged AS MATERIALIZED (
    SELECT *, free AND sum(bytes) FILTER (WHERE free) OVER (ROWS UNBOUNDED PRECEDING) - bytes < 32 * 1024 * 1024 AS goes
    FROM finished
  ), put_off AS (
    INSERT INTO outbox_private.spared (action_id, until)
    SELECT id, moment + CASE WHEN free THEN '0' ELSE least(greatest(moment - due_at, due_at - moment, '1 s'), '1 h') END
    FROM judged WHERE NOT goes
    ON CONFLICT DO NOTHING
  )
  SELECT array_agg(id) INTO erasable FROM judged WHERE goes;
  PERFORM outbox_private.blank(erasable, '{"cause": "retain"}');
END $$;



CREATE FUNCTION outbox_private.review_end(d outbox_private.destination, opens timestamp with time zone, length interval) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF d.guards ? 'review_hours' THEN
    RETURN outbox_private.after_hours(d.guards -> 'review_hours', opens, length);
  END IF;
  RETURN opens + length;
END $$;



CREATE FUNCTION outbox_private.routes(states text[], destination text, agent text, run text, attention boolean) RETURNS TABLE(condition text, ordering text, share real)
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF run IS NOT NULL THEN
    RETURN QUERY SELECT format('a.run = ANY (%L)', ARRAY[run]), 'a.run DESC, a.id DESC', 1::real;
  ELSIF attention THEN
    RETURN QUERY SELECT 'outbox_private.needs_person(a)', 'a.id DESC', 1::real;
  ELSIF num_nonnulls(states, destination, agent) = 0 THEN
    RETURN QUERY SELECT 'true', 'a.id DESC', 1::real;
  ELSE
    states := coalesce(states, outbox_private.all_states());
    RETURN QUERY SELECT format('a.state <> ''sent'' AND a.state = ANY (%L)', ARRAY[s]), 'a.state DESC, a.id DESC',
                        (CASE WHEN s = 'held' OR cardinality(states) = 1 THEN 1 ELSE 0.15 END)::real
                 FROM (SELECT DISTINCT unnest(states)) d (s) WHERE s <> 'sent';
    IF 'sent' = ANY (states) AND agent IS NOT NULL THEN
      RETURN QUERY SELECT format('a.state = ''sent'' AND a.agent = ANY (%L)', ARRAY[agent]),
                          'a.agent DESC, a.id DESC', 0.5::real;
    ELSIF 'sent' = ANY (states) THEN
      RETURN QUERY SELECT format('a.state = ''sent'' AND a.destination = ANY (%L)', ARRAY[d]),
                          'a.destination DESC, a.id DESC', (0.5 / count(*) OVER ())::real
                   FROM outbox_private.sent_destinations() d WHERE destination IS NULL OR d = destination;
    END IF;
  END IF;
END $$;



CREATE FUNCTION outbox_private.run_events(wanted text, types text[], most integer) RETURNS SETOF outbox_private.event
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  SELECT e.* FROM unnest(types) t, LATERAL (
    SELECT * FROM outbox_private.event x
    WHERE outbox_private.tells_of_run(x.run, x.type) AND x.run = wanted AND x.type BETWEEN t AND t
    ORDER BY x.type DESC, x.id DESC LIMIT most) e
$$;



CREATE FUNCTION outbox_private.run_story(wanted text, most integer) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  WITH stage AS MATERIALIZED (
    SELECT b.id, b.key, b.at, b.actor, b.detail, f.id AS end_id, f.at AS ended_at, f.detail ->> 'error' AS error,
           coalesce(substr(f.type, 6), (
             SELECT 'running' FROM outbox_private.step s
             WHERE s.key = b.key AND s.begun_id = b.id AND s.state = 'running'
               AND NOT outbox_private.has_passed(s.lease_until)),
             'abandoned') AS state
    FROM outbox_private.run_events(wanted, '{step_begun}', most) b
    LEFT JOIN outbox_private.run_events(wanted, '{step_done, step_failed}', 2 * most) f
           ON (f.detail ->> 'begun')::bigint = b.id
  ), queued AS MATERIALIZED (
    SELECT * FROM outbox_private.run_events(wanted, '{queued, replaced}', most) ORDER BY id DESC LIMIT most
  ), skip AS MATERIALIZED (
    SELECT * FROM outbox_private.run_events(wanted, '{skipped, step_skipped}', most) ORDER BY id DESC LIMIT most
  )
  SELECT jsonb_build_object(
    'agents', ARRAY(SELECT actor FROM stage UNION SELECT actor FROM queued UNION SELECT actor FROM skip ORDER BY 1),
    'stages', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                 'key', key, 'state', state, 'attempt', detail -> 'attempt', 'previous', detail -> 'previous',
                 'began_at', outbox_private.utc(at), 'ended_at', outbox_private.utc(ended_at), 'error', error,
                 'seconds', round(extract(epoch FROM ended_at - at), 3)) ORDER BY id), '[]') FROM stage),
    'actions', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                  'key', q.key, 'destination', a.destination, 'state', a.state, 'at', outbox_private.utc(q.at),
                  'unfinished', a.unfinished,
                  'stage', (SELECT s.key FROM stage s WHERE s.id < q.id AND (s.end_id IS NULL OR s.end_id > q.id)
                            ORDER BY s.id DESC LIMIT 1)) ORDER BY q.id), '[]')
                FROM queued q, LATERAL (SELECT x.destination, x.state, outbox_private.is_unfinished(x) AS unfinished
                                        FROM outbox_private.action x WHERE x.id = q.action_id LIMIT 1) a),
    'skips', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                'key', key, 'kind', CASE type WHEN 'skipped' THEN 'action' ELSE 'step' END,
                'because', coalesce(detail ->> 'because', 'duplicate'), 'at', outbox_private.utc(at)) ORDER BY id), '[]')
              FROM skip))
$$;



CREATE FUNCTION outbox_private.runs_with(ids int8multirange, most integer) RETURNS TABLE(name text, last_id bigint, first_at timestamp with time zone, last_at timestamp with time zone, counts jsonb, is_new boolean, newly_duplicate boolean)
    LANGUAGE sql STABLE
    AS $$
  SELECT n.run, greatest(r.last_id, n.last_id), least(r.first_at, n.first_at), greatest(r.last_at, n.last_at),
         CASE WHEN r.name IS NULL THEN n.counts ELSE outbox_private.summed(r.counts, n.counts) END, r.name IS NULL,
         outbox_private.is_duplicate_run(n.counts) AND NOT outbox_private.is_duplicate_run(r.counts)
  FROM (SELECT run, max(last_id) AS last_id, min(first_at) AS first_at, max(last_at) AS last_at,
               jsonb_object_agg(type, events) AS counts
        FROM (SELECT e.run, e.type, max(e.id) AS last_id, min(e.at) AS first_at, max(e.at) AS last_at, count(*) AS events
              FROM outbox_private.events_in(ids, most) e WHERE outbox_private.tells_of_run(e.run, e.type)
              GROUP BY 1, 2) by_type
        GROUP BY run) n
  LEFT JOIN LATERAL (SELECT * FROM outbox_private.run known WHERE known.name = n.run LIMIT 1) r ON true
$$;



CREATE FUNCTION outbox_private.same_content(own_id bigint, print uuid) RETURNS SETOF boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT true FROM outbox_private.revision r WHERE r.fingerprint = print AND r.action_id <> own_id
  ORDER BY r.echo, r.compared_at LIMIT 1
$$;



CREATE FUNCTION outbox_private.search_among(candidates bigint[], q text, wanted integer, OUT ids bigint[], OUT stopped_at bigint) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  bytes_left bigint := 8 * 1024 * 1024;
  typed CONSTANT text := lower(q);
  escaped CONSTANT text := outbox_private.json_escaped(typed);
  candidate bigint;
  searched text;
BEGIN
  ids := '{}';
  FOREACH candidate IN ARRAY candidates LOOP
    IF bytes_left <= 0 THEN
      RETURN;
    END IF;
    SELECT bytes_left - r.bytes, lower(concat_ws(chr(10), a.key, a.reason, outbox_private.summary(a),
                                                 outbox_private.searched_text(r.payload, r.addresses)) COLLATE "default")
    INTO STRICT bytes_left, searched
    FROM outbox_private.action a JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.revision
    WHERE a.id = candidate;
    IF strpos(searched, typed) > 0 OR (escaped <> typed AND strpos(searched, escaped) > 0) THEN
      IF cardinality(ids) = wanted THEN
        RETURN;
      END IF;
      ids := array_append(ids, candidate);
    END IF;
    stopped_at := candidate;
  END LOOP;
  stopped_at := NULL;
END $$;



CREATE FUNCTION outbox_private.searched_text(payload jsonb, addresses jsonb) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  IF addresses IS NULL THEN
    RETURN payload::text;
  END IF;
  RETURN (SELECT string_agg(value #>> '{}', chr(10)) FROM jsonb_path_query(
    jsonb_build_array(payload - 'attachments', addresses, jsonb_path_query_array(payload, '$.attachments[*].filename')),
    'strict $.** ? (@.type() == "string" || @.type() == "number")') value);
END $_$;



CREATE FUNCTION outbox_private.secret_hash(secret text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to(secret, 'UTF8'::name));



CREATE FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  newest bigint := (SELECT max(number) FROM outbox_private.news);
  previous outbox_private.action;
  words jsonb;
BEGIN
  IF coalesce(newest, 0) <= p.told_to THEN
    RETURN;
  END IF;
  SELECT * INTO previous FROM outbox_private.action WHERE id = p.digest_id;
  IF previous.state IN ('held', 'sending', 'retrying') AND NOT previous.reviewed
     AND previous.destination = notify ->> 'destination'
     OR least(outbox_private.elapsed(previous.created_at), outbox_private.elapsed(previous.finished_at),
              outbox_private.elapsed(previous.doubt_since)) < (notify ->> 'every_ms')::bigint * interval '1 ms' THEN
    RETURN;
  END IF;
  words := outbox_private.digest_words(notify, p.told_to);
  IF words IS NULL OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;

  IF previous.state NOT IN ('sent', 'cancelled', 'in_doubt') THEN
    p.told_to := p.told_from;
    words := outbox_private.digest_words(notify, p.told_to);
  ELSIF previous.state = 'in_doubt' THEN
    words := words || jsonb_build_object('details', (words ->> 'details') ||
      E'\nThe digest before this one may not have arrived: the review page shows all that waits.');
  END IF;
  previous := outbox_private.queue_own(notify ->> 'destination', outbox_private.filled(notify -> 'payload', words));
  UPDATE outbox_private.progress SET digest_id = previous.id, told_from = p.told_to, told_to = newest;
END $$;



CREATE FUNCTION outbox_private.sends_the_same(target text, stored jsonb, addresses jsonb, offered jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.unguarded(outbox_private.find_destination(target, even_if_removed => true));
  offered_addresses jsonb;
BEGIN
  IF d.kind <> 'smtp' AND NOT d.shape @> '{"form": true}' THEN
    RETURN false;
  END IF;
  offered_addresses := (outbox_private.check_payload(d, offered)).addresses;
  RETURN CASE d.kind WHEN 'smtp' THEN outbox_private.mail_content(stored, addresses)
                                      = outbox_private.mail_content(offered, offered_addresses)
                     ELSE outbox_private.form_content(stored) = outbox_private.form_content(offered) END;
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.sent_agents() RETURNS SETOF text
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT agent FROM outbox_private.action WHERE state = 'sent' ORDER BY agent LIMIT 1)
    UNION ALL
    SELECT next.agent FROM seen, LATERAL (
      SELECT agent FROM outbox_private.action WHERE state = 'sent' AND agent > name ORDER BY agent LIMIT 1) next)
  SELECT name FROM seen LIMIT 1000
$$;



CREATE FUNCTION outbox_private.sent_destinations() RETURNS SETOF text
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT destination FROM outbox_private.action WHERE state = 'sent' ORDER BY destination LIMIT 1)
    UNION ALL
    SELECT next.destination FROM seen, LATERAL (
      SELECT destination FROM outbox_private.action WHERE state = 'sent' AND destination > name
      ORDER BY destination LIMIT 1) next)
  SELECT name FROM seen
$$;



CREATE TABLE outbox_private.attempt (
    action_id bigint NOT NULL,
    number integer NOT NULL,
    revision integer NOT NULL,
    epoch bigint NOT NULL,
    ticket text NOT NULL,
    provider_key text NOT NULL,
    reference text,
    digest text,
    passed_at timestamp with time zone,
    settling_ms bigint,
    repeat_until timestamp with time zone,
    finished_at timestamp with time zone,
    outcome text,
    presumed boolean DEFAULT false NOT NULL,
    result jsonb,
    error text,
    arrived boolean DEFAULT false NOT NULL,
    receiver_digest text,
    lookup_digest text
)
WITH (fillfactor='50');



CREATE FUNCTION outbox_private.settling_for(t outbox_private.attempt) RETURNS interval
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN least(outbox_private.elapsed(t.passed_at),
               (SELECT outbox_private.steady_now() - c.timed_since FROM outbox_private.control c
                WHERE t.epoch < c.timed_epoch AND t.passed_at IS NOT NULL));
END $$;



CREATE FUNCTION outbox_private.shares_content(own_id bigint, own_revision integer) RETURNS SETOF boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT same FROM outbox_private.revision r, outbox_private.same_content(own_id, r.fingerprint) same
  WHERE r.action_id = own_id AND r.revision = own_revision
$$;



CREATE FUNCTION outbox_private.shell_word(word text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT CASE WHEN word ~ '^[A-Za-z0-9_./:@+-]+$' THEN word ELSE '''' || replace(word, '''', '''\''''') || '''' END
$_$;



CREATE FUNCTION outbox_private.shift_of(reading timestamp with time zone, s outbox_private.clock_step) RETURNS interval
    LANGUAGE plpgsql
    AS $$
DECLARE
  shift interval := (SELECT max(CASE WHEN x.next_step <= s.id THEN s.size ELSE '0' END)
                     FROM outbox_private.clock_stretch x WHERE x.readings @> reading);
  jumped bigint;
BEGIN
  IF shift IS NOT NULL THEN
    RETURN shift;
  END IF;
  -- Steps in quick succession are seen as one, which seems to have jumped over the readings between them.
  jumped := (SELECT max(x.id) FROM outbox_private.clock_step x WHERE reading BETWEEN x.since AND x.since + x.size);
  RETURN CASE WHEN jumped > s.id THEN '0'
              WHEN jumped = s.id THEN extract(epoch FROM upper(s.earlier) + s.size - reading) * interval '1 second'
              ELSE s.size END;
END $$;



CREATE FUNCTION outbox_private.shown_amount(a outbox_private.action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    SELECT outbox_private.money_text(outbox_private.money_in(d.guards -> 'amount', r.payload), d.guards -> 'amount')
           || CASE WHEN outbox_private.has_other_amounts(d.guards -> 'amount', r.payload) THEN ' and more' ELSE '' END
    FROM outbox_private.destination d, outbox_private.revision r
    WHERE d.name = a.destination COLLATE "default" AND d.guards ? 'amount'
      AND r.action_id = a.id AND r.revision = a.revision AND r.bytes <= 1024 * 1024);
END $$;



CREATE FUNCTION outbox_private.shown_correction(a outbox_private.action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object('at', outbox_private.utc(c.at), 'by', a.agent, 'payload', c.payload)
  FROM outbox_private.correction c
  WHERE c.action_id = a.id AND c.number = outbox_private.correction_number(a.id, a.revision)
$$;



CREATE FUNCTION outbox_private.shown_twin(a outbox_private.action) RETURNS outbox_private.action
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  named bigint := (SELECT t.id FROM outbox_private.action t WHERE t.key = outbox_private.twin_key(a.flags));
BEGIN
  RETURN (
    SELECT t FROM outbox_private.action t
    WHERE named IS NOT NULL AND t.id = ANY (named || ARRAY(
      SELECT r.action_id FROM outbox_private.revision r
      WHERE r.approved_copy AND r.action_id <> a.id
        AND r.fingerprint = (SELECT o.fingerprint FROM outbox_private.revision o
                             WHERE o.action_id = a.id AND o.revision = a.revision)
        AND outbox_private.steady(r.compared_at)
            >= (SELECT min(outbox_private.steady(n.at)) FROM outbox_private.revision n WHERE n.action_id = named)
      ORDER BY r.compared_at DESC LIMIT 20))
    ORDER BY t.state IN ('sending', 'sent') OR t.doubt_since IS NOT NULL DESC, t.state IN ('held', 'retrying') DESC,
             t.id = named DESC, t.id
    LIMIT 1);
END $$;



CREATE FUNCTION outbox_private.small_letters(value text, rules jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT translate(lower(value COLLATE "C"), rules ->> 'upper', rules ->> 'lower')
$$;



CREATE FUNCTION outbox_private.spend(a outbox_private.action, d outbox_private.destination, moment timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  money jsonb := outbox_private.money_of(a, d.guards -> 'amount');
  is_current boolean := true;
  flag jsonb;
BEGIN
  IF a.spends THEN
    PERFORM outbox_private.uncount(a.id);
    -- Until the gate's statement ends it isn't seen as `sending`, and a recount would drop it again.
    DELETE FROM outbox_private.recount WHERE action_id = a.id;
  END IF;
  IF money IS NOT NULL THEN
    is_current := outbox_private.update_total(d.name, money ->> 'currency', moment, 20);
  END IF;
  IF d.guards ? 'daily_cap' AND a.doubt_since IS NULL THEN
    flag := outbox_private.cap_flag(d, money);
    IF flag IS NOT NULL AND NOT is_current THEN
      is_current := outbox_private.update_total(d.name, money ->> 'currency', moment, 200);
      flag := outbox_private.cap_flag(d, money);
    END IF;
    IF flag IS NOT NULL AND NOT outbox_private.is_waived(a, flag) THEN
      -- While the total is still too high it is only refused, and comes again.
      PERFORM outbox_private.turn_back(a, flag) WHERE is_current;
      RETURN false;
    END IF;
  END IF;
  IF money IS NOT NULL THEN
    PERFORM outbox_private.count_in(ROW(a.id, d.name, money ->> 'currency', (money -> 'amount')::bigint,
                                        moment + interval '24 hours' + outbox_private.pass_lifetime(), true));
  END IF;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.standing(a outbox_private.action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF a.state = 'held' AND a.unfilled IS NULL THEN
    IF a.expires_at <= a.release_at THEN
      RETURN 'is held past its expiry at ' || outbox_private.utc(a.expires_at) || ', so it will not be sent';
    END IF;
    RETURN 'is held, and goes out no earlier than ' || outbox_private.utc(a.release_at);
  ELSIF outbox_private.is_unfinished(a) THEN
    RETURN 'arrived, but the work is not done: it waits for a person to finish or void it at the receiver';
  END IF;
  RETURN CASE a.state
    WHEN 'held' THEN 'waits for the results that it binds, and is reviewed then'
    WHEN 'needs_approval' THEN 'waits for a person''s approval'
    WHEN 'sending' THEN 'is being sent now'
    WHEN 'retrying' THEN CASE WHEN a.doubt_since IS NULL THEN 'will be tried again automatically'
                              ELSE 'may have arrived, which Outbox is still settling' END
    WHEN 'in_doubt' THEN 'may have arrived, and waits for a person to find out'
    WHEN 'sent' THEN 'was sent at ' || outbox_private.utc(a.finished_at)
    WHEN 'failed' THEN CASE WHEN a.erased_at IS NULL THEN 'failed, and only a person can requeue it'
                            ELSE 'failed, and will not be sent' END
    WHEN 'cancelled' THEN 'was cancelled, and will not be sent'
    WHEN 'expired' THEN 'expired, and will not be sent'
  END;
END $$;



CREATE FUNCTION outbox_private.state_under(flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT CASE flags WHEN '[]' THEN 'held' ELSE 'needs_approval' END $$;



CREATE FUNCTION outbox_private.status_count(wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  most CONSTANT integer := outbox_private.most_counted();
  n integer;
BEGIN
  IF NOT outbox_private.has_role('reviewer') THEN
    RETURN outbox.count(jsonb_build_object('state', wanted, 'attention', CASE WHEN wanted IS NULL THEN true END));
  ELSIF wanted IS NULL THEN
    SELECT count(*) INTO n
    FROM (SELECT FROM outbox_private.action a WHERE outbox_private.needs_person(a) ORDER BY a.id DESC LIMIT most + 1) s;
  ELSE
    SELECT count(*) INTO n FROM (SELECT FROM outbox_private.action a WHERE a.state <> 'sent' AND a.state = ANY (ARRAY[wanted])
                                 ORDER BY a.state DESC, a.id DESC LIMIT most + 1) s;
  END IF;
  RETURN jsonb_build_object('count', least(n, most), 'exact', n <= most);
END $$;



CREATE FUNCTION outbox_private.steady(reading timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE STRICT
    AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.clock_step) THEN
    RETURN reading;
  END IF;
  RETURN reading - coalesce((SELECT min(s.total) FROM outbox_private.clock_stretch s WHERE s.readings @> reading),
                            outbox_private.clock_lead());
END $$;



CREATE FUNCTION outbox_private.steady_now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT statement_timestamp() - outbox_private.clock_lead() $$;



CREATE FUNCTION outbox_private.steady_until(since numeric, until numeric, zone text) RETURNS numeric
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  shift CONSTANT numeric := outbox_private.zone_offset(since, zone);
  middle numeric;
BEGIN
  IF outbox_private.zone_offset(until, zone) = shift THEN
    RETURN until;
  END IF;
  since := floor(since);
  WHILE until - since > 1 LOOP
    middle := floor((since + until) / 2);
    IF outbox_private.zone_offset(middle, zone) = shift THEN since := middle; ELSE until := middle; END IF;
  END LOOP;
  RETURN until;
END $$;



CREATE FUNCTION outbox_private.step_down(own_epoch bigint) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  UPDATE outbox_private.control SET dispatcher = NULL WHERE epoch = own_epoch
$$;



CREATE FUNCTION outbox_private.step_json(wanted text) RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_build_object('key', key, 'state', outbox_private.step_state(state, lease_until, expires_at),
                            'attempt', attempt, 'expires_at', outbox_private.utc(expires_at),
                            'lease_until', CASE state WHEN 'running' THEN outbox_private.utc(lease_until) END)
  FROM outbox_private.step WHERE key = wanted
$$;



CREATE FUNCTION outbox_private.step_obstacle(s outbox_private.step, once boolean) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT CASE outbox_private.step_state(s.state, s.lease_until, s.expires_at)
           WHEN 'done' THEN 'done' WHEN 'running' THEN 'busy' WHEN 'abandoned' THEN CASE WHEN once THEN 'abandoned' END END
$$;



CREATE FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) RETURNS text
    LANGUAGE sql
    RETURN CASE WHEN outbox_private.has_passed(expires_at) THEN 'expired'::text WHEN ((state = 'running'::text) AND outbox_private.has_passed(lease_until)) THEN 'abandoned'::text ELSE state END;



CREATE FUNCTION outbox_private.stopped_as_lookalike(wanted bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
  flag jsonb := '[]';
BEGIN
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = wanted;
  d := outbox_private.find_destination(a.destination, even_if_removed => true);
  IF d.guards ? 'lookalike' AND NOT coalesce(a.approved_flags, '[]') @> '[{"code": "lookalike"}]' THEN
    flag := outbox_private.recheck_likeness(d, a.id, a.revision);
  END IF;
  PERFORM outbox_private.turn_back(a, flag) WHERE flag <> '[]';
  RETURN flag <> '[]';
END $$;



CREATE FUNCTION outbox_private.store_fingerprint(d outbox_private.destination, a outbox_private.action, cause text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  print uuid;
BEGIN
  IF a.own OR NOT d.guards ? 'lookalike' THEN
    RETURN;
  END IF;
  SELECT outbox_private.fingerprint(d, r.payload, r.addresses, a.unfilled) INTO print
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision;
  UPDATE outbox_private.revision
  SET fingerprint = print, echo = false,
      compared_at = coalesce((SELECT p.compared_at FROM outbox_private.revision p
                              WHERE p.action_id = a.id AND p.revision = a.revision - 1 AND p.fingerprint = print
                                AND cause <> 'requeued'), clock_timestamp())
  WHERE action_id = a.id AND revision = a.revision;
  IF cause = 'replaced' THEN
    UPDATE outbox_private.revision SET fingerprint = NULL
    WHERE action_id = a.id AND revision BETWEEN a.revision - 2 AND a.revision - 1;  -- a template and its fill
  END IF;
END $$;



CREATE FUNCTION outbox_private.strands_actions(target text, removed boolean) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT removed AND (SELECT a.agent FROM outbox_private.action a
                      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
                      ORDER BY a.agent LIMIT 1) IS NOT NULL
$$;



CREATE FUNCTION outbox_private.string_of(field text, value jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(value) IS DISTINCT FROM 'string' THEN
    PERFORM outbox_private.bad_input(field, CASE WHEN value IS NULL THEN 'is missing' ELSE 'must be a string' END);
  END IF;
  RETURN value #>> '{}';
END $$;



CREATE FUNCTION outbox_private.summary(a outbox_private.action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
  RETURN (
    SELECT left(CASE WHEN r.payload IS NULL THEN '(erased)'
                     ELSE concat_ws(': ',
                       (mail.recipients ->> 0)
                       || coalesce(' +' || nullif(jsonb_array_length(mail.recipients) - 1, 0), ''),
                       CASE WHEN r.bytes > 1024 * 1024 THEN '(' || pg_size_pretty(r.bytes::bigint) || ')'
                            WHEN r.addresses IS NULL THEN r.payload::text
                            ELSE coalesce(r.payload ->> 'subject', '(no subject)') END) END, 160)
    FROM outbox_private.revision r,
         jsonb_path_query_array(jsonb_build_array(r.addresses -> 'to', r.addresses -> 'cc', r.addresses -> 'bcc'),
                                '$[*][*].address') AS mail (recipients)
    WHERE r.action_id = a.id AND r.revision = a.revision);
END $_$;



CREATE FUNCTION outbox_private.summed(a jsonb, b jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(a, '{}') || coalesce(jsonb_object_agg(key, value::bigint + coalesce((a ->> key)::bigint, 0)), '{}')
  FROM jsonb_each_text(b)
$$;



CREATE FUNCTION outbox_private.survey(own_epoch bigint, own_beat bigint) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 1000;
  moment timestamptz := clock_timestamp();
  todo record;
  busy boolean := false;
BEGIN
  SELECT c.heartbeat_at NOT BETWEEN moment - interval '2 seconds' AND moment AS heartbeat,
         EXISTS (SELECT FROM outbox_private.wake) AS waking,
         heads <> '{}' AS arming, heads, outbox_private.templates_wait() AS filling,
         earliest IS NOT NULL AS expiry, earliest
  INTO todo
  FROM outbox_private.control c, outbox_private.unarmed_heads() heads, outbox_private.first_expiry(moment) earliest
  WHERE outbox_private.is_active(c, own_epoch) AND c.beat = own_beat;
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF (todo.heartbeat OR todo.waking OR todo.arming OR todo.filling OR todo.expiry) IS NOT TRUE THEN
    RETURN jsonb_build_object('busy', false, 'beat', own_beat, 'due', outbox_private.due_destinations());
  ELSIF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN NULL;
  END IF;

  IF todo.heartbeat OR todo.expiry THEN
    PERFORM outbox_private.commit_durably();
  ELSE
    -- If a crash loses this, windows only start again; and a pass flushes all that came before it.
    PERFORM set_config('synchronous_commit', 'off', true);
  END IF;
  IF todo.heartbeat THEN
    UPDATE outbox_private.control SET heartbeat_at = moment, beat = beat + 1 RETURNING beat INTO own_beat;
  END IF;
  IF todo.expiry THEN
    PERFORM outbox_private.expire(batch, todo.earliest, moment);
  END IF;
  IF todo.waking THEN
    PERFORM outbox_private.wake_waiters(batch);
  END IF;
  IF todo.waking OR todo.filling THEN
    busy := outbox_private.fill_templates();
    busy := outbox_private.arm(batch) OR busy;
  ELSIF todo.arming THEN
    busy := outbox_private.arm(batch, todo.heads);
  END IF;
  RETURN jsonb_build_object('busy', busy, 'beat', own_beat, 'due', outbox_private.due_destinations());
END $$;



CREATE FUNCTION outbox_private.sweep_gap(cost interval) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT CASE WHEN cost > '2 ms' THEN least(20 * cost, '10 s') ELSE '0' END $$;



CREATE FUNCTION outbox_private.take_census(own_epoch bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  log_totals jsonb := (SELECT totals FROM outbox_private.progress);
  c outbox_private.census;
  batch record;
BEGIN
  FOR c IN
    SELECT * FROM outbox_private.census
    WHERE counted_to > 0 OR began_with IS DISTINCT FROM log_totals
                            AND began_at NOT BETWEEN now() - interval '15 seconds' AND now()
  LOOP
    EXIT WHEN NOT outbox_private.lock_as_dispatcher(own_epoch);
    batch := outbox_private.count_state(c.state, c.counted_to, 10000);
    c.partial := outbox_private.summed(c.partial, batch.depths);
    UPDATE outbox_private.census
    SET began_at = CASE counted_to WHEN 0 THEN now() ELSE began_at END,
        began_with = CASE counted_to WHEN 0 THEN log_totals ELSE began_with END,
        depths = CASE WHEN batch.stopped_at IS NULL THEN c.partial ELSE depths END,
        partial = CASE WHEN batch.stopped_at IS NULL THEN '{}' ELSE c.partial END,
        counted_to = coalesce(batch.stopped_at, 0)
    WHERE state = c.state;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  seen outbox_private.control;
  new_lock integer := 1 + floor(random() * 2147483646);
BEGIN
  SELECT * INTO seen FROM outbox_private.control;
  IF seen.dispatcher IS DISTINCT FROM candidate AND outbox_private.dispatcher_alive() THEN
    RETURN NULL;
  END IF;
  PERFORM FROM outbox_private.control WHERE epoch = seen.epoch FOR NO KEY UPDATE;
  IF NOT FOUND OR NOT pg_try_advisory_lock(new_lock::bigint) THEN
    RETURN NULL;
  END IF;

  PERFORM outbox_private.commit_durably();
  PERFORM outbox_private.check_continuity(known_beat, trust_failover);
  UPDATE outbox_private.control
  SET epoch = epoch + 1, dispatcher = candidate, backend_pid = pg_backend_pid(), lock_key = new_lock,
      active_since = clock_timestamp(), heartbeat_at = outbox_private.checked_now(), beat = beat + 1
  RETURNING * INTO seen;
  PERFORM outbox_private.publish(destinations);
  UPDATE outbox_private.destination SET down_since = NULL, down_error = NULL WHERE down_since IS NOT NULL;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('took_over', session_user, jsonb_build_object('dispatcher', candidate, 'epoch', seen.epoch));
  RETURN jsonb_build_object('epoch', seen.epoch, 'beat', seen.beat);
END $$;



CREATE FUNCTION outbox_private.take_step(asked outbox_private.step, once boolean) RETURNS jsonb
    LANGUAGE plpgsql
    SET lock_timeout TO '200ms'
    AS $$
DECLARE
  s outbox_private.step;
  was text;
  previous text;
BEGIN
  -- A new step starts as one that was reset, so that there is always a row to lock.
  INSERT INTO outbox_private.step (key, state, token, attempt, agent, began_at, lease, lease_until)
  VALUES (asked.key, 'reset', 0, 0, asked.agent, now(), asked.lease, now()) ON CONFLICT DO NOTHING;
  SELECT * INTO s FROM outbox_private.step WHERE key = asked.key FOR UPDATE;
  IF NOT FOUND THEN  -- it had expired, and the dispatcher has just cleared it
    RETURN outbox_private.take_step(asked, once);
  ELSIF outbox_private.step_obstacle(s, once) IS NOT NULL THEN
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



CREATE FUNCTION outbox_private.take_stock(own_epoch bigint, notify jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  -- If a crash loses this it is done again, and a digest's pass flushes all that came before it.
  PERFORM set_config('synchronous_commit', 'off', true);
  IF outbox_private.read_log(own_epoch) THEN
    RETURN true;
  END IF;
  PERFORM outbox_private.take_census(own_epoch);
  IF notify <> 'null' THEN
    PERFORM outbox_private.note_troubles(own_epoch, notify);
    PERFORM outbox_private.send_digest(own_epoch, notify);
  END IF;
  RETURN greatest(outbox_private.clear_expired(), outbox_private.apply_retention(own_epoch));
END $$;



CREATE FUNCTION outbox_private.tally_minutes(ids int8multirange) RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO outbox_private.tally AS t SELECT * FROM outbox_private.tally_of(ids)
  ON CONFLICT (minute) DO UPDATE
  SET first_id = least(t.first_id, excluded.first_id), last_id = greatest(t.last_id, excluded.last_id),
      sent = t.sent + excluded.sent, skipped = t.skipped + excluded.skipped,
      cancelled = t.cancelled + excluded.cancelled, failed = t.failed + excluded.failed
$$;



CREATE TABLE outbox_private.tally (
    minute timestamp with time zone NOT NULL,
    first_id bigint NOT NULL,
    last_id bigint NOT NULL,
    sent bigint NOT NULL,
    skipped bigint NOT NULL,
    cancelled bigint NOT NULL,
    failed bigint NOT NULL
);



CREATE FUNCTION outbox_private.tally_of(ids int8multirange) RETURNS SETOF outbox_private.tally
    LANGUAGE sql STABLE
    AS $$
  SELECT date_bin('1 minute', at, to_timestamp(0)), min(id), max(id),
         count(*) FILTER (WHERE kind = 'sent'), count(*) FILTER (WHERE kind = 'skipped'),
         count(*) FILTER (WHERE kind = 'cancelled'), count(*) FILTER (WHERE kind = 'failed')
  FROM (SELECT id, at, outbox_private.counted_as(type, detail) AS kind FROM outbox_private.events_in(ids, NULL)) e
  GROUP BY 1
$$;



CREATE FUNCTION outbox_private.tally_runs(ids int8multirange, most integer) RETURNS jsonb
    LANGUAGE sql
    AS $$
  WITH changed AS MATERIALIZED (
    SELECT * FROM outbox_private.runs_with(ids, most)
  ), stored AS (
    INSERT INTO outbox_private.run SELECT name, last_id, first_at, last_at, counts FROM changed
    ON CONFLICT (name) DO UPDATE
    SET last_id = excluded.last_id, first_at = excluded.first_at, last_at = excluded.last_at, counts = excluded.counts
  )
  SELECT jsonb_strip_nulls(jsonb_build_object('runs', nullif(count(*) FILTER (WHERE is_new), 0),
                                              'duplicate_runs', nullif(count(*) FILTER (WHERE newly_duplicate), 0)))
  FROM changed
$$;



CREATE FUNCTION outbox_private.tells_of_run(run text, type text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT run IS NOT NULL AND type IN ('queued', 'replaced', 'skipped', 'step_begun', 'step_done', 'step_failed', 'step_skipped')
$$;



CREATE FUNCTION outbox_private.templates_wait() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  began timestamptz := clock_timestamp();
BEGIN
  IF outbox_private.bookmark('fill') IS NOT NULL THEN
    RETURN false;
  ELSIF (SELECT min(a.agent) FROM outbox_private.action a
         WHERE a.unfilled IS NOT NULL AND a.stage = 'new' AND a.state IN ('held', 'needs_approval')) IS NOT NULL THEN
    RETURN true;
  END IF;
  PERFORM outbox_private.leave_bookmark('fill', 'true', began);
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.time_rank(at timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$ SELECT (extract(epoch FROM at) * 1000000)::bigint $$;



CREATE FUNCTION outbox_private.troubles(notify jsonb) RETURNS TABLE(name text, kind text, line text)
    LANGUAGE sql STABLE
    AS $$
  SELECT concat_ws(' ', 'pause', extract(epoch FROM p.at), p.destination, p.agent), 'paused',
         format('Outbox paused %s. %s', outbox_private.inert(outbox_private.pause_scope(p.destination, p.agent)),
                p.reason)
  FROM outbox_private.pause p WHERE p.automatic
  UNION ALL
  SELECT 'removed ' || d.name, 'removed',
         format('Actions wait for %s, which is no longer configured. Put it back, or cancel them.', d.name)
  FROM outbox_private.destination d WHERE outbox_private.strands_actions(d.name, d.removed)
  UNION ALL
  SELECT concat_ws(' ', 'lookup', w.id), 'lookup_wrong', line
  FROM outbox_private.wrong_lookup w, outbox_private.lookup_wrong(w.destination) AS line WHERE line IS NOT NULL
  UNION ALL
  SELECT 'down ' || d.name, 'down', format('The destination %s has been down since %s. %s', d.name,
                                           outbox_private.utc(d.down_since), outbox_private.inert(d.down_error))
  FROM outbox_private.destination d
  WHERE d.name <> notify ->> 'destination'
    AND outbox_private.elapsed(d.down_since) >= least((notify ->> 'every_ms')::bigint, 60000) * interval '1 ms'
$$;



CREATE FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.wrong_lookup) OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  WITH trusted AS (
    DELETE FROM outbox_private.wrong_lookup w WHERE w.settings_digest IS DISTINCT FROM unchanged ->> w.destination
    RETURNING w.destination)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'lookup_trusted', session_user, jsonb_build_object('destination', destination) FROM trusted;
END $$;



CREATE FUNCTION outbox_private.turn_back(a outbox_private.action, flag jsonb) RETURNS void
    LANGUAGE sql
    AS $$
  WITH flagged AS (
    UPDATE outbox_private.action x SET state = 'needs_approval', flags = x.flags || flag, questions = 0, error = NULL
    WHERE x.id = a.id RETURNING x.flags)
  INSERT INTO outbox_private.event (action_id, key, run, type, actor, detail)
  SELECT a.id, a.key, a.run, 'flagged', session_user, jsonb_build_object('flags', f.flags) FROM flagged f
$$;



CREATE FUNCTION outbox_private.twin_key(flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$ SELECT jsonb_path_query_first(flags, '$[*].twin') #>> '{}' $_$;



CREATE FUNCTION outbox_private.twin_warning(a outbox_private.action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format('Another copy, %s, has been approved, and is %s.', outbox_private.quoted(t.key), t.state)
  FROM outbox_private.shown_twin(a) t WHERE t.key <> outbox_private.twin_key(a.flags)
$$;



CREATE FUNCTION outbox_private.unarmed_heads() RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  late_commits CONSTANT integer := 200;  -- ids commit out of order
  places jsonb := outbox_private.bookmark('arm');
  began timestamptz;
  heads jsonb;
BEGIN
  IF places IS NULL THEN
    began := clock_timestamp();
    WITH RECURSIVE seen (agent, id) AS (
      SELECT '' COLLATE "C", 0::bigint
      UNION ALL
      SELECT next.* FROM seen s, LATERAL (
        SELECT a.agent, a.id FROM outbox_private.action a
        WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL AND a.agent > s.agent
        ORDER BY a.agent, a.id LIMIT 1) next)
    SELECT jsonb_object_agg(agent, id), jsonb_object_agg(agent, id - late_commits),
           began + count(*) * outbox_private.probe_time()
    INTO heads, places, began FROM seen WHERE agent <> '';
  ELSE
    -- Asked as a range: given an equality, the planner may walk all history by id.
    SELECT jsonb_strip_nulls(jsonb_object_agg(p.key, h.id)),
           jsonb_object_agg(p.key, coalesce(h.id, (SELECT max(id) FROM outbox_private.action)) - late_commits)
    INTO heads, places
    FROM jsonb_each(places) p LEFT JOIN LATERAL (
      SELECT a.id FROM outbox_private.action a
      WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL
        AND (a.agent, a.id) >= (p.key, p.value::bigint) AND a.agent <= p.key
      ORDER BY a.agent, a.id LIMIT 1) h ON true;
  END IF;
  PERFORM outbox_private.leave_bookmark('arm', coalesce(places, '{}'), began);
  RETURN coalesce(heads, '{}');
END $$;



CREATE FUNCTION outbox_private.uncount(wanted bigint) RETURNS outbox_private.spending
    LANGUAGE plpgsql
    AS $$
DECLARE
  s outbox_private.spending;
BEGIN
  DELETE FROM outbox_private.spending WHERE action_id = wanted RETURNING * INTO s;
  IF s.counts THEN
    UPDATE outbox_private.spent SET total = total - s.amount WHERE destination = s.destination AND currency = s.currency;
  END IF;
  RETURN s;
END $$;



CREATE FUNCTION outbox_private.unguarded(d outbox_private.destination) RETURNS outbox_private.destination
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  d.guards := '{}';
  d.shape := coalesce(d.shape -> 'base', d.shape);
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.unknown_key(key text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB002' USING MESSAGE = 'no action has the key ' || outbox_private.quoted(key);
END $$;



CREATE FUNCTION outbox_private.unknown_secret() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE invalid_authorization_specification USING MESSAGE = 'the token or session is unknown, revoked or expired';
END $$;



CREATE FUNCTION outbox_private.unlisted_currency_flag(d outbox_private.destination, money jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.money_flag('unlisted_currency', money, format(
    '%s is in a currency that the limits of %s don''t list, so it needs a person''s approval.',
    outbox_private.money_text(money, d.guards -> 'amount'), d.name))
$$;



CREATE FUNCTION outbox_private.unsent_parents(after_keys text[]) RETURNS SETOF outbox_private.action
    LANGUAGE sql STABLE
    AS $_$
  SELECT p.* FROM outbox_private.action p WHERE p.key = ANY ($1) AND (p.state <> 'sent' OR outbox_private.is_unfinished(p))
$_$;



CREATE FUNCTION outbox_private.update_total(target text, code text, moment timestamp with time zone, batch integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  since timestamptz := (SELECT swept_to FROM outbox_private.spent WHERE destination = target AND currency = code);
  noted bigint[];
  aged bigint[];
  a record;
  s outbox_private.spending;
BEGIN
  WITH taken AS (
    DELETE FROM outbox_private.recount WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM outbox_private.recount WHERE destination = target AND currency = code LIMIT batch))
    RETURNING action_id)
  SELECT coalesce(array_agg(action_id), '{}') INTO noted FROM taken;
  SELECT coalesce(array_agg(action_id), '{}'), max(until) INTO aged, since FROM (
    SELECT action_id, until FROM outbox_private.spending
    WHERE destination = target AND currency = code AND until BETWEEN since AND moment ORDER BY until LIMIT batch) oldest;

  FOR a IN SELECT x.id, x.state, x.doubt_since FROM unnest(noted || aged) n (id) JOIN outbox_private.action x USING (id) LOOP
    s := outbox_private.uncount(a.id);
    CONTINUE WHEN s IS NULL;
    s.counts := outbox_private.may_have_effect(a.state, a.doubt_since);
    IF s.until <= moment THEN
      CONTINUE WHEN NOT outbox_private.is_unsettled(a.state, a.doubt_since);
      s.until := moment + interval '1 hour';
    END IF;
    PERFORM outbox_private.count_in(s);
  END LOOP;
  IF since IS NOT NULL THEN
    UPDATE outbox_private.spent SET swept_to = since WHERE destination = target AND currency = code;
  END IF;
  RETURN greatest(cardinality(noted), cardinality(aged)) < batch;
END $$;



CREATE FUNCTION outbox_private.utc(moment timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
$$;



CREATE FUNCTION outbox_private.wake_waiters(batch integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  WITH child AS MATERIALIZED (
    SELECT w.parent_id, w.child_id
    FROM outbox_private.wake k
    JOIN outbox_private.waiter w USING (parent_id),
    LATERAL (SELECT FROM outbox_private.action a WHERE a.id = w.child_id FOR NO KEY UPDATE SKIP LOCKED) locked
    LIMIT batch
  ), forgotten AS (
    DELETE FROM outbox_private.waiter w USING child c
    WHERE w.parent_id = c.parent_id AND w.child_id = c.child_id
  )
  UPDATE outbox_private.action a SET stage = 'new' FROM child c WHERE a.id = c.child_id AND a.stage = 'blocked';

  DELETE FROM outbox_private.wake WHERE ctid = ANY (ARRAY(
    SELECT k.ctid FROM outbox_private.wake k
    WHERE NOT EXISTS (SELECT FROM outbox_private.waiter w WHERE w.parent_id = k.parent_id)
    LIMIT batch));
END $$;



CREATE FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer, wanted integer) RETURNS text
    LANGUAGE sql STABLE
    AS $_$
  SELECT format('(SELECT *, false AS last FROM (SELECT a.id, %3$s AS rank, %4$s AS hit FROM %1$s ORDER BY %2$s LIMIT %5$s) s '
                'WHERE hit UNION ALL (SELECT a.id, %3$s, false, true FROM %1$s ORDER BY %2$s OFFSET %5$s - 1 LIMIT 1) '
                'LIMIT %6$s)', source, ordering, rank, test, stretch, wanted + 1)
$_$;



CREATE FUNCTION outbox_private.wanted_states(wanted jsonb) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  known CONSTANT text[] := outbox_private.all_states();
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(wanted, 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  RETURN nullif(states, '{}');
END $$;



CREATE FUNCTION outbox_private.warnings(a outbox_private.action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
  IF NOT outbox_private.is_waiting(a.state) THEN
    RETURN '[]';
  END IF;
  RETURN (SELECT outbox_private.warnings_under(a, d, EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
          FROM outbox_private.destination d WHERE d.name = a.destination)
         || to_jsonb(array_remove(ARRAY[
              CASE WHEN a.flags @? '$[*].twin' THEN outbox_private.twin_warning(a) END,
              CASE WHEN outbox_private.has_correction(a)
                   THEN 'Its agent tried to replace the payload, too late: a reviewer can see what it offered.' END], NULL));
END $_$;



CREATE FUNCTION outbox_private.warnings_under(a outbox_private.action, d outbox_private.destination, paused boolean) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  weakness text := CASE WHEN d.guards ? 'weak_keys' AND NOT a.own AND a.key_parts IS NULL
                        THEN outbox_private.weakness(a.key) END;
BEGIN
  IF NOT (paused OR d.removed OR d.guards ?| '{review_hours, rate}')
     AND weakness IS NULL AND d.down_since IS NULL AND a.expires_at IS NULL AND a.withheld_until IS NULL THEN
    RETURN '[]';
  END IF;
  RETURN to_jsonb(array_remove(ARRAY[
    CASE WHEN paused AND NOT a.own
         THEN concat('Sending is paused: it waits until a person resumes.',
                     (SELECT ' ' || p.reason FROM outbox_private.pause p
                      WHERE p.automatic AND p.agent = a.agent COLLATE "default" LIMIT 1)) END,
    CASE WHEN d.guards ? 'review_hours' AND a.state = 'held' AND NOT a.own AND a.release_at > clock_timestamp() + d.hold
         THEN format('Its review window runs only %s.', d.guards #>> '{review_hours,text}') END,
    'Its key ' || outbox_private.weak_key_advice(weakness) || '.',
    CASE WHEN d.removed THEN 'Its destination is no longer configured: it waits until that is back.' END,
    CASE WHEN d.down_since IS NOT NULL THEN 'Its destination is down: it waits until that is back.' END,
    CASE WHEN d.guards ? 'rate' THEN outbox_private.rate_warning(a, d) END,
    CASE WHEN a.withheld_until > greatest(a.release_at, clock_timestamp())
         THEN format('A bulk cancel, hold or replace has chosen it: it waits for that, until %s at the latest.',
                     outbox_private.utc(a.withheld_until)) END,
    CASE WHEN a.doubt_since IS NULL AND a.expires_at <= a.release_at
         THEN 'It expires before its release, so it will not be sent.' END], NULL));
END $$;



CREATE FUNCTION outbox_private.weak_key_advice(weakness text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'seems to hold ' || weakness || ', so the next run would use another and send this again: '
         || 'build keys only from what names the work, like weekly-digest-2026-07-24-client-17'
$$;



CREATE FUNCTION outbox_private.weakness(key text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN key COLLATE "C" ~ '[0-9][:T][0-9]|[0-9]{10}|[0-9]{2}[-_ ][0-9]{6}|[A-Za-z0-9]{12}'
                                     '|[0-9]{2}[-_ ][0-9]{2}[-_.][0-9]{2}[-_.][0-9]'
              THEN outbox_private.find_weakness(key) END
$$;



CREATE FUNCTION outbox_private.whatever_twin(etag text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN ((split_part(etag, '-'::text, 1) || '-'::text) || split_part(etag, '-'::text, 2));



CREATE FUNCTION outbox_private.where_to_look(kind text, reference text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE kind
    WHEN 'smtp' THEN 'Search the mail server''s log or the provider''s activity page for '
                     || coalesce('the Message-ID ' || reference, 'the recipient and the subject')
                     || ', or ask a recipient. A mail that is missing from a Sent folder may still have left.'
    WHEN 'http' THEN 'Search the receiver''s dashboard or request log for the payload''s values'
                     || coalesce(', or for ' || reference || ' if the destination sends an idempotency key', '') || '.'
    ELSE 'Look at what the destination''s program acts on, and search its log for the action''s key'
         || coalesce(' or the id ' || reference, '') || '.' END
$$;



CREATE FUNCTION outbox_private.whereabouts() RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  here jsonb := jsonb_build_object('database', (SELECT oid FROM pg_database WHERE datname = current_database()),
                                   'tables', to_regclass('outbox_private.control')::oid);
BEGIN
  RETURN here || jsonb_build_object('cluster', (pg_control_system()).system_identifier::text,
                                    'timeline', left(pg_walfile_name(pg_current_wal_lsn()), 8));
EXCEPTION WHEN insufficient_privilege OR feature_not_supported THEN
  RETURN here;  -- some hosted services hide them
END $$;



CREATE FUNCTION outbox_private.who_is_at_work() RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT jsonb_build_object(
    'dispatcher', outbox_private.dispatcher_status(), 'agents', outbox_private.agent_names(),
    'waiting', EXISTS (SELECT FROM outbox_private.action WHERE state IN ('held', 'sending', 'retrying')))
$$;



CREATE FUNCTION outbox_private.whole_ms(length interval) RETURNS numeric
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(floor(1000 * extract(epoch FROM length)), 0) $$;



CREATE FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.review_end(d, opens, d.hold)
$$;



CREATE FUNCTION outbox_private.with_a_minute_left(a outbox_private.action, d outbox_private.destination) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  SELECT outbox_private.postponed(a, outbox_private.review_end(d, clock_timestamp(), least(d.hold, interval '1 minute')))
$$;



CREATE FUNCTION outbox_private.with_restored_flag(flags jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN flags @> '[{"code": "restored"}]' THEN flags ELSE flags || outbox_private.flag('restored',
    'The database went back in time: this may already have been sent or cancelled. Check the receiver first.') END
$$;



CREATE FUNCTION outbox_private.with_results(template jsonb, bindings jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  fence CONSTANT text := chr(1);
  body text := template::text;
  names text[] := outbox_private.names_in(body, bindings);
  bytes bigint := octet_length(body);
  texts text[];
  mark text;
BEGIN
  PERFORM outbox_private.bound_text(key, value) FROM jsonb_each(bindings - names) WHERE value ? 'equals';
  IF names = '{}' THEN
    RETURN template;
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    mark := outbox_private.placeholder(names[i]);
    texts[i] := substr(left(to_json(outbox_private.bound_text(names[i], bindings -> names[i]))::text, -1), 2);
    bytes := bytes + (octet_length(body) - octet_length(replace(body, mark, '')))::bigint / octet_length(mark)
                     * (octet_length(texts[i]) - octet_length(mark));
  END LOOP;
  IF bytes > outbox_private.payload_limit() THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Once filled it would have %s bytes, and the limit is 25 MiB', bytes);
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    body := replace(body, outbox_private.placeholder(names[i]),
                    fence || replace(texts[i], '{', '{' || fence) || fence);
  END LOOP;
  RETURN replace(body, fence, '')::jsonb;
END $$;



CREATE FUNCTION outbox_private.withhold(keys text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  caller text := outbox_private.actor();
  is_reviewer boolean := outbox_private.has_role('reviewer');
BEGIN
  PERFORM outbox_private.commit_durably();
  IF is_reviewer THEN
    PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  END IF;
  UPDATE outbox_private.action SET withheld_until = clock_timestamp() + outbox_private.withholding_time()
  WHERE id = ANY (ARRAY(
    SELECT a.id FROM outbox_private.action a
    WHERE a.key = ANY (keys) AND (is_reviewer OR a.agent = caller)
      AND outbox_private.is_waiting(a.state) AND a.doubt_since IS NULL
    FOR NO KEY UPDATE SKIP LOCKED));
END $$;



CREATE FUNCTION outbox_private.withholding_time() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '2 minutes' $$;



CREATE FUNCTION outbox_private.within_limits(wanted bigint, moment timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.action;
  d outbox_private.destination;
BEGIN
  moment := moment - outbox_private.clock_lead();
  SELECT * INTO STRICT a FROM outbox_private.action WHERE id = wanted;
  SELECT * INTO STRICT d FROM outbox_private.destination WHERE name = a.destination COLLATE "default";
  IF d.guards ? 'rate' AND (outbox_private.rate_room(d, 1, moment)).room = 0 THEN
    RETURN false;
  ELSIF d.guards ? 'amount' AND NOT outbox_private.spend(a, d, moment) THEN
    RETURN false;
  ELSIF d.guards ? 'rate' THEN
    PERFORM outbox_private.count_pass(a, d, moment);
  END IF;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.without_bind_flags(flags jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT jsonb_path_query_array(flags, '$[*] ? (@.code != "bind_failed" && @.code != "parent_not_sent")')
$_$;



CREATE FUNCTION outbox_private.without_trailing_zeros(content text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT string_agg(CASE WHEN m[1] LIKE '.%' THEN rtrim(rtrim(m[1], '0'), '.') ELSE m[1] END, '' ORDER BY place)
  FROM regexp_matches(content, E'"(?:[^"\\\\]|\\\\.)*"|[.][0-9]+|[^".]+', 'g') WITH ORDINALITY AS token (m, place)
$$;



CREATE FUNCTION outbox_private.write_action() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  receipt jsonb;
  written outbox.actions;
BEGIN
  CASE TG_OP
  WHEN 'INSERT' THEN
    PERFORM outbox_private.check_columns(NULL, NEW,
      '{key, destination, not_before, expires_at, after_keys, bind, run, reason, if_different}',
      'an INSERT takes only the arguments of outbox.enqueue');
    receipt := outbox.enqueue(NEW.key, NEW.destination, NEW.payload, NEW.not_before, NEW.expires_at,
                              NEW.after_keys, NEW.bind, NEW.run, NEW.reason, NEW.if_different);
  WHEN 'UPDATE' THEN
    PERFORM outbox_private.check_columns(OLD, NEW, '{}',
      'an UPDATE changes only the payload; see outbox.approve, hold, cancel, requeue and resolve');
    -- Nothing rechecks OLD for an INSTEAD OF trigger, so an edit made meanwhile must show as stale.
    receipt := outbox.edit(OLD.key, NEW.payload, OLD.revision);
  WHEN 'DELETE' THEN
    receipt := outbox.cancel(OLD.key);
  END CASE;

  SELECT * INTO written FROM outbox_private.action_row r WHERE r.key = receipt ->> 'key';
  IF NOT FOUND THEN  -- another agent's: RETURNING shows no more than the receipt
    written := jsonb_populate_record(written, receipt);
  END IF;
  written.outcome := receipt ->> 'outcome';
  RETURN written;
END $$;



CREATE FUNCTION outbox_private.write_back(calls jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  forgotten outbox_private.journal_entry;
  deliveries outbox_private.report[];
BEGIN
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  FOR forgotten IN
    SELECT c.* FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
    WHERE outbox_private.is_forgotten(c)
  LOOP
    PERFORM outbox_private.notice_restore('it lacks calls that the dispatcher''s journal has');
    PERFORM outbox_private.restore_call(forgotten);
  END LOOP;

  UPDATE outbox_private.attempt t SET arrived = true
  FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c,
  LATERAL (SELECT id FROM outbox_private.action WHERE key = c.key OFFSET 0) a
  WHERE c.arrived AND t.action_id = a.id AND t.ticket = c.ticket AND NOT t.arrived;

  -- An action's latest call first, since the first delivery that is recorded gives it its result.
  FOR deliveries IN
    SELECT array_agg(jsonb_populate_record(NULL::outbox_private.report, jsonb_build_object(
             'id', a.id, 'attempts', t.number - 1, 'ticket', t.ticket, 'result', c.result, 'unfinished', c.unfinished,
             'error', c.error, 'whole_result', c.whole_result)))
    FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c,
    LATERAL (SELECT id, state, attempts FROM outbox_private.action WHERE key = c.key OFFSET 0) a
    JOIN outbox_private.attempt t ON t.action_id = a.id
    WHERE c.delivered AND a.state <> 'sent' AND t.ticket = c.ticket
    GROUP BY a.attempts - t.number ORDER BY a.attempts - t.number
  LOOP
    PERFORM outbox_private.record_deliveries(deliveries);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.wrong_state(verb text, a outbox_private.action) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s in state %s: it %s', verb,
    outbox_private.quoted(a.key), a.state, outbox_private.standing(a));
END $$;



CREATE FUNCTION outbox_private.zone_offset(moment numeric, zone text) RETURNS numeric
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT extract(epoch FROM to_timestamp(floor(moment)) AT TIME ZONE zone) - floor(moment)
$$;



CREATE VIEW outbox.attempts WITH (security_barrier='true') AS
 SELECT a.key,
    t.number,
    t.revision,
    t.provider_key,
    t.reference,
    t.passed_at,
    t.finished_at,
    t.outcome,
        CASE t.outcome
            WHEN 'delivered'::text THEN COALESCE(t.result, a.result)
            ELSE t.result
        END AS result,
    t.error
   FROM (outbox_private.visible_action a
     JOIN outbox_private.attempt t ON ((t.action_id = a.id)));



CREATE TABLE outbox_private.retention (
    destination text NOT NULL COLLATE pg_catalog."C",
    retain interval NOT NULL,
    read_to bigint DEFAULT 0 NOT NULL,
    CONSTRAINT retention_retain_check CHECK ((retain > '00:00:00'::interval))
);



CREATE VIEW outbox.destinations WITH (security_barrier='true') AS
 SELECT d.name,
    d.kind,
    d.hold,
    d.approval_required,
    d.shape,
    d.removed,
    d.down_since,
        CASE
            WHEN ( SELECT outbox_private.has_role('reviewer'::text) AS has_role) THEN d.down_error
            ELSE NULL::text
        END AS down_error,
    d.guards,
    (( SELECT outbox_private.has_role('agent'::text) AS has_role) AND (NOT d.removed) AND outbox_private.admits(d.guards, ( SELECT outbox_private.actor() AS actor))) AS may_enqueue,
    ( SELECT r.retain
           FROM outbox_private.retention r
          WHERE (r.destination = d.name)) AS retain
   FROM outbox_private.destination d
  WHERE outbox_private.is_shown(d.guards);



CREATE VIEW outbox.events WITH (security_barrier='true') AS
 SELECT e.id,
    e.at,
    e.key,
    e.type,
    e.actor,
    e.detail,
    e.run,
    e.xid
   FROM outbox_private.event e
  WHERE (( SELECT outbox_private.may_read() AS may_read) AND (( SELECT outbox_private.has_role('reviewer'::text) AS has_role) OR (e.actor = ( SELECT outbox_private.actor() AS actor)) OR (( SELECT a.agent
           FROM outbox_private.action a
          WHERE (a.id = e.action_id)) = ( SELECT outbox_private.actor() AS actor))));



CREATE VIEW outbox.revisions WITH (security_barrier='true') AS
 SELECT a.key,
    r.revision,
    r.at,
    r.actor,
    r.payload
   FROM (outbox_private.visible_action a
     JOIN outbox_private.revision r ON ((r.action_id = a.id)));



CREATE TABLE outbox.schema_version (
    only_row boolean DEFAULT true NOT NULL,
    version integer NOT NULL,
    api_hash text NOT NULL,
    CONSTRAINT schema_version_only_row_check CHECK (only_row)
);



CREATE VIEW outbox.steps WITH (security_barrier='true') AS
 SELECT s.key,
    outbox_private.step_state(s.state, s.lease_until, s.expires_at) AS state,
    s.attempt,
    s.agent,
    s.run,
    s.began_at,
        CASE s.state
            WHEN 'running'::text THEN s.lease_until
            ELSE NULL::timestamp with time zone
        END AS lease_until,
    s.finished_at,
    s.expires_at,
    s.result,
    s.error
   FROM outbox_private.step s
  WHERE (( SELECT outbox_private.may_read() AS may_read) AND (NOT outbox_private.has_passed(s.expires_at)));



ALTER TABLE outbox_private.action ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.action_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.bound (
    parent_id bigint NOT NULL,
    child_id bigint NOT NULL
);



CREATE TABLE outbox_private.census (
    state text NOT NULL,
    depths jsonb DEFAULT '{}'::jsonb NOT NULL,
    partial jsonb DEFAULT '{}'::jsonb NOT NULL,
    counted_to bigint DEFAULT 0 NOT NULL,
    began_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    began_with jsonb
);



CREATE VIEW outbox_private.clock_stretch AS
 SELECT s.id AS next_step,
    (s.total - s.size) AS total,
    s.earlier AS readings
   FROM outbox_private.clock_step s
UNION ALL
 SELECT NULL::bigint AS next_step,
    COALESCE(latest.total, '00:00:00'::interval) AS total,
    tstzrange(latest.began,
        CASE
            WHEN (latest.began IS NOT NULL) THEN GREATEST(latest.began, (clock_timestamp() + '00:00:01'::interval))
            ELSE NULL::timestamp with time zone
        END, '[]'::text) AS readings
   FROM (( SELECT) one_row
     LEFT JOIN ( SELECT s.total,
            (s.since + s.size) AS began
           FROM outbox_private.clock_step s
          ORDER BY s.id DESC
         LIMIT 1) latest ON (true));



CREATE TABLE outbox_private.correction (
    action_id bigint NOT NULL,
    number bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    revision integer NOT NULL,
    payload jsonb NOT NULL
);



ALTER TABLE outbox_private.correction ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.correction_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



ALTER TABLE outbox_private.event ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.intake (
    destination text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    action_id bigint NOT NULL
);



CREATE TABLE outbox_private.memo (
    key text NOT NULL COLLATE pg_catalog."C",
    value jsonb NOT NULL,
    agent text NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);



CREATE TABLE outbox_private.news (
    number bigint NOT NULL,
    action_id bigint,
    trouble text,
    CONSTRAINT news_check CHECK (((action_id IS NULL) <> (trouble IS NULL)))
);



ALTER TABLE outbox_private.news ALTER COLUMN number ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME outbox_private.news_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.progress (
    only_row boolean DEFAULT true NOT NULL,
    unread int8multirange DEFAULT '{[1,)}'::int8multirange NOT NULL,
    holes_below bigint,
    hole_writers text[],
    totals jsonb DEFAULT '{}'::jsonb NOT NULL,
    digest_id bigint,
    told_from bigint DEFAULT 0 NOT NULL,
    told_to bigint DEFAULT 0 NOT NULL,
    CONSTRAINT progress_only_row_check CHECK (only_row)
);



CREATE TABLE outbox_private.recount (
    destination text NOT NULL,
    currency text NOT NULL,
    action_id bigint NOT NULL
);



CREATE TABLE outbox_private.reply (
    action_id bigint NOT NULL,
    result jsonb NOT NULL
);



CREATE TABLE outbox_private.resumed (
    agent text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.run (
    name text NOT NULL,
    last_id bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL,
    counts jsonb NOT NULL
);



CREATE TABLE outbox_private.session (
    hash bytea NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    opened_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);



CREATE TABLE outbox_private.spared (
    action_id bigint NOT NULL,
    until timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.spent (
    destination text NOT NULL,
    currency text NOT NULL,
    total numeric NOT NULL,
    swept_to timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.token (
    hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT token_role_check CHECK ((role = ANY (ARRAY['agent'::text, 'reviewer'::text])))
);



CREATE TABLE outbox_private.unmoved (
    action_id bigint NOT NULL,
    step_id bigint NOT NULL
);



CREATE TABLE outbox_private.waiter (
    parent_id bigint NOT NULL,
    child_id bigint NOT NULL
);



CREATE TABLE outbox_private.wake (
    parent_id bigint NOT NULL
);



CREATE TABLE outbox_private.wrong_lookup (
    destination text NOT NULL COLLATE pg_catalog."C",
    settings_digest text NOT NULL,
    key text NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL
);



INSERT INTO outbox.schema_version VALUES (true, 2, '68408cc824cd16b9983f2f0f5331af5b4df0c85a5b8085aeaf0c96a7eeef448d');



INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (9, 'paused', 'paused', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.073823+00', NULL, NULL, NULL, NULL, NULL, false, 'held', 'ready', false, '2026-12-29 04:50:10.073823+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (8, 'sending', 'slow', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.073514+00', NULL, NULL, NULL, NULL, NULL, false, 'sending', 'ready', true, '2026-12-29 04:50:10.073514+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (14, 'template', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.118387+00', NULL, NULL, NULL, '{"link": {"key": "held", "pointer": "/url"}}', '{"link": {"key": "held", "pointer": "/url"}}', false, 'held', 'blocked', false, '2026-12-29 04:50:10.118387+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (10, 'needs-approval', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.076352+00', NULL, NULL, NULL, NULL, NULL, false, 'needs_approval', 'ready', true, '2026-12-29 04:50:10.133076+00', '[{"code": "held_by_reviewer", "message": "developer held it until a person approves it."}]', NULL, NULL, false, 2, 1, true, true, 1, 0, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (12, 'held', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.1036+00', '2027-10-25 04:50:10.103167+00', NULL, NULL, NULL, NULL, false, 'held', 'ready', true, '2027-10-25 04:50:10.103167+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (13, 'blocked', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.109688+00', NULL, NULL, '{held}', NULL, NULL, false, 'held', 'blocked', true, '2026-12-29 04:50:10.134222+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (16, 'cancelled', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.13798+00', '2026-12-30 04:50:10.136518+00', NULL, NULL, NULL, NULL, false, 'cancelled', 'new', false, '2026-12-30 04:50:10.136518+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, '2026-12-29 04:50:10.147968+00', NULL, NULL, NULL, NULL, '{"by": "developer", "flags": [], "state": "held"}', 1, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (1, 'sent', 'api', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.058592+00', NULL, NULL, NULL, NULL, NULL, false, 'sent', 'ready', true, '2026-12-29 04:50:10.058592+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 0, NULL, 0, NULL, NULL, NULL, '2026-12-29 04:50:10.159799+00', '{"url": "https://example.com/17"}', 'reply', NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (3, 'failed', 'refuses', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.069456+00', NULL, NULL, NULL, NULL, NULL, false, 'failed', 'ready', true, '2026-12-29 04:50:10.069456+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 0, NULL, 0, NULL, 1, true, '2026-12-29 04:50:10.162958+00', NULL, NULL, 'the program ended with status 65: Refused', NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (5, 'in-doubt', 'crashes', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.071922+00', NULL, NULL, NULL, NULL, NULL, false, 'in_doubt', 'ready', true, '2026-12-29 04:50:10.071922+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 1, '2026-12-29 04:50:10.166665+00', 0, '2026-12-29 04:50:10.166665+00', 1, true, NULL, NULL, NULL, 'the program ended with status 1', NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (4, 'retrying', 'busy', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.071053+00', NULL, NULL, NULL, NULL, NULL, false, 'retrying', 'ready', true, '2026-12-29 05:50:10.166928+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 1, '2026-12-29 04:50:10.166928+00', 0, NULL, 1, true, NULL, NULL, NULL, 'the program ended with status 75', NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (7, 'doubted', 'asked', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.07317+00', NULL, NULL, NULL, NULL, NULL, false, 'retrying', 'ready', true, '2026-12-29 04:51:46.120289+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 1, '2026-12-29 04:50:10.166371+00', 1, '2026-12-29 04:50:10.166371+00', 1, false, NULL, NULL, NULL, 'It may have arrived, and the lookup gave no answer. the program ended with status 1', NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (15, 'filled', 'api', 'developer', NULL, NULL, '2026-12-29 04:50:10.128792+00', NULL, NULL, NULL, '{"link": {"key": "sent", "pointer": "/url"}}', NULL, false, 'sent', 'ready', true, '2026-12-29 04:50:10.185243+00', '[]', NULL, NULL, false, 2, 1, false, false, 1, 1, 0, NULL, 0, NULL, NULL, NULL, '2026-12-29 04:50:10.207632+00', '{"url": "https://example.com/17"}', 'reply', NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (11, 'expired', 'paused', 'developer', NULL, NULL, '2026-12-29 04:50:10.100718+00', NULL, '2026-12-29 04:50:12.100297+00', NULL, NULL, NULL, false, 'expired', 'ready', false, '2026-12-29 04:50:10.101064+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 0, 0, NULL, 0, NULL, NULL, NULL, '2026-12-29 04:50:12.236536+00', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (2, 'erased', 'api', 'developer', 'run-1', NULL, '2026-12-29 04:50:10.067579+00', NULL, NULL, NULL, NULL, NULL, false, 'sent', 'ready', true, '2026-12-29 04:50:10.067579+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 0, NULL, 0, NULL, NULL, NULL, '2026-12-29 04:50:10.159799+00', NULL, 'reply', NULL, '2026-12-29 04:50:12.265341+00', NULL, 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (6, 'resolved', 'crashes', 'developer', 'run-1', 'An example', '2026-12-29 04:50:10.072627+00', NULL, NULL, NULL, NULL, NULL, false, 'sent', 'ready', true, '2026-12-29 04:50:10.072627+00', '[]', NULL, NULL, false, 1, 1, false, false, 1, 1, 1, '2026-12-29 04:50:10.165861+00', 0, NULL, 1, true, '2026-12-29 04:50:12.270964+00', NULL, 'person', NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, NULL);



INSERT INTO outbox_private.attempt VALUES (8, 1, 1, 1, 'ccd4d300bcb2352c', '7d6648e1-616b-4e22-824e-e1163dbd9445', NULL, '52651f0848cae9f5d63b861d254cf7c2d21e0c972728e40dcdb721b05cc9f0cb', '2026-12-29 04:50:10.088964+00', 306000, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (1, 1, 1, 1, 'dd613e6d64a0b734', '3759ed2d-1d10-4162-8e69-55ac1dd1552e', NULL, '90528d8ec60b43cb9f584effd29ba7505d3f1e8b146dce3e55f2d68201427b08', '2026-12-29 04:50:10.088964+00', 36000, NULL, '2026-12-29 04:50:10.159799+00', 'delivered', false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (3, 1, 1, 1, '67c558c000d852ce', '4ad958b8-e04f-4b95-88dd-8be02f97563f', NULL, 'a249ad63531885ac456a8b1f1d812eb5cb22058e5c25f4b9fdcb165d368e5a81', '2026-12-29 04:50:10.088964+00', 36000, NULL, '2026-12-29 04:50:10.163935+00', 'rejected', false, NULL, 'the program ended with status 65: Refused', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (6, 1, 1, 1, '2b70f2f216e50b5a', '371c5825-0e50-4bbf-833a-e6b10f447418', NULL, '57680806d6ad1196711c94a5837ec63163f73333e663feff1181f8fb8410857e', '2026-12-29 04:50:10.107269+00', 36000, NULL, '2026-12-29 04:50:10.165948+00', 'unknown', false, NULL, 'the program ended with status 1', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (7, 1, 1, 1, '02d8490df7e8af9b', 'a1069556-1cd9-41af-8ca3-dabb056e0159', NULL, '985b815e0d6ea4c87fbd6a4a9589d19fcacdc432c1f5bae7fa09ee04a1fb3477', '2026-12-29 04:50:10.107269+00', 96000, NULL, '2026-12-29 04:50:10.166423+00', 'unknown', false, NULL, 'the program ended with status 1', false, '414c598e40e2559d8bfa6f6924e20b34a7f2babc9b91e5c2b423a1315d3138e4', 'a8a424310d5ac476e8a71fd50e0fff90c53ae423cf150bb353325fcbe81f4897');
INSERT INTO outbox_private.attempt VALUES (5, 1, 1, 1, 'b8006bd900e09841', 'a154734c-f4f4-42cf-85a4-c38aa0d94759', NULL, 'cf19a527f8d1093d9f8d3010072e65251f3f1ab93a0f65c9421556448b23a23b', '2026-12-29 04:50:10.088964+00', 36000, NULL, '2026-12-29 04:50:10.16671+00', 'unknown', false, NULL, 'the program ended with status 1', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (4, 1, 1, 1, '44bfc9a9a3dcef82', '7db9cdcd-8493-4a92-8e06-d4c829f58a08', NULL, '83f14a996d2510272b44a61e1b0e44c36ec7dd79f9b22cda91b1c5972f3860de', '2026-12-29 04:50:10.088964+00', 36000, NULL, '2026-12-29 04:50:10.166973+00', 'try_later', false, NULL, 'the program ended with status 75', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (15, 1, 2, 1, '9ba8250f08e3765c', '2425bd2b-dfe1-4eb7-8e7d-b32d7561819e', NULL, '67b2096700c2168678c7612aad72500686f414ad4cfb68b5187f3dc7241d1f5b', '2026-12-29 04:50:10.200166+00', 36000, NULL, '2026-12-29 04:50:10.207632+00', 'delivered', false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (2, 1, 1, 1, 'deb1f591ca9321eb', '7fd5710e-41f7-46e4-8c9c-963a0690c5f5', NULL, NULL, '2026-12-29 04:50:10.088964+00', 36000, NULL, '2026-12-29 04:50:10.159799+00', 'delivered', false, NULL, NULL, false, NULL, NULL);



INSERT INTO outbox_private.bound VALUES (12, 14);



INSERT INTO outbox_private.census VALUES ('held', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');
INSERT INTO outbox_private.census VALUES ('needs_approval', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');
INSERT INTO outbox_private.census VALUES ('sending', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');
INSERT INTO outbox_private.census VALUES ('retrying', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');
INSERT INTO outbox_private.census VALUES ('in_doubt', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');
INSERT INTO outbox_private.census VALUES ('failed', '{}', '{}', 0, '2026-12-29 04:50:09.823015+00', '{"published": 7, "took_over": 1, "token_created": 1}');






INSERT INTO outbox_private.control VALUES (true, '096f40b0-f9f9-4f20-b3bd-952d002d55a8', 1, 'host:1/000000', 4084, 1856401845, '2026-12-29 04:50:09.799316+00', '2026-12-29 04:50:11.982935+00', 2, '{"tables": "16401", "cluster": "7724583758233853900", "database": "16385", "timeline": "00000001"}', NULL, '{"at": 4278575616, "low": 1798515531210075, "boot": "18fbf30a-3a59-438a-b6a2-58e6337a9e2f monotonic 0 0 boottime 0 0", "high": 1798515531212928}', 1, '2026-12-29 04:50:09.813879+00');






INSERT INTO outbox_private.destination VALUES ('api', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('paused', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('refuses', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('busy', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('crashes', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('asked', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);
INSERT INTO outbox_private.destination VALUES ('slow', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, false, NULL, NULL);



INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 04:50:09.718338+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "api", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 04:50:09.718698+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "paused", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 04:50:09.718724+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "refuses", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-29 04:50:09.718741+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "busy", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-29 04:50:09.718757+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "crashes", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-29 04:50:09.718772+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "asked", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-29 04:50:09.718788+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "slow", "approval_required": false}', '735');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-29 04:50:09.804192+00', NULL, NULL, 'took_over', 'dispatcher', NULL, '{"epoch": 1, "dispatcher": "host:1/000000"}', '736');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-29 04:50:09.823897+00', NULL, NULL, 'token_created', 'developer', NULL, '{"name": "developer", "role": "reviewer"}', '738');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-29 04:50:09.829516+00', NULL, NULL, 'token_created', 'developer', NULL, '{"name": "agent", "role": "agent"}', '740');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-29 04:50:10.048359+00', NULL, NULL, 'paused', 'developer', NULL, '{"destination": "paused"}', '742');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-29 04:50:10.051637+00', NULL, NULL, 'paused', 'developer', NULL, '{"agent": "runaway"}', '742');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (13, '2026-12-29 04:50:10.063423+00', 1, 'sent', 'queued', 'developer', 'run-1', '{"destination": "api"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (14, '2026-12-29 04:50:10.068534+00', 2, 'erased', 'queued', 'developer', 'run-1', '{"destination": "api"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (15, '2026-12-29 04:50:10.0703+00', 3, 'failed', 'queued', 'developer', 'run-1', '{"destination": "refuses"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (16, '2026-12-29 04:50:10.07152+00', 4, 'retrying', 'queued', 'developer', 'run-1', '{"destination": "busy"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (17, '2026-12-29 04:50:10.072272+00', 5, 'in-doubt', 'queued', 'developer', 'run-1', '{"destination": "crashes"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (18, '2026-12-29 04:50:10.072971+00', 6, 'resolved', 'queued', 'developer', 'run-1', '{"destination": "crashes"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (19, '2026-12-29 04:50:10.073346+00', 7, 'doubted', 'queued', 'developer', 'run-1', '{"destination": "asked"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (20, '2026-12-29 04:50:10.073681+00', 8, 'sending', 'queued', 'developer', 'run-1', '{"destination": "slow"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (21, '2026-12-29 04:50:10.073985+00', 9, 'paused', 'queued', 'developer', 'run-1', '{"destination": "paused"}', '743');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (22, '2026-12-29 04:50:10.076725+00', 10, 'needs-approval', 'queued', 'developer', NULL, '{"destination": "api"}', '744');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (23, '2026-12-29 04:50:10.082835+00', 10, 'needs-approval', 'held', 'developer', NULL, '{}', '744');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (24, '2026-12-29 04:50:10.093634+00', 10, 'needs-approval', 'edited', 'developer', NULL, '{"revision": 2}', '744');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (25, '2026-12-29 04:50:10.10156+00', 11, 'expired', 'queued', 'developer', NULL, '{"destination": "paused"}', '748');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (26, '2026-12-29 04:50:10.104004+00', 12, 'held', 'queued', 'developer', NULL, '{"destination": "api"}', '749');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (27, '2026-12-29 04:50:10.110093+00', 13, 'blocked', 'queued', 'developer', NULL, '{"destination": "api"}', '751');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (28, '2026-12-29 04:50:10.119369+00', 14, 'template', 'queued', 'developer', NULL, '{"destination": "api"}', '753');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (29, '2026-12-29 04:50:10.13137+00', 15, 'filled', 'queued', 'developer', NULL, '{"destination": "api"}', '754');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (30, '2026-12-29 04:50:10.141599+00', 16, 'cancelled', 'queued', 'developer', NULL, '{"destination": "api"}', '755');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (31, '2026-12-29 04:50:10.148818+00', 16, 'cancelled', 'cancelled', 'developer', NULL, '{"note": "A note"}', '756');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (32, '2026-12-29 04:50:10.159799+00', 2, 'erased', 'sent', 'dispatcher', 'run-1', '{"attempt": 1}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (33, '2026-12-29 04:50:10.159799+00', 1, 'sent', 'sent', 'dispatcher', 'run-1', '{"attempt": 1}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (34, '2026-12-29 04:50:10.163311+00', NULL, 'step-done', 'step_begun', 'developer', 'run-1', '{"attempt": 1}', '759');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (35, '2026-12-29 04:50:10.165003+00', NULL, 'step-done', 'step_done', 'developer', 'run-1', '{"begun": 34, "attempt": 1}', '759');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (36, '2026-12-29 04:50:10.162958+00', 3, 'failed', 'failed', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "rejected"}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (37, '2026-12-29 04:50:10.165861+00', 6, 'resolved', 'in_doubt', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (38, '2026-12-29 04:50:10.166371+00', 7, 'doubted', 'retrying', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (39, '2026-12-29 04:50:10.166665+00', 5, 'in-doubt', 'in_doubt', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (40, '2026-12-29 04:50:10.166928+00', 4, 'retrying', 'retrying', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "try_later"}', '758');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (41, '2026-12-29 04:50:10.167385+00', NULL, 'step-failed', 'step_begun', 'developer', NULL, '{"attempt": 1}', '762');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (42, '2026-12-29 04:50:10.168289+00', NULL, 'step-failed', 'step_failed', 'developer', NULL, '{"begun": 41, "error": "An error", "attempt": 1}', '762');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (43, '2026-12-29 04:50:10.169909+00', NULL, 'step-running', 'step_begun', 'developer', NULL, '{"attempt": 1}', '766');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (44, '2026-12-29 04:50:10.180074+00', 15, 'filled', 'filled', 'dispatcher', NULL, '{"revision": 2}', '765');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (45, '2026-12-29 04:50:10.199289+00', 7, 'doubted', 'retrying', 'dispatcher', 'run-1', '{"doubt": true}', '771');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (46, '2026-12-29 04:50:10.207632+00', 15, 'filled', 'sent', 'dispatcher', NULL, '{"attempt": 1}', '772');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (47, '2026-12-29 04:50:12.238487+00', 11, 'expired', 'expired', 'dispatcher', NULL, '{}', '775');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (48, '2026-12-29 04:50:12.265119+00', 2, 'erased', 'erased', 'developer', 'run-1', '{}', '776');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (49, '2026-12-29 04:50:12.271725+00', 6, 'resolved', 'resolved', 'developer', 'run-1', '{"note": "It is there", "verdict": "sent"}', '776');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (50, '2026-12-29 04:50:12.275631+00', 1, 'sent', 'skipped', 'developer', NULL, '{"state": "sent", "differs": true}', '780');






INSERT INTO outbox_private.memo VALUES ('value', '{"n": 9223372036854775809}', 'developer', '2026-12-29 04:50:10.170968+00', NULL);



INSERT INTO outbox_private.news VALUES (1, 3, NULL);
INSERT INTO outbox_private.news VALUES (2, 5, NULL);
INSERT INTO outbox_private.news VALUES (3, 6, NULL);
INSERT INTO outbox_private.news VALUES (4, 10, NULL);



INSERT INTO outbox_private.pause VALUES ('paused', NULL, 'developer', NULL, '2026-12-29 04:50:10.047192+00', false, '923753ce-6f84-4620-ba07-bde19d073c2b');
INSERT INTO outbox_private.pause VALUES (NULL, 'runaway', 'developer', NULL, '2026-12-29 04:50:10.05133+00', false, '4867a79b-20b9-452f-9c5e-8f762c07cd45');



INSERT INTO outbox_private.progress VALUES (true, '{[47,)}', NULL, NULL, '{"held": 1, "runs": 1, "sent": 3, "edited": 1, "failed": 1, "filled": 1, "paused": 2, "queued": 16, "in_doubt": 2, "retrying": 3, "cancelled": 1, "published": 7, "step_done": 1, "took_over": 1, "step_begun": 3, "step_failed": 1, "token_created": 2}', NULL, 0, 0);


















INSERT INTO outbox_private.revision VALUES (1, 1, '2026-12-29 04:50:10.063141+00', 'developer', '{"key": "sent", "rate": 0.10, "text": "Grüße"}', NULL, 48, '1807112a-edaa-4f17-a98e-71f816df011d', '2026-12-29 04:50:10.058592+00', false, false);
INSERT INTO outbox_private.revision VALUES (3, 1, '2026-12-29 04:50:10.070252+00', 'developer', '{"key": "failed", "rate": 0.10, "text": "Grüße"}', NULL, 50, '3f9488c8-77b8-ea10-cba9-5291d656d2e0', '2026-12-29 04:50:10.069456+00', false, false);
INSERT INTO outbox_private.revision VALUES (4, 1, '2026-12-29 04:50:10.071485+00', 'developer', '{"key": "retrying", "rate": 0.10, "text": "Grüße"}', NULL, 52, 'a26af9a1-4a52-444c-273c-1629ceb648d7', '2026-12-29 04:50:10.071053+00', false, false);
INSERT INTO outbox_private.revision VALUES (5, 1, '2026-12-29 04:50:10.072243+00', 'developer', '{"key": "in-doubt", "rate": 0.10, "text": "Grüße"}', NULL, 52, '310f5ce2-3df4-ca46-dddc-baa05b3aef50', '2026-12-29 04:50:10.071922+00', false, false);
INSERT INTO outbox_private.revision VALUES (6, 1, '2026-12-29 04:50:10.072942+00', 'developer', '{"key": "resolved", "rate": 0.10, "text": "Grüße"}', NULL, 52, '9bfd030c-15f4-e2ff-85c7-fa08f8f226fc', '2026-12-29 04:50:10.072627+00', false, false);
INSERT INTO outbox_private.revision VALUES (7, 1, '2026-12-29 04:50:10.073331+00', 'developer', '{"key": "doubted", "rate": 0.10, "text": "Grüße"}', NULL, 51, 'f65cbb25-41a5-9340-9c1e-d972b5e764bb', '2026-12-29 04:50:10.07317+00', false, false);
INSERT INTO outbox_private.revision VALUES (8, 1, '2026-12-29 04:50:10.073662+00', 'developer', '{"key": "sending", "rate": 0.10, "text": "Grüße"}', NULL, 51, '025b6b33-de8b-d8f4-6117-e5c10b2cdba8', '2026-12-29 04:50:10.073514+00', false, false);
INSERT INTO outbox_private.revision VALUES (9, 1, '2026-12-29 04:50:10.07397+00', 'developer', '{"key": "paused", "rate": 0.10, "text": "Grüße"}', NULL, 50, 'b19de5f6-2249-a987-98ee-a4c740da0561', '2026-12-29 04:50:10.073823+00', false, false);
INSERT INTO outbox_private.revision VALUES (10, 1, '2026-12-29 04:50:10.076691+00', 'developer', '{"key": "draft"}', NULL, 16, 'aa3deb3f-23df-f1b7-4efa-c5ed5e5d559f', '2026-12-29 04:50:10.076352+00', false, false);
INSERT INTO outbox_private.revision VALUES (10, 2, '2026-12-29 04:50:10.089727+00', 'developer', '{"key": "needs-approval"}', NULL, 25, '999c5097-3b7c-1dce-bdae-e190c35345ee', '2026-12-29 04:50:10.095028+00', false, false);
INSERT INTO outbox_private.revision VALUES (11, 1, '2026-12-29 04:50:10.101519+00', 'developer', '{"key": "expired"}', NULL, 18, '95d2ce99-bfe9-b4ab-bb8b-3ca308200cb9', '2026-12-29 04:50:10.100718+00', false, false);
INSERT INTO outbox_private.revision VALUES (12, 1, '2026-12-29 04:50:10.103968+00', 'developer', '{"key": "held"}', NULL, 15, '33fa643f-27d6-5597-2947-a99119895416', '2026-12-29 04:50:10.1036+00', false, false);
INSERT INTO outbox_private.revision VALUES (13, 1, '2026-12-29 04:50:10.110054+00', 'developer', '{"key": "blocked"}', NULL, 18, 'cf6719ee-4cac-5bef-3e2a-ff724cc39d7f', '2026-12-29 04:50:10.109688+00', false, false);
INSERT INTO outbox_private.revision VALUES (14, 1, '2026-12-29 04:50:10.119328+00', 'developer', '{"link": "{{link}}"}', NULL, 20, 'e5d3b9aa-7f64-c042-5bff-9fba163699c4', '2026-12-29 04:50:10.118387+00', false, false);
INSERT INTO outbox_private.revision VALUES (15, 1, '2026-12-29 04:50:10.131319+00', 'developer', '{"link": "{{link}}"}', NULL, 20, 'e41d3286-a47a-7810-f30f-1819fbd9d8b1', '2026-12-29 04:50:10.128792+00', false, false);
INSERT INTO outbox_private.revision VALUES (16, 1, '2026-12-29 04:50:10.141542+00', 'developer', '{"key": "cancelled"}', NULL, 20, '9fa3c7d9-7cef-b166-8c07-f2540fd0bc53', '2026-12-29 04:50:10.13798+00', false, false);
INSERT INTO outbox_private.revision VALUES (15, 2, '2026-12-29 04:50:10.178753+00', 'dispatcher', '{"link": "https://example.com/17"}', NULL, 34, '3bf94fa2-2c32-4539-ca49-ffe16cf53e12', '2026-12-29 04:50:10.182155+00', false, false);
INSERT INTO outbox_private.revision VALUES (2, 1, '2026-12-29 04:50:10.068459+00', 'developer', NULL, NULL, 0, NULL, '2026-12-29 04:50:10.067579+00', false, false);



INSERT INTO outbox_private.run VALUES ('run-1', 35, '2026-12-29 04:50:10.063423+00', '2026-12-29 04:50:10.165003+00', '{"queued": 9, "step_done": 1, "step_begun": 1}');















INSERT INTO outbox_private.step VALUES ('step-done', 'done', 1798519810162324, 1, 'developer', 'run-1', 34, '2026-12-29 04:50:10.162324+00', '00:15:00', '2026-12-29 05:05:10.162324+00', NULL, '2026-12-29 04:50:10.164551+00', NULL, '{"pages": 3}', NULL, NULL);
INSERT INTO outbox_private.step VALUES ('step-failed', 'failed', 1798519810166874, 1, 'developer', NULL, 41, '2026-12-29 04:50:10.166874+00', '00:15:00', '2026-12-29 05:05:10.166874+00', NULL, '2026-12-29 04:50:10.167976+00', NULL, NULL, 'An error', NULL);
INSERT INTO outbox_private.step VALUES ('step-running', 'running', 1798519810169630, 1, 'developer', NULL, 43, '2026-12-29 04:50:10.16963+00', '00:15:00', '2026-12-29 05:05:10.16963+00', NULL, NULL, NULL, NULL, NULL, NULL);



INSERT INTO outbox_private.tally VALUES ('2026-12-29 04:50:00+00', 1, 46, 3, 0, 1, 1);



INSERT INTO outbox_private.token VALUES ('\xd4dcc9d24c52fe3f21b2caab68bb3e17e63bb765b7bab2d1351cb9629c5701bf', 'agent', 'agent', '2026-12-29 04:50:09.829156+00');






INSERT INTO outbox_private.waiter VALUES (12, 13);
INSERT INTO outbox_private.waiter VALUES (12, 14);









SELECT pg_catalog.setval('outbox_private.action_id_seq', 16, true);



SELECT pg_catalog.setval('outbox_private.correction_number_seq', 1, false);



SELECT pg_catalog.setval('outbox_private.event_id_seq', 50, true);



SELECT pg_catalog.setval('outbox_private.news_number_seq', 4, true);



ALTER TABLE ONLY outbox.schema_version
    ADD CONSTRAINT schema_version_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.action
    ADD CONSTRAINT action_key_key UNIQUE (key);



ALTER TABLE ONLY outbox_private.action
    ADD CONSTRAINT action_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.attempt
    ADD CONSTRAINT attempt_pkey PRIMARY KEY (action_id, number);



ALTER TABLE ONLY outbox_private.bound
    ADD CONSTRAINT bound_pkey PRIMARY KEY (parent_id, child_id);



ALTER TABLE ONLY outbox_private.census
    ADD CONSTRAINT census_pkey PRIMARY KEY (state);



ALTER TABLE ONLY outbox_private.clock_step
    ADD CONSTRAINT clock_step_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.control
    ADD CONSTRAINT control_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.correction
    ADD CONSTRAINT correction_pkey PRIMARY KEY (action_id, number);



ALTER TABLE ONLY outbox_private.destination
    ADD CONSTRAINT destination_pkey PRIMARY KEY (name);



ALTER TABLE ONLY outbox_private.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.intake
    ADD CONSTRAINT intake_pkey PRIMARY KEY (destination, agent, at, action_id);



ALTER TABLE ONLY outbox_private.memo
    ADD CONSTRAINT memo_pkey PRIMARY KEY (key);



ALTER TABLE ONLY outbox_private.news
    ADD CONSTRAINT news_action_id_key UNIQUE (action_id);



ALTER TABLE ONLY outbox_private.news
    ADD CONSTRAINT news_pkey PRIMARY KEY (number);



ALTER TABLE ONLY outbox_private.news
    ADD CONSTRAINT news_trouble_key UNIQUE (trouble);



ALTER TABLE ONLY outbox_private.pause
    ADD CONSTRAINT pause_destination_agent_key UNIQUE NULLS NOT DISTINCT (destination, agent);



ALTER TABLE ONLY outbox_private.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.recent_pass
    ADD CONSTRAINT recent_pass_pkey PRIMARY KEY (destination, number);



ALTER TABLE ONLY outbox_private.reply
    ADD CONSTRAINT reply_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.resumed
    ADD CONSTRAINT resumed_pkey PRIMARY KEY (agent);



ALTER TABLE ONLY outbox_private.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (destination);



ALTER TABLE ONLY outbox_private.revision
    ADD CONSTRAINT revision_pkey PRIMARY KEY (action_id, revision);



ALTER TABLE ONLY outbox_private.run
    ADD CONSTRAINT run_last_id_key UNIQUE (last_id);



ALTER TABLE ONLY outbox_private.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (name);



ALTER TABLE ONLY outbox_private.session
    ADD CONSTRAINT session_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY outbox_private.spared
    ADD CONSTRAINT spared_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.spent
    ADD CONSTRAINT spent_pkey PRIMARY KEY (destination, currency);



ALTER TABLE ONLY outbox_private.step
    ADD CONSTRAINT step_pkey PRIMARY KEY (key);



ALTER TABLE ONLY outbox_private.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (minute);



ALTER TABLE ONLY outbox_private.token
    ADD CONSTRAINT token_name_key UNIQUE (name);



ALTER TABLE ONLY outbox_private.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY outbox_private.unmoved
    ADD CONSTRAINT unmoved_pkey PRIMARY KEY (action_id, step_id);



ALTER TABLE ONLY outbox_private.waiter
    ADD CONSTRAINT waiter_pkey PRIMARY KEY (parent_id, child_id);



ALTER TABLE ONLY outbox_private.wrong_lookup
    ADD CONSTRAINT wrong_lookup_pkey PRIMARY KEY (destination);



CREATE INDEX action_attention ON outbox_private.action USING btree (id) WHERE ((state = ANY (ARRAY['needs_approval'::text, 'in_doubt'::text, 'failed'::text])) OR ((state = 'held'::text) AND (flags <> '[]'::jsonb)) OR ((state = 'sent'::text) AND (flags @> '[{"code": "unfinished"}]'::jsonb)));



CREATE INDEX action_denied ON outbox_private.action USING btree (destination) WHERE ((denied_from IS NOT NULL) AND (state <> 'sent'::text));



CREATE INDEX action_due ON outbox_private.action USING btree (destination, agent, release_at, id) WHERE ((stage = 'ready'::text) AND (state = ANY (ARRAY['held'::text, 'retrying'::text])));



CREATE INDEX action_expiry ON outbox_private.action USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (state = ANY (ARRAY['held'::text, 'needs_approval'::text, 'retrying'::text])));



CREATE INDEX action_release ON outbox_private.action USING btree (release_at, ((- id))) WHERE ((finished_at IS NULL) OR (state = 'failed'::text));



CREATE INDEX action_run ON outbox_private.action USING btree (run, id) WHERE (run IS NOT NULL);



CREATE INDEX action_sent_by ON outbox_private.action USING btree (agent, id) WHERE (state = 'sent'::text);



CREATE INDEX action_sent_to ON outbox_private.action USING btree (destination, id) WHERE (state = 'sent'::text);



CREATE INDEX action_to_arm ON outbox_private.action USING btree (agent, id) WHERE ((unfilled IS NULL) AND (stage = 'new'::text) AND (state = ANY (ARRAY['held'::text, 'needs_approval'::text])));



CREATE INDEX action_to_fill ON outbox_private.action USING btree (agent, id) WHERE ((unfilled IS NOT NULL) AND (stage = 'new'::text) AND (state = ANY (ARRAY['held'::text, 'needs_approval'::text])));



CREATE INDEX action_unsent ON outbox_private.action USING btree (state, id) WHERE (state <> 'sent'::text);



CREATE INDEX attempt_presumed ON outbox_private.attempt USING btree (ticket) WHERE presumed;



CREATE INDEX event_action ON outbox_private.event USING btree (action_id, id) WHERE (action_id IS NOT NULL);



CREATE INDEX event_run ON outbox_private.event USING btree (run, type, id) WHERE ((run IS NOT NULL) AND (type = ANY (ARRAY['queued'::text, 'replaced'::text, 'skipped'::text, 'step_begun'::text, 'step_done'::text, 'step_failed'::text, 'step_skipped'::text])));



CREATE INDEX event_xid ON outbox_private.event USING btree (xid);



CREATE INDEX memo_expiry ON outbox_private.memo USING btree (expires_at) WHERE (expires_at IS NOT NULL);



CREATE INDEX recount_action ON outbox_private.recount USING btree (action_id);



CREATE INDEX recount_total ON outbox_private.recount USING btree (destination, currency);



CREATE INDEX revision_approved_copy ON outbox_private.revision USING btree (fingerprint, compared_at) WHERE approved_copy;



CREATE INDEX revision_likeness ON outbox_private.revision USING btree (fingerprint, echo, compared_at) WHERE (fingerprint IS NOT NULL);



CREATE INDEX spared_until ON outbox_private.spared USING btree (until);



CREATE INDEX spending_age ON outbox_private.spending USING btree (destination, currency, until);



CREATE INDEX step_expiry ON outbox_private.step USING btree (expires_at) WHERE (expires_at IS NOT NULL);



CREATE TRIGGER write_action INSTEAD OF INSERT OR DELETE OR UPDATE ON outbox.actions FOR EACH ROW EXECUTE FUNCTION outbox_private.write_action();



CREATE TRIGGER recount AFTER UPDATE OF state ON outbox_private.action FOR EACH ROW WHEN (old.spends) EXECUTE FUNCTION outbox_private.ask_for_recount();



GRANT USAGE ON SCHEMA outbox TO outbox_agent;
GRANT USAGE ON SCHEMA outbox TO outbox_reviewer;
GRANT USAGE ON SCHEMA outbox TO outbox_dispatcher;
GRANT USAGE ON SCHEMA outbox TO outbox_web;



GRANT USAGE ON SCHEMA outbox_private TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox.act_as(secret text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.act_as(secret text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.activity(since interval, buckets integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.activity(since interval, buckets integer) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.activity(since interval, buckets integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.approve(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.approve(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.approve(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.close_session(secret text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.close_session(secret text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.count(filter jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.count(filter jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.count(filter jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.count(filter jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.create_token(name text, role text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox.currency_exponents() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.currency_exponents() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.currency_exponents() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.currency_exponents() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.drill_actions(after text, period interval, as_they_stand boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_actions(after text, period interval, as_they_stand boolean) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.drill_destinations() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_destinations() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.drill_destinations() TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.drill_steps(after text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_steps(after text) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.drill_values(after text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_values(after text) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.extend_step(key text, token text, lease interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.extend_step(key text, token text, lease interval) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.extend_step(key text, token text, lease interval) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.extend_step(key text, token bigint, lease interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.extend_step(key text, token bigint, lease interval) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.extend_step(key text, token bigint, lease interval) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.fail_step(key text, token text, error text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.fail_step(key text, token text, error text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.fail_step(key text, token text, error text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.fail_step(key text, token bigint, error text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.fail_step(key text, token bigint, error text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.fail_step(key text, token bigint, error text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.inspect(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.list_tokens() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.metrics() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.metrics() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.metrics() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.open_session(token text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.open_session(token text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.recall(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.receipt(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.request_key(name text, request jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.reset_step(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.reset_step(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.reset_step(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.resolve(key text, verdict text, note text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.resolve(key text, verdict text, note text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.resolve(key text, verdict text, note text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.resume(destination text, agent text, pause text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.resume(destination text, agent text, pause text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.resume(destination text, agent text, pause text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.revoke_token(name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.status() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.status() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.status() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.status() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_acting() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.actor() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_sound(state text, stage text, armed boolean, template boolean, doubted boolean, witnessed boolean, finished boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_attempt(a outbox_private.action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_revision(a outbox_private.action, d outbox_private.destination, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.address_matches(address text, patterns jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.after_hours(hours jsonb, opens timestamp with time zone, wanted interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.aged_stretch(batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.agent_names() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.all_states() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.apply_retention(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approval_flags(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approve_template(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.arm(batch integer, heads jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.arm_possible_twins(queued bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.arm_these(picked bigint[], batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.as_html(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ask_for_recount() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.at_pointer(value jsonb, pointer text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bad_input(field text, problem text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.begin_change(verb text, key text, states text[], seen_revision integer, seen_etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.begin_pause_change(verb text, destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.blank(ids bigint[], why jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.block_template(a outbox_private.action, found_flags jsonb, detail text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.blocked_by(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bookmark(scan text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bound_keys(bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bound_text(name text, binding jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bounded_bytes(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.built_key(template text, payload jsonb, bind jsonb, OUT key text, OUT parts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cap_flag(d outbox_private.destination, money jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cap_late_commits(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_attachments(field text, attachments jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_binding(name text, binding jsonb, child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.correction_number(own_id bigint, own_revision integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.correction_number(own_id bigint, own_revision integer) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.correction_number(own_id bigint, own_revision integer) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.correction_number(own_id bigint, own_revision integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.twin_fate(a outbox_private.action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.twin_fate(a outbox_private.action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.twin_fate(a outbox_private.action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.twin_fate(a outbox_private.action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.etag(a outbox_private.action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.has_role(role text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.may_read() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_web;



GRANT SELECT,INSERT ON TABLE outbox.actions TO outbox_agent;
GRANT SELECT,DELETE,UPDATE ON TABLE outbox.actions TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.actions TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.check_columns(before outbox.actions, after outbox.actions, writable text[], advice text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_continuity(known_beat bigint, trust_failover boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.check_field(spec jsonb, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_field_rules(spec jsonb, value jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_headers(field text, headers jsonb, reserved jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_json_type(field text, value jsonb, type text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_key_parts(a outbox_private.action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_members(field text, value jsonb, names text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_message_ids(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_money(spec jsonb, payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_name(field text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_note(field text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_paging(page_size integer, cursor text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_parent(field text, parent_key text, child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_payload(d outbox_private.destination, payload jsonb, unfilled jsonb, OUT addresses jsonb, OUT bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_same_parts(a outbox_private.action, parts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_span(field text, span interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_template(payload jsonb, bytes integer, bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_time(field text, value timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_now() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_parents(after_keys text[], child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.clear_expired() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.clock_lead() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.close_attempt(a outbox_private.action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.commit_durably() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.commits_durably() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_in(s outbox_private.spending) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_in(counts jsonb, VARIADIC types text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_intake(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_pass(a outbox_private.action, d outbox_private.destination, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer, OUT depths jsonb, OUT stopped_at bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.counted_as(type text, detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.covers(patterns jsonb, local_parts text[], domain text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_code(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_exponent(spec jsonb, currency text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_in(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decoded(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_line(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_alive() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_connected() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_rests() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_status() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.distrust_lookup(target text, settings_digest text, denied_key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.distrust_lookup(target text, settings_digest text, denied_key text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.due(wants jsonb, busy bigint[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.due(wants jsonb, busy bigint[]) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.due_destinations() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.due_ids(target text, most integer, busy bigint[], moment timestamp with time zone, room integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.earliest_due(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.earliest_release(d outbox_private.destination, not_before timestamp with time zone, expires_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.elapsed(reading timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.end_step(s outbox_private.step, ended text, new_result jsonb, new_error text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.enqueue_again(asked outbox_private.action, new_payload jsonb, if_different text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.envelope_address(field text, address text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.epoch_us(moment timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.epoch_us(moment timestamp with time zone) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.equals(column_name text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_digests_about(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.event_json(e outbox_private.event) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.events_in(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.exchange(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.exchange(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.expire(batch integer, earliest timestamp with time zone, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.explain_doubt(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.failed_only_a_condition(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fill(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fill_templates() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filled(template jsonb, words jsonb, member text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_text(filter jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_time(filter jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find(filter jsonb, wanted integer, after text, OUT ids bigint[], OUT next text, OUT cut boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_destination(wanted text, even_if_removed boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_weakness(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.first_expiry(moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.first_use(wanted bigint, used_key text, length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.flag(code text, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.flags_when_sent(unfinished boolean, reason text, erased_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.folded_domain(domain text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.form_content(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fresh_flags(d outbox_private.destination, own_id bigint, own_revision integer, known jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.further_waits(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.gate_can_arm(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_control(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_correction(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_ended(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_fields(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_forgotten(calls jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_forgotten(calls jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.has_other_amounts(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_parents(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.vouched_now() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.vouched_now() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.vouched_now() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.vouched_now() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.vouched_now() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.history(a outbox_private.action, last integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.hurry() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.identify() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.identify() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.inert(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.insert_action(a outbox_private.action, new_payload jsonb, d outbox_private.destination, paused boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_active(c outbox_private.control, own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_base64(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_denied(address text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_duplicate_run(counts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_forgotten(call outbox_private.journal_entry) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_fresh_heartbeat(heartbeat_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_imminent(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_name(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_outweighed(a outbox_private.action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_replaceable(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_shown(guards jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_stale(a outbox_private.action, seen text, stopping boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_trusted(address text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_unfinished(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_unsettled(state text, doubt_since timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_waiting(state text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_waived(a outbox_private.action, flag jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.json_escaped(typed text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.json_in_string(string jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.judges_payloads(guards jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.keep_correction(a outbox_private.action, offered jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.keep_reply(sent_id bigint, whole_result jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.key_part(payload jsonb, path text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.last_flags(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lasting_flags(d outbox_private.destination, a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_pass(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_sent(destination text, receiver text, settling_ms bigint, settle_ms bigint, most_bytes integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.latest_sent(destination text, receiver text, settling_ms bigint, settle_ms bigint, most_bytes integer) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.leave_bookmark(scan text, place jsonb, swept_from timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.left_to_move() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.line_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lines_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_action(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_as_dispatcher(own_epoch bigint, own_beat bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_ended_twin(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_step(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_change(a outbox_private.action, event_type text, event_detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_routes(since timestamp with time zone, until timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_step(key text, run text, event_type text, detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_writers() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.login_has_role(role text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookalike_flag(d outbox_private.destination, twin_key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, own_id bigint, print uuid, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.mail_content(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_likeness(d outbox_private.destination, payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_member(name text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.may_have_effect(state text, doubt_since timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_repeat(a outbox_private.action, call_digest text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_repeat_locked(wanted bigint, call_digest text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mentions(expressions text, q text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text, OUT cut boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.merged_flags(flags jsonb, added jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.minor_units(value jsonb, spec jsonb, currency text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_flag(code text, money jsonb, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_flags(d outbox_private.destination, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_in(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_of(a outbox_private.action, spec jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_text(money jsonb, spec jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.most_counted() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_actions(ids bigint[], s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_batch(s outbox_private.clock_step, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_deadlines(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.move_deadlines(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.moved_release(a outbox_private.action, d outbox_private.destination, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ms_since(moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.names_in(json_text text, bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.needs_person(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.new_secret(prefix text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.next_to_arm(batch integer, heads jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.normal_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_news(raised bigint[], settled bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_troubles(own_epoch bigint, notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_restore(sign text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.on_time(expected int8range) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.on_time(expected int8range) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.only_if_flag(a outbox_private.action, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.open_to(agent text, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.outline(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.oversees(agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.own_step(verb text, key text, token text, ended text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.packed_base64(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parent_flags(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parse_addresses(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parse_mailboxes(field text, list text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pass_lifetime() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_flood(flooder text, reason text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_list() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_scope(destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pauses_on(destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_bytes(payload jsonb, object_only boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_flags(d outbox_private.destination, payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_limit() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.percent_encoded(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.placeholder(name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.postponed(a outbox_private.action, until timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.probe_time() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish(destinations jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish_retention(destinations jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish_unless_active(destinations jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.publish_unless_active(destinations jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.quarantine() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.quarantine() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.question_about(a outbox_private.action, most_bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_heads(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_own(target text, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.quoted(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rate_room(d outbox_private.destination, wanted integer, moment timestamp with time zone, OUT room integer, OUT next_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rate_warning(a outbox_private.action, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_batch(holes_are_final boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_clock() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.read_clock() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.read_log(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.readings_between(earliest timestamp with time zone, latest timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rebound(a outbox_private.action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.receipt_of(a outbox_private.action, lead text, outcome text, differs boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.receipt_with(a outbox_private.action, lead text, outcome text, differs boolean, warnings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recheck_likeness(d outbox_private.destination, own_id bigint, own_revision integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipient_flags(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipients_of(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint, key_shift_us bigint, since_us bigint, noticed_us bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint, key_shift_us bigint, since_us bigint, noticed_us bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_step(r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refingerprint(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_denied(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_denied_since(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_early_verdict(a outbox_private.action, saw_every_attempt boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_other_spellings(payload jsonb, path text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_weak_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rejudge(own_id bigint, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.release_set_since(a outbox_private.action, d outbox_private.destination, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reopen_doubt(a outbox_private.action, first integer, why text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.replace_action(asked outbox_private.action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.require_owner(verb text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_role(verb text, VARIADIC roles text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resolving_commands(key text, etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rest(resting boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.rest(resting boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.restore_call(call outbox_private.journal_entry) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resumed_heads(target text, busy bigint[], moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.retire(ids bigint[], bound_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_end(d outbox_private.destination, opens timestamp with time zone, length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.routes(states text[], destination text, agent text, run text, attention boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_events(wanted text, types text[], most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_story(wanted text, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.runs_with(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.same_content(own_id bigint, print uuid) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.search_among(candidates bigint[], q text, wanted integer, OUT ids bigint[], OUT stopped_at bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.searched_text(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.secret_hash(secret text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sends_the_same(target text, stored jsonb, addresses jsonb, offered jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sent_agents() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sent_destinations() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.settling_for(t outbox_private.attempt) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shares_content(own_id bigint, own_revision integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shell_word(word text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shift_of(reading timestamp with time zone, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_amount(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_correction(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_twin(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.small_letters(value text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.spend(a outbox_private.action, d outbox_private.destination, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.standing(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.state_under(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.status_count(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.steady(reading timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.steady_now() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.steady_until(since numeric, until numeric, zone text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_down(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.step_down(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.step_json(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_obstacle(s outbox_private.step, once boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.stopped_as_lookalike(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.store_fingerprint(d outbox_private.destination, a outbox_private.action, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.strands_actions(target text, removed boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.string_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.summary(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.summed(a jsonb, b jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.survey(own_epoch bigint, own_beat bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.survey(own_epoch bigint, own_beat bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.sweep_gap(cost interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.take_census(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.take_step(asked outbox_private.step, once boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.take_stock(own_epoch bigint, notify jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.take_stock(own_epoch bigint, notify jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.tally_minutes(ids int8multirange) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tally_of(ids int8multirange) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tally_runs(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tells_of_run(run text, type text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.templates_wait() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.time_rank(at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.troubles(notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.turn_back(a outbox_private.action, flag jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.twin_key(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.twin_warning(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unarmed_heads() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.uncount(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unguarded(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unknown_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unknown_secret() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unlisted_currency_flag(d outbox_private.destination, money jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unsent_parents(after_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.update_total(target text, code text, moment timestamp with time zone, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.utc(moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.wake_waiters(batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer, wanted integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.wanted_states(wanted jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.warnings(a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.warnings_under(a outbox_private.action, d outbox_private.destination, paused boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weak_key_advice(weakness text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weakness(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.whatever_twin(etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.where_to_look(kind text, reference text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.whereabouts() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.who_is_at_work() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.who_is_at_work() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.whole_ms(length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_a_minute_left(a outbox_private.action, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_restored_flag(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_results(template jsonb, bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.withhold(keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.withholding_time() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.within_limits(wanted bigint, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_bind_flags(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_trailing_zeros(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.write_action() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.write_back(calls jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.write_back(calls jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.wrong_state(verb text, a outbox_private.action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.zone_offset(moment numeric, zone text) FROM PUBLIC;



GRANT SELECT ON TABLE outbox.attempts TO outbox_agent;
GRANT SELECT ON TABLE outbox.attempts TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.attempts TO outbox_web;



GRANT SELECT ON TABLE outbox.destinations TO outbox_agent;
GRANT SELECT ON TABLE outbox.destinations TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.destinations TO outbox_web;
GRANT SELECT ON TABLE outbox.destinations TO outbox_dispatcher;



GRANT SELECT ON TABLE outbox.events TO outbox_agent;
GRANT SELECT ON TABLE outbox.events TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.events TO outbox_web;



GRANT SELECT ON TABLE outbox.revisions TO outbox_agent;
GRANT SELECT ON TABLE outbox.revisions TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.revisions TO outbox_web;



GRANT SELECT ON TABLE outbox.schema_version TO outbox_agent;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_dispatcher;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_web;



GRANT SELECT ON TABLE outbox.steps TO outbox_agent;
GRANT SELECT ON TABLE outbox.steps TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.steps TO outbox_web;


-- PostgreSQL database dump complete


