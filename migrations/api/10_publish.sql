-- Replaces the published destinations with those of the config. One that is gone stays, marked as
-- removed, so that its actions can still be shown and edited.
CREATE OR REPLACE FUNCTION outbox_private.publish(destinations jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM outbox_private.commit_durably();
  PERFORM FROM outbox_private.control FOR NO KEY UPDATE;
  -- A time zone that this server doesn't know must fail here, not at an enqueue.
  PERFORM now() AT TIME ZONE (zone #>> '{}') FROM jsonb_path_query(destinations, '$[*].guards.review_hours.zone') zone;
  -- No action can exist before the first destination does.
  UPDATE outbox_private.control SET whereabouts = outbox_private.whereabouts() WHERE whereabouts IS NULL;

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

  WITH gone AS (
    UPDATE outbox_private.destination d SET removed = true, down_since = NULL, down_error = NULL
    WHERE NOT d.removed AND NOT destinations @> jsonb_build_array(jsonb_build_object('name', d.name))
    RETURNING d.name)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'unpublished', session_user, jsonb_build_object('destination', name) FROM gone;
END $$;
