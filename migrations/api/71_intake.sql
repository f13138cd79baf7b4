-- Which actions are armed next, and the brake on an agent that queues too many. The dispatcher does both while
-- it holds the control row, so an enqueue shares no row with anyone, and nothing leaves before it is counted.

-- Locks up to `batch` actions that await arming, and returns them with the agents taking turns. `heads` is
-- from unarmed_heads().
CREATE OR REPLACE FUNCTION outbox_private.next_to_arm(batch integer, heads jsonb) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
  agents text[] := ARRAY(SELECT key FROM jsonb_each(heads) ORDER BY key COLLATE "C");
  -- Each agent's latest id so far.
  reached bigint[] := ARRAY(SELECT value::bigint - 1 FROM jsonb_each(heads) ORDER BY key COLLATE "C");
  unspent integer := cardinality(agents);
  share integer;
  got bigint[];
  ids bigint[] := '{}';
BEGIN
  -- First one each, then equal shares of what room is left.
  WHILE unspent > 0 AND cardinality(ids) < batch LOOP
    share := CASE WHEN ids = '{}' AND unspent > 1 THEN 1 ELSE greatest((batch - cardinality(ids)) / unspent, 1) END;
    FOR i IN 1 .. cardinality(agents) LOOP
      CONTINUE WHEN agents[i] IS NULL OR cardinality(ids) = batch;
      -- Asked as a range: given an equality, the planner may walk all history by id.
      got := ARRAY(SELECT a.id FROM outbox_private.action a
                   WHERE a.stage = 'new' AND a.state IN ('held', 'needs_approval') AND a.unfilled IS NULL
                     AND (a.agent, a.id) > (agents[i], reached[i]) AND a.agent <= agents[i]
                   ORDER BY a.agent, a.id LIMIT share FOR NO KEY UPDATE SKIP LOCKED);
      ids := ids || got;
      reached[i] := got[share];
      IF reached[i] IS NULL THEN
        agents[i] := NULL;
        unspent := unspent - 1;
      END IF;
    END LOOP;
  END LOOP;
  RETURN ids;
END $$;

CREATE OR REPLACE FUNCTION outbox_private.pause_flood(flooder text, reason text) RETURNS void
LANGUAGE sql AS $$
  WITH added AS (
    INSERT INTO outbox_private.pause (agent, actor, reason, automatic) VALUES (flooder, '(outbox)', reason, true)
    ON CONFLICT DO NOTHING RETURNING actor)
  INSERT INTO outbox_private.event (type, actor, detail)
  SELECT 'paused', actor, jsonb_build_object('agent', flooder, 'reason', reason) FROM added
$$;

-- Pauses each agent that these actions take past guards.pause_agent_above, {"count", "period_ms", "text"}. An
-- action counts once, at the time that it was queued, and not at all if a person has resumed its agent since.
CREATE OR REPLACE FUNCTION outbox_private.count_intake(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  fresh record;
  period interval;
BEGIN
  FOR fresh IN
    WITH noted AS (
      INSERT INTO outbox_private.intake (destination, agent, at, action_id)
      SELECT a.destination, a.agent, outbox_private.steady(a.created_at), a.id
      FROM outbox_private.action a
      WHERE a.id = ANY (ids) AND NOT a.own
        AND (SELECT d.guards ? 'pause_agent_above' FROM outbox_private.destination d
             WHERE d.name = a.destination COLLATE "default")
        AND outbox_private.steady(a.created_at)
            > ALL (SELECT outbox_private.steady(r.at) FROM outbox_private.resumed r WHERE r.agent = a.agent)
        AND NOT EXISTS (SELECT FROM outbox_private.pauses_on(NULL, a.agent) p WHERE p.agent IS NOT NULL)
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
                            FROM outbox_private.intake i
                            WHERE i.destination = fresh.destination AND i.agent = fresh.agent
                              AND i.at > greatest(fresh.first_at - period, fresh.resumed_at)
                              AND i.at < fresh.last_at + period) run
               WHERE run.at >= fresh.first_at AND run.earlier > run.at - period) THEN
      PERFORM outbox_private.pause_flood(fresh.agent, format(
        'The agent queued more than %s for %s (pause_agent_above). Cancel what should not go, then resume it.',
        fresh.rule ->> 'text', fresh.destination));
    END IF;
    -- A day is spared for transactions that commit late. More can go than a batch adds.
    DELETE FROM outbox_private.intake WHERE ctid = ANY (ARRAY(
      SELECT i.ctid FROM outbox_private.intake i
      WHERE i.destination = fresh.destination AND i.agent = fresh.agent
        AND i.at < fresh.first_at - period - interval '24 hours'
      ORDER BY i.at LIMIT 2 * cardinality(ids)));
  END LOOP;
END $$;
