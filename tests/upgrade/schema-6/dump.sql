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



CREATE TYPE outbox_private.gate_request AS (
	id bigint,
	key text,
	revision integer,
	generation integer,
	attempts integer,
	ticket text,
	provider_key text,
	reference text,
	call_hash text,
	repeat_ms bigint,
	settling_ms bigint,
	receiver_hash text,
	lookup_hash text
);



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
	arrived boolean,
	unfinished boolean,
	result jsonb,
	whole_result jsonb,
	error text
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
	arrived boolean,
	unfinished boolean,
	result jsonb,
	whole_result jsonb,
	error text,
	next text,
	delay_ms bigint,
	doubt boolean,
	repeatable boolean,
	counts boolean,
	refused boolean,
	inconclusive_lookups integer,
	settled_by text,
	denied_key text,
	denied_by text
);



CREATE FUNCTION outbox.act_as(secret text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.act_via(NULL, secret);
  RETURN to_jsonb(outbox_private.bearer());
END $$;



CREATE FUNCTION outbox.activity(since interval DEFAULT '24:00:00'::interval, buckets integer DEFAULT 24) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  unread int8multirange := (SELECT p.unread FROM outbox_private.progress p);
  recent int8multirange := int8multirange(int8range((SELECT max(id) - 99999 FROM outbox_private.event), NULL));
  exact boolean := NOT EXISTS (SELECT FROM outbox_private.events_in(unread - recent, 1));
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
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
  IF hidden <> '{}' THEN
    exact := coalesce((SELECT e.at < start FROM outbox_private.event e WHERE e.id < lower(recent)
                       ORDER BY e.id DESC LIMIT 1), true);
  END IF;
  RETURN jsonb_build_object('step_seconds', extract(epoch FROM step)::bigint, 'exact', exact, 'buckets', (
    SELECT jsonb_agg(jsonb_build_object('at', outbox_private.utc(at), 'sent', coalesce(sent, 0),
             'skipped', coalesce(skipped, 0), 'cancelled', coalesce(cancelled, 0), 'failed', coalesce(failed, 0)) ORDER BY at)
    FROM generate_series(start, start + step * (buckets - 1), step) at
    LEFT JOIN (SELECT date_bin(step, minute, start) AS at, sum(sent) AS sent, sum(skipped) AS skipped,
                      sum(cancelled) AS cancelled, sum(failed) AS failed
               FROM (SELECT minute, sent, skipped, cancelled, failed
                     FROM (TABLE outbox_private.event_count
                           UNION ALL SELECT * FROM outbox_private.counts_by_minute(unread * recent)) c WHERE hidden = '{}'
                     UNION ALL SELECT * FROM outbox_private.visible_counts(recent, start, hidden) WHERE hidden <> '{}') t
               WHERE minute >= start GROUP BY 1) sums USING (at)));
END $$;



CREATE FUNCTION outbox.approve(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $_$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('approve', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
  codes jsonb := jsonb_path_query_array(a.flags, '$[*].code');
  needed integer := outbox_private.approvals_needed(d, a);
  is_template boolean := a.unfilled IS NOT NULL AND NOT outbox_private.failed_only_a_condition(a);
  given text[];
  detail jsonb;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF revision IS NULL AND etag IS NULL AND a.agent_revision > 1 THEN
    RAISE SQLSTATE 'OB004' USING
      MESSAGE = format('%s was replaced by its agent, and is at revision %s', outbox_private.quoted(a.key), a.revision),
      HINT = 'Look at it, and name the revision that you approve';
  ELSIF is_template AND a.flags @> '[{"code": "bind_failed"}]' THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Edit it to put the real values in, then approve it',
      MESSAGE = format('can''t approve %s: its placeholders could not be filled', outbox_private.quoted(a.key));
  END IF;

  given := outbox_private.add_approval(d, a, note);
  IF cardinality(given) < needed THEN
    RETURN outbox_private.receipt_of(a, format('Not released yet: it has %s of %s approvals (%s). The action',
                                               cardinality(given), needed, array_to_string(given, ', ')));
  END IF;
  detail := jsonb_build_object('revision', a.revision, 'note', note, 'by', CASE WHEN needed > 1 THEN given END);
  IF is_template THEN
    RETURN outbox_private.approve_template(a, detail);
  END IF;
  a.unfilled := NULL;
  PERFORM outbox_private.check_release(d, a);
  UPDATE outbox_private.revision r SET approved_copy = true
  WHERE codes ? 'lookalike' AND r.action_id = a.id AND r.revision = a.revision;
  IF a.doubt_since IS NULL THEN
    a.state := CASE a.state WHEN 'retrying' THEN 'retrying' ELSE 'held' END;
    a.approved_flags := outbox_private.merged_flags(outbox_private.merged_flags(coalesce(a.approved_flags, '[]'), a.flags),
                                                    outbox_private.approval_flags(d));
    a.flags := outbox_private.with_codes(a.flags, '{parent_not_sent}');
    a.armed_at := coalesce(a.armed_at, outbox_private.steady_now());
    a.reviewed := true;
  END IF;
  a.release_at := greatest(clock_timestamp(), a.not_before);
  a.held_until := NULL;
  PERFORM outbox_private.change_action('approve', a, detail || jsonb_build_object('flags', nullif(codes, '[]')));
  PERFORM outbox_private.notify_dispatcher();
  RETURN outbox_private.receipt_of(a, 'Approved: the action');
END $_$;



CREATE FUNCTION outbox.ask_read(destination text, tool text DEFAULT NULL::text, arguments json DEFAULT NULL::json) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  most_open CONSTANT integer := 32;
  d outbox_private.destination := outbox_private.tool_destination(destination);
  asker text := outbox_private.actor();
  request_id uuid;
BEGIN
  IF tool IS NOT NULL THEN
    PERFORM outbox_private.check_name('tool', tool);
    IF outbox_private.is_configured_write(d.shape -> 'tools', tool)
       OR EXISTS (SELECT FROM outbox_private.tool t WHERE t.destination = d.name AND t.name = ask_read.tool
                    AND NOT outbox_private.is_read(d.shape -> 'tools', t.name, t.annotations)) THEN
      RETURN outbox_private.write_outcome(d.name, tool);
    END IF;
  END IF;
  IF json_typeof(arguments) <> 'object' THEN
    PERFORM outbox_private.bad_input('arguments', 'must be an object');
  ELSIF octet_length(arguments::text) > 1024 * 1024 THEN
    RETURN outbox_private.unanswered(d.name, tool, 'the arguments of a read may have at most 1 MiB');
  ELSIF NOT outbox_private.dispatcher_alive() THEN
    RETURN outbox_private.unanswered(d.name, tool, 'no dispatcher is running; an operator has to start `outbox run`');
  ELSIF (SELECT count(*) FROM outbox_private.read_request r WHERE r.destination = d.name AND r.agent = asker) >= most_open THEN
    RETURN json_build_object('outcome', 'busy');
  END IF;

  INSERT INTO outbox_private.read_request (destination, agent, by_reviewer, tool, arguments, asked_at, expires_at)
  VALUES (d.name, asker, outbox_private.may_review_destination(d.name), ask_read.tool, coalesce(ask_read.arguments, '{}'),
          outbox_private.steady_now(), outbox_private.steady_now() + outbox_private.read_patience())
  RETURNING id INTO request_id;
  PERFORM pg_notify('outbox_reads', '');
  RETURN json_build_object('outcome', 'waiting', 'id', request_id);
END $$;



CREATE FUNCTION outbox.begin_bulk(verb text, actions jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $_$
DECLARE
  stopping boolean := outbox_private.only_stops(verb) OR verb IN ('replace', 'edit', 'send_back');
BEGIN
  PERFORM outbox_private.require_role('act on several actions', 'agent', 'reviewer');
  IF jsonb_typeof(actions) IS DISTINCT FROM 'array' OR actions @? 'strict $[*] ? (@.type() != "object")' THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of {"key", "revision", "etag"}');
  ELSIF jsonb_array_length(actions) > 10000 THEN
    PERFORM outbox_private.bad_input('actions', 'must be an array of at most 10,000');
  END IF;
  IF stopping AND (verb = 'cancel' OR outbox_private.has_role('reviewer')) THEN
    PERFORM outbox_private.withhold(verb, ARRAY(SELECT outbox_private.normal_key(item ->> 'key')
                                                FROM jsonb_array_elements(actions) item));
  END IF;
  RETURN (
    WITH chosen AS MATERIALIZED (
      SELECT c.item, c.place, a.key, a.release_at, a.state, outbox_private.twin_key(a.flags) AS twin,
             count(*) OVER (PARTITION BY outbox_private.twin_key(a.flags)) AS copies,
             CASE WHEN a.flags @? '$[*].twin' THEN c.item ->> 'etag' = outbox_private.etag(a) END AS is_fresh
      FROM jsonb_array_elements(actions) WITH ORDINALITY c (item, place)
      LEFT JOIN LATERAL outbox_private.read_key(outbox_private.normal_key(c.item ->> 'key')) a
        ON ((SELECT outbox_private.sees_all()) OR a.agent = (SELECT outbox_private.actor()) OR outbox_private.may_see(a)))
    SELECT coalesce(jsonb_agg(
             CASE WHEN verb = 'resolve' AND item ->> 'etag' IS NOT NULL
                  THEN item || jsonb_build_object('etag', outbox_private.as_selected(item ->> 'etag'))
                  WHEN is_fresh AND twin IN (SELECT key FROM chosen)
                  THEN item || jsonb_build_object('etag', outbox_private.without_twin_state(item ->> 'etag'))
                  WHEN is_fresh AND copies > 1
                  THEN item || jsonb_build_object('etag', outbox_private.without_copy_state(item ->> 'etag')) ELSE item END
             ORDER BY CASE WHEN stopping AND state IN ('held', 'retrying') THEN release_at END, place), '[]')
    FROM chosen);
END $_$;



CREATE FUNCTION outbox.begin_step(key text, run text DEFAULT NULL::text, lease interval DEFAULT NULL::interval, ttl interval DEFAULT NULL::interval, once boolean DEFAULT NULL::boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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



CREATE FUNCTION outbox.begin_tap(chat text, channel text, id text, user_id text, message text, etag text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  reviewer text := outbox_private.settings() -> 'chats' -> chat -> 'reviewers' ->> user_id;
  tapped outbox_private.card;
  content jsonb;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  IF reviewer IS NULL THEN
    RAISE insufficient_privilege USING MESSAGE = format('your id %s is not among the reviewers of [chat.%s]', user_id, chat);
  ELSIF outbox_private.names_without_token(jsonb_build_array(reviewer)) <> '[]' THEN
    RAISE invalid_authorization_specification USING MESSAGE = outbox_private.quoted(reviewer) || ' holds no reviewer''s token';
  END IF;
  PERFORM outbox_private.bad_input('etag', 'is missing') WHERE coalesce(etag, '') = '';
  INSERT INTO outbox_private.tap VALUES (chat, id, outbox_private.steady_now(), user_id, message, etag) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  DELETE FROM outbox_private.tap WHERE ctid = ANY (ARRAY(
    SELECT t.ctid FROM outbox_private.tap t WHERE t.at < outbox_private.steady_now() - interval '2 days' FOR UPDATE SKIP LOCKED));

  SELECT * INTO tapped FROM outbox_private.card c WHERE (c.chat, c.message) = (begin_tap.chat, begin_tap.message);
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'Outbox has no record of this card', HINT = 'Use a newer one, or the review page';
  END IF;
  content := outbox_private.present_content(tapped);
  PERFORM outbox_private.act_via(chat, user_id);
  RETURN content;
END $$;



CREATE FUNCTION outbox.cancel(key text, note text DEFAULT NULL::text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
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



CREATE FUNCTION outbox.cancel_read(id uuid) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
  DELETE FROM outbox_private.read_request r WHERE r.id = cancel_read.id AND r.agent = outbox_private.actor()
$$;



CREATE FUNCTION outbox.close_session(secret text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.commit_durably();
  DELETE FROM outbox_private.session s WHERE s.hash = outbox_private.secret_hash(secret);
END $$;



CREATE FUNCTION outbox.count(filter jsonb DEFAULT '{}'::jsonb) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
  SELECT jsonb_build_object('count', cardinality(ids), 'exact', next IS NULL)
  FROM outbox_private.find(filter, outbox_private.most_counted(), NULL)
$$;



CREATE FUNCTION outbox.create_token(name text, role text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  secret text := outbox_private.new_secret('obt_');
BEGIN
  name := outbox_private.normal_key(name);
  PERFORM outbox_private.require_owner('create a token'), outbox_private.check_name('name', name),
          outbox_private.commit_durably();
  IF role IS NULL OR role NOT IN ('agent', 'reviewer') THEN
    PERFORM outbox_private.bad_input('role', 'must be agent or reviewer');
  ELSIF name IN ('(link)', '(hook)') THEN
    PERFORM outbox_private.bad_input('name', outbox_private.quoted(name) || ' is a name that Outbox itself uses in the log');
  END IF;
  INSERT INTO outbox_private.token (hash, name, role) VALUES (outbox_private.secret_hash(secret), name, role)
  ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    PERFORM outbox_private.bad_input('name', outbox_private.quoted(name) || ' already has a token: revoke that first');
  END IF;
  PERFORM outbox_private.log_event(NULL, 'token_created', jsonb_build_object('name', name, 'role', role));
  RETURN secret;
END $$;



CREATE FUNCTION outbox.currency_exponents() RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    SET jit TO 'off'
    AS $$
  SELECT '{"BIF": 0, "CLP": 0, "DJF": 0, "GNF": 0, "ISK": 0, "JPY": 0, "KMF": 0, "KRW": 0, "PYG": 0, "RWF": 0,
           "UGX": 0, "UYI": 0, "VND": 0, "VUV": 0, "XAF": 0, "XOF": 0, "XPF": 0, "BHD": 3, "IQD": 3, "JOD": 3,
           "KWD": 3, "LYD": 3, "OMR": 3, "TND": 3, "CLF": 4, "UYW": 4}'::jsonb
$$;



CREATE FUNCTION outbox.drill_actions(after text, period interval, as_they_stand boolean) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (
    WITH candidate AS MATERIALIZED (
      SELECT a.id, a.key, a.destination, a.agent, a.run, a.created_at, a.after_keys, a.bind, a.state, a.finished_at,
             a.settled_by, a.erased_at, a.agent_revision, a.created_at >= now() - period AS in_period,
             a.key_parts, outbox_private.is_unfinished(a.state, a.flags) AS unfinished,
             CASE WHEN as_they_stand THEN a.result END AS result,
             -- One that will be sent needs its latest payload; a duplicate is compared with the agent's own.
             CASE WHEN NOT as_they_stand OR a.finished_at IS NULL THEN a.revision
                  WHEN a.created_at >= now() - period THEN a.agent_revision END AS revision
      FROM outbox_private.full_action a
      WHERE a.id > coalesce(after::bigint, 0) AND NOT a.is_notification AND (as_they_stand OR a.created_at >= now() - period)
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
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT coalesce(jsonb_agg((to_jsonb(d) - '{rules_version, down_until, down_as_asked, time_down}'::text[])
                                    || jsonb_build_object('sample', outbox_private.sample_result(d)) ORDER BY d.name), '[]')
          FROM outbox_private.destination d);
END $$;



CREATE FUNCTION outbox.drill_enqueues(after bigint) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN json_build_object('last', (SELECT coalesce(max(id), 0) FROM outbox_private.event), 'rows', ARRAY(
    SELECT json_build_object(
      'key', a.key, 'destination', a.destination, 'agent', e.actor, 'is_new', e.type = 'queued',
      'likeness', coalesce(r.subject_fingerprint::text, r.fingerprint::text, sha256(convert_to(r.payload::text, 'UTF8'))::text))
    FROM (SELECT * FROM outbox_private.event x WHERE x.id > after AND x.type IN ('queued', 'skipped') ORDER BY x.id LIMIT 10000) e,
         outbox_private.read_action(e.action_id) a, outbox_private.find_revision(a.id, a.agent_revision) r
    WHERE NOT a.is_notification ORDER BY e.id));
END $$;



CREATE FUNCTION outbox.drill_steps(after text) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT json_build_object('last', max(s.key), 'rows', json_agg(s)) FROM (
    SELECT *, sum(octet_length(concat(result, error))) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.step WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) s
    WHERE coalesce(s.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;



CREATE FUNCTION outbox.drill_values(after text) RETURNS json
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_drill_rights();
  RETURN (SELECT json_build_object('last', max(m.key), 'rows', json_agg(m)) FROM (
    SELECT *, sum(octet_length(value::text)) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
              AS bytes_before
    FROM (SELECT * FROM outbox_private.memo WHERE key > coalesce(after, '') ORDER BY key LIMIT 1000) next) m
    WHERE coalesce(m.bytes_before, 0) < 8000000 HAVING count(*) > 0);
END $$;



CREATE FUNCTION outbox.due_cards(chat text, channel text, most integer) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_object(
      'notice', jsonb_build_object('action_id', a.id, 'revision', a.revision, 'generation', a.generation,
                                   'is_template', a.unfilled IS NOT NULL, 'state', a.state, 'approved', a.approved_flags),
      'leaves_at', CASE WHEN a.state = 'held' THEN outbox_private.utc(a.release_at) END,
      'content', CASE WHEN NOT restricted AND count(*) FILTER (WHERE NOT restricted) OVER () <= most
                      THEN outbox_private.card_content(a) END)
    FROM outbox_private.untold_actions(chat) a, outbox_private.is_restricted(a.destination) restricted ORDER BY a.id));
END $$;



CREATE FUNCTION outbox.edit(key text, payload jsonb, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('edit', key, revision, etag);
  d outbox_private.destination := outbox_private.destination_of(a);
  was_lookalike boolean := a.flags @> '[{"code": "lookalike"}]';
  kept_flags jsonb;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  payload := outbox_private.decoded(payload);
  -- The edit answers a send-back, so no late replacement by the agent overwrites it.
  IF outbox_private.is_waiting(a.state) THEN
    a.flags := outbox_private.without_codes(a.flags, '{changes_requested}');
  END IF;
  a.cancelled_from := jsonb_set(a.cancelled_from, '{flags}',
                                outbox_private.without_codes(coalesce(a.cancelled_from -> 'flags', '[]'), '{changes_requested}'));
  IF a.bind IS NOT NULL THEN
    a := outbox_private.rebound(a, payload);
  END IF;
  PERFORM outbox_private.check_key_parts(a, payload);
  a := outbox_private.add_revision(a, outbox_private.checked_revision(d, a, payload, 'edit'));
  kept_flags := a.flags;
  a := outbox_private.rejudge(d, a);
  IF outbox_private.is_waiting(a.state) THEN
    a.release_at := outbox_private.with_a_minute_left(a, d);
    IF was_lookalike THEN  -- its twin may be a later one
      a.flags := a.flags || outbox_private.overtaken_flags(d, a);
    END IF;
    a.flags := a.flags || outbox_private.edited_flag(a);
  END IF;
  a.edited := true;
  a.reviewed := true;
  a.withheld_until := NULL;
  PERFORM outbox_private.change_action('edit', a, jsonb_build_object('revision', a.revision, 'note', note), kept_flags);
  RETURN outbox_private.receipt_of(a, 'Edited: the action');
END $$;



CREATE FUNCTION outbox.enqueue(key text DEFAULT NULL::text, destination text DEFAULT NULL::text, payload jsonb DEFAULT NULL::jsonb, not_before timestamp with time zone DEFAULT NULL::timestamp with time zone, expires_at timestamp with time zone DEFAULT NULL::timestamp with time zone, after_keys text[] DEFAULT NULL::text[], bind jsonb DEFAULT NULL::jsonb, run text DEFAULT NULL::text, reason text DEFAULT NULL::text, if_different text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  asked outbox_private.full_action := outbox_private.new_action();
  seen record;
  d outbox_private.destination;
  template text;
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
    asked.bind := outbox_private.bind_as_meant(bind);
  END IF;

  SELECT (SELECT x FROM outbox_private.destination x WHERE x.name = enqueue.destination COLLATE "default") AS destination,
         EXISTS (SELECT FROM outbox_private.pauses_on(asked.destination, asked.agent)) AS paused,
         CASE WHEN NOT outbox_private.is_serializable()
              THEN EXISTS (SELECT FROM outbox_private.action known WHERE known.key = asked.key) END AS known_key INTO seen;
  d := seen.destination;
  IF d.guards ? 'key_template' OR d.shape ? 'tools' THEN
    template := outbox_private.key_template(d, payload);
    IF template IS NOT NULL THEN
      SELECT b.key, b.parts || outbox_private.tool_part(d, payload),
             CASE WHEN NOT outbox_private.is_serializable()
                  THEN EXISTS (SELECT FROM outbox_private.action known WHERE known.key = b.key) END
      INTO asked.key, asked.key_parts, seen.known_key FROM outbox_private.built_key(template, payload, asked.bind) b;
    END IF;
  END IF;

  IF d.name IS NULL OR NOT outbox_private.is_name(asked.key) THEN
    PERFORM outbox_private.bad_input('key', 'is missing') WHERE asked.key IS NULL;
    PERFORM outbox_private.check_name('key', asked.key), outbox_private.check_name('destination', destination);
  END IF;
  IF num_nonnulls(run, reason, if_different) > 0 THEN
    asked.run := nullif(run, '');
    asked.reason := nullif(reason, '');
    PERFORM CASE WHEN asked.run IS NOT NULL THEN outbox_private.check_name('run', run) END,
            outbox_private.check_note('reason', reason);
    IF if_different NOT IN ('ignore', 'error', 'replace', '') THEN
      PERFORM outbox_private.bad_input('if_different', 'must be ignore, error or replace');
    END IF;
  END IF;
  IF NOT outbox_private.commits_durably() THEN
    PERFORM outbox_private.commit_durably();
  END IF;

  IF seen.known_key IS NULL THEN
    seen.known_key := CASE WHEN outbox_private.is_refused(asked, payload, d)
                           THEN outbox_private.action_id(asked.key) IS NOT NULL ELSE false END;
  END IF;
  IF NOT seen.known_key THEN
    receipt := outbox_private.enqueue_new(asked, payload, d, seen.paused);
  END IF;
  IF receipt IS NULL THEN
    RETURN outbox_private.enqueue_again(asked, payload, if_different);
  END IF;
  RETURN receipt;
END $$;



CREATE FUNCTION outbox.erase(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.begin_verb('erase', key, revision, etag);
BEGIN
  PERFORM outbox_private.erase_content(ARRAY[a.id], '{}');
  RETURN outbox_private.receipt_of(outbox_private.read_action(a.id), 'Erased: the action')
         || jsonb_build_object('warnings', outbox_private.erase_notifications_about(a));
END $$;



CREATE FUNCTION outbox.event_types() RETURNS text[]
    LANGUAGE sql IMMUTABLE
    SET jit TO 'off'
    AS $$
  SELECT '{queued, skipped, replaced, correction_refused, filled, flagged, notified, edited, held, sent_back, approval_given,
           approved, cancelled, requeued, sent, unfinished, retrying, failed, in_doubt, resolved, expired, erased, restored,
           hook_refused, bounced,
           paused, resumed, clock_stepped, destination_down, destination_up, lookup_wrong, lookup_trusted, published,
           unpublished, took_over, token_created, token_revoked, suppressed, unsuppressed, mailbox_down, mailbox_up,
           head_adopted, head_lost, head_accepted,
           step_begun, step_done, step_failed, step_skipped, step_reset}'::text[]
$$;



CREATE FUNCTION outbox.extend_step(key text, token text, lease interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    SET jit TO 'off'
    RETURN outbox.extend_step(key, (token)::text, lease);



CREATE FUNCTION outbox.fail_step(key text, token text, error text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.check_note('error', error);
  RETURN outbox_private.end_step(outbox_private.own_step('fail', key, token, 'failed'), 'failed', NULL, nullif(error, ''));
END $$;



CREATE FUNCTION outbox.fail_step(key text, token bigint, error text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE sql
    SET jit TO 'off'
    RETURN outbox.fail_step(key, (token)::text, error);



CREATE FUNCTION outbox.fetch_read(id uuid) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  r outbox_private.read_request;
  outcome json;
BEGIN
  SELECT * INTO r FROM outbox_private.read_request x WHERE x.id = fetch_read.id AND x.agent = outbox_private.actor();
  IF NOT FOUND THEN
    RETURN json_build_object('outcome', 'failed', 'error', 'the request has expired, or was lost in a restart of the database');
  END IF;
  IF r.outcome = 'waiting' THEN
    r.error := outbox_private.why_abandoned(r);
    IF r.error IS NULL THEN
      RETURN json_build_object('outcome', 'waiting', 'id', r.id);
    END IF;
  END IF;
  outcome := CASE r.outcome WHEN 'answered' THEN json_build_object('outcome', 'answered', 'result', r.result)
                            WHEN 'write' THEN outbox_private.write_outcome(r.destination, r.tool)
                            ELSE outbox_private.unanswered(r.destination, r.tool, r.error) END;
  PERFORM outbox.cancel_read(r.id);
  RETURN outcome;
END $$;



CREATE FUNCTION outbox.find_prompt(chat text, channel text, prompt text, user_id text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  RETURN (SELECT jsonb_build_object('message', t.message, 'etag', t.etag) FROM outbox_private.tap t
          WHERE (t.chat, t.prompt, t.user_id) = (find_prompt.chat, find_prompt.prompt, find_prompt.user_id) LIMIT 1);
END $$;



CREATE FUNCTION outbox.finish_step(key text, token text, result jsonb DEFAULT NULL::jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.bounded_bytes('result', result);
  RETURN outbox_private.end_step(outbox_private.own_step('finish', key, token, 'done'), 'done', result, NULL);
END $$;



CREATE FUNCTION outbox.finish_step(key text, token bigint, result jsonb DEFAULT NULL::jsonb) RETURNS jsonb
    LANGUAGE sql
    SET jit TO 'off'
    RETURN outbox.finish_step(key, (token)::text, result);



CREATE FUNCTION outbox.hold(key text, until timestamp with time zone DEFAULT NULL::timestamp with time zone, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text, editing boolean DEFAULT false, duration interval DEFAULT NULL::interval, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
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



CREATE FUNCTION outbox.inspect(key text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_role('inspect an action', 'agent', 'reviewer');
  a := outbox_private.read_key(outbox_private.normal_key(key));
  IF outbox_private.may_see(a) IS NOT TRUE OR a.id IS NULL THEN
    PERFORM outbox_private.unknown_key(key);
  END IF;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'action', outbox_private.outline(a) || jsonb_build_object(
      'result', a.result, 'bounces', outbox_private.bounces_of(a.id), 'listed_tool', outbox_private.listed_tool(a), 'payload', (
      SELECT r.payload FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision), 'calendar', (
      SELECT outbox_private.shown_calendar(r.payload, r.addresses) FROM outbox_private.find_revision(a.id, a.revision) r)),
    'kind', (outbox_private.destination_of(a)).kind,
    'format', outbox_private.payload_format(outbox_private.destination_of(a)),
    'doubt', outbox_private.explain_doubt(a),
    'correction', outbox_private.shown_correction(a),
    'twin', (
      SELECT outbox_private.outline(t) || jsonb_build_object(
               'payload', r.payload, 'calendar', outbox_private.shown_calendar(r.payload, r.addresses))
      FROM outbox_private.shown_twin(a) t JOIN outbox_private.revision r ON r.action_id = t.id AND r.revision = t.revision
      WHERE outbox_private.may_see(t)),
    'lookalikes', outbox_private.related_json(outbox_private.later_copies(a)),
    'children', outbox_private.related_json(outbox_private.waiting_children(a)),
    'editors', outbox_private.other_editors(a),
    'outside_recipients', (
      SELECT coalesce(jsonb_agg(m), '[]')
      FROM outbox_private.revision r, outbox_private.outside_recipients(outbox_private.destination_of(a), r.addresses) m
      WHERE r.action_id = a.id AND r.revision = a.revision AND a.unfilled IS NULL AND NOT a.is_notification),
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



CREATE FUNCTION outbox.lease_chat(chat text, channel text, holder text, account text, problem text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  before outbox_private.chat;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  INSERT INTO outbox_private.chat VALUES (chat, channel, account, NULL, now()) ON CONFLICT DO NOTHING;
  SELECT * INTO before FROM outbox_private.chat c WHERE c.name = chat FOR UPDATE;
  IF outbox_private.has_holder(before) AND before.holder <> holder THEN
    RETURN false;
  ELSIF before.channel <> channel OR before.account <> account THEN
    DELETE FROM outbox_private.chat_notice n WHERE n.chat = before.name;
    DELETE FROM outbox_private.card c WHERE c.chat = before.name;
    DELETE FROM outbox_private.tap t WHERE t.chat = before.name;
  END IF;
  UPDATE outbox_private.chat c
  SET channel = lease_chat.channel, account = coalesce(lease_chat.account, c.account), holder = lease_chat.holder,
      heartbeat_at = clock_timestamp(), problem = left(lease_chat.problem, 500)
  WHERE c.name = chat;
  RETURN true;
END $$;



CREATE FUNCTION outbox.link_decide(secret text, place integer, verb text, etag text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.linked_action(secret, place);
BEGIN
  IF (verb = ANY (outbox_private.link_verbs())) IS NOT TRUE THEN
    RAISE insufficient_privilege USING MESSAGE = 'a link may only ' || array_to_string(outbox_private.link_verbs(), ', ');
  END IF;
  PERFORM outbox_private.bad_input('etag', 'is missing') WHERE coalesce(etag, '') = '';
  -- This refuses an old view, or a state that the verb doesn't allow, in the verb's own words.
  a := outbox_private.begin_verb(verb, a.key, NULL, etag);
  IF NOT outbox_private.offered_verbs(a) ? verb AND (verb, a.state) <> ('cancel', 'cancelled') THEN
    RAISE SQLSTATE 'OB003' USING HINT = 'Sign in to the review page',
      MESSAGE = format('a link can''t %s %s, which %s', replace(verb, '_', ' '), outbox_private.quoted(a.key),
                       outbox_private.describe_state(a));
  END IF;
  note := nullif(note, '');
  RETURN CASE verb WHEN 'cancel' THEN outbox.cancel(a.key, note, etag => etag)
                   WHEN 'hold' THEN outbox.hold(a.key, etag => etag, note => note)
                   WHEN 'send_back' THEN outbox.send_back(a.key, note, etag)
                   WHEN 'approve' THEN outbox.approve(a.key, etag => etag, note => note) END;
END $$;



CREATE FUNCTION outbox.link_list(secret text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  most CONSTANT integer := 100;
  covered outbox_private.mention[] := ARRAY(SELECT m FROM outbox_private.use_link(secret) m);
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'expires_at', outbox_private.utc((outbox_private.find_link(secret)).expires_at + outbox_private.clock_lead()),
    'more', greatest(cardinality(covered) - most, 0),
    'actions', to_jsonb(ARRAY(
      SELECT outbox_private.outline(shown.a) || jsonb_build_object('place', shown.place)
      FROM (SELECT a, m.place FROM unnest(covered) m, outbox_private.read_action(m.action_id) a
            ORDER BY a.state <> 'held', NOT outbox_private.is_waiting(a.state), m.place LIMIT most) shown)));
END $$;



CREATE FUNCTION outbox.link_show(secret text, place integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.linked_action(secret, place);
  r outbox_private.revision := outbox_private.latest_revision(a);
  -- A small mail keeps its files, so that its inline pictures and attached mails can be shown.
  payload jsonb := CASE WHEN r.addresses IS NOT NULL AND r.bytes <= 256 * 1024 THEN r.payload
                        ELSE outbox_private.without_files(outbox_private.destination_of(a), r) END;
  is_too_large boolean := octet_length(payload::text) > 256 * 1024;  -- mail scanners open links unasked
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'kind', (outbox_private.destination_of(a)).kind,
    'format', outbox_private.payload_format(outbox_private.destination_of(a)),
    'action', outbox_private.outline(a) || jsonb_build_object(
      'payload', CASE WHEN NOT is_too_large THEN payload END, 'listed_tool', outbox_private.listed_tool(a),
      'calendar', CASE WHEN NOT is_too_large THEN outbox_private.shown_calendar(payload, r.addresses) END),
    'is_too_large', is_too_large, 'is_template', a.unfilled IS NOT NULL,
    'verbs', outbox_private.offered_verbs(a));
END $$;



CREATE FUNCTION outbox.list(filter jsonb DEFAULT '{}'::jsonb, page_size integer DEFAULT 50, cursor text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  page record;
BEGIN
  PERFORM outbox_private.check_paging(page_size, list.cursor);
  page := outbox_private.find(filter, coalesce(page_size, 50), list.cursor);
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'actions', (SELECT coalesce(jsonb_agg(outbox_private.outline(a) ORDER BY p.place), '[]')
                FROM unnest(page.ids) WITH ORDINALITY p (id, place), outbox_private.read_action(p.id) a),
    'searched_to', (SELECT outbox_private.utc(CASE filter ->> 'order' WHEN 'release' THEN a.release_at
                                                WHEN 'finished' THEN a.finished_at ELSE a.created_at END)
                    FROM outbox_private.full_action a WHERE page.cut AND a.id = split_part(page.next, ':', 2)::bigint));
END $$;



CREATE FUNCTION outbox.list_tokens() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  visible text := outbox_private.event_condition();
  wanted_key text := outbox_private.normal_key(outbox_private.filter_text(filter, 'key'));
  wanted_id bigint := outbox_private.action_id(wanted_key);  -- a step's key has none
  q text := outbox_private.search_text(filter);
  since timestamptz := outbox_private.filter_time(filter, 'since');
  until timestamptz := outbox_private.filter_time(filter, 'until');
  types text[] := outbox_private.lines_of('filter.type', coalesce(nullif(filter -> 'type', 'null'), '[]'));
  test text;
  stretch integer := CASE WHEN filter ->> 'words' IS NOT NULL THEN 5000
                          WHEN q IS NULL AND visible IS NULL THEN 100000 ELSE 15000 END;
  walked integer;
  page record;
  stopped_at bigint;
BEGIN
  PERFORM outbox_private.require_role('read the log', 'agent', 'reviewer'),
          outbox_private.check_members('filter', filter,
                                       '{key, type, actor, run, q, words, since, until, run_contains, actor_contains}'),
          outbox_private.check_paging(page_size, log.cursor);
  page_size := coalesce(page_size, 50);
  walked := CASE WHEN q IS NULL THEN page_size ELSE stretch END;
  test := concat_ws(' AND ', 'true', outbox_private.equals('actor', outbox_private.filter_text(filter, 'actor')),
    outbox_private.equals('key', CASE WHEN wanted_id IS NULL THEN wanted_key END),
    outbox_private.equals('run', outbox_private.filter_text(filter, 'run')),
    'a.type = ANY (' || quote_literal(nullif(types, '{}')) || ')',
    'a.at >= ' || quote_literal(since), 'a.at < ' || quote_literal(until),
    outbox_private.contains('run', outbox_private.filter_text(filter, 'run_contains')),
    outbox_private.contains('actor', outbox_private.filter_text(filter, 'actor_contains')), visible);
  page := outbox_private.merge_walks(ARRAY(
    SELECT outbox_private.walk(
      concat('outbox_private.event a WHERE ', condition, ' AND a.id < ' || split_part(log.cursor, ':', 2)),
      ordering, '0::bigint', test, stretch, walked)
    FROM (SELECT r, 'a.id DESC' FROM outbox_private.log_routes(since, until) r WHERE wanted_id IS NULL
          UNION ALL
          SELECT format('a.action_id = ANY (%L)', ARRAY[wanted_id]), 'a.action_id DESC, a.id DESC'
          WHERE wanted_id IS NOT NULL) route (condition, ordering)), walked);
  IF q IS NOT NULL THEN
    SELECT * INTO page.ids, stopped_at FROM outbox_private.search_among('events', page.ids, filter, page_size);
    page.next := coalesce('0:' || stopped_at, page.next);
    page.cut := page.next IS NOT NULL AND cardinality(page.ids) < page_size;
  END IF;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()), 'next', page.next,
    'events', (SELECT coalesce(jsonb_agg(outbox_private.event_json(e) || jsonb_build_object('summary',
                        CASE WHEN e.action_id IS NULL THEN NULL
                             WHEN visible IS NULL OR outbox_private.may_see(outbox_private.read_action(e.action_id))
                             THEN outbox_private.latest_summary(e.action_id) END) ORDER BY e.id DESC), '[]')
               FROM outbox_private.event e WHERE e.id = ANY (page.ids)),
    'searched_to', (SELECT outbox_private.utc(e.at) FROM outbox_private.event e
                    WHERE page.cut AND e.id = split_part(page.next, ':', 2)::bigint));
END $$;



CREATE FUNCTION outbox.mail_destinations() RETURNS text[]
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  agent text := outbox_private.require_role('submit a mail', 'agent');
BEGIN
  RETURN ARRAY(SELECT d.name FROM outbox_private.destination d
               WHERE NOT d.removed AND outbox_private.payload_format(d) = 'mail' AND outbox_private.admits(d.guards, agent)
               ORDER BY d.name);
END $$;



CREATE FUNCTION outbox.metrics() RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  tail int8multirange := p.unread * int8multirange(
    int8range(NULL, (SELECT max(lower(s)) + 10000 FROM unnest(p.unread) s)));
BEGIN
  RETURN jsonb_build_object(
    'totals', outbox_private.add_counts(p.totals, (
      SELECT jsonb_object_agg(kind, n) FROM (SELECT outbox_private.counted_as(type, detail), count(*)
                                             FROM outbox_private.events_in(tail, NULL) GROUP BY 1) k (kind, n))),
    -- Exact while a state is small. Otherwise the dispatcher's count, unless that is plainly behind.
    'depths', (SELECT jsonb_object_agg(c.state, (
                 SELECT coalesce(jsonb_object_agg(d.name, greatest(0, (seen.depths ->> d.name)::bigint,
                          CASE WHEN seen.stopped_at IS NOT NULL THEN (c.depths ->> d.name)::bigint END)), '{}')
                 FROM outbox_private.destination d))
               FROM outbox_private.queue_depth c, outbox_private.count_state(c.state, 0, (
                 SELECT CASE WHEN sum(value::bigint) >= 1000 THEN 100 ELSE 1000 END FROM jsonb_each_text(c.depths))) seen),
    'destinations', (SELECT coalesce(jsonb_object_agg(d.name, jsonb_build_object(
                       'overdue', greatest(0, round(extract(epoch FROM now() - due.release_at), 3)),
                       'awaiting_notice', outbox_private.count_untold(d.name),
                       'down', (d.down_since IS NOT NULL)::integer,
                       'down_until', round(extract(epoch FROM outbox_private.next_trial(d.down_until)), 3),
                       'down_as_asked', d.down_as_asked::integer,
                       'mailbox_down', (outbox_private.mailbox_problem(d.name, false) IS NOT NULL)::integer,
                       'lookup_wrong', (outbox_private.lookup_wrong(d.name) IS NOT NULL)::integer,
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, NULL))::integer)), '{}')
                     FROM outbox_private.destination d
                     LEFT JOIN outbox_private.earliest_due() due ON due.destination = d.name COLLATE "default"),
    'pauses', (SELECT count(*) FROM outbox_private.pause),
    'alive', outbox_private.dispatcher_alive()::integer,
    'heartbeat', (SELECT coalesce(round(extract(epoch FROM heartbeat_at), 3), 0) FROM outbox_private.control),
    'chain_broken', (outbox_private.chain_problem() IS NOT NULL)::integer,
    'chain_lag', outbox_private.chain_lag(),
    'digest_failing', EXISTS (SELECT FROM outbox_private.failing_digest())::integer,
    'notice_failing', (outbox_private.notice_problem(with_detail => false) IS NOT NULL)::integer);
END $$;



CREATE FUNCTION outbox.names(of text, q text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  most CONSTANT integer := 20;
  caller text := outbox_private.require_role('read the names of runs and actors', 'reviewer');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  part CONSTANT text := lower(coalesce(outbox_private.filter_text(jsonb_build_object('q', q), 'q'), ''));
  found_names text[];
BEGIN
  IF names.of = 'run' THEN
    found_names := ARRAY(SELECT r.name FROM unnest((outbox_private.find_runs(q, NULL, 1, NULL)).runs) r WHERE q IS NOT NULL)
             || ARRAY(SELECT r.name FROM unnest((outbox_private.find_runs(NULL, nullif(q, ''), most, NULL)).runs) r
                      WHERE r.name IS DISTINCT FROM q);
  ELSIF names.of = 'actor' THEN
    found_names := ARRAY(
      SELECT name FROM (
        SELECT e.actor FROM (SELECT *, row_number() OVER (PARTITION BY actor ORDER BY id DESC) AS place
                             FROM (SELECT * FROM outbox_private.event ORDER BY id DESC LIMIT 15000) latest) e
        WHERE CASE WHEN place > 100 THEN false
                   ELSE hidden = '{}' OR NOT outbox_private.is_hidden_event(e.action_id, e.type, e.detail, caller, hidden) END
        UNION SELECT jsonb_array_elements_text(outbox_private.agent_names())) n (name)
      WHERE strpos(lower(name), part) > 0 ORDER BY name IS DISTINCT FROM q, name LIMIT most);
  ELSE
    PERFORM outbox_private.bad_input('of', 'must be run or actor');
  END IF;
  RETURN jsonb_build_object('names', found_names[:most]);
END $$;



CREATE FUNCTION outbox.open_session(token text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    PERFORM outbox_private.log_event(NULL, 'paused',
      jsonb_build_object('destination', destination, 'agent', agent, 'reason', reason));
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'pause', known.id, 'message', concat(
    'Paused ', outbox_private.pause_scope(destination, agent), '. Calls that are already leaving will finish.',
    CASE WHEN agent IS NOT NULL AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname::text = agent COLLATE "C")
              AND NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.name = agent)
         THEN ' No login or token has that name: check its spelling.' END));
END $$;



CREATE FUNCTION outbox.poll(key text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.receipt_action(key);
  receipt jsonb;
BEGIN
  IF a.id IS NULL THEN
    PERFORM outbox_private.unknown_key(key);
  END IF;
  receipt := outbox_private.receipt_of(a, 'This action');
  a.flags := receipt -> 'flags';
  RETURN receipt || jsonb_build_object('news', outbox_private.has_news(a));
END $$;



CREATE FUNCTION outbox.poll_call(key text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  receipt jsonb := outbox.poll(key);
  a outbox_private.full_action := outbox_private.receipt_action(key);
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  receipt := receipt || jsonb_build_object(
    'erased', a.erased_at IS NOT NULL, 'hidden', NOT outbox_private.may_see(a), 'sent_back', NULL,
    'window_ms', CASE WHEN outbox_private.content_stem(a.key) IS NOT NULL
                      THEN (extract(epoch FROM outbox_private.content_window(d)) * 1000)::bigint END,
    'due_in_ms', CASE WHEN a.state IN ('held', 'retrying') AND NOT d.removed
                           AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent))
                      THEN greatest(0, ceil(extract(epoch FROM a.release_at - clock_timestamp()) * 1000))::bigint END);
  IF NOT outbox_private.may_see(a) OR NOT d.shape @> '{"format": "tool"}' THEN
    RETURN receipt;
  END IF;
  RETURN receipt || jsonb_build_object(
    'result', outbox_private.tool_result(a),
    'sent_back', CASE WHEN outbox_private.is_sent_back(a.state, a.flags) THEN outbox_private.latest_decision(a, 'sent_back') END);
END $$;



CREATE FUNCTION outbox.poll_many(waits jsonb) RETURNS SETOF bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  caller record;
BEGIN
  FOR caller IN SELECT w.secret, array_agg(w.id) AS ids, array_agg(w.key) AS keys
                FROM jsonb_to_recordset(waits) w (id bigint, secret text, key text) GROUP BY w.secret
  LOOP
    BEGIN
      PERFORM outbox.act_as(caller.secret);
      RETURN QUERY SELECT w.id FROM unnest(caller.ids, caller.keys) w (id, key)
                   WHERE (SELECT CASE WHEN outbox_private.has_news(a) THEN (outbox.poll(a.key) -> 'news')::boolean END
                          FROM outbox_private.full_action a WHERE a.key = w.key);
    EXCEPTION WHEN invalid_authorization_specification OR SQLSTATE 'OB002' THEN
      RETURN QUERY SELECT unnest(caller.ids);
    END;
  END LOOP;
END $$;



CREATE FUNCTION outbox.recall(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  wanted text := outbox_private.checked_key(key);
BEGIN
  PERFORM outbox_private.require_role('recall', 'agent', 'reviewer');
  RETURN (SELECT m.value FROM outbox_private.memo m
          WHERE m.key = wanted COLLATE "C" AND NOT outbox_private.has_passed(m.expires_at));
END $$;



CREATE FUNCTION outbox.receipt(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (SELECT outbox_private.receipt_of(a, 'This action')
          FROM outbox_private.receipt_action(receipt.key) a WHERE a.id IS NOT NULL);
END $$;



CREATE FUNCTION outbox.record_bounce(report jsonb, destination text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '10s'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $_$
DECLARE
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  answer jsonb;
BEGIN
  -- A restore without grants lets everyone execute every function.
  IF NOT (SELECT bool_or(outbox_private.login_has_role(r)) FROM unnest('{bounces, dispatcher, reviewer}'::text[]) r) THEN
    RAISE insufficient_privilege USING MESSAGE = 'recording a bounce needs the role outbox_bounces';
  END IF;
  PERFORM outbox_private.check_report(report), outbox_private.commit_durably();
  PERFORM outbox_private.find_destination(destination, even_if_removed => true) WHERE destination IS NOT NULL;
  answer := outbox_private.take_report(report, ARRAY(
    SELECT d.name FROM outbox_private.destination d WHERE d.name = coalesce(destination, d.name) AND d.name <> ALL (hidden)));
  RETURN answer || jsonb_build_object('message', format(CASE answer ->> 'outcome'
    WHEN 'recorded' THEN 'Recorded the report about %s.'
    WHEN 'duplicate' THEN 'This report about %s was known already.'
    WHEN 'no_failure' THEN 'This report about %s tells of no failure and no complaint.'
    WHEN 'other_recipient' THEN 'This report about %s names none of its recipients, so it does not count.'
    ELSE 'This report quotes no id of a mail that has left%2$s, so it does not count.' END,
    answer -> 'key', ' through ' || destination));
END $_$;



CREATE FUNCTION outbox.record_card(chat text, channel text, message text, notices jsonb, shown text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  n outbox_private.chat_notice;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  FOR n IN SELECT * FROM jsonb_populate_recordset(NULL::outbox_private.chat_notice, notices) LOOP
    n.chat := chat;
    n.message := message;
    INSERT INTO outbox_private.chat_notice VALUES (n.*) ON CONFLICT ON CONSTRAINT chat_notice_pkey DO UPDATE
    SET (message, revision, generation, is_template, state, approved)
      = (n.message, n.revision, n.generation, n.is_template, n.state, n.approved);
    PERFORM outbox_private.note_notice(n.action_id, n.revision, n.generation, chat) WHERE NOT n.is_template;
  END LOOP;
  IF shown IS NOT NULL THEN
    INSERT INTO outbox_private.card VALUES (chat, message, n.action_id, shown) ON CONFLICT DO NOTHING;
    INSERT INTO outbox_private.watched_card VALUES (chat, message);
  END IF;
END $$;



CREATE FUNCTION outbox.record_card_edit(chat text, channel text, message text, shown text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  IF shown IS NULL THEN
    DELETE FROM outbox_private.card c WHERE (c.chat, c.message) = (record_card_edit.chat, record_card_edit.message);
  ELSE
    UPDATE outbox_private.card c SET shown = record_card_edit.shown
    WHERE (c.chat, c.message) = (record_card_edit.chat, record_card_edit.message);
  END IF;
END $$;



CREATE FUNCTION outbox.record_prompt(chat text, channel text, tap text, prompt text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  UPDATE outbox_private.tap t SET prompt = record_prompt.prompt WHERE (t.chat, t.id) = (record_prompt.chat, record_prompt.tap);
END $$;



CREATE FUNCTION outbox.release_chat(chat text, channel text, holder text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  UPDATE outbox_private.chat c SET holder = NULL WHERE c.name = chat AND c.holder = release_chat.holder;
END $$;



CREATE FUNCTION outbox.remember(key text, value jsonb, ttl interval DEFAULT NULL::interval) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '10s'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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



CREATE FUNCTION outbox.requeue(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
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



CREATE FUNCTION outbox.reset_step(key text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  reviewer text := outbox_private.require_role('resolve', 'reviewer');
  a outbox_private.full_action;
  unfinished boolean;
BEGIN
  PERFORM outbox_private.check_note('note', note);
  IF verdict IS NULL OR verdict NOT IN ('sent', 'not_sent') THEN
    PERFORM outbox_private.bad_input('verdict', 'must be sent or not_sent');
  END IF;
  a := outbox_private.begin_verb('resolve', key, revision, etag);
  unfinished := outbox_private.is_unfinished(a.state, a.flags);
  IF verdict = 'not_sent' AND unfinished THEN
    DELETE FROM outbox_private.reply WHERE action_id = a.id;
  ELSIF verdict = 'not_sent' THEN
    PERFORM outbox_private.refuse_early_verdict(a, saw_every_attempt => outbox_private.was_looked_at(etag));
  END IF;
  a.state := CASE verdict WHEN 'sent' THEN 'sent' ELSE 'failed' END;
  a.settled_by := CASE verdict WHEN 'sent' THEN 'person' END;
  a.error := CASE WHEN verdict = 'sent' THEN NULL WHEN unfinished THEN reviewer || ' voided it at the provider'
                  WHEN outbox_private.is_known_to_have_arrived(a) THEN reviewer || ' found that it had no effect'
                  ELSE reviewer || ' found that it did not arrive' END;
  a.result := CASE WHEN verdict = 'not_sent' OR unfinished THEN a.result END;
  a.doubt_since := NULL;
  a.finished_at := clock_timestamp();
  a.flags := '[]';
  UPDATE outbox_private.retry SET denied_from = NULL WHERE action_id = a.id;
  PERFORM outbox_private.change_action('resolve', a, jsonb_build_object('verdict', verdict, 'note', note,
                                                                        'unfinished', nullif(unfinished, false)));
  PERFORM outbox_private.notify_dispatcher();
  RETURN outbox_private.receipt_of(a, CASE WHEN unfinished AND verdict = 'not_sent'
                                           THEN 'Resolved as voided at the provider: the action'
                                           ELSE 'Resolved: the action' END);
END $$;



CREATE FUNCTION outbox.resume(destination text DEFAULT NULL::text, agent text DEFAULT NULL::text, pause text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  is_scoped constant boolean := destination IS NOT NULL OR agent IS NOT NULL;
  lifted boolean;
BEGIN
  PERFORM outbox_private.begin_pause_change('resume', destination, agent);
  IF pause IS NOT NULL THEN
    SELECT p.destination, p.agent INTO destination, agent FROM outbox_private.pause p
    WHERE p.id::text = pause AND (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent);
    IF NOT FOUND THEN
      RAISE SQLSTATE 'OB004' USING HINT = 'Look at the pauses again first',
        MESSAGE = concat('nothing was resumed: no pause', CASE WHEN is_scoped THEN ' of that destination or agent' END,
                         ' has that id. It may have been lifted, or set again, since you looked');
    END IF;
  END IF;
  IF NOT outbox_private.may_resume(destination) THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s may not resume %s: it is not among that destination''s reviewers',
                                                        outbox_private.quoted(outbox_private.actor()), destination);
  END IF;
  WITH gone AS (
    DELETE FROM outbox_private.pause p
    WHERE (resume.destination IS NULL OR p.destination = resume.destination)
      AND (resume.agent IS NULL OR p.agent = resume.agent) AND (pause IS NULL OR p.id::text = pause)
      AND outbox_private.may_resume(p.destination)
    RETURNING p.*
  ), noted AS (
    INSERT INTO outbox_private.resumed
    SELECT g.agent, clock_timestamp() FROM gone g WHERE g.agent IS NOT NULL AND g.destination IS NULL
    ON CONFLICT ON CONSTRAINT resumed_pkey DO UPDATE SET at = excluded.at
  )
  SELECT count(*) > 0 INTO lifted FROM gone;
  IF lifted THEN
    PERFORM outbox_private.log_event(NULL, 'resumed', jsonb_build_object('destination', destination, 'agent', agent));
    PERFORM outbox_private.notify_dispatcher();
  END IF;
  RETURN jsonb_build_object('paused', outbox_private.pause_list(), 'message', concat(
    CASE WHEN lifted THEN 'Resumed.'
         WHEN EXISTS (SELECT FROM outbox_private.pause p
                      WHERE resume.destination IS NULL AND NOT outbox_private.may_resume(p.destination)
                        AND (resume.agent IS NULL OR p.agent = resume.agent))
         THEN 'Only a destination''s own reviewers may lift its pause.' ELSE 'There was no such pause.' END,
    (SELECT ' Still paused: ' || string_agg(outbox_private.pause_scope(p.destination, p.agent), '; ' ORDER BY p.at)
            || '.' FROM outbox_private.pause p)));
END $$;



CREATE FUNCTION outbox.revoke_token(name text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
  PERFORM outbox_private.log_event(NULL, 'token_revoked', jsonb_build_object('name', gone.name, 'role', gone.role));
END $$;



CREATE FUNCTION outbox.runs(run text DEFAULT NULL::text, page_size integer DEFAULT 20, cursor text DEFAULT NULL::text, q text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  most_unread CONSTANT integer := outbox_private.most_unread();
  wanted CONSTANT text := nullif(run, '');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  unread record;
  page record;
BEGIN
  PERFORM outbox_private.require_role('read the runs', 'reviewer'), outbox_private.check_paging(page_size, runs.cursor);
  page := outbox_private.find_runs(wanted, outbox_private.filter_text(jsonb_build_object('q', q), 'q'),
                                   coalesce(page_size, 20), runs.cursor);
  SELECT coalesce(sum(n), 0) < most_unread AS exact, outbox_private.add_counts(p.totals, jsonb_object_agg(type, n)) AS totals
  INTO unread FROM (SELECT e.type, count(*) AS n FROM outbox_private.events_in(p.unread, most_unread) e GROUP BY 1) t;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(statement_timestamp()), 'exact', unread.exact, 'next', page.next,
    'totals', (SELECT jsonb_build_object(
      'runs', outbox_private.sum_of(p.totals, 'runs') + count(*) FILTER (WHERE is_new),
      'duplicate_runs', outbox_private.sum_of(p.totals, 'duplicate_runs') + count(*) FILTER (WHERE newly_duplicate),
      'effects_prevented', outbox_private.sum_of(unread.totals, 'skipped'),
      'steps_skipped', outbox_private.sum_of(unread.totals, 'step_skipped'))
      FROM outbox_private.runs_with(p.unread, most_unread)),
    'runs', ARRAY(SELECT outbox_private.run_json(r, CASE WHEN wanted IS NULL THEN 50 ELSE 1000 END, hidden)
                  FROM unnest(page.runs) r));
END $$;



CREATE FUNCTION outbox.send_back(key text, note text, etag text DEFAULT NULL::text, revision integer DEFAULT NULL::integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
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



CREATE FUNCTION outbox.stale_cards(chat text, channel text, most integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  stale jsonb;
BEGIN
  PERFORM outbox_private.require_chat(chat, channel);
  WITH compared AS MATERIALIZED (
    SELECT w.message, c AS card, blank, c.shown <> coalesce(blank, outbox_private.card_version(a)) AS is_behind,
           blank IN ('erased', 'superseded')
           OR outbox_private.is_archived(outbox_private.exact_state(a.state, a.doubt_since, a.flags)) AS is_final
    FROM (SELECT DISTINCT x.message FROM outbox_private.watched_card x WHERE x.chat = stale_cards.chat) w
    JOIN outbox_private.card c ON c.chat = stale_cards.chat AND c.message = w.message,
    outbox_private.read_action(c.action_id) a, outbox_private.why_blank(c, a) blank
  ), unwatched AS (
    DELETE FROM outbox_private.watched_card x
    WHERE x.chat = stale_cards.chat AND x.message NOT IN (SELECT message FROM compared WHERE is_behind OR is_final IS NOT TRUE)
  )
  SELECT coalesce(jsonb_agg(jsonb_build_object('message', message, 'content', outbox_private.present_content(card))), '[]')
  INTO stale FROM (SELECT * FROM compared WHERE is_behind ORDER BY blank IS NULL, random() LIMIT most) chosen;
  RETURN stale;
END $$;



CREATE FUNCTION outbox.status() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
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
    'chain_problem', outbox_private.chain_problem(),
    'notice_problem', outbox_private.notice_problem(with_detail => outbox_private.has_role('reviewer') AND NOT EXISTS (
      SELECT FROM outbox_private.failing_digest() a WHERE NOT outbox_private.may_review(a))),
    'destinations', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'name', d.name, 'kind', d.kind, 'hold_seconds', trim_scale(extract(epoch FROM d.hold)),
                       'approval_required', d.approval_required, 'removed', d.removed,
                       'description', d.description, 'window_starts', coalesce(d.guards -> 'window_starts', '"queued"'),
                       'approvals', coalesce(d.guards -> 'approvals', '1'),
                       'may_review', may_review,
                       'awaiting_notice', CASE WHEN may_review THEN outbox_private.count_untold(d.name) END,
                       'stranded', outbox_private.has_stranded_actions(d.name, d.removed),
                       'down_since', outbox_private.utc(d.down_since), 'down_error', d.down_error,
                       'down_until', outbox_private.utc(d.down_until), 'down_as_asked', d.down_as_asked,
                       'mailbox_problem', outbox_private.mailbox_problem(d.name, may_review),
                       'lookup_wrong', outbox_private.lookup_wrong(d.name, may_review),
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, caller))) ORDER BY d.name), '[]')
                     FROM outbox.destinations d, outbox_private.may_review_destination(d.name) may_review));
END $_$;



CREATE FUNCTION outbox.submit(destination text, payload jsonb, key text DEFAULT NULL::text, run text DEFAULT NULL::text, reason text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  asked outbox_private.full_action := outbox_private.new_action();
  d outbox_private.destination;
  checked outbox_private.revision;
BEGIN
  asked.agent := outbox_private.require_role('enqueue', 'agent');
  d := outbox_private.find_destination(destination, even_if_removed => true);
  payload := outbox_private.decoded(payload);
  IF key IS NOT NULL OR outbox_private.key_template(d, payload) IS NOT NULL THEN
    RETURN outbox.enqueue(key, destination, payload, run => run, reason => reason);
  END IF;

  -- No guard is asked yet: a duplicate is never refused.
  PERFORM outbox_private.open_to(asked.agent, d);
  checked := outbox_private.checked_revision(outbox_private.without_guards(d), asked, payload, 'enqueue');
  key := outbox_private.content_key(asked.agent, d, outbox_private.stem_for(asked.agent, d, checked));
  -- The same content may be spelt in another way, which is no different payload.
  SELECT coalesce((SELECT r.payload FROM outbox_private.revision r
                   WHERE r.action_id = outbox_private.action_id(key) AND r.revision = 1
                     AND outbox_private.stem_for(asked.agent, d, r) = outbox_private.content_stem(key) COLLATE "default"),
                  submit.payload) INTO payload;
  RETURN outbox.enqueue(key, destination, payload, run => run, reason => reason);
END $$;



CREATE FUNCTION outbox.suppress(address text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '2s'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  reviewer CONSTANT text := outbox_private.require_role('suppress an address', 'reviewer');
  typed CONSTANT text := outbox_private.typed_address(address);
  changed boolean;
BEGIN
  PERFORM outbox_private.check_note('note', note), outbox_private.commit_durably();
  INSERT INTO outbox_private.suppression (mailbox, address, reason, actor, note)
  VALUES (outbox_private.mailbox_of(typed), typed, 'added', reviewer, note) ON CONFLICT DO NOTHING;
  changed := FOUND;
  PERFORM outbox_private.log_event(NULL, 'suppressed', jsonb_build_object('address', typed, 'note', note)) WHERE changed;
  RETURN jsonb_build_object('address', typed, 'changed', changed, 'message', format(
    CASE WHEN changed THEN 'Suppressed %s: a mail to it needs approval.' ELSE '%s was suppressed already.' END, typed));
END $$;



CREATE FUNCTION outbox.suppressed(q text DEFAULT NULL::text, page_size integer DEFAULT NULL::integer, cursor text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  hidden text[];
BEGIN
  PERFORM outbox_private.require_role('list suppressed addresses', 'reviewer');
  PERFORM outbox_private.check_paging(page_size, cursor), outbox_private.check_note('q', q);
  hidden := outbox_private.hidden_destinations();
  page_size := coalesce(page_size, 100);
  RETURN (
    SELECT jsonb_build_object(
      'addresses', coalesce(jsonb_agg(jsonb_build_object(
        'address', address, 'reason', reason, 'status', status, 'at', outbox_private.utc(at), 'actor', actor, 'note', note,
        'destination', destination, 'key', (SELECT a.key FROM outbox_private.action a WHERE a.id = page.action_id))
        ORDER BY place) FILTER (WHERE place <= page_size), '[]'),
      'next', CASE WHEN count(*) > page_size THEN '0:' || min(id) FILTER (WHERE place <= page_size) END)
    FROM (SELECT s.*, row_number() OVER (ORDER BY s.id DESC) AS place FROM outbox_private.suppression s
          WHERE s.id < coalesce(split_part(cursor, ':', 2)::bigint, 9223372036854775807)
            AND (s.destination = ANY (hidden)) IS NOT TRUE
            AND (q IS NULL OR strpos(lower(s.address), lower(btrim(q))) > 0 OR s.mailbox = outbox_private.mailbox_of(btrim(q)))
          ORDER BY s.id DESC LIMIT page_size + 1) page);
END $$;



CREATE FUNCTION outbox.tools(destination text) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.tool_destination(destination);
BEGIN
  RETURN (SELECT coalesce(json_agg(json_build_object(
                   'tool', t.definition, 'is_read', outbox_private.is_read(d.shape -> 'tools', t.name, t.annotations))
                   ORDER BY t.place), '[]')
          FROM outbox_private.tool t WHERE t.destination = d.name);
END $$;



CREATE FUNCTION outbox.uncancel(key text, revision integer DEFAULT NULL::integer, etag text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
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



CREATE FUNCTION outbox.unsuppress(address text, note text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '2s'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
  reviewer CONSTANT text := outbox_private.require_role('remove a suppressed address', 'reviewer');
  typed CONSTANT text := outbox_private.typed_address(address);
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  changed boolean;
BEGIN
  PERFORM outbox_private.check_note('note', note), outbox_private.commit_durably();
  WITH gone AS (
    DELETE FROM outbox_private.suppression s
    WHERE s.mailbox = outbox_private.mailbox_of(typed) AND (s.destination = ANY (hidden)) IS NOT TRUE RETURNING s.*)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'unsuppressed', reviewer, jsonb_strip_nulls(jsonb_build_object(
           'address', g.address, 'was', g.reason, 'destination', g.destination, 'note', unsuppress.note))
  FROM gone g;
  changed := FOUND;
  IF NOT EXISTS (SELECT FROM outbox_private.suppression s WHERE s.mailbox = outbox_private.mailbox_of(typed)) THEN
    RETURN jsonb_build_object('address', typed, 'changed', changed, 'message', format(
      CASE WHEN changed THEN '%s is no longer suppressed. A mail that was flagged for it still needs its approval.'
           ELSE '%s was not suppressed.' END, typed));
  ELSIF NOT changed THEN
    RAISE insufficient_privilege USING MESSAGE = format(
      '%s may not remove %s: that is for the reviewers of the destination whose mail was reported',
      outbox_private.quoted(reviewer), typed);
  END IF;
  RETURN jsonb_build_object('address', typed, 'changed', true, 'message', format(
    '%s stays suppressed: it has a further entry, which only another destination''s reviewers may remove.', typed));
END $$;



CREATE FUNCTION outbox.verb_states(verb text) RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET bytea_output TO 'hex'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET array_nulls TO 'on'
    SET standard_conforming_strings TO 'on'
    SET transform_null_equals TO 'off'
    SET jit TO 'off'
    AS $$
  SELECT ARRAY(SELECT DISTINCT CASE s WHEN 'settling' THEN 'retrying' WHEN 'unfinished' THEN 'sent' ELSE s END
               FROM unnest(t.sources) s ORDER BY 1)
  FROM outbox_private.transition t WHERE t.name = verb AND t.made_by IN ('reviewer', 'either')
$$;



CREATE FUNCTION outbox_private.act_via(via text, secret text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM set_config('outbox.via', coalesce(via, ''), true),
          set_config('outbox.secret', coalesce(nullif(secret, ''), 'none'), true);
END $$;



CREATE FUNCTION outbox_private.is_acting() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (COALESCE(current_setting('outbox.secret'::text, true), ''::text) <> ''::text);



CREATE FUNCTION outbox_private.acting_via() RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN outbox_private.is_acting() THEN NULLIF(current_setting('outbox.via'::text, true), ''::text) ELSE NULL::text END;



CREATE FUNCTION outbox_private.action_condition(filter jsonb, states text[]) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  own CONSTANT text := outbox_private.equals('agent', outbox_private.actor());
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  RETURN concat_ws(' AND ', 'true',
    outbox_private.equals('agent', outbox_private.filter_text(filter, 'agent')),
    outbox_private.equals('destination', outbox_private.filter_text(filter, 'destination')),
    outbox_private.equals('run', outbox_private.filter_text(filter, 'run')),
    outbox_private.contains('run', outbox_private.filter_text(filter, 'run_contains')),
    'a.state = ANY (' || quote_literal(states) || ')',
    'outbox_private.needs_person(a.state, a.flags) = ' || outbox_private.filter_flag(filter, 'attention'),
    '(' || outbox_private.due_condition() || ') = ' || outbox_private.filter_flag(filter, 'due'),
    'a.state IN (''held'', ''retrying'') AND NOT outbox_private.is_digest(a.is_notification, a.agent) AND '
    || 'ARRAY(SELECT p.id::text FROM outbox_private.pauses_on(a.destination, a.agent) p) = ARRAY['
    || quote_literal(outbox_private.filter_text(filter, 'pause')) || ']',
    CASE WHEN NOT outbox_private.has_role('reviewer') THEN own
         WHEN hidden <> '{}'
         THEN format('(%s OR NOT outbox_private.is_hidden(a.id, a.destination, a.agent, %L))', own, hidden) END);
END $$;



CREATE FUNCTION outbox_private.action_id(wanted_key text) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT a.id FROM outbox_private.action a WHERE a.key = wanted_key COLLATE "C");
END $$;



CREATE FUNCTION outbox_private.bearer(OUT name text, OUT role text) RETURNS record
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  secret text := current_setting('outbox.secret', true);
  via text := outbox_private.acting_via();
  presented bytea := outbox_private.secret_hash(secret);
BEGIN
  IF NOT (pg_has_role(session_user, 'outbox_web', 'MEMBER') OR pg_has_role(session_user, current_user, 'MEMBER')) THEN
    RAISE insufficient_privilege USING MESSAGE = 'acting for another needs the role outbox_web';
  END IF;
  IF via = 'link' THEN
    SELECT '(link)', 'reviewer' INTO name, role WHERE (outbox_private.find_link(secret)).digest_id IS NOT NULL;
  ELSIF via IS NOT NULL THEN
    SELECT t.name, t.role INTO name, role FROM outbox_private.token t
    WHERE t.role = 'reviewer' AND t.name = outbox_private.settings() -> 'chats' -> via -> 'reviewers' ->> secret;
  ELSE
    SELECT t.name, t.role INTO name, role FROM outbox_private.token t WHERE t.hash = presented;
  END IF;
  IF NOT FOUND AND via IS NULL THEN
    SELECT t.name, t.role INTO name, role
    FROM outbox_private.session s JOIN outbox_private.token t ON t.hash = s.token_hash
    WHERE s.hash = presented AND NOT outbox_private.has_passed(s.expires_at);
  END IF;
  IF NOT FOUND THEN
    PERFORM outbox_private.unknown_secret();
  END IF;
END $$;



CREATE FUNCTION outbox_private.actor() RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN outbox_private.is_acting() THEN (outbox_private.bearer()).name ELSE (SESSION_USER)::text END;



CREATE FUNCTION outbox_private.is_sound(state text, waits_for text, may_leave boolean, doubted boolean, settled boolean, finished boolean) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN (waits_for IS NULL OR waits_for = ANY ('{arming, parent}') AND NOT finished
          OR waits_for = ANY ('{release, sender}') AND state = ANY ('{held, retrying}') AND may_leave
          OR waits_for = 'notice' AND state = 'held')
         AND settled = (state = 'sent')
         AND CASE WHEN finished THEN state = ANY ('{sent, failed, cancelled, expired}') AND NOT doubted
                  WHEN doubted THEN state = ANY ('{sending, retrying, in_doubt}')
                  ELSE state = ANY ('{held, needs_approval, sending, retrying}') END;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE outbox_private.action (
    id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    run text,
    key_parts jsonb,
    reason text,
    not_before timestamp with time zone,
    after_keys text[],
    bind jsonb,
    agent_revision integer DEFAULT 1 NOT NULL,
    stops integer DEFAULT 0 NOT NULL,
    edited boolean DEFAULT false NOT NULL,
    reviewed boolean DEFAULT false NOT NULL,
    held_until timestamp with time zone,
    approved_flags jsonb,
    cancelled_from jsonb
);



CREATE TABLE outbox_private.archive (
    id bigint NOT NULL,
    release_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    generation integer NOT NULL,
    attempts integer NOT NULL,
    judged_under integer,
    armed_at timestamp with time zone,
    is_notification boolean NOT NULL,
    has_parents boolean NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    run text,
    destination text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    waits_for text COLLATE pg_catalog."C",
    flags jsonb NOT NULL,
    unfilled jsonb,
    expires_at timestamp with time zone,
    withheld_until timestamp with time zone,
    doubt_since timestamp with time zone,
    error text,
    finished_at timestamp with time zone,
    settled_by text,
    result jsonb,
    erased_at timestamp with time zone,
    quarantine_id uuid,
    CONSTRAINT sound CHECK (outbox_private.is_sound(state, waits_for, ((armed_at IS NOT NULL) AND (unfilled IS NULL)), (doubt_since IS NOT NULL), (settled_by IS NOT NULL), (finished_at IS NOT NULL)))
);



CREATE TABLE outbox_private.destination (
    name text NOT NULL,
    kind text NOT NULL,
    hold interval NOT NULL,
    approval_required boolean NOT NULL,
    shape jsonb NOT NULL,
    guards jsonb DEFAULT '{}'::jsonb NOT NULL,
    removed boolean DEFAULT false NOT NULL,
    down_since timestamp with time zone,
    down_error text,
    rules_version integer DEFAULT 1 NOT NULL,
    description text,
    down_until timestamp with time zone,
    down_as_asked boolean,
    time_down interval DEFAULT '00:00:00'::interval NOT NULL,
    CONSTRAINT destination_hold_check CHECK ((hold >= '00:00:00'::interval))
)
WITH (toast_tuple_target='8160');



CREATE TABLE outbox_private.queue (
    id bigint NOT NULL,
    release_at timestamp with time zone NOT NULL,
    revision integer NOT NULL,
    generation integer NOT NULL,
    attempts integer NOT NULL,
    judged_under integer,
    armed_at timestamp with time zone,
    is_notification boolean NOT NULL,
    has_parents boolean NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    run text,
    destination text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    waits_for text COLLATE pg_catalog."C",
    flags jsonb NOT NULL,
    unfilled jsonb,
    expires_at timestamp with time zone,
    withheld_until timestamp with time zone,
    doubt_since timestamp with time zone,
    error text,
    finished_at timestamp with time zone,
    settled_by text,
    result jsonb,
    erased_at timestamp with time zone,
    quarantine_id uuid,
    CONSTRAINT sound CHECK (outbox_private.is_sound(state, waits_for, ((armed_at IS NOT NULL) AND (unfilled IS NULL)), (doubt_since IS NOT NULL), (settled_by IS NOT NULL), (finished_at IS NOT NULL)))
)
WITH (vacuum_truncate=off, autovacuum_vacuum_scale_factor='0.05');



CREATE VIEW outbox_private.queue_or_archive AS
 SELECT queue.id,
    queue.release_at,
    queue.revision,
    queue.generation,
    queue.attempts,
    queue.judged_under,
    queue.armed_at,
    queue.is_notification,
    queue.has_parents,
    queue.key,
    queue.run,
    queue.destination,
    queue.agent,
    queue.state,
    queue.waits_for,
    queue.flags,
    queue.unfilled,
    queue.expires_at,
    queue.withheld_until,
    queue.doubt_since,
    queue.error,
    queue.finished_at,
    queue.settled_by,
    queue.result,
    queue.erased_at,
    queue.quarantine_id
   FROM outbox_private.queue
UNION ALL
 SELECT archive.id,
    archive.release_at,
    archive.revision,
    archive.generation,
    archive.attempts,
    archive.judged_under,
    archive.armed_at,
    archive.is_notification,
    archive.has_parents,
    archive.key,
    archive.run,
    archive.destination,
    archive.agent,
    archive.state,
    archive.waits_for,
    archive.flags,
    archive.unfilled,
    archive.expires_at,
    archive.withheld_until,
    archive.doubt_since,
    archive.error,
    archive.finished_at,
    archive.settled_by,
    archive.result,
    archive.erased_at,
    archive.quarantine_id
   FROM outbox_private.archive;



CREATE VIEW outbox_private.full_action AS
 SELECT a.id,
    a.created_at,
    a.key,
    a.run,
    a.key_parts,
    a.reason,
    a.not_before,
    a.after_keys,
    a.bind,
    a.agent_revision,
    a.stops,
    a.edited,
    a.reviewed,
    a.held_until,
    a.approved_flags,
    a.cancelled_from,
    q.release_at,
    q.revision,
    q.generation,
    q.attempts,
    q.judged_under,
    q.armed_at,
    q.is_notification,
    q.has_parents,
    q.destination,
    q.agent,
    q.state,
    q.waits_for,
    q.flags,
    q.unfilled,
    q.expires_at,
    q.withheld_until,
    q.doubt_since,
    q.error,
    q.finished_at,
    q.settled_by,
    q.result,
    q.erased_at,
    q.quarantine_id
   FROM (outbox_private.action a
     JOIN outbox_private.queue_or_archive q USING (id));



CREATE FUNCTION outbox_private.add_approval(d outbox_private.destination, a outbox_private.full_action, note text) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  needed CONSTANT integer := outbox_private.approvals_needed(d, a);
  caller CONSTANT text := outbox_private.actor();
  given text[] := outbox_private.approvers(d, a);
BEGIN
  IF needed > 1 AND (caller = a.agent OR outbox_private.acting_via() = 'link') THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s needs the approval of %s people, and %s is not one of them',
      outbox_private.quoted(a.key), needed, CASE caller WHEN a.agent THEN 'whoever queued it' ELSE 'a link' END);
  ELSIF caller = ANY (given) THEN
    RETURN given;
  ELSIF cardinality(given) + 1 < needed THEN
    PERFORM outbox_private.touch_action(a.id);
    PERFORM outbox_private.log_event(a, 'approval_given', outbox_private.approval_scope(d, a) || jsonb_build_object(
      'revision', a.revision, 'note', note, 'via', outbox_private.acting_via()));
  END IF;
  RETURN given || caller;
END $$;



CREATE FUNCTION outbox_private.add_attempt(a outbox_private.full_action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF (a.waits_for IN ('sender', 'release')) IS NOT TRUE OR a.release_at > clock_timestamp()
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



CREATE FUNCTION outbox_private.add_counts(a jsonb, b jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(a, '{}') || coalesce(jsonb_object_agg(key, value::bigint + coalesce((a ->> key)::bigint, 0)), '{}')
  FROM jsonb_each_text(b)
$$;



CREATE FUNCTION outbox_private.add_minutes(ids int8multirange) RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO outbox_private.event_count AS t SELECT * FROM outbox_private.counts_by_minute(ids)
  ON CONFLICT (minute) DO UPDATE
  SET first_id = least(t.first_id, excluded.first_id), last_id = greatest(t.last_id, excluded.last_id),
      sent = t.sent + excluded.sent, skipped = t.skipped + excluded.skipped,
      cancelled = t.cancelled + excluded.cancelled, failed = t.failed + excluded.failed
$$;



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
    has_twin boolean DEFAULT false NOT NULL,
    approved_copy boolean DEFAULT false NOT NULL,
    large_title text,
    batch_fingerprints uuid[],
    warnings text[],
    subject_fingerprint uuid
);



CREATE FUNCTION outbox_private.add_revision(a outbox_private.full_action, r outbox_private.revision) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  payload_codes CONSTANT text[] := ARRAY(SELECT unnest(g.flags) FROM outbox_private.guard g);
BEGIN
  -- Content that is unchanged keeps its place among lookalikes.
  INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, large_title, fingerprint,
                                       batch_fingerprints, subject_fingerprint, warnings, compared_at)
  VALUES (a.id, a.revision + 1, outbox_private.actor(), r.payload, r.addresses, r.bytes, r.large_title, r.fingerprint,
          r.batch_fingerprints, r.subject_fingerprint, r.warnings,
          coalesce((SELECT p.compared_at FROM outbox_private.revision p
                    WHERE p.action_id = a.id AND p.revision = a.revision AND p.fingerprint = r.fingerprint), r.compared_at));
  a.revision := a.revision + 1;
  -- A provider that saw the old payload under its key would refuse the new one, or replay its old answer.
  a.generation := a.generation + (a.attempts > 0)::integer;
  a.flags := outbox_private.without_codes(a.flags, payload_codes);
  a.cancelled_from := jsonb_set(a.cancelled_from, '{flags}',
                                outbox_private.without_codes(coalesce(a.cancelled_from -> 'flags', '[]'), payload_codes));
  a.approved_flags := outbox_private.with_codes(a.approved_flags, '{approval_required}');
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.address_list_as_meant(field text, list text) RETURNS text
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $$
BEGIN
  -- An address, a line break and a name are two recipients without a comma. Unfolded, the first would pass for a name.
  IF list ~ '@[^\s,;"<>()]*[ \t\r]*\n\s+[^\s<(,;]' THEN
    RETURN list;
  END IF;
  list := outbox_private.unfolded(list);
  IF list !~* '=\?|mailto:' OR outbox_private.has_control(list) THEN
    RETURN list;
  END IF;
  RETURN (SELECT coalesce(string_agg(outbox_private.written_mailbox(m), ', ' ORDER BY place), '')
          FROM unnest(outbox_private.parse_mailboxes(field, list)) WITH ORDINALITY l (m, place));
END $$;



CREATE FUNCTION outbox_private.address_matches(address text, patterns jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT patterns ?| ARRAY[lower(address COLLATE "C"), '*@' || split_part(lower(address COLLATE "C"), '@', -1)]
$$;



CREATE FUNCTION outbox_private.address_words(value jsonb) RETURNS SETOF text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT right(btrim(word, '"'), 254)
  FROM jsonb_array_elements_text(jsonb_path_query_array(value, 'strict $.** ? (@.type() == "string")')) line,
       string_to_table(translate(line, E'<>,;()\t\r\n', '         '), ' ') word
  WHERE strpos(word, '@') > 0
$_$;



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
    until := outbox_private.next_offset_change(moment, moment - clock % day + CASE WHEN staffed THEN span ELSE day END, zone);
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
  SELECT to_jsonb(ARRAY(
    SELECT DISTINCT k.agent
    FROM (TABLE outbox_private.known_agent
          UNION SELECT n.* FROM outbox_private.progress p, outbox_private.agents_in(p.unread, 10000) n
          UNION (SELECT agent, destination FROM outbox_private.queue_or_archive ORDER BY id DESC LIMIT 1000)) k
    WHERE k.destination <> ALL ((SELECT outbox_private.hidden_destinations())::text[])
       OR k.agent = (SELECT outbox_private.actor())
    ORDER BY 1 LIMIT outbox_private.most_counted()))
$$;



CREATE TABLE outbox_private.known_agent (
    agent text NOT NULL COLLATE pg_catalog."C",
    destination text NOT NULL COLLATE pg_catalog."C"
);



CREATE FUNCTION outbox_private.agents_in(ids int8multirange, most integer) RETURNS SETOF outbox_private.known_agent
    LANGUAGE sql STABLE
    AS $$
  SELECT q.agent, q.destination
  FROM (SELECT min(e.action_id) AS id
        FROM (SELECT x.* FROM unnest(ids) span, LATERAL (
                SELECT action_id, type, actor, detail FROM outbox_private.event
                WHERE id >= lower(span) AND id < coalesce(upper(span), 9223372036854775807) ORDER BY id LIMIT most) x
              LIMIT most) e
        WHERE e.type = 'queued' GROUP BY e.actor, e.detail ->> 'destination') first,
       LATERAL (SELECT * FROM outbox_private.queue_or_archive x WHERE x.id = first.id LIMIT 1) q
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
                      WHERE (SELECT q.waits_for = 'sender' AND NOT q.is_notification
                             FROM outbox_private.queue q WHERE q.id = h.id));
BEGIN
  RETURN coalesce((
    SELECT jsonb_build_object('room', greatest(r.room - claimed, 0),
                              'wait_ms', ceil(1000 * extract(epoch FROM r.next_at - moment)))
    FROM outbox_private.destination d, outbox_private.rate_room(d, wanted + claimed, moment) r
    WHERE d.name = target AND d.guards ? 'rate'), jsonb_build_object('room', wanted));
END $$;



CREATE FUNCTION outbox_private.allowed_verbs(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  callers text[] := CASE WHEN outbox_private.may_review(a) THEN '{reviewer, either}'
                         WHEN a.agent = outbox_private.actor() THEN '{either}' END;
BEGIN
  RETURN to_jsonb(ARRAY(
    SELECT t.name FROM outbox_private.transition t
    WHERE t.made_by = ANY (callers) AND outbox_private.exact_state(a.state, a.doubt_since, a.flags) = ANY (t.sources)
      AND (t.if_erased OR a.erased_at IS NULL) AND NOT (t.name = 'send_back' AND a.is_notification)));
END $$;



CREATE VIEW outbox_private.transition AS
 SELECT "*VALUES*".column1 AS name,
    "*VALUES*".column2 AS made_by,
    "*VALUES*".column3 AS event,
    "*VALUES*".column4 AS if_erased,
    "*VALUES*".column5 AS sources,
    "*VALUES*".column6 AS targets,
    "*VALUES*".column7 AS fixed
   FROM (VALUES ('approve'::text,'reviewer'::text,'approved'::text,false,'{held,needs_approval,retrying,settling}'::text[],'{held}'::text[],'{retrying,settling}'::text[]), ('hold'::text,'reviewer'::text,'held'::text,false,'{held,retrying}'::text[],'{needs_approval}'::text[],'{}'::text[]), ('send_back'::text,'reviewer'::text,'sent_back'::text,false,'{held,needs_approval,retrying}'::text[],'{needs_approval}'::text[],'{}'::text[]), ('edit'::text,'reviewer'::text,'edited'::text,false,'{held,needs_approval,retrying,failed,cancelled,expired}'::text[],'{needs_approval}'::text[],'{failed,cancelled,expired}'::text[]), ('cancel'::text,'either'::text,'cancelled'::text,true,'{held,needs_approval,retrying,failed,cancelled}'::text[],'{cancelled}'::text[],'{}'::text[]), ('uncancel'::text,'reviewer'::text,'requeued'::text,false,'{cancelled}'::text[],'{held,needs_approval,retrying,failed}'::text[],'{}'::text[]), ('requeue'::text,'reviewer'::text,'requeued'::text,false,'{failed,cancelled,expired}'::text[],'{held,needs_approval}'::text[],'{}'::text[]), ('resolve'::text,'reviewer'::text,'resolved'::text,true,'{in_doubt,settling,unfinished}'::text[],'{sent,failed}'::text[],'{}'::text[]), ('erase'::text,'reviewer'::text,'erased'::text,true,'{sent,failed,cancelled,expired}'::text[],'{}'::text[],'{}'::text[]), ('replace'::text,'caller'::text,'replaced'::text,false,'{held,needs_approval}'::text[],'{held,needs_approval}'::text[],'{}'::text[]), ('withhold'::text,'caller'::text,NULL::text,false,'{held,needs_approval,retrying}'::text[],'{}'::text[],'{}'::text[]), ('fill'::text,'dispatcher'::text,'filled'::text,false,'{held,needs_approval}'::text[],'{held,needs_approval}'::text[],'{}'::text[]), ('arm'::text,'dispatcher'::text,'flagged'::text,false,'{held,needs_approval,retrying,settling}'::text[],'{held,needs_approval}'::text[],'{settling}'::text[]), ('reschedule'::text,'dispatcher'::text,NULL::text,false,'{held,needs_approval,retrying,settling,sending,in_doubt,cancelled}'::text[],'{}'::text[],'{}'::text[]), ('expire'::text,'dispatcher'::text,'expired'::text,false,'{held,needs_approval,retrying}'::text[],'{expired}'::text[],'{}'::text[]), ('pass'::text,'dispatcher'::text,NULL::text,false,'{held,retrying,settling}'::text[],'{sending}'::text[],'{}'::text[]), ('flag'::text,'dispatcher'::text,'flagged'::text,true,'{held,retrying,settling,sending,in_doubt}'::text[],'{needs_approval}'::text[],'{}'::text[]), ('retry'::text,'dispatcher'::text,'retrying'::text,true,'{held,retrying,settling,sending,in_doubt}'::text[],'{retrying,settling}'::text[],'{}'::text[]), ('fail'::text,'dispatcher'::text,'failed'::text,true,'{held,retrying,settling,sending,in_doubt}'::text[],'{failed}'::text[],'{}'::text[]), ('doubt'::text,'dispatcher'::text,'in_doubt'::text,true,(array_remove(outbox_private.all_states(), 'sent'::text) || '{settling}'::text[]),'{in_doubt}'::text[],'{}'::text[]), ('deliver'::text,'dispatcher'::text,'sent'::text,true,(outbox_private.all_states() || '{settling,unfinished}'::text[]),'{sent}'::text[],'{}'::text[]), ('arrive'::text,'dispatcher'::text,'unfinished'::text,true,(outbox_private.all_states() || '{settling,unfinished}'::text[]),'{unfinished}'::text[],'{}'::text[]), ('quarantine'::text,'dispatcher'::text,'flagged'::text,true,(array_remove(outbox_private.all_states(), 'sent'::text) || '{settling,unfinished}'::text[]),'{needs_approval,in_doubt}'::text[],'{}'::text[]), ('restore'::text,'dispatcher'::text,'restored'::text,true,(array_remove(outbox_private.all_states(), 'sent'::text) || '{settling,unfinished}'::text[]),'{in_doubt}'::text[],'{}'::text[])) "*VALUES*";



CREATE FUNCTION outbox_private.allows(t outbox_private.transition, source text, target text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT source = ANY (t.sources) AND (target = source OR target = ANY (t.targets) AND source <> ALL (t.fixed))
$$;



CREATE FUNCTION outbox_private.amount_format(guards jsonb, shape jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT coalesce(guards -> 'amount',
                  '{"field": "amount", "currency_field": "currency"}' || coalesce(shape -> 'amount_format', '{}'))
$$;



CREATE FUNCTION outbox_private.amount_of(guards jsonb, shape jsonb, payload jsonb, bytes integer) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  spec CONSTANT jsonb := outbox_private.amount_format(guards, shape);
  money jsonb;
BEGIN
  IF outbox_private.is_large(bytes) OR payload #> string_to_array(spec ->> 'field', '.') IS NULL THEN
    RETURN NULL;
  END IF;
  money := outbox_private.money_in(spec, payload);
  RETURN CASE WHEN guards ? 'amount' OR outbox_private.is_known_currency(spec, outbox_private.currency_in(spec, payload))
              THEN coalesce(outbox_private.money_text(money, spec), outbox_private.unchecked_amount(spec, payload))
                   || CASE WHEN outbox_private.has_other_amounts(spec, payload) THEN ' and more' ELSE '' END END;
END $$;



CREATE FUNCTION outbox_private.announce(rows outbox_private.queue[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.unannounced
  SELECT q.id, outbox_private.steady_now(), CASE WHEN q.state = 'held' AND q.armed_at IS NOT NULL THEN nullif(d.hold, '0') / 2 END
  FROM unnest(rows) q JOIN outbox_private.destination d ON d.name = q.destination COLLATE "default"
  WHERE NOT q.is_notification AND (q.state <> 'held' OR q.armed_at IS NULL OR q.release_at > clock_timestamp())
    AND (NOT d.guards ? 'window_starts' OR outbox_private.notice_of(outbox_private.read_action(q.id), 'digest') IS NULL)
  ON CONFLICT (action_id) DO UPDATE SET longest_gap = excluded.longest_gap;
END $$;



CREATE FUNCTION outbox_private.announce_waiting() RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO outbox_private.unannounced
  SELECT q.id, (SELECT outbox_private.steady_now()) FROM outbox_private.queue q WHERE q.waits_for = 'notice'
  ON CONFLICT DO NOTHING;
  SELECT outbox_private.announce(ARRAY(
    SELECT q FROM outbox_private.queue q WHERE q.waits_for = 'release' ORDER BY q.release_at LIMIT 1000));
$$;



CREATE FUNCTION outbox_private.answer_reads(ids uuid[], outcome text, result json, error text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.read_request r
  SET outcome = answer_reads.outcome, result = answer_reads.result, error = answer_reads.error, arguments = NULL,
      expires_at = outbox_private.steady_now() + outbox_private.read_patience()
  WHERE r.id = ANY (ARRAY(SELECT x.id FROM outbox_private.read_request x WHERE x.id = ANY (ids) AND x.outcome = 'waiting'
                          FOR UPDATE SKIP LOCKED))
$$;



CREATE FUNCTION outbox_private.append_link(own_epoch bigint, number bigint, hash bytea, ids int8multirange, entries bytea) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.commit_durably();
  UPDATE outbox_private.progress SET unchained = outbox_private.unchained_ids() - ids, last_link = number;
  INSERT INTO outbox_private.chain_link VALUES (number, hash, ids, entries);
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.apply_new_rules(after_id bigint, batch integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT q.id FROM outbox_private.queue q WHERE q.id > after_id ORDER BY q.id LIMIT batch);
BEGIN
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q
    WHERE q.id = ANY (ids) AND outbox_private.is_waiting(q.state) AND q.judged_under IS DISTINCT FROM (
      SELECT d.rules_version FROM outbox_private.destination d WHERE d.name = q.destination COLLATE "default")
    FOR UPDATE SKIP LOCKED));
  UPDATE outbox_private.control SET rules_checked_to = ids[batch];
  RETURN ids[batch] IS NOT NULL;
END $$;



CREATE FUNCTION outbox_private.apply_report(report jsonb, destinations text[]) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  t CONSTANT outbox_private.attempt := outbox_private.reported_attempt(report, destinations);
  a outbox_private.full_action;
  got record;
BEGIN
  IF t.action_id IS NULL THEN
    RETURN NULL;
  END IF;
  a := outbox_private.read_action(t.action_id);
  WITH reported AS MATERIALIZED (
    SELECT m.* FROM outbox_private.find_revision(t.action_id, t.revision) r,
                    outbox_private.reported_recipients(report, outbox_private.destination_of(a), r.addresses) m
  ), added AS (
    INSERT INTO outbox_private.bounce (action_id, attempt, address, kind, status, diagnostic)
    SELECT t.action_id, t.number, address,
           CASE WHEN status = 'complaint' THEN 'complaint'
                WHEN outbox_private.is_bad_address(status, diagnostic) THEN 'bad_address'
                WHEN starts_with(status, '5') THEN 'permanent' ELSE 'temporary' END, status, diagnostic
    FROM reported ON CONFLICT DO NOTHING RETURNING *
  ), suppressed AS (
    INSERT INTO outbox_private.suppression (mailbox, address, reason, status, actor, destination, action_id)
    SELECT outbox_private.mailbox_of(address), address, CASE kind WHEN 'complaint' THEN 'complained' ELSE 'bounced' END,
           nullif(status, 'complaint'), outbox_private.actor(), a.destination, a.id
    FROM added WHERE kind IN ('complaint', 'bad_address') AND address IS NOT NULL
    ON CONFLICT DO NOTHING RETURNING 1)
  SELECT EXISTS (TABLE reported) AS is_about_it, count(*) AS added, (SELECT count(*) FROM suppressed) AS suppressed,
         (array_agg(DISTINCT status))[:10] AS statuses
  INTO got FROM added;

  IF got.added > 0 THEN
    PERFORM outbox_private.log_event(a, 'bounced', jsonb_build_object(
      'attempt', t.number, 'recipients', got.added, 'statuses', got.statuses, 'suppressed', got.suppressed));
  END IF;
  IF got.added > 0 OR a.state <> 'sent' AND NOT t.arrived THEN
    INSERT INTO outbox_private.new_report VALUES (t.action_id, t.number);
  END IF;
  RETURN jsonb_build_object('key', a.key, 'outcome', CASE
    WHEN got.added > 0 THEN 'recorded' WHEN got.is_about_it THEN 'duplicate'
    WHEN report -> 'recipients' = '[]' THEN 'no_failure' ELSE 'other_recipient' END);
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
  ids := ARRAY(SELECT action_id FROM outbox_private.retention_deferred WHERE until <= outbox_private.steady_now()
               ORDER BY until LIMIT batch / 4);
  SELECT * INTO stretch FROM outbox_private.aged_stretch(batch) WHERE cardinality(ids) < batch / 4;
  IF ids = '{}' AND stretch.last_id IS NULL OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  -- `binding` lacks the templates that have yet to be armed. While more wait than can be looked at, nothing is erased.
  templates := ARRAY(SELECT q.unfilled FROM outbox_private.queue q
                     WHERE q.waits_for = 'arming' ORDER BY q.agent, q.id LIMIT batch);
  IF cardinality(templates) = batch THEN
    RETURN false;
  END IF;

  DELETE FROM outbox_private.retention_deferred WHERE action_id = ANY (ids);
  UPDATE outbox_private.retention SET read_to = stretch.last_id WHERE destination = ANY (stretch.destinations);
  PERFORM outbox_private.erase_aged(
    ids || ARRAY(SELECT id FROM outbox_private.queue_or_archive
                 WHERE id = ANY (stretch.action_ids) AND destination || '' = ANY (stretch.destinations)),
    ARRAY(SELECT unnest(outbox_private.bound_keys(t)) FROM unnest(templates) t));
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.apply_transition(transition_name text, changed outbox_private.queue[], details jsonb[] DEFAULT NULL::jsonb[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  t outbox_private.transition;
  one outbox_private.queue;
  staying outbox_private.queue[];
  leaving outbox_private.queue[];
  written bigint[];
BEGIN
  IF coalesce(cardinality(changed), 0) = 0 THEN
    RETURN;
  END IF;
  SELECT * INTO STRICT t FROM outbox_private.transition x WHERE x.name = transition_name;
  FOREACH one IN ARRAY changed LOOP
    one.waits_for := outbox_private.next_wait(one, t.made_by = 'dispatcher');
    IF outbox_private.is_archived(outbox_private.exact_state(one.state, one.doubt_since, one.flags)) THEN
      leaving := array_append(leaving, one);
    ELSE
      staying := array_append(staying, one);
    END IF;
  END LOOP;

  IF staying IS NOT NULL THEN
    WITH updated AS (
      UPDATE outbox_private.queue q
      SET (state, waits_for, flags, release_at, revision, generation, attempts, judged_under, armed_at, has_parents,
           unfilled, expires_at, withheld_until, doubt_since, error, finished_at, settled_by, result, erased_at, quarantine_id)
        = (c.state, c.waits_for, c.flags, c.release_at, c.revision, c.generation, c.attempts, c.judged_under, c.armed_at,
           c.has_parents, c.unfilled, c.expires_at, c.withheld_until, c.doubt_since, c.error, c.finished_at, c.settled_by,
           c.result, c.erased_at, c.quarantine_id)
      FROM unnest(staying) c, outbox_private.find_in_queue(c.id) was
      WHERE q.ctid = was.place
        AND outbox_private.allows(t, was.state, outbox_private.exact_state(c.state, c.doubt_since, c.flags))
      RETURNING q.id)
    SELECT array_agg(id) INTO written FROM updated;
  END IF;
  IF leaving IS NOT NULL THEN
    WITH removed AS (
      DELETE FROM outbox_private.queue q USING unnest(leaving) c, outbox_private.find_in_queue(c.id) was
      WHERE q.ctid = was.place AND outbox_private.allows(t, was.state, c.state)
      RETURNING c.*
    ), archived AS (
      INSERT INTO outbox_private.archive TABLE removed
    )
    SELECT written || array_agg(id) INTO written FROM removed;
  END IF;
  IF cardinality(written) IS DISTINCT FROM cardinality(changed) THEN
    SELECT written || array_agg(c.id) FILTER (WHERE outbox_private.rewrite_archived(t, c)) INTO written
    FROM unnest(staying || leaving) c WHERE array_position(written, c.id) IS NULL;
    IF cardinality(written) IS DISTINCT FROM cardinality(changed) THEN
      RAISE EXCEPTION 'the transition "%" is not allowed for one of its actions', transition_name;
    END IF;
  END IF;

  IF array_remove(details, NULL) <> '{}' THEN
    -- A retry's event has the very reading that its delay runs from, which tells on which side of a clock step that lies.
    INSERT INTO outbox_private.event (at, action_id, key, run, type, actor, detail, salt)
    SELECT CASE t.name WHEN 'retry' THEN statement_timestamp() ELSE clock_timestamp() END,
           c.id, c.key, c.run, t.event, (SELECT outbox_private.actor()), c.unnest, outbox_private.salt_for(c.unnest)
    FROM unnest(changed, details) c WHERE c.unnest IS NOT NULL;
  END IF;
  -- Only the dispatcher can be sure that an action has no dependants: it may note one before a verb commits.
  IF t.targets <> '{}' AND (t.sources || t.targets) && '{sent, unfinished, failed, cancelled, expired}' THEN
    INSERT INTO outbox_private.wakeup SELECT id FROM unnest(written) id
    WHERE t.made_by <> 'dispatcher' OR (SELECT true FROM outbox_private.dependency w WHERE w.parent_id = id LIMIT 1);
  END IF;
END $$;



CREATE FUNCTION outbox_private.approval_flags(d outbox_private.destination) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN d.approval_required
              THEN outbox_private.flag('approval_required',
                                       'Everything sent to ' || d.name || ' needs a person''s approval.')
              ELSE '[]' END
$$;



CREATE FUNCTION outbox_private.approval_scope(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$ SELECT jsonb_build_object('etag', outbox_private.etag(a), 'rules', d.rules_version) $$;



CREATE FUNCTION outbox_private.approvals_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  needed CONSTANT integer := outbox_private.approvals_needed(d, a);
  latest jsonb;
BEGIN
  IF a.approved_flags IS NULL THEN
    RETURN '[]';
  END IF;
  SELECT e.detail INTO latest FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'approved'
  ORDER BY e.id DESC LIMIT 1;
  RETURN CASE WHEN (latest -> 'revision')::integer <> r.revision
              THEN outbox_private.flag('approvals', format(
                     'It was edited after its approval, so %s people must approve it again.', needed))
              WHEN coalesce(jsonb_array_length(latest -> 'by'), 1) < needed
              THEN outbox_private.flag('approvals', format('%s now takes the approval of %s people.', d.name, needed))
              ELSE '[]' END;
END $$;



CREATE FUNCTION outbox_private.approvals_needed(d outbox_private.destination, a outbox_private.full_action) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN a.is_notification THEN 1 ELSE coalesce((d.guards -> 'approvals')::integer, 1) END
$$;



CREATE FUNCTION outbox_private.approve_template(a outbox_private.full_action, detail jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  a.state := 'held';
  a.reviewed := true;
  a.flags := outbox_private.with_codes(a.flags, '{parent_not_sent}');
  a.release_at := outbox_private.earliest_release(outbox_private.destination_of(a), a.not_before, NULL);
  PERFORM outbox_private.change_action('approve', a, detail || '{"unfilled": true}');
  RETURN outbox_private.receipt_of(a, 'The approval does not cover text that is yet to be filled in: the action');
END $$;



CREATE FUNCTION outbox_private.approved_copies(a outbox_private.full_action) RETURNS bigint[]
    LANGUAGE sql STABLE
    AS $$
  SELECT ARRAY(SELECT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
                 SELECT r.action_id FROM outbox_private.likeness r WHERE r.approved_copy AND r.print = own.print
                 ORDER BY r.compared_at DESC LIMIT 20) copy)
$$;



CREATE FUNCTION outbox_private.approvers(d outbox_private.destination, a outbox_private.full_action) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF outbox_private.approvals_needed(d, a) = 1 THEN
    RETURN '{}';
  END IF;
  RETURN ARRAY(
    SELECT e.actor FROM outbox_private.event e
    WHERE e.action_id = a.id AND e.type = 'approval_given' AND e.detail @> (SELECT outbox_private.approval_scope(d, a))
      AND e.id > ALL (SELECT x.id FROM outbox_private.event x WHERE x.action_id = a.id AND x.type = 'approved')
    ORDER BY e.id);
END $$;



CREATE FUNCTION outbox_private.arm(rows outbox_private.queue[]) RETURNS outbox_private.queue[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  armed_at CONSTANT timestamptz := moment - outbox_private.clock_lead();
  stepped_back CONSTANT boolean := EXISTS (SELECT FROM outbox_private.clock_step s WHERE s.size < '0');
  doubtful CONSTANT bigint[] := outbox_private.run_arm_guards(rows);
  announcing CONSTANT boolean := outbox_private.settings() @> '{"held": true}';
  quarantine_id CONSTANT uuid := (SELECT c.quarantine_id FROM outbox_private.control c);
  d outbox_private.destination;
  window_end timestamptz;
  q outbox_private.queue;
  old_flags jsonb;
  armed outbox_private.queue[] := '{}';
  details jsonb[];
  opened outbox_private.queue[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    -- The gate would do this too, but a reviewer should see the flag before the pause is lifted.
    IF q.quarantine_id IS DISTINCT FROM quarantine_id THEN
      PERFORM outbox_private.quarantine_rows(ARRAY[q]);
      CONTINUE;
    END IF;
    IF d.name IS DISTINCT FROM q.destination COLLATE "default" THEN
      d := outbox_private.find_destination(q.destination, even_if_removed => true);
    END IF;
    q.waits_for := NULL;
    old_flags := q.flags;
    IF q.has_parents OR q.judged_under IS DISTINCT FROM d.rules_version OR q.id = ANY (doubtful)
       OR outbox_private.may_be_content_key(q.key) THEN
      EXIT WHEN armed <> '{}' AND clock_timestamp() NOT BETWEEN moment AND moment + interval '100 ms';
      q := outbox_private.queue_row(outbox_private.examine(d, outbox_private.read_action(q.id)));
    END IF;
    IF q.armed_at IS NULL AND q.unfilled IS NULL THEN
      IF d.guards ? 'window_starts' AND outbox_private.lacks_notice(d, outbox_private.read_action(q.id)) THEN
        q.waits_for := coalesce(q.waits_for, 'notice');
      ELSE
        -- Windows open a microsecond apart, so that lists by release keep the order of queueing.
        window_end := outbox_private.window_end(d, moment + cardinality(armed) * interval '1 microsecond');
        IF stepped_back THEN
          q.release_at := least(q.release_at, outbox_private.late_commit_release(q.id, window_end));
        END IF;
        q.armed_at := armed_at;
        q.release_at := greatest(q.release_at, CASE WHEN NOT q.is_notification THEN window_end END);
      END IF;
      IF announcing THEN
        opened := array_append(opened, q);
      END IF;
    END IF;
    armed := array_append(armed, q);
    details := array_append(details, CASE WHEN NOT old_flags @> q.flags THEN jsonb_build_object('flags', q.flags) END);
  END LOOP;
  PERFORM outbox_private.apply_transition('arm', armed, details);
  IF opened IS NOT NULL THEN
    PERFORM outbox_private.announce(opened);
  END IF;
  RETURN armed;
END $$;



CREATE FUNCTION outbox_private.arming_heads() RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    WITH RECURSIVE head (agent, id) AS (
      SELECT '' COLLATE "C", 0::bigint
      UNION ALL
      SELECT next.* FROM head h, LATERAL (
        SELECT q.agent, q.id FROM outbox_private.queue q WHERE q.waits_for = 'arming' AND q.agent > h.agent
        ORDER BY q.agent, q.id LIMIT 1) next)
    SELECT coalesce(jsonb_object_agg(agent, id), '{}') FROM head WHERE id > 0);
END $$;



CREATE FUNCTION outbox_private.as_html(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT replace(replace(replace(replace(replace(replace(value,
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;'), E'\n', E'<br>\n')
$$;



CREATE FUNCTION outbox_private.as_selected(etag text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (rtrim(etag, '+'::text) || '+'::text);



CREATE FUNCTION outbox_private.as_sorted_set(items text[]) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT to_jsonb(ARRAY(SELECT DISTINCT item COLLATE "C" FROM unnest(items) item ORDER BY 1))
$$;



CREATE FUNCTION outbox_private.ascii_url(url text) RETURNS text
    LANGUAGE sql STABLE
    SET standard_conforming_strings TO 'on'
    AS $$
  SELECT string_agg(coalesce(m[1], outbox_private.percent_encoded(m[2])), '' ORDER BY place)
  FROM regexp_matches(url, '([ -~]+)|([^ -~]+)', 'g') WITH ORDINALITY piece (m, place)
$$;



CREATE FUNCTION outbox_private.ask_for_approval(a outbox_private.full_action, flags jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  a.state := 'needs_approval';
  a.flags := a.flags || flags;
  a.error := NULL;
  INSERT INTO outbox_private.retry (action_id) VALUES (a.id) ON CONFLICT (action_id) DO UPDATE SET inconclusive_lookups = 0;
  PERFORM outbox_private.change_action('flag', a, jsonb_build_object('flags', a.flags));
END $$;



CREATE FUNCTION outbox_private.ask_for_recount(changed_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.recount
  SELECT s.destination, s.currency, s.action_id FROM outbox_private.spending s WHERE s.action_id = changed_id;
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



CREATE FUNCTION outbox_private.attached_mail_likeness(content_base64 text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  packed CONSTANT text := rtrim(outbox_private.packed_base64(content_base64), '=');
  parameter CONSTANT text := ';\s*boundary="?([^";\n]+)"?';
  mail text := E'\n' || replace(encode(decode(packed || repeat('=', (4 - length(packed) % 4) % 4), 'base64'), 'escape'),
                                E'\r\n', E'\n');
  head CONSTANT text := split_part(mail, E'\n\n', 1);
  boundary text;
BEGIN
  mail := regexp_replace(head, '\n(?:Date|Message-ID):[^\n]*(?:\n[ \t][^\n]*)*', '', 'gi') || substr(mail, length(head) + 1);
  FOR boundary IN
    SELECT m[1] FROM (SELECT regexp_matches(mail, parameter, 'g') LIMIT 20) found (m) ORDER BY length(m[1]) DESC
  LOOP
    CONTINUE WHEN strpos(mail, E'\n--' || boundary) = 0;
    mail := replace(mail, E'\n--' || boundary, E'\n--');
    mail := replace(replace(mail, 'boundary="' || boundary || '"', 'boundary='), 'boundary=' || boundary, 'boundary=');
  END LOOP;
  RETURN encode(sha256(convert_to(mail, 'UTF8')), 'base64');
END $$;



CREATE FUNCTION outbox_private.attachment_as_meant(file jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $_$
DECLARE
  content text := file ->> 'content_base64';
  data_url text[] := regexp_match(left(content, 300), '^data:([^,]*);base64,', 'i');
  name text;
  type text;
BEGIN
  IF jsonb_typeof(file -> 'content_base64') IS DISTINCT FROM 'string' THEN
    RETURN file;
  END IF;
  FOREACH name IN ARRAY '{filename, content_type, content_id}'::text[] LOOP
    CONTINUE WHEN jsonb_typeof(file -> name) IS DISTINCT FROM 'string';
    IF name <> 'filename' AND file ->> name = '' THEN
      file := file - name;
    ELSIF name = 'content_id' THEN
      file := file || jsonb_build_object(name, regexp_replace(btrim(outbox_private.unfolded(file ->> name)),
                                                              '^(?:cid:)*<?(?:cid:)*([^<>]+)>?$', E'\\1', 'i'));
    ELSIF file ->> name ~ E'[\t\n]' THEN
      file := file || jsonb_build_object(name, outbox_private.unfolded(file ->> name));
    END IF;
  END LOOP;
  IF data_url IS NOT NULL THEN
    content := substr(content, strpos(content, ',') + 1);
    type := CASE WHEN strpos(data_url[1], '/') > 0 THEN data_url[1] END;
  END IF;
  -- The alphabet for URLs. A text with characters of both is neither.
  IF strpos(content, '+') + strpos(content, '/') = 0 AND strpos(content, '-') + strpos(content, '_') > 0 THEN
    content := replace(replace(content, '-', '+'), '_', '/');
  ELSIF data_url IS NULL AND NOT file ? 'content_id' THEN
    RETURN file;
  END IF;
  IF file ->> 'content_id' IS NOT NULL THEN
    type := coalesce(type, outbox_private.picture_type(content));
  END IF;
  RETURN file || jsonb_strip_nulls(jsonb_build_object(
    'content_base64', content, 'content_type', CASE WHEN file ->> 'content_type' IS NULL THEN type END));
END $_$;



CREATE FUNCTION outbox_private.attachments_as_meant(files jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  files := outbox_private.decoded_container(files);
  IF (CASE jsonb_typeof(files) WHEN 'array' THEN jsonb_array_length(files) ELSE 0 END) NOT BETWEEN 1 AND 1000 THEN
    RETURN files;
  END IF;
  RETURN (SELECT jsonb_agg(outbox_private.attachment_as_meant(file) ORDER BY place)
          FROM jsonb_array_elements(files) WITH ORDINALITY f (file, place));
END $$;



CREATE FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  parent record;
  flags jsonb;
BEGIN
  FOR parent IN SELECT id, key, destination, state, outbox_private.outcome_of(p.state, p.flags) AS outcome
                FROM outbox_private.unsent_parents(after_keys) p LOOP
    INSERT INTO outbox_private.dependency VALUES (parent.id, parent.outcome, child) ON CONFLICT DO NOTHING;
    flags := coalesce(flags, '[]');
    IF parent.outcome <> 'open' AND jsonb_array_length(flags) < 10 THEN
      flags := flags || outbox_private.flag('parent_not_sent', format(
        'It waits for %s, which is %s. Requeue that action, or cancel this one.',
        outbox_private.parent_in_words(parent.key, parent.destination, (outbox_private.read_action(child)).destination),
        parent.state));
    END IF;
  END LOOP;
  RETURN flags;
END $$;



CREATE FUNCTION outbox_private.awaits_fill(value jsonb, unfilled jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN unfilled IS NULL THEN false ELSE outbox_private.names_in(value::text, unfilled) <> '{}' END
$$;



CREATE FUNCTION outbox_private.awaits_notice(d outbox_private.destination, a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.state = 'held' AND a.armed_at IS NULL AND a.unfilled IS NULL AND outbox_private.lacks_notice(d, a)
$$;



CREATE FUNCTION outbox_private.bad_calendar(problem text) RETURNS void
    LANGUAGE sql
    AS $$ SELECT outbox_private.bad_input('payload.calendar', problem) $$;



CREATE FUNCTION outbox_private.bad_input(field text, problem text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB001' USING MESSAGE = field || ' ' || problem, COLUMN = field;
END $$;



CREATE FUNCTION outbox_private.batch_fingerprints(d outbox_private.destination, payload jsonb, unfilled jsonb) RETURNS uuid[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT d.shape @> '{"format": "resend"}' OR jsonb_typeof(payload) <> 'array' THEN
    RETURN NULL;
  END IF;
  RETURN (SELECT array_agg(outbox_private.fingerprint(d, m.mail, NULL, unfilled)) FROM outbox_private.resend_mails(payload) m);
END $$;



CREATE FUNCTION outbox_private.batch_flag(d outbox_private.destination, twin_id bigint) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_set(outbox_private.lookalike_flag(d, t.key, by_subject => false), '{0,message}', to_jsonb(format(
    'It has a mail that %s had too, under another key: a person must approve it if both are meant, or else edit or cancel it.',
    outbox_private.quoted(t.key))))
  FROM outbox_private.action t WHERE t.id = twin_id
$$;



CREATE FUNCTION outbox_private.batch_lookalike_flags(d outbox_private.destination, this_id bigint, own outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  appeared CONSTANT timestamptz := outbox_private.steady(own.compared_at);
  span CONSTANT interval := outbox_private.lookalike_window(d);
BEGIN
  RETURN coalesce(
    outbox_private.batch_flag(d, (
      SELECT o.action_id FROM outbox_private.overlapping_batches(d, this_id, own.batch_fingerprints, own.compared_at) o
      WHERE (outbox_private.steady(o.compared_at), o.action_id) < (appeared, this_id)
         OR NOT o.has_twin AND outbox_private.steady(o.compared_at) <= appeared + span
            AND (SELECT q.finished_at IS NOT NULL OR q.attempts > 0 OR q.armed_at IS NOT NULL AND q.judged_under = d.rules_version
                 FROM outbox_private.queue_or_archive q WHERE q.id = o.action_id)
      ORDER BY o.has_twin, o.compared_at LIMIT 1)),
    (SELECT outbox_private.flag('lookalike',
              'It has the same mail more than once: a person must approve it if that is meant, or else edit or cancel it.')
     FROM unnest(own.batch_fingerprints) print HAVING count(DISTINCT print) < count(*)),
    '[]');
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



CREATE FUNCTION outbox_private.begin_verb(verb text, key text, seen_revision integer, seen_etag text) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  t outbox_private.transition := (SELECT x FROM outbox_private.transition x WHERE x.name = verb);
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_role(verb, VARIADIC CASE t.made_by WHEN 'either' THEN '{agent, reviewer}'::text[]
                                                                    ELSE ARRAY[t.made_by] END);
  a := outbox_private.lock_action(key, as_reviewer => t.made_by = 'reviewer');
  -- Twins are approved or revived one at a time, so that whoever decides on the second sees what became of the first.
  IF verb = 'approve' AND outbox_private.twin_key(a.flags) IS NOT NULL THEN
    PERFORM outbox_private.lock_ended(outbox_private.action_id(outbox_private.twin_key(a.flags))
                                      || outbox_private.approved_copies(a));
  ELSIF a.finished_at IS NOT NULL AND 'held' = ANY (t.targets) THEN
    PERFORM outbox_private.lock_ended(outbox_private.approved_copies(a));
  END IF;
  IF seen_etag IS NOT NULL AND outbox_private.is_stale(a, seen_etag, outbox_private.only_stops(verb)) THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s has changed since you looked: it is at revision %s, and %s', outbox_private.quoted(a.key), a.revision,
      outbox_private.describe_state(a));
  ELSIF outbox_private.exact_state(a.state, a.doubt_since, a.flags) <> ALL (t.sources) THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s in state %s: it %s', translate(verb, '_', ' '),
      outbox_private.quoted(a.key), a.state, outbox_private.describe_state(a));
  ELSIF a.erased_at IS NOT NULL AND NOT t.if_erased THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('can''t %s %s: it was erased', verb, outbox_private.quoted(a.key));
  ELSIF seen_revision <> a.revision THEN
    RAISE SQLSTATE 'OB004' USING HINT = 'Look at it again first', MESSAGE = format(
      '%s is at revision %s, not %s', outbox_private.quoted(a.key), a.revision, seen_revision);
  END IF;
  PERFORM outbox_private.commit_durably();
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.bind_as_meant(bind jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  bind := outbox_private.decoded(bind);
  IF bind IN ('null', '""', '[]', '{}') THEN
    RETURN NULL;
  ELSIF jsonb_typeof(bind) = 'object' THEN
    RETURN (SELECT jsonb_object_agg(key, CASE WHEN value -> 'equals' = 'null' THEN value - 'equals' ELSE value END)
            FROM jsonb_each(bind));
  END IF;
  RETURN bind;
END $$;



CREATE FUNCTION outbox_private.blocked_by(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT (a.has_parents AND outbox_private.is_waiting(a.state)) THEN
    RETURN '[]';
  END IF;
  RETURN (SELECT coalesce(jsonb_agg(outbox_private.shown_parent(p.key, a.agent) ORDER BY p.key), '[]')
          FROM outbox_private.unsent_parents(a.after_keys || outbox_private.bound_keys(a.unfilled)) p);
END $$;



CREATE FUNCTION outbox_private.blocked_template(a outbox_private.full_action, found_flags jsonb, detail text) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.binding
  SELECT p.id, a.id FROM outbox_private.action p WHERE p.key = ANY (outbox_private.bound_keys(a.unfilled))
  ON CONFLICT DO NOTHING;
  a.flags := outbox_private.without_bind_flags(a.flags) || found_flags;
  a.state := outbox_private.state_under(a.flags);
  a.error := detail;
  a.waits_for := 'parent';
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.body_content(body_format text, payload jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT coalesce(jsonb_object_agg(key, CASE
           WHEN (key = 'content_base64' OR key LIKE '%[content_base64]') AND strpos(value, '{{') = 0
           THEN sha256(convert_to(rtrim(outbox_private.packed_base64(value), '='), 'UTF8'))::text ELSE value END), '{}')
  FROM jsonb_each_text(CASE body_format WHEN 'multipart' THEN outbox_private.form_content(payload)
                                        ELSE CASE jsonb_typeof(payload) WHEN 'object' THEN payload END END)
  WHERE value IS NOT NULL AND NOT (key LIKE '%[content_type]' AND value IN ('', 'application/octet-stream'))
$$;



CREATE FUNCTION outbox_private.bounces_in_words(wanted bigint) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT concat(coalesce(b.address, 'A recipient'),
                CASE b.kind WHEN 'complaint' THEN ' complained' ELSE ' was not reached (' || b.status || ')' END,
                ', and the mail has ' || nullif(count(*) OVER () - 1, 0) || ' more such', '.')
  FROM outbox_private.bounce b WHERE b.action_id = wanted ORDER BY b.id DESC LIMIT 1
$$;



CREATE FUNCTION outbox_private.bounces_of(wanted bigint) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object('address', b.address, 'status', b.status,
                                                       'permanent', b.kind <> 'temporary', 'diagnostic', b.diagnostic)
                                    ORDER BY b.id), '[]')
          FROM outbox_private.bounce b WHERE b.action_id = wanted);
END $$;



CREATE FUNCTION outbox_private.bound_keys(bindings jsonb) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT ARRAY(SELECT outbox_private.normal_key(value ->> 'key') FROM jsonb_each(bindings))
$$;



CREATE FUNCTION outbox_private.bound_text(name text, binding jsonb, destination text) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  p outbox_private.full_action;
  value jsonb;
  problem text;
BEGIN
  p := outbox_private.read_key(outbox_private.normal_key(binding ->> 'key'));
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
  IF problem IS NOT NULL THEN
    problem := outbox_private.parent_in_words(p.key, p.destination, destination) || ' ' || problem;
  END IF;
  IF problem IS NOT NULL AND binding ? 'equals' THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('Its condition %s asks for %s, but %s', name, binding -> 'equals', problem);
  ELSIF problem IS NOT NULL THEN
    RAISE SQLSTATE 'OB003' USING MESSAGE = format('%s can''t be filled: %s', outbox_private.placeholder(name), problem);
  END IF;
  RETURN value #>> '{}';
END $$;



CREATE FUNCTION outbox_private.bounded_bytes(field text, value jsonb) RETURNS integer
    LANGUAGE plpgsql
    AS $_$
DECLARE
  bytes integer;
BEGIN
  IF value @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' THEN
    PERFORM outbox_private.bad_input(field, 'is nested more than 64 levels deep');
  END IF;
  -- 1e100000 takes a few bytes here and 100 kB as text, so the digits are counted before a large value becomes text.
  -- The array keeps this linear: jsonb_path_query takes quadratic time over many results.
  IF pg_column_size(value) > 4096 THEN
    PERFORM outbox_private.bad_input(field, 'has numbers that, written out in full, pass the limit of 25 MiB')
    FROM jsonb_array_elements(jsonb_path_query_array(value, 'strict $.** ? (@.type() == "number")')) n
    HAVING sum(scale(n::numeric) + CASE WHEN abs(n::numeric) >= 1e4932 THEN 4932 WHEN abs(n::numeric) > 1e30
                                        THEN length(trunc(n::numeric)::text) ELSE 0 END) > outbox_private.payload_limit();
  END IF;
  -- The program's own JSON reader takes no larger number.
  IF value @? 'strict $.** ? (@.type() == "number" && @.abs() >= 1e4932)' THEN
    PERFORM outbox_private.bad_input(field, 'has a number that is too large: the limit is below 1e4932');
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



CREATE FUNCTION outbox_private.calendar_as_meant(value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  calendar text := value #>> '{}';
  trimmed text;
BEGIN
  IF jsonb_typeof(value) <> 'string' OR octet_length(calendar) > 2 * 1024 * 1024 THEN
    RETURN value;
  END IF;
  calendar := regexp_replace(ltrim(calendar, E'\ufeff \t\r\n'), '\r(?!\n)', E'\n', 'g');
  trimmed := rtrim(calendar, E' \t\r\n');
  calendar := concat(regexp_replace(trimmed, '[\r\n]+[ \t]', '', 'g'),
                     substring(substr(calendar, length(trimmed) + 1) FROM '\r?\n'));
  IF calendar !~* '\nMETHOD[;:]' THEN
    calendar := regexp_replace(calendar, '^BEGIN:VCALENDAR(\r?\n)', format('\&METHOD:%s\1', CASE
      WHEN calendar ~* '\nORGANIZER[;:]' AND calendar ~* '\nATTENDEE[;:]' THEN 'REQUEST' ELSE 'PUBLISH' END), 'i');
  END IF;
  RETURN to_jsonb(calendar);
END $$;



CREATE FUNCTION outbox_private.calendar_clock(property jsonb) RETURNS timestamp without time zone
    LANGUAGE plpgsql
    AS $_$
DECLARE
  n integer[] := regexp_match(property ->> 'value', '^([0-9]{4})([0-9]{2})([0-9]{2})(?:T([0-9]{2})([0-9]{2})([0-9]{2})Z?)?$')::integer[];
BEGIN
  IF n IS NULL OR (upper(property #>> '{parameters, VALUE}') = 'DATE' AND n[4] IS NOT NULL) THEN
    RAISE datetime_field_overflow;
  END IF;
  RETURN make_timestamp(n[1], n[2], n[3], coalesce(n[4], 0), coalesce(n[5], 0), coalesce(n[6], 0));
EXCEPTION WHEN datetime_field_overflow THEN
  PERFORM outbox_private.bad_calendar(format(
    'has the %s %s, which is neither a time like 20270112T100000Z nor a date like 20270112',
    property ->> 'name', outbox_private.quoted(property ->> 'value')));
  RETURN NULL;
END $_$;



CREATE FUNCTION outbox_private.calendar_duration(property jsonb) RETURNS interval
    LANGUAGE plpgsql
    AS $_$
BEGIN
  IF property ->> 'value' !~ '^[+]?P(?=T?[0-9])(?:[0-9]{1,4}W)?(?:[0-9]{1,5}D)?(?:T(?:[0-9]{1,6}H)?(?:[0-9]{1,7}M)?(?:[0-9]{1,9}S)?)?$'
  THEN
    PERFORM outbox_private.bad_calendar(format('has the DURATION %s, which is not a length like PT1H30M',
                                               outbox_private.quoted(property ->> 'value')));
  END IF;
  RETURN ltrim(property ->> 'value', '+')::interval;
END $_$;



CREATE FUNCTION outbox_private.calendar_identity(calendar text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT regexp_replace(calendar, format(E'\n(?:CREATED|LAST-MODIFIED|PRODID%s)[;:][^\n]*', CASE
           WHEN calendar ~* E'\nMETHOD:(?:REQUEST|PUBLISH)' AND calendar !~* E'\n(?:RECURRENCE-ID|STATUS:CANCELLED|SEQUENCE[^\n]*[1-9])'
           THEN '|UID' END), '', 'gi')
$$;



CREATE FUNCTION outbox_private.calendar_mailboxes(property jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  urls text[] := ARRAY(
    SELECT url FROM unnest(ARRAY[property ->> 'value', property #>> '{parameters, EMAIL}'] || ARRAY(
      SELECT string_to_table(property -> 'parameters' ->> name, ',')
      FROM unnest('{SENT-BY, DELEGATED-TO, DELEGATED-FROM, MEMBER}'::text[]) name)) url
    WHERE url ~* '@|^mailto:');
BEGIN
  IF urls = '{}' OR cardinality(urls) > 100 OR octet_length(array_to_string(urls, '')) > 32768 THEN
    PERFORM outbox_private.bad_calendar(format('has the %s %s, which is not an address like mailto:kim@example.com',
                                               property ->> 'name', outbox_private.quoted(property ->> 'value')));
  END IF;
  RETURN (SELECT jsonb_agg(jsonb_build_object(
            'name', CASE place WHEN 1 THEN coalesce(property #>> '{parameters, CN}', '') ELSE '' END,
            'address', outbox_private.envelope_address('payload.calendar', outbox_private.percent_decoded(
                         'payload.calendar', regexp_replace(btrim(url), '^mailto:', '', 'i')))) ORDER BY place)
          FROM unnest(urls) WITH ORDINALITY u (url, place));
END $$;



CREATE FUNCTION outbox_private.calendar_properties(calendar text) RETURNS jsonb[]
    LANGUAGE plpgsql
    AS $_$
DECLARE
  lines text[];
  line text;
  property jsonb;
  properties jsonb[] := '{}';
  unended text[] := '{}';  -- the innermost first
  component text;
  top integer := 0;
BEGIN
  IF octet_length(calendar) > 1024 * 1024 THEN
    PERFORM outbox_private.bad_calendar('is too long: the limit is 1 MiB');
  END IF;
  lines := array_remove(string_to_array(replace(calendar, E'\r\n', E'\n'), E'\n'), '');
  IF cardinality(lines) > 5000 THEN
    PERFORM outbox_private.bad_calendar('has more than 5,000 lines');
  ELSIF upper(lines[1] COLLATE "C") IS DISTINCT FROM 'BEGIN:VCALENDAR' THEN
    PERFORM outbox_private.bad_calendar(format('must be iCalendar text, whose first line is BEGIN:VCALENDAR, not %s',
                                               outbox_private.quoted(lines[1])));
  END IF;
  FOREACH line IN ARRAY lines LOOP
    property := outbox_private.calendar_property(line);
    component := upper(property ->> 'value' COLLATE "C");
    IF unended = '{}' AND properties <> '{}' THEN
      PERFORM outbox_private.bad_calendar(format('has %s after END:VCALENDAR', outbox_private.quoted(line)));
    ELSIF property ->> 'name' = 'END' THEN
      IF component <> unended[1] THEN
        PERFORM outbox_private.bad_calendar(format('has %s where END:%s is due', outbox_private.quoted(line), unended[1]));
      END IF;
      unended := unended[2:];
      CONTINUE;
    ELSIF property ->> 'name' = 'BEGIN' THEN
      IF NOT (CASE cardinality(unended) WHEN 0 THEN true WHEN 1 THEN component IN ('VEVENT', 'VTIMEZONE')
                   ELSE cardinality(unended) < 4 AND component ~ '^[A-Z0-9-]{1,40}$'
                        AND component NOT IN ('VCALENDAR', 'VEVENT', 'VTIMEZONE', 'VTODO', 'VJOURNAL') END) THEN
        PERFORM outbox_private.bad_calendar(format('has %s inside %s%s', outbox_private.quoted(line), unended[1],
          CASE cardinality(unended) WHEN 1 THEN ', but may hold only events: send any other calendar as an attachment' END));
      END IF;
      unended := component || unended;
      top := top + (cardinality(unended) = 2)::integer;
    END IF;
    properties := array_append(properties, property || jsonb_build_object(
      'component', unended[1], 'top', CASE WHEN cardinality(unended) > 1 THEN top END));
  END LOOP;
  IF unended <> '{}' THEN
    PERFORM outbox_private.bad_calendar(format('ends before END:%s', unended[1]));
  END IF;
  RETURN properties;
END $_$;



CREATE FUNCTION outbox_private.calendar_property(line text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $_$
DECLARE
  parts text[] := regexp_match(line, '^([A-Za-z0-9-]+)((?:;[A-Za-z0-9-]+=(?:"[^"]*"|[^";:])*)*):(.*)$');
  parameters jsonb := '{}';
  repeats boolean;
BEGIN
  IF outbox_private.has_control(replace(line, E'\t', '')) THEN
    PERFORM outbox_private.bad_calendar(format('has a control character in the line %s', outbox_private.quoted(line)));
  ELSIF parts IS NULL THEN
    PERFORM outbox_private.bad_calendar(format(
      E'has the line %s, which is not NAME:value; a line break inside a value is written \\n', outbox_private.quoted(line)));
  ELSIF parts[2] <> '' THEN
    SELECT jsonb_object_agg(upper(m[1] COLLATE "C"), replace(m[2], '"', '')),
           count(*) > count(DISTINCT upper(m[1] COLLATE "C")) INTO parameters, repeats
    FROM regexp_matches(parts[2], ';([^=]+)=((?:"[^"]*"|[^";])*)', 'g') m;
    IF repeats AND upper(parts[1] COLLATE "C") IN ('ATTENDEE', 'ORGANIZER', 'DTSTART', 'DTEND') THEN
      PERFORM outbox_private.bad_calendar(format('has a parameter twice in the line %s', outbox_private.quoted(line)));
    END IF;
  END IF;
  RETURN jsonb_build_object('name', upper(parts[1] COLLATE "C"), 'parameters', parameters, 'value', parts[3]);
END $_$;



CREATE FUNCTION outbox_private.calendar_text(property jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT nullif(replace(regexp_replace(regexp_replace(replace(property ->> 'value', E'\\\\', chr(1)),
                                                      E'\\\\[Nn]', E'\n', 'g'), E'\\\\([,;])', E'\\1', 'g'), chr(1), E'\\'), '')
$$;



CREATE FUNCTION outbox_private.calendar_time(property jsonb, zones jsonb, OUT clock timestamp without time zone, OUT is_date boolean, OUT zone text, OUT zone_in_words text, OUT moment timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
  minutes integer;
  offsets jsonb;
  place text;
BEGIN
  clock := outbox_private.calendar_clock(property);
  is_date := length(property ->> 'value') = 8;
  zone := CASE WHEN property ->> 'value' LIKE '%Z' THEN 'UTC' WHEN NOT is_date THEN property #>> '{parameters, TZID}' END;
  place := coalesce(outbox_private.place_of_zone(clock, zone), zone);
  moment := outbox_private.moment_in_zone(clock, place);
  IF zone IS NULL OR property ->> 'value' LIKE '%Z' THEN
    zone_in_words := coalesce(zone, 'in each reader''s own time zone');
    RETURN;
  END IF;
  minutes := extract(epoch FROM clock - (moment AT TIME ZONE 'UTC')) / 60;
  offsets := jsonb_build_array(to_char(sign(minutes) * (abs(minutes) / 60 * 100 + abs(minutes) % 60), 'SG0000'));
  -- Some programs go by the zone's name, and others by its definition.
  IF zones ? zone AND NOT zones -> zone @> offsets THEN
    offsets := zones -> zone;
    moment := NULL;
  ELSIF moment IS NULL THEN
    PERFORM outbox_private.bad_calendar(format(
      'has its %s in the time zone %s, which is not a name like Europe/Berlin, and which no VTIMEZONE defines',
      property ->> 'name', outbox_private.quoted(zone)));
  END IF;
  zone_in_words := zone || ', ' || (SELECT string_agg('UTC' || overlay(left(o, 5) PLACING ':' FROM 4 FOR 0), ' or ')
                                    FROM jsonb_array_elements_text(offsets) o);
  zone := place;
END $$;



CREATE FUNCTION outbox_private.calendar_warnings(calendar jsonb, addresses jsonb) RETURNS text[]
    LANGUAGE sql STABLE
    AS $_$
  SELECT ARRAY[
    CASE WHEN calendar ->> 'method' = 'PUBLISH' AND calendar @? '$.events[*].guests[*]'
         THEN 'Its calendar has guests, but METHOD:PUBLISH: mail programs offer to accept only with METHOD:REQUEST.'
         WHEN calendar ->> 'method' <> 'PUBLISH' AND calendar @? '$.events[*] ? (@.uid == null || @.organizer == null)'
         THEN 'Its calendar has an event without UID or without ORGANIZER: mail programs need both to act on it.' END,
    CASE WHEN calendar ->> 'method' = 'REQUEST' AND NOT EXISTS (
           SELECT FROM jsonb_array_elements(calendar -> 'people') person
           WHERE outbox_private.lower_case(person ->> 'address')
                 IN (SELECT outbox_private.lower_case(r) FROM jsonb_array_elements_text(outbox_private.recipient_addresses(addresses)) r))
         THEN 'No recipient is an ATTENDEE of its calendar: some mail programs offer to accept only to those who are.' END]
$_$;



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



CREATE FUNCTION outbox_private.cap_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  money jsonb := outbox_private.money_of(d, a);
  is_current boolean := true;
  flag jsonb;
BEGIN
  IF money IS NOT NULL THEN
    is_current := outbox_private.update_total(d.name, money ->> 'currency', moment, 200);
  END IF;
  flag := outbox_private.cap_flag(d, money);
  IF flag IS NULL OR a.doubt_since IS NOT NULL OR outbox_private.is_waived(a, flag) THEN
    RETURN '[]';
  END IF;
  RETURN CASE WHEN is_current THEN flag END;  -- a total that is out of date may yet fall
END $$;



CREATE FUNCTION outbox_private.card_content(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  r outbox_private.revision := outbox_private.latest_revision(a);
BEGIN
  RETURN outbox_private.outline(a) || jsonb_build_object(
    'version', outbox_private.card_version(a), 'kind', (outbox_private.destination_of(a)).kind,
    'format', outbox_private.payload_format(outbox_private.destination_of(a)),
    'is_template', a.unfilled IS NOT NULL, 'is_sent_back', outbox_private.is_sent_back(a.state, a.flags),
    'standing', outbox_private.describe_state(a), 'listed_tool', outbox_private.listed_tool(a),
    'payload', CASE WHEN r.bytes <= 64 * 1024 THEN r.payload::text END,
    'verbs', ARRAY(SELECT t.name FROM outbox_private.transition t
                   WHERE t.name IN ('approve', 'hold', 'cancel', 'send_back') AND outbox_private.is_waiting(a.state)
                     AND a.doubt_since IS NULL AND a.state = ANY (t.sources)));
END $$;



CREATE FUNCTION outbox_private.card_version(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  RETURN concat_ws(' ', outbox_private.etag(a), extract(epoch FROM a.release_at), a.armed_at IS NULL,
    d.rules_version, d.removed, d.down_since IS NULL, outbox_private.rest_in_words(d),
    EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)),
    jsonb_array_length(outbox_private.blocked_by(a)),
    (SELECT max(e.id) FROM outbox_private.event e WHERE e.action_id = a.id AND e.type IN ('approved', 'approval_given', 'held')));
END $$;



CREATE FUNCTION outbox_private.chain_lag() RETURNS numeric
    LANGUAGE sql STABLE
    AS $$
  SELECT greatest(0, (SELECT round(extract(epoch FROM now() - e.at), 3)
                      FROM outbox_private.progress p, outbox_private.events_in(p.unchained, 1) e))
$$;



CREATE FUNCTION outbox_private.chain_problem() RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'the log''s chain lacks a head that a dispatcher held: the database was restored, or its log rewritten'
  WHERE EXISTS (SELECT FROM outbox_private.lost_head)
$$;



CREATE FUNCTION outbox_private.chain_state(own_epoch bigint) RETURNS TABLE(outbox_id uuid, latest text, next_ids int8multirange, more boolean)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 2500;
  ready int8multirange := outbox_private.unchained_ids() - (SELECT unread FROM outbox_private.progress);
BEGIN
  -- Ids that were rolled back get a link even with no event beside them, so that none can be inserted there.
  next_ids := nullif(ready * int8multirange(int8range(NULL, (SELECT e.id + batch FROM outbox_private.events_in(ready, 1) e))), '{}');
  RETURN QUERY
  SELECT c.outbox_id, (SELECT outbox_private.head_text(l) FROM outbox_private.chain_link l ORDER BY l.number DESC LIMIT 1),
         next_ids, next_ids <> ready
  FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch);
END $$;



CREATE FUNCTION outbox_private.change_action(transition_name text, a outbox_private.full_action, detail jsonb, old_flags jsonb DEFAULT NULL::jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  detail := jsonb_strip_nulls(detail || jsonb_build_object('via', outbox_private.acting_via()));
  PERFORM outbox_private.apply_transition(transition_name, ARRAY[outbox_private.queue_row(a)], ARRAY[detail]);
  UPDATE outbox_private.action
  SET (reason, not_before, after_keys, bind, agent_revision, stops, edited, reviewed, held_until, approved_flags,
       cancelled_from)
    = (a.reason, a.not_before, a.after_keys, a.bind, a.agent_revision, a.stops, a.edited, a.reviewed, a.held_until,
       a.approved_flags, CASE a.state WHEN 'cancelled' THEN a.cancelled_from END)
  WHERE id = a.id;
  PERFORM outbox_private.ask_for_recount(a.id);
  IF NOT old_flags @> a.flags THEN
    PERFORM outbox_private.log_event(a, 'flagged', jsonb_build_object('flags', a.flags));
  END IF;
END $$;



CREATE FUNCTION outbox_private.charted_as(type text, detail jsonb, key text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN NOT (key LIKE 'outbox:digest:%' OR key LIKE 'outbox:hook:%') THEN outbox_private.counted_as(type, detail) END
$$;



CREATE FUNCTION outbox_private.chat_problems(with_detail boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT string_agg(
    CASE WHEN (outbox_private.has_holder(c) AND c.channel = p.value ->> 'channel') IS NOT TRUE
         THEN format('%s gets no cards: no `outbox web` is running with the dispatcher''s [chat.%s].', initcap(p.key), p.key)
         WHEN c.problem IS NOT NULL
         THEN concat('The cards in ', initcap(p.key), ' are not working',
                     CASE WHEN with_detail THEN ': ' || rtrim(c.problem, '.') END, '.') END, ' ' ORDER BY p.key)
  FROM jsonb_each(outbox_private.settings() -> 'chats') p LEFT JOIN outbox_private.chat c ON c.name = p.key
$$;



CREATE FUNCTION outbox_private.check_attachment(field text, file jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  PERFORM outbox_private.check_members(field, file,
                                       '{filename, content_type, content_id, content_base64, disposition, transfer_encoding}');
  -- A name that is left out is a mistake. Null says that the part has none, and then its type must tell what it is.
  IF file -> 'filename' IS DISTINCT FROM 'null' OR file ->> 'content_type' IS NULL THEN
    PERFORM outbox_private.check_name(field || '.filename', outbox_private.string_of(field || '.filename', file -> 'filename'));
  END IF;
  IF file ->> 'disposition' NOT IN ('inline', 'attachment') THEN
    PERFORM outbox_private.bad_input(field || '.disposition', 'must be "inline" or "attachment"');
  ELSIF file ->> 'transfer_encoding' NOT IN ('base64', 'quoted-printable') THEN
    PERFORM outbox_private.bad_input(field || '.transfer_encoding', 'must be "base64" or "quoted-printable"');
  END IF;
  IF file ->> 'content_type' IS NOT NULL THEN
    IF outbox_private.line_of(field || '.content_type', file -> 'content_type')
       !~ '^[A-Za-z0-9!#$&^_.+-]+/[A-Za-z0-9!#$&^_.+-]+ *(?:;.*)?$' OR length(file ->> 'content_type') > 255 THEN
      PERFORM outbox_private.bad_input(field || '.content_type', 'must be a media type like application/pdf');
    END IF;
  END IF;
  IF file ->> 'content_id' IS NOT NULL THEN
    IF outbox_private.string_of(field || '.content_id', file -> 'content_id') !~ '^[!#-&*-;=?-~]{1,255}$' THEN
      PERFORM outbox_private.bad_input(field || '.content_id',
        'must be a name like logo or logo@example.com: up to 255 ASCII characters, with no space, quote, () or <>');
    END IF;
  END IF;
  IF NOT outbox_private.is_base64(outbox_private.string_of(field || '.content_base64', file -> 'content_base64')) THEN
    PERFORM outbox_private.bad_input(field || '.content_base64', 'is not valid base64');
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_attachments(field text, attachments jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  file jsonb;
  content_ids text[] := '{}';
BEGIN
  IF jsonb_typeof(attachments) <> 'array' THEN
    PERFORM outbox_private.bad_input(field, 'must be an array of {filename, content_type, content_base64}');
  ELSIF jsonb_array_length(attachments) > 1000 THEN
    PERFORM outbox_private.bad_input(field, 'has more than 1,000 entries');
  END IF;
  FOR i IN 0 .. jsonb_array_length(attachments) - 1 LOOP
    file := attachments -> i;
    PERFORM outbox_private.check_attachment(format('%s[%s]', field, i), file);
    IF file ->> 'content_id' = ANY (content_ids) THEN
      PERFORM outbox_private.bad_input(format('%s[%s].content_id', field, i), format(
        'is also that of attachments[%s]: each needs its own', array_position(content_ids, file ->> 'content_id') - 1));
    END IF;
    content_ids := array_append(content_ids, file ->> 'content_id');
  END LOOP;
END $$;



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
  IF (outbox_private.read_key(parent_key)).agent <> outbox_private.actor() THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s.key: %s belongs to another agent', field,
                                                        outbox_private.quoted(parent_key));
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_body_bytes(field text, value jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  written text := outbox_private.string_of(field, value);
BEGIN
  IF NOT outbox_private.is_base64(written) AND NOT outbox_private.awaits_fill(value, unfilled) THEN
    PERFORM outbox_private.bad_input(field, CASE WHEN starts_with(written, 'data:')
      THEN 'is a data: URL: give only the base64 after its comma' ELSE 'is not valid base64' END);
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_body_type(field text, value jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  written text := outbox_private.line_of(field, value);
BEGIN
  IF NOT outbox_private.awaits_fill(value, unfilled) AND (length(written) > 255
     OR written COLLATE "C" !~ '^[A-Za-z0-9!#$&^_.+-]+/[A-Za-z0-9!#$&^_.+-]+ *(?:;[ -~]*)?$') THEN
    PERFORM outbox_private.bad_input(field, 'must be a media type like image/png, in at most 255 ASCII characters');
  END IF;
END $_$;



CREATE FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN (SELECT max(c.number) FROM outbox_private.correction c WHERE c.action_id = this_id AND c.revision = this_revision);
END $$;



CREATE FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN a.doubt_since IS NOT NULL AND EXISTS (
    SELECT FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number >= coalesce((outbox_private.retry_of(a.id)).doubt_from, 0) AND t.arrived);
END $$;



CREATE FUNCTION outbox_private.twin_states(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  shown outbox_private.full_action := outbox_private.shown_twin(a);
BEGIN
  RETURN (SELECT outbox_private.twin_state(t) || '-'
                 || CASE shown.id WHEN t.id THEN 'none' ELSE outbox_private.twin_state(shown) END
          FROM outbox_private.read_key(outbox_private.twin_key(a.flags)) t WHERE t.id IS NOT NULL);
END $$;



CREATE FUNCTION outbox_private.etag(a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    RETURN concat((a).revision, '-', "left"(encode(sha256(convert_to(concat((a).key, ' ', (a).revision, ' ', (a).state, (a).flags, (a).attempts, ' ', (a).generation, ' ', (a).stops, ((a).doubt_since IS NULL), ((a).erased_at IS NULL), CASE WHEN ((a).doubt_since IS NOT NULL) THEN outbox_private.is_known_to_have_arrived(a) ELSE NULL::boolean END, CASE WHEN ((a).reviewed OR ((a).attempts > 0) OR ((a).state <> 'held'::text)) THEN outbox_private.correction_number((a).id, (a).revision) ELSE NULL::bigint END), 'UTF8'::name)), 'hex'::text), 16), CASE WHEN ((a).flags @? '$[*]."twin"'::jsonpath) THEN ('-'::text || outbox_private.twin_states(a)) ELSE NULL::text END);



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



CREATE FUNCTION outbox_private.hidden_destinations() RETURNS text[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT d.name FROM outbox_private.destination d
    WHERE d.guards ? 'reviewers'
      AND (SELECT outbox_private.has_role('reviewer')
                  AND (outbox_private.is_acting() OR NOT pg_has_role(session_user, current_user, 'MEMBER')))
      AND (d.guards -> 'reviewers' ? (SELECT outbox_private.actor() WHERE outbox_private.acting_via() IS DISTINCT FROM 'link'))
          IS NOT TRUE);
END $$;



CREATE FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN destinations <> '{}' AND EXISTS (
    SELECT FROM outbox_private.mention m WHERE m.notification_id = notification AND m.destination = ANY (destinations));
END $$;



CREATE FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((destination = ANY (hidden)) OR ((agent = ANY (ARRAY['(hook)'::text, '(outbox)'::text])) AND outbox_private.is_about_any(id, hidden)));



CREATE FUNCTION outbox_private.may_read() RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF current_setting('session_replication_role') = 'replica' THEN
    PERFORM outbox_private.refuse_view_write();
  END IF;
  RETURN outbox_private.require_role('read actions', 'agent', 'reviewer') IS NOT NULL;
END $$;



CREATE FUNCTION outbox_private.sees_all() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (outbox_private.has_role('reviewer'::text) AND (outbox_private.hidden_destinations() = '{}'::text[]));



CREATE FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) RETURNS text[]
    LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN ARRAY(SELECT outbox_private.shown_parent(k, child_agent) FROM unnest(after_keys) k);
END $$;



CREATE FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) RETURNS jsonb
    LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg(b.key, b.value || jsonb_build_object(
                   'key', outbox_private.shown_parent(b.value ->> 'key', child_agent))) FROM jsonb_each(bind) b);
END $$;



CREATE VIEW outbox_private.visible_action AS
 SELECT a.id,
    a.created_at,
    a.key,
    a.run,
    a.key_parts,
    a.reason,
    a.not_before,
    a.after_keys,
    a.bind,
    a.agent_revision,
    a.stops,
    a.edited,
    a.reviewed,
    a.held_until,
    a.approved_flags,
    a.cancelled_from,
    a.release_at,
    a.revision,
    a.generation,
    a.attempts,
    a.judged_under,
    a.armed_at,
    a.is_notification,
    a.has_parents,
    a.destination,
    a.agent,
    a.state,
    a.waits_for,
    a.flags,
    a.unfilled,
    a.expires_at,
    a.withheld_until,
    a.doubt_since,
    a.error,
    a.finished_at,
    a.settled_by,
    a.result,
    a.erased_at,
    outbox_private.etag(a.*) AS etag
   FROM outbox_private.full_action a
  WHERE (( SELECT outbox_private.may_read() AS may_read) AND (( SELECT outbox_private.sees_all() AS sees_all) OR (a.agent = ( SELECT outbox_private.actor() AS actor)) OR (( SELECT outbox_private.has_role('reviewer'::text) AS has_role) AND (NOT outbox_private.is_hidden(a.id, a.destination, a.agent, ( SELECT outbox_private.hidden_destinations() AS hidden_destinations))))));



CREATE VIEW outbox_private.action_row WITH (security_barrier='true') AS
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
        CASE
            WHEN ( SELECT (outbox_private.hidden_destinations() = '{}'::text[])) THEN a.after_keys
            ELSE outbox_private.shown_after_keys(a.after_keys, (a.agent COLLATE "default"))
        END AS after_keys,
        CASE
            WHEN ( SELECT (outbox_private.hidden_destinations() = '{}'::text[])) THEN a.bind
            ELSE outbox_private.shown_bind(a.bind, a.agent)
        END AS bind,
    NULL::text AS if_different,
    NULL::text AS outcome,
    a.etag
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
  here jsonb := outbox_private.cluster_identity();
  c outbox_private.control;
  changed text[];
BEGIN
  SELECT * INTO c FROM outbox_private.control;
  changed := ARRAY(SELECT key FROM jsonb_each(here) WHERE value <> c.cluster_identity -> key);
  IF changed && '{database, tables, cluster}' THEN
    PERFORM outbox_private.notice_restore('it was loaded from a dump, copied or moved');
  ELSIF 'branch' = ANY (changed) THEN
    PERFORM outbox_private.notice_restore('it is another branch, or its branch was restored');
  ELSIF 'timeline' = ANY (changed) AND NOT trust_failover THEN
    PERFORM outbox_private.notice_restore('a replica was promoted, or a backup recovered');
  ELSIF c.beat < known_beat THEN
    PERFORM outbox_private.notice_restore('it is behind the dispatcher''s journal');
  ELSIF EXISTS (SELECT FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id) THEN
    PERFORM outbox_private.notice_restore('its rows were loaded from a dump of another outbox');
  ELSIF c.epoch = 0 THEN
    -- Some of a dump's tables in a freshly migrated outbox: the control row is new, and the history is not.
    PERFORM outbox_private.notice_restore('its rows were loaded from a dump')
    WHERE EXISTS (SELECT FROM outbox_private.event WHERE type = 'took_over');
  END IF;
  IF outbox_private.drop_doubled_rows() THEN
    PERFORM outbox_private.notice_doubled_rows();
  END IF;
  DELETE FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id;
  INSERT INTO outbox_private.origin VALUES (c.outbox_id) ON CONFLICT DO NOTHING;
  -- After a restore, a hidden sign's old value would report the same restore again.
  UPDATE outbox_private.control
  SET cluster_identity = CASE WHEN quarantined_to IS NULL THEN coalesce(cluster_identity, '{}') || here ELSE here END,
      beat = greatest(beat, known_beat);
END $$;



CREATE FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  d.shape := shape;
  d := outbox_private.without_guards(d);
  PERFORM outbox_private.check_payload(d, outbox_private.filled_digest(template, jsonb_build_object(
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
  WHEN 'calendar' THEN checked := outbox_private.string_of(field, value);  -- check_payload reads it
  WHEN 'line' THEN checked := outbox_private.line_of(field, value);
  WHEN 'addresses' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF spec ? 'verbatim' THEN
      PERFORM outbox_private.check_structured_header(field, 'To', 'addresses',
                                                     array_to_string(outbox_private.lines_of(field, value), ', '));
    END IF;
  WHEN 'address' THEN
    addresses := outbox_private.parse_addresses(field, value);
    IF jsonb_array_length(addresses) <> 1 THEN
      PERFORM outbox_private.bad_input(field, 'must be exactly one address');
    ELSIF NOT (spec -> 'allowed' ? '*' OR outbox_private.address_matches(addresses #>> '{0,address}', spec -> 'allowed')) THEN
      PERFORM outbox_private.bad_input(field, format('is %s, but this destination allows only %s',
                                                     addresses #> '{0,address}', spec -> 'allowed'));
    END IF;
  WHEN 'message_ids' THEN PERFORM outbox_private.check_message_ids(field, value);
  WHEN 'headers' THEN PERFORM outbox_private.check_headers(field, value, spec);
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



CREATE FUNCTION outbox_private.check_guard(name text, value jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  checker text;
BEGIN
  SELECT g.phases ->> 'check' INTO checker FROM outbox_private.guard g WHERE g.setting = name;
  IF NOT FOUND THEN
    PERFORM outbox_private.bad_input('guards', format('has %s, which is no guard', outbox_private.quoted(name)));
  ELSIF checker IS NOT NULL THEN
    EXECUTE format('SELECT outbox_private.%I($1)', checker) USING value;
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_headers(field text, headers jsonb, spec jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  header record;
  line text;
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
    ELSIF EXISTS (SELECT FROM jsonb_array_elements_text(spec -> 'reserved') r
                  WHERE header.folded = r OR (right(r, 1) = '*' AND starts_with(header.folded, left(r, -1)))) THEN
      PERFORM outbox_private.bad_input(field || '.' || header.name,
                                       'is set by Outbox, or by another member of the payload');
    END IF;
    -- An array repeats the header.
    FOREACH line IN ARRAY CASE jsonb_typeof(header.value)
      WHEN 'array' THEN outbox_private.lines_of(field || '.' || header.name, header.value)
      ELSE ARRAY[outbox_private.line_of(field || '.' || header.name, header.value)] END
    LOOP
      CONTINUE WHEN (spec -> 'syntax' ? header.folded) IS NOT TRUE;
      IF octet_length(line) > 32768 THEN
        PERFORM outbox_private.bad_input(field || '.' || header.name, 'is too long: the limit is 32 KiB');
      END IF;
      PERFORM outbox_private.check_structured_header(field || '.' || header.name, header.name,
                                                     spec -> 'syntax' ->> header.folded, line);
    END LOOP;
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



CREATE FUNCTION outbox_private.check_key_parts(a outbox_private.full_action, new_payload jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.bad_input('payload.' || p.key, format(
    'must stay %s, since the key %s is built from it: cancel this action, and queue another',
    outbox_private.quoted(p.value), outbox_private.quoted(a.key)))
  FROM jsonb_each_text(a.key_parts) p
  WHERE CASE WHEN outbox_private.key_part(new_payload, p.key) = p.value THEN false
             ELSE (outbox_private.key_part(new_payload, p.key)
                   = outbox_private.key_part((outbox_private.latest_revision(a)).payload, p.key)) IS NOT TRUE END;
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
    SET standard_conforming_strings TO 'on'
    AS $_$
BEGIN
  PERFORM outbox_private.bad_input(field, format('holds %s, which is not a message id like <id@example.com>',
                                                 outbox_private.quoted(id)))
  FROM unnest(outbox_private.lines_of(field, value)) line,
       regexp_split_to_table(replace(line, '><', '> <'), '[ ,]+') id
  WHERE octet_length(id) > 900 OR id !~ '^(?:<[!-;=?-~]+>|[!-;=?-~]*)$'
     OR (id ~ '^[^<]' AND (regexp_replace(id, '@\[[0-9A-Za-z:.]+\]$', '@') ~ '[]["();\\]|^[{'']|[}'']$'
                           OR id ~* '^(?:none|null|nil|undefined)$|^mailto:|^=\?'
                           OR (strpos(id, '@') = 0 AND id <> btrim(line))));
END $_$;



CREATE FUNCTION outbox_private.check_money(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  payload jsonb := r.payload;
  setting text;
  path text[];
  currency text := outbox_private.currency_in(spec, payload);
BEGIN
  FOREACH setting IN ARRAY '{field, currency_field}'::text[] LOOP
    path := string_to_array(spec ->> setting, '.');
    CONTINUE WHEN path IS NULL OR cause = 'release';
    IF a.unfilled IS NOT NULL THEN
      CONTINUE WHEN outbox_private.names_in(coalesce(payload #> path, payload #> path[:1])::text, a.unfilled) <> '{}';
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



CREATE FUNCTION outbox_private.check_multipart(payload jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  part record;
BEGIN
  IF payload ? 'content_base64' THEN
    PERFORM outbox_private.bad_input('payload',
      'is a file itself: put that under the name of its field, as in {"file": {"filename": ..., "content_base64": ...}}');
  ELSIF jsonb_array_length(jsonb_path_query_array(payload, 'strict $.**{1 to last}.type()')) > 10000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 10,000 values, which is the limit for multipart');
  END IF;
  FOR part IN
    WITH RECURSIVE member (parent, place, name, is_sound, value) AS (
      SELECT '', 'payload', '', true, payload
      UNION ALL
      SELECT m.place, m.place || left(c.step, 1001), c.name,
             c.name <> '' AND NOT outbox_private.has_control(c.name) AND octet_length(m.place) + octet_length(c.step) <= 1000,
             c.value
      FROM member m, LATERAL (
        SELECT '.' || key, key, value FROM jsonb_each(CASE jsonb_typeof(m.value) WHEN 'object' THEN m.value END)
        WHERE NOT m.value ? 'content_base64'
        UNION ALL
        SELECT '[' || n - 1 || ']', (n - 1)::text, item
        FROM jsonb_array_elements(CASE jsonb_typeof(m.value) WHEN 'array' THEN m.value END) WITH ORDINALITY i (item, n)
      ) c (step, name, value)
      WHERE m.is_sound)
    SELECT * FROM member
    WHERE NOT is_sound OR parent <> '' AND jsonb_typeof(value) = 'object' AND value ?| '{filename, content_base64}'
  LOOP
    IF NOT part.is_sound THEN
      PERFORM outbox_private.bad_input(part.parent, format(
        'has the member %s: a field''s name must be one line, not empty, and with those above it at most 1,000 bytes',
        outbox_private.quoted(part.name)));
    ELSIF NOT part.value ? 'content_base64' THEN
      PERFORM outbox_private.bad_input(part.place, 'has a filename but no content_base64, which must hold the file''s bytes');
    END IF;
    PERFORM outbox_private.check_upload(part.place, part.value, unfilled);
  END LOOP;
END $_$;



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
  parent_id bigint := outbox_private.action_id(parent_key);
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
    AS $_$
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
      -- A fill changes only strings, so a list of files or a table of headers must be one already.
      IF outbox_private.names_in(value::text, unfilled) <> '{}' AND (CASE spec ->> 'type'
           WHEN 'headers' THEN jsonb_typeof(value) = 'object'
           WHEN 'attachments' THEN jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "object")'
           WHEN 'calendar' THEN jsonb_typeof(value) = 'string'
           ELSE true END) THEN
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
    IF spec ->> 'type' = 'calendar' THEN
      addresses := coalesce(addresses, '{}')
                   || jsonb_build_object('guests', outbox_private.read_calendar(value #>> '{}') -> 'people');
    END IF;
    CONTINUE WHEN parsed IS NULL;
    addresses := coalesce(addresses, '{}') || jsonb_build_object(spec ->> 'name', parsed);
    IF spec @> '{"recipients": true}' THEN
      recipients := recipients + jsonb_array_length(parsed);
    END IF;
  END LOOP;

  IF d.shape @> '{"closed": true}' THEN
    PERFORM outbox_private.check_members('payload', payload, known);
  END IF;
  IF recipients > 1000 THEN
    PERFORM outbox_private.bad_input('payload', format('has %s recipients, and the limit is 1,000', recipients));
  ELSIF recipients > (d.shape ->> 'max_recipients')::integer THEN
    -- An address that is given twice gets one copy.
    PERFORM outbox_private.bad_input('payload', format('has %s recipients, and this destination''s max_recipients is %s',
                                                       different, d.shape -> 'max_recipients'))
    FROM (SELECT count(DISTINCT lower(address COLLATE "C"))
          FROM jsonb_array_elements_text(outbox_private.recipient_addresses(addresses)) address) counted (different)
    WHERE different > (d.shape ->> 'max_recipients')::integer;
  END IF;
  FOR i IN 0 .. jsonb_array_length(any_of) - 1 LOOP
    IF NOT (any_of -> i) ?| filled THEN
      PERFORM outbox_private.bad_input('payload', format('needs at least one of %s, not empty', any_of -> i));
    END IF;
  END LOOP;
  CASE d.shape ->> 'format'
  WHEN 'multipart' THEN PERFORM outbox_private.check_multipart(payload, unfilled);
  WHEN 'raw' THEN PERFORM outbox_private.check_raw(payload, unfilled);
  WHEN 'tool' THEN PERFORM outbox_private.check_tool_is_named(d, payload, unfilled);
  WHEN 'resend' THEN addresses := outbox_private.check_resend(d, payload, unfilled);
  ELSE NULL;
  END CASE;
END $_$;



CREATE FUNCTION outbox_private.check_raw(payload jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.check_body_type('payload.content_type', payload -> 'content_type', unfilled);
  IF num_nonnulls(payload ->> 'text', payload ->> 'content_base64') <> 1 THEN
    PERFORM outbox_private.bad_input('payload', 'needs either text or content_base64, and not both');
  ELSIF payload ->> 'text' IS NULL THEN
    PERFORM outbox_private.check_body_bytes('payload.content_base64', payload -> 'content_base64', unfilled);
  ELSE
    PERFORM outbox_private.string_of('payload.text', payload -> 'text');
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_release(d outbox_private.destination, a outbox_private.full_action) RETURNS void
    LANGUAGE sql
    AS $$
  SELECT outbox_private.run_validate_guards(d, a, outbox_private.latest_revision(a), 'release') WHERE a.doubt_since IS NULL
$$;



CREATE FUNCTION outbox_private.check_report(report jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  IF (report @@ 'strict $.message_ids.size() <= 4 && $.server_ids.size() <= 4 && $.recipients.size() <= 1000
                 && !exists($.message_ids[*] ? (@.type() != "string")) && !exists($.server_ids[*] ? (@.type() != "string"))
                 && !exists($.recipients[*] ? (!exists(@ ? (
                   @.addresses.size() <= 4 && !exists(@.addresses[*] ? (@.type() != "string")) && @.diagnostic.type() == "string"
                   && @.status like_regex "^([45][.][0-9]{1,3}[.][0-9]{1,3}|complaint)$"))))') IS NOT TRUE
     OR octet_length(report::text) > 4 * 1024 * 1024 THEN
    PERFORM outbox_private.bad_input('report', 'must have the lists message_ids, server_ids and recipients, and each recipient '
                                               'its addresses, a status such as 5.1.1, and a diagnostic');
  ELSIF EXISTS (SELECT FROM jsonb_array_elements(report -> 'recipients') r,
                            jsonb_array_elements_text((r -> 'addresses') || (r -> 'diagnostic')) words
                WHERE length(words) > 400 OR outbox_private.has_control(words)) THEN
    PERFORM outbox_private.bad_input('report', 'has an address or a diagnostic that is not one line of up to 400 characters');
  END IF;
END $_$;



CREATE FUNCTION outbox_private.check_resend(d outbox_private.destination, payload jsonb, unfilled jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  addresses jsonb;
BEGIN
  IF jsonb_array_length(CASE jsonb_typeof(payload) WHEN 'array' THEN payload END) > 1000 THEN
    PERFORM outbox_private.bad_input('payload', 'has more than 1,000 mails');
  END IF;
  PERFORM outbox_private.bad_input('payload', 'has too many recipients: the limits are 20,000 addresses, 5,000 lists and 2 MiB')
  FROM outbox_private.resend_recipient_lists(payload) l, CAST(l.list AS text) written
  HAVING sum(octet_length(written) - octet_length(replace(written, '@', ''))) > 20000 OR count(*) > 5000
      OR sum(octet_length(written)) > 2 * 1024 * 1024;
  addresses := outbox_private.resend_addresses(payload);
  IF d.guards ?| '{recipients, per_recipient}'
     AND (addresses IS NULL AND unfilled IS NULL OR payload ?| '{segment_id, audience_id}') THEN
    PERFORM outbox_private.bad_input('payload', format(
      'must name all its recipients, in "to", "cc" or "bcc": %s checks whom its mail goes to', d.name));
  END IF;
  RETURN addresses;
END $$;



CREATE FUNCTION outbox_private.check_same_parts(a outbox_private.full_action, parts jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF a.key_parts -> 'tool' <> parts -> 'tool' THEN
    RAISE SQLSTATE 'OB005' USING HINT = 'Nothing was queued. Each tool needs a key template that spells other keys',
      MESSAGE = format('the key %s already names a call of another tool', outbox_private.quoted(a.key));
  ELSIF a.key_parts <> parts AND a.key_parts ?& ARRAY(SELECT jsonb_object_keys(parts)) AND NOT a.key_parts @> parts THEN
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



CREATE FUNCTION outbox_private.check_structured_header(field text, name text, syntax text, line text) RETURNS void
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  -- An escaped quote is passed over, or the search for a closing one would begin anew at each.
  uncommented CONSTANT text := regexp_replace(line, '(<[^<>]*>|\\")|"(?:[^"\\]|\\.)*"|\((?:[^()]|\([^()]*\))*\)', '\1', 'g');
  part text;
BEGIN
  IF syntax <> 'tokens' AND regexp_replace(uncommented, '<[^<>]*>', '', 'g') ~ '<|^ *\[ *['']' THEN
    PERFORM outbox_private.bad_input(field, 'must have its parts in <>, with commas between them');
  END IF;
  part := (SELECT m[1] FROM regexp_matches(uncommented, '<[^<>]*>|[^ ,<]+', 'g') m
           WHERE m[1] ~ '[^ -~]' AND (syntax = 'tokens' OR m[1] ~ '^<|@|://') LIMIT 1);
  IF part IS NOT NULL THEN
    PERFORM outbox_private.bad_input(field, format('holds %s, but only a name or a comment in it may go beyond ASCII',
                                                   outbox_private.quoted(part)));
  END IF;
  PERFORM outbox_private.bad_input(field, format('has a part of %s characters, which no line of a mail can hold', length(m[1])))
  FROM regexp_matches(line, CASE syntax WHEN 'tokens' THEN '[^ <]*<[^<>]*>[^ <]*|[^ ]+'
                                        ELSE '[^ ,<]*<[^<>]*>[^ ,<]*,?|[^ ,]+,?' END, 'g') m
  WHERE length(name) + 2 + length(m[1]) > 998;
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
  ELSIF jsonb_array_length(jsonb_path_query_array(payload, 'strict $.**.type()')) > 100000 THEN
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



CREATE FUNCTION outbox_private.check_tool_is_named(d outbox_private.destination, payload jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF unfilled IS NOT NULL AND d.shape #> '{tools, keys}' <> '{}'
     AND outbox_private.names_in(payload ->> 'tool', unfilled) <> '{}' THEN
    PERFORM outbox_private.bad_input('payload.tool', 'can''t hold a placeholder: it decides now how the key is built');
  END IF;
END $$;



CREATE FUNCTION outbox_private.check_upload(field text, file jsonb, unfilled jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.check_members(field, file, '{filename, content_type, content_base64}');
  PERFORM outbox_private.check_name(field || '.filename', outbox_private.string_of(field || '.filename', file -> 'filename'));
  IF file ->> 'content_type' <> '' THEN
    PERFORM outbox_private.check_body_type(field || '.content_type', file -> 'content_type', unfilled);
  END IF;
  PERFORM outbox_private.check_body_bytes(field || '.content_base64', file -> 'content_base64', unfilled);
END $$;



CREATE FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.full_action) RETURNS jsonb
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
  -- An empty key is a model's way to name none. A null is more likely a key that a query didn't find, and is refused.
  keys := ARRAY(SELECT DISTINCT outbox_private.normal_key(k) FROM unnest(after_keys) k WHERE k IS DISTINCT FROM '' ORDER BY 1);
  IF cardinality(keys) = 0 THEN
    RETURN NULL;
  ELSIF cardinality(keys) > 1000 THEN
    PERFORM outbox_private.bad_input('after_keys', 'has more than 1,000 keys');
  END IF;
  PERFORM outbox_private.check_parent('after_keys', k, child_id) FROM unnest(keys) k;
  RETURN keys;
END $$;



CREATE FUNCTION outbox_private.checked_revision(d outbox_private.destination, a outbox_private.full_action, new_payload jsonb, cause text) RETURNS outbox_private.revision
    LANGUAGE plpgsql
    AS $$
DECLARE
  r outbox_private.revision;
  checked record;
BEGIN
  IF d.kind = 'smtp' THEN
    new_payload := outbox_private.mail_as_meant(d, new_payload, a.unfilled);
  END IF;
  r.payload := new_payload;
  IF a.unfilled IS NULL AND '{"object": false, "fields": []}' @> d.shape THEN
    r.bytes := outbox_private.payload_bytes(new_payload, false);
  ELSE
    checked := outbox_private.check_payload(d, new_payload, a.unfilled);
    r.addresses := checked.addresses;
    r.bytes := checked.bytes;
    IF d.kind = 'smtp' AND a.unfilled IS NULL AND NOT a.is_notification THEN
      r.warnings := outbox_private.mail_warnings(new_payload, r.addresses);
    END IF;
  END IF;
  checked := ROW(outbox_private.run_validate_guards(d, a, r, cause));
  IF outbox_private.is_large(r.bytes) THEN
    r.large_title := outbox_private.title_in(new_payload, r.addresses IS NOT NULL);
  END IF;
  r.compared_at := clock_timestamp();
  IF d.guards ? 'lookalike' AND NOT a.is_notification THEN
    r.fingerprint := outbox_private.fingerprint(d, new_payload, r.addresses, a.unfilled);
    IF r.addresses IS NOT NULL THEN
      r.subject_fingerprint := outbox_private.subject_fingerprint(d, new_payload, r.addresses, a.unfilled);
    END IF;
    r.batch_fingerprints := outbox_private.batch_fingerprints(d, new_payload, a.unfilled);
  END IF;
  RETURN r;
END $$;



CREATE FUNCTION outbox_private.cid_url() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT E'(["\'=(][Cc][Ii][Dd]:)([^\t\n\f\r "\'()<>]+)' $$;



CREATE FUNCTION outbox_private.cids_in(html text) RETURNS TABLE(written text, meant text)
    LANGUAGE sql STABLE
    AS $$
  SELECT id, encode(outbox_private.unescaped_bytes(replace(id, '&amp;', '&'), '%'), 'escape')
  FROM (SELECT DISTINCT left(m[2], 1000)
        FROM (SELECT regexp_matches(html, outbox_private.cid_url(), 'g') LIMIT 10000) found (m) LIMIT 1000) c (id)
$$;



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



CREATE FUNCTION outbox_private.clock_in_words(clock timestamp without time zone, is_date boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT to_char(clock, CASE WHEN is_date THEN 'Dy FMDD Mon YYYY' ELSE 'Dy FMDD Mon YYYY, HH24:MI' END)
$$;



CREATE FUNCTION outbox_private.clock_lead() RETURNS interval
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN coalesce((SELECT s.total FROM outbox_private.clock_step s ORDER BY s.id DESC LIMIT 1), '0');
END $$;



CREATE FUNCTION outbox_private.close_attempt(a outbox_private.full_action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE outbox_private.attempt t
  SET outcome = r.fact, finished_at = clock_timestamp(), presumed = r.presumed, arrived = t.arrived OR r.arrived IS TRUE,
      result = CASE WHEN a.erased_at IS NULL THEN r.result END,
      error = CASE WHEN a.erased_at IS NULL THEN r.error END
  WHERE t.action_id = r.id AND t.number = r.attempts + 1 AND t.ticket = r.ticket
    AND (t.outcome IS NULL OR t.presumed AND NOT r.presumed);
  IF NOT FOUND THEN
    RETURN false;
  ELSIF r.arrived AND a.state <> 'sent' AND NOT (a.state = 'sending' AND a.attempts = r.attempts + 1)
        AND (a.doubt_since IS NULL OR (outbox_private.retry_of(a.id)).doubt_from > r.attempts + 1) THEN
    PERFORM outbox_private.reopen_doubt(a, r.attempts + 1, format(
      'A reply that was recorded late says that attempt %s arrived, so it isn''t sent again.', r.attempts + 1));
    RETURN false;
  END IF;
  RETURN a.attempts = r.attempts + 1 AND (a.state = 'sending' OR a.doubt_since IS NOT NULL)
         AND NOT a.flags @> '[{"code": "restored"}]'
         AND (a.state <> 'in_doubt' OR (outbox_private.retry_of(a.id)).denied_from IS NULL);
END $$;



CREATE FUNCTION outbox_private.cluster_identity() RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_object_agg(sign, value) FROM outbox_private.restore_signs() WHERE problem IS NULL
$$;



CREATE FUNCTION outbox_private.code_faults(thorough boolean) RETURNS TABLE(step integer, severity text, problem text, object text, mend text)
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF to_regprocedure('outbox_private.recorded_objects()') IS NULL THEN
    RETURN QUERY VALUES (6, 'unsafe', 'a function or a view is missing', 'outbox_private.recorded_objects', '');
    RETURN;
  END IF;
  RETURN QUERY
  WITH recorded AS MATERIALIZED (SELECT * FROM outbox_private.recorded_objects()),
  compared AS MATERIALIZED (
    SELECT r.*, o.id, o.owner, o.acl || o.column_acl AS acl, outbox_private.managed_grants(o.owner, o.acl, o.column_acl) AS granted,
           (SELECT nspowner FROM pg_namespace WHERE nspname = 'outbox') AS schema_owner
    FROM recorded r LEFT JOIN outbox_private.owned_objects() o USING (kind, name) WHERE r.grants IS NOT NULL)
  SELECT 6, 'unsafe', 'a function or a view is missing', c.name, '' FROM compared c WHERE c.id IS NULL AND c.body IS NOT NULL
  UNION ALL
  SELECT 6, 'unsafe', 'a trigger is missing or disabled', r.name, ''
  FROM recorded r WHERE r.kind = 'TRIGGER' AND r.name NOT IN (SELECT outbox_private.own_triggers())
  UNION ALL
  SELECT 1, CASE WHEN server.same THEN 'broken' ELSE 'warning' END,
         CASE WHEN server.same THEN 'a function or a view was replaced'
              ELSE 'a function or a view reads differently under this version of PostgreSQL' END, c.name,
         CASE WHEN h.shape = c.shape OR NOT server.same THEN ''
              ELSE format('DROP %s %s', replace(c.kind, 'TABLE', 'VIEW'), c.name) END
  FROM compared c, outbox_private.code_hashes(c.kind, c.id) h,
       (SELECT r.name::integer = current_setting('server_version_num')::integer / 10000 FROM recorded r
        WHERE r.kind = 'SERVER') server (same)
  WHERE thorough AND h.body <> c.body
  UNION ALL
  -- store/schema_owner.cpp mends this, since it takes more than the owner's rights. A table's sequences follow it.
  SELECT 0, 'unsafe', 'an object has another owner than the schema outbox', c.name, ''
  FROM compared c WHERE c.owner <> c.schema_owner AND c.kind <> 'SEQUENCE'
  UNION ALL
  -- Even an owner can lose its rights, and the migration needs them.
  SELECT 1, 'broken', 'a grant is missing', c.name,
         CASE WHEN c.granted @> ARRAY(
                SELECT g FROM unnest(c.grants) g WHERE g LIKE 'owner %') THEN ''
              ELSE format('GRANT ALL ON %s %s TO CURRENT_USER', c.kind, c.name) END
  FROM compared c WHERE c.id IS NOT NULL AND NOT c.grants <@ c.granted
  UNION ALL
  SELECT 6, CASE WHEN bool_and(g ~ '^\S+ (SELECT|USAGE)') THEN 'broken' ELSE 'unsafe' END,
         'PUBLIC or one of Outbox''s roles has a right that it must not have', c.name, ''
  FROM compared c, unnest(c.granted) g WHERE g <> ALL (c.grants) AND g NOT LIKE 'owner %' GROUP BY c.name
  UNION ALL
  -- Others may read, and may call the public functions, which ask for a role themselves.
  SELECT 1, 'warning', format('%s has a right with which it can get around review', a.grantee::regrole), c.name,
         format('REVOKE %s ON %s %s FROM %s CASCADE', string_agg(DISTINCT a.privilege_type, ', '), c.kind, c.name, a.grantee::regrole)
  FROM compared c, aclexplode(nullif(c.acl, '{}')) a
  WHERE a.grantee NOT IN (0, c.owner) AND NOT outbox_private.is_own_role(a.grantee)
    AND (a.privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER', 'CREATE')
         OR a.privilege_type = 'EXECUTE' AND c.name LIKE 'outbox\_private.%')
  GROUP BY c.kind, c.name, a.grantee;
END $$;



CREATE FUNCTION outbox_private.code_hashes(kind text, id oid, OUT shape text, OUT body text) RETURNS record
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'utc'
    SET bytea_output TO 'hex'
    SET standard_conforming_strings TO 'on'
    AS $$
  SELECT left(encode(sha256(convert_to(shape, 'UTF8')), 'hex'), 12), left(encode(sha256(convert_to(body, 'UTF8')), 'hex'), 12)
  FROM (
    SELECT pg_get_function_arguments(id) || pg_get_function_result(id), pg_get_functiondef(id) WHERE kind = 'FUNCTION'
    UNION ALL
    SELECT (SELECT string_agg(attname || format_type(atttypid, atttypmod), ',' ORDER BY attnum) FROM pg_attribute WHERE attrelid = id),
           concat(replace(pg_get_viewdef(id), '( VALUES', '(VALUES'), reloptions)  -- a dump adds that space
    FROM pg_class WHERE kind = 'TABLE' AND oid = id AND relkind = 'v') code (shape, body)
$$;



CREATE FUNCTION outbox_private.commit_batch(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  active boolean := outbox_private.lock_as_dispatcher(own_epoch, own_beat);
  locked bigint[];
  passed bigint[];
  woke boolean := false;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably();
  IF reports <> '[]' THEN
    locked := outbox_private.record_reports(reports);
    woke := EXISTS (SELECT FROM outbox_private.wakeup);
  END IF;
  IF active AND requests <> '[]' THEN
    passed := outbox_private.pass(own_epoch, requests);
  END IF;
  RETURN jsonb_build_object('active', active, 'passed', passed, 'locked', locked, 'woke', woke);
END $$;



CREATE FUNCTION outbox_private.commit_durably() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
  IF current_setting('client_min_messages') = 'error' THEN
    PERFORM set_config('client_min_messages', 'warning', true);
  END IF;
END $$;



CREATE FUNCTION outbox_private.commit_lazily() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
END $$;



CREATE FUNCTION outbox_private.commits_durably() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT current_setting('synchronous_commit') IN ('on', 'remote_apply') AND current_setting('client_min_messages') <> 'error'
$$;



CREATE FUNCTION outbox_private.compare_anew(d outbox_private.destination, a outbox_private.full_action) RETURNS void
    LANGUAGE sql
    AS $$
  UPDATE outbox_private.revision r
  SET fingerprint = outbox_private.fingerprint(d, r.payload, r.addresses, a.unfilled), has_twin = false,
      subject_fingerprint = outbox_private.subject_fingerprint(d, r.payload, r.addresses, a.unfilled),
      batch_fingerprints = outbox_private.batch_fingerprints(d, r.payload, a.unfilled), compared_at = clock_timestamp()
  WHERE r.action_id = a.id AND r.revision = a.revision AND d.guards ? 'lookalike' AND NOT a.is_notification
$$;



CREATE FUNCTION outbox_private.contains(column_name text, value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'strpos(lower(a.' || column_name || ' COLLATE "default"), ' || quote_literal(lower(value)) || ') > 0'
$$;



CREATE FUNCTION outbox_private.content_hash(d outbox_private.destination, content text) RETURNS uuid
    LANGUAGE sql STABLE
    AS $$
  SELECT encode(substr(sha256(convert_to(d.name || ' ' || content, 'UTF8')), 1, 16), 'hex')::uuid
$$;



CREATE FUNCTION outbox_private.content_key(agent text, d outbox_private.destination, stem text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(
    (SELECT a.key FROM outbox_private.keys_with_stem(stem) k, outbox_private.read_key(k) a
     WHERE a.agent = content_key.agent COLLATE "C" AND a.destination = d.name COLLATE "C"
       AND outbox_private.still_names_work(d, a, outbox_private.trusted_now())
     ORDER BY a.state IN ('failed', 'cancelled', 'expired'), a.flags @> '[{"code": "lookalike"}]', a.id DESC LIMIT 1),
    (SELECT today || to_char(coalesce(nullif(substr(k, length(today) + 2), '')::integer, 1) + 1, '"/"FM000000')
     FROM outbox_private.keys_with_stem(stem) k WHERE starts_with(k COLLATE "C", today) ORDER BY k COLLATE "C" DESC LIMIT 1),
    today)
  FROM concat(stem, '/', left(outbox_private.utc(statement_timestamp()), 10)) today
$$;



CREATE FUNCTION outbox_private.content_stem(key text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT CASE WHEN outbox_private.may_be_content_key(key)
              THEN substring(key COLLATE "C" FROM '^(.*/[0-9a-f]{32})/[0-9]{4}-[0-9]{2}-[0-9]{2}(?:/[0-9]{6})?$') END
$_$;



CREATE FUNCTION outbox_private.content_twin_flags(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce((
    SELECT outbox_private.twin_flag(t.key, 'content')
    FROM outbox_private.keys_with_stem(outbox_private.content_stem(a.key)) k, outbox_private.read_key(k) t
    WHERE t.key <> a.key AND t.agent = a.agent AND t.state NOT IN ('failed', 'cancelled', 'expired')
      AND NOT (t.state = 'needs_approval' AND t.flags @> '[{"code": "lookalike"}]')
      AND outbox_private.still_names_work(d, t, a.created_at)
    LIMIT 1), '[]')
$$;



CREATE FUNCTION outbox_private.content_warnings(a outbox_private.full_action) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN coalesce((SELECT r.warnings FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision), '{}');
END $$;



CREATE FUNCTION outbox_private.content_window(d outbox_private.destination) RETURNS interval
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(outbox_private.lookalike_window(d), '20 hours')
$$;



CREATE FUNCTION outbox_private.count_enqueues(rows outbox_private.queue[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  fresh record;
  period interval;
BEGIN
  FOR fresh IN
    WITH noted AS (
      INSERT INTO outbox_private.recent_enqueue (destination, agent, at, action_id)
      SELECT q.destination, q.agent, outbox_private.steady(a.created_at), a.id
      FROM unnest(rows) q, LATERAL (SELECT * FROM outbox_private.action x WHERE x.id = q.id LIMIT 1) a
      WHERE NOT q.is_notification
        AND (SELECT d.guards ? 'pause_agent_above' FROM outbox_private.destination d
             WHERE d.name = q.destination COLLATE "default")
        AND outbox_private.steady(a.created_at)
            > ALL (SELECT outbox_private.steady(r.at) FROM outbox_private.resumed r WHERE r.agent = q.agent)
        AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(NULL, q.agent) p WHERE p.agent IS NOT NULL)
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
                            FROM outbox_private.recent_enqueue i
                            WHERE i.destination = fresh.destination AND i.agent = fresh.agent
                              AND i.at > greatest(fresh.first_at - period, fresh.resumed_at)
                              AND i.at < fresh.last_at + period) run
               WHERE run.at >= fresh.first_at AND run.earlier > run.at - period) THEN
      PERFORM outbox_private.pause_flood(fresh.agent, format(
        'The agent queued more than %s for %s (pause_agent_above). Cancel what should not go, then resume it.',
        fresh.rule ->> 'text', fresh.destination));
    END IF;
    -- Old rows are kept for a further day, for transactions that commit late. This deletes faster than a batch adds.
    DELETE FROM outbox_private.recent_enqueue WHERE ctid = ANY (ARRAY(
      SELECT i.ctid FROM outbox_private.recent_enqueue i
      WHERE i.destination = fresh.destination AND i.agent = fresh.agent
        AND i.at < fresh.first_at - period - interval '24 hours'
      ORDER BY i.at LIMIT 2 * cardinality(rows)));
  END LOOP;
  RETURN '{}';
END $$;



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



CREATE FUNCTION outbox_private.count_pass(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  own_number bigint := coalesce((outbox_private.latest_pass(d.name)).number, 0) + 1;
BEGIN
  INSERT INTO outbox_private.recent_pass VALUES (d.name, own_number, moment, a.id, a.attempts + 1, a.agent);
  DELETE FROM outbox_private.recent_pass p
  WHERE p.destination = d.name AND p.number = own_number - (d.guards #> '{rate,count}')::integer;
END $$;



CREATE FUNCTION outbox_private.count_queue(own_epoch bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  log_totals jsonb := (SELECT totals FROM outbox_private.progress);
  c outbox_private.queue_depth;
  batch record;
BEGIN
  FOR c IN
    SELECT * FROM outbox_private.queue_depth
    WHERE counted_to > 0 OR began_with IS DISTINCT FROM log_totals
                            AND began_at NOT BETWEEN now() - interval '15 seconds' AND now()
  LOOP
    EXIT WHEN NOT outbox_private.lock_for_job(own_epoch);
    batch := outbox_private.count_state(c.state, c.counted_to, 10000);
    c.partial := outbox_private.add_counts(c.partial, batch.depths);
    UPDATE outbox_private.queue_depth
    SET began_at = CASE counted_to WHEN 0 THEN now() ELSE began_at END,
        began_with = CASE counted_to WHEN 0 THEN log_totals ELSE began_with END,
        depths = CASE WHEN batch.stopped_at IS NULL THEN c.partial ELSE depths END,
        partial = CASE WHEN batch.stopped_at IS NULL THEN '{}' ELSE c.partial END,
        counted_to = coalesce(batch.stopped_at, 0)
    WHERE state = c.state;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.count_recipients(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added integer;
BEGIN
  INSERT INTO outbox_private.recipient_pass
  SELECT d.name, m.recipient, a.id, moment, m.mails FROM outbox_private.mails_by_mailbox(a) m
  ON CONFLICT (destination, recipient, action_id) DO UPDATE SET at = excluded.at, mails = excluded.mails;
  GET DIAGNOSTICS added = ROW_COUNT;
  -- This deletes faster than it adds.
  DELETE FROM outbox_private.recipient_pass WHERE ctid = ANY (ARRAY(
    SELECT p.ctid FROM outbox_private.recipient_pass p
    WHERE p.destination = d.name COLLATE "C" AND p.at <= moment - outbox_private.recipient_period(d)
    ORDER BY p.at LIMIT 2 * added));
END $$;



CREATE FUNCTION outbox_private.count_runs(ids int8multirange, most integer) RETURNS jsonb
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



CREATE FUNCTION outbox_private.count_spending(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  money jsonb := outbox_private.money_of(d, a);
BEGIN
  PERFORM outbox_private.uncount(a.id);
  -- The action isn't `sending` until the whole batch is written, so a recount would drop it again.
  DELETE FROM outbox_private.recount WHERE action_id = a.id;
  IF money IS NOT NULL THEN
    PERFORM outbox_private.update_total(d.name, money ->> 'currency', moment, 20);
    PERFORM outbox_private.count_in(ROW(a.id, d.name, money ->> 'currency', (money -> 'amount')::bigint,
                                        moment + interval '24 hours' + outbox_private.pass_lifetime(), true));
  END IF;
END $$;



CREATE FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer, OUT depths jsonb, OUT stopped_at bigint) RETURNS record
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(jsonb_object_agg(destination, n), '{}'), CASE WHEN sum(n) = most THEN max(last_id) END
  FROM (SELECT destination, count(*) AS n, max(id) AS last_id
        FROM (SELECT q.id, q.destination FROM outbox_private.queue q
              WHERE (q.state, q.id) > (wanted, after_id) AND q.state <= wanted ORDER BY q.state, q.id LIMIT most) batch
        GROUP BY destination) counted
$$;



CREATE FUNCTION outbox_private.count_untold(target text) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT count(*) FROM (SELECT FROM outbox_private.queue q WHERE q.waits_for = 'notice' AND q.destination = target COLLATE "C"
                        LIMIT outbox_private.most_counted()) untold
$$;



CREATE FUNCTION outbox_private.counted_as(type text, detail jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN type <> 'resolved' THEN type WHEN detail ->> 'verdict' = 'sent' THEN 'sent' ELSE 'failed' END
$$;



CREATE TABLE outbox_private.event_count (
    minute timestamp with time zone NOT NULL,
    first_id bigint NOT NULL,
    last_id bigint NOT NULL,
    sent bigint NOT NULL,
    skipped bigint NOT NULL,
    cancelled bigint NOT NULL,
    failed bigint NOT NULL
);



CREATE FUNCTION outbox_private.counts_by_minute(ids int8multirange) RETURNS SETOF outbox_private.event_count
    LANGUAGE sql STABLE
    AS $$
  SELECT date_bin('1 minute', at, to_timestamp(0)), min(id), max(id),
         count(*) FILTER (WHERE kind = 'sent'), count(*) FILTER (WHERE kind = 'skipped'),
         count(*) FILTER (WHERE kind = 'cancelled'), count(*) FILTER (WHERE kind = 'failed')
  FROM (SELECT id, at, outbox_private.charted_as(type, detail, key) AS kind FROM outbox_private.events_in(ids, NULL)) e
  GROUP BY 1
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



CREATE FUNCTION outbox_private.dates_in_words(dates text) RETURNS text
    LANGUAGE sql IMMUTABLE
    SET standard_conforming_strings TO 'on'
    AS $$
  SELECT replace(regexp_replace(regexp_replace(regexp_replace(
    dates, '(\d{4})(\d\d)(\d\d)', '\1-\2-\3', 'g'), 'T(\d\d)(\d\d)\d\d', ' \1:\2', 'g'), '(\d)Z', '\1 UTC', 'g'), ',', ', ')
$$;



CREATE FUNCTION outbox_private.day_pattern() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT '(?:19|20)[0-9]{2}[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12][0-9]|3[01])' $$;



CREATE FUNCTION outbox_private.decider() RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE outbox_private.acting_via() WHEN 'link' THEN 'Someone with a digest''s link' ELSE outbox_private.actor() END
$$;



CREATE FUNCTION outbox_private.decision_in_words(decision jsonb) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT concat(CASE decision ->> 'by' WHEN '(link)' THEN 'A reviewer' ELSE 'The reviewer ' || (decision -> 'by')::text END, ' ',
                CASE decision ->> 'verb' WHEN 'approve' THEN 'approved it' WHEN 'hold' THEN 'held it' WHEN 'edit' THEN 'edited it'
                                         WHEN 'cancel' THEN 'cancelled it' WHEN 'uncancel' THEN 'took back a cancel'
                                         WHEN 'requeue' THEN 'queued it again' WHEN 'resolve' THEN 'resolved it'
                                         WHEN 'send_back' THEN 'sent it back' END,
                ', with the note ' || nullif(decision -> 'note', 'null')::text, '.')
$$;



CREATE FUNCTION outbox_private.decoded(payload jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE jsonb_typeof(payload) WHEN 'string' THEN outbox_private.json_in_string(payload) ELSE payload END
$$;



CREATE FUNCTION outbox_private.decoded_container(value jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN jsonb_typeof(value) = 'string' AND ltrim(left(value #>> '{}', 100), E' \t\r\n') ~ '^[[{]'
              THEN outbox_private.json_in_string(value) ELSE value END
$$;



CREATE FUNCTION outbox_private.decoded_name(field text, name text) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  between_words text[] := regexp_split_to_array(name, outbox_private.encoded_word());
  word record;
  decoded text := between_words[1];
  bytes bytea := '';
  after_word text;
BEGIN
  FOR word IN
    SELECT m[1] AS charset, m[2] AS encoding, m[3] AS content, lead(m[1]) OVER (ORDER BY place) AS next_charset, place
    FROM regexp_matches(name, outbox_private.encoded_word(), 'g') WITH ORDINALITY w (m, place)
  LOOP
    bytes := bytes || outbox_private.word_bytes(field, word.encoding, word.content);
    after_word := between_words[word.place + 1];
    IF word.next_charset IS NOT NULL AND btrim(after_word) = '' THEN
      CONTINUE WHEN lower(word.next_charset COLLATE "C") = lower(word.charset COLLATE "C");
      after_word := '';
    END IF;
    decoded := decoded || outbox_private.line_from_bytes(field, bytes, word.charset) || after_word;
    bytes := '';
  END LOOP;
  -- Each edit would decode it once more.
  IF decoded ~ outbox_private.encoded_word() THEN
    PERFORM outbox_private.bad_input(field, 'has a name that is encoded twice: write it in plain Unicode');
  END IF;
  RETURN btrim(decoded);
END $$;



CREATE FUNCTION outbox_private.describe_state(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF a.state = 'held' AND a.unfilled IS NULL THEN
    IF a.expires_at <= a.release_at THEN
      RETURN 'is held past its expiry at ' || outbox_private.utc(a.expires_at) || ', so it will not be sent';
    END IF;
    RETURN 'is held, and goes out no earlier than ' || outbox_private.utc(a.release_at);
  ELSIF outbox_private.is_unfinished(a.state, a.flags) THEN
    RETURN 'arrived, but the work is not done: it waits for a person to finish or void it at the receiver';
  ELSIF outbox_private.is_sent_back(a.state, a.flags) THEN
    RETURN 'was sent back, and waits for its agent to replace the payload';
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



CREATE FUNCTION outbox_private.deserves_card(a outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN CASE a.state WHEN 'needs_approval' THEN NOT outbox_private.is_sent_back(a.state, a.flags)
                      ELSE outbox_private.awaits_notice(outbox_private.destination_of(a), a)
                           OR outbox_private.is_worth_announcing(a)
                              AND a.release_at > statement_timestamp() + interval '2 seconds' END;
END $$;



CREATE FUNCTION outbox_private.destination_of(a outbox_private.full_action) RETURNS outbox_private.destination
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.find_destination(a.destination COLLATE "default", even_if_removed => true) $$;



CREATE FUNCTION outbox_private.digest_actions(after_number bigint) RETURNS bigint[]
    LANGUAGE sql STABLE
    AS $$
  WITH alerts AS MATERIALIZED (
    SELECT n.action_id, n.number FROM outbox_private.pending_alert n, outbox_private.read_action(n.action_id) a
    WHERE n.number > after_number
      AND (outbox_private.needs_person(a.state, a.flags) OR a.state = 'sent' AND outbox_private.has_bounced(a.id))
      AND NOT outbox_private.is_sent_back(a.state, a.flags)
    ORDER BY n.number LIMIT 1001
  ), announced AS (
    SELECT a.id, a.release_at
    FROM outbox_private.next_unannounced() u (id), outbox_private.read_action(u.id) a
    WHERE outbox_private.settings() @> '{"held": true}' AND outbox_private.is_worth_announcing(a)
      AND a.id NOT IN (SELECT action_id FROM alerts))
  SELECT (ARRAY(SELECT action_id FROM alerts ORDER BY number) || ARRAY(SELECT id FROM announced ORDER BY release_at, id))[:1001]
$$;



CREATE TABLE outbox_private.progress (
    only_row boolean DEFAULT true NOT NULL,
    unread int8multirange DEFAULT '{[1,)}'::int8multirange NOT NULL,
    holes_below bigint,
    hole_writers text[],
    totals jsonb DEFAULT '{}'::jsonb NOT NULL,
    digest_id bigint,
    told_from bigint DEFAULT 0 NOT NULL,
    told_to bigint DEFAULT 0 NOT NULL,
    digest_noted boolean DEFAULT true NOT NULL,
    suppression_checked_to bigint,
    unchained int8multirange DEFAULT '{[1,)}'::int8multirange NOT NULL,
    last_link bigint,
    CONSTRAINT progress_only_row_check CHECK (only_row)
);



CREATE FUNCTION outbox_private.digest_is_due(notify jsonb, p outbox_private.progress, previous outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.steady_now();
  gap interval := (notify ->> 'every_ms')::bigint * interval '1 ms';
  urgency CONSTANT interval := (SELECT min(longest_gap) FROM outbox_private.unannounced);
  oldest CONSTANT timestamptz := (SELECT min(since) FROM outbox_private.unannounced);
  newest CONSTANT timestamptz := (SELECT max(since) FROM outbox_private.unannounced);
BEGIN
  IF oldest IS NULL AND NOT EXISTS (SELECT FROM outbox_private.pending_alert WHERE number > p.told_to)
     OR previous.state IN ('held', 'sending', 'retrying') AND NOT previous.reviewed
        AND previous.destination = notify ->> 'destination'
     OR previous.state = 'sent' AND outbox_private.has_ended(previous) AND NOT p.digest_noted
     OR newest > moment - interval '2 seconds' AND oldest > moment - least(interval '15 seconds', urgency / 2) THEN
    RETURN false;
  END IF;
  gap := least(gap, CASE previous.state WHEN 'sent' THEN urgency END);
  RETURN (least(outbox_private.elapsed(previous.created_at), outbox_private.elapsed(previous.finished_at),
                outbox_private.elapsed(previous.doubt_since)) < gap) IS NOT TRUE;
END $$;



CREATE FUNCTION outbox_private.digest_kind(a outbox_private.full_action) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN a.state = 'sent' AND outbox_private.has_ended(a) THEN 'bounced'
              WHEN a.state NOT IN ('held', 'retrying') THEN a.state WHEN a.flags = '[]' THEN 'leaving' ELSE 'blocked' END
$$;



CREATE FUNCTION outbox_private.digest_line(a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT concat_ws(E'\n  ',
    rtrim(format('%s (%s, from %s) %s%s', outbox_private.safe_line(a.key), a.destination, outbox_private.safe_line(a.agent),
      CASE outbox_private.digest_kind(a)
        WHEN 'needs_approval' THEN 'needs approval' WHEN 'in_doubt' THEN 'is in doubt' WHEN 'failed' THEN 'failed'
        WHEN 'sent' THEN 'is unfinished' WHEN 'bounced' THEN 'bounced'
        WHEN 'leaving' THEN outbox_private.leaving_words(a) ELSE 'is blocked' END,
      -- An error is a phrase, and a flag's message a sentence.
      CASE WHEN a.state IN ('failed', 'in_doubt') THEN coalesce(': ' || outbox_private.safe_line(a.error), '.')
           ELSE concat('. ', outbox_private.safe_line(a.flags #>> '{-1,message}')) END)),
    outbox_private.safe_line(outbox_private.bounces_in_words(a.id)),
    CASE WHEN outbox_private.is_waiting(a.state) AND outbox_private.settings() @> '{"held": true}' THEN concat_ws(E'\n  ',
      'What: ' || outbox_private.safe_line(concat_ws(', ', outbox_private.shown_amount(a), outbox_private.summary(a))),
      'Why: ' || outbox_private.safe_line(a.reason)) END)
$$;



CREATE FUNCTION outbox_private.digest_problems(notify jsonb, after_number bigint) RETURNS TABLE(kind text, line text)
    LANGUAGE sql STABLE
    AS $$
  SELECT t.kind, t.line FROM outbox_private.problems(notify) t JOIN outbox_private.pending_alert n ON n.trouble = t.name
  WHERE n.number > after_number
$$;



CREATE FUNCTION outbox_private.digest_room(previous outbox_private.full_action) RETURNS integer
    LANGUAGE sql STABLE
    AS $$
  SELECT least(3500, CASE previous.state WHEN 'failed' THEN (outbox_private.latest_revision(previous)).bytes / 2 END)
  WHERE outbox_private.settings() @> '{"held": true}'
$$;



CREATE FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint, counted outbox_private.full_action[], secret text, room integer) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  WITH actions AS MATERIALIZED (
    SELECT place, counted[place] AS a, is_open,
           is_open AND count(*) FILTER (WHERE is_open) OVER (ORDER BY place) <= 20 AS is_first,
           is_open AND outbox_private.is_waiting((counted[place]).state) AND outbox_private.link_verbs() <> '{}' AS has_link
    FROM generate_series(1, least(cardinality(counted), 1000)) place,
         LATERAL (SELECT NOT outbox_private.is_restricted((counted[place]).destination)) o (is_open)
  ), lines AS MATERIALIZED (
    SELECT *, CASE WHEN is_first THEN outbox_private.digest_line(a) END AS line,
           CASE WHEN is_first THEN (notify ->> 'url') || CASE WHEN has_link THEN format('/l/%s/%s', secret, place)
                                                              ELSE '/#/actions/' || outbox_private.percent_encoded((a).key) END
           END AS link
    FROM actions
  ), things AS MATERIALIZED (
    SELECT 0 AS place, kind, line, NULL AS link, true AS is_open, false AS has_link
    FROM outbox_private.digest_problems(notify, after_number)
    UNION ALL
    SELECT place, outbox_private.digest_kind(a),
           CASE WHEN (sum(length(line || link) + 4) OVER (ORDER BY place) > room) IS NOT TRUE THEN line END,
           link, is_open, has_link
    FROM lines
  ), whole AS (
    SELECT cardinality(counted) > 1000 AS is_cut,
           (notify ->> 'url') || CASE WHEN bool_or(has_link) THEN '/l/' || secret ELSE '/' END AS link
    FROM things)
  SELECT jsonb_build_object(
    'summary', concat('Outbox: ', (
      SELECT string_agg(format(CASE n WHEN 1 THEN one ELSE many END, n), ', ' ORDER BY rank)
      FROM (VALUES (1, 'paused', 'sending is paused', 'sending is paused'),
                   (2, 'down', '1 destination is down', '%s destinations are down'),
                   (0, 'removed', '1 destination is missing', '%s destinations are missing'),
                   (3, 'lookup_wrong', '1 lookup is wrong', '%s lookups are wrong'),
                   (4, 'in_doubt', '1 in doubt', '%s in doubt'), (5, 'sent', '1 unfinished', '%s unfinished'),
                   (6, 'failed', '1 failed', '%s failed'), (7, 'needs_approval', '1 needs approval', '%s need approval'),
                   (8, 'blocked', '1 blocked', '%s blocked'),
                   (9, 'bounced', '1 bounced', '%s bounced'),
                   (10, 'mailbox', '1 mailbox can''t be read', '%s mailboxes can''t be read'),
                   (11, 'leaving', '1 is about to leave', '%s are about to leave')) AS phrase (rank, kind, one, many)
      JOIN (SELECT kind, count(*) AS n FROM things GROUP BY kind) kinds USING (kind)),
      CASE WHEN (SELECT is_cut FROM whole) THEN ', and more' END),
    'details', concat_ws(E'\n', string_agg(line || coalesce(E'\n  ' || link, ''), E'\n' ORDER BY place),
      CASE WHEN (SELECT is_cut FROM whole) THEN 'And over ' ELSE 'And ' END
        || nullif(count(*) FILTER (WHERE is_open AND line IS NULL), 0) || ' more.'
        || CASE WHEN bool_or(has_link AND line IS NULL) THEN E'\n  ' || (SELECT link FROM whole) ELSE '' END,
      'Sign in to see ' || nullif(count(*) FILTER (WHERE NOT is_open), 0)
        || E' that only some reviewers may see:\n  ' || (notify ->> 'url') || '/'),
    'url', coalesce(CASE count(*) WHEN 1 THEN min(link) END, (SELECT link FROM whole)))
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



CREATE FUNCTION outbox_private.dispatcher_is_idle() RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT NOT CASE WHEN pg_try_advisory_lock_shared(1869968482, 0) THEN pg_advisory_unlock_shared(1869968482, 0)
                  ELSE false END
$$;



CREATE FUNCTION outbox_private.dispatcher_overview() RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT jsonb_build_object(
    'dispatcher', outbox_private.dispatcher_status(), 'agents', outbox_private.agent_names(),
    'chain_problem', outbox_private.chain_problem(),
    'waiting', EXISTS (SELECT FROM outbox_private.queue WHERE state IN ('held', 'sending', 'retrying')))
$$;



CREATE FUNCTION outbox_private.dispatcher_status() RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_build_object('alive', outbox_private.dispatcher_alive(), 'name', c.dispatcher,
                            'since', outbox_private.utc(c.active_since),
                            'heartbeat_at', outbox_private.utc(c.heartbeat_at))
  FROM outbox_private.control c
$$;



CREATE FUNCTION outbox_private.distrust_lookup(target text, settings_hash text, denied_key text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  denied bigint;
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  INSERT INTO outbox_private.wrong_lookup VALUES (target, settings_hash, denied_key) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('lookup_wrong', session_user, jsonb_build_object('destination', target, 'denied', denied_key));
  FOR denied IN
    SELECT q.id FROM outbox_private.retry t JOIN outbox_private.queue_or_archive q ON q.id = t.action_id
    WHERE t.denied_from IS NOT NULL AND q.destination = target AND q.state <> 'sent'
  LOOP
    CONTINUE WHEN NOT outbox_private.lock_row(denied, waiting => false);
    a := outbox_private.read_action(denied);
    PERFORM outbox_private.reopen_denied_doubt(a) WHERE a.state <> 'sent' AND a.doubt_since IS NULL AND a.erased_at IS NULL;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.drop_doubled_rows() RETURNS boolean
    LANGUAGE sql
    AS $$
  WITH doubled AS (
    SELECT q.id, a.state = 'sent' OR a.erased_at IS NOT NULL
                 OR (a.attempts, a.generation, a.revision) > (q.attempts, q.generation, q.revision)
                 OR a.attempts = q.attempts
                    AND (SELECT x.cancelled_from IS NOT NULL FROM outbox_private.action x WHERE x.id = q.id) IS TRUE AS has_ended
    FROM outbox_private.queue q, LATERAL (SELECT * FROM outbox_private.archive x WHERE x.id = q.id LIMIT 1) a
    WHERE q.id <= (SELECT max(id) FROM outbox_private.archive)
  ), from_queue AS (
    DELETE FROM outbox_private.queue WHERE id = ANY (ARRAY(SELECT id FROM doubled WHERE has_ended))
  ), from_archive AS (
    DELETE FROM outbox_private.archive WHERE id = ANY (ARRAY(SELECT id FROM doubled WHERE NOT has_ended))
  )
  SELECT EXISTS (TABLE doubled)
$$;



CREATE FUNCTION outbox_private.drop_stale_announcements(own_epoch bigint) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  stale bigint[] := ARRAY(
    SELECT id FROM outbox_private.next_unannounced() id
    WHERE NOT (outbox_private.settings() @> '{"held": true}'
               AND outbox_private.is_worth_announcing(outbox_private.read_action(id))));
BEGIN
  IF stale = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN 0;
  END IF;
  DELETE FROM outbox_private.unannounced WHERE action_id = ANY (stale);
  RETURN cardinality(stale);
END $$;



CREATE FUNCTION outbox_private.due(target text, most integer, most_bytes bigint, room integer, busy bigint[], cursors jsonb) RETURNS TABLE(id bigint, revision integer, generation integer, attempts integer, key text, agent text, history jsonb, provider_key text, payload jsonb, addresses jsonb, bytes integer, release_us bigint, more boolean)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  share integer;
  last_agent text;
  turns_had jsonb;  -- by agent
BEGIN
  IF room IS NOT NULL THEN
    last_agent := (outbox_private.latest_pass(target)).agent;
    most := least(most, greatest(room, 1));
    SELECT jsonb_object_agg(had.agent, had.turns) INTO turns_had FROM (
      SELECT q.agent, count(*) AS turns FROM outbox_private.queue q
      WHERE q.id = ANY (busy) AND q.state <> 'sending' GROUP BY q.agent) had;
  END IF;
  share := (most - 1) / greatest(jsonb_array_length(cursors), 1) + 1;
  RETURN QUERY
    SELECT f.id, f.revision, f.generation, f.attempts, f.key COLLATE "default", f.agent COLLATE "default",
           CASE WHEN f.is_notification OR (SELECT true FROM outbox_private.retry t WHERE t.action_id = f.id) OR f.attempts > 0
                THEN outbox_private.history(outbox_private.read_action(f.id), f.attempts) END,
           outbox_private.provider_key((SELECT c.outbox_id FROM outbox_private.control c), f.key, f.generation),
           CASE WHEN f.bytes_before + f.bytes <= most_bytes THEN f.payload END, f.addresses, f.bytes,
           outbox_private.epoch_us(f.release_at), f.turn = share
    FROM (
      SELECT picked.*, r.payload, r.addresses, r.bytes, sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
      FROM (
        SELECT x.* FROM jsonb_to_recordset(cursors) h (agent text, release_us bigint, id bigint), LATERAL (
          SELECT q.id, q.revision, q.generation, q.attempts, q.key, q.agent, q.release_at, q.is_notification,
                 row_number() OVER (ORDER BY q.release_at, q.id ROWS UNBOUNDED PRECEDING) AS turn
          FROM outbox_private.queue q
          WHERE q.waits_for = 'sender' AND q.destination = target AND q.agent = h.agent
            AND (q.release_at, q.id) >= (to_timestamp(0) + h.release_us * interval '1 microsecond', h.id)
            AND q.release_at <= moment
            AND q.id NOT IN (SELECT unnest(busy)) AND (q.withheld_until IS NULL OR q.withheld_until <= moment)
            AND (outbox_private.is_digest(q.is_notification, h.agent)
                 OR (room IS DISTINCT FROM 0 OR h.agent = '(hook)' AND q.is_notification)
                    AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, h.agent)))
          ORDER BY q.release_at, q.id LIMIT share) x
        ORDER BY x.turn + coalesce((turns_had -> x.agent)::integer, 0), x.agent <= last_agent,
                 CASE WHEN room IS NULL THEN random() END, x.agent
        LIMIT most) picked,
      outbox_private.find_revision(picked.id, picked.revision) r) f
    WHERE f.bytes_before <= most_bytes;
END $$;



CREATE FUNCTION outbox_private.due_condition() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT $$(a.state IN ('held', 'retrying') AND a.release_at <= statement_timestamp()
    AND (a.expires_at IS NULL OR a.expires_at > statement_timestamp() OR a.doubt_since IS NOT NULL)
    AND (a.waits_for IN ('release', 'sender') OR a.waits_for = 'arming' AND NOT a.has_parents AND (
           a.armed_at IS NOT NULL OR a.destination IN (SELECT d.name FROM outbox_private.destination d WHERE d.hold = '0')))
    ) IS TRUE$$
$_$;



CREATE FUNCTION outbox_private.earliest_due() RETURNS TABLE(destination text, release_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  SELECT q.destination, min(q.release_at)
  FROM (SELECT destination, agent, release_at, is_notification FROM outbox_private.ready_heads()
        UNION ALL
        SELECT destination, agent, release_at, is_notification
        FROM ((SELECT * FROM outbox_private.queue WHERE waits_for = 'arming' ORDER BY agent, id LIMIT 1000)
              UNION ALL
              SELECT x.* FROM outbox_private.destination d, LATERAL (
                SELECT * FROM outbox_private.queue
                WHERE waits_for = 'release' AND destination = d.name COLLATE "C" AND release_at <= now()
                ORDER BY release_at LIMIT 100) x) unlisted
        WHERE state <> 'needs_approval' AND NOT (has_parents AND waits_for = 'arming')) q
  WHERE outbox_private.is_digest(q.is_notification, q.agent)
     OR NOT EXISTS (SELECT FROM outbox_private.pauses_on(q.destination, q.agent))
  GROUP BY q.destination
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



CREATE FUNCTION outbox_private.edited_flag(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN a.state = 'needs_approval' AND outbox_private.state_under(a.flags) = 'held'
              THEN outbox_private.flag('edited', 'An edit removed what it was flagged for. Approve it to send it.')
              ELSE '[]' END
$$;



CREATE FUNCTION outbox_private.elapsed(reading timestamp with time zone) RETURNS interval
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.steady_now() - outbox_private.steady(reading) $$;



CREATE FUNCTION outbox_private.encoded_word() RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT '=[?]([A-Za-z0-9_.:-]+)(?:[*][A-Za-z0-9-]+)?[?]([BbQq])[?]([^?]*)[?]=' $$;



CREATE FUNCTION outbox_private.end_outage(target text) RETURNS void
    LANGUAGE sql
    AS $$
  UPDATE outbox_private.destination d
  SET time_down = outbox_private.total_time_down(d.name), down_since = NULL, down_error = NULL, down_until = NULL,
      down_as_asked = NULL
  WHERE d.name = target AND d.down_since IS NOT NULL
$$;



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



CREATE FUNCTION outbox_private.enqueue_again(asked outbox_private.full_action, new_payload jsonb, if_different text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.full_action;
  differs boolean;
BEGIN
  a := outbox_private.read_key(asked.key);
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
                 AND NOT outbox_private.sends_the_same(a.destination, r.payload, r.addresses, new_payload, a.bind))
  INTO differs
  FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.agent_revision;

  IF differs AND if_different = 'error' THEN
    RAISE SQLSTATE 'OB005' USING MESSAGE = format('the key %s already names an action with another payload, which %s',
                                                  outbox_private.quoted(a.key), outbox_private.describe_state(a));
  ELSIF differs AND if_different = 'replace' AND outbox_private.is_replaceable(a) THEN
    a := outbox_private.replace_action(asked, new_payload);
    IF a.id IS NOT NULL THEN
      RETURN outbox_private.receipt_of(a, 'Replaced: the action has the new payload, and', 'replaced', differs);
    END IF;
    a := outbox_private.read_key(asked.key);
  END IF;

  a.run := asked.run;
  IF differs AND if_different = 'replace' AND a.agent = asked.agent THEN
    PERFORM outbox_private.log_event(a, 'correction_refused', jsonb_build_object('revision', a.revision))
    WHERE outbox_private.keep_correction(a, new_payload);
  END IF;
  PERFORM outbox_private.log_event(a, 'skipped', jsonb_build_object('differs', differs, 'state', a.state));
  RETURN outbox_private.receipt_of(a, concat(
    'Duplicate: nothing new was queued', CASE WHEN differs THEN ' and this different payload was not used' END,
    ', because the first action with this key',
    CASE WHEN a.erased_at IS NOT NULL THEN ', whose payload and result are no longer kept,'
         WHEN a.edited THEN ', which a reviewer edited,' END),
    'duplicate', coalesce(differs, false));
END $$;



CREATE FUNCTION outbox_private.enqueue_new(a outbox_private.full_action, new_payload jsonb, d outbox_private.destination, paused boolean, only_check boolean DEFAULT false) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  r outbox_private.revision;
  warnings jsonb;
BEGIN
  IF d.removed IS NOT FALSE OR d.guards ? 'agents' THEN
    d := outbox_private.open_to(a.agent, outbox_private.find_destination(a.destination, even_if_removed => false));
  END IF;
  IF a.bind IS NOT NULL OR a.after_keys IS NOT NULL THEN
    a.bind := outbox_private.checked_bind(a.bind, new_payload, NULL);
    a.unfilled := a.bind;
    a.after_keys := outbox_private.checked_parents(a.after_keys, NULL);
    a.has_parents := a.bind IS NOT NULL OR a.after_keys IS NOT NULL;
  END IF;
  r := outbox_private.checked_revision(d, a, new_payload, 'enqueue');
  a.created_at := r.compared_at;
  IF a.not_before IS NULL AND a.expires_at IS NULL THEN
    a.release_at := outbox_private.window_end(d, a.created_at);
  ELSE
    a.release_at := outbox_private.earliest_release(d, a.not_before, a.expires_at);
  END IF;
  IF outbox_private.is_serializable() THEN
    IF only_check THEN
      RETURN NULL;
    END IF;
    d.guards := d.guards - 'lookalike';
  END IF;
  a := outbox_private.judge(d, a, r);
  r.has_twin := a.flags @> '[{"code": "lookalike"}]';

  a.id := outbox_private.insert_action(a, r);
  IF a.id IS NULL THEN
    RETURN NULL;
  END IF;
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail)
  VALUES (a.id, a.key, 'queued', a.agent, a.run, jsonb_build_object('destination', a.destination));
  IF outbox_private.is_imminent(a) AND outbox_private.dispatcher_is_idle() THEN
    PERFORM outbox_private.notify_dispatcher();
  END IF;
  warnings := outbox_private.warnings_under(a, d, paused);
  IF r.warnings IS NOT NULL THEN
    warnings := warnings || to_jsonb(r.warnings);
  END IF;
  RETURN outbox_private.receipt_with(a, 'Queued: the action', 'queued', false, warnings);
END $$;



CREATE FUNCTION outbox_private.entries_as_meant(field text, type text, value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF pg_column_size(value) > 1024 * 1024 THEN
    RETURN value;
  END IF;
  value := outbox_private.decoded_container(value);
  IF jsonb_typeof(value) <> 'array' THEN
    RETURN outbox_private.entry_as_meant(field, type, value);
  ELSIF jsonb_array_length(value) NOT BETWEEN 1 AND 1000 THEN
    RETURN value;
  END IF;
  RETURN (SELECT jsonb_agg(outbox_private.entry_as_meant(field, type, entry) ORDER BY place)
          FROM jsonb_array_elements(value) WITH ORDINALITY e (entry, place));
END $$;



CREATE FUNCTION outbox_private.entry_as_meant(field text, type text, entry jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $$
BEGIN
  IF type <> 'message_ids' AND jsonb_typeof(entry -> 'address') = 'string'
     AND coalesce(jsonb_typeof(entry -> 'name'), 'null') IN ('string', 'null') THEN
    IF entry - '{name, address}'::text[] = '{}' THEN
      entry := to_jsonb(outbox_private.written_mailbox(
        entry || jsonb_build_object('address', outbox_private.envelope_address(field, entry ->> 'address'))));
    END IF;
  END IF;
  IF jsonb_typeof(entry) <> 'string' THEN
    RETURN entry;
  ELSIF type <> 'message_ids' THEN
    RETURN to_jsonb(outbox_private.address_list_as_meant(field, entry #>> '{}'));
  END IF;
  -- A comment may follow an id.
  RETURN to_jsonb(regexp_replace(outbox_private.unfolded(entry #>> '{}'), '>(?: *\([^()<>]*\))+', '>', 'g'));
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
     OR address ~ outbox_private.encoded_word()
     OR domain !~ ('^(?:' || label || '(?:\.' || label || ')*|\[(?:[0-9.]+|[Ii][Pp][Vv]6:[0-9A-Fa-f:.]+)\])$')
  THEN
    PERFORM outbox_private.bad_input(field, format('holds %s, which is not a mail address%s',
      outbox_private.quoted(address),
      CASE WHEN address ~ outbox_private.encoded_word() THEN ' (only the name before an <address> may be encoded)'
           WHEN strpos(address, '@') = 0 THEN ' (a name with a comma needs double quotes)' END));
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
    RETURN ((EXTRACT(epoch FROM moment) * (1000000)::numeric))::bigint;



CREATE FUNCTION outbox_private.equals(column_name text, value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$ SELECT 'a.' || column_name || ' = ' || quote_literal(value) $$;



CREATE FUNCTION outbox_private.erasable_members() RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT '{note, flags}'::text[] $$;



CREATE FUNCTION outbox_private.erase_aged(ids bigint[], bound_keys text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := outbox_private.steady_now();
  erasable bigint[];
BEGIN
  WITH finished AS MATERIALIZED (
    SELECT a.id, outbox_private.steady(a.finished_at) + r.retain AS due_at,
           outbox_private.elapsed(a.finished_at) >= r.retain AND a.key <> ALL (bound_keys)
           AND (SELECT true FROM outbox_private.binding b JOIN outbox_private.queue c ON c.id = b.child_id
                WHERE b.parent_id = a.id AND c.unfilled IS NOT NULL AND c.finished_at IS NULL LIMIT 1) IS NULL
           -- Read again under the lock, since it may have been requeued just now.
           AND CASE WHEN outbox_private.lock_row(a.id, waiting => false)
                    THEN outbox_private.finish_time(a.id) = a.finished_at END IS TRUE AS free,
           (SELECT coalesce(sum(v.bytes), 0) FROM outbox_private.revision v WHERE v.action_id = a.id) AS bytes
    FROM unnest(ARRAY(SELECT DISTINCT unnest(ids))) id, outbox_private.read_action(id) a
    JOIN outbox_private.retention r ON r.destination = a.destination
    WHERE outbox_private.has_ended(a) AND a.erased_at IS NULL
  ), judged AS MATERIALIZED (
    SELECT *, free AND sum(bytes) FILTER (WHERE free) OVER (ROWS UNBOUNDED PRECEDING) - bytes < 32 * 1024 * 1024 AS goes
    FROM finished
  ), put_off AS (
    INSERT INTO outbox_private.retention_deferred (action_id, until)
    SELECT id, moment + CASE WHEN free THEN '0' ELSE least(greatest(moment - due_at, due_at - moment, '1 s'), '1 h') END
    FROM judged WHERE NOT goes
    ON CONFLICT DO NOTHING
  )
  SELECT array_agg(id) INTO erasable FROM judged WHERE goes;
  PERFORM outbox_private.erase_content(erasable, '{"cause": "retain"}');
END $$;



CREATE FUNCTION outbox_private.erase_bounces(ids bigint[]) RETURNS void
    LANGUAGE sql
    AS $$
  DELETE FROM outbox_private.bounce WHERE action_id = ANY (ids);
  UPDATE outbox_private.suppression SET action_id = NULL WHERE action_id = ANY (ids);
$$;



CREATE FUNCTION outbox_private.erase_content(ids bigint[], why jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.full_action;
  detail jsonb;
  blanked bigint[];
BEGIN
  UPDATE outbox_private.revision
  SET payload = NULL, addresses = NULL, large_title = NULL, warnings = NULL, bytes = 0, fingerprint = NULL,
      batch_fingerprints = NULL, subject_fingerprint = NULL
  WHERE action_id = ANY (ids);
  UPDATE outbox_private.attempt SET result = NULL, error = NULL, call_hash = NULL WHERE action_id = ANY (ids);
  WITH updated AS (
    UPDATE outbox_private.event e SET detail = e.detail - outbox_private.erasable_members(), salt = NULL
    WHERE e.action_id = ANY (ids) AND e.detail ?| outbox_private.erasable_members() RETURNING e.action_id)
  SELECT array_agg(action_id) INTO blanked FROM updated;
  DELETE FROM outbox_private.reply WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.correction WHERE action_id = ANY (ids);
  DELETE FROM outbox_private.binding WHERE parent_id = ANY (ids);
  PERFORM outbox_private.erase_bounces(ids);
  FOR a IN SELECT x.* FROM unnest(ids) id, outbox_private.read_action(id) x LOOP
    -- A blanked event verifies only if an `erased` follows it, so a second erasure that blanks one is logged too.
    detail := CASE WHEN a.erased_at IS NULL OR a.id = ANY (blanked) THEN why END;
    a.erased_at := coalesce(a.erased_at, clock_timestamp());
    a.flags := '[]';
    a.reason := NULL; a.result := NULL; a.error := NULL; a.bind := NULL; a.unfilled := NULL;
    a.approved_flags := NULL; a.cancelled_from := NULL;
    PERFORM outbox_private.change_action('erase', a, detail);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.erase_notifications(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 250;
  ids bigint[] := ARRAY(SELECT action_id FROM outbox_private.pending_erasure WHERE may_have_ended ORDER BY action_id LIMIT batch);
  ended bigint[];
BEGIN
  IF ids = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.lock_row(id, waiting => false));
  ended := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.has_ended(outbox_private.read_action(id)));
  PERFORM outbox_private.erase_content(ended, '{"cause": "quoted"}');
  DELETE FROM outbox_private.pending_erasure WHERE action_id = ANY (ended);
  UPDATE outbox_private.pending_erasure SET may_have_ended = false WHERE action_id = ANY (ids);
  RETURN cardinality(ids) = batch;
END $$;



CREATE FUNCTION outbox_private.erase_notifications_about(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
DECLARE
  opening text := format('%s (%s, from ', outbox_private.safe_line(a.key), a.destination);  -- see digest_line
  as_text text := substr(left(to_jsonb(opening)::text, -1), 2);
  as_html text := substr(left(to_jsonb(outbox_private.as_html(opening))::text, -1), 2);
  quoting outbox_private.full_action;
  warnings jsonb := '[]';
BEGIN
  FOR quoting IN
    WITH about (id) AS (
      SELECT outbox_private.notifications_about(ARRAY[a.id])
      UNION
      SELECT d.id
      FROM (SELECT * FROM outbox_private.archive WHERE state = 'sent' AND agent = '(outbox)' AND id > a.id
            UNION ALL SELECT * FROM outbox_private.archive WHERE state <> 'sent' AND id > a.id
            UNION ALL SELECT * FROM outbox_private.queue WHERE id > a.id) d
      WHERE outbox_private.is_digest(d.is_notification, d.agent) AND NOT a.is_notification AND d.erased_at IS NULL
        AND EXISTS (SELECT FROM outbox_private.revision r WHERE r.action_id = d.id
                    AND (strpos(r.payload::text, as_text) > 0 OR strpos(r.payload::text, as_html) > 0)))
    SELECT n.* FROM about, outbox_private.read_action(about.id) n WHERE n.erased_at IS NULL ORDER BY n.id
  LOOP
    PERFORM outbox_private.lock_row(quoting.id, waiting => true);
    IF outbox_private.has_ended(outbox_private.read_action(quoting.id)) THEN
      PERFORM outbox_private.erase_content(ARRAY[quoting.id], '{}');
    ELSE
      -- The dispatcher finds the others by their mentions, and must not wait for this transaction's row.
      INSERT INTO outbox_private.pending_erasure
      SELECT quoting.id WHERE NOT EXISTS (SELECT FROM outbox_private.mention m WHERE m.notification_id = quoting.id)
      ON CONFLICT DO NOTHING;
      warnings := warnings || to_jsonb(format(
        'The %s %s quotes it, and has not ended: it is erased once it has.',
        CASE quoting.agent WHEN '(hook)' THEN 'hook''s call' ELSE 'digest' END, quoting.key));
    END IF;
  END LOOP;
  RETURN warnings;
END $$;



CREATE FUNCTION outbox_private.event_condition() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  caller CONSTANT text := outbox_private.actor();
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  IF NOT outbox_private.has_role('reviewer') THEN
    RETURN format('%L IN (a.actor, (SELECT o.agent FROM outbox_private.queue_or_archive o WHERE o.id = a.action_id))', caller);
  ELSIF hidden <> '{}' THEN
    RETURN format('(%L AND a.actor = %2$L OR NOT outbox_private.is_hidden_event(a.action_id, a.type, a.detail, %2$L, %3$L))',
                  outbox_private.has_role('agent'), caller, hidden);
  END IF;
  RETURN NULL;
END $_$;



CREATE TABLE outbox_private.event (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    action_id bigint,
    key text COLLATE pg_catalog."C",
    type text NOT NULL,
    actor text NOT NULL,
    run text,
    detail jsonb DEFAULT '{}'::jsonb NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    salt uuid
);



CREATE FUNCTION outbox_private.event_json(e outbox_private.event) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT to_jsonb(e) - '{action_id, xid, salt}'::text[] || jsonb_build_object('at', outbox_private.utc(e.at))
$$;



CREATE FUNCTION outbox_private.event_time(event jsonb, zones jsonb, OUT words text, OUT moment timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
  starts record := outbox_private.calendar_time(event #> '{DTSTART, 0}', zones);
  ends record := outbox_private.calendar_time(coalesce(event #> '{DTEND, 0}', event #> '{DTSTART, 0}'), zones);
  span interval;
BEGIN
  moment := starts.moment;
  IF event ?& '{DTEND, DURATION}' THEN
    PERFORM outbox_private.bad_calendar('has an event with both DTEND and DURATION');
  ELSIF event ? 'DURATION' THEN
    -- Days go by the clock, and hours by the time that passes.
    span := outbox_private.calendar_duration(event #> '{DURATION, 0}');
    ends.clock := starts.clock + span;
    IF moment IS NOT NULL THEN
      ends.clock := (((starts.clock + date_trunc('day', span)) AT TIME ZONE starts.zone) + (span - date_trunc('day', span)))
                    AT TIME ZONE starts.zone;
    END IF;
  ELSIF starts.is_date <> ends.is_date THEN
    PERFORM outbox_private.bad_calendar('has an event whose DTSTART and DTEND are not both dates, or both times');
  ELSIF coalesce(ends.moment < starts.moment, ends.clock < starts.clock AND ends.zone IS NOT DISTINCT FROM starts.zone) THEN
    PERFORM outbox_private.bad_calendar('has an event whose DTEND is before its DTSTART');
  END IF;
  words := outbox_private.clock_in_words(starts.clock, starts.is_date) || CASE
    -- An event of whole days ends before the day that DTEND names.
    WHEN starts.is_date AND ends.clock > starts.clock + interval '1 day'
      THEN ' to ' || outbox_private.clock_in_words(ends.clock - interval '1 second', true) || ', all day'
    WHEN starts.is_date THEN ', all day'
    WHEN ends.zone_in_words <> starts.zone_in_words THEN format(
      ' (%s) to %s (%s)', starts.zone_in_words, outbox_private.clock_in_words(ends.clock, false), ends.zone_in_words)
    WHEN ends.clock = starts.clock THEN format(' (%s)', starts.zone_in_words)
    WHEN ends.clock::date = starts.clock::date THEN format(' to %s (%s)', to_char(ends.clock, 'HH24:MI'), starts.zone_in_words)
    ELSE format(' to %s (%s)', outbox_private.clock_in_words(ends.clock, false), starts.zone_in_words) END;
END $$;



CREATE FUNCTION outbox_private.events_in(ids int8multirange, most integer) RETURNS TABLE(id bigint, action_id bigint, type text, detail jsonb, run text, at timestamp with time zone, key text)
    LANGUAGE sql STABLE
    AS $$
  SELECT e.* FROM unnest(ids) span, LATERAL (
    SELECT x.id, x.action_id, x.type, x.detail, x.run, x.at, x.key COLLATE "default" FROM outbox_private.event x
    WHERE x.id >= lower(span) AND x.id < coalesce(upper(span), 9223372036854775807) ORDER BY x.id LIMIT most) e
  LIMIT most
$$;



CREATE FUNCTION outbox_private.events_to_chain(ids int8multirange) RETURNS SETOF outbox_private.event
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT e.* FROM unnest(ids) span, LATERAL (
    SELECT * FROM outbox_private.event x WHERE x.id >= lower(span) AND x.id < upper(span) ORDER BY x.id) e
$$;



CREATE FUNCTION outbox_private.exact_state(state text, doubt_since timestamp with time zone, flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN state = 'retrying' AND doubt_since IS NOT NULL THEN 'settling'
              WHEN outbox_private.is_unfinished(state, flags) THEN 'unfinished' ELSE state END
$$;



CREATE FUNCTION outbox_private.examine(d outbox_private.destination, a outbox_private.full_action) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  parent_flags jsonb;
BEGIN
  IF a.unfilled IS NOT NULL THEN
    a := outbox_private.fill_template(d, a);
    IF a.unfilled IS NOT NULL THEN
      RETURN a;
    END IF;
  END IF;
  a := outbox_private.rejudge(d, a);
  IF a.after_keys IS NOT NULL AND a.doubt_since IS NULL THEN
    parent_flags := outbox_private.await_parents(a.id, a.after_keys);
  END IF;
  a.flags := outbox_private.merged_flags(a.flags, coalesce(parent_flags, '[]'));
  a.waits_for := CASE WHEN parent_flags IS NOT NULL THEN 'parent' END;
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.expire(since timestamp with time zone, batch integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  q outbox_private.queue;
  overdue outbox_private.queue[] := '{}';
BEGIN
  FOR q IN
    SELECT * FROM outbox_private.queue x
    WHERE x.expires_at BETWEEN since AND statement_timestamp() AND x.finished_at IS NULL AND x.doubt_since IS NULL
      AND x.state <> 'sending'
    ORDER BY x.expires_at LIMIT batch FOR UPDATE SKIP LOCKED
  LOOP
    q.state := 'expired';
    q.finished_at := statement_timestamp();
    overdue := array_append(overdue, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('expire', overdue, array_fill('{}'::jsonb, ARRAY[cardinality(overdue)]));
  RETURN cardinality(overdue) = batch;
END $$;



CREATE FUNCTION outbox_private.explain_doubt(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  kind text := (SELECT d.kind FROM outbox_private.destination d WHERE d.name = a.destination);
  has_arrived CONSTANT boolean := outbox_private.is_known_to_have_arrived(a);
  latest outbox_private.attempt;
  reference text;
  server_id text;
  calls integer;
  first_left timestamptz;
BEGIN
  IF a.doubt_since IS NULL THEN
    RETURN NULL;
  END IF;
  SELECT * INTO latest FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.passed_at IS NOT NULL AND coalesce(t.outcome, 'unknown') = 'unknown'
  ORDER BY t.number DESC LIMIT 1;
  reference := CASE WHEN kind IS DISTINCT FROM 'mcp' THEN coalesce(latest.reference, latest.provider_key) END;
  server_id := latest.result ->> 'server_id';
  SELECT count(*), min(t.passed_at) INTO calls, first_left FROM outbox_private.attempt t
  WHERE t.action_id = a.id AND t.provider_key = latest.provider_key AND t.passed_at IS NOT NULL
    AND coalesce(t.outcome, 'unknown') = 'unknown';
  RETURN jsonb_build_object(
    'settling', a.state <> 'in_doubt',
    'summary', format(CASE WHEN outbox_private.has_bounced(a.id) AND has_arrived
                           THEN 'This %s %s left, since it has bounced or drawn a complaint. Other recipients may have it. '
                           WHEN has_arrived
                           THEN 'This %s %s arrived, by the receiver''s own reply, but what came of it isn''t known. '
                           ELSE 'This %s %s may have arrived, and nothing has confirmed it. ' END,
                      CASE kind WHEN 'smtp' THEN 'mail through' WHEN 'http' THEN 'request to' ELSE 'call to' END,
                      a.destination)
               || CASE a.state WHEN 'in_doubt' THEN 'Outbox will not send it again: a person has to find out.'
                       ELSE 'Outbox is still settling that by itself, and needs nobody yet.' END,
    'arrived', has_arrived,
    'what', outbox_private.summary(a),
    'calls', calls,
    'left_at', outbox_private.utc(first_left),
    'last_left_at', outbox_private.utc(latest.passed_at),
    'reference', reference,
    'reference_name', CASE kind WHEN 'smtp' THEN 'Message-ID' ELSE 'Id' END,
    'server_id', server_id,
    'why', coalesce(a.error, latest.error),
    'where', CASE kind WHEN 'smtp' THEN outbox_private.where_to_look_for_mail(a, reference, server_id, latest.passed_at)
                  ELSE outbox_private.where_to_look(kind, reference) END,
    'commands', outbox_private.resolving_commands(a.key, outbox_private.etag(a), has_arrived));
END $$;



CREATE FUNCTION outbox_private.failed_only_a_condition(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.unfilled IS NOT NULL AND a.flags @> '[{"code": "bind_failed"}]' AND a.error IS NULL AND (
    SELECT outbox_private.names_in(r.payload::text, a.unfilled) = '{}' FROM outbox_private.revision r
    WHERE r.action_id = a.id AND r.revision = a.revision)
$$;



CREATE FUNCTION outbox_private.failing_digest() RETURNS SETOF outbox_private.full_action
    LANGUAGE sql STABLE
    AS $$
  SELECT a.* FROM outbox_private.progress p, outbox_private.read_action(p.digest_id) a
  WHERE a.state NOT IN ('sent', 'cancelled')
    AND (a.state IN ('failed', 'in_doubt') OR a.created_at < now() - interval '1 minute')
$$;



CREATE FUNCTION outbox_private.faults(thorough boolean) RETURNS TABLE(step integer, severity text, problem text, object text, mend text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'on'
    SET enable_hashjoin TO 'on'
    SET enable_sort TO 'on'
    AS $$
BEGIN
  RETURN QUERY SELECT * FROM outbox_private.table_faults() UNION ALL SELECT * FROM outbox_private.code_faults(thorough);
  BEGIN
    RETURN QUERY SELECT * FROM outbox_private.row_faults();
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR null_value_not_allowed THEN
    IF NOT FOUND THEN  -- or else one of the faults above is the cause
      RAISE;
    END IF;
  END;
END $$;



CREATE FUNCTION outbox_private.field_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  member text;
BEGIN
  PERFORM outbox_private.check_payload(d, r.payload, a.unfilled);
  RETURN '[]';
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  GET STACKED DIAGNOSTICS member = COLUMN_NAME;
  RETURN outbox_private.flag('fields', format(
    '%s breaks a rule that %s has gained since. Edit it, or approve it to send it as it is.', member, d.name));
END $$;



CREATE FUNCTION outbox_private.file_names(payload jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT left(string_agg(name, ', '), 160)
  FROM jsonb_array_elements_text(jsonb_path_query_array(payload, 'lax $.* ? (exists(@.content_base64)).filename')) name
$_$;



CREATE FUNCTION outbox_private.fill_template(d outbox_private.destination, a outbox_private.full_action) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  parents text[] := outbox_private.bound_keys(a.unfilled);
  filled outbox_private.full_action := a;
  template jsonb;
  r outbox_private.revision;
BEGIN
  IF outbox_private.await_parents(a.id, parents) IS NOT NULL THEN
    RETURN outbox_private.blocked_template(
      a, coalesce(outbox_private.await_parents(a.id, parents || a.after_keys), '[]'), NULL);
  END IF;
  filled.unfilled := NULL;
  BEGIN
    template := (outbox_private.latest_revision(a)).payload;
    r := outbox_private.checked_revision(d, filled, outbox_private.with_results(template, a.unfilled, d.name), 'fill');
  EXCEPTION WHEN OTHERS OR query_canceled THEN
    RETURN outbox_private.blocked_template(a, outbox_private.flag('bind_failed',
      CASE SQLSTATE WHEN 'OB003' THEN SQLERRM WHEN 'OB001' THEN 'Once filled, its payload is not valid'
                    ELSE 'Filling it failed' END
      || CASE WHEN SQLSTATE = 'OB003' AND outbox_private.names_in(template::text, a.unfilled) = '{}'
              THEN '. Approve it to send it all the same, or cancel it.' ELSE '. Edit it and approve it, or cancel it.' END),
      CASE WHEN SQLSTATE <> 'OB003' THEN SQLERRM END);
  END;
  filled := outbox_private.add_revision(filled, r);
  -- A refused correction stays on show, and a template that was a lookalike keeps that flag.
  UPDATE outbox_private.correction SET revision = filled.revision WHERE action_id = a.id AND revision = a.revision;
  filled.flags := outbox_private.without_bind_flags(a.flags);
  filled.state := outbox_private.state_under(filled.flags);
  filled.error := NULL;
  PERFORM outbox_private.change_action('fill', filled, jsonb_build_object('revision', filled.revision));
  RETURN filled;
END $$;



CREATE FUNCTION outbox_private.filled_digest(template jsonb, words jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  string record;
BEGIN
  FOR string IN
    WITH RECURSIVE part (path, member, value) AS (
      SELECT '{}'::text[], '', template
      UNION ALL
      SELECT p.path || c.step, coalesce(c.member, p.member), c.value FROM part p, LATERAL (
        SELECT key, key, value FROM jsonb_each(CASE jsonb_typeof(p.value) WHEN 'object' THEN p.value END)
        UNION ALL
        SELECT (place - 1)::text, NULL, item
        FROM jsonb_array_elements(CASE jsonb_typeof(p.value) WHEN 'array' THEN p.value END) WITH ORDINALITY i (item, place)
      ) c (step, member, value))
    SELECT path, value #>> '{}' AS text, member ILIKE '%html%' OR value #>> '{}' ~ '</[A-Za-z]' AS is_html
    FROM part WHERE jsonb_typeof(value) = 'string'
  LOOP
    template := jsonb_set(template, string.path, (
      SELECT to_jsonb(coalesce(string_agg(CASE WHEN piece[2] IS NULL THEN piece[1]
                                               WHEN string.is_html THEN outbox_private.as_html(words ->> piece[2])
                                               ELSE words ->> piece[2] END, '' ORDER BY n), ''))
      FROM regexp_matches(string.text, '(\{\{(summary|details|url)\}\}|[^{]+|\{)', 'g') WITH ORDINALITY t (piece, n)));
  END LOOP;
  RETURN template;
END $$;



CREATE FUNCTION outbox_private.filter_flag(filter jsonb, name text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('boolean', 'null') THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be true or false');
  END IF;
  RETURN (filter ->> name)::boolean;
END $$;



CREATE FUNCTION outbox_private.filter_states(filter jsonb) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  known CONSTANT text[] := outbox_private.all_states();
  finished CONSTANT text[] := '{sent, failed, cancelled, expired}';
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(filter -> 'state', 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  IF filter ->> 'order' NOT IN ('newest', 'release', 'finished') THEN
    PERFORM outbox_private.bad_input('filter.order', 'must be newest, release or finished');
  ELSIF filter ->> 'order' = 'release' AND states && '{sent, cancelled, expired}' THEN
    PERFORM outbox_private.bad_input('filter.order', 'can''t be release for sent, cancelled or expired actions');
  ELSIF filter ->> 'order' = 'finished' AND NOT states <@ finished THEN
    PERFORM outbox_private.bad_input('filter.order', 'can be finished only for sent, failed, cancelled or expired actions');
  END IF;
  RETURN CASE WHEN states <> '{}' THEN states WHEN filter ->> 'order' = 'finished' THEN finished
              WHEN filter ->> 'pause' IS NOT NULL OR filter -> 'due' = 'true' THEN '{held, retrying}' END;
END $$;



CREATE FUNCTION outbox_private.filter_text(filter jsonb, name text) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(filter -> name) NOT IN ('string', 'null') OR length(filter ->> name) > 1000 THEN
    PERFORM outbox_private.bad_input('filter.' || name, 'must be a string of at most 1,000 characters');
  END IF;
  RETURN CASE WHEN name IN ('q', 'run_contains', 'actor_contains') THEN nullif(filter ->> name, '') ELSE filter ->> name END;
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
  q text := outbox_private.search_text(filter);
  stretch integer := CASE WHEN q IS NULL THEN 120000 ELSE 2000 END;
  walked integer := CASE WHEN q IS NULL THEN wanted ELSE stretch END;  -- a search goes through all that the walks give
  states text[];
  test text;
  walks text[];
  stopped_at bigint;
BEGIN
  PERFORM outbox_private.check_members('filter', filter,
                                       '{state, destination, agent, run, q, words, attention, order, run_contains, pause, due}');
  states := outbox_private.filter_states(filter);
  test := outbox_private.action_condition(filter, states);
  IF filter ->> 'order' = 'release' THEN
    walks := ARRAY[outbox_private.walk_by_release(test, after, stretch, walked, filter -> 'due' = 'true')];
  ELSIF filter ->> 'order' = 'finished' THEN
    walks := outbox_private.walks_by_finish(states, test, after, stretch, walked);
  ELSE
    walks := ARRAY(
      SELECT outbox_private.walk(
        concat('outbox_private.', r.source, ' a WHERE ', r.condition, ' AND a.id < ' || split_part(after, ':', 2)),
        r.ordering, '0::bigint', test, CASE WHEN q IS NULL THEN stretch ELSE ceil(stretch * r.share) END::integer, walked)
      FROM outbox_private.routes(states, filter ->> 'destination',
                                 CASE WHEN outbox_private.has_role('reviewer') THEN filter ->> 'agent' ELSE caller END,
                                 filter ->> 'run', (filter ->> 'attention')::boolean) r);
  END IF;
  SELECT * INTO ids, next, cut FROM outbox_private.merge_walks(walks, walked);
  IF q IS NOT NULL THEN
    SELECT * INTO ids, stopped_at FROM outbox_private.search_among('actions', ids, filter, wanted);
    IF stopped_at IS NOT NULL THEN
      SELECT CASE filter ->> 'order' WHEN 'release' THEN outbox_private.epoch_us(a.release_at)
                                     WHEN 'finished' THEN outbox_private.finish_rank(outbox_private.epoch_us(a.finished_at))
                                     ELSE 0 END || ':' || a.id
      INTO next FROM outbox_private.read_action(stopped_at) a;
    END IF;
    cut := next IS NOT NULL AND cardinality(ids) < wanted;
  END IF;
END $$;



CREATE FUNCTION outbox_private.find_destination(wanted text, even_if_removed boolean) RETURNS outbox_private.destination
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  d outbox_private.destination;
BEGIN
  SELECT * INTO d FROM outbox_private.destination WHERE name = wanted COLLATE "default" AND (even_if_removed OR NOT removed);
  IF NOT FOUND THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = 'there is no destination ' || outbox_private.quoted(wanted),
      HINT = coalesce('The destinations are: ' || (SELECT string_agg(name, ', ' ORDER BY name)
                                                   FROM outbox_private.destination
                                                   WHERE NOT removed AND outbox_private.is_shown(guards)),
                      'None is published yet: add one to the config, and start or reload the dispatcher');
  END IF;
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.find_in_queue(wanted bigint) RETURNS TABLE(place tid, state text)
    LANGUAGE sql STABLE
    AS $$
  SELECT q.ctid, outbox_private.exact_state(q.state, q.doubt_since, q.flags) FROM outbox_private.queue q
  WHERE q.id = wanted LIMIT 1
$$;



CREATE TABLE outbox_private.link (
    hash bytea NOT NULL,
    digest_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL
);



CREATE FUNCTION outbox_private.find_link(secret text) RETURNS outbox_private.link
    LANGUAGE sql STABLE
    AS $$
  SELECT l.* FROM outbox_private.link l
  WHERE l.hash = outbox_private.secret_hash(secret) AND l.expires_at > outbox_private.steady_now()
    AND outbox_private.link_verbs() <> '{}'
$$;



CREATE FUNCTION outbox_private.find_revision(wanted bigint, number integer) RETURNS SETOF outbox_private.revision
    LANGUAGE sql STABLE
    AS $$
  SELECT * FROM outbox_private.revision r WHERE r.action_id = wanted AND r.revision = number LIMIT 1
$$;



CREATE TABLE outbox_private.run (
    name text NOT NULL,
    last_id bigint NOT NULL,
    first_at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL,
    counts jsonb NOT NULL
);



CREATE FUNCTION outbox_private.find_runs(wanted text, q text, most integer, after text, OUT runs outbox_private.run[], OUT next text) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  below CONSTANT bigint := coalesce(split_part(after, ':', 2)::bigint, 9223372036854775807);
  words CONSTANT text[] := outbox_private.search_words(q);
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
  stretch CONSTANT integer := CASE WHEN q IS NOT NULL THEN 20000 WHEN hidden <> '{}' THEN most + 100 ELSE most END;
  hidden_left integer := 100;  -- it takes longer to tell that a run is hidden than to compare its name
  looked_at integer := 0;
  r outbox_private.run;
BEGIN
  runs := '{}';
  FOR r IN
    WITH fresh AS MATERIALIZED (
      SELECT n.* FROM outbox_private.progress p, outbox_private.runs_with(p.unread, outbox_private.most_unread()) n)
    (SELECT name, last_id, first_at, last_at, counts FROM fresh
     WHERE last_id < below AND (wanted IS NULL OR name = wanted) ORDER BY last_id DESC LIMIT stretch + 1)
    UNION ALL
    (SELECT * FROM outbox_private.run WHERE last_id < below AND wanted IS NULL AND name NOT IN (SELECT name FROM fresh)
     ORDER BY last_id DESC LIMIT stretch + 1)
    UNION ALL
    SELECT * FROM outbox_private.run WHERE last_id < below AND name = wanted AND name NOT IN (SELECT name FROM fresh)
    ORDER BY last_id DESC
  LOOP
    IF looked_at = stretch OR hidden_left = 0 THEN
      RETURN;
    ELSIF q IS NULL OR outbox_private.words_missing(words, r.name) = '{}' THEN
      IF hidden <> '{}' AND outbox_private.visible_run_counts(r.name, 1, hidden) IS NULL THEN
        hidden_left := hidden_left - 1;
      ELSIF cardinality(runs) = most THEN
        RETURN;
      ELSE
        runs := array_append(runs, r);
      END IF;
    END IF;
    looked_at := looked_at + 1;
    next := '0:' || r.last_id;
  END LOOP;
  next := NULL;
END $$;



CREATE FUNCTION outbox_private.find_stored_addresses(d outbox_private.destination) RETURNS void
    LANGUAGE sql
    AS $$
  UPDATE outbox_private.revision r SET addresses = outbox_private.resend_addresses(r.payload)
  FROM (SELECT id, revision, destination FROM outbox_private.queue
        UNION ALL SELECT id, revision, destination FROM outbox_private.archive WHERE state <> 'sent') a
  WHERE a.destination = d.name COLLATE "C" AND r.action_id = a.id AND r.revision = a.revision AND r.payload IS NOT NULL
$$;



CREATE FUNCTION outbox_private.find_twin(d outbox_private.destination, this_id bigint, sought uuid, moment timestamp with time zone) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  span CONSTANT interval := outbox_private.lookalike_window(d);
  appeared CONSTANT timestamptz := outbox_private.steady(moment);
  twin_id bigint;
BEGIN
  SELECT earlier.action_id INTO twin_id
  FROM unnest('{false, true}'::boolean[]) flagged, outbox_private.readings_between(appeared - span, appeared) w, LATERAL (
    SELECT r.action_id FROM outbox_private.likeness r
    WHERE r.print = sought AND r.has_twin = flagged AND r.compared_at BETWEEN lower(w) AND upper(w)
      AND r.action_id <> this_id AND (r.compared_at <> moment OR r.action_id < this_id)
    ORDER BY r.compared_at LIMIT 1) earlier LIMIT 1;
  IF NOT FOUND THEN
    SELECT later.action_id INTO twin_id FROM outbox_private.readings_between(appeared, appeared + span) w, LATERAL (
      SELECT r.action_id FROM outbox_private.likeness r
      WHERE r.print = sought AND NOT r.has_twin AND r.compared_at BETWEEN lower(w) AND upper(w)
        AND r.action_id <> this_id
        AND (SELECT q.finished_at IS NOT NULL OR q.attempts > 0 OR q.armed_at IS NOT NULL AND q.judged_under = d.rules_version
             FROM outbox_private.queue_or_archive q WHERE q.id = r.action_id)
      ORDER BY r.compared_at LIMIT 1) later LIMIT 1;
  END IF;
  RETURN (SELECT t.key FROM outbox_private.action t WHERE t.id = twin_id);
END $$;



CREATE FUNCTION outbox_private.find_weakness(key text) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  day CONSTANT text := outbox_private.day_pattern();
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  sixty CONSTANT text := '[0-5][0-9]';
  word text;
BEGIN
  IF outbox_private.content_stem(key) IS NOT NULL THEN
    RETURN NULL;
  END IF;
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
  written_as CONSTANT text := outbox_private.payload_format(d);
  content text;
BEGIN
  IF written_as = 'mail' THEN
    payload := outbox_private.mail_likeness(d, payload, addresses);
  ELSIF written_as = 'resend' AND jsonb_typeof(payload) = 'object' AND payload ? 'to' THEN
    payload := outbox_private.resend_likeness(d, payload);
  ELSIF written_as = 'tool' AND coalesce(payload -> 'arguments', 'null') = 'null' THEN
    payload := payload || '{"arguments": {}}';  -- as it is sent
  END IF;
  IF fields IS NOT NULL THEN
    SELECT coalesce(jsonb_object_agg(name, value) FILTER (WHERE value <> 'null'), payload) INTO payload
    FROM (SELECT name, payload #> string_to_array(name, '.') AS value FROM jsonb_array_elements_text(fields) name) named;
  END IF;
  IF written_as IN ('multipart', 'raw') THEN
    payload := outbox_private.body_content(written_as, payload);
  ELSIF d.shape ? 'form' THEN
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
  RETURN outbox_private.content_hash(d, content);
END $_$;



CREATE FUNCTION outbox_private.finish_rank(us bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 200000000000000000 - us $$;



CREATE FUNCTION outbox_private.finish_time(wanted bigint) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$ SELECT q.finished_at FROM outbox_private.queue_or_archive q WHERE q.id = wanted $$;



CREATE FUNCTION outbox_private.first_use(wanted bigint, used_key text, length interval) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT min(least(outbox_private.steady(t.passed_at) + outbox_private.clock_lead(), t.repeat_until - length))
          FROM outbox_private.attempt t WHERE t.action_id = wanted AND t.provider_key = used_key);
END $$;



CREATE FUNCTION outbox_private.first_values(payload jsonb, spec jsonb) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  payload := outbox_private.without_base64(payload::text);
  IF spec IS NOT NULL THEN
    payload := jsonb_set(payload, string_to_array(spec ->> 'field', '.'), 'null');
    payload := coalesce(jsonb_set(payload, string_to_array(spec ->> 'currency_field', '.'), 'null', false), payload);
  END IF;
  RETURN nullif(left(array_to_string(ARRAY(
    SELECT jsonb_array_elements_text(jsonb_path_query_array(
      payload, 'strict $.** ? (@.type() == "string" || @.type() == "number" || @.type() == "boolean")')) LIMIT 40),
    E' \u00b7 '), 160), '');
END $_$;



CREATE FUNCTION outbox_private.flag(code text, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', code, 'message', message))
$$;



CREATE FUNCTION outbox_private.flag_suppressed(own_epoch bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 250;
  after_id bigint := (SELECT p.suppression_checked_to FROM outbox_private.progress p);
  ids bigint[];
  a outbox_private.full_action;
  d outbox_private.destination;
BEGIN
  IF after_id IS NULL AND NOT EXISTS (SELECT FROM outbox_private.suppression WHERE is_new)
     OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  ELSIF after_id IS NULL THEN
    UPDATE outbox_private.suppression SET is_new = false
    WHERE id IN (SELECT id FROM outbox_private.suppression WHERE is_new LIMIT 10000 FOR UPDATE SKIP LOCKED);
  END IF;
  ids := ARRAY(SELECT q.id FROM outbox_private.queue q WHERE q.id > coalesce(after_id, 0) ORDER BY q.id LIMIT batch);
  FOR a IN
    SELECT x.* FROM unnest(ids) id, outbox_private.read_action(id) x
    WHERE outbox_private.is_waiting(x.state) AND NOT x.is_notification AND NOT x.flags @> '[{"code": "suppressed"}]'
  LOOP
    d := outbox_private.destination_of(a);
    CONTINUE WHEN outbox_private.suppressed_gate(d, a, NULL) = '[]' OR NOT outbox_private.lock_row(a.id, waiting => false);
    a := outbox_private.read_action(a.id);
    a.judged_under := NULL;
    PERFORM outbox_private.send_to_arming(ARRAY[outbox_private.queue_row(a)]) WHERE outbox_private.is_waiting(a.state);
  END LOOP;
  UPDATE outbox_private.progress SET suppression_checked_to = ids[batch];
END $$;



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



CREATE FUNCTION outbox_private.follow_up_bounces(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET lock_timeout TO '100ms'
    AS $$
DECLARE
  more CONSTANT boolean := outbox_private.retry_unmatched(own_epoch);
BEGIN
  PERFORM outbox_private.flag_suppressed(own_epoch);
  RETURN outbox_private.weigh_new_reports(own_epoch) OR more;
EXCEPTION WHEN lock_not_available THEN
  RETURN false;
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



CREATE FUNCTION outbox_private.from_epoch_us(us bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT to_timestamp(0) + (us || ' microseconds')::interval $$;



CREATE FUNCTION outbox_private.full_receipt(a outbox_private.full_action, lead text, outcome text, differs boolean, for_its_agent boolean, most_bytes integer DEFAULT NULL::integer) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  warnings jsonb := outbox_private.warnings(a);
  receipt jsonb := outbox_private.receipt_with(a, lead, outcome, differs, warnings);
  review jsonb := outbox_private.review_of(a, most_bytes);
BEGIN
  IF a.attempts > 0 AND outbox_private.has_bounced(a.id) THEN
    receipt := receipt || jsonb_build_object('bounces', outbox_private.bounces_of(a.id), 'message',
                                             concat_ws(' ', receipt ->> 'message', outbox_private.bounces_in_words(a.id)));
  END IF;
  IF review IS NULL THEN
    RETURN receipt;
  END IF;
  RETURN receipt || jsonb_build_object('review', review, 'message', concat_ws(' ', receipt ->> 'message',
    CASE WHEN for_its_agent THEN outbox_private.review_in_words(a, review) END));
END $$;



CREATE FUNCTION outbox_private.further_waits(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN concat(
    CASE WHEN outbox_private.awaits_notice(outbox_private.destination_of(a), a)
         THEN ', and only after its review window, which begins once a person has been told of it' END,
    CASE WHEN outbox_private.blocked_by(a) <> '[]' AND a.unfilled IS NULL
         THEN ', and only after the actions that it waits for' END,
    CASE WHEN NOT outbox_private.is_digest(a.is_notification, a.agent)
              AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent))
         THEN ', and not while sending is paused' END);
END $$;



CREATE FUNCTION outbox_private.has_bounced(wanted bigint) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT EXISTS (SELECT FROM outbox_private.bounce b WHERE b.action_id = wanted) $$;



CREATE FUNCTION outbox_private.has_control(value text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT value COLLATE "C" ~ E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028\\u2029]'
$$;



CREATE FUNCTION outbox_private.has_correction(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT (a.reviewed OR a.attempts > 0 OR a.state <> 'held')
         AND outbox_private.correction_number(a.id, a.revision) IS NOT NULL
$$;



CREATE FUNCTION outbox_private.has_ended(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT a.finished_at IS NOT NULL AND NOT outbox_private.is_unfinished(a.state, a.flags) $$;



CREATE FUNCTION outbox_private.has_forgotten(calls jsonb) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT EXISTS (SELECT FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
                 WHERE outbox_private.is_forgotten(c))
$$;



CREATE TABLE outbox_private.chat (
    name text NOT NULL,
    channel text NOT NULL,
    account text,
    holder text,
    heartbeat_at timestamp with time zone NOT NULL,
    problem text
);



CREATE FUNCTION outbox_private.has_holder(c outbox_private.chat) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT c.holder IS NOT NULL AND abs(extract(epoch FROM statement_timestamp() - c.heartbeat_at)) < 30
$$;



CREATE FUNCTION outbox_private.has_news(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT outbox_private.has_ended(a) OR outbox_private.is_sent_back(a.state, a.flags) $$;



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



CREATE FUNCTION outbox_private.trusted_now() RETURNS timestamp with time zone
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
    RETURN CASE WHEN (deadline <= clock_timestamp()) THEN (deadline <= outbox_private.trusted_now()) ELSE false END;



CREATE FUNCTION outbox_private.has_stranded_actions(target text, removed boolean) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT removed AND coalesce(
    (SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'sender' AND q.destination = target
     ORDER BY q.agent, q.release_at LIMIT 1),
    (SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'release' AND q.destination = target
     ORDER BY q.release_at LIMIT 1)) IS NOT NULL
$$;



CREATE TABLE outbox_private.chain_link (
    number bigint NOT NULL,
    hash bytea NOT NULL,
    ids int8multirange NOT NULL,
    entries bytea NOT NULL
);
ALTER TABLE ONLY outbox_private.chain_link ALTER COLUMN entries SET STORAGE EXTERNAL;



CREATE FUNCTION outbox_private.head_text(l outbox_private.chain_link) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT l.number || ':' || encode(l.hash, 'hex') $$;



CREATE FUNCTION outbox_private.header_as_meant(field text, syntax text, value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $_$
DECLARE
  line text;
  label text[];
BEGIN
  IF syntax IN ('addresses', 'urls') THEN
    value := outbox_private.decoded_container(value);
    IF jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "string")' THEN
      value := to_jsonb(array_to_string(ARRAY(SELECT jsonb_array_elements_text(value)), ', '));
    END IF;
  END IF;
  -- Any other array repeats the header.
  IF jsonb_typeof(value) = 'array' AND NOT value @? 'strict $[*] ? (@.type() != "string")' AND value -> 1000 IS NULL THEN
    RETURN (SELECT coalesce(jsonb_agg(outbox_private.unfolded(item) ORDER BY place), '[]')
            FROM jsonb_array_elements_text(value) WITH ORDINALITY i (item, place));
  END IF;
  IF jsonb_typeof(value) <> 'string' OR (syntax IS NOT NULL AND octet_length(value #>> '{}') > 65536) THEN
    RETURN value;
  END IF;
  line := CASE syntax WHEN 'addresses' THEN outbox_private.address_list_as_meant(field, value #>> '{}')
                      WHEN 'urls' THEN outbox_private.url_list_as_meant(value #>> '{}')
                      ELSE outbox_private.unfolded(value #>> '{}') END;
  IF syntax = 'label' AND line ~ outbox_private.encoded_word() THEN
    label := regexp_match(line, '^([^<>]*)<([^<>]*)> *$');
    IF label IS NOT NULL THEN
      line := outbox_private.written_mailbox(jsonb_build_object('address', label[2], 'name',
        outbox_private.decoded_name(field, regexp_replace(label[1], '\\(.)|"', '\1', 'g'))), always_brackets => true);
    END IF;
  END IF;
  RETURN to_jsonb(line);
END $_$;



CREATE FUNCTION outbox_private.headers_as_meant(field text, syntax jsonb, headers jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF jsonb_typeof(headers) <> 'object' THEN
    RETURN headers;
  END IF;
  -- A name can come once in each letter case, so the limit for one header doesn't bound them all.
  PERFORM outbox_private.bad_input(field, 'has more than 256 KiB in its structured headers')
  FROM jsonb_each_text(headers) WHERE syntax ? lower(key COLLATE "C") HAVING sum(octet_length(value)) > 256 * 1024;
  RETURN headers || (
    SELECT coalesce(jsonb_object_agg(key, outbox_private.header_as_meant(
             field || '.' || left(key, 76), syntax ->> lower(key COLLATE "C"), value)), '{}')
    FROM (SELECT * FROM jsonb_each(headers) LIMIT 1000) h);
END $$;



CREATE FUNCTION outbox_private.history(a outbox_private.full_action, last integer) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  y outbox_private.retry := outbox_private.retry_of(a.id);
  known jsonb := jsonb_build_object(
    'failures', coalesce(y.failures, 0), 'failing_ms', outbox_private.ms_since(y.failing_since),
    'rested_ms', outbox_private.whole_ms(CASE WHEN y.failing_since IS NOT NULL
                                              THEN outbox_private.total_time_down(a.destination) - y.time_down_before END),
    'refusals', (SELECT count(*) FROM outbox_private.attempt t
                 WHERE t.action_id = a.id AND t.outcome = 'destination_down' AND t.result IS NOT NULL),
    'inconclusive_lookups', coalesce(y.inconclusive_lookups, 0), 'resends', coalesce(y.resends, 0),
    'refused_ms', outbox_private.ms_since((SELECT t.passed_at FROM outbox_private.attempt t
                                           WHERE t.action_id = a.id AND t.number = y.refused_from)),
    'unconditional', a.is_notification OR outbox_private.is_waived(a, outbox_private.only_if_flag(a, '')));
BEGIN
  IF a.doubt_since IS NULL OR y.doubt_from > last THEN
    RETURN known;
  END IF;
  RETURN known || (
    SELECT jsonb_build_object(
             'doubt', true, 'call_hash', min(t.call_hash), 'repeatable', outbox_private.may_repeat(a, min(t.call_hash)),
             'reference', min(t.reference),
             'first_pass_ms', outbox_private.whole_ms(max(outbox_private.elapsed(t.passed_at))),
             'settling_ms', coalesce(max(t.settling_ms), 0),
             'last_pass_ms', outbox_private.whole_ms(min(outbox_private.settling_for(t))),
             'arrived', outbox_private.is_known_to_have_arrived(a),
             'lookup_wrong', outbox_private.lookup_wrong(a.destination) IS NOT NULL,
             'lookup_hash', CASE WHEN count(DISTINCT coalesce(t.lookup_hash, '')) = 1 THEN min(t.lookup_hash) END)
    FROM outbox_private.attempt t
    WHERE t.action_id = a.id AND t.number BETWEEN y.doubt_from AND last
      -- A late report may have cleared the first attempt since. Its key and its age still stand.
      AND (t.outcome = 'unknown' OR t.number = y.doubt_from));
END $$;



CREATE FUNCTION outbox_private.holds_hour(key text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
  day CONSTANT text := outbox_private.day_pattern();
  hour CONSTANT text := '(?:[01][0-9]|2[0-3])';
  rest CONSTANT text := regexp_replace(key COLLATE "C", '(?<![0-9])' || day, E'\n', 'g');  -- no key holds a line end
BEGIN
  -- 2026-12-25-19 or T19; then 19h or 19h30 after the date; then 7pm or hour-19 anywhere.
  RETURN outbox_private.content_stem(key) IS NULL AND (
    rest ~* format(E'\n(?:[-_/ .]?|[-_:]?[TH])%1$sZ?(?![0-9a-z])'
                   '|\n[-_/ .:T]?(?:%1$s|[0-9])(?:h|hrs?)(?:[0-5][0-9])?(?![0-9a-z])', hour)
    OR rest ~ E'\n(?![0-9])'
       AND rest ~* format('(?<![0-9a-z])(?:(?:0?[1-9]|1[0-2])[-_ ]?[ap]m|(?:hour|hr)[-_=: ]?(?:%s|[0-9]))(?![0-9a-z])', hour));
END $_$;



CREATE FUNCTION outbox_private.hook_key(target text, a outbox_private.full_action, type text, event_id bigint) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'outbox:hook:' || left(encode(outbox_private.secret_hash(jsonb_build_array(
           s.salt, target, a.key, type,
           CASE type WHEN 'sent' THEN 0 WHEN 'expired' THEN (SELECT count(*) FROM outbox_private.event e
                                                         WHERE e.action_id = a.id AND e.type = 'expired' AND e.id <= event_id)
                     ELSE event_id END)::text), 'hex'), 32)
  FROM outbox_private.settings s
$$;



CREATE FUNCTION outbox_private.hooks() RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$ SELECT nullif(outbox_private.settings() -> 'hooks', '[]') $$;



CREATE FUNCTION outbox_private.identify() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'the database is a read-only replica';
  END IF;
  -- pg_restore gives a table its key only after its rows, and those must not arrive after the quarantine.
  IF EXISTS (SELECT FROM unnest('{action, queue, archive, attempt, revision, control}'::text[]) AS t (name)
             WHERE NOT EXISTS (SELECT FROM pg_index WHERE indrelid = to_regclass('outbox_private.' || t.name))) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'the database is still being restored';
  END IF;
  -- A sign that can't be seen just now counts as unchanged.
  RETURN (SELECT jsonb_build_object('outbox_id', c.outbox_id, 'restoring', c.quarantined_to IS NOT NULL, 'beat', c.beat,
                                    'cluster_identity', left(encode(sha256(convert_to(signs::text, 'UTF8')), 'hex'), 32))
          FROM outbox_private.control c,
          LATERAL (SELECT coalesce(c.cluster_identity, '{}') || outbox_private.cluster_identity()) known (signs));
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



CREATE FUNCTION outbox_private.inline_places(payload jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  WITH part AS (SELECT file ->> 'content_id' AS id, place
                FROM jsonb_array_elements(payload -> 'attachments') WITH ORDINALITY f (file, place)
                WHERE file ->> 'content_id' IS NOT NULL)
  SELECT coalesce((SELECT jsonb_object_agg(c.written, part.place)
                   FROM outbox_private.cids_in(payload ->> 'html') c JOIN part ON part.id = c.meant), '{}')
         || (SELECT jsonb_object_agg(id, place) FROM part)
$$;



CREATE FUNCTION outbox_private.inline_warnings(payload jsonb) RETURNS text[]
    LANGUAGE sql STABLE
    AS $_$
  WITH asked AS MATERIALIZED (SELECT * FROM outbox_private.cids_in(payload ->> 'html')),
       part AS MATERIALIZED (SELECT jsonb_array_elements_text(jsonb_path_query_array(
                               payload, '$.attachments[*].content_id ? (@.type() == "string")')) AS id)
  SELECT ARRAY[
    (SELECT format('Its HTML shows %s%s, but no attachment has that content_id: the reader will see a broken picture.',
                   outbox_private.quoted('cid:' || min(written)), ' and ' || nullif(count(*) - 1, 0) || ' more')
     FROM asked WHERE written NOT IN (TABLE part) AND meant NOT IN (TABLE part) HAVING count(*) > 0),
    (SELECT format('No cid: in its HTML shows the attachment with the content_id %s%s, which some mail programs then hide.',
                   outbox_private.quoted(min(id)), ' and ' || nullif(count(*) - 1, 0) || ' more')
     FROM part WHERE id NOT IN (SELECT written FROM asked UNION SELECT meant FROM asked) HAVING count(*) > 0)]
$_$;



CREATE FUNCTION outbox_private.insert_action(a outbox_private.full_action, r outbox_private.revision) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  new_id bigint;
BEGIN
  INSERT INTO outbox_private.action (created_at, key, run, key_parts, reason, not_before, after_keys, bind)
  VALUES (a.created_at, a.key, a.run, a.key_parts, a.reason, a.not_before, a.after_keys, a.bind)
  ON CONFLICT (key) DO NOTHING RETURNING id INTO new_id;
  IF FOUND THEN
    INSERT INTO outbox_private.queue (id, release_at, revision, generation, attempts, judged_under, is_notification,
                                      has_parents, key, run, destination, agent, state, waits_for, flags, unfilled, expires_at,
                                      quarantine_id)
    VALUES (new_id, a.release_at, 1, 1, 0, a.judged_under, a.is_notification, a.has_parents, a.key, a.run, a.destination,
            a.agent, a.state, 'arming', a.flags, a.bind, a.expires_at, (SELECT quarantine_id FROM outbox_private.control));
    INSERT INTO outbox_private.revision (action_id, revision, actor, payload, addresses, bytes, fingerprint, compared_at,
                                         has_twin, large_title, batch_fingerprints, subject_fingerprint, warnings)
    VALUES (new_id, 1, a.agent, r.payload, r.addresses, r.bytes, r.fingerprint, r.compared_at, r.has_twin, r.large_title,
            r.batch_fingerprints, r.subject_fingerprint, r.warnings);
  END IF;
  RETURN new_id;
END $$;



CREATE FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((type <> ALL (ARRAY['paused'::text, 'resumed'::text])) AND (((detail ->> 'destination'::text) = ANY (hidden)) IS TRUE));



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
    cluster_identity jsonb,
    quarantined_to bigint,
    rules_checked_to bigint,
    clock_origin jsonb,
    timed_epoch bigint,
    timed_since timestamp with time zone,
    quarantine_id uuid DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT control_only_row_check CHECK (only_row)
);



CREATE FUNCTION outbox_private.is_active(c outbox_private.control, own_epoch bigint) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT c.epoch = own_epoch AND c.backend_pid = pg_backend_pid() AND c.quarantined_to IS NULL
         AND (c.cluster_identity ->> 'tables')::oid = to_regclass('outbox_private.control')
$$;



CREATE FUNCTION outbox_private.is_archived(exact_state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT exact_state IN ('sent', 'cancelled', 'expired') $$;



CREATE FUNCTION outbox_private.is_bad_address(status text, diagnostic text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT words !~ 'sender (address|verif|denied|rejected|unknown|domain)|mail from|at a rate' AND (
    status IN ('5.1.1', '5.1.2', '5.1.3', '5.1.6', '5.1.10', '5.1.351', '5.2.1', '5.4.4')
    OR status IN ('5.0.0', '5.1.0', '5.2.0', '5.3.0', '5.4.1', '5.5.0', '5.5.1') AND words ~ (
      '(unknown|invalid|no such|unroute?able) (user|recipient|mailbox|address(?! error))|'
      '(user|recipient|mailbox|account|address) ([^ ]+ ){0,6}does(n.t| not) (exist|have a .* account)|'
      '(user|recipient|mailbox|account|address|domain( name)?) (is |was |has been )?(unknown|not found|disabled|unavailable)|'
      '5[.]1[.]0 address rejected|5[.]4[.]1 recipient address rejected: access denied'))
  FROM outbox_private.lower_case(diagnostic) words
$$;



CREATE FUNCTION outbox_private.is_base64(content text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
  packed text := outbox_private.packed_base64(content);
BEGIN
  RETURN packed ~ '^[A-Za-z0-9+/]*={0,2}$' AND octet_length(replace(packed, '=', '')) % 4 <> 1;
END $_$;



CREATE FUNCTION outbox_private.is_blank_member(spec jsonb, value jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  IF spec @> '{"required": true}' OR pg_column_size(value) > 1024 THEN
    RETURN false;
  ELSIF spec ->> 'type' IN ('address', 'addresses', 'message_ids', 'attachments') THEN
    RETURN NOT outbox_private.decoded_container(value)
               @? 'strict $.** ? (@.type() == "number" || @.type() == "boolean" || @.type() == "string" && @ != "")';
  END IF;
  RETURN value IN ('null', '[]', '{}') OR value = '""' AND spec ->> 'name' <> 'subject';
END $_$;



CREATE FUNCTION outbox_private.is_configured_write(rules jsonb, name text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT outbox_private.matches_any_glob(name, rules -> 'writes') OR coalesce(rules -> 'keys' ? name, false)
$$;



CREATE FUNCTION outbox_private.is_current_epoch(own_epoch bigint) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT EXISTS (SELECT FROM outbox_private.control c WHERE c.epoch = own_epoch) $$;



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



CREATE FUNCTION outbox_private.is_digest(is_notification boolean, agent text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT is_notification AND agent = '(outbox)' $$;



CREATE FUNCTION outbox_private.is_duplicate_run(counts jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(counts ?| '{skipped, step_skipped}', false) $$;



CREATE FUNCTION outbox_private.is_editing(since timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$ SELECT outbox_private.elapsed(since) < interval '90 seconds' $$;



CREATE FUNCTION outbox_private.is_forgotten(call outbox_private.journal_entry) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN NOT EXISTS (
    SELECT FROM outbox_private.read_key(call.key) a
    WHERE (a.state = 'sent' AND NOT outbox_private.is_unfinished(a.state, a.flags)
           OR EXISTS (SELECT FROM outbox_private.attempt t WHERE t.action_id = a.id AND t.ticket = call.ticket)));
END $$;



CREATE FUNCTION outbox_private.is_fresh_heartbeat(heartbeat_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    AS $$ SELECT coalesce(heartbeat_at > clock_timestamp() - interval '20 seconds', false) $$;



CREATE FUNCTION outbox_private.is_hidden_event(action_id bigint, type text, detail jsonb, caller text, hidden text[]) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF action_id IS NULL THEN
    RETURN outbox_private.is_about_hidden(type, detail, hidden);
  END IF;
  RETURN EXISTS (SELECT FROM outbox_private.queue_or_archive q
                 WHERE q.id = action_id AND q.agent <> caller
                   AND outbox_private.is_hidden(q.id, q.destination, q.agent, hidden));
END $$;



CREATE FUNCTION outbox_private.is_imminent(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT a.state = 'held' AND a.release_at <= clock_timestamp() + interval '1 second'
$$;



CREATE FUNCTION outbox_private.is_known_currency(spec jsonb, currency text) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT (spec -> 'exponents' ? currency) IS TRUE OR outbox.currency_exponents() ? upper(currency COLLATE "C") OR strpos(
    'aed afn all amd ang aoa ars aud awg azn bam bbd bdt bgn bmd bnd bob brl bsd btn bwp byn bzd cad cdf chf cny cop crc cup '
    'cve czk dkk dop dzd egp ern etb eur fjd fkp gbp gel ghs gip gmd gtq gyd hkd hnl htg huf idr ils inr irr jmd kes kgs khr '
    'kpw kyd kzt lak lbp lkr lrd lsl mad mdl mga mkd mmk mnt mop mru mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd pab pen '
    'pgk php pkr pln qar ron rsd rub sar sbd scr sdg sek sgd shp sle sos srd ssp stn svc syp szl thb tjs tmt top try ttd twd '
    'tzs uah usd uyu uzs ves wst xcd xcg yer zar zmw zwg', currency) > 0
$$;



CREATE FUNCTION outbox_private.is_large(bytes integer) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT bytes > 1024 * 1024 $$;



CREATE FUNCTION outbox_private.is_name(value text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT coalesce(length(value), 0) BETWEEN 1 AND 255 AND NOT outbox_private.has_control(value)
$$;



CREATE FUNCTION outbox_private.is_outweighed(a outbox_private.full_action, r outbox_private.report) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF a.doubt_since IS NULL OR r.doubt OR r.next = 'sent' THEN
    RETURN false;
  ELSIF r.attempted THEN
    -- It speaks only of its own call, so an older doubt stays. So does a mail server's report about that call.
    RETURN (outbox_private.retry_of(a.id)).doubt_from <= r.attempts OR outbox_private.is_known_to_have_arrived(a);
  END IF;
  RETURN outbox_private.is_known_to_have_arrived(a) OR outbox_private.lookup_wrong(a.destination) IS NOT NULL;
END $$;



CREATE FUNCTION outbox_private.is_own_role(role oid) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT pg_get_userbyid(role) IN ('outbox_agent', 'outbox_reviewer', 'outbox_dispatcher', 'outbox_web', 'outbox_bounces')
$$;



CREATE FUNCTION outbox_private.is_read(rules jsonb, name text, annotations jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT NOT outbox_private.is_configured_write(rules, name)
         AND (annotations @> '{"destructiveHint": true}') IS NOT TRUE
         AND (outbox_private.matches_any_glob(name, rules -> 'reads') OR (annotations @> '{"readOnlyHint": true}') IS TRUE)
$$;



CREATE FUNCTION outbox_private.is_refused(a outbox_private.full_action, new_payload jsonb, d outbox_private.destination) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.enqueue_new(a, new_payload, d, paused => false, only_check => true);
  RETURN false;
EXCEPTION WHEN SQLSTATE 'OB000' OR insufficient_privilege THEN  -- OB000 stands for its class
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.is_replaceable(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.agent = outbox_private.actor() AND (NOT a.reviewed OR outbox_private.is_sent_back(a.state, a.flags))
         AND a.state = ANY ((SELECT t.sources FROM outbox_private.transition t WHERE t.name = 'replace')::text[])
$$;



CREATE FUNCTION outbox_private.is_restricted(target text) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT EXISTS (SELECT FROM outbox_private.destination d WHERE d.name = target COLLATE "default" AND d.guards ? 'reviewers')
$$;



CREATE FUNCTION outbox_private.is_run_event(run text, type text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT run IS NOT NULL AND type IN ('queued', 'replaced', 'skipped', 'step_begun', 'step_done', 'step_failed', 'step_skipped')
$$;



CREATE TABLE outbox_private.chat_notice (
    chat text NOT NULL,
    action_id bigint NOT NULL,
    message text NOT NULL,
    revision integer NOT NULL,
    generation integer NOT NULL,
    is_template boolean NOT NULL,
    state text NOT NULL,
    approved jsonb
);



CREATE FUNCTION outbox_private.is_same_text(n outbox_private.chat_notice, agent_revision integer, generation integer, unfilled jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT n.revision >= agent_revision AND n.generation = $3 AND n.is_template = (unfilled IS NOT NULL)
$_$;



CREATE FUNCTION outbox_private.is_sent_back(state text, flags jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'needs_approval' AND flags @> '[{"code": "changes_requested"}]' $$;



CREATE FUNCTION outbox_private.is_serializable() RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT current_setting('transaction_isolation') = 'serializable' $$;



CREATE FUNCTION outbox_private.is_shown(guards jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (outbox_private.admits(guards, outbox_private.actor()) OR outbox_private.has_role('reviewer'::text) OR outbox_private.has_role('dispatcher'::text));



CREATE FUNCTION outbox_private.is_stale(a outbox_private.full_action, seen text, stopping boolean) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN stopping THEN coalesce(substring(seen COLLATE "C" FROM '^([0-9]{1,9})-')::integer < a.revision, false)
              ELSE rtrim(seen, '+') NOT IN (outbox_private.etag(a), outbox_private.without_twin_state(outbox_private.etag(a)),
                                            outbox_private.without_copy_state(outbox_private.etag(a))) END
$$;



CREATE FUNCTION outbox_private.is_tool_call(payload jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN jsonb_typeof(payload -> 'tool') = 'string'
              THEN coalesce(jsonb_typeof(payload -> 'arguments'), 'null') IN ('object', 'null')
                   AND payload - 'tool' - 'arguments' = '{}'
              ELSE false END
$$;



CREATE FUNCTION outbox_private.is_trusted(address text, rules jsonb) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  RETURN normalize(address, NFKC) ~ '^[^@%!"]+@[^@%!"]+$' AND outbox_private.covers(
    rules -> 'approve_unless', ARRAY[outbox_private.small_letters(split_part(address, '@', 1), rules)],
    outbox_private.folded_domain(split_part(address, '@', 2), rules));
END $_$;



CREATE FUNCTION outbox_private.is_unfinished(state text, flags jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'sent' AND flags @> '[{"code": "unfinished"}]' $$;



CREATE FUNCTION outbox_private.is_unsettled(state text, doubt_since timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'sending' OR doubt_since IS NOT NULL $$;



CREATE FUNCTION outbox_private.is_waiting(state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state IN ('held', 'needs_approval', 'retrying') $$;



CREATE FUNCTION outbox_private.is_waived(a outbox_private.full_action, flag jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT coalesce(a.approved_flags @> (flag #- '{0,message}'), false) $$;



CREATE FUNCTION outbox_private.is_worth_announcing(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT a.unfilled IS NULL AND CASE a.state
    WHEN 'held' THEN a.approved_flags IS NULL AND (a.armed_at IS NULL OR a.release_at > statement_timestamp())
    WHEN 'needs_approval' THEN NOT outbox_private.is_sent_back(a.state, a.flags) ELSE false END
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



CREATE FUNCTION outbox_private.judge(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  earned jsonb;
BEGIN
  IF NOT outbox_private.is_waiting(a.state) OR a.doubt_since IS NOT NULL THEN
    RETURN a;
  END IF;
  earned := outbox_private.run_judge_guards(d, a, r);
  IF outbox_private.may_be_content_key(a.key) THEN
    earned := earned || CASE WHEN earned @> '[{"code": "lookalike"}]' THEN '[]' ELSE outbox_private.content_twin_flags(d, a) END;
  END IF;
  IF a.id IS NOT NULL AND d.shape ? 'base' AND NOT a.is_notification THEN
    earned := outbox_private.field_flags(d, a, r) || earned;
  END IF;
  IF d.approval_required AND a.unfilled IS NULL AND NOT a.is_notification THEN
    earned := outbox_private.approval_flags(d) || earned;
  END IF;
  IF earned <> '[]' THEN
    earned := outbox_private.without_codes(earned, ARRAY(
      SELECT f ->> 'code' FROM jsonb_array_elements(
        a.flags || outbox_private.without_codes(coalesce(a.approved_flags, '[]'), '{denied_recipient, approvals}')) f));
    a.flags := a.flags || earned;
    a.state := CASE earned WHEN '[]' THEN a.state ELSE 'needs_approval' END;
  END IF;
  -- Unless an approval has ended the window, it grows with the hold, and begins again if a notice is now needed.
  IF a.armed_at IS NOT NULL AND a.judged_under IS DISTINCT FROM d.rules_version
     AND a.approved_flags IS NULL AND NOT a.is_notification THEN
    a.release_at := greatest(a.release_at, outbox_private.window_end(d, a.armed_at + outbox_private.clock_lead()));
    IF a.state = 'held' AND outbox_private.lacks_notice(d, a) THEN
      a.armed_at := NULL;
    END IF;
  END IF;
  a.judged_under := d.rules_version;
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.control c
  SET clock_origin = origin, timed_epoch = CASE WHEN untimed THEN own_epoch ELSE c.timed_epoch END,
      timed_since = CASE WHEN untimed THEN outbox_private.steady_now() ELSE c.timed_since END
  WHERE c.epoch = own_epoch RETURNING true
$$;



CREATE FUNCTION outbox_private.keep_correction(a outbox_private.full_action, offered jsonb) RETURNS boolean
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



CREATE FUNCTION outbox_private.keep_mailboxes(own_epoch bigint, destinations jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  UPDATE outbox_private.bounce_mailbox m SET problem = NULL, problem_since = NULL
  WHERE m.problem IS NOT NULL AND NOT destinations ? m.destination
    AND EXISTS (SELECT FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch));
END $$;



CREATE FUNCTION outbox_private.keep_reply(sent_id bigint, whole_result jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM outbox_private.reply WHERE action_id = sent_id;
  INSERT INTO outbox_private.reply
  SELECT a.id, whole_result FROM outbox_private.queue_or_archive a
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



CREATE FUNCTION outbox_private.key_template(d outbox_private.destination, payload jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT coalesce(replace(d.shape #> '{tools, keys}' ->> (payload ->> 'tool'), '{', '{arguments.'), d.guards ->> 'key_template')
$$;



CREATE FUNCTION outbox_private.keys_with_stem(stem text) RETURNS SETOF text
    LANGUAGE sql STABLE
    AS $$
  SELECT a.key FROM outbox_private.action a
  WHERE a.key > stem || '/' COLLATE "C" AND a.key < stem || '0' COLLATE "C"
    AND outbox_private.content_stem(a.key) = stem COLLATE "C"
  ORDER BY a.key DESC LIMIT 100
$$;



CREATE FUNCTION outbox_private.lacks_notice(d outbox_private.destination, a outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN d.guards ? 'window_starts' AND NOT a.is_notification AND outbox_private.notice_of(a) IS NULL;
END $$;



CREATE FUNCTION outbox_private.last_flags(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN outbox_private.merged_flags(coalesce(a.cancelled_from -> 'flags', '[]'), a.flags);
END $$;



CREATE FUNCTION outbox_private.late_commit_release(wanted bigint, window_end timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  SELECT greatest(window_end, a.not_before) FROM outbox_private.action a
  WHERE a.id = wanted AND a.created_at > clock_timestamp() + interval '1 second' AND NOT a.reviewed
    AND NOT EXISTS (SELECT FROM outbox_private.event e WHERE e.action_id = a.id AND e.type = 'held')
    AND NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = a.id)
$$;



CREATE FUNCTION outbox_private.later_copies(a outbox_private.full_action) RETURNS bigint[]
    LANGUAGE sql STABLE
    AS $$
  SELECT ARRAY(
    SELECT DISTINCT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
      SELECT r.action_id, r.revision FROM outbox_private.likeness r
      WHERE r.print = own.print AND r.has_twin AND r.compared_at >= own.compared_at AND r.action_id <> a.id
      ORDER BY r.compared_at LIMIT 100) copy
    WHERE copy.revision = (outbox_private.read_action(copy.action_id)).revision ORDER BY 1)
$$;



CREATE FUNCTION outbox_private.latest_decision(a outbox_private.full_action, of_type text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'verb', CASE WHEN e.detail ? 'undo' THEN 'uncancel'
                   ELSE (SELECT t.name FROM outbox_private.transition t WHERE t.event = e.type AND t.name <> 'uncancel') END,
      'by', e.actor, 'at', outbox_private.utc(e.at), 'note', e.detail -> 'note')
    FROM outbox_private.event e
    WHERE e.action_id = a.id AND e.type IN ('approved', 'held', 'edited', 'cancelled', 'requeued', 'resolved', 'sent_back')
      AND e.type = coalesce(of_type, e.type) AND NOT e.detail ?| '{editing, by_agent}'
    ORDER BY e.id DESC LIMIT 1);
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



CREATE FUNCTION outbox_private.latest_revision(a outbox_private.full_action) RETURNS outbox_private.revision
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  r outbox_private.revision;
BEGIN
  -- Built as a row in the query, a large payload would be read in full.
  SELECT * INTO STRICT r FROM outbox_private.revision x WHERE x.action_id = a.id AND x.revision = a.revision;
  RETURN r;
END $$;



CREATE FUNCTION outbox_private.latest_sent(destination text, receiver text DEFAULT NULL::text, settling_ms bigint DEFAULT 0, settle_ms bigint DEFAULT 0, most_bytes integer DEFAULT NULL::integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  ids bigint[] := ARRAY(SELECT s.id FROM outbox_private.archive s
                        WHERE s.destination = $1 AND s.state = 'sent' ORDER BY s.id DESC LIMIT 1000);
  a outbox_private.full_action;
  question jsonb;
BEGIN
  ids := ids || ARRAY(SELECT s.id FROM outbox_private.queue s WHERE s.state = 'sent' AND s.destination = $1
                      ORDER BY s.id DESC LIMIT 100);
  -- At a busy destination all of those are too young, so a few ever older ones are added.
  ids := ids || ARRAY(SELECT (SELECT s.id FROM outbox_private.archive s
                              WHERE s.destination = $1 AND s.state = 'sent' AND s.id < ids[1000] - (1::bigint << power)
                              ORDER BY s.id DESC LIMIT 1)
                      FROM generate_series(10, 24) power);
  FOR a IN
    SELECT s.* FROM unnest(ids) id, outbox_private.read_action(id) s
    WHERE s.erased_at IS NULL AND s.settled_by <> 'person' ORDER BY s.finished_at DESC, s.id DESC
  LOOP
    CONTINUE WHEN receiver IS NOT NULL AND NOT EXISTS (
      SELECT FROM outbox_private.attempt t
      WHERE t.action_id = a.id AND t.number = a.attempts AND t.revision = a.revision AND t.outcome = 'delivered'
        AND t.receiver_hash = receiver AND outbox_private.ms_since(t.finished_at) >= settle_ms
        AND outbox_private.whole_ms(outbox_private.settling_for(t)) >= greatest(t.settling_ms, latest_sent.settling_ms));
    question := outbox_private.question_about(a, most_bytes);
    EXIT WHEN question IS NOT NULL;
  END LOOP;
  RETURN question;
END $_$;



CREATE FUNCTION outbox_private.latest_summary(wanted bigint) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title) FROM outbox_private.revision r
          WHERE r.action_id = wanted ORDER BY r.revision DESC LIMIT 1);
END $$;



CREATE FUNCTION outbox_private.leaving_words(a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format(CASE WHEN outbox_private.awaits_notice(d, a) AND release > a.release_at AND NOT d.guards ? 'review_hours'
                     THEN 'leaves %s after this message' ELSE 'leaves in %s, at %s' END,
                outbox_private.length_in_words(release - statement_timestamp()), outbox_private.utc(release))
  FROM outbox_private.destination_of(a) d,
       greatest(a.release_at, CASE WHEN a.armed_at IS NULL THEN outbox_private.window_end(d, statement_timestamp()) END) release
$$;



CREATE FUNCTION outbox_private.left_to_move() RETURNS text
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN EXISTS (SELECT FROM outbox_private.clock_step WHERE moving IS NOT NULL) THEN 'all'
              WHEN EXISTS (SELECT FROM outbox_private.unmoved) THEN 'locked' END
$$;



CREATE FUNCTION outbox_private.length_in_words(length interval) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN s < 120 THEN s || ' s' WHEN s < 7200 THEN s / 60 || ' min' WHEN s < 172800 THEN s / 3600 || ' h'
              ELSE s / 86400 || ' days' END
  FROM (SELECT greatest(round(extract(epoch FROM length)), 0)::bigint) seconds (s)
$$;



CREATE FUNCTION outbox_private.line_from_bytes(field text, bytes bytea, charset text) RETURNS text
    LANGUAGE plpgsql
    AS $_$
DECLARE
  label text := regexp_replace(translate(lower(charset COLLATE "C"), '-_', ''), '^cp(125[0-8]|866|874)$', E'win\\1');
  line text;
BEGIN
  label := coalesce('{"usascii": "utf8", "ascii": "utf8", "iso88591": "win1252", "iso88598i": "iso88598", "gb2312": "gbk",
                      "euckr": "uhc", "ksc56011987": "uhc", "cp949": "uhc", "cp932": "sjis", "windows31j": "sjis",
                      "tis620": "win874", "ibm866": "win866"}'::jsonb ->> label, label);
  IF length(label) > 40 OR pg_char_to_encoding(label::name) < 0 THEN
    PERFORM outbox_private.bad_input(field, format(
      'has a name in the charset %s, which PostgreSQL can''t convert: write the name in plain Unicode',
      outbox_private.quoted(charset)));
  END IF;
  BEGIN
    line := convert_from(bytes, label::name);
  EXCEPTION WHEN data_exception OR undefined_function THEN
    PERFORM outbox_private.bad_input(field, format('has encoded text that is not valid %s', charset));
  END;
  IF outbox_private.has_control(line) THEN
    PERFORM outbox_private.bad_input(field, 'has encoded text that holds a line break or another control character');
  END IF;
  RETURN line;
END $_$;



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



CREATE FUNCTION outbox_private.link_placeholder(digest_key text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 'link-' || split_part(digest_key, ':', 3) $$;



CREATE FUNCTION outbox_private.link_verbs() RETURNS text[]
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE outbox_private.settings() ->> 'links' WHEN 'stop' THEN '{cancel, hold, send_back}'::text[]
                                                    WHEN 'all' THEN '{cancel, hold, send_back, approve}' ELSE '{}' END
$$;



CREATE FUNCTION outbox_private.linked_action(secret text, wanted integer) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  covered bigint := (SELECT m.action_id FROM outbox_private.use_link(secret) m WHERE m.place = wanted);
BEGIN
  IF covered IS NULL THEN
    PERFORM outbox_private.unknown_link();
  END IF;
  RETURN outbox_private.read_action(covered);
END $$;



CREATE FUNCTION outbox_private.links_after(known bigint) RETURNS SETOF outbox_private.chain_link
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT number, hash, ids, entries
  FROM (SELECT *, sum(octet_length(entries)) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) - octet_length(entries) AS before
        FROM outbox_private.chain_link WHERE number > known ORDER BY number LIMIT 2500) l
  WHERE before < 1024 * 1024 ORDER BY number
$$;



CREATE FUNCTION outbox_private.listed_tool(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF outbox_private.payload_format(outbox_private.destination_of(a)) IS DISTINCT FROM 'tool' THEN
    RETURN NULL;
  END IF;
  RETURN (SELECT jsonb_build_object('name', t.name, 'title', left(t.title, 200), 'description',
                                    left(t.description, 10000) || CASE WHEN length(t.description) > 10000 THEN E'\u2026' ELSE '' END)
          FROM outbox_private.revision r
          JOIN outbox_private.tool t ON t.destination = a.destination COLLATE "default" AND t.name = r.payload ->> 'tool'
          WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;



CREATE FUNCTION outbox_private.lock_action(wanted text, as_reviewer boolean DEFAULT false) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
DECLARE
  seen outbox_private.full_action;
BEGIN
  seen := outbox_private.read_key(outbox_private.normal_key(wanted));
  IF seen.id IS NULL THEN
    PERFORM outbox_private.unknown_key(wanted);
  ELSIF NOT outbox_private.may_see(seen) THEN
    PERFORM outbox_private.unknown_key(wanted) WHERE NOT outbox_private.has_role('agent');
    RAISE insufficient_privilege USING MESSAGE = outbox_private.quoted(seen.key) || ' belongs to another agent';
  ELSIF as_reviewer AND NOT outbox_private.may_review(seen) THEN
    RAISE insufficient_privilege USING MESSAGE = format('%s may not review %s: it is not among the reviewers of %s',
      outbox_private.quoted(outbox_private.actor()), outbox_private.quoted(seen.key), seen.destination);
  END IF;
  PERFORM outbox_private.lock_row(seen.id, waiting => true);
  RETURN outbox_private.read_action(seen.id);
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
  RETURN coalesce(outbox_private.is_active(c, own_epoch) AND c.beat = coalesce(own_beat, c.beat), false)
         AND NOT EXISTS (SELECT FROM outbox_private.origin o WHERE o.outbox_id <> c.outbox_id);
END $$;



CREATE FUNCTION outbox_private.lock_ended(ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
DECLARE
  ended bigint;
BEGIN
  FOR ended IN SELECT id FROM unnest(ids) id WHERE (outbox_private.read_action(id)).state IN ('failed', 'cancelled', 'expired') LOOP
    PERFORM outbox_private.lock_row(ended, waiting => true);
    PERFORM outbox_private.touch_action(ended);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.lock_for_job(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.commit_lazily() FROM outbox_private.progress FOR NO KEY UPDATE;
  RETURN EXISTS (SELECT FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch));
END $$;



CREATE FUNCTION outbox_private.lock_row(wanted bigint, waiting boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT waiting THEN
    RETURN EXISTS (SELECT FROM outbox_private.queue WHERE id = wanted FOR UPDATE SKIP LOCKED)
           OR EXISTS (SELECT FROM outbox_private.archive WHERE id = wanted FOR UPDATE SKIP LOCKED);
  END IF;
  -- Whoever held the lock may have moved the row to the other table.
  WHILE EXISTS (SELECT FROM outbox_private.queue_or_archive WHERE id = wanted) LOOP
    IF EXISTS (SELECT FROM outbox_private.queue WHERE id = wanted FOR UPDATE)
       OR EXISTS (SELECT FROM outbox_private.archive WHERE id = wanted FOR UPDATE) THEN
      RETURN true;
    END IF;
  END LOOP;
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.lock_step(wanted text) RETURNS outbox_private.step
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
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



CREATE FUNCTION outbox_private.log_event(a outbox_private.full_action, event_type text, event_detail jsonb DEFAULT '{}'::jsonb) RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO outbox_private.event (action_id, key, type, actor, run, detail, salt)
  VALUES (a.id, a.key, event_type, outbox_private.actor(), a.run, jsonb_strip_nulls(event_detail),
          outbox_private.salt_for(event_detail))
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
  FROM outbox_private.event_count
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



CREATE FUNCTION outbox_private.lookalike_flag(d outbox_private.destination, twin_key text, by_subject boolean) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.twin_flag(twin_key, CASE WHEN by_subject THEN 'recipients and subject' ELSE coalesce(
    (SELECT string_agg(name, ', ') FROM jsonb_array_elements_text(d.guards #> '{lookalike, fields}') name), 'payload') END)
$$;



CREATE FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, a outbox_private.full_action, own outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  this_id bigint := coalesce(a.id, 0);
  print uuid := own.fingerprint;
  twin text;
BEGIN
  IF own.batch_fingerprints IS NOT NULL THEN
    RETURN outbox_private.batch_lookalike_flags(d, this_id, own);
  END IF;
  PERFORM FROM outbox_private.same_content(this_id, print);
  IF FOUND THEN
    twin := outbox_private.find_twin(d, this_id, print, own.compared_at);
    IF twin IS NOT NULL THEN
      RETURN outbox_private.lookalike_flag(d, twin, by_subject => false);
    END IF;
  END IF;
  IF own.subject_fingerprint IS NOT NULL THEN
    IF outbox_private.content_stem(a.key) IS NOT NULL THEN
      twin := outbox_private.find_twin(d, this_id, own.subject_fingerprint, own.compared_at);
      RETURN CASE WHEN twin IS NULL THEN '[]' ELSE outbox_private.lookalike_flag(d, twin, by_subject => true) END;
    END IF;
  END IF;
  RETURN '[]';
END $$;



CREATE FUNCTION outbox_private.lookalike_window(d outbox_private.destination) RETURNS interval
    LANGUAGE sql STABLE
    AS $$ SELECT (d.guards #>> '{lookalike, window_ms}')::bigint * interval '1 ms' $$;



CREATE FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean DEFAULT true) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
BEGIN
  RETURN (SELECT format('The lookup of %s answered no about %s, which did arrive. Until the config is reloaded, its no '
                        'settles no doubt, and before_send may let through what already exists.', w.destination,
                        CASE WHEN with_key THEN outbox_private.safe_line(to_json(w.key)::text) ELSE 'an action' END)
          FROM outbox_private.wrong_lookup w JOIN outbox_private.destination d ON d.name = w.destination COLLATE "default"
          WHERE w.destination = $1 AND NOT d.removed);
END $_$;



CREATE FUNCTION outbox_private.lower_case(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT lower(lower(value COLLATE "C") COLLATE "default") $$;



CREATE FUNCTION outbox_private.mail_as_meant(d outbox_private.destination, payload jsonb, unfilled jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  fields jsonb := coalesce(d.shape -> 'fields', '[]');
  name text;
  type text;
  value jsonb;
BEGIN
  IF unfilled IS NOT NULL OR pg_column_size(payload) > outbox_private.payload_limit() THEN
    PERFORM outbox_private.payload_bytes(payload, true);
  END IF;
  FOR i IN 0 .. jsonb_array_length(fields) - 1 LOOP
    name := fields -> i ->> 'name';
    CONTINUE WHEN (payload ? name) IS NOT TRUE;
    type := fields -> i ->> 'type';
    value := payload -> name;
    -- Most are plain already.
    CONTINUE WHEN value IS NULL OR (jsonb_typeof(value) = 'string' AND value <> '""' AND type <> 'calendar'
                                    AND (type = 'string' OR value #>> '{}' !~ E'[\t\n([{]|=[?]|[Oo]:'));
    IF unfilled IS NOT NULL THEN
      CONTINUE WHEN outbox_private.names_in(value::text, unfilled) <> '{}';
    END IF;
    IF type = 'headers' THEN
      value := outbox_private.without_blank_headers(outbox_private.decoded_container(value));
    END IF;
    IF outbox_private.is_blank_member(fields -> i, value) THEN
      payload := payload - name;
      CONTINUE;
    END IF;
    payload := payload || jsonb_build_object(name, CASE
      WHEN type IN ('address', 'addresses', 'message_ids') THEN outbox_private.entries_as_meant('payload.' || name, type, value)
      WHEN type = 'line' AND jsonb_typeof(value) = 'string' THEN to_jsonb(outbox_private.unfolded(value #>> '{}'))
      WHEN type = 'headers' THEN outbox_private.headers_as_meant('payload.' || name, fields -> i -> 'syntax', value)
      WHEN type = 'attachments' THEN outbox_private.attachments_as_meant(value)
      WHEN type = 'calendar' THEN outbox_private.calendar_as_meant(value)
      ELSE value END);
  END LOOP;
  RETURN payload;
END $$;



CREATE FUNCTION outbox_private.mail_content(payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(key, sent), '{}') FROM jsonb_each(payload),
                 LATERAL (SELECT CASE WHEN key IN ('to', 'cc', 'bcc', 'reply_to', 'from') AND value::text NOT LIKE '%{{%'
                                      THEN addresses -> key ELSE outbox_private.mail_member(key, value) END) m (sent)
          WHERE sent IS NOT NULL);
END $$;



CREATE FUNCTION outbox_private.mail_identity(payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  places CONSTANT jsonb := CASE WHEN payload @? '$.attachments[*].content_id' THEN outbox_private.inline_places(payload) END;
BEGIN
  RETURN (
    SELECT jsonb_object_agg(key, CASE
      WHEN key IN ('to_header', 'cc_header') THEN outbox_private.as_sorted_set(ARRAY(
        SELECT regexp_split_to_table(line #>> '{}', ' *[,:;] *') FROM jsonb_path_query(value, 'lax $[*]') line))
      WHEN addresses ? key THEN outbox_private.as_sorted_set(ARRAY(
        SELECT concat(m ->> 'name', '<', lower(m ->> 'address' COLLATE "C"), '>') FROM jsonb_array_elements(addresses -> key) m))
      WHEN key IN ('text', 'html') AND places IS NOT NULL THEN outbox_private.with_cids_as_places(value #>> '{}', places)
      WHEN key = 'attachments' THEN (SELECT jsonb_agg(jsonb_set(file, '{3}', 'true', false)) FROM jsonb_array_elements(value) file)
      WHEN key = 'calendar' THEN to_jsonb(outbox_private.calendar_identity(value #>> '{}'))
      ELSE value END)
    FROM jsonb_each(outbox_private.mail_content(outbox_private.with_attached_mails_alike(payload), addresses)));
END $_$;



CREATE FUNCTION outbox_private.mail_likeness(d outbox_private.destination, payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
  payload := outbox_private.mail_content(outbox_private.with_attached_mails_alike(payload), addresses) || (
    SELECT coalesce(jsonb_object_agg(field.key, (
             SELECT string_agg(DISTINCT outbox_private.lower_case(m ->> 'address') COLLATE "C", ','
                               ORDER BY outbox_private.lower_case(m ->> 'address') COLLATE "C")
             FROM jsonb_array_elements(field.value) m)), '{}')
    FROM jsonb_each(addresses) field);
  IF payload @? 'strict $.attachments[*] ? (@.size() > 3)' THEN
    payload := payload || jsonb_strip_nulls(jsonb_build_object(
      'html', regexp_replace(payload ->> 'html', outbox_private.cid_url(), E'\\1', 'g'),
      'attachments', (SELECT jsonb_agg(file - 3) FROM jsonb_array_elements(payload -> 'attachments') file)));
  END IF;
  IF payload ? 'calendar' THEN
    payload := payload || jsonb_build_object('calendar', regexp_replace(
      payload ->> 'calendar', E'\n(?:UID|CREATED|LAST-MODIFIED|PRODID)[;:][^\n]*', '', 'gi'));
  END IF;
  IF payload ? 'from' AND payload ->> 'from' = outbox_private.lower_case(d.shape ->> 'sender') THEN
    RETURN payload - 'from';
  END IF;
  RETURN payload;
END $_$;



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
  ELSIF name = 'calendar' THEN
    -- DTSTAMP says when it was written, as a mail's Date does.
    RETURN to_jsonb(rtrim(regexp_replace(replace(value #>> '{}', E'\r\n', E'\n'), E'\nDTSTAMP[;:][^\n]*', '', 'gi'), E'\n'));
  ELSIF name = 'headers' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(lower(h.key COLLATE "C"), h.value) ORDER BY lower(h.key COLLATE "C"), h.value)
            FROM jsonb_each(value) h WHERE h.value <> '""');
  ELSIF name = 'attachments' THEN
    RETURN (SELECT jsonb_agg(jsonb_build_array(
                     file -> 'filename',
                     concat_ws(' ', coalesce(outbox_private.lower_case(file ->> 'content_type'), 'application/octet-stream'),
                               file ->> 'disposition'),
                     sha256(convert_to(rtrim(outbox_private.packed_base64(file ->> 'content_base64'), '='), 'UTF8')))
                     || jsonb_path_query_array(file, '$.content_id ? (@ != null)'))
            FROM jsonb_array_elements(value) file);
  END IF;
  RETURN value;
END $_$;



CREATE FUNCTION outbox_private.mail_warnings(payload jsonb, addresses jsonb) RETURNS text[]
    LANGUAGE plpgsql
    AS $_$
DECLARE
  warnings text[];
BEGIN
  IF payload ?| '{attachments, headers}' OR strpos(payload ->> 'subject', '=?') > 0 THEN
    warnings := ARRAY(
      SELECT format('%s holds an encoded word, =?...?=, which the reader will see as it is written: write plain Unicode.', place)
      FROM (SELECT 'Its subject', payload ->> 'subject'
            UNION ALL SELECT 'A file''s name', jsonb_path_query_array(payload, '$.attachments[*].filename')::text
            UNION ALL SELECT 'One of its headers', payload ->> 'headers') t (place, content)
      WHERE content ~ outbox_private.encoded_word());
  END IF;
  IF payload @? '$.attachments[*] ? (@.disposition == "inline" && @.content_type like_regex "^text/" flag "i")' THEN
    warnings := array_append(warnings, 'It has an inline attachment of text, which the reader will see below the body: read that too.');
  END IF;
  IF payload ->> 'html' ~ '[Cc][Ii][Dd]:' OR payload @? '$.attachments[*].content_id' THEN
    warnings := warnings || outbox_private.inline_warnings(payload);
  END IF;
  IF addresses ? 'guests' THEN
    warnings := warnings || outbox_private.calendar_warnings(outbox_private.read_calendar(payload ->> 'calendar'), addresses)
                || ARRAY(SELECT format('Its calendar has %s, which its reader may get and which only its source shows here.', name)
                         FROM unnest('{X-ALT-DESC, STYLED-DESCRIPTION, ATTACH}'::text[]) name
                         WHERE payload ->> 'calendar' ~* (E'\n' || name || '[;:]'));
  END IF;
  RETURN nullif(array_remove(warnings, NULL), '{}');
END $_$;



CREATE FUNCTION outbox_private.mailbox_cursor(destination text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  SELECT jsonb_build_object('mailbox', m.mailbox, 'uid_validity', m.uid_validity, 'last_uid', m.last_uid)
  FROM outbox_private.bounce_mailbox m WHERE m.destination = $1
$_$;



CREATE FUNCTION outbox_private.mailbox_of(address text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT regexp_replace(plain, '((?<=.)[+].*)?@[^@]*$', '') || '@' || rtrim(regexp_replace(
           regexp_replace(split_part(plain, '@', -1), '(?<![^.])xn--(?:([^.]*)-)?[^.-]*', E'\\1', 'g'), '[^ -~]', '', 'g'), '.')
  FROM translate(lower(outbox_private.lower_case(normalize(address, NFKC)) COLLATE "C"), E'\u3002"\\', '.') plain
$_$;



CREATE FUNCTION outbox_private.mailbox_problem(destination text, with_reason boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $_$
  SELECT format('The bounces of %s have not been read since %s%s.', m.destination, outbox_private.utc(m.problem_since),
                CASE WHEN with_reason THEN ': ' || rtrim(outbox_private.safe_line(m.problem), '.') END)
  FROM outbox_private.bounce_mailbox m WHERE m.destination = $1 AND m.problem IS NOT NULL
$_$;



CREATE FUNCTION outbox_private.mails_by_mailbox(a outbox_private.full_action) RETURNS TABLE(recipient uuid, address text, mails integer)
    LANGUAGE sql STABLE
    AS $$
  SELECT left(encode(outbox_private.secret_hash(s.salt || outbox_private.mailbox_of(m ->> 'address')), 'hex'), 32)::uuid,
         min(m ->> 'address'), greatest(count(DISTINCT m -> 'mail'), 1)::integer
  FROM outbox_private.find_revision(a.id, a.revision) r, unnest('{to, cc, bcc}'::text[]) field,
       jsonb_array_elements(r.addresses -> field) m, outbox_private.settings s
  GROUP BY 1
$$;



CREATE FUNCTION outbox_private.managed_grants(owner oid, acl aclitem[], column_acl aclitem[]) RETURNS text[]
    LANGUAGE sql STABLE
    AS $$
  SELECT ARRAY(
    SELECT concat_ws(' ', who, a.privilege_type, CASE WHEN a.is_grantable THEN 'grantable' END, l.level)
    FROM (VALUES (acl, NULL), (column_acl, 'of a column')) l (items, level), aclexplode(nullif(l.items, '{}')) a,
         coalesce(CASE a.grantee WHEN owner THEN 'owner' WHEN 0 THEN 'PUBLIC' END, pg_get_userbyid(a.grantee)) who
    WHERE (a.grantee IN (owner, 0) OR outbox_private.is_own_role(a.grantee)) AND a.privilege_type <> 'MAINTAIN'
    ORDER BY 1)
$$;



CREATE FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text, rest_ms bigint, as_asked boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  rest_ends CONSTANT timestamptz := outbox_private.steady_now() + rest_ms * interval '1 ms';
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT CASE WHEN problem IS NULL THEN 'destination_up' ELSE 'destination_down' END, session_user,
         jsonb_strip_nulls(jsonb_build_object(
           'destination', d.name, 'error', problem,
           'until', CASE WHEN problem IS NOT NULL THEN outbox_private.utc(outbox_private.next_trial(rest_ends)) END))
  FROM outbox_private.destination d
  WHERE d.name = destination AND (d.down_since IS NULL) <> (problem IS NULL);

  IF problem IS NULL THEN
    PERFORM outbox_private.end_outage(destination);
  ELSE
    UPDATE outbox_private.destination d
    SET down_error = problem, down_since = coalesce(d.down_since, clock_timestamp()), down_until = rest_ends,
        down_as_asked = as_asked
    WHERE d.name = destination;
  END IF;
END $$;



CREATE FUNCTION outbox_private.matches_any_glob(name text, globs jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT EXISTS (SELECT FROM jsonb_array_elements_text(globs) glob
                 WHERE name LIKE translate(regexp_replace(glob, '[\\%_]', '\\\&', 'g'), '*?', '%_'))
$$;



CREATE FUNCTION outbox_private.may_be_content_key(key text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT starts_with(key COLLATE "C", 'by-content/') $$;



CREATE FUNCTION outbox_private.may_have_effect(state text, doubt_since timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT state = 'sent' OR outbox_private.is_unsettled(state, doubt_since) $$;



CREATE FUNCTION outbox_private.may_repeat(a outbox_private.full_action, new_hash text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN coalesce((SELECT y.repeatable AND t.call_hash = new_hash
                          AND least(t.repeat_until, a.expires_at) > outbox_private.checked_now()
                          AND t.repeat_until IS NOT NULL
                   FROM outbox_private.retry y
                   JOIN outbox_private.attempt t ON t.action_id = y.action_id AND t.number = y.doubt_from
                   WHERE y.action_id = a.id), false);
END $$;



CREATE FUNCTION outbox_private.may_resume(destination text) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN destination IS NULL THEN outbox_private.has_role('reviewer')
              ELSE outbox_private.may_review_destination(destination) END
$$;



CREATE FUNCTION outbox_private.may_review(a outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT outbox_private.has_role('reviewer') THEN
    RETURN false;
  END IF;
  -- A list asks this for each row, and mostly no destination names its reviewers.
  PERFORM FROM outbox_private.destination d WHERE d.guards ? 'reviewers';
  RETURN NOT FOUND
         OR NOT outbox_private.is_hidden(a.id, a.destination COLLATE "default", a.agent, outbox_private.hidden_destinations());
END $$;



CREATE FUNCTION outbox_private.may_review_destination(name text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (outbox_private.has_role('reviewer'::text) AND (name <> ALL (outbox_private.hidden_destinations())));



CREATE FUNCTION outbox_private.may_see(a outbox_private.full_action) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$ SELECT a.agent = outbox_private.actor() OR outbox_private.may_review(a) $$;



CREATE FUNCTION outbox_private.may_suppress(d outbox_private.destination) RETURNS boolean
    LANGUAGE sql STABLE
    AS $_$
  SELECT (d.shape @? '$.fields[*].recipients' OR d.shape @> '{"format": "resend"}')
         AND EXISTS (SELECT FROM outbox_private.suppression)
$_$;



CREATE FUNCTION outbox_private.may_verify() RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  caller text := outbox_private.require_role('verify the log', 'reviewer');
BEGIN
  IF NOT outbox_private.sees_all() THEN
    RAISE insufficient_privilege USING MESSAGE = format(
      '%s may not verify the log: that needs a reviewer of every destination', outbox_private.quoted(caller));
  END IF;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text, OUT cut boolean) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    AS $$
DECLARE
  rank bigint;
  id bigint;
  hit boolean;
  last boolean;
BEGIN
  ids := '{}'; cut := false;
  IF cardinality(walks) > 0 THEN
    FOR id, rank, hit, last IN
      EXECUTE format('SELECT * FROM (%s) w ORDER BY rank, id DESC, last', array_to_string(walks, ' UNION ALL '))
    LOOP
      IF cardinality(ids) = wanted THEN
        RETURN;
      ELSIF hit THEN
        ids := array_append(ids, id);
      END IF;
      next := rank || ':' || id;
      IF last THEN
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



CREATE FUNCTION outbox_private.migrated_objects() RETURNS TABLE(kind text, parent text, name text, shape text, definition text)
    LANGUAGE sql STABLE
    AS $_$ VALUES
('function', '', 'is_sound', '', 'CREATE OR REPLACE FUNCTION outbox_private.is_sound(state text, waits_for text, may_leave boolean, doubted boolean, settled boolean, finished boolean)
 RETURNS boolean
 LANGUAGE plpgsql
 IMMUTABLE
AS $function$
BEGIN
  RETURN (waits_for IS NULL OR waits_for = ANY (''{arming, parent}'') AND NOT finished
          OR waits_for = ANY (''{release, sender}'') AND state = ANY (''{held, retrying}'') AND may_leave
          OR waits_for = ''notice'' AND state = ''held'')
         AND settled = (state = ''sent'')
         AND CASE WHEN finished THEN state = ANY (''{sent, failed, cancelled, expired}'') AND NOT doubted
                  WHEN doubted THEN state = ANY (''{sending, retrying, in_doubt}'')
                  ELSE state = ANY (''{held, needs_approval, sending, retrying}'') END;
END $function$
'),
('type', '', 'gate_request', '', 'id bigint, key text, revision integer, generation integer, attempts integer, ticket text, provider_key text, reference text, call_hash text, repeat_ms bigint, settling_ms bigint, receiver_hash text, lookup_hash text'),
('type', '', 'journal_entry', '', 'ticket text, key text, destination text, agent text, generation integer, number integer, at_ms bigint, reference text, delivered boolean, arrived boolean, unfinished boolean, result jsonb, whole_result jsonb, error text'),
('type', '', 'report', '', 'id bigint, key text, revision integer, generation integer, attempts integer, ticket text, attempted boolean, presumed boolean, fact text, arrived boolean, unfinished boolean, result jsonb, whole_result jsonb, error text, next text, delay_ms bigint, doubt boolean, repeatable boolean, counts boolean, refused boolean, inconclusive_lookups integer, settled_by text, denied_key text, denied_by text'),
('column', 'action', 'after_keys', 'text[]', ''),
('column', 'action', 'agent_revision', 'integer', 'SET NOT NULL; SET DEFAULT 1'),
('column', 'action', 'approved_flags', 'jsonb', ''),
('column', 'action', 'bind', 'jsonb', ''),
('column', 'action', 'cancelled_from', 'jsonb', ''),
('column', 'action', 'created_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'action', 'edited', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'action', 'held_until', 'timestamp with time zone', ''),
('column', 'action', 'id', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'action', 'key', 'text', 'SET NOT NULL'),
('column', 'action', 'key_parts', 'jsonb', ''),
('column', 'action', 'not_before', 'timestamp with time zone', ''),
('column', 'action', 'reason', 'text', ''),
('column', 'action', 'reviewed', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'action', 'run', 'text', ''),
('column', 'action', 'stops', 'integer', 'SET NOT NULL; SET DEFAULT 0'),
('constraint', 'action', 'action_key_key', '', 'UNIQUE (key)'),
('constraint', 'action', 'action_pkey', '', 'PRIMARY KEY (id)'),
('index', 'action', 'action_run', '', 'CREATE INDEX action_run ON outbox_private.action USING btree (run, id) WHERE (run IS NOT NULL)'),
('replica identity', 'action', '', '', 'DEFAULT'),
('table', 'action', '', '', 'SET LOGGED'),
('column', 'archive', 'agent', 'text', 'SET NOT NULL'),
('column', 'archive', 'armed_at', 'timestamp with time zone', ''),
('column', 'archive', 'attempts', 'integer', 'SET NOT NULL'),
('column', 'archive', 'destination', 'text', 'SET NOT NULL'),
('column', 'archive', 'doubt_since', 'timestamp with time zone', ''),
('column', 'archive', 'erased_at', 'timestamp with time zone', ''),
('column', 'archive', 'error', 'text', ''),
('column', 'archive', 'expires_at', 'timestamp with time zone', ''),
('column', 'archive', 'finished_at', 'timestamp with time zone', ''),
('column', 'archive', 'flags', 'jsonb', 'SET NOT NULL'),
('column', 'archive', 'generation', 'integer', 'SET NOT NULL'),
('column', 'archive', 'has_parents', 'boolean', 'SET NOT NULL'),
('column', 'archive', 'id', 'bigint', 'SET NOT NULL'),
('column', 'archive', 'is_notification', 'boolean', 'SET NOT NULL'),
('column', 'archive', 'judged_under', 'integer', ''),
('column', 'archive', 'key', 'text', 'SET NOT NULL'),
('column', 'archive', 'quarantine_id', 'uuid', ''),
('column', 'archive', 'release_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'archive', 'result', 'jsonb', ''),
('column', 'archive', 'revision', 'integer', 'SET NOT NULL'),
('column', 'archive', 'run', 'text', ''),
('column', 'archive', 'settled_by', 'text', ''),
('column', 'archive', 'state', 'text', 'SET NOT NULL'),
('column', 'archive', 'unfilled', 'jsonb', ''),
('column', 'archive', 'waits_for', 'text', ''),
('column', 'archive', 'withheld_until', 'timestamp with time zone', ''),
('constraint', 'archive', 'archive_pkey', '', 'PRIMARY KEY (id)'),
('constraint', 'archive', 'sound', '', 'CHECK (outbox_private.is_sound(state, waits_for, ((armed_at IS NOT NULL) AND (unfilled IS NULL)), (doubt_since IS NOT NULL), (settled_by IS NOT NULL), (finished_at IS NOT NULL)))'),
('index', 'archive', 'archive_finished', '', 'CREATE INDEX archive_finished ON outbox_private.archive USING btree (state, finished_at, id) WHERE (finished_at IS NOT NULL)'),
('index', 'archive', 'archive_sent_by', '', 'CREATE INDEX archive_sent_by ON outbox_private.archive USING btree (agent, id) WHERE (state = ''sent''::text)'),
('index', 'archive', 'archive_sent_to', '', 'CREATE INDEX archive_sent_to ON outbox_private.archive USING btree (destination, id) WHERE (state = ''sent''::text)'),
('index', 'archive', 'archive_server_id', '', 'CREATE INDEX archive_server_id ON outbox_private.archive USING btree ("left"((result ->> ''server_id''::text), 255) COLLATE "C") WHERE ((result ->> ''server_id''::text) IS NOT NULL)'),
('index', 'archive', 'archive_unsent', '', 'CREATE INDEX archive_unsent ON outbox_private.archive USING btree (state, id) WHERE (state <> ''sent''::text)'),
('replica identity', 'archive', '', '', 'DEFAULT'),
('table', 'archive', '', '', 'SET LOGGED'),
('column', 'attempt', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'attempt', 'arrived', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'attempt', 'call_hash', 'text', ''),
('column', 'attempt', 'epoch', 'bigint', 'SET NOT NULL'),
('column', 'attempt', 'error', 'text', ''),
('column', 'attempt', 'finished_at', 'timestamp with time zone', ''),
('column', 'attempt', 'lookup_hash', 'text', ''),
('column', 'attempt', 'number', 'integer', 'SET NOT NULL'),
('column', 'attempt', 'outcome', 'text', ''),
('column', 'attempt', 'passed_at', 'timestamp with time zone', ''),
('column', 'attempt', 'presumed', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'attempt', 'provider_key', 'text', 'SET NOT NULL'),
('column', 'attempt', 'receiver_hash', 'text', ''),
('column', 'attempt', 'reference', 'text', ''),
('column', 'attempt', 'repeat_until', 'timestamp with time zone', ''),
('column', 'attempt', 'result', 'jsonb', ''),
('column', 'attempt', 'revision', 'integer', 'SET NOT NULL'),
('column', 'attempt', 'settling_ms', 'bigint', ''),
('column', 'attempt', 'ticket', 'text', 'SET NOT NULL'),
('constraint', 'attempt', 'attempt_pkey', '', 'PRIMARY KEY (action_id, number)'),
('index', 'attempt', 'attempt_presumed', '', 'CREATE INDEX attempt_presumed ON outbox_private.attempt USING btree (ticket) WHERE presumed'),
('index', 'attempt', 'attempt_reference', '', 'CREATE INDEX attempt_reference ON outbox_private.attempt USING btree (reference COLLATE "C") WHERE (reference IS NOT NULL)'),
('index', 'attempt', 'attempt_server_id', '', 'CREATE INDEX attempt_server_id ON outbox_private.attempt USING btree ("left"((result ->> ''server_id''::text), 255) COLLATE "C") WHERE ((result ->> ''server_id''::text) IS NOT NULL)'),
('replica identity', 'attempt', '', '', 'DEFAULT'),
('table', 'attempt', '', '', 'SET LOGGED'),
('column', 'binding', 'child_id', 'bigint', 'SET NOT NULL'),
('column', 'binding', 'parent_id', 'bigint', 'SET NOT NULL'),
('constraint', 'binding', 'bound_pkey', '', 'PRIMARY KEY (parent_id, child_id)'),
('replica identity', 'binding', '', '', 'DEFAULT'),
('table', 'binding', '', '', 'SET LOGGED'),
('column', 'bounce', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'bounce', 'address', 'text', ''),
('column', 'bounce', 'attempt', 'integer', 'SET NOT NULL'),
('column', 'bounce', 'diagnostic', 'text', 'SET NOT NULL'),
('column', 'bounce', 'id', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'bounce', 'kind', 'text', 'SET NOT NULL'),
('column', 'bounce', 'status', 'text', 'SET NOT NULL'),
('constraint', 'bounce', 'bounce_action_id_attempt_address_kind_key', '', 'UNIQUE NULLS NOT DISTINCT (action_id, attempt, address, kind)'),
('constraint', 'bounce', 'bounce_kind_check', '', 'CHECK ((kind = ANY (ARRAY[''temporary''::text, ''permanent''::text, ''bad_address''::text, ''complaint''::text])))'),
('constraint', 'bounce', 'bounce_pkey', '', 'PRIMARY KEY (id)'),
('replica identity', 'bounce', '', '', 'DEFAULT'),
('table', 'bounce', '', '', 'SET LOGGED'),
('column', 'bounce_mailbox', 'destination', 'text', 'SET NOT NULL'),
('column', 'bounce_mailbox', 'last_uid', 'bigint', 'SET NOT NULL'),
('column', 'bounce_mailbox', 'mailbox', 'text', 'SET NOT NULL'),
('column', 'bounce_mailbox', 'problem', 'text', ''),
('column', 'bounce_mailbox', 'problem_since', 'timestamp with time zone', ''),
('column', 'bounce_mailbox', 'uid_validity', 'bigint', 'SET NOT NULL'),
('constraint', 'bounce_mailbox', 'bounce_mailbox_pkey', '', 'PRIMARY KEY (destination)'),
('replica identity', 'bounce_mailbox', '', '', 'DEFAULT'),
('table', 'bounce_mailbox', '', '', 'SET LOGGED'),
('column', 'card', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'card', 'chat', 'text', 'SET NOT NULL'),
('column', 'card', 'message', 'text', 'SET NOT NULL'),
('column', 'card', 'shown', 'text', 'SET NOT NULL'),
('constraint', 'card', 'card_pkey', '', 'PRIMARY KEY (chat, message)'),
('index', 'card', 'card_action', '', 'CREATE INDEX card_action ON outbox_private.card USING btree (action_id)'),
('replica identity', 'card', '', '', 'DEFAULT'),
('table', 'card', '', '', 'SET LOGGED'),
('column', 'chain_link', 'entries', 'bytea', 'SET NOT NULL'),
('column', 'chain_link', 'hash', 'bytea', 'SET NOT NULL'),
('column', 'chain_link', 'ids', 'int8multirange', 'SET NOT NULL'),
('column', 'chain_link', 'number', 'bigint', 'SET NOT NULL'),
('constraint', 'chain_link', 'chain_link_pkey', '', 'PRIMARY KEY (number)'),
('replica identity', 'chain_link', '', '', 'DEFAULT'),
('table', 'chain_link', '', '', 'SET LOGGED'),
('column', 'chat', 'account', 'text', ''),
('column', 'chat', 'channel', 'text', 'SET NOT NULL'),
('column', 'chat', 'heartbeat_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'chat', 'holder', 'text', ''),
('column', 'chat', 'name', 'text', 'SET NOT NULL'),
('column', 'chat', 'problem', 'text', ''),
('constraint', 'chat', 'chat_pkey', '', 'PRIMARY KEY (name)'),
('replica identity', 'chat', '', '', 'DEFAULT'),
('table', 'chat', '', '', 'SET LOGGED'),
('column', 'chat_notice', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'chat_notice', 'approved', 'jsonb', ''),
('column', 'chat_notice', 'chat', 'text', 'SET NOT NULL'),
('column', 'chat_notice', 'generation', 'integer', 'SET NOT NULL'),
('column', 'chat_notice', 'is_template', 'boolean', 'SET NOT NULL'),
('column', 'chat_notice', 'message', 'text', 'SET NOT NULL'),
('column', 'chat_notice', 'revision', 'integer', 'SET NOT NULL'),
('column', 'chat_notice', 'state', 'text', 'SET NOT NULL'),
('constraint', 'chat_notice', 'chat_notice_pkey', '', 'PRIMARY KEY (chat, action_id)'),
('replica identity', 'chat_notice', '', '', 'DEFAULT'),
('table', 'chat_notice', '', '', 'SET LOGGED'),
('column', 'clock_step', 'earlier', 'tstzrange', 'SET NOT NULL'),
('column', 'clock_step', 'id', 'bigint', 'SET NOT NULL'),
('column', 'clock_step', 'key_shift', 'interval', 'SET NOT NULL'),
('column', 'clock_step', 'last_action', 'bigint', 'SET NOT NULL'),
('column', 'clock_step', 'moved_to', 'text', ''),
('column', 'clock_step', 'moving', 'text', ''),
('column', 'clock_step', 'since', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'clock_step', 'size', 'interval', 'SET NOT NULL'),
('column', 'clock_step', 'total', 'interval', 'SET NOT NULL'),
('constraint', 'clock_step', 'clock_step_pkey', '', 'PRIMARY KEY (id)'),
('replica identity', 'clock_step', '', '', 'DEFAULT'),
('table', 'clock_step', '', '', 'SET LOGGED'),
('column', 'control', 'active_since', 'timestamp with time zone', ''),
('column', 'control', 'backend_pid', 'integer', ''),
('column', 'control', 'beat', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'control', 'clock_origin', 'jsonb', ''),
('column', 'control', 'cluster_identity', 'jsonb', ''),
('column', 'control', 'dispatcher', 'text', ''),
('column', 'control', 'epoch', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'control', 'heartbeat_at', 'timestamp with time zone', ''),
('column', 'control', 'lock_key', 'integer', ''),
('column', 'control', 'only_row', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('column', 'control', 'outbox_id', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('column', 'control', 'quarantine_id', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('column', 'control', 'quarantined_to', 'bigint', ''),
('column', 'control', 'rules_checked_to', 'bigint', ''),
('column', 'control', 'timed_epoch', 'bigint', ''),
('column', 'control', 'timed_since', 'timestamp with time zone', ''),
('constraint', 'control', 'control_only_row_check', '', 'CHECK (only_row)'),
('constraint', 'control', 'control_pkey', '', 'PRIMARY KEY (only_row)'),
('replica identity', 'control', '', '', 'DEFAULT'),
('table', 'control', '', '', 'SET LOGGED'),
('column', 'correction', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'correction', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'correction', 'number', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'correction', 'payload', 'jsonb', 'SET NOT NULL'),
('column', 'correction', 'revision', 'integer', 'SET NOT NULL'),
('constraint', 'correction', 'correction_pkey', '', 'PRIMARY KEY (action_id, number)'),
('replica identity', 'correction', '', '', 'DEFAULT'),
('table', 'correction', '', '', 'SET LOGGED'),
('column', 'dependency', 'child_id', 'bigint', 'SET NOT NULL'),
('column', 'dependency', 'parent_id', 'bigint', 'SET NOT NULL'),
('column', 'dependency', 'seen_as', 'text', 'SET NOT NULL'),
('constraint', 'dependency', 'dependency_pkey', '', 'PRIMARY KEY (parent_id, seen_as, child_id)'),
('replica identity', 'dependency', '', '', 'DEFAULT'),
('table', 'dependency', '', '', 'SET LOGGED'),
('column', 'destination', 'approval_required', 'boolean', 'SET NOT NULL'),
('column', 'destination', 'description', 'text', ''),
('column', 'destination', 'down_as_asked', 'boolean', ''),
('column', 'destination', 'down_error', 'text', ''),
('column', 'destination', 'down_since', 'timestamp with time zone', ''),
('column', 'destination', 'down_until', 'timestamp with time zone', ''),
('column', 'destination', 'guards', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'destination', 'hold', 'interval', 'SET NOT NULL'),
('column', 'destination', 'kind', 'text', 'SET NOT NULL'),
('column', 'destination', 'name', 'text', 'SET NOT NULL'),
('column', 'destination', 'removed', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'destination', 'rules_version', 'integer', 'SET NOT NULL; SET DEFAULT 1'),
('column', 'destination', 'shape', 'jsonb', 'SET NOT NULL'),
('column', 'destination', 'time_down', 'interval', 'SET NOT NULL; SET DEFAULT ''00:00:00''::interval'),
('constraint', 'destination', 'destination_hold_check', '', 'CHECK ((hold >= ''00:00:00''::interval))'),
('constraint', 'destination', 'destination_pkey', '', 'PRIMARY KEY (name)'),
('replica identity', 'destination', '', '', 'DEFAULT'),
('table', 'destination', '', '', 'SET LOGGED'),
('column', 'editor', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'editor', 'actor', 'text', 'SET NOT NULL'),
('column', 'editor', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'editor', 'revision', 'integer', 'SET NOT NULL'),
('constraint', 'editor', 'editor_pkey', '', 'PRIMARY KEY (action_id, actor)'),
('replica identity', 'editor', '', '', 'DEFAULT'),
('table', 'editor', '', '', 'SET LOGGED'),
('column', 'event', 'action_id', 'bigint', ''),
('column', 'event', 'actor', 'text', 'SET NOT NULL'),
('column', 'event', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'event', 'detail', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'event', 'id', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'event', 'key', 'text', ''),
('column', 'event', 'run', 'text', ''),
('column', 'event', 'salt', 'uuid', ''),
('column', 'event', 'type', 'text', 'SET NOT NULL'),
('column', 'event', 'xid', 'xid8', 'SET NOT NULL; SET DEFAULT pg_current_xact_id()'),
('constraint', 'event', 'event_pkey', '', 'PRIMARY KEY (id)'),
('index', 'event', 'event_action', '', 'CREATE INDEX event_action ON outbox_private.event USING btree (action_id, id) WHERE (action_id IS NOT NULL)'),
('index', 'event', 'event_review', '', 'CREATE INDEX event_review ON outbox_private.event USING btree (action_id, id) WHERE (type = ANY (ARRAY[''approved''::text, ''approval_given''::text, ''held''::text, ''edited''::text, ''cancelled''::text, ''requeued''::text, ''resolved''::text, ''sent_back''::text, ''notified''::text]))'),
('index', 'event', 'event_run', '', 'CREATE INDEX event_run ON outbox_private.event USING btree (run, type, id) WHERE ((run IS NOT NULL) AND (type = ANY (ARRAY[''queued''::text, ''replaced''::text, ''skipped''::text, ''step_begun''::text, ''step_done''::text, ''step_failed''::text, ''step_skipped''::text])))'),
('index', 'event', 'event_xid', '', 'CREATE INDEX event_xid ON outbox_private.event USING btree (xid)'),
('replica identity', 'event', '', '', 'DEFAULT'),
('table', 'event', '', '', 'SET LOGGED'),
('column', 'event_count', 'cancelled', 'bigint', 'SET NOT NULL'),
('column', 'event_count', 'failed', 'bigint', 'SET NOT NULL'),
('column', 'event_count', 'first_id', 'bigint', 'SET NOT NULL'),
('column', 'event_count', 'last_id', 'bigint', 'SET NOT NULL'),
('column', 'event_count', 'minute', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'event_count', 'sent', 'bigint', 'SET NOT NULL'),
('column', 'event_count', 'skipped', 'bigint', 'SET NOT NULL'),
('constraint', 'event_count', 'tally_pkey', '', 'PRIMARY KEY (minute)'),
('replica identity', 'event_count', '', '', 'DEFAULT'),
('table', 'event_count', '', '', 'SET LOGGED'),
('column', 'known_agent', 'agent', 'text', 'SET NOT NULL'),
('column', 'known_agent', 'destination', 'text', 'SET NOT NULL'),
('constraint', 'known_agent', 'known_agent_pkey', '', 'PRIMARY KEY (agent, destination)'),
('replica identity', 'known_agent', '', '', 'DEFAULT'),
('table', 'known_agent', '', '', 'SET LOGGED'),
('column', 'link', 'digest_id', 'bigint', 'SET NOT NULL'),
('column', 'link', 'expires_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'link', 'hash', 'bytea', 'SET NOT NULL'),
('constraint', 'link', 'link_pkey', '', 'PRIMARY KEY (hash)'),
('index', 'link', 'link_expiry', '', 'CREATE INDEX link_expiry ON outbox_private.link USING btree (expires_at)'),
('replica identity', 'link', '', '', 'DEFAULT'),
('table', 'link', '', '', 'SET LOGGED'),
('column', 'lost_head', 'head', 'text', 'SET NOT NULL'),
('constraint', 'lost_head', 'lost_head_pkey', '', 'PRIMARY KEY (head)'),
('replica identity', 'lost_head', '', '', 'DEFAULT'),
('table', 'lost_head', '', '', 'SET LOGGED'),
('column', 'memo', 'agent', 'text', 'SET NOT NULL'),
('column', 'memo', 'expires_at', 'timestamp with time zone', ''),
('column', 'memo', 'key', 'text', 'SET NOT NULL'),
('column', 'memo', 'stored_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'memo', 'value', 'jsonb', 'SET NOT NULL'),
('constraint', 'memo', 'memo_pkey', '', 'PRIMARY KEY (key)'),
('index', 'memo', 'memo_expiry', '', 'CREATE INDEX memo_expiry ON outbox_private.memo USING btree (expires_at) WHERE (expires_at IS NOT NULL)'),
('replica identity', 'memo', '', '', 'DEFAULT'),
('table', 'memo', '', '', 'SET LOGGED'),
('column', 'mention', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'mention', 'destination', 'text', 'SET NOT NULL'),
('column', 'mention', 'generation', 'integer', 'SET NOT NULL'),
('column', 'mention', 'notification_id', 'bigint', 'SET NOT NULL'),
('column', 'mention', 'place', 'integer', 'SET NOT NULL'),
('column', 'mention', 'revision', 'integer', 'SET NOT NULL'),
('constraint', 'mention', 'mention_pkey', '', 'PRIMARY KEY (notification_id, place)'),
('index', 'mention', 'mention_action', '', 'CREATE INDEX mention_action ON outbox_private.mention USING btree (action_id)'),
('replica identity', 'mention', '', '', 'DEFAULT'),
('table', 'mention', '', '', 'SET LOGGED'),
('column', 'new_notice', 'action_id', 'bigint', 'SET NOT NULL'),
('replica identity', 'new_notice', '', '', 'FULL'),
('table', 'new_notice', '', '', 'SET LOGGED'),
('column', 'new_report', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'new_report', 'attempt', 'integer', 'SET NOT NULL'),
('index', 'new_report', 'new_report_action', '', 'CREATE INDEX new_report_action ON outbox_private.new_report USING btree (action_id)'),
('replica identity', 'new_report', '', '', 'FULL'),
('table', 'new_report', '', '', 'SET LOGGED'),
('column', 'origin', 'outbox_id', 'uuid', 'SET NOT NULL'),
('constraint', 'origin', 'origin_pkey', '', 'PRIMARY KEY (outbox_id)'),
('replica identity', 'origin', '', '', 'DEFAULT'),
('table', 'origin', '', '', 'SET LOGGED'),
('column', 'pause', 'actor', 'text', 'SET NOT NULL'),
('column', 'pause', 'agent', 'text', ''),
('column', 'pause', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'pause', 'automatic', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'pause', 'destination', 'text', ''),
('column', 'pause', 'id', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('column', 'pause', 'reason', 'text', ''),
('constraint', 'pause', 'pause_destination_agent_key', '', 'UNIQUE NULLS NOT DISTINCT (destination, agent)'),
('replica identity', 'pause', '', '', 'FULL'),
('table', 'pause', '', '', 'SET LOGGED'),
('column', 'pending_alert', 'action_id', 'bigint', ''),
('column', 'pending_alert', 'number', 'bigint', 'SET NOT NULL; ADD GENERATED BY DEFAULT AS IDENTITY'),
('column', 'pending_alert', 'trouble', 'text', ''),
('constraint', 'pending_alert', 'news_action_id_key', '', 'UNIQUE (action_id)'),
('constraint', 'pending_alert', 'news_check', '', 'CHECK (((action_id IS NULL) <> (trouble IS NULL)))'),
('constraint', 'pending_alert', 'news_pkey', '', 'PRIMARY KEY (number)'),
('constraint', 'pending_alert', 'news_trouble_key', '', 'UNIQUE (trouble)'),
('replica identity', 'pending_alert', '', '', 'DEFAULT'),
('table', 'pending_alert', '', '', 'SET LOGGED'),
('column', 'pending_erasure', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'pending_erasure', 'may_have_ended', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('constraint', 'pending_erasure', 'pending_erasure_pkey', '', 'PRIMARY KEY (action_id)'),
('index', 'pending_erasure', 'pending_erasure_due', '', 'CREATE INDEX pending_erasure_due ON outbox_private.pending_erasure USING btree (action_id) WHERE may_have_ended'),
('replica identity', 'pending_erasure', '', '', 'DEFAULT'),
('table', 'pending_erasure', '', '', 'SET LOGGED'),
('column', 'progress', 'digest_id', 'bigint', ''),
('column', 'progress', 'digest_noted', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('column', 'progress', 'hole_writers', 'text[]', ''),
('column', 'progress', 'holes_below', 'bigint', ''),
('column', 'progress', 'last_link', 'bigint', ''),
('column', 'progress', 'only_row', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('column', 'progress', 'suppression_checked_to', 'bigint', ''),
('column', 'progress', 'told_from', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'progress', 'told_to', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'progress', 'totals', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'progress', 'unchained', 'int8multirange', 'SET NOT NULL; SET DEFAULT ''{[1,)}''::int8multirange'),
('column', 'progress', 'unread', 'int8multirange', 'SET NOT NULL; SET DEFAULT ''{[1,)}''::int8multirange'),
('constraint', 'progress', 'progress_only_row_check', '', 'CHECK (only_row)'),
('constraint', 'progress', 'progress_pkey', '', 'PRIMARY KEY (only_row)'),
('replica identity', 'progress', '', '', 'DEFAULT'),
('table', 'progress', '', '', 'SET LOGGED'),
('column', 'queue', 'agent', 'text', 'SET NOT NULL'),
('column', 'queue', 'armed_at', 'timestamp with time zone', ''),
('column', 'queue', 'attempts', 'integer', 'SET NOT NULL'),
('column', 'queue', 'destination', 'text', 'SET NOT NULL'),
('column', 'queue', 'doubt_since', 'timestamp with time zone', ''),
('column', 'queue', 'erased_at', 'timestamp with time zone', ''),
('column', 'queue', 'error', 'text', ''),
('column', 'queue', 'expires_at', 'timestamp with time zone', ''),
('column', 'queue', 'finished_at', 'timestamp with time zone', ''),
('column', 'queue', 'flags', 'jsonb', 'SET NOT NULL'),
('column', 'queue', 'generation', 'integer', 'SET NOT NULL'),
('column', 'queue', 'has_parents', 'boolean', 'SET NOT NULL'),
('column', 'queue', 'id', 'bigint', 'SET NOT NULL'),
('column', 'queue', 'is_notification', 'boolean', 'SET NOT NULL'),
('column', 'queue', 'judged_under', 'integer', ''),
('column', 'queue', 'key', 'text', 'SET NOT NULL'),
('column', 'queue', 'quarantine_id', 'uuid', ''),
('column', 'queue', 'release_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'queue', 'result', 'jsonb', ''),
('column', 'queue', 'revision', 'integer', 'SET NOT NULL'),
('column', 'queue', 'run', 'text', ''),
('column', 'queue', 'settled_by', 'text', ''),
('column', 'queue', 'state', 'text', 'SET NOT NULL'),
('column', 'queue', 'unfilled', 'jsonb', ''),
('column', 'queue', 'waits_for', 'text', ''),
('column', 'queue', 'withheld_until', 'timestamp with time zone', ''),
('constraint', 'queue', 'queue_pkey', '', 'PRIMARY KEY (id)'),
('constraint', 'queue', 'sound', '', 'CHECK (outbox_private.is_sound(state, waits_for, ((armed_at IS NOT NULL) AND (unfilled IS NULL)), (doubt_since IS NOT NULL), (settled_by IS NOT NULL), (finished_at IS NOT NULL)))'),
('index', 'queue', 'queue_attention', '', 'CREATE INDEX queue_attention ON outbox_private.queue USING btree (id) WHERE ((state = ANY (ARRAY[''needs_approval''::text, ''in_doubt''::text, ''failed''::text, ''sent''::text])) OR ((state = ''held''::text) AND (flags <> ''[]''::jsonb)))'),
('index', 'queue', 'queue_expiry', '', 'CREATE INDEX queue_expiry ON outbox_private.queue USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (finished_at IS NULL) AND (doubt_since IS NULL))'),
('index', 'queue', 'queue_finished', '', 'CREATE INDEX queue_finished ON outbox_private.queue USING btree (state, finished_at, id) WHERE (finished_at IS NOT NULL)'),
('index', 'queue', 'queue_ready', '', 'CREATE INDEX queue_ready ON outbox_private.queue USING btree (destination, agent, release_at, id) WHERE (waits_for = ''sender''::text)'),
('index', 'queue', 'queue_release', '', 'CREATE INDEX queue_release ON outbox_private.queue USING btree (release_at, ((- id))) WHERE (state <> ''sent''::text)'),
('index', 'queue', 'queue_scheduled', '', 'CREATE INDEX queue_scheduled ON outbox_private.queue USING btree (destination, release_at) WHERE (waits_for = ''release''::text)'),
('index', 'queue', 'queue_state', '', 'CREATE INDEX queue_state ON outbox_private.queue USING btree (state, id) WHERE (state IS NOT NULL)'),
('index', 'queue', 'queue_to_arm', '', 'CREATE INDEX queue_to_arm ON outbox_private.queue USING btree (agent, id) WHERE (waits_for = ''arming''::text)'),
('index', 'queue', 'queue_untold', '', 'CREATE INDEX queue_untold ON outbox_private.queue USING btree (destination, id) WHERE (waits_for = ''notice''::text)'),
('replica identity', 'queue', '', '', 'DEFAULT'),
('table', 'queue', '', '', 'SET LOGGED'),
('column', 'queue_depth', 'began_at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT ''-infinity''::timestamp with time zone'),
('column', 'queue_depth', 'began_with', 'jsonb', ''),
('column', 'queue_depth', 'counted_to', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'queue_depth', 'depths', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'queue_depth', 'partial', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'queue_depth', 'state', 'text', 'SET NOT NULL'),
('constraint', 'queue_depth', 'census_pkey', '', 'PRIMARY KEY (state)'),
('replica identity', 'queue_depth', '', '', 'DEFAULT'),
('table', 'queue_depth', '', '', 'SET LOGGED'),
('column', 'read_request', 'agent', 'text', 'SET NOT NULL'),
('column', 'read_request', 'arguments', 'json', ''),
('column', 'read_request', 'asked_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'read_request', 'by_reviewer', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'read_request', 'destination', 'text', 'SET NOT NULL'),
('column', 'read_request', 'epoch', 'bigint', ''),
('column', 'read_request', 'error', 'text', ''),
('column', 'read_request', 'expires_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'read_request', 'id', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('column', 'read_request', 'outcome', 'text', 'SET NOT NULL; SET DEFAULT ''waiting''::text'),
('column', 'read_request', 'result', 'json', ''),
('column', 'read_request', 'tool', 'text', ''),
('constraint', 'read_request', 'read_request_outcome_check', '', 'CHECK ((outcome = ANY (ARRAY[''waiting''::text, ''answered''::text, ''write''::text, ''failed''::text])))'),
('constraint', 'read_request', 'read_request_pkey', '', 'PRIMARY KEY (id)'),
('replica identity', 'read_request', '', '', 'DEFAULT'),
('table', 'read_request', '', '', 'SET UNLOGGED'),
('column', 'recent_enqueue', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'recent_enqueue', 'agent', 'text', 'SET NOT NULL'),
('column', 'recent_enqueue', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'recent_enqueue', 'destination', 'text', 'SET NOT NULL'),
('constraint', 'recent_enqueue', 'intake_pkey', '', 'PRIMARY KEY (destination, agent, at, action_id)'),
('replica identity', 'recent_enqueue', '', '', 'DEFAULT'),
('table', 'recent_enqueue', '', '', 'SET LOGGED'),
('column', 'recent_pass', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'recent_pass', 'agent', 'text', 'SET NOT NULL'),
('column', 'recent_pass', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'recent_pass', 'attempt', 'integer', 'SET NOT NULL'),
('column', 'recent_pass', 'destination', 'text', 'SET NOT NULL'),
('column', 'recent_pass', 'number', 'bigint', 'SET NOT NULL'),
('constraint', 'recent_pass', 'recent_pass_pkey', '', 'PRIMARY KEY (destination, number)'),
('replica identity', 'recent_pass', '', '', 'DEFAULT'),
('table', 'recent_pass', '', '', 'SET LOGGED'),
('column', 'recipient_pass', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'recipient_pass', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'recipient_pass', 'destination', 'text', 'SET NOT NULL'),
('column', 'recipient_pass', 'mails', 'integer', 'SET NOT NULL; SET DEFAULT 1'),
('column', 'recipient_pass', 'recipient', 'uuid', 'SET NOT NULL'),
('constraint', 'recipient_pass', 'recipient_pass_pkey', '', 'PRIMARY KEY (destination, recipient, action_id)'),
('index', 'recipient_pass', 'recipient_pass_age', '', 'CREATE INDEX recipient_pass_age ON outbox_private.recipient_pass USING btree (destination, at)'),
('replica identity', 'recipient_pass', '', '', 'DEFAULT'),
('table', 'recipient_pass', '', '', 'SET LOGGED'),
('column', 'recount', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'recount', 'currency', 'text', 'SET NOT NULL'),
('column', 'recount', 'destination', 'text', 'SET NOT NULL'),
('index', 'recount', 'recount_action', '', 'CREATE INDEX recount_action ON outbox_private.recount USING btree (action_id)'),
('index', 'recount', 'recount_total', '', 'CREATE INDEX recount_total ON outbox_private.recount USING btree (destination, currency)'),
('replica identity', 'recount', '', '', 'FULL'),
('table', 'recount', '', '', 'SET LOGGED'),
('column', 'reply', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'reply', 'result', 'jsonb', 'SET NOT NULL'),
('constraint', 'reply', 'reply_pkey', '', 'PRIMARY KEY (action_id)'),
('replica identity', 'reply', '', '', 'DEFAULT'),
('table', 'reply', '', '', 'SET LOGGED'),
('column', 'resumed', 'agent', 'text', 'SET NOT NULL'),
('column', 'resumed', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('constraint', 'resumed', 'resumed_pkey', '', 'PRIMARY KEY (agent)'),
('replica identity', 'resumed', '', '', 'DEFAULT'),
('table', 'resumed', '', '', 'SET LOGGED'),
('column', 'retention', 'destination', 'text', 'SET NOT NULL'),
('column', 'retention', 'read_to', 'bigint', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'retention', 'retain', 'interval', 'SET NOT NULL'),
('constraint', 'retention', 'retention_pkey', '', 'PRIMARY KEY (destination)'),
('constraint', 'retention', 'retention_retain_check', '', 'CHECK ((retain > ''00:00:00''::interval))'),
('replica identity', 'retention', '', '', 'DEFAULT'),
('table', 'retention', '', '', 'SET LOGGED'),
('column', 'retention_deferred', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'retention_deferred', 'until', 'timestamp with time zone', 'SET NOT NULL'),
('constraint', 'retention_deferred', 'spared_pkey', '', 'PRIMARY KEY (action_id)'),
('index', 'retention_deferred', 'spared_until', '', 'CREATE INDEX spared_until ON outbox_private.retention_deferred USING btree (until)'),
('replica identity', 'retention_deferred', '', '', 'DEFAULT'),
('table', 'retention_deferred', '', '', 'SET LOGGED'),
('column', 'retry', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'retry', 'denied_from', 'integer', ''),
('column', 'retry', 'doubt_from', 'integer', ''),
('column', 'retry', 'failing_since', 'timestamp with time zone', ''),
('column', 'retry', 'failures', 'integer', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'retry', 'inconclusive_lookups', 'integer', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'retry', 'refused_from', 'integer', ''),
('column', 'retry', 'repeatable', 'boolean', ''),
('column', 'retry', 'resends', 'integer', 'SET NOT NULL; SET DEFAULT 0'),
('column', 'retry', 'time_down_before', 'interval', 'SET NOT NULL; SET DEFAULT ''00:00:00''::interval'),
('constraint', 'retry', 'retry_pkey', '', 'PRIMARY KEY (action_id)'),
('index', 'retry', 'retry_denied', '', 'CREATE INDEX retry_denied ON outbox_private.retry USING btree (action_id) WHERE (denied_from IS NOT NULL)'),
('replica identity', 'retry', '', '', 'DEFAULT'),
('table', 'retry', '', '', 'SET LOGGED'),
('column', 'revision', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'revision', 'actor', 'text', 'SET NOT NULL'),
('column', 'revision', 'addresses', 'jsonb', ''),
('column', 'revision', 'approved_copy', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'revision', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'revision', 'batch_fingerprints', 'uuid[]', ''),
('column', 'revision', 'bytes', 'integer', 'SET NOT NULL'),
('column', 'revision', 'compared_at', 'timestamp with time zone', ''),
('column', 'revision', 'fingerprint', 'uuid', ''),
('column', 'revision', 'has_twin', 'boolean', 'SET NOT NULL; SET DEFAULT false'),
('column', 'revision', 'large_title', 'text', ''),
('column', 'revision', 'payload', 'jsonb', ''),
('column', 'revision', 'revision', 'integer', 'SET NOT NULL'),
('column', 'revision', 'subject_fingerprint', 'uuid', ''),
('column', 'revision', 'warnings', 'text[]', ''),
('constraint', 'revision', 'revision_pkey', '', 'PRIMARY KEY (action_id, revision)'),
('index', 'revision', 'revision_approved_copy', '', 'CREATE INDEX revision_approved_copy ON outbox_private.revision USING btree (fingerprint, compared_at) WHERE approved_copy'),
('index', 'revision', 'revision_approved_subject', '', 'CREATE INDEX revision_approved_subject ON outbox_private.revision USING btree (subject_fingerprint, compared_at) WHERE approved_copy'),
('index', 'revision', 'revision_batch_fingerprints', '', 'CREATE INDEX revision_batch_fingerprints ON outbox_private.revision USING gin (batch_fingerprints) WHERE (batch_fingerprints IS NOT NULL)'),
('index', 'revision', 'revision_likeness', '', 'CREATE INDEX revision_likeness ON outbox_private.revision USING btree (fingerprint, has_twin, compared_at) WHERE (fingerprint IS NOT NULL)'),
('index', 'revision', 'revision_subject', '', 'CREATE INDEX revision_subject ON outbox_private.revision USING btree (subject_fingerprint, has_twin, compared_at) WHERE (subject_fingerprint IS NOT NULL)'),
('replica identity', 'revision', '', '', 'DEFAULT'),
('table', 'revision', '', '', 'SET LOGGED'),
('column', 'run', 'counts', 'jsonb', 'SET NOT NULL'),
('column', 'run', 'first_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'run', 'last_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'run', 'last_id', 'bigint', 'SET NOT NULL'),
('column', 'run', 'name', 'text', 'SET NOT NULL'),
('constraint', 'run', 'run_last_id_key', '', 'UNIQUE (last_id)'),
('constraint', 'run', 'run_pkey', '', 'PRIMARY KEY (name)'),
('replica identity', 'run', '', '', 'DEFAULT'),
('table', 'run', '', '', 'SET LOGGED'),
('column', 'session', 'expires_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'session', 'hash', 'bytea', 'SET NOT NULL'),
('column', 'session', 'opened_at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'session', 'token_hash', 'bytea', 'SET NOT NULL'),
('constraint', 'session', 'session_pkey', '', 'PRIMARY KEY (hash)'),
('replica identity', 'session', '', '', 'DEFAULT'),
('table', 'session', '', '', 'SET LOGGED'),
('column', 'settings', 'only_row', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('column', 'settings', 'published', 'jsonb', 'SET NOT NULL; SET DEFAULT ''{}''::jsonb'),
('column', 'settings', 'salt', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('constraint', 'settings', 'settings_only_row_check', '', 'CHECK (only_row)'),
('constraint', 'settings', 'settings_pkey', '', 'PRIMARY KEY (only_row)'),
('replica identity', 'settings', '', '', 'DEFAULT'),
('table', 'settings', '', '', 'SET LOGGED'),
('column', 'spending', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'spending', 'amount', 'bigint', 'SET NOT NULL'),
('column', 'spending', 'counts', 'boolean', 'SET NOT NULL'),
('column', 'spending', 'currency', 'text', 'SET NOT NULL'),
('column', 'spending', 'destination', 'text', 'SET NOT NULL'),
('column', 'spending', 'until', 'timestamp with time zone', 'SET NOT NULL'),
('constraint', 'spending', 'spending_pkey', '', 'PRIMARY KEY (action_id)'),
('index', 'spending', 'spending_age', '', 'CREATE INDEX spending_age ON outbox_private.spending USING btree (destination, currency, until)'),
('replica identity', 'spending', '', '', 'DEFAULT'),
('table', 'spending', '', '', 'SET LOGGED'),
('column', 'spent', 'currency', 'text', 'SET NOT NULL'),
('column', 'spent', 'destination', 'text', 'SET NOT NULL'),
('column', 'spent', 'swept_to', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'spent', 'total', 'numeric', 'SET NOT NULL'),
('constraint', 'spent', 'spent_pkey', '', 'PRIMARY KEY (destination, currency)'),
('replica identity', 'spent', '', '', 'DEFAULT'),
('table', 'spent', '', '', 'SET LOGGED'),
('column', 'step', 'agent', 'text', 'SET NOT NULL'),
('column', 'step', 'attempt', 'integer', 'SET NOT NULL'),
('column', 'step', 'began_at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'step', 'begun_id', 'bigint', ''),
('column', 'step', 'error', 'text', ''),
('column', 'step', 'expires_at', 'timestamp with time zone', ''),
('column', 'step', 'extended_at', 'timestamp with time zone', ''),
('column', 'step', 'finished_at', 'timestamp with time zone', ''),
('column', 'step', 'key', 'text', 'SET NOT NULL'),
('column', 'step', 'lease', 'interval', 'SET NOT NULL'),
('column', 'step', 'lease_until', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'step', 'result', 'jsonb', ''),
('column', 'step', 'run', 'text', ''),
('column', 'step', 'state', 'text', 'SET NOT NULL'),
('column', 'step', 'token', 'bigint', 'SET NOT NULL'),
('column', 'step', 'ttl', 'interval', ''),
('constraint', 'step', 'step_pkey', '', 'PRIMARY KEY (key)'),
('constraint', 'step', 'step_state_check', '', 'CHECK ((state = ANY (ARRAY[''running''::text, ''done''::text, ''failed''::text, ''reset''::text])))'),
('index', 'step', 'step_expiry', '', 'CREATE INDEX step_expiry ON outbox_private.step USING btree (expires_at) WHERE (expires_at IS NOT NULL)'),
('replica identity', 'step', '', '', 'DEFAULT'),
('table', 'step', '', '', 'SET LOGGED'),
('column', 'suppression', 'action_id', 'bigint', ''),
('column', 'suppression', 'actor', 'text', 'SET NOT NULL'),
('column', 'suppression', 'address', 'text', 'SET NOT NULL'),
('column', 'suppression', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'suppression', 'destination', 'text', ''),
('column', 'suppression', 'id', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'suppression', 'is_new', 'boolean', 'SET NOT NULL; SET DEFAULT true'),
('column', 'suppression', 'mailbox', 'text', 'SET NOT NULL'),
('column', 'suppression', 'note', 'text', ''),
('column', 'suppression', 'reason', 'text', 'SET NOT NULL'),
('column', 'suppression', 'status', 'text', ''),
('constraint', 'suppression', 'suppression_mailbox_destination_reason_key', '', 'UNIQUE NULLS NOT DISTINCT (mailbox, destination, reason)'),
('constraint', 'suppression', 'suppression_pkey', '', 'PRIMARY KEY (id)'),
('constraint', 'suppression', 'suppression_reason_check', '', 'CHECK ((reason = ANY (ARRAY[''bounced''::text, ''complained''::text, ''added''::text])))'),
('index', 'suppression', 'suppression_action', '', 'CREATE INDEX suppression_action ON outbox_private.suppression USING btree (action_id) WHERE (action_id IS NOT NULL)'),
('index', 'suppression', 'suppression_new', '', 'CREATE INDEX suppression_new ON outbox_private.suppression USING btree (id) WHERE is_new'),
('replica identity', 'suppression', '', '', 'DEFAULT'),
('table', 'suppression', '', '', 'SET LOGGED'),
('column', 'tap', 'at', 'timestamp with time zone', 'SET NOT NULL'),
('column', 'tap', 'chat', 'text', 'SET NOT NULL'),
('column', 'tap', 'etag', 'text', 'SET NOT NULL'),
('column', 'tap', 'id', 'text', 'SET NOT NULL'),
('column', 'tap', 'message', 'text', 'SET NOT NULL'),
('column', 'tap', 'prompt', 'text', ''),
('column', 'tap', 'user_id', 'text', 'SET NOT NULL'),
('constraint', 'tap', 'tap_pkey', '', 'PRIMARY KEY (chat, id)'),
('replica identity', 'tap', '', '', 'DEFAULT'),
('table', 'tap', '', '', 'SET LOGGED'),
('column', 'token', 'created_at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'token', 'hash', 'bytea', 'SET NOT NULL'),
('column', 'token', 'name', 'text', 'SET NOT NULL'),
('column', 'token', 'role', 'text', 'SET NOT NULL'),
('constraint', 'token', 'token_name_key', '', 'UNIQUE (name)'),
('constraint', 'token', 'token_pkey', '', 'PRIMARY KEY (hash)'),
('constraint', 'token', 'token_role_check', '', 'CHECK ((role = ANY (ARRAY[''agent''::text, ''reviewer''::text])))'),
('replica identity', 'token', '', '', 'DEFAULT'),
('table', 'token', '', '', 'SET LOGGED'),
('column', 'tool', 'annotations', 'jsonb', ''),
('column', 'tool', 'definition', 'json', 'SET NOT NULL'),
('column', 'tool', 'description', 'text', ''),
('column', 'tool', 'destination', 'text', 'SET NOT NULL'),
('column', 'tool', 'input_schema', 'jsonb', ''),
('column', 'tool', 'name', 'text', 'SET NOT NULL'),
('column', 'tool', 'place', 'integer', 'SET NOT NULL'),
('column', 'tool', 'title', 'text', ''),
('constraint', 'tool', 'tool_pkey', '', 'PRIMARY KEY (destination, name)'),
('replica identity', 'tool', '', '', 'DEFAULT'),
('table', 'tool', '', '', 'SET LOGGED'),
('column', 'unannounced', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'unannounced', 'longest_gap', 'interval', ''),
('column', 'unannounced', 'since', 'timestamp with time zone', 'SET NOT NULL'),
('constraint', 'unannounced', 'unannounced_pkey', '', 'PRIMARY KEY (action_id)'),
('index', 'unannounced', 'unannounced_age', '', 'CREATE INDEX unannounced_age ON outbox_private.unannounced USING btree (since)'),
('index', 'unannounced', 'unannounced_urgency', '', 'CREATE INDEX unannounced_urgency ON outbox_private.unannounced USING btree (longest_gap, action_id)'),
('replica identity', 'unannounced', '', '', 'DEFAULT'),
('table', 'unannounced', '', '', 'SET LOGGED'),
('column', 'unmatched_report', 'at', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT clock_timestamp()'),
('column', 'unmatched_report', 'destinations', 'text[]', 'SET NOT NULL'),
('column', 'unmatched_report', 'id', 'bigint', 'SET NOT NULL; ADD GENERATED ALWAYS AS IDENTITY'),
('column', 'unmatched_report', 'next_try', 'timestamp with time zone', 'SET NOT NULL; SET DEFAULT ''-infinity''::timestamp with time zone'),
('column', 'unmatched_report', 'report', 'jsonb', 'SET NOT NULL'),
('constraint', 'unmatched_report', 'unmatched_report_pkey', '', 'PRIMARY KEY (id)'),
('index', 'unmatched_report', 'unmatched_report_due', '', 'CREATE INDEX unmatched_report_due ON outbox_private.unmatched_report USING btree (next_try)'),
('replica identity', 'unmatched_report', '', '', 'DEFAULT'),
('table', 'unmatched_report', '', '', 'SET LOGGED'),
('column', 'unmoved', 'action_id', 'bigint', 'SET NOT NULL'),
('column', 'unmoved', 'step_id', 'bigint', 'SET NOT NULL'),
('constraint', 'unmoved', 'unmoved_pkey', '', 'PRIMARY KEY (action_id, step_id)'),
('replica identity', 'unmoved', '', '', 'DEFAULT'),
('table', 'unmoved', '', '', 'SET LOGGED'),
('column', 'wakeup', 'parent_id', 'bigint', 'SET NOT NULL'),
('replica identity', 'wakeup', '', '', 'FULL'),
('table', 'wakeup', '', '', 'SET LOGGED'),
('column', 'watched_card', 'chat', 'text', 'SET NOT NULL'),
('column', 'watched_card', 'message', 'text', 'SET NOT NULL'),
('replica identity', 'watched_card', '', '', 'FULL'),
('table', 'watched_card', '', '', 'SET LOGGED'),
('column', 'wrong_lookup', 'destination', 'text', 'SET NOT NULL'),
('column', 'wrong_lookup', 'id', 'uuid', 'SET NOT NULL; SET DEFAULT gen_random_uuid()'),
('column', 'wrong_lookup', 'key', 'text', 'SET NOT NULL'),
('column', 'wrong_lookup', 'settings_hash', 'text', 'SET NOT NULL'),
('constraint', 'wrong_lookup', 'wrong_lookup_pkey', '', 'PRIMARY KEY (destination)'),
('replica identity', 'wrong_lookup', '', '', 'DEFAULT'),
('table', 'wrong_lookup', '', '', 'SET LOGGED')
$_$;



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



CREATE FUNCTION outbox_private.moment_in_zone(clock timestamp without time zone, zone text) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $_$
BEGIN
  RETURN CASE WHEN zone ~ '^(?:UTC|GMT|[A-Za-z]+(?:/[A-Za-z_-]+)+|Etc/GMT[+-][0-9]{1,2})$' THEN clock AT TIME ZONE zone END;
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN NULL;
END $_$;



CREATE FUNCTION outbox_private.money_flag(code text, money jsonb, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_set(outbox_private.flag(code, message), '{0,covers}', money)
$$;



CREATE FUNCTION outbox_private.money_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  money jsonb := outbox_private.money_in(spec, r.payload);
  flags jsonb := '[]';
BEGIN
  IF a.unfilled IS NOT NULL THEN
    RETURN flags;
  ELSIF money IS NULL THEN  -- it was queued before the guard was configured
    RETURN outbox_private.flag('no_amount', 'It has no valid amount and currency. Edit it, or approve it as it is.');
  END IF;
  IF NOT (d.guards -> 'approve_above') ? (money ->> 'currency') OR NOT (d.guards -> 'daily_cap') ? (money ->> 'currency') THEN
    flags := outbox_private.unlisted_currency_flag(d, money);
  END IF;
  IF outbox_private.has_other_amounts(spec, r.payload) THEN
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



CREATE FUNCTION outbox_private.money_of(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.money_in(d.guards -> 'amount', (outbox_private.latest_revision(a)).payload) $$;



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



CREATE FUNCTION outbox_private.most_unread() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 20000 $$;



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
    SELECT id FROM unnest(ids) id
    WHERE NOT EXISTS (SELECT FROM outbox_private.unmoved u WHERE u.action_id = id AND u.step_id < s.id)
      AND outbox_private.lock_row(id, waiting => false));
  a outbox_private.full_action;
  moved outbox_private.queue[];
BEGIN
  FOR a IN
    SELECT x.* FROM unnest(free) id, outbox_private.read_action(id) x WHERE x.finished_at IS NULL OR x.state = 'cancelled'
  LOOP
    a.release_at := outbox_private.moved_release(a, outbox_private.destination_of(a), s);
    IF a.withheld_until IS NOT NULL THEN
      a.withheld_until := a.withheld_until + outbox_private.shift_of(a.withheld_until - outbox_private.withholding_time(), s);
    END IF;
    moved := array_append(moved, outbox_private.queue_row(a));
  END LOOP;
  PERFORM outbox_private.apply_transition('reschedule', moved);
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
    -- By id across both tables, so that one which is cancelled or comes back meanwhile is still met once.
    ids := ARRAY(
      SELECT id FROM (
        (SELECT id FROM outbox_private.queue WHERE id > coalesce(s.moved_to::bigint, 0) ORDER BY id LIMIT batch)
        UNION ALL
        (SELECT id FROM outbox_private.archive WHERE state = 'cancelled' AND id > coalesce(s.moved_to::bigint, 0)
         ORDER BY id LIMIT batch)) waiting
      WHERE id <= s.last_action ORDER BY id LIMIT batch);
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
  PERFORM outbox_private.commit_lazily();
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
        SELECT u.action_id FROM outbox_private.unmoved u
        WHERE u.step_id = s.id AND outbox_private.lock_row(u.action_id, waiting => false) LIMIT batch), s);
    END LOOP;
  END IF;
  RETURN outbox_private.left_to_move();
END $$;



CREATE FUNCTION outbox_private.moved_release(a outbox_private.full_action, d outbox_private.destination, s outbox_private.clock_step) RETURNS timestamp with time zone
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
  ELSIF d.guards ? 'review_hours' AND a.attempts = 0 AND NOT a.is_notification AND moved > moment THEN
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



CREATE FUNCTION outbox_private.names_without_token(names jsonb) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT coalesce(jsonb_agg(DISTINCT wanted), '[]') FROM jsonb_array_elements_text(names) wanted
  WHERE NOT EXISTS (SELECT FROM outbox_private.token t WHERE t.name = wanted AND t.role = 'reviewer')
$$;



CREATE FUNCTION outbox_private.needs_person(state text, flags jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT outbox_private.queued_for_person(state, flags) AND (state <> 'sent' OR outbox_private.is_unfinished(state, flags))
$$;



CREATE FUNCTION outbox_private.new_action() RETURNS outbox_private.full_action
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT jsonb_populate_record(NULL::outbox_private.full_action, '{"state": "held", "flags": [], "revision": 1,
    "generation": 1, "attempts": 0, "stops": 0, "edited": false, "reviewed": false, "is_notification": false,
    "has_parents": false}')
$$;



CREATE FUNCTION outbox_private.new_secret(prefix text) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT prefix || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '')
$$;



CREATE FUNCTION outbox_private.next_offset_change(since numeric, until numeric, zone text) RETURNS numeric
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



CREATE FUNCTION outbox_private.next_to_arm(heads jsonb, batch integer) RETURNS outbox_private.queue[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  share CONSTANT integer := greatest(batch / greatest((SELECT count(*) FROM jsonb_object_keys(heads)), 1), 1);
BEGIN
  RETURN ARRAY(
    SELECT x.q FROM jsonb_each_text(heads) h (agent, id), LATERAL (
      SELECT q, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS turn FROM (
        SELECT q FROM outbox_private.queue q
        WHERE q.waits_for = 'arming' AND (q.agent, q.id) >= (h.agent, h.id::bigint) AND q.agent <= h.agent
          AND (q.unfilled IS NULL OR q.withheld_until IS NULL OR q.withheld_until <= statement_timestamp())
        ORDER BY q.agent, q.id LIMIT share FOR UPDATE SKIP LOCKED) locked) x
    ORDER BY x.turn LIMIT batch);
END $$;



CREATE FUNCTION outbox_private.next_trial(down_until timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT down_until + outbox_private.clock_lead()
$$;



CREATE FUNCTION outbox_private.next_unannounced() RETURNS SETOF bigint
    LANGUAGE sql STABLE
    AS $$
  (SELECT action_id FROM outbox_private.unannounced ORDER BY longest_gap, action_id LIMIT 1001)
  UNION (SELECT action_id FROM outbox_private.unannounced ORDER BY since LIMIT 250)
$$;



CREATE FUNCTION outbox_private.next_wait(q outbox_private.queue, by_dispatcher boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN NOT outbox_private.is_waiting(q.state) THEN NULL
              WHEN NOT by_dispatcher THEN 'arming'
              WHEN q.waits_for IN ('arming', 'parent') THEN q.waits_for
              WHEN q.state = 'needs_approval' THEN NULL
              WHEN q.waits_for = 'notice' THEN 'notice'
              WHEN q.armed_at IS NULL OR q.unfilled IS NOT NULL THEN 'arming'
              WHEN q.release_at > outbox_private.release_horizon() THEN 'release'
              ELSE 'sender' END
$$;



CREATE FUNCTION outbox_private.normal_key(key text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN octet_length(key) > 4096 THEN key
              ELSE normalize(btrim(key, E' \t\n\r\f\u000b\u00a0\u2002\u2003\u2009\u202f\u3000\ufeff'), NFC) END
$$;



CREATE FUNCTION outbox_private.note_adopted_head(own_epoch bigint, head text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF outbox_private.lock_for_job(own_epoch) THEN
    PERFORM outbox_private.commit_durably(), outbox_private.log_event(NULL, 'head_adopted', jsonb_build_object('head', head));
  END IF;
END $$;



CREATE FUNCTION outbox_private.note_alerts(raised bigint[], settled bigint[], bounced bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM outbox_private.pending_alert n WHERE n.action_id = ANY (settled) AND NOT outbox_private.has_bounced(n.action_id)
    AND NOT (SELECT outbox_private.needs_person(q.state, q.flags) FROM outbox_private.queue_or_archive q
             WHERE q.id = n.action_id);
  INSERT INTO outbox_private.pending_alert (action_id)
  SELECT q.id FROM outbox_private.queue q
  WHERE q.id = ANY (raised) AND NOT q.is_notification AND outbox_private.queued_for_person(q.state, q.flags)
  UNION
  SELECT id FROM unnest(bounced) id WHERE NOT (outbox_private.read_action(id)).is_notification
  ON CONFLICT (action_id) DO UPDATE SET number = excluded.number;
END $$;



CREATE FUNCTION outbox_private.note_delivered_digest(own_epoch bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  digest outbox_private.full_action := (SELECT outbox_private.read_action(p.digest_id) FROM outbox_private.progress p
                                        WHERE NOT p.digest_noted);
  told bigint[];
BEGIN
  IF (digest.state = 'sent' AND outbox_private.has_ended(digest)) IS NOT TRUE OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  SELECT array_agg(m.action_id) FILTER (WHERE outbox_private.note_notice(m.action_id, m.revision, m.generation, 'digest'))
  INTO told FROM outbox_private.mention m WHERE m.notification_id = digest.id AND NOT digest.edited;
  DELETE FROM outbox_private.unannounced WHERE action_id = ANY (told);
  UPDATE outbox_private.progress SET digest_noted = true;
END $$;



CREATE FUNCTION outbox_private.note_editor(a outbox_private.full_action) RETURNS void
    LANGUAGE sql
    AS $$
  DELETE FROM outbox_private.editor WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM outbox_private.editor WHERE NOT outbox_private.is_editing(at) FOR UPDATE SKIP LOCKED));
  INSERT INTO outbox_private.editor VALUES (a.id, outbox_private.actor(), a.revision, clock_timestamp())
  ON CONFLICT (action_id, actor) DO UPDATE SET revision = excluded.revision, at = excluded.at;
$$;



CREATE FUNCTION outbox_private.note_erasures(erased bigint[], ended bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.pending_erasure
  SELECT id FROM outbox_private.notifications_about(erased) id WHERE (outbox_private.read_action(id)).erased_at IS NULL
  ON CONFLICT DO NOTHING;
  IF EXISTS (SELECT FROM outbox_private.pending_erasure) THEN
    UPDATE outbox_private.pending_erasure SET may_have_ended = true WHERE action_id = ANY (ended);
  END IF;
END $$;



CREATE FUNCTION outbox_private.note_lost_heads(own_epoch bigint, lost jsonb, accepted jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  added text[] := ARRAY(SELECT jsonb_array_elements_text(lost) EXCEPT SELECT head FROM outbox_private.lost_head);
  removed text[] := ARRAY(SELECT head FROM outbox_private.lost_head WHERE accepted ? head);
BEGIN
  IF added || removed = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  PERFORM outbox_private.commit_durably();
  INSERT INTO outbox_private.lost_head SELECT unnest(added);
  DELETE FROM outbox_private.lost_head WHERE head = ANY (removed);
  PERFORM outbox_private.log_event(NULL, 'head_lost', jsonb_build_object('head', h)) FROM unnest(added) h;
  PERFORM outbox_private.log_event(NULL, 'head_accepted', jsonb_build_object('head', h)) FROM unnest(removed) h;
END $$;



CREATE FUNCTION outbox_private.note_notice(wanted bigint, told_revision integer, told_generation integer, via text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(wanted);
BEGIN
  IF (a.revision, a.generation, a.unfilled) IS DISTINCT FROM (told_revision, told_generation, NULL::jsonb) THEN
    RETURN false;
  ELSIF outbox_private.is_waiting(a.state) AND outbox_private.notice_of(a, via) IS NULL THEN
    PERFORM outbox_private.log_event(a, 'notified',
                                     jsonb_build_object('via', via, 'revision', a.revision, 'generation', a.generation));
    INSERT INTO outbox_private.new_notice SELECT a.id WHERE (outbox_private.destination_of(a)).guards ? 'window_starts';
  END IF;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.note_problems(own_epoch bigint, notify jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  present text[] := ARRAY(SELECT name FROM outbox_private.problems(notify));
  known text[] := ARRAY(SELECT trouble FROM outbox_private.pending_alert WHERE trouble >= '');
  settled boolean := (SELECT outbox_private.elapsed(active_since) > interval '5 minutes' FROM outbox_private.control);
BEGIN
  IF (present <@ known AND (known <@ present OR NOT settled)) OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  DELETE FROM outbox_private.pending_alert WHERE settled AND trouble = ANY (known) AND trouble <> ALL (present);
  INSERT INTO outbox_private.pending_alert (trouble) SELECT unnest(present) ON CONFLICT DO NOTHING;
END $$;



CREATE FUNCTION outbox_private.notice_doubled_rows() RETURNS void
    LANGUAGE sql
    AS $$ SELECT outbox_private.notice_restore('a dump was loaded over its rows') $$;



CREATE FUNCTION outbox_private.notice_new_outbox() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM FROM outbox_private.control WHERE epoch = 0 FOR NO KEY UPDATE;
  IF FOUND THEN
    PERFORM outbox_private.commit_durably();
    PERFORM outbox_private.notice_restore('a new outbox has replaced the one that was here, and knows no spent key');
  END IF;
END $$;



CREATE FUNCTION outbox_private.notice_of(a outbox_private.full_action, via text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT jsonb_build_object('at', outbox_private.utc(e.at), 'via', e.detail -> 'via')
          FROM outbox_private.event e
          WHERE e.action_id = a.id AND e.type = 'notified' AND e.detail ->> 'via' = coalesce(via, e.detail ->> 'via')
            AND (e.detail -> 'revision')::integer >= a.agent_revision AND (e.detail -> 'generation')::integer = a.generation
          ORDER BY e.id LIMIT 1);
END $$;



CREATE FUNCTION outbox_private.notice_problem(with_detail boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT nullif(concat_ws(' ',
    (SELECT concat(format('The latest digest to %s has not been delivered.', a.destination),
                   CASE WHEN with_detail THEN ' ' || coalesce(a.error, (outbox_private.destination_of(a)).down_error) END)
     FROM outbox_private.failing_digest() a WHERE outbox_private.settings() ? 'links'),
    outbox_private.chat_problems(with_detail)), '')
$$;



CREATE FUNCTION outbox_private.notice_removed_rows() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.notice_restore(format('rows were removed from its table %s', TG_TABLE_NAME));
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.notice_restore(sign text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  advice CONSTANT text := format(
    'The database may have gone back in time (%s), and forgotten sends and cancellations. Check each action '
    'flagged "restored" against its receiver, and whether agents will queue forgotten work again; then resume.', sign);
BEGIN
  UPDATE outbox_private.control SET quarantined_to = 0, quarantine_id = DEFAULT WHERE quarantined_to IS NULL;
  IF FOUND THEN
    INSERT INTO outbox_private.pause (actor, reason, automatic) VALUES (session_user, advice, true)
    ON CONFLICT (destination, agent)
    DO UPDATE SET id = excluded.id, reason = excluded.reason, at = excluded.at, automatic = true;
    INSERT INTO outbox_private.event (type, actor, detail)
    VALUES ('paused', session_user, jsonb_build_object('reason', advice));
  END IF;
END $$;



CREATE FUNCTION outbox_private.notice_warning(d outbox_private.destination, a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN outbox_private.awaits_notice(d, a) THEN 'Its review window begins once a person has been told of it.' END
$$;



CREATE FUNCTION outbox_private.notifications_about(ids bigint[]) RETURNS SETOF bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT DISTINCT m.notification_id FROM outbox_private.mention m WHERE m.action_id = ANY (ids)
$$;



CREATE FUNCTION outbox_private.notify_dispatcher() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF current_setting('max_prepared_transactions') = '0' AND outbox_private.dispatcher_is_idle() THEN
    PERFORM pg_notify('outbox', '');
  END IF;
END $$;



CREATE FUNCTION outbox_private.offered_verbs(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT to_jsonb(ARRAY(
    SELECT verb FROM unnest(outbox_private.link_verbs()) verb
    WHERE outbox_private.is_waiting(a.state) AND a.doubt_since IS NULL AND outbox_private.allowed_verbs(a) ? verb
      AND (verb <> 'approve'
           OR a.unfilled IS NULL AND outbox_private.approvals_needed(outbox_private.destination_of(a), a) = 1)))
$$;



CREATE FUNCTION outbox_private.on_time(expected int8range) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN COALESCE((expected @> outbox_private.epoch_us(statement_timestamp())), true);



CREATE FUNCTION outbox_private.only_if_flag(a outbox_private.full_action, message text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_set(outbox_private.flag('only_if', message), '{0,covers}', jsonb_build_object('revision', a.revision))
$$;



CREATE FUNCTION outbox_private.only_stops(verb text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT verb IN ('cancel', 'hold') $$;



CREATE FUNCTION outbox_private.open_link(digest bigint, secret text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(digest);
  placeholder text := outbox_private.link_placeholder(a.key);
BEGIN
  PERFORM outbox_private.require_dispatcher();
  IF NOT outbox_private.is_digest(a.is_notification, a.agent) OR a.edited
     OR strpos((outbox_private.latest_revision(a)).payload::text, placeholder) = 0 THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_lazily();
  DELETE FROM outbox_private.link WHERE expires_at < outbox_private.steady_now();
  INSERT INTO outbox_private.link
  VALUES (outbox_private.secret_hash(secret), digest, outbox_private.steady_now() + interval '7 days')
  ON CONFLICT (hash) DO UPDATE SET expires_at = excluded.expires_at;
  RETURN placeholder;
END $$;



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



CREATE FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) RETURNS TABLE(id bigint, revision integer, generation integer, attempts integer, key text, agent text, history jsonb, destination text, ticket text, presumed boolean)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT a.id, a.revision, a.generation, t.number - 1, a.key, a.agent, outbox_private.history(a, t.number - 1),
         a.destination, t.ticket, t.presumed
  FROM (SELECT t.* FROM outbox_private.queue q JOIN outbox_private.attempt t ON t.action_id = q.id AND t.number = q.attempts
        WHERE q.state = 'sending' AND t.epoch < own_epoch
        UNION ALL
        SELECT * FROM outbox_private.attempt WHERE presumed AND ticket = ANY (tickets)) t,
       outbox_private.read_action(t.action_id) a
$$;



CREATE FUNCTION outbox_private.other_editors(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT coalesce(jsonb_agg(jsonb_build_object('by', e.actor, 'at', outbox_private.utc(e.at)) ORDER BY e.actor), '[]')
  FROM outbox_private.editor e
  WHERE e.action_id = a.id AND e.revision = a.revision AND e.actor <> outbox_private.actor()
    AND outbox_private.is_editing(e.at)
$$;



CREATE FUNCTION outbox_private.outages() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT coalesce(jsonb_object_agg(d.name, jsonb_build_object(
           'problem', d.down_error, 'as_asked', d.down_as_asked,
           'rest_ms', outbox_private.whole_ms(d.down_until - outbox_private.steady_now()))), '{}')
  FROM outbox_private.destination d WHERE d.down_since IS NOT NULL
$$;



CREATE FUNCTION outbox_private.outcome_of(state text, flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN state IN ('failed', 'cancelled', 'expired') THEN state
              WHEN state = 'sent' AND NOT outbox_private.is_unfinished(state, flags) THEN 'done' ELSE 'open' END
$$;



CREATE FUNCTION outbox_private.outdated_children(parent bigint) RETURNS TABLE(place tid, child_id bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT w.ctid, w.child_id FROM outbox_private.dependency w
  WHERE w.parent_id = parent AND w.seen_as = ANY (array_remove('{open, failed, cancelled, expired}', (
    SELECT outbox_private.outcome_of(p.state, p.flags) FROM outbox_private.queue_or_archive p WHERE p.id = parent)))
  OFFSET 0
$$;



CREATE FUNCTION outbox_private.outline(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'key', a.key, 'destination', a.destination, 'state', a.state, 'agent', a.agent, 'run', a.run,
      'reason', a.reason, 'revision', a.revision, 'flags', a.flags, 'attempts', a.attempts,
      'settled_by', a.settled_by, 'error', a.error, 'edited', a.edited, 'is_notification', a.is_notification,
      'after_keys', outbox_private.shown_after_keys(a.after_keys, a.agent),
      'etag', outbox_private.etag(a), 'correction_refused', outbox_private.has_correction(a),
      'attention', outbox_private.needs_person(a.state, a.flags), 'erased', a.erased_at IS NOT NULL,
      'created_at', outbox_private.utc(a.created_at), 'release_at', outbox_private.utc(a.release_at),
      'not_before', outbox_private.utc(a.not_before), 'expires_at', outbox_private.utc(a.expires_at),
      'sent_at', outbox_private.utc(CASE a.state WHEN 'sent' THEN a.finished_at END),
      'doubt_since', outbox_private.utc(a.doubt_since), 'finished_at', outbox_private.utc(a.finished_at),
      'reported', (SELECT min(CASE b.kind WHEN 'complaint' THEN 'complained' ELSE 'bounced' END)
                   FROM outbox_private.bounce b WHERE b.action_id = a.id AND a.attempts > 0),
      'allowed_verbs', outbox_private.allowed_verbs(a),
      'blocked_by', outbox_private.blocked_by(a), 'warnings', outbox_private.warnings(a),
      'stranded', outbox_private.is_waiting(a.state)
                  AND EXISTS (SELECT FROM outbox_private.destination d
                              WHERE d.removed AND d.name = a.destination COLLATE "default"),
      'paused', outbox_private.is_waiting(a.state) AND NOT outbox_private.is_digest(a.is_notification, a.agent)
                AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
    || outbox_private.summary_parts(a) || outbox_private.review_state(a));
END $$;



CREATE FUNCTION outbox_private.outside_recipients(d outbox_private.destination, addresses jsonb) RETURNS TABLE(field text, address text)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT * FROM outbox_private.people_reached(d, addresses) m
  WHERE d.guards -> 'recipients' ? 'approve_unless' AND NOT outbox_private.is_trusted(m.address, d.guards -> 'recipients')
$$;



CREATE FUNCTION outbox_private.overlapping_batches(d outbox_private.destination, this_id bigint, prints uuid[], moment timestamp with time zone) RETURNS TABLE(action_id bigint, compared_at timestamp with time zone, has_twin boolean)
    LANGUAGE sql STABLE
    AS $$
  SELECT r.action_id, r.compared_at, r.has_twin FROM outbox_private.revision r
  WHERE r.batch_fingerprints && prints AND r.action_id <> this_id
    AND outbox_private.steady(r.compared_at)
        >= outbox_private.steady(moment) - outbox_private.lookalike_window(d)
$$;



CREATE FUNCTION outbox_private.overtaken_batch_flags(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.batch_flag(d, t.id)
  FROM outbox_private.revision own, outbox_private.overlapping_batches(d, a.id, own.batch_fingerprints, own.compared_at) o,
       outbox_private.read_action(o.action_id) t
  WHERE own.action_id = a.id AND own.revision = a.revision AND own.batch_fingerprints IS NOT NULL
    AND t.state NOT IN ('failed', 'cancelled', 'expired') AND NOT t.flags @> '[{"code": "lookalike"}]'
  LIMIT 1
$$;



CREATE FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT d.guards ? 'lookalike' OR a.flags @> '[{"code": "lookalike"}]' THEN
    RETURN '[]';
  END IF;
  RETURN coalesce((
    SELECT outbox_private.lookalike_flag(d, t.key, own.by_subject)
    FROM outbox_private.prints_of(a) own
    JOIN outbox_private.likeness r ON r.print = own.print AND r.action_id <> a.id
    CROSS JOIN LATERAL outbox_private.read_action(r.action_id) t
    WHERE outbox_private.steady(r.compared_at) >= outbox_private.steady(own.compared_at) - outbox_private.lookalike_window(d)
      AND t.state NOT IN ('failed', 'cancelled', 'expired') AND NOT t.flags @> '[{"code": "lookalike"}]'
    LIMIT 1), outbox_private.reworded_copy_flags(d, a), outbox_private.overtaken_batch_flags(d, a), '[]');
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



CREATE FUNCTION outbox_private.own_triggers() RETURNS SETOF text
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    AS $$
  SELECT format('%I on %s', t.tgname, t.tgrelid::regclass) FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
  WHERE p.pronamespace = 'outbox_private'::regnamespace AND t.tgenabled IN ('O', 'A')
$$;



CREATE FUNCTION outbox_private.owned_objects() RETURNS TABLE(kind text, name text, id oid, owner oid, acl aclitem[], column_acl aclitem[])
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    AS $$
  SELECT 'SCHEMA', nspname::text, oid, nspowner, coalesce(nspacl, acldefault('n', nspowner)), NULL::aclitem[]
  FROM pg_namespace WHERE nspname IN ('outbox', 'outbox_private')
  UNION ALL
  SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, oid::regclass::text, oid, relowner,
         CASE WHEN relkind <> 'c' THEN coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)) END,
         (SELECT array_agg(item) FROM pg_attribute a, unnest(a.attacl) item WHERE a.attrelid = c.oid AND NOT a.attisdropped)
  FROM pg_class c
  WHERE relnamespace IN (to_regnamespace('outbox'), 'outbox_private'::regnamespace) AND relkind IN ('r', 'v', 'S', 'c')
  UNION ALL
  -- The space keeps a search for calls from taking this name for one.
  SELECT 'FUNCTION', format('%s.%I (%s)', pronamespace::regnamespace, proname, oidvectortypes(proargtypes)), oid, proowner,
         coalesce(proacl, acldefault('f', proowner)), NULL
  FROM pg_proc WHERE pronamespace IN (to_regnamespace('outbox'), 'outbox_private'::regnamespace) AND prokind = 'f'
$$;



CREATE FUNCTION outbox_private.packed_base64(content text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT replace(replace(replace(replace(content, E'\n', ''), E'\r', ''), E'\t', ''), ' ', '')
$$;



CREATE FUNCTION outbox_private.parent_in_words(parent_key text, parent_destination text, child_destination text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN EXISTS (SELECT FROM outbox_private.destination p, outbox_private.destination c
                           WHERE p.name = parent_destination COLLATE "default" AND c.name = child_destination COLLATE "default"
                             AND p.guards ? 'reviewers' AND (p.guards -> 'reviewers' @> (c.guards -> 'reviewers')) IS NOT TRUE)
              THEN 'an action of ' || parent_destination ELSE parent_key END
$$;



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
  is_url boolean := false;    -- it follows "mailto:", which may lead several addresses
  name text;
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
        name := btrim(CASE place WHEN 'after' THEN phrase ELSE remark END);
        IF strpos(name, '=?') > 0 THEN
          name := outbox_private.decoded_name(field, name);
        END IF;
        IF is_url THEN
          written := outbox_private.percent_decoded(field, written);
        END IF;
        mailboxes := array_append(mailboxes, jsonb_build_object(
          'name', name, 'address', outbox_private.envelope_address(field, btrim(written))));
        EXIT WHEN cardinality(mailboxes) > 1000;  -- the caller refuses it
      END IF;
      is_url := is_url AND place = 'before';
      place := 'before'; written := ''; phrase := ''; remark := '';
    ELSIF token = ':' AND NOT in_quotes AND place <> 'after' AND lower(btrim(written) COLLATE "C") = 'mailto' THEN
      is_url := true; written := '';
      phrase := CASE place WHEN 'inside' THEN phrase ELSE '' END;
    ELSIF token = ':' AND NOT in_quotes AND place = 'before' AND strpos(written, '@') = 0 THEN
      written := ''; phrase := ''; remark := '';  -- that was a group's name
    ELSIF token = '<' AND NOT in_quotes AND place = 'before' THEN
      place := 'inside'; written := ''; is_url := false;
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
  moment CONSTANT timestamptz := outbox_private.checked_now();
  known record;
  asked record;
  q outbox_private.queue;
  passing outbox_private.queue[];
  granted outbox_private.gate_request[];
  passed bigint[];
  has_checked boolean := false;
BEGIN
  -- `plain` has the rules' version of each destination that has no guard at the gate.
  SELECT array_agg(d.name) AS names, EXISTS (SELECT FROM outbox_private.pause) AS any_pause,
         (SELECT c.quarantine_id FROM outbox_private.control c) AS quarantine_id,
         ARRAY(SELECT u.action_id FROM outbox_private.unmoved u) AS unmoved,
         jsonb_object_agg(d.name, d.rules_version) FILTER (WHERE NOT outbox_private.may_suppress(d) AND NOT d.guards ?| ARRAY(
           SELECT g.setting FROM outbox_private.guard g WHERE g.phases ?| '{gate, count}')) AS plain
  INTO known FROM outbox_private.destination d WHERE NOT d.removed;

  FOR asked IN
    SELECT r AS request, locked.q, (SELECT true FROM outbox_private.archive a WHERE a.id = r.id) AS has_ended
    FROM jsonb_populate_recordset(NULL::outbox_private.gate_request, requests) r,
    LATERAL (SELECT x AS q FROM outbox_private.queue x WHERE x.id = r.id FOR UPDATE SKIP LOCKED) locked
  LOOP
    q := asked.q;
    CONTINUE WHEN (
      (q.key, q.revision, q.generation, q.attempts)
        = ((asked.request).key, (asked.request).revision, (asked.request).generation, (asked.request).attempts)
      AND q.waits_for IN ('sender', 'release') AND q.release_at <= moment
      AND (q.expires_at IS NULL OR q.expires_at > moment) AND (q.withheld_until IS NULL OR q.withheld_until <= moment)
      AND q.destination = ANY (known.names) AND q.id <> ALL (known.unmoved)) IS NOT TRUE;
    IF known.any_pause AND NOT outbox_private.is_digest(q.is_notification, q.agent) THEN
      CONTINUE WHEN EXISTS (SELECT FROM outbox_private.pauses_on(q.destination, q.agent));
    END IF;
    IF asked.has_ended THEN
      PERFORM outbox_private.notice_doubled_rows();
      EXIT;
    ELSIF q.quarantine_id IS DISTINCT FROM known.quarantine_id THEN
      PERFORM outbox_private.quarantine_rows(ARRAY[q]);
      CONTINUE;
    END IF;
    IF q.attempts > 0 OR (q.judged_under = (known.plain -> q.destination)::integer) IS NOT TRUE THEN
      -- `pause` waits for the gate, so slow checks leave the rest of the batch to be asked for again.
      CONTINUE WHEN has_checked AND clock_timestamp() > moment + interval '1 second';
      has_checked := true;
      CONTINUE WHEN NOT outbox_private.passes_checks(outbox_private.read_action(q.id), (asked.request).call_hash, moment);
    END IF;
    q.state := 'sending';
    q.attempts := q.attempts + 1;
    passing := array_append(passing, q);
    granted := array_append(granted, asked.request);
  END LOOP;

  PERFORM outbox_private.apply_transition('pass', passing);
  WITH written AS (
    INSERT INTO outbox_private.attempt (action_id, number, revision, epoch, ticket, provider_key, reference, call_hash,
                                        passed_at, settling_ms, receiver_hash, lookup_hash, repeat_until)
    SELECT id, attempts + 1, revision, own_epoch, ticket, provider_key, reference, call_hash, moment, settling_ms,
           receiver_hash, lookup_hash,
           least(moment, CASE WHEN attempts > 0
                              THEN outbox_private.first_use(id, provider_key, repeat_ms * interval '1 ms') END)
           + repeat_ms * interval '1 ms'
    FROM unnest(granted)
    RETURNING action_id)
  SELECT array_agg(action_id) INTO passed FROM written;
  RETURN passed;
END $$;



CREATE FUNCTION outbox_private.pass_lifetime() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '6 seconds' $$;



CREATE FUNCTION outbox_private.passes_checks(a outbox_private.full_action, call_hash text, moment timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.destination_of(a);
  flags jsonb;
BEGIN
  IF a.attempts > 0 AND outbox_private.weigh_reports(a.id) THEN
    RETURN false;
  ELSIF a.doubt_since IS NOT NULL AND NOT outbox_private.may_repeat(a, call_hash) THEN
    RETURN false;
  ELSIF a.doubt_since IS NULL AND outbox_private.reopen_denied_doubt(a) THEN
    RETURN false;
  ELSIF a.doubt_since IS NULL AND a.judged_under IS DISTINCT FROM d.rules_version THEN
    PERFORM outbox_private.send_to_arming(ARRAY[outbox_private.queue_row(a)]);
    RETURN false;
  END IF;
  moment := moment - outbox_private.clock_lead();
  flags := outbox_private.run_gate_guards(d, a, moment);
  IF flags = '[]' THEN
    PERFORM outbox_private.run_count_guards(d, a, moment);
  ELSIF flags IS NOT NULL THEN
    PERFORM outbox_private.ask_for_approval(a, flags);
  END IF;
  RETURN coalesce(flags = '[]', false);
END $$;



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
  SELECT coalesce(jsonb_agg(to_jsonb(p) - 'automatic' || jsonb_build_object(
           'at', outbox_private.utc(p.at), 'may_resume', outbox_private.may_resume(p.destination), 'reason',
           CASE WHEN p.automatic AND p.agent IS NULL AND c.quarantined_to IS NOT NULL
                THEN 'The dispatcher is still flagging actions: wait until this no longer says so. ' || p.reason
                ELSE p.reason END) ORDER BY p.at), '[]')
  FROM outbox_private.pause p, outbox_private.control c
  WHERE p.agent IS NULL OR p.agent = outbox_private.actor() OR outbox_private.has_role('reviewer')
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

ALTER TABLE ONLY outbox_private.pause REPLICA IDENTITY FULL;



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



CREATE FUNCTION outbox_private.payload_format(d outbox_private.destination) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(d.shape ->> 'format', CASE d.kind WHEN 'smtp' THEN 'mail' END) $$;



CREATE FUNCTION outbox_private.payload_limit() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT 25 * 1024 * 1024 $$;



CREATE FUNCTION outbox_private.people_reached(d outbox_private.destination, addresses jsonb) RETURNS TABLE(field text, address text)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT * FROM outbox_private.recipients_of(d, addresses)
  UNION ALL
  SELECT DISTINCT member, other ->> 'address'
  FROM (VALUES ('calendar', 'guests'), ('to_header', 'to_header'), ('cc_header', 'cc_header')) named (member, parsed),
       jsonb_array_elements(addresses -> parsed) other
  WHERE lower(other ->> 'address' COLLATE "C") NOT IN (
    SELECT lower(m.address COLLATE "C") FROM outbox_private.recipients_of(d, addresses) m
    UNION ALL SELECT lower(coalesce(addresses #>> '{from, 0, address}', d.shape ->> 'sender', '') COLLATE "C"))
$$;



CREATE FUNCTION outbox_private.percent_decoded(field text, escaped text) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN strpos(escaped, '%') = 0 THEN escaped
              ELSE outbox_private.line_from_bytes(field, outbox_private.unescaped_bytes(escaped, '%'), 'utf-8') END
$$;



CREATE FUNCTION outbox_private.percent_encoded(value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT string_agg(CASE WHEN c COLLATE "C" ~ '[A-Za-z0-9_~-]' THEN c
                         ELSE upper(regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g')) END,
                    '' ORDER BY n)
  FROM string_to_table(value, NULL) WITH ORDINALITY AS t (c, n)
$$;



CREATE FUNCTION outbox_private.person_in_words(property jsonb) RETURNS text
    LANGUAGE sql
    AS $_$
  SELECT concat(outbox_private.written_mailbox(mailboxes -> 0),
    CASE WHEN property ->> 'component' <> 'VEVENT' THEN ' (gets a reminder by mail)' END,
    CASE upper(property #>> '{parameters, ROLE}' COLLATE "C") WHEN 'OPT-PARTICIPANT' THEN ' (optional)' END,
    ' (' || substring(lower(property #>> '{parameters, PARTSTAT}' COLLATE "C") FROM '^(?:accepted|declined|tentative|delegated)$') || ')',
    (SELECT ' (also ' || string_agg(DISTINCT m ->> 'address', ', ') || ')' FROM jsonb_array_elements(mailboxes) m
     WHERE m -> 'address' <> mailboxes #> '{0, address}'))
  FROM outbox_private.calendar_mailboxes(property) mailboxes
$_$;



CREATE FUNCTION outbox_private.picture_type(content_base64 text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN starts_with(content_base64, 'iVBORw0KGg') THEN 'image/png'
              WHEN starts_with(content_base64, '/9j/') THEN 'image/jpeg'
              WHEN starts_with(content_base64, 'R0lGOD') THEN 'image/gif' END
$$;



CREATE FUNCTION outbox_private.place_of_zone(clock timestamp without time zone, zone text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT place FROM (VALUES ('WET', 'Europe/Lisbon', 0), ('CET', 'Europe/Brussels', 1), ('EET', 'Europe/Athens', 2))
                    z (name, place, hours)
  WHERE name = zone AND clock AT TIME ZONE place = (clock - hours * interval '1 hour') AT TIME ZONE 'UTC'
$$;



CREATE FUNCTION outbox_private.placeholder(name text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT '{{' || name || '}}' $$;



CREATE FUNCTION outbox_private.possible_addresses(value jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN outbox_private.parse_addresses('', value);
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN (SELECT jsonb_agg(jsonb_build_object('name', '', 'address', word)) FROM outbox_private.address_words(value) word);
END $$;



CREATE FUNCTION outbox_private.possible_twins(rows outbox_private.queue[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN ARRAY(SELECT q.id FROM unnest(rows) q, outbox_private.find_revision(q.id, q.revision) r
               LEFT JOIN outbox_private.same_content(q.id, r.fingerprint) twin ON true
               WHERE twin OR r.batch_fingerprints IS NOT NULL);
END $$;



CREATE FUNCTION outbox_private.postponed(a outbox_private.full_action, until timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT greatest(a.release_at, least(until, a.expires_at - interval '10 seconds')) $$;



CREATE TABLE outbox_private.card (
    chat text NOT NULL,
    message text NOT NULL,
    action_id bigint NOT NULL,
    shown text NOT NULL
);



CREATE FUNCTION outbox_private.present_content(c outbox_private.card) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.read_action(c.action_id);
  blank text := outbox_private.why_blank(c, a);
BEGIN
  IF blank IS NULL THEN
    RETURN outbox_private.card_content(a);
  END IF;
  RETURN jsonb_build_object('version', blank, 'blank', blank, 'key', CASE blank WHEN 'superseded' THEN a.key END);
END $$;



CREATE FUNCTION outbox_private.prints_of(a outbox_private.full_action) RETURNS TABLE(print uuid, by_subject boolean, compared_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
  SELECT p.print, p.by_subject, own.compared_at FROM outbox_private.revision own,
  LATERAL (VALUES (own.fingerprint, false), (own.subject_fingerprint, true)) p (print, by_subject)
  WHERE own.action_id = a.id AND own.revision = a.revision AND p.print IS NOT NULL
    AND (NOT p.by_subject OR outbox_private.content_stem(a.key) IS NOT NULL)
$$;



CREATE FUNCTION outbox_private.problems(notify jsonb) RETURNS TABLE(name text, kind text, line text)
    LANGUAGE sql STABLE
    AS $$
  SELECT concat_ws(' ', 'pause', extract(epoch FROM p.at), p.destination, p.agent), 'paused',
         format('Outbox paused %s. %s', outbox_private.safe_line(outbox_private.pause_scope(p.destination, p.agent)),
                p.reason)
  FROM outbox_private.pause p WHERE p.automatic
  UNION ALL
  SELECT 'removed ' || d.name, 'removed',
         format('Actions wait for %s, which is no longer configured. Put it back, or cancel them.', d.name)
  FROM outbox_private.destination d WHERE outbox_private.has_stranded_actions(d.name, d.removed)
  UNION ALL
  SELECT concat_ws(' ', 'lookup', w.id), 'lookup_wrong', line
  FROM outbox_private.wrong_lookup w,
       outbox_private.lookup_wrong(w.destination, with_key => NOT outbox_private.is_restricted(w.destination)) AS line
  WHERE line IS NOT NULL
  UNION ALL
  SELECT concat_ws(' ', 'mailbox', m.destination, extract(epoch FROM m.problem_since)), 'mailbox',
         outbox_private.mailbox_problem(m.destination, with_reason => NOT outbox_private.is_restricted(m.destination))
  FROM outbox_private.bounce_mailbox m
  WHERE outbox_private.elapsed(m.problem_since) >= least((notify ->> 'every_ms')::bigint, 600000) * interval '1 ms'
  UNION ALL
  SELECT 'down ' || d.name, 'down', concat_ws(' ',
           format('The destination %s has been down since %s.', d.name, outbox_private.utc(d.down_since)),
           outbox_private.rest_in_words(d),
           CASE WHEN NOT d.guards ? 'reviewers' THEN 'The reason: ' || outbox_private.safe_line(d.down_error) END)
  FROM outbox_private.destination d
  WHERE d.name <> notify ->> 'destination'
    AND outbox_private.elapsed(d.down_since) >= least((notify ->> 'every_ms')::bigint, 60000) * interval '1 ms'
$$;



CREATE FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT overlay(overlay(
           left(encode(sha256(convert_to(outbox_id::text || '/' || generation::text || '/' || key, 'UTF8')),
                       'hex'), 32)
           PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid::text
$$;



CREATE FUNCTION outbox_private.publish(destinations jsonb, settings jsonb DEFAULT '{}'::jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
  before outbox_private.destination[];
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably();
  PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  PERFORM outbox_private.check_guard(key, value)
  FROM jsonb_path_query(destinations, '$[*].guards ? (@.type() == "object")') guards, jsonb_each(guards);
  -- A time zone that this server doesn't know must fail here, not at an enqueue.
  PERFORM now() AT TIME ZONE (zone #>> '{}') FROM jsonb_path_query(destinations, '$[*].guards.review_hours.zone') zone;
  -- No action can exist before the first destination does.
  UPDATE outbox_private.control SET cluster_identity = outbox_private.cluster_identity() WHERE cluster_identity IS NULL;

  before := ARRAY(SELECT d FROM outbox_private.destination d);
  WITH changed AS (
    INSERT INTO outbox_private.destination AS d (name, kind, hold, approval_required, shape, guards, description)
    SELECT n.name, n.kind, n.hold_ms * interval '1 ms', n.approval_required, n.shape, coalesce(n.guards, '{}'), n.description
    FROM jsonb_to_recordset(destinations)
      AS n (name text, kind text, hold_ms bigint, approval_required boolean, shape jsonb, guards jsonb, description text)
    ON CONFLICT (name) DO UPDATE
      SET kind = excluded.kind, hold = excluded.hold, approval_required = excluded.approval_required,
          shape = excluded.shape, guards = excluded.guards, description = excluded.description, removed = false,
          rules_version = d.rules_version + (
            (d.hold, d.approval_required, d.shape, d.guards)
            <> (excluded.hold, excluded.approval_required, excluded.shape, excluded.guards))::integer
      WHERE (d.kind, d.hold, d.approval_required, d.shape, d.guards, d.description, d.removed) IS DISTINCT FROM
            (excluded.kind, excluded.hold, excluded.approval_required, excluded.shape, excluded.guards,
             excluded.description, false)
    RETURNING d.name, d.hold, d.approval_required)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'published', session_user,
         jsonb_build_object('destination', name, 'hold', hold, 'approval_required', approval_required)
  FROM changed;
  UPDATE outbox_private.control SET rules_checked_to = 0
  WHERE EXISTS (SELECT FROM outbox_private.destination d JOIN unnest(before) b USING (name)
                WHERE d.rules_version <> b.rules_version);
  PERFORM outbox_private.publish_retention(destinations);
  IF settings @> '{"held": true}' AND NOT outbox_private.settings() @> '{"held": true}' THEN
    PERFORM outbox_private.announce_waiting();
  END IF;
  UPDATE outbox_private.settings SET published = publish.settings WHERE published <> publish.settings;
  PERFORM outbox_private.find_stored_addresses(d) FROM outbox_private.destination d JOIN unnest(before) b USING (name)
  WHERE d.shape @> '{"format": "resend"}' AND NOT b.shape @> '{"format": "resend"}';
  PERFORM outbox_private.refingerprint(d) FROM outbox_private.destination d JOIN unnest(before) b USING (name)
  WHERE d.guards ? 'lookalike' AND (d.kind, d.shape, d.guards #> '{lookalike, fields}')
                                   IS DISTINCT FROM (b.kind, b.shape, b.guards #> '{lookalike, fields}');

  WITH gone AS (
    UPDATE outbox_private.destination d SET removed = true
    WHERE NOT d.removed AND NOT destinations @> jsonb_build_array(jsonb_build_object('name', d.name))
    RETURNING d.name)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'unpublished', session_user, jsonb_build_object('destination', name) FROM gone;
  PERFORM outbox_private.end_outage(d.name) FROM outbox_private.destination d WHERE d.removed;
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



CREATE FUNCTION outbox_private.publish_unless_active(destinations jsonb, settings jsonb DEFAULT '{}'::jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  active text;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  SELECT dispatcher INTO active FROM outbox_private.control FOR NO KEY UPDATE;
  IF outbox_private.dispatcher_alive() THEN
    RETURN active;
  END IF;
  UPDATE outbox_private.control SET epoch = epoch + 1, dispatcher = NULL WHERE dispatcher IS NOT NULL;
  PERFORM outbox_private.publish(destinations, settings);
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.quarantine() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 10000;
  done_to bigint;
  locked bigint[];
BEGIN
  PERFORM outbox_private.require_dispatcher();
  SELECT quarantined_to INTO done_to FROM outbox_private.control WHERE quarantined_to IS NOT NULL FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  PERFORM outbox_private.commit_durably();
  UPDATE outbox_private.attempt t SET outcome = 'unknown', presumed = true, finished_at = clock_timestamp()
  WHERE t.action_id > done_to AND t.action_id <= done_to + batch AND t.outcome IS NULL;

  -- A row that commits after this statement has begun isn't locked, so it must not be written. Arming or the gate finds it.
  SELECT array_agg(x.id) FILTER (WHERE outbox_private.lock_row(x.id, waiting => true)) INTO locked
  FROM outbox_private.queue_or_archive x
  WHERE x.id > done_to AND x.id <= done_to + batch AND (x.state <> 'sent' OR outbox_private.is_unfinished(x.state, x.flags));
  -- One that has ended may have been requeued and sent in the time that was lost. Its flag waits for the next requeue, or
  -- for whoever resolves it.
  PERFORM outbox_private.quarantine_rows(ARRAY(
    SELECT ROW(x.*)::outbox_private.queue FROM outbox_private.queue_or_archive x
    WHERE x.id = ANY (locked) AND (x.state <> 'sent' OR outbox_private.is_unfinished(x.state, x.flags))
      AND (x.finished_at IS NULL OR x.erased_at IS NULL)));

  UPDATE outbox_private.control
  SET quarantined_to = (SELECT min(id) - 1 FROM outbox_private.action WHERE id > done_to + batch);
  RETURN coalesce((SELECT reason FROM outbox_private.pause WHERE destination IS NULL AND agent IS NULL), '');
END $$;



CREATE FUNCTION outbox_private.quarantine_rows(rows outbox_private.queue[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  latest CONSTANT uuid := (SELECT c.quarantine_id FROM outbox_private.control c);
  q outbox_private.queue;
  flagged outbox_private.queue[];
  details jsonb[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    q.flags := outbox_private.with_restored_flag(q.flags);
    q.quarantine_id := latest;
    IF q.finished_at IS NULL THEN
      q.doubt_since := coalesce(q.doubt_since, CASE q.state WHEN 'sending' THEN clock_timestamp() END);
      q.state := CASE WHEN q.doubt_since IS NULL THEN 'needs_approval' ELSE 'in_doubt' END;
    END IF;
    flagged := array_append(flagged, q);
    details := array_append(details, CASE WHEN q.finished_at IS NULL THEN jsonb_build_object('flags', q.flags) END);
  END LOOP;
  PERFORM outbox_private.apply_transition('quarantine', flagged, details);
END $$;



CREATE FUNCTION outbox_private.question_about(a outbox_private.full_action, most_bytes integer) RETURNS jsonb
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



CREATE FUNCTION outbox_private.queue_hook_call(target text, a outbox_private.full_action, type text, event_id bigint, at timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  most_bytes integer;
  call_id bigint;
BEGIN
  FOREACH most_bytes IN ARRAY ARRAY[64 * 1024, 0] LOOP
    BEGIN
      call_id := outbox_private.queue_notification(
        outbox_private.hook_key(target, a, type, event_id), '(hook)', 'Tells a program what became of an action.', target,
        jsonb_build_object('type', type, 'event_id', event_id, 'at', outbox_private.utc(at),
                           'receipt', outbox_private.full_receipt(a, 'This action', NULL, false, true, most_bytes)));
      INSERT INTO outbox_private.mention
      SELECT call_id, 1, a.id, a.destination, a.revision, a.generation WHERE call_id IS NOT NULL;
      RETURN;
    EXCEPTION WHEN SQLSTATE 'OB001' OR SQLSTATE 'OB002' THEN
      CONTINUE;
    END;
  END LOOP;
  PERFORM outbox_private.log_event(a, 'hook_refused', jsonb_build_object('destination', target, 'event', event_id));
END $$;



CREATE FUNCTION outbox_private.queue_hook_calls(ids int8multirange) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  hooks CONSTANT jsonb := outbox_private.hooks();
  wanted record;
  a outbox_private.full_action;
BEGIN
  FOR wanted IN
    SELECT e.id, e.action_id, e.at, k.type, hook
    FROM outbox_private.events_in(ids, NULL) e, jsonb_array_elements(hooks) hook,
         LATERAL (SELECT e.type UNION SELECT outbox_private.counted_as(e.type, e.detail)) k (type)
    WHERE e.action_id IS NOT NULL AND hook -> 'on' ? k.type ORDER BY e.id
  LOOP
    a := outbox_private.read_action(wanted.action_id);
    IF NOT a.is_notification AND outbox_private.admits(wanted.hook, a.agent) THEN
      PERFORM outbox_private.queue_hook_call(wanted.hook ->> 'destination', a, wanted.type, wanted.id, wanted.at);
    END IF;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.queue_notification(new_key text, sender text, why text, target text, new_payload jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  a outbox_private.full_action := outbox_private.new_action();
  r outbox_private.revision;
BEGIN
  a.key := new_key;
  a.destination := target;
  a.agent := sender;
  a.reason := why;
  a.is_notification := true;
  a.created_at := now();
  a.release_at := now();
  r := outbox_private.checked_revision(outbox_private.without_guards(outbox_private.find_destination(target, false)), a,
                                       new_payload, 'enqueue');
  r.has_twin := false;
  a.id := outbox_private.insert_action(a, r);
  PERFORM outbox_private.log_event(a, 'queued', jsonb_build_object('destination', target)) WHERE a.id IS NOT NULL;
  RETURN a.id;
END $$;



CREATE FUNCTION outbox_private.queue_row(a outbox_private.full_action) RETURNS outbox_private.queue
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT ROW(a.id, a.release_at, a.revision, a.generation, a.attempts, a.judged_under, a.armed_at, a.is_notification,
             a.has_parents, a.key, a.run, a.destination, a.agent, a.state, a.waits_for, a.flags, a.unfilled, a.expires_at,
             a.withheld_until, a.doubt_since, a.error, a.finished_at, a.settled_by, a.result,
             a.erased_at, a.quarantine_id)::outbox_private.queue
$$;



CREATE FUNCTION outbox_private.queued_for_person(state text, flags jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT state IN ('needs_approval', 'in_doubt', 'failed', 'sent') OR state = 'held' AND flags <> '[]'
$$;



CREATE FUNCTION outbox_private.quoted(value text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(to_json(CASE WHEN length(left(value, 256)) > 255 THEN left(value, 100) || '...'
                               ELSE value END)::text, 'null')
$$;



CREATE FUNCTION outbox_private.rate_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN (outbox_private.rate_room(d, 1, moment)).room > 0 THEN '[]'::jsonb END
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



CREATE FUNCTION outbox_private.rate_warning(d outbox_private.destination, a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN CASE WHEN a.state <> 'needs_approval'
                   AND (outbox_private.rate_room(d, 1, clock_timestamp() - outbox_private.clock_lead())).next_at
                       > a.release_at - outbox_private.clock_lead()
              THEN format('Its destination has reached its rate of %s: it waits its turn.', d.guards #>> '{rate,text}') END;
END $$;



CREATE FUNCTION outbox_private.read_action(wanted bigint) RETURNS outbox_private.full_action
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT a FROM outbox_private.full_action a WHERE a.id = wanted);
END $$;



CREATE FUNCTION outbox_private.read_batch(holes_are_final boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  has_hooks CONSTANT boolean := outbox_private.hooks() IS NOT NULL;
  batch CONSTANT integer := CASE WHEN has_hooks THEN 250 ELSE 5000 END;  -- queueing a call takes far longer than counting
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
         array_agg(action_id) FILTER (WHERE type IN ('flagged', 'failed', 'in_doubt', 'restored', 'requeued', 'unfinished')
                                         OR type = 'held' AND NOT detail ? 'until' OR detail ? 'after_send_back') AS raised,
         array_agg(action_id) FILTER (WHERE type IN ('approved', 'cancelled', 'expired', 'resolved', 'requeued'))
           AS settled,
         array_agg(action_id) FILTER (WHERE type = 'bounced') AS bounced,
         array_agg(action_id) FILTER (WHERE type = 'erased') AS erased,
         array_agg(action_id) FILTER (WHERE type IN ('sent', 'failed', 'cancelled', 'expired', 'resolved')) AS ended,
         array_agg('down ' || (detail ->> 'destination')) FILTER (WHERE type = 'destination_up') AS recovered
  INTO got FROM e;
  PERFORM outbox_private.add_minutes(got.ids);
  INSERT INTO outbox_private.known_agent SELECT * FROM outbox_private.agents_in(got.ids, batch) WHERE got.queued IS NOT NULL
  ON CONFLICT DO NOTHING;

  -- A new action raises an alert if it needs approval. Mostly none does, which the newest such action shows.
  IF (SELECT q.id FROM outbox_private.queue q WHERE q.state BETWEEN 'needs_approval' AND 'needs_approval'
      ORDER BY q.state DESC, q.id DESC LIMIT 1)
     >= (SELECT min(id) FROM unnest(got.queued) id) THEN
    got.raised := got.raised || got.queued;
  END IF;
  PERFORM outbox_private.note_alerts(got.raised, got.settled, got.bounced);
  DELETE FROM outbox_private.pending_alert WHERE trouble = ANY (got.recovered);
  PERFORM outbox_private.note_erasures(got.erased, got.ended);
  IF has_hooks THEN
    PERFORM outbox_private.queue_hook_calls(got.ids);
  END IF;

  got.totals := coalesce(got.totals, '{}') || outbox_private.count_runs(got.ids, batch);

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
                                     totals = outbox_private.add_counts(totals, got.totals);
  RETURN got.more;
END $$;



CREATE FUNCTION outbox_private.read_calendar(calendar text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  properties CONSTANT jsonb[] := outbox_private.calendar_properties(calendar);
  methods CONSTANT jsonb[] := ARRAY(SELECT p FROM unnest(properties) p WHERE p ->> 'name' = 'METHOD');
  method CONSTANT text := upper(methods[1] ->> 'value' COLLATE "C");
  people jsonb;
  zones jsonb;
  events jsonb;
BEGIN
  IF cardinality(methods) <> 1 OR methods[1] ->> 'component' <> 'VCALENDAR' OR methods[1] -> 'parameters' <> '{}'
     OR method NOT IN ('PUBLISH', 'REQUEST', 'REPLY', 'ADD', 'CANCEL', 'REFRESH', 'COUNTER', 'DECLINECOUNTER') THEN
    PERFORM outbox_private.bad_calendar('must have one line like METHOD:REQUEST, METHOD:CANCEL or METHOD:PUBLISH, outside its events');
  ELSIF (SELECT count(*) FROM unnest(properties) p WHERE p @> '{"name": "BEGIN", "component": "VEVENT"}') NOT BETWEEN 1 AND 100 THEN
    PERFORM outbox_private.bad_calendar('must have 1 to 100 events, each from BEGIN:VEVENT to END:VEVENT');
  ELSIF (SELECT sum(regexp_count(p::text, '@|%40')) FROM unnest(properties) p
         WHERE p ->> 'name' IN ('ATTENDEE', 'ORGANIZER')) > 10000 THEN
    PERFORM outbox_private.bad_calendar('has more than 10,000 addresses, if repeats are counted');
  END IF;
  SELECT coalesce(jsonb_agg(DISTINCT m), '[]') INTO people
  FROM (SELECT p FROM unnest(properties) p WHERE p ->> 'name' IN ('ATTENDEE', 'ORGANIZER') OFFSET 0) named,
       jsonb_array_elements(outbox_private.calendar_mailboxes(p)) m;
  IF jsonb_array_length(people) > 1000 THEN
    PERFORM outbox_private.bad_calendar('names more than 1,000 people');
  END IF;
  SELECT coalesce(jsonb_object_agg(name, offsets) FILTER (WHERE name IS NOT NULL AND offsets IS NOT NULL), '{}') INTO zones
  FROM (SELECT min(outbox_private.calendar_text(p)) FILTER (WHERE p @> '{"name": "TZID", "component": "VTIMEZONE"}') AS name,
               jsonb_agg(DISTINCT left(p ->> 'value', 5)) FILTER (WHERE p ->> 'name' = 'TZOFFSETTO') AS offsets
        FROM unnest(properties) p GROUP BY p -> 'top') z;
  SELECT jsonb_agg(outbox_private.read_event(method, event, guests, zones) ORDER BY top) INTO events
  FROM (SELECT top, jsonb_object_agg(name, own) FILTER (WHERE own IS NOT NULL) AS event,
               jsonb_agg(every) FILTER (WHERE name = 'ATTENDEE') -> 0 AS guests
        FROM (SELECT p -> 'top' AS top, p ->> 'name' AS name, jsonb_agg(p ORDER BY place) AS every,
                     jsonb_agg(p ORDER BY place) FILTER (WHERE p ->> 'component' = 'VEVENT') AS own
              FROM unnest(properties) WITH ORDINALITY l (p, place) GROUP BY 1, 2) by_name
        GROUP BY top) by_top
  WHERE event IS NOT NULL;
  RETURN jsonb_build_object('method', method, 'events', events, 'people', people);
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



CREATE FUNCTION outbox_private.read_event(method text, event jsonb, guests jsonb, zones jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  words text;
  moment timestamptz;
BEGIN
  -- Programs differ in which of two they would show.
  PERFORM outbox_private.bad_calendar(format('has an event with more than one %s', name))
  FROM unnest('{UID, SUMMARY, DTSTART, DTEND, DURATION, LOCATION, DESCRIPTION, URL, ORGANIZER, STATUS, RECURRENCE-ID}'::text[]) name
  WHERE jsonb_array_length(event -> name) > 1;
  IF event ? 'DTSTART' THEN
    SELECT * INTO words, moment FROM outbox_private.event_time(event, zones);
  ELSIF method IN ('PUBLISH', 'REQUEST', 'ADD', 'COUNTER') THEN
    PERFORM outbox_private.bad_calendar('has an event without DTSTART');
  END IF;
  RETURN jsonb_build_object(
    'kind', CASE WHEN method = 'CANCEL' OR upper(event #>> '{STATUS, 0, value}') = 'CANCELLED' THEN 'Cancellation'
                 WHEN method = 'REQUEST' AND event #>> '{SEQUENCE, 0, value}' ~ '[1-9]' THEN 'Updated invitation'
                 WHEN method IN ('REQUEST', 'ADD') THEN 'Invitation' WHEN method = 'PUBLISH' THEN 'Event'
                 WHEN method = 'COUNTER' THEN 'Proposed change' ELSE 'Answer to an invitation' END,
    'uid', event #>> '{UID, 0, value}', 'title', outbox_private.calendar_text(event #> '{SUMMARY, 0}'),
    'when', words, 'starts_at', outbox_private.utc(moment), 'repeats', outbox_private.repeats_in_words(event),
    'location', outbox_private.calendar_text(event #> '{LOCATION, 0}'), 'url', event #>> '{URL, 0, value}',
    'description', outbox_private.calendar_text(event #> '{DESCRIPTION, 0}'),
    'organizer', (SELECT outbox_private.person_in_words(p) FROM jsonb_array_elements(event -> 'ORGANIZER') p),
    'guests', ARRAY(SELECT outbox_private.person_in_words(p) FROM jsonb_array_elements(guests) p));
END $$;



CREATE FUNCTION outbox_private.read_key(wanted_key text) RETURNS outbox_private.full_action
    LANGUAGE sql STABLE
    AS $$ SELECT outbox_private.read_action(outbox_private.action_id(wanted_key)) $$;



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
     OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  RETURN outbox_private.read_batch(holes_are_final);
END $$;



CREATE FUNCTION outbox_private.read_patience() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '30 seconds' $$;



CREATE FUNCTION outbox_private.readings_between(earliest timestamp with time zone, latest timestamp with time zone) RETURNS SETOF tstzrange
    LANGUAGE sql STABLE
    AS $$
  SELECT r FROM outbox_private.clock_stretch s,
  LATERAL (SELECT s.readings * tstzrange(earliest + s.total, latest + s.total, '[]')) clipped (r)
  WHERE NOT isempty(r)
$$;



CREATE FUNCTION outbox_private.ready_heads() RETURNS TABLE(destination text, agent text, release_at timestamp with time zone, id bigint, is_notification boolean)
    LANGUAGE sql STABLE
    AS $$
  WITH RECURSIVE head (destination, agent, release_at, id, is_notification) AS (
    SELECT '' COLLATE "C", '' COLLATE "C", NULL::timestamptz, 0::bigint, false
    UNION ALL
    SELECT next.* FROM head h, LATERAL (
      SELECT q.destination, q.agent, q.release_at, q.id, q.is_notification FROM outbox_private.queue q
      WHERE q.waits_for = 'sender' AND (q.destination, q.agent) > (h.destination, h.agent)
      ORDER BY q.destination, q.agent, q.release_at, q.id LIMIT 1) next)
  SELECT * FROM head WHERE id > 0
$$;



CREATE FUNCTION outbox_private.rearm_content_twins(key text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  twin outbox_private.full_action;
  twin_id bigint;
BEGIN
  FOR twin_id IN SELECT outbox_private.action_id(k) FROM outbox_private.keys_with_stem(outbox_private.content_stem(key)) k LOOP
    PERFORM outbox_private.lock_row(twin_id, waiting => true);
    twin := outbox_private.read_action(twin_id);
    IF outbox_private.is_waiting(twin.state) AND twin.doubt_since IS NULL THEN
      PERFORM outbox_private.send_to_arming(ARRAY[outbox_private.queue_row(twin)]);
    END IF;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.rebound(a outbox_private.full_action, new_payload jsonb) RETURNS outbox_private.full_action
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
  WHERE b.key = ANY (used) OR (b.value ? 'equals' AND outbox_private.has_ended(a))
     OR (a.unfilled ? b.key AND EXISTS (
           SELECT FROM outbox_private.full_action p
           WHERE p.key = outbox_private.normal_key(b.value ->> 'key') AND NOT outbox_private.has_ended(p)));
  a.unfilled := a.unfilled || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(a.bind)
                               WHERE value ? 'equals');
  IF a.unfilled IS NULL AND outbox_private.is_waiting(a.state) THEN
    a.state := 'needs_approval';
    a.error := NULL;
    a.flags := outbox_private.without_bind_flags(a.flags) || outbox_private.flag(
      CASE WHEN a.bind @? '$.*.equals' THEN 'condition_dropped' ELSE 'filled_by_reviewer' END,
      outbox_private.actor()
      || CASE WHEN a.bind @? '$.*.equals' THEN ' edited it, so its condition on an earlier action is dropped.'
              ELSE ' took out its placeholders.' END || ' Approve it to send it as it is.');
  END IF;
  RETURN a;
END $_$;



CREATE FUNCTION outbox_private.receipt_action(wanted_key text) RETURNS outbox_private.full_action
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  PERFORM outbox_private.require_role('read a receipt', 'agent', 'reviewer');
  RETURN (SELECT a FROM outbox_private.read_key(outbox_private.normal_key(wanted_key)) a
          WHERE a.id IS NOT NULL AND (outbox_private.has_role('agent') OR outbox_private.may_see(a)));
END $$;



CREATE FUNCTION outbox_private.receipt_of(a outbox_private.full_action, lead text, outcome text DEFAULT NULL::text, differs boolean DEFAULT false) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  warnings jsonb;
  receipt jsonb;
BEGIN
  IF outbox_private.may_see(a) THEN
    receipt := outbox_private.full_receipt(a, lead, outcome, differs, for_its_agent => a.agent = outbox_private.actor());
    IF outcome IS NULL THEN
      receipt := receipt || (outbox_private.review_state(a) - 'review');
    END IF;
  ELSE
    a.flags := CASE WHEN outbox_private.is_unfinished(a.state, a.flags)
                    THEN outbox_private.flag('unfinished', 'The call arrived, but the work is not done.') ELSE '[]' END;
    a.result := NULL; a.error := NULL; a.after_keys := NULL; a.unfilled := NULL;
    warnings := outbox_private.warnings(a) - outbox_private.content_warnings(a);
    receipt := outbox_private.receipt_with(a, lead, outcome, differs, warnings);
  END IF;
  RETURN receipt
         || CASE WHEN outcome IS NULL THEN jsonb_build_object('allowed_verbs', outbox_private.allowed_verbs(a)) ELSE '{}' END;
END $$;



CREATE FUNCTION outbox_private.receipt_with(a outbox_private.full_action, lead text, outcome text, differs boolean, warnings jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object(
    'key', a.key, 'destination', a.destination, 'outcome', outcome, 'state', a.state, 'revision', a.revision,
    'release_at', outbox_private.utc(a.release_at), 'differs', differs, 'edited', a.edited,
    'blocked_by', CASE WHEN a.has_parents THEN outbox_private.blocked_by(a) ELSE '[]' END,
    'flags', a.flags, 'result', a.result, 'settled_by', a.settled_by, 'error', a.error, 'warnings', warnings,
    'etag', outbox_private.etag(a), 'review', NULL, 'bounces', '[]'::jsonb,
    'message', concat(lead, ' ', outbox_private.describe_state(a),
                      CASE WHEN a.state IN ('held', 'retrying') AND (warnings <> '[]' OR a.after_keys IS NOT NULL)
                                AND (a.expires_at <= a.release_at) IS NOT TRUE
                           THEN outbox_private.further_waits(a) END,
                      CASE WHEN outcome IS NOT NULL THEN '; do not try again under a new key' END, '.'))
$$;



CREATE FUNCTION outbox_private.recipient_addresses(addresses jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT jsonb_path_query_array(jsonb_build_array(addresses -> 'to', addresses -> 'cc', addresses -> 'bcc'), '$[*][*].address')
$_$;



CREATE FUNCTION outbox_private.recipient_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  RETURN coalesce((
    SELECT outbox_private.flag('denied_recipient', format(
      'It goes to %s (%s)%s, to which %s may no longer send. Edit it, or cancel it.', m.address, m.field,
      ' and ' || nullif(count(*) OVER () - 1, 0) || ' more', d.name))
    FROM outbox_private.people_reached(d, r.addresses) m
    WHERE a.id IS NOT NULL AND rules ? 'deny' AND outbox_private.is_denied(m.address, rules) LIMIT 1), '[]'
  ) || coalesce((
    SELECT outbox_private.flag('recipient', format(
      'It goes to %s (%s)%s not among the recipients that %s may write to without a person''s approval.', m.address, m.field,
      coalesce(' and ' || nullif(count(*) OVER () - 1, 0) || ' more, who are', ', who is'), d.name))
    FROM outbox_private.outside_recipients(d, r.addresses) m WHERE a.unfilled IS NULL LIMIT 1), '[]');
END $$;



CREATE FUNCTION outbox_private.recipient_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  most CONSTANT integer := d.guards #> '{per_recipient, count}';
  full_up text[];
  flag jsonb;
BEGIN
  -- States are read only for addresses that may be at the limit, and once for each action.
  WITH crowded AS MATERIALIZED (
    SELECT m.address, m.mails, passes.ids FROM outbox_private.mails_by_mailbox(a) m, LATERAL (
      SELECT array_agg(p.action_id) AS ids FROM outbox_private.recipient_pass p, generate_series(1, p.mails)
      WHERE p.destination = d.name COLLATE "C" AND p.recipient = m.recipient AND p.action_id <> a.id
        AND p.at > moment - outbox_private.recipient_period(d)) passes
    WHERE a.doubt_since IS NULL AND coalesce(cardinality(passes.ids), 0) + m.mails > most
  ), void AS MATERIALIZED (
    SELECT id FROM (SELECT DISTINCT unnest(ids) FROM crowded) earlier (id)
    WHERE (outbox_private.read_action(id)).state IN ('failed', 'cancelled', 'expired'))
  SELECT coalesce(array_agg(c.address ORDER BY c.address), '{}') INTO full_up FROM crowded c
  WHERE (SELECT count(*) FROM unnest(c.ids) p (id) WHERE p.id NOT IN (TABLE void)) + c.mails > most;
  flag := jsonb_set(outbox_private.flag('per_recipient', format(
            '%s%s would get more mails from %s than its limit of %s. A person can approve it all the same, or cancel it.',
            full_up[1], ' and ' || nullif(cardinality(full_up) - 1, 0) || ' more', d.name, d.guards #>> '{per_recipient, text}')),
          '{0,covers}', jsonb_build_object('revision', a.revision));
  RETURN CASE WHEN full_up = '{}' OR outbox_private.is_waived(a, flag) THEN '[]' ELSE flag END;
END $$;



CREATE FUNCTION outbox_private.recipient_period(d outbox_private.destination) RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT (d.guards #> '{per_recipient, period_ms}')::bigint * interval '1 ms' $$;



CREATE FUNCTION outbox_private.recipients_of(d outbox_private.destination, addresses jsonb) RETURNS TABLE(field text, address text)
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT name, mailbox ->> 'address'
  FROM jsonb_array_elements_text(CASE d.shape ->> 'format' WHEN 'resend' THEN '["to", "cc", "bcc"]'
                                 ELSE jsonb_path_query_array(d.shape, '$.fields[*] ? (@.recipients == true).name') END) name,
       jsonb_array_elements(addresses -> name) mailbox
$_$;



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
  PERFORM outbox_private.require_dispatcher();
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



CREATE FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  closed record;
  q outbox_private.queue;
  sent outbox_private.queue[];
  details jsonb[];
BEGIN
  FOR closed IN
    -- An unfinished action may be voided and sent anew, so its attempt keeps a copy of the reply.
    UPDATE outbox_private.attempt t
    SET outcome = 'delivered', finished_at = moment, presumed = false, error = NULL,
        result = CASE WHEN r.unfinished AND (locked.q).erased_at IS NULL THEN r.result END
    FROM unnest(reports) r,
         LATERAL (SELECT x AS q FROM outbox_private.queue x WHERE x.id = r.id
                  UNION ALL
                  SELECT ROW(x.*)::outbox_private.queue FROM outbox_private.archive x WHERE x.id = r.id LIMIT 1) locked,
         LATERAL (SELECT x.ctid FROM outbox_private.attempt x WHERE x.action_id = r.id AND x.number = r.attempts + 1
                  AND x.ticket = r.ticket AND (x.outcome IS NULL OR x.presumed) LIMIT 1) open
    WHERE t.ctid = open.ctid
    RETURNING locked.q, t.number, r.result, r.whole_result, r.unfinished, r.error
  LOOP
    q := closed.q;
    CONTINUE WHEN q.settled_by = 'reply';
    IF q.state <> 'sending' OR closed.whole_result IS NOT NULL THEN
      PERFORM outbox_private.ask_for_recount(q.id), outbox_private.keep_reply(q.id, closed.whole_result);
    END IF;
    q.state := 'sent';
    q.settled_by := 'reply';
    q.finished_at := moment;
    q.doubt_since := NULL;
    q.error := NULL;
    q.result := CASE WHEN q.erased_at IS NULL THEN closed.result END;
    q.flags := outbox_private.flags_when_sent(closed.unfinished, closed.error, q.erased_at);
    IF closed.unfinished THEN
      PERFORM outbox_private.apply_transition('arrive', ARRAY[q], ARRAY[jsonb_build_object('attempt', closed.number)]);
    ELSE
      sent := array_append(sent, q);
      details := array_append(details, jsonb_build_object('attempt', closed.number));
    END IF;
  END LOOP;
  PERFORM outbox_private.apply_transition('deliver', sent, details);
END $$;



CREATE FUNCTION outbox_private.record_mailbox_batch(own_epoch bigint, target text, reports jsonb, mailbox_hash text, validity bigint, uid bigint, new_problem text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET lock_timeout TO '100ms'
    AS $$
DECLARE
  was CONSTANT outbox_private.bounce_mailbox := (SELECT m FROM outbox_private.bounce_mailbox m WHERE m.destination = target);
BEGIN
  IF reports = '[]' AND (was.mailbox, was.uid_validity, was.last_uid, was.problem)
                        IS NOT DISTINCT FROM (mailbox_hash, validity, uid, new_problem)
     OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN;
  END IF;
  PERFORM outbox_private.take_report(report, ARRAY(SELECT name FROM outbox_private.destination))
  FROM jsonb_array_elements(reports) report;
  INSERT INTO outbox_private.bounce_mailbox
  VALUES (target, mailbox_hash, validity, uid, new_problem,
          CASE WHEN new_problem IS NOT NULL THEN coalesce(was.problem_since, clock_timestamp()) END)
  ON CONFLICT (destination) DO UPDATE
  SET mailbox = excluded.mailbox, uid_validity = excluded.uid_validity, last_uid = excluded.last_uid,
      problem = excluded.problem, problem_since = excluded.problem_since;
  IF (was.problem IS NULL) <> (new_problem IS NULL) THEN
    PERFORM outbox_private.log_event(NULL, CASE WHEN new_problem IS NULL THEN 'mailbox_up' ELSE 'mailbox_down' END,
                                     jsonb_build_object('destination', target, 'error', new_problem));
  END IF;
END $$;



CREATE FUNCTION outbox_private.record_reports(reports jsonb) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  r outbox_private.report;
  deliveries outbox_private.report[];
  delivered_ids bigint[] := '{}';
  others outbox_private.report[] := '{}';
  locked bigint[];
  free CONSTANT bigint[] := ARRAY(
    SELECT q.id FROM outbox_private.queue q
    WHERE q.id = ANY (ARRAY(SELECT jsonb_array_elements(reports) -> 'id')::bigint[]) FOR UPDATE SKIP LOCKED);
  all_free CONSTANT boolean := cardinality(free) = jsonb_array_length(reports);  -- and each action has one report
BEGIN
  FOR r IN SELECT * FROM jsonb_populate_recordset(NULL::outbox_private.report, reports) LOOP
    IF NOT all_free THEN
      IF NOT outbox_private.lock_row(r.id, waiting => false) THEN
        locked := locked || ARRAY(SELECT a.id FROM outbox_private.action a WHERE a.id = r.id);
        CONTINUE;
      ELSIF r.next = 'sent' AND r.ticket IS NOT NULL THEN
        PERFORM outbox_private.record_deliveries(ARRAY[r]);
        CONTINUE;
      END IF;
    END IF;
    IF r.next = 'sent' AND r.ticket IS NOT NULL THEN
      deliveries := array_append(deliveries, r);
    ELSE
      others := array_append(others, r);
    END IF;
  END LOOP;
  PERFORM outbox_private.record_deliveries(deliveries) WHERE deliveries IS NOT NULL;
  FOREACH r IN ARRAY others LOOP
    PERFORM outbox_private.record_step(r);
  END LOOP;
  RETURN locked;
END $$;



CREATE FUNCTION outbox_private.record_step(r outbox_private.report) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment CONSTANT timestamptz := clock_timestamp();
  a outbox_private.full_action := outbox_private.read_action(r.id);
BEGIN
  IF r.denied_key IS NOT NULL THEN
    PERFORM outbox_private.distrust_lookup(a.destination, r.denied_by, r.denied_key);
    a := outbox_private.read_action(r.id);
  END IF;
  IF NOT (CASE WHEN r.ticket IS NULL THEN outbox_private.add_attempt(a, r)
               ELSE outbox_private.close_attempt(a, r) END) THEN
    RETURN;
  ELSIF outbox_private.is_outweighed(a, r) THEN
    -- The policy decides again, knowing all.
    r.next := 'retrying'; r.doubt := true; r.repeatable := false; r.delay_ms := 0;
  ELSIF r.next = 'needs_approval' AND NOT r.attempted THEN
    PERFORM outbox_private.ask_for_approval(a, outbox_private.only_if_flag(a, r.error));
    RETURN;
  END IF;

  PERFORM outbox_private.update_retry(a, r);
  a.state := r.next;
  a.attempts := r.attempts + r.attempted::integer;
  a.release_at := CASE r.next WHEN 'retrying' THEN statement_timestamp() + r.delay_ms * interval '1 ms'
                              ELSE a.release_at END;
  a.flags := CASE r.next WHEN 'sent' THEN outbox_private.flags_when_sent(r.unfinished, r.error, a.erased_at)
                         WHEN 'needs_approval' THEN a.flags || outbox_private.flag('keeps_being_refused', r.error)
                         ELSE a.flags END;
  a.doubt_since := CASE WHEN r.doubt THEN coalesce(a.doubt_since, moment) END;
  a.finished_at := CASE WHEN r.next IN ('sent', 'failed') THEN moment END;
  a.settled_by := CASE r.next WHEN 'sent' THEN r.settled_by END;
  a.result := CASE WHEN r.next IN ('sent', 'failed') THEN r.result END;
  a.error := CASE WHEN r.next <> 'sent' THEN r.error END;
  PERFORM outbox_private.change_action(
    CASE r.next WHEN 'sent' THEN CASE WHEN r.unfinished THEN 'arrive' ELSE 'deliver' END WHEN 'retrying' THEN 'retry'
                WHEN 'failed' THEN 'fail' WHEN 'in_doubt' THEN 'doubt' WHEN 'needs_approval' THEN 'flag' END,
    a, CASE WHEN r.next = 'needs_approval' THEN jsonb_build_object('flags', a.flags)
            WHEN r.attempted THEN jsonb_build_object('attempt', r.attempts + 1, 'outcome', r.fact)
            WHEN r.next = 'sent' THEN jsonb_build_object('settled_by', r.settled_by)
            ELSE jsonb_build_object('doubt', r.doubt) END);
  IF r.next = 'sent' THEN
    PERFORM outbox_private.keep_reply(a.id, r.whole_result);
  END IF;
END $$;



CREATE FUNCTION outbox_private.record_tools(target text, listed json) RETURNS void
    LANGUAGE sql
    AS $$
  WITH entry AS (
    SELECT DISTINCT ON (e ->> 'name') e ->> 'name' AS name, e AS definition, place
    FROM json_array_elements(listed) WITH ORDINALITY l (e, place)
    WHERE json_typeof(e -> 'name') = 'string' AND outbox_private.is_name(e ->> 'name')
    ORDER BY e ->> 'name', outbox_private.is_read('{"reads": ["*"]}', e ->> 'name', (e -> 'annotations')::jsonb),
             outbox_private.is_read('{}', e ->> 'name', (e -> 'annotations')::jsonb), place
  ), gone AS (
    DELETE FROM outbox_private.tool t WHERE t.destination = target AND t.name NOT IN (SELECT name FROM entry)
  )
  INSERT INTO outbox_private.tool (destination, name, title, description, input_schema, annotations, place, definition)
  SELECT target, e.name, coalesce(e.definition ->> 'title', e.definition #>> '{annotations, title}'),
         e.definition ->> 'description', (e.definition -> 'inputSchema')::jsonb, (e.definition -> 'annotations')::jsonb,
         e.place, e.definition
  FROM entry e
  WHERE NOT EXISTS (SELECT FROM outbox_private.tool t WHERE t.destination = target AND t.name = e.name
                      AND t.place = e.place AND t.definition::text = e.definition::text)
  ON CONFLICT (destination, name) DO UPDATE
    SET title = excluded.title, description = excluded.description, input_schema = excluded.input_schema,
        annotations = excluded.annotations, place = excluded.place, definition = excluded.definition
$$;



CREATE FUNCTION outbox_private.recorded_objects() RETURNS TABLE(kind text, name text, grants text[], shape text, body text)
    LANGUAGE sql STABLE
    AS $$VALUES ('FUNCTION', 'outbox.act_as (text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '92ea457479fa', 'c41b5407a262'),
('FUNCTION', 'outbox.activity (interval, integer)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'e227e0e22951', '1ef950e16944'),
('FUNCTION', 'outbox.approve (text, integer, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'fad42d2be735', 'a76e99d256f1'),
('FUNCTION', 'outbox.ask_read (text, text, json)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], 'c083ffe9be36', 'b5f55844389d'),
('FUNCTION', 'outbox.begin_bulk (text, jsonb)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'e4aefff03a84', '48f83e626f00'),
('FUNCTION', 'outbox.begin_step (text, text, interval, interval, boolean)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'c6dec96093a9', 'd1e1884428bb'),
('FUNCTION', 'outbox.begin_tap (text, text, text, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a3ce50c812e8', '72ea92060364'),
('FUNCTION', 'outbox.cancel (text, text, integer, text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a1d086ae73f0', '21c92363824d'),
('FUNCTION', 'outbox.cancel_read (uuid)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], '8c3980fce143', '8ed31633c8c7'),
('FUNCTION', 'outbox.close_session (text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'ff772b75c10f', '1601626d33b5'),
('FUNCTION', 'outbox.count (jsonb)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'd9fd89ae4f45', 'b2923a29a41f'),
('FUNCTION', 'outbox.create_token (text, text)', '{"owner EXECUTE"}'::text[], 'fd062338a090', '435d102d0e1a'),
('FUNCTION', 'outbox.currency_exponents ()', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', '2dcb1017bd9e'),
('FUNCTION', 'outbox.drill_actions (text, interval, boolean)', '{"outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], '86154192e1a0', 'cdeaa0d5ddc5'),
('FUNCTION', 'outbox.drill_destinations ()', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', '5fbb1f7e05cc'),
('FUNCTION', 'outbox.drill_enqueues (bigint)', '{"outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], '0af23bf25296', 'd1fc25a09f5a'),
('FUNCTION', 'outbox.drill_steps (text)', '{"outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], 'e49edd294dbf', '5f8893db5db9'),
('FUNCTION', 'outbox.drill_values (text)', '{"outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], 'e49edd294dbf', '2bb751e654fd'),
('FUNCTION', 'outbox.due_cards (text, text, integer)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '9e750469aeb8', 'a7f4d39ac2b4'),
('FUNCTION', 'outbox.edit (text, jsonb, integer, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '40a30b07ce90', 'f9028bafa306'),
('FUNCTION', 'outbox.enqueue (text, text, jsonb, timestamp with time zone, timestamp with time zone, text[], jsonb, text, text, text)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '7651b996a008', '67d65b440cb1'),
('FUNCTION', 'outbox.erase (text, integer, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'c9bfc7285600', '1e8d647c56fc'),
('FUNCTION', 'outbox.event_types ()', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f4089dff729c', '3d553403d1ef'),
('FUNCTION', 'outbox.extend_step (text, bigint, interval)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '70328330c086', 'a7b5a4cab365'),
('FUNCTION', 'outbox.extend_step (text, text, interval)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'c460a3c07734', '6abc28abf503'),
('FUNCTION', 'outbox.fail_step (text, bigint, text)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'aa849f170f9e', '7b14b25345df'),
('FUNCTION', 'outbox.fail_step (text, text, text)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '2471b014d612', 'a3041e06ac16'),
('FUNCTION', 'outbox.fetch_read (uuid)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], '2c09ad833d9c', '2306ab425f51'),
('FUNCTION', 'outbox.find_prompt (text, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a0caf67690ce', '2b41673e4f55'),
('FUNCTION', 'outbox.finish_step (text, bigint, jsonb)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a48a7c8a807f', '9e565a909836'),
('FUNCTION', 'outbox.finish_step (text, text, jsonb)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '19d6bbd7c7a9', 'bc39ca400ece'),
('FUNCTION', 'outbox.hold (text, timestamp with time zone, integer, text, boolean, interval, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f9805fd39aa2', 'c09f52a03d72'),
('FUNCTION', 'outbox.inspect (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', '82b6e6a221bf'),
('FUNCTION', 'outbox.lease_chat (text, text, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '3c08144668f2', '3a32c8f68118'),
('FUNCTION', 'outbox.link_decide (text, integer, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '17cdcd6739e2', 'abe567b81bf6'),
('FUNCTION', 'outbox.link_list (text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '92ea457479fa', 'cab1fe4ac5f8'),
('FUNCTION', 'outbox.link_show (text, integer)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a6ed26665a76', '02610032c9ad'),
('FUNCTION', 'outbox.list (jsonb, integer, text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'defe44ac030d', '091c1d3c30a7'),
('FUNCTION', 'outbox.list_tokens ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '450aacca0bb0'),
('FUNCTION', 'outbox.log (jsonb, integer, text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'defe44ac030d', '276b60b8911d'),
('FUNCTION', 'outbox.mail_destinations ()', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f4089dff729c', '4067082f578b'),
('FUNCTION', 'outbox.metrics ()', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', 'ed5063727906'),
('FUNCTION', 'outbox.names (text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '07fd4e25e034', '32a8fc8d1fff'),
('FUNCTION', 'outbox.open_session (text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '17f368ba58d6', '76e03665ea9a'),
('FUNCTION', 'outbox.pause (text, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'd5551da3dae9', '6795a2f4a2f6'),
('FUNCTION', 'outbox.poll (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', 'a2e9a5d6b7be'),
('FUNCTION', 'outbox.poll_call (text)', '{"outbox_agent EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', '4fe079e0ea8f'),
('FUNCTION', 'outbox.poll_many (jsonb)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f3e752d288bd', '0b25ceedd375'),
('FUNCTION', 'outbox.recall (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', '12ba9d2c9f00'),
('FUNCTION', 'outbox.receipt (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', 'e2e6d33ca2bb'),
('FUNCTION', 'outbox.record_bounce (jsonb, text)', '{"outbox_bounces EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","owner EXECUTE"}'::text[], '4653dc140673', 'd37f7de5e419'),
('FUNCTION', 'outbox.record_card (text, text, text, jsonb, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '7841c9039096', '64452640c91d'),
('FUNCTION', 'outbox.record_card_edit (text, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'e92873dbfc08', '31f00381fc62'),
('FUNCTION', 'outbox.record_prompt (text, text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'e9339e393564', '26a5c769d25c'),
('FUNCTION', 'outbox.release_chat (text, text, text)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], 'abbfd27dc355', '25711236a2bb'),
('FUNCTION', 'outbox.remember (text, jsonb, interval)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '4772ee038287', '89845183ae59'),
('FUNCTION', 'outbox.request_key (text, jsonb)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '3d15acb88673', '7fe55108e246'),
('FUNCTION', 'outbox.requeue (text, integer, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'fad42d2be735', 'e86bcf1e5228'),
('FUNCTION', 'outbox.reset_step (text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6a215eed8218', 'e1dec3047081'),
('FUNCTION', 'outbox.resolve (text, text, text, integer, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '6bbde4097f59', 'bbb9d1bf2479'),
('FUNCTION', 'outbox.resume (text, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '468051e72922', '5514bf528330'),
('FUNCTION', 'outbox.revoke_token (text)', '{"owner EXECUTE"}'::text[], 'ca992c6330d1', 'df61d71ff84b'),
('FUNCTION', 'outbox.runs (text, integer, text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '8469eb630db0', 'f4f301e35b96'),
('FUNCTION', 'outbox.send_back (text, text, text, integer)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f5346d5d7cfe', '3fb82cf90dcc'),
('FUNCTION', 'outbox.stale_cards (text, text, integer)', '{"outbox_web EXECUTE","owner EXECUTE"}'::text[], '9e750469aeb8', 'ae0256c7e737'),
('FUNCTION', 'outbox.status ()', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', 'aa3a0fbd4dba'),
('FUNCTION', 'outbox.submit (text, jsonb, text, text, text)', '{"outbox_agent EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '9a6ee8f7f535', '9bd28b0f70c8'),
('FUNCTION', 'outbox.suppress (text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '48c2626f349e', '764d44d5886c'),
('FUNCTION', 'outbox.suppressed (text, integer, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '853b4a95f555', '3ba169435574'),
('FUNCTION', 'outbox.tools (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'ac18bf1b6abc', '7bb71a82fd22'),
('FUNCTION', 'outbox.uncancel (text, integer, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'c9bfc7285600', '15fea90456ea'),
('FUNCTION', 'outbox.unsuppress (text, text)', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '48c2626f349e', '76e935198917'),
('FUNCTION', 'outbox.verb_states (text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'd05f75ddc253', 'c46f492ba965'),
('FUNCTION', 'outbox_private.act_via (text, text)', '{"owner EXECUTE"}'::text[], 'ef7fe0d4fb5d', 'c4df065306e3'),
('FUNCTION', 'outbox_private.acting_via ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '7dbecac2157a'),
('FUNCTION', 'outbox_private.action_condition (jsonb, text[])', '{"owner EXECUTE"}'::text[], '0b6e53507720', '42aa4d193f13'),
('FUNCTION', 'outbox_private.action_id (text)', '{"owner EXECUTE"}'::text[], 'a975ae4584e4', '9e5a3ec46e3c'),
('FUNCTION', 'outbox_private.actor ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '982d9e3eb996', '26edec1fe81d'),
('FUNCTION', 'outbox_private.add_approval (outbox_private.destination, outbox_private.full_action, text)', '{"owner EXECUTE"}'::text[], '9613fd70a482', '028e735208dd'),
('FUNCTION', 'outbox_private.add_attempt (outbox_private.full_action, outbox_private.report)', '{"owner EXECUTE"}'::text[], '76589667ae52', 'fa87d7d122fd'),
('FUNCTION', 'outbox_private.add_counts (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '9e5d5153ac04', 'eabfe95cdfa1'),
('FUNCTION', 'outbox_private.add_minutes (int8multirange)', '{"owner EXECUTE"}'::text[], 'bcc77343e6ba', '9623bd714474'),
('FUNCTION', 'outbox_private.add_revision (outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], 'f5ee446d4194', '7a79cfb1b9bf'),
('FUNCTION', 'outbox_private.address_list_as_meant (text, text)', '{"owner EXECUTE"}'::text[], '7fe1708917d9', '1ccc62a2727e'),
('FUNCTION', 'outbox_private.address_matches (text, jsonb)', '{"owner EXECUTE"}'::text[], '73b6b6f9061f', '63f2388bc2b3'),
('FUNCTION', 'outbox_private.address_words (jsonb)', '{"owner EXECUTE"}'::text[], '8b53b3b6cc60', '2a5395260eca'),
('FUNCTION', 'outbox_private.admits (jsonb, text)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'd168ee0bb849', '97ba36b31081'),
('FUNCTION', 'outbox_private.after_hours (jsonb, timestamp with time zone, interval)', '{"owner EXECUTE"}'::text[], 'a24edbcf3f8b', '72491b831adf'),
('FUNCTION', 'outbox_private.aged_stretch (integer)', '{"owner EXECUTE"}'::text[], '0a6cdd10d896', '6aa9b74ee31d'),
('FUNCTION', 'outbox_private.agent_names ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '648d4821fc95'),
('FUNCTION', 'outbox_private.agents_in (int8multirange, integer)', '{"owner EXECUTE"}'::text[], 'f61c9611d8d5', '970725502799'),
('FUNCTION', 'outbox_private.all_states ()', '{"owner EXECUTE"}'::text[], 'f4089dff729c', '720f53538ebe'),
('FUNCTION', 'outbox_private.allowance (text, integer, bigint[])', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '1525ba90e9d0', 'ed3daea89af7'),
('FUNCTION', 'outbox_private.allowed_verbs (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', 'e65d6da80006'),
('FUNCTION', 'outbox_private.allows (outbox_private.transition, text, text)', '{"owner EXECUTE"}'::text[], '18855361d798', '7f06ff870ef9'),
('FUNCTION', 'outbox_private.amount_format (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '4cdf26acefe1', '77aa5390a026'),
('FUNCTION', 'outbox_private.amount_of (jsonb, jsonb, jsonb, integer)', '{"owner EXECUTE"}'::text[], '60360ff996e8', '2e34eedce879'),
('FUNCTION', 'outbox_private.announce (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], '6d53f053dd29', '2401aba727ef'),
('FUNCTION', 'outbox_private.announce_waiting ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'f9b92577ff64'),
('FUNCTION', 'outbox_private.answer_reads (uuid[], text, json, text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '0e22f5ed3c4e', '299f6946e09a'),
('FUNCTION', 'outbox_private.append_link (bigint, bigint, bytea, int8multirange, bytea)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '4dd67e104608', '82c4fb9c9a1e'),
('FUNCTION', 'outbox_private.apply_new_rules (bigint, integer)', '{"owner EXECUTE"}'::text[], 'cf6ec7c99485', '12aa5c51eed1'),
('FUNCTION', 'outbox_private.apply_report (jsonb, text[])', '{"owner EXECUTE"}'::text[], '5ec84967e4b3', '474ae33a53ed'),
('FUNCTION', 'outbox_private.apply_retention (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', 'd92584c4e974'),
('FUNCTION', 'outbox_private.apply_transition (text, outbox_private.queue[], jsonb[])', '{"owner EXECUTE"}'::text[], 'a38084fab367', '8df3da5e2f3a'),
('FUNCTION', 'outbox_private.approval_flags (outbox_private.destination)', '{"owner EXECUTE"}'::text[], 'd2b8e180ed97', '21dd7c8fde85'),
('FUNCTION', 'outbox_private.approval_scope (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', '6d91eb96ff31'),
('FUNCTION', 'outbox_private.approvals_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', '1d5a33a7c6aa'),
('FUNCTION', 'outbox_private.approvals_needed (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c023881361b4', '2af01559c922'),
('FUNCTION', 'outbox_private.approve_template (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], '42e5554484ef', '6fd7f9d446cf'),
('FUNCTION', 'outbox_private.approved_copies (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5a50a19a3b0c', 'e9e8bf76dd43'),
('FUNCTION', 'outbox_private.approvers (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '2e03a2c90592', '7b3bf328712e'),
('FUNCTION', 'outbox_private.arm (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], '7896a56b3563', '21013e7d1dbf'),
('FUNCTION', 'outbox_private.arming_heads ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '6b4d685a7c46'),
('FUNCTION', 'outbox_private.as_html (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', '6d0c31e29b57'),
('FUNCTION', 'outbox_private.as_selected (text)', '{"owner EXECUTE"}'::text[], '512d1b3620c9', 'f5555885c233'),
('FUNCTION', 'outbox_private.as_sorted_set (text[])', '{"owner EXECUTE"}'::text[], '8d34b1ff52e7', 'cbe0c2885dd2'),
('FUNCTION', 'outbox_private.ascii_url (text)', '{"owner EXECUTE"}'::text[], '42377b12f257', '77ba97683862'),
('FUNCTION', 'outbox_private.ask_for_approval (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], 'b0e0aab55b53', '8870f4af059c'),
('FUNCTION', 'outbox_private.ask_for_recount (bigint)', '{"owner EXECUTE"}'::text[], '416c81b5e224', 'fd5813164610'),
('FUNCTION', 'outbox_private.at_pointer (jsonb, text)', '{"owner EXECUTE"}'::text[], '6b4024f630a9', 'ef194e4053f6'),
('FUNCTION', 'outbox_private.attached_mail_likeness (text)', '{"owner EXECUTE"}'::text[], 'f4bc6a693db6', '128f236a8fa1'),
('FUNCTION', 'outbox_private.attachment_as_meant (jsonb)', '{"owner EXECUTE"}'::text[], '452cf2c73c42', 'cd21c1a54afd'),
('FUNCTION', 'outbox_private.attachments_as_meant (jsonb)', '{"owner EXECUTE"}'::text[], '476704f8dba8', 'a5cdf3cd67d3'),
('FUNCTION', 'outbox_private.await_parents (bigint, text[])', '{"owner EXECUTE"}'::text[], 'a3f34517afaa', 'e80b969e1003'),
('FUNCTION', 'outbox_private.awaits_fill (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '56f9188a1c98', '38e1fa4c2a57'),
('FUNCTION', 'outbox_private.awaits_notice (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '6f3f2469b2b9', 'e2a7289f0276'),
('FUNCTION', 'outbox_private.bad_calendar (text)', '{"owner EXECUTE"}'::text[], '091adf348e0b', '6a7ec34297a1'),
('FUNCTION', 'outbox_private.bad_input (text, text)', '{"owner EXECUTE"}'::text[], '665df10fc815', 'c0bc8dea8236'),
('FUNCTION', 'outbox_private.batch_fingerprints (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '16d2af2ab9bd', 'a304294a54fb'),
('FUNCTION', 'outbox_private.batch_flag (outbox_private.destination, bigint)', '{"owner EXECUTE"}'::text[], 'e4f2e97ee98c', 'a6548b2ee467'),
('FUNCTION', 'outbox_private.batch_lookalike_flags (outbox_private.destination, bigint, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '2dd4e3b431cf', 'a4d25cd91c7d'),
('FUNCTION', 'outbox_private.bearer ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'ee112f68f1ac', '7ed9d1f08ad2'),
('FUNCTION', 'outbox_private.begin_pause_change (text, text, text)', '{"owner EXECUTE"}'::text[], '8354b96688f9', 'ea2bcf06a930'),
('FUNCTION', 'outbox_private.begin_verb (text, text, integer, text)', '{"owner EXECUTE"}'::text[], '2c808008ef6c', '983cb9a40b1d'),
('FUNCTION', 'outbox_private.bind_as_meant (jsonb)', '{"owner EXECUTE"}'::text[], 'cd2450695f35', '90513723b2a1'),
('FUNCTION', 'outbox_private.blocked_by (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '61bac08e6efe'),
('FUNCTION', 'outbox_private.blocked_template (outbox_private.full_action, jsonb, text)', '{"owner EXECUTE"}'::text[], '1c1e1f67b53f', 'f422a03c9d5a'),
('FUNCTION', 'outbox_private.body_content (text, jsonb)', '{"owner EXECUTE"}'::text[], 'c573018d352e', 'f875fc40e42d'),
('FUNCTION', 'outbox_private.bounces_in_words (bigint)', '{"owner EXECUTE"}'::text[], 'c0a7983277b2', '399756f5d6b9'),
('FUNCTION', 'outbox_private.bounces_of (bigint)', '{"owner EXECUTE"}'::text[], 'cec33d47ea36', '939e864b968b'),
('FUNCTION', 'outbox_private.bound_keys (jsonb)', '{"owner EXECUTE"}'::text[], '1cc99e82c582', 'eaa30faf2456'),
('FUNCTION', 'outbox_private.bound_text (text, jsonb, text)', '{"owner EXECUTE"}'::text[], '7930c9ce6e79', 'd8a311bd84a9'),
('FUNCTION', 'outbox_private.bounded_bytes (text, jsonb)', '{"owner EXECUTE"}'::text[], '75c493144a18', '7f32da54c825'),
('FUNCTION', 'outbox_private.built_key (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'cffee77d4404', '0b0c593ae932'),
('FUNCTION', 'outbox_private.calendar_as_meant (jsonb)', '{"owner EXECUTE"}'::text[], 'e45f99c61ef9', 'a4f6c1d15610'),
('FUNCTION', 'outbox_private.calendar_clock (jsonb)', '{"owner EXECUTE"}'::text[], 'f26e011d18cf', 'b4e27b4bae59'),
('FUNCTION', 'outbox_private.calendar_duration (jsonb)', '{"owner EXECUTE"}'::text[], '5570844a0fb3', '8c6cfcd2e3a6'),
('FUNCTION', 'outbox_private.calendar_identity (text)', '{"owner EXECUTE"}'::text[], 'b523204e6c8b', 'e9a5a5876cee'),
('FUNCTION', 'outbox_private.calendar_mailboxes (jsonb)', '{"owner EXECUTE"}'::text[], 'df5f638a36a4', '69593726b2a5'),
('FUNCTION', 'outbox_private.calendar_properties (text)', '{"owner EXECUTE"}'::text[], '17316555eba4', '12a8549cbeff'),
('FUNCTION', 'outbox_private.calendar_property (text)', '{"owner EXECUTE"}'::text[], 'ad81e81d0649', '9a161809e1b0'),
('FUNCTION', 'outbox_private.calendar_text (jsonb)', '{"owner EXECUTE"}'::text[], '06f5afcf78a8', 'd7d20ce49c24'),
('FUNCTION', 'outbox_private.calendar_time (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '59834db360b0', 'afe976404956'),
('FUNCTION', 'outbox_private.calendar_warnings (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'dd827984630b', '81bb62d93f4e'),
('FUNCTION', 'outbox_private.cap_flag (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], '7c54511ee3ec', 'e000aa05b2ce'),
('FUNCTION', 'outbox_private.cap_gate (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '940c0cac3426', '60cf8fa2849f'),
('FUNCTION', 'outbox_private.card_content (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '1832cd694a33'),
('FUNCTION', 'outbox_private.card_version (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '6cfec70fb533'),
('FUNCTION', 'outbox_private.chain_lag ()', '{"owner EXECUTE"}'::text[], '15f450a59134', 'ac4466b5b254'),
('FUNCTION', 'outbox_private.chain_problem ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '8d6792c647fe'),
('FUNCTION', 'outbox_private.chain_state (bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'b11d1011b0e0', 'a40b0ac8539d'),
('FUNCTION', 'outbox_private.change_action (text, outbox_private.full_action, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'c9798b0fdb26', '9478b310b390'),
('FUNCTION', 'outbox_private.charted_as (text, jsonb, text)', '{"owner EXECUTE"}'::text[], '5228634fb1e8', '4b9217135fbb'),
('FUNCTION', 'outbox_private.chat_problems (boolean)', '{"owner EXECUTE"}'::text[], '1fafc3d7aeb5', '7b5ab7ee5bf0'),
('FUNCTION', 'outbox_private.check_attachment (text, jsonb)', '{"owner EXECUTE"}'::text[], '6cf3da50ca3d', '6a5710b0d7f2'),
('FUNCTION', 'outbox_private.check_attachments (text, jsonb)', '{"owner EXECUTE"}'::text[], 'feda34addb7d', 'ae0bdc999cca'),
('FUNCTION', 'outbox_private.check_binding (text, jsonb, bigint)', '{"owner EXECUTE"}'::text[], '93f3f0212439', '4f80ec96e605'),
('FUNCTION', 'outbox_private.check_body_bytes (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd325bbaea608', '012f75ef2b36'),
('FUNCTION', 'outbox_private.check_body_type (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd325bbaea608', 'ef5543090d2e'),
('FUNCTION', 'outbox_private.check_columns (outbox.actions, outbox.actions, text[], text)', '{"owner EXECUTE"}'::text[], '845582f311f2', '4ceeb3bb3e11'),
('FUNCTION', 'outbox_private.check_continuity (bigint, boolean)', '{"owner EXECUTE"}'::text[], '05f77d93174f', '362f73ae53ce'),
('FUNCTION', 'outbox_private.check_digest (jsonb, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '816fefac64c5', '0fd7e7097de5'),
('FUNCTION', 'outbox_private.check_field (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '76aa1b176a19', '391a6caebb35'),
('FUNCTION', 'outbox_private.check_field_rules (jsonb, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '16db912293ed', '2464ba95155b'),
('FUNCTION', 'outbox_private.check_guard (text, jsonb)', '{"owner EXECUTE"}'::text[], 'abdda50f2199', '19d4dcc5c924'),
('FUNCTION', 'outbox_private.check_headers (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '8c90637768c1', '08494b7a9945'),
('FUNCTION', 'outbox_private.check_json_type (text, jsonb, text)', '{"owner EXECUTE"}'::text[], '23f7db8f1600', '1efaba8ae4fe'),
('FUNCTION', 'outbox_private.check_key_parts (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], '9639c6a6570a', '54d098cce6aa'),
('FUNCTION', 'outbox_private.check_members (text, jsonb, text[])', '{"owner EXECUTE"}'::text[], 'c16b911678ad', '3c099f73171d'),
('FUNCTION', 'outbox_private.check_message_ids (text, jsonb)', '{"owner EXECUTE"}'::text[], 'fc28ce17a661', 'ea13f16280b3'),
('FUNCTION', 'outbox_private.check_money (outbox_private.destination, outbox_private.full_action, outbox_private.revision, text)', '{"owner EXECUTE"}'::text[], 'caa294ad7fb7', 'd3f2eee4f819'),
('FUNCTION', 'outbox_private.check_multipart (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '694c75636956', '972af15593f0'),
('FUNCTION', 'outbox_private.check_name (text, text)', '{"owner EXECUTE"}'::text[], 'df039eeb85e5', 'e5ebfddc01dc'),
('FUNCTION', 'outbox_private.check_note (text, text)', '{"owner EXECUTE"}'::text[], 'df039eeb85e5', '7ba49c6c05b9'),
('FUNCTION', 'outbox_private.check_paging (integer, text)', '{"owner EXECUTE"}'::text[], 'a8479d8de9f6', 'f3983cddf54d'),
('FUNCTION', 'outbox_private.check_parent (text, text, bigint)', '{"owner EXECUTE"}'::text[], '6412d78903d7', '0486c4b6d3f8'),
('FUNCTION', 'outbox_private.check_payload (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '261042e7a4b6', '762cea2c82ce'),
('FUNCTION', 'outbox_private.check_raw (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '694c75636956', '9d095341a4be'),
('FUNCTION', 'outbox_private.check_release (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '0e09830ffe73', '7304ec87a5bc'),
('FUNCTION', 'outbox_private.check_report (jsonb)', '{"owner EXECUTE"}'::text[], 'c61c985a9b69', '4323fbe52099'),
('FUNCTION', 'outbox_private.check_resend (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'f204ec31fb0f', 'ce19ce4d2d5f'),
('FUNCTION', 'outbox_private.check_same_parts (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], 'bed81764ed2c', 'c22387a473a4'),
('FUNCTION', 'outbox_private.check_span (text, interval)', '{"owner EXECUTE"}'::text[], '8ffa5f610b38', '8beb0c64b941'),
('FUNCTION', 'outbox_private.check_structured_header (text, text, text, text)', '{"owner EXECUTE"}'::text[], '96d76bd0b5fe', '7d0cabc8d2a3'),
('FUNCTION', 'outbox_private.check_template (jsonb, integer, jsonb)', '{"owner EXECUTE"}'::text[], 'b7c3d4583213', '15c6205aad98'),
('FUNCTION', 'outbox_private.check_time (text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '97c210b7dfeb', '100134d8f31f'),
('FUNCTION', 'outbox_private.check_tool_is_named (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '5c1a65fd47ec', '36120c86fca3'),
('FUNCTION', 'outbox_private.check_upload (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '270c5da7467d', '97854edf3cd7'),
('FUNCTION', 'outbox_private.checked_bind (jsonb, jsonb, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'deafa30dc15d', 'f0d3e818bd33'),
('FUNCTION', 'outbox_private.checked_key (text)', '{"owner EXECUTE"}'::text[], '1cac165b94c4', 'b184a1c2900e'),
('FUNCTION', 'outbox_private.checked_now ()', '{"owner EXECUTE"}'::text[], '5cb029883f2a', '72057d9a6984'),
('FUNCTION', 'outbox_private.checked_parents (text[], bigint)', '{"owner EXECUTE"}'::text[], 'e0a329e80bee', 'a550c059ec2f'),
('FUNCTION', 'outbox_private.checked_revision (outbox_private.destination, outbox_private.full_action, jsonb, text)', '{"owner EXECUTE"}'::text[], '5a8b31b01df0', '6f08a77807e1'),
('FUNCTION', 'outbox_private.cid_url ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', 'efcbdb60b770'),
('FUNCTION', 'outbox_private.cids_in (text)', '{"owner EXECUTE"}'::text[], '66f9e51c8d3f', 'f74c08d34371'),
('FUNCTION', 'outbox_private.clear_expired ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', '1aa2f1a8315b'),
('FUNCTION', 'outbox_private.clock_in_words (timestamp without time zone, boolean)', '{"owner EXECUTE"}'::text[], 'd81afe62e894', '5498a362dabd'),
('FUNCTION', 'outbox_private.clock_lead ()', '{"owner EXECUTE"}'::text[], '3fe1406a8254', 'b5d3adc795e7'),
('FUNCTION', 'outbox_private.close_attempt (outbox_private.full_action, outbox_private.report)', '{"owner EXECUTE"}'::text[], '76589667ae52', '5a545c183ecd'),
('FUNCTION', 'outbox_private.cluster_identity ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '21b3ec250a4b'),
('FUNCTION', 'outbox_private.code_faults (boolean)', '{"owner EXECUTE"}'::text[], '49959dd02c2c', '7c6cd607b9a0'),
('FUNCTION', 'outbox_private.code_hashes (text, oid)', '{"owner EXECUTE"}'::text[], '67f2c7578c61', '22a58a8a9658'),
('FUNCTION', 'outbox_private.commit_batch (bigint, bigint, jsonb, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '6c968bf0579d', '718fa46818d6'),
('FUNCTION', 'outbox_private.commit_durably ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', '9def6f3b80b2'),
('FUNCTION', 'outbox_private.commit_lazily ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'd69a5c5d3dab'),
('FUNCTION', 'outbox_private.commits_durably ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', 'b25d76f345c2'),
('FUNCTION', 'outbox_private.compare_anew (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '0e09830ffe73', '6233d4d4e648'),
('FUNCTION', 'outbox_private.contains (text, text)', '{"owner EXECUTE"}'::text[], '653d1ec85242', '7ca40d7b1371'),
('FUNCTION', 'outbox_private.content_hash (outbox_private.destination, text)', '{"owner EXECUTE"}'::text[], '785ccd72a7c9', '1b7a7b3baa82'),
('FUNCTION', 'outbox_private.content_key (text, outbox_private.destination, text)', '{"owner EXECUTE"}'::text[], 'ba9738a84954', '1231a796b1a2'),
('FUNCTION', 'outbox_private.content_stem (text)', '{"owner EXECUTE"}'::text[], '1cac165b94c4', '995e7121cbc1'),
('FUNCTION', 'outbox_private.content_twin_flags (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', 'fb1186836ccb'),
('FUNCTION', 'outbox_private.content_warnings (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c88b133dbb04', '60d81b08534a'),
('FUNCTION', 'outbox_private.content_window (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '6d392297be7a', 'dbeffb35bee5'),
('FUNCTION', 'outbox_private.correction_number (bigint, integer)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f4b968631bc6', 'ddc85e31348a'),
('FUNCTION', 'outbox_private.count_enqueues (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], 'fdfa5f0db456', '943849248da4'),
('FUNCTION', 'outbox_private.count_in (outbox_private.spending)', '{"owner EXECUTE"}'::text[], 'd916261b9b26', 'f4186aee0f46'),
('FUNCTION', 'outbox_private.count_pass (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '932fd900650e', '32a462724dac'),
('FUNCTION', 'outbox_private.count_queue (bigint)', '{"owner EXECUTE"}'::text[], '1893484fd006', 'f421819fdfc0'),
('FUNCTION', 'outbox_private.count_recipients (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '932fd900650e', '44f4d8127f47'),
('FUNCTION', 'outbox_private.count_runs (int8multirange, integer)', '{"owner EXECUTE"}'::text[], '963c4da91215', 'e4fb49090fe9'),
('FUNCTION', 'outbox_private.count_spending (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '932fd900650e', 'cde075f71f61'),
('FUNCTION', 'outbox_private.count_state (text, bigint, integer)', '{"owner EXECUTE"}'::text[], 'a5fba085afef', '54bca698b13f'),
('FUNCTION', 'outbox_private.count_untold (text)', '{"owner EXECUTE"}'::text[], 'b1eb7e4c18d0', 'a5a6eb2df989'),
('FUNCTION', 'outbox_private.counted_as (text, jsonb)', '{"owner EXECUTE"}'::text[], 'cdb24f5f1c8c', 'e1a6ad96f902'),
('FUNCTION', 'outbox_private.counts_by_minute (int8multirange)', '{"owner EXECUTE"}'::text[], '652cbd714b4e', '2c498513390f'),
('FUNCTION', 'outbox_private.covers (jsonb, text[], text)', '{"owner EXECUTE"}'::text[], 'd79bdf0f0348', '489087cba20c'),
('FUNCTION', 'outbox_private.currency_code (jsonb)', '{"owner EXECUTE"}'::text[], '04b2115f8636', 'c2650bb728cc'),
('FUNCTION', 'outbox_private.currency_exponent (jsonb, text)', '{"owner EXECUTE"}'::text[], '5b320d18b6f6', '8c4868ade622'),
('FUNCTION', 'outbox_private.currency_in (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'e24d37527c64', 'c72cccd7bbe6'),
('FUNCTION', 'outbox_private.dates_in_words (text)', '{"owner EXECUTE"}'::text[], 'e4ccd9cf182a', 'a6d5415edf35'),
('FUNCTION', 'outbox_private.day_pattern ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '15284dd149a9'),
('FUNCTION', 'outbox_private.decider ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '173ed6337a0a'),
('FUNCTION', 'outbox_private.decision_in_words (jsonb)', '{"owner EXECUTE"}'::text[], 'f61a30a1dd64', '6770ccc65498'),
('FUNCTION', 'outbox_private.decoded (jsonb)', '{"owner EXECUTE"}'::text[], 'ab3b0628cfe2', 'a0e06b736854'),
('FUNCTION', 'outbox_private.decoded_container (jsonb)', '{"owner EXECUTE"}'::text[], 'e45f99c61ef9', '4c18cfe50a22'),
('FUNCTION', 'outbox_private.decoded_name (text, text)', '{"owner EXECUTE"}'::text[], '1dc96b68ea35', '1d6e1ecf5cd0'),
('FUNCTION', 'outbox_private.describe_state (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', 'ecf5454001c7'),
('FUNCTION', 'outbox_private.deserves_card (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', 'd215a5d91bcd'),
('FUNCTION', 'outbox_private.destination_of (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '8e5abdd1d360', 'e3dd8e18940a'),
('FUNCTION', 'outbox_private.digest_actions (bigint)', '{"owner EXECUTE"}'::text[], 'e738622d14e5', '6258160124a2'),
('FUNCTION', 'outbox_private.digest_is_due (jsonb, outbox_private.progress, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'ca742210ccba', 'cbbeb08a9356'),
('FUNCTION', 'outbox_private.digest_kind (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '797bb3499e94'),
('FUNCTION', 'outbox_private.digest_line (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '5fcd4466ae36'),
('FUNCTION', 'outbox_private.digest_problems (jsonb, bigint)', '{"owner EXECUTE"}'::text[], '02a54cd0f2f7', 'fb1bf23cd6d9'),
('FUNCTION', 'outbox_private.digest_room (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '4817180a4033', '21f646a83f58'),
('FUNCTION', 'outbox_private.digest_words (jsonb, bigint, outbox_private.full_action[], text, integer)', '{"owner EXECUTE"}'::text[], '4852c1415c76', 'ed1c07375fca'),
('FUNCTION', 'outbox_private.dispatcher_alive ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', '40021a5ca72d'),
('FUNCTION', 'outbox_private.dispatcher_connected ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', 'ff264f8f6006'),
('FUNCTION', 'outbox_private.dispatcher_is_idle ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', '714d0877127e'),
('FUNCTION', 'outbox_private.dispatcher_overview ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', '11a4e473d76d'),
('FUNCTION', 'outbox_private.dispatcher_status ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', 'bfad96a54e36'),
('FUNCTION', 'outbox_private.distrust_lookup (text, text, text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'b9912751d782', '8acf5e8d4f17'),
('FUNCTION', 'outbox_private.drop_doubled_rows ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', 'df5737469502'),
('FUNCTION', 'outbox_private.drop_stale_announcements (bigint)', '{"owner EXECUTE"}'::text[], '4822967cd0aa', '9e6f59240301'),
('FUNCTION', 'outbox_private.due (text, integer, bigint, integer, bigint[], jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '491107b72436', '018414953aa9'),
('FUNCTION', 'outbox_private.due_condition ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', 'b555c44b6862'),
('FUNCTION', 'outbox_private.earliest_due ()', '{"owner EXECUTE"}'::text[], 'fc5ca71eb81e', 'bc9404c6fc55'),
('FUNCTION', 'outbox_private.earliest_release (outbox_private.destination, timestamp with time zone, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'c1eaa1d11d60', '941b2310c1fc'),
('FUNCTION', 'outbox_private.edited_flag (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', 'e330c7a52c20'),
('FUNCTION', 'outbox_private.elapsed (timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'fc59188cd046', '220b13016071'),
('FUNCTION', 'outbox_private.encoded_word ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', 'b6401351b462'),
('FUNCTION', 'outbox_private.end_outage (text)', '{"owner EXECUTE"}'::text[], 'f0844d17ee31', '23de62203845'),
('FUNCTION', 'outbox_private.end_step (outbox_private.step, text, jsonb, text)', '{"owner EXECUTE"}'::text[], '4584cece547c', '92eb110cbc81'),
('FUNCTION', 'outbox_private.enqueue_again (outbox_private.full_action, jsonb, text)', '{"owner EXECUTE"}'::text[], 'e6314a08837d', '05636b08c322'),
('FUNCTION', 'outbox_private.enqueue_new (outbox_private.full_action, jsonb, outbox_private.destination, boolean, boolean)', '{"owner EXECUTE"}'::text[], '6b918a35dd09', '92dfaf4db6c8'),
('FUNCTION', 'outbox_private.entries_as_meant (text, text, jsonb)', '{"owner EXECUTE"}'::text[], '3fb78560e921', 'bff344872761'),
('FUNCTION', 'outbox_private.entry_as_meant (text, text, jsonb)', '{"owner EXECUTE"}'::text[], '4b6f0bbb0a62', 'df44c97fadce'),
('FUNCTION', 'outbox_private.envelope_address (text, text)', '{"owner EXECUTE"}'::text[], '74bac90d3557', '20c63184188d'),
('FUNCTION', 'outbox_private.epoch_us (timestamp with time zone)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'dec4f76a1375', '4af81cc8040f'),
('FUNCTION', 'outbox_private.equals (text, text)', '{"owner EXECUTE"}'::text[], '653d1ec85242', '11a38257e724'),
('FUNCTION', 'outbox_private.erasable_members ()', '{"owner EXECUTE"}'::text[], 'f4089dff729c', '173f84f0e27b'),
('FUNCTION', 'outbox_private.erase_aged (bigint[], text[])', '{"owner EXECUTE"}'::text[], 'cb12a0774477', '27bd7cedf632'),
('FUNCTION', 'outbox_private.erase_bounces (bigint[])', '{"owner EXECUTE"}'::text[], '272ee6737fac', '1fb93f324128'),
('FUNCTION', 'outbox_private.erase_content (bigint[], jsonb)', '{"owner EXECUTE"}'::text[], '1bae0da528a1', '925db605e3e1'),
('FUNCTION', 'outbox_private.erase_notifications (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', '18cfaf354ab4'),
('FUNCTION', 'outbox_private.erase_notifications_about (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '016eb8b3b656'),
('FUNCTION', 'outbox_private.etag (outbox_private.full_action)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a85f0e4fad9b', '386846d27b3a'),
('FUNCTION', 'outbox_private.event_condition ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '2fe2348ca819'),
('FUNCTION', 'outbox_private.event_json (outbox_private.event)', '{"owner EXECUTE"}'::text[], '1ae81c8b7d92', '8a986c76df34'),
('FUNCTION', 'outbox_private.event_time (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '67e2bbef98cc', 'ca8b804246e5'),
('FUNCTION', 'outbox_private.events_in (int8multirange, integer)', '{"owner EXECUTE"}'::text[], 'b51597aadfdf', 'c0763eebd02f'),
('FUNCTION', 'outbox_private.events_to_chain (int8multirange)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'f35b8521c294', '40b255dcfbbe'),
('FUNCTION', 'outbox_private.exact_state (text, timestamp with time zone, jsonb)', '{"owner EXECUTE"}'::text[], 'ce74650f212b', 'ff7a02f2a346'),
('FUNCTION', 'outbox_private.examine (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5d84dd846d10', '5bf4385fe6a2'),
('FUNCTION', 'outbox_private.expire (timestamp with time zone, integer)', '{"owner EXECUTE"}'::text[], 'c59b56cc0b30', 'b69783525a37'),
('FUNCTION', 'outbox_private.explain_doubt (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', 'd7c3bdba2c6b'),
('FUNCTION', 'outbox_private.failed_only_a_condition (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '3ecce2d5d915'),
('FUNCTION', 'outbox_private.failing_digest ()', '{"owner EXECUTE"}'::text[], '99c751de1a8a', '3382aaed8733'),
('FUNCTION', 'outbox_private.faults (boolean)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '49959dd02c2c', 'cfba3a932d5a'),
('FUNCTION', 'outbox_private.field_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', '001c1e2e2591'),
('FUNCTION', 'outbox_private.file_names (jsonb)', '{"owner EXECUTE"}'::text[], '3b4661c1e9af', '393ebc3e2dfc'),
('FUNCTION', 'outbox_private.fill_template (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5d84dd846d10', '7b28a8566ee2'),
('FUNCTION', 'outbox_private.filled_digest (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'ad82de979bf6', '5fa75e6d6796'),
('FUNCTION', 'outbox_private.filter_flag (jsonb, text)', '{"owner EXECUTE"}'::text[], '500538a1a90d', '51f629dac4b4'),
('FUNCTION', 'outbox_private.filter_states (jsonb)', '{"owner EXECUTE"}'::text[], 'eb5caab091c8', '19b560fa3cfc'),
('FUNCTION', 'outbox_private.filter_text (jsonb, text)', '{"owner EXECUTE"}'::text[], '03f1de065c40', '66c7bac3db5e'),
('FUNCTION', 'outbox_private.filter_time (jsonb, text)', '{"owner EXECUTE"}'::text[], 'ba2556dd9b0b', '40f81f2f82e0'),
('FUNCTION', 'outbox_private.find (jsonb, integer, text)', '{"owner EXECUTE"}'::text[], '58fffd395a4e', '3bc1d366a5c7'),
('FUNCTION', 'outbox_private.find_destination (text, boolean)', '{"owner EXECUTE"}'::text[], 'b5922927908b', '7b89d0d41b70'),
('FUNCTION', 'outbox_private.find_in_queue (bigint)', '{"owner EXECUTE"}'::text[], 'dcd08ffaa267', '20f4b11b4873'),
('FUNCTION', 'outbox_private.find_link (text)', '{"owner EXECUTE"}'::text[], '595a066929cb', 'ed766aef202a'),
('FUNCTION', 'outbox_private.find_revision (bigint, integer)', '{"owner EXECUTE"}'::text[], '2fc9dfcd4935', 'cbf745b35a83'),
('FUNCTION', 'outbox_private.find_runs (text, text, integer, text)', '{"owner EXECUTE"}'::text[], '4097ac22d8fa', 'e5d525633f44'),
('FUNCTION', 'outbox_private.find_stored_addresses (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '385ad9448795', '4cf831bd7f44'),
('FUNCTION', 'outbox_private.find_twin (outbox_private.destination, bigint, uuid, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'b33b61933335', 'a31be7217eee'),
('FUNCTION', 'outbox_private.find_weakness (text)', '{"owner EXECUTE"}'::text[], '1cac165b94c4', 'bc3bde65adae'),
('FUNCTION', 'outbox_private.fingerprint (outbox_private.destination, jsonb, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '1a46576e92b0', '9152810b9eac'),
('FUNCTION', 'outbox_private.finish_rank (bigint)', '{"owner EXECUTE"}'::text[], '23179778fdde', '24341bbd63c6'),
('FUNCTION', 'outbox_private.finish_time (bigint)', '{"owner EXECUTE"}'::text[], 'dcfea16256fe', '854c02a9526c'),
('FUNCTION', 'outbox_private.first_use (bigint, text, interval)', '{"owner EXECUTE"}'::text[], '79ab07c1b18a', 'b322e933dc26'),
('FUNCTION', 'outbox_private.first_values (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'ebec598089a1', '0ca217e50c81'),
('FUNCTION', 'outbox_private.flag (text, text)', '{"owner EXECUTE"}'::text[], '2f4ce27e381f', '276a77439bff'),
('FUNCTION', 'outbox_private.flag_suppressed (bigint)', '{"owner EXECUTE"}'::text[], '1893484fd006', '9ce9128f5ac8'),
('FUNCTION', 'outbox_private.flags_when_sent (boolean, text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'cf0b98b049d4', '82e8adee04a7'),
('FUNCTION', 'outbox_private.folded_domain (text, jsonb)', '{"owner EXECUTE"}'::text[], 'd3eab70b4306', 'ce4e3adbeee2'),
('FUNCTION', 'outbox_private.follow_up_bounces (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', 'ec2f04917714'),
('FUNCTION', 'outbox_private.form_content (jsonb)', '{"owner EXECUTE"}'::text[], 'ab3b0628cfe2', '58fb397f2a70'),
('FUNCTION', 'outbox_private.from_epoch_us (bigint)', '{"owner EXECUTE"}'::text[], '7c06eb45d549', '18a212a2f16e'),
('FUNCTION', 'outbox_private.full_receipt (outbox_private.full_action, text, text, boolean, boolean, integer)', '{"owner EXECUTE"}'::text[], 'cabe5960c75f', 'b73c1b615759'),
('FUNCTION', 'outbox_private.further_waits (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '5a0d007133fe'),
('FUNCTION', 'outbox_private.has_bounced (bigint)', '{"owner EXECUTE"}'::text[], '2ecae71fd56a', 'd3d61f7322b8'),
('FUNCTION', 'outbox_private.has_control (text)', '{"owner EXECUTE"}'::text[], '18bcace57251', '37a095bc0bc7'),
('FUNCTION', 'outbox_private.has_correction (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '44937587452e'),
('FUNCTION', 'outbox_private.has_ended (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '12ac803b44b5'),
('FUNCTION', 'outbox_private.has_forgotten (jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'b6064f1a291b', 'accdcb4078af'),
('FUNCTION', 'outbox_private.has_holder (outbox_private.chat)', '{"owner EXECUTE"}'::text[], '4f06b65f1486', 'e75963ff4725'),
('FUNCTION', 'outbox_private.has_news (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', 'e04300e41148'),
('FUNCTION', 'outbox_private.has_other_amounts (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '4ec6f39c74b3', 'e597295a59a2'),
('FUNCTION', 'outbox_private.has_passed (timestamp with time zone)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '4d18b523b554', 'fe872b37bc12'),
('FUNCTION', 'outbox_private.has_role (text)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'df861cb7145c', 'e078f9c0622f'),
('FUNCTION', 'outbox_private.has_stranded_actions (text, boolean)', '{"owner EXECUTE"}'::text[], '5f8816e32863', '9c2bbe897dfe'),
('FUNCTION', 'outbox_private.head_text (outbox_private.chain_link)', '{"owner EXECUTE"}'::text[], '5f7390b709b4', '7ee8377924f4'),
('FUNCTION', 'outbox_private.header_as_meant (text, text, jsonb)', '{"owner EXECUTE"}'::text[], 'e7c52993b8e9', 'f0506ae450ab'),
('FUNCTION', 'outbox_private.headers_as_meant (text, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd54fb195ef8e', '80b46bc07541'),
('FUNCTION', 'outbox_private.hidden_destinations ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'f4089dff729c', 'fe163bfc6ed2'),
('FUNCTION', 'outbox_private.history (outbox_private.full_action, integer)', '{"owner EXECUTE"}'::text[], 'fda057b121ba', 'a9c3704ce36e'),
('FUNCTION', 'outbox_private.holds_hour (text)', '{"owner EXECUTE"}'::text[], 'dfb89fc97c9d', 'fa64047914e5'),
('FUNCTION', 'outbox_private.hook_key (text, outbox_private.full_action, text, bigint)', '{"owner EXECUTE"}'::text[], 'e28693d2edec', '97c9eaf4b4de'),
('FUNCTION', 'outbox_private.hooks ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '26529bc10935'),
('FUNCTION', 'outbox_private.identify ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', '57d065485255'),
('FUNCTION', 'outbox_private.if_on_time (int8range, anyelement)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'f5a25d47c721', '6ed152e70ec0'),
('FUNCTION', 'outbox_private.inline_places (jsonb)', '{"owner EXECUTE"}'::text[], 'ab3b0628cfe2', 'fd86e269714a'),
('FUNCTION', 'outbox_private.inline_warnings (jsonb)', '{"owner EXECUTE"}'::text[], '2d5251e9821a', '50da66681733'),
('FUNCTION', 'outbox_private.insert_action (outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '34b87f2055e4', 'edd03de6e4c1'),
('FUNCTION', 'outbox_private.is_about_any (bigint, text[])', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '4a946bdab5dc', 'd5d2773d4569'),
('FUNCTION', 'outbox_private.is_about_hidden (text, jsonb, text[])', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a838b53c45a2', '7964fb34013e'),
('FUNCTION', 'outbox_private.is_acting ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'bf84d3d60e93', '17c72c62b21e'),
('FUNCTION', 'outbox_private.is_active (outbox_private.control, bigint)', '{"owner EXECUTE"}'::text[], '2872814e530f', '6e50a6c29835'),
('FUNCTION', 'outbox_private.is_archived (text)', '{"owner EXECUTE"}'::text[], '2e394ef6c253', 'e844fe95696f'),
('FUNCTION', 'outbox_private.is_bad_address (text, text)', '{"owner EXECUTE"}'::text[], '863d119e3dab', 'aef5959af55c'),
('FUNCTION', 'outbox_private.is_base64 (text)', '{"owner EXECUTE"}'::text[], 'e7943e14cbd1', '44290b1f5d4c'),
('FUNCTION', 'outbox_private.is_blank_member (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'a9a6599d5d42', 'b5e928784e8e'),
('FUNCTION', 'outbox_private.is_configured_write (jsonb, text)', '{"owner EXECUTE"}'::text[], '4361236cfea4', 'aa56598ebf3f'),
('FUNCTION', 'outbox_private.is_current_epoch (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', 'd8f42790a141'),
('FUNCTION', 'outbox_private.is_denied (text, jsonb)', '{"owner EXECUTE"}'::text[], '349497974787', 'c59637d89ed3'),
('FUNCTION', 'outbox_private.is_digest (boolean, text)', '{"owner EXECUTE"}'::text[], '7accb7f801dd', 'fb88f7dbbb6e'),
('FUNCTION', 'outbox_private.is_duplicate_run (jsonb)', '{"owner EXECUTE"}'::text[], '6ffceb094744', '89a35aa57c9f'),
('FUNCTION', 'outbox_private.is_editing (timestamp with time zone)', '{"owner EXECUTE"}'::text[], '00d2b30a6b77', '6df505f14131'),
('FUNCTION', 'outbox_private.is_forgotten (outbox_private.journal_entry)', '{"owner EXECUTE"}'::text[], '3b8f0446bab7', '35c044e170eb'),
('FUNCTION', 'outbox_private.is_fresh_heartbeat (timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'bfb8bc204141', 'f3d424af59fa'),
('FUNCTION', 'outbox_private.is_hidden (bigint, text, text, text[])', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '72729772b8b4', '8bd819f8cac6'),
('FUNCTION', 'outbox_private.is_hidden_event (bigint, text, jsonb, text, text[])', '{"owner EXECUTE"}'::text[], 'ac92160fa4da', '8e716930bea9'),
('FUNCTION', 'outbox_private.is_imminent (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', 'b2bb62e9d7cc'),
('FUNCTION', 'outbox_private.is_known_currency (jsonb, text)', '{"owner EXECUTE"}'::text[], '287689d5c193', '5426744d1f01'),
('FUNCTION', 'outbox_private.is_known_to_have_arrived (outbox_private.full_action)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '389cf77a68e0', '426e6abb33f9'),
('FUNCTION', 'outbox_private.is_large (integer)', '{"owner EXECUTE"}'::text[], 'ff8f160fc24e', '4a323e97ec4f'),
('FUNCTION', 'outbox_private.is_name (text)', '{"owner EXECUTE"}'::text[], '18bcace57251', '98a919c90f44'),
('FUNCTION', 'outbox_private.is_outweighed (outbox_private.full_action, outbox_private.report)', '{"owner EXECUTE"}'::text[], '76589667ae52', '61e5516ddd5d'),
('FUNCTION', 'outbox_private.is_own_role (oid)', '{"owner EXECUTE"}'::text[], 'ef14d8add82d', '8257a91a3fa3'),
('FUNCTION', 'outbox_private.is_read (jsonb, text, jsonb)', '{"owner EXECUTE"}'::text[], '8ff378ce4678', '0198f7f4f32f'),
('FUNCTION', 'outbox_private.is_refused (outbox_private.full_action, jsonb, outbox_private.destination)', '{"owner EXECUTE"}'::text[], '4fe2e21a9ef8', 'f372ad67777b'),
('FUNCTION', 'outbox_private.is_replaceable (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '1d9f84e4e7ec'),
('FUNCTION', 'outbox_private.is_restricted (text)', '{"owner EXECUTE"}'::text[], 'e21f115206ed', '304335917078'),
('FUNCTION', 'outbox_private.is_run_event (text, text)', '{"owner EXECUTE"}'::text[], '1357c3d5d621', 'f6c35d42bcad'),
('FUNCTION', 'outbox_private.is_same_text (outbox_private.chat_notice, integer, integer, jsonb)', '{"owner EXECUTE"}'::text[], '6fabf8e1d751', '4026cd1b5b45'),
('FUNCTION', 'outbox_private.is_sent_back (text, jsonb)', '{"owner EXECUTE"}'::text[], 'f8427d30f20d', '5ba0c9ac0e97'),
('FUNCTION', 'outbox_private.is_serializable ()', '{"owner EXECUTE"}'::text[], 'bf84d3d60e93', 'f3dc20f8d4bb'),
('FUNCTION', 'outbox_private.is_shown (jsonb)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '05070e827c47', 'ab954785b04e'),
('FUNCTION', 'outbox_private.is_stale (outbox_private.full_action, text, boolean)', '{"owner EXECUTE"}'::text[], '0aa2ebc1e9e8', '340c30e315fc'),
('FUNCTION', 'outbox_private.is_tool_call (jsonb)', '{"owner EXECUTE"}'::text[], 'b03d9e04d512', '2fa11076f724'),
('FUNCTION', 'outbox_private.is_trusted (text, jsonb)', '{"owner EXECUTE"}'::text[], '349497974787', '73cf1d4d281b'),
('FUNCTION', 'outbox_private.is_unfinished (text, jsonb)', '{"owner EXECUTE"}'::text[], 'f8427d30f20d', '1c5d84772167'),
('FUNCTION', 'outbox_private.is_unsettled (text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '7ff82841dce5', '688976083567'),
('FUNCTION', 'outbox_private.is_waiting (text)', '{"owner EXECUTE"}'::text[], '40ffbe03748b', '9fac41828003'),
('FUNCTION', 'outbox_private.is_waived (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], 'e0605920a593', 'a83341414508'),
('FUNCTION', 'outbox_private.is_worth_announcing (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', 'e1d8d6830175'),
('FUNCTION', 'outbox_private.json_escaped (text)', '{"owner EXECUTE"}'::text[], 'c066e6046154', 'e9ddcf46c30f'),
('FUNCTION', 'outbox_private.json_in_string (jsonb)', '{"owner EXECUTE"}'::text[], 'd15d80e17890', 'd3d8e241e281'),
('FUNCTION', 'outbox_private.judge (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], 'b4e99e1a58a6', 'e2dd52437aca'),
('FUNCTION', 'outbox_private.keep_clock_origin (bigint, jsonb, boolean)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '8584dc1defb5', '2a9cb370bd39'),
('FUNCTION', 'outbox_private.keep_correction (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], '29decf10fb2e', '763ced69c83d'),
('FUNCTION', 'outbox_private.keep_mailboxes (bigint, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '54ee24d16f5d', 'd3d75fa0d41c'),
('FUNCTION', 'outbox_private.keep_reply (bigint, jsonb)', '{"owner EXECUTE"}'::text[], '88458d22fa56', '068250533353'),
('FUNCTION', 'outbox_private.key_part (jsonb, text)', '{"owner EXECUTE"}'::text[], '14e4d1e79203', 'db1567880295'),
('FUNCTION', 'outbox_private.key_template (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'a4b56aa3d9c6', '8e82cae43fda'),
('FUNCTION', 'outbox_private.keys_with_stem (text)', '{"owner EXECUTE"}'::text[], '34ee2d94a6b2', 'cf17b996cdde'),
('FUNCTION', 'outbox_private.lacks_notice (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '6f3f2469b2b9', 'c23df4426292'),
('FUNCTION', 'outbox_private.last_flags (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '9c5e8caeb2b8'),
('FUNCTION', 'outbox_private.late_commit_release (bigint, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '2e63d37fd8e3', '65d960c4d2cb'),
('FUNCTION', 'outbox_private.later_copies (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5a50a19a3b0c', '391a5f88db39'),
('FUNCTION', 'outbox_private.latest_decision (outbox_private.full_action, text)', '{"owner EXECUTE"}'::text[], '061a32e01920', '1c59e3bff33c'),
('FUNCTION', 'outbox_private.latest_pass (text)', '{"owner EXECUTE"}'::text[], '76c98a2b4afb', '27915e7703a1'),
('FUNCTION', 'outbox_private.latest_revision (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '8f49c157aee6', '5b6ddd81cb21'),
('FUNCTION', 'outbox_private.latest_sent (text, text, bigint, bigint, integer)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'e3498f5c17bf', '5c70b3149782'),
('FUNCTION', 'outbox_private.latest_summary (bigint)', '{"owner EXECUTE"}'::text[], 'c0a7983277b2', 'bfdb147f8427'),
('FUNCTION', 'outbox_private.leaving_words (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', 'a85334609cf4'),
('FUNCTION', 'outbox_private.left_to_move ()', '{"owner EXECUTE"}'::text[], '982d9e3eb996', '7e9336de6fca'),
('FUNCTION', 'outbox_private.length_in_words (interval)', '{"owner EXECUTE"}'::text[], '6854ff69a424', 'e45407def0f4'),
('FUNCTION', 'outbox_private.line_from_bytes (text, bytea, text)', '{"owner EXECUTE"}'::text[], '6226972d0f3b', '2a51c120f53e'),
('FUNCTION', 'outbox_private.line_of (text, jsonb)', '{"owner EXECUTE"}'::text[], 'ae03aad72afe', '69c6349fb08b'),
('FUNCTION', 'outbox_private.lines_of (text, jsonb)', '{"owner EXECUTE"}'::text[], '847057cf682d', '143accdbd458'),
('FUNCTION', 'outbox_private.link_placeholder (text)', '{"owner EXECUTE"}'::text[], '005839003f26', '65b54e8615aa'),
('FUNCTION', 'outbox_private.link_verbs ()', '{"owner EXECUTE"}'::text[], 'f4089dff729c', '8447f4cce87b'),
('FUNCTION', 'outbox_private.linked_action (text, integer)', '{"owner EXECUTE"}'::text[], 'f7b28ef5cb5e', '432562055349'),
('FUNCTION', 'outbox_private.links_after (bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'b2064ffd5987', 'bbcbf199da66'),
('FUNCTION', 'outbox_private.listed_tool (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '838b4c89140e'),
('FUNCTION', 'outbox_private.lock_action (text, boolean)', '{"owner EXECUTE"}'::text[], 'b9f011bf265d', '23a5bc4d22a3'),
('FUNCTION', 'outbox_private.lock_as_dispatcher (bigint, bigint)', '{"owner EXECUTE"}'::text[], '6360adb80cb9', 'c93fb611baa8'),
('FUNCTION', 'outbox_private.lock_ended (bigint[])', '{"owner EXECUTE"}'::text[], '272ee6737fac', 'ccd1d2bcd186'),
('FUNCTION', 'outbox_private.lock_for_job (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', '4463f750d824'),
('FUNCTION', 'outbox_private.lock_row (bigint, boolean)', '{"owner EXECUTE"}'::text[], '78bcf43240ab', '202c259cde86'),
('FUNCTION', 'outbox_private.lock_step (text)', '{"owner EXECUTE"}'::text[], '7ca0be93cf74', '55f869efc928'),
('FUNCTION', 'outbox_private.log_event (outbox_private.full_action, text, jsonb)', '{"owner EXECUTE"}'::text[], '2c309cbfbad7', '381179b52040'),
('FUNCTION', 'outbox_private.log_routes (timestamp with time zone, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'aa50dfdbf267', '6bc12ce5e887'),
('FUNCTION', 'outbox_private.log_step (text, text, text, jsonb)', '{"owner EXECUTE"}'::text[], 'd7a1f1f325f0', '3c4033722f85'),
('FUNCTION', 'outbox_private.log_writers ()', '{"owner EXECUTE"}'::text[], 'f4089dff729c', '681dffb51c2c'),
('FUNCTION', 'outbox_private.login_has_role (text)', '{"owner EXECUTE"}'::text[], 'df861cb7145c', '2e1e60b7107c'),
('FUNCTION', 'outbox_private.lookalike_flag (outbox_private.destination, text, boolean)', '{"owner EXECUTE"}'::text[], '192f80c74ade', 'a87a4fb24375'),
('FUNCTION', 'outbox_private.lookalike_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '96138937f742', 'd7a4d929b145'),
('FUNCTION', 'outbox_private.lookalike_window (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '6d392297be7a', '8ea7d5e6bdea'),
('FUNCTION', 'outbox_private.lookup_wrong (text, boolean)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'f1d63f323a80', 'c5d3d99241f2'),
('FUNCTION', 'outbox_private.lower_case (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', '6b96d5924eb1'),
('FUNCTION', 'outbox_private.mail_as_meant (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'f204ec31fb0f', '05e7a39ae181'),
('FUNCTION', 'outbox_private.mail_content (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '5428e1c5b256', '615fbf1febcc'),
('FUNCTION', 'outbox_private.mail_identity (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '5428e1c5b256', 'b99000f57536'),
('FUNCTION', 'outbox_private.mail_likeness (outbox_private.destination, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd90096d3aa05', 'c5bf98892e82'),
('FUNCTION', 'outbox_private.mail_member (text, jsonb)', '{"owner EXECUTE"}'::text[], '727b6fb34d10', '61d765cfd738'),
('FUNCTION', 'outbox_private.mail_warnings (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'e7fd34838509', '1ec6e9fc693e'),
('FUNCTION', 'outbox_private.mailbox_cursor (text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '588af9a5b7ed', 'acae9f375ad7'),
('FUNCTION', 'outbox_private.mailbox_of (text)', '{"owner EXECUTE"}'::text[], '70a96282f8ec', '58a1dc8f2a3c'),
('FUNCTION', 'outbox_private.mailbox_problem (text, boolean)', '{"owner EXECUTE"}'::text[], 'fc44aade45c8', '4405cfb778d5'),
('FUNCTION', 'outbox_private.mails_by_mailbox (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'be00199d3aeb', '1f2cbdfe2a95'),
('FUNCTION', 'outbox_private.managed_grants (oid, aclitem[], aclitem[])', '{"owner EXECUTE"}'::text[], '0e601f9969ac', '7ae3808d2234'),
('FUNCTION', 'outbox_private.mark_destination (bigint, text, text, bigint, boolean)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '5346bd038e5e', 'f94e1a7ee9e3'),
('FUNCTION', 'outbox_private.matches_any_glob (text, jsonb)', '{"owner EXECUTE"}'::text[], 'e66055c861ab', 'a7dbb504b7d9'),
('FUNCTION', 'outbox_private.may_be_content_key (text)', '{"owner EXECUTE"}'::text[], 'dfb89fc97c9d', 'dc8f47bdd854'),
('FUNCTION', 'outbox_private.may_have_effect (text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '7ff82841dce5', '23d120d38a2c'),
('FUNCTION', 'outbox_private.may_read ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'bf84d3d60e93', '542c070f9c79'),
('FUNCTION', 'outbox_private.may_repeat (outbox_private.full_action, text)', '{"owner EXECUTE"}'::text[], '8f9aaac177d3', '78d0d58833de'),
('FUNCTION', 'outbox_private.may_resume (text)', '{"owner EXECUTE"}'::text[], '278ea451ca87', 'a8c55854fc6f'),
('FUNCTION', 'outbox_private.may_review (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '4b1ddb6b53aa'),
('FUNCTION', 'outbox_private.may_review_destination (text)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '9b953bb1ba7b', 'ccbf11d386ec'),
('FUNCTION', 'outbox_private.may_see (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '4efe0c3ab85f'),
('FUNCTION', 'outbox_private.may_suppress (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '3dfb83bc52f8', '89a647ef698f'),
('FUNCTION', 'outbox_private.may_verify ()', '{"outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'bf84d3d60e93', '44ddcd060827'),
('FUNCTION', 'outbox_private.merge_walks (text[], integer)', '{"owner EXECUTE"}'::text[], '7c8e51f48001', 'f173fed14086'),
('FUNCTION', 'outbox_private.merged_flags (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd4d129793ed6', 'bbeaf1d4f2d6'),
('FUNCTION', 'outbox_private.migrated_objects ()', '{"owner EXECUTE"}'::text[], 'af1f747a65da', 'fa8947832266'),
('FUNCTION', 'outbox_private.minor_units (jsonb, jsonb, text)', '{"owner EXECUTE"}'::text[], '5603a369096f', '89bcf16a6b83'),
('FUNCTION', 'outbox_private.moment_in_zone (timestamp without time zone, text)', '{"owner EXECUTE"}'::text[], '402a9bc2fb60', '6bc326b20f93'),
('FUNCTION', 'outbox_private.money_flag (text, jsonb, text)', '{"owner EXECUTE"}'::text[], '8efbf5500f77', 'be18de9bf630'),
('FUNCTION', 'outbox_private.money_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', '96f86961e6bb'),
('FUNCTION', 'outbox_private.money_in (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '9cf33dbec9bd', '17766c4abd41'),
('FUNCTION', 'outbox_private.money_of (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', '15e22b012f77'),
('FUNCTION', 'outbox_private.money_text (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'eab8f7619ecd', '36803e11d029'),
('FUNCTION', 'outbox_private.most_counted ()', '{"owner EXECUTE"}'::text[], '2dba2454d800', '3878796595b4'),
('FUNCTION', 'outbox_private.most_unread ()', '{"owner EXECUTE"}'::text[], '2dba2454d800', 'f3a7ec7acc56'),
('FUNCTION', 'outbox_private.move_actions (bigint[], outbox_private.clock_step)', '{"owner EXECUTE"}'::text[], '63a375105385', '1f3f16a25dd3'),
('FUNCTION', 'outbox_private.move_batch (outbox_private.clock_step, integer)', '{"owner EXECUTE"}'::text[], '7795acb75769', 'ea189f6bc8d5'),
('FUNCTION', 'outbox_private.move_deadlines (bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'ac95587250ce', '256b6162d3a4'),
('FUNCTION', 'outbox_private.moved_release (outbox_private.full_action, outbox_private.destination, outbox_private.clock_step)', '{"owner EXECUTE"}'::text[], '2786366e0f7d', 'c8e978f594e8'),
('FUNCTION', 'outbox_private.ms_since (timestamp with time zone)', '{"owner EXECUTE"}'::text[], '188fc2617bfc', '85c66075b884'),
('FUNCTION', 'outbox_private.names_in (text, jsonb)', '{"owner EXECUTE"}'::text[], '0ed4c74f78d3', '291a48c846ee'),
('FUNCTION', 'outbox_private.names_without_token (jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '4080af7f3611', '15819a637909'),
('FUNCTION', 'outbox_private.needs_person (text, jsonb)', '{"owner EXECUTE"}'::text[], 'f8427d30f20d', '8c925a12ea55'),
('FUNCTION', 'outbox_private.new_action ()', '{"owner EXECUTE"}'::text[], '4a80e57158d5', '66c833bd4f73'),
('FUNCTION', 'outbox_private.new_secret (text)', '{"owner EXECUTE"}'::text[], '5121fdb36571', 'ed57b4a3bc16'),
('FUNCTION', 'outbox_private.next_offset_change (numeric, numeric, text)', '{"owner EXECUTE"}'::text[], '083d909b4951', '3e60d2a2a5c2'),
('FUNCTION', 'outbox_private.next_to_arm (jsonb, integer)', '{"owner EXECUTE"}'::text[], '838a2d993f01', '002eb1e75f8b'),
('FUNCTION', 'outbox_private.next_trial (timestamp with time zone)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '88c1add901bb', '663ef3bb93b5'),
('FUNCTION', 'outbox_private.next_unannounced ()', '{"owner EXECUTE"}'::text[], '4c32b345abc8', '8d6148573db0'),
('FUNCTION', 'outbox_private.next_wait (outbox_private.queue, boolean)', '{"owner EXECUTE"}'::text[], 'b66fe6052ba1', '46343486abb1'),
('FUNCTION', 'outbox_private.normal_key (text)', '{"owner EXECUTE"}'::text[], '1cac165b94c4', '17b8db849eda'),
('FUNCTION', 'outbox_private.note_adopted_head (bigint, text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'ea066e643ade', 'c15d1f4ca380'),
('FUNCTION', 'outbox_private.note_alerts (bigint[], bigint[], bigint[])', '{"owner EXECUTE"}'::text[], 'cab5960da3e5', '4fc6ebe8dff2'),
('FUNCTION', 'outbox_private.note_delivered_digest (bigint)', '{"owner EXECUTE"}'::text[], '1893484fd006', '6a6a8f9bc031'),
('FUNCTION', 'outbox_private.note_editor (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '32b7e6c87e42', 'f0c0f4d4ca5d'),
('FUNCTION', 'outbox_private.note_erasures (bigint[], bigint[])', '{"owner EXECUTE"}'::text[], '8d2536f448a3', 'da31a32f126f'),
('FUNCTION', 'outbox_private.note_lost_heads (bigint, jsonb, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'f8e5f65b827b', '2bc638e840e9'),
('FUNCTION', 'outbox_private.note_notice (bigint, integer, integer, text)', '{"owner EXECUTE"}'::text[], '3567b15f9df7', 'd27649646c39'),
('FUNCTION', 'outbox_private.note_problems (bigint, jsonb)', '{"owner EXECUTE"}'::text[], 'b056e4c1672c', '24be201fe989'),
('FUNCTION', 'outbox_private.notice_doubled_rows ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', '939f86e70f0d'),
('FUNCTION', 'outbox_private.notice_new_outbox ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '445be54d48a2', '17d5197e68eb'),
('FUNCTION', 'outbox_private.notice_of (outbox_private.full_action, text)', '{"owner EXECUTE"}'::text[], '55d32a24d2a0', 'c91ff2e7c38d'),
('FUNCTION', 'outbox_private.notice_problem (boolean)', '{"owner EXECUTE"}'::text[], '1fafc3d7aeb5', 'ee5c4fcbcff9'),
('FUNCTION', 'outbox_private.notice_removed_rows ()', '{"owner EXECUTE"}'::text[], '683259feabbf', '1818a822aad1'),
('FUNCTION', 'outbox_private.notice_restore (text)', '{"owner EXECUTE"}'::text[], '96594e68b911', '625a3832f8b8'),
('FUNCTION', 'outbox_private.notice_warning (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'cf79f2286cb3', '422876e3b3cd'),
('FUNCTION', 'outbox_private.notifications_about (bigint[])', '{"owner EXECUTE"}'::text[], 'e2dd9fce5e47', 'e0ec5a78d4a7'),
('FUNCTION', 'outbox_private.notify_dispatcher ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'b90a00bfed3b'),
('FUNCTION', 'outbox_private.offered_verbs (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', 'e1091ab024b8'),
('FUNCTION', 'outbox_private.on_time (int8range)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '094957812587', '8d87feb370a3'),
('FUNCTION', 'outbox_private.only_if_flag (outbox_private.full_action, text)', '{"owner EXECUTE"}'::text[], 'a8f115188932', 'efdf288cabfa'),
('FUNCTION', 'outbox_private.only_stops (text)', '{"owner EXECUTE"}'::text[], 'f58bbf8bf4ed', 'caad97266a6d'),
('FUNCTION', 'outbox_private.open_link (bigint, text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '439c720e10c0', '27fbe26258ae'),
('FUNCTION', 'outbox_private.open_to (text, outbox_private.destination)', '{"owner EXECUTE"}'::text[], 'da18f3f9b7a7', '2435c8527b0f'),
('FUNCTION', 'outbox_private.orphans (bigint, text[])', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '8336252df3ae', '1e5e0a330cdf'),
('FUNCTION', 'outbox_private.other_editors (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '096f82d16944'),
('FUNCTION', 'outbox_private.outages ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', '28721c36763e'),
('FUNCTION', 'outbox_private.outcome_of (text, jsonb)', '{"owner EXECUTE"}'::text[], '465c52a9f376', '620f62c89c91'),
('FUNCTION', 'outbox_private.outdated_children (bigint)', '{"owner EXECUTE"}'::text[], '6a0d9ceac8a7', '5d316b4bbb00'),
('FUNCTION', 'outbox_private.outline (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', 'ae03d1095246'),
('FUNCTION', 'outbox_private.outside_recipients (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'be6086cfe946', 'f760a6345c1d'),
('FUNCTION', 'outbox_private.overlapping_batches (outbox_private.destination, bigint, uuid[], timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'd32d6b87e7ea', 'f567ef515097'),
('FUNCTION', 'outbox_private.overtaken_batch_flags (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', '3a9c40a0ed9f'),
('FUNCTION', 'outbox_private.overtaken_flags (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', 'cdef6f607148'),
('FUNCTION', 'outbox_private.own_step (text, text, text, text)', '{"owner EXECUTE"}'::text[], 'e23dae8295df', 'b20c140bf1b9'),
('FUNCTION', 'outbox_private.own_triggers ()', '{"owner EXECUTE"}'::text[], '7d758a5dd699', '7c8dcfc05be0'),
('FUNCTION', 'outbox_private.owned_objects ()', '{"owner EXECUTE"}'::text[], '33b0e824d0f5', '9b30e14d3afa'),
('FUNCTION', 'outbox_private.packed_base64 (text)', '{"owner EXECUTE"}'::text[], '5c980d685aee', 'f7b6b9fe39ba'),
('FUNCTION', 'outbox_private.parent_in_words (text, text, text)', '{"owner EXECUTE"}'::text[], '0eb446713c67', '1278c80b6d4f'),
('FUNCTION', 'outbox_private.parse_addresses (text, jsonb)', '{"owner EXECUTE"}'::text[], '8c6c7135e2d7', '9ea779983bdc'),
('FUNCTION', 'outbox_private.parse_mailboxes (text, text)', '{"owner EXECUTE"}'::text[], '50470610e1e1', '6a1c7b13a185'),
('FUNCTION', 'outbox_private.pass (bigint, jsonb)', '{"owner EXECUTE"}'::text[], 'ef01a2e6ad92', 'e457467e252e'),
('FUNCTION', 'outbox_private.pass_lifetime ()', '{"owner EXECUTE"}'::text[], '3fe1406a8254', '71f3d8135018'),
('FUNCTION', 'outbox_private.passes_checks (outbox_private.full_action, text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '68805181f0f0', 'de5be5206510'),
('FUNCTION', 'outbox_private.pause_flood (text, text)', '{"owner EXECUTE"}'::text[], '82722e1f74bb', '53d9d5e79fc9'),
('FUNCTION', 'outbox_private.pause_list ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '9694fe58a65d'),
('FUNCTION', 'outbox_private.pause_scope (text, text)', '{"owner EXECUTE"}'::text[], '8f466099269d', '0871d437992d'),
('FUNCTION', 'outbox_private.pauses_on (text, text)', '{"owner EXECUTE"}'::text[], '7edcac4baff5', '80c3cc427cb8'),
('FUNCTION', 'outbox_private.payload_bytes (jsonb, boolean)', '{"owner EXECUTE"}'::text[], '905aace16ea6', '69e5e75de9e0'),
('FUNCTION', 'outbox_private.payload_format (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '09671bd0cba6', '2fb7745e7046'),
('FUNCTION', 'outbox_private.payload_limit ()', '{"owner EXECUTE"}'::text[], '2dba2454d800', '01266d6249fd'),
('FUNCTION', 'outbox_private.people_reached (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'be6086cfe946', 'ac5bb2501a90'),
('FUNCTION', 'outbox_private.percent_decoded (text, text)', '{"owner EXECUTE"}'::text[], '775011dcab06', 'f2e02a9677b0'),
('FUNCTION', 'outbox_private.percent_encoded (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', 'd4c48f834d2c'),
('FUNCTION', 'outbox_private.person_in_words (jsonb)', '{"owner EXECUTE"}'::text[], '06f5afcf78a8', '5d8a44ac3dd0'),
('FUNCTION', 'outbox_private.picture_type (text)', '{"owner EXECUTE"}'::text[], 'f4bc6a693db6', '47bf9115cdf2'),
('FUNCTION', 'outbox_private.place_of_zone (timestamp without time zone, text)', '{"owner EXECUTE"}'::text[], 'b607ebaaa7fe', 'a445875ce12e'),
('FUNCTION', 'outbox_private.placeholder (text)', '{"owner EXECUTE"}'::text[], '0f3d449a7e94', '649c8ed4cd77'),
('FUNCTION', 'outbox_private.possible_addresses (jsonb)', '{"owner EXECUTE"}'::text[], 'e45f99c61ef9', '5389fe8f8e09'),
('FUNCTION', 'outbox_private.possible_twins (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], 'fdfa5f0db456', '717b6adf4e5a'),
('FUNCTION', 'outbox_private.postponed (outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '00ae3fe5670e', 'c3630c9938a0'),
('FUNCTION', 'outbox_private.present_content (outbox_private.card)', '{"owner EXECUTE"}'::text[], 'cd348ba1791d', '8dd4bc59f642'),
('FUNCTION', 'outbox_private.prints_of (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'f2a0bbd3c956', '5549383e3bee'),
('FUNCTION', 'outbox_private.problems (jsonb)', '{"owner EXECUTE"}'::text[], 'f69b8b638c9e', 'b9681f4a2293'),
('FUNCTION', 'outbox_private.provider_key (uuid, text, integer)', '{"owner EXECUTE"}'::text[], '08493fceccd9', 'b667eb25587c'),
('FUNCTION', 'outbox_private.publish (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '7ce2049fdf7b', 'dce46fb032cc'),
('FUNCTION', 'outbox_private.publish_retention (jsonb)', '{"owner EXECUTE"}'::text[], 'a70c4d6a3559', 'fcd2e21d4b19'),
('FUNCTION', 'outbox_private.publish_unless_active (jsonb, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '5080b23b13d5', '2dc50702bdd5'),
('FUNCTION', 'outbox_private.quarantine ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '982d9e3eb996', '3af10d732595'),
('FUNCTION', 'outbox_private.quarantine_rows (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], '6d53f053dd29', 'c6204ecbec98'),
('FUNCTION', 'outbox_private.question_about (outbox_private.full_action, integer)', '{"owner EXECUTE"}'::text[], 'bee7e7f93f73', '52b67f372a0e'),
('FUNCTION', 'outbox_private.queue_hook_call (text, outbox_private.full_action, text, bigint, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'ff8f751a520d', '4b0d920389e2'),
('FUNCTION', 'outbox_private.queue_hook_calls (int8multirange)', '{"owner EXECUTE"}'::text[], 'bcc77343e6ba', 'f9d3781bd3c7'),
('FUNCTION', 'outbox_private.queue_notification (text, text, text, text, jsonb)', '{"owner EXECUTE"}'::text[], '199618a5d150', '28d9aff383d5'),
('FUNCTION', 'outbox_private.queue_row (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a5722af4cfbd', '1785ffe5c917'),
('FUNCTION', 'outbox_private.queued_for_person (text, jsonb)', '{"owner EXECUTE"}'::text[], 'f8427d30f20d', 'e08d63e00b08'),
('FUNCTION', 'outbox_private.quoted (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', '56184adb83d6'),
('FUNCTION', 'outbox_private.rate_gate (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '940c0cac3426', '0be22f3b4455'),
('FUNCTION', 'outbox_private.rate_room (outbox_private.destination, integer, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '04a2e432c27e', '60a6cb8e1850'),
('FUNCTION', 'outbox_private.rate_warning (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'cf79f2286cb3', 'cbeec84b073f'),
('FUNCTION', 'outbox_private.read_action (bigint)', '{"owner EXECUTE"}'::text[], '937dee543c3d', '5f1d3262ce85'),
('FUNCTION', 'outbox_private.read_batch (boolean)', '{"owner EXECUTE"}'::text[], 'fc5f6d3aeded', '030a4ff33401'),
('FUNCTION', 'outbox_private.read_calendar (text)', '{"owner EXECUTE"}'::text[], '8f7f1e243d3a', 'c1c9226f1a74'),
('FUNCTION', 'outbox_private.read_clock ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'a1bebb5410c4', 'a96846370d4b'),
('FUNCTION', 'outbox_private.read_event (text, jsonb, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'd48be20ff520', '7dc3998efc5f'),
('FUNCTION', 'outbox_private.read_key (text)', '{"owner EXECUTE"}'::text[], '585c6be573bd', '515b5bf32e40'),
('FUNCTION', 'outbox_private.read_log (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', '5589eba7dee5'),
('FUNCTION', 'outbox_private.read_patience ()', '{"owner EXECUTE"}'::text[], '3fe1406a8254', '512702bb35f8'),
('FUNCTION', 'outbox_private.readings_between (timestamp with time zone, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'a62ce8816b6f', '3a87ceed5747'),
('FUNCTION', 'outbox_private.ready_heads ()', '{"owner EXECUTE"}'::text[], '21d7ae5034c1', '8b8bec2f9314'),
('FUNCTION', 'outbox_private.rearm_content_twins (text)', '{"owner EXECUTE"}'::text[], 'a4f85f9fd4d6', '7efc938c1bc7'),
('FUNCTION', 'outbox_private.rebound (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], 'd5aa54f78e02', 'f038b642df02'),
('FUNCTION', 'outbox_private.receipt_action (text)', '{"owner EXECUTE"}'::text[], '585c6be573bd', 'eee5a761c59f'),
('FUNCTION', 'outbox_private.receipt_of (outbox_private.full_action, text, text, boolean)', '{"owner EXECUTE"}'::text[], 'f938403a3515', 'bb51e3a1ad94'),
('FUNCTION', 'outbox_private.receipt_with (outbox_private.full_action, text, text, boolean, jsonb)', '{"owner EXECUTE"}'::text[], '252cfba7508f', '3f75b68d4987'),
('FUNCTION', 'outbox_private.recipient_addresses (jsonb)', '{"owner EXECUTE"}'::text[], 'a258fc73ca46', 'c58c553b0635'),
('FUNCTION', 'outbox_private.recipient_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', 'c0f904b4c56a'),
('FUNCTION', 'outbox_private.recipient_gate (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '940c0cac3426', '4ed759e2cf76'),
('FUNCTION', 'outbox_private.recipient_period (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '6d392297be7a', 'a42aaf12a198'),
('FUNCTION', 'outbox_private.recipients_of (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'be6086cfe946', '02cc76f847ac'),
('FUNCTION', 'outbox_private.record_clock_step (text, bigint, bigint, bigint, bigint, bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'f4b68cefd1bd', '689ef18ba94c'),
('FUNCTION', 'outbox_private.record_deliveries (outbox_private.report[])', '{"owner EXECUTE"}'::text[], '7ad13d1a27a2', 'd7065e4ede88'),
('FUNCTION', 'outbox_private.record_mailbox_batch (bigint, text, jsonb, text, bigint, bigint, text)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '7bb01cf92e0a', '89907fe75cd3'),
('FUNCTION', 'outbox_private.record_reports (jsonb)', '{"owner EXECUTE"}'::text[], '08f0139dbd28', '72e90ea032f9'),
('FUNCTION', 'outbox_private.record_step (outbox_private.report)', '{"owner EXECUTE"}'::text[], '7b5d134fa979', 'b11bc453fa34'),
('FUNCTION', 'outbox_private.record_tools (text, json)', '{"owner EXECUTE"}'::text[], 'a8adb51cdd82', '5066c4662d05'),
('FUNCTION', 'outbox_private.refingerprint (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '385ad9448795', 'dbc8cd805be7'),
('FUNCTION', 'outbox_private.refuse_denied (outbox_private.destination, outbox_private.full_action, outbox_private.revision, text)', '{"owner EXECUTE"}'::text[], 'caa294ad7fb7', '438846370281'),
('FUNCTION', 'outbox_private.refuse_early_verdict (outbox_private.full_action, boolean)', '{"owner EXECUTE"}'::text[], '2bd600d4afb3', 'c5992b2bd80b'),
('FUNCTION', 'outbox_private.refuse_other_spellings (jsonb, text[])', '{"owner EXECUTE"}'::text[], 'f829cb0b8aaa', '3f46e1685a3d'),
('FUNCTION', 'outbox_private.refuse_view_write ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', '1d71bf8113c5'),
('FUNCTION', 'outbox_private.refuse_weak_key (outbox_private.destination, outbox_private.full_action, outbox_private.revision, text)', '{"owner EXECUTE"}'::text[], 'caa294ad7fb7', '1458bc72c34a'),
('FUNCTION', 'outbox_private.rejudge (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5d84dd846d10', 'eca06ae757fe'),
('FUNCTION', 'outbox_private.related_json (bigint[])', '{"owner EXECUTE"}'::text[], '3a0c9fde5c8b', '0b4bcab409a6'),
('FUNCTION', 'outbox_private.release_horizon ()', '{"owner EXECUTE"}'::text[], '5cb029883f2a', 'b41cf45aea68'),
('FUNCTION', 'outbox_private.release_scheduled (timestamp with time zone, integer)', '{"owner EXECUTE"}'::text[], 'c59b56cc0b30', '88e3652d9c1f'),
('FUNCTION', 'outbox_private.release_set_since (outbox_private.full_action, outbox_private.destination, outbox_private.clock_step)', '{"owner EXECUTE"}'::text[], '2786366e0f7d', '2172f48f5b64'),
('FUNCTION', 'outbox_private.reopen_denied_doubt (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '389cf77a68e0', '0452bb6c1db6'),
('FUNCTION', 'outbox_private.reopen_doubt (outbox_private.full_action, integer, text)', '{"owner EXECUTE"}'::text[], 'a971c2c38051', '9a38d119d106'),
('FUNCTION', 'outbox_private.repeats_in_words (jsonb)', '{"owner EXECUTE"}'::text[], 'd6d8bbe46ef9', '62f13766d985'),
('FUNCTION', 'outbox_private.replace_action (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], '63c68f55aee4', '9916648a4de2'),
('FUNCTION', 'outbox_private.reported_attempt (jsonb, text[])', '{"owner EXECUTE"}'::text[], '20f7666802a5', 'b8bbc844e97f'),
('FUNCTION', 'outbox_private.reported_recipients (jsonb, outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'fbbaf5197087', '449e63726c1c'),
('FUNCTION', 'outbox_private.republish (bigint, jsonb, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'ff6c4c0748f4', 'e1f369d1f43d'),
('FUNCTION', 'outbox_private.require_chat (text, text)', '{"owner EXECUTE"}'::text[], '673ebccd99d2', 'c078997ba3af'),
('FUNCTION', 'outbox_private.require_dispatcher ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'b03d42a9aefe'),
('FUNCTION', 'outbox_private.require_drill_rights ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'a51cf664b9f4'),
('FUNCTION', 'outbox_private.require_owner (text)', '{"owner EXECUTE"}'::text[], 'fb95ae3184ba', '214132c05816'),
('FUNCTION', 'outbox_private.require_role (text, text[])', '{"owner EXECUTE"}'::text[], '2d65e3cfee98', 'e0d9d963fa39'),
('FUNCTION', 'outbox_private.require_triggers ()', '{"outbox_agent EXECUTE","owner EXECUTE"}'::text[], '982d9e3eb996', '84bb2295e80e'),
('FUNCTION', 'outbox_private.resend_addresses (jsonb)', '{"owner EXECUTE"}'::text[], 'ab3b0628cfe2', 'b544a560564f'),
('FUNCTION', 'outbox_private.resend_likeness (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], 'ddc67ad9c8ba', 'b76a7e09aa6b'),
('FUNCTION', 'outbox_private.resend_mails (jsonb)', '{"owner EXECUTE"}'::text[], '0995a81dd14b', '5fad6be98aa3'),
('FUNCTION', 'outbox_private.resend_recipient_lists (jsonb)', '{"owner EXECUTE"}'::text[], 'e87e05f1afe9', '8e5e9b8d06cf'),
('FUNCTION', 'outbox_private.resolving_commands (text, text, boolean)', '{"owner EXECUTE"}'::text[], 'ec674624d2ff', 'da0f883125aa'),
('FUNCTION', 'outbox_private.rest_in_words (outbox_private.destination)', '{"owner EXECUTE"}'::text[], '09671bd0cba6', '46ecb1d79c07'),
('FUNCTION', 'outbox_private.restore_call (outbox_private.journal_entry)', '{"owner EXECUTE"}'::text[], 'ea57338d8ad9', 'd8e36a6a62e5'),
('FUNCTION', 'outbox_private.restore_signs ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '37ce6cf736ce', '31f05b1a9f04'),
('FUNCTION', 'outbox_private.resubmitted (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5d84dd846d10', '6b23fcc0214f'),
('FUNCTION', 'outbox_private.retry_of (bigint)', '{"owner EXECUTE"}'::text[], 'd714b3efdd35', '9e50d5e497bf'),
('FUNCTION', 'outbox_private.retry_unmatched (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', '3484281aa29b'),
('FUNCTION', 'outbox_private.review_end (outbox_private.destination, timestamp with time zone, interval)', '{"owner EXECUTE"}'::text[], '04b2af95f0af', '1ff7cd380f1d'),
('FUNCTION', 'outbox_private.review_hours_warning (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'cf79f2286cb3', '54942c5bfd22'),
('FUNCTION', 'outbox_private.review_in_words (outbox_private.full_action, jsonb)', '{"owner EXECUTE"}'::text[], '5a94fbf95da2', '5f7f653ee6e5'),
('FUNCTION', 'outbox_private.review_of (outbox_private.full_action, integer)', '{"owner EXECUTE"}'::text[], 'bee7e7f93f73', 'bd894ea3a437'),
('FUNCTION', 'outbox_private.review_state (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '2e8ab34fb7dc'),
('FUNCTION', 'outbox_private.revoke_grants ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'e8e089c82391'),
('FUNCTION', 'outbox_private.reworded_copy_flags (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'e80c2e09ec87', 'bb9bc8c9f7df'),
('FUNCTION', 'outbox_private.rewrite_archived (outbox_private.transition, outbox_private.queue)', '{"owner EXECUTE"}'::text[], '7dd8f2dd6b19', 'e86a39387747'),
('FUNCTION', 'outbox_private.routes (text[], text, text, text, boolean)', '{"owner EXECUTE"}'::text[], '5cbfef3a69b6', 'd29b0ef11eb9'),
('FUNCTION', 'outbox_private.row_faults ()', '{"owner EXECUTE"}'::text[], 'c6fa320ff274', '17d7de3b90bc'),
('FUNCTION', 'outbox_private.rule_in_words (text)', '{"owner EXECUTE"}'::text[], 'b308ef72da38', '59f7ae909594'),
('FUNCTION', 'outbox_private.run_arm_guards (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], 'fdfa5f0db456', '6140cd88cddc'),
('FUNCTION', 'outbox_private.run_count_guards (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'fc3650de6e5f', '7fb94b4c45c8'),
('FUNCTION', 'outbox_private.run_details (text, integer, text[])', '{"owner EXECUTE"}'::text[], 'fd2c4674f7cc', 'a4c75becfb56'),
('FUNCTION', 'outbox_private.run_events (text, text[], integer)', '{"owner EXECUTE"}'::text[], 'c266bebcbe15', 'e8f0d62eab91'),
('FUNCTION', 'outbox_private.run_gate_guards (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '940c0cac3426', '40e01b149f69'),
('FUNCTION', 'outbox_private.run_json (outbox_private.run, integer, text[])', '{"owner EXECUTE"}'::text[], '1cce676ad441', '624cde21ae4f'),
('FUNCTION', 'outbox_private.run_judge_guards (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', 'dce237891d8a'),
('FUNCTION', 'outbox_private.run_maintenance (text, bigint, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '1530591f9dbf', '18e52d4d90a9'),
('FUNCTION', 'outbox_private.run_validate_guards (outbox_private.destination, outbox_private.full_action, outbox_private.revision, text)', '{"owner EXECUTE"}'::text[], 'a5aec17778e0', 'f10e32db92da'),
('FUNCTION', 'outbox_private.run_warn_guards (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '2e03a2c90592', 'd92e09f2ef1d'),
('FUNCTION', 'outbox_private.runs_with (int8multirange, integer)', '{"owner EXECUTE"}'::text[], 'c6bbca5fbffd', '3ebb673d1370'),
('FUNCTION', 'outbox_private.safe_line (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', '496b71468a50'),
('FUNCTION', 'outbox_private.salt_for (jsonb)', '{"owner EXECUTE"}'::text[], '0c39e30e025b', '157f2674ade1'),
('FUNCTION', 'outbox_private.same_content (bigint, uuid)', '{"owner EXECUTE"}'::text[], '0ae9ba9ae001', '66f4de90c0a4'),
('FUNCTION', 'outbox_private.sample_result (outbox_private.destination)', '{"owner EXECUTE"}'::text[], 'd2b8e180ed97', 'f83c41bb9ca8'),
('FUNCTION', 'outbox_private.scheduler_tick (bigint, bigint, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '19c8ff7b4199', 'f77fd5d31ec1'),
('FUNCTION', 'outbox_private.search_among (text, bigint[], jsonb, integer)', '{"owner EXECUTE"}'::text[], 'dae01eb58689', '715c7caa94f4'),
('FUNCTION', 'outbox_private.search_text (jsonb)', '{"owner EXECUTE"}'::text[], '63f0706d6e77', '43deb7b855bf'),
('FUNCTION', 'outbox_private.search_words (text)', '{"owner EXECUTE"}'::text[], '081a2b3b8b0a', 'ed1a7b0bcd35'),
('FUNCTION', 'outbox_private.searched_actions (bigint[], boolean)', '{"owner EXECUTE"}'::text[], '46a9e703d62c', '3a5afbabd23e'),
('FUNCTION', 'outbox_private.searched_events (bigint[], boolean)', '{"owner EXECUTE"}'::text[], '46a9e703d62c', 'f5a3d615a8e0'),
('FUNCTION', 'outbox_private.searched_text (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'dacda998b434', '080eb831b9f2'),
('FUNCTION', 'outbox_private.secret_hash (text)', '{"owner EXECUTE"}'::text[], 'a82c046c95da', '160e4a46371f'),
('FUNCTION', 'outbox_private.sees_all ()', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'bf84d3d60e93', '231fb884d19d'),
('FUNCTION', 'outbox_private.send_digest (bigint, jsonb)', '{"owner EXECUTE"}'::text[], 'd0429edabf15', '6c70fda9d9e8'),
('FUNCTION', 'outbox_private.send_to_arming (outbox_private.queue[])', '{"owner EXECUTE"}'::text[], '6d53f053dd29', '9ac8b4aea100'),
('FUNCTION', 'outbox_private.sends_the_same (text, jsonb, jsonb, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '50d506ec8609', '9fb963c2db95'),
('FUNCTION', 'outbox_private.sent_destinations ()', '{"owner EXECUTE"}'::text[], '7d758a5dd699', '8c78243d8070'),
('FUNCTION', 'outbox_private.set_idle (boolean)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '80add0222d69', 'a173b78bfb5e'),
('FUNCTION', 'outbox_private.settings ()', '{"owner EXECUTE"}'::text[], 'a1bebb5410c4', '0002bbe929ad'),
('FUNCTION', 'outbox_private.settling_for (outbox_private.attempt)', '{"owner EXECUTE"}'::text[], 'bb1ed17416bf', '05340bde3b76'),
('FUNCTION', 'outbox_private.shell_word (text)', '{"owner EXECUTE"}'::text[], '80df28fdf17c', '26a71d0695e7'),
('FUNCTION', 'outbox_private.shift_of (timestamp with time zone, outbox_private.clock_step)', '{"owner EXECUTE"}'::text[], 'af4eff4045c3', '8ad12df6e5b4'),
('FUNCTION', 'outbox_private.shown_after_keys (text[], text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'cc7f12382a48', '535f0b15b93f'),
('FUNCTION', 'outbox_private.shown_amount (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', 'e8b370d31b16'),
('FUNCTION', 'outbox_private.shown_bind (jsonb, text)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'af3c101d00e1', '0f761b1fbf0f'),
('FUNCTION', 'outbox_private.shown_calendar (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '5428e1c5b256', 'c3636010b9ce'),
('FUNCTION', 'outbox_private.shown_correction (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '04fef59b24a1'),
('FUNCTION', 'outbox_private.shown_parent (text, text)', '{"owner EXECUTE"}'::text[], '8bb406c81454', '061f651abfd0'),
('FUNCTION', 'outbox_private.shown_twin (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '113ebe8a847f', 'a0fde3a38f9c'),
('FUNCTION', 'outbox_private.small_letters (text, jsonb)', '{"owner EXECUTE"}'::text[], '5c20a56a9318', '9b196fd06c42'),
('FUNCTION', 'outbox_private.start_windows (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', '4e49e11f2bf7'),
('FUNCTION', 'outbox_private.state_under (jsonb)', '{"owner EXECUTE"}'::text[], '859e89983918', '11c50df90eaa'),
('FUNCTION', 'outbox_private.status_count (text)', '{"owner EXECUTE"}'::text[], '30e32b87a942', '84e57ac6ec50'),
('FUNCTION', 'outbox_private.steady (timestamp with time zone)', '{"owner EXECUTE"}'::text[], 'f768e78f3913', 'c35de65dad1e'),
('FUNCTION', 'outbox_private.steady_now ()', '{"owner EXECUTE"}'::text[], '5cb029883f2a', '5a4ac5632191'),
('FUNCTION', 'outbox_private.stem_for (text, outbox_private.destination, outbox_private.revision)', '{"owner EXECUTE"}'::text[], 'c5aa50343542', '4da5b63ccb04'),
('FUNCTION', 'outbox_private.step_down (bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '1893484fd006', '6359e59df4f1'),
('FUNCTION', 'outbox_private.step_json (text)', '{"owner EXECUTE"}'::text[], '30e32b87a942', 'b397d05842df'),
('FUNCTION', 'outbox_private.step_obstacle (outbox_private.step, boolean)', '{"owner EXECUTE"}'::text[], '94c038107d6f', 'd6fa54658f70'),
('FUNCTION', 'outbox_private.step_state (text, timestamp with time zone, timestamp with time zone)', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '4cb16ea7a22f', '2a773dec01f6'),
('FUNCTION', 'outbox_private.still_names_work (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '8679817a33e2', '12dd9a059083'),
('FUNCTION', 'outbox_private.string_of (text, jsonb)', '{"owner EXECUTE"}'::text[], 'ae03aad72afe', '4a6a675288f4'),
('FUNCTION', 'outbox_private.subject_fingerprint (outbox_private.destination, jsonb, jsonb, jsonb)', '{"owner EXECUTE"}'::text[], '1a46576e92b0', '1d512d6d078e'),
('FUNCTION', 'outbox_private.sum_of (jsonb, text[])', '{"owner EXECUTE"}'::text[], '49332948ffa4', '094a6665a9b9'),
('FUNCTION', 'outbox_private.summary (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '7a6ae517eed6'),
('FUNCTION', 'outbox_private.summary_of (jsonb, jsonb, integer, text)', '{"owner EXECUTE"}'::text[], '80fa84eaec73', '5e08a62fad6d'),
('FUNCTION', 'outbox_private.summary_parts (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '1df406681ac3'),
('FUNCTION', 'outbox_private.suppressed_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', '28caf3fa92f7'),
('FUNCTION', 'outbox_private.suppressed_gate (outbox_private.destination, outbox_private.full_action, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '940c0cac3426', '927c6e0cfd86'),
('FUNCTION', 'outbox_private.sweep_reads (interval)', '{"owner EXECUTE"}'::text[], '3d1e28aeac79', '441f37ee1c5f'),
('FUNCTION', 'outbox_private.table_faults ()', '{"owner EXECUTE"}'::text[], 'c6fa320ff274', '368930d40192'),
('FUNCTION', 'outbox_private.table_objects ()', '{"owner EXECUTE"}'::text[], 'af1f747a65da', 'c03f0a38f555'),
('FUNCTION', 'outbox_private.take_over (text, jsonb, bigint, boolean, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'd542c9a07545', '7727199aded7'),
('FUNCTION', 'outbox_private.take_reads (bigint, text, jsonb, json, uuid[], interval)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'e5f8b78a2dd4', '98156cec1a68'),
('FUNCTION', 'outbox_private.take_report (jsonb, text[])', '{"owner EXECUTE"}'::text[], '5ec84967e4b3', 'e9da56c04476'),
('FUNCTION', 'outbox_private.take_step (outbox_private.step, boolean)', '{"owner EXECUTE"}'::text[], '1f08b1c19f21', 'e905173fdbc0'),
('FUNCTION', 'outbox_private.threshold_flags (outbox_private.destination, outbox_private.full_action, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '52d41f565fbc', 'c6dabea4d0e8'),
('FUNCTION', 'outbox_private.title_in (jsonb, boolean)', '{"owner EXECUTE"}'::text[], '165e939ed046', '08c816b62503'),
('FUNCTION', 'outbox_private.title_of (jsonb, jsonb, integer, text)', '{"owner EXECUTE"}'::text[], '80fa84eaec73', '60b2f1d49abf'),
('FUNCTION', 'outbox_private.tool_call_title (jsonb)', '{"owner EXECUTE"}'::text[], '3b4661c1e9af', '2631653bc3ae'),
('FUNCTION', 'outbox_private.tool_destination (text)', '{"owner EXECUTE"}'::text[], '1f32fbb0cc8c', 'b296640c3dec'),
('FUNCTION', 'outbox_private.tool_part (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], '3aaae7b872f8', 'ef0c2c61a07f'),
('FUNCTION', 'outbox_private.tool_result (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '540034cca5c8'),
('FUNCTION', 'outbox_private.total_time_down (text)', '{"owner EXECUTE"}'::text[], '9fde42551bc8', '8baa5b8be297'),
('FUNCTION', 'outbox_private.touch_action (bigint)', '{"owner EXECUTE"}'::text[], 'eccbbdf2f7ac', '3453c451f8ec'),
('FUNCTION', 'outbox_private.trust_lookups (bigint, jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '61c6892b7f32', 'f02f2b33e534'),
('FUNCTION', 'outbox_private.trusted_now ()', '{"outbox_agent EXECUTE","outbox_dispatcher EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], '5cb029883f2a', '88e6ffa1b2b6'),
('FUNCTION', 'outbox_private.try_server ()', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '445be54d48a2', '15f1a4d7f62c'),
('FUNCTION', 'outbox_private.twin_flag (text, text)', '{"owner EXECUTE"}'::text[], '9d80a9ac6c56', '769423a4b79e'),
('FUNCTION', 'outbox_private.twin_key (jsonb)', '{"owner EXECUTE"}'::text[], '859e89983918', '47011ac1e07f'),
('FUNCTION', 'outbox_private.twin_state (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '037f2283f235', 'fed6b74f0423'),
('FUNCTION', 'outbox_private.twin_states (outbox_private.full_action)', '{"outbox_agent EXECUTE","outbox_reviewer EXECUTE","outbox_web EXECUTE","owner EXECUTE"}'::text[], 'a85f0e4fad9b', 'f4581cdd54cc'),
('FUNCTION', 'outbox_private.twin_warning (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', 'e630e77f2055'),
('FUNCTION', 'outbox_private.typed_address (text)', '{"owner EXECUTE"}'::text[], 'c066e6046154', '9df03b244cbc'),
('FUNCTION', 'outbox_private.unanswered (text, text, text)', '{"owner EXECUTE"}'::text[], '0db6ae4f76e8', '2a8f0ebb79ee'),
('FUNCTION', 'outbox_private.unchained_ids ()', '{"owner EXECUTE"}'::text[], 'afbaad71ac3f', 'dd2861fa3e93'),
('FUNCTION', 'outbox_private.unchecked_amount (jsonb, jsonb)', '{"owner EXECUTE"}'::text[], 'e24d37527c64', 'edd86256774c'),
('FUNCTION', 'outbox_private.uncount (bigint)', '{"owner EXECUTE"}'::text[], '5423a52f1028', 'e85ca4e81e79'),
('FUNCTION', 'outbox_private.unescaped_bytes (text, text)', '{"owner EXECUTE"}'::text[], 'e796d1434d09', '9263bcb26db2'),
('FUNCTION', 'outbox_private.unfolded (text)', '{"owner EXECUTE"}'::text[], '86976669d77f', 'f562467d6078'),
('FUNCTION', 'outbox_private.unknown_key (text)', '{"owner EXECUTE"}'::text[], 'a4f85f9fd4d6', 'e2674f4cf2f3'),
('FUNCTION', 'outbox_private.unknown_link ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'ab04acdacc4a'),
('FUNCTION', 'outbox_private.unknown_secret ()', '{"owner EXECUTE"}'::text[], '445be54d48a2', 'b17618c9de00'),
('FUNCTION', 'outbox_private.unlisted_currency_flag (outbox_private.destination, jsonb)', '{"owner EXECUTE"}'::text[], '7c54511ee3ec', '5d82823e7242'),
('FUNCTION', 'outbox_private.unsent_parents (text[])', '{"owner EXECUTE"}'::text[], 'f001680f72ec', 'bb2d0d53c037'),
('FUNCTION', 'outbox_private.untold_actions (text)', '{"owner EXECUTE"}'::text[], '6ce4a77309fb', '7294b40d65bd'),
('FUNCTION', 'outbox_private.update_retry (outbox_private.full_action, outbox_private.report)', '{"owner EXECUTE"}'::text[], 'f88feffcdcf2', '5f17cac68780'),
('FUNCTION', 'outbox_private.update_total (text, text, timestamp with time zone, integer)', '{"owner EXECUTE"}'::text[], 'e1049f9b4775', 'e705ccda8c75'),
('FUNCTION', 'outbox_private.url_list_as_meant (text)', '{"owner EXECUTE"}'::text[], '8d5ce0030e4b', 'cbba8c9bf427'),
('FUNCTION', 'outbox_private.use_link (text)', '{"owner EXECUTE"}'::text[], 'b38476b9e6dc', '3be0e021b40e'),
('FUNCTION', 'outbox_private.utc (timestamp with time zone)', '{"owner EXECUTE"}'::text[], '68f347df2219', '105aa93a59be'),
('FUNCTION', 'outbox_private.visible_counts (int8multirange, timestamp with time zone, text[])', '{"owner EXECUTE"}'::text[], '922a0821df9f', '0abbe1384473'),
('FUNCTION', 'outbox_private.visible_run_counts (text, integer, text[])', '{"owner EXECUTE"}'::text[], 'fd2c4674f7cc', 'e830f911bad1'),
('FUNCTION', 'outbox_private.visible_run_events (text, text[], integer, text[])', '{"owner EXECUTE"}'::text[], 'ac0d78486a1f', '3dd84cfd4123'),
('FUNCTION', 'outbox_private.waiting_children (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '5a50a19a3b0c', '369f1a9a9e92'),
('FUNCTION', 'outbox_private.waiting_reads (bigint)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], 'e4ca02abac3e', 'df2688af36a2'),
('FUNCTION', 'outbox_private.wake_dependants (integer)', '{"owner EXECUTE"}'::text[], 'f9003fe0fedf', '772b53f7937a'),
('FUNCTION', 'outbox_private.walk (text, text, text, text, integer, integer)', '{"owner EXECUTE"}'::text[], '167a31ce459b', 'b6c4a2025c58'),
('FUNCTION', 'outbox_private.walk_by_release (text, text, integer, integer, boolean)', '{"owner EXECUTE"}'::text[], '7d49b2caf936', 'ab43ab852496'),
('FUNCTION', 'outbox_private.walks_by_finish (text[], text, text, integer, integer)', '{"owner EXECUTE"}'::text[], '4583cbd86256', '25744099b57f'),
('FUNCTION', 'outbox_private.warnings (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'c116219d5e27', '536a9070ca43'),
('FUNCTION', 'outbox_private.warnings_under (outbox_private.full_action, outbox_private.destination, boolean)', '{"owner EXECUTE"}'::text[], 'bcd96764a933', '3764c3e4f9f2'),
('FUNCTION', 'outbox_private.was_looked_at (text)', '{"owner EXECUTE"}'::text[], '3e3037951998', '91985444457a'),
('FUNCTION', 'outbox_private.watch_cards_again ()', '{"owner EXECUTE"}'::text[], '683259feabbf', '41b6247707cf'),
('FUNCTION', 'outbox_private.weak_key_advice (outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'a85f0e4fad9b', '199042946c12'),
('FUNCTION', 'outbox_private.weak_key_warning (outbox_private.destination, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], 'cf79f2286cb3', 'a08bd23c248f'),
('FUNCTION', 'outbox_private.weekdays_in_words (text)', '{"owner EXECUTE"}'::text[], '7404eb007364', '774b55032e8a'),
('FUNCTION', 'outbox_private.weigh_new_reports (bigint)', '{"owner EXECUTE"}'::text[], '6f55f45c50af', 'cd08d0545243'),
('FUNCTION', 'outbox_private.weigh_reports (bigint)', '{"owner EXECUTE"}'::text[], '2ecae71fd56a', 'ba9f5afeb944'),
('FUNCTION', 'outbox_private.where_to_look (text, text)', '{"owner EXECUTE"}'::text[], 'bdab77945440', '9a0f040ca707'),
('FUNCTION', 'outbox_private.where_to_look_for_mail (outbox_private.full_action, text, text, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '8852ada8b58f', 'a535df6cd750'),
('FUNCTION', 'outbox_private.whole_ms (interval)', '{"owner EXECUTE"}'::text[], 'e828c9c13e2f', 'dd412b9ce999'),
('FUNCTION', 'outbox_private.why_abandoned (outbox_private.read_request)', '{"owner EXECUTE"}'::text[], 'cbfeff2f9b44', '2a04f3def197'),
('FUNCTION', 'outbox_private.why_blank (outbox_private.card, outbox_private.full_action)', '{"owner EXECUTE"}'::text[], '20f51bc183cf', '6361a8b38137'),
('FUNCTION', 'outbox_private.window_end (outbox_private.destination, timestamp with time zone)', '{"owner EXECUTE"}'::text[], '7b133e80ddda', '39d1a9616b3f'),
('FUNCTION', 'outbox_private.with_a_minute_left (outbox_private.full_action, outbox_private.destination)', '{"owner EXECUTE"}'::text[], '4d11f1e2b89d', 'd03f9bb3acdd'),
('FUNCTION', 'outbox_private.with_attached_mails_alike (jsonb)', '{"owner EXECUTE"}'::text[], 'ab3b0628cfe2', 'a916d3bde595'),
('FUNCTION', 'outbox_private.with_cids_as_places (text, jsonb)', '{"owner EXECUTE"}'::text[], 'a38cbb1db80f', '31cbf74eb4e8'),
('FUNCTION', 'outbox_private.with_codes (jsonb, text[])', '{"owner EXECUTE"}'::text[], '2332e9d20079', '90fee5f5b97b'),
('FUNCTION', 'outbox_private.with_restored_flag (jsonb)', '{"owner EXECUTE"}'::text[], '207ee2af4bce', '79283700acaf'),
('FUNCTION', 'outbox_private.with_results (jsonb, jsonb, text)', '{"owner EXECUTE"}'::text[], 'e0a86dd01bc7', '5f44c1e27986'),
('FUNCTION', 'outbox_private.withhold (text, text[])', '{"owner EXECUTE"}'::text[], '3c47f72fbcd0', 'cddbb4a9a74d'),
('FUNCTION', 'outbox_private.withholding_time ()', '{"owner EXECUTE"}'::text[], '3fe1406a8254', '72c6e4456515'),
('FUNCTION', 'outbox_private.without_base64 (text)', '{"owner EXECUTE"}'::text[], 'bd28e4755cb2', 'c5b989471ae6'),
('FUNCTION', 'outbox_private.without_bind_flags (jsonb)', '{"owner EXECUTE"}'::text[], '207ee2af4bce', '1eb0d075348b'),
('FUNCTION', 'outbox_private.without_blank_headers (jsonb)', '{"owner EXECUTE"}'::text[], '61afdbc293d4', 'a30ca25693c2'),
('FUNCTION', 'outbox_private.without_codes (jsonb, text[])', '{"owner EXECUTE"}'::text[], '2332e9d20079', '5918a37c1748'),
('FUNCTION', 'outbox_private.without_copy_state (text)', '{"owner EXECUTE"}'::text[], '512d1b3620c9', '39bf66718dbc'),
('FUNCTION', 'outbox_private.without_files (outbox_private.destination, outbox_private.revision)', '{"owner EXECUTE"}'::text[], '7ef2f755a481', 'd7ef5fbc332d'),
('FUNCTION', 'outbox_private.without_guards (outbox_private.destination)', '{"owner EXECUTE"}'::text[], 'a7e8d83c22f0', '7ccf4b38597a'),
('FUNCTION', 'outbox_private.without_trailing_zeros (text)', '{"owner EXECUTE"}'::text[], '5c980d685aee', 'c2117d7855b0'),
('FUNCTION', 'outbox_private.without_twin_state (text)', '{"owner EXECUTE"}'::text[], '512d1b3620c9', '39a8c1dab5c3'),
('FUNCTION', 'outbox_private.word_bytes (text, text, text)', '{"owner EXECUTE"}'::text[], '40d7358de87c', 'fcc7de59dbf8'),
('FUNCTION', 'outbox_private.words_missing (text[], text)', '{"owner EXECUTE"}'::text[], '8228e137d020', 'eacfe43d2ce6'),
('FUNCTION', 'outbox_private.write_action ()', '{"owner EXECUTE"}'::text[], '683259feabbf', '6ce972948c72'),
('FUNCTION', 'outbox_private.write_back (jsonb)', '{"outbox_dispatcher EXECUTE","owner EXECUTE"}'::text[], '8e70baecec2a', '0fa0183ff811'),
('FUNCTION', 'outbox_private.write_outcome (text, text)', '{"owner EXECUTE"}'::text[], 'bb8f08abad17', '6af4b43d7458'),
('FUNCTION', 'outbox_private.written_mailbox (jsonb, boolean)', '{"owner EXECUTE"}'::text[], 'a41744145235', 'ce1b4252e0a6'),
('FUNCTION', 'outbox_private.zone_offset (numeric, text)', '{"owner EXECUTE"}'::text[], '977103746676', '199bc073adbb'),
('SCHEMA', 'outbox', '{"outbox_agent USAGE","outbox_bounces USAGE","outbox_dispatcher USAGE","outbox_reviewer USAGE","outbox_web USAGE","owner CREATE","owner USAGE"}'::text[], NULL, NULL),
('SCHEMA', 'outbox_private', '{"outbox_dispatcher USAGE","owner CREATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.action_id_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.bounce_id_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.correction_number_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.event_id_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.news_number_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.suppression_id_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SEQUENCE', 'outbox_private.unmatched_report_id_seq', '{"owner SELECT","owner UPDATE","owner USAGE"}'::text[], NULL, NULL),
('SERVER', '15', NULL::text[], NULL, NULL),
('TABLE', 'outbox.actions', '{"outbox_agent INSERT","outbox_agent SELECT","outbox_reviewer DELETE","outbox_reviewer SELECT","outbox_reviewer UPDATE","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '51f938b82fb4', '59605601cf81'),
('TABLE', 'outbox.attempts', '{"outbox_agent SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'f399e9840f62', 'cb6b1d9575ba'),
('TABLE', 'outbox.chain_events', '{"outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '4cf4f6103c1e', '8122ff2ba213'),
('TABLE', 'outbox.chain_links', '{"outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '9a1622ac2bd6', '8be6a7e0c6b2'),
('TABLE', 'outbox.destinations', '{"outbox_agent SELECT","outbox_dispatcher SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'bbdbc83f10e4', '1b1de521a140'),
('TABLE', 'outbox.events', '{"outbox_agent SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'c5cca3fe37d1', '7c5407ed5366'),
('TABLE', 'outbox.lost_heads', '{"outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'b22b06c598fa', '6b22bb3096de'),
('TABLE', 'outbox.revisions', '{"outbox_agent SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '355020e956e9', 'd3bada435bd4'),
('TABLE', 'outbox.schema_version', '{"outbox_agent SELECT","outbox_bounces SELECT","outbox_dispatcher SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox.steps', '{"outbox_agent SELECT","outbox_reviewer SELECT","outbox_web SELECT","owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'ceeac30ceb40', '6d55fdd8b32d'),
('TABLE', 'outbox_private.action', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.action_row', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '51f938b82fb4', '869a94cfbaa6'),
('TABLE', 'outbox_private.archive', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.attempt', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.binding', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.bounce', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.bounce_mailbox', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.card', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.chain_link', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.chat', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.chat_notice', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.clock_step', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.clock_stretch', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], 'cd1490daccd7', 'e7f243ffb966'),
('TABLE', 'outbox_private.control', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.correction', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.dependency', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.destination', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.editor', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.event', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.event_count', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.full_action', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '52c27bd704c2', '9e2068d01bd5'),
('TABLE', 'outbox_private.guard', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '9e21fb4be2fa', 'd84cfa647c33'),
('TABLE', 'outbox_private.known_agent', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.likeness', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '7865eedb707f', '8de6de6a6c7b'),
('TABLE', 'outbox_private.link', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.lost_head', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.memo', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.mention', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.new_notice', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.new_report', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.origin', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.pause', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.pending_alert', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.pending_erasure', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.progress', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.queue', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.queue_depth', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.queue_or_archive', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '38b0579c4f93', '30e80f38e59b'),
('TABLE', 'outbox_private.read_request', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.recent_enqueue', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.recent_pass', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.recipient_pass', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.recount', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.reply', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.resumed', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.retention', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.retention_deferred', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.retry', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.revision', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.run', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.session', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.settings', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.spending', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.spent', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.step', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.suppression', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.tap', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.token', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.tool', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.transition', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '65c6e38319b5', 'fe020c2b614e'),
('TABLE', 'outbox_private.unannounced', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.unmatched_report', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.unmoved', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.visible_action', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], '7252ce5541dc', '1f42d8aadeef'),
('TABLE', 'outbox_private.wakeup', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.watched_card', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TABLE', 'outbox_private.wrong_lookup', '{"owner DELETE","owner INSERT","owner REFERENCES","owner SELECT","owner TRIGGER","owner TRUNCATE","owner UPDATE"}'::text[], NULL, NULL),
('TRIGGER', 'notice_removed_rows on outbox_private.action', NULL::text[], NULL, NULL),
('TRIGGER', 'notice_removed_rows on outbox_private.archive', NULL::text[], NULL, NULL),
('TRIGGER', 'notice_removed_rows on outbox_private.queue', NULL::text[], NULL, NULL),
('TRIGGER', 'watch_cards_again on outbox_private.archive', NULL::text[], NULL, NULL),
('TRIGGER', 'write_action on outbox.actions', NULL::text[], NULL, NULL),
('TYPE', 'outbox_private.gate_request', '{}'::text[], NULL, NULL),
('TYPE', 'outbox_private.journal_entry', '{}'::text[], NULL, NULL),
('TYPE', 'outbox_private.report', '{}'::text[], NULL, NULL)$$;



CREATE FUNCTION outbox_private.recorded_version() RETURNS integer
    LANGUAGE sql
    RETURN 6;



CREATE FUNCTION outbox_private.refingerprint(d outbox_private.destination) RETURNS void
    LANGUAGE sql
    AS $$
  WITH recent AS MATERIALIZED (
    SELECT r.action_id, r.revision, a.unfilled, sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
    FROM (SELECT action_id, revision, bytes, fingerprint, compared_at FROM outbox_private.revision
          ORDER BY action_id DESC LIMIT 200000) r,
    LATERAL (SELECT x.destination, x.unfilled FROM outbox_private.queue_or_archive x WHERE x.id = r.action_id LIMIT 1) a
    WHERE r.fingerprint IS NOT NULL AND a.destination = d.name COLLATE "C"
      AND outbox_private.elapsed(r.compared_at) <= outbox_private.lookalike_window(d)
    LIMIT 20000)
  UPDATE outbox_private.revision r SET fingerprint = outbox_private.fingerprint(d, r.payload, r.addresses, n.unfilled),
                                       batch_fingerprints = outbox_private.batch_fingerprints(d, r.payload, n.unfilled)
  FROM recent n, LATERAL (SELECT FROM outbox_private.revision l WHERE (l.action_id, l.revision) = (n.action_id, n.revision)
                          FOR NO KEY UPDATE SKIP LOCKED) locked
  WHERE (r.action_id, r.revision) = (n.action_id, n.revision) AND n.bytes_before < 32 * 1024 * 1024
$$;



CREATE FUNCTION outbox_private.refuse_denied(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  rules jsonb := d.guards -> 'recipients';
BEGIN
  IF rules ? 'deny' THEN
    PERFORM outbox_private.bad_input('payload.' || m.field, format(
      'holds %s, to which %s may not send (recipients.deny): leave that recipient out',
      outbox_private.quoted(m.address), d.name))
    FROM outbox_private.people_reached(d, r.addresses) m WHERE outbox_private.is_denied(m.address, rules);
  END IF;
END $$;



CREATE FUNCTION outbox_private.refuse_early_verdict(a outbox_private.full_action, saw_every_attempt boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  moment timestamptz := outbox_private.steady(outbox_private.trusted_now());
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
  WHERE t.action_id = a.id AND t.number >= (outbox_private.retry_of(a.id)).doubt_from AND t.outcome = 'unknown'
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
    WHERE name <> path[i] AND outbox_private.lower_case(btrim(split_part(name, '[', 1))) = outbox_private.lower_case(path[i]);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.refuse_view_write() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF EXISTS (SELECT FROM pg_locks
             WHERE pid = pg_backend_pid() AND relation = 'outbox.actions'::regclass AND mode = 'RowExclusiveLock') THEN
    RAISE object_not_in_prerequisite_state USING HINT = 'Call outbox.edit or outbox.cancel instead',
      MESSAGE = 'a write to outbox.actions would change nothing while session_replication_role is replica';
  END IF;
END $$;



CREATE FUNCTION outbox_private.refuse_weak_key(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) RETURNS void
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN cause = 'enqueue' AND d.guards ->> 'weak_keys' = 'refuse' AND outbox_private.weak_key_advice(a) IS NOT NULL
              THEN outbox_private.bad_input('key', outbox_private.weak_key_advice(a)) END
$$;



CREATE FUNCTION outbox_private.rejudge(d outbox_private.destination, a outbox_private.full_action) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
BEGIN
  a := outbox_private.judge(d, a, outbox_private.latest_revision(a));
  IF a.flags @> '[{"code": "lookalike"}]' THEN
    UPDATE outbox_private.revision SET has_twin = true WHERE action_id = a.id AND revision = a.revision AND NOT has_twin;
  END IF;
  RETURN a;
END $$;



CREATE FUNCTION outbox_private.related_json(ids bigint[]) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object('actions', coalesce(jsonb_agg(line ORDER BY place) FILTER (WHERE place <= 20), '[]'),
                            'more', count(*) > 20)
  FROM (SELECT jsonb_build_object('key', a.key, 'state', a.state, 'summary', outbox_private.summary(a)) AS line,
               row_number() OVER () AS place
        FROM unnest(ids) id, outbox_private.read_action(id) a WHERE outbox_private.may_see(a) LIMIT 21) shown
$$;



CREATE FUNCTION outbox_private.release_horizon() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT statement_timestamp() + interval '2 seconds' $$;



CREATE FUNCTION outbox_private.release_scheduled(since timestamp with time zone, batch integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  near outbox_private.queue[] := ARRAY(
    SELECT x.q FROM outbox_private.destination d, LATERAL (
      SELECT q FROM outbox_private.queue q
      WHERE q.waits_for = 'release' AND q.destination = d.name COLLATE "C"
        AND q.release_at BETWEEN since AND outbox_private.release_horizon()
      ORDER BY q.release_at LIMIT batch FOR UPDATE SKIP LOCKED) x
    LIMIT batch);
BEGIN
  PERFORM outbox_private.apply_transition('reschedule', near);
  RETURN cardinality(near) = batch;
END $$;



CREATE FUNCTION outbox_private.release_set_since(a outbox_private.full_action, d outbox_private.destination, s outbox_private.clock_step) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
BEGIN
  RETURN (SELECT max(CASE e.type WHEN 'retrying' THEN a.release_at
                                 WHEN 'held' THEN coalesce((e.detail ->> 'until')::timestamptz + '1 second', e.at)
                                 ELSE outbox_private.window_end(d, e.at) END)
          FROM (SELECT * FROM outbox_private.event WHERE action_id = a.id ORDER BY id DESC LIMIT 20) e
          WHERE outbox_private.shift_of(e.at, s) <> s.size);
END $$;



CREATE FUNCTION outbox_private.reopen_denied_doubt(a outbox_private.full_action) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM outbox_private.reopen_doubt(a, t.denied_from,
    'An attempt may have arrived: the lookup that said otherwise has since been proven wrong.')
  FROM outbox_private.retry t
  WHERE t.action_id = a.id AND t.denied_from IS NOT NULL AND outbox_private.lookup_wrong(a.destination) IS NOT NULL;
  RETURN FOUND;
END $$;



CREATE FUNCTION outbox_private.reopen_doubt(a outbox_private.full_action, first integer, why text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.retry (action_id, doubt_from, repeatable) VALUES (a.id, first, false)
  ON CONFLICT (action_id) DO UPDATE SET doubt_from = first, repeatable = false;
  a.state := CASE a.state WHEN 'sending' THEN 'sending' ELSE 'in_doubt' END;
  a.doubt_since := coalesce(a.doubt_since, clock_timestamp());
  a.finished_at := NULL;
  a.result := NULL;
  a.error := why;
  a.flags := outbox_private.with_codes(a.flags, '{restored}');
  PERFORM outbox_private.change_action('doubt', a, CASE a.state WHEN 'in_doubt' THEN '{"doubt": true}'::jsonb END);
END $$;



CREATE FUNCTION outbox_private.repeats_in_words(event jsonb) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT upper(left(words, 1)) || substr(words, 2) FROM (
    SELECT string_agg(kind.lead || CASE WHEN kind.name LIKE '%RULE' THEN outbox_private.rule_in_words(p ->> 'value')
                                        ELSE outbox_private.dates_in_words(p ->> 'value') END
                      || CASE p #>> '{parameters, RANGE}' WHEN 'THISANDFUTURE' THEN ', and all after it' ELSE '' END,
                      '; ' ORDER BY kind.place)
    FROM (VALUES (1, 'RECURRENCE-ID', 'this concerns only the occurrence of '), (2, 'RRULE', ''), (3, 'RDATE', 'also on '),
                 (4, 'EXRULE', 'but not '), (5, 'EXDATE', 'but not on ')) kind (place, name, lead),
         jsonb_array_elements(event -> kind.name) p) r (words)
$$;



CREATE FUNCTION outbox_private.replace_action(asked outbox_private.full_action, new_payload jsonb) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.open_to(
    asked.agent, outbox_private.find_destination(asked.destination, even_if_removed => false));
  a outbox_private.full_action;
  kept_flags jsonb;
  is_answer boolean;
BEGIN
  a := outbox_private.lock_action(asked.key);
  IF NOT outbox_private.is_replaceable(a) THEN
    RAISE SQLSTATE 'OB003';  -- only rolling this block back frees the row
  END IF;
  a.bind := outbox_private.checked_bind(asked.bind, new_payload, a);
  a.unfilled := a.bind;
  PERFORM outbox_private.check_key_parts(a, new_payload);
  a := outbox_private.add_revision(a, outbox_private.checked_revision(d, a, new_payload, 'replace'));
  -- What an agent has replaced is nobody's twin any more. That may be a template and its fill.
  UPDATE outbox_private.revision SET fingerprint = NULL, subject_fingerprint = NULL
  WHERE action_id = a.id AND revision BETWEEN a.revision - 2 AND a.revision - 1;

  is_answer := outbox_private.is_sent_back(a.state, a.flags);
  IF is_answer THEN
    a := outbox_private.resubmitted(d, a);
  END IF;
  a.agent_revision := a.revision;
  a.reason := coalesce(asked.reason, a.reason);
  a.not_before := greatest(a.not_before, asked.not_before);
  a.expires_at := coalesce(asked.expires_at, a.expires_at);
  a.after_keys := outbox_private.checked_parents(a.after_keys || asked.after_keys, a.id);
  a.has_parents := a.bind IS NOT NULL OR a.after_keys IS NOT NULL;
  a.release_at := outbox_private.earliest_release(d, greatest(a.release_at, asked.not_before), a.expires_at);
  a.armed_at := NULL;
  a.state := outbox_private.state_under(a.flags);
  a.run := asked.run;  -- for the event alone
  kept_flags := a.flags;
  a := outbox_private.rejudge(d, a);
  PERFORM outbox_private.change_action(
    'replace', a, jsonb_build_object('revision', a.revision, 'after_send_back', nullif(is_answer, false)), kept_flags);
  RETURN a;
EXCEPTION WHEN SQLSTATE 'OB003' THEN
  RETURN NULL;
END $$;



CREATE TABLE outbox_private.attempt (
    action_id bigint NOT NULL,
    number integer NOT NULL,
    revision integer NOT NULL,
    epoch bigint NOT NULL,
    ticket text NOT NULL,
    provider_key text NOT NULL,
    reference text,
    call_hash text,
    passed_at timestamp with time zone,
    settling_ms bigint,
    repeat_until timestamp with time zone,
    finished_at timestamp with time zone,
    outcome text,
    presumed boolean DEFAULT false NOT NULL,
    result jsonb,
    error text,
    arrived boolean DEFAULT false NOT NULL,
    receiver_hash text,
    lookup_hash text
)
WITH (fillfactor='50');



CREATE FUNCTION outbox_private.reported_attempt(report jsonb, destinations text[]) RETURNS outbox_private.attempt
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
  message_ids CONSTANT text[] := ARRAY(SELECT jsonb_array_elements_text(report -> 'message_ids'));
  server_ids CONSTANT text[] := ARRAY(SELECT jsonb_array_elements_text(report -> 'server_ids'));
  long_ids CONSTANT text[] := ARRAY(
    SELECT id FROM unnest(server_ids || message_ids || ARRAY(SELECT split_part(m, '@', 1) FROM unnest(message_ids) m)) id
    WHERE length(id) >= 20);
  short_ids CONSTANT text[] := ARRAY(SELECT id FROM unnest(server_ids) id WHERE length(id) >= 6 AND message_ids = '{}');
  meant outbox_private.attempt;
BEGIN
  SELECT t.* INTO meant FROM outbox_private.attempt t
  WHERE t.reference COLLATE "C" = ANY (ARRAY(SELECT '<' || id || '>' FROM unnest(message_ids) id))
    AND (outbox_private.read_action(t.action_id)).destination = ANY (destinations)
  ORDER BY t.outcome = 'delivered' IS TRUE DESC, coalesce(t.outcome, 'unknown') = 'unknown' DESC, t.number DESC LIMIT 1;
  IF meant.action_id IS NOT NULL THEN
    RETURN meant;
  END IF;
  -- A delivery's reply is the action's result. That of a doubt or of an unfinished action stays with the attempt.
  SELECT t.* INTO meant
  FROM (SELECT s.id, s.attempts, s.result ->> 'server_id' FROM outbox_private.archive s
        WHERE left(s.result ->> 'server_id', 255) COLLATE "C" = ANY (long_ids || short_ids)
          AND s.result ->> 'server_id' IS NOT NULL
        UNION ALL
        SELECT x.action_id, x.number, x.result ->> 'server_id' FROM outbox_private.attempt x
        WHERE left(x.result ->> 'server_id', 255) COLLATE "C" = ANY (long_ids || short_ids)
          AND x.result ->> 'server_id' IS NOT NULL) named (action_id, last, server_id),
       LATERAL (SELECT * FROM outbox_private.attempt x WHERE x.action_id = named.action_id AND x.number <= named.last
                  AND x.outcome IN ('delivered', 'unknown') ORDER BY x.number DESC LIMIT 1) t
  WHERE (outbox_private.read_action(t.action_id)).destination = ANY (destinations)
    AND (named.server_id = ANY (long_ids) OR outbox_private.elapsed(t.passed_at) < interval '7 days')
  ORDER BY t.passed_at DESC LIMIT 1;
  RETURN meant;
END $$;



CREATE FUNCTION outbox_private.reported_recipients(report jsonb, d outbox_private.destination, addresses jsonb) RETURNS TABLE(address text, status text, diagnostic text)
    LANGUAGE sql STABLE
    AS $$
  WITH sent_to AS MATERIALIZED (
    SELECT DISTINCT m.address, outbox_private.mailbox_of(m.address) AS mailbox FROM outbox_private.recipients_of(d, addresses) m
  ), said AS MATERIALIZED (
    SELECT place, r -> 'addresses' AS names, r ->> 'status' AS status, r ->> 'diagnostic' AS diagnostic
    FROM jsonb_array_elements(report -> 'recipients') WITH ORDINALITY e (r, place)
  ), named AS MATERIALIZED (
    SELECT s.*, n.name, n.rank, outbox_private.mailbox_of(n.name) AS mailbox
    FROM said s, jsonb_array_elements_text(s.names) WITH ORDINALITY n (name, rank))
  (SELECT DISTINCT ON (n.place) t.address, n.status, n.diagnostic FROM named n JOIN sent_to t USING (mailbox)
   ORDER BY n.place, n.rank, outbox_private.lower_case(t.address) = outbox_private.lower_case(n.name) DESC, t.address)
  UNION ALL
  SELECT (SELECT min(t.address) FROM sent_to t HAVING count(DISTINCT t.mailbox) = 1), s.status, s.diagnostic
  FROM said s WHERE s.names = '[]' AND s.status = 'complaint' AND EXISTS (TABLE sent_to)
$$;



CREATE FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb, settings jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN false;
  END IF;
  PERFORM outbox_private.publish(destinations, settings);
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.require_chat(name text, channel text) RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT outbox_private.login_has_role('web') THEN  -- a restore without grants lets everyone execute every function
    RAISE insufficient_privilege USING MESSAGE = 'working for a chat needs the role outbox_web';
  END IF;
  IF (outbox_private.settings() -> 'chats' -> name ->> 'channel' = channel) IS NOT TRUE THEN
    RAISE SQLSTATE 'OB002' USING MESSAGE = format('the dispatcher has published no [chat.%s] for %s', name, channel),
      HINT = 'Give `outbox run` and `outbox web` the same config, then reload the one and restart the other';
  END IF;
END $$;



CREATE FUNCTION outbox_private.require_dispatcher() RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF NOT outbox_private.login_has_role('dispatcher') THEN
    RAISE insufficient_privilege USING MESSAGE = 'dispatching needs the role outbox_dispatcher';
  END IF;
END $$;



CREATE FUNCTION outbox_private.require_drill_rights() RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  caller CONSTANT text := outbox_private.require_role('run a drill', 'reviewer');
  hidden CONSTANT text[] := outbox_private.hidden_destinations();
BEGIN
  IF hidden <> '{}' THEN
    RAISE insufficient_privilege USING HINT = 'An operator can add it to that setting', MESSAGE = format(
      '%s may not run a drill: that copies every action, and it is not among the reviewers of %s',
      outbox_private.quoted(caller), array_to_string(hidden, ', '));
  END IF;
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



CREATE FUNCTION outbox_private.require_triggers() RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF current_setting('session_replication_role') = 'replica' THEN
    RAISE object_not_in_prerequisite_state USING HINT = 'Call outbox.enqueue instead',
      MESSAGE = 'an INSERT into outbox.actions would queue nothing while session_replication_role is replica';
  END IF;
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.resend_addresses(payload jsonb) RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_object_agg(field, mailboxes) FROM (
    SELECT l.field, jsonb_agg(CASE (SELECT jsonb_typeof(payload))  -- once, since each call unpacks a stored payload
                              WHEN 'array' THEN m.mailbox || jsonb_build_object('mail', l.place)
                              ELSE m.mailbox END ORDER BY l.place, m.n) AS mailboxes
    FROM outbox_private.resend_recipient_lists(payload) l,
         jsonb_array_elements(outbox_private.possible_addresses(l.list)) WITH ORDINALITY m (mailbox, n)
    GROUP BY l.field) lists
$$;



CREATE FUNCTION outbox_private.resend_likeness(d outbox_private.destination, mail jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(jsonb_object_agg(key, CASE
    WHEN (key IN ('to', 'cc', 'bcc') OR key IN ('from', 'reply_to') AND octet_length(value::text) <= 1000)
         AND strpos(value::text, '{{') = 0 THEN coalesce((
      SELECT jsonb_agg(DISTINCT outbox_private.lower_case(word) COLLATE "C" ORDER BY outbox_private.lower_case(word) COLLATE "C")
      FROM outbox_private.address_words(value) word), value)
    WHEN key IN ('text', 'html') THEN outbox_private.mail_member(key, value) ELSE value END), '{}')
  FROM jsonb_each(mail)
  WHERE value NOT IN ('null', '""', '[]', '{}') AND (key <> 'tags' OR d.guards -> 'lookalike' ? 'fields')
$$;



CREATE FUNCTION outbox_private.resend_mails(payload jsonb) RETURNS TABLE(place bigint, mail jsonb)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT n - 1, item
  FROM jsonb_array_elements(CASE jsonb_typeof(payload) WHEN 'array' THEN payload ELSE jsonb_build_array(payload) END)
       WITH ORDINALITY m (item, n)
  WHERE jsonb_typeof(item) = 'object'
$$;



CREATE FUNCTION outbox_private.resend_recipient_lists(payload jsonb) RETURNS TABLE(place bigint, field text, list jsonb)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT m.place, l.field, l.list FROM outbox_private.resend_mails(payload) m, LATERAL (
    SELECT name, m.mail -> name FROM unnest('{to, cc, bcc}'::text[]) name
    UNION ALL
    SELECT replace(lower(btrim(h.key) COLLATE "C"), 'resent-', ''), h.value
    FROM jsonb_each(CASE jsonb_typeof(m.mail -> 'headers') WHEN 'object' THEN m.mail -> 'headers' END) h
  ) l (field, list)
  WHERE l.field IN ('to', 'cc', 'bcc') AND l.list <> 'null'
$$;



CREATE FUNCTION outbox_private.resolving_commands(key text, etag text, arrived boolean) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(
    jsonb_build_object('when', CASE WHEN arrived THEN 'If it had its effect' ELSE 'If it arrived' END,
                       'command', format('outbox resolve %s sent', word)),
    jsonb_build_object('when', 'If you are sure that it ' || CASE WHEN arrived THEN 'had none' ELSE 'did not' END, 'command',
                       CASE WHEN key LIKE '-%' THEN format('outbox resolve --etag %s %s not_sent', etag, word)
                            ELSE format('outbox resolve %s not_sent --etag %s', word, etag) END),
    jsonb_build_object('when', 'After that, to send it again', 'command', format('outbox requeue %s', word)))
  FROM concat(CASE WHEN key LIKE '-%' THEN '-- ' END, outbox_private.shell_word(key)) AS word
$$;



CREATE FUNCTION outbox_private.rest_in_words(d outbox_private.destination) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format(CASE WHEN d.down_as_asked THEN 'The receiver has asked for no calls until %s.'
                     ELSE 'The destination is next tried at %s.' END, outbox_private.utc(outbox_private.next_trial(d.down_until)))
  WHERE d.down_until > outbox_private.steady_now()
$$;



CREATE FUNCTION outbox_private.restore_call(call outbox_private.journal_entry) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  passed timestamptz := least(to_timestamp(call.at_ms / 1000.0), clock_timestamp());
  a outbox_private.full_action := outbox_private.new_action();
  r outbox_private.revision;
  was_gone boolean;
BEGIN
  INSERT INTO outbox_private.destination (name, kind, hold, approval_required, shape, removed)
  VALUES (call.destination, 'unknown', '0', true, '{}', true) ON CONFLICT DO NOTHING;
  a.key := call.key; a.destination := call.destination; a.agent := call.agent; a.created_at := passed; a.release_at := passed;
  a.is_notification := call.agent IN ('(outbox)', '(hook)');
  r.bytes := 0; r.has_twin := false;
  was_gone := outbox_private.insert_action(a, r) IS NOT NULL;

  PERFORM outbox_private.lock_row(outbox_private.action_id(call.key), waiting => true);
  a := outbox_private.read_key(call.key);
  IF a.state = 'sent' AND NOT outbox_private.is_unfinished(a.state, a.flags) THEN
    RETURN;
  END IF;
  a.flags := outbox_private.with_restored_flag(CASE a.state WHEN 'sent' THEN '[]' ELSE a.flags END);
  a.state := 'in_doubt';
  a.doubt_since := coalesce(a.doubt_since, passed);
  a.erased_at := CASE WHEN was_gone THEN clock_timestamp() ELSE a.erased_at END;
  a.finished_at := NULL;
  a.settled_by := NULL;
  a.attempts := greatest(a.attempts + 1, call.number);
  a.generation := greatest(a.generation, call.generation);
  a.error := 'The dispatcher''s journal shows a call that the database had forgotten.';
  PERFORM outbox_private.change_action('restore', a, jsonb_build_object('attempt', a.attempts));
  INSERT INTO outbox_private.attempt
    (action_id, number, revision, epoch, ticket, provider_key, reference, passed_at, finished_at, outcome, presumed)
  SELECT a.id, a.attempts, a.revision, 0, call.ticket, outbox_private.provider_key(c.outbox_id, a.key, call.generation),
         call.reference, passed, clock_timestamp(), 'unknown', true
  FROM outbox_private.control c;
  PERFORM outbox_private.rearm_content_twins(a.key);
END $$;



CREATE FUNCTION outbox_private.restore_signs() RETURNS TABLE(sign text, value jsonb, problem text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  expression text;
BEGIN
  FOR sign, expression IN VALUES
    ('database', '(SELECT oid FROM pg_database WHERE datname = current_database())'),
    ('tables', 'to_regclass(''outbox_private.control'')::oid'),
    ('cluster', '(pg_control_system()).system_identifier::text'),
    ('timeline', 'left(pg_walfile_name(pg_current_wal_lsn()), 8)')
  LOOP
    BEGIN
      EXECUTE format('SELECT to_jsonb(%s)', expression) INTO value;
      problem := CASE WHEN value IS NULL THEN 'the server gives null' END;
    EXCEPTION
      WHEN insufficient_resources OR system_error OR lock_not_available OR transaction_rollback THEN
        RAISE;  -- the next try may see it
      WHEN OTHERS THEN
        value := NULL;
        problem := SQLERRM;
    END;
    RETURN NEXT;
  END LOOP;
  RETURN QUERY SELECT 'branch', to_jsonb(id), NULL FROM current_setting('neon.timeline_id', true) id WHERE id <> '';
END $$;



CREATE FUNCTION outbox_private.resubmitted(d outbox_private.destination, a outbox_private.full_action) RETURNS outbox_private.full_action
    LANGUAGE plpgsql
    AS $$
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



CREATE TABLE outbox_private.retry (
    action_id bigint NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    refused_from integer,
    inconclusive_lookups integer DEFAULT 0 NOT NULL,
    doubt_from integer,
    repeatable boolean,
    resends integer DEFAULT 0 NOT NULL,
    denied_from integer,
    time_down_before interval DEFAULT '00:00:00'::interval NOT NULL
);



CREATE FUNCTION outbox_private.retry_of(wanted bigint) RETURNS outbox_private.retry
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT t FROM outbox_private.retry t WHERE t.action_id = wanted);
END $$;



CREATE FUNCTION outbox_private.retry_unmatched(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 50;
  moment CONSTANT timestamptz := outbox_private.steady_now();
  u outbox_private.unmatched_report;
  tried integer := 0;
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.unmatched_report WHERE next_try <= moment)
     OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  FOR u IN
    SELECT * FROM outbox_private.unmatched_report WHERE next_try <= moment ORDER BY next_try LIMIT batch FOR UPDATE SKIP LOCKED
  LOOP
    tried := tried + 1;
    IF outbox_private.apply_report(u.report, u.destinations) IS NOT NULL OR outbox_private.elapsed(u.at) >= interval '1 day' THEN
      DELETE FROM outbox_private.unmatched_report WHERE id = u.id;
    ELSE
      UPDATE outbox_private.unmatched_report
      SET next_try = moment + least(greatest(outbox_private.elapsed(u.at), '1 s'), '1 hour') WHERE id = u.id;
    END IF;
  END LOOP;
  RETURN tried = batch;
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



CREATE FUNCTION outbox_private.review_hours_warning(d outbox_private.destination, a outbox_private.full_action) RETURNS text
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN a.state = 'held' AND a.release_at > clock_timestamp() + d.hold
              THEN format('Its review window runs only %s.', d.guards #>> '{review_hours,text}') END
$$;



CREATE FUNCTION outbox_private.review_in_words(a outbox_private.full_action, review jsonb) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  is_returned CONSTANT boolean := outbox_private.is_sent_back(a.state, a.flags);
BEGIN
  IF is_returned THEN
    review := review || outbox_private.latest_decision(a, 'sent_back');
  ELSIF review ->> 'by' = a.agent AND review ->> 'note' IS NULL AND NOT a.edited THEN
    RETURN NULL;
  END IF;
  RETURN concat_ws(' ',
    CASE WHEN a.edited AND review ->> 'verb' <> 'edit'
         THEN outbox_private.decision_in_words(outbox_private.latest_decision(a, 'edited')) END,
    outbox_private.decision_in_words(review),
    CASE WHEN review -> 'payload' <> 'null'
         THEN 'The edited payload is in review.payload: keep to its changes in later work.' END,
    CASE WHEN is_returned
         THEN 'Waiting will not send it. Change the payload as the note asks, and enqueue it again under this same key, with '
              'if_different set to "replace": the same payload again changes nothing. If that can''t be done, cancel it.'
         WHEN review ->> 'verb' = 'send_back' AND outbox_private.is_waiting(a.state)
         THEN 'That has been answered with a replacement, which can''t be changed again unless it is sent back again.'
         WHEN review ->> 'verb' = 'cancel' AND a.state = 'cancelled'
         THEN 'Only a reviewer can bring it back: do not send it under another key, or in another way.' END);
END $$;



CREATE FUNCTION outbox_private.review_of(a outbox_private.full_action, most_bytes integer) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF a.edited AND NOT EXISTS (SELECT FROM outbox_private.find_revision(a.id, a.revision) r WHERE r.bytes > most_bytes) THEN
    RETURN outbox_private.latest_decision(a)
           || jsonb_build_object('payload', outbox_private.without_files(outbox_private.destination_of(a),
                                                                         outbox_private.latest_revision(a)));
  END IF;
  RETURN outbox_private.latest_decision(a);
END $$;



CREATE FUNCTION outbox_private.review_state(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.destination_of(a);
BEGIN
  RETURN jsonb_build_object(
    'review', outbox_private.latest_decision(a), 'notified', outbox_private.notice_of(a),
    'awaits_notice', outbox_private.awaits_notice(d, a),
    'approvals', jsonb_build_object('needed', outbox_private.approvals_needed(d, a), 'by', outbox_private.approvers(d, a)));
END $$;



CREATE FUNCTION outbox_private.revoke_grants() RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  EXECUTE (SELECT string_agg(format('REVOKE ALL ON %1$s %2$s FROM PUBLIC, outbox_agent, outbox_reviewer, outbox_dispatcher, '
                                    'outbox_web, outbox_bounces CASCADE; GRANT ALL ON %1$s %2$s TO CURRENT_USER', kind, name), ';')
           FROM outbox_private.owned_objects() WHERE kind <> 'TYPE' AND pg_get_userbyid(owner) = current_user);
END $_$;



CREATE FUNCTION outbox_private.reworded_copy_flags(d outbox_private.destination, a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.lookalike_flag(d, t.key, by_subject => true)
  FROM outbox_private.revision own
  JOIN outbox_private.revision r ON r.subject_fingerprint = own.subject_fingerprint AND r.approved_copy AND r.action_id <> a.id
  CROSS JOIN LATERAL outbox_private.read_action(r.action_id) t
  WHERE own.action_id = a.id AND outbox_private.steady(r.compared_at) >= outbox_private.steady(a.created_at)
    AND outbox_private.content_stem(t.key) IS NOT NULL AND t.state NOT IN ('failed', 'cancelled', 'expired')
  LIMIT 1
$$;



CREATE FUNCTION outbox_private.rewrite_archived(t outbox_private.transition, c outbox_private.queue) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  target text := outbox_private.exact_state(c.state, c.doubt_since, c.flags);
BEGIN
  DELETE FROM outbox_private.archive q WHERE q.id = c.id AND outbox_private.allows(t, q.state, target);
  IF FOUND AND outbox_private.is_archived(target) THEN
    INSERT INTO outbox_private.archive VALUES (c.*);
  ELSIF FOUND THEN
    INSERT INTO outbox_private.queue VALUES (c.*);
  END IF;
  RETURN FOUND;
END $$;



CREATE FUNCTION outbox_private.routes(states text[], destination text, agent text, run text, attention boolean) RETURNS TABLE(source text, condition text, ordering text, share real)
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF run IS NOT NULL THEN
    RETURN QUERY SELECT 'full_action', format('a.run = ANY (%L)', ARRAY[run]), 'a.run DESC, a.id DESC', 1::real;
  ELSIF attention THEN
    RETURN QUERY SELECT 'queue', 'outbox_private.queued_for_person(a.state, a.flags)', 'a.id DESC', 1::real;
  ELSIF num_nonnulls(states, destination, agent) = 0 THEN
    RETURN QUERY SELECT 'queue_or_archive', 'true', 'a.id DESC', 1::real;
  ELSE
    states := coalesce(states, outbox_private.all_states());
    RETURN QUERY SELECT CASE WHEN s IN ('cancelled', 'expired') THEN 'archive' ELSE 'queue' END,
                        format('a.state = ANY (%L)', ARRAY[s]), 'a.state DESC, a.id DESC',
                        (CASE WHEN s = 'held' OR cardinality(states) = 1 THEN 1 ELSE 0.15 END)::real
                 FROM (SELECT DISTINCT unnest(states)) d (s);
    IF 'sent' = ANY (states) AND agent IS NOT NULL THEN
      RETURN QUERY SELECT 'archive', format('a.state = ''sent'' AND a.agent = ANY (%L)', ARRAY[agent]),
                          'a.agent DESC, a.id DESC', 0.5::real;
    ELSIF 'sent' = ANY (states) THEN
      RETURN QUERY SELECT 'archive', format('a.state = ''sent'' AND a.destination = ANY (%L)', ARRAY[d]),
                          'a.destination DESC, a.id DESC', (0.5 / count(*) OVER ())::real
                   FROM outbox_private.sent_destinations() d WHERE destination IS NULL OR d = destination;
    END IF;
  END IF;
END $$;



CREATE FUNCTION outbox_private.row_faults() RETURNS TABLE(step integer, severity text, problem text, object text, mend text)
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  e record;
  relation text;
  answer boolean;
  highest text;
BEGIN
  severity := 'unsafe';
  FOR e IN SELECT * FROM outbox_private.migrated_objects() m WHERE m.name = 'only_row' OR m.definition LIKE '%AS IDENTITY' LOOP
    relation := format('outbox_private.%I', e.parent);
    IF e.name = 'only_row' THEN
      EXECUTE format('SELECT NOT EXISTS (TABLE %s)', relation) INTO answer;
      step := 8; problem := 'a table lacks its one row'; object := relation;
      mend := format('INSERT INTO %s DEFAULT VALUES', relation);
      IF e.parent = 'control' AND EXISTS (SELECT FROM outbox_private.action) THEN
        mend := mend || '; SELECT outbox_private.notice_restore(''it has lost its identity'')';
      END IF;
    ELSE
      step := 7; problem := 'a sequence is behind its table'; object := pg_get_serial_sequence(relation, e.name);
      -- Alerts are deleted, but the digests remember how far their numbers have come.
      highest := format('greatest((SELECT max(%I) FROM %s), %s)', e.name, relation,
                        CASE e.parent WHEN 'pending_alert' THEN '(SELECT told_to FROM outbox_private.progress)' ELSE '0' END);
      EXECUTE format('SELECT %s >= last_value + is_called::integer FROM %s', highest, object) INTO answer;
      mend := format('SELECT setval(%L, %s)', object, highest);
    END IF;
    IF answer THEN
      RETURN NEXT;
    END IF;
  END LOOP;

  -- Nothing tells whether a crash has already emptied it, of a pause for example.
  RETURN QUERY
  SELECT 9, 'unsafe', 'a table is unlogged, so a crash would empty it', c.oid::regclass::text,
         format('ALTER TABLE %s SET LOGGED; SELECT outbox_private.notice_restore(''a table was unlogged'')', c.oid::regclass)
  FROM outbox_private.migrated_objects() m JOIN pg_class c ON c.relname = m.parent::name
  WHERE m.definition = 'SET LOGGED' AND c.relnamespace = 'outbox_private'::regnamespace AND c.relpersistence = 'u';

  RETURN QUERY
  SELECT 8, 'broken', 'a table lacks its rows', 'outbox_private.queue_depth',
         'INSERT INTO outbox_private.queue_depth (state) '
         'SELECT unnest(''{held, needs_approval, sending, retrying, in_doubt, failed}''::text[])'
  WHERE NOT EXISTS (SELECT FROM outbox_private.queue_depth);

  -- Each action has a row in `action`, in `revision`, and in `queue` or `archive`. A dump leaves out whole tables.
  RETURN QUERY
  WITH sample AS ((SELECT id FROM outbox_private.action ORDER BY id LIMIT 200)
                  UNION ALL (SELECT id FROM outbox_private.action ORDER BY id DESC LIMIT 200)),
  filled (name, has_rows) AS (VALUES
    ('action', EXISTS (SELECT FROM outbox_private.action)), ('revision', EXISTS (SELECT FROM outbox_private.revision)),
    ('queue', (SELECT max(id) FROM outbox_private.queue) IS NOT NULL), ('archive', EXISTS (SELECT FROM outbox_private.archive)))
  SELECT 0, 'unsafe', 'a table has lost its rows', 'outbox_private.' || f.name, NULL FROM filled f
  WHERE NOT f.has_rows AND CASE WHEN f.name IN ('action', 'revision') THEN (SELECT bool_or(x.has_rows) FROM filled x)
    ELSE EXISTS (SELECT FROM sample s WHERE (SELECT true FROM outbox_private.queue q WHERE q.id = s.id) IS NULL
                                        AND (SELECT true FROM outbox_private.archive a WHERE a.id = s.id) IS NULL) END;
END $$;



CREATE FUNCTION outbox_private.rule_in_words(rule text) RETURNS text
    LANGUAGE plpgsql
    AS $_$
DECLARE
  written CONSTANT text[] := array_remove(string_to_array(upper(rule COLLATE "C"), ';'), '');
  parts CONSTANT jsonb := (SELECT jsonb_object_agg(split_part(p, '=', 1), split_part(p, '=', 2)) FROM unnest(written) p);
  unit CONSTANT text := '{"SECONDLY": "second", "MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day", "WEEKLY": "week",
                          "MONTHLY": "month", "YEARLY": "year"}'::jsonb ->> (parts ->> 'FREQ');
BEGIN
  IF unit IS NULL OR length(rule) > 2000 OR cardinality(written) <> (SELECT count(*) FROM jsonb_object_keys(parts))
     OR EXISTS (SELECT FROM unnest(written) p WHERE p !~ CASE split_part(p, '=', 1)
                  WHEN 'UNTIL' THEN '=[0-9]{8}(?:T[0-9]{6}Z?)?$' WHEN 'COUNT' THEN '=[0-9]+$' WHEN 'INTERVAL' THEN '=[0-9]+$'
                  ELSE '^[A-Z-]+=[A-Z0-9,+-]+$' END) THEN
    PERFORM outbox_private.bad_calendar(format('has the rule %s, which is not one like FREQ=WEEKLY;BYDAY=MO;COUNT=10',
                                               outbox_private.quoted(rule)));
  END IF;
  RETURN concat(
    'every ', coalesce(nullif(parts ->> 'INTERVAL', '1') || ' ' || unit || 's', unit),
    ' on ' || outbox_private.weekdays_in_words(parts ->> 'BYDAY'), ' on day ' || (parts ->> 'BYMONTHDAY'),
    (SELECT ' (' || string_agg(key || '=' || value, ';') || ')'
     FROM jsonb_each_text(parts - '{FREQ, INTERVAL, BYDAY, BYMONTHDAY, COUNT, UNTIL, WKST}'::text[])),
    CASE parts ->> 'COUNT' WHEN '1' THEN ', once' ELSE ', ' || (parts ->> 'COUNT') || ' times' END,
    ', until ' || outbox_private.dates_in_words(parts ->> 'UNTIL'),
    CASE WHEN NOT parts ?| '{COUNT, UNTIL}' THEN ', with no end' END);
END $_$;



CREATE FUNCTION outbox_private.run_arm_guards(rows outbox_private.queue[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$DECLARE answer bigint[] := '{}';
BEGIN
IF EXISTS (SELECT FROM outbox_private.destination WHERE guards ? 'lookalike') THEN answer := answer || outbox_private.possible_twins(rows); END IF;
IF EXISTS (SELECT FROM outbox_private.destination WHERE guards ? 'pause_agent_above') THEN answer := answer || outbox_private.count_enqueues(rows); END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.run_count_guards(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS text
    LANGUAGE plpgsql
    AS $$DECLARE answer text := NULL;
BEGIN
IF d.guards ? 'amount' AND NOT a.is_notification THEN answer := outbox_private.count_spending(d, a, moment); END IF;
IF d.guards ? 'rate' AND NOT a.is_notification THEN answer := outbox_private.count_pass(d, a, moment); END IF;
IF d.guards ? 'per_recipient' AND NOT a.is_notification THEN answer := outbox_private.count_recipients(d, a, moment); END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.run_details(wanted text, most integer, hidden text[]) RETURNS jsonb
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
    SELECT * FROM outbox_private.visible_run_events(wanted, '{queued, replaced}', most, hidden) ORDER BY id DESC LIMIT most
  ), skip AS MATERIALIZED (
    SELECT * FROM outbox_private.visible_run_events(wanted, '{skipped, step_skipped}', most, hidden) ORDER BY id DESC LIMIT most
  )
  SELECT jsonb_build_object(
    'agents', ARRAY(SELECT actor FROM stage UNION SELECT actor FROM queued UNION SELECT actor FROM skip ORDER BY 1),
    'stages', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                 'key', key, 'state', state, 'attempt', detail -> 'attempt', 'previous', detail -> 'previous',
                 'began_at', outbox_private.utc(at), 'ended_at', outbox_private.utc(ended_at), 'error', error,
                 'seconds', round(extract(epoch FROM ended_at - at), 3)) ORDER BY id), '[]') FROM stage),
    'actions', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                  'key', q.key, 'destination', a.destination, 'state', a.state, 'at', outbox_private.utc(q.at),
                  'unfinished', outbox_private.is_unfinished(a.state, a.flags),
                  'stage', (SELECT s.key FROM stage s WHERE s.id < q.id AND (s.end_id IS NULL OR s.end_id > q.id)
                            ORDER BY s.id DESC LIMIT 1)) ORDER BY q.id), '[]')
                FROM queued q, outbox_private.read_action(q.action_id) a),
    'skips', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                'key', key, 'kind', CASE type WHEN 'skipped' THEN 'action' ELSE 'step' END,
                'because', coalesce(detail ->> 'because', 'duplicate'), 'at', outbox_private.utc(at)) ORDER BY id), '[]')
              FROM skip))
$$;



CREATE FUNCTION outbox_private.run_events(wanted text, types text[], most integer) RETURNS SETOF outbox_private.event
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  SELECT e.* FROM unnest(types) t, LATERAL (
    SELECT * FROM outbox_private.event x
    WHERE outbox_private.is_run_event(x.run, x.type) AND x.run = wanted AND x.type BETWEEN t AND t
    ORDER BY x.type DESC, x.id DESC LIMIT most) e
$$;



CREATE FUNCTION outbox_private.run_gate_guards(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$DECLARE answer jsonb := '[]';
BEGIN
IF NOT a.is_notification THEN answer := CASE answer WHEN '[]' THEN outbox_private.suppressed_gate(d, a, moment) ELSE answer END; END IF;
IF d.guards ? 'rate' AND NOT a.is_notification THEN answer := CASE answer WHEN '[]' THEN outbox_private.rate_gate(d, a, moment) ELSE answer END; END IF;
IF d.guards ? 'per_recipient' AND NOT a.is_notification THEN answer := CASE answer WHEN '[]' THEN outbox_private.recipient_gate(d, a, moment) ELSE answer END; END IF;
IF d.guards ? 'daily_cap' AND NOT a.is_notification THEN answer := CASE answer WHEN '[]' THEN outbox_private.cap_gate(d, a, moment) ELSE answer END; END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.run_json(r outbox_private.run, most integer, hidden text[]) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  details CONSTANT jsonb := outbox_private.run_details(r.name, most, hidden);
BEGIN
  IF hidden <> '{}' THEN
    r.counts := outbox_private.visible_run_counts(r.name, 1000, hidden);
  END IF;
  RETURN details || jsonb_build_object(
    'run', r.name, 'began_at', outbox_private.utc(r.first_at), 'last_at', outbox_private.utc(r.last_at),
    'duplicate', outbox_private.is_duplicate_run(r.counts),
    'resumed', r.counts ?| '{step_begun, queued, replaced}'
               AND (outbox_private.is_duplicate_run(r.counts) OR details @? '$.stages[*] ? (@.previous == "abandoned")'),
    'counts', jsonb_build_object('stages', outbox_private.sum_of(r.counts, 'step_begun'),
                                 'actions', outbox_private.sum_of(r.counts, 'queued', 'replaced'),
                                 'skips', outbox_private.sum_of(r.counts, 'skipped', 'step_skipped')));
END $_$;



CREATE FUNCTION outbox_private.run_judge_guards(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$DECLARE answer jsonb := '[]';
BEGIN
IF d.guards ? 'approvals' AND NOT a.is_notification THEN answer := answer || outbox_private.approvals_flags(d, a, r); END IF;
IF d.guards ? 'recipients' AND NOT a.is_notification THEN answer := answer || outbox_private.recipient_flags(d, a, r); END IF;
IF d.guards ? 'amount' AND NOT a.is_notification THEN answer := answer || outbox_private.money_flags(d, a, r); END IF;
IF d.guards ? 'approve_above' AND NOT a.is_notification THEN answer := answer || outbox_private.threshold_flags(d, a, r); END IF;
IF d.guards ? 'lookalike' AND NOT a.is_notification THEN answer := answer || outbox_private.lookalike_flags(d, a, r); END IF;
IF NOT a.is_notification THEN answer := answer || outbox_private.suppressed_flags(d, a, r); END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.run_maintenance(job text, own_epoch bigint, notify jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  CASE job
  WHEN 'counters' THEN
    IF outbox_private.read_log(own_epoch) THEN
      RETURN true;
    END IF;
    PERFORM outbox_private.count_queue(own_epoch);
  WHEN 'digests' THEN
    PERFORM outbox_private.note_problems(own_epoch, notify), outbox_private.note_delivered_digest(own_epoch);
    RETURN outbox_private.send_digest(own_epoch, notify);
  WHEN 'windows' THEN
    RETURN outbox_private.start_windows(own_epoch);
  WHEN 'bounces' THEN
    RETURN outbox_private.follow_up_bounces(own_epoch);
  WHEN 'expiry' THEN
    -- The relay sweeps sooner, but runs only while a destination has tools.
    RETURN outbox_private.clear_expired() OR outbox_private.sweep_reads(interval '1 minute');
  WHEN 'retention' THEN
    RETURN outbox_private.erase_notifications(own_epoch) OR outbox_private.apply_retention(own_epoch);
  END CASE;
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.run_validate_guards(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) RETURNS text
    LANGUAGE plpgsql
    AS $$DECLARE answer text := NULL;
BEGIN
IF d.guards ? 'recipients' AND NOT a.is_notification THEN answer := outbox_private.refuse_denied(d, a, r, cause); END IF;
IF d.guards ? 'amount' AND NOT a.is_notification THEN answer := outbox_private.check_money(d, a, r, cause); END IF;
IF d.guards ? 'weak_keys' AND NOT a.is_notification THEN answer := outbox_private.refuse_weak_key(d, a, r, cause); END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.run_warn_guards(d outbox_private.destination, a outbox_private.full_action) RETURNS text[]
    LANGUAGE plpgsql
    AS $$DECLARE answer text[] := '{}';
BEGIN
IF d.guards ? 'review_hours' AND NOT a.is_notification THEN answer := array_remove(array_append(answer, outbox_private.review_hours_warning(d, a)), NULL); END IF;
IF d.guards ? 'window_starts' AND NOT a.is_notification THEN answer := array_remove(array_append(answer, outbox_private.notice_warning(d, a)), NULL); END IF;
IF d.guards ? 'weak_keys' AND NOT a.is_notification THEN answer := array_remove(array_append(answer, outbox_private.weak_key_warning(d, a)), NULL); END IF;
IF d.guards ? 'rate' AND NOT a.is_notification THEN answer := array_remove(array_append(answer, outbox_private.rate_warning(d, a)), NULL); END IF;
RETURN answer;
END$$;



CREATE FUNCTION outbox_private.runs_with(ids int8multirange, most integer) RETURNS TABLE(name text, last_id bigint, first_at timestamp with time zone, last_at timestamp with time zone, counts jsonb, is_new boolean, newly_duplicate boolean)
    LANGUAGE sql STABLE
    AS $$
  SELECT n.run, greatest(r.last_id, n.last_id), least(r.first_at, n.first_at), greatest(r.last_at, n.last_at),
         CASE WHEN r.name IS NULL THEN n.counts ELSE outbox_private.add_counts(r.counts, n.counts) END, r.name IS NULL,
         outbox_private.is_duplicate_run(n.counts) AND NOT outbox_private.is_duplicate_run(r.counts)
  FROM (SELECT run, max(last_id) AS last_id, min(first_at) AS first_at, max(last_at) AS last_at,
               jsonb_object_agg(type, events) AS counts
        FROM (SELECT e.run, e.type, max(e.id) AS last_id, min(e.at) AS first_at, max(e.at) AS last_at, count(*) AS events
              FROM outbox_private.events_in(ids, most) e WHERE outbox_private.is_run_event(e.run, e.type)
              GROUP BY 1, 2) by_type
        GROUP BY run) n
  LEFT JOIN LATERAL (SELECT * FROM outbox_private.run known WHERE known.name = n.run LIMIT 1) r ON true
$$;



CREATE FUNCTION outbox_private.safe_line(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT regexp_replace(
    regexp_replace(left(value, 255), E'[\\u0001-\\u001f\\u007f-\\u009f\\u2028-\\u202e\\u2066-\\u2069]+', ' ', 'g'),
    '(<(?=[!@#]|[A-Za-z]+:)|(?<![[:alnum:]])@(?=everyone|here|channel))', E'\\1 ', 'g')
$$;



CREATE FUNCTION outbox_private.salt_for(detail jsonb) RETURNS uuid
    LANGUAGE sql
    AS $$ SELECT CASE WHEN detail ?| outbox_private.erasable_members() THEN gen_random_uuid() END $$;



CREATE FUNCTION outbox_private.same_content(this_id bigint, print uuid) RETURNS SETOF boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT true FROM outbox_private.revision r WHERE r.fingerprint = print AND r.action_id <> this_id
  ORDER BY r.has_twin, r.compared_at LIMIT 1
$$;



CREATE FUNCTION outbox_private.sample_result(d outbox_private.destination) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN d.kind = 'mcp' THEN (
    SELECT jsonb_object_agg(r.payload ->> 'tool', a.result ORDER BY a.id)
    FROM (SELECT x.id, x.revision, x.result FROM outbox_private.archive x
          WHERE x.state = 'sent' AND x.destination = d.name COLLATE "C" ORDER BY x.id DESC LIMIT 200) a,
         outbox_private.find_revision(a.id, a.revision) r
    WHERE r.payload ->> 'tool' IS NOT NULL AND a.result ? 'content' AND NOT a.result ? 'truncated'
  ) ELSE (
    SELECT a.result FROM outbox_private.archive a
    WHERE a.state = 'sent' AND a.destination = d.name COLLATE "C" ORDER BY a.id DESC LIMIT 1) END
$$;



CREATE FUNCTION outbox_private.scheduler_tick(own_epoch bigint, own_beat bigint, cursor jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  batch CONSTANT integer := 1000;
  late_commits CONSTANT integer := 200;  -- ids commit out of order, so the cursor of arming stays this far behind
  began timestamptz := clock_timestamp();
  heads jsonb := coalesce(cursor -> 'arming', outbox_private.arming_heads());
  todo record;
  scanned interval;
  picked outbox_private.queue[];
  busy boolean := false;
  answer jsonb;
BEGIN
  SELECT c.heartbeat_at NOT BETWEEN began - interval '2 seconds' AND began AS heartbeat, c.rules_checked_to,
         EXISTS (SELECT FROM outbox_private.wakeup) AS waking,
         (SELECT min(x.release_at) FROM outbox_private.destination d, LATERAL (
            SELECT q.release_at FROM outbox_private.queue q
            WHERE q.waits_for = 'release' AND q.destination = d.name COLLATE "C"
              AND q.release_at BETWEEN coalesce((cursor ->> 'release')::timestamptz, '-infinity')
                                   AND outbox_private.release_horizon()
            ORDER BY q.release_at LIMIT 1) x) AS first_release,
         (SELECT q.expires_at FROM outbox_private.queue q
          WHERE q.expires_at BETWEEN coalesce((cursor ->> 'expiry')::timestamptz, '-infinity') AND began
            AND q.finished_at IS NULL AND q.doubt_since IS NULL AND q.state <> 'sending'
          ORDER BY q.expires_at LIMIT 1) AS first_expiry
  INTO todo FROM outbox_private.control c WHERE outbox_private.is_active(c, own_epoch) AND c.beat = own_beat;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  scanned := clock_timestamp() - began;

  IF todo.heartbeat OR todo.waking OR heads <> '{}'
     OR num_nonnulls(todo.rules_checked_to, todo.first_release, todo.first_expiry) > 0 THEN
    IF NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
      RETURN NULL;
    ELSIF todo.heartbeat OR todo.first_expiry IS NOT NULL THEN
      PERFORM outbox_private.commit_durably();
    ELSE
      PERFORM outbox_private.commit_lazily();
    END IF;
    IF todo.heartbeat THEN
      UPDATE outbox_private.control SET heartbeat_at = began, beat = beat + 1 RETURNING beat INTO own_beat;
    END IF;
    IF todo.first_expiry IS NOT NULL THEN
      busy := outbox_private.expire(todo.first_expiry, batch);
    END IF;
    IF todo.first_release IS NOT NULL THEN
      busy := outbox_private.release_scheduled(todo.first_release, batch) OR busy;
    END IF;
    IF todo.rules_checked_to IS NOT NULL THEN
      busy := outbox_private.apply_new_rules(todo.rules_checked_to, batch) OR busy;
    END IF;
    IF todo.waking THEN
      busy := outbox_private.wake_dependants(batch) OR busy;
      heads := coalesce(cursor -> 'arming', outbox_private.arming_heads());
    END IF;
    IF heads <> '{}' THEN
      picked := outbox_private.arm(outbox_private.next_to_arm(heads, batch));
      busy := busy OR picked <> '{}';
      SELECT heads || coalesce(jsonb_object_agg(agent, greatest(last_id - late_commits, (heads -> agent)::bigint)), '{}')
      INTO heads FROM (SELECT q.agent, max(q.id) AS last_id FROM unnest(picked) q GROUP BY 1) reached;
    END IF;
  END IF;

  answer := jsonb_build_object('beat', own_beat, 'busy', busy, 'cursor', jsonb_build_object(
    'arming', heads, 'release', coalesce(todo.first_release, began), 'expiry', coalesce(todo.first_expiry, began)));
  IF cursor IS NULL THEN
    began := clock_timestamp();
    SELECT answer || jsonb_build_object(
             'ready', coalesce(jsonb_agg(
               jsonb_build_array(h.destination, h.agent, outbox_private.epoch_us(h.release_at), h.id)), '[]'),
             'scan_us', (1000000 * extract(epoch FROM scanned + (clock_timestamp() - began)))::bigint)
    INTO answer FROM outbox_private.ready_heads() h;
  END IF;
  RETURN answer;
END $$;



CREATE FUNCTION outbox_private.search_among(kind text, candidates bigint[], filter jsonb, wanted integer, OUT ids bigint[], OUT stopped_at bigint) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $_$
DECLARE
  by_words CONSTANT boolean := filter ->> 'words' IS NOT NULL;
  words CONSTANT text[] := coalesce(outbox_private.search_words(filter ->> 'words'), ARRAY[lower(filter ->> 'q')]);
  -- Most words can't be part of an amount, which then needn't be worked out.
  amount_words CONSTANT text[] := ARRAY(SELECT w FROM unnest(words) w
                                        WHERE by_words AND (w COLLATE "C" !~ '[a-z]{4}|@' OR w ~ 'more'));
  bytes_left bigint := 8 * 1024 * 1024;
  c record;
  missing text[];
BEGIN
  ids := '{}';
  FOR c IN SELECT * FROM outbox_private.searched_actions(candidates, by_words) WHERE kind = 'actions'
           UNION ALL SELECT * FROM outbox_private.searched_events(candidates, by_words) WHERE kind = 'events'
  LOOP
    IF bytes_left <= 0 THEN
      RETURN;
    ELSIF kind = 'actions' THEN
      bytes_left := bytes_left - c.bytes;
      missing := outbox_private.words_missing(words, concat_ws(chr(10), c.own_text,
        outbox_private.summary_of(c.payload, c.addresses, c.bytes, c.large_title),
        outbox_private.searched_text(c.payload, c.addresses)));
    ELSE
      bytes_left := bytes_left - CASE WHEN outbox_private.is_large(c.bytes) THEN length(concat(c.addresses))
                                      ELSE coalesce(c.bytes, 0) END;
      missing := outbox_private.words_missing(words, concat_ws(chr(10), c.own_text,
        jsonb_path_query_array(c.addresses, '$.*[*].*'),
        CASE WHEN c.bytes IS NOT NULL THEN outbox_private.summary_of(c.payload, c.addresses, c.bytes, c.large_title) END));
    END IF;
    IF missing <> '{}' AND missing <@ amount_words AND c.payload IS NOT NULL THEN
      missing := outbox_private.words_missing(missing, (
        SELECT outbox_private.amount_of(d.guards, d.shape, c.payload, c.bytes) FROM outbox_private.destination d
        WHERE d.name = (SELECT x.destination FROM outbox_private.queue_or_archive x WHERE x.id = c.action_id) COLLATE "default"));
    END IF;
    IF missing = '{}' AND (kind = 'actions' OR outbox_private.words_missing(words, c.own_text) = '{}'
                           OR outbox_private.may_see(outbox_private.read_action(c.action_id))) THEN
      IF cardinality(ids) = wanted THEN
        RETURN;
      END IF;
      ids := array_append(ids, c.id);
    END IF;
    stopped_at := c.id;
  END LOOP;
  stopped_at := NULL;
END $_$;



CREATE FUNCTION outbox_private.search_text(filter jsonb) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  PERFORM outbox_private.bad_input('filter.words', 'can''t be given together with q')
  WHERE num_nonnulls(filter ->> 'q', filter ->> 'words') = 2;
  RETURN coalesce(outbox_private.filter_text(filter, 'q'), outbox_private.filter_text(filter, 'words'));
END $$;



CREATE FUNCTION outbox_private.search_words(q text) RETURNS text[]
    LANGUAGE sql STABLE STRICT
    AS $$
  SELECT CASE WHEN count(*) BETWEEN 1 AND 20 THEN array_agg(coalesce(m[1], m[2])) ELSE ARRAY[lower(q)] END
  FROM regexp_matches(lower(q), E'"([^"]+)"(?!\\S)|(\\S+)', 'g') m
$$;



CREATE FUNCTION outbox_private.searched_actions(ids bigint[], by_words boolean) RETURNS TABLE(id bigint, action_id bigint, own_text text, payload jsonb, addresses jsonb, bytes integer, large_title text)
    LANGUAGE sql STABLE
    AS $$
  SELECT c.id, c.id,
         concat_ws(chr(10), a.key, a.reason, CASE WHEN by_words THEN concat_ws(chr(10), a.destination, a.agent, a.run) END),
         r.payload, r.addresses, r.bytes, r.large_title
  FROM unnest(ids) WITH ORDINALITY c (id, place),
       LATERAL (SELECT key, destination, agent, run, reason, revision FROM outbox_private.full_action x
                WHERE x.id = c.id LIMIT 1) a,
       outbox_private.find_revision(c.id, a.revision) r
  ORDER BY c.place
$$;



CREATE FUNCTION outbox_private.searched_events(ids bigint[], by_words boolean) RETURNS TABLE(id bigint, action_id bigint, own_text text, payload jsonb, addresses jsonb, bytes integer, large_title text)
    LANGUAGE sql STABLE
    AS $$
  SELECT c.id, e.action_id, concat_ws(chr(10), e.key, e.type, e.actor, e.run, e.detail), r.payload, r.addresses,
         r.bytes, r.large_title
  FROM unnest(ids) WITH ORDINALITY c (id, place)
  CROSS JOIN LATERAL (SELECT * FROM outbox_private.event x WHERE x.id = c.id LIMIT 1) e
  LEFT JOIN LATERAL (SELECT * FROM outbox_private.revision x WHERE by_words AND x.action_id = e.action_id
                     ORDER BY x.revision DESC LIMIT 1) r ON true
  ORDER BY c.place
$$;



CREATE FUNCTION outbox_private.searched_text(payload jsonb, addresses jsonb) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  IF addresses IS NULL THEN
    RETURN outbox_private.without_base64(payload::text);
  END IF;
  RETURN (SELECT string_agg(value #>> '{}', chr(10)) FROM jsonb_array_elements(jsonb_path_query_array(
    jsonb_build_array(payload - 'attachments', addresses, jsonb_path_query_array(payload, '$.attachments[*].filename')),
    'strict $.** ? (@.type() == "string" || @.type() == "number")')) value);
END $_$;



CREATE FUNCTION outbox_private.secret_hash(secret text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to(secret, 'UTF8'::name));



CREATE FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
  newest bigint := greatest((SELECT max(number) FROM outbox_private.pending_alert), p.told_to);
  previous outbox_private.full_action := outbox_private.read_action(p.digest_id);
  new_key text := 'outbox:digest:' || gen_random_uuid();
  counted outbox_private.full_action[];
  words jsonb;
  new_id bigint;
BEGIN
  IF NOT outbox_private.digest_is_due(notify, p, previous) THEN
    RETURN false;
  ELSIF outbox_private.drop_stale_announcements(own_epoch) > 500 THEN
    RETURN true;
  ELSIF outbox_private.digest_actions(p.told_to) = '{}'
        AND NOT EXISTS (SELECT FROM outbox_private.digest_problems(notify, p.told_to))
        OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;

  IF previous.state NOT IN ('sent', 'cancelled', 'in_doubt') THEN
    p.told_to := p.told_from;
  END IF;
  -- Each action is read once, so that the words and the mentions are of the same text.
  counted := ARRAY(SELECT outbox_private.read_action(id) FROM unnest(outbox_private.digest_actions(p.told_to)) id);
  words := outbox_private.digest_words(notify, p.told_to, counted, outbox_private.link_placeholder(new_key),
                                       outbox_private.digest_room(previous));
  IF words IS NULL THEN
    RETURN false;
  ELSIF previous.state = 'in_doubt' THEN
    words := words || jsonb_build_object('details', (words ->> 'details') ||
      E'\nThe digest before this one may not have arrived: the review page shows all that waits.');
  END IF;
  new_id := outbox_private.queue_notification(new_key, '(outbox)', 'Tells people what needs them.', notify ->> 'destination',
                                              outbox_private.filled_digest(notify -> 'payload', words));
  INSERT INTO outbox_private.mention
  SELECT new_id, a.ordinality, a.id, a.destination, a.revision, a.generation FROM unnest(counted[:1000]) WITH ORDINALITY a;
  UPDATE outbox_private.progress SET digest_id = new_id, digest_noted = false, told_from = p.told_to, told_to = newest;
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.send_to_arming(rows outbox_private.queue[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  q outbox_private.queue;
  changed outbox_private.queue[];
BEGIN
  FOREACH q IN ARRAY rows LOOP
    q.waits_for := 'arming';
    changed := array_append(changed, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('reschedule', changed);
END $$;



CREATE FUNCTION outbox_private.sends_the_same(target text, stored jsonb, addresses jsonb, offered jsonb, bind jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.without_guards(
    outbox_private.find_destination(target, even_if_removed => true));
  offered_addresses jsonb;
BEGIN
  IF d.shape ->> 'format' IN ('multipart', 'raw') THEN
    PERFORM outbox_private.check_payload(d, offered);
    RETURN outbox_private.body_content(d.shape ->> 'format', stored) = outbox_private.body_content(d.shape ->> 'format', offered);
  ELSIF d.kind <> 'smtp' AND NOT d.shape @> '{"form": true}' THEN
    RETURN false;
  END IF;
  IF d.kind = 'smtp' THEN
    offered := outbox_private.mail_as_meant(d, offered, bind);
    IF offered = stored THEN
      RETURN true;  -- also for a template, which the checks below may refuse
    END IF;
  END IF;
  offered_addresses := (outbox_private.check_payload(d, offered)).addresses;
  RETURN CASE d.kind WHEN 'smtp' THEN outbox_private.mail_content(stored, addresses)
                                      = outbox_private.mail_content(offered, offered_addresses)
                     ELSE outbox_private.form_content(stored) = outbox_private.form_content(offered) END;
EXCEPTION WHEN SQLSTATE 'OB001' THEN
  RETURN false;
END $$;



CREATE FUNCTION outbox_private.sent_destinations() RETURNS SETOF text
    LANGUAGE sql STABLE
    SET enable_sort TO 'off'
    AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT destination FROM outbox_private.archive WHERE state = 'sent' ORDER BY destination LIMIT 1)
    UNION ALL
    SELECT next.destination FROM seen, LATERAL (
      SELECT destination FROM outbox_private.archive WHERE state = 'sent' AND destination > name
      ORDER BY destination LIMIT 1) next)
  SELECT name FROM seen
$$;



CREATE FUNCTION outbox_private.set_idle(idle boolean) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT CASE WHEN idle THEN pg_try_advisory_lock(1869968482, 0)
              ELSE NOT pg_advisory_unlock(1869968482, 0) END
$$;



CREATE FUNCTION outbox_private.settings() RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT s.published FROM outbox_private.settings s);
END $$;



CREATE FUNCTION outbox_private.settling_for(t outbox_private.attempt) RETURNS interval
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN least(outbox_private.elapsed(t.passed_at),
               (SELECT outbox_private.steady_now() - c.timed_since FROM outbox_private.control c
                WHERE t.epoch < c.timed_epoch AND t.passed_at IS NOT NULL));
END $$;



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



CREATE FUNCTION outbox_private.shown_amount(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT outbox_private.amount_of(d.guards, d.shape, r.payload, r.bytes)
          FROM outbox_private.destination d, outbox_private.revision r
          WHERE d.name = a.destination COLLATE "default" AND r.action_id = a.id AND r.revision = a.revision);
END $$;



CREATE FUNCTION outbox_private.shown_calendar(payload jsonb, addresses jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF addresses ? 'guests' THEN
    RETURN outbox_private.read_calendar(payload ->> 'calendar') - 'people';
  END IF;
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.shown_correction(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object('at', outbox_private.utc(c.at), 'by', a.agent, 'payload', c.payload)
  FROM outbox_private.correction c
  WHERE c.action_id = a.id AND c.number = outbox_private.correction_number(a.id, a.revision)
$$;



CREATE FUNCTION outbox_private.shown_parent(parent_key text, child_agent text) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF child_agent <> outbox_private.actor() AND outbox_private.hidden_destinations() <> '{}'
     AND NOT outbox_private.may_see(outbox_private.read_key(outbox_private.normal_key(parent_key))) THEN
    RETURN '(hidden)';
  END IF;
  RETURN parent_key;
END $$;



CREATE FUNCTION outbox_private.shown_twin(a outbox_private.full_action) RETURNS outbox_private.full_action
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  named bigint := outbox_private.action_id(outbox_private.twin_key(a.flags));
BEGIN
  RETURN (
    SELECT t FROM unnest(named || ARRAY(
      SELECT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
        SELECT r.action_id FROM outbox_private.likeness r
        WHERE r.approved_copy AND r.action_id <> a.id AND r.print = own.print
          AND outbox_private.steady(r.compared_at)
              >= (SELECT min(outbox_private.steady(n.at)) FROM outbox_private.revision n WHERE n.action_id = named)
        ORDER BY r.compared_at DESC LIMIT 20) copy)) id, outbox_private.read_action(id) t
    WHERE named IS NOT NULL
    ORDER BY t.state IN ('sending', 'sent') OR t.doubt_since IS NOT NULL DESC, t.state IN ('held', 'retrying') DESC,
             t.id = named DESC, t.id
    LIMIT 1);
END $$;



CREATE FUNCTION outbox_private.small_letters(value text, rules jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT translate(lower(value COLLATE "C"), rules ->> 'upper', rules ->> 'lower')
$$;



CREATE FUNCTION outbox_private.start_windows(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 1000;
  ids bigint[] := ARRAY(
    SELECT action_id FROM outbox_private.new_notice
    UNION ALL
    SELECT x.id FROM outbox_private.destination d, LATERAL (
      SELECT q.id FROM outbox_private.queue q WHERE q.waits_for = 'notice' AND q.destination = d.name COLLATE "C" LIMIT batch) x
    WHERE NOT d.guards ? 'window_starts'
    LIMIT batch);
BEGIN
  IF ids = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.lock_row(id, waiting => false));
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q WHERE q.id = ANY (ids) AND q.waits_for = 'notice'));
  DELETE FROM outbox_private.new_notice WHERE action_id = ANY (ids);
  RETURN cardinality(ids) = batch;
END $$;



CREATE FUNCTION outbox_private.state_under(flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT CASE WHEN flags @? '$[*] ? (@.code != "parent_not_sent")' THEN 'needs_approval' ELSE 'held' END
$_$;



CREATE FUNCTION outbox_private.status_count(wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  most CONSTANT integer := outbox_private.most_counted();
  n integer;
BEGIN
  IF NOT outbox_private.sees_all() THEN
    RETURN outbox.count(jsonb_build_object('state', wanted, 'attention', CASE WHEN wanted IS NULL THEN true END));
  ELSIF wanted IS NULL THEN
    SELECT count(*) INTO n
    FROM (SELECT FROM outbox_private.queue q WHERE outbox_private.queued_for_person(q.state, q.flags)
          ORDER BY q.id DESC LIMIT most + 1) s;
  ELSE
    SELECT count(*) INTO n FROM (SELECT FROM outbox_private.queue q WHERE q.state = ANY (ARRAY[wanted])
                                 ORDER BY q.state DESC, q.id DESC LIMIT most + 1) s;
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
  RETURN coalesce(reading - (SELECT min(s.total) FROM outbox_private.clock_stretch s WHERE s.readings @> reading),
                  (SELECT max(upper(s.earlier) - (s.total - s.size)) FROM outbox_private.clock_step s
                   WHERE reading BETWEEN s.since AND s.since + s.size),
                  reading - outbox_private.clock_lead());
END $$;



CREATE FUNCTION outbox_private.steady_now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT statement_timestamp() - outbox_private.clock_lead() $$;



CREATE FUNCTION outbox_private.stem_for(agent text, d outbox_private.destination, r outbox_private.revision) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT normalize(format('by-content/%s/%s/%s', left(agent, 90), left(d.name, 90), replace(CASE
           WHEN outbox_private.payload_format(d) = 'mail'
           THEN outbox_private.content_hash(d, outbox_private.mail_identity(r.payload, r.addresses)::text)
           ELSE outbox_private.fingerprint(outbox_private.without_guards(d), r.payload, r.addresses, NULL) END::text, '-', '')), NFC)
$$;



CREATE FUNCTION outbox_private.step_down(own_epoch bigint) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  SELECT outbox_private.require_dispatcher();
  UPDATE outbox_private.control SET dispatcher = NULL WHERE epoch = own_epoch
$$;



CREATE FUNCTION outbox_private.step_json(wanted text) RETURNS jsonb
    LANGUAGE sql
    AS $$
  SELECT jsonb_build_object('key', key, 'state', outbox_private.step_state(state, lease_until, expires_at),
                            'attempt', attempt, 'expires_at', outbox_private.utc(expires_at),
                            'lease_until', CASE state WHEN 'running' THEN outbox_private.utc(lease_until) END)
  FROM outbox_private.step WHERE key = wanted COLLATE "C"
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



CREATE FUNCTION outbox_private.still_names_work(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
  SELECT NOT outbox_private.has_ended(a) OR outbox_private.steady(moment) <= outbox_private.steady(coalesce(
           (SELECT t.passed_at FROM outbox_private.attempt t
            WHERE t.action_id = a.id AND t.number = a.attempts AND t.epoch = 0 AND t.outcome = 'delivered'), a.finished_at))
         + outbox_private.content_window(d)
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



CREATE FUNCTION outbox_private.subject_fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb, unfilled jsonb) RETURNS uuid
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT outbox_private.content_hash(d, concat_ws(E'\n', string_agg(DISTINCT address, ',' ORDER BY address),
                                                          outbox_private.lower_case(btrim(coalesce(payload ->> 'subject', '')))))
          FROM (SELECT outbox_private.lower_case(m ->> 'address') COLLATE "C" AS address
                FROM unnest('{to, cc, bcc}'::text[]) field, jsonb_array_elements(addresses -> field) m) recipients
          HAVING unfilled IS NULL AND outbox_private.payload_format(d) = 'mail');
END $$;



CREATE FUNCTION outbox_private.sum_of(counts jsonb, VARIADIC types text[]) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(sum((counts ->> t)::bigint), 0)::bigint FROM unnest(types) t $$;



CREATE FUNCTION outbox_private.summary(a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title)
          FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision);
END $$;



CREATE FUNCTION outbox_private.summary_of(payload jsonb, addresses jsonb, bytes integer, large_title text) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  recipients CONSTANT jsonb := outbox_private.recipient_addresses(addresses);
BEGIN
  RETURN CASE WHEN payload IS NULL THEN '(erased)' ELSE left(concat_ws(': ',
    (recipients ->> 0) || coalesce(' +' || nullif(jsonb_array_length(recipients) - 1, 0), ''),
    coalesce(outbox_private.title_of(payload, addresses, bytes, large_title),
             CASE WHEN outbox_private.is_large(bytes) THEN '(' || pg_size_pretty(bytes::bigint) || ')'
                  WHEN addresses IS NULL THEN outbox_private.without_base64(payload::text)
                  ELSE '(no subject)' END)), 160) END;
END $$;



CREATE FUNCTION outbox_private.summary_parts(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  r record;
  amount text;
  title text;
  recipients jsonb;
BEGIN
  SELECT x.payload, x.addresses, x.bytes, x.large_title, d.guards, d.shape INTO r
  FROM outbox_private.revision x LEFT JOIN outbox_private.destination d ON d.name = a.destination COLLATE "default"
  WHERE x.action_id = a.id AND x.revision = a.revision;
  amount := outbox_private.amount_of(r.guards, r.shape, r.payload, r.bytes);
  title := outbox_private.title_of(r.payload, r.addresses, r.bytes, r.large_title);
  recipients := outbox_private.recipient_addresses(r.addresses);
  IF title IS NULL AND r.addresses IS NULL AND r.bytes <= 16384 THEN
    title := outbox_private.first_values(
      r.payload, CASE WHEN amount IS NOT NULL THEN outbox_private.amount_format(r.guards, r.shape) END);
  END IF;
  RETURN jsonb_build_object(
    'summary', outbox_private.summary_of(r.payload, r.addresses, r.bytes, r.large_title), 'title', title, 'amount', amount,
    'recipients', CASE WHEN recipients <> '[]'
                       THEN jsonb_build_object('first', recipients -> 0, 'count', jsonb_array_length(recipients)) END)
    || CASE WHEN r.shape ->> 'format' = 'tool' AND NOT outbox_private.is_large(r.bytes)
            THEN jsonb_build_object('tool', left(r.payload ->> 'tool', 160)) ELSE '{}' END;
END $$;



CREATE FUNCTION outbox_private.suppressed_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF r.addresses IS NULL OR a.unfilled IS NOT NULL THEN
    RETURN '[]';
  ELSIF NOT EXISTS (SELECT FROM outbox_private.suppression) THEN
    RETURN '[]';
  END IF;
  RETURN coalesce((
    SELECT jsonb_set(outbox_private.flag('suppressed', format(
             'It goes to %s, which is suppressed: %s.%s', (array_agg(m.address))[1],
             CASE (array_agg(s.reason))[1] WHEN 'bounced' THEN 'an earlier mail to it bounced for good'
                  WHEN 'complained' THEN 'its owner complained of an earlier mail' ELSE 'a reviewer put it on the list' END,
             ' So are ' || nullif(count(DISTINCT m.address) - 1, 0) || ' more of its recipients.')),
           '{0,covers}', jsonb_build_object('entries', jsonb_agg(DISTINCT s.id)))
    FROM outbox_private.recipients_of(d, r.addresses) m, LATERAL (
      SELECT x.id, x.reason FROM outbox_private.suppression x WHERE x.mailbox = outbox_private.mailbox_of(m.address)
      ORDER BY x.id) s
    HAVING count(*) > 0), '[]');
END $$;



CREATE FUNCTION outbox_private.suppressed_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  flags jsonb;
BEGIN
  IF a.doubt_since IS NOT NULL OR NOT outbox_private.may_suppress(d) THEN
    RETURN '[]';
  END IF;
  flags := outbox_private.suppressed_flags(d, a, outbox_private.latest_revision(a));
  RETURN CASE WHEN outbox_private.is_waived(a, flags) THEN '[]' ELSE flags END;
END $$;



CREATE FUNCTION outbox_private.sweep_reads(ago interval) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM outbox_private.read_request WHERE id = ANY (ARRAY(
    SELECT r.id FROM outbox_private.read_request r WHERE r.expires_at < (SELECT outbox_private.steady_now() - ago)
    LIMIT 4 FOR UPDATE SKIP LOCKED));
  RETURN FOUND;
END $$;



CREATE FUNCTION outbox_private.table_faults() RETURNS TABLE(step integer, severity text, problem text, object text, mend text)
    LANGUAGE sql STABLE
    AS $_$
  WITH actual AS MATERIALIZED (SELECT * FROM outbox_private.table_objects()),
  compared AS (
    SELECT e.*, format('outbox_private.%I', e.parent) AS relation, a.shape AS found_shape, a.definition AS found
    FROM outbox_private.migrated_objects() e LEFT JOIN actual a USING (kind, parent, name)
    WHERE e.kind = 'table' OR e.parent = '' OR e.parent IN (SELECT parent FROM actual WHERE kind = 'table'))
  SELECT 0, 'unsafe', CASE WHEN found IS NULL THEN format('a %s is missing', kind) ELSE 'a column has another type' END,
         concat_ws('.', relation, nullif(name, '')) || CASE WHEN found IS NULL THEN '' ELSE format(' (not %s)', shape) END, NULL
  FROM compared WHERE kind IN ('table', 'column') AND found_shape IS DISTINCT FROM shape
  UNION ALL
  SELECT 3, 'unsafe', 'a column lacks its default, its identity or NOT NULL', relation || '.' || name,
         string_agg(format('ALTER TABLE %s ALTER %I %s', relation, name, part), ';' ORDER BY place)
  FROM compared, string_to_table(definition, '; ') WITH ORDINALITY p (part, place)
  WHERE kind = 'column' AND found <> definition AND part <> ALL (string_to_array(found, '; ')) GROUP BY relation, name
  UNION ALL
  SELECT 3, 'unsafe', format('a %s is missing or changed', kind), 'outbox_private.' || name, CASE kind
           WHEN 'type' THEN format('DROP TYPE IF EXISTS outbox_private.%1$I; CREATE TYPE outbox_private.%1$I AS (%2$s)', name, definition)
           ELSE definition END
  FROM compared WHERE kind IN ('type', 'function') AND found IS DISTINCT FROM definition
  UNION ALL
  SELECT 4, 'unsafe', 'a constraint is missing or changed', format('%s on %s', name, relation),
         format('ALTER TABLE %1$s DROP CONSTRAINT IF EXISTS %2$I, ADD CONSTRAINT %2$I %3$s', relation, name, definition)
  FROM compared
  WHERE kind = 'constraint' AND (parent, definition) NOT IN (SELECT parent, definition FROM actual WHERE kind = 'constraint')
  UNION ALL
  SELECT 4, CASE WHEN definition LIKE 'CREATE UNIQUE%' THEN 'unsafe' ELSE 'broken' END, 'an index is missing, invalid or changed',
         'outbox_private.' || name, format('DROP INDEX IF EXISTS outbox_private.%I; %s', name, definition)
  FROM compared WHERE kind = 'index' AND found IS DISTINCT FROM definition
  UNION ALL
  SELECT 5, 'broken', 'a table has no replica identity, which a publication needs', relation,
         format('ALTER TABLE %s REPLICA IDENTITY %s', relation, definition)
  FROM compared WHERE kind = 'replica identity' AND found IS NULL
  UNION ALL
  -- Only the owner reads the private tables, and row-level security binds an owner only if it is forced.
  SELECT 2, 'unsafe', 'row-level security hides rows from Outbox', oid::regclass::text,
         format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass)
         || CASE WHEN oid = to_regclass('outbox.schema_version') THEN ', DISABLE ROW LEVEL SECURITY' ELSE '' END
  FROM pg_class
  WHERE relrowsecurity AND (oid = to_regclass('outbox.schema_version') OR relforcerowsecurity AND
                            relnamespace = 'outbox_private'::regnamespace AND relname IN (SELECT parent FROM compared))
$_$;



CREATE FUNCTION outbox_private.table_objects() RETURNS TABLE(kind text, parent text, name text, shape text, definition text)
    LANGUAGE sql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    SET "DateStyle" TO 'iso'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'utc'
    SET bytea_output TO 'hex'
    SET standard_conforming_strings TO 'on'
    AS $$
  WITH relation AS (
    SELECT oid, relname::text, relkind, relpersistence, relreplident FROM pg_class
    WHERE relnamespace = 'outbox_private'::regnamespace AND relkind IN ('r', 'c')
  ), attribute AS (
    SELECT r.relname, r.relkind, a.attrelid, a.attnum, a.attname::text, a.attnotnull, a.attidentity,
           format_type(a.atttypid, a.atttypmod) AS type
    FROM relation r JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped)
  SELECT 'table', relname, '', '', CASE relpersistence WHEN 'u' THEN 'SET UNLOGGED' ELSE 'SET LOGGED' END
  FROM relation WHERE relkind = 'r'
  UNION ALL
  SELECT 'column', a.relname, a.attname, a.type, concat_ws('; ', CASE WHEN a.attnotnull THEN 'SET NOT NULL' END,
           'SET DEFAULT ' || pg_get_expr(d.adbin, d.adrelid),
           'ADD GENERATED ' || CASE a.attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END || ' AS IDENTITY')
  FROM attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum) WHERE a.relkind = 'r'
  UNION ALL
  SELECT 'type', '', relname, '', string_agg(format('%I %s', attname, type), ', ' ORDER BY attnum)
  FROM attribute WHERE relkind = 'c' GROUP BY relname
  UNION ALL
  SELECT 'constraint', r.relname, c.conname, '', pg_get_constraintdef(c.oid)
  FROM relation r JOIN pg_constraint c ON c.conrelid = r.oid LEFT JOIN pg_index i ON i.indexrelid = c.conindid
  WHERE c.contype IN ('p', 'u', 'c') AND i.indisvalid IS NOT FALSE
  UNION ALL
  SELECT 'index', r.relname, c.relname, '', pg_get_indexdef(c.oid)
  FROM relation r JOIN pg_index i ON i.indrelid = r.oid JOIN pg_class c ON c.oid = i.indexrelid
  WHERE i.indisvalid AND NOT EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = r.oid AND k.conindid = c.oid)
  UNION ALL
  SELECT 'replica identity', r.relname, '', '', CASE r.relreplident WHEN 'f' THEN 'FULL' ELSE 'DEFAULT' END FROM relation r
  WHERE r.relreplident = 'f' OR EXISTS (
    SELECT FROM pg_index i
    WHERE i.indrelid = r.oid AND CASE r.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)
  UNION ALL
  SELECT 'function', '', p.proname, '', pg_get_functiondef(p.oid) FROM pg_proc p
  WHERE p.pronamespace = 'outbox_private'::regnamespace AND p.oid IN (
    SELECT d.refobjid FROM relation r JOIN pg_constraint c ON c.conrelid = r.oid
    JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_constraint'::regclass, c.oid, 'pg_proc'::regclass))
$$;



CREATE FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean, settings jsonb DEFAULT '{}'::jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  seen outbox_private.control;
  new_lock integer := 1 + floor(random() * 2147483646);
BEGIN
  PERFORM outbox_private.require_dispatcher();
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
  PERFORM outbox_private.publish(destinations, settings);
  -- A restart may be the cure for any outage but a rest that the receiver has asked for.
  PERFORM outbox_private.end_outage(d.name) FROM outbox_private.destination d
  WHERE (d.down_as_asked AND d.down_until > outbox_private.steady_now()) IS NOT TRUE;
  INSERT INTO outbox_private.event (type, actor, detail)
  VALUES ('took_over', session_user, jsonb_build_object('dispatcher', candidate, 'epoch', seen.epoch));
  RETURN jsonb_build_object('epoch', seen.epoch, 'beat', seen.beat);
END $$;



CREATE FUNCTION outbox_private.take_reads(own_epoch bigint, target text, rules jsonb, listed json, ids uuid[], lifetime interval) RETURNS TABLE(id uuid, tool text, arguments json)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  d outbox_private.destination := outbox_private.find_destination(target, even_if_removed => true);
  r outbox_private.read_request;
BEGIN
  PERFORM outbox_private.require_dispatcher();
  IF d.removed OR nullif(d.shape -> 'tools', 'null') IS DISTINCT FROM nullif(rules, 'null')
     OR NOT outbox_private.is_current_epoch(own_epoch) THEN
    RETURN;
  END IF;
  PERFORM outbox_private.commit_lazily(), outbox_private.record_tools(target, listed);
  FOR r IN SELECT * FROM outbox_private.read_request x
           WHERE x.id = ANY (ids) AND x.destination = target AND x.outcome = 'waiting' AND x.epoch IS NULL
           ORDER BY x.asked_at FOR UPDATE SKIP LOCKED
  LOOP
    IF NOT (r.by_reviewer OR outbox_private.admits(d.guards, r.agent)) THEN
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'failed', NULL, 'this agent may no longer use the destination');
    ELSIF r.tool IS NULL THEN
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'answered', NULL, NULL);
    -- A tool that isn't listed is a write, and so is one that is listed twice and once as a write.
    ELSIF (SELECT bool_and(outbox_private.is_read(d.shape -> 'tools', r.tool, (e -> 'annotations')::jsonb))
           FROM json_array_elements(listed) e WHERE e ->> 'name' = r.tool) THEN
      UPDATE outbox_private.read_request x
      SET epoch = own_epoch, arguments = NULL, expires_at = outbox_private.steady_now() + lifetime WHERE x.id = r.id;
      RETURN QUERY SELECT r.id, r.tool, r.arguments;
    ELSE
      PERFORM outbox_private.answer_reads(ARRAY[r.id], 'write', NULL, NULL);
    END IF;
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.take_report(report jsonb, destinations text[]) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE
  answer CONSTANT jsonb := outbox_private.apply_report(report, destinations);
  new_id bigint;
BEGIN
  IF answer IS NULL AND report -> 'recipients' <> '[]' AND (report -> 'message_ids') || (report -> 'server_ids') <> '[]'
     AND octet_length(report::text) <= 32 * 1024 THEN
    INSERT INTO outbox_private.unmatched_report (report, destinations) VALUES (report, destinations) RETURNING id INTO new_id;
    DELETE FROM outbox_private.unmatched_report
    WHERE id IN (SELECT id FROM outbox_private.unmatched_report WHERE id <= new_id - 10000 FOR UPDATE SKIP LOCKED);
  END IF;
  RETURN coalesce(answer, '{"outcome": "unmatched", "key": null}');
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



CREATE FUNCTION outbox_private.threshold_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  spec jsonb := d.guards -> 'amount';
  money jsonb := outbox_private.money_in(spec, r.payload);
  threshold jsonb := d.guards -> 'approve_above' -> (money ->> 'currency');
BEGIN
  IF a.unfilled IS NULL AND money -> 'amount' > threshold THEN
    RETURN outbox_private.flag('approve_above', format(
      '%s is more than the %s that %s sends without a person''s approval.', outbox_private.money_text(money, spec),
      outbox_private.money_text(jsonb_set(money, '{amount}', threshold), spec), d.name));
  END IF;
  RETURN '[]';
END $$;



CREATE FUNCTION outbox_private.title_in(payload jsonb, is_mail boolean) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  name text;
  value jsonb;
BEGIN
  IF is_mail THEN
    RETURN left(coalesce(payload ->> 'subject', payload #>> '{0,subject}', 'Template ' || (payload #>> '{template,id}')), 160);
  ELSIF outbox_private.is_tool_call(payload) THEN
    RETURN outbox_private.tool_call_title(payload);
  END IF;
  FOREACH name IN ARRAY '{title, subject, text, content, message, body, status}'::text[] LOOP
    value := payload -> name;
    IF jsonb_typeof(value) = 'string' AND (value #>> '{}') ~ (CASE name WHEN 'status' THEN E'\\S\\s+\\S' ELSE E'\\S' END) THEN
      RETURN left(btrim(regexp_replace(left(value #>> '{}', 1000), E'\\s\\s+|[\\t\\n\\r]', ' ', 'g')), 160);
    END IF;
  END LOOP;
  RETURN outbox_private.file_names(payload);
END $$;



CREATE FUNCTION outbox_private.title_of(payload jsonb, addresses jsonb, bytes integer, large_title text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN outbox_private.is_large(bytes) THEN large_title
              ELSE outbox_private.title_in(payload, addresses IS NOT NULL) END
$$;



CREATE FUNCTION outbox_private.tool_call_title(payload jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT left(concat_ws(': ', payload ->> 'tool', string_agg(line, E' \u00b7 ' ORDER BY length(line) > 60, place)), 160)
  FROM (SELECT btrim(regexp_replace(left(value #>> '{}', 1000), E'\\s+', ' ', 'g')), place
        FROM jsonb_array_elements(jsonb_path_query_array(jsonb_path_query_array(
               payload -> 'arguments', 'strict $.**{1 to 4} ? (@.type() == "string" || @.type() == "number")'), '$[0 to 39]'))
             WITH ORDINALITY found (value, place)) first (line, place)
  WHERE line <> ''
$_$;



CREATE FUNCTION outbox_private.tool_destination(wanted text) RETURNS outbox_private.destination
    LANGUAGE plpgsql
    AS $$
DECLARE
  caller text := outbox_private.require_role('use a destination''s tools', 'agent', 'reviewer');
  d outbox_private.destination := outbox_private.find_destination(wanted, even_if_removed => false);
BEGIN
  IF NOT outbox_private.may_review_destination(d.name) THEN
    PERFORM outbox_private.require_role('use the tools of ' || d.name, 'agent'), outbox_private.open_to(caller, d);
  END IF;
  IF NOT d.shape @> '{"format": "tool"}' THEN
    PERFORM outbox_private.bad_input('destination', format('%s has no tools: its kind is %s, not mcp', d.name, d.kind));
  END IF;
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.tool_part(d outbox_private.destination, payload jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT jsonb_strip_nulls(jsonb_build_object('tool', CASE WHEN d.shape ? 'tools' THEN outbox_private.key_part(payload, 'tool') END))
$$;



CREATE FUNCTION outbox_private.tool_result(a outbox_private.full_action) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN a.state = 'sent'
              THEN coalesce((SELECT r.result FROM outbox_private.reply r WHERE r.action_id = a.id), a.result)
              WHEN a.state IN ('failed', 'in_doubt')
              THEN (SELECT t.result FROM outbox_private.attempt t WHERE t.action_id = a.id ORDER BY t.number DESC LIMIT 1) END
$$;



CREATE FUNCTION outbox_private.total_time_down(target text) RETURNS interval
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT d.time_down + coalesce(outbox_private.elapsed(d.down_since), '0')
          FROM outbox_private.destination d WHERE d.name = target COLLATE "default");
END $$;



CREATE FUNCTION outbox_private.touch_action(wanted bigint) RETURNS void
    LANGUAGE sql
    AS $$ UPDATE outbox_private.action SET stops = stops WHERE id = wanted $$;



CREATE FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM outbox_private.wrong_lookup) OR NOT outbox_private.lock_as_dispatcher(own_epoch) THEN
    RETURN;
  END IF;
  WITH trusted AS (
    DELETE FROM outbox_private.wrong_lookup w WHERE w.settings_hash IS DISTINCT FROM unchanged ->> w.destination
    RETURNING w.destination)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'lookup_trusted', session_user, jsonb_build_object('destination', destination) FROM trusted;
END $$;



CREATE FUNCTION outbox_private.try_server() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.identify(), outbox_private.dispatcher_connected(), outbox_private.dispatcher_is_idle(),
          outbox_private.log_writers(), outbox_private.commit_durably(), pg_backend_pid(), pg_notify('outbox', '');
  -- Neither key is one that a dispatcher takes.
  PERFORM pg_advisory_unlock(1869968482, 1) WHERE pg_try_advisory_lock(1869968482, 1);
  PERFORM pg_advisory_unlock(-1869968482::bigint) WHERE pg_try_advisory_lock(-1869968482::bigint);
END $$;



CREATE FUNCTION outbox_private.twin_flag(twin_key text, in_common text) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_array(jsonb_build_object('code', 'lookalike', 'twin', twin_key, 'message', format(
    'It has the same %s as %s had, under another key: a person must approve it if both are meant, or else cancel it.',
    in_common, outbox_private.quoted(twin_key))))
$$;



CREATE FUNCTION outbox_private.twin_key(flags jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$ SELECT jsonb_path_query_first(flags, '$[*].twin') #>> '{}' $_$;



CREATE FUNCTION outbox_private.twin_state(t outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN t.finished_at IS NULL AND t.doubt_since IS NULL AND t.state <> 'sending' THEN 'waiting' ELSE t.state END
$$;



CREATE FUNCTION outbox_private.twin_warning(a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format('Another copy, %s, has been approved, and is %s.', outbox_private.quoted(t.key), t.state)
  FROM outbox_private.shown_twin(a) t WHERE t.key <> outbox_private.twin_key(a.flags)
$$;



CREATE FUNCTION outbox_private.typed_address(typed text) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  parsed CONSTANT jsonb := outbox_private.parse_addresses('address', to_jsonb(coalesce(typed, '')));
BEGIN
  IF jsonb_array_length(parsed) <> 1 THEN
    PERFORM outbox_private.bad_input('address', 'must be one mail address');
  END IF;
  RETURN parsed #>> '{0,address}';
END $$;



CREATE FUNCTION outbox_private.unanswered(target text, tool_name text, error text) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN tool_name IS NULL OR outbox_private.is_read(d.shape -> 'tools', tool_name, t.annotations)
              THEN json_build_object('outcome', 'failed', 'error', error)
              ELSE outbox_private.write_outcome(target, tool_name) END
  FROM outbox_private.destination d LEFT JOIN outbox_private.tool t ON t.destination = d.name AND t.name = tool_name
  WHERE d.name = target
$$;



CREATE FUNCTION outbox_private.unchained_ids() RETURNS int8multirange
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  p outbox_private.progress := (SELECT x FROM outbox_private.progress x);
BEGIN
  IF p.last_link = (SELECT max(number) FROM outbox_private.chain_link) THEN
    RETURN p.unchained;
  END IF;
  -- In two steps, since range_agg holds all of its input.
  RETURN (SELECT '{[-9223372036854775808,)}'::int8multirange - coalesce(range_agg(ids), '{}')
          FROM (SELECT range_agg(ids) AS ids FROM outbox_private.chain_link GROUP BY number / 10000) parts);
END $$;



CREATE FUNCTION outbox_private.unchecked_amount(spec jsonb, payload jsonb) RETURNS text
    LANGUAGE sql STABLE
    AS $_$
  SELECT CASE WHEN (written ~ '^-?[0-9]{1,40}([.][0-9]{1,40})?$') IS NOT TRUE THEN NULL
              WHEN written ~ '[.]' OR spec ->> 'unit' = 'major' THEN written || ' ' || upper(currency)
              ELSE CASE WHEN written ~ '^-' THEN U&'\2212' ELSE '' END
                   || outbox_private.money_text(jsonb_build_object('amount', ltrim(written, '-'), 'currency', currency), spec) END
  FROM (VALUES ((payload #>> string_to_array(spec ->> 'field', '.')) COLLATE "C",
                outbox_private.currency_in(spec, payload) COLLATE "C")) v (written, currency)
$_$;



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



CREATE FUNCTION outbox_private.unescaped_bytes(escaped text, sign text) RETURNS bytea
    LANGUAGE sql STABLE
    AS $_$
  SELECT coalesce(string_agg(CASE WHEN m[1] IS NULL THEN convert_to(m[2], 'UTF8') ELSE decode(m[1], 'hex') END, ''
                             ORDER BY place), '')
  FROM regexp_matches(escaped, format('%1$s([0-9A-Fa-f]{2})|([^%1$s]+|%1$s)', sign), 'g') WITH ORDINALITY piece (m, place)
$_$;



CREATE FUNCTION outbox_private.unfolded(value text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT replace(regexp_replace(value, E'\r?\n(?=[ \t])', '', 'g'), E'\t', ' ')
$$;



CREATE FUNCTION outbox_private.unknown_key(key text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB002' USING MESSAGE = 'no action has the key ' || outbox_private.quoted(key);
END $$;



CREATE FUNCTION outbox_private.unknown_link() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE SQLSTATE 'OB002' USING MESSAGE = 'this link is unknown, or has expired', HINT = 'Sign in to the review page';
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



CREATE FUNCTION outbox_private.unsent_parents(after_keys text[]) RETURNS SETOF outbox_private.queue
    LANGUAGE sql STABLE
    AS $_$
  SELECT p.* FROM outbox_private.action a,
                  LATERAL (SELECT * FROM outbox_private.queue_or_archive q WHERE q.id = a.id LIMIT 1) p
  WHERE a.key = ANY ($1 COLLATE "C") AND (p.state <> 'sent' OR outbox_private.is_unfinished(p.state, p.flags))
$_$;



CREATE FUNCTION outbox_private.untold_actions(chat_name text) RETURNS SETOF outbox_private.full_action
    LANGUAGE sql STABLE
    AS $$
  SELECT a.* FROM (
    SELECT q.id FROM outbox_private.queue q JOIN outbox_private.action x USING (id)
    LEFT JOIN outbox_private.chat_notice n ON n.chat = chat_name AND n.action_id = q.id
    WHERE NOT q.is_notification
      AND (q.state = 'needs_approval' OR q.state = 'held' AND (q.armed_at IS NULL OR q.release_at > statement_timestamp()))
      AND (q.waits_for IS DISTINCT FROM 'arming' OR NOT (SELECT outbox_private.dispatcher_alive()))
      AND CASE WHEN outbox_private.is_same_text(n, x.agent_revision, q.generation, q.unfilled) IS NOT TRUE THEN true
               WHEN q.state = 'needs_approval'
               THEN (n.state = 'held' AND NOT x.edited OR x.approved_flags IS DISTINCT FROM n.approved)
                    AND NOT q.flags @> '[{"code": "held_by_reviewer"}]'
               WHEN q.armed_at IS NULL
               THEN outbox_private.awaits_notice(outbox_private.find_destination(q.destination, even_if_removed => true),
                                                 outbox_private.read_action(q.id)) END
    OFFSET 0) candidate, outbox_private.read_action(candidate.id) a
  WHERE outbox_private.deserves_card(a) LIMIT 5000
$$;



CREATE FUNCTION outbox_private.update_retry(a outbox_private.full_action, r outbox_private.report) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  denied CONSTANT boolean := a.doubt_since IS NOT NULL AND NOT (r.doubt OR r.attempted);  -- a lookup ended the doubt
BEGIN
  INSERT INTO outbox_private.retry (action_id) VALUES (a.id) ON CONFLICT DO NOTHING;
  UPDATE outbox_private.retry
  SET failures = failures + r.counts::integer,
      failing_since = coalesce(failing_since, CASE WHEN r.counts THEN clock_timestamp() END),
      time_down_before = CASE WHEN failing_since IS NULL THEN outbox_private.total_time_down(a.destination)
                              ELSE time_down_before END,
      inconclusive_lookups = r.inconclusive_lookups,
      resends = resends + (denied AND r.next = 'retrying')::integer,
      denied_from = CASE WHEN r.next <> 'sent' THEN coalesce(denied_from, CASE WHEN denied THEN doubt_from END) END,
      refused_from = CASE WHEN r.refused AND r.ticket IS NOT NULL AND NOT a.is_notification
                          THEN coalesce(refused_from, r.attempts + 1) WHEN r.result IS NULL THEN refused_from END,
      doubt_from = CASE WHEN a.doubt_since IS NULL THEN r.attempts + 1 ELSE doubt_from END,
      repeatable = r.repeatable AND (a.doubt_since IS NULL OR repeatable)
  WHERE action_id = a.id;
END $$;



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

  FOR a IN SELECT x.id, x.state, x.doubt_since FROM unnest(noted || aged) id, outbox_private.read_action(id) x
  LOOP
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



CREATE FUNCTION outbox_private.url_list_as_meant(list text) RETURNS text
    LANGUAGE plpgsql
    SET standard_conforming_strings TO 'on'
    AS $_$
BEGIN
  IF list ~* '^\s*(?:https?|mailto):[^\s<>]+(?:,\s+(?:https?|mailto):[^\s<>]+)*\s*$' THEN
    list := '<' || regexp_replace(btrim(list, E' \t\r\n'), ',\s+|,(?=mailto:|https?://)', '>, <', 'gi') || '>';
  END IF;
  RETURN (SELECT coalesce(string_agg(CASE WHEN m[1] LIKE '<%>' AND NOT outbox_private.has_control(url)
                                          THEN outbox_private.ascii_url(url)
                                          ELSE outbox_private.unfolded(m[1]) END, '' ORDER BY place), '')
          FROM regexp_matches(list, '<[^<>]*>|[^<]+|<', 'g') WITH ORDINALITY p (m, place),
               translate(regexp_replace(m[1], '\r?\n[ \t]+', '', 'g'), E'\t', ' ') url);
END $_$;



CREATE TABLE outbox_private.mention (
    notification_id bigint NOT NULL,
    place integer NOT NULL,
    action_id bigint NOT NULL,
    destination text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    generation integer NOT NULL
);



CREATE FUNCTION outbox_private.use_link(secret text) RETURNS SETOF outbox_private.mention
    LANGUAGE plpgsql
    AS $$
DECLARE
  digest bigint := (outbox_private.find_link(secret)).digest_id;
BEGIN
  IF digest IS NULL THEN
    PERFORM outbox_private.unknown_link();
  END IF;
  PERFORM outbox_private.act_via('link', secret);
  RETURN QUERY SELECT m.* FROM outbox_private.mention m
               WHERE m.notification_id = digest AND NOT outbox_private.is_restricted(m.destination);
END $$;



CREATE FUNCTION outbox_private.utc(moment timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
$$;



CREATE FUNCTION outbox_private.visible_counts(ids int8multirange, start timestamp with time zone, hidden text[]) RETURNS TABLE(minute timestamp with time zone, sent bigint, skipped bigint, cancelled bigint, failed bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT date_bin('1 minute', e.at, to_timestamp(0)), count(*) FILTER (WHERE kind = 'sent'),
         count(*) FILTER (WHERE kind = 'skipped'), count(*) FILTER (WHERE kind = 'cancelled'),
         count(*) FILTER (WHERE kind = 'failed')
  FROM (SELECT x.*, outbox_private.charted_as(x.type, x.detail, x.key) AS kind FROM outbox_private.events_in(ids, NULL) x) e,
       LATERAL (SELECT id, destination, agent FROM outbox_private.queue_or_archive x WHERE x.id = e.action_id LIMIT 1) q
  WHERE e.at >= start AND kind IN ('sent', 'skipped', 'cancelled', 'failed')
    AND (q.agent = (SELECT outbox_private.actor()) OR NOT outbox_private.is_hidden(q.id, q.destination, q.agent, hidden))
  GROUP BY 1
$$;



CREATE FUNCTION outbox_private.visible_run_counts(wanted text, most integer, hidden text[]) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_object_agg(type, n) FROM (
    SELECT type, count(*) AS n FROM outbox_private.visible_run_events(
      wanted, '{queued, replaced, skipped, step_begun, step_done, step_failed, step_skipped}', most, hidden) GROUP BY 1) t
$$;



CREATE FUNCTION outbox_private.visible_run_events(wanted text, types text[], most integer, hidden text[]) RETURNS SETOF outbox_private.event
    LANGUAGE sql STABLE
    AS $$
  SELECT e.* FROM unnest(types) t, LATERAL (
    SELECT * FROM outbox_private.run_events(wanted, ARRAY[t], CASE WHEN hidden = '{}' THEN most ELSE 1000 END) x
    WHERE hidden = '{}'
       OR NOT outbox_private.is_hidden_event(x.action_id, x.type, x.detail, (SELECT outbox_private.actor()), hidden)
    LIMIT most) e
$$;



CREATE FUNCTION outbox_private.waiting_children(a outbox_private.full_action) RETURNS bigint[]
    LANGUAGE sql STABLE
    AS $$
  SELECT ARRAY(
    SELECT c.id FROM ((SELECT w.child_id FROM outbox_private.dependency w WHERE w.parent_id = a.id LIMIT 200)
                      UNION
                      SELECT id FROM (SELECT id, has_parents FROM outbox_private.queue WHERE waits_for = 'arming'
                                      ORDER BY agent, id LIMIT 1000) unarmed WHERE has_parents) candidate (id),
                     outbox_private.read_action(candidate.id) c
    WHERE outbox_private.outcome_of(a.state, a.flags) <> 'done' AND outbox_private.is_waiting(c.state)
      AND a.key = ANY (c.after_keys || outbox_private.bound_keys(c.unfilled)) ORDER BY 1)
$$;



CREATE FUNCTION outbox_private.waiting_reads(own_epoch bigint) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.sweep_reads(interval '2 seconds');
  RETURN (
    SELECT jsonb_object_agg(destination, requests) FROM (
      SELECT r.destination, jsonb_agg(jsonb_build_object('id', r.id, 'is_list', r.tool IS NULL) ORDER BY r.asked_at) AS requests
      FROM (SELECT x.id, x.destination, x.tool, x.asked_at FROM outbox_private.read_request x
            WHERE x.outcome = 'waiting' AND x.epoch IS NULL AND x.expires_at > (SELECT outbox_private.steady_now())
              AND outbox_private.is_current_epoch(own_epoch)
            ORDER BY x.asked_at LIMIT 1000 FOR KEY SHARE SKIP LOCKED) r
      GROUP BY r.destination) waiting);
END $$;



CREATE FUNCTION outbox_private.wake_dependants(batch integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  children bigint[];
  cleared integer;
BEGIN
  WITH woken AS MATERIALIZED (
    SELECT w.* FROM outbox_private.wakeup k, outbox_private.outdated_children(k.parent_id) w
    WHERE outbox_private.lock_row(w.child_id, waiting => false) LIMIT batch
  ), forgotten AS (
    DELETE FROM outbox_private.dependency w WHERE w.ctid = ANY (ARRAY(SELECT place FROM woken))
  )
  SELECT array_agg(child_id) INTO children FROM woken;
  PERFORM outbox_private.send_to_arming(ARRAY(
    SELECT q FROM outbox_private.queue q WHERE q.id = ANY (children) AND q.waits_for = 'parent'));

  DELETE FROM outbox_private.wakeup WHERE ctid = ANY (ARRAY(
    SELECT k.ctid FROM outbox_private.wakeup k
    WHERE (SELECT true FROM outbox_private.outdated_children(k.parent_id) LIMIT 1) IS NULL LIMIT batch));
  GET DIAGNOSTICS cleared = ROW_COUNT;
  RETURN greatest(cardinality(children), cleared) = batch;
END $$;



CREATE FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer, wanted integer) RETURNS text
    LANGUAGE sql STABLE
    AS $_$
  SELECT format('(SELECT *, false AS last FROM (SELECT a.id, %3$s AS rank, %4$s AS hit FROM %1$s ORDER BY %2$s LIMIT %5$s) s '
                'WHERE hit UNION ALL (SELECT a.id, %3$s, false, true FROM %1$s ORDER BY %2$s OFFSET %5$s - 1 LIMIT 1) '
                'LIMIT %6$s)', source, ordering, rank, test, stretch, wanted + 1)
$_$;



CREATE FUNCTION outbox_private.walk_by_release(test text, after text, stretch integer, wanted integer, only_due boolean) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT format('SELECT id, outbox_private.epoch_us(rank) AS rank, hit, last FROM %s w', outbox_private.walk(
    concat('outbox_private.queue a WHERE a.state <> ''sent''',
           CASE WHEN only_due THEN ' AND a.release_at <= statement_timestamp()' END,
           ' AND (a.release_at, -a.id) > (' || quote_literal(outbox_private.from_epoch_us(split_part(after, ':', 1)::bigint))
           || ', ' || -split_part(after, ':', 2)::bigint || ')'),
    'a.release_at, -a.id', 'a.release_at', test, stretch, wanted))
$$;



CREATE FUNCTION outbox_private.walks_by_finish(states text[], test text, after text, stretch integer, wanted integer) RETURNS text[]
    LANGUAGE sql STABLE
    AS $$
  SELECT ARRAY(
    SELECT format('SELECT id, outbox_private.finish_rank(outbox_private.epoch_us(rank)) AS rank, hit, last FROM %s w',
      outbox_private.walk(
        concat(format('outbox_private.%s a WHERE a.state = %L AND a.finished_at IS NOT NULL', source, state),
               ' AND (a.finished_at, a.id) < ('
               || quote_literal(outbox_private.from_epoch_us(outbox_private.finish_rank(split_part(after, ':', 1)::bigint)))
               || ', ' || split_part(after, ':', 2) || ')'),
        'a.finished_at DESC, a.id DESC', 'a.finished_at', test,
        CASE WHEN (source, state) = ('archive', 'sent') OR cardinality(states) = 1 THEN stretch ELSE stretch / 5 END, wanted))
    FROM (VALUES ('archive', 'sent'), ('archive', 'cancelled'), ('archive', 'expired'), ('queue', 'failed'), ('queue', 'sent'))
         route (source, state)
    WHERE state = ANY (states))
$$;



CREATE FUNCTION outbox_private.warnings(a outbox_private.full_action) RETURNS jsonb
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
                   THEN 'Its agent tried to replace the payload, too late: a reviewer can see what it offered.' END], NULL))
         || to_jsonb(outbox_private.content_warnings(a));
END $_$;



CREATE FUNCTION outbox_private.warnings_under(a outbox_private.full_action, d outbox_private.destination, paused boolean) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  from_guards text[] := outbox_private.run_warn_guards(d, a);
BEGIN
  IF NOT (paused OR d.removed) AND d.down_since IS NULL AND a.expires_at IS NULL AND a.withheld_until IS NULL THEN
    RETURN to_jsonb(from_guards);
  END IF;
  RETURN to_jsonb(array_remove(
    CASE WHEN paused AND NOT outbox_private.is_digest(a.is_notification, a.agent)
         THEN concat('Sending is paused: it waits until a person resumes.',
                     (SELECT ' ' || p.reason FROM outbox_private.pause p
                      WHERE p.automatic AND p.agent = a.agent COLLATE "default" LIMIT 1)) END || from_guards || ARRAY[
    CASE WHEN d.removed THEN 'Its destination is no longer configured: it waits until that is back.' END,
    CASE WHEN d.down_since IS NOT NULL THEN 'Its destination is down: it waits until that is back.' END,
    outbox_private.rest_in_words(d),
    CASE WHEN a.withheld_until > greatest(a.release_at, clock_timestamp())
         THEN format('A bulk cancel, hold or replace has chosen it: it waits for that, until %s at the latest.',
                     outbox_private.utc(a.withheld_until)) END,
    CASE WHEN a.doubt_since IS NULL AND a.expires_at <= a.release_at
         THEN 'It expires before its release, so it will not be sent.'
         WHEN a.doubt_since IS NULL AND a.expires_at <= outbox_private.next_trial(d.down_until)
         THEN 'It expires before then, so it will not be sent.' END], NULL));
END $$;



CREATE FUNCTION outbox_private.was_looked_at(etag text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE((etag <> outbox_private.as_selected(etag)), false);



CREATE FUNCTION outbox_private.watch_cards_again() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO outbox_private.watched_card SELECT c.chat, c.message FROM outbox_private.card c WHERE c.action_id = OLD.id;
  RETURN NULL;
END $$;



CREATE FUNCTION outbox_private.weak_key_advice(a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN a.key_parts IS NULL
                   AND a.key ~ '[0-9][:T][0-9]|[0-9]{10}|[0-9]{2}[-_ ][0-9]{6}|[A-Za-z0-9]{12}'
                               '|[0-9]{2}[-_ ][0-9]{2}[-_.][0-9]{2}[-_.][0-9]'
              THEN 'seems to hold ' || outbox_private.find_weakness(a.key)
                   || ', so the next run would use another and send this again: '
                   || 'build keys only from what names the work, like weekly-digest-2026-07-24-client-17' END
$$;



CREATE FUNCTION outbox_private.weak_key_warning(d outbox_private.destination, a outbox_private.full_action) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'Its key ' || coalesce(outbox_private.weak_key_advice(a), CASE
    WHEN a.key_parts IS NULL AND a.key ~ '(?:19|20)[0-9]{2}[-_./]?[01][0-9]' AND outbox_private.holds_hour(a.key)
    THEN 'seems to hold the hour, so a run in the next hour would use another and send this again: '
         || 'keep it only if this work is due once an hour' END) || '.'
$$;



CREATE FUNCTION outbox_private.weekdays_in_words(days text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT string_agg(coalesce(
    ('{"": "", "1": "the first ", "2": "the second ", "3": "the third ", "4": "the fourth ", "-1": "the last "}'::jsonb
     ->> ltrim(left(day, -2), '+'))
    || ('{"MO": "Monday", "TU": "Tuesday", "WE": "Wednesday", "TH": "Thursday", "FR": "Friday", "SA": "Saturday",
          "SU": "Sunday"}'::jsonb ->> right(day, 2)), day), ', ')
  FROM string_to_table(days, ',') day
$$;



CREATE FUNCTION outbox_private.weigh_new_reports(own_epoch bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  batch CONSTANT integer := 250;
  ids bigint[] := ARRAY(SELECT n.action_id FROM outbox_private.new_report n
                        WHERE (outbox_private.read_action(n.action_id)).state <> 'sending' LIMIT batch);
BEGIN
  IF ids = '{}' OR NOT outbox_private.lock_for_job(own_epoch) THEN
    RETURN false;
  END IF;
  ids := ARRAY(SELECT id FROM unnest(ids) id WHERE outbox_private.lock_row(id, waiting => false));
  PERFORM outbox_private.weigh_reports(id) FROM unnest(ids) id;
  RETURN cardinality(ids) = batch;
END $$;



CREATE FUNCTION outbox_private.weigh_reports(wanted bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  reported integer[];
  first integer;
  a outbox_private.full_action;
BEGIN
  WITH taken AS (DELETE FROM outbox_private.new_report WHERE action_id = wanted RETURNING attempt)
  SELECT array_agg(attempt) INTO reported FROM taken;
  IF reported IS NULL THEN
    RETURN false;
  END IF;
  a := outbox_private.read_action(wanted);
  IF a.erased_at IS NOT NULL THEN
    PERFORM outbox_private.erase_bounces(ARRAY[wanted]);  -- they were recorded while it was being erased
    RETURN true;
  END IF;
  -- Some servers both refuse a mail and report on it.
  WITH marked AS (
    UPDATE outbox_private.attempt t SET arrived = true
    WHERE t.action_id = wanted AND t.number = ANY (reported) AND a.state <> 'sent' AND NOT t.arrived
      AND t.outcome NOT IN ('rejected', 'delivered')
    RETURNING t.number)
  SELECT min(number) INTO first FROM marked;
  IF first IS NOT NULL AND (a.doubt_since IS NULL OR (outbox_private.retry_of(wanted)).doubt_from > first) THEN
    PERFORM outbox_private.reopen_doubt(a, first, format(
      'A report about attempt %s shows that a mail server took it, so it isn''t sent again.', first));
  END IF;
  RETURN true;
END $$;



CREATE FUNCTION outbox_private.where_to_look(kind text, reference text) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE kind
    WHEN 'http' THEN 'Search the receiver''s dashboard or request log for the payload''s values'
                     || coalesce(', or for ' || reference || ' if the destination sends an idempotency key', '') || '.'
    WHEN 'mcp' THEN 'Look at what the tool acts on, for the values of its arguments. The server was given no key or id.'
    ELSE 'Look at what the destination''s program acts on, and search its log for the action''s key'
         || coalesce(' or the id ' || reference, '') || '.' END
$$;



CREATE FUNCTION outbox_private.where_to_look_for_mail(a outbox_private.full_action, message_id text, server_id text, left_at timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    AS $$
  SELECT 'Search the mail server''s log or the provider''s activity page for '
         || concat_ws(', or for ', 'the server''s own id ' || server_id, 'the Message-ID ' || message_id,
                      'a mail' || coalesce(' to ' || (parts #>> '{recipients,first}'), '')
                      || coalesce(' and ' || nullif((parts #>> '{recipients,count}')::integer - 1, 0) || ' more', '')
                      || coalesce(' with the subject "' || nullif(parts ->> 'title', '') || '"', '')
                      || coalesce(' at about ' || outbox_private.utc(left_at), ''))
         || '. Some providers, such as Amazon SES, replace the Message-ID. You can also ask a recipient. '
         || 'A mail that is missing from a Sent folder may still have left.'
  FROM outbox_private.summary_parts(a) AS parts
$$;



CREATE FUNCTION outbox_private.whole_ms(length interval) RETURNS numeric
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT coalesce(floor(1000 * extract(epoch FROM length)), 0) $$;



CREATE UNLOGGED TABLE outbox_private.read_request (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    destination text NOT NULL,
    agent text NOT NULL,
    by_reviewer boolean DEFAULT false NOT NULL,
    tool text,
    arguments json,
    asked_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    epoch bigint,
    outcome text DEFAULT 'waiting'::text NOT NULL,
    result json,
    error text,
    CONSTRAINT read_request_outcome_check CHECK ((outcome = ANY (ARRAY['waiting'::text, 'answered'::text, 'write'::text, 'failed'::text])))
);
ALTER TABLE ONLY outbox_private.read_request ALTER COLUMN result SET STORAGE EXTERNAL;



CREATE FUNCTION outbox_private.why_abandoned(r outbox_private.read_request) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF outbox_private.steady_now() < r.asked_at + interval '1 second' THEN
    RETURN NULL;  -- most reads are over by then, and are spared the look at the server's locks
  END IF;
  RETURN CASE
    WHEN (SELECT d.removed FROM outbox_private.destination d WHERE d.name = r.destination)
      THEN 'its destination is no longer configured'
    WHEN r.epoch <> (SELECT c.epoch FROM outbox_private.control c) OR NOT outbox_private.dispatcher_alive()
      THEN 'the dispatcher stopped before it had an answer'
    WHEN r.expires_at <= outbox_private.steady_now()
      THEN CASE WHEN r.epoch IS NULL THEN 'the server is too busy or too slow to take it' ELSE 'no answer came in time' END
  END;
END $$;



CREATE FUNCTION outbox_private.why_blank(c outbox_private.card, a outbox_private.full_action) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN CASE WHEN a.erased_at IS NOT NULL THEN 'erased'
              WHEN outbox_private.is_restricted(a.destination) THEN 'restricted'
              WHEN NOT EXISTS (SELECT FROM outbox_private.chat_notice n
                               WHERE n.chat = c.chat AND n.action_id = a.id AND n.message = c.message
                                 AND outbox_private.is_same_text(n, a.agent_revision, a.generation, a.unfilled))
              THEN 'superseded' END;
END $$;



CREATE FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  SELECT outbox_private.review_end(d, opens, d.hold)
$$;



CREATE FUNCTION outbox_private.with_a_minute_left(a outbox_private.full_action, d outbox_private.destination) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
  SELECT outbox_private.postponed(a, outbox_private.review_end(d, clock_timestamp(), least(d.hold, interval '1 minute')))
$$;



CREATE FUNCTION outbox_private.with_attached_mails_alike(payload jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
BEGIN
  IF NOT payload @? 'lax $.attachments[*].content_type ? (@ like_regex "^message/rfc822" flag "i")' THEN
    RETURN payload;
  END IF;
  RETURN payload || jsonb_build_object('attachments', (
    SELECT jsonb_agg(CASE WHEN file ->> 'content_type' ~* '^message/rfc822' AND octet_length(content) <= 4 * 1024 * 1024 * 4 / 3
                               AND outbox_private.is_base64(content)
                          THEN file || jsonb_build_object('content_base64', outbox_private.attached_mail_likeness(content))
                          ELSE file END ORDER BY place)
    FROM jsonb_array_elements(payload -> 'attachments') WITH ORDINALITY f (file, place),
         LATERAL (SELECT file ->> 'content_base64') c (content)));
END $_$;



CREATE FUNCTION outbox_private.with_cids_as_places(body text, places jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT jsonb_build_array(regexp_replace(body, url, 'cid:', 'g'), ARRAY(
           SELECT coalesce(places -> m[1], to_jsonb(m[1]))
           FROM regexp_matches(body, url, 'g') WITH ORDINALITY found (m, place) ORDER BY place))
  FROM concat(E'[Cc][Ii][Dd]:((?:[^][\t\n\f\r "\'()<>]|[[][0-9A-Za-z:.]+[]])+)') url
$$;



CREATE FUNCTION outbox_private.with_codes(flags jsonb, codes text[]) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f WHERE f ->> 'code' = ANY (codes)
$$;



CREATE FUNCTION outbox_private.with_restored_flag(flags jsonb) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT CASE WHEN flags @> '[{"code": "restored"}]' THEN flags ELSE flags || outbox_private.flag('restored',
    'The database went back in time: this may already have been sent or cancelled. Check the receiver first.') END
$$;



CREATE FUNCTION outbox_private.with_results(template jsonb, bindings jsonb, destination text) RETURNS jsonb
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
  PERFORM outbox_private.bound_text(key, value, destination) FROM jsonb_each(bindings - names) WHERE value ? 'equals';
  IF names = '{}' THEN
    RETURN template;
  END IF;
  FOR i IN 1 .. cardinality(names) LOOP
    mark := outbox_private.placeholder(names[i]);
    texts[i] := substr(left(to_json(outbox_private.bound_text(names[i], bindings -> names[i], destination))::text, -1), 2);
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



CREATE FUNCTION outbox_private.withhold(verb text, keys text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  q outbox_private.queue;
  chosen outbox_private.queue[];
  caller text := outbox_private.actor();
  is_reviewer boolean := outbox_private.has_role('reviewer');
  hidden text[] := outbox_private.hidden_destinations();
BEGIN
  PERFORM outbox_private.commit_durably();
  IF is_reviewer THEN
    PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  END IF;
  FOR q IN
    SELECT * FROM outbox_private.queue x
    WHERE x.id = ANY (ARRAY(SELECT a.id FROM outbox_private.action a WHERE a.key = ANY (keys)))
      AND (is_reviewer AND NOT outbox_private.is_hidden(x.id, x.destination, x.agent, hidden)
           OR x.agent = caller AND verb = 'cancel')
      AND outbox_private.is_waiting(x.state) AND x.doubt_since IS NULL
    FOR UPDATE SKIP LOCKED
  LOOP
    q.withheld_until := clock_timestamp() + outbox_private.withholding_time();
    chosen := array_append(chosen, q);
  END LOOP;
  PERFORM outbox_private.apply_transition('withhold', chosen);
END $$;



CREATE FUNCTION outbox_private.withholding_time() RETURNS interval
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT interval '2 minutes' $$;



CREATE FUNCTION outbox_private.without_base64(json_text text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN strpos(json_text, '"content_base64": "') = 0 THEN json_text
              ELSE regexp_replace(json_text COLLATE "C", E'([{ ]"content_base64": )"(?:[A-Za-z0-9+/= ]|\\\\[nrt])*"',
                                  E'\\1"..."', 'g') END
$$;



CREATE FUNCTION outbox_private.without_bind_flags(flags jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT outbox_private.without_codes(flags, '{bind_failed, parent_not_sent}') $$;



CREATE FUNCTION outbox_private.without_blank_headers(headers jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN jsonb_typeof(headers) = 'object'
              THEN headers - ARRAY(SELECT key FROM jsonb_each(headers) WHERE value IN ('null', '[]', '{}') OR key = '' AND value = '""')
              ELSE headers END
$$;



CREATE FUNCTION outbox_private.without_codes(flags jsonb, codes text[]) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  SELECT coalesce(jsonb_agg(f), '[]') FROM jsonb_array_elements(flags) f WHERE f ->> 'code' <> ALL (codes)
$$;



CREATE FUNCTION outbox_private.without_copy_state(etag text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN array_to_string((string_to_array(etag, '-'::text))[:3], '-'::text);



CREATE FUNCTION outbox_private.without_files(d outbox_private.destination, r outbox_private.revision) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN d.shape ->> 'format' IN ('multipart', 'raw') THEN outbox_private.without_base64(r.payload::text)::jsonb
              WHEN r.addresses IS NOT NULL AND jsonb_typeof(r.payload -> 'attachments') = 'array'
              THEN jsonb_set(r.payload, '{attachments}', (
                     SELECT coalesce(jsonb_agg(CASE jsonb_typeof(file) WHEN 'object' THEN file - 'content_base64' - 'content'
                                                                       ELSE file END ORDER BY place), '[]')
                     FROM jsonb_array_elements(r.payload -> 'attachments') WITH ORDINALITY f (file, place)))
              ELSE r.payload END
$$;



CREATE FUNCTION outbox_private.without_guards(d outbox_private.destination) RETURNS outbox_private.destination
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  d.guards := '{}';
  d.shape := coalesce(d.shape -> 'base', d.shape);
  RETURN d;
END $$;



CREATE FUNCTION outbox_private.without_trailing_zeros(content text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT string_agg(CASE WHEN m[1] LIKE '.%' THEN rtrim(rtrim(m[1], '0'), '.') ELSE m[1] END, '' ORDER BY place)
  FROM regexp_matches(content, E'"(?:[^"\\\\]|\\\\.)*"|[.][0-9]+|[^".]+', 'g') WITH ORDINALITY AS token (m, place)
$$;



CREATE FUNCTION outbox_private.without_twin_state(etag text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN ((split_part(etag, '-'::text, 1) || '-'::text) || split_part(etag, '-'::text, 2));



CREATE FUNCTION outbox_private.word_bytes(field text, encoding text, content text) RETURNS bytea
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF encoding IN ('Q', 'q') AND content !~ '=(?![0-9A-Fa-f]{2})' THEN
    RETURN outbox_private.unescaped_bytes(replace(content, '_', ' '), '=');
  ELSIF encoding IN ('Q', 'q') OR NOT outbox_private.is_base64(content) THEN
    PERFORM outbox_private.bad_input(field, format('has the broken encoded word %s', outbox_private.quoted(content)));
  END IF;
  content := rtrim(outbox_private.packed_base64(content), '=');
  RETURN decode(content || repeat('=', (4 - length(content) % 4) % 4), 'base64');
END $$;



CREATE FUNCTION outbox_private.words_missing(words text[], searched text) RETURNS text[]
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  word text;
BEGIN
  searched := lower(coalesce(searched, '') COLLATE "default");
  FOREACH word IN ARRAY words LOOP
    IF strpos(searched, word) > 0 OR strpos(searched, outbox_private.json_escaped(word)) > 0 THEN
      words := array_remove(words, word);
    END IF;
  END LOOP;
  RETURN words;
END $$;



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
  PERFORM outbox_private.require_dispatcher();
  PERFORM outbox_private.commit_durably() FROM outbox_private.control FOR NO KEY UPDATE;
  FOR forgotten IN
    SELECT c.* FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
    WHERE outbox_private.is_forgotten(c)
  LOOP
    PERFORM outbox_private.notice_restore('it lacks calls that the dispatcher''s journal has');
    PERFORM outbox_private.restore_call(forgotten);
  END LOOP;

  UPDATE outbox_private.attempt t SET arrived = true
  FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c
  WHERE c.arrived AND t.action_id = outbox_private.action_id(c.key) AND t.ticket = c.ticket AND NOT t.arrived;

  -- An action's latest call first, since the first delivery that is recorded gives it its result.
  FOR deliveries IN
    SELECT array_agg(jsonb_populate_record(NULL::outbox_private.report, jsonb_build_object(
             'id', a.id, 'attempts', t.number - 1, 'ticket', t.ticket, 'result', c.result, 'unfinished', c.unfinished,
             'error', c.error, 'whole_result', c.whole_result)))
    FROM jsonb_populate_recordset(NULL::outbox_private.journal_entry, calls) c,
    outbox_private.read_key(c.key) a
    JOIN outbox_private.attempt t ON t.action_id = a.id
    WHERE c.delivered AND a.state <> 'sent' AND t.ticket = c.ticket
    GROUP BY a.attempts - t.number ORDER BY a.attempts - t.number
  LOOP
    PERFORM outbox_private.lock_row(r.id, waiting => true) FROM unnest(deliveries) r;
    PERFORM outbox_private.record_deliveries(deliveries);
  END LOOP;
END $$;



CREATE FUNCTION outbox_private.write_outcome(target text, tool_name text) RETURNS json
    LANGUAGE sql STABLE
    AS $$
  SELECT json_build_object('outcome', 'write', 'input_schema', (
    SELECT t.input_schema FROM outbox_private.tool t WHERE t.destination = target AND t.name = tool_name))
$$;



CREATE FUNCTION outbox_private.written_mailbox(mailbox jsonb, always_brackets boolean DEFAULT false) RETURNS text
    LANGUAGE sql IMMUTABLE
    SET standard_conforming_strings TO 'on'
    AS $$
  SELECT CASE WHEN name ~ '[]["()<>,;:@\\]' THEN format('"%s" <%s>', regexp_replace(name, '["\\]', '\\\&', 'g'), address)
              WHEN name <> '' THEN format('%s <%s>', name, address)
              WHEN always_brackets THEN format('<%s>', address) ELSE address END
  FROM jsonb_to_record(mailbox) m (name text, address text)
$$;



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



CREATE VIEW outbox.chain_events WITH (security_barrier='true') AS
 SELECT event.id,
    event.at,
    event.action_id,
    event.key,
    event.type,
    event.actor,
    event.run,
    event.detail,
    event.salt
   FROM outbox_private.event
  WHERE ( SELECT outbox_private.may_verify() AS may_verify);



CREATE VIEW outbox.chain_links WITH (security_barrier='true') AS
 SELECT chain_link.number,
    chain_link.hash,
    chain_link.ids,
    chain_link.entries
   FROM outbox_private.chain_link
  WHERE ( SELECT outbox_private.may_verify() AS may_verify)
  ORDER BY chain_link.number;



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
            WHEN ((d.down_error IS NOT NULL) AND outbox_private.may_review_destination(d.name)) THEN d.down_error
            ELSE NULL::text
        END AS down_error,
    d.guards,
    (( SELECT outbox_private.has_role('agent'::text) AS has_role) AND (NOT d.removed) AND outbox_private.admits(d.guards, ( SELECT outbox_private.actor() AS actor))) AS may_enqueue,
    ( SELECT r.retain
           FROM outbox_private.retention r
          WHERE (r.destination = d.name)) AS retain,
    d.description,
    outbox_private.next_trial(d.down_until) AS down_until,
    d.down_as_asked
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
  WHERE (( SELECT outbox_private.may_read() AS may_read) AND (( SELECT outbox_private.sees_all() AS sees_all) OR (( SELECT outbox_private.has_role('agent'::text) AS has_role) AND (e.actor = ( SELECT outbox_private.actor() AS actor))) OR
        CASE
            WHEN (e.action_id IS NOT NULL) THEN ( SELECT ((a.agent = ( SELECT outbox_private.actor() AS actor)) OR (( SELECT outbox_private.has_role('reviewer'::text) AS has_role) AND (NOT outbox_private.is_hidden(a.id, a.destination, a.agent, ( SELECT outbox_private.hidden_destinations() AS hidden_destinations)))))
               FROM outbox_private.queue_or_archive a
              WHERE (a.id = e.action_id))
            ELSE (( SELECT outbox_private.has_role('reviewer'::text) AS has_role) AND (NOT outbox_private.is_about_hidden(e.type, e.detail, ( SELECT outbox_private.hidden_destinations() AS hidden_destinations))))
        END));



CREATE TABLE outbox_private.lost_head (
    head text NOT NULL
);



CREATE VIEW outbox.lost_heads WITH (security_barrier='true') AS
 SELECT lost_head.head
   FROM outbox_private.lost_head
  WHERE ( SELECT outbox_private.may_verify() AS may_verify);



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



CREATE TABLE outbox_private.binding (
    parent_id bigint NOT NULL,
    child_id bigint NOT NULL
);



CREATE TABLE outbox_private.bounce (
    id bigint NOT NULL,
    action_id bigint NOT NULL,
    attempt integer NOT NULL,
    address text,
    kind text NOT NULL,
    status text NOT NULL,
    diagnostic text NOT NULL,
    CONSTRAINT bounce_kind_check CHECK ((kind = ANY (ARRAY['temporary'::text, 'permanent'::text, 'bad_address'::text, 'complaint'::text])))
);



ALTER TABLE outbox_private.bounce ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.bounce_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.bounce_mailbox (
    destination text NOT NULL,
    mailbox text NOT NULL,
    uid_validity bigint NOT NULL,
    last_uid bigint NOT NULL,
    problem text,
    problem_since timestamp with time zone
);



CREATE VIEW outbox_private.clock_stretch AS
 SELECT s.id AS next_step,
    (s.total - s.size) AS total,
    tstzrange(lower(s.earlier), (upper(s.earlier) + '00:00:01'::interval), '[]'::text) AS readings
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



CREATE TABLE outbox_private.dependency (
    parent_id bigint NOT NULL,
    seen_as text NOT NULL COLLATE pg_catalog."C",
    child_id bigint NOT NULL
);



CREATE TABLE outbox_private.editor (
    action_id bigint NOT NULL,
    actor text NOT NULL,
    revision integer NOT NULL,
    at timestamp with time zone NOT NULL
);



ALTER TABLE outbox_private.event ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE VIEW outbox_private.guard AS
 SELECT "*VALUES*".column1 AS setting,
    "*VALUES*".column2 AS phases,
    "*VALUES*".column3 AS flags
   FROM (VALUES ('agents'::text,'{}'::jsonb,'{}'::text[]), ('review_hours'::text,'{"warn": "review_hours_warning"}'::jsonb,'{}'::text[]), ('reviewers'::text,'{}'::jsonb,'{}'::text[]), ('window_starts'::text,'{"warn": "notice_warning"}'::jsonb,'{}'::text[]), ('approvals'::text,'{"judge": "approvals_flags"}'::jsonb,'{approvals}'::text[]), ('key_template'::text,'{}'::jsonb,'{}'::text[]), ('fields'::text,'{}'::jsonb,'{fields}'::text[]), ('recipients'::text,'{"judge": "recipient_flags", "validate": "refuse_denied"}'::jsonb,'{recipient,denied_recipient}'::text[]), ('amount'::text,'{"count": "count_spending", "judge": "money_flags", "validate": "check_money"}'::jsonb,'{no_amount,unlisted_currency,other_amounts}'::text[]), ('approve_above'::text,'{"judge": "threshold_flags"}'::jsonb,'{approve_above}'::text[]), ('weak_keys'::text,'{"warn": "weak_key_warning", "validate": "refuse_weak_key"}'::jsonb,'{}'::text[]), ('lookalike'::text,'{"arm": "possible_twins", "judge": "lookalike_flags"}'::jsonb,'{lookalike}'::text[]), ('pause_agent_above'::text,'{"arm": "count_enqueues"}'::jsonb,'{}'::text[]), ('suppressed'::text,'{"gate": "suppressed_gate", "judge": "suppressed_flags"}'::jsonb,'{suppressed}'::text[]), ('rate'::text,'{"gate": "rate_gate", "warn": "rate_warning", "count": "count_pass"}'::jsonb,'{}'::text[]), ('per_recipient'::text,'{"gate": "recipient_gate", "count": "count_recipients"}'::jsonb,'{}'::text[]), ('daily_cap'::text,'{"gate": "cap_gate"}'::jsonb,'{}'::text[])) "*VALUES*";



CREATE VIEW outbox_private.likeness AS
 SELECT revision.fingerprint AS print,
    revision.has_twin,
    revision.compared_at,
    revision.approved_copy,
    revision.action_id,
    revision.revision
   FROM outbox_private.revision
UNION ALL
 SELECT revision.subject_fingerprint AS print,
    revision.has_twin,
    revision.compared_at,
    revision.approved_copy,
    revision.action_id,
    revision.revision
   FROM outbox_private.revision;



CREATE TABLE outbox_private.memo (
    key text NOT NULL COLLATE pg_catalog."C",
    value jsonb NOT NULL,
    agent text NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);



CREATE TABLE outbox_private.new_notice (
    action_id bigint NOT NULL
);

ALTER TABLE ONLY outbox_private.new_notice REPLICA IDENTITY FULL;



CREATE TABLE outbox_private.new_report (
    action_id bigint NOT NULL,
    attempt integer NOT NULL
);

ALTER TABLE ONLY outbox_private.new_report REPLICA IDENTITY FULL;



CREATE TABLE outbox_private.pending_alert (
    number bigint NOT NULL,
    action_id bigint,
    trouble text,
    CONSTRAINT news_check CHECK (((action_id IS NULL) <> (trouble IS NULL)))
);



ALTER TABLE outbox_private.pending_alert ALTER COLUMN number ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME outbox_private.news_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.origin (
    outbox_id uuid NOT NULL
);



CREATE TABLE outbox_private.pending_erasure (
    action_id bigint NOT NULL,
    may_have_ended boolean DEFAULT true NOT NULL
);



CREATE TABLE outbox_private.queue_depth (
    state text NOT NULL,
    depths jsonb DEFAULT '{}'::jsonb NOT NULL,
    partial jsonb DEFAULT '{}'::jsonb NOT NULL,
    counted_to bigint DEFAULT 0 NOT NULL,
    began_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    began_with jsonb
);



CREATE TABLE outbox_private.recent_enqueue (
    destination text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    action_id bigint NOT NULL
);



CREATE TABLE outbox_private.recipient_pass (
    destination text NOT NULL COLLATE pg_catalog."C",
    recipient uuid NOT NULL,
    action_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    mails integer DEFAULT 1 NOT NULL
);



CREATE TABLE outbox_private.recount (
    destination text NOT NULL,
    currency text NOT NULL,
    action_id bigint NOT NULL
);

ALTER TABLE ONLY outbox_private.recount REPLICA IDENTITY FULL;



CREATE TABLE outbox_private.reply (
    action_id bigint NOT NULL,
    result jsonb NOT NULL
);



CREATE TABLE outbox_private.resumed (
    agent text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.retention_deferred (
    action_id bigint NOT NULL,
    until timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.session (
    hash bytea NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    opened_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);



CREATE TABLE outbox_private.settings (
    only_row boolean DEFAULT true NOT NULL,
    published jsonb DEFAULT '{}'::jsonb NOT NULL,
    salt uuid DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT settings_only_row_check CHECK (only_row)
);



CREATE TABLE outbox_private.spent (
    destination text NOT NULL,
    currency text NOT NULL,
    total numeric NOT NULL,
    swept_to timestamp with time zone NOT NULL
);



CREATE TABLE outbox_private.suppression (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    mailbox text NOT NULL COLLATE pg_catalog."C",
    address text NOT NULL,
    reason text NOT NULL,
    status text,
    actor text NOT NULL,
    note text,
    destination text,
    action_id bigint,
    is_new boolean DEFAULT true NOT NULL,
    CONSTRAINT suppression_reason_check CHECK ((reason = ANY (ARRAY['bounced'::text, 'complained'::text, 'added'::text])))
);



ALTER TABLE outbox_private.suppression ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.suppression_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.tap (
    chat text NOT NULL,
    id text NOT NULL,
    at timestamp with time zone NOT NULL,
    user_id text NOT NULL,
    message text NOT NULL,
    etag text NOT NULL,
    prompt text
);



CREATE TABLE outbox_private.token (
    hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT token_role_check CHECK ((role = ANY (ARRAY['agent'::text, 'reviewer'::text])))
);



CREATE TABLE outbox_private.tool (
    destination text NOT NULL,
    name text NOT NULL,
    title text,
    description text,
    input_schema jsonb,
    annotations jsonb,
    place integer NOT NULL,
    definition json NOT NULL
);



CREATE TABLE outbox_private.unannounced (
    action_id bigint NOT NULL,
    since timestamp with time zone NOT NULL,
    longest_gap interval
);



CREATE TABLE outbox_private.unmatched_report (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    next_try timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    report jsonb NOT NULL,
    destinations text[] NOT NULL
);



ALTER TABLE outbox_private.unmatched_report ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_private.unmatched_report_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE outbox_private.unmoved (
    action_id bigint NOT NULL,
    step_id bigint NOT NULL
);



CREATE TABLE outbox_private.wakeup (
    parent_id bigint NOT NULL
);

ALTER TABLE ONLY outbox_private.wakeup REPLICA IDENTITY FULL;



CREATE TABLE outbox_private.watched_card (
    chat text NOT NULL,
    message text NOT NULL
);

ALTER TABLE ONLY outbox_private.watched_card REPLICA IDENTITY FULL;



CREATE TABLE outbox_private.wrong_lookup (
    destination text NOT NULL COLLATE pg_catalog."C",
    settings_hash text NOT NULL,
    key text NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL
);



ALTER TABLE ONLY outbox.actions ALTER COLUMN outcome SET DEFAULT outbox_private.require_triggers();



INSERT INTO outbox.schema_version VALUES (true, 6, '34e9d7bb58edc2c8caecd3166ad0edc4a31810c87ff84f1dd1d3db2fb7d65e54');



INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 22:20:31.388622+00', 'sent', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-01 22:20:31.412316+00', 'sending', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-01 22:20:31.412646+00', 'paused', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-01 22:20:31.425864+00', 'needs-approval', NULL, NULL, NULL, NULL, NULL, NULL, 1, 1, true, true, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-01 22:20:31.502852+00', 'expired', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-01 22:20:31.515306+00', 'held', NULL, NULL, NULL, '2027-10-28 22:20:31.514981+00', NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-01 22:20:31.405142+00', 'failed', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-01 22:20:31.5269+00', 'blocked', NULL, NULL, NULL, NULL, '{held}', NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-01 22:20:31.542308+00', 'template', NULL, NULL, NULL, NULL, NULL, '{"link": {"key": "held", "pointer": "/url"}}', 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (16, '2027-01-01 22:20:31.573989+00', 'cancelled', NULL, NULL, NULL, '2027-01-02 22:20:31.573684+00', NULL, NULL, 1, 1, false, false, NULL, NULL, '{"by": "developer", "flags": [], "state": "held"}');
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-01 22:20:31.40998+00', 'retrying', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-01 22:20:31.410709+00', 'in-doubt', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-01 22:20:31.563178+00', 'filled', NULL, NULL, NULL, NULL, NULL, '{"link": {"key": "sent", "pointer": "/url"}}', 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-01 22:20:31.411957+00', 'doubted', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-01 22:20:31.404303+00', 'erased', 'run-1', NULL, NULL, NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);
INSERT INTO outbox_private.action OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-01 22:20:31.41141+00', 'resolved', 'run-1', NULL, 'An example', NULL, NULL, NULL, 1, 0, false, false, NULL, NULL, NULL);



INSERT INTO outbox_private.archive VALUES (16, '2027-01-02 22:20:31.573684+00', 1, 1, 0, 1, NULL, false, false, 'cancelled', NULL, 'api', 'developer', 'cancelled', NULL, '[]', NULL, NULL, NULL, NULL, NULL, '2027-01-01 22:20:31.57871+00', NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.archive VALUES (1, '2027-01-01 22:20:31.423183+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'sent', 'run-1', 'api', 'developer', 'sent', NULL, '[]', NULL, NULL, NULL, NULL, NULL, '2027-01-01 22:20:31.582024+00', 'reply', '{"url": "https://example.com/17"}', NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.archive VALUES (15, '2027-01-01 22:20:31.587494+00', 2, 1, 1, 1, '2027-01-01 22:20:31.587493+00', false, true, 'filled', NULL, 'api', 'developer', 'sent', NULL, '[]', NULL, NULL, NULL, NULL, NULL, '2027-01-01 22:20:31.639291+00', 'reply', '{"url": "https://example.com/17"}', NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.archive VALUES (11, '2027-01-01 22:20:31.548801+00', 1, 1, 0, 1, '2027-01-01 22:20:31.5488+00', false, false, 'expired', NULL, 'paused', 'developer', 'expired', NULL, '[]', NULL, '2027-01-01 22:20:33.502437+00', NULL, NULL, NULL, '2027-01-01 22:20:33.65307+00', NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.archive VALUES (2, '2027-01-01 22:20:31.423184+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'erased', 'run-1', 'api', 'developer', 'sent', NULL, '[]', NULL, NULL, NULL, NULL, NULL, '2027-01-01 22:20:31.582024+00', 'reply', NULL, '2027-01-01 22:20:33.683286+00', '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.archive VALUES (6, '2027-01-01 22:20:31.423188+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'resolved', 'run-1', 'crashes', 'developer', 'sent', NULL, '[]', NULL, NULL, NULL, NULL, NULL, '2027-01-01 22:20:33.696798+00', 'person', NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');



INSERT INTO outbox_private.attempt VALUES (3, 1, 1, 1, '29ae169fd1ba7480', '7c8231a9-2e57-40fb-8f60-14adf474d3f9', NULL, '38cf37701bc3d980c77e7d44a01e24afdf2872ab8f5f472a95318801fce5aa10', '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.511847+00', 'rejected', false, NULL, 'the program ended with status 65: Refused', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (8, 1, 1, 1, 'b1a890263828bb86', '0ab93579-627e-44e1-8921-6a5d004ecb6e', NULL, 'a479dfa54ca479d524784e3af930928365c09fa21a22097edaa106e0106232f0', '2027-01-01 22:20:31.522129+00', 306000, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (1, 1, 1, 1, 'c0d6ec5151f6a4d9', '1f2b9c8d-7aa2-4f16-83cc-f6e684f20031', NULL, '94c8386cb39c10ac1a46dcddda038895f941262a1510f2cec5713d64a230cae7', '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.582024+00', 'delivered', false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (7, 1, 1, 1, 'e1e070b0a7c47dfa', '929da804-3963-403e-8194-d22c6a4073cd', NULL, 'fde61f1def65d13fb876541817e3c04cce8ea857c919ead21ad0cfeda7dfd515', '2027-01-01 22:20:31.466325+00', 96000, NULL, '2027-01-01 22:20:31.584223+00', 'unknown', false, NULL, 'the program ended with status 1', false, '414c598e40e2559d8bfa6f6924e20b34a7f2babc9b91e5c2b423a1315d3138e4', 'a8a424310d5ac476e8a71fd50e0fff90c53ae423cf150bb353325fcbe81f4897');
INSERT INTO outbox_private.attempt VALUES (4, 1, 1, 1, '407deb475ec48ee7', '01e339be-4073-4a25-8a4e-c6cbeaffe69e', NULL, '5bf4d86d22ae5ac8976d56a2b8d6b54df7439997433f99fda20dfa28cd9cc928', '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.584797+00', 'try_later', false, NULL, 'the program ended with status 75', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (5, 1, 1, 1, '94b1bb7746c19681', '0c329d06-a11b-4a3f-8fa5-0c0add9fdb1c', NULL, 'b0890fabb4329d17b88536f5a0518b081fedf8808524cc2577149030f0fcbf0a', '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.585155+00', 'unknown', false, NULL, 'the program ended with status 1', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (6, 1, 1, 1, 'e916eebb8949479e', '607128a3-2e56-486a-88c4-9d4c8f725ec6', NULL, 'b921dd4c65e2d51d3fcaae1bc512da121218fbe77fb7c85a7d0a6e78003ce870', '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.585572+00', 'unknown', false, NULL, 'the program ended with status 1', false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (15, 1, 2, 1, 'dabc3c5c31ec1035', 'b71a3b98-77e2-48f9-8295-16f98a9ee062', NULL, '5bd030c7e2ac28f5ef025bf27be1b96c1ab0dc10ee9ea7b996a7c060e69a6217', '2027-01-01 22:20:31.616324+00', 36000, NULL, '2027-01-01 22:20:31.639291+00', 'delivered', false, NULL, NULL, false, NULL, NULL);
INSERT INTO outbox_private.attempt VALUES (2, 1, 1, 1, 'dcbc64e9fbedfe32', 'c09d969b-829d-48e4-8801-c96fe7d99cfb', NULL, NULL, '2027-01-01 22:20:31.466325+00', 36000, NULL, '2027-01-01 22:20:31.582024+00', 'delivered', false, NULL, NULL, false, NULL, NULL);



INSERT INTO outbox_private.binding VALUES (12, 14);












INSERT INTO outbox_private.chain_link VALUES (1, '\xd3e6427da441f784acb5fda78bb7e228f701f55f78647c5790e2fd9dedde93e1', '{[-9223372036854775808,11)}', '\x00000000000000010143bfe298e12aa9d2380e7509c65a28d7307b869d7dc6a35bbab517a89d445ad10000000000000002015525c7cebaa87b27761a526d6fbd33278fe57502a926e47ccb6fa1e69a66669e000000000000000301689842690b070f15d79d7f1d54e238f233722fd877542826a7b1c303855bed0e000000000000000401372513d0de03013c781992c707f346263e265f09fb18e4da7995f57b4bf1bd5f0000000000000005012f1c5415f9d9a9f972598dfbb728781ca3423c3bef435dd0505e058433d3ef57000000000000000601fcc1693aac273be9cd3f7a802188c639955969812ba302100296256e29d34e6b0000000000000007016609ae5225c03865626055d2ba0c0e64ec16087668f2a47afe67ba75bd92d09400000000000000080115c774b8b050ca621b988682e45b088f454db0afbc013de3c3b82068b9e5fbc10000000000000009014ea91afc3ec429ed74696cbb4e521813ed2926cc3651f24dcfb34ccd04d22a99000000000000000a01fb7be68b013289749df54b21811010422f03e20c757567e33732ba2d7db47ab6');
INSERT INTO outbox_private.chain_link VALUES (2, '\xd51d0f6891a88e08eeb7abefbfbcddf6d15e083f0dc96ea6e7fc8e94d01d382e', '{[11,47)}', '\x000000000000000b01af63f8ae2a10c05aa9abb0ddade30ee253fa2fe7bb89920d1d3921838b7be8ac000000000000000c015fbfb9a3e229060de5ad313fcca440ee99066501f8956f8a56ee7efbfd85f3ef000000000000000d013c39ce51a24bd37308cc29dac2bf724bdf317aa9e0f28f2f909003cc0f3c58f2000000000000000e016db04982130dea7c1e3409ee8f28d59a80ad26497fdfd7680d4de34d081346e3000000000000000f01c9fdc2ff50c536f8b58ec895fd3896b768e5a15b9603b193dcde2a48b5b3b586000000000000001001c71692c8a9b11b303fd2bd36e00a49c562543200277b8f82c6ed65fa1840bdfe000000000000001101a7ea4f4389a329e10e052ecb69edf0708fc0b2797bafce206ae0ba107428ae9a00000000000000120172bd741d1eadf8626918bb38d82c985da0d9adb728a07c68873d235bc159da00000000000000001301b908c336bf9d30f81277f36c49bdf14b84f65de13042901bb34ef33b50a1c14300000000000000140169a75b7d273d979940f31f8a2e588fd10328afea2e5c91e9f0008dfc3fee13030000000000000015010e8c489dfb66a188c2634927576a6db47a3f76f8d483e1b7bfb641e79b8e9792000000000000001601b6ab084a133ec830a449c1ce2e357b0cb8b1c9544ece380821f61ae0d8b4eaa400000000000000170197e5f9a246718207bb99e773d9e2b03e5b98d803ef316586313cab9d7976a8e60000000000000018018e776dedc46b4d5de32af88cb8e93f6036819691e6eee6e23fbf7c2afbbb997f0000000000000019011a2d1dec0222eaed75398a6e45402fcd0d207ec6b97ecb8093eab852274c5aa3000000000000001a016257d48ae3eeb053f0ed1b6f8241676cb65041aca92282fb3e5a862af458b474000000000000001b01b129b6fe2bb9e7e0e685349c0d7be2f2b8e12967ba4a16c3b6f4d0b6d5bc0e71000000000000001c01a28f113b2a666fc56adbb1ca12394e186a2a411e69932928a84af77429443801000000000000001d0199b91ebb05d34f5a3e9fd5e36d9e7741c0eda72b6f4d7141f3792b83a82f06ce000000000000001e01a27f80214e2b738fdb6ff31bebbce924b74f188d924e571ce23f17c65acbd795000000000000001f01eaad3ad667e01eb3386455cea876034e65d730da05ebc040080d401a818dec0d000000000000002002dc26ec3e97c45ebf299ef179ba3b906e8fa8006bd3898e47ce5ae783c1764be46665fdfaf48d7d389aa987f1b985ce6f8c682589d6ced9900a7a920de00ebaa80000000000000021013a6a2cb9531420857a1db1efe1e8690a109affe8b4badeeebb7d1bdd6ce233c80000000000000022010732a8e325a6907de68bb6d4c9764e11dcf3186b589627f3fe25c4a20b50ecd300000000000000230114c29f53c2bb28bd0d114f9983fa705852cf3821aa557a94a842f09e4df24cb80000000000000024015d179ac1ceadb9f618578dc30eaeeb32a4e6fbc2a1d13a4187b988cc079f4e7f000000000000002501d96c057716d6999be13356edb9018465179b48dfce96d21398d185becf54c0e9000000000000002601cc07461e1544b8d7d00d41de5c4d11bc84a3d1e5dea10fcd83f271dffd6844c2000000000000002701a3477278b136393fa5434479c08d3cf879beb4e21230f72a0bc8d793801f8fc60000000000000028011492551235e45b06eb2e1e38727dfe1760a5271d43ca38a5d8bd33e6ba6ff8080000000000000029012159bba39a97046d41f81cc85a86cfb72be80a70929509a1d369f730b334a52a000000000000002a01ecf8ef67b78f35cc0129ec444986e6f1e63fff8735f07decbfa639cc96a2eb07000000000000002b019a8835849418174ac6b535306fafa2fea73b8dd73d1f09618b8e4223ff521a82000000000000002c01137a3ea8fecc167700ed1684ed14bb6fea0a1ad8bde591cb03d8c78baf8dd6c6000000000000002d01b35530d7f6fdde440dad4347cb956fb4288bbb8eaf543463dbe6d685e108d66e000000000000002e014cb3bb17cec04840235cf7404e5a642524c1cd63736f911fe8b6171f46d9d17b');












INSERT INTO outbox_private.control VALUES (true, '3a2a3af4-65a5-42eb-88de-5093a07ce4d5', 1, 'host:1/000000', 6825, 998984562, '2027-01-01 22:20:31.068496+00', '2027-01-01 22:20:33.143069+00', 2, '{"tables": "16402", "cluster": "7725967674448292362", "database": "16385", "timeline": "00000001"}', NULL, NULL, '{"at": 56134947321, "low": 1798785896107275, "boot": "6dd01f24-f57b-4206-9015-5c5367d75572 monotonic 0 0 boottime 0 0", "high": 1798785896112336}', 1, '2027-01-01 22:20:31.096363+00', '1c111aab-ca3b-4c76-8973-8c99dca6108d');






INSERT INTO outbox_private.dependency VALUES (12, 'open', 13);
INSERT INTO outbox_private.dependency VALUES (12, 'open', 14);



INSERT INTO outbox_private.destination VALUES ('api', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('paused', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('refuses', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('busy', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('crashes', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('asked', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');
INSERT INTO outbox_private.destination VALUES ('slow', 'command', '00:00:00', false, '{"fields": [], "object": false}', '{"lookalike": {"window_ms": 72000000}, "weak_keys": "warn"}', false, NULL, NULL, 1, NULL, NULL, NULL, '00:00:00');






INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 22:20:30.874228+00', NULL, NULL, 'token_created', 'developer', NULL, '{"name": "developer", "role": "reviewer"}', '736', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-01 22:20:30.879237+00', NULL, NULL, 'token_created', 'developer', NULL, '{"name": "agent", "role": "agent"}', '737', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-01 22:20:30.91482+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "api", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-01 22:20:30.915026+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "paused", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-01 22:20:30.915039+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "refuses", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-01 22:20:30.915049+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "busy", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-01 22:20:30.915062+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "crashes", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-01 22:20:30.91507+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "asked", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-01 22:20:30.915079+00', NULL, NULL, 'published', 'developer', NULL, '{"hold": "00:00:00", "destination": "slow", "approval_required": false}', '738', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-01 22:20:31.076267+00', NULL, NULL, 'took_over', 'dispatcher', NULL, '{"epoch": 1, "dispatcher": "host:1/000000"}', '739', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-01 22:20:31.371015+00', NULL, NULL, 'paused', 'developer', NULL, '{"destination": "paused"}', '744', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-01 22:20:31.381612+00', NULL, NULL, 'paused', 'developer', NULL, '{"agent": "runaway"}', '744', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-01 22:20:31.402095+00', 1, 'sent', 'queued', 'developer', 'run-1', '{"destination": "api"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-01 22:20:31.404774+00', 2, 'erased', 'queued', 'developer', 'run-1', '{"destination": "api"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-01 22:20:31.409608+00', 3, 'failed', 'queued', 'developer', 'run-1', '{"destination": "refuses"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (16, '2027-01-01 22:20:31.410373+00', 4, 'retrying', 'queued', 'developer', 'run-1', '{"destination": "busy"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (17, '2027-01-01 22:20:31.411062+00', 5, 'in-doubt', 'queued', 'developer', 'run-1', '{"destination": "crashes"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (18, '2027-01-01 22:20:31.411779+00', 6, 'resolved', 'queued', 'developer', 'run-1', '{"destination": "crashes"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (19, '2027-01-01 22:20:31.412139+00', 7, 'doubted', 'queued', 'developer', 'run-1', '{"destination": "asked"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (20, '2027-01-01 22:20:31.412499+00', 8, 'sending', 'queued', 'developer', 'run-1', '{"destination": "slow"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (21, '2027-01-01 22:20:31.412816+00', 9, 'paused', 'queued', 'developer', 'run-1', '{"destination": "paused"}', '745', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (22, '2027-01-01 22:20:31.426135+00', 10, 'needs-approval', 'queued', 'developer', NULL, '{"destination": "api"}', '747', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (23, '2027-01-01 22:20:31.450676+00', 10, 'needs-approval', 'held', 'developer', NULL, '{}', '747', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (24, '2027-01-01 22:20:31.48446+00', 10, 'needs-approval', 'edited', 'developer', NULL, '{"revision": 2}', '747', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (25, '2027-01-01 22:20:31.503478+00', 11, 'expired', 'queued', 'developer', NULL, '{"destination": "paused"}', '751', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (26, '2027-01-01 22:20:31.515633+00', 12, 'held', 'queued', 'developer', NULL, '{"destination": "api"}', '753', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (27, '2027-01-01 22:20:31.521162+00', 3, 'failed', 'failed', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "rejected"}', '752', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (28, '2027-01-01 22:20:31.527216+00', 13, 'blocked', 'queued', 'developer', NULL, '{"destination": "api"}', '754', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (29, '2027-01-01 22:20:31.542737+00', 14, 'template', 'queued', 'developer', NULL, '{"destination": "api"}', '755', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (30, '2027-01-01 22:20:31.563574+00', 15, 'filled', 'queued', 'developer', NULL, '{"destination": "api"}', '757', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (31, '2027-01-01 22:20:31.574352+00', 16, 'cancelled', 'queued', 'developer', NULL, '{"destination": "api"}', '758', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (32, '2027-01-01 22:20:31.580274+00', 16, 'cancelled', 'cancelled', 'developer', NULL, '{"note": "A note"}', '759', '9273573e-17e7-465f-a5b9-485b971b1278');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (33, '2027-01-01 22:20:31.584022+00', 1, 'sent', 'sent', 'dispatcher', 'run-1', '{"attempt": 1}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (34, '2027-01-01 22:20:31.584057+00', 2, 'erased', 'sent', 'dispatcher', 'run-1', '{"attempt": 1}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (35, '2027-01-01 22:20:31.581616+00', 7, 'doubted', 'retrying', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (36, '2027-01-01 22:20:31.581616+00', 4, 'retrying', 'retrying', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "try_later"}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (37, '2027-01-01 22:20:31.585419+00', 5, 'in-doubt', 'in_doubt', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (38, '2027-01-01 22:20:31.58581+00', 6, 'resolved', 'in_doubt', 'dispatcher', 'run-1', '{"attempt": 1, "outcome": "unknown"}', '761', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (39, '2027-01-01 22:20:31.595737+00', NULL, 'step-done', 'step_begun', 'developer', 'run-1', '{"attempt": 1}', '763', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (40, '2027-01-01 22:20:31.596809+00', NULL, 'step-done', 'step_done', 'developer', 'run-1', '{"begun": 39, "attempt": 1}', '763', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (41, '2027-01-01 22:20:31.602704+00', 15, 'filled', 'filled', 'dispatcher', NULL, '{"revision": 2}', '762', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (42, '2027-01-01 22:20:31.614218+00', NULL, 'step-failed', 'step_begun', 'developer', NULL, '{"attempt": 1}', '766', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (43, '2027-01-01 22:20:31.614781+00', NULL, 'step-failed', 'step_failed', 'developer', NULL, '{"begun": 42, "error": "An error", "attempt": 1}', '766', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (44, '2027-01-01 22:20:31.617712+00', NULL, 'step-running', 'step_begun', 'developer', NULL, '{"attempt": 1}', '770', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (45, '2027-01-01 22:20:31.627335+00', 7, 'doubted', 'retrying', 'dispatcher', 'run-1', '{"doubt": true}', '774', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (46, '2027-01-01 22:20:31.63962+00', 15, 'filled', 'sent', 'dispatcher', NULL, '{"attempt": 1}', '777', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (47, '2027-01-01 22:20:33.65431+00', 11, 'expired', 'expired', 'dispatcher', NULL, '{}', '781', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (48, '2027-01-01 22:20:33.685128+00', 2, 'erased', 'erased', 'developer', 'run-1', '{}', '782', NULL);
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (49, '2027-01-01 22:20:33.702687+00', 6, 'resolved', 'resolved', 'developer', 'run-1', '{"note": "It is there", "verdict": "sent"}', '782', '08cf6d94-5d0f-4799-82fa-239c2370d0ff');
INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE VALUES (50, '2027-01-01 22:20:33.71422+00', 1, 'sent', 'skipped', 'developer', NULL, '{"state": "sent", "differs": true}', '786', NULL);



INSERT INTO outbox_private.event_count VALUES ('2027-01-01 22:20:00+00', 1, 46, 3, 0, 1, 1);



INSERT INTO outbox_private.known_agent VALUES ('developer', 'api');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'asked');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'busy');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'crashes');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'paused');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'refuses');
INSERT INTO outbox_private.known_agent VALUES ('developer', 'slow');









INSERT INTO outbox_private.memo VALUES ('value', '{"n": 9223372036854775809}', 'developer', '2027-01-01 22:20:31.62587+00', NULL);












INSERT INTO outbox_private.origin VALUES ('3a2a3af4-65a5-42eb-88de-5093a07ce4d5');



INSERT INTO outbox_private.pause VALUES ('paused', NULL, 'developer', NULL, '2027-01-01 22:20:31.369982+00', false, '2649d54e-c969-4df1-a42e-7e28c016fd34');
INSERT INTO outbox_private.pause VALUES (NULL, 'runaway', 'developer', NULL, '2027-01-01 22:20:31.373323+00', false, '71a5fb19-7769-47be-880c-6487468db70e');



INSERT INTO outbox_private.pending_alert VALUES (1, 10, NULL);
INSERT INTO outbox_private.pending_alert VALUES (2, 6, NULL);
INSERT INTO outbox_private.pending_alert VALUES (3, 3, NULL);
INSERT INTO outbox_private.pending_alert VALUES (4, 5, NULL);






INSERT INTO outbox_private.progress VALUES (true, '{[47,)}', NULL, NULL, '{"held": 1, "runs": 1, "sent": 3, "edited": 1, "failed": 1, "filled": 1, "paused": 2, "queued": 16, "in_doubt": 2, "retrying": 3, "cancelled": 1, "published": 7, "step_done": 1, "took_over": 1, "step_begun": 3, "step_failed": 1, "token_created": 2}', NULL, 0, 0, true, NULL, '{[47,)}', 2);



INSERT INTO outbox_private.queue VALUES (9, '2027-01-01 22:20:31.423191+00', 1, 1, 0, 1, '2027-01-01 22:20:31.423183+00', false, false, 'paused', 'run-1', 'paused', 'developer', 'held', 'sender', '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (3, '2027-01-01 22:20:31.423185+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'failed', 'run-1', 'refuses', 'developer', 'failed', NULL, '[]', NULL, NULL, NULL, NULL, 'the program ended with status 65: Refused', '2027-01-01 22:20:31.510754+00', NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (8, '2027-01-01 22:20:31.42319+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'sending', 'run-1', 'slow', 'developer', 'sending', NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (10, '2027-01-01 22:20:31.5488+00', 2, 1, 0, 1, '2027-01-01 22:20:31.5488+00', false, false, 'needs-approval', NULL, 'api', 'developer', 'needs_approval', NULL, '[{"code": "held_by_reviewer", "message": "developer held it until a person approves it."}]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (12, '2027-10-28 22:20:31.514981+00', 1, 1, 0, 1, '2027-01-01 22:20:31.5488+00', false, false, 'held', NULL, 'api', 'developer', 'held', 'release', '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (13, '2027-01-01 22:20:31.548803+00', 1, 1, 0, 1, '2027-01-01 22:20:31.5488+00', false, true, 'blocked', NULL, 'api', 'developer', 'held', 'parent', '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (4, '2027-01-01 23:20:31.581616+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'retrying', 'run-1', 'busy', 'developer', 'retrying', 'release', '[]', NULL, NULL, NULL, NULL, 'the program ended with status 75', NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (5, '2027-01-01 22:20:31.423187+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'in-doubt', 'run-1', 'crashes', 'developer', 'in_doubt', NULL, '[]', NULL, NULL, NULL, '2027-01-01 22:20:31.585114+00', 'the program ended with status 1', NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (14, '2027-01-01 22:20:31.542308+00', 1, 1, 0, 1, NULL, false, true, 'template', NULL, 'api', 'developer', 'held', 'parent', '[]', '{"link": {"key": "held", "pointer": "/url"}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');
INSERT INTO outbox_private.queue VALUES (7, '2027-01-01 22:22:07.490335+00', 1, 1, 1, 1, '2027-01-01 22:20:31.423183+00', false, false, 'doubted', 'run-1', 'asked', 'developer', 'retrying', 'release', '[]', NULL, NULL, NULL, '2027-01-01 22:20:31.584124+00', 'It may have arrived, and the lookup gave no answer. the program ended with status 1', NULL, NULL, NULL, NULL, '1c111aab-ca3b-4c76-8973-8c99dca6108d');



INSERT INTO outbox_private.queue_depth VALUES ('held', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');
INSERT INTO outbox_private.queue_depth VALUES ('needs_approval', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');
INSERT INTO outbox_private.queue_depth VALUES ('sending', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');
INSERT INTO outbox_private.queue_depth VALUES ('retrying', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');
INSERT INTO outbox_private.queue_depth VALUES ('in_doubt', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');
INSERT INTO outbox_private.queue_depth VALUES ('failed', '{}', '{}', 0, '2027-01-01 22:20:31.102853+00', '{"published": 7, "took_over": 1, "token_created": 2}');






























INSERT INTO outbox_private.retry VALUES (3, 0, NULL, NULL, 0, 1, true, 0, NULL, '00:00:00');
INSERT INTO outbox_private.retry VALUES (4, 1, '2027-01-01 22:20:31.584847+00', NULL, 0, 1, true, 0, NULL, '00:00:00');
INSERT INTO outbox_private.retry VALUES (5, 1, '2027-01-01 22:20:31.585217+00', NULL, 0, 1, true, 0, NULL, '00:00:00');
INSERT INTO outbox_private.retry VALUES (7, 1, '2027-01-01 22:20:31.584325+00', NULL, 1, 1, false, 0, NULL, '00:00:00');
INSERT INTO outbox_private.retry VALUES (6, 1, '2027-01-01 22:20:31.585617+00', NULL, 0, 1, true, 0, NULL, '00:00:00');



INSERT INTO outbox_private.revision VALUES (1, 1, '2027-01-01 22:20:31.401851+00', 'developer', '{"key": "sent", "rate": 0.10, "text": "Grüße"}', NULL, 48, '1807112a-edaa-4f17-a98e-71f816df011d', '2027-01-01 22:20:31.388622+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (3, 1, '2027-01-01 22:20:31.409569+00', 'developer', '{"key": "failed", "rate": 0.10, "text": "Grüße"}', NULL, 50, '3f9488c8-77b8-ea10-cba9-5291d656d2e0', '2027-01-01 22:20:31.405142+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (4, 1, '2027-01-01 22:20:31.410343+00', 'developer', '{"key": "retrying", "rate": 0.10, "text": "Grüße"}', NULL, 52, 'a26af9a1-4a52-444c-273c-1629ceb648d7', '2027-01-01 22:20:31.40998+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (5, 1, '2027-01-01 22:20:31.411033+00', 'developer', '{"key": "in-doubt", "rate": 0.10, "text": "Grüße"}', NULL, 52, '310f5ce2-3df4-ca46-dddc-baa05b3aef50', '2027-01-01 22:20:31.410709+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (6, 1, '2027-01-01 22:20:31.41175+00', 'developer', '{"key": "resolved", "rate": 0.10, "text": "Grüße"}', NULL, 52, '9bfd030c-15f4-e2ff-85c7-fa08f8f226fc', '2027-01-01 22:20:31.41141+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (7, 1, '2027-01-01 22:20:31.412122+00', 'developer', '{"key": "doubted", "rate": 0.10, "text": "Grüße"}', NULL, 51, 'f65cbb25-41a5-9340-9c1e-d972b5e764bb', '2027-01-01 22:20:31.411957+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (8, 1, '2027-01-01 22:20:31.412482+00', 'developer', '{"key": "sending", "rate": 0.10, "text": "Grüße"}', NULL, 51, '025b6b33-de8b-d8f4-6117-e5c10b2cdba8', '2027-01-01 22:20:31.412316+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (9, 1, '2027-01-01 22:20:31.412799+00', 'developer', '{"key": "paused", "rate": 0.10, "text": "Grüße"}', NULL, 50, 'b19de5f6-2249-a987-98ee-a4c740da0561', '2027-01-01 22:20:31.412646+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (10, 1, '2027-01-01 22:20:31.426112+00', 'developer', '{"key": "draft"}', NULL, 16, 'aa3deb3f-23df-f1b7-4efa-c5ed5e5d559f', '2027-01-01 22:20:31.425864+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (10, 2, '2027-01-01 22:20:31.481967+00', 'developer', '{"key": "needs-approval"}', NULL, 25, '999c5097-3b7c-1dce-bdae-e190c35345ee', '2027-01-01 22:20:31.477348+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (11, 1, '2027-01-01 22:20:31.503446+00', 'developer', '{"key": "expired"}', NULL, 18, '95d2ce99-bfe9-b4ab-bb8b-3ca308200cb9', '2027-01-01 22:20:31.502852+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (12, 1, '2027-01-01 22:20:31.515607+00', 'developer', '{"key": "held"}', NULL, 15, '33fa643f-27d6-5597-2947-a99119895416', '2027-01-01 22:20:31.515306+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (13, 1, '2027-01-01 22:20:31.527173+00', 'developer', '{"key": "blocked"}', NULL, 18, 'cf6719ee-4cac-5bef-3e2a-ff724cc39d7f', '2027-01-01 22:20:31.5269+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (14, 1, '2027-01-01 22:20:31.542709+00', 'developer', '{"link": "{{link}}"}', NULL, 20, 'e5d3b9aa-7f64-c042-5bff-9fba163699c4', '2027-01-01 22:20:31.542308+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (15, 1, '2027-01-01 22:20:31.563544+00', 'developer', '{"link": "{{link}}"}', NULL, 20, 'e41d3286-a47a-7810-f30f-1819fbd9d8b1', '2027-01-01 22:20:31.563178+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (16, 1, '2027-01-01 22:20:31.574324+00', 'developer', '{"key": "cancelled"}', NULL, 20, '9fa3c7d9-7cef-b166-8c07-f2540fd0bc53', '2027-01-01 22:20:31.573989+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (15, 2, '2027-01-01 22:20:31.60152+00', 'dispatcher', '{"link": "https://example.com/17"}', NULL, 34, '3bf94fa2-2c32-4539-ca49-ffe16cf53e12', '2027-01-01 22:20:31.600255+00', false, false, NULL, NULL, NULL, NULL);
INSERT INTO outbox_private.revision VALUES (2, 1, '2027-01-01 22:20:31.404742+00', 'developer', NULL, NULL, 0, NULL, '2027-01-01 22:20:31.404303+00', false, false, NULL, NULL, NULL, NULL);



INSERT INTO outbox_private.run VALUES ('run-1', 40, '2027-01-01 22:20:31.402095+00', '2027-01-01 22:20:31.596809+00', '{"queued": 9, "step_done": 1, "step_begun": 1}');






INSERT INTO outbox_private.settings VALUES (true, '{"hooks": []}', 'd34c5410-f9af-4b0e-bc26-62aec878318f');









INSERT INTO outbox_private.step VALUES ('step-done', 'done', 1798842031595238, 1, 'developer', 'run-1', 39, '2027-01-01 22:20:31.595238+00', '00:15:00', '2027-01-01 22:35:31.595238+00', NULL, '2027-01-01 22:20:31.596492+00', NULL, '{"pages": 3}', NULL, NULL);
INSERT INTO outbox_private.step VALUES ('step-failed', 'failed', 1798842031614017, 1, 'developer', NULL, 42, '2027-01-01 22:20:31.614017+00', '00:15:00', '2027-01-01 22:35:31.614017+00', NULL, '2027-01-01 22:20:31.614599+00', NULL, NULL, 'An error', NULL);
INSERT INTO outbox_private.step VALUES ('step-running', 'running', 1798842031617552, 1, 'developer', NULL, 44, '2027-01-01 22:20:31.617552+00', '00:15:00', '2027-01-01 22:35:31.617552+00', NULL, NULL, NULL, NULL, NULL, NULL);









INSERT INTO outbox_private.token VALUES ('\xd4dcc9d24c52fe3f21b2caab68bb3e17e63bb765b7bab2d1351cb9629c5701bf', 'agent', 'agent', '2027-01-01 22:20:30.879032+00');
























SELECT pg_catalog.setval('outbox_private.action_id_seq', 16, true);



SELECT pg_catalog.setval('outbox_private.bounce_id_seq', 1, false);



SELECT pg_catalog.setval('outbox_private.correction_number_seq', 1, false);



SELECT pg_catalog.setval('outbox_private.event_id_seq', 50, true);



SELECT pg_catalog.setval('outbox_private.news_number_seq', 4, true);



SELECT pg_catalog.setval('outbox_private.suppression_id_seq', 1, false);



SELECT pg_catalog.setval('outbox_private.unmatched_report_id_seq', 1, false);



ALTER TABLE ONLY outbox.schema_version
    ADD CONSTRAINT schema_version_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.action
    ADD CONSTRAINT action_key_key UNIQUE (key);



ALTER TABLE ONLY outbox_private.action
    ADD CONSTRAINT action_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.attempt
    ADD CONSTRAINT attempt_pkey PRIMARY KEY (action_id, number);



ALTER TABLE ONLY outbox_private.bounce
    ADD CONSTRAINT bounce_action_id_attempt_address_kind_key UNIQUE NULLS NOT DISTINCT (action_id, attempt, address, kind);



ALTER TABLE ONLY outbox_private.bounce_mailbox
    ADD CONSTRAINT bounce_mailbox_pkey PRIMARY KEY (destination);



ALTER TABLE ONLY outbox_private.bounce
    ADD CONSTRAINT bounce_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.binding
    ADD CONSTRAINT bound_pkey PRIMARY KEY (parent_id, child_id);



ALTER TABLE ONLY outbox_private.card
    ADD CONSTRAINT card_pkey PRIMARY KEY (chat, message);



ALTER TABLE ONLY outbox_private.queue_depth
    ADD CONSTRAINT census_pkey PRIMARY KEY (state);



ALTER TABLE ONLY outbox_private.chain_link
    ADD CONSTRAINT chain_link_pkey PRIMARY KEY (number);



ALTER TABLE ONLY outbox_private.chat_notice
    ADD CONSTRAINT chat_notice_pkey PRIMARY KEY (chat, action_id);



ALTER TABLE ONLY outbox_private.chat
    ADD CONSTRAINT chat_pkey PRIMARY KEY (name);



ALTER TABLE ONLY outbox_private.clock_step
    ADD CONSTRAINT clock_step_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.control
    ADD CONSTRAINT control_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.correction
    ADD CONSTRAINT correction_pkey PRIMARY KEY (action_id, number);



ALTER TABLE ONLY outbox_private.dependency
    ADD CONSTRAINT dependency_pkey PRIMARY KEY (parent_id, seen_as, child_id);



ALTER TABLE ONLY outbox_private.destination
    ADD CONSTRAINT destination_pkey PRIMARY KEY (name);



ALTER TABLE ONLY outbox_private.editor
    ADD CONSTRAINT editor_pkey PRIMARY KEY (action_id, actor);



ALTER TABLE ONLY outbox_private.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.recent_enqueue
    ADD CONSTRAINT intake_pkey PRIMARY KEY (destination, agent, at, action_id);



ALTER TABLE ONLY outbox_private.known_agent
    ADD CONSTRAINT known_agent_pkey PRIMARY KEY (agent, destination);



ALTER TABLE ONLY outbox_private.link
    ADD CONSTRAINT link_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY outbox_private.lost_head
    ADD CONSTRAINT lost_head_pkey PRIMARY KEY (head);



ALTER TABLE ONLY outbox_private.memo
    ADD CONSTRAINT memo_pkey PRIMARY KEY (key);



ALTER TABLE ONLY outbox_private.mention
    ADD CONSTRAINT mention_pkey PRIMARY KEY (notification_id, place);



ALTER TABLE ONLY outbox_private.pending_alert
    ADD CONSTRAINT news_action_id_key UNIQUE (action_id);



ALTER TABLE ONLY outbox_private.pending_alert
    ADD CONSTRAINT news_pkey PRIMARY KEY (number);



ALTER TABLE ONLY outbox_private.pending_alert
    ADD CONSTRAINT news_trouble_key UNIQUE (trouble);



ALTER TABLE ONLY outbox_private.origin
    ADD CONSTRAINT origin_pkey PRIMARY KEY (outbox_id);



ALTER TABLE ONLY outbox_private.pause
    ADD CONSTRAINT pause_destination_agent_key UNIQUE NULLS NOT DISTINCT (destination, agent);



ALTER TABLE ONLY outbox_private.pending_erasure
    ADD CONSTRAINT pending_erasure_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.read_request
    ADD CONSTRAINT read_request_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.recent_pass
    ADD CONSTRAINT recent_pass_pkey PRIMARY KEY (destination, number);



ALTER TABLE ONLY outbox_private.recipient_pass
    ADD CONSTRAINT recipient_pass_pkey PRIMARY KEY (destination, recipient, action_id);



ALTER TABLE ONLY outbox_private.reply
    ADD CONSTRAINT reply_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.resumed
    ADD CONSTRAINT resumed_pkey PRIMARY KEY (agent);



ALTER TABLE ONLY outbox_private.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (destination);



ALTER TABLE ONLY outbox_private.retry
    ADD CONSTRAINT retry_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.revision
    ADD CONSTRAINT revision_pkey PRIMARY KEY (action_id, revision);



ALTER TABLE ONLY outbox_private.run
    ADD CONSTRAINT run_last_id_key UNIQUE (last_id);



ALTER TABLE ONLY outbox_private.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (name);



ALTER TABLE ONLY outbox_private.session
    ADD CONSTRAINT session_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY outbox_private.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (only_row);



ALTER TABLE ONLY outbox_private.retention_deferred
    ADD CONSTRAINT spared_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.spent
    ADD CONSTRAINT spent_pkey PRIMARY KEY (destination, currency);



ALTER TABLE ONLY outbox_private.step
    ADD CONSTRAINT step_pkey PRIMARY KEY (key);



ALTER TABLE ONLY outbox_private.suppression
    ADD CONSTRAINT suppression_mailbox_destination_reason_key UNIQUE NULLS NOT DISTINCT (mailbox, destination, reason);



ALTER TABLE ONLY outbox_private.suppression
    ADD CONSTRAINT suppression_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.event_count
    ADD CONSTRAINT tally_pkey PRIMARY KEY (minute);



ALTER TABLE ONLY outbox_private.tap
    ADD CONSTRAINT tap_pkey PRIMARY KEY (chat, id);



ALTER TABLE ONLY outbox_private.token
    ADD CONSTRAINT token_name_key UNIQUE (name);



ALTER TABLE ONLY outbox_private.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY outbox_private.tool
    ADD CONSTRAINT tool_pkey PRIMARY KEY (destination, name);



ALTER TABLE ONLY outbox_private.unannounced
    ADD CONSTRAINT unannounced_pkey PRIMARY KEY (action_id);



ALTER TABLE ONLY outbox_private.unmatched_report
    ADD CONSTRAINT unmatched_report_pkey PRIMARY KEY (id);



ALTER TABLE ONLY outbox_private.unmoved
    ADD CONSTRAINT unmoved_pkey PRIMARY KEY (action_id, step_id);



ALTER TABLE ONLY outbox_private.wrong_lookup
    ADD CONSTRAINT wrong_lookup_pkey PRIMARY KEY (destination);



CREATE INDEX action_run ON outbox_private.action USING btree (run, id) WHERE (run IS NOT NULL);



CREATE INDEX archive_finished ON outbox_private.archive USING btree (state, finished_at, id) WHERE (finished_at IS NOT NULL);



CREATE INDEX archive_sent_by ON outbox_private.archive USING btree (agent, id) WHERE (state = 'sent'::text);



CREATE INDEX archive_sent_to ON outbox_private.archive USING btree (destination, id) WHERE (state = 'sent'::text);



CREATE INDEX archive_server_id ON outbox_private.archive USING btree ("left"((result ->> 'server_id'::text), 255) COLLATE "C") WHERE ((result ->> 'server_id'::text) IS NOT NULL);



CREATE INDEX archive_unsent ON outbox_private.archive USING btree (state, id) WHERE (state <> 'sent'::text);



CREATE INDEX attempt_presumed ON outbox_private.attempt USING btree (ticket) WHERE presumed;



CREATE INDEX attempt_reference ON outbox_private.attempt USING btree (reference COLLATE "C") WHERE (reference IS NOT NULL);



CREATE INDEX attempt_server_id ON outbox_private.attempt USING btree ("left"((result ->> 'server_id'::text), 255) COLLATE "C") WHERE ((result ->> 'server_id'::text) IS NOT NULL);



CREATE INDEX card_action ON outbox_private.card USING btree (action_id);



CREATE INDEX event_action ON outbox_private.event USING btree (action_id, id) WHERE (action_id IS NOT NULL);



CREATE INDEX event_review ON outbox_private.event USING btree (action_id, id) WHERE (type = ANY (ARRAY['approved'::text, 'approval_given'::text, 'held'::text, 'edited'::text, 'cancelled'::text, 'requeued'::text, 'resolved'::text, 'sent_back'::text, 'notified'::text]));



CREATE INDEX event_run ON outbox_private.event USING btree (run, type, id) WHERE ((run IS NOT NULL) AND (type = ANY (ARRAY['queued'::text, 'replaced'::text, 'skipped'::text, 'step_begun'::text, 'step_done'::text, 'step_failed'::text, 'step_skipped'::text])));



CREATE INDEX event_xid ON outbox_private.event USING btree (xid);



CREATE INDEX link_expiry ON outbox_private.link USING btree (expires_at);



CREATE INDEX memo_expiry ON outbox_private.memo USING btree (expires_at) WHERE (expires_at IS NOT NULL);



CREATE INDEX mention_action ON outbox_private.mention USING btree (action_id);



CREATE INDEX new_report_action ON outbox_private.new_report USING btree (action_id);



CREATE INDEX pending_erasure_due ON outbox_private.pending_erasure USING btree (action_id) WHERE may_have_ended;



CREATE INDEX queue_attention ON outbox_private.queue USING btree (id) WHERE ((state = ANY (ARRAY['needs_approval'::text, 'in_doubt'::text, 'failed'::text, 'sent'::text])) OR ((state = 'held'::text) AND (flags <> '[]'::jsonb)));



CREATE INDEX queue_expiry ON outbox_private.queue USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (finished_at IS NULL) AND (doubt_since IS NULL));



CREATE INDEX queue_finished ON outbox_private.queue USING btree (state, finished_at, id) WHERE (finished_at IS NOT NULL);



CREATE INDEX queue_ready ON outbox_private.queue USING btree (destination, agent, release_at, id) WHERE (waits_for = 'sender'::text);



CREATE INDEX queue_release ON outbox_private.queue USING btree (release_at, ((- id))) WHERE (state <> 'sent'::text);



CREATE INDEX queue_scheduled ON outbox_private.queue USING btree (destination, release_at) WHERE (waits_for = 'release'::text);



CREATE INDEX queue_state ON outbox_private.queue USING btree (state, id) WHERE (state IS NOT NULL);



CREATE INDEX queue_to_arm ON outbox_private.queue USING btree (agent, id) WHERE (waits_for = 'arming'::text);



CREATE INDEX queue_untold ON outbox_private.queue USING btree (destination, id) WHERE (waits_for = 'notice'::text);



CREATE INDEX recipient_pass_age ON outbox_private.recipient_pass USING btree (destination, at);



CREATE INDEX recount_action ON outbox_private.recount USING btree (action_id);



CREATE INDEX recount_total ON outbox_private.recount USING btree (destination, currency);



CREATE INDEX retry_denied ON outbox_private.retry USING btree (action_id) WHERE (denied_from IS NOT NULL);



CREATE INDEX revision_approved_copy ON outbox_private.revision USING btree (fingerprint, compared_at) WHERE approved_copy;



CREATE INDEX revision_approved_subject ON outbox_private.revision USING btree (subject_fingerprint, compared_at) WHERE approved_copy;



CREATE INDEX revision_batch_fingerprints ON outbox_private.revision USING gin (batch_fingerprints) WHERE (batch_fingerprints IS NOT NULL);



CREATE INDEX revision_likeness ON outbox_private.revision USING btree (fingerprint, has_twin, compared_at) WHERE (fingerprint IS NOT NULL);



CREATE INDEX revision_subject ON outbox_private.revision USING btree (subject_fingerprint, has_twin, compared_at) WHERE (subject_fingerprint IS NOT NULL);



CREATE INDEX spared_until ON outbox_private.retention_deferred USING btree (until);



CREATE INDEX spending_age ON outbox_private.spending USING btree (destination, currency, until);



CREATE INDEX step_expiry ON outbox_private.step USING btree (expires_at) WHERE (expires_at IS NOT NULL);



CREATE INDEX suppression_action ON outbox_private.suppression USING btree (action_id) WHERE (action_id IS NOT NULL);



CREATE INDEX suppression_new ON outbox_private.suppression USING btree (id) WHERE is_new;



CREATE INDEX unannounced_age ON outbox_private.unannounced USING btree (since);



CREATE INDEX unannounced_urgency ON outbox_private.unannounced USING btree (longest_gap, action_id);



CREATE INDEX unmatched_report_due ON outbox_private.unmatched_report USING btree (next_try);



CREATE TRIGGER write_action INSTEAD OF INSERT OR DELETE OR UPDATE ON outbox.actions FOR EACH ROW EXECUTE FUNCTION outbox_private.write_action();



CREATE TRIGGER notice_removed_rows AFTER DELETE OR TRUNCATE ON outbox_private.action FOR EACH STATEMENT EXECUTE FUNCTION outbox_private.notice_removed_rows();



CREATE TRIGGER notice_removed_rows AFTER TRUNCATE ON outbox_private.archive FOR EACH STATEMENT EXECUTE FUNCTION outbox_private.notice_removed_rows();



CREATE TRIGGER notice_removed_rows AFTER TRUNCATE ON outbox_private.queue FOR EACH STATEMENT EXECUTE FUNCTION outbox_private.notice_removed_rows();



CREATE TRIGGER watch_cards_again AFTER DELETE ON outbox_private.archive FOR EACH ROW EXECUTE FUNCTION outbox_private.watch_cards_again();



GRANT USAGE ON SCHEMA outbox TO outbox_agent;
GRANT USAGE ON SCHEMA outbox TO outbox_reviewer;
GRANT USAGE ON SCHEMA outbox TO outbox_dispatcher;
GRANT USAGE ON SCHEMA outbox TO outbox_web;
GRANT USAGE ON SCHEMA outbox TO outbox_bounces;



GRANT USAGE ON SCHEMA outbox_private TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox.act_as(secret text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.act_as(secret text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.activity(since interval, buckets integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.activity(since interval, buckets integer) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.activity(since interval, buckets integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.approve(key text, revision integer, etag text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.approve(key text, revision integer, etag text, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.approve(key text, revision integer, etag text, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.ask_read(destination text, tool text, arguments json) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.ask_read(destination text, tool text, arguments json) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.ask_read(destination text, tool text, arguments json) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.begin_bulk(verb text, actions jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.begin_step(key text, run text, lease interval, ttl interval, once boolean) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.begin_tap(chat text, channel text, id text, user_id text, message text, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.begin_tap(chat text, channel text, id text, user_id text, message text, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.cancel(key text, note text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.cancel_read(id uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.cancel_read(id uuid) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.cancel_read(id uuid) TO outbox_reviewer;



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



REVOKE ALL ON FUNCTION outbox.drill_enqueues(after bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_enqueues(after bigint) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.drill_steps(after text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_steps(after text) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.drill_values(after text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.drill_values(after text) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.due_cards(chat text, channel text, most integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.due_cards(chat text, channel text, most integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.edit(key text, payload jsonb, revision integer, etag text, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.enqueue(key text, destination text, payload jsonb, not_before timestamp with time zone, expires_at timestamp with time zone, after_keys text[], bind jsonb, run text, reason text, if_different text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.erase(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.event_types() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.event_types() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.event_types() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.event_types() TO outbox_web;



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



REVOKE ALL ON FUNCTION outbox.fetch_read(id uuid) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.fetch_read(id uuid) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.fetch_read(id uuid) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.find_prompt(chat text, channel text, prompt text, user_id text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.find_prompt(chat text, channel text, prompt text, user_id text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token text, result jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.finish_step(key text, token bigint, result jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.hold(key text, until timestamp with time zone, revision integer, etag text, editing boolean, duration interval, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.inspect(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.inspect(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.lease_chat(chat text, channel text, holder text, account text, problem text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.lease_chat(chat text, channel text, holder text, account text, problem text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.link_decide(secret text, place integer, verb text, etag text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.link_decide(secret text, place integer, verb text, etag text, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.link_list(secret text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.link_list(secret text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.link_show(secret text, place integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.link_show(secret text, place integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.list(filter jsonb, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.list_tokens() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.log(filter jsonb, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.mail_destinations() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.mail_destinations() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.mail_destinations() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.metrics() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.metrics() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.metrics() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.names(of text, q text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.names(of text, q text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.names(of text, q text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.open_session(token text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.open_session(token text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.pause(destination text, agent text, reason text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.poll(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.poll(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.poll(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.poll(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.poll_call(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.poll_call(key text) TO outbox_agent;



REVOKE ALL ON FUNCTION outbox.poll_many(waits jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.poll_many(waits jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.recall(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.recall(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.receipt(key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.receipt(key text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.record_bounce(report jsonb, destination text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.record_bounce(report jsonb, destination text) TO outbox_bounces;
GRANT ALL ON FUNCTION outbox.record_bounce(report jsonb, destination text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox.record_bounce(report jsonb, destination text) TO outbox_reviewer;



REVOKE ALL ON FUNCTION outbox.record_card(chat text, channel text, message text, notices jsonb, shown text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.record_card(chat text, channel text, message text, notices jsonb, shown text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.record_card_edit(chat text, channel text, message text, shown text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.record_card_edit(chat text, channel text, message text, shown text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.record_prompt(chat text, channel text, tap text, prompt text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.record_prompt(chat text, channel text, tap text, prompt text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.release_chat(chat text, channel text, holder text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.release_chat(chat text, channel text, holder text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.remember(key text, value jsonb, ttl interval) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.request_key(name text, request jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.request_key(name text, request jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.requeue(key text, revision integer, etag text, note text) TO outbox_web;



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



REVOKE ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text, q text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text, q text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.runs(run text, page_size integer, cursor text, q text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.send_back(key text, note text, etag text, revision integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.send_back(key text, note text, etag text, revision integer) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.send_back(key text, note text, etag text, revision integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.stale_cards(chat text, channel text, most integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.stale_cards(chat text, channel text, most integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.status() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.status() TO outbox_agent;
GRANT ALL ON FUNCTION outbox.status() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.status() TO outbox_web;



REVOKE ALL ON FUNCTION outbox.submit(destination text, payload jsonb, key text, run text, reason text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.submit(destination text, payload jsonb, key text, run text, reason text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.submit(destination text, payload jsonb, key text, run text, reason text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.suppress(address text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.suppress(address text, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.suppress(address text, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.suppressed(q text, page_size integer, cursor text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.suppressed(q text, page_size integer, cursor text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.suppressed(q text, page_size integer, cursor text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.tools(destination text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.tools(destination text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.tools(destination text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.tools(destination text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.uncancel(key text, revision integer, etag text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.unsuppress(address text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.unsuppress(address text, note text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.unsuppress(address text, note text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox.verb_states(verb text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox.verb_states(verb text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox.verb_states(verb text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox.verb_states(verb text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.act_via(via text, secret text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_acting() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.is_acting() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.acting_via() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.action_condition(filter jsonb, states text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.action_id(wanted_key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.bearer(OUT name text, OUT role text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.actor() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.actor() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_sound(state text, waits_for text, may_leave boolean, doubted boolean, settled boolean, finished boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_approval(d outbox_private.destination, a outbox_private.full_action, note text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_attempt(a outbox_private.full_action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_counts(a jsonb, b jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_minutes(ids int8multirange) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.add_revision(a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.address_list_as_meant(field text, list text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.address_matches(address text, patterns jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.address_words(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.admits(guards jsonb, agent text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.after_hours(hours jsonb, opens timestamp with time zone, wanted interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.aged_stretch(batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.agent_names() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.agents_in(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.all_states() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.allowance(target text, wanted integer, in_hand bigint[]) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.allowed_verbs(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.allows(t outbox_private.transition, source text, target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.amount_format(guards jsonb, shape jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.amount_of(guards jsonb, shape jsonb, payload jsonb, bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.announce(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.announce_waiting() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.answer_reads(ids uuid[], outcome text, result json, error text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.answer_reads(ids uuid[], outcome text, result json, error text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.append_link(own_epoch bigint, number bigint, hash bytea, ids int8multirange, entries bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.append_link(own_epoch bigint, number bigint, hash bytea, ids int8multirange, entries bytea) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.apply_new_rules(after_id bigint, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.apply_report(report jsonb, destinations text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.apply_retention(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.apply_transition(transition_name text, changed outbox_private.queue[], details jsonb[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approval_flags(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approval_scope(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approvals_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approvals_needed(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approve_template(a outbox_private.full_action, detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approved_copies(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.approvers(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.arm(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.arming_heads() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.as_html(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.as_selected(etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.as_sorted_set(items text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ascii_url(url text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ask_for_approval(a outbox_private.full_action, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ask_for_recount(changed_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.at_pointer(value jsonb, pointer text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.attached_mail_likeness(content_base64 text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.attachment_as_meant(file jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.attachments_as_meant(files jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.await_parents(child bigint, after_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.awaits_fill(value jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.awaits_notice(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bad_calendar(problem text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bad_input(field text, problem text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.batch_fingerprints(d outbox_private.destination, payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.batch_flag(d outbox_private.destination, twin_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.batch_lookalike_flags(d outbox_private.destination, this_id bigint, own outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.begin_pause_change(verb text, destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.begin_verb(verb text, key text, seen_revision integer, seen_etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bind_as_meant(bind jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.blocked_by(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.blocked_template(a outbox_private.full_action, found_flags jsonb, detail text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.body_content(body_format text, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bounces_in_words(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bounces_of(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bound_keys(bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bound_text(name text, binding jsonb, destination text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.bounded_bytes(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.built_key(template text, payload jsonb, bind jsonb, OUT key text, OUT parts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_as_meant(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_clock(property jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_duration(property jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_identity(calendar text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_mailboxes(property jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_properties(calendar text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_property(line text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_text(property jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_time(property jsonb, zones jsonb, OUT clock timestamp without time zone, OUT is_date boolean, OUT zone text, OUT zone_in_words text, OUT moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.calendar_warnings(calendar jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cap_flag(d outbox_private.destination, money jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cap_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.card_content(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.card_version(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.chain_lag() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.chain_problem() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.chain_state(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.chain_state(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.change_action(transition_name text, a outbox_private.full_action, detail jsonb, old_flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.charted_as(type text, detail jsonb, key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.chat_problems(with_detail boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_attachment(field text, file jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_attachments(field text, attachments jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_binding(name text, binding jsonb, child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_body_bytes(field text, value jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_body_type(field text, value jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.correction_number(this_id bigint, this_revision integer) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_known_to_have_arrived(a outbox_private.full_action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.twin_states(a outbox_private.full_action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.twin_states(a outbox_private.full_action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.twin_states(a outbox_private.full_action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.twin_states(a outbox_private.full_action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.etag(a outbox_private.full_action) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.full_action) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.full_action) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.etag(a outbox_private.full_action) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.has_role(role text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.has_role(role text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.hidden_destinations() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.hidden_destinations() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.hidden_destinations() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.hidden_destinations() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.hidden_destinations() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_about_any(notification bigint, destinations text[]) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_hidden(id bigint, destination text, agent text, hidden text[]) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.may_read() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.may_read() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.sees_all() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.sees_all() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.sees_all() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.sees_all() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.shown_after_keys(after_keys text[], child_agent text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.shown_bind(bind jsonb, child_agent text) TO outbox_web;



GRANT SELECT,INSERT ON TABLE outbox.actions TO outbox_agent;
GRANT SELECT,DELETE,UPDATE ON TABLE outbox.actions TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.actions TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.check_columns(before outbox.actions, after outbox.actions, writable text[], advice text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_continuity(known_beat bigint, trust_failover boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.check_digest(template jsonb, shape jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.check_field(spec jsonb, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_field_rules(spec jsonb, value jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_guard(name text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_headers(field text, headers jsonb, spec jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_json_type(field text, value jsonb, type text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_key_parts(a outbox_private.full_action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_members(field text, value jsonb, names text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_message_ids(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_money(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_multipart(payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_name(field text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_note(field text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_paging(page_size integer, cursor text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_parent(field text, parent_key text, child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_payload(d outbox_private.destination, payload jsonb, unfilled jsonb, OUT addresses jsonb, OUT bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_raw(payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_release(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_report(report jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_resend(d outbox_private.destination, payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_same_parts(a outbox_private.full_action, parts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_span(field text, span interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_structured_header(field text, name text, syntax text, line text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_template(payload jsonb, bytes integer, bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_time(field text, value timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_tool_is_named(d outbox_private.destination, payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.check_upload(field text, file jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_bind(asked jsonb, payload jsonb, known outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_now() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_parents(after_keys text[], child_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.checked_revision(d outbox_private.destination, a outbox_private.full_action, new_payload jsonb, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cid_url() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cids_in(html text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.clear_expired() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.clock_in_words(clock timestamp without time zone, is_date boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.clock_lead() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.close_attempt(a outbox_private.full_action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.cluster_identity() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.code_faults(thorough boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.code_hashes(kind text, id oid, OUT shape text, OUT body text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.commit_batch(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.commit_batch(own_epoch bigint, own_beat bigint, reports jsonb, requests jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.commit_durably() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.commit_lazily() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.commits_durably() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.compare_anew(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.contains(column_name text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_hash(d outbox_private.destination, content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_key(agent text, d outbox_private.destination, stem text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_stem(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_twin_flags(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_warnings(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.content_window(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_enqueues(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_in(s outbox_private.spending) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_pass(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_queue(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_recipients(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_runs(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_spending(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_state(wanted text, after_id bigint, most integer, OUT depths jsonb, OUT stopped_at bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.count_untold(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.counted_as(type text, detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.counts_by_minute(ids int8multirange) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.covers(patterns jsonb, local_parts text[], domain text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_code(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_exponent(spec jsonb, currency text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.currency_in(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dates_in_words(dates text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.day_pattern() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decider() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decision_in_words(decision jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decoded(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decoded_container(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.decoded_name(field text, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.describe_state(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.deserves_card(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.destination_of(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_actions(after_number bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_is_due(notify jsonb, p outbox_private.progress, previous outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_kind(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_line(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_problems(notify jsonb, after_number bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_room(previous outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.digest_words(notify jsonb, after_number bigint, counted outbox_private.full_action[], secret text, room integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_alive() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_connected() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_is_idle() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_overview() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.dispatcher_overview() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.dispatcher_status() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.distrust_lookup(target text, settings_hash text, denied_key text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.distrust_lookup(target text, settings_hash text, denied_key text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.drop_doubled_rows() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.drop_stale_announcements(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.due(target text, most integer, most_bytes bigint, room integer, busy bigint[], cursors jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.due(target text, most integer, most_bytes bigint, room integer, busy bigint[], cursors jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.due_condition() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.earliest_due() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.earliest_release(d outbox_private.destination, not_before timestamp with time zone, expires_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.edited_flag(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.elapsed(reading timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.encoded_word() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.end_outage(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.end_step(s outbox_private.step, ended text, new_result jsonb, new_error text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.enqueue_again(asked outbox_private.full_action, new_payload jsonb, if_different text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.enqueue_new(a outbox_private.full_action, new_payload jsonb, d outbox_private.destination, paused boolean, only_check boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.entries_as_meant(field text, type text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.entry_as_meant(field text, type text, entry jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.envelope_address(field text, address text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.epoch_us(moment timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.epoch_us(moment timestamp with time zone) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.equals(column_name text, value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erasable_members() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_aged(ids bigint[], bound_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_bounces(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_content(ids bigint[], why jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_notifications(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.erase_notifications_about(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.event_condition() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.event_json(e outbox_private.event) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.event_time(event jsonb, zones jsonb, OUT words text, OUT moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.events_in(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.events_to_chain(ids int8multirange) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.events_to_chain(ids int8multirange) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.exact_state(state text, doubt_since timestamp with time zone, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.examine(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.expire(since timestamp with time zone, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.explain_doubt(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.failed_only_a_condition(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.failing_digest() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.faults(thorough boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.faults(thorough boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.field_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.file_names(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fill_template(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filled_digest(template jsonb, words jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_flag(filter jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_states(filter jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_text(filter jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.filter_time(filter jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find(filter jsonb, wanted integer, after text, OUT ids bigint[], OUT next text, OUT cut boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_destination(wanted text, even_if_removed boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_in_queue(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_link(secret text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_revision(wanted bigint, number integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_runs(wanted text, q text, most integer, after text, OUT runs outbox_private.run[], OUT next text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_stored_addresses(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_twin(d outbox_private.destination, this_id bigint, sought uuid, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.find_weakness(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.finish_rank(us bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.finish_time(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.first_use(wanted bigint, used_key text, length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.first_values(payload jsonb, spec jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.flag(code text, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.flag_suppressed(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.flags_when_sent(unfinished boolean, reason text, erased_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.folded_domain(domain text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.follow_up_bounces(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.form_content(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.from_epoch_us(us bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.full_receipt(a outbox_private.full_action, lead text, outcome text, differs boolean, for_its_agent boolean, most_bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.further_waits(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_bounced(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_control(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_correction(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_ended(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_forgotten(calls jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_forgotten(calls jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.has_holder(c outbox_private.chat) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_news(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.has_other_amounts(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.trusted_now() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.trusted_now() TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.trusted_now() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.trusted_now() TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.trusted_now() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.has_passed(deadline timestamp with time zone) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.has_stranded_actions(target text, removed boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.head_text(l outbox_private.chain_link) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.header_as_meant(field text, syntax text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.headers_as_meant(field text, syntax jsonb, headers jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.history(a outbox_private.full_action, last integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.holds_hour(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.hook_key(target text, a outbox_private.full_action, type text, event_id bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.hooks() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.identify() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.identify() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.if_on_time(expected int8range, answer anyelement) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.inline_places(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.inline_warnings(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.insert_action(a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_about_hidden(type text, detail jsonb, hidden text[]) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_active(c outbox_private.control, own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_archived(exact_state text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_bad_address(status text, diagnostic text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_base64(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_blank_member(spec jsonb, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_configured_write(rules jsonb, name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_current_epoch(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_denied(address text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_digest(is_notification boolean, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_duplicate_run(counts jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_editing(since timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_forgotten(call outbox_private.journal_entry) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_fresh_heartbeat(heartbeat_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_hidden_event(action_id bigint, type text, detail jsonb, caller text, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_imminent(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_known_currency(spec jsonb, currency text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_large(bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_name(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_outweighed(a outbox_private.full_action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_own_role(role oid) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_read(rules jsonb, name text, annotations jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_refused(a outbox_private.full_action, new_payload jsonb, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_replaceable(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_restricted(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_run_event(run text, type text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_same_text(n outbox_private.chat_notice, agent_revision integer, generation integer, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_sent_back(state text, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_serializable() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_shown(guards jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.is_shown(guards jsonb) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.is_stale(a outbox_private.full_action, seen text, stopping boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_tool_call(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_trusted(address text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_unfinished(state text, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_unsettled(state text, doubt_since timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_waiting(state text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_waived(a outbox_private.full_action, flag jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.is_worth_announcing(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.json_escaped(typed text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.json_in_string(string jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.judge(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.keep_clock_origin(own_epoch bigint, origin jsonb, untimed boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.keep_correction(a outbox_private.full_action, offered jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.keep_mailboxes(own_epoch bigint, destinations jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.keep_mailboxes(own_epoch bigint, destinations jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.keep_reply(sent_id bigint, whole_result jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.key_part(payload jsonb, path text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.key_template(d outbox_private.destination, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.keys_with_stem(stem text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lacks_notice(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.last_flags(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.late_commit_release(wanted bigint, window_end timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.later_copies(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_decision(a outbox_private.full_action, of_type text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_pass(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_revision(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.latest_sent(destination text, receiver text, settling_ms bigint, settle_ms bigint, most_bytes integer) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.latest_sent(destination text, receiver text, settling_ms bigint, settle_ms bigint, most_bytes integer) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.latest_summary(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.leaving_words(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.left_to_move() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.length_in_words(length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.line_from_bytes(field text, bytes bytea, charset text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.line_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lines_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.link_placeholder(digest_key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.link_verbs() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.linked_action(secret text, wanted integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.links_after(known bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.links_after(known bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.listed_tool(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_action(wanted text, as_reviewer boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_as_dispatcher(own_epoch bigint, own_beat bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_ended(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_for_job(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_row(wanted bigint, waiting boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lock_step(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_event(a outbox_private.full_action, event_type text, event_detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_routes(since timestamp with time zone, until timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_step(key text, run text, event_type text, detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.log_writers() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.login_has_role(role text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookalike_flag(d outbox_private.destination, twin_key text, by_subject boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookalike_flags(d outbox_private.destination, a outbox_private.full_action, own outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookalike_window(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.lookup_wrong(destination text, with_key boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.lower_case(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_as_meant(d outbox_private.destination, payload jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_content(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_identity(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_likeness(d outbox_private.destination, payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_member(name text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mail_warnings(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mailbox_cursor(destination text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.mailbox_cursor(destination text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.mailbox_of(address text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mailbox_problem(destination text, with_reason boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mails_by_mailbox(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.managed_grants(owner oid, acl aclitem[], column_acl aclitem[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text, rest_ms bigint, as_asked boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.mark_destination(own_epoch bigint, destination text, problem text, rest_ms bigint, as_asked boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.matches_any_glob(name text, globs jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_be_content_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_have_effect(state text, doubt_since timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_repeat(a outbox_private.full_action, new_hash text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_resume(destination text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_review(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_review_destination(name text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.may_review_destination(name text) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.may_review_destination(name text) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.may_review_destination(name text) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.may_review_destination(name text) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.may_see(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_suppress(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.may_verify() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.may_verify() TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.may_verify() TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.merge_walks(walks text[], wanted integer, OUT ids bigint[], OUT next text, OUT cut boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.merged_flags(flags jsonb, added jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.migrated_objects() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.minor_units(value jsonb, spec jsonb, currency text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.moment_in_zone(clock timestamp without time zone, zone text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_flag(code text, money jsonb, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_in(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_of(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.money_text(money jsonb, spec jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.most_counted() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.most_unread() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_actions(ids bigint[], s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_batch(s outbox_private.clock_step, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.move_deadlines(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.move_deadlines(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.moved_release(a outbox_private.full_action, d outbox_private.destination, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ms_since(moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.names_in(json_text text, bindings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.names_without_token(names jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.names_without_token(names jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.needs_person(state text, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.new_action() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.new_secret(prefix text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.next_offset_change(since numeric, until numeric, zone text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.next_to_arm(heads jsonb, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.next_trial(down_until timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.next_trial(down_until timestamp with time zone) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.next_trial(down_until timestamp with time zone) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.next_trial(down_until timestamp with time zone) TO outbox_web;
GRANT ALL ON FUNCTION outbox_private.next_trial(down_until timestamp with time zone) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.next_unannounced() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.next_wait(q outbox_private.queue, by_dispatcher boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.normal_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_adopted_head(own_epoch bigint, head text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.note_adopted_head(own_epoch bigint, head text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.note_alerts(raised bigint[], settled bigint[], bounced bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_delivered_digest(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_editor(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_erasures(erased bigint[], ended bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_lost_heads(own_epoch bigint, lost jsonb, accepted jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.note_lost_heads(own_epoch bigint, lost jsonb, accepted jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.note_notice(wanted bigint, told_revision integer, told_generation integer, via text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.note_problems(own_epoch bigint, notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_doubled_rows() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_new_outbox() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.notice_new_outbox() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.notice_of(a outbox_private.full_action, via text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_problem(with_detail boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_removed_rows() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_restore(sign text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notice_warning(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notifications_about(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.notify_dispatcher() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.offered_verbs(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.on_time(expected int8range) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.on_time(expected int8range) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.only_if_flag(a outbox_private.full_action, message text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.only_stops(verb text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.open_link(digest bigint, secret text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.open_link(digest bigint, secret text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.open_to(agent text, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.orphans(own_epoch bigint, tickets text[]) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.other_editors(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.outages() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.outages() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.outcome_of(state text, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.outdated_children(parent bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.outline(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.outside_recipients(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.overlapping_batches(d outbox_private.destination, this_id bigint, prints uuid[], moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.overtaken_batch_flags(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.overtaken_flags(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.own_step(verb text, key text, token text, ended text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.own_triggers() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.owned_objects() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.packed_base64(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parent_in_words(parent_key text, parent_destination text, child_destination text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parse_addresses(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.parse_mailboxes(field text, list text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pass(own_epoch bigint, requests jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pass_lifetime() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.passes_checks(a outbox_private.full_action, call_hash text, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_flood(flooder text, reason text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_list() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pause_scope(destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.pauses_on(destination text, agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_bytes(payload jsonb, object_only boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_format(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.payload_limit() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.people_reached(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.percent_decoded(field text, escaped text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.percent_encoded(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.person_in_words(property jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.picture_type(content_base64 text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.place_of_zone(clock timestamp without time zone, zone text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.placeholder(name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.possible_addresses(value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.possible_twins(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.postponed(a outbox_private.full_action, until timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.present_content(c outbox_private.card) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.prints_of(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.problems(notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.provider_key(outbox_id uuid, key text, generation integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish(destinations jsonb, settings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish_retention(destinations jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.publish_unless_active(destinations jsonb, settings jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.publish_unless_active(destinations jsonb, settings jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.quarantine() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.quarantine() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.quarantine_rows(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.question_about(a outbox_private.full_action, most_bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_hook_call(target text, a outbox_private.full_action, type text, event_id bigint, at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_hook_calls(ids int8multirange) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_notification(new_key text, sender text, why text, target text, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queue_row(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.queued_for_person(state text, flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.quoted(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rate_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rate_room(d outbox_private.destination, wanted integer, moment timestamp with time zone, OUT room integer, OUT next_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rate_warning(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_action(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_batch(holes_are_final boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_calendar(calendar text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_clock() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.read_clock() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.read_event(method text, event jsonb, guests jsonb, zones jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_key(wanted_key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_log(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.read_patience() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.readings_between(earliest timestamp with time zone, latest timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.ready_heads() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rearm_content_twins(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rebound(a outbox_private.full_action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.receipt_action(wanted_key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.receipt_of(a outbox_private.full_action, lead text, outcome text, differs boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.receipt_with(a outbox_private.full_action, lead text, outcome text, differs boolean, warnings jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipient_addresses(addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipient_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipient_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipient_period(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recipients_of(d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint, key_shift_us bigint, since_us bigint, noticed_us bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.record_clock_step(witness text, steps_seen bigint, size_us bigint, key_shift_us bigint, since_us bigint, noticed_us bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.record_deliveries(reports outbox_private.report[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_mailbox_batch(own_epoch bigint, target text, reports jsonb, mailbox_hash text, validity bigint, uid bigint, new_problem text) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.record_mailbox_batch(own_epoch bigint, target text, reports jsonb, mailbox_hash text, validity bigint, uid bigint, new_problem text) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.record_reports(reports jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_step(r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.record_tools(target text, listed json) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recorded_objects() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.recorded_version() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refingerprint(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_denied(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_early_verdict(a outbox_private.full_action, saw_every_attempt boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_other_spellings(payload jsonb, path text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_view_write() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.refuse_weak_key(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rejudge(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.related_json(ids bigint[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.release_horizon() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.release_scheduled(since timestamp with time zone, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.release_set_since(a outbox_private.full_action, d outbox_private.destination, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reopen_denied_doubt(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reopen_doubt(a outbox_private.full_action, first integer, why text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.repeats_in_words(event jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.replace_action(asked outbox_private.full_action, new_payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reported_attempt(report jsonb, destinations text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reported_recipients(report jsonb, d outbox_private.destination, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb, settings jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.republish(own_epoch bigint, destinations jsonb, settings jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.require_chat(name text, channel text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_dispatcher() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_drill_rights() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_owner(verb text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_role(verb text, VARIADIC roles text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.require_triggers() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.require_triggers() TO outbox_agent;



REVOKE ALL ON FUNCTION outbox_private.resend_addresses(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resend_likeness(d outbox_private.destination, mail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resend_mails(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resend_recipient_lists(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.resolving_commands(key text, etag text, arrived boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rest_in_words(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.restore_call(call outbox_private.journal_entry) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.restore_signs() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.restore_signs() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.resubmitted(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.retry_of(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.retry_unmatched(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_end(d outbox_private.destination, opens timestamp with time zone, length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_hours_warning(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_in_words(a outbox_private.full_action, review jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_of(a outbox_private.full_action, most_bytes integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.review_state(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.revoke_grants() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.reworded_copy_flags(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rewrite_archived(t outbox_private.transition, c outbox_private.queue) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.routes(states text[], destination text, agent text, run text, attention boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.row_faults() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.rule_in_words(rule text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_arm_guards(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_count_guards(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_details(wanted text, most integer, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_events(wanted text, types text[], most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_gate_guards(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_json(r outbox_private.run, most integer, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_judge_guards(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_maintenance(job text, own_epoch bigint, notify jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.run_maintenance(job text, own_epoch bigint, notify jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.run_validate_guards(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision, cause text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.run_warn_guards(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.runs_with(ids int8multirange, most integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.safe_line(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.salt_for(detail jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.same_content(this_id bigint, print uuid) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sample_result(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.scheduler_tick(own_epoch bigint, own_beat bigint, cursor jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.scheduler_tick(own_epoch bigint, own_beat bigint, cursor jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.search_among(kind text, candidates bigint[], filter jsonb, wanted integer, OUT ids bigint[], OUT stopped_at bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.search_text(filter jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.search_words(q text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.searched_actions(ids bigint[], by_words boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.searched_events(ids bigint[], by_words boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.searched_text(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.secret_hash(secret text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.send_digest(own_epoch bigint, notify jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.send_to_arming(rows outbox_private.queue[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sends_the_same(target text, stored jsonb, addresses jsonb, offered jsonb, bind jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sent_destinations() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.set_idle(idle boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.set_idle(idle boolean) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.settings() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.settling_for(t outbox_private.attempt) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shell_word(word text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shift_of(reading timestamp with time zone, s outbox_private.clock_step) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_amount(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_calendar(payload jsonb, addresses jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_correction(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_parent(parent_key text, child_agent text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.shown_twin(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.small_letters(value text, rules jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.start_windows(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.state_under(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.status_count(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.steady(reading timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.steady_now() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.stem_for(agent text, d outbox_private.destination, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_down(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.step_down(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.step_json(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_obstacle(s outbox_private.step, once boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_agent;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_reviewer;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_dispatcher;
GRANT ALL ON FUNCTION outbox_private.step_state(state text, lease_until timestamp with time zone, expires_at timestamp with time zone) TO outbox_web;



REVOKE ALL ON FUNCTION outbox_private.still_names_work(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.string_of(field text, value jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.subject_fingerprint(d outbox_private.destination, payload jsonb, addresses jsonb, unfilled jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sum_of(counts jsonb, VARIADIC types text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.summary(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.summary_of(payload jsonb, addresses jsonb, bytes integer, large_title text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.summary_parts(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.suppressed_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.suppressed_gate(d outbox_private.destination, a outbox_private.full_action, moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.sweep_reads(ago interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.table_faults() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.table_objects() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean, settings jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.take_over(candidate text, destinations jsonb, known_beat bigint, trust_failover boolean, settings jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.take_reads(own_epoch bigint, target text, rules jsonb, listed json, ids uuid[], lifetime interval) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.take_reads(own_epoch bigint, target text, rules jsonb, listed json, ids uuid[], lifetime interval) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.take_report(report jsonb, destinations text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.take_step(asked outbox_private.step, once boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.threshold_flags(d outbox_private.destination, a outbox_private.full_action, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.title_in(payload jsonb, is_mail boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.title_of(payload jsonb, addresses jsonb, bytes integer, large_title text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tool_call_title(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tool_destination(wanted text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tool_part(d outbox_private.destination, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.tool_result(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.total_time_down(target text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.touch_action(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.trust_lookups(own_epoch bigint, unchanged jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.try_server() FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.try_server() TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.twin_flag(twin_key text, in_common text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.twin_key(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.twin_state(t outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.twin_warning(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.typed_address(typed text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unanswered(target text, tool_name text, error text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unchained_ids() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unchecked_amount(spec jsonb, payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.uncount(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unescaped_bytes(escaped text, sign text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unfolded(value text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unknown_key(key text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unknown_link() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unknown_secret() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unlisted_currency_flag(d outbox_private.destination, money jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.unsent_parents(after_keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.untold_actions(chat_name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.update_retry(a outbox_private.full_action, r outbox_private.report) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.update_total(target text, code text, moment timestamp with time zone, batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.url_list_as_meant(list text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.use_link(secret text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.utc(moment timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.visible_counts(ids int8multirange, start timestamp with time zone, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.visible_run_counts(wanted text, most integer, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.visible_run_events(wanted text, types text[], most integer, hidden text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.waiting_children(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.waiting_reads(own_epoch bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.waiting_reads(own_epoch bigint) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.wake_dependants(batch integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.walk(source text, ordering text, rank text, test text, stretch integer, wanted integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.walk_by_release(test text, after text, stretch integer, wanted integer, only_due boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.walks_by_finish(states text[], test text, after text, stretch integer, wanted integer) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.warnings(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.warnings_under(a outbox_private.full_action, d outbox_private.destination, paused boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.was_looked_at(etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.watch_cards_again() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weak_key_advice(a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weak_key_warning(d outbox_private.destination, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weekdays_in_words(days text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weigh_new_reports(own_epoch bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.weigh_reports(wanted bigint) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.where_to_look(kind text, reference text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.where_to_look_for_mail(a outbox_private.full_action, message_id text, server_id text, left_at timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.whole_ms(length interval) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.why_abandoned(r outbox_private.read_request) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.why_blank(c outbox_private.card, a outbox_private.full_action) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.window_end(d outbox_private.destination, opens timestamp with time zone) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_a_minute_left(a outbox_private.full_action, d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_attached_mails_alike(payload jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_cids_as_places(body text, places jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_codes(flags jsonb, codes text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_restored_flag(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.with_results(template jsonb, bindings jsonb, destination text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.withhold(verb text, keys text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.withholding_time() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_base64(json_text text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_bind_flags(flags jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_blank_headers(headers jsonb) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_codes(flags jsonb, codes text[]) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_copy_state(etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_files(d outbox_private.destination, r outbox_private.revision) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_guards(d outbox_private.destination) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_trailing_zeros(content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.without_twin_state(etag text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.word_bytes(field text, encoding text, content text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.words_missing(words text[], searched text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.write_action() FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.write_back(calls jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION outbox_private.write_back(calls jsonb) TO outbox_dispatcher;



REVOKE ALL ON FUNCTION outbox_private.write_outcome(target text, tool_name text) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.written_mailbox(mailbox jsonb, always_brackets boolean) FROM PUBLIC;



REVOKE ALL ON FUNCTION outbox_private.zone_offset(moment numeric, zone text) FROM PUBLIC;



GRANT SELECT ON TABLE outbox.attempts TO outbox_agent;
GRANT SELECT ON TABLE outbox.attempts TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.attempts TO outbox_web;



GRANT SELECT ON TABLE outbox.chain_events TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.chain_events TO outbox_web;



GRANT SELECT ON TABLE outbox.chain_links TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.chain_links TO outbox_web;



GRANT SELECT ON TABLE outbox.destinations TO outbox_agent;
GRANT SELECT ON TABLE outbox.destinations TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.destinations TO outbox_web;
GRANT SELECT ON TABLE outbox.destinations TO outbox_dispatcher;



GRANT SELECT ON TABLE outbox.events TO outbox_agent;
GRANT SELECT ON TABLE outbox.events TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.events TO outbox_web;



GRANT SELECT ON TABLE outbox.lost_heads TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.lost_heads TO outbox_web;



GRANT SELECT ON TABLE outbox.revisions TO outbox_agent;
GRANT SELECT ON TABLE outbox.revisions TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.revisions TO outbox_web;



GRANT SELECT ON TABLE outbox.schema_version TO outbox_agent;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_dispatcher;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_web;
GRANT SELECT ON TABLE outbox.schema_version TO outbox_bounces;



GRANT SELECT ON TABLE outbox.steps TO outbox_agent;
GRANT SELECT ON TABLE outbox.steps TO outbox_reviewer;
GRANT SELECT ON TABLE outbox.steps TO outbox_web;


-- PostgreSQL database dump complete


