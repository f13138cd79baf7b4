-- What the command line shows. An agent gets only its own actions, as in the views.

-- A short line that tells actions apart. A large payload isn't unpacked for it.
CREATE OR REPLACE FUNCTION outbox_private.summary(a outbox_private.action) RETURNS text
LANGUAGE plpgsql STABLE AS $$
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
END $$;

CREATE OR REPLACE FUNCTION outbox_private.needs_person(a outbox_private.action) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT a.state IN ('needs_approval', 'in_doubt', 'failed') OR (a.state = 'held' AND a.flags <> '[]')
         OR outbox_private.is_unfinished(a)
$$;

-- Whether actions that need no person wait for a destination that is no longer configured.
CREATE OR REPLACE FUNCTION outbox_private.strands_actions(target text, removed boolean) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT removed AND (SELECT a.agent FROM outbox_private.action a
                      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
                      ORDER BY a.agent LIMIT 1) IS NOT NULL
$$;

-- An action without its payload and result.
CREATE OR REPLACE FUNCTION outbox_private.outline(a outbox_private.action) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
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

-- Up to 1,000. Asked with min(), or with sorting allowed, statistics that know of nothing sent make it read all that is.
CREATE OR REPLACE FUNCTION outbox_private.sent_agents() RETURNS SETOF text
LANGUAGE sql STABLE SET enable_sort = off AS $$
  WITH RECURSIVE seen (name) AS (
    (SELECT agent FROM outbox_private.action WHERE state = 'sent' ORDER BY agent LIMIT 1)
    UNION ALL
    SELECT next.agent FROM seen, LATERAL (
      SELECT agent FROM outbox_private.action WHERE state = 'sent' AND agent > name ORDER BY agent LIMIT 1) next)
  SELECT name FROM seen LIMIT 1000
$$;

-- Names to offer in a filter: up to 1,000 that have sent something, and those behind the latest actions.
CREATE OR REPLACE FUNCTION outbox_private.agent_names() RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_agg(name ORDER BY name), '[]')
  FROM (SELECT name COLLATE "C" FROM outbox_private.sent_agents() name
        UNION (SELECT agent FROM outbox_private.action ORDER BY id DESC LIMIT 1000)) n
$$;

CREATE OR REPLACE FUNCTION outbox_private.most_counted() RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT 10000 $$;

-- What outbox.count answers for a state other than `sent`, or with a null `wanted`, for what needs a person. A
-- reviewer's count can come from an index alone.
CREATE OR REPLACE FUNCTION outbox_private.status_count(wanted text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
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

CREATE OR REPLACE FUNCTION outbox.status() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
END $$;

CREATE OR REPLACE FUNCTION outbox_private.all_states() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT '{held, needs_approval, sending, retrying, in_doubt, sent, failed, cancelled, expired}'::text[]
$$;

-- The states that a filter asks for, or null for all.
CREATE OR REPLACE FUNCTION outbox_private.wanted_states(wanted jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  known CONSTANT text[] := outbox_private.all_states();
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(wanted, 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  RETURN nullif(states, '{}');
END $$;

CREATE OR REPLACE FUNCTION outbox_private.event_json(e outbox_private.event) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT to_jsonb(e) - 'action_id' - 'xid' || jsonb_build_object('at', outbox_private.utc(e.at))
$$;

-- STABLE, so that all its parts come from one snapshot. The histories are bounded: the views have the rest.
CREATE OR REPLACE FUNCTION outbox.inspect(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
