-- Publishing: the destinations of a config become the rules that SQL enforces.

-- {"held", "links", "hooks", "chats"}. The first two are there only if the config has [notify].
CREATE OR REPLACE FUNCTION outbox_private.settings() RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT s.published FROM outbox_private.settings s);
END $$;

-- Replaces the published destinations with those of the config. One that is gone stays, marked as
-- removed, so that its actions can still be shown and edited. `settings` is what settings() then gives.
CREATE OR REPLACE FUNCTION outbox_private.publish(destinations jsonb, settings jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
END $$;

-- For anyone but the dispatcher itself. A dispatcher that is at work sends by its own config, and the published rules
-- must stay that config's: then this changes nothing, and returns its name. One that is only silent loses its epoch, so
-- that it publishes again before it sends.
CREATE OR REPLACE FUNCTION outbox_private.publish_unless_active(destinations jsonb, settings jsonb DEFAULT '{}') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
GRANT EXECUTE ON FUNCTION outbox_private.publish_unless_active(jsonb, jsonb) TO outbox_dispatcher;
