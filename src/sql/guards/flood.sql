-- Pauses an agent that queues too much. guards.pause_agent_above is {"count", "period_ms", "text"}. Enqueues are counted
-- when they are armed, so they share no row with each other, and nothing leaves before it is counted.

CREATE OR REPLACE FUNCTION outbox_private.pause_flood(flooder text, reason text) RETURNS void
LANGUAGE sql AS $$
  WITH added AS (
    INSERT INTO outbox_private.pause (agent, actor, reason, automatic) VALUES (flooder, '(outbox)', reason, true)
    ON CONFLICT DO NOTHING RETURNING actor)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'paused', actor, jsonb_build_object('agent', flooder, 'reason', reason) FROM added
$$;

-- Pauses each agent that these actions take past the limit. An action counts once, at the time that it was queued, and not
-- at all if a person has resumed its agent since.
CREATE OR REPLACE FUNCTION outbox_private.count_enqueues(rows outbox_private.queue[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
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
