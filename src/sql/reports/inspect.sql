-- All that is known of one action. An agent gets only its own, as in the views.

CREATE OR REPLACE FUNCTION outbox_private.event_json(e outbox_private.event) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT to_jsonb(e) - 'action_id' - 'xid' || jsonb_build_object('at', outbox_private.utc(e.at))
$$;

-- STABLE, so that all its parts come from one snapshot. The histories are bounded: the views have the rest.
CREATE OR REPLACE FUNCTION outbox.inspect(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  a outbox_private.full_action;
BEGIN
  PERFORM outbox_private.require_role('inspect an action', 'agent', 'reviewer');
  a := outbox_private.read_key(outbox_private.normal_key(key));
  IF outbox_private.may_see(a.agent) IS NOT TRUE OR a.id IS NULL THEN
    PERFORM outbox_private.unknown_key(key);
  END IF;
  RETURN jsonb_build_object(
    'now', outbox_private.utc(clock_timestamp()),
    'action', outbox_private.outline(a) || jsonb_build_object('result', a.result, 'payload', (
      SELECT r.payload FROM outbox_private.revision r WHERE r.action_id = a.id AND r.revision = a.revision)),
    'kind', (outbox_private.destination_of(a)).kind,
    'doubt', outbox_private.explain_doubt(a),
    'correction', outbox_private.shown_correction(a),
    'twin', (
      SELECT outbox_private.outline(t) || jsonb_build_object('payload', r.payload)
      FROM outbox_private.shown_twin(a) t JOIN outbox_private.revision r ON r.action_id = t.id AND r.revision = t.revision
      WHERE outbox_private.may_see(t.agent)),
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
