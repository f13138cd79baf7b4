-- What the dispatcher reads. Nothing here takes a lock: a frozen reader of a large result must hold nobody up.

-- The ids of a destination's due actions, taking its agents in turn so that one's flood doesn't starve
-- another. `busy` lists those that the dispatcher already has in hand.
CREATE OR REPLACE FUNCTION outbox_private.due_ids(target text, most integer, busy bigint[], moment timestamptz)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE queue AS (  -- each agent's earliest action, by skipping through the index
      (SELECT a.agent, a.release_at FROM outbox_private.action a
       WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
       ORDER BY a.agent, a.release_at LIMIT 1)
      UNION ALL
      SELECT next.* FROM queue q, LATERAL (
        SELECT a.agent, a.release_at FROM outbox_private.action a
        WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
          AND a.agent > q.agent
        ORDER BY a.agent, a.release_at LIMIT 1) next
    ), open AS MATERIALIZED (
      SELECT q.* FROM queue q
      WHERE q.release_at <= moment AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(target, q.agent))
    )
    SELECT due.id FROM open q, LATERAL (
      SELECT a.id, row_number() OVER (ORDER BY a.release_at, a.id ROWS UNBOUNDED PRECEDING) AS turn
      FROM outbox_private.action a
      WHERE a.destination = target AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
        AND a.agent = q.agent AND a.release_at BETWEEN q.release_at AND moment
        AND a.id NOT IN (SELECT unnest(busy))
      ORDER BY a.release_at, a.id LIMIT most) due
    ORDER BY due.turn, random() LIMIT most);
END $$;

-- What core/policy.h needs to know of an action's earlier attempts.
CREATE OR REPLACE FUNCTION outbox_private.history(a outbox_private.action) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
  RETURN jsonb_build_object(
    'failures', a.failures,
    'failing_ms', coalesce(round(1000 * extract(epoch FROM clock_timestamp() - a.failing_since)), 0),
    'doubt', a.doubt_since IS NOT NULL);
END $$;

-- `wants` is [{"destination", "actions", "bytes"}]. The last action of each may go past `bytes`.
CREATE OR REPLACE FUNCTION outbox_private.due(wants jsonb, busy bigint[])
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, destination text,
               history jsonb, provider_key text, payload jsonb, addresses jsonb)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moment timestamptz := clock_timestamp();
  own_id uuid := (SELECT c.outbox_id FROM outbox_private.control c);
  want record;
  ids bigint[];
BEGIN
  FOR want IN
    SELECT w.* FROM jsonb_to_recordset(wants) AS w (destination text, actions integer, bytes bigint)
    WHERE (SELECT a.release_at FROM outbox_private.action a
           WHERE a.destination = w.destination AND a.stage = 'ready' AND a.state IN ('held', 'retrying')
           ORDER BY a.agent LIMIT 1) IS NOT NULL
  LOOP
    ids := outbox_private.due_ids(want.destination, want.actions, busy, moment);
    CONTINUE WHEN ids = '{}';
    RETURN QUERY
      SELECT f.id, f.revision, f.generation, f.attempts, f.key COLLATE "default", want.destination, f.history,
             outbox_private.provider_key(own_id, f.key, f.generation), f.payload, f.addresses
      FROM (SELECT a.id, a.revision, a.generation, a.attempts, a.key, r.payload, r.addresses,
                   CASE WHEN a.attempts > 0 THEN outbox_private.history(a) END AS history,
                   sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - r.bytes AS bytes_before
            FROM unnest(ids) AS picked (id)
            JOIN outbox_private.action a ON a.id = picked.id
            JOIN outbox_private.revision r ON r.action_id = a.id AND r.revision = a.revision) f
      WHERE f.bytes_before < want.bytes;
  END LOOP;
END $$;

-- Calls that passed the gate in an earlier epoch and have no outcome. `attempts` is as it was before the pass.
CREATE OR REPLACE FUNCTION outbox_private.orphans(own_epoch bigint)
RETURNS TABLE (id bigint, revision integer, generation integer, attempts integer, key text, destination text,
               history jsonb, ticket text)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT a.id, a.revision, a.generation, a.attempts - 1, a.key, a.destination, outbox_private.history(a), t.ticket
  FROM outbox_private.action a
  JOIN outbox_private.attempt t ON t.action_id = a.id AND t.number = a.attempts
  WHERE a.state = 'sending' AND t.epoch < own_epoch
$$;
