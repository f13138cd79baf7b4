-- All that is known of one action. A caller gets only those that the views would show.

CREATE OR REPLACE FUNCTION outbox_private.event_json(e outbox_private.event) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT to_jsonb(e) - '{action_id, xid, salt}'::text[] || jsonb_build_object('at', outbox_private.utc(e.at))
$$;

-- {"actions", "more"}: the first 20 of these that the caller may see, in a line each.
CREATE OR REPLACE FUNCTION outbox_private.related_json(ids bigint[]) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('actions', coalesce(jsonb_agg(line ORDER BY place) FILTER (WHERE place <= 20), '[]'),
                            'more', count(*) > 20)
  FROM (SELECT jsonb_build_object('key', a.key, 'state', a.state, 'summary', outbox_private.summary(a)) AS line,
               row_number() OVER () AS place
        FROM unnest(ids) id, outbox_private.read_action(id) a WHERE outbox_private.may_see(a) LIMIT 21) shown
$$;

-- The first later actions that were flagged as having the same content.
CREATE OR REPLACE FUNCTION outbox_private.later_copies(a outbox_private.full_action) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT DISTINCT copy.action_id FROM outbox_private.prints_of(a) own, LATERAL (
      SELECT r.action_id, r.revision FROM outbox_private.likeness r
      WHERE r.print = own.print AND r.has_twin AND r.compared_at >= own.compared_at AND r.action_id <> a.id
      ORDER BY r.compared_at LIMIT 100) copy
    WHERE copy.revision = (outbox_private.read_action(copy.action_id)).revision ORDER BY 1)
$$;

-- The first actions that wait for this one. The dispatcher notes a child when it arms it, so the unarmed are looked at too.
CREATE OR REPLACE FUNCTION outbox_private.waiting_children(a outbox_private.full_action) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT c.id FROM ((SELECT w.child_id FROM outbox_private.dependency w WHERE w.parent_id = a.id LIMIT 200)
                      UNION
                      SELECT id FROM (SELECT id, has_parents FROM outbox_private.queue WHERE waits_for = 'arming'
                                      ORDER BY agent, id LIMIT 1000) unarmed WHERE has_parents) candidate (id),
                     outbox_private.read_action(candidate.id) c
    WHERE outbox_private.outcome_of(a.state, a.flags) <> 'done' AND outbox_private.is_waiting(c.state)
      AND a.key = ANY (c.after_keys || outbox_private.bound_keys(c.unfilled)) ORDER BY 1)
$$;

-- STABLE, so that all its parts come from one snapshot. The histories are bounded: the views have the rest.
CREATE OR REPLACE FUNCTION outbox.inspect(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
GRANT EXECUTE ON FUNCTION outbox.inspect(text) TO outbox_agent, outbox_reviewer, outbox_web;
