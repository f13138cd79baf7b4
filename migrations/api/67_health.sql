-- Whether a dispatcher is at work, for `outbox status` and `outbox check`.

CREATE OR REPLACE FUNCTION outbox_private.dispatcher_status() RETURNS jsonb
LANGUAGE sql AS $$
  SELECT jsonb_build_object('alive', outbox_private.dispatcher_alive(), 'name', c.dispatcher,
                            'since', outbox_private.utc(c.active_since),
                            'heartbeat_at', outbox_private.utc(c.heartbeat_at))
  FROM outbox_private.control c
$$;

-- For the dispatcher's login, which may not read the whole status.
CREATE OR REPLACE FUNCTION outbox_private.who_is_at_work() RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT jsonb_build_object(
    'dispatcher', outbox_private.dispatcher_status(), 'agents', outbox_private.agent_names(),
    'waiting', EXISTS (SELECT FROM outbox_private.action WHERE state IN ('held', 'sending', 'retrying')))
$$;
