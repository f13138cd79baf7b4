-- What the command line shows. An agent gets only its own actions, as in the views.

-- A short line that tells actions apart. A large payload isn't unpacked for it.
CREATE OR REPLACE FUNCTION outbox_private.summary(a outbox_private.action) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT left(CASE WHEN r.payload IS NULL THEN '(erased)'
                   ELSE concat_ws(': ',
                     (mail.recipients ->> 0) || coalesce(' +' || nullif(jsonb_array_length(mail.recipients) - 1, 0), ''),
                     CASE WHEN r.bytes > 1024 * 1024 THEN '(' || pg_size_pretty(r.bytes::bigint) || ')'
                          WHEN r.addresses IS NULL THEN r.payload::text
                          ELSE coalesce(r.payload ->> 'subject', '(no subject)') END) END, 160)
  FROM outbox_private.revision r,
       jsonb_path_query_array(jsonb_build_array(r.addresses -> 'to', r.addresses -> 'cc', r.addresses -> 'bcc'),
                              '$[*][*].address') AS mail (recipients)
  WHERE r.action_id = a.id AND r.revision = a.revision
$$;

-- An action without its payload and result.
CREATE OR REPLACE FUNCTION outbox_private.outline(a outbox_private.action) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object(
    'key', a.key, 'destination', a.destination, 'state', a.state, 'agent', a.agent, 'run', a.run,
    'reason', a.reason, 'revision', a.revision, 'flags', a.flags, 'attempts', a.attempts,
    'settled_by', a.settled_by, 'error', a.error, 'after_keys', a.after_keys, 'edited', a.edited,
    'created_at', outbox_private.utc(a.created_at), 'release_at', outbox_private.utc(a.release_at),
    'not_before', outbox_private.utc(a.not_before), 'expires_at', outbox_private.utc(a.expires_at),
    'sent_at', outbox_private.utc(CASE a.state WHEN 'sent' THEN a.finished_at END),
    'doubt_since', outbox_private.utc(a.doubt_since), 'summary', outbox_private.summary(a),
    'blocked_by', outbox_private.blocked_by(a), 'warnings', outbox_private.warnings(a),
    'paused', outbox_private.is_waiting(a.state)
              AND EXISTS (SELECT FROM outbox_private.pauses_on(a.destination, a.agent)))
$$;

CREATE OR REPLACE FUNCTION outbox.status() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller text := outbox_private.require_role('read the status', 'agent', 'reviewer');
BEGIN
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'counts', (SELECT jsonb_object_agg(s, (SELECT count(*) FROM outbox_private.visible_action a
                                           WHERE a.state = s AND a.state <> 'sent'))
               FROM unnest('{held, needs_approval, sending, retrying, in_doubt, failed}'::text[]) s),
    'dispatcher', (SELECT jsonb_build_object('alive', outbox_private.dispatcher_alive(), 'name', c.dispatcher,
                                             'since', outbox_private.utc(c.active_since),
                                             'heartbeat_at', outbox_private.utc(c.heartbeat_at))
                   FROM outbox_private.control c),
    'paused', outbox_private.pause_list(),
    'destinations', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'name', d.name, 'kind', d.kind, 'hold_seconds', trim_scale(extract(epoch FROM d.hold)),
                       'approval_required', d.approval_required, 'removed', d.removed,
                       'down_since', outbox_private.utc(d.down_since), 'down_error', d.down_error,
                       'paused', EXISTS (SELECT FROM outbox_private.pauses_on(d.name, caller))) ORDER BY d.name), '[]')
                     FROM outbox.destinations d));
END $$;

-- The states that a filter asks for, or null for all.
CREATE OR REPLACE FUNCTION outbox_private.wanted_states(wanted jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  known CONSTANT text[] := '{held, needs_approval, sending, retrying, in_doubt, sent, failed, cancelled, expired}';
  states text[] := outbox_private.lines_of('filter.state', coalesce(nullif(wanted, 'null'), '[]'));
BEGIN
  PERFORM outbox_private.bad_input('filter.state', format('holds %s; the states are: %s', outbox_private.quoted(s),
                                                          array_to_string(known, ', ')))
  FROM unnest(states) s WHERE s <> ALL (known);
  RETURN nullif(states, '{}');
END $$;

-- Each call is planned afresh, since the best index depends on the filter.
CREATE OR REPLACE FUNCTION outbox.list(filter jsonb DEFAULT '{}', page_size integer DEFAULT 50,
                                       cursor text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  states text[];
  ids bigint[];
BEGIN
  PERFORM outbox_private.require_role('list actions', 'agent', 'reviewer');
  PERFORM outbox_private.check_members('filter', filter, '{state, destination, agent, run}');
  states := outbox_private.wanted_states(filter -> 'state');
  page_size := coalesce(page_size, 50);
  IF page_size NOT BETWEEN 1 AND 1000 THEN
    PERFORM outbox_private.bad_input('page_size', 'must be from 1 to 1,000');
  ELSIF list.cursor !~ '^[0-9]{1,18}$' THEN
    PERFORM outbox_private.bad_input('cursor', 'must be the "next" of an earlier page');
  END IF;
  ids := ARRAY(
    SELECT a.id FROM outbox_private.visible_action a
    WHERE (states IS NULL OR a.state = ANY (states))
      AND (filter ->> 'destination' IS NULL OR a.destination = filter ->> 'destination')
      AND (filter ->> 'agent' IS NULL OR a.agent = filter ->> 'agent')
      AND (filter ->> 'run' IS NULL OR a.run = filter ->> 'run')
      AND (list.cursor IS NULL OR a.id < list.cursor::bigint)
    ORDER BY a.id DESC LIMIT page_size + 1);
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'actions', (SELECT coalesce(jsonb_agg(outbox_private.outline(a) ORDER BY a.id DESC), '[]')
                FROM outbox_private.action a WHERE a.id = ANY (ids[:page_size])),
    'next', CASE WHEN cardinality(ids) > page_size THEN ids[page_size]::text END);
END $$;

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
      SELECT coalesce(jsonb_agg(to_jsonb(e) - 'action_id' - 'xid' || jsonb_build_object('at', outbox_private.utc(e.at))
                                ORDER BY e.id), '[]')
      FROM (SELECT * FROM outbox_private.event v WHERE v.action_id = a.id ORDER BY v.id DESC LIMIT 1000) e));
END $$;
